"""Mining phrases: words merge when they stand together more often than chance would have it.

The significance of merging is that of ClusType (Ren et al., KDD 2015).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import polars as pl

from weaklab.core.arrays import expand_ranges
from weaklab.core.shard import Shard
from weaklab.corpus.phrase_finder import CONNECTORS, LONGEST_PHRASE, ContentWords, PhraseFinder

_SIGNIFICANT = 2  # standard deviations, which takes five occurrences at least
_LEAST_SHARE = 0.1  # of its rarer part's uses; in a large corpus, any habit is significant
_MOST_COUNTED = 2_000_000  # beyond this, the rarest sequences are forgotten
_ENGLISH = 0.5  # English has at least this many uses as a noun for each other use
_NOUN_SHARE = 0.3
_ENOUGH_USES = 2
_COUNTS = pl.Schema({"words": pl.String, "n": pl.Int64, "as_noun": pl.Int64, "otherwise": pl.Int64})


def mine_phrases(shards: Iterable[Shard]) -> PhraseFinder:
    """Reads each shard once, and holds a bounded table of counts."""
    counts = pl.DataFrame(schema=_COUNTS)
    pending: list[pl.DataFrame] = []
    tokens = 0
    for shard in shards:
        tokens += len(shard.tokens)
        pending.append(_summed(_occurrences(ContentWords(shard))))
        if sum(map(len, pending)) > _MOST_COUNTED // 2:
            counts, pending = _commonest(_summed([counts, *pending])), []
    counts = _summed([counts, *pending])
    return PhraseFinder(_merged(counts, tokens), _non_nouns(counts))


def _occurrences(content: ContentWords) -> Iterator[pl.DataFrame]:
    run, token = expand_ranges(*content.runs)
    as_noun, otherwise = content.introductions()
    words = content.words(token).to_frame("words")
    yield words.with_columns(n=1, as_noun=as_noun[run], otherwise=otherwise[run]).cast(_COUNTS)
    for size in range(2, LONGEST_PHRASE + 1):
        sequences = content.sequences(size)[1].to_frame("words")
        yield sequences.with_columns(n=1, as_noun=0, otherwise=0).cast(_COUNTS)


def _summed(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables).group_by("words", maintain_order=True).sum()


def _commonest(counts: pl.DataFrame) -> pl.DataFrame:
    """Among equals the latest stay, so that a phrase which comes late can still build up."""
    return counts.sort("n", maintain_order=True).tail(_MOST_COUNTED)


def _merged(counts: pl.DataFrame, tokens: int) -> list[str]:
    """A phrase is two words or shorter phrases whose merging is significant. Best first."""
    frequent = counts.filter(pl.col("n") > _SIGNIFICANT**2).select("words", "n")
    count = {tuple(words.split(" ")): n for words, n in frequent.iter_rows()}
    significance: dict[tuple[str, ...], float] = {}
    for words in sorted(count, key=len):
        together = count[words]
        for parts in _halves(words):
            if all(part in (significance if len(part) > 1 else count) for part in parts):
                left, right = (count[part] for part in parts)
                score = (together - left * right / tokens) / math.sqrt(together)
                if score >= _SIGNIFICANT and together >= _LEAST_SHARE * min(left, right):
                    significance[words] = max(score, significance.get(words, 0))
    return [" ".join(words) for words in sorted(significance, key=lambda w: (-significance[w], w))]


def _halves(words: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    content = [place for place, word in enumerate(words) if word not in CONNECTORS]
    for last, first in pairwise(content):
        yield words[: last + 1], words[first:]


def _non_nouns(counts: pl.DataFrame) -> list[str]:
    """Words that seldom stand where English has its nouns. Of another language, nothing is said."""
    words = counts.filter(~pl.col("words").str.contains(" ", literal=True))
    if words["as_noun"].sum() < _ENGLISH * int(words["otherwise"].sum()):
        return []
    uses = pl.col("as_noun") + pl.col("otherwise")
    is_seldom = (pl.col("as_noun") < _NOUN_SHARE * uses) & (uses >= _ENOUGH_USES)
    return words.filter(is_seldom)["words"].sort().to_list()
