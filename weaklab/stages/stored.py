"""One shard of the store: how its artefacts become objects, and objects become artefacts."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from weaklab.apply.engine import CAST_SCHEMA, Cast
from weaklab.core.arrays import Array, positions_in
from weaklab.core.candidates import Candidates
from weaklab.core.errors import StageError
from weaklab.core.pairs import Pairs, candidates_of
from weaklab.core.results import STATUSES, Gold, Labels
from weaklab.core.settings import Settings
from weaklab.core.shard import Shard
from weaklab.core.tasks import place_columns
from weaklab.core.votes import Votes
from weaklab.stages.sources import to_votes
from weaklab.store.blobs import Blobs
from weaklab.store.manifest import ShardEntry

if TYPE_CHECKING:
    from weaklab.features.table import Features


def gold_schema(task: str) -> dict[str, Any]:
    """A row without a label only says that its document is `complete`."""
    places = dict.fromkeys(place_columns(task), pl.Int64)
    return {"doc_id": pl.String, **places, "label": pl.String, "complete": pl.Boolean}


class StoredShard:
    """Works on its own copy of the entry, which a task returns for the manifest to take over."""

    def __init__(
        self, blobs: Blobs, entry: ShardEntry, settings: Settings, function_sets: dict[str, Any]
    ) -> None:
        self.blobs, self.entry, self.settings = blobs, copy.deepcopy(entry), settings
        self.function_set = function_sets.get(entry.keys.get("votes", ""), {})

    def fresh(self) -> StoredShard:
        """A handle without what this one has loaded, so that a loop holds one shard at a time."""
        sets = {self.entry.keys.get("votes", ""): self.function_set}
        return StoredShard(self.blobs, self.entry, self.settings, sets)

    def read(self, kind: str, columns: list[str] | None = None) -> pl.DataFrame:
        return self.blobs.read_table(self.entry.files[kind], columns)

    def write(self, kind: str, table: pl.DataFrame, key: str = "") -> None:
        self.entry.record(kind, self.blobs.write_table(kind, table), key)
        self.entry.counts[kind] = len(table)

    @cached_property
    def shard(self) -> Shard:
        blobs, files = self.blobs, self.entry.files
        return Shard(
            self.read("documents"),
            self.settings.pipeline,
            lambda _: blobs.read_table(files["tokens"]),
        )

    @cached_property
    def candidates(self) -> Candidates:
        return candidates_of(self.shard, self.settings.task, self.read("candidates"))

    def cast(self) -> Cast:
        return Cast(self.candidates, self.read("votes").cast(CAST_SCHEMA))  # type: ignore[arg-type]

    def write_cast(self, cast: Cast, candidates_key: str) -> None:
        if cast.candidates is not vars(self).get("candidates"):
            self.write("candidates", cast.candidates.table)
            self.candidates = cast.candidates
        self.entry.keys["candidates"] = candidates_key
        self.write("votes", encoded_votes(cast.votes))

    def votes(self, *, with_keys: bool = True) -> Votes:
        """Without keys, nothing but the votes is read."""
        rows = pl.DataFrame({"row": np.arange(self.entry.counts["candidates"])})
        keys = self.candidates.keys if with_keys else rows
        return to_votes(keys, self.read("votes"), self.function_set["functions"], self.settings)

    def gold_table(self) -> pl.DataFrame:
        gold = self.read("gold") if "gold" in self.entry.files else self._no_gold()
        if gold.columns != self._no_gold().columns:
            raise StageError(
                f"The gold was made for another task than {self.settings.task}. "
                "Set the task back in weaklab.toml, and start a new project for this one."
            )
        return gold

    def _no_gold(self) -> pl.DataFrame:
        return pl.DataFrame(schema=gold_schema(self.settings.task))

    def usable_gold(self) -> pl.DataFrame:
        """The gold that may be learnt from."""
        return self._no_gold() if self.entry.split == "test" else self.gold_table()

    def complete(self, gold: pl.DataFrame) -> Array:
        """For each document, whether `gold` has every one of its mentions."""
        return (
            self.shard.documents["id"].is_in(gold.filter("complete")["doc_id"].implode()).to_numpy()
        )

    def gold(self, table: pl.DataFrame | None = None) -> Gold:
        """By candidate. In a complete document, a candidate without gold is `NONE`."""
        table = self.usable_gold() if table is None else table
        if table.is_empty():
            return Gold(np.empty(0, np.int64), np.empty(0, np.int64))
        hierarchy, known = self.settings.hierarchy, table.drop_nulls("label")
        row = self.candidates.rows_of_keys(known)
        label = positions_in(known["label"], pl.Series(hierarchy.names))[row >= 0]
        nothing = np.setdiff1d(np.flatnonzero(self.complete(table)[self.candidates.doc]), row)
        row = np.append(row[row >= 0], nothing)
        label = np.append(label, np.full(len(nothing), hierarchy.none))
        order = np.lexsort([label, row])
        return Gold(row[order], label[order])

    @property
    def encoded(self) -> Candidates:
        """What has a stored vector. Pairs are many, so theirs are made from their mentions'."""
        return self.candidates.mentions if isinstance(self.candidates, Pairs) else self.candidates

    def vectors(self, rows: Array | None = None) -> Array:
        from weaklab.features.vectors import pair_vectors

        candidates = self.candidates if rows is None else self.candidates.take(rows)
        if self.settings.encoder == "none":
            return np.empty((len(candidates), 0), np.float16)
        stored = self.read("vectors", ["vector"])["vector"].to_numpy()
        if isinstance(candidates, Pairs):
            return pair_vectors(candidates, stored)
        return stored if rows is None else stored[rows]

    def features(self, rows: Array | None = None) -> Features:
        from weaklab.features.describe import describe

        candidates = self.candidates if rows is None else self.candidates.take(rows)
        return describe(candidates, self.vectors(rows))

    def write_labels(self, labels: Labels, key: str) -> None:
        rows = pl.DataFrame({"row": np.arange(len(labels), dtype=np.int32)})
        self.write("labels", labels.to_frame(rows).cast({"probability": pl.Float32}), key)
        cells = labels.marginals.tocoo()
        names = pl.Series(labels.hierarchy.names, dtype=pl.Enum(labels.hierarchy.names))
        marginals = {"row": cells.row, "label": names.gather(cells.col), "probability": cells.data}
        self.write("marginals", pl.DataFrame(marginals).cast({"probability": pl.Float32}), key)
        if self.settings.task == "pairs":
            self.entry.counts["related"] = int(labels.is_something.sum())
        self.entry.counts |= {
            f"status {name}": int(count)
            for name, count in zip(STATUSES, np.bincount(labels.status, minlength=5), strict=True)
        }

    def labels(self) -> Labels:
        from scipy.sparse import csr_array

        hierarchy, table, cells = (
            self.settings.hierarchy,
            self.read("labels"),
            self.read("marginals"),
        )
        places = cells["row"].to_numpy(), cells["label"].to_physical().to_numpy()
        shape = self.entry.counts["candidates"], len(hierarchy)
        return Labels(
            hierarchy,
            table["row"].to_numpy(),
            positions_in(table["label"], pl.Series(hierarchy.names)),
            table["probability"].to_numpy(),
            positions_in(table["status"], pl.Series(STATUSES)).astype(np.int8),
            csr_array((cells["probability"].to_numpy(), places), shape),
        )


def encoded_votes(votes: pl.DataFrame) -> pl.DataFrame:
    """Dictionary-encoded and sorted, so that the same votes always make the same file."""
    names = ["function", "source", "label"]
    votes = votes.with_columns(
        votes[name].cast(pl.Enum(votes[name].unique().sort())) for name in names
    )
    row, function, source, label = (c.to_physical().to_numpy().astype(np.int64) for c in votes)
    ballot = (function * (source.max(initial=0) + 1) + source) * (label.max(initial=0) + 1) + label
    return votes[np.argsort(row * (ballot.max(initial=0) + 1) + ballot, kind="stable")]
