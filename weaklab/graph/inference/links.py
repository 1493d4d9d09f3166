"""Numbered facts as an index that compiled loops can walk."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from weaklab.core.arrays import Array

_SELDOM = 0.1


class Links(NamedTuple):
    """Every fact in both directions, sorted by source, step and target.

    A *step* is a relation with a direction: `2 * r` follows relation `r`, and `2 * r + 1` goes back
    along it, so `step ^ 1` is the reverse. A *fan* is all the links that leave one entity by one
    step. A fact that joins an entity to itself has no link.
    """

    steps: int
    first_fan: Array  # by entity, and one more
    source: Array  # by fan
    step: Array  # by fan
    first_link: Array  # by fan, and one more
    target: Array  # by link
    fact: Array  # by link

    @classmethod
    def of(cls, facts: Array, entities: int, relations: int) -> Links:
        """`facts` has distinct rows of subject, relation and object."""
        fact = np.flatnonzero(facts[:, 0] != facts[:, 2])
        subject, relation, object_ = facts[fact].astype(np.int64).T
        source, target = np.append(subject, object_), np.append(object_, subject)
        step, steps = np.append(2 * relation, 2 * relation + 1), max(2 * relations, 2)
        order = np.lexsort([target, step, source])
        fans, first_link = np.unique((source * steps + step)[order], return_index=True)
        source, step = np.divmod(fans, steps)
        first_fan = np.searchsorted(source, np.arange(entities + 1))
        first_link, fact = np.append(first_link, len(order)), np.tile(fact, 2)[order]
        return cls(steps, first_fan, source, step, first_link, target[order], fact)

    @property
    def entities(self) -> int:
        return len(self.first_fan) - 1

    @property
    def fan_of_link(self) -> Array:
        return np.repeat(np.arange(len(self.step)), np.diff(self.first_link))

    def fans_of(self, source: int) -> Array:
        return np.arange(self.first_fan[source], self.first_fan[source + 1])

    def targets(self, source: int, step: int) -> Array:
        return self.target[slice(*link_range(self, source, step))]

    def has_its_only_target(self, sources: Array, steps: Array) -> Array:
        """Whether each source has a link of a step, such as a birthplace, that seldom has two."""
        fans = np.bincount(self.step, minlength=self.steps)
        several = np.bincount(self.step, np.diff(self.first_link) > 1, self.steps)
        is_single = several + 1 <= _SELDOM * fans
        has_one = np.isin(sources * self.steps + steps, self.source * self.steps + self.step)
        return is_single[steps] & has_one

    def popularity(self, step: int) -> Array:
        """How many links of this step arrive at each entity."""
        back = np.flatnonzero(self.step == step ^ 1)
        sizes = self.first_link[back + 1] - self.first_link[back]
        return np.bincount(self.source[back], sizes, self.entities)


@njit(cache=True, nogil=True)
def find(ordered: Array, value: int) -> int:
    """Where a value stands in a sorted array, or -1."""
    at = np.searchsorted(ordered, value)
    return int(at) if at < len(ordered) and ordered[at] == value else -1


@njit(cache=True, nogil=True)
def link_range(links: Links, source: int, step: int) -> tuple[int, int]:
    first = links.first_fan[source]
    at = find(links.step[first : links.first_fan[source + 1]], step)
    return (links.first_link[first + at], links.first_link[first + at + 1]) if at >= 0 else (0, 0)


@njit(cache=True, nogil=True)
def find_link(links: Links, source: int, step: int, target: int) -> int:
    first, stop = link_range(links, source, step)
    at = find(links.target[first:stop], target)
    return first + at if at >= 0 else -1


@njit(cache=True, nogil=True)
def find_links(links: Links, sources: Array, steps: Array, targets: Array) -> Array:
    found = np.empty(len(sources), np.int64)
    for i in range(len(found)):
        found[i] = find_link(links, sources[i], steps[i], targets[i])
    return found
