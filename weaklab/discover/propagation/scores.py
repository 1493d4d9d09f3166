"""The type scores of names and phrases, after ClusType (Ren et al., KDD 2015).

A mention's scores are the sum of its links' scores. Each kind of link is fitted in turn to the
mentions' types by a diagonal ridge solve; then each name takes the types that its mentions' links
suggest, within what the dictionary allows, and teaches those links again. Unlike in the paper, a
name without a seed teaches only once it is confident, and labels are balanced.
"""

from __future__ import annotations

import numpy as np

from weaklab.core.arrays import Array

_ROUNDS, _SWEEPS = 4, 3
_RIDGE = 3
_CONFIDENT, _UNSEEDED_WEIGHT = 0.8, 0.1
_REPEATS = -0.75  # a name that occurs n times counts n ** 0.25 times
_BALANCE = -0.8  # a dictionary's shares of the labels say little about those of unknown names
_FEW = 10
_SUREST = 4  # how much more a name takes from its sure mentions than from the others


def shares(scores: Array) -> Array:
    """Sums of link scores as each row's shares of the labels."""
    return _normalised(np.maximum(scores, 1e-4) ** 2)


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)


def propagate(links: list[Array], allowed: Array, is_seed: Array) -> tuple[Array, list[Array]]:
    """The scores that every mention starts from, and those of each link of each kind.

    `links` numbers each mention's link of each kind, with names last. `allowed` marks the labels
    that each mention may have.
    """
    from scipy.sparse import csc_array

    rows, width = allowed.shape
    ones, columns = np.ones(rows, np.float32), np.arange(rows + 1)
    members = [csc_array((ones, link, columns)) for link in links]
    scores = [np.zeros((matrix.shape[0], width), np.float32) for matrix in members]
    rarity = np.bincount(links[-1]).astype(np.float32)[links[-1]] ** _REPEATS
    summed, types = np.zeros((rows, width), np.float32), _normalised(allowed.astype(np.float32))
    trust = is_seed.astype(np.float32)
    for _ in range(_ROUNDS):
        weight = _balanced(trust * rarity, types)
        base = weight @ types / weight.sum()
        missing = types - base - summed
        for link, matrix, score in [*zip(links, members, scores, strict=True)] * _SWEEPS:
            matrix.data = weight
            step = (matrix @ missing - _RIDGE * score) / (matrix @ ones + _RIDGE)[:, None]
            score += step
            missing -= step[link]
        summed = types - base - missing
        types = _normalised(shares(base + summed) * allowed)
        members[-1].data = types.max(axis=1) ** _SUREST
        types = _normalised(members[-1] @ types)[links[-1]]
        trust = np.where(is_seed, ones, (types.max(axis=1) > _CONFIDENT) * ones * _UNSEEDED_WEIGHT)
    return base, scores


def _balanced(weight: Array, types: Array) -> Array:
    balanced = weight * (types @ (weight @ types + _FEW) ** _BALANCE)
    return balanced * (weight.sum() / balanced.sum())
