"""The triples of a shard, as a table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import polars as pl

from weaklab.core.shard import Shard
from weaklab.discover.extraction.assertion import is_asserted
from weaklab.discover.extraction.clauses import verb_triples
from weaklab.discover.extraction.confidence import probability
from weaklab.discover.extraction.nouns import noun_triples
from weaklab.discover.extraction.sentences import sentences
from weaklab.discover.extraction.tree import PRONOUN, Argument, Triple, Word
from weaklab.discover.extraction.wording import phrase, relation_text

_OFFSETS = [
    f"{part}_{edge}" for part in ("subject", "relation", "object") for edge in ("start", "end")
]
SCHEMA: dict[str, Any] = {
    **dict.fromkeys(["doc_id", "subject", "relation", "object"], pl.String),
    "probability": pl.Float64,
    "asserted": pl.Boolean,
    **dict.fromkeys(["phrase", "subject_type", "object_type"], pl.String),
    **dict.fromkeys(_OFFSETS, pl.Int64),
    "sentence": pl.String,
}


def sentence_triples(sentence: list[Word]) -> list[tuple[Triple, float]]:
    """The distinct triples with their probabilities, in the order of their arguments."""
    found = [t for word in sentence for t in (*verb_triples(word), *noun_triples(word))]
    best: dict[object, tuple[Triple, float]] = {}
    for triple, chance in sorted(((t, probability(t)) for t in found), key=lambda pair: pair[1]):
        if triple.subject.end <= triple.object.start or triple.object.end <= triple.subject.start:
            best[triple.subject.head, triple.object.head, *triple.relation] = triple, chance
    return sorted(best.values(), key=lambda pair: (pair[0].subject.start, pair[0].object.start))


def triples_table(shard: Shard, min_probability: float) -> pl.DataFrame:
    table = pl.DataFrame(list(_rows(shard, min_probability)), SCHEMA, orient="row")
    doc = shard.doc_at(table["subject_start"].to_numpy())
    shifted = pl.col(_OFFSETS) - pl.Series(shard.doc_start[doc])
    return table.with_columns(shifted, doc_id=shard.documents["id"].gather(doc))


def _rows(shard: Shard, min_probability: float) -> Iterator[tuple[Any, ...]]:
    text = shard.text.string
    for sentence in sentences(shard):
        whole = text[sentence[0].start : sentence[-1].end]
        for triple, chance in sentence_triples(sentence):
            if chance < min_probability:
                continue
            subject, words, object = triple.subject, triple.relation_words, triple.object
            start = min((word.start for word in words), default=None)
            end = max((word.end for word in words), default=None)
            yield (
                None,
                *(text[subject.start : subject.end], relation_text(triple, text)),
                *(text[object.start : object.end], chance, is_asserted(triple), phrase(triple)),
                *(_type(subject), _type(object)),
                *(subject.start, subject.end, start, end, object.start, object.end, whole),
            )


def _type(argument: Argument) -> str | None:
    head = argument.head
    return PRONOUN if head.pos == "PRON" else (None if head.is_verb else head.type or None)
