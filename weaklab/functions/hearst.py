"""Hearst patterns: "cities such as Paris" says what Paris is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.labels import format_vote, parse_vote
from weaklab.core.shard import Shard
from weaklab.core.tasks import place_columns
from weaklab.corpus.english import noun_forms
from weaklab.corpus.tables import read_table
from weaklab.functions.base import LabelingFunction, ballots, cast_votes
from weaklab.functions.hearst_grammar import Grammar

_COLUMNS = {"noun": ["class_noun", "class", "hypernym", "word"], "label": ["type"]}
_CUES = ["such", "including", "especially", "notably", "particularly", "other", "a", "an"]
_CUE_REACH = 5  # tokens


@dataclass(frozen=True)
class _ClassNoun:
    is_singular: bool
    is_plural: bool
    vote: str


@dataclass(eq=False, repr=False)
class Hearst(LabelingFunction):
    source: Any = None
    label: str | None = None

    releases_gil = False

    @property
    def proposes(self) -> bool:
        return True

    def prepare(self) -> None:
        if (self.source is None) == (self.label is None) or (self.label and not self._is_pairs):
            raise InputError(
                f'Give {self.name} class nouns, like {{"cities": "/location/city"}}. In the pairs '
                'task, label="is_a" may stand in their place, for every noun.'
            )
        _ = self.checked_label(self.label) if self.label else self._nouns

    @property
    def _is_pairs(self) -> bool:
        return self.scope.task == "pairs"

    @cached_property
    def _nouns(self) -> dict[tuple[str, ...], _ClassNoun]:
        """Every spelling of every class noun, as lower-case words."""
        source = self.scope.locate(self.source)
        if isinstance(source, Mapping):
            source = pl.DataFrame({"noun": list(source), "label": list(source.values())})
        table = read_table(source, _COLUMNS)
        table.require("noun", "label")
        nouns: dict[tuple[str, ...], _ClassNoun] = {}
        labels = table.votes("label", self.scope.hierarchy)
        for noun, vote in zip(table.frame["noun"], labels, strict=True):
            *modifiers, head = noun.lower().replace("-", " - ").split()
            singular, plural = noun_forms(head)
            for form in singular | plural:
                other = nouns.get((*modifiers, form))
                merged = vote if other is None or other.vote == vote else _either(vote, other.vote)
                nouns[*modifiers, form] = _ClassNoun(form in singular, form in plural, merged)
        if not nouns:
            raise InputError(f'{self.name} has no class nouns. Give some, like {{"cities": ...}}.')
        return nouns

    def run(self, shard: Shard) -> pl.DataFrame:
        grammar, columns = Grammar(shard), place_columns(self.scope.task)
        found: dict[tuple[int, ...], str] = {}
        nouns = self._any_nouns(shard, grammar) if self.label else self._own_nouns(shard, grammar)
        for first, stop, noun in nouns:
            tail = (shard.token_start[first], shard.token_end[stop - 1]) if self._is_pairs else ()
            for span in grammar.instances(first, stop, noun.is_singular, noun.is_plural):
                earlier = found.get(place := (*span, *tail), noun.vote)
                found[place] = earlier if earlier == noun.vote else _either(earlier, noun.vote)
        offsets = np.array(list(found), np.int32).reshape(-1, len(columns)).T
        possible = ballots([self.name] * len(found), list(found.values()))
        return cast_votes(dict(zip(columns, offsets, strict=True)), np.arange(len(found)), possible)

    def _own_nouns(self, shard: Shard, grammar: Grammar) -> Iterator[tuple[int, int, _ClassNoun]]:
        """The token range of each class noun in the text."""
        longest, heads = max(map(len, self._nouns)), list({noun[-1] for noun in self._nouns})
        for last in np.flatnonzero(shard.per_token(pl.col("word").str.to_lowercase().is_in(heads))):
            stop = int(last) + 1
            for first in range(max(stop - longest, 0), stop):
                if noun := self._nouns.get(tuple(grammar.lower[first:stop])):
                    yield first, stop, noun
                    break

    def _any_nouns(self, shard: Shard, grammar: Grammar) -> Iterator[tuple[int, int, _ClassNoun]]:
        """Each word near a cue that may be a class noun."""
        cues = np.flatnonzero(shard.per_token(pl.col("word").str.to_lowercase().is_in(_CUES)))
        near = np.unique(cues[:, None] + np.arange(-_CUE_REACH, _CUE_REACH + 1))
        vote = self.checked_label(self.label)
        for token in np.intersect1d(near, grammar.phrase_ends()).tolist():
            singular, plural = noun_forms(word := grammar.lower[token])
            yield token, token + 1, _ClassNoun(word in singular, word in plural, vote)


def _either(*votes: str) -> str:
    return format_vote("one_of", [label for vote in votes for label in parse_vote(vote)[1]])


def hearst(source: Any = None, *, label: str | None = None, name: str | None = None) -> Hearst:
    """Vote on what the text itself calls an instance of a class noun.

    `source` maps nouns, singular or plural, to labels; or it is a path or DataFrame with the
    columns `noun` and `label`. The patterns are "cities such as X", "such cities as X", "X and
    other cities", "X or other cities", "cities including X", "cities, especially X", and the
    appositive "X, a city".

    In the pairs task it votes on the pair of X and the noun. There, `label` in the place of
    `source` is the relation of any noun, such as "is_a".
    """
    return Hearst(source, label, name=name)
