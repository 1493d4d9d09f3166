"""Type propagation: from a dictionary's names to phrases, and from those to other mentions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from weaklab.core.errors import InputError
from weaklab.core.labels import parse_vote
from weaklab.core.wording import counted
from weaklab.functions.base import LabelingFunction, Pass, ballots, cast_votes
from weaklab.functions.knowledge_base import KnowledgeBase

if TYPE_CHECKING:
    import polars as pl

    from weaklab.core.arrays import Array
    from weaklab.core.candidates import Candidates
    from weaklab.store.state import State

_MOST_MENTIONS = 300_000
_MOST_CELLS = 8_000_000  # mentions times labels
_FAINT = 0.01  # a link whose scores are all below this is forgotten


@dataclass(eq=False, repr=False)
class Propagation(LabelingFunction):
    """It learns the `labels` that seeds have, their `base` scores, and those of its `links`."""

    source: Any
    min_share: float = 0.8
    unknown: bool | None = None

    learns = True
    uses_encoder = True  # whether there is one settles `unknown`

    def fallback_name(self) -> str:
        return "propagate_types"

    @cached_property
    def dictionary(self) -> KnowledgeBase:
        given = (
            self.source if isinstance(self.source, KnowledgeBase) else KnowledgeBase(self.source)
        )
        return replace(given, name=self.name, scope=self.scope)

    def ingredients(self) -> list[Any]:
        return [type(self).__name__, self.min_share, self.unknown, *self.dictionary.ingredients()]

    @property
    def _votes_on_unknown(self) -> bool:
        return self.scope.encoder == "none" if self.unknown is None else self.unknown

    def notes(self) -> list[str]:
        is_implicit = self.unknown is None and not self._votes_on_unknown
        note = "left the names that the dictionary lacks to the encoder; unknown=True types them."
        return [note] if is_implicit else []

    def learn(self, corpus: Iterable[Candidates]) -> State:
        import numpy as np

        from weaklab.core.arrays import factorise
        from weaklab.discover.propagation.scores import propagate

        if self.scope.task != "mentions":
            raise InputError(f"{self.name} types mentions, and the task is {self.scope.task}.")
        mentions = self._sample(corpus)
        seeds, hierarchy = mentions.drop_in_place("seed"), self.scope.hierarchy
        labels = np.flatnonzero(self._allowed(seeds.drop_nulls().unique()).any(axis=0))
        if len(labels) < 2:
            raise InputError(
                f"{self.name} needs names of two labels or more, and its dictionary knows "
                f"{counted(seeds.count(), 'candidate')} of {counted(len(labels), 'label')}. "
                "Add names that occur in the text, with NONE for kinds that you do not want."
            )
        numbers, values = zip(*map(factorise, mentions), strict=True)
        allowed = self._allowed(seeds)[:, labels]
        base, scores = propagate(list(numbers), allowed, seeds.is_not_null().to_numpy())
        links = {}
        for kind, names, score in zip(mentions.columns, values, scores, strict=True):
            is_kept = np.abs(score).max(axis=1) >= _FAINT
            links[kind] = [names.filter(is_kept).to_list(), score[is_kept].astype(np.float16)]
        return {"labels": [hierarchy.names[n] for n in labels], "base": base, "links": links}

    def _sample(self, corpus: Iterable[Candidates]) -> pl.DataFrame:
        """The links and `seed` of a bounded number of mentions, of which seeds may fill half."""
        import numpy as np
        import polars as pl

        from weaklab.discover.propagation.links import links_of

        half = min(_MOST_MENTIONS, _MOST_CELLS // len(self.scope.hierarchy)) // 2
        rng, kept = np.random.default_rng(0), pl.DataFrame()
        for candidates in corpus:
            seed, lot = self._seeds(candidates), rng.random(len(candidates))
            links = links_of(candidates).with_columns(seed=seed, lot=lot)
            kept = pl.concat([kept, links], how="diagonal")
            kept = kept.filter(pl.col("lot").rank().over(pl.col("seed").is_null()) <= half)
        return kept.drop("lot")

    @cached_property
    def _search(self) -> Pass:
        return KnowledgeBase.compile([self.dictionary])

    def _seeds(self, candidates: Candidates) -> pl.Series:
        """The dictionary's vote on each candidate, or null."""
        import polars as pl

        matches = self._search(candidates.shard)
        row = candidates.rows_of(matches)
        seeds = pl.repeat(None, len(candidates), dtype=pl.String, eager=True)
        return seeds.scatter(row[row >= 0], matches["label"].filter(row >= 0))

    def _allowed(self, seeds: pl.Series) -> Array:
        """For each of the dictionary's votes, mark the leaves that it allows. Null allows all."""
        import numpy as np

        from weaklab.core.arrays import factorise

        hierarchy, (number, votes) = self.scope.hierarchy, factorise(seeds.fill_null(""))
        allowed = np.zeros((len(votes), len(hierarchy)), bool)
        for marks, vote in zip(allowed, votes, strict=True):
            kind, names = parse_vote(vote) if vote else ("not", [])
            marks[[label for name in names for label in hierarchy.subtree(name)]] = True
            marks ^= kind == "not"
        return (allowed & np.isin(np.arange(len(hierarchy)), hierarchy.leaves))[number]

    def run(self, candidates: Candidates) -> pl.DataFrame:
        """The deepest label with enough of a mention's scores, unless that says nothing new."""
        import numpy as np
        import polars as pl

        from weaklab.core.arrays import positions_in
        from weaklab.discover.propagation.links import links_of
        from weaklab.discover.propagation.scores import shares

        hierarchy, base = self.scope.hierarchy, self.learnt["base"]
        labels = [hierarchy.index[name] for name in self.learnt["labels"]]
        scores = np.tile(base, (len(candidates), 1))
        for column in links_of(candidates):
            names, known = self.learnt["links"][column.name]
            place = positions_in(column, pl.Series(names, dtype=pl.String))
            scores[place >= 0] += known[place[place >= 0]]
        seeds = self._seeds(candidates)
        allowed, ancestry = self._allowed(seeds)[:, labels], hierarchy.ancestry[labels]

        def is_enough(scores: Array) -> Array:
            share = shares(scores) * allowed
            return share @ ancestry > self.min_share * share.sum(axis=1, keepdims=True)

        is_new = is_enough(scores) & ~is_enough(base[None])
        is_new[seeds.is_null().to_numpy()] &= self._votes_on_unknown
        rows = np.flatnonzero(is_new.any(axis=1))
        deepest = len(hierarchy) - 1 - is_new[rows, ::-1].argmax(axis=1)  # children follow parents
        every = ballots([self.name] * len(hierarchy), hierarchy.names)
        return cast_votes({"row": rows}, deepest, every)


def propagate_types(
    dictionary: Any, *, min_share: float = 0.8, unknown: bool | None = None, name: str | None = None
) -> Propagation:
    """Type the mentions that a dictionary does not know, and those that it leaves ambiguous.

    `dictionary` is a `kb_lookup`, or anything that one reads. Its types flow to the phrases around
    its names and to their words, and from those to other mentions, each by its own context. A
    label gets the vote if it has more than `min_share` of the mention's scores.

    `unknown` says whether it votes on names that the dictionary lacks. By default it does unless
    the project has an encoder, with which the label model types those better.
    """
    if not isinstance(min_share, int | float) or not 0.5 <= min_share < 1:
        raise InputError(f"min_share cannot be {min_share!r}. Give a number from 0.5 to below 1.")
    if isinstance(dictionary, LabelingFunction) and not isinstance(dictionary, KnowledgeBase):
        raise InputError(f"propagate_types needs a wl.kb_lookup or its names, not {dictionary!r}.")
    return Propagation(dictionary, min_share, unknown, name=name)
