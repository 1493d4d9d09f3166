"""Predicting the facts that a graph lacks."""
