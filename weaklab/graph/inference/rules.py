"""Predicting links from all the rules together, with the reasons for each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError
from weaklab.core.progress import working
from weaklab.graph.inference.horn import ConstantRules, Firings, Names, PathRules
from weaklab.graph.inference.links import Links, find_links
from weaklab.graph.inference.walks import LONGEST

_DISCOUNT = 0.5  # rules that agree mostly repeat each other, so each counts for less than the last
_TIE_BREAK = 1e-6
_MOST_CONCLUSIONS = 5_000_000


class Reasons(NamedTuple):
    """New facts, as rows of subject, relation and object, each with its best rule and premises."""

    facts: Array
    rule: Array
    premises: Array  # rows of facts' numbers, padded with -1


class Rules:
    """The rules are numbered in one sequence: those over paths, then those with constants."""

    def __init__(self, links: Links) -> None:
        with working("Mining rules"):
            self._kinds: list[PathRules | ConstantRules] = [PathRules(links), ConstantRules(links)]
        self._links = links
        self._first = 0, len(self._kinds[0].support)
        self.support = np.concatenate([kind.support for kind in self._kinds])
        self.relation = np.concatenate([kind.relation for kind in self._kinds])
        self.confidence = np.concatenate([kind.confidence for kind in self._kinds])

    def describe(self, rule: int, names: Names) -> str:
        kind = int(rule >= self._first[1])
        return self._kinds[kind].describe(rule - self._first[kind], names)

    def scores(self, source: int, step: int) -> Array:
        """`1 - prod(1 - c[i] / 2**i)` over the confidences of an entity's rules, in falling order.

        Of two entities that are level, the commoner answer to this step is ahead.
        """
        firings, popularity = self._answers(source, step), self._links.popularity(step)
        scores = _combine(firings.target, self.confidence[firings.rule], self._links.entities)
        return scores + _TIE_BREAK * (1 - scores) * popularity / (popularity.sum() + 1)

    def reaches(self, source: int, step: int) -> Array:
        """For each entity, whether some rule concludes it."""
        return np.bincount(self._answers(source, step).target, minlength=self._links.entities) > 0

    def reasons(self, source: int, step: int, targets: Array, chance: Array) -> Reasons:
        """For those of the targets that some rule concludes. `chance` is each fact's."""
        firings = self._answers(source, step)
        return self._explained(self._new(_take(firings, np.isin(firings.target, targets))), chance)

    def conclusions(self, least_confidence: float, chance: Array) -> Reasons:
        """Every new fact that follows from known ones by one rule of this confidence."""
        found = Firings(*np.empty((4, 0), np.int64))
        for kind, first in zip(self._kinds, self._first, strict=True):
            for part in kind.conclusions(np.flatnonzero(kind.confidence >= least_confidence)):
                found = self._new(self._surest_first([found, part], (0, first)))
                if len(found.rule) > _MOST_CONCLUSIONS:
                    raise InputError(
                        f"More than {_MOST_CONCLUSIONS:,} facts follow at a probability of "
                        f"{least_confidence}. Ask for a higher one."
                    )
        return self._explained(found, chance)

    def _answers(self, source: int, step: int) -> Firings:
        return self._surest_first([kind.answers(source, step) for kind in self._kinds], self._first)

    def _surest_first(self, parts: list[Firings], firsts: tuple[int, int]) -> Firings:
        parts = [p._replace(rule=p.rule + n) for p, n in zip(parts, firsts, strict=True)]
        firings = Firings(*map(np.concatenate, zip(*parts, strict=True)))
        return _take(firings, np.argsort(-self.confidence[firings.rule], kind="stable"))

    def _new(self, firings: Firings) -> Firings:
        """The first firing for each fact that is not known."""
        is_first = pl.DataFrame(_facts(firings), orient="row").to_struct().is_first_distinct()
        firings = _take(firings, is_first.to_numpy() & (firings.source != firings.target))
        return _take(firings, find_links(self._links, *firings[1:]) < 0)

    def _explained(self, best: Firings, chance: Array) -> Reasons:
        premises = np.empty((len(best.rule), LONGEST), np.int64)
        for kind, first_rule in zip(self._kinds, self._first, strict=True):
            own = best._replace(rule=best.rule - first_rule)
            is_own = (own.rule >= 0) & (own.rule < len(kind.support))
            premises[is_own] = kind.premises(_take(own, is_own), chance)
        return Reasons(_facts(best), best.rule, premises)


def _facts(firings: Firings) -> Array:
    _, source, step, target = firings
    subject, object_ = np.where(step % 2, [target, source], [source, target])
    return np.column_stack([subject, step // 2, object_])


def _take(firings: Firings, rows: Array) -> Firings:
    return Firings(*(column[rows] for column in firings))


@njit(cache=True, nogil=True)
def _combine(targets: Array, confidences: Array, entities: int) -> Array:
    doubt, weight = np.ones(entities), np.ones(entities)
    for i, target in enumerate(targets):
        doubt[target] *= 1 - weight[target] * confidences[i]
        weight[target] *= _DISCOUNT
    return 1 - doubt
