"""How well an item suits a class: by its patterns, and by its name on the encoder."""

from __future__ import annotations

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from weaklab.core.arrays import Array, unit_rows
from weaklab.discover.bootstrap.contexts import KINDS, Counts
from weaklab.features.encoder import Encoder
from weaklab.features.vectors import text_vectors

_SHIFT = 1.8  # the information that a pattern must carry, or frequent items would suit every class
_RARITY = 4  # an item with few patterns counts as if it had this many typical items' more
_BACKGROUND = 3  # what the corpus at large weighs as a rival
_UNSHARED = 0.4  # the weight of a pattern that only one member has
_NAME_WEIGHT, _LOWEST_COSINE = 8, 0.15
_NAMES_AVERAGED = 200


class PatternSpace:
    """An item is a vector of its patterns, each weighted by pointwise mutual information."""

    def __init__(self, counts: Counts) -> None:
        cells = counts.matrix.tocoo()
        strength = np.log2(1 + cells.data)
        of_item, of_pattern = np.bincount(cells.row, strength), np.bincount(cells.col, strength)
        chance = of_pattern**0.75 / (of_pattern**0.75).sum()  # flattened, or rare patterns rule
        information = np.log(strength / of_item[cells.row] / chance[cells.col])
        values = (information - min(_SHIFT, np.median(information) / 2)).clip(0)
        values *= np.array([kind.weight for kind in KINDS])[counts.kinds[cells.col]]
        squares = np.bincount(cells.row, values**2)
        values /= np.sqrt(squares + _RARITY * np.median(squares) + 1e-12)[cells.row]
        self._vectors = csr_array((values.astype(np.float32), cells.coords), cells.shape)
        self._vectors.eliminate_zeros()
        self._background = _BACKGROUND * self._vectors.mean(axis=0) + 1e-12
        view = np.array([kind.view for kind in KINDS])[counts.kinds]
        self._columns = [np.flatnonzero(view == number) for number in np.unique(view)]
        self._views = [self._vectors[:, columns] for columns in self._columns]

    def mean(self, members: Array, say: Array) -> Array:
        vectors = self._vectors[members]
        support = np.bincount(vectors.indices, minlength=vectors.shape[1])
        return (say @ vectors) * np.where(support > 1, 1, np.float32(_UNSHARED))

    def scores(self, mean: Array, rivals: Array) -> Array:
        """Agreement with a class's mean, less what rivals and the whole corpus share with it.

        It counts for more when it comes from several views, since any one also holds strangers.
        """
        profile = mean * mean / (mean + rivals + self._background)
        profile /= np.linalg.norm(profile) or 1
        parts = (view @ profile[at] for view, at in zip(self._views, self._columns, strict=True))
        return np.square(sum(map(np.sqrt, parts)))


class NameSpace:
    """Names on the encoder, less what all names share. Each is encoded when it is first needed."""

    def __init__(self, names: pl.Series, encoder: Encoder) -> None:
        self._names, self._encoder = names, encoder
        self._known: dict[int, Array] = {}
        sample = np.arange(0, len(names), max(len(names) // _NAMES_AVERAGED, 1))
        self._centre = self._encoded(sample).mean(axis=0)

    def _encoded(self, rows: Array) -> Array:
        if new := [row for row in rows.tolist() if row not in self._known]:
            vectors = text_vectors(self._names.gather(new).to_list(), self._encoder)
            self._known.update(zip(new, vectors, strict=True))
        vectors = np.array([self._known[row] for row in rows.tolist()], np.float32)
        return unit_rows(vectors.reshape(-1, self._encoder.width))

    def _vectors(self, rows: Array) -> Array:
        return unit_rows(self._encoded(rows) - self._centre)

    def weigh(self, scores: Array, rows: Array, classes: list[tuple[Array, Array]]) -> Array:
        """Join the patterns' scores of `rows` with their likeness to each class's members."""
        centres = unit_rows(np.stack([say @ self._vectors(members) for members, say in classes]))
        cosines = centres @ self._vectors(rows).T
        # The root brings the product back to the spread of the patterns' scores.
        return (scores * np.exp(_NAME_WEIGHT * cosines)) ** 0.25 * (cosines >= _LOWEST_COSINE)
