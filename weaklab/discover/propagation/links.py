"""What ties a mention to others: its name, its name's words, and its relation phrases."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges
from weaklab.core.candidates import Candidates
from weaklab.corpus.heads import head_tokens

_LONGEST_PHRASE = 4
_ANOTHER_NAME = "@"


def links_of(candidates: Candidates) -> pl.DataFrame:
    """A column for each kind of link, from the broadest to the narrowest, which is `name`.

    A relation phrase runs from the mention to the nearest content word, as "born in" and "is a
    village" do. That needs no tags. Phrases cluster by their content word's stem and by the word
    next to the mention, so that a rare one borrows from its like.
    """
    shard, (first, stop) = candidates.shard, candidates.token_range
    opening, closing = candidates.sentence_token_range
    numbers, words = shard.vocabulary
    words = words.str.to_lowercase().str.replace_all(r"\d", "0")
    is_content = shard.per_token(pl.col("word").str.contains(r"[\p{L}\p{N}]"))
    is_content = is_content & ~shard.tokens["is_stop"].to_numpy()
    is_name = np.zeros(len(numbers), bool)
    is_name[expand_ranges(first, stop)[1]] = True
    is_name &= shard.text.test("isupper", shard.token_start)
    masked = pl.concat([words, pl.Series([_ANOTHER_NAME, None])])
    spelling = np.where(is_name, len(words), numbers)

    def phrase(token: Array, step: int) -> pl.Series:
        parts, goes_on = [], np.ones(len(token), bool)
        for _ in range(_LONGEST_PHRASE):
            goes_on &= (token >= opening) & (token < closing)
            token = np.where(goes_on, token, 0)
            parts.append(masked.gather(np.where(goes_on, spelling[token], len(words) + 1)))
            goes_on &= ~is_content[token] & ~is_name[token]
            token = token + step
        columns = pl.DataFrame({str(n): part for n, part in enumerate(parts[::step])})
        return columns.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()

    name, head = candidates.field("text"), words.gather(numbers[head_tokens(candidates)])
    before, after = phrase(first - 1, -1), phrase(stop, 1)
    shape = name.str.replace_all(r"\p{Lu}+", "A").str.replace_all(r"\p{Ll}+", "a")
    links = {
        "shape": shape.str.replace_all(r"\d+", "0"),
        "word before": before.str.extract(r"(\S*)$"),
        "word after": after.str.extract(r"^(\S*)"),
        "ending": head.str.tail(3),
        "stem before": before.str.extract(r"^(\S{0,5})"),
        "stem after": after.str.extract(r"(\S*)$").str.head(5),
        "head": head,
        "opening": words.gather(numbers[first]),
        "before": before,
        "after": after,
        "name": name,
    }
    return pl.DataFrame(links)
