"""Putting a candidate's features together."""

from __future__ import annotations

import numpy as np

from weaklab.core.arrays import Array, text_hashes
from weaklab.core.candidates import Candidates
from weaklab.core.pairs import Pairs
from weaklab.features.lexical import lexical_features
from weaklab.features.pairs import pair_features
from weaklab.features.table import Features


def describe(candidates: Candidates, vectors: Array) -> Features:
    """`vectors` come from `candidate_vectors`, or from the store's copy of them."""
    if isinstance(candidates, Pairs):
        both_ways = (candidates.bags + (candidates.bags >> np.uint64(32))).astype(np.uint32)
        return Features(*pair_features(candidates), vectors, both_ways)
    groups = text_hashes(candidates.field("text").str.to_lowercase())
    return Features(*lexical_features(candidates), vectors, groups)
