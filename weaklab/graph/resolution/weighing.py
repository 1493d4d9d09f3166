"""From similarity votes on pairs to log-odds, by the label model."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise
from weaklab.core.votes import Votes
from weaklab.denoise.label_model import LabelModel
from weaklab.denoise.scores import log_odds

ABSTAIN, DIFFERENT, SAME = -1, 0, 1
_LABELS = ["different", "same"]
_MOST_FITTED = 30_000


def vote(same: Array | bool = False, different: Array | bool = False) -> Array:
    """One source's votes. Where both hold, the pair is different."""
    return np.where(different, DIFFERENT, np.where(same, SAME, ABSTAIN)).astype(np.int8)


def weigh(votes: Mapping[str, Array], examples: Array | slice = slice(None)) -> Array:
    """The log-odds that each pair is one entity. The prior is even, so no votes give zero.

    `examples` are the pairs that the model is fitted to.
    """
    matrix = np.column_stack(list(votes.values()))
    if not (matrix != ABSTAIN).any():
        return np.zeros(len(matrix))
    fitted = matrix[examples]
    fitted = fitted[:: len(fitted) // _MOST_FITTED + 1]
    model = LabelModel(prior=dict.fromkeys(_LABELS, 0.5))
    model.fit(Votes.from_matrix(fitted, _LABELS, list(votes)))
    pattern, distinct = factorise(pl.DataFrame(dict(votes)).to_struct())
    patterns = Votes.from_matrix(distinct.struct.unnest().to_numpy(), _LABELS, list(votes))
    return log_odds(model.predict_proba(patterns)[:, SAME].astype(float))[pattern]
