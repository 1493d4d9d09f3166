"""Making values comparable, however they were typed."""

from __future__ import annotations

import html

import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from weaklab.core.arrays import Array
from weaklab.core.cores import thread_budget


def folded(values: pl.Series) -> pl.Series:
    """Lower-case words with one space between, and no accents, punctuation or HTML entities.

    >>> folded(pl.Series(["M&#252;ller-Thurgau, Inc.", "C++", "?"])).to_list()
    ['muller thurgau inc', 'c++', '']
    """
    distinct = values.unique()
    return values.replace_strict(distinct, _folded(distinct)) if len(values) else values


def _folded(values: pl.Series) -> pl.Series:
    escaped = values.filter(values.str.contains(r"&#?\w+;"))
    if len(escaped):
        values = values.replace(escaped, [html.unescape(value) for value in escaped])
    plain = values.str.normalize("NFKD").str.to_lowercase().str.replace_all("ß", "ss")
    plain = plain.str.replace_all(r"[\u0300-\u036f'’]", "").str.normalize("NFC")
    return plain.str.extract_all(r"[\p{L}\p{M}\p{N}]+(?:\+\+?|#)?").list.join(" ")


def edits(one: pl.Series, other: pl.Series, most: int) -> Array:
    """How many slips of the hand part each two values, counted up to one more than `most`."""
    texts = one.to_list(), other.to_list()
    return cpdist(*texts, scorer=OSA.distance, score_cutoff=most, workers=thread_budget())
