"""The space that candidates, lexical features and labels share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from weaklab.core.arrays import Array
from weaklab.denoise.scores import RULED_OUT

_AT_REST = 0.1  # a unit's activity when nothing is known


@dataclass(frozen=True, eq=False)
class Space:
    """A candidate is the sum of its `features`' points and its vector's `projection`. Its score
    for a label is the dot product with that label's point in `labels`, plus the label's `bias`."""

    features: Array
    projection: Array
    labels: Array
    bias: Array

    @property
    def is_possible(self) -> Array:
        """For each label, whether it had any example."""
        return self.bias > RULED_OUT / 2

    def points(self, lexical: csr_array, vectors: Array) -> Array:
        return lexical @ self.features + vectors @ self.projection

    def scores(self, lexical: csr_array, vectors: Array) -> Array:
        return self.points(lexical, vectors) @ self.labels.T + self.bias

    def scaled(self, factor: float) -> Space:
        """The same space, with every score multiplied."""
        return Space(
            self.features * factor, self.projection * factor, self.labels, self.bias * factor
        )


class Network(Space):
    """Points have no negative coordinates, so what one feature means can depend on the others."""

    def points(self, lexical: csr_array, vectors: Array) -> Array:
        return np.maximum(super().points(lexical, vectors) + np.float32(_AT_REST), 0)
