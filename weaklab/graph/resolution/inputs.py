"""Reading the tables, the gold and the knowledge base of one resolution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise, positions_in
from weaklab.core.errors import InputError, did_you_mean
from weaklab.core.wording import listing
from weaklab.corpus.columns import KB_ALIASES, KB_NAME, KB_TYPE, match_columns, missing_columns
from weaklab.corpus.json_files import JSON_SUFFIXES
from weaklab.corpus.locations import as_path, require_files
from weaklab.corpus.tables import TABLE_SUFFIXES, Table, read_all_columns, read_table
from weaklab.graph.resolution.schema import header_words

MOST_COLUMNS = 200
NAME_AND_TYPE = {"name": [*KB_NAME["name"], "title"]} | KB_TYPE
_ID = {"id": ["record_id", "row_id"]}
_CLUSTER = {"cluster": ["cluster_id", "entity", "entity_id"]}
_KEY_WORDS = {"id", "key", "uuid", "guid", "index", "pk"}
_CLOCK_WORDS = {"created", "updated", "modified", "timestamp"}


@dataclass(frozen=True)
class Source:
    """One table: what to call it, its rows' ids, all its other columns, and which are compared."""

    name: str
    ids: pl.Series
    table: Table
    compared: list[str]

    @property
    def cells(self) -> pl.DataFrame:
        return self.table.frame.drop("#")


def table_sources(sources: Sequence[Any]) -> list[Any]:
    """Each DataFrame, and each file that a path, a folder or a glob stands for."""
    found: list[Any] = []
    for source in map(as_path, sources):
        is_path = isinstance(source, Path)
        found += require_files(source, (*TABLE_SUFFIXES, *JSON_SUFFIXES)) if is_path else [source]
    if not found:
        raise InputError("There is nothing to resolve. Give one or more files or DataFrames.")
    paths = [source.resolve() for source in found if isinstance(source, Path)]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"{twice[0]} is given twice. Name each table once.")
    return found


def read_sources(sources: Sequence[Any], id: Sequence[str], columns: Sequence[str]) -> list[Source]:
    """`id` and `columns` are the user's choices. Each name must be in at least one table."""
    sources = table_sources(sources)
    tables = [read_all_columns(source) for source in sources]
    headers = [name for table in tables for name in table.frame.columns if name != "#"]
    for name in (*id, *columns):
        if not match_columns(headers, {"chosen": name}):
            hint = did_you_mean(name, headers, f"The columns are {listing(headers, 20)}.")
            raise InputError(f"No table has a column called {name!r}. {hint}")
    read = [_with_ids(*each, id) for each in zip(_names(sources), tables, strict=True)]
    read = [replace(source, compared=_compared(source, read, columns)) for source in read]
    if (count := sum(len(source.compared) for source in read)) > MOST_COLUMNS:
        raise InputError(
            f"The tables have {count} columns, and at most {MOST_COLUMNS} can be compared. "
            "Name those that identify an entity with columns= or --column."
        )
    return read


def _names(sources: Sequence[Any]) -> list[str]:
    """A file goes by its name, or by its path where two have one name. A DataFrame has a number."""
    short = [s.name if isinstance(s, Path) else str(n) for n, s in enumerate(sources, 1)]
    return [
        str(s) if short.count(name) > 1 else name for s, name in zip(sources, short, strict=True)
    ]


def _with_ids(name: str, table: Table, choices: Sequence[str]) -> Source:
    frame = table.frame
    if frame.is_empty():
        raise InputError(f"{table.origin} has no rows. Check that it is the right table.")
    found = match_columns(frame.columns, {choice: choice for choice in choices} | _ID)
    column = next(iter(found.values()), None)
    ids = frame[column] if column else pl.int_range(1, len(frame) + 1, eager=True).cast(pl.String)
    rest = frame[[each for each in frame.columns if each != column]]
    return Source(name, ids.alias("id"), replace(table, frame=rest), [])


def _compared(source: Source, sources: Sequence[Source], choices: Sequence[str]) -> list[str]:
    cells = source.cells
    if choices:
        names = [*match_columns(cells.columns, {choice: choice for choice in choices}).values()]
    else:
        others = [column for other in sources if other is not source for column in other.cells]
        names = [column.name for column in cells if not _is_bookkeeping(column, others)]
    if usable := [
        c.name for c in cells if c.name in names and c.str.contains(r"[\p{L}\p{N}]").any()
    ]:
        return usable
    raise InputError(
        f"{source.table.origin} has no column to compare: each one is empty, "
        f"{'is not among those chosen' if choices else 'or holds ids or time stamps'}. "
        "Add one that names or describes the entities, or choose one with columns= or --column."
    )


def _is_bookkeeping(column: pl.Series, others: Sequence[pl.Series]) -> bool:
    """A time stamp, a serial number or a table's own key says nothing about the entity."""
    words, values = header_words(column.name), column.drop_nulls()
    if _CLOCK_WORDS.intersection(words):
        return True
    if len(values) < 2 or values.is_duplicated().any():
        return False
    numbers = values.cast(pl.Int64, strict=False)
    if not numbers.has_nulls() and np.ptp(numbers.to_numpy()) < 1.2 * len(values):
        return True
    is_key = _KEY_WORDS.intersection(words[-1:])
    return bool(is_key) and not any(other.is_in(values.implode()).any() for other in others)


def read_gold(gold: Any, rows: pl.DataFrame) -> Array:
    """Number the known entity of each of `rows`, which have an `id` and a `table`; else -1."""
    table = read_table(as_path(gold), _ID | _CLUSTER, {"table": []})
    table.require("id", "cluster")
    keys = ["table", "id"] if table.frame["table"].is_not_null().any() else ["id"]
    if keys == ["id"] and rows.unique(["table", "id"])["id"].drop_nulls().is_duplicated().any():
        raise missing_columns(f"The tables share ids, and {table.origin}", {"table": []}, keys)
    known, present = table.frame.select(keys).to_struct(), rows.select(keys).to_struct()
    if len(absent := np.flatnonzero(positions_in(known, present.unique()) < 0)):
        names = ", ".join(rows["table"].unique(maintain_order=True))
        raise InputError(
            f"{table.where(int(absent[0]))} names the id {table.frame['id'][int(absent[0])]!r}, "
            f"which is not in the table. Correct or delete it. The tables are called {names}."
        )
    if len(
        torn := table.frame.select(pl.col("cluster").n_unique().over(keys) > 1)[
            "cluster"
        ].arg_true()
    ):
        raise InputError(f"{table.where(torn[0])} has an id that is in two clusters. Keep one.")
    first = known.is_first_distinct()
    entities = factorise(table.frame["cluster"].filter(first))[0]
    return np.append(entities, -1)[positions_in(present, known.filter(first))]


def read_knowledge_base(source: Any) -> pl.DataFrame:
    """Each `name` and alias, with its `type` and the `entry` that it stands for."""
    table = read_table(as_path(source), {"name": NAME_AND_TYPE["name"]}, KB_TYPE | KB_ALIASES)
    table.require("name")
    entries = table.frame.select("name", "type", entry="name")
    aliases = entries.with_columns(name=table.frame["aliases"].str.split("|")).explode("name")
    aliases = aliases.with_columns(pl.col("name").str.strip_chars()).filter(pl.col("name") != "")
    return pl.concat([entries, aliases.filter(pl.col("entry").n_unique().over("name") == 1)])
