"""Votes that were cast elsewhere: by a crowd, or by another program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weaklab.corpus.locations import files_at
from weaklab.functions.base import LabelingFunction, Scope
from weaklab.functions.from_files import file_ingredients

if TYPE_CHECKING:
    import polars as pl

    from weaklab.functions.vote_rows import VoteRows

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".json", ".jsonl", ".ndjson", ".zip")


@dataclass(eq=False, repr=False)
class VoteTable(LabelingFunction):
    source: Any
    labels: Any = None
    columns: Mapping[str, str] | None = None

    is_table = True

    @property
    def proposes(self) -> bool:
        return True

    def ingredients(self) -> list[Any]:
        files = file_ingredients(self.scope, self.source, self.labels, SUFFIXES)
        return [*super().ingredients(), *files]

    def prepare(self) -> None:
        _ = self.rows

    def notes(self) -> list[str]:
        return self.rows.notes

    @cached_property
    def rows(self) -> VoteRows:
        from weaklab.functions.vote_rows import read_votes

        return read_votes(self)

    def source_names(self) -> list[str]:
        return self.rows.names

    def rows_outside(self, ids: pl.Series) -> int:
        """A reading counts as a row only where it is all that the worker left."""
        votes = self.rows.votes
        parts = votes, self.rows.seen.join(votes, ["doc_id", "source"], "anti")
        return sum(int((~part["doc_id"].is_in(ids.implode())).sum()) for part in parts)

    def run(self, subject: Any) -> pl.DataFrame:
        from weaklab.functions.vote_placing import placed_votes

        return placed_votes(self, subject)


@dataclass(eq=False, repr=False)
class Crowd(VoteTable):
    complete: bool | None = None

    source_kind = "worker"

    def bind(self, name: str, scope: Scope) -> Sequence[LabelingFunction]:
        """What workers left unmarked can only be known once every candidate has been proposed."""
        from weaklab.functions.tools.detection import is_from_tool

        bound, source = list(super().bind(name, scope)), scope.locate(self.source)
        parts = files_at(source, SUFFIXES) if isinstance(source, Path) else [source]
        if scope.task == "texts" or self.complete is False:
            return bound
        if self.complete or any(map(is_from_tool, parts)):
            values = {field.name: getattr(bound[0], field.name) for field in fields(self)}
            values["name"] = f"{name}:unmarked"
            bound.append(Unmarked(**values))
        return bound


@dataclass(eq=False, repr=False)
class Unmarked(Crowd):
    """Each worker's `NONE` on the candidates that they saw and did not mark."""

    @property
    def proposes(self) -> bool:
        return False

    def notes(self) -> list[str]:
        return []

    def rows_outside(self, ids: pl.Series) -> int:
        return 0

    def run(self, subject: Any) -> pl.DataFrame:
        from weaklab.functions.vote_placing import unmarked_votes

        return unmarked_votes(self, subject)


def vote_table(
    source: Any,
    *,
    labels: Any = None,
    columns: Mapping[str, str] | None = None,
    name: str | None = None,
) -> VoteTable:
    """Votes from a table with the key columns, `source` and `label`, or from a WRENCH folder.

    `labels` maps its own to the project's, and `columns` names unusual columns.
    """
    return VoteTable(source, labels, columns, name=name)


def crowd(
    source: Any,
    *,
    labels: Any = None,
    columns: Mapping[str, str] | None = None,
    complete: bool | None = None,
    name: str | None = None,
) -> Crowd:
    """Crowd answers, with a source for each worker.

    `source` is a table with the key columns, `worker` and `label`, or an export of MTurk, Toloka,
    Label Studio, Prodigy or doccano; or a folder or glob of those. `labels` maps its labels to the
    project's. `columns` names unusual fields, like `{"label": "Answer.sentiment"}`.

    `complete` says whether workers marked every mention of the documents that they saw, so that
    the other candidates get their `NONE`. By default they did in a tool's span-marking task.
    """
    return Crowd(source, labels, columns, complete, name=name)
