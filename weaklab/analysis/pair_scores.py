"""Scoring relations in sentences, and the facts that they add up to."""

from __future__ import annotations

from typing import Any

import polars as pl

from weaklab.analysis.metrics import with_ancestors
from weaklab.core.facts import fact_probability
from weaklab.core.tasks import KEY_COLUMNS

LEVELS = ("sentences", "facts")
_POINTS = 50


def at_level(table: pl.DataFrame, level: str) -> pl.DataFrame:
    """`table` has pairs' keys, `head_key`, `tail_key` and `label`, and perhaps `probability`.

    Facts take their head for a document, since those with one head are right or wrong together.
    """
    chances = [name for name in table.columns if name == "probability"]
    if level == "sentences":
        return table.select(*KEY_COLUMNS["pairs"], "label", *chances)
    facts = table.group_by(pl.col("head_key").alias("doc_id"), "tail_key", "label")
    return facts.agg(map(fact_probability, chances))


def precision_and_recall(chances: pl.DataFrame, gold: pl.DataFrame) -> dict[str, Any]:
    """The `average_precision`, and some `points` of the curve as the threshold falls."""
    truth = with_ancestors(gold, "true")
    steps = (
        chances.join(truth, gold.columns, "left")
        .group_by("probability")
        .agg(pl.sum("true"), found=pl.len())
        .sort("probability", descending=True)
        .select(
            threshold="probability",
            precision=pl.col("true").cum_sum() / pl.col("found").cum_sum(),
            recall=pl.col("true").cum_sum() / max(len(truth), 1),
        )
    )
    gained = pl.col("recall") - pl.col("recall").shift(fill_value=0)
    is_shown = (pl.col("recall") * _POINTS).ceil().is_first_distinct()
    return {
        "average_precision": steps.select((gained * pl.col("precision")).sum()).item(),
        "points": steps.filter(is_shown, pl.col("recall") > 0).rows(),
    }
