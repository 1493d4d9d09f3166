"""What a Python labeling function receives in the `pairs` task."""

from __future__ import annotations

from functools import cached_property
from itertools import count, repeat
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from weaklab.core.pairs import Pairs
    from weaklab.functions.mention import Document, Mention


class _Context:
    """What few functions ask for, made for all of a shard's pairs when the first one does."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs

    @cached_property
    def between_tokens(self) -> tuple[list[int], list[int]]:
        start, end = self.pairs.bounds("between")
        first, stop = self.pairs.shard.token_range(start, end)
        return first.tolist(), (stop * (end > start)).tolist()

    @cached_property
    def sentences(self) -> list[str]:
        import polars as pl

        from weaklab.core.arrays import factorise, pack_spans, unpack_spans

        number, spans = factorise(pl.Series(pack_spans(*self.pairs.bounds("sentence"))))
        distinct = self.pairs.shard.text.slices(*unpack_spans(spans.to_numpy())).to_list()
        return [distinct[n] for n in number.tolist()]

    @cached_property
    def paths(self) -> list[str]:
        from weaklab.corpus.dependencies import dependency_paths

        return dependency_paths(self.pairs).to_list()


class Pair:
    """Two mentions of one sentence. A relation runs from the `head` to the `tail`.

    `between` is the text between them, stripped, and `head_first` says which comes first.
    """

    __slots__ = ("_context", "_row", "between", "head", "head_first", "tail")

    def __init__(
        self,
        context: _Context,
        row: int,
        head: Mention,
        tail: Mention,
        between: str,
        head_first: bool,
    ) -> None:
        self._context, self._row = context, row
        self.head, self.tail, self.between, self.head_first = head, tail, between, head_first

    def __repr__(self) -> str:
        return f"Pair({self.head.text!r}, {self.tail.text!r} in {self.doc.id!r})"

    @property
    def doc(self) -> Document:
        return self.head.doc

    @property
    def sentence(self) -> str:
        return self._context.sentences[self._row]

    @property
    def between_tokens(self) -> list[str]:
        first, stop = self._context.between_tokens
        return self._context.pairs.shard.words[first[self._row] : stop[self._row]]

    @property
    def path(self) -> str:
        """The parse from head to tail: "<nsubj found >dobj" for "Ann founded Acme"."""
        return self._context.paths[self._row]


def pairs_of(pairs: Pairs, mentions: list[Mention]) -> list[Pair]:
    """`mentions` has an object for each of `pairs.mentions`."""
    sides = (map(mentions.__getitem__, rows.tolist()) for rows in (pairs.head_row, pairs.tail_row))
    between, order = pairs.field("between").to_list(), pairs.head_first.tolist()
    return list(map(Pair, repeat(_Context(pairs)), count(), *sides, between, order))
