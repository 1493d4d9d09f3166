"""A shard in memory: some documents, their tokens and their sentences."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.text import Text

SPAN = pl.Struct({"start": pl.Int32, "end": pl.Int32, "type": pl.String})
PAIR = pl.Struct({"head": pl.Int32, "tail": pl.Int32})  # numbers of a document's spans

# What a trained pipeline adds to a token. `head` is the distance to its head in tokens; `entity`
# and `chunk` are BIO tags, and `chunk` marks noun chunks.
PARSE_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["lemma", "pos", "tag", "dep"], pl.String),
    "head": pl.Int32,
    "entity": pl.String,
    "chunk": pl.String,
}
TOKEN_COLUMNS: dict[str, Any] = {"start": pl.Int32, "end": pl.Int32, "opens_sentence": pl.Boolean}

# `spans`, `pairs` and `tokens` are null unless the document brought them. `meta` is a JSON object.
DOCUMENT_SCHEMA: dict[str, Any] = {
    "id": pl.String,
    "text": pl.String,
    "split": pl.String,
    "meta": pl.String,
    "spans": pl.List(SPAN),
    "pairs": pl.List(PAIR),
    "tokens": pl.List(pl.Struct(TOKEN_COLUMNS | PARSE_COLUMNS)),
}


class Shard:
    """Documents laid end to end, a newline apart, so that work on all of them is one array call.

    A *shard offset* counts code points in that joined text. Tokens hold no white space and cover
    everything else; the first token of a document opens a sentence.
    """

    def __init__(
        self, documents: pl.DataFrame, pipeline: str, tokenise: Callable[[Shard], pl.DataFrame]
    ) -> None:
        self.documents, self.pipeline = documents, pipeline
        self._tokenise = tokenise

    def __len__(self) -> int:
        return len(self.documents)

    def __getstate__(self) -> dict[str, Any]:
        """Between processes, send what is costly to make again and not what is large."""
        kept = ("documents", "pipeline", "_tokenise", "tokens")
        return {name: value for name, value in vars(self).items() if name in kept}

    @cached_property
    def text(self) -> Text:
        return Text("\n".join(self.documents["text"].to_list()))

    @cached_property
    def doc_end(self) -> Array:
        return np.cumsum(self.documents["text"].str.len_chars().to_numpy() + 1, dtype=np.int32) - 1

    @cached_property
    def doc_start(self) -> Array:
        return np.concatenate([np.zeros(1, np.int32), self.doc_end + 1])[:-1]

    def doc_at(self, offsets: Array) -> Array:
        """The row in `documents` of each shard offset."""
        return np.searchsorted(self.doc_start, offsets, side="right") - 1

    @cached_property
    def has_given_spans(self) -> Array:
        """For each document, whether it brought its own candidates."""
        return self.documents["spans"].is_not_null().to_numpy()

    @cached_property
    def has_given_pairs(self) -> Array:
        return self.documents["pairs"].is_not_null().to_numpy()

    def nested(self, column: str) -> pl.DataFrame:
        """The documents' own `spans` or `tokens` as one table, in shard offsets."""
        items = self.documents[column]
        shift = np.repeat(self.doc_start, items.list.len().fill_null(0).to_numpy())
        table = items.explode(empty_as_null=False, keep_nulls=False).struct.unnest()
        return table.with_columns(pl.col("start", "end") + pl.Series(shift))

    @cached_property
    def meta(self) -> list[dict[str, Any]]:
        return [json.loads(fields) for fields in self.documents["meta"]]

    @cached_property
    def tokens(self) -> pl.DataFrame:
        """`TOKEN_COLUMNS` in shard offsets, `PARSE_COLUMNS` where there is a parse, and these:

        `word` numbers the distinct words in order of first appearance. `is_common` marks a common
        word that has a capital only because it opens a sentence, and `is_stop` a stop word.
        """
        return self._tokenise(self)

    @property
    def is_parsed(self) -> bool:
        return "dep" in self.tokens.columns

    @cached_property
    def token_start(self) -> Array:
        return self.tokens["start"].to_numpy()

    @cached_property
    def token_end(self) -> Array:
        return self.tokens["end"].to_numpy()

    @cached_property
    def vocabulary(self) -> tuple[Array, pl.Series]:
        """Each token's word number, and the distinct words."""
        numbers = self.tokens["word"].to_numpy()
        first = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
        return numbers, self.text.slices(self.token_start[first], self.token_end[first])

    def per_token(self, of_word: pl.Expr) -> Array:
        """Evaluate an expression of `pl.col("word")` once a word, and spread it over the tokens."""
        numbers, words = self.vocabulary
        return words.to_frame("word").select(of_word).to_series().to_numpy()[numbers]

    @cached_property
    def token_doc(self) -> Array:
        return self.doc_at(self.token_start)

    @cached_property
    def words(self) -> list[str]:
        """Each token's text."""
        numbers, words = self.vocabulary
        return np.array(words.to_list(), object)[numbers].tolist()

    @cached_property
    def sentence_bounds(self) -> Array:
        """Sentence `s` is the tokens from `bounds[s]` up to `bounds[s + 1]`."""
        opens = np.flatnonzero(self.tokens["opens_sentence"].to_numpy())
        return np.append(opens, len(self.tokens))

    def sentence_at(self, tokens: Array) -> Array:
        """The number of each token's sentence."""
        return np.searchsorted(self.sentence_bounds, tokens, side="right") - 1

    def token_range(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """The first token that each span touches, and the token after the last."""
        return (
            np.searchsorted(self.token_end, starts, side="right"),
            np.searchsorted(self.token_start, ends, side="left"),
        )
