"""From submissions to votes: what a worker said, and did not merely let stand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from weaklab.core.errors import InputError
from weaklab.core.labels import NONE, format_vote, parse_vote
from weaklab.core.tasks import place_columns
from weaklab.core.wording import counted
from weaklab.corpus.formats.tagged import most_specific
from weaklab.functions.browser_offsets import resolve_span
from weaklab.functions.from_files import TypeMapping, unmapped_note
from weaklab.functions.tools.submissions import Mark, Submission

Span = tuple[int, ...]  # as the task's `place_columns`
_WHOLE = ()
_REASONS = {
    "empty": "without labels, which may never have been seen (complete=True counts them)",
    "unanswered": "without an answer",
}


class Answers:
    """Makes rows of a vote table. One without a label says that a worker read the `shown` text."""

    def __init__(self, task: str, mapping: TypeMapping, complete: bool | None) -> None:
        self._is_texts, self._mapping, self._complete = task == "texts", mapping, complete
        self._is_pairs, self._columns = task == "pairs", place_columns(task)
        self._knows = cache(mapping.knows)
        self._faults, self._unmapped = Counter[str](), Counter[str]()
        self._unresolved: list[str] = []
        self._untouched = 0

    def rows(self, submissions: Iterable[Submission]) -> Iterator[dict[str, Any]]:
        for given in _latest(submissions):
            if given.fault and not (given.fault == "empty" and self._complete):
                self._faults[_REASONS.get(given.fault, f"marked as {given.fault}")] += 1
                continue
            doc_id, shown = given.item.get("doc_id"), given.item.get("text")
            if doc_id is None and not isinstance(shown, str):
                raise InputError(
                    f"{given.where} has neither the id nor the text of a document. "
                    'Name a field that does, like columns={"doc_id": "NAME"}.'
                )
            shown = shown if isinstance(shown, str) else None
            about = {"#": given.where, "source": given.worker, "shown": shown}
            about["doc_id"] = None if doc_id is None else str(doc_id).strip()
            for span, label in self._votes(given, shown):
                yield {**about, **dict(zip(self._columns, span, strict=False)), "label": label}

    def notes(self) -> list[str]:
        notes = [f"left out {counted(n, 'task')} {why}." for why, n in self._faults.items()]
        if self._untouched:
            notes.append(f"left out {counted(self._untouched, 'suggestion')} that nobody changed.")
        if spans := self._unresolved:
            count = counted(len(spans), "span")
            notes.append(
                f"left out {count} with offsets that do not fit the text, first {spans[0]}."
            )
        return [*notes, *unmapped_note(self._unmapped, "answer")]

    def _votes(self, given: Submission, shown: str | None) -> Iterator[tuple[Span, str | None]]:
        unresolved = len(self._unresolved)
        marked = self._by_span(given, given.marks, shown, is_answer=True)
        is_whole = len(self._unresolved) == unresolved
        suggested = self._by_span(given, given.suggested, shown, is_answer=False)
        for span, labels in marked.items():
            if labels and given.is_denial:
                yield span, format_vote("not", [n for x in labels for n in parse_vote(x)[1]])
            elif labels and labels == suggested.get(span):
                self._untouched += 1
            elif labels:
                yield from ((span, vote) for vote in _together(labels))
        if self._is_texts or not given.is_exhaustive or not is_whole:
            return
        yield from ((span, NONE) for span in suggested if span not in marked)
        # With suggestions before them, workers leave the rest alone whether or not they agree.
        if not suggested and self._complete is not False and all(marked.values()):
            yield _WHOLE, None

    def _by_span(
        self, given: Submission, marks: list[Mark], shown: str | None, is_answer: bool
    ) -> dict[Span, set[str]]:
        labels: dict[Span, set[str]] = {}
        for mark in marks:
            if mark.start is not None and bool(mark.tail) != self._is_pairs:
                continue  # an argument of a relation, or a relation in a project of mentions
            span = _WHOLE if self._is_texts else self._place_of(mark, given, shown)
            if self._is_texts and is_answer and mark.start is not None:
                raise InputError(
                    f"{given.where} marks a span, and this project labels whole texts."
                )
            if span is None:
                self._unresolved += [f"{mark.start}-{mark.end} at {given.where}"] * is_answer
                continue
            votes, kind = labels.setdefault(span, set()), str(mark.label).strip()
            if not self._knows(kind) and self._knows(kind[1:]) and kind.startswith("/"):
                kind = kind[1:]  # a taxonomy of flat labels
            if not is_answer and not self._knows(kind):
                votes.add(kind)
            elif vote := self._mapping.vote(kind, f"{given.where} has the label"):
                votes.add(vote)
            elif is_answer and not self._mapping.is_dropped(kind):
                self._unmapped[kind] += 1
        return {span: set(most_specific(sorted(votes))) for span, votes in labels.items()}

    def _place_of(self, mark: Mark, given: Submission, shown: str | None) -> Span | None:
        if mark.start is None:  # the task asked about one candidate
            if None in (asked := [given.item.get(name) for name in self._columns]):
                raise InputError(
                    f"{given.where} gives the label {mark.label!r} to no span. Put "
                    f"{', '.join(self._columns)} among the task's fields, or use a project for the "
                    "texts task."
                )
            parts = [Mark("", *asked[n : n + 2]) for n in range(0, len(asked), 2)]
        else:
            parts = [mark, mark.tail] if mark.tail else [mark]
        is_ours = mark.start is None or (mark in given.suggested and "weaklab_sent" in given.item)
        spans = [_span_of(part, shown, is_ours) for part in parts]
        return None if None in spans else tuple(at for span in spans for at in span or ())


def _together(votes: set[str]) -> list[str]:
    are_labels = all(parse_vote(vote)[1] == [vote] for vote in votes)
    return [format_vote("all_of", votes)] if are_labels else sorted(votes)


def _span_of(mark: Mark, shown: str | None, is_ours: bool) -> Span | None:
    """Offsets that weaklab sent are in code points, whatever the browser counts in."""
    try:
        start, end = int(mark.start), int(mark.end)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    if shown is None:
        return (start, end) if 0 <= start < end < 2**30 else None
    return resolve_span(shown, start, end, shown[start:end] if is_ours else mark.quote)


def _latest(submissions: Iterable[Submission]) -> Iterable[Submission]:
    """A later export repeats the earlier ones, perhaps corrected or since rejected."""
    latest: dict[Any, Submission] = {}
    for number, given in enumerate(submissions):
        key = (given.worker, given.key, repr(given.item)) if given.key else number
        latest[key] = max(given, latest.get(key, given), key=lambda s: (s.time, bool(s.fault)))
    return latest.values()
