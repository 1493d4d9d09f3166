"""Making pairs of the mentions in each sentence."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges, positions_in
from weaklab.core.candidates import Candidates
from weaklab.core.mention_types import are_of_type, is_of_type
from weaklab.core.names import name_keys
from weaklab.core.pairs import ARGUMENTS, argument_spans
from weaklab.core.settings import Settings
from weaklab.core.shard import Shard
from weaklab.core.wording import counted

# A mention is paired with this many of those after it, so pairs grow linearly with mentions.
MOST_PARTNERS = 20

logger = logging.getLogger("weaklab")


def find_pairs(shard: Shard, spans: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The pairs that documents brought, and elsewhere those of `spans`, in both orders."""
    spans = spans.filter(~shard.has_given_pairs[shard.doc_at(spans["start"].to_numpy())])
    mentions = without_rivals(Candidates.of_spans(shard, spans))
    earlier, later = _neighbours(mentions, settings.max_distance)
    rows = np.append(earlier, later), np.append(later, earlier)
    if settings.pair_types:
        kinds, allowed = mentions.types, np.zeros(len(rows[0]), bool)
        for head, tail in settings.pair_types:
            allowed |= are_of_type(kinds, head)[rows[0]] & are_of_type(kinds, tail)[rows[1]]
        rows = rows[0][allowed], rows[1][allowed]
    sides = [
        mentions.table.select(pl.col("start", "end", "type").name.prefix(f"{role}_"))[side]
        for role, side in zip(ARGUMENTS, rows, strict=True)
    ]
    return pl.concat([sides[0].hstack(sides[1]), given_pairs(shard)])


def untyped_notes(settings: Settings, raw_documents: int) -> list[str]:
    """Say so where `pair_types` asks for types that no finder can give to raw text.

    A model cannot guess them: it has seen allowed pairs only, and takes any pair for one.
    """
    gives_types = not settings.pipeline.startswith("blank:") or settings.finder_models(Path())
    needs_types = not all(is_of_type("DATE", kind) for kind in chain(*settings.pair_types))
    if gives_types or not (needs_types and raw_documents):
        return []
    return [
        f"pair_types leaves out the names in {counted(raw_documents, 'document')} without spans, "
        "since nothing gives them a type. Bring typed spans, or change weaklab.toml: name a "
        "trained pipeline or a model among the finders, or empty pair_types."
    ]


def warning_of_untyped(parts: Iterable[pl.DataFrame], settings: Settings) -> Iterator[pl.DataFrame]:
    """Pass frames of documents on, and log their `untyped_notes` at the end."""
    raw = 0
    for documents in parts:
        raw += int((documents["spans"].is_null() & documents["tokens"].is_null()).sum())
        yield documents
    for note in untyped_notes(settings, raw):
        logger.warning("%s", note)


def given_pairs(shard: Shard) -> pl.DataFrame:
    """The offsets and types of the arguments of the pairs that documents brought."""
    pairs, spans = shard.documents["pairs"], shard.nested("spans")
    sizes = shard.documents["spans"].list.len().fill_null(0).to_numpy().astype(np.int64)
    shift = np.repeat(np.cumsum(sizes) - sizes, pairs.list.len().fill_null(0).to_numpy())
    numbers = pairs.explode(empty_as_null=False, keep_nulls=False).struct.unnest()
    head, tail = (
        spans[numbers[role].to_numpy() + shift].select(pl.all().name.prefix(f"{role}_"))
        for role in ARGUMENTS
    )
    return head.hstack(tail)


def open_places(shard: Shard, task: str, places: pl.DataFrame) -> pl.DataFrame:
    """The proposals that may become candidates: a document's own spans and pairs admit no more."""
    doc = shard.doc_at(places[:, 0].to_numpy())
    if task != "pairs":
        return places.filter(~shard.has_given_spans[doc])
    is_open = ~shard.has_given_spans[doc]
    if not is_open.all():
        given = Candidates.of_spans(shard, shard.nested("spans"))
        head, tail = (given.rows_of(argument_spans(places, role)) for role in ARGUMENTS)
        is_open |= (head >= 0) & (tail >= 0) & ~shard.has_given_pairs[doc]
        kinds = given.types.extend_constant(None, 1)
        places = places.with_columns(head_type=kinds.gather(head), tail_type=kinds.gather(tail))
    return places.filter(is_open)


def without_rivals(mentions: Candidates) -> Candidates:
    """Where finders disagree about a name's edges, keep the typed span, or else the longer."""
    start, end = mentions.start, mentions.end
    rank = (end - start) + mentions.types.is_not_null().to_numpy() * 2**32
    is_found = ~mentions.shard.has_given_spans[mentions.doc]
    following = np.arange(1, len(mentions) + 1)
    earlier, later = expand_ranges(following, np.searchsorted(start, end) * is_found)
    beaten = np.where(rank[earlier] >= rank[later], later, earlier)
    return mentions.take(np.setdiff1d(np.arange(len(mentions)), beaten))


def _neighbours(mentions: Candidates, max_distance: int) -> tuple[Array, Array]:
    """Mentions of two names in one sentence, with few tokens between them and no overlap."""
    first, stop = mentions.token_range
    low = np.searchsorted(mentions.start, mentions.end)
    reach = np.minimum(stop + max_distance + 1, mentions.sentence_token_range[1])
    earlier, later = expand_ranges(
        low, np.minimum(np.searchsorted(first, reach), low + MOST_PARTNERS)
    )
    keys = name_keys(mentions.field("text"))
    name = positions_in(keys, keys.unique())
    differ = name[earlier] != name[later]
    return earlier[differ], later[differ]
