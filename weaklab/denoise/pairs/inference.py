"""Scoring pairs in two passes: the sentences of listed facts first, and then all of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from weaklab.core.arrays import Array, factorise
from weaklab.core.decisions import blocks
from weaklab.core.errors import InputError
from weaklab.core.results import Gold
from weaklab.core.votes import Votes
from weaklab.denoise.bags import Tally, fact_keys
from weaklab.denoise.ballots import Ballots
from weaklab.denoise.pairs.scores import PairScored, Relations, signed
from weaklab.denoise.parameters import Parameters
from weaklab.features.table import Features
from weaklab.store.state import State


@dataclass
class PairModel:
    """What a label model keeps for pairs. `tally` covers the corpus that it was fitted on."""

    relations: Relations
    tally: Tally

    @classmethod
    def from_state(cls, state: State) -> PairModel:
        return cls(Relations(**state["relations"]), Tally(**state["tally"]))


@dataclass(frozen=True, eq=False)
class PairVotes:
    """What is known about some pairs. `default` is the label of those without a vote."""

    ballots: Ballots
    features: Features | None
    gold: Gold
    bags: Array
    default: int | None


class PairScorer:
    def __init__(self, model: Parameters, relations: Relations, pairs: PairVotes) -> None:
        self.relations, self.pairs, self.ballots = relations, pairs, signed(pairs.ballots)
        self.model, self.features = relations.matched(model, self.ballots), None
        if model.reader is not None:
            if pairs.features is None:
                raise InputError(
                    "This label model weighs the votes on pairs against their context. "
                    "Give it one, as you did in `fit`."
                )
            self.features = model.reader.aligned(pairs.features)

    def tally(self) -> Tally:
        _, keys, strengths = self._claims()
        return Tally.of(keys, strengths)

    def scored(self, votes: Votes, known: Tally) -> Iterator[tuple[slice, PairScored]]:
        """A sentence's bag is the one in `known`, or that of its own document if this is stronger.

        So the corpus behind `known` is labelled as a whole, and no other one depends on its shards.
        """
        row, keys, strengths = self._claims()
        local = fact_keys(keys, factorise(votes.keys["doc_id"])[0][row])
        tallied = np.maximum(known.at(keys), Tally.of(local, strengths).at(local))
        for rows in blocks(len(self.ballots), self.ballots.hierarchy):
            own = tallied[slice(*np.searchsorted(row, [rows.start, rows.stop]))]
            scored = self._part(np.arange(rows.start, rows.stop), self.ballots.block(rows))
            yield rows, replace(scored, tallied=own)

    def _claims(self) -> tuple[Array, Array, Array]:
        """The row, the fact and the strength of each listed relation of each sentence."""
        ballots, parts = self.ballots, []
        is_listing = ballots.are("bag")[ballots.source] & ~ballots.denies[ballots.value]
        listed = np.unique(ballots.row[is_listing])
        for block in blocks(len(listed), ballots.hierarchy):
            scored = self._part(listed[block], ballots.take(listed[block]))
            row, label = listed[block][scored.claims[0]], scored.claims[1]
            parts.append((row, fact_keys(self.pairs.bags[row], label), scored.strengths))
        row, keys, strengths = map(np.concatenate, zip(*parts, strict=True))
        return row, keys, strengths

    def _part(self, rows: Array, ballots: Ballots) -> PairScored:
        reader, features = self.model.reader, self.features
        inputs = reader.read(features, rows) if reader and features is not None else None
        gold, default = self.pairs.gold.take(rows), self.pairs.default
        return PairScored(self.model, ballots, inputs, default, self.relations, gold)
