"""Encoder vectors for candidates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from weaklab.core.arrays import Array, pack_spans
from weaklab.core.candidates import Candidates
from weaklab.core.pairs import Pairs
from weaklab.features.encoder import WINDOW, Encoder

_PIECES_OF_A_TEXT = 8 * WINDOW  # a longer document is described by its opening
_NEARNESS = 1 / np.arange(1, 65, dtype=np.float32)


def candidate_vectors(candidates: Candidates, encoder: Encoder | None) -> Array:
    """A text's mean word piece; for a mention, its own mean beside that of the pieces around it."""
    if encoder is None:
        return np.empty((len(candidates), 0), np.float16)
    if isinstance(candidates, Pairs):
        return pair_vectors(candidates, candidate_vectors(candidates.mentions, encoder))
    if candidates.task == "texts":
        return text_vectors(candidates.field("text").to_list(), encoder)
    text, width = candidates.shard.text.string, encoder.width
    vectors = np.zeros((len(candidates), 2 * width), np.float16)
    starts, ends = candidates.bounds("sentence")
    sentences = pack_spans(starts, ends)
    order = np.argsort(sentences, kind="stable")

    def encode(rows: Array) -> None:
        shift = starts[rows[0]]
        pieces, offsets = encoder.encode(text[shift : ends[rows[0]]])
        firsts = np.searchsorted(offsets[:, 1], candidates.start[rows] - shift, side="right")
        stops = np.searchsorted(offsets[:, 0], candidates.end[rows] - shift)
        for row, first, stop in zip(rows, firsts, stops, strict=True):
            vectors[row, :width] = _mean(pieces[first:stop])
            vectors[row, width:] = _surroundings(pieces, first, stop)

    if len(order):
        encoder.map(encode, np.split(order, np.flatnonzero(np.diff(sentences[order])) + 1))
    return vectors


def pair_vectors(pairs: Pairs, of_mentions: Array) -> Array:
    """The head's own mean beside the tail's. These have read the sentence, and need no more."""
    own = of_mentions[:, : of_mentions.shape[1] // 2]
    return np.hstack([own[pairs.head_row], own[pairs.tail_row]])


def text_vectors(texts: Sequence[str], encoder: Encoder) -> Array:
    distinct = {text: number for number, text in enumerate(dict.fromkeys(texts))}

    def encode(text: str) -> Array:
        return _mean(encoder.encode(text[: 20 * _PIECES_OF_A_TEXT], _PIECES_OF_A_TEXT)[0])

    vectors = np.array(encoder.map(encode, distinct), np.float16).reshape(-1, encoder.width)
    return vectors[[distinct[text] for text in texts]]


def _surroundings(pieces: Array, first: int, stop: int) -> Array:
    """The mean of the pieces on either side, each weighted by 1 / distance."""
    before, after = pieces[:first][::-1][: len(_NEARNESS)], pieces[stop:][: len(_NEARNESS)]
    weights = np.concatenate([_NEARNESS[: len(before)], _NEARNESS[: len(after)]])
    return weights @ np.concatenate([before, after]) / max(weights.sum(), 1)


def _mean(pieces: Array) -> Array:
    return pieces.sum(axis=0) / max(len(pieces), 1)
