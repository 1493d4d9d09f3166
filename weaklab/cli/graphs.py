"""The commands that build and query the graph."""
