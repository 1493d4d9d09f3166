"""Entity resolution for tables: which rows are one entity, and the record that stands for each."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.cores import in_threads
from weaklab.core.errors import InputError
from weaklab.core.progress import working
from weaklab.core.wording import counted
from weaklab.corpus.columns import match_columns
from weaklab.export.table_file import TableFile
from weaklab.graph.resolution import inputs
from weaklab.graph.resolution.canonical import central_values
from weaklab.graph.resolution.inputs import Source
from weaklab.graph.resolution.mentions import resolve_mentions
from weaklab.graph.resolution.records import resolve_records
from weaklab.graph.resolution.schema import header_words

if TYPE_CHECKING:
    import pandas as pd

_MENTION = ("doc_id", "start", "end", "text")
_OWN_COLUMNS = ("id", "cluster", "table", "size", "link")

logger = logging.getLogger("weaklab")


@dataclass(frozen=True, eq=False)
class Resolution:
    """What `resolve` found. Printing it gives a summary."""

    _rows: pl.DataFrame = field(repr=False)
    _records: pl.DataFrame = field(repr=False)
    _columns: pl.DataFrame = field(repr=False)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Each input row, in order: `id`, `cluster`, `table`, and the canonical values."""
        return self._rows.to_pandas()

    @cached_property
    def records(self) -> pd.DataFrame:
        """Each cluster: its number, its `size` and its canonical values."""
        return self._records.to_pandas()

    @cached_property
    def columns(self) -> pd.DataFrame:
        """Each `table`'s each `column`, the `field` that it went into, and if it was `compared`."""
        return self._columns.to_pandas()

    def __repr__(self) -> str:
        lines = [f"{counted(len(self._rows), 'row')} in {counted(len(self._records), 'cluster')}."]
        compared = self._columns.filter("compared").group_by("field", maintain_order=True)
        spellings = compared.agg(pl.col("column").unique(maintain_order=True).str.join(" = "))
        lines.append(f"Compared: {', '.join(spellings['column'])}.")
        if unused := self._columns.filter(~pl.col("compared"))["column"].unique().sort().to_list():
            lines.append(f"Not compared: {', '.join(unused)}.")
        return "\n".join(lines)


def resolve(
    *tables: Any,
    id: str | Sequence[str] = (),
    columns: str | Sequence[str] = (),
    gold: Any = None,
    kb: Any = None,
) -> Resolution:
    """Find the rows of one or more tables that are the same entity, and merge them.

    >>> firms = pl.DataFrame({"name": ["Acme Inc.", "Globex", "ACME", "Acme"]})
    >>> resolve(firms).rows["cluster"].tolist()
    [0, 1, 0, 0]

    Tables are paths or DataFrames, and their headers may differ. One with doc_id, start, end and
    text is taken for mentions. `id` names the column of ids, and `columns` the only ones to
    compare. `gold` has `id` and `cluster` for some of the rows. `kb` is a knowledge base with
    `name`, and perhaps `type` and `aliases`; with it, each cluster gets a `link`.
    See docs/resolution.md.
    """
    chosen = ([names] if isinstance(names, str) else names for names in (id, columns))
    sources = inputs.read_sources(tables, *chosen)
    rows = pl.concat(s.ids.to_frame().with_columns(table=pl.lit(s.name)) for s in sources)
    entries = None if kb is None else inputs.read_knowledge_base(kb)
    with working("Resolving"):
        if not columns and all({*_MENTION} <= {*source.cells.columns} for source in sources):
            if gold is not None:
                raise InputError("Gold serves tables of records, not mentions. Leave it out.")
            clusters, records, layout = _of_mentions(sources, entries)
            rows = rows.hstack(pl.concat(map(_places, sources)))
        else:
            known = np.full(len(rows), -1) if gold is None else inputs.read_gold(gold, rows)
            clusters, records, layout = _of_records(sources, known, entries)
    rows = rows.insert_column(1, pl.Series("cluster", clusters, pl.Int64)).hstack(records[clusters])
    sizes = pl.DataFrame({"cluster": np.arange(len(records)), "size": np.bincount(clusters)})
    return Resolution(rows, sizes.hstack(records), layout)


def resolve_to_files(
    tables: Sequence[Path], rows: Path, records: Path | None, **options: Any
) -> Resolution:
    """Resolve, and write `rows` and `records`. Their names are checked first."""
    if records and records.resolve() == rows.resolve():
        raise InputError(f"The rows and the records cannot both go to {rows}. Choose two names.")
    read = [*inputs.table_sources(tables), *(o for o in options.values() if isinstance(o, Path))]
    targets = [TableFile(path, read) for path in (rows, records) if path]
    found = resolve(*tables, **options)
    for target, table in zip(targets, (found._rows, found._records), strict=False):
        target.write([table], "resolve")
    return found


def _of_records(
    sources: Sequence[Source], gold: Array, entries: pl.DataFrame | None
) -> tuple[Array, pl.DataFrame, pl.DataFrame]:
    clusters, fields = resolve_records([s.cells[s.compared] for s in sources], gold)
    layout = _layout(sources, fields)
    _warn_of_strangers(layout)
    names = iter(layout["field"])
    cells = [pl.DataFrame([column.alias(next(names)) for column in s.cells]) for s in sources]
    merged = pl.concat(cells, how="diagonal")
    records = pl.DataFrame(in_threads(lambda column: central_values(column, clusters), merged))
    if entries is not None:
        first = layout.filter("compared")["field"][0]
        records = records.with_columns(link=_links(merged, first, clusters, entries))
    return clusters, records, layout


def _layout(sources: Sequence[Source], fields: Array) -> pl.DataFrame:
    """Name each field after its first column. Fields with one header and no table in common share
    a name, since they are the same thing in other words."""
    numbers = iter(fields)
    listed = [
        (source.name, column, next(numbers) if column in source.compared else None)
        for source in sources
        for column in source.cells.columns
    ]
    groups: dict[object, list[tuple[str, str]]] = {}
    for table, column, number in listed:
        groups.setdefault((table, column) if number is None else number, []).append((table, column))
    name_of: dict[tuple[str, str], str] = {}
    for group in groups.values():
        header, tables = group[0][1], {table for table, _ in group}
        name = next(
            (n for n in name_of.values() if header_words(n) == header_words(header)), header
        )
        while name in _OWN_COLUMNS or any(
            t in tables and n == name for (t, _), n in name_of.items()
        ):
            name += "_"
        name_of |= dict.fromkeys(group, name)
    rows = [(table, column, name_of[table, column], n is not None) for table, column, n in listed]
    return pl.DataFrame(rows, ["table", "column", "field", "compared"], orient="row")


def _warn_of_strangers(layout: pl.DataFrame) -> None:
    shared = layout.filter("compared").filter(pl.col("field").is_duplicated())
    tables = layout["table"].unique(maintain_order=True)
    for table in tables.filter(~tables.is_in(shared["table"].implode())) if len(tables) > 1 else ():
        logger.warning("No column of the table %s matches a column of another table.", table)


def _links(merged: pl.DataFrame, first: str, clusters: Array, entries: pl.DataFrame) -> pl.Series:
    """The entry that most of a cluster's names lead to."""
    found = match_columns(merged.columns, inputs.NAME_AND_TYPE)
    types = merged[found["type"]] if "type" in found else None
    names = pl.DataFrame({"text": merged[found.get("name", first)], "cluster": clusters})
    names = names.with_columns(type=types, start=0).with_row_index("doc_id").drop_nulls("text")
    linked = _linked(names, entries).drop_nulls("link")
    links = linked.group_by("cluster").agg(pl.col("link").mode().min())
    every = pl.DataFrame({"cluster": np.arange(clusters.max() + 1)})
    return every.join(links, on="cluster", how="left", maintain_order="left")["link"]


def _linked(mentions: pl.DataFrame, entries: pl.DataFrame | None) -> pl.DataFrame:
    resolved = resolve_mentions(mentions, entries)
    if entries is None:
        return resolved.drop("link")
    entries = entries.unique("name", keep="first", maintain_order=True)
    return resolved.with_columns(pl.col("link").replace(entries["name"], entries["entry"]))


def _places(source: Source) -> pl.DataFrame:
    source.table.require(*_MENTION)
    return source.cells.select(_MENTION).with_columns(map(source.table.integers, ("start", "end")))


def _of_mentions(
    sources: Sequence[Source], entries: pl.DataFrame | None
) -> tuple[Array, pl.DataFrame, pl.DataFrame]:
    parts, layout = [], []
    for source in sources:
        cells = source.cells
        found = match_columns(cells.columns, {"type": ["label"]})
        types = cells[found["type"]] if found else pl.lit(None, pl.String)
        parts.append(_places(source).with_columns(type=types))
        used = {"text": "name"} | dict.fromkeys(found.values(), "type")
        layout += [(source.name, column, name, True) for column, name in used.items()]
    mentions = _linked(pl.concat(parts), entries)
    records = mentions.group_by("entity").agg(
        pl.col("name").first(), pl.col("type").drop_nulls().mode().min(), pl.col("^link$").first()
    )
    columns = pl.DataFrame(layout, ["table", "column", "field", "compared"], orient="row")
    return mentions["entity"].to_numpy(), records.sort("entity").drop("entity"), columns
