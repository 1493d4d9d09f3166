"""What a fit starts from: what is assumed, and what the user has declared."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from weaklab.core.arrays import Array
from weaklab.core.labels import NONE, Hierarchy
from weaklab.core.results import Gold
from weaklab.denoise.ballots import Ballots
from weaklab.denoise.parameters import Parameters
from weaklab.denoise.scores import declared_prior, even_prior

_DEFAULT_SHARE = 0.9  # of silent candidates that have the default label


def starting_point(
    ballots: Ballots, gold: Gold, shares: dict[str, float] | None, default: int | None
) -> Parameters:
    """`NONE` gets a share only if somebody asks for it."""
    hierarchy = ballots.hierarchy
    asked = hierarchy.none in gold.label or hierarchy.none == default
    asked |= NONE in (shares or {}) or len(hierarchy) == 1
    others = ballots.sets[:, hierarchy.leaves[:-1]].any(axis=1)
    named = np.array([not value.startswith("not(") for value in ballots.values], bool)
    asked |= bool(((ballots.sets[:, hierarchy.none] > 0) & (named | ~others)).any())
    even = even_prior(hierarchy, asked)
    prior = declared_prior(shares, hierarchy, even) if shares else even
    silent = prior.copy()
    if default is not None:
        silent *= 1 - _DEFAULT_SHARE
        silent[default] += _DEFAULT_SHARE
    return replace(Parameters.assumed(ballots, even), priors=np.log([silent, prior]))


def declared_shares(shares: dict[str, float] | None, hierarchy: Hierarchy) -> Array:
    """Each label's own share, or NaN where none is declared."""
    declared = np.full(len(hierarchy), np.nan)
    for name, share in (shares or {}).items():
        declared[hierarchy.index[hierarchy.resolve(name, "The prior names")]] = share
    return declared
