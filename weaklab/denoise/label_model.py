"""The label model: from votes, and the context they were cast in, to labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from weaklab.core.arrays import Array
from weaklab.core.cores import thread_budget
from weaklab.core.decisions import blocks, join, with_ancestors
from weaklab.core.errors import InputError, StageError, did_you_mean
from weaklab.core.labels import Hierarchy
from weaklab.core.results import Gold, Labels
from weaklab.core.settings import DEFAULT_ENCODER, LABEL_MODELS
from weaklab.core.votes import Votes
from weaklab.denoise.arguments import ContextLike, GoldLike, as_features, as_gold, checked_votes
from weaklab.denoise.bags import Tally
from weaklab.denoise.ballots import Ballots
from weaklab.denoise.baselines import fit_snorkel
from weaklab.denoise.cautions import cautions, copy_groups
from weaklab.denoise.context import Inputs
from weaklab.denoise.context_fitting import fit_context
from weaklab.denoise.fitting import FEWEST_ROWS, Fit
from weaklab.denoise.inference import Scored, named_labels
from weaklab.denoise.pairs.fitting import PairFit
from weaklab.denoise.pairs.inference import PairModel, PairScorer, PairVotes
from weaklab.denoise.pairs.scores import signed
from weaklab.denoise.parameters import Parameters
from weaklab.denoise.sample import Sample
from weaklab.denoise.scores import ASSUMED_ACCURACY
from weaklab.denoise.start import declared_shares, starting_point
from weaklab.features.table import Features
from weaklab.store.state import State

if TYPE_CHECKING:
    import pandas as pd

_SETTINGS = ("method", "multi_label", "prior", "default", "encoder")
_REPORTS = ("classes_", "accuracies_", "prior_", "copies_", "warnings_")


class LabelModel:
    """Learns how far to trust each source, and where, and combines the votes into labels.

    >>> votes = Votes.from_matrix([[1, 1, 0], [0, -1, 0], [-1, -1, -1]], labels=["ham", "spam"])
    >>> LabelModel().fit_predict(votes)[["label", "status"]].fillna("").values.tolist()
    [['spam', 'voted'], ['ham', 'voted'], ['', 'no_evidence']]

    `method` is "context", or a baseline: "majority", "dawid-skene" or "snorkel". `prior` declares
    labels' shares, and `default` the label of candidates without a vote. `encoder` reads a context
    that is given as texts; "none" uses their words alone.

    `context` and `gold` line up with the rows of `votes`, and gold is None where it is unknown.
    After `fit`, `accuracies_` has each source's estimated accuracy, `prior_` each label's share
    of the voted rows, `copies_` the groups of near-copies and `warnings_` what to look into.
    docs/label-model.md has the equations.
    """

    # A subclass may turn these off, to measure what they add.
    learns_niches = True
    uses_bags = True

    pairs_: PairModel | None = None

    def __init__(
        self,
        method: str = "context",
        *,
        multi_label: bool = False,
        prior: dict[str, float] | None = None,
        default: str | None = None,
        encoder: str = DEFAULT_ENCODER,
    ) -> None:
        self.method = method
        self.multi_label = multi_label
        self.prior = prior
        self.default = default
        self.encoder = encoder

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SETTINGS}

    def set_params(self, **settings: Any) -> Self:
        if unknown := sorted(settings.keys() - _SETTINGS):
            hint = did_you_mean(unknown[0], _SETTINGS, f"It has {', '.join(_SETTINGS)}.")
            raise InputError(f"The label model has no setting {unknown[0]!r}. {hint}")
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        usual = LabelModel().get_params()
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if v != usual[k]]
        return f"LabelModel({', '.join(changed)})"

    @property
    def needs_context(self) -> bool:
        """Whether a context would be used: by `fit`, or after it by the fitted model."""
        if hasattr(self, "parameters_"):
            return self.parameters_.context is not None
        return self.method == "context"

    def fit(self, votes: Votes, context: ContextLike = None, gold: GoldLike = None) -> Self:
        self._fit(votes, context, gold)
        return self

    def infer(self, votes: Votes, context: ContextLike = None, gold: GoldLike = None) -> Labels:
        """Label each row from its own votes, context and gold. Sources are matched by name."""
        return self._infer(votes, self._ballots(votes), *self._arguments(votes, context, gold))

    def predict(
        self, votes: Votes, context: ContextLike = None, gold: GoldLike = None
    ) -> pd.DataFrame:
        """The key columns, `label`, `probability` and `status`."""
        return self.infer(votes, context, gold).to_frame(votes.keys).to_pandas()

    def fit_predict(
        self, votes: Votes, context: ContextLike = None, gold: GoldLike = None
    ) -> pd.DataFrame:
        labels = self._infer(votes, *self._fit(votes, context, gold))
        return labels.to_frame(votes.keys).to_pandas()

    def predict_proba(
        self, votes: Votes, context: ContextLike = None, gold: GoldLike = None
    ) -> Array:
        """The probability that each of `classes_` applies. A parent includes its children."""
        features, known = self._arguments(votes, context, gold)
        columns = [self.hierarchy_.index[name] for name in self.classes_]
        parts = self._scored(votes, self._ballots(votes), features, known)
        return np.concatenate(
            [part.marginals(_gold_of(known, rows), self.multi_label) for rows, part in parts]
        )[:, columns]

    def reliability(self, votes: Votes, context: ContextLike = None) -> Array:
        """For each vote, the probability that it is right, given everything on its row."""
        by_row = [part.reliability(self.multi_label) for _, part in self.scored(votes, context)]
        chances = np.empty(len(votes.row))
        chances[np.argsort(votes.row, kind="stable")] = np.concatenate(by_row)
        return chances

    def scored(self, votes: Votes, context: ContextLike = None) -> Iterator[tuple[slice, Scored]]:
        """The parts of the scores, for one block of rows after another."""
        return self._scored(votes, self._ballots(votes), *self._arguments(votes, context, None))

    def tally(self, votes: Votes, context: ContextLike = None, gold: GoldLike = None) -> Tally:
        """How strongly these pairs state their listed facts, for a corpus that comes in parts."""
        return self._scorer(
            votes, self._ballots(votes), *self._arguments(votes, context, gold)
        ).tally()

    def to_state(self) -> State:
        reports = {name: getattr(self._fitted(), name) for name in _REPORTS}
        learnt = {"labels": self.hierarchy_.names, "parameters": self.parameters_.to_state()}
        pairs = self.pairs_ and asdict(self.pairs_)
        return {"settings": self.get_params(), "pairs": pairs, **learnt} | {
            name: list(report.items()) if isinstance(report, dict) else report
            for name, report in reports.items()
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = cls(**state["settings"])
        vars(model).update({name: state[name] for name in _REPORTS})
        model.accuracies_, model.prior_ = dict(state["accuracies_"]), dict(state["prior_"])
        model.hierarchy_ = Hierarchy(state["labels"])
        model.parameters_ = Parameters.from_state(state["parameters"])
        model.pairs_ = state.get("pairs") and PairModel.from_state(state["pairs"])
        return model

    def _fit(
        self, votes: Votes, context: ContextLike, gold: GoldLike
    ) -> tuple[Ballots, Features | None, Gold]:
        if self.method not in LABEL_MODELS:
            choices = f"Choose from {', '.join(LABEL_MODELS)}."
            hint = did_you_mean(str(self.method), LABEL_MODELS, choices)
            raise InputError(f"There is no label model {self.method!r}. {hint}")
        hierarchy = checked_votes(votes).hierarchy
        ballots, known = Ballots.of(votes, hierarchy), as_gold(gold, votes, hierarchy)
        default = self._default(hierarchy)
        start = starting_point(ballots, known, self.prior, default)
        features = as_features(context if self.method == "context" else None, votes, self.encoder)
        self.hierarchy_, self.pairs_ = hierarchy, None
        if self.method == "context" and "head_start" in votes.keys.columns:
            self._fit_pairs(self._pairs(votes, ballots, features, known), start)
            return ballots, features, known
        with_silent = self.method == "snorkel" or (default is not None and features is not None)
        sample = Sample.draw(ballots, features, known, with_silent)
        fit, inputs = Fit(sample, bool(self.prior), self.multi_label), None
        if self.method == "context":
            model, inputs = self._learn(fit, start, ballots, features)
        elif self.method == "majority" or not sample.voted:
            model = start
        elif self.method == "dawid-skene":
            model = fit.as_dawid_skene(start)
        else:
            model = fit_snorkel(sample.ballots, start, bool(self.prior))
        self.parameters_ = model
        scored = Scored(model, sample.ballots, inputs, default)
        self._report(sample, scored, fit.belief(model, inputs), votes.matrix_labels)
        return ballots, features, known

    def _fit_pairs(self, pairs: PairVotes, start: Parameters) -> None:
        sample = Sample.draw(signed(pairs.ballots), pairs.features, pairs.gold, with_silent=True)
        declared = declared_shares(self.prior, self.hierarchy_)
        with _within_budget():
            fit = PairFit(sample, pairs.bags[sample.rows], declared)
            scored = fit.learn(start, pairs.features, self.learns_niches)
        self.parameters_ = replace(scored.model, table=None)
        scorer = PairScorer(self.parameters_, scored.relations, pairs)
        self.pairs_ = PairModel(scored.relations, scorer.tally())
        plain = replace(sample, ballots=pairs.ballots.take(sample.rows))
        self._report(plain, scored, scored.belief, None)

    def _pairs(
        self, votes: Votes, ballots: Ballots, features: Features | None, gold: Gold
    ) -> PairVotes:
        bags = votes.bags if self.uses_bags else None
        bags = votes.keys.hash_rows().to_numpy() if bags is None else bags
        return PairVotes(ballots, features, gold, bags, self._default(self.hierarchy_))

    def _scorer(self, votes: Votes, *given: Any) -> PairScorer:
        assert self.pairs_ is not None
        return PairScorer(self.parameters_, self.pairs_.relations, self._pairs(votes, *given))

    def _learn(
        self, fit: Fit, start: Parameters, ballots: Ballots, features: Features | None
    ) -> tuple[Parameters, Inputs | None]:
        with _within_budget():
            model, with_niches = fit.to_votes(start), self.learns_niches and not self.multi_label
            found = fit_context(fit, model, ballots, features, with_niches) if features else None
        model, inputs = found or (fit.finished_without_context(model), None)
        return fit.with_leans(model), inputs

    def _report(
        self, sample: Sample, scored: Scored, belief: Array, order: tuple[str, ...] | None
    ) -> None:
        ballots, model, names = sample.ballots, scored.model, self.hierarchy_.names
        shares = model.shares()
        if not self.prior and sample.voted >= FEWEST_ROWS:
            shares = belief[ballots.voted].mean(axis=0)
        shares = with_ancestors(shares[None], self.hierarchy_)[0]
        usable = names if model.even[-1] > 1e-9 or self.pairs_ else names[:-1]
        self.classes_ = list(dict.fromkeys([*(order or ()), *usable]))
        self.prior_ = {name: float(shares[self.hierarchy_.index[name]]) for name in self.classes_}

        several = self.multi_label or self.pairs_
        right = scored.reliability(True) if several else ballots.allowed_mass(belief)
        hits = ballots.per_source(ballots.per_signal(right * ballots.share)) + ASSUMED_ACCURACY
        accuracies = hits / (ballots.per_source(ballots.per_signal(ballots.share)) + 1)
        self.accuracies_ = dict(zip(model.sources, accuracies.tolist(), strict=True))
        self.copies_ = copy_groups(sample, model.group)
        self.warnings_ = cautions(sample, model.group, scored.default)

    def _fitted(self) -> Self:
        if not hasattr(self, "parameters_"):
            raise StageError("This label model is not fitted yet. Call `fit` or `fit_predict`.")
        return self

    def _default(self, hierarchy: Hierarchy) -> int | None:
        if self.default is None:
            return None
        return hierarchy.index[hierarchy.resolve(self.default, "The default label is")]

    def _ballots(self, votes: Votes) -> Ballots:
        return Ballots.of(checked_votes(votes), self._fitted().hierarchy_)

    def _arguments(
        self, votes: Votes, context: ContextLike, gold: GoldLike
    ) -> tuple[Features | None, Gold]:
        known = as_gold(gold, checked_votes(votes), self._fitted().hierarchy_)
        return as_features(context if self.needs_context else None, votes, self.encoder), known

    def _scored(
        self, votes: Votes, ballots: Ballots, features: Features | None, gold: Gold
    ) -> Iterator[tuple[slice, Scored]]:
        if self.pairs_:
            yield from self._scorer(votes, ballots, features, gold).scored(votes, self.pairs_.tally)
            return
        model, default = self.parameters_.matched(ballots), self._default(self.hierarchy_)
        reader = model.reader
        aligned = reader.aligned(features) if reader and features is not None else None
        for rows in blocks(len(ballots), self.hierarchy_):
            inputs = reader.read(aligned, rows) if reader and aligned is not None else None
            yield rows, Scored(model, ballots.block(rows), inputs, default)

    def _infer(
        self, votes: Votes, ballots: Ballots, features: Features | None, gold: Gold
    ) -> Labels:
        named = named_labels(ballots.values, self.hierarchy_)
        parts = self._scored(votes, ballots, features, gold)
        with _within_budget():
            return join(
                [p.labels(_gold_of(gold, rows), named, self.multi_label) for rows, p in parts]
            )


def _within_budget() -> threadpool_limits:
    running = max((pool["num_threads"] for pool in threadpool_info()), default=1)
    return threadpool_limits(min(running, thread_budget()), "blas")


def _gold_of(gold: Gold, rows: slice) -> Gold:
    inside = (gold.row >= rows.start) & (gold.row < rows.stop)
    return Gold(gold.row[inside] - rows.start, gold.label[inside])
