"""Candidates as rows for people to read: their words, and the words around them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.pairs import ARGUMENTS
from weaklab.core.tasks import KEY_COLUMNS

CONTEXT = 110  # characters on each side of a mention
BRIEF = 45  # the same, for an example of one line
_TEXT = 400  # characters of a whole text

Passage = Mapping[Any, Any]


def passage_columns(task: str, *others: str) -> list[str]:
    words = ["text"] if task == "texts" else ["left", "text", "right"]
    return [*KEY_COLUMNS[task], *(ARGUMENTS if task == "pairs" else ()), *words, *others]


def in_context(candidates: Candidates, rows: Array, reach: int = CONTEXT) -> list[dict[str, Any]]:
    """These candidates' `passage_columns`. `left` and `right` stay within the sentence."""
    text, records = candidates.shard.text.string, candidates.keys[rows].to_dicts()
    for record, place in zip(records, candidates.table[rows].to_dicts(), strict=True):
        opening, start, end = place["sentence_start"], place["start"], place["end"]
        if candidates.task == "texts":
            record["text"] = _opening(text, start, end, _TEXT * reach // CONTEXT)
            continue
        for role in ARGUMENTS if candidates.task == "pairs" else ():
            record[role] = text[place[f"{role}_start"] : place[f"{role}_end"]]
        left = text[max(opening, start - reach) : start]
        record["left"] = (
            re.sub(r"^\S{0,30}", "…", left, count=1) if start - reach > opening else left
        )
        record["text"] = text[start:end]
        record["right"] = _opening(text, end, place["sentence_end"], reach)
    return records


def _opening(text: str, start: int, end: int, most: int) -> str:
    """Cut between words where there are any, so that no letter or emoji comes apart."""
    if end - start <= most:
        return text[start:end]
    return re.sub(r"\S{0,30}\Z", "…", text[start : start + most], count=1)


def marked_spans(passage: Passage) -> dict[str, tuple[int, int]]:
    """The document offsets of a "mention", or of a "head" and a "tail". A text has none."""
    if "head_start" in passage:
        return {role: (passage[f"{role}_start"], passage[f"{role}_end"]) for role in ARGUMENTS}
    return {"mention": (passage["start"], passage["end"])} if "start" in passage else {}


def place_in_words(passage: Passage) -> str:
    return " → ".join(f"{start}-{end}" for start, end in marked_spans(passage).values())


def pieces(passage: Passage) -> Iterator[tuple[str, list[str]]]:
    """A passage's words in order, each run with the `marked_spans` that hold it."""
    if not (spans := marked_spans(passage)):
        yield passage["text"], []
        return
    edges = sorted({edge for span in spans.values() for edge in span})
    yield passage["left"], []
    for start, end in pairwise(edges):
        roles = [role for role, (first, stop) in spans.items() if first <= start < stop]
        yield passage["text"][start - edges[0] : end - edges[0]], roles
    yield passage["right"], []


class Quote(str):
    """A passage as one line of plain text, which a view can still draw in full."""

    passage: Passage

    @classmethod
    def of(cls, passage: Passage) -> Quote:
        words = "".join(_bracketed(*piece) for piece in pieces(passage))
        quote = cls(" ".join(words.split()))
        quote.passage = passage
        return quote


def _bracketed(words: str, roles: list[str]) -> str:
    names = "".join(f"{role}: " for role in roles if role in ARGUMENTS)
    return f"[{names}{words}]" if roles else words
