"""Choosing the pairs that are worth comparing, a bounded number for each record."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, pack_spans, unpack_spans

RecordPairs = tuple[Array, Array]  # two records' numbers, the lower first


def blocked_pairs(keys: pl.DataFrame, window: int) -> RecordPairs:
    """Pair each `record` with the next `window` that have the same `key`, in the order of `rank`.

    So a small block yields all of its pairs, and a huge one costs no more for each member.

    >>> keys = pl.DataFrame({"record": [0, 1, 2, 3], "key": list("aaba"), "rank": [0, 1, 2, 3]})
    >>> [side.tolist() for side in blocked_pairs(keys, window=1)]
    [[0, 1], [1, 3]]
    """
    keys = keys.select("record", "rank", key=pl.col("key").hash())
    keys = keys.filter(pl.col("key").is_duplicated()).unique().sort("key", "rank", "record")
    record, key = keys["record"].to_numpy(), keys["key"].to_numpy()
    left, right, rows = [record[:0]], [record[:0]], np.arange(len(key))
    for step in range(1, window + 1):
        rows = rows[rows + step < len(key)]
        rows = rows[key[rows] == key[rows + step]]
        left.append(record[rows])
        right.append(record[rows + step])
    return distinct_pairs(np.concatenate(left), np.concatenate(right))


def distinct_pairs(left: Array, right: Array) -> RecordPairs:
    packed = pack_spans(np.minimum(left, right), np.maximum(left, right))[left != right]
    return unpack_spans(pl.Series(packed).unique().sort().to_numpy())
