"""Turning a shard's columns into linked words."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.settings import is_trained
from weaklab.core.shard import PARSE_COLUMNS, Shard
from weaklab.corpus.parse import add_parse
from weaklab.discover.extraction.tree import Word

_PREFIXES = ["co", "re", "pre", "de", "ex", "non", "anti", "vice"]


def sentences(shard: Shard, numbers: Array | None = None) -> Iterator[list[Word]]:
    """The sentences with these numbers, or all."""
    tokens = shard.tokens.with_columns(
        sentence=pl.col("opens_sentence").cum_sum().cast(pl.Int64) - 1
    )
    if numbers is not None:
        tokens = tokens.filter(np.isin(tokens["sentence"].to_numpy(), numbers))
    if not len(tokens):
        return
    if is_trained(shard.pipeline):
        tokens = _with_prefixes_joined(shard, tokens)
    labels = pl.col("pos", "tag", "dep", "entity").fill_null("")
    rows, steps = tokens.select("start", "end", "lemma", labels).rows(), tokens["head"].to_list()
    for first, stop in pairwise([*tokens["opens_sentence"].arg_true(), len(tokens)]):
        sentence: list[Word] = []
        for index, (start, end, lemma, *tags) in enumerate(rows[first:stop]):
            lower = shard.text.string[start:end].lower()
            sentence.append(
                Word(sentence, index, start, end, lower, (lemma or lower).lower(), *tags)
            )
        for word, step in zip(sentence, steps[first:stop], strict=True):
            if step and 0 <= word.index + step < len(sentence):
                word.head = sentence[word.index + step]
                word.head.children.append(word)
        _mend_quotes(sentence)
        yield sentence


def _with_prefixes_joined(shard: Shard, tokens: pl.DataFrame) -> pl.DataFrame:
    """Parse again where "co-founded" is three tokens, which lead the parser astray."""
    text = shard.text.slices(tokens["start"].to_numpy(), tokens["end"].to_numpy())
    word, start = pl.lit(text.str.to_lowercase()), pl.col("start")
    is_attached = (start == pl.col("end").shift()) & ~pl.col("opens_sentence")
    is_stem = word.shift(2).is_in(_PREFIXES) & (word.shift() == "-") & word.str.contains(r"^\p{L}")
    is_stem = is_stem & is_attached & is_attached.shift() & ~word.is_in(_PREFIXES)
    # The lemmatiser knows the stem, and not the whole.
    lemma = pl.when(is_stem).then(word.shift(2) + "-" + pl.col("lemma"))
    marked = tokens.with_columns(is_stem=is_stem.fill_null(False), whole=lemma)
    if not marked["is_stem"].any():
        return tokens
    is_stem = pl.col("is_stem")
    is_affected = is_stem.any().over("sentence")
    joined = marked.filter(is_affected).with_columns(
        pl.when(is_stem).then(pl.col(name).shift(2)).otherwise(name)
        for name in ("start", "opens_sentence")
    )
    joined = joined.filter(
        ~is_stem.shift(-1, fill_value=False), ~is_stem.shift(-2, fill_value=False)
    )
    parsed = add_parse(shard, joined.drop(PARSE_COLUMNS))
    parsed = parsed.with_columns(lemma=pl.coalesce("whole", "lemma"))
    return pl.concat([marked.filter(~is_affected), parsed], how="diagonal").sort("start")


def _mend_quotes(sentence: list[Word]) -> None:
    """The tagger cannot see whether a straight quotation mark touches the next word."""
    for word, following in zip(sentence, [*sentence[1:], None], strict=True):
        if word.lower == '"':
            opens = following and following.start == word.end and following.lower[0].isalnum()
            word.pos, word.tag = "PUNCT", "``" if opens else "''"
