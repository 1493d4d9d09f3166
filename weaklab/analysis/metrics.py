"""Scoring labels against gold. Every label counts with its ancestors."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.labels import NONE, path_to

_RESAMPLES = 1_000
_MOST_BLOCKS = 2_000  # documents are pooled into this many for the bootstrap, to bound its cost


class Scores:
    """Compares two tables of `doc_id`, further key columns and `label`.

    A candidate that either table lacks has no label there, so it counts as missed or as spurious.
    `NONE` is the empty set of labels: it can be strictly right, and adds nothing to an F1.
    """

    def __init__(self, found: pl.DataFrame, gold: pl.DataFrame) -> None:
        keys = [name for name in gold.columns if name != "label"]
        self._cells = with_ancestors(gold, "true").join(
            with_ancestors(found.select(gold.columns), "found"),
            gold.columns,
            "full",
            coalesce=True,
        )
        self._cells = self._cells.with_columns(pl.col("true", "found").fill_null(False))
        self._cells = self._cells.with_columns(both=pl.col("true") & pl.col("found"))
        counts = self._cells.group_by(keys).agg(pl.col("true", "found", "both").sum())
        items = pl.concat([gold.select(keys), counts.select(keys)]).unique().sort(keys)
        self._items = items.join(counts, keys, "left", maintain_order="left").fill_null(0)

    def overall(self) -> dict[str, float]:
        """Macro F1 averages over candidates. The interval of micro F1 is 95%, by document."""
        true, found, both = (self._items[name].to_numpy() for name in ("true", "found", "both"))
        precision = _ratio(both, found)[(true > 0) | (found > 0)]
        recall = _ratio(both, true)[true > 0]
        low, high = self._interval(np.stack([both, found, true], axis=1))
        return {
            "items": len(true),
            "strict": _mean((both == true) & (both == found)),
            "macro_f1": float(_f1(_mean(precision), _mean(recall))),
            "precision": float(_ratio(both.sum(), found.sum())),
            "recall": float(_ratio(both.sum(), true.sum())),
            "micro_f1": float(_ratio(2 * both.sum(), found.sum() + true.sum())),
            "micro_f1_low": low,
            "micro_f1_high": high,
        }

    def by_label(self) -> pl.DataFrame:
        counts = (
            self._cells.group_by("label").agg(pl.col("true", "found", "both").sum()).sort("label")
        )
        true, found, both = (counts[name].to_numpy() for name in ("true", "found", "both"))
        return counts.select(
            "label",
            gold="true",
            found="found",
            precision=_ratio(both, found),
            recall=_ratio(both, true),
            f1=_ratio(2 * both, found + true),
        )

    def _interval(self, counts: Array) -> tuple[float, float]:
        if not len(counts):
            return 0.0, 0.0
        block = (self._items["doc_id"].rle_id() % _MOST_BLOCKS).to_numpy()
        blocks = np.stack([np.bincount(block, column) for column in counts.T], axis=1)
        even = np.full(len(blocks), 1 / len(blocks))
        both, found, true = (
            np.random.default_rng(0).multinomial(len(blocks), even, _RESAMPLES) @ blocks
        ).T
        low, high = np.quantile(_ratio(2 * both, found + true), [0.025, 0.975])
        return float(low), float(high)


def with_ancestors(table: pl.DataFrame, mark: str) -> pl.DataFrame:
    labels = [label for label in table["label"].drop_nulls().unique() if label != NONE]
    steps = [(label, step) for label in labels for step in path_to(label)]
    paths = pl.DataFrame(steps, {"label": pl.String, "step": pl.String}, orient="row")
    expanded = table.join(paths, "label").with_columns(label="step").drop("step").unique()
    return expanded.with_columns(pl.lit(True).alias(mark))


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.maximum(whole, 1e-12)


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / max(precision + recall, 1e-12)
