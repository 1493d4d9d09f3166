"""Tokenising the shards that need it."""

from __future__ import annotations

from dataclasses import dataclass

from weaklab.corpus.pipelines import load_pipeline
from weaklab.corpus.tokens import tokenise
from weaklab.stages.freshness import pipeline_key
from weaklab.stages.mention_types import record_mention_types
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import ShardEntry


@dataclass
class _Tokenise:
    pipeline: str
    key: str

    def warm_up(self) -> None:
        load_pipeline(self.pipeline)

    def __call__(self, handle: StoredShard) -> ShardEntry:
        stored = handle.fresh()
        before = stored.entry.files.get("tokens")
        stored.write("tokens", tokenise(stored.shard), self.key)
        record_mention_types(stored)
        if before != stored.entry.files["tokens"]:
            for kind in ("candidates", "votes", "vectors"):
                stored.entry.forget(kind)
        return stored.entry


def ensure_tokens(workspace: Workspace) -> None:
    key = pipeline_key(workspace.settings)
    entries = [entry for entry in workspace.manifest.shards if not entry.has("tokens", key)]
    workspace.update_shards(_Tokenise(workspace.settings.pipeline, key), entries, "Tokenising")
