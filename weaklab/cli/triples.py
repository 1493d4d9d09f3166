"""The command that extracts open triples."""
