"""From relations in sentences to facts about entities."""

from __future__ import annotations

import polars as pl


def fact_probability(probability: str = "probability") -> pl.Expr:
    """Aggregates the sentences of one fact.

    A fact is as likely as its best sentence. Sentences about one pair share their votes and their
    wording, so to treat them as independent witnesses would make every common pair certain.
    """
    return pl.col(probability).max()
