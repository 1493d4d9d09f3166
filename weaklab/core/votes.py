"""Votes: which source said what about which candidate."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise
from weaklab.core.errors import InputError
from weaklab.core.labels import NONE, Hierarchy, parse_vote
from weaklab.core.tasks import KEY_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

# A `function` chooses what it votes on, a crowd `worker` does not, and a `derived` source
# echoes the votes of others. A `bag` source speaks of a pair of names, and not of one sentence.
SourceKind = Literal["function", "worker", "derived", "bag"]


@dataclass(frozen=True)
class Source:
    name: str
    kind: SourceKind = "function"


@dataclass(frozen=True, eq=False, repr=False)
class Votes:
    """A sparse table of votes. Vote `v` is `sources[source[v]]` saying `values[value[v]]` about
    the candidate `keys[row[v]]`. Abstaining stores nothing.
    """

    keys: pl.DataFrame
    row: Array
    source: Array
    value: Array
    sources: tuple[Source, ...]
    values: tuple[str, ...]
    hierarchy: Hierarchy
    matrix_labels: tuple[str, ...] | None = None  # the numbering of `to_matrix`
    bags: Array | None = None  # for pairs: equal where the two names are

    @classmethod
    def from_matrix(
        cls, matrix: Any, labels: Sequence[str] | None = None, sources: Sequence[str] | None = None
    ) -> Votes:
        """Read Snorkel's matrix: a row a candidate, a column a function, and -1 to abstain.

        >>> Votes.from_matrix([[0, -1], [1, 1]], labels=["ham", "spam"])
        Votes(3 votes by 2 sources on 2 candidates)
        """
        cells = np.asarray(matrix)
        if cells.ndim != 2 or cells.dtype.kind not in "iu":
            raise InputError(
                "A vote matrix needs whole numbers, a row a candidate and a column a function; "
                f"this one holds {cells.dtype} in the shape {cells.shape}."
            )
        low, high = int(cells.min(initial=0)), int(cells.max(initial=0))
        names = tuple(map(str, range(max(high + 1, 2)) if labels is None else labels))
        if low < -1 or high >= len(names):
            raise InputError(
                f"The matrix holds {low if low < -1 else high}, but {len(names)} labels allow "
                f"only -1 (abstain) to {len(names) - 1}. Name every class in labels=."
            )
        if sources is None:
            sources = [f"lf{column}" for column in range(cells.shape[1])]
        if len(set(sources)) != cells.shape[1] or len(set(names)) != len(names):
            raise InputError("Give each column and each class of the matrix one name of its own.")
        cast = np.flatnonzero(cells.reshape(-1) >= 0)
        row = (cast // max(cells.shape[1], 1)).astype(np.int32)
        source = (cast % max(cells.shape[1], 1)).astype(np.int32)
        keys = pl.DataFrame({"doc_id": np.arange(len(cells))})
        value = cells.reshape(-1)[cast].astype(np.int32)
        voters = tuple(map(Source, sources))
        return cls(keys, row, source, value, voters, names, Hierarchy(names), names)

    @classmethod
    def from_table(
        cls, frame: Any, *, crowd: bool = False, labels: Iterable[str] | None = None
    ) -> Votes:
        """Read a DataFrame with the key columns of any task, `source` and `label`.

        With `crowd=True` each source is a worker. A row without a label abstains.
        """
        columns = list(map(str, getattr(frame, "columns", [])))
        missing = [name for name in ("doc_id", "source", "label") if name not in columns]
        if missing:
            raise InputError(
                f"A table of votes needs the columns doc_id, source and label; this one lacks "
                f"{' and '.join(missing)}. Its columns are {', '.join(columns) or 'none'}."
            )
        key = max((names for names in KEY_COLUMNS.values() if {*names} <= {*columns}), key=len)
        for task in ("pairs", "mentions"):
            lacking = [name for name in KEY_COLUMNS[task] if name not in columns]
            if 0 < len(lacking) < len(KEY_COLUMNS[task]) - 1 and key != KEY_COLUMNS["pairs"]:
                raise InputError(
                    f"These votes have some key columns of {task}, and lack "
                    f"{' and '.join(lacking)}. Add what is missing, or drop the other offsets."
                )
        try:
            table = pl.DataFrame(frame[[*key, "source", "label"]])
        except (ValueError, TypeError) as error:
            raise InputError(f"A column of the votes mixes types ({error}). Give it one.") from None
        for name in [*key, "source"]:
            if table[name].has_nulls():
                at = table[name].is_null().arg_max()
                raise InputError(f"Row {at} of the votes has no {name}. Fill it in or drop it.")
        row, keys = factorise(table.select(pl.struct(key)).to_series())
        table = table.with_columns(row=row).drop_nulls("label")
        if table["label"].dtype.is_float() and (table["label"] % 1 == 0).all():
            table = table.cast({"label": pl.Int64})  # pandas makes floats of integers with gaps
        source, names = factorise(table["source"].cast(pl.String))
        value, values = factorise(table["label"].cast(pl.String))
        if labels is None:
            labels = [label for vote in values for label in parse_vote(vote)[1]]
        hierarchy = Hierarchy(labels)
        return cls(
            keys.struct.unnest(),
            table["row"].to_numpy(),
            source,
            value,
            tuple(Source(name, "worker" if crowd else "function") for name in names),
            tuple(hierarchy.resolve_vote(vote, "The table votes for") for vote in values),
            hierarchy,
        )

    @classmethod
    def concat(cls, parts: Sequence[Votes]) -> Votes:
        """Join the votes on different candidates. Sources and values are matched by name."""
        sources = {s: n for n, s in enumerate(dict.fromkeys(s for p in parts for s in p.sources))}
        values = {v: n for n, v in enumerate(dict.fromkeys(v for p in parts for v in p.values))}
        shifts = np.cumsum([0, *map(len, parts)], dtype=np.int32)
        bags = [part.bags for part in parts if part.bags is not None]

        def renumbered(numbers: dict[Any, int], names: tuple[Any, ...], old: Array) -> Array:
            return np.array([numbers[name] for name in names], np.int32)[old]

        return replace(
            parts[0],
            keys=pl.concat([part.keys for part in parts]),
            row=np.concatenate([p.row + shift for p, shift in zip(parts, shifts, strict=False)]),
            source=np.concatenate([renumbered(sources, p.sources, p.source) for p in parts]),
            value=np.concatenate([renumbered(values, p.values, p.value) for p in parts]),
            sources=tuple(sources),
            values=tuple(values),
            bags=np.concatenate(bags) if len(bags) == len(parts) else None,
        )

    def __len__(self) -> int:
        """The number of candidates, with a vote or without."""
        return len(self.keys)

    def __repr__(self) -> str:
        return (
            f"Votes({len(self.row):,} votes by {len(self.sources):,} sources "
            f"on {len(self):,} candidates)"
        )

    def take(self, rows: Array) -> Votes:
        """Keep these distinct candidates, in this order."""
        new_row = np.full(len(self), -1, np.int32)
        new_row[rows] = np.arange(len(rows))
        bags = None if self.bags is None else self.bags[rows]
        moved = replace(self, keys=self.keys[rows], row=new_row[self.row], bags=bags)
        return moved.where(moved.row >= 0)

    def where(self, keep: Array) -> Votes:
        """Keep every candidate, and the votes that `keep` marks."""
        return replace(self, row=self.row[keep], source=self.source[keep], value=self.value[keep])

    @cached_property
    def voted(self) -> Array:
        """For each candidate, whether it has a vote."""
        return np.bincount(self.row, minlength=len(self)) > 0

    @cached_property
    def share(self) -> Array:
        """Each vote's weight: a source's repeated answers on one candidate share one vote."""
        pair = self.row.astype(np.int64) * len(self.sources) + self.source
        if (pair[1:] > pair[:-1]).all():
            return np.ones(len(pair), np.float32)
        _, which, repeats = np.unique(pair, return_inverse=True, return_counts=True)
        return (1 / repeats[which]).astype(np.float32)

    def to_frame(self) -> pl.DataFrame:
        names = pl.Series([source.name for source in self.sources], dtype=pl.String)
        values = pl.Series(self.values, dtype=pl.String)
        order = np.lexsort([self.source, self.row])
        return self.keys[self.row[order]].with_columns(
            source=names.gather(self.source[order]), label=values.gather(self.value[order])
        )

    def to_table(self) -> pd.DataFrame:
        """One row a vote: the key columns, `source` and `label`."""
        return self.to_frame().to_pandas()

    def to_matrix(self, labels: Sequence[str] | None = None) -> Array:
        """Snorkel's matrix, whose columns follow `sources` and whose numbers follow `labels`.

        `labels` defaults to the project's, in the order in which they were declared, then `NONE`.
        A matrix has no room for sets: `one_of`, `all_of` and `not_` votes, and a worker's
        contradictory answers, become abstentions.
        """
        if labels is None:
            labels = self.matrix_labels or self.hierarchy.names
        numbers = {name: n for n, name in enumerate(dict.fromkeys([*labels, NONE]))}
        used = [self.values[value] for value in np.unique(self.value)]
        if left_out := [vote for vote in used if vote in self.hierarchy.index.keys() - numbers]:
            raise InputError(f"There are votes for {left_out[0]!r}. Add it to labels=.")
        cells = np.array([numbers.get(vote, -1) for vote in self.values], np.int64)[self.value]
        matrix = np.full((len(self), len(self.sources)), -1, np.int64)
        matrix[self.row, self.source] = cells
        disputed = matrix[self.row, self.source] != cells
        matrix[self.row[disputed], self.source[disputed]] = -1
        return matrix
