"""Learning from gold how to rank moves, so that a right merge scores above a wrong one."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from weaklab.core.arrays import Array
from weaklab.graph.resolution.partition import Links, partition, tally

_ROUNDS = 3
_PULL = 2.0  # towards the weights that hold without gold


def ranked_weights(links: Links, usual: Array, gold: Array) -> Array:
    """Search as usual, judge every move that comes up by the gold, refit, and search again.

    `gold` numbers each record's entity, or is -1. As in SampleRank (Wick et al. 2011), a move is
    compared with staying put, and the examples are those that the search itself meets.
    """
    moves: list[tuple[Array, Array, Array]] = []

    def judge(clusters: Array, one: Array, other: Array, features: Array) -> None:
        counts = tally(gold, clusters)
        sizes = counts.sum(axis=1)
        known = np.flatnonzero(sizes[one] * sizes[other])
        one, other = one[known], other[known]
        right = (counts[one] * counts[other]).sum(axis=1) / (sizes[one] * sizes[other])
        if len(known):
            moves.append((features[known], right, counts[one].argmax(axis=1)))

    weights = usual
    for _ in range(_ROUNDS):
        partition(links, weights, observe=judge)
        if not moves:
            break
        features, right, entity = map(np.concatenate, zip(*moves, strict=True))
        # An entity counts once, however many moves it brings: one odd giant must not set the rule.
        weights = _fitted(features, right, 1 / np.bincount(entity)[entity], usual)
    return weights


def _fitted(features: Array, right: Array, shares: Array, usual: Array) -> Array:
    def loss(weights: Array) -> tuple[float, Array]:
        gain, away = features @ weights, weights - usual
        misfit = shares @ (np.logaddexp(0, gain) - right * gain) + _PULL / 2 * away @ away
        return misfit, features.T @ (shares * (expit(gain) - right)) + _PULL * away

    return minimize(loss, usual, jac=True, method="L-BFGS-B").x
