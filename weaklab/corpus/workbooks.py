"""Spreadsheets' own files."""

from __future__ import annotations

import logging
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from weaklab.core.errors import InputError
from weaklab.corpus.columns import LINES_ABOVE_HEADER, Columns, find_header, missing_columns
from weaklab.corpus.decoding import open_zip, parsed_as
from weaklab.corpus.delimited import named_cells

_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?:v|is|f)\b')
_FREE_CELLS, _MOST_EMPTINESS = 5_000_000, 50

logger = logging.getLogger("weaklab")


def read_workbook(path: Path, needs: Sequence[Columns]) -> pl.DataFrame:
    """The first sheet that has the columns."""
    sheets, faults = _sheets(path), []
    for need in needs:
        found = {}
        for name, rows in sheets.items():
            top = rows["cells"][:LINES_ABOVE_HEADER].to_list()
            top = [[(cell or "").strip() for cell in cells] for cells in top]
            try:
                number = find_header(f"{path}, sheet {name!r}", top, [need or needs[0], need])
                found[name] = named_cells(rows[number + 1 :], top[number])
            except InputError as fault:
                faults.append((-len(rows), str(fault)))
        if len(found) > 1:
            logger.warning("%s: read the sheet %r, and not %r.", path, *list(found)[:2])
        if found:
            return next(iter(found.values()))
    raise InputError(min(faults)[1]) if faults else missing_columns(str(path), needs[0], [])


def _sheets(path: Path) -> dict[str, pl.DataFrame]:
    import fastexcel

    if path.is_file() and not path.stat().st_size:
        return {}
    with parsed_as(path, "a workbook"):
        if zipfile.is_zipfile(path):
            _refuse_stray_cells(path)
        book = fastexcel.read_excel(path)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    return {
        name: sheet.select(cells=pl.concat_list(pl.all())).with_row_index("#", 1)
        for name, sheet in sheets.items()
        if sheet.width
    }


def _refuse_stray_cells(path: Path) -> None:
    """fastexcel holds the whole rectangle, and ends the process if that does not fit in memory."""
    with open_zip(path) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            letters, row, count = {b"A"}, b"1", 0
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                letters.add(cell[1])
                row, count = cell[2], count + 1
            last = max(letters, key=lambda letter: (len(letter), letter))
            width = sum(26**place * (code - 64) for place, code in enumerate(reversed(last)))
            if width * int(row) > max(_FREE_CELLS, _MOST_EMPTINESS * count):
                raise InputError(
                    f"{path} has a sheet that is nearly empty, yet reaches column {last.decode()} "
                    f"and row {int(row):,}. Delete the stray cells, or save the table as CSV."
                )
