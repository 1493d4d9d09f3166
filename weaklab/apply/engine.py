"""Applying functions to one shard: propose candidates, then vote on those not seen yet."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from weaklab.apply.file_watch import Reads, watching_files
from weaklab.apply.plan import Plan
from weaklab.apply.user_code import ONE_AT_A_TIME
from weaklab.core.candidates import Candidates
from weaklab.core.errors import StoreError, WeaklabError
from weaklab.core.pairs import candidates_at
from weaklab.core.shard import Shard
from weaklab.core.tasks import place_columns
from weaklab.corpus.pairing import open_places
from weaklab.functions.base import Pass
from weaklab.functions.python import PythonFunction

CAST_SCHEMA = {"row": pl.Int32, "function": pl.String, "source": pl.String, "label": pl.String}


@dataclass(frozen=True)
class Cast:
    """Candidates, and the `votes` on them in the columns of `CAST_SCHEMA`."""

    candidates: Candidates
    votes: pl.DataFrame


@dataclass
class Log:
    """What happened besides votes. `left_out` counts a table's rows by function and reason."""

    failures: dict[str, WeaklabError] = field(default_factory=dict)
    reads: Reads = field(default_factory=dict)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)


class Engine:
    """Runs a plan shard by shard, and keeps what it compiled between shards."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._proposers = [name for name, function in plan.functions.items() if function.proposes]
        self._voters = [name for name, function in plan.functions.items() if not function.proposes]
        self._passes: dict[tuple[str, ...], Pass] = {}
        self._faults: dict[str, WeaklabError | None] = {**plan.broken}
        self._setting_up = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Plan]]:
        return type(self), (self.plan,)

    def run(
        self,
        shard: Shard,
        found: pl.DataFrame | None,
        earlier: Cast | None = None,
        unchanged: Collection[str] = (),
    ) -> tuple[Cast, Log]:
        """`found` has the places of candidates whatever the functions say; None keeps those of
        `earlier`. The `unchanged` functions keep their `earlier` votes.
        """
        log = Log()
        if earlier:
            earlier = Cast(earlier.candidates, earlier.votes.filter(_is_by(unchanged)))
        matches = self._run([name for name in self._proposers if name not in unchanged], shard, log)
        candidates = self._propose(shard, found, earlier, matches)
        parts = [self._place(part, candidates, log) for part in matches]
        parts += self._run(
            [name for name in self._voters if name not in unchanged], candidates, log
        )
        if earlier:
            parts += self._carry_over(earlier, candidates, unchanged, log)
        votes = pl.concat([pl.DataFrame(schema=CAST_SCHEMA), *parts])
        candidates.subjects = None
        return Cast(candidates, votes.filter(~_is_by(log.failures))), log

    def _carry_over(
        self, earlier: Cast, candidates: Candidates, unchanged: Collection[str], log: Log
    ) -> list[pl.DataFrame]:
        """Move the kept votes to their new rows, and ask their functions about the unseen ones."""
        if candidates is earlier.candidates:
            return [earlier.votes]
        new_row = candidates.rows_of(earlier.candidates.table).astype(np.int32)
        stays = np.flatnonzero(new_row >= 0)
        same_type = earlier.candidates.types[stays].eq_missing(candidates.types[new_row[stays]])
        is_seen = np.zeros(len(candidates), bool)
        is_seen[new_row[stays]] = same_type.to_numpy()
        kept = earlier.votes.with_columns(row=new_row[earlier.votes["row"].to_numpy()])
        kept = kept.filter(pl.col("row") >= 0)
        kept = kept.filter(_is_by(self._proposers) | pl.Series(is_seen[kept["row"].to_numpy()]))
        unseen = np.flatnonzero(~is_seen).astype(np.int32)
        names = [name for name in self._voters if name in unchanged]
        parts = self._run(names, candidates.take(unseen), log)
        return [kept, *(part.with_columns(row=unseen[part["row"].to_numpy()]) for part in parts)]

    def _propose(
        self,
        shard: Shard,
        found: pl.DataFrame | None,
        earlier: Cast | None,
        matches: list[pl.DataFrame],
    ) -> Candidates:
        """The candidates, with the column `found` marking those that no function had to propose."""
        task = self.plan.scope.task
        if task == "texts":
            return (
                earlier.candidates if earlier and found is None else Candidates.of_documents(shard)
            )
        columns = place_columns(task)
        proposed = [open_places(shard, task, m.drop_nulls("label")[columns]) for m in matches]
        if earlier:
            table = earlier.candidates.table
            is_wanted = np.zeros(len(table), bool)
            is_wanted[earlier.votes.filter(_is_by(self._proposers))["row"].to_numpy()] = True
            if found is None:
                is_wanted |= table["found"].to_numpy()
                if is_wanted.all() and not any(map(len, proposed)):
                    return earlier.candidates
                found = table.filter("found")
            proposed.append(open_places(shard, task, table.filter(is_wanted)[columns]))
        assert found is not None
        candidates = candidates_at(shard, task, pl.concat([found, *proposed], how="diagonal"))
        is_found = np.ones(len(candidates), bool)
        if any(map(len, proposed)):
            is_found = np.bincount(candidates.rows_of(found), minlength=len(candidates)) > 0
        candidates.table = candidates.table.with_columns(found=is_found)
        return candidates

    def _place(self, matches: pl.DataFrame, candidates: Candidates, log: Log) -> pl.DataFrame:
        """Turn matches into votes on the candidates that they are, or in a text, lie in."""
        is_texts, shard = candidates.task == "texts", candidates.shard
        row = shard.doc_at(matches["start"].to_numpy()) if is_texts else candidates.rows_of(matches)
        votes = matches.with_columns(row=pl.Series(row, dtype=pl.Int32)).select(*CAST_SCHEMA)
        placed = votes.filter(pl.col("row") >= 0).drop_nulls("label")
        if not len(votes) or not self.plan.functions[name := votes["function"][0]].is_table:
            return placed.unique(maintain_order=True) if is_texts else placed
        foreign = votes["label"].null_count()
        log.left_out[name, "made for another text with the same id"] += foreign
        unplaced = len(votes) - len(placed) - foreign
        noun = "pairs" if candidates.task == "pairs" else "spans"
        log.left_out[name, f"on {noun} that their document does not list"] += unplaced
        return placed

    def _run(self, names: list[str], subject: Any, log: Log) -> list[pl.DataFrame]:
        """Run each pass. One that fails is recorded, and stops no other."""
        if not len(subject):
            return []
        groups: dict[object, list[str]] = {}
        with self._setting_up:
            for name in names:
                if error := self._prepare(name):
                    log.failures[name] = error
                else:
                    groups.setdefault(self.plan.functions[name].pass_key(), []).append(name)
        parts = []
        for is_saved in (True, False):
            passes = [g for g in groups.values() if bool(self.plan.files[g[0]]) == is_saved]
            with ExitStack() as setting:
                if any(isinstance(self.plan.functions[g[0]], PythonFunction) for g in passes):
                    setting.enter_context(self.plan.imports.active() if is_saved else ONE_AT_A_TIME)
                    setting.enter_context(watching_files(log.reads, self.plan.scope.folder))
                parts += [self._run_pass(tuple(group), subject, log) for group in passes]
        return [part for part in parts if part is not None]

    def _run_pass(self, names: tuple[str, ...], subject: Any, log: Log) -> pl.DataFrame | None:
        try:
            with self._setting_up:
                if names not in self._passes:
                    functions = [self.plan.functions[name] for name in names]
                    self._passes[names] = type(functions[0]).compile(functions)
            return self._passes[names](subject)
        except StoreError:
            raise
        except WeaklabError as error:
            log.failures |= dict.fromkeys(names, error)
            return None

    def _prepare(self, name: str) -> WeaklabError | None:
        if name not in self._faults:
            try:
                self.plan.functions[name].prepare()
                self._faults[name] = None
            except WeaklabError as error:
                self._faults[name] = error
        return self._faults[name]


def _is_by(functions: Collection[str]) -> pl.Expr:
    return pl.col("function").is_in(pl.Series(list(functions), dtype=pl.String).implode())
