"""Choosing the value that stands for a cluster."""

from __future__ import annotations

import polars as pl

from weaklab.core.arrays import Array
from weaklab.graph.resolution.spelling import folded

_USUAL = 0.45  # just under a half, so that of two values the fuller one wins


def central_values(values: pl.Series, clusters: Array) -> pl.Series:
    """For each cluster, the value with most of the words that its members usually have, and
    fewest others. Ties go to the commoner spelling, to mixed case, and to the earlier row.

    >>> import numpy as np
    >>> names = pl.Series(["J. Smith", "JOHN SMITH", "John Smith", "John Smyth", None])
    >>> central_values(names, np.array([0, 0, 0, 0, 1])).to_list()
    ['John Smith', None]
    """
    c = pl.col
    rows = pl.DataFrame({"value": values, "cluster": clusters}).with_row_index("row").drop_nulls()
    rows = rows.with_columns(word=folded(rows["value"]).str.split(" ").list.unique())
    words = rows.with_columns(members=pl.len().over("cluster")).explode("word")
    words = words.with_columns(share=pl.len().over("cluster", "word") / c("members"))
    words = words.with_columns(uses=pl.len().over("word") * (c("word").str.len_chars() > 1))
    ranked = words.group_by("row").agg(
        c("cluster", "value").first(),
        centrality=(c("share") - _USUAL).sum().round(6),
        familiarity=c("uses").min(),
    )
    is_mixed = c("value").str.contains(r"\p{Lu}") & c("value").str.contains(r"\p{Ll}")
    merits = ["centrality", "familiarity", pl.len().over("cluster", "value"), is_mixed]
    best = ranked.sort("row").sort(merits, descending=True, maintain_order=True)
    best = best.unique("cluster", keep="first")
    chosen = pl.Series(values.name, dtype=pl.String).extend_constant(None, clusters.max() + 1)
    return chosen.scatter(best["cluster"], best["value"])
