"""The classifier of pairs, which learns relations and their arguments' types together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from weaklab.core.arrays import Array
from weaklab.core.decisions import blocks, decide_each, join
from weaklab.core.errors import StageError
from weaklab.core.pairs import ARGUMENTS, Pairs
from weaklab.core.progress import track
from weaklab.core.results import CONTEXT, GOLD, VOTED, Labels
from weaklab.core.votes import Votes
from weaklab.denoise.ballots import summing
from weaklab.denoise.scores import RULED_OUT
from weaklab.features.encoder import Encoder
from weaklab.features.pairs import TYPE_FEATURE
from weaklab.features.table import Features
from weaklab.models.classifier import Classifier, below_parents
from weaklab.models.correlation import favoured_labels
from weaklab.models.inputs import Reader
from weaklab.models.space import Network
from weaklab.store.state import State

if TYPE_CHECKING:
    from weaklab.models.questions import Questions

_FOLDS, _RUNS = 3, 30  # a fold is every third run of rows, so that documents stay together
_FEWEST_TO_CALIBRATE = 30  # related pairs
_GOLD_WEIGHT = 3.0
_MOST_TYPES = 50
_LOWEST_THRESHOLD = 0.2
_OWN_VARIANCE, _COMMON_VARIANCE = 0.1, 10.0  # of the corrections to a label's log-odds


class RelationClassifier(Classifier):
    """After CoType (Ren et al., 2017) and ReQuest (Wu et al., 2018); docs/models.md has more.

    A pair has the relations that are likelier than `threshold_`, or else `NONE`. That is half the
    F1 which held-out rows promise: the point from which one more guess raises it.
    """

    learns_types = True  # a subclass may turn this off, to measure what it adds

    def __init__(self, *, multi_label: bool = True) -> None:
        super().__init__(multi_label=multi_label)

    def fit(
        self,
        features: Features,
        labels: Labels,
        votes: Votes | None = None,
        encoder: Encoder | None = None,
        *,
        stands_for: Array | None = None,
        questions: Questions | None = None,
    ) -> Self:
        """`stands_for` says, of a sample, how many of the corpus's pairs each row represents."""
        from weaklab.models.network import Lessons, taught  # numba is slow to import

        self.hierarchy_, size = labels.hierarchy, len(labels)
        is_related = labels.is_something
        if not is_related.any():
            raise StageError(
                "The classifier has nothing to learn from: no pair has a relation from votes or "
                "gold. Check in `weaklab summary` that the functions vote, or add gold."
            )
        self.types_ = _common_types(features) if self.learns_types else []
        named = pl.Series(
            [f"{r} type={t}" for r in ARGUMENTS for t in self.types_], dtype=pl.String
        )
        wanted = labels.marginals.toarray()
        targets = np.hstack([_attested(labels, votes), features.aligned(named).lexical.toarray()])
        weights = np.ones(size)
        weights[labels.row[labels.status == GOLD]] = _GOLD_WEIGHT
        triplets = np.empty((0, 3), int)
        if questions is not None:
            features = Features.concat([features, questions.features])
            triplets = questions.triplets + size

        reader = self.reader_ = Reader.fit(features, len(ARGUMENTS))
        axes, lexical = reader.main_axes(features.vectors), reader.lexical(features)
        vectors = reader.projected(features.vectors, axes)
        tells_type = pl.Series(reader.names, dtype=pl.String).str.contains(TYPE_FEATURE).to_numpy()
        lessons = Lessons(lexical, vectors, targets, weights, len(named), tells_type, triplets)
        fold, held_out = np.arange(size) * _RUNS // size % _FOLDS, np.zeros_like(wanted)
        self.threshold_ = 0.5
        with threadpool_limits(1, "blas"):
            network = taught(lessons, np.arange(size))
            if is_related.sum() >= _FEWEST_TO_CALIBRATE and size >= _RUNS:
                for number in track(range(_FOLDS), "Calibrating"):
                    rows, rest = np.flatnonzero(fold == number), np.flatnonzero(fold != number)
                    scores = taught(lessons, rest).scores(lexical[rows], vectors[rows])
                    held_out[rows] = scores[:, : wanted.shape[1]]
                counts = np.ones(size, np.float32) if stands_for is None else stands_for
                self._calibrate(network, held_out, wanted, counts)
        self.space_ = replace(network, projection=axes @ network.projection)
        return self

    def infer(self, features: Features, top_level: Array | None = None) -> Labels:
        hierarchy = self._fitted().hierarchy_
        return join(
            [
                decide_each(part, part > self.threshold_, hierarchy, np.full(len(part), CONTEXT))
                for part in self._marginals(features, None)
            ]
        )

    def typed(self, pairs: Pairs, features: Features) -> Pairs:
        """The same pairs, in which an argument without a type has the one that its pairs favour."""
        # Where only dates had a type, every name would be taken for one.
        if len(self.types_) < 2 or not pairs.mentions.types.has_nulls():
            return pairs
        scores = np.vstack([part[:, len(self.hierarchy_) :] for part in self._scores(features)])
        rows = pairs.head_row, pairs.tail_row
        totals = summing(np.append(*rows), len(pairs.mentions)) @ np.vstack(
            np.hsplit(expit(scores), 2)
        )
        guesses = pl.Series(self.types_).gather(totals.argmax(axis=1))
        filled = (
            pl.col(f"{role}_type").fill_null(guesses.gather(row))
            for role, row in zip(ARGUMENTS, rows, strict=True)
        )
        return Pairs(pairs.shard, pairs.task, pairs.table.with_columns(filled))

    def to_state(self) -> State:
        return super().to_state() | {"types": self.types_, "threshold": self.threshold_}

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = super().from_state(state)
        model.space_ = Network(**state["space"])
        model.types_, model.threshold_ = state["types"], state["threshold"]
        return model

    def _scores(self, features: Features) -> Iterator[Array]:
        lexical = self.reader_.lexical(features)
        for rows in blocks(len(features), self.hierarchy_):
            yield self.space_.scores(lexical[rows], self.reader_.vectors(features.vectors[rows]))

    def _marginals(self, features: Features, top_level: Array | None) -> Iterator[Array]:
        for scores in self._scores(features):
            chances = below_parents(expit(scores[:, : len(self.hierarchy_)]), self.hierarchy_)
            chances[:, -1] = np.minimum(chances[:, -1], 1 - chances[:, :-1].max(axis=1))
            yield chances

    def _calibrate(self, network: Network, scores: Array, wanted: Array, counts: Array) -> None:
        """Correct the network, in place, by how such networks fare on rows that are new to them."""
        labels = len(self.hierarchy_)
        is_known = (scores > RULED_OUT / 2) * counts[:, None].astype(np.float32)
        signs = np.where(np.arange(labels) == self.hierarchy_.none, -1, 1)

        def corrected(point: Array) -> tuple[float, Array]:
            return 1 + point[0], (point[1] * signs + point[2:]).astype(np.float32)

        def loss(point: Array) -> tuple[float, Array]:
            scale, shift = corrected(point)
            odds = np.float32(scale) * scores + shift
            slope = (expit(odds) - wanted) * is_known
            misfit = ((np.logaddexp(0, odds) - wanted * odds) * is_known).sum(dtype=np.float64)
            pull = point / np.array([_OWN_VARIANCE, _COMMON_VARIANCE, *[_OWN_VARIANCE] * labels])
            shifts = slope.sum(axis=0, dtype=np.float64)
            gradient = np.array([np.vdot(slope, scores), shifts @ signs, *shifts])
            return misfit + pull @ point / 2, gradient + pull

        bounds = [(-0.7, 0.5), *[(None, None)] * (labels + 1)]
        found = minimize(loss, np.zeros(labels + 2), jac=True, bounds=bounds, tol=1e-6)
        scale, shift = corrected(found.x)
        network.labels[:labels] *= scale
        is_possible = np.flatnonzero(network.is_possible[:labels])
        network.bias[is_possible] = (scale * network.bias[:labels] + shift)[is_possible]

        leaves = self.hierarchy_.leaves[:-1]
        chances, true = expit(scale * scores + shift)[:, leaves], wanted[:, leaves]
        for _ in range(5):
            chosen = chances > self.threshold_
            half_f1 = (counts @ (chosen * true)).sum() / (counts @ (chosen + true) + 1e-9).sum()
            self.threshold_ = max(float(half_f1), _LOWEST_THRESHOLD)


def _attested(labels: Labels, votes: Votes | None) -> Array:
    """The chances of the relations that a vote, gold or a default gave, and of having none.

    Those that the label model guessed from the context would only pass on a weaker model's
    mistakes. They count in the calibration, which puts back what a table of facts lacks.
    """
    if votes is None:
        return labels.marginals.toarray()
    hierarchy = labels.hierarchy
    named = summing(votes.row, len(votes)) @ favoured_labels(votes, hierarchy)[votes.value]
    is_given = (named @ hierarchy.ancestry).toarray() > 0
    is_whole = (labels.status == GOLD) | ((labels.status == VOTED) & ~votes.voted[labels.row])
    is_given[labels.row[is_whole]] = True
    chances = labels.marginals.toarray() * is_given
    chances[:, -1] = 1 - chances[:, :-1].max(axis=1)
    return chances


def _common_types(features: Features) -> list[str]:
    counts = np.bincount(features.lexical.indices, minlength=len(features.names))
    kinds = features.names.str.extract(r"^(?:head|tail) type=(.*)$").alias("type")
    table = kinds.to_frame().with_columns(count=counts).drop_nulls().group_by("type").sum()
    return table.sort("count", "type", descending=True)["type"].head(_MOST_TYPES).to_list()
