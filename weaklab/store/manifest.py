"""The manifest: which files make up the store, and what made each of them."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weaklab.core.digests import text_digest
from weaklab.core.errors import StoreError
from weaklab.store.files import atomic

FORMAT = 1


@dataclass
class Artefacts:
    """For each kind of artefact, its file and the fingerprint of what made it."""

    files: dict[str, str] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)

    def has(self, kind: str, key: str) -> bool:
        return kind in self.files and self.keys.get(kind) == key

    def record(self, kind: str, file: str, key: str = "") -> None:
        self.files[kind], self.keys[kind] = file, key

    def forget(self, kind: str) -> None:
        self.files.pop(kind, None)
        self.keys.pop(kind, None)


@dataclass
class ShardEntry(Artefacts):
    """Documents of one split, and everything that was derived from them."""

    split: str = "train"
    counts: dict[str, int] = field(default_factory=dict)


@dataclass
class Manifest(Artefacts):
    """`function_sets` describes the functions behind each shard's votes, under those votes' key.

    `reads` has the digests of the files that each piece of the user's code was seen to open, and
    `notes` what the last run of a stage wants to be remembered.
    """

    shards: list[ShardEntry] = field(default_factory=list)
    function_sets: dict[str, dict[str, Any]] = field(default_factory=dict)
    reads: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Manifest:
        try:
            saved = json.loads(path.read_bytes())
            if (number := saved["format"]) > FORMAT:
                raise StoreError(
                    f"{path.parent} is in store format {number}, and this weaklab reads up to "
                    f"{FORMAT}. Upgrade weaklab to open it."
                )
            # One wrong letter could move a shard out of the test split, or have its files deleted.
            if saved.pop("digest", None) not in (None, text_digest(json.dumps(saved))):
                raise ValueError("The digest differs.")
            del saved["format"]
            return cls(**saved | {"shards": [ShardEntry(**shard) for shard in saved["shards"]]})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError(
                f"{path} is missing or damaged. Restore it from a copy, or move {path.parent} "
                "aside and ingest again; your documents and gold are Parquet files in it."
            ) from error

    def write(self, path: Path) -> None:
        used = {shard.keys.get("votes") for shard in self.shards}
        self.function_sets = {key: set_ for key, set_ in self.function_sets.items() if key in used}
        with atomic(path) as draft:
            text = json.dumps({"format": FORMAT, **vars(self)}, default=vars)
            draft.write_text(f'{text[:-1]}, "digest": "{text_digest(text)}"}}', encoding="utf-8")

    def total(self, count: str) -> int:
        return sum(shard.counts.get(count, 0) for shard in self.shards)

    def owners(self) -> list[Artefacts]:
        return [self, *self.shards]
