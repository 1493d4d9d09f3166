"""At least one sentence about a pair of names states each of its listed facts.

After MultiR (Hoffmann et al., 2011), with probabilities in place of one best assignment. A sentence
may state several relations, so each fact is inferred apart, and exactly, from two numbers that can
be gathered shard by shard.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weaklab.core.arrays import Array, find_sorted

# The likelihood that a fact is listed though no sentence states it, against 1 if one does. It is
# not 0, so that a table's mistake can lose to gold or to overwhelming evidence.
SLACK = 1e-3
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_ROUNDING = 1e-4


def fact_keys(bags: Array, labels: Array) -> Array:
    """One number for each bag and label."""
    return bags * _MIXER + labels.astype(np.uint64)


@dataclass(frozen=True, eq=False)
class Tally:
    """For each fact, the `total` and the `greatest` of its sentences' strengths. `keys` rise.

    A *strength* is -log(1 - p), where p is the chance that the sentence states the fact.
    """

    keys: Array
    total: Array
    greatest: Array

    @classmethod
    def of(cls, keys: Array, total: Array, greatest: Array | None = None) -> Tally:
        distinct, which = np.unique(keys, return_inverse=True)
        peaks = np.zeros(len(distinct))
        np.maximum.at(peaks, which, total if greatest is None else greatest)
        return cls(distinct, np.bincount(which, total, len(distinct)), peaks)

    @classmethod
    def merged(cls, parts: Sequence[Tally]) -> Tally:
        return cls.of(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))

    def at(self, keys: Array) -> Array:
        """A row for each key, with its total and its greatest. Both are 0 for an unknown fact."""
        found = find_sorted(keys, self.keys)
        known = np.zeros((len(keys), 2))
        known[found >= 0] = np.c_[self.total[found[found >= 0]], self.greatest[found[found >= 0]]]
        return known


def constrained(strength: Array, tallied: Array) -> tuple[Array, Array]:
    """For sentences about listed facts: the chance that each states its fact, and whether it must,
    as the best sentence of a fact that is likely to be stated at all. `tallied` is `Tally.at`.

    >>> strength = -np.log([0.8, 0.9])
    >>> chance, must = constrained(strength, np.array([[strength.sum(), strength[0]]] * 2))
    >>> chance.round(2).tolist(), must.tolist()
    ([0.71, 0.36], [True, False])
    """
    total, greatest = tallied.T
    some, none = -np.expm1(-total), SLACK * np.exp(-total)
    is_best = strength >= greatest * (1 - _ROUNDING)
    return np.minimum(-np.expm1(-strength) / (some + none), 1), is_best & (some > none)
