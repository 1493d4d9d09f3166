"""Prodigy's tasks. They have no `answer`, since nobody has looked at them yet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.export.batch import Chosen
from weaklab.export.review import Task, arguments_by_document, document_tasks, text_tasks
from weaklab.export.tagging import Ranges, Tagging, without_overlaps
from weaklab.export.writer import Writer


class ManualSpans(Writer):
    """For `ner.manual`, which allows no overlaps."""

    def write(self, chosen: Chosen) -> None:
        self.write_json_lines(self._tasks(Tagging(chosen, self.job, white_space=True)))

    def _tasks(self, tagging: Tagging) -> Iterator[dict[str, Any]]:
        shard, flat, bounds = tagging.shard, tagging.flat, tagging.document_bounds
        self.report.rows += len(flat)
        shift = shard.doc_start[tagging.doc]
        columns: dict[str, Any] = {
            "text": tagging.words,
            "start": tagging.start - shift,
            "end": tagging.end - shift,
        }
        table = pl.DataFrame(columns).with_columns(
            id=pl.int_range(pl.len()) - pl.Series(bounds[tagging.doc]), ws=tagging.spaces
        )
        labelled = tagging.first, tagging.stop, tagging.label, tagging.probability
        ranges = Ranges(*(column[flat] for column in labelled))
        for row, (id, text) in enumerate(shard.documents.select("id", "text").iter_rows()):
            if not tagging.chosen.documents[row]:
                continue
            first, stop = bounds[row : row + 2].tolist()
            tokens, spans, suggestions = table[first:stop].to_dicts(), [], []
            starts, ends = (columns[name][first:stop] for name in ("start", "end"))
            for a, b, number, probability in ranges.between(first, stop):
                spans.append(span := _span(starts, ends, a, b, self.job.classes[number]))
                suggestions.append((span["start"], span["end"], span["label"], probability))
            meta = Task(row, id, text, suggestions).note()
            yield {"text": text, "meta": meta, "tokens": tokens, "spans": spans}


class ManualRelations(Writer):
    """For `rel.manual`, which allows no overlaps among the arguments."""

    def write(self, chosen: Chosen) -> None:
        shard, arguments = chosen.batch.candidates.shard, arguments_by_document(chosen)
        bounds = np.searchsorted(shard.token_start, np.append(shard.doc_start, 2**31 - 1))
        for task in document_tasks(chosen, self.report):
            words = slice(*bounds[task.row : task.row + 2])
            edges = (
                e[words] - shard.doc_start[task.row] for e in (shard.token_start, shard.token_end)
            )
            self.write_json_lines([self._task(task, arguments[task.row], *edges)])

    def _task(
        self, task: Task, arguments: list[tuple[int, int, str]], starts: Array, ends: Array
    ) -> dict[str, Any]:
        places = np.array([span[:2] for span in arguments], int).reshape(-1, 2)
        # A token is split where an argument begins or ends inside it.
        token = np.searchsorted(starts, places, "right") - 1
        inner = places[(starts[token] < places) & (places < ends[token])]
        starts, ends = np.union1d(starts, inner), np.union1d(ends, inner)
        first, stop = (
            np.searchsorted(ends, places[:, 0], "right"),
            np.searchsorted(starts, places[:, 1]),
        )
        spans = {
            arguments[n][:2]: _span(starts, ends, first[n], stop[n], arguments[n][2])
            for n in without_overlaps(first, stop, np.ones(len(first)))
        }
        kept = [s for s in task.suggestions if s[:2] in spans and s[2:4] in spans]
        self.report.rows -= (lost := len(task.suggestions) - len(kept))
        self.report.left_out["relations of overlapping arguments"] += lost
        relations = [_relation(spans[s[:2]], spans[s[2:4]], s[4]) for s in kept]
        tokens = [
            {
                "text": task.text[a:b],
                "start": a,
                "end": b,
                "id": n,
                "ws": task.text[b : b + 1].isspace(),
            }
            for n, (a, b) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True))
        ]
        about = {"text": task.text, "meta": task._replace(suggestions=kept).note()}
        return about | {"tokens": tokens, "spans": list(spans.values()), "relations": relations}


def _span(starts: Array, ends: Array, first: int, stop: int, label: str) -> dict[str, Any]:
    """Unlike `end`, Prodigy's `token_end` is inclusive."""
    place = {
        "start": starts[first],
        "end": ends[stop - 1],
        "token_start": first,
        "token_end": stop - 1,
    }
    return {name: int(number) for name, number in place.items()} | {"label": label}


def _relation(head: dict[str, Any], tail: dict[str, Any], label: str) -> dict[str, Any]:
    ends = {"head": head["token_end"], "child": tail["token_end"]}
    return ends | {"head_span": head, "child_span": tail, "label": label}


class ManualChoices(Writer):
    """For `textcat.manual`."""

    def write(self, chosen: Chosen) -> None:
        options = [{"id": name, "text": name} for name in self.job.classes]
        self.write_json_lines(
            {
                "text": task.text,
                "meta": task.note(),
                "options": options,
                "accept": [suggestion[2] for suggestion in task.suggestions],
            }
            for task in text_tasks(chosen, self.report)
        )
