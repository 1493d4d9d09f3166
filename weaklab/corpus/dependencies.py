"""The way through a parse from a pair's head to its tail."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.errors import missing_parse
from weaklab.core.pairs import Pairs
from weaklab.corpus.heads import head_tokens

_DEEPEST = 250


def dependency_paths(pairs: Pairs) -> pl.Series:
    """Arcs and lemmas in turn: "<nsubj found >dobj" for "Ann founded Acme".

    "<" climbs to a word's governor, and ">" descends. Arguments in different trees have "".
    """
    shard = pairs.shard
    if not len(pairs):
        return pl.Series("path", dtype=pl.String)
    if not shard.is_parsed:
        raise missing_parse("Dependency paths need")
    tokens, heads = shard.tokens, head_tokens(pairs.mentions)
    governor = np.arange(len(tokens)) + tokens["head"].fill_null(0).to_numpy()
    steps = _steps(governor, heads[pairs.head_row], heads[pairs.tail_row])
    numbers, words = shard.vocabulary
    lemma = tokens["lemma"].fill_null(words.gather(numbers)).str.to_lowercase()
    token, climbs = steps["token"].to_numpy(), steps["order"] >= 0
    # A step up ends at the governor and a step down at the token, but the last ends at the tail.
    reached = lemma.gather(np.where(climbs, governor[token], token))
    steps = steps.with_columns(arc=tokens["dep"].gather(token).fill_null("dep"), reached=reached)
    steps = steps.with_columns(climbs=climbs).sort("row", ~pl.col("climbs"), "order")
    is_last = pl.col("row").is_last_distinct()
    step = pl.concat_str(
        pl.when("climbs").then(pl.lit("<")).otherwise(pl.lit(">")),
        "arc",
        pl.when(is_last).then(pl.lit("")).otherwise(" " + pl.col("reached")),
    )
    paths = steps.with_columns(step=step).group_by("row").agg(pl.col("step").str.join(" "))
    empty = pl.repeat("", len(pairs), dtype=pl.String, eager=True).alias("path")
    return empty.scatter(paths["row"], paths["step"])


def _steps(governor: Array, head: Array, tail: Array) -> pl.DataFrame:
    """Each arc on each path, by its lower `token`. The tail's side has a negative `order`."""
    depth, above = np.zeros(len(governor), np.int32), np.arange(len(governor))
    for _ in range(_DEEPEST):
        if not (moves := governor[above] != above).any():
            break
        depth, above = depth + moves, governor[above]
    row = np.flatnonzero(above[head] == above[tail])
    head, tail, parts = head[row], tail[row], []
    for step in range(2 * _DEEPEST):
        apart = head != tail
        row, head, tail = row[apart], head[apart], tail[apart]
        climbs = depth[head] >= depth[tail]
        order = np.where(climbs, step, -step - 1)
        parts.append(np.stack([row, order, np.where(climbs, head, tail)]))
        if not len(row):
            break
        head, tail = np.where(climbs, governor[head], head), np.where(climbs, tail, governor[tail])
    return pl.DataFrame(dict(zip(("row", "order", "token"), np.hstack(parts), strict=True)))
