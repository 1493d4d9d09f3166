"""Teaching a network the relations of pairs, their arguments' types, and answers to questions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from weaklab.core.arrays import Array
from weaklab.denoise.scores import RULED_OUT, log_odds
from weaklab.models.descent import Adam, dropout, move_features
from weaklab.models.space import Network

_WIDTH, _BATCH, _EPOCHS, _FEWEST_STEPS, _WARM_UP = 96, 128, 8, 150, 10
_LEXICAL_RATE, _DENSE_RATE, _BIAS_RATE = 0.1, 0.01, 0.003
_LEXICAL_DROPOUT, _DROPOUT, _MASKS = 0.3, 0.2, 4_096
_UNRELATED_SHOWN = 0.3  # in one epoch; they are most of the rows, and teach the least
_TYPES_HIDDEN = 0.25  # of the rows; these must guess their arguments' types
_TYPING_WEIGHT, _QUESTION_WEIGHT = 0.3, 0.1
_TRIPLETS = 8  # in a batch
_FAINTEST_EXAMPLE = 0.3  # rows


@dataclass(frozen=True, eq=False)
class Lessons:
    """`targets` has a column for each relation, then for `NONE`, and then `types` more for the
    arguments' types. `tells_type` marks the features that would give those away.

    Each of the `triplets` has three rows beyond the targets': two answers to a question, and a
    pair that is no answer to it.
    """

    lexical: csr_array
    vectors: Array
    targets: Array
    weights: Array
    types: int
    tells_type: Array
    triplets: Array


def taught(lessons: Lessons, rows: Array) -> Network:
    """Lower the cross-entropy of each target on these rows."""
    rng, targets = np.random.default_rng(0), lessons.targets
    labels = targets.shape[1] - lessons.types
    shown = np.maximum(1 - targets[:, labels - 1], _UNRELATED_SHOWN)
    epochs = max(_EPOCHS, int(_FEWEST_STEPS * min(_BATCH / shown[rows].sum(), 1)))
    drawn = (rng.permutation(rows[rng.random(len(rows)) < shown[rows]]) for _ in range(epochs))
    order = np.concatenate([*drawn, rows[:1]])
    batches = np.array_split(order, min(max(len(order) // _BATCH, _FEWEST_STEPS), len(order)))
    weights = (lessons.weights / shown).astype(np.float32)

    def noise(*shape: int) -> Array:
        return 0.1 * rng.standard_normal(shape, np.float32)

    features = np.zeros((lessons.lexical.shape[1], _WIDTH), np.float32)
    projection, points = noise(lessons.vectors.shape[1], _WIDTH), noise(targets.shape[1], _WIDTH)
    bias = log_odds((targets[rows].sum(axis=0) + 0.5) / (len(rows) + 1)).astype(np.float32)
    network, squares = Network(features, projection, points, bias), np.ones(len(features), "f4")
    dense = Adam(projection, _DENSE_RATE), Adam(points, _DENSE_RATE), Adam(bias[None], _BIAS_RATE)
    masks = dropout(rng, (_MASKS + 3 * _BATCH, max(len(projection), _WIDTH)), _DROPOUT)

    def thinned(array: Array) -> Array:
        return array * masks[rng.integers(_MASKS) :][: len(array), : array.shape[1]]

    asked = lessons.triplets
    for step, batch in enumerate(batches):
        triplets = asked[rng.integers(len(asked), size=_TRIPLETS)] if len(asked) else asked
        read, size = np.append(batch, triplets.T), len(batch)
        lexical, vectors = lessons.lexical[read], thinned(lessons.vectors[read])
        is_hidden = rng.random(len(read)) < _TYPES_HIDDEN * bool(lessons.types)
        hides = np.repeat(is_hidden, np.diff(lexical.indptr)) & lessons.tells_type[lexical.indices]
        lexical.data *= dropout(rng, lexical.data.shape, _LEXICAL_DROPOUT) * ~hides
        active = network.points(lexical, vectors)
        gate = thinned(active > 0)
        active *= gate

        slope = expit(active[:size] @ points.T + bias) - targets[batch]
        slope[:, labels:] *= _typing_weights(targets[batch, labels:]) * is_hidden[:size, None]
        slope *= weights[batch, None]
        pull = np.vstack([slope @ points, _QUESTION_WEIGHT * question_slope(active[size:])]) * gate
        pace = min(1, 2 * (1 - step / len(batches)), (step + 1) / _WARM_UP)
        slopes = vectors.T @ pull, slope.T @ active[:size], slope.sum(axis=0, keepdims=True)
        for optimiser, its_slope in zip(dense, slopes, strict=True):
            optimiser.step(its_slope, pace)
        entries = lexical.indptr, lexical.indices, lexical.data
        move_features(features, squares, *entries, pull, pace * _LEXICAL_RATE)
    bias[targets[rows].sum(axis=0) < _FAINTEST_EXAMPLE] = RULED_OUT
    return network


def question_slope(points: Array) -> Array:
    """The slope of ReQuest's loss, `[1 - a·b + a·c]+`, in the stacked points `a`, `b` and `c`."""
    answer, other, wrong = np.split(points, 3)
    is_short = np.einsum("nd,nd->n", answer, other - wrong) < 1
    return np.vstack([wrong - other, -answer, answer]) * np.tile(is_short, 3)[:, None]


def _typing_weights(types: Array) -> Array:
    """The head's types come first, and then the tail's. An argument without one teaches none."""
    sides = types.reshape(len(types), 2, types.shape[1] // 2)
    return np.repeat(sides.any(axis=2) * np.float32(_TYPING_WEIGHT), sides.shape[2], axis=1)
