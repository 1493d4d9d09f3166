"""WRENCH folders: a JSON file for each split, with gold and the votes of their functions."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from weaklab.core.errors import reading_structure
from weaklab.corpus.formats.fields import Raw
from weaklab.corpus.formats.tagged import PlacedWords
from weaklab.corpus.json_files import read_json
from weaklab.corpus.records import ANNOTATIONS

_SPLITS = ("train", "valid", "test")
_NAMES = ("label.json", "meta.json")


def is_wrench(path: Path) -> bool:
    """Whether a path is a WRENCH folder, or one of its splits."""
    folder = path if path.is_dir() else path.parent
    splits = [file for file in _split_files(folder) if path in (folder, file)]
    if not splits or not any((folder / name).is_file() for name in _NAMES):
        return False
    with splits[0].open("rb") as file:
        opening = file.read(1 << 20)
    return b'"weak_labels"' in opening or opening.strip() == b"{}"


def _split_files(folder: Path) -> list[Path]:
    return [file for split in _SPLITS if (file := folder / f"{split}.json").is_file()]


def _optional_json(path: Path) -> Any:
    return read_json(path) if path.is_file() else {}


class Wrench:
    def __init__(self, path: Path) -> None:
        self._path, folder = path, path if path.is_dir() else path.parent
        self._labels, self._meta = (_optional_json(folder / name) for name in _NAMES)
        self._sources = _optional_json(folder / "lf.json")
        self._splits = {file: read_json(file) for file in _split_files(folder)}

    def _examples(self) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
        """Each example's place, id and split. Keys that start anew in each split get its name."""
        with _understood(str(self._path)):
            keys = [key for examples in self._splits.values() for key in examples.keys()]  # noqa: SIM118
        are_ids = len(keys) == len(set(keys))
        for file, examples in self._splits.items():
            for key, example in examples.items() if self._path in (file, file.parent) else ():
                doc_id = key if are_ids else f"{file.stem}-{key}"
                yield f"{file}, example {key!r}", doc_id, file.stem, example

    def records(self) -> Iterator[Raw]:
        for where, doc_id, split, example in self._examples():
            with _understood(where):
                fields = {**example["data"], "id": doc_id, "split": split, ANNOTATIONS: None}
                label = example.get("label")
                if isinstance(fields["text"], list):
                    words = PlacedWords(fields["text"], where)
                    fields |= {"text": words.text, "tokens": words.words}
                    fields[ANNOTATIONS] = None if label is None else words.annotations(label)
                elif label not in (None, -1):
                    fields["label"] = self._labels[str(label)]
                if "span1" in fields:
                    fields["spans"] = [fields["span1"], fields["span2"]]
                    fields["pairs"] = [{"head": 0, "tail": 1, "label": fields.get("label")}]
            yield where, None, fields

    def votes(self, task: str) -> Iterator[tuple[Any, ...]]:
        """Each vote's place in the files, `doc_id`, the task's offsets, source and label."""
        for where, doc_id, _, example in self._examples():
            with _understood(where):
                data, weak = example["data"], example["weak_labels"]
                if task == "pairs" or not isinstance(text := data["text"], list):
                    place = _pair_offsets(data) if task == "pairs" else [None, None]
                    for source, label in self._by_source(weak):
                        if label != -1:
                            yield where, doc_id, *place, source, self._labels[str(label)]
                    continue
                words = PlacedWords(text, where)
                for source, tags in self._by_source(list(zip(*weak, strict=True))):
                    for start, end, label in words.tagged_spans(tags):
                        yield where, doc_id, start, end, source, label

    def _by_source(self, columns: list[Any]) -> Iterator[tuple[str, Any]]:
        """Where `lf_rec` recommends some of the functions, WRENCH itself uses only those."""
        names = self._meta.get("lf") or self._sources or [f"lf_{n}" for n in range(len(columns))]
        for name, column in zip(names, columns, strict=True) if columns else ():
            if name in self._meta.get("lf_rec", [name]):
                yield name, column


def _pair_offsets(data: dict[str, Any]) -> array[int]:
    """The array refuses whatever is no whole number of a sensible size."""
    (head_start, head_end), (tail_start, tail_end) = data["span1"], data["span2"]
    return array("i", [head_start, head_end, tail_start, tail_end])


def _understood(where: str) -> AbstractContextManager[None]:
    return reading_structure(
        f"{where} does not follow WRENCH's format",
        "It needs `data.text`, for pairs `data.span1` and `data.span2`, and a `label` and "
        "`weak_labels` that label.json or meta.json explain.",
    )
