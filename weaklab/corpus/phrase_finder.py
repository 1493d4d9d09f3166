"""Cutting text into terms with phrases that `discover.phrases` has mined."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges, positions_in
from weaklab.core.shard import Shard
from weaklab.corpus import english
from weaklab.corpus.finders import token_spans
from weaklab.store.state import State

LONGEST_PHRASE = 5  # tokens
CONNECTORS = english.PARTICLES | {"of", "-"}  # only inside a phrase: ease of use, pomme de terre
_LONGEST_RARE_PHRASE = 3
_NOUNS = ["NOUN", "PROPN", "X"]
_MODIFIERS = ["ADJ", "NUM"]
_WORD = pl.col("word").str.to_lowercase()


class ContentWords:
    """The tokens of which terms are made: by their tags, or else all but the stop words."""

    def __init__(self, shard: Shard) -> None:
        self.shard, (self._numbers, words) = shard, shard.vocabulary
        self._lower = words.str.to_lowercase()
        self.opens = shard.tokens["opens_sentence"].to_numpy()
        self._is_connector = shard.per_token(_WORD.is_in(list(CONNECTORS)))
        is_word = shard.per_token(_WORD.str.contains(r"[\p{L}\p{N}]")) & ~self._is_connector
        is_word &= ~shard.tokens["is_stop"].to_numpy()
        is_adverb = shard.per_token(_WORD.str.contains(english.ADVERB_ENDING))
        self.is_tagged = self._has_tag(None)
        self.is_noun = self._has_tag(_NOUNS)
        fits = np.where(self.is_tagged, self.is_noun | self._has_tag(_MODIFIERS), ~is_adverb)
        self.is_content = is_word & fits

    def _has_tag(self, tags: list[str] | None) -> Array:
        if "pos" not in self.shard.tokens.columns:
            return np.zeros(len(self.opens), bool)
        pos = self.shard.tokens["pos"]
        return (pos.is_in(tags).fill_null(False) if tags else pos.is_not_null()).to_numpy()

    def words(self, tokens: Array) -> pl.Series:
        return self._lower.gather(self._numbers[tokens])

    def sequences(self, size: int) -> tuple[Array, pl.Series]:
        """The first token and the words of everything of this size that could be a phrase."""
        first = np.flatnonzero(self.is_content[: max(len(self.opens) - size + 1, 0)])
        first = first[self.is_content[first + size - 1]]
        goes_on = (self.is_content | self._is_connector) & ~self.opens
        for step in range(1, size):
            first = first[goes_on[first + step]]
        words = pl.DataFrame({str(step): self.words(first + step) for step in range(size)})
        return first, words.select(pl.concat_str(pl.all(), separator=" ")).to_series()

    @cached_property
    def runs(self) -> tuple[Array, Array]:
        """The stretches of content words, as ranges of tokens."""
        goes_on = self.is_content & np.roll(self.is_content, 1) & ~self.opens
        first = np.flatnonzero(self.is_content & ~goes_on)
        return first, np.flatnonzero(self.is_content & ~np.roll(goes_on, -1)) + 1

    def introductions(self) -> tuple[Array, Array]:
        """Mark the runs that follow an English determiner or preposition, as noun phrases do, and
        those that follow another word. Punctuation and "and" say nothing either way."""
        first = self.runs[0]
        follows_word = self.shard.text.test("isalpha", self.shard.token_end[first - 1] - 1)
        before = self.words(first - 1)
        tells = follows_word & ~self.opens[first] & ~before.is_in(["and", "or"]).to_numpy()
        as_noun = before.is_in([*english.DETERMINERS, *english.NOUN_PREPOSITIONS]).to_numpy()
        return tells & as_noun, tells & ~as_noun


@dataclass(frozen=True, eq=False)
class PhraseFinder:
    """`phrases` have several words and come best first. `non_nouns` end no term."""

    phrases: list[str]
    non_nouns: list[str]

    def find(self, shard: Shard) -> pl.DataFrame:
        """The phrases, the words that they leave over, and short runs that may be rare phrases."""
        content = ContentWords(shard)
        first, stop = map(np.concatenate, zip(*self._segments(content), strict=True))
        segment, token = expand_ranges(first, stop)
        owner = np.bincount(token, segment)
        begin, end = content.runs
        is_rare = (owner[begin] != owner[end - 1]) & (end - begin <= _LONGEST_RARE_PHRASE)
        first, stop = np.append(first, begin[is_rare]), np.append(stop, end[is_rare])
        is_known_non_noun = shard.per_token(
            _WORD.is_in(pl.Series(self.non_nouns, dtype=pl.String).implode())
        )
        has_capital = shard.per_token(pl.col("word").str.contains(r"\p{Lu}"))
        is_known_non_noun = is_known_non_noun & ~(has_capital & ~content.opens)
        is_number = shard.text.test("isdigit", shard.token_start)
        is_head = np.where(content.is_tagged, content.is_noun | is_number, ~is_known_non_noun)
        has_letter = np.append(0, np.cumsum(shard.per_token(_WORD.str.contains(r"\p{L}"))))
        keep = is_head[stop - 1] & (has_letter[stop] > has_letter[first])
        return token_spans(shard, first[keep], stop[keep])

    def _segments(self, content: ContentWords) -> Iterator[tuple[Array, Array]]:
        """Of two phrases that overlap, the longer is taken, and then the better."""
        known = pl.Series(self.phrases, dtype=pl.String)
        is_free = np.ones(len(content.is_content), bool)
        for size in range(LONGEST_PHRASE, 1, -1):
            first, words = content.sequences(size)
            rank = positions_in(words, known)
            first = first[rank >= 0][np.argsort(rank[rank >= 0], kind="stable")]
            while len(first := first[is_free[first[:, None] + np.arange(size)].all(axis=1)]):
                place, token = expand_ranges(first, first + size)
                best = np.full(len(is_free), len(first))
                np.minimum.at(best, token, place)
                wins = (best[token] == place).reshape(-1, size).all(axis=1)
                is_free[token[wins[place]]] = False
                yield first[wins], first[wins] + size
        left_over = np.flatnonzero(is_free & content.is_content)
        yield left_over, left_over + 1

    def to_state(self) -> State:
        return {"phrases": self.phrases, "non_nouns": self.non_nouns}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["phrases"], state["non_nouns"])
