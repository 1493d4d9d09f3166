"""The knowledge graph, as users meet it."""
