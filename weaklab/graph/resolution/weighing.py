"""From similarity votes on pairs to log-odds, by the label model."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.special import logit

from weaklab.core.arrays import Array
from weaklab.core.votes import Votes
from weaklab.denoise.label_model import LabelModel

ABSTAIN, DIFFERENT, SAME = -1, 0, 1
_LABELS = ["different", "same"]
_MOST_FITTED = 30_000


def vote(same: Array | bool = False, different: Array | bool = False) -> Array:
    """One source's votes. Where both hold, the pair is different."""
    return np.where(different, DIFFERENT, np.where(same, SAME, ABSTAIN)).astype(np.int8)


def weigh(votes: Mapping[str, Array]) -> Array:
    """The log-odds that each pair is one entity. The prior is even, so no votes give zero."""
    matrix = np.column_stack(list(votes.values()))
    if not (matrix != ABSTAIN).any():
        return np.zeros(len(matrix))
    model = LabelModel(prior=dict.fromkeys(_LABELS, 0.5))
    model.fit(Votes.from_matrix(matrix[:: len(matrix) // _MOST_FITTED + 1], _LABELS, list(votes)))
    chances = model.predict_proba(Votes.from_matrix(matrix, _LABELS, list(votes)))[:, SAME]
    return logit(np.clip(chances.astype(float), 1e-6, 1 - 1e-6))
