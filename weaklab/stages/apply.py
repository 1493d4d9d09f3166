"""Bringing the votes up to date: only what changed runs, shard by shard."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import Any

import polars as pl

from weaklab.apply.engine import Cast, Engine, Log
from weaklab.apply.file_watch import outputs
from weaklab.apply.plan import Plan
from weaklab.apply.user_code import FUNCTIONS_FOLDER
from weaklab.core.arrays import positions_in
from weaklab.core.digests import digest
from weaklab.core.errors import FunctionError, InputError, StageError, WeaklabError, did_you_mean
from weaklab.core.finder import Finders
from weaklab.core.labels import parse_vote
from weaklab.core.tasks import place_columns
from weaklab.core.wording import counted
from weaklab.corpus.finders import find_places
from weaklab.corpus.pairing import open_places, untyped_notes
from weaklab.functions.arguments import require_known_type
from weaklab.functions.python import PythonFunction
from weaklab.stages.freshness import (
    Comparison,
    candidates_key,
    has_candidates,
    in_words,
    stored_functions,
)
from weaklab.stages.index import read_index
from weaklab.stages.learning import forget_unused, project_finders, teach
from weaklab.stages.reports import Applied
from weaklab.stages.stored import StoredShard
from weaklab.stages.tokenise import ensure_tokens
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import ShardEntry

logger = logging.getLogger("weaklab")


class ApplyToShard:
    def __init__(self, comparison: Comparison, changed: set[str]) -> None:
        workspace, plan = comparison.workspace, comparison.plan
        self._finders, self._finders_key = project_finders(workspace), comparison.finders
        teach(workspace, plan)
        self.functions, self._engine = plan.functions, Engine(plan)
        self.releases_gil = all(plan.functions[name].releases_gil for name in changed)

    def __call__(self, job: tuple[StoredShard, set[str], bool]) -> tuple[ShardEntry, Log]:
        handle, unchanged, has_votes = job
        stored = handle.fresh()
        earlier = stored.cast() if has_votes else None
        is_found = earlier and has_candidates(stored.entry, stored.settings, self._finders_key)
        found = None if is_found else _found(stored, self._finders)
        if earlier:
            unchanged = unchanged - _voting_for_lost_labels(earlier, stored)
        cast, log = self._engine.run(stored.shard, found, earlier, unchanged)
        stored.write_cast(cast, candidates_key(stored.entry, stored.settings))
        stored.entry.keys["finders"] = self._finders_key
        return stored.entry, log


def _found(stored: StoredShard, finders: Finders) -> pl.DataFrame:
    """What the finders find, and the gold that may be learnt from."""
    if (task := stored.settings.task) == "texts":
        return pl.DataFrame()
    shard, gold = stored.shard, stored.usable_gold().drop_nulls("label")
    shift = shard.doc_start[positions_in(gold["doc_id"], shard.documents["id"])]
    places = gold.select((pl.col(place_columns(task)) + shift).cast(pl.Int32))
    parts = [find_places(shard, stored.settings, finders), open_places(shard, task, places)]
    return pl.concat(parts, how="diagonal")


def _voting_for_lost_labels(earlier: Cast, stored: StoredShard) -> set[str]:
    labels = stored.settings.hierarchy.index.keys()
    lost = [vote for vote in earlier.votes["label"].unique() if {*parse_vote(vote)[1]} - labels]
    return set(earlier.votes.filter(pl.col("label").is_in(lost))["function"]) if lost else set()


def apply(workspace: Workspace, plan: Plan | None = None) -> Applied:
    """Raises the first failure once every other function's votes are stored."""
    workspace.require_documents()
    with workspace.store.writing():
        plan = plan or workspace.plan()
        if not plan.functions and not plan.broken and not workspace.manifest.function_sets:
            logger.warning(
                "There are no labeling functions in %s yet.", workspace.folder / FUNCTIONS_FOLDER
            )
        ensure_tokens(workspace)
        if plan.scope.mention_types != workspace.scope().mention_types:
            plan = workspace.plan()  # another pipeline brought other types
        for wanted in chain(*workspace.settings.pair_types):
            require_known_type(wanted, plan.scope, "pair_types in weaklab.toml asks for the type")
        run = _Run(workspace, Comparison(workspace, plan))
        workspace.manifest.notes["apply"] = {}
        run.start()
    if run.failures:
        raise _first_failure(run.failures, workspace)
    manifest = workspace.manifest
    totals = manifest.total("candidates"), manifest.total("votes")
    # Where no document has spans, the check above has shown that something else gives types.
    raw = manifest.total("given") and manifest.total("documents") - manifest.total("given")
    notes = run.notes + untyped_notes(workspace.settings, raw)
    return Applied([n for n in plan.functions if n in run.ran], len(plan.functions), *totals, notes)


def _first_failure(failures: dict[str, WeaklabError], workspace: Workspace) -> WeaklabError:
    for name in failures:
        workspace.drafts.pop(name, None)  # or it would fail every later step too
    name, error = next(iter(failures.items()))
    others = [other for other in failures if other != name]
    also = f"These failed too: {in_words(others)}. " if others else ""
    gap = "\n" if "\n" in str(error) else " "
    return type(error)(f"{error}{gap}{also}The other functions' votes are kept.")


class _Run:
    def __init__(self, workspace: Workspace, comparison: Comparison) -> None:
        self.workspace, self.comparison = workspace, comparison
        self.plan, self.manifest = comparison.plan, workspace.manifest
        self.failures: dict[str, WeaklabError] = {}
        self.ran: set[str] = set()
        self.notes: list[str] = []
        self._before = stored_functions(self.manifest)
        self._recorded: dict[Any, str] = {}

    def start(self) -> None:
        comparison = self.comparison
        if lost := [name for name in comparison.lost_drafts() if name not in self.plan.functions]:
            self.notes.append(f"Dropped the votes of unsaved drafts: {', '.join(lost)}.")
        drafts = {name for name, file in self.plan.files.items() if file is None}
        # A draft that was saved keeps its votes, but every shard's record of it changes.
        was_saved = any(a.get("draft", False) != (n in drafts) for n, a in self._before.items())
        entries = [e for e in self.manifest.shards if was_saved or comparison.reasons(e)]
        jobs = [
            (stored, comparison.unchanged(entry), comparison.has_votes(entry))
            for stored, entry in zip(self.workspace.stored(entries), entries, strict=True)
        ]
        self._forget_changed_reads()
        left_out: Counter[tuple[str, str]] = Counter()
        self.ran = {
            name for _, unchanged, _ in jobs for name in self.plan.functions.keys() - unchanged
        }
        forget_unused(self.workspace, self.plan)
        task = ApplyToShard(comparison, self.ran)
        self.failures |= self.plan.broken
        results = self.workspace.map(task, jobs, "Applying")
        for (updated, log), entry in zip(results, entries, strict=True):
            self.failures = log.failures | self.failures
            left_out += log.left_out
            for code, files in log.reads.items():
                self.manifest.reads[code] = files | self.manifest.reads.get(code, {})
            updated.keys["votes"] = self._function_set(frozenset(log.failures | self.plan.broken))
            vars(entry).update(vars(updated))
            self.workspace.store.checkpoint()
        left_out += self._rows_for_absent_documents()
        self.notes += [
            f"{name}: left out {counted(n, 'row')} {why}." for (name, why), n in left_out.items()
        ]
        for name in sorted(self.ran - self.failures.keys()):
            self.notes += [f"{name}: {note}" for note in self.plan.functions[name].notes()]
        self._remember_drafts_as_they_are(drafts)

    def _forget_changed_reads(self) -> None:
        """In every shard at once, so that an interrupted run does not take old votes for new."""
        sets, rereading = self.manifest.function_sets, self.comparison.rereading
        for entry in self.manifest.shards if rereading else ():
            if (key := entry.keys.get("votes", "")) in sets:
                functions = {
                    name: about | {"key": None} if name in rereading else about
                    for name, about in sets[key]["functions"].items()
                }
                entry.keys["votes"] = digest(key, sorted(rereading))
                sets[entry.keys["votes"]] = sets[key] | {"functions": functions}
        for code in self.comparison.changed_code:
            del self.manifest.reads[code]

    def _function_set(self, failed: frozenset[str]) -> str:
        """Record which functions a shard's votes come from, and return that record's key."""
        case = failed, frozenset(outputs(self.manifest.reads))
        if self._recorded.get(case) not in self.manifest.function_sets:
            keys = self.comparison.current_keys()
            functions = {name: self._about(name, keys[name]) for name in keys if name not in failed}
            recorded = {"base": self.comparison.base, "labels": self.comparison.labels}
            self._recorded[case] = key = digest(recorded, list(functions.items()))
            self.manifest.function_sets[key] = recorded | {"functions": functions}
        return self._recorded[case]

    def _about(self, name: str, key: str | None) -> dict[str, Any]:
        function: Any = self.plan.functions[name]
        about: dict[str, Any] = {"key": key} | ({} if self.plan.files[name] else {"draft": True})
        if function.source_kind != "function":
            about["kind"] = function.source_kind
        if function.is_table:
            before = self._before.get(name, {})
            is_known = key and before.get("key") == key
            sources = before["sources"] if is_known else function.source_names()
            about["sources"] = sources
        return about

    def _rows_for_absent_documents(self) -> Counter[tuple[str, str]]:
        functions: dict[str, Any] = self.plan.functions
        names = [name for name in self.ran - self.failures.keys() if functions[name].is_table]
        ids = read_index(self.workspace)["id"] if names else None
        why = "for documents that are absent"
        return Counter({(name, why): functions[name].rows_outside(ids) for name in sorted(names)})

    def _remember_drafts_as_they_are(self, drafts: set[str]) -> None:
        keys, logs = self.comparison.current_keys(), outputs(self.manifest.reads)
        for name in drafts if self.ran else ():
            if isinstance(self.plan.functions[name], PythonFunction):
                before, after = self.plan.fingerprints[name], self.plan.fingerprint(name)
                if after.code and before.code != after.code and before.files == after.files:
                    self.workspace.same_fingerprints[after.key(logs)] = keys[name]


def require_votes(workspace: Workspace, *, despite_failures: bool = False) -> Plan:
    """Refresh votes that are out of date. A first `apply` is for the user to ask for."""
    workspace.require_documents()
    if "apply" not in workspace.manifest.notes:
        raise StageError("There are no votes yet. Run `weaklab apply` first.")
    plan = workspace.plan()
    comparison = Comparison(workspace, plan)
    lost = comparison.lost_drafts()
    if not (reasons := comparison.all_reasons(ignoring=lost)):
        return plan
    if lost:
        raise StageError(
            f"The votes are out of date ({in_words(reasons)}), and some come from unsaved drafts "
            f"({in_words(lost)}). Apply or save those again, or run `weaklab apply` to drop them."
        )
    logger.info("The votes are out of date (%s); applying.", in_words(reasons))
    try:
        for note in apply(workspace, plan).notes:
            logger.warning("%s", note)
    except (FunctionError, InputError) as error:
        if not despite_failures:
            raise
        logger.warning("%s", error)
    return plan


def discard_drafts(workspace: Workspace, names: Collection[str]) -> Applied:
    known = {*workspace.drafts, *Comparison(workspace, workspace.plan()).lost_drafts()}
    if unknown := sorted({*names} - known):
        hint = did_you_mean(unknown[0], known, "To drop a saved function, delete it from its file.")
        raise InputError(f"There is no draft called {unknown[0]!r}. {hint}")
    workspace.drafts = {
        name: draft for name, draft in workspace.drafts.items() if name not in names
    }
    return apply(workspace)
