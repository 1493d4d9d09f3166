"""Supervision that needs little more than the corpus itself."""
