"""Choosing among overlapping candidates, and deciding which are no entity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.decisions import NEGLIGIBLE
from weaklab.core.results import CONTEXT, GOLD, NO_EVIDENCE, VOTED, Labels
from weaklab.core.votes import Votes
from weaklab.denoise.boundaries.carry import Carry
from weaklab.denoise.boundaries.rivals import choose
from weaklab.denoise.boundaries.scores import SpanScorer
from weaklab.denoise.boundaries.shard import Contest
from weaklab.store.state import State

_DOUBTFUL = 1 / 3  # a less likely candidate gets no label from its context alone
_BARRED = -1e3


class BoundaryModel:
    """Settles the candidates that weaklab found by itself.

    Every candidate gets a score from its votes and its spelling, and the set of candidates that do
    not overlap and score most in sum keeps its labels. `fit` learns, without gold, how far each
    source keeps to capitalised names, which says how much spelling counts, and when a label
    carries over from a part of a name to the whole.
    """

    _scorer: SpanScorer
    _carry: Carry

    def fit(self, parts: Sequence[tuple[Candidates, Votes, Labels]]) -> Self:
        """Learn from shards' candidates, their votes and the label model's output on them."""
        contests = [Contest(*part) for part in parts]
        self._scorer, self._carry = SpanScorer.learn(contests), Carry.learn(contests)
        return self

    def settle(self, candidates: Candidates, votes: Votes, labels: Labels) -> Labels:
        """Make `NONE` of the candidates that lose, and put the chance of `NONE` in the marginals.

        Gold rows, and the candidates of documents that brought their spans, stay as they are.
        """
        contest = Contest(candidates, votes, labels)
        gold = contest.status == GOLD
        fixed = gold | (contest.label == labels.hierarchy.none)
        fixed |= candidates.shard.has_given_spans[candidates.doc]
        if fixed.all():
            return labels
        one, other = contest.rivals
        barred = fixed.copy()
        barred[one[(gold & contest.typed)[other]]] = True
        scores = np.where(barred, _BARRED, self._scorer.scores(contest))
        chance = choose(candidates.start, candidates.end, scores)[1]

        # An unlikely candidate without votes is not ruled out, unless a rival takes its place.
        unvoted = ~votes.voted & ~barred
        scores[unvoted] = np.maximum(scores, 1e-3 * np.exp(np.minimum(scores, 0)))[unvoted]
        kept = choose(candidates.start, candidates.end, scores)[0]
        unknown = kept & unvoted & (chance < _DOUBTFUL)
        labels = _replaced(labels, *self._carry.inherit(contest, kept & unvoted & ~unknown))
        return _weighed(labels, np.where(fixed, 1, chance), ~kept & ~fixed, unknown)

    def to_state(self) -> State:
        return {"scorer": self._scorer.to_state(), "carry": self._carry.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = cls()
        model._scorer = SpanScorer.from_state(state["scorer"])
        model._carry = Carry.from_state(state["carry"])
        return model


def _replaced(labels: Labels, rows: Array, new: Labels) -> Labels:
    """Put `new` in the place of these rising rows."""
    stays = ~np.isin(labels.row, rows)
    row = np.append(labels.row[stays], rows[new.row]).astype(np.int32)
    order = np.argsort(row, kind="stable")
    label, probability, status = (
        np.append(getattr(labels, name)[stays], getattr(new, name))[order]
        for name in ("label", "probability", "status")
    )
    origin = np.arange(len(labels))
    origin[rows] = len(labels) + np.arange(len(rows))
    marginals = vstack([labels.marginals, new.marginals], format="csr")[origin]
    return Labels(labels.hierarchy, row[order], label, probability, status, marginals)


def _weighed(labels: Labels, chance: Array, lost: Array, unknown: Array) -> Labels:
    """Give `NONE` what each candidate's `chance` leaves, and make it the label of the `lost`."""
    none, size = labels.hierarchy.none, len(labels)
    doubt = csr_array((1 - chance, (np.arange(size), np.full(size, none))), labels.marginals.shape)
    marginals = csr_array(diags_array(chance) @ labels.marginals + doubt, dtype=np.float32)
    marginals.data[marginals.data < NEGLIGIBLE] = 0
    marginals.eliminate_zeros()
    marginals.sort_indices()

    stays = ~(lost | unknown)[labels.row] | (np.diff(labels.row, prepend=-1) > 0)
    row, label, status = labels.row[stays], labels.label[stays], labels.status[stays]
    probability = (labels.probability[stays] * chance[row]).astype(np.float32)
    lost, unknown = lost[row], unknown[row]
    label[lost], probability[lost] = none, 1 - chance[row[lost]]
    status[lost] = np.where(np.isin(status[lost], [CONTEXT, NO_EVIDENCE]), CONTEXT, VOTED)
    label[unknown], status[unknown] = -1, NO_EVIDENCE
    return Labels(labels.hierarchy, row, label, probability, status, marginals)
