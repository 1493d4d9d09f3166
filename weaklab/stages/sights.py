"""What the views know about one shard, and a short list of rows from many."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, find_sorted
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.results import Gold
from weaklab.core.votes import Votes
from weaklab.stages.apply import require_votes
from weaklab.stages.freshness import stale_labels
from weaklab.stages.gold import require_known_gold
from weaklab.stages.passages import in_context
from weaklab.stages.sampling import learning_shards
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Sight:
    """A shard's candidates and votes, the gold that may be learnt from, and its labels.

    `labelled` is the shard whose stored labels are shown, or None where they are out of date.
    """

    stored: StoredShard
    labelled: StoredShard | None = None

    @property
    def candidates(self) -> Candidates:
        return self.stored.candidates

    @cached_property
    def votes(self) -> Votes:
        return self.stored.votes()

    @cached_property
    def gold(self) -> Gold:
        return self.stored.gold()

    @cached_property
    def decisions(self) -> pl.DataFrame:
        """`row`, `label` by number, `probability` and `status`, for the candidates with a label."""
        if self.labelled is None:
            return pl.DataFrame(schema=dict.fromkeys(["row", "label", "status"], pl.Int64))
        labels = self.labelled.labels()
        row = labels.row
        if self.labelled is not self.stored:
            row = self.candidates.rows_of_keys(self.labelled.candidates.keys)[row]
        columns = {name: getattr(labels, name) for name in ("label", "probability", "status")}
        table = pl.DataFrame({"row": row, **columns}).filter(
            pl.col("row") >= 0, pl.col("label") >= 0
        )
        return table.sort("row", "probability", descending=[False, True])

    @property
    def decided(self) -> Gold:
        return Gold(self.decisions["row"].to_numpy(), self.decisions["label"].to_numpy())

    def describe(self, rows: Array) -> list[dict[str, Any]]:
        """These distinct candidates in context, each with its `votes`, `label` and `gold`."""
        records = in_context(self.candidates, rows)
        votes, names = self.votes.take(rows), self.votes.hierarchy.names
        for record in records:
            record["votes"] = {}
        for row, source, value in zip(votes.row, votes.source, votes.value, strict=True):
            cast, name = records[row]["votes"], votes.sources[source].name
            cast[name] = "|".join(filter(None, [cast.get(name), votes.values[value]]))
        if self.labelled is not None:
            best = self.decisions.unique("row", keep="first", maintain_order=True)
            for record, at in zip(records, find_sorted(rows, best["row"].to_numpy()), strict=True):
                record["label"] = names[best["label"][int(at)]] if at >= 0 else None
                record["probability"] = best["probability"][int(at)] if at >= 0 else np.nan
        low, high = (np.searchsorted(self.gold.row, rows, side) for side in ("left", "right"))
        for record, first, stop in zip(records, low, high, strict=True):
            record["gold"] = "|".join(names[n] for n in self.gold.label[first:stop]) or None
        return records


def has_current_labels(workspace: Workspace) -> bool:
    """Whether the stored labels follow from the stored votes."""
    return "fit" in workspace.manifest.notes and not stale_labels(workspace)


def stored_sights(workspace: Workspace) -> Iterator[Sight]:
    """Each shard outside the test split. Labels that are out of date are left out, not refitted."""
    require_votes(workspace, despite_failures=True)
    require_known_gold(workspace)
    is_labelled = has_current_labels(workspace)
    for handle in learning_shards(workspace):
        stored = handle.fresh()
        yield Sight(stored, stored if is_labelled else None)


class Shortlist:
    """The `size` rows of the highest rank among those offered, shard after shard; or all of them.

    Equal ranks are drawn by lot, the same way each time.
    """

    def __init__(self, size: int | None, seed: int = 0) -> None:
        if size is not None and (not isinstance(size, int | np.integer) or size < 0):
            raise InputError(
                f"n is a number of rows, or None for all of them; {size!r} is neither."
            )
        self._size, self._random = size, np.random.default_rng(seed)
        self._kept: list[tuple[float, dict[str, Any]]] = []
        self.offered = 0

    def offer(
        self,
        rows: Array,
        describe: Callable[[Array], Iterable[dict[str, Any]]],
        rank: Array | float = 0.0,
    ) -> None:
        """Ranks are whole numbers. Only rows that make the list are described."""
        self.offered += len(rows)
        merit = rank + self._random.random(len(rows))
        best = np.argsort(-merit)[: self._size]
        if self._kept and len(self._kept) == self._size:
            best = best[merit[best] > self._kept[-1][0]]
        if len(best):
            self._kept += zip(merit[best].tolist(), describe(rows[best]), strict=True)
            self._kept = sorted(self._kept, key=lambda item: -item[0])[: self._size]

    @property
    def records(self) -> list[dict[str, Any]]:
        return [record for _, record in self._kept]

    def to_table(self, columns: list[str], *notes: str) -> pd.DataFrame:
        """`columns` are those of a table without rows."""
        import pandas as pd

        table = pd.DataFrame(self.records, columns=None if self._kept else columns)
        table.attrs = {"matches": self.offered, "notes": [note for note in notes if note]}
        return table
