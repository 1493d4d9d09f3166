"""Lexical features of a pair: those of its two mentions, and of what joins them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from weaklab.core.arrays import Array, expand_ranges, factorise
from weaklab.core.candidates import Candidates
from weaklab.corpus.dependencies import dependency_paths
from weaklab.features.lexical import (
    Family,
    as_matrix,
    bigrams,
    lexical_features,
    lower_words,
    optional,
)

if TYPE_CHECKING:
    from weaklab.core.pairs import Pairs

TYPE_FEATURE = r"^(?:head |tail )?type"  # matches the names of those that need mentions' types

_REACH = 8  # of a long gap, only so many words at each end are read
_LONGEST_PHRASE = 4
_LONGEST_PATH = 4
_DISTANCES = [0, 1, 2, 3, 4, 6, 9, 14, 22]
_COUNTS = pl.Series([*"0123", "4+"])


def pair_features(pairs: Pairs) -> tuple[csr_array, pl.Series]:
    """A 0/1 matrix and its columns' names. A mention's own are "head left1=senator" and so on."""
    own, own_names = lexical_features(pairs.mentions)
    joint, names = as_matrix(list(_joint_families(pairs)), len(pairs))
    matrix = hstack([own[pairs.head_row], own[pairs.tail_row], joint], format="csr")
    return matrix, pl.concat(["head " + own_names, "tail " + own_names, names], rechunk=True)


def _joint_families(pairs: Pairs) -> Iterator[Family]:
    mentions, rows = pairs.mentions, np.arange(len(pairs))
    head, tail, is_turned = pairs.head_row, pairs.tail_row, ~pairs.head_first
    earlier, later = np.where(is_turned, tail, head), np.where(is_turned, head, tail)

    def ordered(family: Family) -> Family:
        """Tell "head > tail" from "tail < head"."""
        name, row, number, values = family
        both = pl.concat(["> " + values, "< " + values])
        return name, row, number + len(values) * is_turned[row], both

    word, words, place = _masked_words(mentions)
    first, stop = mentions.token_range
    opening, closing = place[stop[earlier] - 1] + 1, place[first[later]]
    gap = np.maximum(closing - opening, 0)
    middle = np.minimum(opening + _REACH, closing)
    near_start = expand_ranges(opening, middle)
    near_end = expand_ranges(np.maximum(middle, closing - _REACH), closing)
    row, at = np.append(near_start[0], near_end[0]), np.append(near_start[1], near_end[1])
    yield ordered(("between", row, word[at], words))
    row, at = row[at + 1 < closing[row]], at[at + 1 < closing[row]]
    yield ordered(bigrams("between2", row, word[at], word[at + 1], words))
    apart = np.flatnonzero(gap)
    yield ordered(("opens", apart, word[opening[apart]], words))
    yield ordered(("closes", apart, word[closing[apart] - 1], words))
    yield ordered(optional("phrase", _phrases(word, words, opening, gap)))

    distance = np.searchsorted(_DISTANCES, gap, side="right") - 1
    yield ordered(("distance", rows, distance, pl.Series(_DISTANCES).cast(pl.String)))
    yield ordered(("mentions between", rows, np.clip(later - earlier - 1, 0, 4), _COUNTS))
    sentence = mentions.bounds("sentence")[0]
    rank = np.arange(len(mentions)) - np.searchsorted(sentence, sentence)
    yield "head rank", rows, np.clip(rank[head], 0, 4), _COUNTS
    yield "tail rank", rows, np.clip(rank[tail], 0, 4), _COUNTS
    yield ordered(optional("types", pairs.table["head_type"] + " " + pairs.table["tail_type"]))
    row, inner = expand_ranges(earlier + 1, np.minimum(later, earlier + _REACH))
    name, typed, number, kinds = optional("type between", mentions.types.gather(inner))
    yield ordered((name, row[typed], number, kinds))
    alike = pl.int_range(pl.len()).over("sentence_start", "type")
    among = pl.format(
        "{} {} of {}",
        "type",
        alike.clip(0, 2) + 1,
        pl.len().over("sentence_start", "type").clip(0, 4),
    )
    places = mentions.table.select(among).to_series()
    yield optional("head type rank", places.gather(head))
    yield optional("tail type rank", places.gather(tail))
    if pairs.shard.is_parsed:
        yield from _path_families(dependency_paths(pairs))


def _path_families(paths: pl.Series) -> Iterator[Family]:
    """Short paths whole, with their words and without; and of any path, each step."""
    steps = paths.str.extract_all(r"[<>]\S+(?: [^<>\s]\S*)?")
    arcs, size = paths.str.extract_all(r"[<>]\S+").list.join(" "), steps.list.len().to_numpy()
    for family, whole in [("path", paths), ("arcs", arcs)]:
        yield optional(family, whole.clone().scatter(np.flatnonzero(size > _LONGEST_PATH), None))
    each = steps.explode(empty_as_null=False, keep_nulls=False)
    yield "step", np.repeat(np.arange(len(paths)), size), *factorise(each)
    yield "path length", np.arange(len(paths)), np.minimum(size, 4), _COUNTS


def _masked_words(mentions: Candidates) -> tuple[Array, pl.Series, Array]:
    """The shard's words by number, with one stand-in for each mention; the words; and each
    token's place among them. "Lyon, France" and "New York, USA" then read alike."""
    word, words = lower_words(mentions)
    word, (first, stop) = word[:-1], mentions.token_range
    token = expand_ranges(first, stop)[1]
    word[token] = len(words)
    is_kept = np.ones(len(word), bool)
    is_kept[token] = False
    is_kept[first] = True
    return word[is_kept], pl.concat([words, pl.Series(["<name>"])]), np.cumsum(is_kept) - 1


def _phrases(word: Array, words: pl.Series, opening: Array, gap: Array) -> pl.Series:
    """All the words of each short gap; null for a long one."""
    steps = [
        words.gather(word[np.minimum(opening + step, len(word) - 1)])
        for step in range(_LONGEST_PHRASE)
    ]
    size = pl.lit(pl.Series(gap))
    parts = [pl.when(size > step).then(pl.lit(each)) for step, each in enumerate(steps)]
    phrase = pl.concat_str(parts, separator=" ", ignore_nulls=True)
    return pl.select(pl.when(size <= _LONGEST_PHRASE).then(phrase)).to_series()
