"""What a fit to pairs maximises."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, logit

from weaklab.core.arrays import Array
from weaklab.denoise.ballots import summing
from weaklab.denoise.pairs.scores import (
    LEEWAY,
    PairScored,
    lifted,
    named_by,
)
from weaklab.denoise.scores import RULED_OUT

COMPLETENESS, MOST_COMPLETE = 0.6, 0.98  # of a table of facts: assumed, and at most
_STEPS = 40
# How far each kind of number may stray: all of them together, and each from the others.
_SPREADS = {
    "prior": (2.0, 1.0),
    "trust": (1.0, 0.2),
    "completeness": (1.0, 0.1),
    "weight": (0.3, 1.0),
    "lift": (1.0, 0.1),
}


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
        self._gold, self._said = said[self._gold_rows], said
        self._open = np.flatnonzero(~self._is_listed & (model.priors[0] > RULED_OUT))

        rows = np.setdiff1d(ballots.row[~is_own], self._gold_rows)
        distinct, bag = np.unique(bags[rows], return_inverse=True)
        shape = len(distinct), len(ballots)
        self._by_bag = csr_array((np.ones(len(rows), np.float32), (bag, rows)), shape)
        self._facts = summing(bag, len(distinct)) @ named_by(ballots, tables=True)[rows] > 0
        self._centres = {
            "prior": model.priors[0],
            "trust": relations.trust,
            "completeness": np.full(len(model.even), logit(COMPLETENESS)),
            "weight": model.weight,
            "lift": np.array([relations.lift]),
        }
        self._ends = np.cumsum([len(centre) + 1 for centre in self._centres.values()])
        self.point = np.zeros(self._ends[-1])

    def maximum(self, context: Array, niches: Array) -> dict[str, Array]:
        """Goes on from the last one."""
        options = {"maxfun": _STEPS, "ftol": 1e-5}
        self.point = minimize(
            self.loss, self.point, (context, niches), "L-BFGS-B", True, options=options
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

    def loss(self, point: Array, context: Array, niches: Array) -> tuple[float, Array]:
        """The negative log-posterior, and its gradient."""
        now = self._numbers(point)
        background, lift = now["prior"] + now["trust"] * context, float(now["lift"][0])
        base = lifted(background, self._named, lift, self._is_listed)
        scores = base + niches + self._votes @ (now["weight"][:, None] * self._signs)
        odds = np.exp(np.clip(scores, RULED_OUT / 2, -RULED_OUT / 2))
        chances, strengths = odds / (1 + odds), np.log1p(odds)

        reach = expit(now["completeness"])
        unstated = np.exp(-(total := self._by_bag @ strengths))
        listed = -np.expm1(-total) * (MOST_COMPLETE * reach) + 1e-6
        seen = np.where(self._facts, listed, 1 - listed)
        loss = -np.log(seen).sum(axis=0, dtype=np.float64) @ self._is_listed
        pull = np.where(self._facts, np.float32(-1), np.float32(1)) / seen * self._is_listed
        slope = self._by_bag.T @ (pull * unstated * (MOST_COMPLETE * reach)) * chances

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
