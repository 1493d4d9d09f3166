"""Lexical features: the words in and around a candidate, and its document's fields."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from weaklab.core.arrays import Array, expand_ranges, factorise
from weaklab.core.candidates import Candidates
from weaklab.corpus.heads import head_tokens

WINDOW = 3
_LONGEST_FIELD = 40  # a longer value is content, not a category such as a genre
_STEM = 5  # letters; a crude stem needs no knowledge of the language
EDGE = "¶"  # stands for a word beyond the sentence

# A family's name; for each occurrence its row and its value's number; and the values.
Family = tuple[str, Array, Array, pl.Series]


def lexical_features(candidates: Candidates) -> tuple[csr_array, pl.Series]:
    """A 0/1 matrix, and its columns' names in the form "family=value"."""
    describe = _text_families if candidates.task == "texts" else _mention_families
    return as_matrix([*describe(candidates), _fields(candidates)], len(candidates))


def as_matrix(families: list[Family], size: int) -> tuple[csr_array, pl.Series]:
    rows, columns, names, width = [], [], [], 0
    for family, row, number, values in families:
        used = np.bincount(number, minlength=len(values)) > 0
        rows.append(row.astype(np.int32))
        columns.append((np.cumsum(used) - 1 + width).astype(np.int32)[number])
        names.append(f"{family}=" + values.filter(used))
        width += len(names[-1])
    row, column = np.concatenate(rows), np.concatenate(columns)
    matrix = csr_array((np.ones(len(row), np.float32), (row, column)), (size, width))
    matrix.data[:] = 1
    return matrix, pl.concat(names, rechunk=True)


def word_shapes(words: pl.Series) -> pl.Series:
    """Collapse runs of capitals, other letters and digits: "McCoy-2" becomes "AaAa-0"."""
    shapes = words.str.replace_all(r"[\p{L}\p{M}--\p{Lu}]+", "a").str.replace_all(r"\p{Lu}+", "A")
    return shapes.str.replace_all(r"\d+", "0")


def lower_words(candidates: Candidates) -> tuple[Array, pl.Series]:
    """Each token's lower-cased word by number; one more token, at the end, is `EDGE`."""
    numbers, words = candidates.shard.vocabulary
    lower, distinct = factorise(pl.concat([words.str.to_lowercase(), pl.Series([EDGE])]))
    return lower[np.append(numbers, -1)], distinct


def bigrams(family: str, row: Array, first: Array, second: Array, words: pl.Series) -> Family:
    number, pairs = factorise(pl.Series(first.astype(np.int64) * len(words) + second))
    values = words.gather(pairs // len(words)) + " " + words.gather(pairs % len(words))
    return family, row, number, values


def _word_families(candidates: Candidates, word: Array, words: pl.Series) -> Iterator[Family]:
    row, token = expand_ranges(*candidates.token_range)
    yield "word", row, word[token], words
    follows = np.flatnonzero(row[1:] == row[:-1])
    yield bigrams("words", row[follows], word[token[follows]], word[token[follows + 1]], words)


def _text_families(candidates: Candidates) -> Iterator[Family]:
    word, words = lower_words(candidates)
    yield from _word_families(candidates, word, words)
    (first, stop), rows = candidates.token_range, np.arange(len(candidates))
    opening = [word[np.where(first + step < stop, first + step, -1)] for step in (0, 1)]
    yield "first", rows, opening[0], words
    yield bigrams("first", rows, opening[0], opening[1], words)

    row, token = expand_ranges(first, stop)
    stem, stems = factorise(words.str.head(_STEM))
    long = (words.str.len_chars() >= _STEM).to_numpy()[word[token]]
    yield "stem", row[long], stem[word[token[long]]], stems
    doublings = np.log2(np.maximum(stop - first, 1)).astype(np.int32)
    yield "length", rows, doublings, pl.Series([f"{2**n}-{2 ** (n + 1) - 1}" for n in range(32)])


def _mention_families(candidates: Candidates) -> Iterator[Family]:
    shard, rows = candidates.shard, np.arange(len(candidates))
    word, words = lower_words(candidates)
    (first, stop), (opening, closing) = candidates.token_range, candidates.sentence_token_range
    yield from _word_families(candidates, word, words)

    head = head_tokens(candidates)
    yield "head", rows, word[head], words
    number, heads = factorise(pl.Series(word[head]))
    for family, offset, size in [("suffix", -2, 2), ("suffix3", -3, 3), ("prefix", 0, 3)]:
        affix, affixes = factorise(words.gather(heads).str.slice(offset, size))
        yield family, rows, affix[number], affixes
    number, texts = factorise(candidates.field("text"))
    shape, shapes = factorise(word_shapes(texts).str.head(12))
    yield "shape", rows, shape[number], shapes
    yield "length", rows, np.minimum(stop - first, 6) - 1, pl.Series([*"12345", "6+"])

    steps = np.arange(WINDOW)[:, None]
    left = word[np.where(first - 1 - steps >= opening, first - 1 - steps, -1)]
    right = word[np.where(stop + steps < closing, stop + steps, -1)]
    for side, near in [("left", left), ("right", right)]:
        yield f"{side}1", rows, near[0], words
        yield side, np.tile(rows, WINDOW), near.reshape(-1), words
    yield bigrams("left2", rows, left[1], left[0], words)
    yield bigrams("right2", rows, right[0], right[1], words)

    yield optional("type", candidates.table["type"])
    if shard.is_parsed:
        tokens = shard.tokens
        governor = head + tokens["head"].fill_null(0).to_numpy()[head]
        yield optional("tag", tokens["tag"].gather(head))
        yield optional("dep", tokens["dep"].gather(head) + " " + tokens["lemma"].gather(governor))


def optional(family: str, values: pl.Series) -> Family:
    return family, np.flatnonzero(values.is_not_null().to_numpy()), *factorise(values.drop_nulls())


def _fields(candidates: Candidates) -> Family:
    fields = [
        [
            f"{name}:{value}"
            for name, value in meta.items()
            if isinstance(value, bool) or (isinstance(value, str) and len(value) <= _LONGEST_FIELD)
        ]
        for meta in candidates.shard.meta
    ]
    bounds = np.cumsum([0, *map(len, fields)])
    number, values = factorise(pl.Series([f for each in fields for f in each], dtype=pl.String))
    row, field = expand_ranges(bounds[candidates.doc], bounds[candidates.doc + 1])
    return "field", row, number[field], values
