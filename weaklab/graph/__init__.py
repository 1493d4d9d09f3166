"""Entities and facts: resolving, querying and inferring them."""
