"""The command that merges tables."""
