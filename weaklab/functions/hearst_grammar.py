"""Reading the English around a class noun, to find the things that it classifies."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.shard import Shard
from weaklab.corpus import english
from weaklab.corpus.capitals import capitalised_runs
from weaklab.corpus.finders import noun_phrases

_EDGE = "\n"  # stands for a word beyond the sentence
_CONJUNCTIONS = ("and", "or")
_LIST_CUES = ("including", "especially", "notably", "particularly")
_POSSESSIVES = ("'s", "’s", "'", "’")
_QUOTES = ('"', "“", "”", "``", "''")
_PLACE_PREPOSITIONS = ("to", "in", "at", "on", "from", "into", "across")
_MOST_MODIFIERS = 4
_LONGEST_PLAIN_ITEM = 3
_LONGEST_ASIDE = 12
_LOOKS_LIKE_ADJECTIVE = re.compile(r"(an|ese|ish|ic|ch|i|ek|al|rn)$")
_LOOKS_LIKE_VERB = re.compile(r"..(ed|ing|ly)$|^(born|known|built|found|set|held|run|led|sold)$")


class _Item(NamedTuple):
    """A member of a list: its tokens, its shard offsets, and whether it is a name."""

    first: int
    stop: int
    span: tuple[int, int]
    is_name: bool


class Grammar:
    """An item is a given span, a run of capitals, a noun chunk or else a few plain words."""

    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        numbers, words = shard.vocabulary
        self.lower: list[str] = np.array(words.str.to_lowercase().to_list(), object)[
            numbers
        ].tolist()
        is_word = shard.per_token(pl.col("word").str.contains(r"^\p{L}"))
        self._is_content = is_word & ~shard.tokens["is_stop"].to_numpy()
        self._is_plain = self._is_content & ~shard.text.test("isupper", shard.token_start)
        self._opening = self._closing = 0

        self._from: dict[int, _Item] = {}
        self._until: dict[int, _Item] = {}
        # Later items win: a long name over a short one, and a chunk over a name that only modifies.
        first, stop = capitalised_runs(shard)
        self._index(shard.token_start[first[::-1]], shard.token_end[stop[::-1] - 1], is_name=True)
        first, stop = noun_phrases(shard)
        breaks = np.cumsum(shard.per_token(pl.col("word").is_in([",", *_POSSESSIVES])))
        plain = self._is_plain[stop - 1] & (breaks[stop - 1] == breaks[first])
        self._index(shard.token_start[first[plain]], shard.token_end[stop[plain] - 1], False)
        given = shard.nested("spans")
        self._index(given["start"].to_numpy(), given["end"].to_numpy(), is_name=True)

    def _index(self, starts: Array, ends: Array, is_name: bool) -> None:
        columns = (*self._shard.token_range(starts, ends), starts, ends)
        for first, stop, start, end in np.column_stack(columns).tolist():
            self._from[first] = self._until[stop] = _Item(first, stop, (start, end), is_name)

    def phrase_ends(self) -> Array:
        """The tokens that may be a noun at the end of its phrase."""
        shard = self._shard
        if shard.is_parsed:
            return np.flatnonzero((shard.tokens["pos"] == "NOUN").fill_null(False).to_numpy())
        is_verb = shard.per_token(pl.col("word").str.contains(_LOOKS_LIKE_VERB.pattern))
        is_noun = (self._is_plain | shard.tokens["is_common"].to_numpy()) & ~is_verb
        is_noun &= self._is_content
        return np.flatnonzero(is_noun & ~np.append((self._is_content & ~is_verb)[1:], False))

    def instances(
        self, first: int, stop: int, is_singular: bool, is_plural: bool
    ) -> list[tuple[int, int]]:
        """The spans that are said to be of the class whose noun is these tokens."""
        bounds = self._shard.sentence_bounds
        sentence = bounds.searchsorted(first, side="right")
        self._opening, self._closing = int(bounds[sentence - 1]), int(bounds[sentence])
        if not self._is_plain[stop - 1] and first != self._opening:
            return []  # part of a name, as in "the Twin Cities"
        lead = self._before_modifiers(first)
        items = self._examples_after(stop, lead, is_plural)
        if is_plural and self._word(lead) == "other" and self._word(stop) not in _POSSESSIVES:
            items += self._examples_before(lead)
        is_apposed = is_singular and self._word(lead) in ("a", "an") and self._word(lead - 1) == ","
        if is_apposed and self._is_head(stop):
            items += self._apposed(lead - 1)
        return [item.span for item in items]

    def _word(self, token: int) -> str:
        return self.lower[token] if self._opening <= token < self._closing else _EDGE

    def _plain(self, token: int) -> bool:
        return self._opening <= token < self._closing and bool(self._is_plain[token])

    def _before_modifiers(self, first: int) -> int:
        """The token before "large coastal" in "other large coastal cities"."""
        token = first - 1
        while token >= max(self._opening, first - _MOST_MODIFIERS) and (
            self._is_content[token] or self.lower[token] in ("-", "former", "well")
        ):
            token -= 1
        return token

    def _is_head(self, stop: int) -> bool:
        """Whether the noun ends its phrase, which "city" in "a city councillor" does not."""
        word = self._word(stop)
        if word in (*_POSSESSIVES, "-"):
            return False
        if self._shard.is_parsed and word != _EDGE:
            return self._shard.tokens["dep"][stop - 1] not in ("compound", "nmod", "amod")
        return word == _EDGE or not self._is_content[stop] or bool(_LOOKS_LIKE_VERB.search(word))

    def _examples_after(self, stop: int, lead: int, is_plural: bool) -> list[_Item]:
        if self._word(stop) == "as" and self._word(lead) == "such":
            return self._list_from(stop + 1)
        # A list after "the top of the mountain," or "climbed to the peaks," belongs further back.
        if not is_plural and self._word(lead) not in ("a", "an", "any"):
            return []
        is_object = self._word(lead) == "the" and self._word(lead - 1) in _PLACE_PREPOSITIONS
        if is_object and self._word(stop) == ",":
            return []
        cue = self._after_complement(stop)
        cue += self._word(cue) in (",", "(", "—", "–")
        cue += self._word(cue) == "most"
        if self._word(cue) == "such" and self._word(cue + 1) == "as":
            return self._list_from(cue + 2)
        is_like = self._word(cue) == "like" and cue == stop
        if is_plural and (self._word(cue) in _LIST_CUES or is_like):
            items = self._list_from(cue + 1)
            # "especially" often leads to an adjective, and "like" may be a verb.
            is_sure = self._word(cue) == "including" or self._shard.is_parsed
            return [item for item in items if item.is_name or (is_sure and not is_like)]
        return []

    def _after_complement(self, stop: int) -> int:
        """Skip "in Europe" in "cities in Europe such as", where a parse shows its head."""
        if not self._shard.is_parsed or self._word(stop) not in english.PREPOSITIONS:
            return stop
        heads = self._shard.tokens["head"]
        for token in range(stop + 2, min(stop + _LONGEST_ASIDE, self._closing)):
            if self.lower[token] in ("as", "including") and token + heads[token] == stop - 1:
                return token - (self.lower[token] == "as")
        return stop

    def _list_from(self, token: int) -> list[_Item]:
        items: list[_Item] = []
        is_last = False
        while item := self._item_from(token):
            if items and item.is_name != items[0].is_name:
                break
            token = self._after_asides(item.stop)
            if self._only_modifies(item, token):
                break
            items.append(item)
            if is_last:
                return items
            has_comma = self._word(token) == ","
            token = self._after_asides(token + has_comma, quotes_only=True)
            is_last = self._word(token) in _CONJUNCTIONS
            if not is_last and not has_comma:
                # With no conjunction the last item may begin a clause: "such as Rome, Ann left".
                ends_list = not self._word(token)[0].isalpha()
                return items if ends_list or len(items) == 1 else items[:-1]
            token += is_last
        return items

    def _item_from(self, token: int) -> _Item | None:
        while token not in self._from and (
            self._word(token) in ("the", *_QUOTES)
            or (self._word(token) != _EDGE and self._shard.words[token] in english.TITLES)
        ):
            token += 1
        if self._word(token) == _EDGE:
            return None
        if token in self._from:
            return self._from.get(token)
        stop = token
        while self._plain(stop) and not (
            stop > token and _LOOKS_LIKE_VERB.search(self.lower[stop])
        ):
            stop += 1
        ends_phrase = self._word(stop) not in ("of", "-") and stop not in self._from
        longest = _LONGEST_PLAIN_ITEM if self._word(stop) in (",", *_CONJUNCTIONS) else 2
        return (
            self._plain_item(token, stop) if ends_phrase and 0 < stop - token <= longest else None
        )

    def _plain_item(self, first: int, stop: int) -> _Item:
        span = int(self._shard.token_start[first]), int(self._shard.token_end[stop - 1])
        return _Item(first, stop, span, is_name=False)

    def _after_asides(self, token: int, quotes_only: bool = False) -> int:
        token += self._word(token) in _QUOTES
        if self._word(token) == "(" and not quotes_only:
            aside = self.lower[token : min(token + _LONGEST_ASIDE, self._closing)]
            token += aside.index(")") + 1 if ")" in aside else 0
        return token

    def _only_modifies(self, item: _Item, following: int) -> bool:
        """As "France" does in "France's capital", and "Dutch" in "Dutch ports"."""
        word = self._word(following)
        if word in (*_POSSESSIVES, "-"):
            return True
        if not item.is_name or following != item.stop:
            return False
        if word != _EDGE and self._word(item.first - 1) in _QUOTES and word.isalpha():
            return True  # a quoted title that runs on past its capitals
        if self._shard.is_parsed or not self._plain(following) or _LOOKS_LIKE_VERB.search(word):
            return False
        is_adjective = _LOOKS_LIKE_ADJECTIVE.search(self.lower[item.stop - 1])
        leads_on = following + 1 in self._from  # "Utah senator Orrin Hatch"
        return bool(is_adjective) or word.endswith("s") or leads_on

    def _examples_before(self, other: int) -> list[_Item]:
        token = other - 1
        token -= self._word(token) in ("many", "several", "some", "various", "numerous")
        if self._word(token) not in _CONJUNCTIONS:
            return []
        token -= self._word(token - 1) == ","
        items: list[_Item] = []
        while (item := self._item_until(token)) and (not items or item.is_name == items[0].is_name):
            token = item.first - (self._word(item.first - 1) in ("the", *_QUOTES))
            if items and token - self._opening <= 2 and self._in_opening_phrase(token):
                break
            items.append(item)
            if self._word(token - 1) != ",":
                break
            token -= 1
        return items

    def _item_until(self, stop: int) -> _Item | None:
        stop -= self._word(stop - 1) in _QUOTES
        if self._word(stop - 1) == _EDGE:
            return None
        if stop in self._until:
            item = self._until.get(stop)
            is_tail = item and self._word(item.first - 1) in _POSSESSIVES  # "the Sheriff's Office"
            return None if is_tail and item and item.stop - item.first == 1 else item
        first = stop
        while first > self._opening and self._is_content[first - 1] and first not in self._until:
            first -= 1
        if stop - first > 1 and self._word(first - 1) not in (",", *english.PREPOSITIONS):
            return None  # its first word may be a verb: "causes malaria and other diseases"
        is_whole = self._word(first - 1) != "-" and first not in self._until
        return self._plain_item(first, stop) if is_whole and 0 < stop - first <= 2 else None

    def _in_opening_phrase(self, token: int) -> bool:
        """Whether a token lies in an opening such as "In France," or "When Ann left,"."""
        opens_phrase = self._word(self._opening) in english.PREPOSITIONS | english.SUBORDINATORS
        return opens_phrase and "," not in self.lower[self._opening : token]

    def _apposed(self, comma: int) -> list[_Item]:
        item = self._item_until(comma)
        if item is None or not item.is_name or self._in_opening_phrase(item.first):
            return []
        # In "Smith of Ohio, a senator" and "Phoenix, Arizona, a city" the nearest name is wrong.
        link = item.first - 1 - (self._word(item.first - 1) == "the")
        follows_name = link in self._until and self._word(link - 1) != _EDGE
        if self._word(link) == ",":
            return [] if follows_name and not self._in_opening_phrase(link) else [item]
        return [] if follows_name and self._word(link) in english.PREPOSITIONS else [item]
