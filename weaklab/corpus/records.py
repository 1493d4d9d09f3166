"""Checking input records and turning them into rows of documents."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

import polars as pl

from weaklab.core.digests import text_digest
from weaklab.core.errors import InputError
from weaklab.core.pairs import ARGUMENTS
from weaklab.core.shard import DOCUMENT_SCHEMA, PAIR, SPAN

LONGEST_DOCUMENT = 20_000_000  # characters

# The field under which a reader passes on the `Annotations` of a text without given spans.
ANNOTATIONS = "#annotations"

_OWN_FIELDS = frozenset(["id", "text", "spans", "pairs", "tokens", ANNOTATIONS])
_TOKEN_SCHEMA = DOCUMENT_SCHEMA["tokens"].inner.to_schema()


class Tokens(dict[str, list[Any]]):
    """Tokens that have been placed in their text, as columns: `start`, `end`, and any parse."""


@dataclass(frozen=True, slots=True)
class Annotations:
    """Gold spans that are not the only candidates. If `complete`, there is no other mention."""

    spans: list[tuple[int, int, str]]
    complete: bool


@dataclass(slots=True)
class Record:
    """A checked document. `where` names its place in the user's input, for errors."""

    where: str
    id: str
    text: str
    meta: str = "{}"
    spans: list[tuple[int, int, str | None]] | None = None
    pairs: list[tuple[int, int]] | None = None
    tokens: Tokens | None = None
    split: str = "train"
    gold: list[tuple[int, int, str]] = field(default_factory=list)
    pair_gold: list[tuple[int, int, int, int, str]] = field(default_factory=list)
    is_gold_complete: bool = False
    guessed: set[tuple[int, ...]] = field(default_factory=set)  # places with weaklab's own labels
    _digest: str = field(default="", init=False, repr=False, compare=False)

    @classmethod
    def all_of(cls, documents: pl.DataFrame) -> list[Record]:
        records = []
        for row in documents.iter_rows(named=True):
            for name in ("spans", "pairs"):
                if row[name] is not None:
                    row[name] = [tuple(item.values()) for item in row[name]]
            if (tokens := row["tokens"]) is not None:
                row["tokens"] = Tokens({name: [t[name] for t in tokens] for name in _TOKEN_SCHEMA})
            records.append(cls("The store", **row))
        return records

    def digest(self) -> str:
        """Stands for the whole document, in whichever format it came."""
        if not self._digest:
            columns = None if self.tokens is None else _annotated_columns(self.tokens)
            parts = self.text, self.meta, self.spans, self.pairs, columns
            self._digest = text_digest("\0".join(map(str, parts)))
        return self._digest

    def for_task(self, task: str) -> Record:
        """The labels of spans are gold to mentions, and the arguments' types to pairs."""
        if task == "pairs" and (self.gold or self.is_gold_complete):
            labels = {(start, end): label for start, end, label in sorted(self.gold)}
            spans = self.spans or [(*span, None) for span in labels]
            self.spans = [(a, b, kind or labels.get((a, b))) for a, b, kind in spans]
            self._digest = ""
        if task == "pairs" and self.pair_gold:
            self.without_label()
        if task != "mentions":
            self.gold, self.is_gold_complete = [], False
        return self

    def without_label(self) -> Record:
        """Gold among the other fields must reach neither functions nor features."""
        if '"label' in self.meta.casefold():
            fields = json.loads(self.meta).items()
            self.set_meta({n: v for n, v in fields if n.casefold() not in ("label", "labels")})
        return self

    def set_meta(self, fields: Mapping[str, Any]) -> None:
        try:
            self.meta, self._digest = _to_json(fields), ""
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{self.where} has a field that cannot be stored: {error}.") from None


def _annotated_columns(tokens: Tokens) -> list[tuple[str, list[Any]]]:
    return [(n, cells) for n, cells in sorted(tokens.items()) if cells.count(None) < len(cells)]


def _as_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


_to_json = json.JSONEncoder(sort_keys=True, default=_as_json).encode


def documents_frame(records: Sequence[Record]) -> pl.DataFrame:
    names = ("id", "text", "split", "meta")
    columns = {
        name: pl.Series([getattr(r, name) for r in records], dtype=pl.String) for name in names
    }
    for column, schema in [("spans", SPAN.to_schema()), ("pairs", PAIR.to_schema())]:
        lists = [getattr(record, column) for record in records]
        items = list(chain.from_iterable(filter(None, lists)))
        cells = {name: [item[n] for item in items] for n, name in enumerate(schema)}
        sizes = [None if own is None else len(own) for own in lists]
        columns[column] = _lists(pl.DataFrame(cells, schema), sizes)

    given = [record.tokens for record in records if record.tokens is not None]
    cells = {
        name: list(chain.from_iterable(t.get(name) or [None] * len(t["start"]) for t in given))
        for name in {"start", "end"}.union(*given)
    }
    tokens = pl.DataFrame(cells, {name: _TOKEN_SCHEMA[name] for name in cells})
    tokens = pl.concat([pl.DataFrame(schema=_TOKEN_SCHEMA), tokens], how="diagonal")
    sizes = [None if record.tokens is None else len(record.tokens["start"]) for record in records]
    columns["tokens"] = _lists(tokens, sizes)
    return pl.DataFrame(columns).select(*DOCUMENT_SCHEMA)


def _lists(items: pl.DataFrame, sizes: list[int | None]) -> pl.Series:
    """Cut rows into consecutive lists of these sizes."""
    import pyarrow as pa

    offsets = pa.array(accumulate((size or 0 for size in sizes), initial=0), pa.int64())
    mask = pa.array([size is None for size in sizes], pa.bool_())
    values = items.rechunk().to_struct().to_arrow()
    return pl.Series(pa.LargeListArray.from_arrays(offsets, values, mask=mask))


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
    if isinstance(annotations := fields.get(ANNOTATIONS), Annotations):
        record.gold += annotations.spans
        record.is_gold_complete = annotations.complete
    return record


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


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


def as_list(value: Any, name: str, where: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, str):  # a cell of a table holds its list as JSON
        try:
            value = json.loads(value)
        except ValueError:
            value = None
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        raise InputError(
            f"{where}: {name!r} must be a list, in JSON. If it means something else, rename it."
        )
    return list(value)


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


def label_names(label: Any) -> list[str]:
    """The gold labels in a field, which holds none, one or a list of them."""
    label = label.tolist() if hasattr(label, "tolist") else label
    labels = label if isinstance(label, list | tuple) else [label]
    whole = (int(x) if isinstance(x, float) and x.is_integer() else x for x in labels)
    return [str(name) for name in whole if not is_missing(name) and str(name).strip()]
