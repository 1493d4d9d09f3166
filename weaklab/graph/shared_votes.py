"""Passing on what functions said about some mentions of an entity to its other mentions."""

from __future__ import annotations

import polars as pl

from weaklab.core.labels import NONE
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.denoise.evidence import PRONOUNS
from weaklab.graph.resolution.mentions import resolve_mentions

SOURCE = "same_entity"
_KEY = KEY_COLUMNS["mentions"]


def shared_votes(mentions: pl.DataFrame, votes: pl.DataFrame) -> pl.DataFrame:
    """For each mention without a vote, the commonest vote on its entity, if one leads.

    A mention that has votes gets none, since most of what it would hear is those same votes.
    """
    votes = votes.filter(~pl.col("source").str.contains(f"(^|:){SOURCE}$"))
    mentions = resolve_mentions(mentions.filter(~pl.col("text").str.contains(PRONOUNS)))
    said = mentions.join(votes.filter(pl.col("label") != NONE), _KEY)
    tally = said.group_by("entity", "label").len()
    leading = tally.filter(pl.col("len") == pl.col("len").max().over("entity"))
    unvoted = mentions.join(votes, _KEY, "anti", maintain_order="left")
    heard = unvoted.join(
        leading.filter(pl.col("entity").is_unique()), "entity", maintain_order="left"
    )
    return heard.select(*_KEY, "text", source=pl.lit(SOURCE), label="label", entity="name")
