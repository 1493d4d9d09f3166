"""Telling which tool wrote a file, by its content."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from weaklab.core.errors import InputError
from weaklab.corpus.columns import LINES_ABOVE_HEADER
from weaklab.corpus.decoding import format_suffix, open_text, open_zip, parsed_as
from weaklab.corpus.json_files import JSON_SUFFIXES, json_values, values_in_lines
from weaklab.functions.tools import annotation
from weaklab.functions.tools.submissions import Submission, understood

WORKER_ALIASES = ["worker", "worker_id", "annotator", "annotator_id"]
_TOOL_NAMES = {"label_studio": "Label Studio", "prodigy": "Prodigy", "doccano": "doccano"}


def is_from_tool(source: Any) -> bool:
    """A quick look, which leaves polars unloaded for a plain CSV."""
    if not isinstance(source, Path):
        opening = "\t".join(map(str, getattr(source, "columns", [])))
    elif (suffix := format_suffix(source)) in JSON_SUFFIXES:
        return _reader_of(next(json_values(source), ("", None))[1], source) is not None
    elif suffix in (".zip", ".parquet", ".xlsx"):
        return suffix == ".zip" or _platform(source) is not None
    else:
        with open_text(source) as file:
            opening = "".join(file.readline(10_000) for _ in range(LINES_ABOVE_HEADER))
    hints = ("answer.", "output:", "annotation_id")
    return any(hint in opening.lower() for hint in hints) and _platform(source) is not None


def _platform(source: Any) -> Any:
    from weaklab.corpus.tables import read_batches
    from weaklab.functions.tools.platforms import TOLOKA, platform_of

    needs = [{"source": [*WORKER_ALIASES, TOLOKA.worker]}, {}]
    try:
        header = next(read_batches(source, needs)).columns
    except InputError:
        return None  # reading it as a plain table will name the fault
    return platform_of(source, header)


def _reader_of(record: Any, path: Path) -> Callable[..., Iterator[Submission]] | None:
    if not isinstance(record, dict):
        return None
    if isinstance(record.get("data"), dict):
        return annotation.label_studio
    if {"annotator", "annotation_id"} <= record.keys():
        _platform(path)
    if record.keys() & {"source", "function", "lf", *WORKER_ALIASES} and "doc_id" in record:
        return None
    is_answered = record.get("answer") in ("accept", "reject", "ignore")
    if "_task_hash" in record or ("text" in record and (is_answered or "meta" in record)):
        return annotation.prodigy
    has_list = any(isinstance(record.get(name), list) for name in ("label", "labels", "entities"))
    return annotation.doccano if "text" in record and has_list else None


def submissions(source: Any, columns: Mapping[str, str]) -> Iterator[Submission]:
    suffix = format_suffix(source) if isinstance(source, Path) else ""
    if suffix not in (".zip", *JSON_SUFFIXES):
        yield from _platform(source).submissions(source, columns)
        return
    files = _members(source) if suffix == ".zip" else [(source.name, json_values(source))]
    for name, values in files:
        reader, stem = None, Path(name.removesuffix(".gz")).stem
        for where, record in values:
            if not (reader := reader or _reader_of(record, source)):
                raise InputError(f"{where} is from none of {', '.join(_TOOL_NAMES.values())}.")
            with understood(where, _TOOL_NAMES[reader.__name__]):
                yield from reader(record, where, stem, columns)


def _members(path: Path) -> Iterator[tuple[str, Iterator[tuple[str, Any]]]]:
    with parsed_as(path, "a zip of JSON files"), open_zip(path) as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(JSON_SUFFIXES) and not Path(name).name.startswith("."):
                lines = io.StringIO(archive.read(name).decode("utf-8-sig"))
                yield name, values_in_lines(lines, f"{path}/{name}")
