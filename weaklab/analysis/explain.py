"""Why a candidate got its label: the prior, each vote and the context, adding up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from weaklab.core.arrays import Array
from weaklab.core.decisions import with_ancestors
from weaklab.core.errors import InputError
from weaklab.core.labels import NONE, is_within
from weaklab.core.results import STATUSES, Gold
from weaklab.core.votes import Votes
from weaklab.denoise.arguments import ContextLike, GoldLike, as_features, as_gold, context_of
from weaklab.denoise.inference import Scored
from weaklab.denoise.label_model import LabelModel
from weaklab.denoise.pairs.scores import PairScored, named_by

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """`terms` has a row for the prior, each vote, the context and, for a listed fact, its bag.
    Their `log_odds` add up to those of `leader` against `runner_up`.

    `leader` is `label`, or the likeliest label when the candidate is undecided. A vote's
    `reliability` is the probability that it is right here, and `accuracy` its source's overall.
    """

    label: str | None
    probability: float
    status: str
    leader: str
    runner_up: str
    terms: pd.DataFrame

    @property
    def log_odds(self) -> float:
        return float(self.terms["log_odds"].sum())

    def __repr__(self) -> str:
        verdict = f"{self.label} with probability {self.probability:.2f} ({self.status})"
        lines = [
            verdict if self.label else f"Undecided ({self.status})",
            f"Log-odds of {self.leader} against {self.runner_up}"
            + (", gold aside:" if self.status == "gold" else ":"),
        ]
        for term in self.terms.to_dict("records"):
            words = term["term"]
            if words == "vote":
                words = (
                    f"{term['source']} votes {term['vote']}: right {term['reliability']:.0%} "
                    f"here, {term['accuracy']:.0%} overall"
                )
            elif words == "bag":
                words = "bag: at least one sentence about the pair states its listed fact"
            lines.append(f"  {term['log_odds']:+6.2f}  {words}")
        return "\n".join([*lines, f"  {self.log_odds:+6.2f}  in all"])


def explain(
    model: LabelModel, votes: Votes, context: ContextLike, row: int, gold: GoldLike = None
) -> Explanation:
    """Take apart the decision on one row of `votes`; with several labels, the likeliest."""
    import pandas as pd

    if not 0 <= row < len(votes):
        raise InputError(f"There is no row {row}: the votes have {len(votes):,}, counted from 0.")
    known, rows = as_gold(gold, votes, votes.hierarchy), np.array([row])
    labels = known.label[known.row == row]
    context = context_of(context if model.needs_context else None, votes, rows)
    votes = votes.take(rows)
    features = as_features(context, votes, model.encoder)
    result = model.infer(votes, features, Gold(np.zeros(len(labels), int), labels))
    _, scored = next(model.scored(votes, features))

    names, best = result.hierarchy.names, int(result.probability.argmax())
    marginals = with_ancestors(scored.belief, result.hierarchy)[0]
    label = names[result.label[best]] if result.label[best] >= 0 else None
    ranked = [names[number] for number in np.argsort(-marginals.round(6), kind="stable")]
    leader = label or ranked[0]
    rivals = (
        name for name in ranked if not is_within(name, leader) and not is_within(leader, name)
    )
    is_pair = isinstance(scored, PairScored)
    runner_up = NONE if is_pair and leader != NONE else next(rivals, leader)

    ballots = scored.ballots
    sources = [ballots.sources[source].name for source in ballots.source]
    cast = zip(sources, ballots.value, scored.reliability(model.multi_label), strict=True)
    records = [
        ("prior", None, None, np.nan, np.nan),
        *(("vote", s, ballots.values[v], r, model.accuracies_.get(s, np.nan)) for s, v, r in cast),
        *([] if scored.context is None else [("context", None, None, np.nan, np.nan)]),
    ]
    shifts = (_pair_log_odds if is_pair else _log_odds)(scored, leader, runner_up)
    records += [("bag", None, None, np.nan, np.nan)] * (len(shifts) - len(records))
    terms = pd.DataFrame(records, columns=["term", "source", "vote", "reliability", "accuracy"])
    terms["log_odds"] = shifts
    status = STATUSES[result.status[best]]
    return Explanation(label, float(result.probability[best]), status, leader, runner_up, terms)


def _running(scored: Scored) -> Array:
    """Each label's score after each term."""
    parts = [scored.prior, scored.model.vote_evidence(scored.ballots, scored.inputs)]
    if scored.context is not None:
        parts.append(scored.context)
    return np.vstack(parts, dtype=float).cumsum(axis=0)


def _pair_log_odds(scored: Scored, leader: str, runner_up: str) -> Array:
    """Of one relation against its absence. For a listed fact, the last term is its bag's."""
    relation, sign = (runner_up, -1) if leader == NONE else (leader, 1)
    within = scored.ballots.hierarchy.subtree(relation)
    strengths = np.logaddexp(0, _running(scored)[:, within]).sum(axis=1)
    if named_by(scored.ballots, tables=True)[0, within].any():
        stated = np.minimum(scored.belief[0, within].astype(float), 1 - 1e-7)
        strengths = np.append(strengths, -np.log1p(-stated).sum())
    return sign * np.diff(np.log(np.expm1(strengths)), prepend=0)


def _log_odds(scored: Scored, leader: str, runner_up: str) -> Array:
    """What each term adds to those before it. Between two leaves their order does not matter."""
    running, names = _running(scored), scored.ballots.hierarchy.names
    ours, theirs = (
        logsumexp(running[:, [is_within(name, label) for name in names]], axis=1)
        for label in (leader, runner_up)
    )
    return np.diff(ours - theirs, prepend=0)
