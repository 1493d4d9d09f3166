"""Parts of a corpus: a few of its shards, or some of a shard's documents as a shard."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise
from weaklab.core.pairs import PAIR_FIELDS
from weaklab.corpus.tokens import tokenise
from weaklab.stages.freshness import candidates_key, pipeline_key, vectors_key
from weaklab.stages.gold import write_gold
from weaklab.stages.stored import StoredShard, encoded_votes
from weaklab.store.blobs import Blobs

_OFFSETS = {column for bounds in PAIR_FIELDS.values() for column in bounds}


@dataclass(frozen=True)
class _Overlay(Blobs):
    """Reads the store, and keeps what is written in memory."""

    tables: dict[str, pl.DataFrame] = field(default_factory=dict)

    def write_table(self, kind: str, table: pl.DataFrame) -> str:
        name = f"{kind}/{len(self.tables)}"
        self.tables[name] = table.rechunk()
        return name

    def read_table(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        if name not in self.tables:
            return super().read_table(name, columns)
        return self.tables[name].select(columns) if columns else self.tables[name]


def in_memory(handle: StoredShard) -> StoredShard:
    """A tokenised copy that can be changed in any way without touching the store."""
    stored = handle.fresh()
    stored.blobs = _Overlay(stored.blobs.folder)
    for kind in ("index", "vectors"):
        stored.entry.forget(kind)
    if not stored.entry.has("tokens", key := pipeline_key(stored.settings)):
        stored.write("tokens", tokenise(stored.shard), key)
        stored.entry.forget("candidates")
    return stored.fresh()


def excerpt(old: StoredShard, is_kept: Array) -> StoredShard:
    """Keep the marked documents. Their tokens, votes and vectors stay as current as they were."""
    new, shard, entry = old.fresh(), old.shard, old.entry
    sizes = shard.doc_end - shard.doc_start + 1
    shift = np.cumsum(np.where(is_kept, 0, sizes), dtype=np.int32)

    def moved(table: pl.DataFrame) -> pl.DataFrame:
        doc = shard.doc_at(table["start"].to_numpy())
        offsets = pl.col(_OFFSETS & {*table.columns})
        return table.filter(is_kept[doc]).with_columns(
            offsets - pl.Series(shift[doc[is_kept[doc]]])
        )

    documents = shard.documents.filter(is_kept)
    new.write("documents", documents)
    new.entry.counts["characters"] = int((sizes - 1)[is_kept].sum())
    new.entry.counts["given"] = int(shard.has_given_spans[is_kept].sum())
    if "index" in entry.files:
        new.write("index", old.read("index").filter(is_kept))
    if "gold" in entry.files:
        write_gold(new, old.gold_table().filter(pl.col("doc_id").is_in(documents["id"].implode())))
    tokens = moved(shard.tokens)
    word, _ = factorise(tokens["word"])  # words are numbered in order of first appearance
    new.write("tokens", tokens.with_columns(word=word).cast(tokens.schema), entry.keys["tokens"])
    for kind in ("candidates", "votes", "vectors", "labels", "marginals"):
        new.entry.forget(kind)
    if "candidates" not in entry.files or "votes" not in entry.files:
        return new

    is_current = entry.has("candidates", candidates_key(entry, old.settings))
    key = candidates_key(new.entry, new.settings) if is_current else ""
    new.write("candidates", moved(old.candidates.table), key)
    stays, votes = is_kept[old.candidates.doc], old.cast().votes
    row = votes["row"].to_numpy()
    votes = votes.with_columns(row=(np.cumsum(stays, dtype=np.int32) - 1)[row]).filter(stays[row])
    new.write("votes", encoded_votes(votes), entry.keys["votes"])
    if entry.has("vectors", vectors_key(entry, old.settings)):
        new.write("vectors", moved(old.read("vectors")), vectors_key(new.entry, new.settings))
    return new


def characters_in(shards: list[StoredShard]) -> int:
    return sum(stored.entry.counts["characters"] for stored in shards)


def spread(shards: list[StoredShard], most: int) -> list[StoredShard]:
    """Shards from evenly through the text, since a corpus is often ordered by its sources."""
    if len(shards) <= most:
        return shards
    ends = np.cumsum([stored.entry.counts["characters"] for stored in shards])
    places = (np.arange(most) + 0.5) / most * ends[-1]
    return [shards[number] for number in np.unique(np.searchsorted(ends, places))]
