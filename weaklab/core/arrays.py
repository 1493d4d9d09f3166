"""Vectorised work on ranges and repeated values."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]


def expand_ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """List every member of every range, beside the number of its range.

    >>> [part.tolist() for part in expand_ranges(np.array([2, 7]), np.array([4, 8]))]
    [[0, 0, 1], [2, 3, 7]]
    """
    sizes = np.maximum(stops.astype(np.int64) - starts, 0)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(sizes) - sizes))[owner]


def factorise(values: pl.Series) -> tuple[Array, pl.Series]:
    """Return each value's number and the distinct values, in order of first appearance."""
    distinct = values.unique(maintain_order=True)
    return positions_in(values, distinct), distinct


def text_hashes(texts: pl.Series) -> Array:
    """32 bits for each text. Unlike polars' own hash, they are the same in every version."""
    number, distinct = factorise(texts)
    return np.array([zlib.crc32(text.encode()) for text in distinct.to_list()], np.uint32)[number]


def positions_in(values: pl.Series, distinct: pl.Series) -> Array:
    """Find each value in `distinct`; -1 where it is absent."""
    known = distinct.to_frame("value").with_row_index("position")
    found = values.to_frame("value").join(known, on="value", how="left", maintain_order="left")
    return found["position"].cast(pl.Int32).fill_null(-1).to_numpy()


def find_sorted(values: Array, ordered: Array) -> Array:
    """Find each value in a sorted array; -1 where it is absent."""
    if not len(ordered):
        return np.full(len(values), -1)
    at = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[at] == values, at, -1)


def unit_rows(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def pack_spans(starts: Array, ends: Array) -> Array:
    """Make one integer of each span. They sort by start, then by end."""
    return (starts.astype(np.int64) << 32) | ends.astype(np.int64)


def unpack_spans(packed: Array) -> tuple[Array, Array]:
    return (packed >> 32).astype(np.int32), (packed & 0xFFFFFFFF).astype(np.int32)
