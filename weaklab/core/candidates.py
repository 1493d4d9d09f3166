"""The things to be labelled in one shard."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, find_sorted, pack_spans, positions_in
from weaklab.core.shard import Shard
from weaklab.core.tasks import KEY_COLUMNS

# Each field that a pattern can search, and the columns between which it lies.
FIELDS = {
    "text": ("start", "end"),
    "left": ("sentence_start", "left_end"),
    "right": ("right_start", "sentence_end"),
    "sentence": ("sentence_start", "sentence_end"),
}


class Candidates:
    """Distinct spans of a shard, sorted by position. In the `texts` task a span is a document.

    `table` has the shard offsets named in `FIELDS`, and `type`, which may be null.
    """

    fields: ClassVar[dict[str, tuple[str, str]]] = FIELDS

    def __init__(self, shard: Shard, task: str, table: pl.DataFrame) -> None:
        self.shard, self.task, self.table = shard, task, table
        self.subjects: list[Any] | None = None  # what Python functions receive, made once for all

    @classmethod
    def of_documents(cls, shard: Shard) -> Candidates:
        starts = dict.fromkeys(["start", "sentence_start", "left_end"], shard.doc_start)
        ends = dict.fromkeys(["end", "right_start", "sentence_end"], shard.doc_end)
        table = pl.DataFrame(starts | ends).with_columns(type=pl.lit(None, pl.String))
        return cls(shard, "texts", table)

    @classmethod
    def of_spans(cls, shard: Shard, spans: pl.DataFrame) -> Candidates:
        """From `start`, `end` and maybe `type`. Each span holds more than white space."""
        if "type" not in spans.columns:
            spans = spans.with_columns(type=pl.lit(None, pl.String))
        spans = spans.select(pl.col("start", "end").cast(pl.Int32), "type")
        packed = pl.Series(pack_spans(spans["start"].to_numpy(), spans["end"].to_numpy()))
        # Of equal spans, one with a type is kept.
        spans = spans.with_columns(packed=packed).sort("type", nulls_last=True, maintain_order=True)
        spans = spans.unique("packed", keep="first").sort("packed").drop("packed")
        start, end = spans["start"].to_numpy(), spans["end"].to_numpy()
        first, stop = shard.token_range(start, end)
        opening = shard.sentence_bounds[shard.sentence_at(first)]
        closing = shard.sentence_bounds[shard.sentence_at(stop - 1) + 1] - 1
        sentence_start = np.minimum(shard.token_start[opening], start)
        sentence_end = np.maximum(shard.token_end[closing], end)
        # The tokens next to the span say where its contexts end once they are stripped.
        before = np.maximum(first - (shard.token_start[first] >= start), opening)
        after = np.minimum(stop - (shard.token_end[stop - 1] > end), closing)
        table = spans.with_columns(
            sentence_start=sentence_start,
            left_end=np.minimum(shard.token_end[before], start),
            right_start=np.maximum(shard.token_start[after], end),
            sentence_end=sentence_end,
        )
        return cls(shard, "mentions", table)

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: Array) -> Self:
        """Keep these rows, given in rising order."""
        return type(self)(self.shard, self.task, self.table[rows])

    @cached_property
    def start(self) -> Array:
        return self.table["start"].to_numpy()

    @cached_property
    def end(self) -> Array:
        return self.table["end"].to_numpy()

    @property
    def types(self) -> pl.Series:
        return self.table["type"]

    @cached_property
    def packed(self) -> Array:
        """One integer a candidate, which identifies it within the shard."""
        return pack_spans(self.start, self.end)

    @cached_property
    def doc(self) -> Array:
        """Each candidate's row in `shard.documents`."""
        return self.shard.doc_at(self.start)

    @cached_property
    def token_range(self) -> tuple[Array, Array]:
        return self.shard.token_range(self.start, self.end)

    @cached_property
    def sentence_token_range(self) -> tuple[Array, Array]:
        return self.shard.token_range(*self.bounds("sentence"))

    def bounds(self, field: str) -> tuple[Array, Array]:
        first, last = self.fields[field]
        return self.table[first].to_numpy(), self.table[last].to_numpy()

    def field(self, field: str) -> pl.Series:
        """The text of one of the `fields`."""
        return self.shard.text.slices(*self.bounds(field)).alias(field)

    @cached_property
    def keys(self) -> pl.DataFrame:
        """The task's key columns, with offsets into each document's own text."""
        shift = self.shard.doc_start[self.doc].astype(np.int64)
        offsets = {n: self.table[n].to_numpy() - shift for n in KEY_COLUMNS[self.task][1:]}
        return pl.DataFrame({"doc_id": self.shard.documents["id"].gather(self.doc), **offsets})

    def worded(self) -> pl.DataFrame:
        """The keys, and the words that results show beside them."""
        return self.keys.with_columns(self.field("text"))

    def rows_of_spans(self, starts: Array, ends: Array) -> Array:
        """The row of each span, given in shard offsets; -1 where it is no candidate."""
        return find_sorted(pack_spans(starts, ends), self.packed)

    def rows_of(self, places: pl.DataFrame) -> Array:
        """The same for a table with the task's `place_columns`."""
        return self.rows_of_spans(places["start"].to_numpy(), places["end"].to_numpy())

    def rows_of_keys(self, keys: pl.DataFrame) -> Array:
        """The row of each key; -1 where it is no candidate."""
        doc = positions_in(keys["doc_id"], self.shard.documents["id"])
        if self.task == "texts":
            return np.where(doc < 0, -1, find_sorted(doc, self.doc))
        places = keys.select(pl.col(KEY_COLUMNS[self.task][1:]) + self.shard.doc_start[doc])
        inside = (doc >= 0) & (places.max_horizontal().to_numpy() <= self.shard.doc_end[doc])
        return np.where(inside, self.rows_of(places), -1)
