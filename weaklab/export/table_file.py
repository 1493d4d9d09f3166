"""Writing any table to a file that the user names, a part at a time."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl
import pyarrow.parquet as pq

from weaklab import __version__
from weaklab.core.errors import InputError
from weaklab.export.destination import RECORD_KEY, Destination
from weaklab.export.tables import write_guarded

SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl")


class TableFile:
    """Making one checks the name and the destination, so that it fails before any slow work."""

    def __init__(self, path: str | os.PathLike[str], inputs: Collection[Path] = ()) -> None:
        """`inputs` are the files and folders that are being read."""
        self._suffix = Path(path).suffix.lower()
        if self._suffix not in SUFFIXES:
            raise InputError(
                f"The name {Path(path).name!r} does not say its format. "
                f"End it with one of {', '.join(SUFFIXES)}."
            )
        self.path = Path(path).expanduser().resolve()
        self._destination = Destination(self.path, False, [source.resolve() for source in inputs])

    def write(self, parts: Iterable[pl.DataFrame], command: str) -> int:
        """Write all of one or more parts with the same columns, or nothing. Counts the rows."""
        record, rows = {"weaklab": __version__, "command": command}, 0
        first = next(parts := iter(parts))
        with self._destination.writing(), self._destination.draft(self.path).open("wb") as file:
            if self._suffix == ".parquet":
                schema = first.to_arrow().schema
                with pq.ParquetWriter(file, schema, compression="zstd", store_schema=False) as out:
                    for part in chain([first], parts):
                        out.write_table(part.to_arrow())
                        rows += len(part)
                    out.add_key_value_metadata({RECORD_KEY: json.dumps(record)})
            else:
                for number, part in enumerate(chain([first], parts)):
                    self._write_text(part, file, is_first=not number)
                    rows += len(part)
        self._destination.keep_record(record | {"rows": rows})
        return rows

    def _write_text(self, part: pl.DataFrame, file: IO[bytes], is_first: bool) -> None:
        if self._suffix == ".jsonl":
            part.write_ndjson(file)
        else:
            write_guarded(part, file, "," if self._suffix == ".csv" else "\t", header=is_first)
