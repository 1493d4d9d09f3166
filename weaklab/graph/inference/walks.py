"""Compiled walks along paths that visit no entity twice, so that a cycle is never gone round.

A path's *body* is its steps, each plus one, as the digits of a number in base `links.steps + 1`.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from weaklab.core.arrays import Array
from weaklab.graph.inference.links import Links, find, find_link, link_range

LONGEST = 3
_WIDEST_FAN = 2_000  # a path that goes on through a wider one says next to nothing
_MOST_ENDS = 1_000_000  # of one walk


@njit(cache=True, nogil=True)
def _walk(
    links: Links, origin: int, prefixes: Array, place: Array
) -> tuple[list[int], list[int], list[int]]:
    """The bodies that lead somewhere: body `i` to `ends[bounds[i] : bounds[i + 1]]`, each once.

    It follows only the sorted `prefixes`, if there are any. `place` is room for a number an entity.
    """
    base = links.steps + 1
    bodies, bounds, ends = [0], [0, 1], [origin]
    came_from = [-1]  # -1 where there are several ways, one of which avoids any given entity
    run = 0
    while run < len(bodies) and bodies[run] < base ** (LONGEST - 1) and len(ends) < _MOST_ENDS:
        onward = [
            (fan, at)
            for at in range(bounds[run], bounds[run + 1])
            for fan in range(links.first_fan[ends[at]], links.first_fan[ends[at] + 1])
            if run == 0 or links.first_link[fan + 1] - links.first_link[fan] <= _WIDEST_FAN
            if not len(prefixes) or find(prefixes, bodies[run] * base + links.step[fan] + 1) >= 0
        ]
        steps = np.array([links.step[fan] for fan, _ in onward])
        order = np.argsort(steps, kind="mergesort")
        for turn, choice in enumerate(order):
            fan, at = onward[choice]
            for end in links.target[links.first_link[fan] : links.first_link[fan + 1]]:
                if bounds[-1] <= place[end] < len(ends) and ends[place[end]] == end:
                    came_from[place[end]] = -1
                elif end != origin and end != came_from[at]:
                    place[end] = len(ends)
                    ends.append(end)
                    came_from.append(ends[at])
            is_last = turn + 1 == len(order) or steps[order[turn + 1]] != steps[choice]
            if is_last and len(ends) > bounds[-1]:
                bodies.append(bodies[run] * base + steps[choice] + 1)
                bounds.append(len(ends))
        run += 1
    return bodies, bounds, ends


@njit(cache=True, nogil=True)
def count_support(links: Links, origins: Array, most_ends: int) -> tuple[Array, int]:
    """Rows of a step, a body and the number of facts whose ends they both join.

    It stops after about `most_ends` paths, and also returns how many origins it has walked from.
    """
    place, near = np.zeros(len(links.first_fan), np.int64), np.full(len(links.first_fan), -1)
    support, walked = {(0, 0): 0}, 0
    while walked < len(origins) and most_ends > 0:
        origin = origins[walked]
        first, stop = links.first_fan[origin], links.first_fan[origin + 1]
        near[links.target[links.first_link[first] : links.first_link[stop]]] = origin
        bodies, bounds, ends = _walk(links, origin, place[:0], place)
        for run in range(1, len(bodies)):
            for at in range(bounds[run], bounds[run + 1]):
                if near[ends[at]] == origin:
                    for step in links.step[first:stop]:
                        if step % 2 == 0 and find_link(links, origin, step, ends[at]) >= 0:
                            support[step, bodies[run]] = support.get((step, bodies[run]), 0) + 1
        walked, most_ends = walked + 1, most_ends - len(ends)
    counts = np.empty((len(support), 3), np.int64)
    for row, ((step, body), count) in enumerate(support.items()):
        counts[row] = step, body, count
    return counts, walked


@njit(cache=True, nogil=True)
def follow(links: Links, origins: Array, wanted: Array, prefixes: Array) -> Array:
    """Rows of an origin, a body's place among the sorted `wanted`, and an end that it leads to."""
    place = np.zeros(len(links.first_fan), np.int64)
    rows, size = np.empty((1024, 3), np.int64), 0
    for origin in origins if len(wanted) else origins[:0]:
        bodies, bounds, ends = _walk(links, origin, prefixes, place)
        while size + len(ends) > len(rows):
            rows = np.concatenate((rows, rows))
        for run, body in enumerate(bodies):
            number = find(wanted, body)
            if number >= 0:
                for at in range(bounds[run], bounds[run + 1]):
                    rows[size] = origin, number, ends[at]
                    size += 1
    return rows[:size]


@njit(cache=True, nogil=True)
def surest_paths(links: Links, chance: Array, origins: Array, steps: Array, ends: Array) -> Array:
    """The facts along the likeliest path from each origin to its end. Rows are padded with -1."""
    facts = np.full(steps.shape, -1)
    for row, (origin, end) in enumerate(zip(origins, ends)):  # noqa: B905 (numba has no `strict`)
        last = (steps[row] >= 0).sum() - 1
        paths = [(origin, 1.0, -1, -1)]  # where it is, its chance, its last fact, the path before
        first = 0
        for step in steps[row, :last]:
            before, first = first, len(paths)
            for path in range(before, first):
                at, so_far = paths[path][:2]
                for link in range(*link_range(links, at, step)):
                    to, fact = links.target[link], links.fact[link]
                    if to != origin and to != end:
                        paths.append((to, so_far * chance[fact], fact, path))
        best, path = -1.0, 0
        for rival in range(first, len(paths)):
            link = find_link(links, paths[rival][0], steps[row, last], end)
            if link >= 0 and paths[rival][1] * chance[links.fact[link]] > best:
                best, path = paths[rival][1] * chance[links.fact[link]], rival
                facts[row, last] = links.fact[link]
        for turn in range(last - 1, -1, -1):
            facts[row, turn], path = paths[path][2:]
    return facts
