"""Where sentences begin."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges
from weaklab.core.pairs import COVER
from weaklab.core.shard import Shard
from weaklab.corpus import english
from weaklab.corpus.pairing import given_pairs

# Without a cap, text with no punctuation would make every context as long as its document.
LONGEST_SENTENCE = 250

_FULL_STOPS = [ord(mark) for mark in ".!?…؟।。！？"]
_UNSPACED_FULL_STOPS = [ord(mark) for mark in "。！？"]
_CLOSERS = [ord(mark) for mark in "\"'”’»)]」』"]
_CONTINUATIONS = [ord(mark) for mark in ",;:)]”’»"]
_WRAPPED_LINE = (55, 120)  # a line of this many characters was probably broken to fit a page


def sentence_openings(shard: Shard, starts: Array, ends: Array, is_stop: Array) -> Array:
    """Mark the tokens that open a sentence, judging by punctuation, case and line breaks."""
    opens = np.zeros(len(starts), bool)
    if not len(starts):
        return opens
    text = shard.text
    first, last = text.codes[starts], text.codes[ends - 1]
    spaced = starts[1:] > ends[:-1]
    # The tokeniser leaves the full stop on an abbreviation, so a bare one ends a sentence.
    ending = np.isin(first, _FULL_STOPS) & np.isin(last, _FULL_STOPS)
    closer = np.isin(first[1:], _CLOSERS) & ~spaced & (ends - starts == 1)[1:]
    for _ in range(2):
        ending[1:] |= ending[:-1] & closer
    lower = text.test("islower", starts)
    doc = shard.doc_at(starts)
    uncased = (np.bincount(doc, text.test("isupper", starts), len(shard)) == 0)[doc]
    may_open = (~lower | uncased) & ~ending & ~np.isin(first, _CONTINUATIONS)
    opens[1:] = ending[:-1] & may_open[1:] & (spaced | np.isin(last[:-1], _UNSPACED_FULL_STOPS))
    # After an abbreviation, a capital on a stop word shows a new sentence: "in the U.S. The".
    dots = np.flatnonzero((last[:-1] == ord(".")) & is_stop[1:] & ~lower[1:] & spaced)
    is_title = text.slices(starts[dots], ends[dots]).is_in(list(english.TITLES)).to_numpy()
    opens[dots[~is_title & ~text.test("isupper", starts[dots + 1] + 1)] + 1] = True

    newlines = np.flatnonzero(text.codes == ord("\n"))
    line = np.searchsorted(newlines, starts)
    breaks = np.diff(line)
    width = np.diff(newlines, prepend=-1)[line[:-1]]
    wrapped = (width >= _WRAPPED_LINE[0]) & (width <= _WRAPPED_LINE[1])
    opens[1:] |= (breaks > 1) | ((breaks == 1) & may_open[1:] & ~wrapped)

    opens[0] = True
    opens[1:] |= doc[1:] != doc[:-1]
    position = np.arange(len(opens))
    since_opening = position - np.maximum.accumulate(np.where(opens, position, 0))
    return since_opening % LONGEST_SENTENCE == 0


def keep_spans_whole(shard: Shard, tokens: pl.DataFrame) -> pl.DataFrame:
    """Remove the sentence breaks that fall inside a span or a pair that a document brought."""
    spans = shard.nested("spans").select("start", "end")
    if shard.has_given_pairs.any():
        spans = pl.concat([spans, given_pairs(shard).select(**COVER)])
    first = np.searchsorted(tokens["end"].to_numpy(), spans["start"].to_numpy(), side="right")
    stop = np.searchsorted(tokens["start"].to_numpy(), spans["end"].to_numpy())
    opens = tokens["opens_sentence"].to_numpy().copy()
    opens[expand_ranges(first + 1, stop)[1]] = False
    return tokens.with_columns(opens_sentence=opens)
