"""TransE (Bordes et al., 2013) and RESCAL (Nickel et al., 2011).

Both turn an entity and a step into a query vector, and score each entity by its fit to that. Both
learn by Adagrad to pick a link's target from a sample of entities, which a batch shares. A relation
and its reverse have separate parameters.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numba import njit
from scipy.special import softmax

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError
from weaklab.core.progress import track
from weaklab.graph.inference.links import Links

_WIDTH, _BATCH, _RIVALS = 128, 128, 256
_EPOCHS = 20
_MOST_MATRICES = 2_000
_LEAST_BATCHES = 1_000  # a small graph gets more epochs


class _Embedding:
    rate: float
    step_rate: float
    dropout: float
    decay: float
    is_distance: bool  # scores by minus half the squared distance, and not by the dot product

    def __init__(self, links: Links) -> None:
        self._links, self._random = links, np.random.default_rng(0)
        self._entities = self._noise(links.entities, _WIDTH)
        self._steps = self._first_steps(links.steps)
        self._squares = np.zeros(links.entities, np.float32), np.zeros(links.steps, np.float32)
        fan = links.fan_of_link
        order = np.argsort(links.step[fan], kind="stable")
        by_step = np.split(order, np.flatnonzero(np.diff(links.step[fan][order])) + 1)
        batches = sum(len(group) // _BATCH + 1 for group in by_step)
        epochs = max(_EPOCHS, _LEAST_BATCHES // batches) if len(order) else 0
        for _ in track(range(epochs), "Embedding", epochs):
            for batch in self._batches(by_step):
                self._learn(
                    links.source[fan[batch]], links.step[fan[batch[0]]], links.target[batch]
                )

    def _noise(self, *shape: int) -> Array:
        return 0.1 * self._random.standard_normal(shape, np.float32)

    def _batches(self, groups: list[Array]) -> Iterator[Array]:
        """The links of a batch have one step, so that each product is a single BLAS call."""
        shuffled = map(self._random.permutation, groups)
        parts = [part for g in shuffled for part in np.array_split(g, len(g) // _BATCH + 1)]
        return (parts[number] for number in self._random.permutation(len(parts)))

    def _learn(self, sources: Array, step: int, targets: Array) -> None:
        size, count = len(sources), len(self._entities)
        rivals = self._random.choice(count, min(_RIVALS, count), replace=False, shuffle=False)
        answers, answer = np.unique(targets, return_inverse=True)
        choices = np.append(answers, np.setdiff1d(rivals, answers, assume_unique=True))
        heads, tails = self._entities[sources], self._entities[choices]
        kept = (self._random.random(heads.shape, np.float32) >= self.dropout) / np.float32(
            1 - self.dropout
        )
        queries = self._queries(heads, step) * kept
        fit = self._fit(queries, tails)
        # A rival stands for those that were not drawn, or common answers would be held down.
        fit[:, len(answers) :] += np.float32(np.log(count / len(rivals)))
        slopes = softmax(fit, axis=1)
        slopes[np.arange(size), answer] -= 1
        tail_slopes = slopes.T @ queries
        if self.is_distance:
            tail_slopes -= slopes.sum(axis=0)[:, None] * tails
        head_slopes, step_slope = self._back(heads, step, (slopes @ tails) * kept)
        tail_slopes[: len(answers)] += self.decay * tails[: len(answers)]
        _descend(self._entities, self._squares[0], choices, tail_slopes, self.rate)
        head_slopes = head_slopes + self.decay * heads
        _descend(self._entities, self._squares[0], sources, head_slopes, self.rate)
        steps = self._steps.reshape(len(self._steps), -1)
        _descend(
            steps, self._squares[1], np.array([step]), step_slope.reshape(1, -1), self.step_rate
        )

    def _fit(self, queries: Array, tails: Array) -> Array:
        products = queries @ tails.T
        return products - np.einsum("ij,ij->i", tails, tails) / 2 if self.is_distance else products

    def scores(self, source: int, step: int) -> Array:
        """Each entity's share of the belief, among those that are not known answers."""
        fit = self._fit(self._queries(self._entities[source], step), self._entities).astype(float)
        fit[[source, *self._links.targets(source, step)]] = np.finfo(np.float32).min
        return softmax(fit)

    def _first_steps(self, count: int) -> Array:
        raise NotImplementedError

    def _queries(self, heads: Array, step: int) -> Array:
        raise NotImplementedError

    def _back(self, heads: Array, step: int, slopes: Array) -> tuple[Array, Array]:
        """From the slopes of the queries, those of the heads and of the step."""
        raise NotImplementedError


class TransE(_Embedding):
    """Scores a fact by `-|h + r - t|`, squared."""

    rate, step_rate, dropout, decay, is_distance = 0.1, 0.05, 0.2, 0.01, True

    def _first_steps(self, count: int) -> Array:
        return self._noise(count, _WIDTH)

    def _queries(self, heads: Array, step: int) -> Array:
        return heads + self._steps[step]

    def _back(self, heads: Array, step: int, slopes: Array) -> tuple[Array, Array]:
        return slopes, slopes.sum(axis=0)


class Rescal(_Embedding):
    """Scores a fact by `h' R t`."""

    rate, step_rate, dropout, decay, is_distance = 0.1, 0.05, 0.3, 0.005, False

    def _first_steps(self, count: int) -> Array:
        if count > 2 * _MOST_MATRICES:
            raise InputError(
                f"RESCAL learns matrices for at most {_MOST_MATRICES:,} relations, and the graph "
                f"has {count // 2:,}. Use the method rules or transe."
            )
        return np.tile(np.eye(_WIDTH, dtype=np.float32), (count, 1, 1))

    def _queries(self, heads: Array, step: int) -> Array:
        return heads @ self._steps[step]

    def _back(self, heads: Array, step: int, slopes: Array) -> tuple[Array, Array]:
        return slopes @ self._steps[step].T, heads.T @ slopes


@njit(cache=True, nogil=True, fastmath=True)
def _descend(table: Array, squares: Array, rows: Array, slopes: Array, rate: float) -> None:
    """Adagrad, with one sum of squares for each row of the table."""
    for i, row in enumerate(rows):
        total = np.float32(0)
        for slope in slopes[i]:
            total += slope * slope
        squares[row] += total / slopes.shape[1]
        scale = np.float32(rate / np.sqrt(squares[row] + 1e-4))
        for j in range(slopes.shape[1]):
            table[row, j] -= scale * slopes[i, j]
