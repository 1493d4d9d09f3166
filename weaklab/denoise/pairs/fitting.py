"""Fitting to the votes on pairs. Tables of facts and gold tell how good the other sources are."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from weaklab.core.arrays import Array
from weaklab.core.results import Gold
from weaklab.denoise.bags import Tally, fact_keys
from weaklab.denoise.context import ContextLearner, Inputs, Reader
from weaklab.denoise.copies import find_copies
from weaklab.denoise.fitting import FEWEST_ROWS
from weaklab.denoise.niches import Niche, find_niche, main_directions
from weaklab.denoise.pairs.likelihood import COMPLETENESS, MOST_COMPLETE, Likelihood
from weaklab.denoise.pairs.scores import (
    VOTE_WEIGHT,
    PairScored,
    Relations,
    linked,
    named_by,
)
from weaklab.denoise.parameters import Parameters
from weaklab.denoise.sample import Sample
from weaklab.denoise.scores import ASSUMED_ACCURACY, LEAST_WEIGHT, RULED_OUT, log_odds
from weaklab.features.table import Features

_ROUNDS, _WORKER_ROUNDS = 3, 5
_SHARE = 0.02  # of the pairs that state a relation, before anything is known
_LIFT = -float(logit(_SHARE))  # so that a lone vote is as likely right as its weight says


@dataclass(frozen=True, eq=False)
class PairFit:
    """The steps of a fit to one sample, whose ballots are `signed`. `bags` has its rows' bags."""

    sample: Sample
    bags: Array
    declared: Array  # each label's share, or NaN

    def learn(self, start: Parameters, features: Features | None, with_niches: bool) -> PairScored:
        scored = self._assumed(start)
        if self.sample.voted + len(self.sample.gold_rows) < FEWEST_ROWS:
            return scored
        scored = self._with_workers(scored)
        said = scored.belief * named_by(scored.ballots, tables=False)
        gold = self.sample.gold_rows
        said[gold, :-1] = scored.belief[gold, :-1]
        likelihood = Likelihood(scored, self.bags, said)
        if features is None or not np.ptp(scored.belief, axis=0).any():
            return self._improved(scored, likelihood)
        own, labels = features.take(self.sample.rows), len(start.even)
        reader = Reader.fit(own, labels, own.names.clear())
        inputs = reader.read(reader.aligned(own))
        learner = ContextLearner(inputs, np.ones(len(own)), labels)
        # Where a table has a relation, the context learns from it alone: a rule that taught the
        # context would seem to be borne out by it.
        listed = named_by(scored.ballots, tables=True)
        for done in range(_ROUNDS):
            targets = np.where(self._is_listed, listed * (scored.belief if done else 1), said)
            targets[gold] = said[gold]
            model = replace(scored.model, reader=reader, context=learner.fit(targets.astype("f4")))
            scored = self._improved(replace(scored, model=model, inputs=inputs), likelihood)
            if with_niches and not done:
                niched = replace(scored.model, niches=self._niches(scored, inputs))
                scored = replace(scored, model=niched)
        return scored

    @cached_property
    def _gold(self) -> Gold:
        """The sample marks everything below a gold label too."""
        known, parents = self.sample.gold == 0, np.array(self.sample.ballots.hierarchy.parents)
        row, label = np.nonzero(known & ~(known[:, parents] & (parents >= 0)))
        return Gold(self.sample.gold_rows[row], label)

    @cached_property
    def _is_listed(self) -> Array:
        """For each label, whether a table has a fact of it about some pair."""
        return named_by(self.sample.ballots, tables=True).sum(axis=0) > 0

    def _scored(self, old: PairScored, model: Parameters, relations: Relations) -> PairScored:
        model = relations.with_tables(model, old.ballots)
        scored = replace(old, model=model, relations=relations)
        keys = fact_keys(self.bags[scored.claims[0]], scored.claims[1])
        return replace(scored, tallied=Tally.of(keys, scored.strengths).at(keys))

    def _assumed(self, start: Parameters) -> PairScored:
        ballots, labels = self.sample.ballots, len(start.even)
        is_attested = (ballots.sets > 0).sum(axis=0) > 0
        is_attested[self._gold.label] = True
        is_attested[ballots.hierarchy.none] = False
        shares = np.where(np.isnan(self.declared), _SHARE, self.declared)
        prior = np.where(is_attested, log_odds(shares), RULED_OUT).astype(np.float32)
        group = find_copies(ballots, len(ballots))
        group = np.where(ballots.are("bag"), len(group) + np.arange(len(group)), group)
        model = replace(
            start,
            weight=np.full(len(start.weight), VOTE_WEIGHT, np.float32),
            group=np.unique(group, return_inverse=True)[1],
            priors=np.array([prior, prior]),
        )
        relations = Relations(COMPLETENESS * self._is_listed, np.ones(labels, np.float32), _LIFT)
        blank = PairScored(model, ballots, None, None, relations, self._gold)
        return self._scored(blank, model, relations)

    def _with_workers(self, scored: PairScored) -> PairScored:
        """A worker's weight is the log-odds that their answers are right."""
        ballots = scored.ballots
        is_worker = ballots.are("worker")[ballots.signal_source]
        for _ in range(_WORKER_ROUNDS if is_worker.any() else 0):
            right = ballots.per_source(ballots.per_signal(scored.reliability(True) * ballots.share))
            cast = ballots.per_source(ballots.per_signal(ballots.share))
            weight = np.maximum(logit((right + 5 * ASSUMED_ACCURACY) / (cast + 5)), LEAST_WEIGHT)
            weight = np.where(is_worker, weight[ballots.signal_source], scored.model.weight)
            model = replace(scored.model, weight=weight.astype(np.float32))
            scored = self._scored(scored, model, scored.relations)
        return scored

    def _improved(self, scored: PairScored, likelihood: Likelihood) -> PairScored:
        model, context = scored.model, np.zeros_like(scored.evidence)
        if model.context is not None and scored.inputs is not None:
            context = linked(model.context.scores(scored.inputs))
        ballots = scored.ballots
        shifts = model.vote_weights(ballots, scored.inputs) - model.vote_weights(ballots, None)
        niches = ballots.by_value(shifts * ballots.shares_within(model.group)) @ ballots.sets
        found = likelihood.maximum(context, niches)
        prior, trust = found["prior"], found["trust"]
        for label in np.flatnonzero(~np.isnan(self.declared)):
            for _ in range(10):
                share = expit(prior[label] + trust[label] * context[:, label]).mean()
                prior[label] += log_odds(self.declared[label]) - log_odds(share)
        model = replace(model, weight=found["weight"], priors=np.array([prior, prior]))
        completeness = MOST_COMPLETE * expit(found["completeness"]) * self._is_listed
        return self._scored(scored, model, Relations(completeness, trust, float(found["lift"][0])))

    def _niches(self, scored: PairScored, inputs: Inputs) -> dict[str, Niche]:
        """Where tables and gold bear a function out more, or less, than the model expects."""
        ballots, gold = scored.ballots, self.sample.gold_rows
        seen = scored.belief * named_by(ballots, tables=True)
        unaided = replace(scored.model, table=None)
        alone = replace(scored, model=unaided, gold=Gold(gold[:0], gold[:0]), tallied=None).belief
        expected = alone * scored.relations.completeness
        seen[gold], expected[gold] = scored.belief[gold], alone[gold]
        directions, found = main_directions(inputs), {}
        for source in np.flatnonzero(ballots.are("function")):
            votes = np.flatnonzero(ballots.source == source)
            rows, signs = ballots.row[votes], ballots.sets[ballots.value[votes]]
            label = np.where(signs != 0, seen[rows] + expected[rows], -1).argmax(axis=1)
            sign = np.sign(signs[np.arange(len(rows)), label])
            verdicts = (sign * log_odds(chances[rows, label]) for chances in (seen, expected))
            if niche := find_niche(inputs, directions, rows, 0 * sign, *verdicts):
                found[scored.model.sources[source]] = niche
        return found
