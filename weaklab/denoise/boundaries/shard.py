"""A shard's candidates as the boundary model reads them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.labels import NONE, parse_vote
from weaklab.core.results import Labels
from weaklab.core.shard import Shard
from weaklab.core.votes import Votes
from weaklab.corpus import english
from weaklab.corpus.capitals import common_openers
from weaklab.denoise.boundaries.rivals import rivals

# A token's form. `COMMON` has a capital but is seldom a name; `FILLER` is a function word or mark.
NAME, NUMBER, WORD, COMMON, FILLER = range(5)


@dataclass(frozen=True, eq=False)
class Contest:
    """Candidates, with their spelling and what the votes and the label model say of each."""

    candidates: Candidates
    votes: Votes
    labels: Labels

    @cached_property
    def _decision(self) -> Array:
        """Each candidate's likeliest decision."""
        order = np.lexsort([-self.labels.probability, self.labels.row])
        return order[np.searchsorted(self.labels.row, np.arange(len(self.labels)))]

    @cached_property
    def label(self) -> Array:
        return self.labels.label[self._decision]

    @cached_property
    def status(self) -> Array:
        return self.labels.status[self._decision]

    @cached_property
    def top(self) -> Array:
        """The top-level label; `NONE` where there is no decision."""
        return np.array([path[0] for path in self.labels.hierarchy.paths])[self.label]

    @cached_property
    def typed(self) -> Array:
        return self.top != self.labels.hierarchy.none

    @cached_property
    def backing(self) -> Votes:
        """The votes that take their candidate for an entity."""
        parsed = map(parse_vote, self.votes.values)
        backs = np.array([kind != "not" and names != [NONE] for kind, names in parsed], bool)
        return self.votes.where(backs[self.votes.value])

    @cached_property
    def backers(self) -> pl.Series:
        """The name of each backing vote's source."""
        names = pl.Series("source", [source.name for source in self.votes.sources], pl.String)
        return names.gather(self.backing.source)

    @cached_property
    def rivals(self) -> tuple[Array, Array]:
        return rivals(self.candidates.start, self.candidates.end)

    @cached_property
    def voted_parts(self) -> tuple[Array, Array]:
        """Each pair of a candidate and a voted one inside it."""
        (outer, inner), start, end = self.rivals, self.candidates.start, self.candidates.end
        holds = (start[outer] <= start[inner]) & (end[inner] <= end[outer])
        holds &= self.backing.voted[inner]
        return outer[holds], inner[holds]

    @cached_property
    def forms(self) -> Array:
        return _forms(self.candidates.shard)

    def count(self, *forms: int) -> Array:
        """How many tokens of these forms each candidate has."""
        first, stop = self.candidates.token_range
        before = np.append(0, np.cumsum(np.isin(self.forms, forms)))
        return before[stop] - before[first]

    @cached_property
    def named(self) -> Array:
        return self.count(NAME) > 0


def _forms(shard: Shard) -> Array:
    word = pl.col("word")
    common = word.is_in([*english.CALENDAR, *english.POSSIBLE_TITLES, *english.TITLES])
    spelling = (
        pl.when(word.str.contains(r"^(I|['’]S)$"))
        .then(FILLER)
        .when(common | word.str.contains(r"^\p{Lu}$"))
        .then(COMMON)
        .when(word.str.contains(r"\p{Lu}"))
        .then(NAME)
        .when(word.str.contains(r"\p{L}"))
        .then(WORD)
        .when(word.str.contains(r"[\d\p{S}]"))
        .then(NUMBER)
        .otherwise(FILLER)
    )
    forms = np.where(common_openers(shard), COMMON, shard.per_token(spelling))
    is_stop = shard.tokens["is_stop"].to_numpy()
    forms[is_stop & (forms == WORD)] = FILLER
    forms[is_stop & (forms == NAME) & ~shard.per_token(word.str.contains(r"^\p{Lu}{2}"))] = COMMON
    return forms
