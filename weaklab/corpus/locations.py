"""Finding the files that a path, a folder or a glob stands for."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from weaklab.core.errors import InputError
from weaklab.corpus.decoding import format_suffix

_WILDCARD = re.compile(r"[*?]|\[.+\]")


def as_path(source: Any) -> Any:
    """A name becomes a path, and a table in memory stays as it is."""
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else source


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, this takes any text, however long."""
    return os.path.exists(path)


def glob_root(path: Path) -> Path:
    """The folder from which the files of a path are named."""
    return next((p for p in [path, *path.parents] if os.path.isdir(p)), Path())


def matches(path: Path) -> list[Path]:
    """The path itself if it exists, and otherwise whatever it matches as a glob."""
    if exists(path):
        return [path]
    root = glob_root(path)
    pattern = str(path.relative_to(root))
    if not _WILDCARD.search(pattern):
        return []
    return [root / name for name in sorted(glob.glob(pattern, root_dir=root, recursive=True))]


def children(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files and the lock files of open workbooks."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None


def files_at(path: Path, suffixes: Collection[str]) -> list[Path]:
    """A file, the files that a glob matches, or a folder's files with these suffixes."""
    found = []
    for match in matches(path):
        if not match.is_dir():
            found.append(match)
            continue
        for child in children(match):
            is_folder = child.is_dir() and not child.is_symlink()
            if is_folder or (format_suffix(child) in suffixes and child.is_file()):
                found += files_at(child, suffixes)
    return list(dict.fromkeys(found))


def require_files(path: Path, suffixes: Collection[str]) -> list[Path]:
    if files := files_at(path, suffixes):
        return files
    raise nothing_at(path, suffixes)


def nothing_at(path: Path, suffixes: Collection[str]) -> InputError:
    if not matches(path):
        return InputError(f"There is no file or folder {path}. Check the path.")
    return InputError(
        f"{path} holds nothing that weaklab reads here. The formats are {', '.join(suffixes)}."
    )
