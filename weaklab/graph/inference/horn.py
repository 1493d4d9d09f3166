"""Mining Horn rules of two kinds, in the manner of AnyBURL (Meilicke et al., 2019).

A rule's *support* is the number of its conclusions that are known facts, and its *confidence* is
their share among all of its conclusions and a few imaginary wrong ones. Whatever the graph lacks
counts as wrong, so confidence errs on the low side.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from weaklab.core.arrays import Array, expand_ranges
from weaklab.graph.inference.links import Links, find_links
from weaklab.graph.inference.walks import LONGEST, count_support, follow, surest_paths

_LEAST_SUPPORT = 2
_PATH_MISSES, _CONSTANT_MISSES = 3, 10  # imaginary; among so many constants, luck finds more rules
_MOST_PATHS = 100_000_000  # in a graph with more, rules are counted from a sample of the entities
_MOST_TRAITS = 500  # of one entity, since it adds to a rule for each two of them
_BLOCK = 256
_FIRINGS_AT_ONCE = 2_000_000


class Firings(NamedTuple):
    """Rule `rule[i]` concludes that `step[i]` leads from `source[i]` to `target[i]`."""

    rule: Array
    source: Array
    step: Array
    target: Array


class Names(NamedTuple):
    entities: Sequence[str]
    relations: Sequence[str]

    def atom(self, source: str, step: int, target: str) -> str:
        ends = (target, source) if step % 2 else (source, target)
        return f"{self.relations[step // 2]}({ends[0]}, {ends[1]})"


class PathRules:
    """Rules such as `cousin(X, Y) <= father(X, A), sister(A, B), son(B, Y)`."""

    def __init__(self, links: Links) -> None:
        self._links, self._base = links, links.steps + 1
        origins = np.random.default_rng(0).permutation(links.entities)
        counts, walked = count_support(links, origins, _MOST_PATHS)
        counts = counts[np.lexsort(counts.T[:2])]  # of rules that are level, the shorter is first
        step, body, support = counts.T
        kept = (support >= _LEAST_SUPPORT) & (body != step + 1)
        self._step, self._body, self.support = counts[kept].T
        self.relation = self._step // 2
        self._steps = _steps_of(self._body, self._base)
        bodies, which = np.unique(self._body, return_inverse=True)
        conclusions = np.zeros(len(bodies))
        prefixes = self._prefixes(bodies)
        for block in np.array_split(origins[:walked], walked // _BLOCK + 1):
            reached = follow(links, block, bodies, prefixes)[:, 1]
            conclusions += np.bincount(reached, minlength=len(bodies))
        self.confidence = self.support / (conclusions[which] + _PATH_MISSES)
        places = self._base ** np.arange(LONGEST)
        self._reverse_body = np.where(self._steps < 0, 0, (self._steps ^ 1) + 1) @ places

    def _prefixes(self, bodies: Array) -> Array:
        return np.unique(bodies[:, None] // self._base ** np.arange(LONGEST))

    def _fire(self, rules: Array, origins: Array, direction: int) -> Firings:
        body = (self._reverse_body if direction else self._body)[rules]
        order = np.argsort(body)
        bodies, first = np.unique(body[order], return_index=True)
        source, which, target = follow(self._links, origins, bodies, self._prefixes(bodies)).T
        row, at = expand_ranges(first[which], np.append(first[1:], len(rules))[which])
        rule = rules[order[at]]
        return Firings(rule, source[row], self._step[rule] + direction, target[row])

    def answers(self, source: int, step: int) -> Firings:
        return self._fire(np.flatnonzero(self._step == step & ~1), np.array([source]), step % 2)

    def conclusions(self, rules: Array) -> Iterator[Firings]:
        origins, parts = np.arange(self._links.entities), _parts(self, rules)
        return (self._fire(rules, origins[part::parts], 0) for part in range(parts))

    def premises(self, firings: Firings, chance: Array) -> Array:
        rule, source, step, target = firings
        subject, object_ = np.where(step % 2, [target, source], [source, target])
        return surest_paths(self._links, chance, subject, self._steps[rule], object_)

    def describe(self, rule: int, names: Names) -> str:
        steps = [step for step in self._steps[rule].tolist() if step >= 0]
        stops = ["X", *"AB"[: len(steps) - 1], "Y"]
        body, step = ", ".join(map(names.atom, stops, steps, stops[1:])), self._step[rule]
        return f"{names.atom('X', step, 'Y')} <= {body}"


def _steps_of(bodies: Array, base: int) -> Array:
    """A row for each body, with its steps in order and then -1."""
    digits = bodies[:, None] // base ** np.arange(LONGEST)[::-1] % base
    return np.take_along_axis(digits, np.argsort(digits == 0, kind="stable"), 1) - 1


class ConstantRules:
    """Rules such as `speaks(X, French) <= citizen(X, France)`.

    Each side is a *trait*, which is the fan that leads back from the constant to its holders.
    """

    def __init__(self, links: Links) -> None:
        self._links, holders = links, _holders(links)
        self._traits = holders.T.tocsr()
        blocks = range(0, max(holders.shape[0], 1), _BLOCK * 16)
        shared = vstack(
            [_supported(holders[at : at + _BLOCK * 16] @ self._traits) for at in blocks]
        )
        shared = shared.tocoo()
        is_rule = shared.row != shared.col
        self._premise, self._conclusion = shared.row[is_rule], shared.col[is_rule]
        self.support, self.relation = shared.data[is_rule], links.step[self._conclusion] // 2
        conclusions = np.diff(links.first_link)[self._premise]
        self.confidence = self.support / (conclusions + _CONSTANT_MISSES)
        numbers = np.arange(len(self.support))
        self._by_premise = csr_array((numbers, (self._premise, self._conclusion)), shared.shape)
        self._by_conclusion = self._by_premise.T.tocsr()

    def answers(self, source: int, step: int) -> Firings:
        """The source is either the constant of a conclusion, or the holder of a premise."""
        links, fans = self._links, self._links.fans_of(source)
        named = self._fire(_rows(self._by_conclusion, fans[links.step[fans] == step]))
        traits = self._traits.indices[slice(*self._traits.indptr[source : source + 2])]
        held = _rows(self._by_premise, traits)
        held = held[links.step[self._conclusion[held]] == step ^ 1]
        rule = np.append(named.rule, held)
        target = np.append(named.target, links.source[self._conclusion[held]])
        return Firings(rule, np.full(len(rule), source), np.full(len(rule), step), target)

    def conclusions(self, rules: Array) -> Iterator[Firings]:
        return map(self._fire, np.array_split(rules, _parts(self, rules)))

    def _fire(self, rules: Array) -> Firings:
        links, premise = self._links, self._premise[rules]
        row, link = expand_ranges(links.first_link[premise], links.first_link[premise + 1])
        fan = self._conclusion[rules[row]]
        return Firings(rules[row], links.source[fan], links.step[fan], links.target[link])

    def premises(self, firings: Firings, chance: Array) -> Array:
        links, (rule, source, _, target) = self._links, firings
        holder = np.where(links.source[self._conclusion[rule]] == source, target, source)
        fan, facts = self._premise[rule], np.full((len(rule), LONGEST), -1)
        facts[:, 0] = links.fact[find_links(links, links.source[fan], links.step[fan], holder)]
        return facts

    def describe(self, rule: int, names: Names) -> str:
        links, fans = self._links, (self._conclusion[rule], self._premise[rule])
        atoms = (
            names.atom(f'"{names.entities[links.source[f]]}"', links.step[f], "X") for f in fans
        )
        return " <= ".join(atoms)


def _parts(kind: PathRules | ConstantRules, rules: Array) -> int:
    """Into how many parts to cut the conclusions of these rules, so that each fits in memory."""
    return int((kind.support[rules] / kind.confidence[rules]).sum()) // _FIRINGS_AT_ONCE + 1


def _holders(links: Links) -> csr_array:
    """Traits by entities. An entity with too many keeps those that are most widely held."""
    fan = links.fan_of_link
    size = np.diff(links.first_link)[fan]
    order = np.lexsort([-size, links.target])
    holder = links.target[order]
    is_among_first = np.arange(len(order)) - np.searchsorted(holder, holder) < _MOST_TRAITS
    kept = order[is_among_first & (size[order] >= _LEAST_SUPPORT)]
    cells = np.ones(len(kept), np.int32), (fan[kept], links.target[kept])
    return csr_array(cells, (len(links.step), links.entities))


def _supported(counts: csr_array) -> csr_array:
    counts.data[counts.data < _LEAST_SUPPORT] = 0
    counts.eliminate_zeros()
    return counts


def _rows(matrix: csr_array, rows: Array) -> Array:
    """The values that these rows store."""
    return matrix.data[expand_ranges(matrix.indptr[rows], matrix.indptr[rows + 1])[1]]
