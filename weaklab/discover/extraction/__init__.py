"""The parts of open extraction, from a parse to triples and groups of relation phrases."""
