"""Matching columns across tables, by their headers, their values and the rows that match."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from rapidfuzz import fuzz
from rapidfuzz.process import cdist
from scipy.sparse import csr_array

from weaklab.core.arrays import Array
from weaklab.graph.resolution.blocking import RecordPairs
from weaklab.graph.resolution.partition import FORBIDDEN, Links, partition
from weaklab.graph.resolution.words import Words

_MOST_PAIRS = 5_000
_OVERRULED = 0.6  # how much of the values' say goes to the rows, where there are many
_ENOUGH = 0.5  # of the evidence, whose three kinds count up to 1 each


class ColumnMatcher:
    """`words` has a column for each column of each table, and `tables` the table of each."""

    def __init__(self, headers: Sequence[str], tables: Array, words: Words) -> None:
        self._tables, self._words = tables, words
        self._totals = words.totals(np.arange(words.width))
        spelt = [" ".join(header_words(header)) for header in headers]
        names = cdist(spelt, spelt, scorer=fuzz.token_set_ratio) / 100
        self._overlap = self._value_overlap()
        self._headers = 0.45 * np.clip(2 * names - 1, 0, 1)

    def fields(self, matches: RecordPairs | None = None) -> Array:
        """Number the columns, with one number for those that hold the same thing.

        `matches` are pairs of rows from different tables that are taken for one entity.
        """
        evidence = self._overlap + self._headers
        if matches is not None and len(matches[0]):
            # Rows know better: all dates look alike, but a birth is not a debut.
            gain, rows = self._row_agreement(matches)
            evidence += gain - _OVERRULED * self._overlap * rows / (rows + 10)
        one, other = np.nonzero(np.triu(self._overlap > 0, 1))
        scores = evidence[one, other, None] - _ENOUGH
        links = Links(len(evidence), one, other, scores, seats=[self._tables])
        return partition(links, links.weights(seats=FORBIDDEN))

    def _value_overlap(self) -> Array:
        """The cosine of each two columns' words: the mean of that of their rare words, which
        tell the subject, and that of their frequent ones, which tell the format."""
        words = self._words
        _, column, word = words.cells.to_numpy().T
        shape = words.width, len(words.vocabulary)
        counts = csr_array((np.ones(len(word)), (column, word)), shape)
        return (_cosines(counts.sqrt() * words.rarity) + _cosines(counts)) / 2

    def _row_agreement(self, matches: RecordPairs) -> tuple[Array, Array]:
        """How much more each two columns agree in matching rows than in others, and how many
        such rows fill both."""
        left, right = (side[:: len(side) // _MOST_PAIRS + 1] for side in matches)
        strangers = np.random.default_rng(0).permutation(right)
        chance = self._agreement(left, strangers)[0] * (len(left) > 10)
        agreement, rows = self._agreement(left, right)
        gain = np.maximum(agreement - chance, 0) / (1.1 - chance)
        return np.maximum(gain, gain.T), rows + rows.T

    def _agreement(self, left: Array, right: Array) -> tuple[Array, Array]:
        """For each two columns, the mean share of their wording that these rows have in common."""
        words = self._words
        one, other = (
            pl.DataFrame({"record": side}, {"record": pl.UInt32})
            .with_row_index("pair")
            .join(words.cells.unique(), on="record")
            for side in (left, right)
        )
        common = one.join(other, on=["pair", "word"]).sort("pair", "word")
        a, b, word, *records = (
            common.select("column", "column_right", "word", "record", "record_right").to_numpy().T
        )
        lengths = self._totals[records[0], a] + self._totals[records[1], b]
        sums = np.zeros((words.width, words.width))
        np.add.at(sums, (a, b), 2 * words.rarity[word] / lengths)
        rows = np.sign(self._totals[left]).T @ np.sign(self._totals[right])
        return sums / (rows + 1), rows


def _cosines(rows: csr_array) -> Array:
    products = (rows @ rows.T).toarray()
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-9))
    return products / np.outer(lengths, lengths)


def header_words(header: str) -> list[str]:
    """Lower case, and parted where the case changes.

    >>> header_words("customerID"), header_words("Date_of_birth")
    (['customer', 'id'], ['date', 'of', 'birth'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())
