"""Finding names by their capital letters."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges, factorise
from weaklab.core.shard import Shard
from weaklab.corpus import english

LONGEST_NAME = 12  # tokens; a longer run is a headline or shouting
_LONG_DOCUMENT = 100  # tokens; in as many, a name is seldom met only where a sentence opens

_WORD = pl.col("word")
_LEADING_MARKS = [ord(mark) for mark in "\"“‘'(`[:•*–—"]
_COMMON_NOUNS = [
    form for noun in english.COMMON_NOUNS for forms in english.noun_forms(noun) for form in forms
]


def _is_one_of(shard: Shard, words: Iterable[str]) -> Array:
    return shard.per_token(_WORD.is_in(list(words)))


def _before(marks: Array, steps: int = 1) -> Array:
    """For each token, the mark of the token `steps` before it."""
    return np.concatenate([np.zeros(steps, bool), marks])[: len(marks)]


def _after(marks: Array, steps: int = 1) -> Array:
    return np.concatenate([marks, np.zeros(steps, bool)])[steps:]


def _must_be_capitalised(shard: Shard) -> Array:
    """The tokens that open a sentence or a quotation, whose capital therefore says nothing."""
    opens = shard.tokens["opens_sentence"].to_numpy()
    mark = np.isin(shard.text.codes[shard.token_start], _LEADING_MARKS)
    quotes = mark & _before(_is_one_of(shard, ",:"))
    return opens | _before(mark & opens) | _before(quotes) | _before(_is_one_of(shard, ":"))


def _function_words(shard: Shard) -> Array:
    listed = shard.per_token(_WORD.str.to_lowercase().is_in(list(english.OPENERS)))
    acronym = shard.per_token(_WORD.str.contains(r"^\p{Lu}{2}"))
    return (shard.tokens["is_stop"].to_numpy() | listed) & ~acronym


def titles(shard: Shard) -> Array:
    """Mark the words such as "Senator", which stand before a name."""
    return _is_one_of(shard, english.TITLES)


def common_openers(shard: Shard) -> Array:
    """Mark the common words that have a capital only because they open a sentence."""
    forced = _must_be_capitalised(shard) & shard.text.test("isupper", shard.token_start)
    numbers, words = shard.vocabulary
    word = factorise(words.str.to_lowercase())[0][numbers] + shard.token_doc * len(words)
    lower = shard.text.test("islower", shard.token_start)

    def occurs_in_document(where: Array) -> Array:
        seen = np.zeros(len(word), bool)
        seen[forced] = pl.Series(word[forced]).is_in(pl.Series(word[where]).implode()).to_numpy()
        return seen

    looks_common = shard.per_token(_WORD.str.contains(english.COMMON_ENDING)) | _plurals(shard)
    looks_common |= shard.per_token(_WORD.str.to_lowercase().is_in(_COMMON_NOUNS))
    ordinary = (looks_common | occurs_in_document(lower)) & ~occurs_in_document(~lower & ~forced)
    return forced & (_function_words(shard) | ordinary)


def _plurals(shard: Shard) -> Array:
    """Mark "Households" in "Households were", but not "Jones" in "Jones said" or "Leeds is"."""
    is_long = (np.bincount(shard.token_doc) > _LONG_DOCUMENT)[shard.token_doc]
    capital = shard.text.test("isupper", shard.token_start)
    singular = _after(_is_one_of(shard, english.AFTER_A_SINGULAR) | capital)
    agrees = _after(_is_one_of(shard, english.AFTER_A_PLURAL)) | (is_long & ~singular)
    return agrees & shard.per_token(_WORD.str.contains(english.PLURAL_ENDING))


def capitalised_runs(shard: Shard) -> tuple[Array, Array]:
    """The first token of each name, and the token after its last.

    Where a word may be a title or part of the name, both readings are returned, the longer first.
    """
    opens = shard.tokens["opens_sentence"].to_numpy()
    common = shard.tokens["is_common"].to_numpy()
    no_name = common | _function_words(shard) | (shard.token_end - shard.token_start == 1)
    no_name |= _is_one_of(shard, english.CALENDAR | english.POSSIBLE_TITLES | english.NO_NAMES)
    named = _name_words(shard) | _quoted_titles(shard)
    named |= _numbers(shard, named, no_name)
    inside = named | _links(shard, named)

    begins = inside & (opens | ~_before(inside))
    first = np.flatnonzero(begins)
    stop = np.flatnonzero(inside & (_after(begins) | ~_after(inside))) + 1
    size = stop - first
    keep = named[first] & named[stop - 1] & (size <= LONGEST_NAME) & ~((size == 1) & no_name[first])
    first, stop = first[keep], stop[keep]

    may_lead = (common | _is_one_of(shard, english.POSSIBLE_TITLES)) & _after(named)
    shorter = may_lead[first] & (stop - first > 1)
    return np.append(first, first[shorter] + 1), np.append(stop, stop[shorter])


def _name_words(shard: Shard) -> Array:
    named = shard.per_token(_WORD.str.contains(r"^(\p{Lu}|\p{Ll}{1,2}['’-]?\p{Lu})")).copy()
    named &= ~(shard.tokens["is_common"].to_numpy() & _function_words(shard))
    named &= ~(_is_one_of(shard, ["I"]) & ~_before(named))
    title = titles(shard)
    return named & ~(title | (_is_one_of(shard, english.TITLE_PREFIXES) & _after(title)))


def _quoted_titles(shard: Shard) -> Array:
    """Mark every word of a quotation in title case, such as "Life on a String"."""
    marks = np.flatnonzero(_is_one_of(shard, ['"', "“", "”", "``", "''"]))
    sentence = shard.sentence_at(marks)
    is_opening = (np.arange(len(marks)) - np.searchsorted(sentence, sentence)) % 2 == 0
    is_pair = is_opening[:-1] & (sentence[:-1] == sentence[1:])
    first, stop = marks[:-1][is_pair] + 1, marks[1:][is_pair]
    stop = stop - _is_one_of(shard, ",.")[stop - 1]
    capital = shard.text.test("isupper", shard.token_start)
    minor = shard.tokens["is_stop"].to_numpy() | _is_one_of(shard, "-&")
    others = np.cumsum(~capital & ~minor)
    is_title = capital[first] & capital[stop - 1] & (others[stop - 1] == others[first])
    is_title &= stop - first > 1
    quoted = np.zeros(len(capital), bool)
    quoted[expand_ranges(first[is_title], stop[is_title])[1]] = True
    return quoted


def _numbers(shard: Shard, named: Array, no_name: Array) -> Array:
    """Mark the numbers in "Apollo 11" and "7th Fleet", but not in "gave Ann 3 books"."""
    ordinal = shard.per_token(_WORD.str.contains(r"^\d+(st|nd|rd|th)$")) & _after(named & ~no_name)
    ends_phrase = shard.tokens["is_stop"].to_numpy() | _is_one_of(shard, ',.;()"”')
    number = shard.per_token(_WORD.str.contains(r"^[1-9]\d{0,2}$")) & _after(ends_phrase)
    number &= _before(named & ~no_name) & ~shard.tokens["opens_sentence"].to_numpy()
    return ordinal | number


def _links(shard: Shard, named: Array) -> Array:
    """Mark the one or two words that join the parts of a name."""
    the, particle = _is_one_of(shard, ["the"]), _is_one_of(shard, english.PARTICLES)
    # What has an article is no person, so in "the Margraviate of Baden" the name goes on.
    has_article = _before(the) & named & ~_is_one_of(shard, english.NO_NAMES)
    of = _before(_is_one_of(shard, english.TAKES_OF)) & _is_one_of(shard, ["of", "for"])
    of |= _before(has_article) & _is_one_of(shard, ["of"])
    link = particle | of | _hyphens(shard) | (the & _after(_is_one_of(shard, english.EPITHETS)))
    link |= _is_one_of(shard, ["'s", "’s"]) & _before(_is_one_of(shard, english.TAKES_POSSESSIVE))
    link |= _is_one_of(shard, ",") & _after(_is_one_of(shard, english.FOLLOW_A_COMMA))
    second = (particle & _before(particle)) | (the & _before(of))
    second &= _before(named, 2) & _after(named)
    return (link & _before(named) & _after(named)) | second | _after(second)


def _hyphens(shard: Shard) -> Array:
    """One between spaces is a dash, unless a tokeniser has spaced out all of the punctuation."""
    hyphen, doc = _is_one_of(shard, "-"), shard.token_doc
    glued = np.append(False, shard.token_start[1:] == shard.token_end[:-1])[: len(doc)]
    mark = _is_one_of(shard, ",.")
    is_spaced_out = np.bincount(doc, mark & ~glued) > np.bincount(doc, mark & glued)
    return hyphen & ((glued & _after(glued)) | is_spaced_out[doc])
