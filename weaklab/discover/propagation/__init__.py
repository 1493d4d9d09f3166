"""A dictionary's types, passed on to the mentions around its names."""
