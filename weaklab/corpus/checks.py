"""Checking the records that users give."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from weaklab.core.cells import as_list, is_missing, label_names
from weaklab.core.errors import InputError
from weaklab.core.pairs import ARGUMENTS
from weaklab.corpus.records import ANNOTATIONS, Annotations, Record, Tokens, documents_frame

LONGEST_DOCUMENT = 20_000_000  # characters
_FREE_STRETCH, _MOST_CONTEXT = 5_000, 100_000_000  # characters
_OWN_FIELDS = frozenset(["id", "text", "spans", "pairs", "tokens", ANNOTATIONS])


def frame_of_texts(texts: Iterable[str]) -> pl.DataFrame:
    """Documents numbered from 0, for text that belongs to no project."""
    return documents_frame(
        [check_record({"id": n, "text": text}, f"Text {n}") for n, text in enumerate(texts)]
    )


def check_record(fields: Mapping[str, Any], where: str) -> Record:
    """Check a record that has `id` and `text`, and may have `tokens`, `spans`, `pairs` and more."""
    text = _checked_text(fields.get("text"), where)
    record = Record(where, _checked_id(fields.get("id"), where), text)
    if not _OWN_FIELDS.issuperset(fields):
        others = (item for item in fields.items() if item[0] not in _OWN_FIELDS)
        record.set_meta({str(name): value for name, value in others if not is_missing(value)})
    if isinstance(tokens := fields.get("tokens"), Tokens):
        record.tokens = tokens
    elif not is_missing(tokens):
        record.tokens = placed_tokens(as_list(tokens, "tokens", where), text, where)
    if not is_missing(spans := fields.get("spans")):
        _add_spans(record, as_list(spans, "spans", where))
    if not is_missing(pairs := fields.get("pairs")):
        _add_pairs(record, as_list(pairs, "pairs", where))
    if record.spans and len(text) > _FREE_STRETCH:
        _refuse_endless_sentence(record)
    if isinstance(annotations := fields.get(ANNOTATIONS), Annotations):
        record.gold += annotations.spans
        record.is_gold_complete = annotations.complete
    return record


def _refuse_endless_sentence(record: Record) -> None:
    """No sentence ends inside a span or a pair, and each has its whole sentence as context."""
    spans = [span[:2] for span in record.spans or []]
    ends = ([*spans[head], *spans[tail]] for head, tail in record.pairs or [])
    first = last = count = 0
    for start, end in sorted([*spans, *((min(each), max(each)) for each in ends)]):
        if start >= last:
            first, count = start, 0
        last, count = max(last, end), count + 1
        if last - first > _FREE_STRETCH and (last - first) * count > _MOST_CONTEXT:
            raise InputError(
                f"{record.where} has {count:,} or more spans and pairs that overlap, and so make "
                f"one sentence of the offsets {first}-{last}. Keep each within a few sentences, "
                "or split the document."
            )


def _checked_text(text: object, where: str) -> str:
    if not isinstance(text, str):
        found = "no text" if is_missing(text) else f"{type(text).__name__} as its text"
        raise InputError(f"{where} has {found}. Give it a string in the field 'text'.")
    if len(text) > LONGEST_DOCUMENT:
        raise InputError(
            f"{where} has {len(text):,} characters, and the limit is {LONGEST_DOCUMENT:,}. "
            "Split it into several documents."
        )
    return text if text.isascii() else _checked_unicode(text, "text", where)


def _checked_unicode(value: str, name: str, where: str) -> str:
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{where} has half of a surrogate pair at offset {error.start} of its {name}, "
            "which is not Unicode text. Remove or repair that character."
        ) from None
    return value


def _checked_id(value: object, where: str) -> str:
    if not isinstance(value, str):
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        value = "" if is_missing(value) or isinstance(value, list | dict) else str(value)
    if not (name := value.strip()):
        raise InputError(f"{where} has no usable id. Give every document a name or a number.")
    return name if name.isascii() else _checked_unicode(name, "id", where)


def placed_tokens(tokens: list[Any], text: str, where: str) -> Tokens:
    """Find each token in the text. Tokens are strings, or objects with `start` and `end`."""
    starts, ends, position = [], [], 0
    for token in tokens:
        if isinstance(token, Mapping):
            token = text[slice(*_offsets(token, text, where))]
        elif not isinstance(token, str):
            raise InputError(f"{where} has the token {token!r}. Tokens must be strings.")
        for word in token.split():
            start = text.find(word, position)
            if start < 0 or (start > position and not text[position:start].isspace()):
                raise InputError(
                    f"{where}: the token {word!r} does not follow offset {position} in the text "
                    f"({text[position : position + 20]!r}). Correct the tokens, or leave them out."
                )
            position = start + len(word)
            starts.append(start)
            ends.append(position)
    if text[position:].strip():
        raise InputError(
            f"{where}: the tokens stop at offset {position}, before the text does. "
            "Complete them, or leave them out."
        )
    return Tokens(start=starts, end=ends)


def _offsets(span: Any, text: str, where: str) -> tuple[int, int]:
    try:
        start, end = int(span["start"]), int(span["end"])
        is_whole = start == span["start"] and end == span["end"]
    except (LookupError, TypeError, ValueError, OverflowError):
        is_whole = False
    if not is_whole:
        raise InputError(
            f"{where} has the span {span!r}. It needs 'start' and 'end': whole numbers, not text."
        )
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"{where} has the span {start}-{end}, which is empty or outside its text of "
            f"{len(text)} characters. Offsets count characters from 0, and the end is exclusive."
        )
    return start, end


def _add_spans(record: Record, spans: list[Any]) -> None:
    record.spans, text = [], record.text
    for span in spans:
        if not isinstance(span, dict) and isinstance(span, list | tuple) and len(span) <= 3:
            span = dict(zip(("start", "end", "label"), span, strict=False))
        start, end = _offsets(span, text, record.where)
        if text[start].isspace() and text[start:end].isspace():
            raise InputError(
                f"{record.where} has the span {start}-{end}, which holds only white space. "
                "Correct its offsets."
            )
        if len(span) == 2:
            record.spans.append((start, end, None))
            continue
        kind, label = span.get("type"), span.get("label", span.get("labels"))
        kind = None if is_missing(kind) else _checked_unicode(str(kind), "type", record.where)
        record.spans.append((start, end, kind))
        record.gold += [(start, end, name) for name in label_names(label)]
        if is_guess(span):
            record.guessed.add((start, end))


def _add_pairs(record: Record, pairs: list[Any]) -> None:
    record.pairs, record.spans = [], record.spans or []
    spans, numbers = record.spans, range(len(record.spans))
    for pair in pairs:
        if isinstance(pair, list | tuple) and len(pair) <= 3:
            pair = dict(zip(("head", "tail", "label"), pair, strict=False))
        head, tail = (pair.get(role, -1) if isinstance(pair, dict) else -1 for role in ARGUMENTS)
        if head not in numbers or tail not in numbers:
            raise InputError(
                f"{record.where} has the pair {pair!r}. It needs 'head' and 'tail': places in the "
                f"list 'spans', counted from 0. That list has {len(spans)}."
            )
        head, tail = int(head), int(tail)
        record.pairs.append((head, tail))
        if len(pair) > 2:
            labels = label_names(pair.get("label", pair.get("labels")))
            record.pair_gold += [(*spans[head][:2], *spans[tail][:2], name) for name in labels]
            if is_guess(pair):
                record.guessed.add((*spans[head][:2], *spans[tail][:2]))


def is_guess(fields: Mapping[str, Any]) -> bool:
    """Whether its label is one that weaklab worked out and exported, and so no gold."""
    return "probability" in fields and fields.get("status") in ("voted", "context")
