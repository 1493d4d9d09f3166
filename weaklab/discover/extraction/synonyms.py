"""Which phrases mean the same, to judge by their use, their arguments and the arguments' types."""

from __future__ import annotations

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from weaklab.core.arrays import Array, factorise
from weaklab.discover.extraction.frames import contrast_sides, frame, is_passive, stems
from weaklab.discover.extraction.tree import PRONOUN
from weaklab.features.encoder import Encoder, load_encoder

_MOST_LEADERS = 2_000  # only the commonest phrases gather others, which keeps the work linear
_BLOCK = 1_000
_EXAMPLES = 4  # uses of a phrase that the encoder reads
_ARGUMENT_CHARACTERS = 40
_THRESHOLD = 0.74
_TYPES_WEIGHT = 0.3
_SPELLING_WEIGHT = 0.1
_SHARING_WEIGHT = 0.5


def join_synonyms(senses: pl.DataFrame, uses: pl.DataFrame, encoder: str) -> tuple[Array, Array]:
    """For each sense, the one that leads its group, and whether it reads the other way round.

    `senses` come commonest first. Each joins the likest leader before it or leads a group of its
    own, so a chain of near neighbours cannot drift from one meaning to another.
    """
    size = len(senses)
    leader, is_leader = np.arange(size), np.zeros(min(size, _MOST_LEADERS), bool)
    if not size:
        return leader, is_leader
    likeness = _Likeness(senses, uses, load_encoder(encoder))
    for start in range(0, size, _BLOCK):
        rows = likeness.between(slice(start, start + _BLOCK), slice(len(is_leader)))
        for number, row in enumerate(rows, start):
            best = int(np.where(is_leader, row, -1).argmax())
            if is_leader[best] and row[best] >= _THRESHOLD:
                leader[number] = best
            elif number < len(is_leader):
                is_leader[number] = True
    return leader, likeness.is_passive != likeness.is_passive[leader]


def turned(uses: pl.DataFrame, where: pl.Expr | pl.Series, *columns: str) -> pl.DataFrame:
    """Exchange these columns of the subject and the object, such as "type", in some rows."""
    return uses.with_columns(
        pl.when(where).then(f"{other}_{name}").otherwise(f"{role}_{name}").alias(f"{role}_{name}")
        for role, other in (("subject", "object"), ("object", "subject"))
        for name in columns
    )


class _Likeness:
    """A passive is compared as if it were active."""

    def __init__(self, senses: pl.DataFrame, uses: pl.DataFrame, encoder: Encoder | None) -> None:
        phrases, size = senses["phrase"].to_list(), len(senses)
        self.is_passive = np.array([is_passive(phrase) for phrase in phrases])
        self._frames = factorise(pl.Series(list(map(frame, phrases, senses["object_kind"]))))[0]
        self._sides, self._support = contrast_sides(phrases), senses["pairs"].to_numpy()
        self._meanings = _meanings(uses, encoder) if encoder else None
        self._spellings = normalize(CountVectorizer(analyzer=stems).fit_transform(phrases))
        uses = turned(uses, pl.Series(self.is_passive)[uses["sense"]], "key", "type")
        types = [pl.col(f"{role}_type").fill_null("") for role in ("subject", "object")]
        # With square roots of shares, a dot product is the overlap of two distributions.
        shares = [_counts(uses.filter(kind != PRONOUN), kind, size) for kind in types]
        self._types = normalize(
            sparse.hstack([normalize(s, "l1") for s in shares]).sqrt()
        ).toarray()
        pair = pl.concat_str("subject_key", "object_key", separator="\n")
        # "Written and directed by" joins one pair twice, and shows no synonymy.
        is_alone = pl.struct(pair, "sentence").is_unique() | pl.col("sentence").is_null()
        named = uses.filter(is_alone, *(kind != PRONOUN for kind in types))
        self._pairs = _counts(named, pair, size)

    def between(self, rows: slice, columns: slice) -> Array:
        likeness = (self._spellings[rows] @ self._spellings[columns].T).toarray()
        if self._meanings is not None:
            meaning = self._meanings[rows] @ self._meanings[columns].T
            likeness = meaning + _SPELLING_WEIGHT * (likeness > 0.99)
        likeness -= _TYPES_WEIGHT * (1 - self._types[rows] @ self._types[columns].T)
        shared = (self._pairs[rows] @ self._pairs[columns].T).toarray()
        likeness += _SHARING_WEIGHT * shared / (self._support[rows, None] + 2)
        clash = self._frames[rows, None] != self._frames[columns]
        for side in self._sides:
            clash |= (side[rows, None] != side[columns]) & (side[rows, None] * side[columns] > 0)
        return np.where(clash, -1, likeness)


def _counts(uses: pl.DataFrame, value: pl.Expr, size: int) -> sparse.csr_matrix:
    number, distinct = factorise(uses.select(value).to_series())
    places = uses["sense"].to_numpy(), number
    return sparse.csr_matrix((np.ones(len(uses)), places), (size, len(distinct) + 1))


def _meanings(uses: pl.DataFrame, encoder: Encoder) -> Array:
    """Half of a vector is the phrase between its own arguments, and half between fixed ones."""
    examples = uses.group_by("sense").agg(
        pl.col("phrase").first(),
        pl.col("relation").mode().sort().first().alias("usual"),
        pl.col("subject").head(_EXAMPLES).str.tail(_ARGUMENT_CHARACTERS),
        pl.col("relation").head(_EXAMPLES),
        pl.col("object").head(_EXAMPLES).str.head(_ARGUMENT_CHARACTERS),
    )

    def in_context(subject: str, relation: str, object: str) -> Array:
        vectors, offsets = encoder.encode(f"{subject} {relation} {object}")
        inside = (offsets[:, 0] > len(subject)) & (offsets[:, 0] <= len(subject) + len(relation))
        return vectors[inside].sum(axis=0) / max(inside.sum(), 1)

    def meaning(row: tuple[int, str, str, list[str], list[str], list[str]]) -> Array:
        _, phrase, usual, *triples = row
        first, second = ("Acme", "Smith") if is_passive(phrase) else ("Smith", "Acme")
        fixed = encoder.encode(f"{first} {usual} {second}.")[0].mean(axis=0)
        return np.stack([fixed, np.mean(list(map(in_context, *triples)), axis=0)])

    halves = np.stack(encoder.map(meaning, examples.sort("sense").rows()))
    return np.hstack([normalize(halves[:, half]) for half in (0, 1)]) / np.sqrt(2)
