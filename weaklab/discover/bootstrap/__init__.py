"""Names, facts and patterns that grow from a few seeds."""
