"""What functions that read a file, a folder or a glob have in common."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weaklab.core.errors import UnknownLabelError
from weaklab.core.labels import format_vote, parse_vote, path_to
from weaklab.core.wording import counted
from weaklab.corpus.locations import files_at
from weaklab.functions.base import Scope

if TYPE_CHECKING:
    from collections import Counter

    import polars as pl

    from weaklab.corpus.tables import Table


def file_ingredients(
    scope: Scope, source: Any, labels: Any, suffixes: Collection[str]
) -> list[Any]:
    """Each file by itself, so that a fingerprint notices one that is edited, added or removed."""
    source = scope.locate(source)
    return [scope.locate(labels), files_at(source, suffixes) if isinstance(source, Path) else []]


class TypeMapping:
    """From a file's own types to votes. `labels` is a mapping, a table, or None.

    A type that is a label needs no entry. Any other is an error if there is no mapping at all.
    """

    def __init__(self, labels: Any, scope: Scope) -> None:
        self._hierarchy, self._is_strict = scope.hierarchy, labels is None
        self._votes: dict[str, str | None] = {}
        if isinstance(labels, Mapping):
            resolve = scope.hierarchy.resolve_vote
            for kind, vote in labels.items():
                self._votes[str(kind)] = vote and resolve(str(vote), f"labels= maps {kind!r} to")
        elif labels is not None:
            from weaklab.corpus.tables import read_table

            table = read_table(scope.locate(labels), {"type": ["from"], "label": ["to"]})
            table.require("type")
            votes = table.votes("label", scope.hierarchy)
            self._votes = dict(zip(table.frame["type"], votes, strict=True))

    def knows(self, kind: str) -> bool:
        return kind in self._votes or self._as_label(kind) is not None

    def is_dropped(self, kind: str) -> bool:
        """The user mapped it to nothing, so it is no news that it is left out."""
        return self._votes.get(kind, "") is None

    def vote(self, kind: str, where: str) -> str | None:
        """`where` opens the error's sentence. A path falls back on its nearest known ancestor."""
        for step in path_to(kind)[::-1][: 1 if self._is_strict else None]:
            if step in self._votes:
                return self._votes[step]
            if label := self._as_label(step):
                return label
        how, members = parse_vote(kind)
        if self._is_strict:
            try:
                return self._hierarchy.resolve_vote(kind, where)
            except UnknownLabelError as error:
                raise UnknownLabelError(
                    f"{error} To map the file's own to yours, give labels=."
                ) from None
        votes = [self.vote(member, where) for member in members if member != kind]
        labels = [label for vote in votes if vote for label in parse_vote(vote)[1]]
        return format_vote(how, labels) if labels else None

    def votes(self, table: Table, column: str, unmapped: Counter[str]) -> pl.Series:
        """The vote for each cell of a column. Those that have none are counted in `unmapped`."""
        import polars as pl

        cells, firsts = table.frame[column], table.firsts(column).items()
        votes = {x: self.vote(x, f"{table.where(row)} has the {column}") for x, row in firsts}
        if lost := [kind for kind in votes if not votes[kind] and not self.is_dropped(kind)]:
            unmapped.update(
                dict(cells.filter(cells.is_in(lost)).value_counts().sort(column).rows())
            )
        return cells.replace_strict(votes, return_dtype=pl.String) if votes else cells

    def _as_label(self, kind: str) -> str | None:
        with suppress(UnknownLabelError):
            return self._hierarchy.resolve_vote(kind, "")
        return None


def unmapped_note(counts: Counter[str], noun: str) -> list[str]:
    if not counts:
        return []
    commonest = ", ".join(f"{kind!r} ({number:,})" for kind, number in counts.most_common(3))
    rows, kinds = counted(counts.total(), noun), counted(len(counts), "unmapped type")
    return [f"left out {rows} of {kinds}, such as {commonest}."]
