"""The files of one export, which appear together and replace nothing but an earlier export."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from weaklab.core.digests import digest_path
from weaklab.core.errors import InputError
from weaklab.store.files import atomic
from weaklab.store.store import require_outside_store

RECORD_KEY = "weaklab"  # in a Parquet file's metadata, and as the suffix of a record beside a file


class Destination:
    """The record lists each file's digest, which is how a later export knows them for its own."""

    def __init__(self, path: Path, is_folder: bool, inputs: Collection[Path] = ()) -> None:
        """`inputs` are the files and folders that are being read."""
        require_outside_store(path)
        self.path, self._is_folder, self._inputs = path, is_folder, inputs
        self.files: list[Path] = []
        self._record = path.with_name(f"{path.name}.{RECORD_KEY}")
        self._earlier = self._vouched_for()
        self._drafts = ExitStack()
        if path.exists() and path.is_dir() != is_folder:
            kind = "a folder" if is_folder else "a file"
            raise InputError(f"This format writes {kind}, and {path} is not. Choose another name.")
        for file in [*self._earlier, *(_visible_files(path) if is_folder else [path])]:
            self._require_replaceable(file)

    def _vouched_for(self) -> set[Path]:
        """The files of an earlier export under this name, as far as they are as it left them."""
        if not self._record.exists():
            return set()
        try:
            digests = json.loads(self._record.read_bytes())["files"].items()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _refusal(self._record) from None
        here = self.path.parent
        files = {(here / name).resolve(): was for name, was in digests}
        return {f for f, was in files.items() if here in f.parents and _is_as(f, was)}

    def _name(self, file: Path) -> str:
        return file.relative_to(self.path.parent).as_posix()

    def _require_replaceable(self, file: Path) -> None:
        if not file.exists():
            return
        if any(map(file.is_relative_to, self._inputs)):
            raise InputError(f"{file} is part of the input. Write the output somewhere else.")
        is_empty = file.is_file() and not file.stat().st_size
        if not (is_empty or file in self._earlier or _has_own_record(file)):
            raise _refusal(file)

    def draft(self, file: Path) -> Path:
        """Where to write `file` for now."""
        self._require_replaceable(file)
        self.files.append(file)
        return self._drafts.enter_context(atomic(file))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Move the drafts into place once all of them are written."""
        is_new = not self.path.exists()
        try:
            with self._drafts:
                yield
        except BaseException:
            if self._is_folder and is_new:
                for folder in [*{file.parent for file in self.files}, self.path]:
                    with suppress(OSError):
                        folder.rmdir()
            raise
        # A dev file that outlived its export would share documents with the new training set.
        for file in self._earlier - {*self.files}:
            file.unlink()

    def keep_record(self, record: dict[str, Any]) -> None:
        """Write it beside the export, unless that is one Parquet file, which holds its own."""
        if self.files == [self.path] and _has_own_record(self.path):
            self._record.unlink(missing_ok=True)
            return
        digests = {self._name(file): digest_path(file) for file in self.files}
        with atomic(self._record) as draft:
            draft.write_text(json.dumps(record | {"files": digests}, indent=2) + "\n", "utf-8")


def _is_as(file: Path, digest: str) -> bool:
    return file.is_file() and digest_path(file) == digest


def _visible_files(folder: Path) -> Iterator[Path]:
    """Hidden ones, such as git's or the drafts of a killed export, are left alone."""
    for path in folder.glob("[!.]*"):
        yield from _visible_files(path) if path.is_dir() else [path]


def _has_own_record(file: Path) -> bool:
    """A tool that saves an edited copy may keep the record, but adds metadata of its own."""
    try:
        metadata = pq.read_metadata(file).metadata if file.is_file() else None
    except (OSError, ValueError):
        return False
    return list(metadata or ()) == [RECORD_KEY.encode()]


def _refusal(file: Path) -> InputError:
    return InputError(
        f"{file} is in the way: no export wrote it, or it has been changed since. "
        "Choose another name, or remove it."
    )
