"""Writing labels out: the project's own, another corpus's, or a model's predictions."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from weaklab import __version__
from weaklab.apply.engine import Engine
from weaklab.apply.user_code import FUNCTIONS_FOLDER
from weaklab.core.errors import InputError, StageError
from weaklab.core.finder import Finders
from weaklab.core.progress import track
from weaklab.core.settings import Settings, shard_characters
from weaklab.corpus.finders import find_places
from weaklab.corpus.locations import matches
from weaklab.corpus.pairing import warning_of_untyped
from weaklab.corpus.readers import Reading, distinct_records, in_shards
from weaklab.corpus.records import Record, documents_frame
from weaklab.corpus.sources import Paths
from weaklab.corpus.tokens import build_shard
from weaklab.denoise.denoiser import Denoiser
from weaklab.export.batch import Batch
from weaklab.export.options import Request
from weaklab.export.writer import Exported
from weaklab.export.writing import Export
from weaklab.features.describe import describe
from weaklab.features.encoder import load_encoder
from weaklab.features.vectors import candidate_vectors
from weaklab.stages.fit import load_denoiser, require_labels
from weaklab.stages.freshness import Comparison, in_words, stored_functions
from weaklab.stages.index import read_index
from weaklab.stages.learning import project_finders, teach
from weaklab.stages.sources import to_votes
from weaklab.stages.stored import encoded_votes
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    from weaklab.models.model import Model


def export(workspace: Workspace, request: Request) -> Exported:
    """Test documents never reach a training set."""
    target = _target(workspace, request)
    require_labels(workspace)
    shards = workspace.stored(entry for entry in workspace.manifest.shards if entry.split != "test")
    fresh = (stored.fresh() for stored in track(shards, "Exporting", len(shards)))
    batches = (Batch(s.candidates, s.labels(), s.votes()) for s in fresh)
    held_back = workspace.manifest.total("documents") - sum(
        stored.entry.counts["documents"] for stored in shards
    )
    return target.write(batches, _origin(workspace, "export"), {"test documents": held_back})


def _target(workspace: Workspace, request: Request, inputs: Collection[Path] = ()) -> Export:
    path = Path(request.path).expanduser().resolve()
    for own in (workspace.store.folder, workspace.folder / FUNCTIONS_FOLDER):
        if path.is_relative_to(own.resolve()):
            raise InputError(f"{path} is inside the project's {own.name}/. Write it elsewhere.")
    return Export(request, workspace.settings, inputs)


def _origin(workspace: Workspace, command: str) -> dict[str, Any]:
    """What made the labels."""
    settings, manifest = workspace.settings, workspace.manifest
    origin = {
        "weaklab": __version__,
        "command": command,
        "task": settings.task,
        "pipeline": _without_folders(settings.pipeline),
        "encoder": _without_folders(settings.encoder),
        "label_model": settings.label_model,
        "fit": manifest.keys["label_model"],
    }
    if command == "predict":
        return origin | {"model": manifest.keys["model"]}
    functions = {name: about["key"] for name, about in stored_functions(manifest).items()}
    return origin | {"functions": functions}


def _without_folders(name: str) -> str:
    """An export may be published, and a path may hold its owner's name."""
    return Path(name).name if Path(name).is_absolute() else name


@dataclass(frozen=True)
class Corpus:
    """Documents that are read, labelled and forgotten."""

    reading: Reading
    sources: tuple[Any, ...]

    def paths(self) -> list[Path]:
        """The files and folders among the sources."""
        judge, found = Paths(self.reading.folder), []
        for source in self.sources:
            items = source if isinstance(source, list | tuple) else [source]
            for item in takewhile(lambda item: _names_a_place(item, judge), items):
                found += matches(judge.locate(item))
        return [path.resolve() for path in found]

    def shards(self, settings: Settings) -> Iterator[pl.DataFrame]:
        records = distinct_records(self.reading.records(*self.sources))
        records = (record.for_task(settings.task) for record in records)
        if settings.task == "texts":
            records = map(Record.without_label, records)
        parts = in_shards(records, shard_characters(settings.pipeline))
        return warning_of_untyped(map(documents_frame, parts), settings)


def _names_a_place(item: object, judge: Paths) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and judge.is_no_sentence(item))


@dataclass
class _LabelDocuments:
    settings: Settings
    finders: Finders
    engine: Engine
    about: dict[str, dict]
    denoiser: Denoiser

    def __call__(self, documents: pl.DataFrame) -> Batch:
        settings, shard = self.settings, build_shard(documents, self.settings.pipeline)
        cast, log = self.engine.run(shard, find_places(shard, settings, self.finders))
        for error in log.failures.values():
            raise error
        candidates = cast.candidates
        votes = to_votes(candidates.keys, encoded_votes(cast.votes), self.about, settings)
        labels = self.denoiser.label(
            candidates,
            votes,
            lambda: describe(
                candidates, candidate_vectors(candidates, load_encoder(settings.encoder))
            ),
        )
        return Batch(candidates, labels, votes)


def label(workspace: Workspace, corpus: Corpus, request: Request) -> Exported:
    """The functions and the fitted label model on another corpus, which is not stored."""
    target = _target(workspace, request, corpus.paths())
    plan = require_labels(workspace)
    if lost := Comparison(workspace, plan).lost_drafts():
        raise StageError(
            f"The label model was fitted with unsaved drafts ({in_words(lost)}). "
            "Save them, or run `weaklab run` to fit without them."
        )
    teach(workspace, plan)
    scope = workspace.scope(read_index(workspace).select("id", "text"))
    functions = {name: replace(function, scope=scope) for name, function in plan.functions.items()}
    engine = Engine(replace(plan, scope=scope, functions=functions))
    about, settings = stored_functions(workspace.manifest), workspace.settings
    finders = project_finders(workspace)
    task = _LabelDocuments(settings, finders, engine, about, load_denoiser(workspace))
    threaded = settings.encoder != "none" and task.denoiser.model.needs_context
    batches = workspace.map(task, corpus.shards(settings), "Labelling", threaded=threaded)
    return target.write(batches, _origin(workspace, "label"))


@dataclass
class _PredictDocuments:
    model: Model

    def __call__(self, documents: pl.DataFrame) -> Batch:
        return Batch(*self.model.label_shard(build_shard(documents, self.model.settings.pipeline)))


def predict(workspace: Workspace, corpus: Corpus, request: Request) -> Exported:
    from weaklab.stages.train import require_model

    target = _target(workspace, request, corpus.paths())
    task, settings = _PredictDocuments(require_model(workspace)), workspace.settings
    threaded = settings.encoder != "none"
    batches = workspace.map(task, corpus.shards(settings), "Predicting", threaded=threaded)
    return target.write(batches, _origin(workspace, "predict"))
