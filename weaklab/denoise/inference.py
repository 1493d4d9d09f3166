"""From fitted parameters to each row's probabilities. No row depends on another."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weaklab.core.arrays import Array
from weaklab.core.decisions import decide, with_ancestors
from weaklab.core.labels import Hierarchy, parse_vote
from weaklab.core.results import CONTEXT, GOLD, NO_EVIDENCE, VOTED, Gold, Labels
from weaklab.denoise.ballots import Ballots, marking
from weaklab.denoise.context import Inputs
from weaklab.denoise.multi_label import several_marginals
from weaklab.denoise.parameters import Parameters
from weaklab.denoise.scores import softmax

_LEAD_KEPT = 0.1  # of the votes' lead, against a prior that would reverse it


@dataclass(frozen=True, eq=False)
class Scored:
    """The parts of some rows' scores. `model` is matched to `ballots`."""

    model: Parameters
    ballots: Ballots
    inputs: Inputs | None
    default: int | None

    @cached_property
    def evidence(self) -> Array:
        model, ballots = self.model, self.ballots
        weights = model.vote_weights(ballots, self.inputs)
        return model.evidence(ballots, weights, ballots.shares_within(model.group))

    @cached_property
    def context(self) -> Array | None:
        if self.inputs is None or self.model.context is None:
            return None
        return self.model.context.scores(self.inputs)

    @cached_property
    def prior(self) -> Array:
        prior = self.model.prior_scores(self.ballots)
        if self.context is None and self.model.table is None:
            _yield_to_votes(prior, self.evidence, np.log(self.model.even), self.ballots.voted)
        if self.context is not None and self.default is not None:
            silent = np.flatnonzero(~self.ballots.voted)
            scores = prior[silent] + self.context[silent]
            rivals = np.logaddexp.reduce(np.delete(scores, self.default, axis=1), axis=1)
            prior[silent, self.default] += np.maximum(rivals - scores[:, self.default] + 0.1, 0)
        return prior

    @cached_property
    def belief(self) -> Array:
        """Each row's distribution, if it has one true label."""
        scores = self.prior + self.evidence
        return softmax(scores if self.context is None else scores + self.context)

    @cached_property
    def _several(self) -> Array:
        background = self.prior if self.context is None else self.prior + self.context
        weights = self.model.vote_weights(self.ballots, self.inputs)
        several = several_marginals(self.ballots, background, weights, self.model.group)
        return np.maximum(with_ancestors(self.belief, self.ballots.hierarchy), several)

    def marginals(self, gold: Gold, multi_label: bool) -> Array:
        hierarchy = self.ballots.hierarchy
        marginals = self._several if multi_label else with_ancestors(self.belief, hierarchy)
        if len(gold):
            marginals, paths = marginals.copy(), hierarchy.ancestry[gold.label].tocoo()
            marginals[gold.row] = 0
            marginals[gold.row[paths.row], paths.col] = 1
        return marginals

    def reliability(self, multi_label: bool) -> Array:
        """The probability that each vote is right."""
        ballots = self.ballots
        right = ballots.allowed_mass(self.belief)
        if multi_label:
            allowed = self._several[ballots.row] * ballots.sets[ballots.value]
            right = np.where(ballots.denies[ballots.value], right, allowed.max(axis=1))
        return np.minimum(right, 1)

    def status(self, gold: Gold) -> Array:
        silence = VOTED if self.default is not None else NO_EVIDENCE
        if self.context is not None and self.default is None:
            silence = CONTEXT
        status = np.where(self.ballots.voted, VOTED, silence)
        status[gold.row] = GOLD
        return status

    def labels(self, gold: Gold, named: Array, multi_label: bool) -> Labels:
        """`named` is from `named_labels`."""
        ballots, hierarchy, status = self.ballots, self.ballots.hierarchy, self.status(gold)
        marginals, supported = self.marginals(gold, multi_label), None
        if self.context is None and len(hierarchy.leaves) < len(hierarchy):
            supported = ballots.by_value(ballots.share) @ named > 0
            supported[~ballots.voted | (status == GOLD)] = True
        return decide(marginals, hierarchy, status, multi_label=multi_label, supported=supported)


def named_labels(values: tuple[str, ...], hierarchy: Hierarchy) -> Array:
    """For each value, the labels that it sets apart from their siblings. Without context no other
    is chosen, so that a prior never invents a subtype."""
    parsed = [parse_vote(value) for value in values]
    labels = marking([labels for _, labels in parsed], hierarchy)
    named, parents = (labels @ hierarchy.ancestry).toarray(), np.array(hierarchy.parents)
    for value, (kind, _) in enumerate(parsed):
        if kind == "not":
            named[value] = np.isin(parents, parents[labels[[value]].indices])
    return named


def _yield_to_votes(prior: Array, evidence: Array, even: Array, voted: Array) -> None:
    """Flatten, in place, the prior of each row on which it would overturn the votes.

    Rules' votes say too little about the classes' sizes for that, and rare classes would vanish.
    """
    scores = evidence + even
    favoured = scores.argmax(axis=1)
    rows = np.flatnonzero(voted & (favoured != (evidence + prior).argmax(axis=1)))
    scores, tilt, favoured = scores[rows], prior[rows] - even, favoured[rows, None]
    lead = np.take_along_axis(scores, favoured, 1) - scores
    against = tilt - np.take_along_axis(tilt, favoured, 1)
    reverses = (against > lead) & (lead > 1e-4)
    room = np.where(reverses, (1 - _LEAD_KEPT) * lead / np.maximum(against, 1e-9), 1)
    prior[rows] = even + tilt * room.min(axis=1, keepdims=True)
