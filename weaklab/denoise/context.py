"""The context model: what a candidate's features say about its label.

It is one ridge regression on encoder vectors and one on lexical features, averaged. Rows fall into
folds by their text, and each row is scored by the weights that were fitted without its fold.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array, diags_array
from scipy.special import logsumexp

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError
from weaklab.denoise.ballots import Ballots
from weaklab.features.table import Features

FOLDS = 5
_LEXICAL_SHARE = 0.35
_LEXICAL_CELLS = 3_000_000  # features times labels
_LEAST_PENALTY, _ROWS_PER_PENALTY = 1.5, 10_000
_GRADIENT_STEPS = 4  # a round; each round goes on from the last
_USUAL_TRUST = 15.0  # keeps a few lucky rows from earning more
_TRIGGER = 0.9  # of a feature's rows that have the signal
_INTERCEPT = 3.0  # a large constant feature is hardly penalised


@dataclass(frozen=True, eq=False)
class Inputs:
    """Features as the models read them. `present` is 0/1, and `lexical` its TF-IDF."""

    vectors: Array
    present: csr_array
    lexical: csr_array
    group: Array

    @property
    def fold(self) -> Array:
        return self.group % FOLDS

    def take(self, rows: Array) -> Inputs:
        return Inputs(self.vectors[rows], self.present[rows], self.lexical[rows], self.group[rows])


@dataclass(frozen=True, eq=False)
class Reader:
    """Turns features into `Inputs`, by what the fitted rows were like."""

    names: list[str]
    idf: Array
    damping: float  # keeps a row with few known features short
    centre: Array

    @classmethod
    def fit(cls, features: Features, labels: int, triggers: pl.Series) -> Reader:
        counts = np.bincount(features.lexical.indices, minlength=len(features.names))
        table = pl.DataFrame({"name": features.names, "count": counts}).filter(counts >= 2)
        table = table.filter(~pl.col("name").is_in(triggers.implode()))
        table = table.sort("count", "name", descending=True).head(_LEXICAL_CELLS // labels)
        counts = table["count"].to_numpy()
        idf = (1 + np.log(len(features) / counts)).astype(np.float32)
        damping = 0.3 * float(counts @ idf**2) / len(features) + 1e-6
        centre = features.vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        return cls(table["name"].to_list(), idf, damping, centre)

    @cached_property
    def _columns(self) -> pl.Series:
        return pl.Series(self.names, dtype=pl.String)

    def aligned(self, features: Features) -> Features:
        if features.vectors.shape[1] != len(self.centre):
            raise InputError(
                f"The label model was fitted on vectors of {len(self.centre)} numbers, and these "
                f"have {features.vectors.shape[1]}. Use the same encoder, or fit again."
            )
        return features.aligned(self._columns)

    def read(self, aligned: Features, rows: slice | Array = slice(None)) -> Inputs:
        present = aligned.lexical[rows]
        lengths = np.sqrt(present @ self.idf**2 + np.float32(self.damping))
        lexical = csr_array(diags_array(1 / lengths) @ present @ diags_array(self.idf))
        vectors = np.full((len(lengths), len(self.centre) + 1), _INTERCEPT, np.float32)
        centred = np.subtract(aligned.vectors[rows], self.centre, out=vectors[:, :-1])
        centred /= np.sqrt(np.einsum("nd,nd->n", centred, centred))[:, None] + 1e-3
        return Inputs(vectors, present, lexical, aligned.group[rows])


@dataclass(frozen=True, eq=False)
class ContextModel:
    """Weights by fold, feature and label."""

    dense: Array
    sparse: Array
    trust: float = 1.0

    def scores(self, inputs: Inputs) -> Array:
        scores = np.empty((len(inputs.fold), self.dense.shape[2]), np.float32)
        for fold in range(FOLDS):
            rows = np.flatnonzero(inputs.fold == fold)
            scores[rows] = inputs.vectors[rows] @ self.dense[fold]
            scores[rows] += inputs.lexical[rows] @ self.sparse[fold]
        return scores * np.float32(self.trust)

    def scaled(self, factor: float) -> ContextModel:
        return replace(self, trust=float(self.trust * factor))


class ContextLearner:
    """Fits the context model to changing targets. The rows' weights stay, so the costly part of
    the work is done once."""

    def __init__(self, inputs: Inputs, weights: Array, labels: int) -> None:
        self._weights = weights.astype(np.float32)[:, None]
        self._penalty = max(len(weights) / _ROWS_PER_PENALTY, _LEAST_PENALTY)
        self._held = [np.flatnonzero(inputs.fold == fold) for fold in range(FOLDS)]
        self._kept = [np.flatnonzero(inputs.fold != fold) for fold in range(FOLDS)]
        self._vectors = [inputs.vectors[rows] * self._weights[rows] ** 0.5 for rows in self._held]
        self._lexical = [inputs.lexical[rows] for rows in self._kept]
        grams = [(vectors.T @ vectors).astype(np.float64) for vectors in self._vectors]
        whole = sum(grams) + self._penalty * np.eye(inputs.vectors.shape[1])
        self._factors = [cho_factor(whole - gram, check_finite=False) for gram in grams]
        self._sparse = np.zeros((FOLDS, inputs.lexical.shape[1], labels), np.float32)
        self._share = _LEXICAL_SHARE if inputs.vectors.shape[1] > 1 else 1.0

    def fit(self, targets: Array) -> ContextModel:
        weights = self._weights
        rooted = targets * weights**0.5
        moments = [v.T @ rooted[rows] for v, rows in zip(self._vectors, self._held, strict=True)]
        dense = np.empty((FOLDS, *moments[0].shape), np.float32)
        for fold, rows in enumerate(self._kept):
            # The mean is left to the prior, so that the context only says how a row differs.
            mean = weights[rows, 0] @ targets[rows] / (weights[rows].sum() + 1e-6)
            sums = sum(self._column_sums[other] for other in range(FOLDS) if other != fold)
            moment = sum(moments) - moments[fold] - np.outer(sums, mean)
            dense[fold] = cho_solve(self._factors[fold], moment, check_finite=False)
            self._descend(self._sparse[fold], self._lexical[fold], targets[rows] - mean, rows)
        return ContextModel(dense * (1 - self._share), self._sparse * self._share)

    @cached_property
    def _column_sums(self) -> list[Array]:
        pairs = zip(self._vectors, self._held, strict=True)
        return [self._weights[rows, 0] ** 0.5 @ vectors for vectors, rows in pairs]

    def _descend(self, solution: Array, design: csr_array, targets: Array, rows: Array) -> None:
        """Preconditioned conjugate gradients, in place, for all labels at once. SciPy's solver
        takes one right-hand side, which would read the matrix once for each label."""
        weights, penalty = self._weights[rows], self._penalty
        diagonal = design.power(2).T @ weights + penalty
        residual = design.T @ (weights * (targets - design @ solution)) - penalty * solution
        direction = residual / diagonal
        size = np.vdot(residual, direction)
        for _ in range(_GRADIENT_STEPS):
            if size < 1e-12:
                break
            curved = design.T @ (weights * (design @ direction)) + penalty * direction
            step = size / np.vdot(direction, curved)
            solution += step * direction
            residual -= step * curved
            scaled = residual / diagonal
            size, before = np.vdot(residual, scaled), size
            direction = scaled + size / before * direction


def earned_trust(scores: Array, evidence: Array, weights: Array, even: Array) -> float:
    """The factor at which held-out context `scores` best predict the `evidence` of the votes."""
    rows = slice(None, None, scores.size // 300_000 + 1)
    scores, evidence, weights = scores[rows], evidence[rows], weights[rows]

    def loss(trust: float) -> float:
        context = np.float32(trust) * scores + np.log(even)
        fit = logsumexp(context + evidence, axis=1) - logsumexp(context, axis=1)
        return (trust / _USUAL_TRUST) ** 2 / 2 - float(weights @ fit.astype(np.float64))

    return float(minimize_scalar(loss, bounds=(0.1, 60), options={"xatol": 0.05}).x)


def triggers(features: Features, ballots: Ballots) -> pl.Series:
    """The lexical features that set a signal off. A model that saw them would repeat the rule,
    mistakes included, where it should give a second opinion."""
    fired = ballots.by_signal(np.ones(len(ballots.signal), np.float32))
    together, votes = (features.lexical.T @ fired).tocoo(), fired.sum(axis=0)
    seen = np.bincount(features.lexical.indices, minlength=len(features.names))[together.row]
    floor = np.maximum(_TRIGGER * seen, np.maximum(0.02 * votes[together.col], 5))
    found = (together.data >= floor) & (votes[together.col] < len(ballots) / 2)
    return features.names.gather(np.unique(together.row[found]))
