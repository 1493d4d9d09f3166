"""Giving documents the spans that a table of their own lists."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.settings import Settings
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.core.wording import counted
from weaklab.corpus.checks import check_record
from weaklab.corpus.columns import KEY_ALIASES
from weaklab.corpus.records import Record
from weaklab.corpus.tables import read_table

logger = logging.getLogger("weaklab")


def with_spans(records: Iterable[Record], source: Any, settings: Settings) -> Iterator[Record]:
    """Each document has exactly its rows' spans, as if they stood in its field `spans`."""
    if settings.task == "texts":
        raise InputError("This project labels whole texts, which have no spans. Leave those out.")
    keys = {name: KEY_ALIASES[name] for name in KEY_COLUMNS["mentions"]}
    table = read_table(source, keys, {"type": [], "label": []})
    table.require(*keys)
    rows = table.frame.with_columns(map(table.integers, ("start", "end")))
    kinds = {kind.casefold() for kind in rows["type"].drop_nulls().unique()}
    labels = {label.casefold() for label in settings.hierarchy.names}
    if settings.task == "mentions" and kinds and kinds <= labels:
        raise InputError(
            f"The column 'type' of {table.origin} holds the project's labels, and the model would "
            "read them as input. Drop it, or rename it to 'label' if it is gold."
        )
    grouped = rows.group_by("doc_id").agg(spans=pl.struct("start", "end", "type", "label"))
    places, used = {id: row for row, id in enumerate(grouped["doc_id"])}, set()
    for record in records:
        if record.spans is not None:
            raise InputError(f"{record.where} has spans of its own. Leave those out, or the table.")
        spans = grouped["spans"][places[record.id]].to_list() if record.id in places else []
        fields = {"id": record.id, "text": record.text, "spans": spans}
        checked = check_record(fields, f"{table.origin}: the document {record.id!r}")
        record.spans, record.gold = checked.spans, record.gold + checked.gold
        used.update([record.id] if spans else [])
        yield record
    if not used:
        raise InputError(f"{table.origin} has no span for any of these documents. Check its ids.")
    if absent := len(places) - len(used):
        logger.warning("Left out the spans of %s.", counted(absent, "absent document"))
