"""What each artefact must have been made from to be up to date, and why it is not."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from weaklab import __version__
from weaklab.apply.file_watch import changed_readers, outputs
from weaklab.apply.plan import Plan
from weaklab.core.digests import digest, digest_path
from weaklab.core.settings import Settings, is_trained
from weaklab.functions.base import LabelingFunction
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import Manifest, ShardEntry

_MOST_REASONS = 3


def pipeline_key(settings: Settings) -> str:
    name = settings.pipeline
    if not is_trained(name):
        return digest(__version__, name, None)
    if Path(name).is_dir():
        return digest(__version__, digest_path(Path(name)))
    from importlib.metadata import distributions

    return digest(__version__, name, [found.version for found in distributions(name=name)])


def encoder_key(settings: Settings) -> str:
    folder = Path(settings.encoder)
    return digest(__version__, digest_path(folder) if folder.is_dir() else settings.encoder)


def _usable_gold(entry: ShardEntry) -> str | None:
    return None if entry.split == "test" else entry.files.get("gold")


def candidates_key(entry: ShardEntry, settings: Settings) -> str:
    """Stands for the candidates that there are before any function proposes one."""
    return digest(entry.files.get("tokens"), settings.candidate_settings, _usable_gold(entry))


def has_candidates(entry: ShardEntry, settings: Settings, finders: str) -> bool:
    is_current = entry.has("candidates", candidates_key(entry, settings))
    return is_current and entry.keys.get("finders", "") == finders


def corpus_key(workspace: Workspace) -> str:
    """Stands for the text from which phrases and functions learn."""
    shards = workspace.manifest.shards
    shards = [entry for entry in shards if entry.split != "test"] or shards
    return digest(pipeline_key(workspace.settings), [entry.files["documents"] for entry in shards])


def finders_key(workspace: Workspace) -> str:
    """Stands for what the finders have learnt; empty if none of them learns."""
    settings = workspace.settings
    keys = list(map(digest_path, settings.finder_models(workspace.folder).values()))
    return "".join([*keys, corpus_key(workspace)] if "phrases" in settings.finders else keys)


def function_key(workspace: Workspace, function: LabelingFunction, key: str | None) -> str | None:
    """Add to the key of a function's fingerprint what it takes from the project."""
    settings = workspace.settings
    if key and function.uses_encoder:
        key = digest(key, encoder_key(settings))
    if key and function.learns:
        candidates = corpus_key(workspace), settings.candidate_settings, finders_key(workspace)
        key = digest(key, candidates, settings.hierarchy.names)
    return key


def vectors_key(entry: ShardEntry, settings: Settings) -> str:
    """The encoder's part comes first, since vectors outlast a change of candidates."""
    return f"{digest(encoder_key(settings), settings.task)}:{entry.files.get('candidates')}"


def fit_inputs(workspace: Workspace) -> dict[str, str]:
    """Digests of what the labels come from, each under the words that say that it changed."""
    settings, manifest = workspace.settings, workspace.manifest
    names = ["task", "label_model", "multi_label", "default_label", "prior"]

    def files(*kinds: str) -> str:
        return digest([[entry.files.get(kind) for kind in kinds] for entry in manifest.shards])

    functions = stored_functions(manifest)
    sources = {name: [about.get("kind"), about.get("sources")] for name, about in functions.items()}
    return {
        "the documents": digest(files("documents", "tokens"), [e.split for e in manifest.shards]),
        "the votes": digest(files("candidates", "votes"), sources),
        "the gold": digest(list(map(_usable_gold, manifest.shards))),
        "the labels": digest(settings.hierarchy.names),
        "the encoder": encoder_key(settings),
        "the settings": digest([getattr(settings, name) for name in names]),
    }


def stale_labels(workspace: Workspace) -> list[str]:
    """Why the labels do not follow from the stored votes."""
    manifest, inputs = workspace.manifest, fit_inputs(workspace)
    before, key = manifest.notes.get("fit", {}).get("inputs", {}), digest(inputs)
    if changed := [f"{name} changed" for name in inputs if inputs[name] != before.get(name)]:
        return changed
    is_whole = all(
        entry.has("labels", key) and entry.has("marginals", key) for entry in manifest.shards
    )
    return [] if is_whole and manifest.has("label_model", key) else ["the last fit is incomplete"]


def model_key(workspace: Workspace) -> str:
    settings = workspace.settings
    table = workspace.folder / Path(settings.questions).expanduser()
    questions = digest_path(table) if table.is_file() else settings.questions
    finding = settings.candidate_settings, finders_key(workspace), settings.pipeline
    return digest(fit_inputs(workspace), finding, questions)


class Comparison:
    """A plan's functions beside those that made each shard's votes."""

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self.workspace, self.plan = workspace, plan
        self.labels = digest(workspace.settings.hierarchy.names)
        self.base = digest(__version__, workspace.settings.task)
        self.pipeline = pipeline_key(workspace.settings)
        self.finders = finders_key(workspace)
        self.changed_code = changed_readers(workspace.manifest.reads, workspace.folder)
        self.rereading = {
            name for name, print_ in plan.fingerprints.items() if print_.reaches & self.changed_code
        }
        self.keys = self.current_keys()
        self._unchanged: dict[str | None, set[str]] = {}

    def current_keys(self) -> dict[str, str | None]:
        logs, same = outputs(self.workspace.manifest.reads), self.workspace.same_fingerprints
        keys = {
            name: function_key(self.workspace, self.plan.functions[name], print_.key(logs))
            for name, print_ in self.plan.fingerprints.items()
        }
        return {name: same.get(key, key) for name, key in keys.items()}

    def _recorded(self, entry: ShardEntry) -> dict[str, Any]:
        return self.workspace.manifest.function_sets.get(entry.keys.get("votes", ""), {})

    def has_votes(self, entry: ShardEntry) -> bool:
        """Whether a shard has votes that can be built on."""
        is_tokenised = "candidates" in entry.files and entry.has("tokens", self.pipeline)
        return is_tokenised and self._recorded(entry).get("base") == self.base

    def stored(self, entry: ShardEntry) -> dict[str, Any]:
        return self._recorded(entry)["functions"] if self.has_votes(entry) else {}

    def unchanged(self, entry: ShardEntry) -> set[str]:
        """The functions that need not look at this shard's candidates again."""
        stored = self.stored(entry)
        which = entry.keys["votes"] if stored else None
        if which not in self._unchanged:
            same = {
                n for n, key in self.keys.items() if key and stored.get(n, {}).get("key") == key
            }
            self._unchanged[which] = same - self.rereading
        return self._unchanged[which]

    def lost_drafts(self) -> list[str]:
        """Drafts that voted in another process, and whose code this one does not have."""
        return sorted(
            name
            for name, about in stored_functions(self.workspace.manifest).items()
            if about.get("draft") and about["key"] != self.keys.get(name, "")
            if self.plan.files.get(name, "") is not None
        )

    def reasons(self, entry: ShardEntry, ignoring: Iterable[str] = ()) -> list[str]:
        """Why a shard's votes are out of date."""
        recorded = self._recorded(entry)
        if not recorded or "candidates" not in entry.files:
            return ["some documents have no votes yet"]
        if not self.has_votes(entry):
            return ["the pipeline, the task or weaklab's version changed"]
        stored, unchanged, ignored = self.stored(entry), self.unchanged(entry), set(ignoring)
        reasons = [
            f"{name} {self._change(name, stored)}"
            for name in self.plan.functions
            if name not in unchanged and name not in ignored
        ]
        reasons += [f"{name} was removed" for name in stored.keys() - self.plan.functions - ignored]
        if recorded["labels"] != self.labels:
            reasons.append("the labels changed")
        if not has_candidates(entry, self.workspace.settings, self.finders):
            reasons.append("the finders or the gold changed")
        return reasons

    def all_reasons(self, ignoring: Iterable[str] = ()) -> list[str]:
        shards = self.workspace.manifest.shards
        reasons = [f"{name} cannot be read" for name in self.plan.broken]
        reasons += [reason for entry in shards for reason in self.reasons(entry, ignoring)]
        return list(dict.fromkeys(reasons))

    def _change(self, name: str, stored: dict[str, Any]) -> str:
        if name not in stored:
            return "has not run"
        if self.keys[name] is None:
            return "cannot be fingerprinted, so it always reruns"
        return "reads a file that changed" if name in self.rereading else "changed"


def stored_functions(manifest: Manifest) -> dict[str, Any]:
    keys = dict.fromkeys(entry.keys.get("votes", "") for entry in manifest.shards)
    sets = [manifest.function_sets[key] for key in keys if key in manifest.function_sets]
    return {name: about for recorded in sets for name, about in recorded["functions"].items()}


def in_words(reasons: list[str]) -> str:
    more = f"; and {len(reasons) - _MOST_REASONS:,} more" if len(reasons) > _MOST_REASONS else ""
    return "; ".join(reasons[:_MOST_REASONS]) + more
