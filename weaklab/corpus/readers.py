"""Reading documents from whatever users bring: paths, DataFrames, strings and spaCy Docs."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from weaklab.core.digests import text_digest
from weaklab.core.errors import InputError
from weaklab.corpus.checks import check_record
from weaklab.corpus.columns import ID_ALIASES, match_columns
from weaklab.corpus.formats.fields import Fields, Raw
from weaklab.corpus.formats.files import corpus_files
from weaklab.corpus.formats.hugging_face import dataset_records, is_dataset
from weaklab.corpus.formats.spacy_docs import doc_fields, is_doc
from weaklab.corpus.records import Record
from weaklab.corpus.sources import Paths

_SHARD_OVERHEAD = 20  # what a document weighs beside its characters
_STRINGS_JUDGED = 100  # of a list, to tell whether it holds paths
_ROWS_A_BATCH = 20_000


@dataclass(frozen=True)
class Reading:
    """How to read. `text` and `id` name their fields where the usual names do not apply.

    A relative path that does not exist is tried in `folder`. With `numbered`, loose texts are the
    usual input, and are numbered from 0; otherwise their ids come from their content, so that they
    can be added twice.
    """

    text: str | None = None
    id: str | None = None
    folder: Path | None = None
    numbered: bool = False

    def records(self, *sources: Any) -> Iterator[Record]:
        repeats: Counter[str] = Counter()
        naming = Fields(self.text, self.id)
        parts = chain.from_iterable(self._parts(source, naming) for source in sources)
        raws = chain.from_iterable(map(naming.standardised, parts))
        for number, (where, name, fields) in enumerate(raws):
            is_unnamed = "id" not in fields
            record = check_record({"id": name or number, **fields} if is_unnamed else fields, where)
            if is_unnamed and name is None and not self.numbered:
                content = text_digest(record.text)
                repeats[content] += 1
                record.id = content if repeats[content] == 1 else f"{content}-{repeats[content]}"
            yield record

    def locate(self, name: str | os.PathLike[str]) -> Path:
        return Paths(self.folder).locate(name)

    def _parts(self, source: Any, naming: Fields) -> Iterator[Iterable[Raw]]:
        """The records of each file or other input, whose fields are named alike."""
        paths = Paths(self.folder)
        is_path = paths.names_file if self.numbered else paths.is_no_sentence
        if isinstance(source, os.PathLike) or (isinstance(source, str) and is_path(source)):
            yield from corpus_files(self.locate(source), naming)
        elif isinstance(source, pl.DataFrame) or hasattr(source, "iloc"):
            yield _frame_records(source)
        elif is_dataset(source):
            yield dataset_records(source)
        elif isinstance(source, str | Mapping) or is_doc(source):
            yield _loose_records([source])
        elif isinstance(source, Iterable) and not isinstance(source, bytes):
            items = iter(source)
            first = list(islice(items, _STRINGS_JUDGED))
            if self._are_paths(first):
                for item in chain(first, items):
                    yield from corpus_files(self.locate(item), naming)
            else:
                yield _loose_records(chain(first, items))
        else:
            raise InputError(
                f"Cannot read documents from a {type(source).__name__}. "
                "Give paths, a DataFrame, strings or spaCy Docs."
            )

    def _are_paths(self, items: list[Any]) -> bool:
        if not all(isinstance(item, str | os.PathLike) for item in items):
            return False
        has_path = any(isinstance(item, os.PathLike) for item in items)
        return has_path or Paths(self.folder).are_paths(items)


def _loose_records(items: Iterable[Any]) -> Iterator[Raw]:
    for number, item in enumerate(items):
        if isinstance(item, Mapping):
            yield f"Record {number}", None, item
        else:
            yield f"Text {number}", None, doc_fields(item) if is_doc(item) else {"text": item}


def _frame_records(frame: Any) -> Iterator[Raw]:
    is_polars = isinstance(frame, pl.DataFrame)
    for number, fields in enumerate(frame.iter_rows(named=True) if is_polars else _rows(frame)):
        yield f"The DataFrame, row {number}", None, fields


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    frame = frame.to_frame("text") if frame.ndim == 1 else frame
    index = frame.index.name
    if match_columns([str(index)], {"id": ID_ALIASES}) and index not in frame.columns:
        frame = frame.reset_index()
    for first in range(0, len(frame), _ROWS_A_BATCH):
        part = frame.iloc[first : first + _ROWS_A_BATCH]
        yield from part.astype(object).where(part.notna(), None).to_dict("records")


def in_shards(records: Iterable[Record], characters: int) -> Iterator[list[Record]]:
    """Gather records into shards of about this size, each of one split."""
    shards: dict[str, list[Record]] = {}
    sizes: Counter[str] = Counter()
    for record in records:
        shards.setdefault(record.split, []).append(record)
        sizes[record.split] += len(record.text) + _SHARD_OVERHEAD
        if sizes[record.split] >= characters:
            del sizes[record.split]
            yield shards.pop(record.split)
    yield from shards.values()


def distinct_records(records: Iterable[Record]) -> Iterator[Record]:
    """Drop a document that the input repeats, and refuse one id with two contents."""
    seen: dict[str, str] = {}  # one string for a digest and a place halves the memory
    for record in records:
        content = record.digest()
        if record.gold:
            content = text_digest(f"{content}{sorted(record.gold)}")
        if (earlier := seen.get(record.id)) is None:
            seen[record.id] = content + record.where
            yield record
        elif not earlier.startswith(content):
            raise InputError(
                f"{record.where} has the id {record.id!r}, which belongs to a different document "
                f"({earlier[len(content) :]}). Give each document an id of its own."
            )
