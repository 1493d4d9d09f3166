"""The one reader of users' tables: corpora, knowledge bases, rules, crowd answers, gold, labels."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.labels import Hierarchy
from weaklab.corpus.columns import Columns, match_columns, missing_columns, with_choices
from weaklab.corpus.decoding import format_suffix, parsed_as
from weaklab.corpus.delimited import delimited_batches
from weaklab.corpus.json_files import JSON_SUFFIXES, json_objects
from weaklab.corpus.workbooks import read_workbook

SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *SHEET_SUFFIXES)
_LIST_COLUMNS = ("type", "aliases", "label")  # a list in one of these reads as "a|b"
_TRUE, _FALSE = ["true", "yes", "1", "1.0"], ["false", "no", "0", "0.0"]
# In an exported CSV, an apostrophe keeps a spreadsheet from running a cell.
_FORMULA_GUARD = r"^'('*(?:[\t\r\n]|\s*[=+\-@＝＋－＠]))"


@dataclass(frozen=True)
class Table:
    """Columns of text under their standard names. Empty cells are null.

    The column "#" has each row's number as a `unit` of `origin`, or else its place in words.
    """

    frame: pl.DataFrame
    origin: str
    unit: str

    def where(self, row: int) -> str:
        place = self.frame["#"][row]
        return place if isinstance(place, str) else f"{self.origin}, {self.unit} {place}"

    def require(self, *columns: str) -> None:
        for name in columns:
            if (row := _first(self.frame[name].is_null())) is not None:
                raise InputError(f"{self.where(row)} has no {name}. Fill it in or delete the row.")

    def integers(self, column: str) -> pl.Series:
        """Offsets. "1,000" and "1.000" are refused, since each could be a thousand or one."""
        cells = self.frame[column]
        numbers = cells.cast(pl.Int64, strict=False)
        if numbers.null_count() > cells.null_count():
            plain = cells.str.replace(r"[.,]0{1,2}$", "").str.replace(r"^\d+\.\d{3}$", "?")
            decimals = plain.cast(pl.Float64, strict=False)
            numbers = decimals.cast(pl.Int64, strict=False).set(decimals % 1 != 0, None)
        wrong = cells.is_not_null() & ~numbers.is_between(0, 2**30).fill_null(False)
        if (row := _first(wrong)) is not None:
            raise InputError(
                f"{self.where(row)}: {column} is {cells[row]!r}, which is not an offset. "
                "Write a whole number in plain digits."
            )
        return numbers

    def flags(self, column: str, usual: bool, wanted: str = "true or false") -> pl.Series:
        """A column of truth values, in which an empty cell is `usual`."""
        cells = self.frame[column].fill_null(str(usual)).str.to_lowercase()
        self.refuse(column, ~cells.is_in(_TRUE + _FALSE), wanted)
        return cells.is_in(_TRUE)

    def refuse(self, column: str, is_wrong: pl.Series, wanted: str) -> None:
        if (row := _first(is_wrong)) is not None:
            cell = self.frame[column][row]
            raise InputError(f"{self.where(row)}: {column} is {cell!r}. Write {wanted}.")

    def firsts(self, column: str) -> dict[str, int]:
        """The row in which each value of a column first stands."""
        cells = self.frame[column]
        rows = (cells.is_first_distinct() & cells.is_not_null()).arg_true()
        return dict(zip(cells.gather(rows), rows, strict=True))

    def votes(self, column: str, hierarchy: Hierarchy) -> pl.Series:
        """The column's labels as the project spells them."""
        spelling = {
            cell: hierarchy.resolve_vote(cell, f"{self.where(row)} has the {column}")
            for cell, row in self.firsts(column).items()
        }
        return self.frame[column].replace(spelling) if spelling else self.frame[column]


def _first(marks: pl.Series) -> int | None:
    return marks.arg_max() if marks.any() else None


def read_table(
    source: Any,
    required: Columns,
    optional: Columns | None = None,
    choices: Mapping[str, str] | None = None,
) -> Table:
    """Read a path or a DataFrame. An optional column that is absent comes back all null.

    `choices` has the user's own names for some of the columns.
    """
    wanted = with_choices({**required, **(optional or {})}, choices)
    if unknown := sorted({*(choices or {})} - {*wanted}):
        raise InputError(f"columns= cannot name {unknown[0]!r}. Choose from {', '.join(wanted)}.")
    required = {n: wanted[n] for n in wanted if n in required or n in (choices or {})}
    origin, unit = describe_source(source)
    parts = []
    for batch in read_batches(source, [required]):
        header = [name for name in batch.columns if name != "#"]
        found = match_columns(header, wanted)
        if required.keys() - found.keys():
            raise missing_columns(origin, required, header)
        if isinstance(source, Path) and _is_guarded(source, header):
            batch = batch.with_columns(pl.col(header).str.replace(_FORMULA_GUARD, "${1}"))
        cells = [_as_text(batch[found[name]].alias(name), origin) for name in found]
        parts.append(pl.DataFrame([batch["#"], *cells]))
    parts.append(pl.DataFrame(schema=dict.fromkeys(wanted, pl.String)))
    frame = pl.concat(parts, how="diagonal", rechunk=True).select("#", *wanted)
    return Table(frame.filter(pl.any_horizontal(pl.exclude("#").is_not_null())), origin, unit)


def read_all_columns(source: Any) -> Table:
    """Read a path or a DataFrame whose columns may be any, under their own names.

    A list of values reads as "a|b". Columns that are nested deeper are passed over.
    """
    origin, unit = describe_source(source)
    frame = pl.concat(read_batches(source, [{}]), how="vertical_relaxed")
    # polars would take a name like "*" or "^a$" for a pattern.
    frame.columns = [re.sub(r"^(\*|\^.*\$)$", r"\1_", name, flags=re.S) for name in frame.columns]
    header = [name for name in frame.columns if name != "#"]
    if isinstance(source, Path) and _is_guarded(source, header):
        frame = frame.with_columns(pl.col(pl.String).str.replace(_FORMULA_GUARD, "${1}"))
    columns = [_joined(frame[name]) for name in header]
    cells = [_as_text(column, origin) for column in columns if not column.dtype.is_nested()]
    return Table(pl.DataFrame([frame["#"], *cells]), origin, unit)


def _joined(cells: pl.Series) -> pl.Series:
    is_flat_list = isinstance(cells.dtype, pl.List) and not cells.dtype.inner.is_nested()
    return cells.cast(pl.List(pl.String), strict=False).list.join("|") if is_flat_list else cells


def _is_guarded(path: Path, header: Sequence[str]) -> bool:
    """Whether weaklab wrote it for a spreadsheet, to judge by its record or by its columns."""
    is_own = Path(f"{path}.weaklab").exists() or {"probability", "status"} <= {*header}
    return is_own and format_suffix(path) in (".csv", ".tsv")


def describe_source(source: Any) -> tuple[str, str]:
    """What to call a table in an error, and what to call its rows."""
    if not isinstance(source, Path):
        return "The DataFrame", "row"
    return str(source), "row" if format_suffix(source) in (".parquet", *SHEET_SUFFIXES) else "line"


def _as_text(cells: pl.Series, origin: str) -> pl.Series:
    """Ids keep their spelling, and patterns their spaces. The rest is made to compare well."""
    if cells.name in _LIST_COLUMNS:
        cells = _joined(cells)
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        text = cells.cast(pl.String) if not cells.dtype.is_nested() else None
    except pl.exceptions.PolarsError:
        text = None
    if text is None:
        raise InputError(f"{origin}: the column {cells.name!r} must hold one text or number a row.")
    if cells.name not in ("doc_id", "text") and _has_wide_characters(text):
        text = text.str.normalize("NFC")
        text = text if cells.name == "pattern" else text.str.replace_all("\xa0", " ", literal=True)
    stripped = text.str.strip_chars().str.strip_chars_end("\0")
    return (text if cells.name == "pattern" else stripped).set(stripped == "", None)


def _has_wide_characters(text: pl.Series) -> bool:
    return bool((text.str.len_bytes() != text.str.len_chars()).any())


def read_batches(source: Any, needs: Sequence[Columns]) -> Iterator[pl.DataFrame]:
    """A table in one or more parts, with all of its columns and each row's place in "#".

    Its header is the row that has the columns of one of `needs`.
    """
    if not isinstance(source, Path):
        yield _from_frame(source).drop("#", strict=False).with_row_index("#")
    elif (suffix := format_suffix(source)) == ".parquet":
        yield _from_parquet(source)
    elif suffix in SHEET_SUFFIXES:
        yield read_workbook(source, needs)
    elif suffix in JSON_SUFFIXES:
        yield _from_objects(json_objects(source))
    else:
        yield from delimited_batches(source, needs)


def _from_frame(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "columns") or not hasattr(frame, "iloc"):
        raise InputError(f"Expected a path or a DataFrame, not a {type(frame).__name__}.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.rename(columns=str).loc[:, lambda named: ~named.columns.duplicated()].copy()
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(_cell_text, na_action="ignore").astype("string")
    return pl.DataFrame(frame)


def _cell_text(value: Any) -> str | None:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | set):
        return "|".join(map(str, value))
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    # Half of a surrogate pair, which JSON can spell, is no text that polars can hold.
    return None if value is None else str(value).encode(errors="replace").decode()


def _from_objects(objects: Iterable[tuple[str, dict[str, Any]]]) -> pl.DataFrame:
    rows = [{**record, "#": where} for where, record in objects]
    names = dict.fromkeys([*(name for row in rows for name in row), "#"])
    columns = {name: [_cell_text(row.get(name)) for row in rows] for name in names}
    return pl.DataFrame(columns, dict.fromkeys(names, pl.String))


def _from_parquet(path: Path) -> pl.DataFrame:
    with parsed_as(path, "Parquet"):
        return pl.read_parquet(path, glob=False).drop("#", strict=False).with_row_index("#", 1)
