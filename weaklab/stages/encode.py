"""Encoder vectors for the candidates that have none yet."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import find_sorted, pack_spans
from weaklab.features.encoder import load_encoder
from weaklab.features.vectors import candidate_vectors
from weaklab.stages.freshness import vectors_key
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import ShardEntry


def _encode(handle: StoredShard) -> ShardEntry:
    stored = handle.fresh()
    candidates, key = stored.encoded, vectors_key(stored.entry, stored.settings)
    old_row, old = np.full(len(candidates), -1), None
    if stored.entry.keys.get("vectors", "").partition(":")[0] == key.partition(":")[0]:
        old = stored.read("vectors")
        spans = pack_spans(old["start"].to_numpy(), old["end"].to_numpy())
        old_row = find_sorted(candidates.packed, spans)
    new = candidates.take(np.flatnonzero(old_row < 0))
    made = candidate_vectors(new, load_encoder(stored.settings.encoder))
    vectors = np.empty((len(candidates), made.shape[1]), np.float16)
    vectors[old_row < 0] = made
    if old is not None and (old_row >= 0).any():
        vectors[old_row >= 0] = old["vector"].to_numpy()[old_row[old_row >= 0]]
    column = pl.Series("vector", vectors.reshape(-1)).reshape(vectors.shape)
    stored.write("vectors", candidates.table.select("start", "end").with_columns(column), key)
    return stored.entry


def ensure_vectors(workspace: Workspace) -> None:
    settings, shards = workspace.settings, workspace.manifest.shards
    if settings.encoder == "none":
        for entry in shards:
            entry.forget("vectors")
    elif not all(entry.has("vectors", vectors_key(entry, settings)) for entry in shards):
        with workspace.store.writing():
            shards = workspace.manifest.shards
            stale = [
                entry for entry in shards if not entry.has("vectors", vectors_key(entry, settings))
            ]
            workspace.update_shards(_encode, stale, "Encoding", threaded=True)
