"""A project's whole way from votes to labels: document evidence, the label model, boundaries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from weaklab.core.candidates import Candidates
from weaklab.core.pairs import Pairs
from weaklab.core.results import CONTEXT, VOTED, Gold, Labels
from weaklab.core.settings import Settings
from weaklab.core.votes import Votes
from weaklab.denoise.boundaries.model import BoundaryModel
from weaklab.denoise.evidence import document_evidence
from weaklab.denoise.label_model import LabelModel
from weaklab.features.table import Features
from weaklab.store.state import State

_LIKELY = 0.5


@dataclass
class Denoiser:
    model: LabelModel
    boundaries: BoundaryModel | None = None

    @classmethod
    def for_settings(cls, settings: Settings, method: str | None = None) -> Denoiser:
        return cls(
            LabelModel(
                method or settings.label_model,
                multi_label=settings.allows_several,
                prior=settings.prior or None,
                default=settings.default_label or None,
                encoder="none",  # a project brings its own features
            )
        )

    def evidence(self, candidates: Candidates, votes: Votes) -> Votes:
        """The votes that the model reads. The baselines read the functions' own, and no others."""
        if isinstance(candidates, Pairs):
            return replace(votes, bags=candidates.bags)
        derives = candidates.task == "mentions" and self.model.method == "context"
        return document_evidence(candidates, votes) if derives else votes

    def typed(
        self,
        candidates: Candidates,
        votes: Votes,
        features: Callable[[], Features],
        gold: Gold | None,
    ) -> tuple[Votes, Labels]:
        """The evidence, and each candidate's label before it has met its rivals."""
        votes = self.evidence(candidates, votes)
        return votes, self.model.infer(
            votes, features() if self.model.needs_context else None, gold
        )

    def label(
        self,
        candidates: Candidates,
        votes: Votes,
        features: Callable[[], Features],
        gold: Gold | None = None,
    ) -> Labels:
        evidence, labels = self.typed(candidates, votes, features, gold)
        if has_own_spans(candidates):
            boundaries = self.boundaries or BoundaryModel().fit([(candidates, evidence, labels)])
            labels = boundaries.settle(candidates, evidence, labels)
        # A doubtful echo of the votes on other spans is no better than context.
        is_echo = (labels.status == VOTED) & ~votes.voted[labels.row] & (self.model.default is None)
        status = np.where(is_echo & (labels.probability < _LIKELY), CONTEXT, labels.status)
        return replace(labels, status=status.astype(np.int8))

    def to_state(self) -> State:
        boundaries = self.boundaries and self.boundaries.to_state()
        return {"model": self.model.to_state(), "boundaries": boundaries}

    @classmethod
    def from_state(cls, state: State) -> Denoiser:
        boundaries = state["boundaries"] and BoundaryModel.from_state(state["boundaries"])
        return cls(LabelModel.from_state(state["model"]), boundaries)


def has_own_spans(candidates: Candidates) -> bool:
    """Whether weaklab found any of these candidates by itself."""
    return (
        candidates.task == "mentions" and not candidates.shard.has_given_spans[candidates.doc].all()
    )
