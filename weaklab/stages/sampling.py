"""The bounded samples from which models learn, whatever the size of the corpus."""

from __future__ import annotations

import numpy as np

from weaklab.core.arrays import Array, text_hashes
from weaklab.core.pairs import Pairs
from weaklab.core.results import Gold
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def learning_shards(workspace: Workspace) -> list[StoredShard]:
    """All but the test split, unless there is nothing else."""
    shards = workspace.stored()
    return [stored for stored in shards if stored.entry.split != "test"] or shards


def sampled_share(shards: list[StoredShard], most: int) -> float:
    return min(most / max(sum(stored.entry.counts["candidates"] for stored in shards), 1), 1)


def sampled_rows(stored: StoredShard, share: float | Array, gold: Gold) -> Array:
    """Chosen by a hash of their keys, so not by how the documents were ordered; and all gold.

    Pairs are chosen by their names, so that a bag stays whole.
    """
    candidates = stored.candidates
    if np.all(share == 1):
        return np.arange(len(candidates))
    mixed = text_hashes(stored.shard.documents["id"]).astype(np.uint64)[candidates.doc]
    parts = [
        at - stored.shard.doc_start[candidates.doc] for at in (candidates.start, candidates.end)
    ]
    if isinstance(candidates, Pairs):
        mixed, parts = 0 * mixed, [candidates.bags] * 2
    for part in parts:
        mixed = (mixed + part.astype(np.uint64)) * _MIXER
        mixed ^= mixed >> np.uint64(29)
    is_chosen = (mixed * _MIXER) / 2.0**64 < share
    is_chosen[gold.row] = True
    return np.flatnonzero(is_chosen)


def spread_shards(shards: list[StoredShard], characters: int) -> list[StoredShard]:
    """Whole shards with raw documents: first those with gold, then others, evenly spread."""
    own = [s for s in shards if s.entry.counts["given"] < s.entry.counts["documents"]]
    order = sorted(
        range(len(own)), key=lambda n: ("gold" not in own[n].entry.files, n * 0.618034 % 1)
    )
    sizes = np.cumsum([own[number].entry.counts["characters"] for number in order])
    return [own[number] for number in sorted(order[: np.searchsorted(sizes, characters) + 1])]
