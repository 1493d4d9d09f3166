"""Fitting to the votes on pairs. Tables of facts and gold tell how good the other sources are."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, logit

from weaklab.core.arrays import Array
from weaklab.core.results import Gold
from weaklab.denoise.bags import Tally, fact_keys
from weaklab.denoise.ballots import summing
from weaklab.denoise.context import ContextLearner, Inputs, Reader
from weaklab.denoise.copies import find_copies
from weaklab.denoise.fitting import FEWEST_ROWS
from weaklab.denoise.niches import find_niche, main_directions
from weaklab.denoise.parameters import Parameters
from weaklab.denoise.relations import (
    LEEWAY,
    VOTE_WEIGHT,
    PairScored,
    Relations,
    lifted,
    linked,
    named_by,
)
from weaklab.denoise.sample import Sample
from weaklab.denoise.scores import ASSUMED_ACCURACY, LEAST_WEIGHT, RULED_OUT, log_odds
from weaklab.features.table import Features

_ROUNDS, _STEPS, _WORKER_ROUNDS = 3, 40, 5
_SHARE = 0.02  # of the pairs that state a relation, before anything is known
_COMPLETENESS, _MOST_COMPLETE = 0.6, 0.98
_LIFT = -float(logit(_SHARE))  # so that a lone vote is as likely right as its weight says
# How far each kind of number may stray: all of them together, and each from the others.
_SPREADS = {
    "prior": (2.0, 1.0),
    "trust": (1.0, 0.2),
    "completeness": (1.0, 0.1),
    "weight": (0.3, 1.0),
    "lift": (1.0, 0.1),
}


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
        likelihood = Likelihood(scored, self.bags, said)
        if features is None or not np.ptp(scored.belief, axis=0).any():
            return self._improved(scored, likelihood)
        own, labels = features.take(self.sample.rows), len(start.even)
        reader = Reader.fit(own, labels, own.names.clear())
        inputs = reader.read(reader.aligned(own))
        learner = ContextLearner(inputs, np.ones(len(own)), labels)
        targets = scored.belief * (scored.ballots.by_value(scored.ballots.share) @ self._names > 0)
        targets[self._gold.row] = scored.belief[self._gold.row]
        for _ in range(_ROUNDS):
            model = replace(scored.model, reader=reader, context=learner.fit(targets))
            scored = self._improved(replace(scored, model=model, inputs=inputs), likelihood)
            targets = np.where(self._is_listed, scored.belief, targets)
        return self._with_niches(scored, inputs) if with_niches else scored

    @cached_property
    def _names(self) -> Array:
        return self.sample.ballots.sets > 0

    @cached_property
    def _gold(self) -> Gold:
        """The sample marks everything below a gold label too."""
        known, parents = self.sample.gold == 0, np.array(self.sample.ballots.hierarchy.parents)
        row, label = np.nonzero(known & ~(known[:, parents] & (parents >= 0)))
        return Gold(self.sample.gold_rows[row], label)

    @cached_property
    def _is_listed(self) -> Array:
        """For each label, whether a table has a fact of it about some pair."""
        return named_by(self.sample.ballots, tables=True).any(axis=0)

    def _scored(self, old: PairScored, model: Parameters, relations: Relations) -> PairScored:
        model = relations.with_tables(model, old.ballots)
        scored = replace(old, model=model, relations=relations)
        keys = fact_keys(self.bags[scored.claims[0]], scored.claims[1])
        return replace(scored, tallied=Tally.of(keys, scored.strengths).at(keys))

    def _assumed(self, start: Parameters) -> PairScored:
        ballots, labels = self.sample.ballots, len(start.even)
        is_attested = self._names.any(axis=0)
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
        relations = Relations(_COMPLETENESS * self._is_listed, np.ones(labels, np.float32), _LIFT)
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
        found = likelihood.maximum(context)
        prior, trust = found["prior"], found["trust"]
        for label in np.flatnonzero(~np.isnan(self.declared)):
            for _ in range(10):
                share = expit(prior[label] + trust[label] * context[:, label]).mean()
                prior[label] += log_odds(self.declared[label]) - log_odds(share)
        model = replace(model, weight=found["weight"], priors=np.array([prior, prior]))
        completeness = _MOST_COMPLETE * expit(found["completeness"]) * self._is_listed
        return self._scored(scored, model, Relations(completeness, trust, float(found["lift"][0])))

    def _with_niches(self, scored: PairScored, inputs: Inputs) -> PairScored:
        """Each function is judged by the other evidence, against what the context expects."""
        ballots, model, directions = scored.ballots, scored.model, main_directions(inputs)
        niches = {}
        for source in np.flatnonzero(ballots.are("function")):
            votes = np.flatnonzero(ballots.source == source)
            rows, weight = ballots.row[votes], model.weight[ballots.signal[votes]]
            signs, chances = ballots.sets[ballots.value[votes]], scored.belief[rows]
            label = np.where(signs != 0, chances, -1).argmax(axis=1)
            sign = np.sign(signs[np.arange(len(rows)), label])
            judged = sign * log_odds(scored.belief[rows, label]) - weight
            expected = sign * (scored.prior[rows, label] + scored.context[rows, label])  # type: ignore[index]
            if niche := find_niche(inputs, directions, rows, weight, judged, expected):
                niches[model.sources[source]] = niche
        return self._scored(scored, replace(model, niches=niches), scored.relations)


class Likelihood:
    """How well some numbers explain three things:

    - that a bag's fact is listed, which needs a sentence to state it and the table to have it;
    - the gold;
    - for a relation that no table has, what the votes `said`, from the context alone.
    """

    def __init__(self, start: PairScored, bags: Array, said: Array) -> None:
        ballots, model, relations = start.ballots, start.model, start.relations
        self._named, self._is_listed = named_by(ballots, tables=False), relations.completeness > 0
        is_own = ~ballots.are("bag")[ballots.source]
        self._votes = ballots.by_signal(ballots.shares_within(model.group) * is_own)
        self._signs = ballots.sets[ballots.signal_value]
        self._gold_rows = np.unique(start.gold.row)
        self._gold, self._said = start.belief[self._gold_rows], said
        self._gold[:, -1] = 0
        self._open = np.flatnonzero(~self._is_listed & (model.priors[0] > RULED_OUT))

        rows = np.setdiff1d(ballots.row[~is_own], self._gold_rows)
        distinct, bag = np.unique(bags[rows], return_inverse=True)
        shape = len(distinct), len(ballots)
        self._by_bag = csr_array((np.ones(len(rows), np.float32), (bag, rows)), shape)
        self._facts = summing(bag, len(distinct)) @ named_by(ballots, tables=True)[rows] > 0
        self._centres = {
            "prior": model.priors[0],
            "trust": relations.trust,
            "completeness": np.full(len(model.even), logit(_COMPLETENESS)),
            "weight": model.weight,
            "lift": np.array([relations.lift]),
        }
        self._ends = np.cumsum([len(centre) + 1 for centre in self._centres.values()])
        self.point = np.zeros(self._ends[-1])

    def maximum(self, context: Array) -> dict[str, Array]:
        """Goes on from the last one."""
        options = {"maxfun": _STEPS, "ftol": 1e-5}
        self.point = minimize(
            self.loss, self.point, (context,), "L-BFGS-B", True, options=options
        ).x
        return self._numbers(self.point)

    def _numbers(self, point: Array) -> dict[str, Array]:
        """A point has, in units of `_SPREADS`, each kind's common shift and then its own ones."""
        numbers = {}
        for (name, centre), part in zip(
            self._centres.items(), np.split(point, self._ends[:-1]), strict=True
        ):
            common, own = _SPREADS[name]
            numbers[name] = (centre + common * part[0] + own * part[1:]).astype(np.float32)
        return numbers

    def loss(self, point: Array, context: Array) -> tuple[float, Array]:
        """The negative log-posterior, and its gradient."""
        now = self._numbers(point)
        background, lift = now["prior"] + now["trust"] * context, float(now["lift"][0])
        base = lifted(background, self._named, lift, self._is_listed)
        scores = base + self._votes @ (now["weight"][:, None] * self._signs)
        odds = np.exp(np.clip(scores, RULED_OUT / 2, -RULED_OUT / 2))
        chances, strengths = odds / (1 + odds), np.log1p(odds)

        reach = expit(now["completeness"])
        unstated = np.exp(-(total := self._by_bag @ strengths))
        listed = -np.expm1(-total) * (_MOST_COMPLETE * reach) + 1e-6
        seen = np.where(self._facts, listed, 1 - listed)
        loss = -np.log(seen).sum(axis=0, dtype=np.float64) @ self._is_listed
        pull = np.where(self._facts, np.float32(-1), np.float32(1)) / seen * self._is_listed
        slope = self._by_bag.T @ (pull * unstated * (_MOST_COMPLETE * reach)) * chances

        rows = self._gold_rows
        loss += (strengths[rows] - self._gold * scores[rows]).sum(dtype=np.float64)
        slope[rows] += chances[rows] - self._gold

        by_weight = ((self._votes.T @ slope) * self._signs).sum(axis=1)
        slope *= ~self._named | self._is_listed | (np.abs(base) < LEEWAY)
        by_lift = slope[self._named].sum(keepdims=True)
        alone, said = background[:, self._open], self._said[:, self._open]
        loss += (np.logaddexp(0, alone) - said * alone).sum(dtype=np.float64)
        slope[:, self._open] += expit(alone) - said
        slopes = {
            "prior": slope.sum(axis=0),
            "trust": np.einsum("nk,nk->k", slope, context),
            "completeness": np.einsum("bk,bk->k", pull, listed) * (1 - reach),
            "weight": by_weight,
            "lift": by_lift,
        }
        gradient = np.concatenate(
            [np.append(_SPREADS[n][0] * s.sum(), _SPREADS[n][1] * s) for n, s in slopes.items()]
        )
        return float(loss + point @ point / 2), gradient + point
