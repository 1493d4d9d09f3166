"""Learning the space by stochastic gradient descent."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.special import expit

from weaklab.core.arrays import Array
from weaklab.core.labels import Hierarchy
from weaklab.denoise.ballots import summing
from weaklab.denoise.scores import RULED_OUT, softmax
from weaklab.models.space import Space

_BATCH = 256
_FEWEST_STEPS = 200
_WARM_UP = 10
_LEXICAL_RATE = 0.08
_LEXICAL_ALONE_RATE = 0.5  # without an encoder
_DENSE_RATE = 0.01
_LABEL_RATE = 0.0005
_BIAS_RATE = 0.003

_LEXICAL_DROPOUT = 0.4
_VECTOR_DROPOUT = 0.2
_MASKS = 4_096  # dropout masks are drawn once, since drawing costs more than a step
_HIDING = 0.5  # the share of rows that are shown without the triggers of votes

_MARGIN = 0.5  # for each level at which two labels part
_PARTIAL = 0.3  # at 1, any top-level label in a row's target would satisfy the loss
_RARE = 0.1  # of an even share
_FAINTEST_EXAMPLE = 0.05  # rows


@dataclass(frozen=True, eq=False)
class Course:
    """What stays the same from one round of training to the next. `is_trigger` marks features."""

    lexical: csr_array
    vectors: Array
    is_trigger: Array
    hierarchy: Hierarchy
    multi_label: bool

    @cached_property
    def top_of(self) -> Array:
        """For each label, the rank of its top-level label."""
        return np.unique([path[0] for path in self.hierarchy.paths], return_inverse=True)[1]

    @cached_property
    def tops(self) -> csr_array:
        """Marks, for each top-level label, the labels within it."""
        return summing(self.top_of, self.top_of.max() + 1)

    @cached_property
    def branches(self) -> csr_array:
        """Marks, for each label, the parents on its path."""
        parents = np.unique(self.hierarchy.parents)[1:]
        return self.hierarchy.ancestry[:, parents]


def blank_space(course: Course, labels: Array, shares: Array) -> Space:
    """A space that knows only which labels are rare. Those without examples are ruled out."""
    relative = shares if course.multi_label else shares * len(shares) / _RARE
    bias = np.minimum(np.log(relative + 1e-30), 0).astype(np.float32)
    bias[shares * len(course.vectors) < _FAINTEST_EXAMPLE] = RULED_OUT
    features = np.zeros((course.lexical.shape[1], labels.shape[1]), np.float32)
    projection = np.zeros((course.vectors.shape[1], labels.shape[1]), np.float32)
    return Space(features, projection, labels.copy(), bias)


def descend(
    space: Space, course: Course, targets: csr_array, weights: Array, epochs: float, pace: float = 1
) -> None:
    """Lower the weighted cross-entropy to `targets`, in place. Stopping early is the penalty."""
    rng, rows = np.random.default_rng(0), np.flatnonzero(weights)
    size = min(_BATCH, len(rows))
    steps = max(int(epochs * len(rows) / size), _FEWEST_STEPS)
    order = np.concatenate([rng.permutation(rows) for _ in range(steps * size // len(rows) + 1)])
    weights = (weights / weights[rows].mean()).astype(np.float32)
    masks = dropout(rng, (_MASKS + size, course.vectors.shape[1]), _VECTOR_DROPOUT)
    lexical_rate = _LEXICAL_RATE if course.vectors.shape[1] else _LEXICAL_ALONE_RATE
    squares = np.ones(len(space.features), np.float32)
    dense = [
        Adam(space.projection, _DENSE_RATE),
        Adam(space.labels, _LABEL_RATE),
        Adam(space.bias[None], _BIAS_RATE),
    ]
    for step in range(steps):
        batch = order[step * size :][:size]
        lexical = _thinned(course.lexical[batch], course.is_trigger, rng)
        vectors = course.vectors[batch] * masks[rng.integers(_MASKS) :][:size]
        points = space.points(lexical, vectors)
        slope = _slope(points @ space.labels.T + space.bias, targets[batch], course)
        slope *= weights[batch, None]
        pull = slope @ space.labels
        now = float(pace * min(1, 2 * (1 - step / steps), (step + 1) / _WARM_UP))
        slopes = [vectors.T @ pull, slope.T @ points, slope.sum(axis=0, keepdims=True)]
        for optimiser, its_slope in zip(dense, slopes, strict=True):
            optimiser.step(its_slope, now)
        entries = lexical.indptr, lexical.indices, lexical.data
        move_features(space.features, squares, *entries, pull, now * lexical_rate)


def _slope(scores: Array, targets: csr_array, course: Course) -> Array:
    """The loss's slope in the scores. A label must lead its cousins by more than its siblings, and
    a target that is spread over top-level labels leans to those that the scores favour."""
    wanted = targets.toarray()
    if course.multi_label:
        return expit(scores) - wanted
    branches = course.branches
    found = softmax(scores - _MARGIN * (branches @ (branches.T @ wanted.T)).T)
    wanted *= ((found @ course.tops.T + 1e-9) ** _PARTIAL)[:, course.top_of]
    return found - wanted / wanted.sum(axis=1, keepdims=True)


def _thinned(lexical: csr_array, is_trigger: Array, rng: np.random.Generator) -> csr_array:
    lexical.data *= dropout(rng, lexical.data.shape, _LEXICAL_DROPOUT)
    hides = np.repeat(rng.random(len(lexical.indptr) - 1) < _HIDING, np.diff(lexical.indptr))
    lexical.data[hides & is_trigger[lexical.indices]] = 0
    return lexical


def dropout(rng: np.random.Generator, shape: tuple[int, ...], share: float) -> Array:
    return (rng.random(shape, np.float32) >= share) / np.float32(1 - share)


class Adam:
    """Adam with one step size a column. One for each weight would chase the faint directions."""

    def __init__(self, weights: Array, rate: float) -> None:
        self._weights, self._rate, self._steps = weights, rate, 0
        self._mean = np.zeros_like(weights)
        self._square = np.zeros(weights.shape[1], np.float32)

    def step(self, slope: Array, pace: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (slope - self._mean)
        square = np.einsum("ij,ij->j", slope, slope) / max(len(slope), 1)
        self._square += 0.01 * (square - self._square)
        rate = pace * self._rate * (1 - 0.99**self._steps) ** 0.5
        self._weights -= self._mean * (rate / (np.sqrt(self._square) + 1e-3))


@njit(cache=True, nogil=True, fastmath=True)
def move_features(
    points: Array,
    squares: Array,
    ends: Array,
    features: Array,
    values: Array,
    pull: Array,
    rate: float,
) -> None:
    """AdaGrad with one step size a feature, on the features that a batch has."""
    for row in range(len(pull)):
        square = (pull[row] * pull[row]).sum()
        for at in range(ends[row], ends[row + 1]):
            if values[at]:
                feature = features[at]
                squares[feature] += square * values[at] ** 2
                size = np.float32(rate * values[at] / np.sqrt(squares[feature]))
                for axis in range(pull.shape[1]):
                    points[feature, axis] -= size * pull[row, axis]
