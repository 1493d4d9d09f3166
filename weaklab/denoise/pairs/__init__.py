"""The label model for pairs, which may hold several relations each."""
