"""Questions and their answer sentences, as pairs that teach which wordings mean the same."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError
from weaklab.core.finder import Finders
from weaklab.core.pairs import Pairs
from weaklab.core.settings import Settings
from weaklab.corpus.checks import frame_of_texts
from weaklab.corpus.finders import find_places
from weaklab.corpus.tables import read_table
from weaklab.corpus.tokens import build_shard
from weaklab.features.describe import describe
from weaklab.features.encoder import load_encoder
from weaklab.features.table import Features
from weaklab.features.vectors import candidate_vectors

_COLUMNS = {"question": ["query"], "sentence": ["answer"], "label": ["correct"]}
_JOINERS = ["the", "of", "and", "for", "in", "s"]
_MOST_ROWS = 50_000
_DRAWS = 8  # triplets for each answer


@dataclass(frozen=True, eq=False)
class Questions:
    """Each of the `triplets` has three rows of `features`: two pairs that join a question's name
    to its answer, and one that joins it to something else."""

    features: Features
    triplets: Array

    @classmethod
    def read(cls, path: Path, settings: Settings, finders: Finders) -> Questions:
        table = _table(path)
        shard = build_shard(frame_of_texts(table["sentence"]), settings.pipeline)
        # The sentences have other types than the corpus, or none.
        places = find_places(shard, replace(settings, pair_types=[]), finders)
        pairs = Pairs.of_places(shard, places)
        triplets = _triplets(_about_question(pairs, table))
        if not len(triplets):
            raise InputError(
                f"{path} teaches nothing. A question needs two correct sentences, each with a name "
                'from the question and the same answer. Add some, or set questions = "".'
            )
        rows, numbers = np.unique(triplets, return_inverse=True)
        pairs = Pairs(shard, "pairs", pairs.table[rows])
        vectors = candidate_vectors(pairs, load_encoder(settings.encoder))
        return cls(describe(pairs, vectors), numbers.reshape(-1, 3))


def _table(path: Path) -> pl.DataFrame:
    table = read_table(path, _COLUMNS)
    table.require(*_COLUMNS)
    if len(table.frame) > _MOST_ROWS:
        raise InputError(f"{path} has more than {_MOST_ROWS:,} rows. Give a sample of them.")
    wanted = "true if the sentence answers the question, and false if not"
    is_correct = table.flags("label", False, wanted)
    return table.frame.select("question", "sentence", is_correct=is_correct)


def _about_question(pairs: Pairs, table: pl.DataFrame) -> pl.DataFrame:
    """The pairs whose head shares a word with the question, and whose tail shares none.

    The answer is taken to be the tail that the most correct sentences have.
    """

    def words(column: str) -> pl.Expr:
        return (
            pl.col(column).str.to_lowercase().str.extract_all(r"\w+").list.set_difference(_JOINERS)
        )

    def is_asked(role: str) -> pl.Expr:
        return words(role).list.set_intersection(words("question")).list.len() > 0

    found = table[pairs.doc].with_columns(pairs.field("head"), pairs.field("tail"), doc=pairs.doc)
    found = found.with_columns(name=pairs.names["tail"]).with_row_index("row")
    found = found.filter(is_asked("head"), ~is_asked("tail"))
    support = pl.col("doc").filter("is_correct").n_unique().over("question", "name")
    found = found.with_columns(support=support)
    is_answer = pl.col("support") == pl.col("support").max().over("question")
    return found.select("row", "question", "doc", is_answer=is_answer & pl.col("is_correct"))


def _triplets(found: pl.DataFrame) -> Array:
    rng, parts = np.random.default_rng(0), [np.empty((0, 3), int)]
    for own in found.partition_by("question"):
        answers, wrong = own.filter("is_answer"), own.filter(~pl.col("is_answer"))["row"].to_numpy()
        if len(wrong):
            rows, doc = answers["row"].to_numpy(), answers["doc"].to_numpy()
            first = np.repeat(np.arange(len(rows)), _DRAWS)
            second = rng.permutation(first)
            drawn = np.c_[rows[first], rows[second], rng.choice(wrong, len(first))]
            parts.append(drawn[doc[first] != doc[second]])
    return np.concatenate(parts)
