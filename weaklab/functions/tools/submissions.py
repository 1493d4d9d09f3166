"""One worker's answer to one task, whichever tool it was given in."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from weaklab.core.errors import reading_structure
from weaklab.core.tasks import place_columns
from weaklab.corpus.columns import ID_ALIASES, TEXT_ALIASES, match_columns, with_choices

ITEM_FIELDS = {
    "doc_id": ID_ALIASES,
    "text": TEXT_ALIASES,
    "start": [],
    "end": [],
    **dict.fromkeys(place_columns("pairs"), ()),
    "weaklab_sent": [],
}


class Mark(NamedTuple):
    """A label on a span, or without one, on whatever the task asked about.

    With a `tail`, it is a relation from its own span to that one's.
    """

    label: str
    start: int | None = None
    end: int | None = None
    quote: str | None = None
    tail: Mark | None = None

    def to(self, tail: Mark, label: str) -> Mark:
        return self._replace(label=label, tail=tail)


@dataclass
class Submission:
    """`fault` says why it is no answer, such as "rejected". Of those with one `key`, the latest
    holds. If it `is_exhaustive`, the worker was to mark every mention.
    """

    where: str
    worker: str = ""
    item: Mapping[str, Any] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    suggested: list[Mark] = field(default_factory=list)
    is_exhaustive: bool = False
    is_denial: bool = False
    fault: str | None = None
    key: str | None = None
    time: str = ""

    def __post_init__(self) -> None:
        if sent := self.item.get("weaklab_sent"):
            self.suggested = [_sent_mark(*mark) for mark in json.loads(sent)]


def _sent_mark(start: int, end: int, *rest: Any) -> Mark:
    """An export notes each suggestion as its offsets, two or four, and then its label."""
    *tail, label = rest
    return Mark(label, start, end, tail=Mark("", *tail) if tail else None)


def item_of(fields: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """What a task says about its document, under the names of `ITEM_FIELDS`."""
    found = match_columns(fields, with_choices(ITEM_FIELDS, columns))
    return {name: fields[own] for name, own in found.items() if fields[own] not in (None, "")}


def understood(where: str, tool: str) -> AbstractContextManager[None]:
    return reading_structure(f"{where} is not as {tool} exports it", "Export it again.")
