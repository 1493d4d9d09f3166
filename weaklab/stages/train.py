"""Training the end model on the labels."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from weaklab.core.arrays import Array
from weaklab.core.decisions import join
from weaklab.core.errors import StageError
from weaklab.core.progress import working
from weaklab.core.results import Labels
from weaklab.core.votes import Votes
from weaklab.features.table import Features
from weaklab.models.model import Model
from weaklab.models.questions import Questions
from weaklab.models.relations import RelationClassifier
from weaklab.stages.encode import ensure_vectors
from weaklab.stages.fit import require_labels
from weaklab.stages.freshness import model_key
from weaklab.stages.learning import project_finders
from weaklab.stages.sampling import learning_shards, sampled_rows, sampled_share, spread_shards
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace

ROWS = 200_000
_CHARACTERS_FOR_TAGGER = 6_000_000

logger = logging.getLogger("weaklab")


@dataclass
class _Draw:
    share: float

    def __call__(self, handle: StoredShard) -> tuple[Features, Labels, Votes]:
        stored = handle.fresh()
        rows = sampled_rows(stored, self.share, stored.gold())
        return stored.features(rows), stored.labels().take(rows), stored.votes().take(rows)


@dataclass
class _DrawPairs:
    """Related pairs are few, so a greater share of them is drawn."""

    related: float
    others: float

    def __call__(self, handle: StoredShard) -> tuple[Features, Labels, Votes, Array]:
        stored = handle.fresh()
        labels, gold = stored.labels(), stored.gold()
        shares = np.where(labels.is_something, self.related, self.others)
        shares[gold.row] = 1
        rows = sampled_rows(stored, shares, gold)
        return stored.features(rows), labels.take(rows), stored.votes().take(rows), 1 / shares[rows]


def train(workspace: Workspace, *, has_fresh_labels: bool = False) -> Model:
    with workspace.store.writing():
        if not has_fresh_labels:
            require_labels(workspace)
        key, manifest = model_key(workspace), workspace.manifest
        if manifest.has("model", key):
            return _load(workspace)
        model = replace(_train_anew(workspace), finders=project_finders(workspace))
        manifest.record("model", workspace.store.blobs.write_state("model", model.to_state()), key)
        manifest.notes["train"] = {}
    return model


def _train_anew(workspace: Workspace) -> Model:
    if all(entry.split == "test" for entry in workspace.manifest.shards):
        raise StageError("Every document is in the test split. Ingest some to train on first.")
    ensure_vectors(workspace)
    shards = learning_shards(workspace)
    if workspace.settings.task == "pairs":
        return _train_on_pairs(workspace, shards)
    parts = workspace.map(_Draw(sampled_share(shards, ROWS)), shards, "Sampling")
    features, labels, votes = zip(*parts, strict=True)
    is_mentions = workspace.settings.task == "mentions"
    tagged = spread_shards(shards, _CHARACTERS_FOR_TAGGER) if is_mentions else []
    with working("Training"):
        return Model.train(
            workspace.settings,
            Features.concat(features),
            join(labels),
            Votes.concat(votes),
            [(stored.candidates, stored.labels()) for stored in tagged],
            [stored.complete(stored.usable_gold()) for stored in tagged],
        )


def _train_on_pairs(workspace: Workspace, shards: list[StoredShard]) -> Model:
    settings, questions = workspace.settings, None
    if settings.questions:
        path = workspace.folder / Path(settings.questions).expanduser()
        questions = Questions.read(path, settings, project_finders(workspace))
    related = sum(stored.entry.counts["related"] for stored in shards)
    draw = _DrawPairs(min(ROWS / 2 / max(related, 1), 1), sampled_share(shards, ROWS // 2))
    features, labels, votes, counts = zip(*workspace.map(draw, shards, "Sampling"), strict=True)
    with working("Training"):
        examples = Features.concat(features), join(labels), Votes.concat(votes)
        classifier = RelationClassifier()
        classifier.fit(*examples, stands_for=np.concatenate(counts), questions=questions)
    return Model(settings, classifier)


def _load(workspace: Workspace) -> Model:
    return Model.from_state(workspace.store.blobs.read_state(workspace.manifest.files["model"]))


def require_model(workspace: Workspace, *, has_fresh_labels: bool = False) -> Model:
    """Refresh a model that is out of date. A first `train` is for the user to ask for."""
    if "fit" in workspace.manifest.notes and "train" not in workspace.manifest.notes:
        raise StageError("There is no model yet. Run `weaklab train` first.")
    if not has_fresh_labels:
        require_labels(workspace)
    if workspace.manifest.has("model", model_key(workspace)):
        return _load(workspace)
    logger.info("The model is older than the labels; training.")
    return train(workspace, has_fresh_labels=True)
