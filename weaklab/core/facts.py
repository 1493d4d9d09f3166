"""From relations in sentences to facts about entities."""

from __future__ import annotations

import polars as pl

from weaklab.core.names import name_keys
from weaklab.core.pairs import ARGUMENTS
from weaklab.core.tasks import KEY_COLUMNS


def fact_probability(probability: str = "probability") -> pl.Expr:
    """Aggregates the sentences of one fact.

    A fact is as likely as its best sentence. Sentences about one pair share their votes and their
    wording, so to treat them as independent witnesses would make every common pair certain.
    """
    return pl.col(probability).max()


def by_name(table: pl.DataFrame) -> pl.DataFrame:
    """Adds `head_key` and `tail_key`, which are equal where the pairs are of the same names."""
    return table.with_columns(name_keys(table[role]).alias(f"{role}_key") for role in ARGUMENTS)


def facts_of(relations: pl.DataFrame) -> pl.DataFrame:
    """Group labelled pairs into facts, the likeliest first, each spelt as in its best sentence.

    A fact has `head`, `relation`, `tail` and `probability`, and its `sentences`, best first.
    """
    ranked = by_name(relations).sort("probability", descending=True, maintain_order=True)
    facts = ranked.group_by("head_key", "label", "tail_key", maintain_order=True).agg(
        pl.first(*ARGUMENTS),
        fact_probability(),
        sentences=pl.struct(*KEY_COLUMNS["pairs"], "sentence", "probability"),
    )
    return facts.select(
        "head", pl.col("label").alias("relation"), "tail", "probability", "sentences"
    )
