"""What a label model or an end model concludes about candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, find_sorted
from weaklab.core.labels import Hierarchy

if TYPE_CHECKING:
    from scipy.sparse import csr_array

STATUSES = ("voted", "context", "gold", "tie", "no_evidence")
VOTED, CONTEXT, GOLD, TIE, NO_EVIDENCE = range(len(STATUSES))


@dataclass(frozen=True, eq=False)
class Gold:
    """Known labels: candidate `row[g]` has the label numbered `label[g]`. A row may repeat."""

    row: Array
    label: Array

    def __len__(self) -> int:
        return len(self.row)

    def take(self, rows: Array) -> Gold:
        """The gold of these candidates, given in rising order, under their new numbers."""
        row = find_sorted(self.row, rows)
        return Gold(row[row >= 0], self.label[row >= 0])

    @classmethod
    def concat(cls, parts: Sequence[Gold], sizes: Sequence[int]) -> Gold:
        """`sizes` has the number of candidates behind each part."""
        rows = [
            part.row + shift for part, shift in zip(parts, np.cumsum([0, *sizes]), strict=False)
        ]
        return cls(np.concatenate(rows), np.concatenate([part.label for part in parts]))


@dataclass(frozen=True, eq=False)
class Labels:
    """Decisions, and the probabilities behind them.

    Decision `d` gives candidate `row[d]` the label numbered `label[d]`, or -1 when undecided. Rows
    rise, and each candidate has one decision, or several if it has several true labels.

    `marginals[i, k]` is the probability that label `k` applies to candidate `i`, so a parent is
    never less likely than its child. Negligible entries are left out.
    """

    hierarchy: Hierarchy
    row: Array
    label: Array
    probability: Array
    status: Array
    marginals: csr_array

    def __len__(self) -> int:
        """The number of candidates."""
        return int(self.marginals.shape[0])

    @property
    def is_something(self) -> Array:
        """For each candidate, whether it has a label other than `NONE`."""
        rows = self.row[(self.label >= 0) & (self.label != self.hierarchy.none)]
        return np.bincount(rows, minlength=len(self)) > 0

    def take(self, rows: Array) -> Labels:
        """Keep these candidates, given in rising order."""
        row = find_sorted(self.row, rows).astype(np.int32)
        kept = row >= 0
        decisions = row[kept], self.label[kept], self.probability[kept], self.status[kept]
        return Labels(self.hierarchy, *decisions, self.marginals[rows])

    def to_frame(self, keys: pl.DataFrame) -> pl.DataFrame:
        """One row a decision: the key columns, `label`, `probability` and `status`."""
        names = pl.Series([*self.hierarchy.names, None], dtype=pl.String)
        return keys[self.row].with_columns(
            label=names.gather(np.where(self.label < 0, len(self.hierarchy), self.label)),
            probability=self.probability.astype(np.float64),
            status=pl.Series(STATUSES).gather(self.status),
        )
