"""Overlapping spans, and the sets of them that do not overlap.

Spans are sorted by start. Each has a score, and a set of spans that do not overlap is as likely as
the exponential of its scores' sum.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from weaklab.core.arrays import Array, expand_ranges


def rivals(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every pair of different spans that overlap, both ways round."""
    earlier, later = expand_ranges(np.arange(1, len(starts) + 1), np.searchsorted(starts, ends))
    return np.append(earlier, later), np.append(later, earlier)


@njit(cache=True, nogil=True)
def choose(starts: Array, ends: Array, scores: Array) -> tuple[Array, Array]:
    """Mark the likeliest set, and give each span's probability of being in the set.

    >>> chosen, chance = choose(np.array([0, 4]), np.array([8, 8]), np.log(np.array([6.0, 3.0])))
    >>> chosen.tolist(), chance.round(2).tolist()
    ([True, False], [0.6, 0.3])
    """
    size = len(starts)
    following = np.searchsorted(starts, ends)
    chosen, chance = np.zeros(size, np.bool_), np.zeros(size)
    best, total, reached = np.zeros(size + 1), np.zeros(size + 1), np.zeros(size + 1)
    first = 0
    while first < size:
        # Each group of rivals starts afresh, so that no rounding comes from other documents.
        stop, span = following[first], first
        while span < stop:
            stop, span = max(stop, following[span]), span + 1
        for span in range(stop - 1, first - 1, -1):
            best[span] = max(best[span + 1], scores[span] + best[following[span]])
            total[span] = np.logaddexp(total[span + 1], scores[span] + total[following[span]])
        reached[first], free = 1, first
        for span in range(first, stop):
            after = following[span]
            chance[span] = reached[span] * np.exp(scores[span] + total[after] - total[span])
            reached[after] += chance[span]
            reached[span + 1] += max(reached[span] - chance[span], 0)
            if span >= free and scores[span] + best[after] > best[span + 1]:
                chosen[span], free = True, after
        first = stop
    return chosen, np.minimum(chance, 1)
