"""Finders: what proposes candidate mentions before any function has voted."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.errors import missing_parse
from weaklab.core.finder import Finders
from weaklab.core.settings import Settings
from weaklab.core.shard import Shard
from weaklab.corpus.capitals import capitalised_runs
from weaklab.corpus.dates import find_dates
from weaklab.corpus.pairing import find_pairs

_QUANTITIES = ["CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"]


def find_places(shard: Shard, settings: Settings, finders: Finders) -> pl.DataFrame:
    """Where the candidates of any task are, before a function has proposed one."""
    if settings.task == "texts":
        return pl.DataFrame()
    spans = find_spans(shard, finders)
    return find_pairs(shard, spans, settings) if settings.task == "pairs" else spans


def find_spans(shard: Shard, finders: Finders) -> pl.DataFrame:
    """The `start`, `end` and `type` of each span that a document brought or a finder finds."""
    found = [shard.nested("spans")]
    if not shard.has_given_spans.all():
        for finder in finders:
            spans = _FINDERS[finder](shard) if isinstance(finder, str) else finder.find(shard)
            found.append(
                spans.filter(~shard.has_given_spans[shard.doc_at(spans["start"].to_numpy())])
            )
    return pl.concat(found)


def tagged_runs(shard: Shard, column: str) -> tuple[Array, Array]:
    """The token ranges that a column of BIO tags marks."""
    if column not in shard.tokens.columns:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    tags = shard.tokens[column].fill_null("O").str.head(1)
    first = np.flatnonzero((tags == "B").to_numpy())
    ends = np.append(np.flatnonzero((tags != "I").to_numpy()), len(tags))
    return first, ends[np.searchsorted(ends, first, side="right")]


def noun_phrases(shard: Shard) -> tuple[Array, Array]:
    """The parser's noun chunks, without their determiners and without pronouns."""
    first, stop = tagged_runs(shard, "chunk")
    if not len(first):
        return first, stop
    pos = shard.tokens["pos"].fill_null("")
    content = np.flatnonzero(~pos.is_in(["DET", "PRON", "PUNCT", "PART", "ADV"]).to_numpy())
    first = np.append(content, len(pos))[np.searchsorted(content, first)]
    return first[first < stop], stop[first < stop]


def token_spans(shard: Shard, first: Array, stop: Array) -> pl.DataFrame:
    """Ranges of tokens as a finder returns them."""
    spans = pl.DataFrame({"start": shard.token_start[first], "end": shard.token_end[stop - 1]})
    return spans.with_columns(type=pl.lit(None, pl.String))


def _entities(shard: Shard) -> pl.DataFrame:
    first, stop = tagged_runs(shard, "entity")
    if not len(first):
        return token_spans(shard, first, stop)
    kind = shard.tokens["entity"].gather(first).str.slice(2)
    article = shard.per_token(pl.col("word") == "the")[first] & (stop - first > 1)
    first = first + article
    stop = stop - (
        shard.per_token(pl.col("word").is_in(["'s", "’s"]))[stop - 1] & (stop - first > 1)
    )
    spans = token_spans(shard, first, stop).with_columns(type=kind)
    return spans.filter(~pl.col("type").is_in(_QUANTITIES))


def _noun_chunks(shard: Shard) -> pl.DataFrame:
    if not shard.is_parsed and len(shard.tokens):
        raise missing_parse("The finder noun_chunks needs")
    return token_spans(shard, *noun_phrases(shard))


_FINDERS: dict[str, Callable[[Shard], pl.DataFrame]] = {
    "capitals": lambda shard: token_spans(shard, *capitalised_runs(shard)),
    "entities": _entities,
    "noun_chunks": _noun_chunks,
    "dates": find_dates,
}
