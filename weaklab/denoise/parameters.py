"""What a fit learns, and the scores that it gives to new rows."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from weaklab.core.arrays import Array, find_sorted, pack_spans, unpack_spans
from weaklab.denoise.ballots import Ballots, names_of, numbers_of
from weaklab.denoise.context import ContextModel, Inputs, Reader
from weaklab.denoise.niches import Niche
from weaklab.denoise.scores import LEAST_WEIGHT, assumed_weights, softmax
from weaklab.store.state import State


@dataclass(frozen=True, eq=False)
class Parameters:
    """A row's score for a label is its prior's, plus its votes', plus its context's.

    A vote adds its signal's `weight`, and its source's niche, to the labels that it allows, and
    its signal's row of `table` to all labels. Sources of one `group` share one vote a row.
    `lean` is how far a source's weights lie above the assumed ones, for values that it has not
    said yet. `priors` has two rows of scores: for silent candidates, and for those with votes.
    """

    sources: list[str]
    values: list[str]
    signals: Array
    weight: Array
    lean: Array
    group: Array
    even: Array
    priors: Array
    table: Array | None = None
    reader: Reader | None = None
    context: ContextModel | None = None
    niches: dict[str, Niche] = field(default_factory=dict)

    @classmethod
    def assumed(cls, ballots: Ballots, even: Array) -> Parameters:
        """Every source is as good as any other: a majority vote."""
        sources = len(ballots.sources)
        return cls(
            names_of(ballots.sources),
            list(ballots.values),
            pack_spans(ballots.signal_source, ballots.signal_value),
            assumed_weights(ballots.sets, even)[ballots.signal_value],
            np.zeros(sources, np.float32),
            np.arange(sources),
            even,
            np.log([even, even]),
        )

    def matched(self, ballots: Ballots, assumed: float | None = None) -> Parameters:
        """Renumber for other ballots, by name. The methods below need matched parameters."""
        new = Parameters.assumed(ballots, self.even)
        if assumed is not None:
            new.weight[:] = assumed
        source = numbers_of(new.sources, self.sources)
        value = numbers_of(new.values, self.values)[ballots.signal_value]
        signal = find_sorted(pack_spans(source[ballots.signal_source], value), self.signals)
        known, seen = source >= 0, signal >= 0
        new.lean[known] = self.lean[source[known]]
        new.group[:] += len(self.group)
        new.group[known] = self.group[source[known]]
        new.weight[:] = np.maximum(new.weight + new.lean[ballots.signal_source], LEAST_WEIGHT)
        new.weight[seen] = self.weight[signal[seen]]
        table = None
        if self.table is not None:
            table = np.zeros((len(signal), len(self.even)), np.float32)
            table[seen] = self.table[signal[seen]]
        group = np.unique(new.group, return_inverse=True)[1]
        learnt = {name: getattr(self, name) for name in ("priors", "reader", "context", "niches")}
        return replace(new, table=table, group=group, **learnt)

    def vote_weights(self, ballots: Ballots, inputs: Inputs | None) -> Array:
        """Each vote's weight here, before it is shared with its copies."""
        weights = self.weight.take(ballots.signal)
        if inputs is not None and self.niches:
            for source, name in enumerate(self.sources):
                if name in self.niches:
                    votes = np.flatnonzero(ballots.source == source)
                    weights[votes] += self.niches[name].shifts(inputs, ballots.row[votes])
        return weights

    def evidence(self, ballots: Ballots, weights: Array, share: Array) -> Array:
        """What each row's votes add to its scores."""
        evidence = ballots.by_value(weights * share) @ ballots.sets
        if self.table is not None:
            evidence += ballots.by_signal(share) @ self.table
        return evidence

    def vote_evidence(self, ballots: Ballots, inputs: Inputs | None) -> Array:
        """The same, a row a vote."""
        evidence = ballots.sets[ballots.value] * self.vote_weights(ballots, inputs)[:, None]
        if self.table is not None:
            evidence += self.table[ballots.signal]
        return evidence * ballots.shares_within(self.group)[:, None]

    def prior_scores(self, ballots: Ballots) -> Array:
        return self.priors.take(ballots.voted.view(np.int8), 0)

    def shares(self) -> Array:
        """The prior of candidates with votes, as a distribution."""
        return softmax(self.priors)[1]

    def stretched(self, votes: Array, context: float) -> Parameters:
        """Multiply each source's evidence by its factor in `votes`, and the context's by one."""
        by_name = dict(zip(self.sources, votes.tolist(), strict=True))
        by_signal = votes[unpack_spans(self.signals)[0]].astype(np.float32)
        return replace(
            self,
            weight=self.weight * by_signal,
            table=None if self.table is None else self.table * by_signal[:, None],
            context=self.context and self.context.scaled(context),
            niches={name: niche.scaled(by_name[name]) for name, niche in self.niches.items()},
        )

    def to_state(self) -> State:
        state = _fields(self)
        state["niches"] = [[name, _fields(niche)] for name, niche in self.niches.items()]
        return state | {
            name: state[name] and _fields(state[name]) for name in ("reader", "context")
        }

    @classmethod
    def from_state(cls, state: State) -> Parameters:
        parts: State = {
            "reader": state["reader"] and Reader(**state["reader"]),
            "context": state["context"] and ContextModel(**state["context"]),
            "niches": {name: Niche(**niche) for name, niche in state["niches"]},
        }
        return cls(**state | parts)


def _fields(part: Any) -> State:
    return {each.name: getattr(part, each.name) for each in fields(part)}
