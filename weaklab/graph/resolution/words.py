"""Records as weighted words, and how much of one record's wording another has."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numba import njit
from scipy.sparse import csr_array, eye_array

from weaklab.core.arrays import Array, factorise, positions_in
from weaklab.corpus.english import LEGAL_FORMS, MINOR_WORDS
from weaklab.graph.resolution.blocking import RecordPairs, blocked_pairs, distinct_pairs
from weaklab.graph.resolution.spelling import edits

_MOST_WORDS = 200  # of one cell
_ALMOST = 0.9  # what another form of a word is worth
_KEY_WORDS, _WINDOW = 6, 6


@dataclass(frozen=True, eq=False)
class Words:
    """`cells` has a row for each word of each cell: its `record`, `column` and `word`."""

    size: int
    width: int
    cells: pl.DataFrame
    vocabulary: pl.Series

    @classmethod
    def of(cls, values: pl.DataFrame) -> Words:
        """`values` are folded. Letters and digits are parted, so that "x200" is "x 200"."""
        parts = [
            pl.DataFrame({"text": cells.str.extract_all(r"\d+|\p{Han}|[^\d\s\p{Han}]+")})
            .select(pl.col("text").list.head(_MOST_WORDS), column=number)
            .with_row_index("record")
            .explode("text")
            for number, cells in enumerate(values)
        ]
        cells = pl.concat(parts).drop_nulls().sort("record", maintain_order=True)
        word, vocabulary = factorise(cells["text"].str.replace(r"^0+(\d)", "${1}"))
        return cls(*values.shape, cells.drop("text").with_columns(word=word), vocabulary)

    @cached_property
    def marks(self) -> csr_array:
        """Which words each record has."""
        return self._matrix(*self.cells.select("record", "word").to_numpy().T)

    def _matrix(self, rows: Array, words: Array) -> csr_array:
        shape = self.size, len(self.vocabulary)
        return csr_array((np.ones(len(rows), np.float32), (rows, words)), shape).sign()

    @cached_property
    def rarity(self) -> Array:
        """What each word tells, where 1 singles out a pair of records.

        Its near spellings count with it, or typos would tell most.
        """
        counts = self.marks.sum(axis=0)
        usual = (self._near * counts).max(axis=1).toarray()
        is_minor = self.vocabulary.is_in(MINOR_WORDS | LEGAL_FORMS).to_numpy()
        size = max(self.size, 2) + 1
        rarity = np.log(size / np.maximum(usual, 2)) / np.log(size / 2)
        return np.where(is_minor, np.minimum(rarity, 0.1), rarity).astype(np.float32)

    @cached_property
    def offered(self) -> csr_array:
        """How far each record vouches for each word: by having it, a near spelling of it, a word
        that it abbreviates, or the same letters with a space more or less."""
        own, (record, _, word) = self.marks, self.cells.to_numpy().T
        joined = self.vocabulary.gather(word[:-1]) + self.vocabulary.gather(word[1:])
        whole = positions_in(joined, self.vocabulary)
        is_whole = (whole >= 0) & (record[:-1] == record[1:])
        compounds = self._matrix(record[:-1][is_whole], whole[is_whole])
        halves = np.append(word[:-1][is_whole], word[1:][is_whole])
        parts = self._relation(np.tile(whole[is_whole], 2), halves)
        shortened = (own @ (self._abbreviations + parts) + compounds).sign() * np.float32(_ALMOST)
        # One letter is much of a short word: Iran is not Iraq.
        intact = np.minimum(1 - 1 / self.vocabulary.str.len_chars().to_numpy(), _ALMOST)
        misspelt = csr_array((own @ self._near).sign() * intact.astype(np.float32))
        return own.maximum(shortened).maximum(misspelt)

    @cached_property
    def _near(self) -> csr_array:
        """Words that are one slip apart, which are equal once a letter is left out."""
        words = (
            self.vocabulary.to_frame("text").with_row_index("record").with_columns(rank="record")
        )
        text, size = pl.col("text").str, pl.col("text").str.len_chars()
        words = words.filter(size.is_between(4, 20), ~text.contains(r"^\d"))
        keys = [
            words.filter(size >= at).with_columns(key=text.head(at) + text.slice(at + 1))
            for at in range(21)
        ]
        one, other = blocked_pairs(pl.concat(keys), _WINDOW)
        close = edits(self.vocabulary.gather(one), self.vocabulary.gather(other), 1) <= 1
        near = self._relation(one[close], other[close])
        return near + near.T + eye_array(len(self.vocabulary), dtype=np.float32)

    @cached_property
    def _abbreviations(self) -> csr_array:
        """From each word to its beginnings, and to its first letter with its last ones."""
        text = self.vocabulary.str
        forms = [text.head(n) for n in range(1, 6)] + [text.head(1) + text.tail(1)]
        short = np.array([positions_in(form, self.vocabulary) for form in forms])
        form, word = np.nonzero((short >= 0) & ~text.contains(r"^\d|^[ivx]+$").to_numpy())
        return self._relation(word, short[form, word])

    def _relation(self, one: Array, other: Array) -> csr_array:
        shape = (len(self.vocabulary),) * 2
        return csr_array((np.ones(len(one), np.float32), (one, other)), shape)

    def totals(self, fields: Array) -> Array:
        """What each record's words tell together, in each field. `fields` has each column's."""
        record, column, word = self.cells.to_numpy().T
        sums = np.zeros((self.size, fields.max() + 1), np.float32)
        np.add.at(sums, (record, fields[column]), self.rarity[word])
        return sums

    def found(self, own: Array, other: Array, fields: Array) -> Array:
        """For each pair and field, how much of `own`'s total the other record has, anywhere."""
        found = np.zeros((len(own), fields.max() + 1), np.float32)
        _add_found(found, own.astype(int), other.astype(int), fields, *self.lists)
        return found

    @cached_property
    def lists(self) -> tuple[Array, ...]:
        """Each record's words and what it vouches for, as `_add_found` takes them."""
        record, column, word = np.ascontiguousarray(self.cells.to_numpy().T, int)
        starts, offered = np.searchsorted(record, np.arange(self.size + 1)), self.offered
        offers = offered.indptr.astype(int), offered.indices.astype(int), offered.data
        return starts, column, word, self.rarity, *offers

    def candidates(self, values: pl.DataFrame) -> RecordPairs:
        """Pairs that share one or two of their rarest words, or have values that sort together."""
        marks = self.marks.tocoo()
        rows = pl.DataFrame({"record": marks.row, "word": marks.col})
        rows = rows.with_columns(count=pl.len().over("word")).filter(pl.col("count") > 1)
        rows = rows.sort("count", "word").group_by("record", maintain_order=True).head(_KEY_WORDS)
        whole = values.select(pl.concat_str(pl.all(), ignore_nulls=True)).to_series()
        rank = whole.rank("ordinal")
        twos = rows.join(rows, on="record").filter(pl.col("word") <= pl.col("word_right"))
        is_broad = (pl.col("word") == pl.col("word_right")) & (pl.col("count") > 100)
        keys = twos.filter(~is_broad).select("record", key=pl.struct("word", "word_right"))
        found = [blocked_pairs(keys.with_columns(rank=rank.gather(keys["record"])), _WINDOW)]
        for text in (whole, whole.str.reverse()):
            order = text.arg_sort().to_numpy()
            found += [(order[:-step], order[step:]) for step in (1, 2)]
        return distinct_pairs(*map(np.concatenate, zip(*found, strict=True)))


@njit(cache=True, nogil=True)
def _add_found(
    found: Array,
    own: Array,
    other: Array,
    fields: Array,
    starts: Array,
    columns: Array,
    words: Array,
    rarity: Array,
    offer_starts: Array,
    offered: Array,
    strengths: Array,
) -> None:
    vouched = np.zeros(len(rarity), np.float32)
    for pair in range(len(own)):
        offers = range(offer_starts[other[pair]], offer_starts[other[pair] + 1])
        for at in offers:
            vouched[offered[at]] = strengths[at]
        for at in range(starts[own[pair]], starts[own[pair] + 1]):
            found[pair, fields[columns[at]]] += vouched[words[at]] * rarity[words[at]]
        for at in offers:
            vouched[offered[at]] = 0
