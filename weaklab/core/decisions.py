"""From probabilities to decisions: the one rule that label models and end models share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from weaklab.core.arrays import Array
from weaklab.core.labels import Hierarchy
from weaklab.core.results import NO_EVIDENCE, TIE, Labels

NEGLIGIBLE = 1e-3
_ROUNDING = 1e-5  # probabilities this close, relative to their size, are equal
_CELLS = 1 << 19  # a block of this many probabilities stays in the processor's cache


def blocks(rows: int, hierarchy: Hierarchy) -> Iterator[slice]:
    """Cut rows into blocks small enough to hold a probability for every label. At least one."""
    size = _CELLS // max(len(hierarchy), 16) + 1
    return (slice(first, min(first + size, rows)) for first in range(0, max(rows, 1), size))


def with_ancestors(own: Array, hierarchy: Hierarchy) -> Array:
    """Turn a distribution over labels into marginals, in which a parent includes its children."""
    return own if _is_flat(hierarchy) else own @ hierarchy.ancestry


def decide(
    marginals: Array,
    hierarchy: Hierarchy,
    status: Array,
    *,
    multi_label: bool = False,
    supported: Array | None = None,
) -> Labels:
    """Choose labels from dense `marginals`, a row a candidate and a column a label.

    A row takes its likeliest top-level label, then moves to the likeliest child for as long as that
    raises the expected F1 between its path and the true one. Equal children stop the descent, and
    equal top-level labels are a tie. With `multi_label`, other labels that are more likely than not
    are added. The descent enters only the cells that `supported` marks, if it is given.

    `status` says what each row's evidence is; rows with `NO_EVIDENCE` stay undecided.

    >>> types = Hierarchy(["/person/actor", "/person/athlete"])
    >>> marginals = np.array([[0.9, 0.7, 0.2, 0.1], [0.9, 0.45, 0.45, 0.1]])
    >>> [types.names[label] for label in decide(marginals, types, np.zeros(2, int)).label]
    ['/person/actor', '/person']
    """
    row, parents = np.arange(len(marginals)), np.array(hierarchy.parents)
    top = np.flatnonzero(parents < 0)
    best, tied = _likeliest(marginals if _is_flat(hierarchy) else marginals[:, top])
    label = top[best]
    if not _is_flat(hierarchy):
        label = _descend(marginals, parents, label, np.flatnonzero(~tied), supported)
    undecided = tied | (status == NO_EVIDENCE)
    if multi_label:
        row, label, undecided = _add_likely(marginals, hierarchy, label, undecided, status)
    probability = np.minimum(marginals[row, label], 1).astype(np.float32)
    status = np.where(undecided & (status[row] != NO_EVIDENCE), TIE, status[row]).astype(np.int8)
    label = np.where(undecided, -1, label).astype(np.int32)
    return Labels(hierarchy, row.astype(np.int32), label, probability, status, _sparse(marginals))


def decide_each(marginals: Array, chosen: Array, hierarchy: Hierarchy, status: Array) -> Labels:
    """Give each row the deepest of its `chosen` labels, or `NONE` if it has no other."""
    chosen = (chosen @ hierarchy.ancestry > 0) & (status != NO_EVIDENCE)[:, None]
    chosen[:, hierarchy.none] = ~chosen[:, : hierarchy.none].any(axis=1)
    row, label = np.nonzero(chosen & (chosen @ hierarchy.ancestry == 1))
    probability = np.minimum(marginals[row, label], 1).astype(np.float32)
    label = np.where(status[row] == NO_EVIDENCE, -1, label).astype(np.int32)
    decisions = row.astype(np.int32), label, probability, status[row].astype(np.int8)
    return Labels(hierarchy, *decisions, _sparse(marginals))


def join(parts: Sequence[Labels]) -> Labels:
    """Put the decisions on consecutive blocks of candidates together."""
    if len(parts) == 1:
        return parts[0]
    shifts = np.cumsum([0, *map(len, parts[:-1])], dtype=np.int32)
    return Labels(
        parts[0].hierarchy,
        np.concatenate([part.row + shift for part, shift in zip(parts, shifts, strict=True)]),
        np.concatenate([part.label for part in parts]),
        np.concatenate([part.probability for part in parts]),
        np.concatenate([part.status for part in parts]),
        vstack([part.marginals for part in parts], format="csr"),
    )


def _is_flat(hierarchy: Hierarchy) -> bool:
    return len(hierarchy.leaves) == len(hierarchy)


def _likeliest(probabilities: Array) -> tuple[Array, Array]:
    """Each row's best column, and whether another one equals it."""
    best = probabilities.argmax(axis=1)
    level = probabilities[np.arange(len(best)), best] * (1 - _ROUNDING)
    ones = np.ones(probabilities.shape[1], np.float32)  # a product sums short rows fastest
    return best, (probabilities >= level[:, None]) @ ones > 1


def _descend(
    marginals: Array, parents: Array, label: Array, rows: Array, supported: Array | None
) -> Array:
    label = label.copy()
    overlap = marginals[np.arange(len(label)), label]  # expected with the true path, so far
    depth = 1
    while len(rows):
        moved = [rows[:0]]
        for parent in np.intersect1d(label[rows], parents):
            here, children = rows[label[rows] == parent], np.flatnonzero(parents == parent)
            below = marginals[np.ix_(here, children)]
            stays = np.maximum(marginals[here, parent] - below.sum(axis=1), 0)
            if supported is not None:
                below = below * supported[np.ix_(here, children)]
            best, tied = _likeliest(below)
            gain = below[np.arange(len(here)), best]
            # The expected F1 rises when the child is likelier than half of the F1 so far.
            pays = ~tied & (gain * (1 - _ROUNDING) > (overlap[here] + stays) / (2 * depth + 1))
            label[here[pays]] = children[best[pays]]
            overlap[here[pays]] += gain[pays]
            moved.append(here[pays])
            rows = np.setdiff1d(rows, here, assume_unique=True)
        rows, depth = np.concatenate(moved), depth + 1
    return label


def _add_likely(
    marginals: Array, hierarchy: Hierarchy, label: Array, undecided: Array, status: Array
) -> tuple[Array, Array, Array]:
    """Give each row its deepest likely labels beside the one that it has. `NONE` stands alone."""
    chosen = marginals > 0.5 + _ROUNDING
    chosen[:, hierarchy.none] = False
    chosen[(status == NO_EVIDENCE) | (~undecided & (label == hierarchy.none))] = False
    undecided = undecided & ~chosen.any(axis=1)
    chosen[np.arange(len(label)), label] |= label != hierarchy.none
    chosen[np.arange(len(label)), label] |= ~chosen.any(axis=1)
    row, label = np.nonzero(chosen & (chosen @ hierarchy.ancestry == 1))
    return row, label, undecided[row]


def _sparse(marginals: Array) -> csr_array:
    kept = np.flatnonzero(marginals >= NEGLIGIBLE).astype(np.int32)
    rows, width = marginals.shape
    ends = np.searchsorted(kept, np.arange(rows + 1, dtype=np.int32) * width).astype(np.int32)
    values = np.minimum(marginals.reshape(-1)[kept], 1).astype(np.float32, copy=False)
    return csr_array((values, kept % width, ends), (rows, width))
