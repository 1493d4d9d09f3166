"""Comparing pairs of records column by column, and scoring each pair."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.cores import in_threads
from weaklab.graph.resolution.blocking import RecordPairs
from weaklab.graph.resolution.spelling import edits
from weaklab.graph.resolution.weighing import vote, weigh
from weaklab.graph.resolution.words import Words

_LEAST_WORDING = 0.25  # a pair that shares less is not worth a vote
_AGREES, _DISAGREES = 0.85, 0.65  # shares of a value that the other record has
# The share of their wording that two records need: with nothing else to go on, and with plenty.
_STRICT, _LENIENT = 0.92, 0.63
_SLOPE = 15.0  # log-odds between no shared wording and all of it
_SMALL = 1e-6
_AT_ONCE = 20_000  # pairs


@dataclass(frozen=True, eq=False)
class Likeness:
    """Pairs of records. `is_compared` marks, by pair and column, where both have a value.

    By side, pair and column, `found` is how much of the side's value the other record has, and
    `asked` how much it could have.
    """

    values: pl.DataFrame
    pairs: RecordPairs
    is_compared: Array
    found: Array
    asked: Array

    @classmethod
    def of(cls, values: pl.DataFrame, words: Words, fields: Array, pairs: RecordPairs) -> Likeness:
        """Keep the pairs that are somewhat alike. A value that one side lacks is no fault."""
        totals, _ = words.totals(fields), words.lists  # made before the threads ask for it

        def alike(start: int) -> list[Array]:
            block = np.array([side[start : start + _AT_ONCE] for side in pairs])
            found = np.array(
                [words.found(own, other, fields) for own, other in (block, block[::-1])]
            )
            is_filled = (whole := totals[block]) > 0
            is_compared = is_filled.all(axis=0)
            counts = is_compared | ~is_compared.any(axis=1, keepdims=True)
            asked = np.where(counts, whole, found)
            kept = _wording(found, asked) > _LEAST_WORDING
            return [each[:, kept] for each in (block, is_filled, found, asked)]

        parts = in_threads(alike, range(0, len(pairs[0]) + 1, _AT_ONCE))
        both, is_filled, found, asked = (np.hstack(each) for each in zip(*parts, strict=True))
        return cls(values, (both[0], both[1]), is_filled[0] & is_filled[1], found, asked)

    @cached_property
    def wording(self) -> Array:
        return _wording(self.found, self.asked)

    @cached_property
    def agreement(self) -> Array:
        """How far one of two values lies within the other record, or 1 for a slip of the hand."""
        shares = (self.found / (self.asked + _SMALL)).max(axis=0)
        for number, column in enumerate(self.values):
            is_long = column.str.len_chars().fill_null(0).to_numpy() > 4
            in_doubt = self.is_compared[:, number] & (shares[:, number] < _AGREES)
            rows = np.flatnonzero(in_doubt & is_long[self.pairs[0]] & is_long[self.pairs[1]])
            one, other = (column.gather(side[rows]) for side in self.pairs)
            shares[rows[edits(one, other, 1) <= 1], number] = 1
        return shares

    @property
    def are_doubles(self) -> Array:
        """The pairs that agree in every column that both have, and nearly word for word."""
        agrees = (self.agreement >= _AGREES) | ~self.is_compared
        return agrees.all(axis=1) & (self.wording > _AGREES)

    def odds(self) -> Array:
        """The log-odds that each pair is one entity.

        The label model weighs the columns' votes against each other. It cannot know whether a
        table has any duplicates at all, so the prior comes from the share of their wording that
        the records have in common.
        """
        agrees, disagrees = self.agreement >= _AGREES, self.agreement < _DISAGREES
        votes = {
            f"column {number}": vote(marks & agrees[:, number], marks & disagrees[:, number])
            for number, marks in enumerate(self.is_compared.T)
        }
        weight = weigh(votes, self._examples())
        telling = np.array([_telling(column) for column in self.values])
        support = self._support(telling)
        prior = _SLOPE * (self.wording - _STRICT + (_STRICT - _LENIENT) * support)
        # Nor is it enough to agree on a sex or a country, where the rest is missing.
        vagueness = np.maximum(0.8 * min(telling.max(), 0.7) - self.agreement @ telling, 0)
        # Columns that go together, like a city and its postcode, must not outvote all the rest.
        trust = support * np.clip((self.wording - 0.4) / 0.3, 0, 1)
        return prior + np.minimum(weight, weight * trust) - 2 * _SLOPE * vagueness

    def _examples(self) -> Array:
        """As many pairs that look alike as others, so that a vote's weight does not depend on how
        many duplicates there are. The others are near misses, since those teach most."""
        order = np.random.default_rng(0).permutation(len(self.wording))
        likely, others = order[self.wording[order] > 0.7], order[self.wording[order] <= 0.7]
        size = max(min(len(likely), len(others)), 5)
        others = others[np.argsort(-self.wording[others], kind="stable")[: 5 * size]]
        return np.append(likely[:size], np.random.default_rng(0).permutation(others)[:size])

    def _support(self, telling: Array) -> Array:
        """From 0 to 1, how far a pair has enough in common for a difference to be forgiven.

        "Japanese cruiser Kiso" is not "Japanese cruiser Sendai". So it takes a second column
        that bears the pair out, or a long text, or a shorter one that only lacks some words.
        """
        shared = self.found.mean(axis=0)
        evidence = np.minimum(shared, telling)
        second = (evidence.sum(axis=1) - evidence.max(axis=1) - 0.3) / 0.7
        conflicts = (self.asked - self.found).min(axis=0)
        in_conflict = conflicts[np.arange(len(shared)), shared.argmax(axis=1)] > 0.45
        longest = shared.max(axis=1)
        text = np.where(in_conflict, (longest - 4) / 4, longest - 2)
        return np.clip(np.maximum(second, text), 0, 1)


def _wording(found: Array, asked: Array) -> Array:
    return found.sum(axis=0).sum(axis=1) / (asked.sum(axis=0).sum(axis=1) + _SMALL)


def _telling(column: pl.Series) -> float:
    """How far equal values single out a pair: 0 for a constant, and 1 if none is repeated."""
    counts = column.drop_nulls().unique_counts().to_numpy().astype(float)
    if counts.sum() < 2:
        return 0.0
    return float(np.log(counts.sum() ** 2 / (counts**2).sum()) / np.log(counts.sum()))
