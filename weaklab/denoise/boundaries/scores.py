"""How strongly a candidate's votes and spelling say that it is an entity with these very edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import logit

from weaklab.core.arrays import Array, expand_ranges, pack_spans
from weaklab.core.candidates import Candidates
from weaklab.corpus.capitals import capitalised_runs
from weaklab.denoise.boundaries.shard import COMMON, FILLER, NAME, NUMBER, WORD, Contest
from weaklab.store.state import State

# Scores are log odds. These hold for all votes:
_SPAN = -1.2
_VOTED_WORD = 3.5  # for each word, so that a voted span beats its own parts
_AGREEMENT = 1.0  # for each word, times the logarithm of the number of sources
# These count as far as the voters keep to names:
_WHOLE_RUN = 1.0  # the span is a run of capitalised words
_SPLIT_RUN = -4.0  # for each edge within such a run, or within a word
_PLAIN_EDGE = -3.0  # for each edge without a capital: "the Hague's"
_ACCIDENT = -5.0  # the span is a function word, a number, or a word such as "May"
# A capitalised run without a vote, where no label keeps to names and where one does:
_UNVOTED_RUN = (-2.5, 1.0)

_PRIOR_NAMING = 0.5
_PRIOR_SPELLINGS = 10  # a label's share is shrunk towards its source's by this many spellings
_SCHEMA = pl.Schema({"source": pl.String, "label": pl.String, "naming": pl.Float64})


@dataclass(frozen=True, eq=False)
class SpanScorer:
    """Scores candidates, trusting capitals as far as the votes do.

    `habits` has the `naming` of each source and top-level label: the share of its spans that are
    names with a capital. It is near 1 for a list of people and near 0 for a list of diseases.
    `most_naming` is that share for the label that has the highest.
    """

    habits: pl.DataFrame
    most_naming: float

    @classmethod
    def learn(cls, contests: Sequence[Contest]) -> Self:
        def shrunk(prior: float | pl.Expr, weight: int, *groups: str) -> pl.Expr:
            return ((pl.col("named").sum() + weight * prior) / (pl.len() + weight)).over(groups)

        votes = pl.concat(
            _voters(each).with_columns(
                text=each.candidates.field("text").gather(each.backing.row),
                named=each.named[each.backing.row],
            )
            for each in contests
        )
        votes = votes.with_columns(broad=shrunk(_PRIOR_NAMING, 2, "source"))
        # Each spelling counts once here, or a film called "It" would vouch for itself.
        votes = votes.unique(maintain_order=True).with_columns(
            naming=shrunk(pl.col("broad").first(), _PRIOR_SPELLINGS, "source", "label")
        )
        by_label = votes.group_by("label").agg(pl.col("naming").mean())["naming"].to_list()
        habits = votes.select(list(_SCHEMA)).unique().sort("source", "label")
        return cls(habits, round(max(by_label, default=_PRIOR_NAMING), 6))

    def scores(self, contest: Contest) -> Array:
        """Each candidate's log odds of being an entity, if it had no rivals."""
        votes, labels = contest.backing, contest.labels
        known = _voters(contest).join(
            self.habits, ["source", "label"], "left", maintain_order="left"
        )
        # One voter that often votes on common words is enough to vouch for one.
        naming = np.full(len(votes), self.most_naming)
        np.minimum.at(naming, votes.row, known["naming"].fill_null(1).to_numpy())
        naming = np.minimum(naming, 0.999)
        is_run = _are_runs(contest.candidates) & (contest.label != labels.hierarchy.none)
        scores = np.where(
            votes.voted,
            _voted_scores(contest, naming, is_run),
            _run_scores(contest, naming, is_run) * is_run,
        )
        nothing = labels.marginals[:, [labels.hierarchy.none]].toarray()[:, 0]
        return scores + np.log1p(-np.minimum(nothing, 0.99))

    def to_state(self) -> State:
        return {"habits": self.habits.to_dict(as_series=False), "most_naming": self.most_naming}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(pl.DataFrame(state["habits"], _SCHEMA), state["most_naming"])


def _voters(contest: Contest) -> pl.DataFrame:
    labels = pl.Series("label", contest.labels.hierarchy.names)
    return pl.DataFrame([contest.backers, labels.gather(contest.top[contest.backing.row])])


def _are_runs(candidates: Candidates) -> Array:
    shard = candidates.shard
    first, stop = capitalised_runs(shard)
    runs = pack_spans(shard.token_start[first], shard.token_end[stop - 1])
    return np.isin(candidates.packed, runs)


def _voted_scores(contest: Contest, naming: Array, is_run: Array) -> Array:
    candidates, votes = contest.candidates, contest.backing
    shard, (first, stop) = candidates.shard, candidates.token_range
    original = np.array([source.kind != "derived" for source in votes.sources], bool)
    sources = np.bincount(votes.row, votes.share * original[votes.source], len(votes))
    words = np.maximum(contest.count(NAME, NUMBER, WORD, COMMON), 1)
    scores = _SPAN + words * (_VOTED_WORD + _AGREEMENT * np.log(np.maximum(sources, 1)))

    # Words that are no part of the name make a span lose to a rival, but alone it keeps its vote.
    plain = np.isin(contest.forms, [WORD, FILLER]).astype(int)
    strays = _PLAIN_EDGE * (plain[first] + plain[stop - 1])
    strays -= _VOTED_WORD * contest.count(WORD, COMMON) * ~is_run
    as_name = np.maximum(scores + naming**2 * strays, 1)
    accident = (contest.count(WORD) == 0) & (words == 1)
    as_words = scores + np.where(accident, naming * _ACCIDENT, -logit(np.maximum(naming, 0.5)))
    scores = np.where(contest.named, as_name, as_words)

    within = np.zeros(len(contest.forms) + 1, bool)
    within[expand_ranges(first[is_run] + 1, stop[is_run])[1]] = True
    splits = (within[first] | (candidates.start > shard.token_start[first])).astype(int)
    splits += within[stop] | (candidates.end < shard.token_end[stop - 1])
    return scores + naming * np.where(is_run, _WHOLE_RUN, _SPLIT_RUN * splits)


def _run_scores(contest: Contest, naming: Array, is_run: Array) -> Array:
    """A run takes over the votes on fragments of it, as far as their voters keep to names."""
    first, stop = contest.candidates.token_range
    outer, inner = contest.voted_parts
    fragments = inner[is_run[outer] & ~is_run[inner]]
    worth = np.zeros(len(contest.forms))
    fragment, token = expand_ranges(first[fragments], stop[fragments])
    np.maximum.at(worth, token, _VOTED_WORD * naming[fragments][fragment])
    worth[contest.forms == FILLER] = 0
    row, token = expand_ranges(first, np.where(is_run, stop, first))
    longer = 0.01 * (stop - first)  # decides between two readings of one run
    return (
        np.interp(naming, [0, 1], _UNVOTED_RUN)
        + np.bincount(row, worth[token], len(first))
        + longer
    )
