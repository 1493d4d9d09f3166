"""Putting a table's votes on a shard's documents, if those are the texts that they were cast on."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.labels import NONE
from weaklab.core.pairs import COVER
from weaklab.core.shard import Shard
from weaklab.core.tasks import place_columns
from weaklab.functions.browser_offsets import ASTRAL, resolve_span
from weaklab.functions.vote_rows import OFFSETS
from weaklab.functions.vote_tables import Crowd, VoteTable


def placed_votes(function: VoteTable, shard: Shard) -> pl.DataFrame:
    """The votes on this shard's documents. One that was made for another text has no label."""
    is_texts, columns = function.scope.task == "texts", place_columns(function.scope.task)
    rows, doc = _rows_for(function.rows.votes, shard, is_texts)
    start, limit = shard.doc_start[doc], shard.doc_end[doc]
    end = limit
    if not is_texts:
        if isinstance(function, Crowd):
            rows = _in_code_points(rows, doc, shard, columns)
        start, end = start + rows["start"].to_numpy(), start + rows["end"].to_numpy()
    texts = shard.text.slices(np.minimum(start, limit), np.minimum(np.maximum(start, end), limit))
    holds = function.scope.origins.accepts(rows, texts, shard.documents[doc])
    belongs = _verdicts(rows, texts, is_texts).fill_null(pl.Series(holds)).to_numpy()
    is_misplaced = (end > limit) | (texts.str.strip_chars() == "").to_numpy()
    places = {"start": start, "end": end}
    if function.scope.task == "pairs":
        places = {name: shard.doc_start[doc] + rows[name].to_numpy() for name in columns}
        for first, last in zip(columns[::2], columns[1::2], strict=True):
            words = shard.text.slices(*(np.minimum(places[n], limit) for n in (first, last)))
            is_misplaced |= (words.str.strip_chars() == "").to_numpy()
    if not is_texts and len(wrong := rows.filter(belongs & is_misplaced)):
        where, doc_id, *offsets = wrong.select("#", "doc_id", *columns).row(0)
        spans = " or ".join(f"{a}-{b}" for a, b in zip(offsets[::2], offsets[1::2], strict=True))
        raise InputError(
            f"{where} has the span {spans}, which is empty or outside the text of "
            f"{doc_id!r}. Offsets count characters from 0, and the end is exclusive."
        )
    return rows.select(
        **{name: pl.Series(np.minimum(at, limit), dtype=pl.Int32) for name, at in places.items()},
        function=pl.lit(function.name),
        source="source",
        label=pl.when(pl.Series(belongs)).then("label"),
    )


def _rows_for(table: pl.DataFrame, shard: Shard, is_texts: bool) -> tuple[pl.DataFrame, Array]:
    """The table's rows for these documents, and each one's document.

    `shift` is where the text that was `shown` stands in it, or -1. Tools often show a part.
    """
    ids, texts = shard.documents["id"], shard.documents["text"]
    low, high = (table["doc_id"].search_sorted(ids, side).to_numpy() for side in ("left", "right"))
    doc, row = expand_ranges(low.astype(np.int64), high)
    rows = table[row].with_columns(shift=pl.lit(None, pl.Int64))
    if rows["shown"].count():
        pairs = list(zip(doc.tolist(), rows["shown"], strict=True))
        shifts = {(n, shown): _shift(texts[n], shown, is_texts) for n, shown in set(pairs)}
        rows = rows.with_columns(shift=pl.Series([shifts[pair] for pair in pairs], dtype=pl.Int64))
    offsets = pl.col(name for name in OFFSETS if name in rows.columns)
    return rows.with_columns(offsets + pl.col("shift").fill_null(0).clip(0)), doc


def _shift(text: str, shown: str | None, is_texts: bool) -> int | None:
    if shown is None:
        return None
    if is_texts:
        return 0 if text.split() == shown.split() else -1
    return text.find(shown) if text.count(shown) == 1 else -1


def _verdicts(rows: pl.DataFrame, texts: pl.Series, is_texts: bool) -> pl.Series:
    """Whether each row's own text is this one; null if it brings none."""
    verdicts = rows["shift"] >= 0
    if not rows["text"].count():
        return verdicts
    quote, here = (x.str.replace_all(r"\s+", " ").str.strip_chars() for x in (rows["text"], texts))
    # A column called `text` may well hold the sentence around a span, which proves nothing.
    is_quote = is_texts | (rows["text"].str.len_chars() <= rows["end"] - rows["start"])
    return verdicts.fill_null(
        (quote == here).set((quote != here) & ~is_quote.fill_null(is_texts), None)
    )


def _in_code_points(
    rows: pl.DataFrame, doc: Array, shard: Shard, columns: list[str]
) -> pl.DataFrame:
    """A row that came without its text can only now be checked for a browser's offsets."""
    texts = shard.documents["text"]
    unsure = texts.str.contains(ASTRAL).to_numpy()[doc] & rows["shown"].is_null().to_numpy()
    for first, last in zip(columns[::2], columns[1::2], strict=True):
        starts, ends = (rows[name].to_numpy().copy() for name in (first, last))
        for row in np.flatnonzero(unsure).tolist():
            span, quote = (int(starts[row]), int(ends[row])), rows["text"][row]
            quote = quote if quote and len(quote) <= span[1] - span[0] else None
            starts[row], ends[row] = resolve_span(texts[int(doc[row])], *span, quote) or span
        rows = rows.with_columns(pl.Series(first, starts), pl.Series(last, ends))
    return rows if "start" in columns else rows.with_columns(**COVER)


def unmarked_votes(function: VoteTable, candidates: Candidates) -> pl.DataFrame:
    shard = candidates.shard
    seen, doc = _rows_for(function.rows.seen, shard, is_texts=False)
    holds = function.scope.origins.accepts_readings(seen, shard.documents[doc])
    belongs = (seen["shift"] >= 0).fill_null(pl.Series(holds)).to_numpy()
    seen, doc = seen.filter(belongs), doc[belongs]
    first = shard.doc_start[doc] + seen["shift"].fill_null(0).to_numpy()
    last = (seen["shown"].str.len_chars() + pl.Series(first)).fill_null(
        pl.Series(shard.doc_end[doc])
    )
    rising = candidates.table[place_columns(candidates.task)[0]].to_numpy()
    bounds = (np.searchsorted(rising, edge.astype(np.int64)) for edge in (first, last.to_numpy()))
    reading, row = expand_ranges(*bounds)
    inside = candidates.end[row] <= last.to_numpy()[reading]
    inside &= candidates.start[row] >= first[reading]
    pairs = pl.DataFrame({"row": row.astype(np.int32), "source": seen["source"].gather(reading)})
    touched = _touched(placed_votes(function, shard).drop_nulls("label"), candidates)
    unmarked = (
        pairs.filter(inside).unique(maintain_order=True).join(touched, ["row", "source"], "anti")
    )
    return unmarked.select(
        "row", function=pl.lit(function.name), source="source", label=pl.lit(NONE)
    )


def _touched(marks: pl.DataFrame, candidates: Candidates) -> pl.DataFrame:
    """The `row` of each candidate that overlaps a `source`'s mark: that is a matter of boundaries.

    A pair overlaps if its head does and its tail does.
    """
    columns = place_columns(candidates.task)
    start, end = (marks[name].to_numpy() for name in columns[:2])
    starts, ends = (candidates.table[name].to_numpy() for name in columns[:2])
    low = np.searchsorted(np.maximum.accumulate(ends), start, "right")
    mark, row = expand_ranges(low, np.maximum(low, np.searchsorted(starts, end)))
    ours, theirs = candidates.table[columns].to_numpy()[row], marks[columns].to_numpy()[mark]
    overlaps = (ours[:, 1::2] > theirs[:, ::2]) & (ours[:, ::2] < theirs[:, 1::2])
    touched = pl.DataFrame({"row": row.astype(np.int32), "source": marks["source"].gather(mark)})
    return touched.filter(overlaps[:, 0] & overlaps[:, -1])
