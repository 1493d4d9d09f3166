"""Partitioning the graph of scored pairs as a whole, by merge and split moves.

A move joins two groups of records or parts them, and is judged by features of both whole groups.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from weaklab.core.arrays import Array, pack_spans, unpack_spans

FORBIDDEN = 1e6  # a cost that no evidence outweighs
_SWEEPS = 3

Observer = Callable[[Array, Array, Array, Array], None]  # clusters, two sides, their features


@dataclass(frozen=True, eq=False)
class Links:
    """Records, and the scores of some of their pairs. The first column of `scores` is log-odds.

    A trait numbers a value of each record, such as its type, or is -1. A group should agree on
    each of `traits`, and should not hold any value of one of `seats` twice.
    """

    size: int
    left: Array
    right: Array
    scores: Array
    traits: Sequence[Array] = field(default_factory=list)
    seats: Sequence[Array] = field(default_factory=list)

    def only(self, kept: Array) -> Links:
        return replace(self, left=self.left[kept], right=self.right[kept], scores=self.scores[kept])

    def weights(
        self, objection: float = 0, traits: Array | float = 0, seats: Array | float = 0
    ) -> Array:
        """Weights for the features of a move: the mean of each score, the worst negative
        log-odds, the clash in each trait, and the contest for each seat."""
        mean = np.eye(self.scores.shape[1])[0]
        costs = np.full(len(self.traits), traits), np.full(len(self.seats), seats)
        return np.concatenate([mean, [objection], -costs[0], -costs[1]])


def partition(
    links: Links, weights: Array, start: Array | None = None, observe: Observer | None = None
) -> Array:
    """Number each record's cluster, in order of appearance. The groups of `start` stay whole."""
    start = np.arange(links.size) if start is None else start
    is_free = np.bincount(start)[start] == 1
    clusters = _merged(links, weights, start, observe)
    for _ in range(_SWEEPS):
        leaving = _misplaced(links, weights, clusters, is_free)
        if not len(leaving):
            break
        clusters[leaving] = clusters.max() + 1 + np.arange(len(leaving))
        clusters = _merged(links, weights, clusters, observe)
    return in_order(clusters)


def in_order(clusters: Array) -> Array:
    _, first, numbers = np.unique(clusters, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]


def _merged(links: Links, weights: Array, clusters: Array, observe: Observer | None) -> Array:
    """In each round, all clusters that are each other's best partner merge."""
    clusters, live = clusters.copy(), np.arange(len(links.left))
    while True:
        one, other = clusters[links.left[live]], clusters[links.right[live]]
        live, one, other = (each[one != other] for each in (live, one, other))
        if not len(live):
            return clusters
        a, b, features = _pooled(links, live, np.minimum(one, other), np.maximum(one, other))
        tallies = [tally(values, clusters) for values in (*links.traits, *links.seats)]
        features = np.column_stack([features, *_clashes(links, [(t[a], t[b]) for t in tallies])])
        if observe:
            observe(clusters, a, b, features)
        gain = features @ weights
        a, b, gain = (each[gain > 0] for each in (a, b, gain))
        # Ties are broken at random, or a chain of equal records would take a round for each.
        order = np.lexsort([np.random.default_rng(0).random(len(gain)), -gain])
        a, b, turn = a[order], b[order], np.arange(len(order))
        best = np.full(clusters.max() + 1, len(turn))
        np.minimum.at(best, np.concatenate([a, b]), np.tile(turn, 2))
        mutual = (best[a] == turn) & (best[b] == turn)
        target = np.arange(len(best))
        target[b[mutual]] = a[mutual]
        is_open = best < len(turn)
        live = live[is_open[one] & is_open[other]]
        clusters = target[clusters]


def _misplaced(links: Links, weights: Array, clusters: Array, is_free: Array) -> Array:
    """Each cluster's member that gains most by leaving, to stand alone or to join another."""
    pair = np.tile(np.arange(len(links.left)), 2)
    own, other = np.append(links.left, links.right), np.append(links.right, links.left)
    asked = is_free[own] & (np.bincount(clusters)[clusters[own]] > 1)
    if not asked.any():
        return own[:0]
    record, cluster, features = _pooled(links, pair[asked], own[asked], clusters[other[asked]])
    is_home, sides = clusters[record] == cluster, []
    for values in (*links.traits, *links.seats):
        alone = tally(values, np.arange(links.size))[record]
        sides.append((alone, tally(values, clusters)[cluster] - alone * is_home[:, None]))
    fit = np.column_stack([features, *_clashes(links, sides)]) @ weights
    gain = np.zeros(links.size)
    np.maximum.at(gain, record[~is_home], fit[~is_home])
    gain[record[is_home]] -= fit[is_home]
    keen = np.argsort(-gain, kind="stable")[: np.count_nonzero(gain > 1e-9)]
    return keen[np.unique(clusters[keen], return_index=True)[1]]


def _pooled(links: Links, pairs: Array, one: Array, other: Array) -> tuple[Array, Array, Array]:
    """The distinct couples of groups, with the mean scores and the worst of the pairs between."""
    packed = pack_spans(one, other)
    order = np.argsort(packed, kind="stable")
    packed, scores = packed[order], links.scores[pairs[order]]
    starts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1]))
    means = np.add.reduceat(scores, starts) / np.diff(starts, append=len(packed))[:, None]
    worst = np.minimum(np.minimum.reduceat(scores[:, 0], starts), 0)
    return *unpack_spans(packed[starts]), np.column_stack([means, worst])


def tally(values: Array, groups: Array) -> csr_array:
    """How often each group has each value."""
    known = values >= 0
    shape = groups.max() + 1, values.max() + 2
    return csr_array((np.ones(known.sum()), (groups[known], values[known])), shape)


def _clashes(links: Links, sides: list[tuple[csr_array, csr_array]]) -> list[Array]:
    """For a trait, how unlike two groups' values are. For a seat, whether both claim it."""
    features = []
    for number, (one, other) in enumerate(sides):
        shared = (one * other).sum(axis=1)
        if number < len(links.traits):
            most = np.sqrt((one * one).sum(axis=1) * (other * other).sum(axis=1))
            features.append((most - shared) / np.maximum(most, 1))
        else:
            features.append(np.minimum(shared, 1))
    return features
