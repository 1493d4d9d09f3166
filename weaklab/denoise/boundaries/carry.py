"""When the label of a name carries over to a longer name that holds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges, positions_in
from weaklab.core.candidates import Candidates
from weaklab.core.decisions import blocks, decide, join
from weaklab.core.results import CONTEXT, GOLD, NO_EVIDENCE, VOTED, Labels
from weaklab.corpus.heads import head_tokens
from weaklab.denoise.boundaries.shard import Contest
from weaklab.store.state import State

# Where a part lies: on the long name's head word, before that word, or after it.
_PLACES = 3
_HEAD, _BEFORE, _AFTER = range(_PLACES)

_PRIOR_CARRY = np.array([[0.7], [0.3], [0.2]])  # by place, until the corpus shows otherwise
_LEAST_RATES = np.array([0.5, 0.75, 0.75])  # voted names flatter the parts that are not heads
_PRIOR_NAMES = 5  # how many names that belief is worth
_ENOUGH_OTHERS = 0.3  # with a smaller share of other labels, names have little chance to differ
_LONGEST = 8  # tokens of a name whose parts are looked up
_KEYWORD_SHARE = 2 / 3
_CONVINCED = 0.65  # the probability at which a label that carries over counts as voted


@dataclass(frozen=True, eq=False)
class Carry:
    """Types a name without votes by a voted part of it.

    `rates[place, label]` is the chance that a name has the top-level label of its part, and
    `shares` are the labels' shares of all voted names. A big dictionary hits `common_words`, which
    also occur in lower case, by accident. They count only when one of the `keyword_sources` votes,
    which hit little else: a list of "River", "Lake" and "Bay".
    """

    rates: Array
    shares: Array
    common_words: list[str]
    keyword_sources: list[str]

    @classmethod
    def learn(cls, contests: Sequence[Contest]) -> Self:
        words = pl.concat([c.candidates.shard.vocabulary[1] for c in contests]).unique()
        lower = words.str.to_lowercase()
        common = words.filter((words != lower) & lower.is_in(words.implode())).sort().to_list()
        votes = pl.concat(
            pl.DataFrame([c.backers, c.candidates.field("text").gather(c.backing.row)])
            for c in contests
        )
        habits = votes.group_by("source").agg(share=pl.col("text").is_in(common).mean())
        keywords = habits.filter(pl.col("share") > _KEYWORD_SHARE)["source"].sort().to_list()
        return cls(*_learn_rates(contests), common, keywords)

    def inherit(self, contest: Contest, heirs: Array) -> tuple[Array, Labels]:
        """The rows, among those that `heirs` marks, that have a telling part, and their labels."""
        labels, hierarchy = contest.labels, contest.labels.hierarchy
        outer, inner, place, rate = self._best_parts(contest, heirs)
        is_top = np.array(hierarchy.parents) < 0
        decided = []
        for block in blocks(len(outer), hierarchy):
            rows, parts = outer[block], inner[block]
            blind = contest.status[rows] == NO_EVIDENCE
            own = np.where(blind[:, None], self.shares, labels.marginals[rows].toarray())
            told = labels.marginals[parts].toarray() * (is_top | (place[block, None] == _HEAD))
            # Where the context has an opinion, the part speaks with half a voice.
            voice = np.where(blind, rate[block], rate[block] / 2)[:, None]
            marginals = voice * told + (1 - voice) * own
            carried = marginals[np.arange(len(rows)), contest.top[parts]] > _CONVINCED
            status = np.where(carried, VOTED, np.where(blind, NO_EVIDENCE, CONTEXT))
            supported = (hierarchy.ancestry[contest.label[parts]].toarray() > 0) | ~carried[:, None]
            decided.append(decide(marginals, hierarchy, status, supported=supported))
        return outer, join(decided)

    def _best_parts(self, contest: Contest, heirs: Array) -> tuple[Array, Array, Array, Array]:
        """For each heir, the part that most likely carries over, if that is likely enough."""
        candidates, (first, stop) = contest.candidates, contest.candidates.token_range
        keyword = np.zeros(len(candidates), bool)
        keyword[contest.backing.row[contest.backers.is_in(self.keyword_sources).to_numpy()]] = True
        common = positions_in(
            candidates.field("text"), pl.Series(self.common_words, dtype=pl.String)
        )
        telling = contest.typed & contest.named & (keyword | (common < 0))
        outer, inner = contest.voted_parts
        wanted = heirs[outer] & telling[inner]
        outer, inner = outer[wanted], inner[wanted]
        place = _place(head_tokens(candidates)[outer], first[inner], stop[inner])
        place[keyword[inner]] = _HEAD  # "Mount" says what "Mount Kenya" is
        rate = self.rates[place, contest.top[inner]]
        order = np.lexsort([inner, first[inner] - stop[inner], -rate, outer])
        best = order[np.diff(outer[order], prepend=-1) > 0]
        best = best[rate[best] > _LEAST_RATES[place[best]]]
        return outer[best], inner[best], place[best], rate[best]

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state)


def _place(head: Array, first: Array, stop: Array) -> Array:
    return np.where(stop <= head, _BEFORE, np.where(first > head, _AFTER, _HEAD))


def _learn_rates(contests: Sequence[Contest]) -> tuple[Array, Array]:
    """Votes on both "Boston" and "Boston Globe" show what a place before the head word tells."""
    names, parts = [], []
    for contest in contests:
        known = contest.backing.voted | (contest.status == GOLD)
        rows = np.flatnonzero(known & contest.typed & contest.named)
        candidates = contest.candidates.take(rows)
        names.append(pl.DataFrame({"name": candidates.field("text"), "label": contest.top[rows]}))
        parts.append(_parts(candidates, names[-1]))
    usual = pl.concat(names).group_by(part="name").agg(inner=pl.col("label").mode().min())
    pairs = pl.concat(parts).join(usual, on="part").unique(["name", "place", "inner", "label"])
    place, inner, outer = (pairs[name].to_numpy() for name in ("place", "inner", "label"))

    labels = len(contests[0].labels.hierarchy)
    shares = np.bincount(usual["inner"].to_numpy(), minlength=labels) / max(len(usual), 1)
    seen, same = np.zeros((2, _PLACES, labels))
    np.add.at(seen, (place, inner), 1)
    np.add.at(same, (place, inner), inner == outer)
    learnt = (same + _PRIOR_NAMES * _PRIOR_CARRY) / (seen + _PRIOR_NAMES)
    trust = np.minimum((1 - shares) / _ENOUGH_OTHERS, 1) ** 2
    return trust * learnt + (1 - trust) * _PRIOR_CARRY, shares


def _parts(candidates: Candidates, names: pl.DataFrame) -> pl.DataFrame:
    """Repeat each candidate's row in `names` for every `part` of it, with its `place`."""
    shard, (first, stop) = candidates.shard, candidates.token_range
    rows = np.flatnonzero(names.to_struct().is_first_distinct().to_numpy())
    rows = rows[(stop - first)[rows] <= _LONGEST]
    owner, opening = expand_ranges(first[rows], stop[rows])
    which, closing = expand_ranges(opening + 1, stop[rows][owner] + 1)
    row, opening = rows[owner][which], opening[which]
    return (
        names[row]
        .with_columns(
            part=shard.text.slices(shard.token_start[opening], shard.token_end[closing - 1]),
            place=_place(head_tokens(candidates)[row], opening, closing),
        )
        .filter(closing - opening < (stop - first)[row])
    )
