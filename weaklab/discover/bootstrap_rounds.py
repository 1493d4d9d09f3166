"""Growing classes from their seeds: members weigh patterns, and patterns admit members.

An item is a vector of its patterns, each weighted by pointwise mutual information. A class's
*profile* is the mean of its members, less what rival classes and the whole corpus share with it.
An item's score is its agreement with a profile, and counts for more when it comes from several
views, since any one pattern also holds strangers.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from weaklab.core.arrays import Array
from weaklab.discover.bootstrap_contexts import KINDS, Counts

_MOST_ROUNDS = 30
_GROWTH, _SMALLEST_QUOTA = 0.4, 5  # a round may admit this share of a class, or this many
_TRICKLE = 0.05  # a round that adds a smaller share is the last
_ANCHORING = 0.7  # how fast later members lose their say
_RARITY = 20  # an item with few patterns counts as if it had this many typical items' more
_BACKGROUND = 3  # what the corpus at large weighs as a rival
_LEAD = 1.3  # an item's score must be this many times that for any rival
_LOWEST_SCORE, _SHARE_OF_SEEDS = 0.07, 0.25  # it must reach this, and this share of a seed's score
_DRIFT = 2 / 3  # a round that leaves held-out seeds with less of their best score is undone

_RULE_SUPPORT, _RULE_PRECISION, _RULE_SHARE = 3, 0.9, 0.5
_MOST_RULES = 100


@dataclass
class Class:
    """Members are rows of the counts. `batches[0]` has the seeds, and `batches[r]` round `r`'s."""

    batches: list[Array]
    scores: list[Array] = field(default_factory=list)  # of the batches after the seeds
    best_agreement: float = 0.0
    stop: str | None = None

    @property
    def members(self) -> Array:
        return np.concatenate(self.batches)

    @property
    def say(self) -> Array:
        """Each member's weight in the profile. They add up to one."""
        sizes = np.array([len(batch) for batch in self.batches])
        say = np.repeat(np.maximum(np.cumsum(sizes), 1.0) ** -_ANCHORING, sizes)
        return (say / (say.sum() or 1)).astype(np.float32)


class _Space:
    """The items as vectors."""

    def __init__(self, counts: Counts) -> None:
        cells = counts.matrix.tocoo()
        strength = np.log2(1 + cells.data)
        of_item, of_pattern = np.bincount(cells.row, strength), np.bincount(cells.col, strength)
        chance = of_pattern**0.75 / (of_pattern**0.75).sum()  # flattened, or rare patterns rule
        values = np.log(strength / of_item[cells.row] / chance[cells.col]).clip(0)
        values *= np.array([kind.weight for kind in KINDS])[counts.kinds[cells.col]]
        squares = np.bincount(cells.row, values**2)
        values /= np.sqrt(squares + _RARITY * np.median(squares) + 1e-12)[cells.row]
        self.vectors = csr_array((values.astype(np.float32), cells.coords), cells.shape)
        self.background = _BACKGROUND * self.vectors.mean(axis=0) + 1e-12
        view = np.array([kind.view for kind in KINDS])[counts.kinds]
        self._columns = [np.flatnonzero(view == number) for number in np.unique(view)]
        self._views = [self.vectors[:, columns] for columns in self._columns]

    def mean(self, members: Array, say: Array) -> Array:
        """Over the patterns that two members share, if there are two."""
        vectors = self.vectors[members]
        support = np.bincount(vectors.indices, minlength=vectors.shape[1])
        return (say @ vectors) * (support >= min(len(members), 2))

    def profile(self, mean: Array, rivals: Array) -> Array:
        own = mean * mean / (mean + rivals + self.background)
        return own / (np.linalg.norm(own) or 1)

    def scores(self, profile: Array, rows: Array | None = None) -> Array:
        views = self._views if rows is None else [view[rows] for view in self._views]
        parts = (view @ profile[at] for view, at in zip(views, self._columns, strict=True))
        return sum(map(np.sqrt, parts)) ** 2

    def agreement(self, group: Class, rivals: Array) -> float:
        """The mean score of a seed under the profile of all other members."""
        members, say, scores = group.members, group.say, []
        for seed in range(min(len(group.batches[0]), 10)):
            mean = self.mean(np.delete(members, seed), np.delete(say, seed))
            scores.append(self.scores(self.profile(mean, rivals), members[[seed]])[0])
        return float(np.mean(scores))


def grow(counts: Counts, seeds: list[Array], competes: Array) -> list[Class]:
    """`competes[j, k]` says whether two classes exclude each other."""
    classes = [Class([rows], stop=None if len(rows) else "no seed has patterns") for rows in seeds]
    if all(group.stop for group in classes):
        return classes
    space = _Space(counts)
    for _ in range(_MOST_ROUNDS):
        means = np.stack([space.mean(group.members, group.say) for group in classes])
        rivals = competes.astype(np.float32) @ means
        scores = np.stack(
            [space.scores(space.profile(*p)) for p in zip(means, rivals, strict=True)]
        )
        is_free = np.ones(scores.shape[1], bool)
        is_free[np.concatenate([group.members for group in classes])] = False
        winner = scores.argmax(axis=0)
        for number, group in enumerate(classes):
            if not group.stop:
                rows = np.flatnonzero(is_free & (winner == number))
                others = scores[:, rows][competes[number]].max(axis=0, initial=0)
                agreement = space.agreement(group, rivals[number])
                _advance(group, agreement, rows, scores[number, rows], others)
        if all(group.stop for group in classes):
            break
    for group in classes:
        group.stop = group.stop or "the last round was reached"
    return classes


def _advance(group: Class, agreement: float, rows: Array, own: Array, others: Array) -> None:
    """Judge the last round, and admit the best of `rows`, which score `own` here."""
    size = len(group.members)
    if agreement < _DRIFT * group.best_agreement and group.scores:
        del group.batches[-1], group.scores[-1]
        group.stop = "it drifted from its seeds"
        return
    group.best_agreement = max(group.best_agreement, agreement)
    floor = max(_LOWEST_SCORE, _SHARE_OF_SEEDS * agreement)
    fit = np.flatnonzero((own >= floor) & (own > _LEAD * others))
    quota = max(_SMALLEST_QUOTA, int(_GROWTH * size))
    best = fit[np.argsort(others[fit] - own[fit], kind="stable")[:quota]]
    if len(best) < _TRICKLE * size:
        group.stop = "nothing else fits"
    else:
        group.batches.append(rows[best])
        group.scores.append(own[best])


def best_patterns(counts: Counts, classes: list[Class], competes: Array) -> list[dict[str, Array]]:
    """For each class the `column`, `precision` and `support` of the patterns fit to vote alone.

    Precision is among the members of all classes. Since names of other types are in no class,
    members must also be most of what the pattern is seen with.
    """
    may_vote = np.array([kind.makes_rules for kind in KINDS])[counts.kinds]
    width, everything = len(may_vote), counts.matrix.sum(axis=0)
    own = [counts.matrix[group.members] for group in classes]
    supports = np.stack([np.bincount(part.indices, minlength=width) for part in own])
    chosen = []
    for part, support, is_rival in zip(own, supports, competes, strict=True):
        precision = support / np.maximum(support + supports[is_rival].sum(axis=0), 1)
        is_fit = may_vote & (support >= _RULE_SUPPORT) & (precision >= _RULE_PRECISION)
        fit = np.flatnonzero(is_fit & (part.sum(axis=0) >= _RULE_SHARE * everything))
        best = fit[np.argsort(-precision[fit] * np.log(support[fit]), kind="stable")[:_MOST_RULES]]
        chosen.append({"column": best, "precision": precision[best], "support": support[best]})
    return chosen
