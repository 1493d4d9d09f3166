"""spaCy's Docs, in memory and in DocBin files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weaklab.corpus.decoding import open_bytes, parsed_as, require_modest_zlib
from weaklab.corpus.formats.fields import Raw
from weaklab.corpus.formats.tagged import most_specific
from weaklab.corpus.parse import token_columns
from weaklab.corpus.records import ANNOTATIONS, Annotations, Tokens

_SPANCAT_KEY = "sc"
_CANDIDATES_KEY = "candidates"


def is_doc(item: object) -> bool:
    return hasattr(item, "noun_chunks_iterator")


def doc_fields(doc: Any) -> dict[str, Any]:
    """A Doc in memory comes from a pipeline, so its entities are guesses and no gold."""
    named = {name: value for name, value in doc.user_data.items() if isinstance(name, str)}
    return {**named, "text": doc.text, "tokens": Tokens(token_columns(doc))}


def docbin_records(path: Path, name: str) -> Iterator[Raw]:
    """A DocBin is a training set: its entities, `sc` spans and categories are gold."""
    for number, doc in enumerate(_docs(path), 1):
        fields = doc_fields(doc)
        del fields["tokens"]["entity"]  # or finders and functions would see the answers
        fields[ANNOTATIONS] = _annotations(doc)
        if _CANDIDATES_KEY in doc.spans:
            fields["spans"] = [(s.start_char, s.end_char) for s in doc.spans[_CANDIDATES_KEY]]
        if chosen := [label for label, score in doc.cats.items() if score >= 0.5]:
            fields["label"] = most_specific(chosen)
        own_id = fields.pop("doc_id", None)
        yield f"{path}, document {number}", str(own_id or f"{name}:{number}"), fields


def _docs(path: Path) -> Iterator[Any]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with open_bytes(path) as file, parsed_as(path, "a spaCy DocBin"):
        require_modest_zlib(path, data := file.read())
        yield from DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab())


def _annotations(doc: Any) -> Annotations:
    """A token whose entity is "missing" leaves the gold incomplete. `spancat` has none such."""
    has_group = _SPANCAT_KEY in doc.spans
    labels: dict[tuple[int, int], list[str]] = {}
    for span in doc.spans[_SPANCAT_KEY] if has_group else doc.ents:
        if span.label_ and span.text.strip():
            labels.setdefault((span.start_char, span.end_char), []).append(span.label_)
    spans = [(*place, label) for place, names in labels.items() for label in most_specific(names)]
    is_tagged = len(doc) > 0 and all(token.ent_iob or token.is_space for token in doc)
    return Annotations(spans, has_group or is_tagged)
