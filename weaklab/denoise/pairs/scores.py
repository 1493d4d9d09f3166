"""The scores of pairs. Each relation has log-odds of its own, since a pair can hold several."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from weaklab.core.arrays import Array
from weaklab.core.decisions import decide_each
from weaklab.core.labels import NONE, parse_vote
from weaklab.core.results import Gold, Labels
from weaklab.denoise.bags import constrained
from weaklab.denoise.ballots import Ballots, marking
from weaklab.denoise.inference import Scored
from weaklab.denoise.parameters import Parameters
from weaklab.denoise.scores import ASSUMED_ACCURACY, RULED_OUT

VOTE_WEIGHT = float(logit(ASSUMED_ACCURACY))
LISTED_WEIGHT = 1.0  # what a fact adds to every sentence about its pair, before "at least one"
LEEWAY = 0.7  # how far the context may move a vote that no table of facts has checked
_KNEE = 0.03  # a regression's scores are probabilities; above this, the link is a logarithm


@dataclass(frozen=True, eq=False)
class Relations:
    """What a fit to pairs learns besides `Parameters`. The arrays have a number for each label.

    `completeness` is the chance that a stated fact is listed, or 0 for a relation that no table
    has. `trust` scales the context. `lift` is added once to a label that a sentence's votes name.
    """

    completeness: Array
    trust: Array
    lift: float

    def matched(self, model: Parameters, ballots: Ballots) -> Parameters:
        """Renumber for other ballots, which are `signed`. A new signal has the assumed weight."""
        return self.with_tables(model.matched(ballots, VOTE_WEIGHT), ballots)

    def with_tables(self, model: Parameters, ballots: Ballots) -> Parameters:
        """Add what tables of facts say, by listing and by silence."""
        is_table = ballots.are("bag")[ballots.signal_source]
        listed = ballots.sets[ballots.signal_value] > 0
        tables = np.bincount(ballots.row, is_table[ballots.signal]).max(initial=1)
        table = np.where(listed, LISTED_WEIGHT, np.log1p(-self.completeness) / tables)
        table = (table * is_table[:, None]).astype(np.float32)
        return replace(model, weight=model.weight * ~is_table, table=table)


def signed(ballots: Ballots) -> Ballots:
    """The same votes, whose `sets` have 1 for a relation that is named and -1 for one denied.

    A worker chooses among all relations, and so half denies those that their answer leaves out.
    """
    hierarchy, parsed = ballots.hierarchy, [parse_vote(value) for value in ballots.values]
    sets = marking([labels for _, labels in parsed], hierarchy).toarray()
    for value, (kind, labels) in enumerate(parsed):
        if kind == "not" or labels == [NONE]:
            sets[value] = ballots.sets[value] - 1
        elif kind == "one_of":
            sets[value] /= len(labels) ** 4  # all but leaves the choice to the rest
    is_left_out = (sets == 0) & (ballots.sets == 0)
    sets = np.vstack([sets, sets - is_left_out / np.float32(2)])
    sets[:, hierarchy.none] = 0
    value = ballots.signal_value + len(parsed) * ballots.are("worker")[ballots.signal_source]
    return replace(ballots, values=2 * ballots.values, sets=sets, signal_value=value)


def named_by(ballots: Ballots, *, tables: bool) -> Array:
    """For each row and label, whether the tables of facts, or else the other sources, name it."""
    is_heard = ballots.are("bag")[ballots.source] == tables
    return ballots.by_value(is_heard.astype(np.float32)) @ (ballots.sets > 0) > 0


def linked(scores: Array) -> Array:
    return np.arcsinh(scores / np.float32(_KNEE))


def lifted(background: Array, named: Array, lift: float, is_checked: Array) -> Array:
    """The log-odds that the votes' own weights are added to."""
    raised = background + np.float32(lift)
    raised = np.where(is_checked, raised, np.clip(raised, -LEEWAY, LEEWAY))
    return np.where(named, raised, background)


@dataclass(frozen=True, eq=False)
class PairScored(Scored):
    """Scores are log-odds, and `ballots` are `signed`. The gold is known from the start.

    `tallied` is `Tally.at` for the `claims`, or None before the bags are known.
    """

    relations: Relations
    gold: Gold
    tallied: Array | None = None

    @cached_property
    def context(self) -> Array | None:
        if self.inputs is None or self.model.context is None:
            return None
        return linked(self.model.context.scores(self.inputs)) * self.relations.trust

    @cached_property
    def prior(self) -> Array:
        ballots, context = self.ballots, 0 if self.context is None else self.context
        is_checked = self.relations.completeness > 0
        named = named_by(ballots, tables=False) | (named_by(ballots, tables=True) & ~is_checked)
        scores = lifted(self.model.priors[0] + context, named, self.relations.lift, is_checked)
        if self.default is not None:
            silent = ~ballots.voted
            scores[silent] = np.minimum(scores[silent], -LEEWAY)
            scores[silent, self.default] = VOTE_WEIGHT
        return scores - context

    @cached_property
    def log_odds(self) -> Array:
        """That a sentence states each relation, as far as the sentence alone tells."""
        scores = self.prior + self.evidence + (0 if self.context is None else self.context)
        scores[self.gold.row] = RULED_OUT
        scores[self.gold.row, self.gold.label] = -RULED_OUT
        scores[:, self.ballots.hierarchy.none] = RULED_OUT
        return scores

    @cached_property
    def claims(self) -> tuple[Array, ...]:
        """The rows and the labels of listed facts."""
        return np.nonzero(named_by(self.ballots, tables=True))

    @cached_property
    def strengths(self) -> Array:
        return np.logaddexp(0, self.log_odds[self.claims].astype(np.float64))

    @cached_property
    def _constrained(self) -> tuple[Array, Array]:
        chances = expit(self.log_odds)
        is_forced = np.zeros(chances.shape, bool)
        if self.tallied is not None:
            chances[self.claims], is_forced[self.claims] = constrained(self.strengths, self.tallied)
            is_forced[self.gold.row] = False
            chances[self.gold.row] = chances[self.gold.row].round()
        return chances, is_forced

    @cached_property
    def belief(self) -> Array:
        """The chance of each relation, its subtypes aside, and of `NONE`, which is none of them."""
        chances = self._constrained[0].copy()
        chances[:, self.ballots.hierarchy.none] = (1 - chances).prod(axis=1)
        return chances

    def marginals(self, gold: Gold, multi_label: bool) -> Array:
        absent = np.log(np.maximum(1 - self.belief, 1e-12))
        return -np.expm1(absent @ self.ballots.hierarchy.ancestry)

    def reliability(self, multi_label: bool) -> Array:
        ballots = self.ballots
        signs, chances = ballots.sets[ballots.value], self.marginals(self.gold, True)[ballots.row]
        denied = (1 - self.belief[ballots.row] * (signs < 0)).prod(axis=1)
        return np.where(ballots.denies[ballots.value], denied, (chances * (signs > 0)).max(axis=1))

    def labels(self, gold: Gold, named: Array, multi_label: bool) -> Labels:
        marginals = self.marginals(gold, True)
        chosen = (marginals > 0.5 + 1e-5) | self._constrained[1]
        return decide_each(marginals, chosen, self.ballots.hierarchy, self.status(gold))
