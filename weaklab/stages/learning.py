"""Finders and functions that read the whole corpus before they propose or vote."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from weaklab.apply.plan import Plan
from weaklab.core.candidates import Candidates
from weaklab.core.errors import StoreError, WeaklabError
from weaklab.core.finder import Finder, Finders
from weaklab.core.pairs import candidates_at
from weaklab.core.progress import track
from weaklab.core.shard import Shard
from weaklab.corpus.finders import find_places
from weaklab.corpus.phrase_finder import PhraseFinder
from weaklab.discover.phrases import mine_phrases
from weaklab.functions.base import LabelingFunction
from weaklab.stages.excerpt import in_memory
from weaklab.stages.freshness import corpus_key, function_key
from weaklab.stages.sampling import learning_shards
from weaklab.stages.workspace import Workspace
from weaklab.store.state import State

_LEARNT = "learnt "  # with a function's name, a kind of artefact


def project_finders(workspace: Workspace) -> Finders:
    """The finders that the settings name, with phrases mined and models loaded."""
    settings = workspace.settings

    def mine() -> State:
        return mine_phrases(_shards(workspace, "Mining phrases")).to_state()

    def finder(name: str) -> str | Finder:
        if name == "phrases":
            return PhraseFinder.from_state(_kept(workspace, name, corpus_key(workspace), mine))
        if path := settings.finder_models(workspace.folder).get(name):
            from weaklab.models.finders import ModelFinder

            return ModelFinder.load(path)
        return name

    return [] if settings.task == "texts" else list(map(finder, settings.finders))


def learnt_function(workspace: Workspace, plan: Plan, name: str) -> LabelingFunction:
    """A function of the plan, with what it learns from the corpus as that is now."""
    function = plan.functions[name]

    def learn() -> State:
        return function.learn(_Corpus(workspace, project_finders(workspace), f"Learning {name}"))

    key = function_key(workspace, function, plan.fingerprints[name].key())
    return replace(function, learnt=_kept(workspace, _LEARNT + name, key, learn))


def teach(workspace: Workspace, plan: Plan) -> None:
    """Make a plan ready to run. A function that cannot learn is broken, and stops no other."""
    for name in [name for name, function in plan.functions.items() if function.learns]:
        try:
            plan.functions[name] = learnt_function(workspace, plan, name)
        except StoreError:
            raise
        except WeaklabError as error:
            plan.broken[name] = error


def forget_unused(workspace: Workspace, plan: Plan) -> None:
    used = {_LEARNT + name for name, function in plan.functions.items() if function.learns}
    for kind in {*workspace.manifest.files} - used - {*workspace.settings.finders}:
        if kind == "phrases" or kind.startswith(_LEARNT):
            workspace.manifest.forget(kind)


def _kept(workspace: Workspace, kind: str, key: str | None, learn: Callable[[], State]) -> State:
    """A trial stores nothing, so what it learns waits in memory for the next trial or `apply`."""
    manifest, blobs = workspace.manifest, workspace.store.blobs
    if key and manifest.has(kind, key):
        return blobs.read_state(manifest.files[kind])
    held_key, state = workspace.learnt.get(kind, (None, {}))
    if not key or key != held_key:
        state = learn()
    workspace.learnt[kind] = key, state
    if workspace.store.is_writing:
        manifest.record(kind, blobs.write_state("learnt", state), key or "")
    return state


def _shards(workspace: Workspace, doing: str) -> Iterator[Shard]:
    handles = learning_shards(workspace)
    return (in_memory(handle).shard for handle in track(handles, doing, len(handles)))


@dataclass
class _Corpus:
    """The candidates that documents brought or finders find: not those of functions or of gold,
    so that what a function learns depends on no other. It can be read many times."""

    workspace: Workspace
    finders: Finders
    doing: str

    def __iter__(self) -> Iterator[Candidates]:
        settings = self.workspace.settings
        for shard in _shards(self.workspace, self.doing):
            yield candidates_at(shard, settings.task, find_places(shard, settings, self.finders))
