"""What every stage works with: a project's folder, settings, store and drafts."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from weaklab.apply.discovery import Definition
from weaklab.apply.plan import Plan
from weaklab.core.errors import InputError, StageError, StoreError
from weaklab.core.progress import track
from weaklab.core.settings import SETTINGS_FILE, Settings
from weaklab.functions.base import Scope
from weaklab.functions.origins import Origins
from weaklab.stages.mention_types import mention_types
from weaklab.store.blobs import DamagedFileError
from weaklab.store.manifest import Manifest, ShardEntry
from weaklab.store.store import Store

if TYPE_CHECKING:
    from weaklab.stages.stored import StoredShard
    from weaklab.store.state import State

T = TypeVar("T")
R = TypeVar("R")

_IRREPLACEABLE = {
    "documents": "Ingest those documents again with --replace, or restore the file from a copy.",
    "gold": "Restore the file from a copy, or delete it and add that gold again.",
    "retired": "Restore the file from a copy, or delete it.",
}

logger = logging.getLogger("weaklab")


class Workspace:
    def __init__(self, folder: Path, scheduler: Any = None) -> None:
        self.folder, self.scheduler = folder, scheduler
        self.drafts: dict[str, Definition] = {}
        # A draft that changes its own globals as it runs, by filling a cache, is still the same.
        self.same_fingerprints: dict[str | None, str | None] = {}
        self.learnt: dict[str, tuple[str | None, State]] = {}  # the latest of each kind, by key
        self._read_settings()
        self.store = Store(folder)

    @property
    def manifest(self) -> Manifest:
        return self.store.manifest

    def _read_settings(self) -> None:
        settings = Settings.read(self.folder)
        folders = {
            name: str(path)
            for name in ("encoder", "pipeline")
            if (path := self.folder / Path(getattr(settings, name)).expanduser()).is_dir()
        }
        self.settings = replace(settings, **folders)  # type: ignore[arg-type]

    def perform(self, action: Callable[[Workspace], R]) -> R:
        """Act on the project as it is on disk now, rebuilding any damaged file that is derived."""
        while True:
            self._read_settings()
            self.store.reload()
            try:
                return action(self)
            except DamagedFileError as damage:
                self._discard(damage.name)

    def _discard(self, name: str) -> None:
        kind, path = name.partition("/")[0], self.store.folder / name
        with self.store.writing():
            owners = [owner for owner in self.manifest.owners() if name in owner.files.values()]
            if not owners:
                return  # another process replaced it while this one was reading
            if kind == "documents" or (kind in _IRREPLACEABLE and path.exists()):
                raise StoreError(f"{path} is damaged or missing. {_IRREPLACEABLE[kind]}")
            fate = "its content is lost" if kind in _IRREPLACEABLE else "it is being made again"
            logger.warning("%s is damaged or missing; %s.", path, fate)
            for owner in owners:
                for held in [held for held, file in owner.files.items() if file == name]:
                    owner.forget(held)

    def scope(self, project_texts: Any = None) -> Scope:
        if not self.settings.labels:
            raise InputError(
                f"The project has no labels. List them in {self.folder / SETTINGS_FILE}, "
                "or run `weaklab labels add NAME...`."
            )
        file = self.manifest.files.get("retired")
        origins = Origins(self.store.blobs.read_table(file) if file else None, project_texts)
        settings, types = self.settings, mention_types(self.settings, self.manifest, self.folder)
        return Scope(
            self.folder, settings.task, settings.hierarchy, origins, types, settings.encoder
        )

    def plan(self) -> Plan:
        return Plan.of_project(self.scope(), self.drafts.values())

    def require_documents(self) -> None:
        if not self.manifest.shards:
            raise StageError("The project has no documents. Run `weaklab ingest PATH` first.")

    def stored(self, entries: Iterable[ShardEntry] | None = None) -> list[StoredShard]:
        """These shards or all, as handles that read their files when asked and can be pickled."""
        from weaklab.stages.stored import StoredShard

        manifest = self.manifest
        return [
            StoredShard(self.store.blobs, entry, self.settings, manifest.function_sets)
            for entry in (manifest.shards if entries is None else entries)
        ]

    def map(
        self, task: Callable[[T], R], items: Iterable[T], doing: str, *, threaded: bool = False
    ) -> Iterator[R]:
        """Run a task on every item, in order. A `threaded` task fills the cores by itself."""
        results: Iterator[R]
        if self.scheduler is not None:
            from weaklab.apply.cluster_executor import map_on_cluster

            results = map_on_cluster(self.scheduler, task, items)
        elif threaded:
            results = map(task, items)
        else:
            from weaklab.apply.local_executor import map_locally

            results = map_locally(task, items)
        try:
            yield from track(results, doing, len(items) if isinstance(items, list) else None)
        finally:
            getattr(results, "close", lambda: None)()

    def update_shards(
        self,
        task: Callable[[StoredShard], ShardEntry],
        entries: list[ShardEntry],
        doing: str,
        *,
        threaded: bool = False,
    ) -> None:
        """Run a task that records new artefacts of a shard, and keep each result as it comes."""
        results = self.map(task, self.stored(entries), doing, threaded=threaded)
        for updated, entry in zip(results, entries, strict=True):
            vars(entry).update(vars(updated))
            self.store.checkpoint()
