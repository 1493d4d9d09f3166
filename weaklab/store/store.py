"""A project's store: one writer at a time, and a manifest that moves last."""

from __future__ import annotations

import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from weaklab.core.errors import InputError, StoreError
from weaklab.core.settings import SETTINGS_FILE
from weaklab.store.blobs import Blobs
from weaklab.store.files import TEMPORARY_PREFIX
from weaklab.store.manifest import Manifest

STORE_FOLDER = "store"
LOCK_WAIT = 5.0  # seconds
_CHECKPOINT_EVERY = 0.25  # seconds
_OWN_FILE = re.compile(rf"[0-9a-f]{{20}}\.(parquet|npz)|{re.escape(TEMPORARY_PREFIX)}.*")


def require_outside_store(path: Path) -> None:
    """Refuse to write a user's file into any project's store, where it could replace a part."""
    for place in (Path(os.path.abspath(path)), path.resolve()):
        for folder in (place, *place.parents):
            if folder.name == STORE_FOLDER and folder.with_name(SETTINGS_FILE).is_file():
                raise InputError(f"{path} is inside the project's store/. Write it elsewhere.")


class Store:
    def __init__(self, project: Path) -> None:
        self.folder = project / STORE_FOLDER
        self.blobs = Blobs(self.folder)
        self._manifest_path = self.folder / "manifest.json"
        self.is_writing = False
        self._committed_at = 0.0
        self.reload()

    def reload(self) -> None:
        is_new = not self._manifest_path.exists() and not (self.folder / "documents").exists()
        self.manifest = Manifest() if is_new else Manifest.read(self._manifest_path)

    def commit(self) -> None:
        self.manifest.write(self._manifest_path)
        self._committed_at = time.monotonic()

    def checkpoint(self) -> None:
        """Commit now and then, so that a run that is killed resumes from its finished shards."""
        if time.monotonic() - self._committed_at > _CHECKPOINT_EVERY:
            self.commit()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock. Every change made to the manifest inside must leave it consistent."""
        if self.is_writing:
            yield
            return
        with self._locked():
            self.reload()
            if not self._manifest_path.exists():
                self.commit()
            self.is_writing = True
            try:
                yield
            finally:
                self.is_writing = False
                self.commit()
                self._reclaim_space()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The operating system releases this lock when its holder dies."""
        from filelock import FileLock, Timeout

        lock, holder = FileLock(self.folder / "lock"), self.folder / "lock-holder.txt"
        try:
            self.folder.mkdir(exist_ok=True)
            lock.acquire(timeout=LOCK_WAIT)
        except Timeout:
            who = "Another process"
            with suppress(OSError):
                who = holder.read_text(encoding="utf-8") or who
            raise StoreError(
                f"{who} is writing to {self.folder}. Wait for it to finish, or stop it."
            ) from None
        except OSError as error:
            raise StoreError(f"Cannot write to {self.folder}: {error.strerror}.") from error
        try:
            with suppress(OSError):
                who = f"Process {os.getpid()} on {socket.gethostname()}"
                holder.write_text(f"{who}, since {time.strftime('%H:%M:%S')},", encoding="utf-8")
            yield
        finally:
            holder.unlink(missing_ok=True)
            lock.release()

    def _reclaim_space(self) -> None:
        named = {name for owner in self.manifest.owners() for name in owner.files.values()}
        for path in [*self.folder.glob("*/*"), *self.folder.glob(f"{TEMPORARY_PREFIX}*")]:
            if _OWN_FILE.fullmatch(path.name) and f"{path.parent.name}/{path.name}" not in named:
                with suppress(OSError):  # Windows refuses while a reader has it open
                    path.unlink()
