"""Reading votes from tables, WRENCH folders and the exports of annotation tools."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from weaklab.core.digests import text_digest
from weaklab.core.errors import reading_structure
from weaklab.core.labels import NONE
from weaklab.core.pairs import COVER
from weaklab.core.tasks import KEY_COLUMNS, place_columns
from weaklab.core.wording import counted
from weaklab.corpus.columns import KEY_ALIASES
from weaklab.corpus.formats.wrench import Wrench, is_wrench
from weaklab.corpus.locations import require_files
from weaklab.corpus.tables import Table, read_table
from weaklab.functions.from_files import TypeMapping, unmapped_note
from weaklab.functions.origins import stored_texts
from weaklab.functions.tools.answers import Answers
from weaklab.functions.tools.detection import WORKER_ALIASES, is_from_tool, submissions
from weaklab.functions.tools.platforms import NO_ANSWER
from weaklab.functions.vote_tables import SUFFIXES, Crowd, VoteTable

_COLUMNS = {
    "source": [*WORKER_ALIASES, "function", "lf"],
    "label": ["answer", "vote", "type", "relation"],
}

# A pair's `start` and `end` cover both arguments.
OFFSETS = [*place_columns("mentions"), *place_columns("pairs")]
# "#" is a row's place in words. `text` quotes the candidate; `shown` is all that a worker saw.
_SCHEMA = {
    **dict.fromkeys(["#", "doc_id"], pl.String),
    **dict.fromkeys(OFFSETS, pl.Int64),
    **dict.fromkeys(["source", "label", "text", "shown"], pl.String),
}


@dataclass(frozen=True)
class VoteRows:
    """Sorted by document. `seen` has a row for each text that a worker searched for mentions."""

    votes: pl.DataFrame
    seen: pl.DataFrame
    names: list[str]
    notes: list[str]


def read_votes(function: VoteTable) -> VoteRows:
    scope, source = function.scope, function.scope.locate(function.source)
    reader = _Reader(function, TypeMapping(function.labels, scope))
    if isinstance(source, Path) and is_wrench(source):
        parts = [reader.wrench(source)]
    else:
        files = require_files(source, SUFFIXES) if isinstance(source, Path) else [source]
        is_tool = [isinstance(function, Crowd) and is_from_tool(file) for file in files]
        parts = [reader.table(file) for file, tool in zip(files, is_tool, strict=True) if not tool]
        parts.append(reader.tools([f for f, tool in zip(files, is_tool, strict=True) if tool]))
    rows = pl.concat([pl.DataFrame(schema=_SCHEMA), *parts], how="diagonal")
    rows = rows.with_columns(**COVER) if scope.task == "pairs" else rows.drop(OFFSETS[2:])
    rows = rows.unique(rows.drop("#", "text").columns, keep="first", maintain_order=True)
    rows = rows.sort("doc_id", maintain_order=True).rechunk()
    notes = reader.notes + unmapped_note(reader.unmapped, "row")
    if rows.is_empty() and not notes:
        notes.append("it holds no votes.")
    seen, names = rows.filter(pl.col("label").is_null()), rows["source"].unique().sort().to_list()
    return VoteRows(rows.drop_nulls("label"), seen, names, notes)


class _Reader:
    def __init__(self, function: VoteTable, mapping: TypeMapping) -> None:
        self._function, self._mapping, self._task = function, mapping, function.scope.task
        self._complete = function.complete if isinstance(function, Crowd) else False
        self.notes: list[str] = []
        self.unmapped: Counter[str] = Counter()

    def table(self, source: Any) -> pl.DataFrame:
        keys, given = KEY_COLUMNS[self._task], self._function.columns or {}
        choices = {"source" if name == "worker" else name: own for name, own in given.items()}
        required = {name: KEY_ALIASES[name] for name in keys} | _COLUMNS
        table = read_table(source, required, {"text": [], "status": []}, choices)
        is_void = pl.col("status").str.to_lowercase().is_in(NO_ANSWER).fill_null(False)
        table = self._without(table, is_void, "of rejected or unfinished work")
        seen = table.frame.clear()
        if self._complete and self._task != "texts":
            table.require("doc_id", "source")
            seen = table.frame.unique(["doc_id", "source"], maintain_order=True)
            says_nothing = pl.col(keys[1]).is_null() & (pl.col("label").fill_null(NONE) == NONE)
            table = replace(table, frame=table.frame.filter(~says_nothing))
        table = self._without(table, pl.col("label").is_null(), "without a label")
        table.require(*keys, "source")
        place = pl.col("#")
        if table.frame["#"].dtype != pl.String:
            place = (pl.lit(f"{table.origin}, {table.unit} ") + place.cast(pl.String)).alias("#")
        votes = table.frame.with_columns(place, *map(table.integers, keys[1:]), self._labels(table))
        # A mark that could not be mapped must not turn into a vote that there was none.
        seen = seen.join(votes.filter(pl.col("label").is_null()), ["doc_id", "source"], "anti")
        parts = [votes.drop_nulls("label").drop("status"), seen.select(place, "doc_id", "source")]
        return pl.concat(parts, how="diagonal")

    def _without(self, table: Table, condition: pl.Expr, why: str) -> Table:
        kept = table.frame.filter(~condition)
        if lost := len(table.frame) - len(kept):
            self.notes.append(f"left out {counted(lost, 'row')} {why}.")
        return replace(table, frame=kept)

    def _labels(self, table: Table) -> pl.Series:
        return self._mapping.votes(table, "label", self.unmapped)

    def wrench(self, path: Path) -> pl.DataFrame:
        names = ["#", "doc_id", *place_columns(self._task), "source", "label"]
        votes = list(Wrench(path).votes(self._task))
        frame = pl.DataFrame(votes, {name: _SCHEMA[name] for name in names}, orient="row")
        table = Table(frame, str(path), "")
        table.require(*KEY_COLUMNS[self._task])
        return table.frame.with_columns(self._labels(table)).drop_nulls("label")

    def tools(self, files: list[Any]) -> pl.DataFrame:
        """A task without an id belongs to the documents that have its text."""
        answers, columns = (
            Answers(self._task, self._mapping, self._complete),
            self._function.columns,
        )
        given = chain.from_iterable(submissions(file, columns or {}) for file in files)
        records = list(answers.rows(given))
        with reading_structure(
            f"{self._function.name} has answers that are no text", "Export them again."
        ):
            rows = pl.DataFrame(records, _SCHEMA)
        self.notes += answers.notes()
        if not rows["doc_id"].has_nulls():
            return rows
        digests = pl.Series([text_digest(text or "") for text in rows["shown"]])
        rows = rows.with_columns(digest=pl.when(pl.col("doc_id").is_null()).then(digests))
        texts = stored_texts(self._function.scope.folder)
        rows = rows.join(
            texts, left_on="digest", right_on="text", how="left", maintain_order="left"
        )
        return rows.with_columns(doc_id=pl.coalesce("doc_id", "id", pl.lit(""))).select(*_SCHEMA)
