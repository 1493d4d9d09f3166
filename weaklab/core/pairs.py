"""The candidates of the `pairs` task."""

from __future__ import annotations

from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, find_sorted, pack_spans, text_hashes, unpack_spans
from weaklab.core.candidates import FIELDS, Candidates
from weaklab.core.names import name_keys
from weaklab.core.shard import Shard

ARGUMENTS = ("head", "tail")
PAIR_FIELDS = {
    "between": ("between_start", "between_end"),
    **{role: (f"{role}_start", f"{role}_end") for role in ARGUMENTS},
    **FIELDS,
}

# The `start` and `end` of the span that covers both arguments.
COVER = {
    "start": pl.min_horizontal("head_start", "tail_start"),
    "end": pl.max_horizontal("head_end", "tail_end"),
}


class Pairs(Candidates):
    """Distinct ordered pairs of spans, sorted by head and then by tail.

    `table` has the shard offsets named in `PAIR_FIELDS`, and `head_type` and `tail_type`. A pair's
    `text` runs from its first argument to its last, and `left` and `right` lie outside that.
    """

    fields = PAIR_FIELDS

    @classmethod
    def of_places(cls, shard: Shard, places: pl.DataFrame) -> Pairs:
        """From the offsets of heads and tails, and maybe their types."""
        sides = [argument_spans(places, role) for role in ARGUMENTS]
        mentions = Candidates.of_spans(shard, pl.concat(sides, how="diagonal"))
        packed = pl.Series(pack_spans(*map(mentions.rows_of, sides))).unique().sort()
        head, tail = unpack_spans(packed.to_numpy())
        spans, first, second = mentions.table, np.minimum(head, tail), np.maximum(head, tail)
        last = np.where(mentions.end[first] > mentions.end[second], first, second)
        columns = {
            f"{role}_{name}": spans[name].gather(rows)
            for role, rows in zip(ARGUMENTS, (head, tail), strict=True)
            for name in ("start", "end", "type")
        }
        columns |= {n: spans[n].gather(first) for n in ("start", "sentence_start", "left_end")}
        columns |= {n: spans[n].gather(last) for n in ("end", "right_start", "sentence_end")}
        opening = spans["right_start"].to_numpy()[first]
        closing = np.maximum(spans["left_end"].to_numpy()[second], opening)
        table = pl.DataFrame(columns).with_columns(between_start=opening, between_end=closing)
        return cls(shard, "pairs", table)

    def take(self, rows: Array) -> Self:
        taken = super().take(rows)
        taken.mentions = self.mentions
        return taken

    @cached_property
    def mentions(self) -> Candidates:
        """The distinct arguments. `take` keeps them all."""
        sides = [argument_spans(self.table, role) for role in ARGUMENTS]
        return Candidates.of_spans(self.shard, pl.concat(sides).unique())

    @cached_property
    def head_row(self) -> Array:
        """Each pair's head, as a row of `mentions`."""
        return self.mentions.rows_of_spans(*self.bounds("head"))

    @cached_property
    def tail_row(self) -> Array:
        return self.mentions.rows_of_spans(*self.bounds("tail"))

    @cached_property
    def head_first(self) -> Array:
        return (self.table["head_start"] <= self.table["tail_start"]).to_numpy()

    @property
    def types(self) -> pl.Series:
        return self.table.select("head_type", "tail_type").to_struct()

    @cached_property
    def names(self) -> pl.DataFrame:
        """The `head` and the `tail` of each pair, as `name_keys` spells them."""
        keys = name_keys(self.mentions.field("text"))
        return pl.DataFrame(
            {"head": keys.gather(self.head_row), "tail": keys.gather(self.tail_row)}
        )

    @cached_property
    def bags(self) -> Array:
        """A hash of the two names, which is the same in every shard and in every run."""
        hashes = text_hashes(name_keys(self.mentions.field("text"))).astype(np.uint64)
        return hashes[self.head_row] << np.uint64(32) | hashes[self.tail_row]

    def worded(self) -> pl.DataFrame:
        types = self.table.select("head_type", "tail_type")
        return self.keys.with_columns(*map(self.field, ARGUMENTS), *types, self.field("sentence"))

    def rows_of(self, places: pl.DataFrame) -> Array:
        head, tail = (self.mentions.rows_of(argument_spans(places, role)) for role in ARGUMENTS)
        rows = find_sorted(pack_spans(head, tail), pack_spans(self.head_row, self.tail_row))
        return np.where((head < 0) | (tail < 0), -1, rows)


def argument_spans(places: pl.DataFrame, role: str) -> pl.DataFrame:
    """The `start` and `end` of the heads or of the tails, and their `type` if `places` has it."""
    names = (name for name in ("start", "end", "type") if f"{role}_{name}" in places.columns)
    return places.select(pl.col(f"{role}_{name}").alias(name) for name in names)


def candidates_of(shard: Shard, task: str, table: pl.DataFrame) -> Candidates:
    """The candidates whose `table` this is."""
    return (Pairs if task == "pairs" else Candidates)(shard, task, table)


def candidates_at(shard: Shard, task: str, places: pl.DataFrame) -> Candidates:
    """The candidates at these `place_columns`, in shard offsets. Texts need no places."""
    if task == "texts":
        return Candidates.of_documents(shard)
    return Pairs.of_places(shard, places) if task == "pairs" else Candidates.of_spans(shard, places)
