"""The tagger, which finds and labels mentions in raw text."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError, StageError
from weaklab.core.results import Labels
from weaklab.core.shard import Shard
from weaklab.corpus.capitals import titles
from weaklab.denoise.boundaries.rivals import choose
from weaklab.features.encoder import Encoder
from weaklab.features.tokens import TokenKeys, passage_bounds, token_vectors, within_documents
from weaklab.models.crf import OUTSIDE, PLACES, likely_spans
from weaklab.models.crf_weights import Weights, learn
from weaklab.models.tagger_examples import Lesson, feature_rows, gather_examples
from weaklab.store.state import State

_LIKELY = 0.4  # F1 is highest when spans are kept from about half of it upwards
_UNDERCOUNT = 0.7  # weak labels miss entities, by roughly these log odds
_SHARING = 1.5  # the score that a label gains from the same word having it elsewhere
_TITLES_BESIDE = 4  # for each title inside a labelled span, if titles are to be left out
_CELLS = 1 << 17  # tokens times labels in one batch of passages
_SPANS = pl.Schema(
    {"start": pl.Int32, "end": pl.Int32, "label": pl.String, "probability": pl.Float64}
)


class Tagger:
    """A linear-chain CRF over tokens, trained on soft and partial labels.

    It tags with the top-level `labels` that it saw. Training maximises the likelihood of all tag
    sequences that fit the labels, so that a candidate without evidence is unknown, not O.
    """

    labels: list[str]
    _keys: Array
    _weights: Weights
    _drops_titles: bool

    def fit(
        self,
        parts: Sequence[tuple[Candidates, Labels]],
        encoder: Encoder | None,
        complete: Sequence[Array] | None = None,
    ) -> Self:
        """Learn from shards' settled labels; from a sample of them, if there are many.

        `complete` marks, shard by shard, the documents whose gold lists every mention.
        """
        if complete is None:
            complete = [np.zeros(len(candidates.shard), bool) for candidates, _ in parts]
        lessons = [Lesson(*part, marks) for part, marks in zip(parts, complete, strict=True)]
        seen = {label for each in lessons for label in np.unique(each.labels.label[each.entities])}
        if not seen:
            raise StageError(
                "The tagger has nothing to learn from: no span has a label from votes or gold. "
                "Check in `weaklab summary` that the functions vote, or add gold."
            )
        hierarchy = lessons[0].labels.hierarchy
        columns = np.unique([hierarchy.paths[label][0] for label in seen])
        self.labels = [hierarchy.names[column] for column in columns]
        with threadpool_limits(1, "blas"):
            examples, self._keys, soft_share = gather_examples(lessons, columns, encoder)
            self._weights = learn(examples, len(self._keys))
        self._weights.bias[:, OUTSIDE] -= _UNDERCOUNT * soft_share
        beside, within = np.sum([each.titles_beside_and_within() for each in lessons], axis=0)
        self._drops_titles = bool(beside > _TITLES_BESIDE * within)
        return self

    def find(self, shard: Shard, encoder: Encoder | None) -> pl.DataFrame:
        """The `start`, `end`, `label` and `probability` of each mention, in shard offsets."""
        width = len(self._weights.dense)
        if width and (encoder is None or encoder.width != width):
            raise InputError(
                f"This tagger was trained with an encoder of width {width}. Give it that encoder."
            )
        if not len(shard.tokens):
            return pl.DataFrame(schema=_SPANS)
        bounds = passage_bounds(shard)
        cuts = np.flatnonzero(np.diff(bounds[:-1] * (len(self.labels) + 1) // _CELLS)) + 1
        batches = [
            bounds[first : last + 1] for first, last in pairwise([0, *cuts, len(bounds) - 1])
        ]
        scores = self._scores(shard, batches, encoder if width else None)

        # Repeated words share evidence: one round of messages along the skip chains.
        beliefs = np.concatenate([self._marginals(scores, batch).sum(axis=1) for batch in batches])
        scores[:, PLACES:] += _SHARING * _elsewhere(shard, beliefs)
        spans = pl.concat(self._spans(shard, scores, batch) for batch in batches)
        return _without_titles(shard, spans) if self._drops_titles else spans

    def _scores(self, shard: Shard, batches: list[Array], encoder: Encoder | None) -> Array:
        keys, weights = TokenKeys(shard), self._weights
        parts = []
        for bounds in batches:
            rows = feature_rows(keys.of(np.arange(bounds[0], bounds[-1])), self._keys)
            parts.append(weights.lexical_scores(rows))
            if encoder is not None:
                with threadpool_limits(1, "blas"):
                    parts[-1] += token_vectors(
                        shard, bounds[:-1], bounds[1:], encoder, lambda v: v @ weights.dense
                    )
        return np.concatenate(parts)

    def _marginals(self, scores: Array, bounds: Array) -> Array:
        return self._weights.marginals(scores[bounds[0] : bounds[-1]], bounds - bounds[0])

    def _spans(self, shard: Shard, scores: Array, bounds: Array) -> pl.DataFrame:
        first, stop, chance, joint = likely_spans(self._marginals(scores, bounds), _LIKELY)
        kept = choose(first, stop, chance.astype(np.float64))[0]
        first, stop, joint = first[kept] + bounds[0], stop[kept] + bounds[0], joint[kept]
        label = pl.Series(self.labels).gather(joint[:, OUTSIDE + 1 :].argmax(axis=1))
        probability = np.minimum(joint.max(axis=1), 1)
        columns = [shard.token_start[first], shard.token_end[stop - 1], label, probability]
        return pl.DataFrame(dict(zip(_SPANS, columns, strict=True))).cast(_SPANS)

    def to_state(self) -> State:
        return {
            "labels": self.labels,
            "keys": self._keys,
            "weights": dict(vars(self._weights)),
            "drops_titles": self._drops_titles,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        tagger = cls()
        tagger.labels, tagger._keys = state["labels"], state["keys"]
        tagger._weights, tagger._drops_titles = Weights(**state["weights"]), state["drops_titles"]
        return tagger


def _without_titles(shard: Shard, spans: pl.DataFrame) -> pl.DataFrame:
    """To an encoder "Senator Green" looks like one name, whatever a few examples said."""
    first, stop = shard.token_range(spans["start"].to_numpy(), spans["end"].to_numpy())
    first += titles(shard)[first] & (stop - first > 1)
    return spans.with_columns(start=shard.token_start[first])


def _elsewhere(shard: Shard, beliefs: Array) -> Array:
    """For each token, the mean belief about its word's other occurrences in the document."""
    word, size = within_documents(shard, shard.vocabulary[0]), len(beliefs)
    occurrences = csr_array((np.ones(size, np.float32), (word, np.arange(size))))
    others = np.bincount(word)[word] - 1
    trust = ~shard.tokens["is_stop"].to_numpy() / (others + 0.5)
    return ((occurrences @ beliefs)[word] - beliefs) * trust[:, None].astype(np.float32)
