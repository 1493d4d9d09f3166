"""CSV and TSV, in blocks. polars splits the lines, and `csv` those that have quotation marks."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import IO

import polars as pl

from weaklab.core.errors import InputError
from weaklab.corpus.columns import LINES_ABOVE_HEADER, Columns, find_header
from weaklab.corpus.decoding import format_suffix, open_text

_SEPARATORS = "\t,;|"
_BLOCK = 4 << 20  # characters
_FENCE = "```"
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


def delimited_batches(path: Path, needs: Sequence[Columns]) -> Iterator[pl.DataFrame]:
    """Rows of text below the header, with their line numbers in the column "#"."""
    csv.field_size_limit(2**31 - 1)
    with open_text(path) as file:
        line, layout = _find_layout(path, list(islice(file, LINES_ABOVE_HEADER)), needs)
        file.seek(0)
        for _ in range(line):
            file.readline()
        while True:
            lines = file.readlines(_BLOCK)
            yield layout.read_block(lines, file, line + 1)
            line += len(lines)
            if not lines:
                return


def _find_layout(path: Path, lines: list[str], needs: Sequence[Columns]) -> tuple[int, _Layout]:
    """The separator is the one under which a line names the columns."""
    usual = "\t" if format_suffix(path) == ".tsv" else ","
    separators = [max(usual + _SEPARATORS, key=line.count) for line in lines]
    rows = [
        [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
        ]
        for line, mark in zip(lines, separators, strict=True)
    ]
    number = find_header(str(path), rows, needs)
    separator, gaps = separators[number], len(rows[number]) - 1
    is_spaced = 0 < gaps <= lines[number].count(separator + " ")
    is_fenced = any(line.startswith(_FENCE) for line in lines[:number])
    return number + 1, _Layout(path, rows[number], separator, is_spaced, is_fenced)


@dataclass(frozen=True)
class _Layout:
    path: Path
    header: list[str]
    separator: str
    is_spaced: bool  # a space follows each separator
    is_fenced: bool  # it was pasted with the marks of a Markdown code block

    def read_block(self, lines: list[str], file: IO[str], first: int) -> pl.DataFrame:
        """A quoted cell that runs past the block adds its lines to `lines`."""
        starts, quoted, used = [], [], list[int]()
        for number, line in enumerate(lines):
            if '"' in line and (not used or number > used[-1]):
                cells, length = self._quoted_row(lines, number, file, first)
                starts.append(first + number)
                quoted.append(cells)
                used += range(number, number + length)
        text = pl.Series(lines, dtype=pl.String).str.strip_chars_end("\r\n")
        if self.is_fenced:
            text = text.replace(_FENCE, "")
        if self.is_spaced:
            text = text.str.replace_all(self.separator + " ", self.separator, literal=True)
        rows = pl.DataFrame({"cells": text.str.split(self.separator)}).with_row_index("#")
        rows = rows.filter(~pl.col("#").is_in(used)).with_columns(pl.col("#").cast(int) + first)
        if quoted:
            rows = pl.concat([rows, pl.DataFrame({"#": starts, "cells": quoted})]).sort("#")
        self._refuse_wide_rows(rows)
        return named_cells(rows, self.header)

    def _quoted_row(
        self, lines: list[str], start: int, file: IO[str], first: int
    ) -> tuple[list[str], int]:
        """The cells of the row that begins at a line, and how many lines it takes."""
        reader = csv.reader(
            _onward(lines, start, file),
            delimiter=self.separator,
            skipinitialspace=self.is_spaced,
            strict=True,
        )
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        if self.separator == "\t" and self._is_stray(cells, lines[start : start + reader.line_num]):
            return list(map(_unquoted, lines[start].rstrip("\r\n").split("\t"))), 1
        if cells is None:
            raise InputError(
                f"{self.path}, line {first + start} has a quotation mark that is never closed, or "
                'text after its closing one. Quote the whole cell, and write a quote in it as "".'
            )
        return cells, reader.line_num

    def _is_stray(self, cells: list[str] | None, lines: list[str]) -> bool:
        """Many TSV files know no quoting, so a quote must not swallow what looks like rows."""
        if cells is None:
            return True
        tabs = len(self.header) - 1
        are_rows = tabs > 0 and min(lines[0].count("\t"), lines[-1].count("\t")) >= tabs
        return are_rows and (len(lines) > 1 or len(cells) <= tabs)

    def _refuse_wide_rows(self, rows: pl.DataFrame) -> None:
        cells, width = pl.col("cells").list, len(self.header)
        wide = rows.filter(cells.len() > width)
        wide = wide.filter(cells.slice(width).list.join("").str.strip_chars() != "")
        if len(wide):
            raise InputError(
                f"{self.path}, line {wide['#'][0]} has {len(wide['cells'][0])} cells, and the "
                f"header has {width}. Put a cell that holds {self.separator!r} in quotes."
            )


def _onward(lines: list[str], start: int, file: IO[str]) -> Iterator[str]:
    for number in count(start):
        if number == len(lines):
            if not (line := file.readline()):
                return
            lines.append(line)
        yield lines[number]


def _unquoted(cell: str) -> str:
    match = _QUOTED_CELL.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def named_cells(rows: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Spread the list `cells` over the header's columns. Blank rows and repeated headers go."""
    cells = {
        name: pl.col("cells").list.get(number, null_on_oob=True)
        for number, name in enumerate(header)
        if name not in ("", "#", *header[:number])
    }
    columns = [rows.select(cell).to_series().alias(name) for name, cell in cells.items()]
    frame = pl.DataFrame([*columns, rows["#"]])
    stripped = [pl.nth(number).str.strip_chars() for number in range(len(cells))]
    is_filled = pl.any_horizontal(cell != "" for cell in stripped)
    is_header = pl.all_horizontal(c.eq_missing(n) for c, n in zip(stripped, cells, strict=True))
    return frame.filter(is_filled & ~(is_header & (len(cells) > 1)))
