"""Growing classes from their seeds: members weigh patterns, and patterns admit members."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from weaklab.core.arrays import Array
from weaklab.discover.bootstrap.contexts import KINDS, Counts
from weaklab.discover.bootstrap.scores import NameSpace, PatternSpace
from weaklab.features.encoder import Encoder

_MOST_ROUNDS = 20
_GROWTH, _SMALLEST_QUOTA = 0.4, 5  # a round may admit this share of a class, or this many
_TRICKLE = 0.03  # a round that adds a smaller share is the last
_LEAD = 1.3  # an item's score must be this many times that for any rival
_SHARE, _EARLY_ROUNDS = 0.47, 2  # and this share of the median of the early rounds
_DRIFT = 0.15  # to the seeds alone, a round must be worth this share of the first
_SHORTLIST = 600  # items a class that the encoder sees in a round, or twice the quota

_RULE_SUPPORT, _RULE_PRECISION, _RULE_SHARE = 3, 0.9, 0.5
_MOST_RULES = 100


@dataclass
class Class:
    """Members are rows of the counts. `batches[0]` has the seeds, and `batches[r]` round `r`'s."""

    batches: list[Array]
    scores: list[Array] = field(default_factory=list)  # of the batches after the seeds
    stop: str | None = None

    @property
    def members(self) -> Array:
        return np.concatenate(self.batches)

    @property
    def say(self) -> Array:
        """Each member's weight. Later ones count for less, which anchors a class to its seeds."""
        sizes = np.array([len(batch) for batch in self.batches])
        say = np.repeat(1 / np.maximum(np.cumsum(sizes), 1), sizes)
        return (say / (say.sum() or 1)).astype(np.float32)

    @property
    def quota(self) -> int:
        return max(_SMALLEST_QUOTA, int(_GROWTH * len(self.members)))

    def admit(self, rows: Array, own: Array, others: Array, by_seeds: Array) -> None:
        """Take the best of `rows`, which score `own` here, at most `others` for a rival, and
        `by_seeds` for a class of the seeds alone."""
        early = np.concatenate(self.scores[:_EARLY_ROUNDS] or [np.zeros(1)])
        fit = np.flatnonzero((own > _SHARE * np.median(early)) & (own > _LEAD * others))
        best = fit[np.argsort(others[fit] - own[fit], kind="stable")[: self.quota]]
        if len(best) < _TRICKLE * len(self.members):
            self.stop = "nothing else fits"
        elif self.scores and by_seeds[best].mean() < _DRIFT * self.scores[0].mean():
            self.stop = "it began to drift from its seeds"
        else:
            self.batches.append(rows[best])
            self.scores.append(own[best])


def grow(
    counts: Counts, seeds: list[Array], competes: Array, encoder: Encoder | None = None
) -> list[Class]:
    """`competes[j, k]` says whether two classes exclude each other."""
    classes = [Class([rows], stop=None if len(rows) else "no seed has patterns") for rows in seeds]
    if all(group.stop for group in classes):
        return classes
    patterns, names = PatternSpace(counts), encoder and NameSpace(counts.names["name"], encoder)

    def by_patterns(groups: list[Class]) -> Array:
        means = np.stack([patterns.mean(group.members, group.say) for group in groups])
        return np.stack(list(map(patterns.scores, means, competes.astype(np.float32) @ means)))

    origins = [Class([rows]) for rows in seeds]
    original = by_patterns(origins)
    for _ in range(_MOST_ROUNDS):
        scores = by_patterns(classes)
        scores[:, np.concatenate([group.members for group in classes])] = 0
        rows = _shortlist(scores, classes)
        scores, by_seeds = scores[:, rows], original[:, rows]
        if names:
            # The seeds then judge names alone, since in a small corpus they have few patterns.
            by_seeds = names.weigh(scores, rows, [(g.members, g.say) for g in origins])
            scores = names.weigh(scores, rows, [(g.members, g.say) for g in classes])
        winner = scores.argmax(axis=0)
        for k, group in enumerate(classes):
            if not group.stop:
                won = np.flatnonzero(winner == k)
                others = scores[competes[k]].max(axis=0, initial=0)
                group.admit(rows[won], scores[k, won], others[won], by_seeds[k, won])
        if all(group.stop for group in classes):
            break
    for group in classes:
        group.stop = group.stop or "the last round was reached"
    return classes


def _shortlist(scores: Array, classes: list[Class]) -> Array:
    """The items whose patterns suit a growing class best."""
    chosen = []
    for own, group in zip(scores, classes, strict=True):
        rows, size = np.flatnonzero(own), 0 if group.stop else max(_SHORTLIST, 2 * group.quota)
        chosen.append(rows[np.argpartition(-own[rows], size)[:size]] if len(rows) > size else rows)
    return np.unique(np.concatenate(chosen))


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
