"""Checking and converting the context and the gold that users hand to a label model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.cells import is_missing
from weaklab.core.errors import InputError
from weaklab.core.labels import Hierarchy, parse_vote
from weaklab.core.results import Gold
from weaklab.core.votes import Votes
from weaklab.corpus.checks import frame_of_texts
from weaklab.corpus.tokens import build_shard
from weaklab.features.describe import describe
from weaklab.features.encoder import load_encoder
from weaklab.features.table import Features
from weaklab.features.vectors import candidate_vectors

ContextLike = Features | Sequence[str] | None
GoldLike = Gold | Sequence[str | int | None] | None

_TEXTS_AT_ONCE = 20_000


def checked_votes(votes: Votes) -> Votes:
    if not isinstance(votes, Votes):
        raise InputError(
            f"The label model takes Votes, not a {type(votes).__name__}. Make them with "
            "Votes.from_matrix or Votes.from_table."
        )
    return votes


def as_features(context: ContextLike, votes: Votes, encoder: str) -> Features | None:
    if context is None:
        return None
    _check_lined_up(context, votes, "context")
    if isinstance(context, Features):
        return context
    texts, parts = list(context), []
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Row {row} of the context is {text!r}. Give each row a text.")
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        shard = build_shard(frame_of_texts(texts[first : first + _TEXTS_AT_ONCE]))
        candidates = Candidates.of_documents(shard)
        parts.append(describe(candidates, candidate_vectors(candidates, load_encoder(encoder))))
    return Features.concat(parts) if parts else None


def context_of(context: ContextLike, votes: Votes, rows: Array) -> ContextLike:
    """The context of some rows, so that no other text is encoded."""
    if context is None:
        return None
    _check_lined_up(context, votes, "context")
    if isinstance(context, Features):
        return context.take(rows)
    texts = list(context)
    return [texts[row] for row in rows]


def as_gold(gold: GoldLike, votes: Votes, hierarchy: Hierarchy) -> Gold:
    """Number the labels by `hierarchy`. Beside a vote matrix, its numbers serve as labels."""
    if gold is None:
        return Gold(np.empty(0, np.int32), np.empty(0, np.int32))
    if isinstance(gold, Gold):
        if votes.hierarchy == hierarchy:
            return gold
        numbered = zip(gold.row, gold.label, strict=True)
        pairs = [(row, votes.hierarchy.names[label]) for row, label in numbered]
    else:
        _check_lined_up(gold, votes, "gold")
        pairs = [(row, name) for row, cell in enumerate(gold) for name in _names(cell, votes)]
    labels = [hierarchy.resolve(name, f"Row {row} of the gold is") for row, name in pairs]
    rows = np.array([row for row, _ in pairs], np.int32)
    return Gold(rows, np.array([hierarchy.index[label] for label in labels], np.int32))


def _names(cell: object, votes: Votes) -> list[str]:
    if is_missing(cell) or str(cell) == "<NA>":
        return []
    if isinstance(cell, list | tuple | set):
        return [name for each in cell for name in _names(each, votes)]
    if (
        isinstance(cell, int | float | np.number)
        and not isinstance(cell, bool)
        and float(cell).is_integer()
    ):
        number, known = int(cell), votes.matrix_labels or ()
        if known and number == -1:
            return []
        return [known[number] if 0 <= number < len(known) else str(number)]
    kind, labels = parse_vote(str(cell))
    return labels if kind == "all_of" else [str(cell)]


def _check_lined_up(items: Features | Sequence[object], votes: Votes, name: str) -> None:
    if isinstance(items, str | dict) or not hasattr(items, "__len__"):
        raise InputError(f"The {name} must be a list with one entry for each row of the votes.")
    if len(items) != len(votes):
        raise InputError(
            f"The {name} has {len(items):,} entries, but the votes have {len(votes):,} rows. "
            "Give one for each row, in the order of `votes.keys`."
        )
