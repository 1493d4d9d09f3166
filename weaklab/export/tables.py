"""A row a label: Parquet, which loses nothing, and CSV for spreadsheets."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import IO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from weaklab.core.arrays import Array, expand_ranges
from weaklab.core.results import Labels
from weaklab.core.tasks import KEY_COLUMNS, WORD_COLUMNS
from weaklab.core.votes import Votes
from weaklab.export.batch import Chosen
from weaklab.export.destination import RECORD_KEY
from weaklab.export.writer import Writer

# Names are dictionaries while they are written, and plain strings to whoever reads the file.
_NAME = pa.dictionary(pa.int32(), pa.string())
_DISTRIBUTION = pa.list_(pa.struct({"label": _NAME, "probability": pa.float32()}))
_VOTES = pa.list_(pa.struct({"source": _NAME, "label": _NAME}))

# Apostrophes are included so that the guard can be undone: take one off wherever this matches.
_FORMULA = r"^('*(?:[\t\r\n]|\s*[=+\-@＝＋－＠]))"


def _columns(task: str) -> dict[str, pa.DataType]:
    text = pa.large_string()
    keys = {name: text if name == "doc_id" else pa.int64() for name in KEY_COLUMNS[task]}
    words = dict.fromkeys([*WORD_COLUMNS[task], "label"], text)
    return keys | words | {"probability": pa.float64(), "status": text}


class Parquet(Writer):
    def begin(self) -> None:
        columns = _columns(self.job.settings.task)
        self._schema = pa.schema(columns | {"distribution": _DISTRIBUTION, "votes": _VOTES})
        self._writer = self.job.open_files.enter_context(
            pq.ParquetWriter(
                self.open(self.path), self._schema, compression="zstd", store_schema=False
            )
        )

    def write(self, chosen: Chosen) -> None:
        batch, table = chosen.batch, chosen.table(chosen.written).to_arrow()
        rows = batch.labels.row[chosen.written]
        if len(rows):
            columns = [*table.columns, _distribution(batch.labels, rows), _votes(batch.votes, rows)]
            self._writer.write_table(pa.table(columns, schema=self._schema))
        self.report.rows += len(rows)

    def finish(self) -> None:
        self._writer.add_key_value_metadata({RECORD_KEY: json.dumps(self.job.record())})


def _named(numbers: Array, names: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(numbers.astype(np.int32), pa.array(names, pa.string()))


def _lists(kind: pa.ListType, ends: Array, *fields: pa.Array) -> pa.Array:
    members = pa.StructArray.from_arrays(fields, fields=list(kind.value_type))
    return pa.ListArray.from_arrays(ends.astype(np.int32), members, kind)


def _distribution(labels: Labels, rows: Array) -> pa.Array:
    cells = labels.marginals[rows]
    names = _named(cells.indices, labels.hierarchy.names)
    return _lists(_DISTRIBUTION, cells.indptr, names, pa.array(cells.data, pa.float32()))


def _votes(votes: Votes | None, rows: Array) -> pa.Array:
    if votes is None:
        return pa.nulls(len(rows), _VOTES)
    order = np.argsort(votes.row, kind="stable")
    first, stop = (np.searchsorted(votes.row[order], rows, side) for side in ("left", "right"))
    cast = order[expand_ranges(first, stop)[1]]
    sources = _named(votes.source[cast], [source.name for source in votes.sources])
    ends = np.append(0, np.cumsum(stop - first))
    return _lists(_VOTES, ends, sources, _named(votes.value[cast], votes.values))


class Csv(Writer):
    def begin(self) -> None:
        super().begin()
        # Without a byte order mark, Excel takes the file for Windows-1252.
        self.file.write(f"{','.join(_columns(self.job.settings.task))}\n".encode("utf-8-sig"))

    def write(self, chosen: Chosen) -> None:
        table = chosen.table(chosen.written)
        write_guarded(table, self.file)
        self.report.rows += len(table)


def write_guarded(
    table: pl.DataFrame, file: IO[bytes], separator: str = ",", header: bool = False
) -> None:
    """Write rows in which a spreadsheet takes no text for a formula."""
    guarded = table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
    guarded.rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv(
        file,
        separator=separator,
        include_header=header,
        include_bom=header,
        quote_style="non_numeric",
        float_precision=6,
    )
