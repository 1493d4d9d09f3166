"""Trying functions out in memory, beside the project's own, without storing anything."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from weaklab.apply.discovery import Definition
from weaklab.apply.plan import Plan
from weaklab.core.arrays import Array
from weaklab.core.errors import InputError, did_you_mean
from weaklab.stages.apply import ApplyToShard
from weaklab.stages.excerpt import excerpt, in_memory
from weaklab.stages.freshness import Comparison, stored_functions
from weaklab.stages.gold import require_known_gold
from weaklab.stages.sights import Sight, has_current_labels
from weaklab.stages.sources import sources_of
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace

# Drafts, or the name of one of the project's functions or sources.
Subject = Sequence[Definition] | str


class Trial:
    """Stored votes are used wherever they are current, and every other function runs afresh.

    `sources` names the subject's own, and `is_known` says whether its votes are stored already.
    """

    def __init__(self, workspace: Workspace, subject: Subject, *, is_thrifty: bool = True) -> None:
        workspace.require_documents()
        require_known_gold(workspace)
        plan = workspace.plan()
        self._comparison = comparison = Comparison(workspace, plan)
        self._is_labelled = has_current_labels(workspace) and not comparison.all_reasons()
        if isinstance(subject, str):
            self.name, names = subject, {subject}
            if subject in plan.broken:
                raise plan.broken[subject]
        else:
            self.name = ", ".join(draft.name for draft in subject)
            plan, names = _with_drafts(plan, subject)
            self._comparison = Comparison(workspace, plan)
        for function in plan.functions.values():
            function.is_on_trial = is_thrifty
        before = stored_functions(workspace.manifest)
        self._functions = self._described(plan, names, before)
        by_pair = sources_of(self._functions)
        self.sources = {s.name for (f, _), s in by_pair.items() if names & {f, s.name}}
        self._own = names | {f for (f, _), s in by_pair.items() if s.name in self.sources}
        if not self.sources and not names & {*plan.functions}:
            known = [*plan.functions, *(source.name for source in by_pair.values())]
            hint = did_you_mean(self.name, known, "`summary` lists them.")
            raise InputError(f"No function or source is called {self.name!r}. {hint}")
        self.is_known = bool(self._own & before.keys())
        self._apply = ApplyToShard(self._comparison, names & {*plan.functions})
        for name in names & plan.broken.keys():
            raise plan.broken[name]

    def _described(self, plan: Plan, own: set[str], before: dict[str, Any]) -> dict[str, Any]:
        """Each function as a shard's record has it. Another table that is faulty has no sources."""
        functions: dict[str, Any] = plan.functions
        described: dict[str, Any] = {name: {"kind": f.source_kind} for name, f in functions.items()}
        for name in (name for name in functions if functions[name].is_table):
            key = self._comparison.keys[name]
            try:
                is_same = key and before.get(name, {}).get("key") == key
                sources = before[name]["sources"] if is_same else functions[name].source_names()
            except InputError:
                if name in own:
                    raise
                sources = []
            described[name]["sources"] = sources
        return described

    def run(self, whole: StoredShard, is_chosen: Array | None = None) -> Sight:
        """On the chosen documents of a shard that is `in_memory`, or on all of them."""
        stored = whole if is_chosen is None or is_chosen.all() else excerpt(whole, is_chosen)
        has_votes = self._comparison.has_votes(stored.entry)
        unchanged = self._comparison.unchanged(stored.entry)
        stored = stored.fresh()
        if self._comparison.reasons(stored.entry):
            stored.entry, log = self._apply((stored, unchanged, has_votes))
            for name in self._own & log.failures.keys():
                raise log.failures[name]
        stored.function_set = {"functions": self._functions}
        return Sight(stored, whole if self._is_labelled else None)

    def run_all(self, handle: StoredShard) -> Sight:
        return self.run(in_memory(handle))

    def own_votes(self, sight: Sight) -> Array:
        """Mark the subject's votes among all."""
        is_own = np.array([source.name in self.sources for source in sight.votes.sources], bool)
        return is_own[sight.votes.source]


def _with_drafts(plan: Plan, drafts: Sequence[Definition]) -> tuple[Plan, set[str]]:
    new = Plan.of_definitions(plan.scope, drafts, plan.imports)
    for error in new.broken.values():
        raise error
    both = Plan(
        plan.scope, plan.imports, plan.functions | new.functions, plan.files | new.files, {}
    )
    both.fingerprints = plan.fingerprints | new.fingerprints
    return both, set(new.functions)
