"""Checked records, and turning them into rows of documents."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

import polars as pl

from weaklab.core.digests import text_digest
from weaklab.core.errors import InputError
from weaklab.core.shard import DOCUMENT_SCHEMA, PAIR, SPAN

# The field under which a reader passes on the `Annotations` of a text without given spans.
ANNOTATIONS = "#annotations"

_TOKEN_SCHEMA = DOCUMENT_SCHEMA["tokens"].inner.to_schema()


class Tokens(dict[str, list[Any]]):
    """Tokens that have been placed in their text, as columns: `start`, `end`, and any parse."""


@dataclass(frozen=True, slots=True)
class Annotations:
    """Gold spans that are not the only candidates. If `complete`, there is no other mention."""

    spans: list[tuple[int, int, str]]
    complete: bool


@dataclass(slots=True)
class Record:
    """A checked document. `where` names its place in the user's input, for errors."""

    where: str
    id: str
    text: str
    meta: str = "{}"
    spans: list[tuple[int, int, str | None]] | None = None
    pairs: list[tuple[int, int]] | None = None
    tokens: Tokens | None = None
    split: str = "train"
    gold: list[tuple[int, int, str]] = field(default_factory=list)
    pair_gold: list[tuple[int, int, int, int, str]] = field(default_factory=list)
    is_gold_complete: bool = False
    guessed: set[tuple[int, ...]] = field(default_factory=set)  # places with weaklab's own labels
    _digest: str = field(default="", init=False, repr=False, compare=False)

    @classmethod
    def all_of(cls, documents: pl.DataFrame) -> list[Record]:
        records = []
        for row in documents.iter_rows(named=True):
            for name in ("spans", "pairs"):
                if row[name] is not None:
                    row[name] = [tuple(item.values()) for item in row[name]]
            if (tokens := row["tokens"]) is not None:
                row["tokens"] = Tokens({name: [t[name] for t in tokens] for name in _TOKEN_SCHEMA})
            records.append(cls("The store", **row))
        return records

    def digest(self) -> str:
        """Stands for the whole document, in whichever format it came."""
        if not self._digest:
            columns = None if self.tokens is None else _annotated_columns(self.tokens)
            parts = self.text, self.meta, self.spans, self.pairs, columns
            self._digest = text_digest("\0".join(map(str, parts)))
        return self._digest

    def for_task(self, task: str) -> Record:
        """The labels of spans are gold to mentions, and the arguments' types to pairs."""
        if task == "pairs" and (self.gold or self.is_gold_complete):
            labels = {(start, end): label for start, end, label in sorted(self.gold)}
            spans = self.spans or [(*span, None) for span in labels]
            self.spans = [(a, b, kind or labels.get((a, b))) for a, b, kind in spans]
            self._digest = ""
        if task == "pairs" and self.pair_gold:
            self.without_label()
        if task != "mentions":
            self.gold, self.is_gold_complete = [], False
        return self

    def without_label(self) -> Record:
        """Gold among the other fields must reach neither functions nor features."""
        if '"label' in self.meta.casefold():
            fields = json.loads(self.meta).items()
            self.set_meta({n: v for n, v in fields if n.casefold() not in ("label", "labels")})
        return self

    def set_meta(self, fields: Mapping[str, Any]) -> None:
        try:
            self.meta, self._digest = _to_json(fields), ""
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{self.where} has a field that cannot be stored: {error}.") from None


def _annotated_columns(tokens: Tokens) -> list[tuple[str, list[Any]]]:
    return [(n, cells) for n, cells in sorted(tokens.items()) if cells.count(None) < len(cells)]


def _as_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


_to_json = json.JSONEncoder(sort_keys=True, default=_as_json).encode


def documents_frame(records: Sequence[Record]) -> pl.DataFrame:
    names = ("id", "text", "split", "meta")
    columns = {
        name: pl.Series([getattr(r, name) for r in records], dtype=pl.String) for name in names
    }
    for column, schema in [("spans", SPAN.to_schema()), ("pairs", PAIR.to_schema())]:
        lists = [getattr(record, column) for record in records]
        items = list(chain.from_iterable(filter(None, lists)))
        cells = {name: [item[n] for item in items] for n, name in enumerate(schema)}
        sizes = [None if own is None else len(own) for own in lists]
        columns[column] = _lists(pl.DataFrame(cells, schema), sizes)

    given = [record.tokens for record in records if record.tokens is not None]
    cells = {
        name: list(chain.from_iterable(t.get(name) or [None] * len(t["start"]) for t in given))
        for name in {"start", "end"}.union(*given)
    }
    tokens = pl.DataFrame(cells, {name: _TOKEN_SCHEMA[name] for name in cells})
    tokens = pl.concat([pl.DataFrame(schema=_TOKEN_SCHEMA), tokens], how="diagonal")
    sizes = [None if record.tokens is None else len(record.tokens["start"]) for record in records]
    columns["tokens"] = _lists(tokens, sizes)
    return pl.DataFrame(columns).select(*DOCUMENT_SCHEMA)


def _lists(items: pl.DataFrame, sizes: list[int | None]) -> pl.Series:
    """Cut rows into consecutive lists of these sizes."""
    import pyarrow as pa

    offsets = pa.array(accumulate((size or 0 for size in sizes), initial=0), pa.int64())
    mask = pa.array([size is None for size in sizes], pa.bool_())
    values = items.rechunk().to_struct().to_arrow()
    return pl.Series(pa.LargeListArray.from_arrays(offsets, values, mask=mask))
