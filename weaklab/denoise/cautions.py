"""What a user should know about a fit, in plain words."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from weaklab.core.arrays import Array
from weaklab.core.labels import NONE, Hierarchy, path_to
from weaklab.core.wording import listing
from weaklab.denoise.ballots import names_of
from weaklab.denoise.fitting import FEWEST_ROWS
from weaklab.denoise.sample import Sample

_FEWEST_OVERLAPS = 10


def copy_groups(sample: Sample, group: Array) -> list[list[str]]:
    members: dict[int, list[str]] = {}
    for source, number in zip(sample.ballots.sources, group.tolist(), strict=True):
        if source.kind != "derived":
            members.setdefault(number, []).append(source.name)
    return [names for names in members.values() if len(names) > 1]


def cautions(sample: Sample, group: Array, default: int | None) -> list[str]:
    ballots = sample.ballots
    if not sample.voted:
        return ["There are no votes. Add a labeling function that matches some candidates."]
    said = [
        f"{', '.join(names)} vote almost alike, so together they count as one."
        for names in copy_groups(sample, group)
    ]
    said += labels_without_votes(ballots.hierarchy, _reached(sample, default))
    names, voices = names_of(ballots.sources), len(np.unique(group[ballots.signal_source]))
    if not len(sample.gold_rows) and (voices < 3 or sample.voted < FEWEST_ROWS):
        lacking = "three independent functions" if voices < 3 else f"{FEWEST_ROWS} voted candidates"
        said.append(
            f"With fewer than {lacking}, accuracy comes from the prior rather than from data. "
            "Add functions that overlap, or some gold labels."
        )
    elif len(alone := _unchecked(sample, group)):
        said.append(
            f"The votes of {listing(names[source] for source in alone)} seldom meet another vote "
            "or a gold label, so their accuracy comes from the prior rather than from data."
        )
    return said


def labels_without_votes(hierarchy: Hierarchy, reached: Iterable[str]) -> list[str]:
    """A warning about the other labels, if there are any. A branch is named once, by its top."""
    known = {step for label in [*reached, NONE] for step in path_to(label)}
    missing = [n for n in hierarchy.names if n not in known and {*path_to(n)[:-1]} <= known]
    advice = "add one, some gold, or a default label for candidates without a vote."
    return [f"No function votes for {listing(missing)}: {advice}"] if missing else []


def _reached(sample: Sample, default: int | None) -> list[str]:
    hierarchy = sample.ballots.hierarchy
    is_reached = sample.ballots.sets.any(axis=0) | (sample.gold == 0).any(axis=0)
    return [hierarchy.names[k] for k in hierarchy.leaves if is_reached[k] or k == default]


def _unchecked(sample: Sample, group: Array) -> Array:
    """The functions with votes, but with hardly any that something else could confirm."""
    ballots = sample.ballots
    checked = np.bincount(ballots.row, ballots.shares_within(group), len(ballots)) > 1.5
    checked[sample.gold_rows] = True
    overlaps = ballots.per_source(ballots.per_signal(checked[ballots.row]))
    votes = ballots.per_source(sample.counts)
    return np.flatnonzero(ballots.are("function") & (votes > 0) & (overlaps < _FEWEST_OVERLAPS))
