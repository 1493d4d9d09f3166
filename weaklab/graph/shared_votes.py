"""Passing on what functions said about some mentions of an entity to its other mentions."""

from __future__ import annotations

import polars as pl

from weaklab.core.labels import NONE
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.corpus.english import PRONOUNS
from weaklab.graph.resolution.mentions import resolve_mentions

SOURCE = "same_entity"
_KEY = KEY_COLUMNS["mentions"]


def shared_votes(mentions: pl.DataFrame, votes: pl.DataFrame) -> pl.DataFrame:
    """Each mention gets the votes that it lacks and half of its entity's other mentions have.

    So nothing is counted twice, and one stray vote does not spread over a common name.
    """
    is_own = pl.col("source").str.contains(f"(^|:){SOURCE}$")
    votes = votes.filter(~is_own, pl.col("label") != NONE).select(*_KEY, "label").unique()
    mentions = resolve_mentions(mentions.filter(~pl.col("text").str.contains(PRONOUNS)))
    mentions = mentions.with_columns(others=pl.len().over("entity") - 1)
    tally = mentions.join(votes, _KEY).group_by("entity", "others", "label").len()
    usual = tally.filter(2 * pl.col("len") >= pl.col("others")).sort("label")
    heard = mentions.join(usual, "entity", maintain_order="left_right")
    heard = heard.join(votes, [*_KEY, "label"], "anti", maintain_order="left")
    return heard.select(*_KEY, "text", source=pl.lit(SOURCE), label="label", entity="name")
