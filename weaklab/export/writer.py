"""What the writers of all formats have in common."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError
from weaklab.core.settings import Settings
from weaklab.export.batch import Chosen
from weaklab.export.destination import Destination
from weaklab.export.selection import Selection


@dataclass(repr=False)
class Exported:
    """What an export wrote, and how much it left out for each reason."""

    path: Path
    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    files: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        beside = [file.name for file in self.files if file != self.path]
        also = f" (with {', '.join(beside)})" if 0 < len(beside) < 5 else ""
        wrote = f"Wrote {self.rows:,} label{'s' * (self.rows != 1)} to {self.path}{also}."
        lines = [f"  {what}: {count:,}" for what, count in self.left_out.items() if count]
        return "\n".join([f"{wrote} Left out:", *lines]) if lines else wrote


@dataclass
class Job:
    """One export. `origin` says what made its labels, and `open_files` closes before it lands."""

    settings: Settings
    selection: Selection
    origin: dict[str, Any]
    destination: Destination
    report: Exported
    open_files: ExitStack = field(default_factory=ExitStack)
    tags: Counter[str] = field(default_factory=Counter)  # tokens written as "O" and as "entity"
    argument_types: set[str] = field(default_factory=set)  # of the pairs written so far

    @cached_property
    def classes(self) -> list[str]:
        return self.selection.classes(self.settings)

    @cached_property
    def class_numbers(self) -> Array:
        """For each label of the hierarchy, its place in `classes`; -1 for `NONE`."""
        places = {name: number for number, name in enumerate(self.classes)}
        names = self.settings.hierarchy.names
        return np.array([places.get(self.selection.path(name)[-1], -1) for name in names])

    def unspaced_classes(self) -> list[str]:
        """For formats in which white space ends a label."""
        names = ["_".join(name.split()) for name in self.classes]
        for name, uses in Counter(names).items():
            if uses > 1:
                raise InputError(f"Without spaces, two labels become {name!r}. Rename one of them.")
        return names

    def record(self) -> dict[str, Any]:
        counts = {"rows": self.report.rows, "left_out": +self.report.left_out}
        return {**self.origin, "options": asdict(self.selection), "labels": self.classes, **counts}


class Writer:
    """Writes one `part` of an export, "train" or "dev", a batch at a time."""

    def __init__(self, job: Job, part: str) -> None:
        self.job, self.part, self.report = job, part, job.report
        path = job.destination.path
        is_beside = part == "dev" and not self.makes_folder(path)
        self.path = path.with_stem(f"{path.stem}.dev") if is_beside else path
        self.begin()

    @classmethod
    def makes_folder(cls, path: Path) -> bool:
        return False

    def begin(self) -> None:
        self.file = self.open(self.path)

    def write(self, chosen: Chosen) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        pass

    def open(self, path: Path) -> IO[bytes]:
        return self.job.open_files.enter_context(self.job.destination.draft(path).open("wb"))

    def write_lines(self, lines: pl.Series) -> None:
        lines.to_frame().write_csv(self.file, include_header=False, quote_style="never")

    def write_json_lines(self, records: Iterable[dict[str, Any]]) -> None:
        self.file.writelines(f"{json.dumps(record)}\n".encode() for record in records)

    def labelled_texts(self, chosen: Chosen) -> pl.DataFrame:
        """`Chosen.by_text`, for formats that have no place for a text without a label."""
        self.report.rows += int(chosen.labelled.sum())
        lost = chosen.written & ~chosen.labelled
        self.report.left_out["texts that are NONE or undecided"] += int(lost.sum())
        return chosen.by_text(chosen.labelled)

    def decided_pairs(self, chosen: Chosen) -> pl.DataFrame:
        """`Chosen.by_pair`, for formats that a classifier learns from: it needs `NONE` too."""
        decided = chosen.labelled | chosen.ruled_out
        self.report.left_out["candidates that are NONE"] -= int((decided & ~chosen.written).sum())
        self.report.rows += int(decided.sum())
        lost = chosen.written & ~decided
        self.report.left_out["pairs that are undecided or doubtful"] += int(lost.sum())
        return chosen.by_pair(decided)


class FolderWriter(Writer):
    """Its parts are files in one folder."""

    @classmethod
    def makes_folder(cls, path: Path) -> bool:
        return True


class JsonMembers:
    """One JSON array or object, written a member at a time."""

    def __init__(self, file: IO[bytes], brackets: bytes) -> None:
        self._file, self._closing, self._separator = file, brackets[1:], b"\n"
        file.write(brackets[:1])

    def add(self, value: Any, key: str | None = None) -> None:
        name = "" if key is None else f"{json.dumps(key)}: "
        self._file.write(self._separator + (name + json.dumps(value)).encode())
        self._separator = b",\n"

    def close(self) -> None:
        self._file.write(b"\n" + self._closing + b"\n")
