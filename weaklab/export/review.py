"""What tasks for an annotation tool have in common: labels as suggestions, and a note of them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from weaklab.core.labels import NONE
from weaklab.core.pairs import Pairs
from weaklab.core.tasks import place_columns
from weaklab.export.batch import Chosen
from weaklab.export.writer import Exported

Suggestion = tuple[Any, ...]  # the offsets of a span or of two, the label, the probability
UNTYPED = "MENTION"  # the tools need a label on each argument of a relation


class Task(NamedTuple):
    row: int
    id: str
    text: str
    suggestions: list[Suggestion]

    def note(self) -> dict[str, str]:
        """Comes back with the answers, and tells what a person changed from what they let stand."""
        sent = [suggestion[:-1] for suggestion in self.suggestions]
        return {"doc_id": self.id, "weaklab_sent": json.dumps(sent)}


def text_tasks(chosen: Chosen, report: Exported) -> Iterator[Task]:
    """A task for each text that a table would have."""
    report.rows += int(chosen.labelled.sum())
    texts = chosen.by_text(chosen.written).select(
        "doc", "doc_id", "text", "labels", "probabilities"
    )
    for row, id, text, labels, probabilities in texts.iter_rows():
        pairs = zip(labels, probabilities, strict=False)
        yield Task(row, id, text, [(0, len(text), label, p) for label, p in pairs if label != NONE])


def arguments_by_document(chosen: Chosen) -> dict[int, list[tuple[int, int, str]]]:
    """The `start`, `end` and type of every mention that is in a pair, by the document's row."""
    pairs, found = chosen.batch.candidates, defaultdict(list)
    assert isinstance(pairs, Pairs)
    spans = pairs.mentions.keys.select("start", "end", pairs.mentions.types.fill_null(UNTYPED))
    for doc, span in zip(pairs.mentions.doc.tolist(), spans.iter_rows(), strict=True):
        found[doc].append(span)
    return found


def document_tasks(chosen: Chosen, report: Exported) -> Iterator[Task]:
    """A task for each document."""
    places = place_columns(chosen.batch.candidates.task)
    table = chosen.table(chosen.labelled).select(*places, "label", "probability")
    report.rows += len(table)
    documents, spans = chosen.batch.candidates.shard.documents, table.rows()
    bounds = np.searchsorted(chosen.batch.doc[chosen.labelled], np.arange(len(documents) + 1))
    for row, (id, text) in enumerate(documents.select("id", "text").iter_rows()):
        if chosen.documents[row]:
            yield Task(row, id, text, spans[bounds[row] : bounds[row + 1]])
