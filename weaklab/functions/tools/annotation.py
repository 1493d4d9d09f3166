"""Label Studio, Prodigy and doccano."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from weaklab.functions.tools.submissions import Mark, Submission, item_of

Record = dict[str, Any]
Choices = Mapping[str, str]

_PRODIGY_ARGUMENTS = ("head_span", "child_span")


def label_studio(task: Record, where: str, _: str, columns: Choices) -> Iterator[Submission]:
    item = item_of(task["data"], columns)
    predictions = [p for p in task.get("predictions") or [] if isinstance(p, dict)]
    annotations = task.get("annotations") or task.get("completions") or []
    if not annotations:
        yield Submission(where, fault="unanswered")
    for annotation in annotations:
        worker, results = annotation.get("completed_by"), annotation.get("result") or []
        if isinstance(worker, dict):
            worker = worker.get("email") or worker["id"]
        suggested = [result for result in results if result.get("origin") == "prediction"]
        suggested = predictions[-1].get("result") or [] if predictions else suggested
        marks = _regions(results)
        yield Submission(
            where,
            "annotator" if worker is None else str(worker),
            item,
            marks,
            _regions(suggested),
            is_exhaustive=not {"start", "head_start"} & item.keys(),
            fault="cancelled" if annotation.get("was_cancelled") else None,
            key=annotation.get("id") and str(annotation["id"]),
            time=annotation.get("updated_at") or "",
        )


def _regions(results: list[Record]) -> list[Mark]:
    """Results with one id are one region, in which a taxonomy refines the labels.

    A relation joins two regions. Its direction is "right", "left" or "bi".
    """
    regions: dict[Any, Record] = {}
    for number, result in enumerate(results):
        regions.setdefault(result.get("id") or number, {}).update(result.get("value") or {})
    marks = []
    for value in regions.values():
        paths = [
            path[-1] if path[-1].startswith("/") else "/" + "/".join(path)
            for path in value.get("taxonomy") or []
        ]
        labels = paths or value.get("labels") or value.get("choices") or []
        marks += [Mark(x, value.get("start"), value.get("end"), value.get("text")) for x in labels]
    for link in (result for result in results if result.get("type") == "relation"):
        ends = (regions[link[side]] for side in ("from_id", "to_id"))
        one, other = (Mark("", value["start"], value["end"], value.get("text")) for value in ends)
        ways = {"left": [(other, one)], "bi": [(one, other), (other, one)]}
        for head, tail in ways.get(link.get("direction", ""), [(one, other)]):
            marks += [head.to(tail, label) for label in link.get("labels") or []]
    return marks


def prodigy(task: Record, where: str, file: str, columns: Choices) -> Iterator[Submission]:
    """On a yes-or-no task, "reject" denies the label. On any other it discards the task."""
    item, spans = item_of({**(task.get("meta") or {}), **task}, columns), task.get("spans") or []
    options = {option["id"]: option.get("text") for option in task.get("options") or []}
    picks = [pick if isinstance(pick, str) else options[pick] for pick in task.get("accept") or []]
    asks_label = "label" in task and not options
    if is_choice := bool(options or picks or asks_label):
        marks = [Mark(label) for label in ([task["label"]] if asks_label else picks)]
        item |= {name: spans[0][name] for name in ("start", "end") if len(spans) == 1}
    else:
        marks = [
            Mark(span["label"], span["start"], span["end"], span.get("text")) for span in spans
        ]
        for link in task.get("relations") or []:
            head, tail = (Mark("", link[n]["start"], link[n]["end"]) for n in _PRODIGY_ARGUMENTS)
            marks.append(head.to(tail, link["label"]))
    is_binary = asks_label or bool(task.get("_is_binary")) or task.get("_view_id") == "ner"
    faults = {"accept": None, "reject": None if is_binary else "rejected", "ignore": "skipped"}
    yield Submission(
        where,
        str(task.get("_annotator_id") or task.get("_session_id") or file),
        item,
        marks,
        is_exhaustive=not is_binary and not is_choice,
        is_denial=task.get("answer") == "reject",
        fault=faults.get(task.get("answer", ""), "unanswered"),
        key=task.get("_task_hash") and str(task["_task_hash"]),
        time=str(task.get("_timestamp") or ""),
    )


def doccano(line: Record, where: str, file: str, columns: Choices) -> Iterator[Submission]:
    """The worker is the file's name, and `id` is doccano's own. An empty list may be unseen."""
    item = item_of({k: v for k, v in line.items() if k != "id" or k in columns.values()}, columns)
    marks = [Mark(e["label"], e["start_offset"], e["end_offset"]) for e in line.get("entities", [])]
    if links := line.get("relations"):
        spans = dict(zip((entity["id"] for entity in line["entities"]), marks, strict=True))
        marks += [spans[r["from_id"]].to(spans[r["to_id"]], r["type"]) for r in links]
    for label in line.get("label") or line.get("labels") or []:
        marks.append(Mark(label) if isinstance(label, str) else Mark(label[2], *label[:2]))
    yield Submission(where, file, item, marks, is_exhaustive=True, fault=None if marks else "empty")
