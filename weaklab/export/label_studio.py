"""Label Studio's tasks with pre-annotations, and the labeling config that they fit."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

from weaklab.core.errors import InputError
from weaklab.export.batch import Chosen
from weaklab.export.review import UNTYPED, Task, arguments_by_document, document_tasks, text_tasks
from weaklab.export.writer import JsonMembers, Writer

_NAMES = {"from_name": "label", "to_name": "text"}
_MOST_WITHOUT_SEARCH = 20  # labels


class _Tasks(Writer):
    control: str
    option: str

    def tasks(self, chosen: Chosen) -> Iterator[tuple[Task, list[dict[str, Any]]]]:
        """Each task, and the regions or choices that are suggested in it."""
        raise NotImplementedError

    def begin(self) -> None:
        self._array = JsonMembers(self.open(self.path), b"[]")

    def finish(self) -> None:
        self._array.close()
        if self.part == "train":
            self.open(self.path.with_name(f"{self.path.stem}.config.xml")).write(self._config())

    def controls(self, view: ElementTree.Element) -> None:
        self.add_labels(view, self.job.classes)

    def add_labels(self, view: ElementTree.Element, classes: list[str]) -> None:
        if len(classes) > _MOST_WITHOUT_SEARCH:
            ElementTree.SubElement(view, "Filter", name="filter", toName="label", minlength="1")
        choice = "multiple" if self.job.settings.multi_label else "single"
        control = ElementTree.SubElement(
            view, self.control, name="label", toName="text", choice=choice
        )
        _add_options(control, self.option, classes)

    def _config(self) -> bytes:
        self.controls(view := ElementTree.Element("View"))
        ElementTree.SubElement(view, "Text", name="text", value="$text")
        ElementTree.indent(view)
        return ElementTree.tostring(view, "unicode").encode() + b"\n"

    def results(self, task: Task, values: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            {"id": f"r{number}", **_NAMES, "type": self.control.lower(), "value": value}
            for number, value in enumerate(values)
        ]

    def write(self, chosen: Chosen) -> None:
        for task, values in self.tasks(chosen):
            predictions = []
            if results := self.results(task, values):
                score = round(fmean([suggestion[-1] for suggestion in task.suggestions] or [0]), 6)
                predictions = [{"model_version": "weaklab", "score": score, "result": results}]
            self._array.add(
                {"data": {"text": task.text, **task.note()}, "predictions": predictions}
            )


def _add_options(control: ElementTree.Element, tag: str, names: list[str]) -> None:
    for name in names:
        if re.search(r"\$\w", name):
            raise InputError(f"Label Studio would take {name!r} for a variable. Rename it.")
        ElementTree.SubElement(control, tag, value=name)


class Regions(_Tasks):
    control, option = "Labels", "Label"

    def tasks(self, chosen: Chosen) -> Iterator[tuple[Task, list[dict[str, Any]]]]:
        for task in document_tasks(chosen, self.report):
            regions: dict[tuple[int, int], dict[str, Any]] = {}
            for start, end, label, _ in task.suggestions:
                region = {"start": start, "end": end, "text": task.text[start:end], "labels": []}
                regions.setdefault((start, end), region)["labels"].append(label)
            yield task, list(regions.values())


class Relations(_Tasks):
    """Every argument is a region, so that a relation which is missing can be drawn."""

    control, option = "Labels", "Label"

    def controls(self, view: ElementTree.Element) -> None:
        _add_options(ElementTree.SubElement(view, "Relations"), "Relation", self.job.classes)
        self.add_labels(view, sorted(self.job.argument_types | {UNTYPED}))

    def tasks(self, chosen: Chosen) -> Iterator[tuple[Task, list[dict[str, Any]]]]:
        arguments = arguments_by_document(chosen)
        for task in document_tasks(chosen, self.report):
            self.job.argument_types.update(kind for *_, kind in arguments[task.row])
            regions = [
                {"start": start, "end": end, "text": task.text[start:end], "labels": [kind]}
                for start, end, kind in arguments[task.row]
            ]
            yield task, regions

    def results(self, task: Task, values: list[dict[str, Any]]) -> list[dict[str, Any]]:
        regions, links = super().results(task, values), defaultdict(list)
        ids = {(r["value"]["start"], r["value"]["end"]): r["id"] for r in regions}
        for suggestion in task.suggestions:
            links[ids[suggestion[:2]], ids[suggestion[2:4]]].append(suggestion[4])
        arrow = {"type": "relation", "direction": "right"}
        return regions + [
            {"from_id": head, "to_id": tail, **arrow, "labels": labels}
            for (head, tail), labels in links.items()
        ]


class Choices(_Tasks):
    control, option = "Choices", "Choice"

    def tasks(self, chosen: Chosen) -> Iterator[tuple[Task, list[dict[str, Any]]]]:
        for task in text_tasks(chosen, self.report):
            labels = [suggestion[2] for suggestion in task.suggestions]
            yield task, [{"choices": labels}] if labels else []
