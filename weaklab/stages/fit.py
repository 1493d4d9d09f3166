"""Fitting the label model on a bounded sample, and labelling every shard with it."""

from __future__ import annotations

import logging
from dataclasses import asdict, dataclass

import numpy as np

from weaklab.apply.plan import Plan
from weaklab.core.digests import digest
from weaklab.core.errors import StageError
from weaklab.core.progress import track, working
from weaklab.core.results import STATUSES, TIE, Gold
from weaklab.core.votes import Votes
from weaklab.denoise.bags import Tally
from weaklab.denoise.boundaries.model import BoundaryModel
from weaklab.denoise.denoiser import Denoiser
from weaklab.features.table import Features
from weaklab.stages.apply import require_votes
from weaklab.stages.encode import ensure_vectors
from weaklab.stages.freshness import fit_inputs, in_words, stale_labels
from weaklab.stages.gold import require_known_gold
from weaklab.stages.reports import Fitted
from weaklab.stages.sampling import learning_shards, sampled_rows, sampled_share, spread_shards
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import ShardEntry

ROWS_WITH_CONTEXT = 150_000
PAIRS_WITH_CONTEXT = 90_000  # fewer than the label model would thin out, breaking bags
ROWS_WITHOUT_CONTEXT = 2_000_000
_CHARACTERS_FOR_BOUNDARIES = 4_000_000

logger = logging.getLogger("weaklab")


@dataclass
class Sample:
    votes: Votes
    features: Features | None
    gold: Gold


@dataclass
class _Draw:
    denoiser: Denoiser
    share: float

    def __call__(self, handle: StoredShard) -> Sample:
        stored = handle.fresh()
        gold = stored.gold()
        rows = sampled_rows(stored, self.share, gold)
        votes = self.denoiser.evidence(stored.candidates, stored.votes()).take(rows)
        features = stored.features(rows) if self.denoiser.model.needs_context else None
        return Sample(votes, features, gold.take(rows))


@dataclass
class _Tally:
    denoiser: Denoiser

    def __call__(self, handle: StoredShard) -> Tally:
        stored, model = handle.fresh(), self.denoiser.model
        votes = self.denoiser.evidence(stored.candidates, stored.votes())
        return model.tally(votes, stored.features() if model.needs_context else None, stored.gold())


def draw_sample(workspace: Workspace, denoiser: Denoiser) -> Sample:
    """What `denoiser` learns from."""
    shards, has_context = learning_shards(workspace), denoiser.model.needs_context
    most = PAIRS_WITH_CONTEXT if workspace.settings.task == "pairs" else ROWS_WITH_CONTEXT
    share = sampled_share(shards, most if has_context else ROWS_WITHOUT_CONTEXT)
    parts = list(workspace.map(_Draw(denoiser, share), shards, "Sampling"))
    features = [part.features for part in parts if part.features is not None]
    return Sample(
        Votes.concat([part.votes for part in parts]),
        Features.concat(features) if features else None,
        Gold.concat([part.gold for part in parts], [len(part.votes) for part in parts]),
    )


def fit_denoiser(workspace: Workspace, denoiser: Denoiser) -> Sample:
    if denoiser.model.needs_context:
        ensure_vectors(workspace)
    sample = draw_sample(workspace, denoiser)
    with working("Fitting"):
        denoiser.model.fit(sample.votes, sample.features, sample.gold)
    shards = learning_shards(workspace)
    if denoiser.model.pairs_ and sampled_share(shards, len(sample.votes)) < 1:
        tallies = workspace.map(_Tally(denoiser), shards, "Gathering facts")
        denoiser.model.pairs_.tally = Tally.merged(list(tallies))
    if workspace.settings.task == "mentions":
        shards = spread_shards(shards, _CHARACTERS_FOR_BOUNDARIES)
        parts = [
            (s.candidates, *denoiser.typed(s.candidates, s.votes(), s.features, s.gold()))
            for s in track(shards, "Learning boundaries", len(shards))
            if len(s.candidates)
        ]
        denoiser.boundaries = BoundaryModel().fit(parts) if parts else None
    return sample


@dataclass
class _Label:
    denoiser: Denoiser
    key: str

    def __call__(self, handle: StoredShard) -> ShardEntry:
        stored = handle.fresh()
        labels = self.denoiser.label(
            stored.candidates, stored.votes(), stored.features, stored.gold()
        )
        stored.write_labels(labels, self.key)
        return stored.entry


def fit(workspace: Workspace, *, has_fresh_votes: bool = False) -> Fitted:
    with workspace.store.writing():
        if not has_fresh_votes:
            require_votes(workspace)
        require_known_gold(workspace)
        manifest, inputs = workspace.manifest, fit_inputs(workspace)
        key = digest(inputs)
        if not manifest.has("label_model", key):
            _fit_anew(workspace, inputs)
        stale = [
            e for e in manifest.shards if not (e.has("labels", key) and e.has("marginals", key))
        ]
        if stale:
            denoiser = load_denoiser(workspace)
            if denoiser.model.needs_context:
                ensure_vectors(workspace)
            workspace.update_shards(_Label(denoiser, key), stale, "Labelling")
    statuses = {name: manifest.total(f"status {name}") for name in STATUSES}
    return Fitted(**manifest.notes["fit"]["report"] | {"statuses": statuses})


def _fit_anew(workspace: Workspace, inputs: dict[str, str]) -> None:
    manifest, settings = workspace.manifest, workspace.settings
    has_gold = any(e.counts.get("gold") for e in manifest.shards if e.split != "test")
    if not manifest.total("candidates") or not (manifest.total("votes") or has_gold):
        raise StageError(
            "No function has voted, so there is nothing to fit. Write one in labeling_functions/ "
            "and run `weaklab apply`; `weaklab summary` shows what each covers."
        )
    denoiser = Denoiser.for_settings(settings)
    sample = fit_denoiser(workspace, denoiser)
    model = denoiser.model
    top_level = {name: share for name, share in model.prior_.items() if name.count("/") <= 1}
    report = Fitted(model.method, {}, *_beside_majority(workspace, denoiser, sample), top_level)
    report.notes = list(model.warnings_)
    file = workspace.store.blobs.write_state("label_model", denoiser.to_state())
    manifest.record("label_model", file, digest(inputs))
    manifest.notes["previous fit"] = manifest.notes.get("fit")
    manifest.notes["fit"] = {
        "inputs": inputs,
        "report": {name: value for name, value in asdict(report).items() if name != "statuses"},
        "accuracies": model.accuracies_,
    }
    workspace.store.commit()


def _beside_majority(
    workspace: Workspace, denoiser: Denoiser, sample: Sample
) -> tuple[float | None, float]:
    """How often majority vote gives our label or one above it, and how often it ties."""
    is_original = np.array([source.kind != "derived" for source in sample.votes.sources], bool)
    votes = sample.votes.where(is_original[sample.votes.source])
    theirs = Denoiser.for_settings(workspace.settings, "majority").model.fit(votes).infer(votes)
    ours = denoiser.model.infer(sample.votes, sample.features, sample.gold)
    first = np.searchsorted(ours.row, theirs.row)
    is_decided = (theirs.label >= 0) & votes.voted[theirs.row] & (ours.label[first] >= 0)
    ties = float((theirs.status == TIE).sum() / max(votes.voted.sum(), 1))
    if not is_decided.any():
        return None, ties
    agrees = votes.hierarchy.ancestry[ours.label[first][is_decided], theirs.label[is_decided]]
    return float(agrees.mean()), ties


def load_denoiser(workspace: Workspace) -> Denoiser:
    state = workspace.store.blobs.read_state(workspace.manifest.files["label_model"])
    return Denoiser.from_state(state)


def require_labels(workspace: Workspace) -> Plan:
    """Refresh labels that are out of date. A first `fit` is for the user to ask for."""
    workspace.require_documents()
    if "apply" in workspace.manifest.notes and "fit" not in workspace.manifest.notes:
        raise StageError("There are no labels yet. Run `weaklab fit` first.")
    plan = require_votes(workspace)
    if reasons := stale_labels(workspace):
        logger.info("The labels are out of date (%s); fitting.", in_words(reasons))
        fit(workspace, has_fresh_votes=True)
    return plan
