"""What a Python labeling function receives."""

from __future__ import annotations

from functools import cached_property
from itertools import count, repeat
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

from weaklab.core.collector import without_collection
from weaklab.core.errors import missing_parse
from weaklab.functions.pair import pairs_of

if TYPE_CHECKING:
    from spacy.tokens import Span

    from weaklab.core.candidates import Candidates
    from weaklab.core.pairs import Pairs


class _Context:
    """A shard's columns as Python lists, which are faster to index one item at a time."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.shard = candidates, candidates.shard
        self.text = self.shard.text.string
        self.token_start: list[int] = self.shard.token_start.tolist()
        self.token_end: list[int] = self.shard.token_end.tolist()
        self.words = self.shard.words

    @cached_property
    def heads(self) -> list[int]:
        from weaklab.corpus.heads import head_tokens

        return list(head_tokens(self.candidates).tolist())

    def parse(self, column: str, first: int, stop: int) -> list[str]:
        if not self.shard.is_parsed:
            raise missing_parse("Lemmas and tags need")
        return self.shard.tokens[column][first:stop].to_list()


class Document:
    """A whole document: its `id`, its `text`, its `tokens`, and its other fields in `meta`."""

    def __init__(self, candidates: Candidates, row: int, id: str, text: str) -> None:
        self._shard, self._row, self.id, self.text = candidates.shard, row, id, text

    def __repr__(self) -> str:
        return f"Document({self.id!r}, {self.text[:60]!r})"

    @cached_property
    def meta(self) -> MappingProxyType[str, Any]:
        return MappingProxyType(self._shard.meta[self._row])

    @property
    def tokens(self) -> list[str]:
        shard, row = self._shard, self._row
        first, stop = shard.token_range(shard.doc_start[row], shard.doc_end[row])
        return shard.words[first:stop]


class Mention:
    """A span of a document. Its contexts end at the edges of its sentence.

    `text` is `doc.text[start:end]`. `type` is the one that the input or the pipeline gave it.
    """

    __slots__ = (
        "_closing",
        "_context",
        "_first",
        "_opening",
        "_row",
        "_sentence",
        "_stop",
        "doc",
        "end",
        "start",
        "text",
        "type",
    )

    def __init__(
        self,
        context: _Context,
        row: int,
        doc: Document,
        text: str,
        start: int,
        end: int,
        type: str | None,
        opening: int,
        first: int,
        stop: int,
        closing: int,
    ) -> None:
        self._context, self._row, self.doc = context, row, doc
        self.text, self.start, self.end, self.type = text, start, end, type
        # The sentence's tokens run from opening to closing, and the mention's from first to stop.
        self._opening, self._first, self._stop, self._closing = opening, first, stop, closing
        self._sentence: str | None = None

    def __repr__(self) -> str:
        return f"Mention({self.text!r} in {self.doc.id!r} at {self.start}-{self.end})"

    def left(self, n: int = 1) -> str:
        """The text of the `n` tokens before the mention."""
        first = self._first - n
        if n == 1 and first >= self._opening:
            return self._context.words[first]
        if first < self._opening:
            first = self._opening
        if first >= self._first:
            return ""
        context = self._context
        return context.text[context.token_start[first] : context.token_end[self._first - 1]]

    def right(self, n: int = 1) -> str:
        """The text of the `n` tokens after the mention."""
        stop = self._stop + n
        if n == 1 and stop <= self._closing:
            return self._context.words[self._stop]
        if stop > self._closing:
            stop = self._closing
        if stop <= self._stop:
            return ""
        context = self._context
        return context.text[context.token_start[self._stop] : context.token_end[stop - 1]]

    def left_tokens(self, n: int = 1) -> list[str]:
        first = self._first - n
        return self._context.words[max(first, self._opening) : self._first]

    def right_tokens(self, n: int = 1) -> list[str]:
        return self._context.words[self._stop : min(self._stop + n, self._closing)]

    @property
    def tokens(self) -> list[str]:
        return self._context.words[self._first : self._stop]

    @property
    def head(self) -> str:
        """The main word: "Bank" in "Royal Bank of Scotland"."""
        return self._context.words[self._context.heads[self._row]]

    @property
    def lemmas(self) -> list[str]:
        return self._context.parse("lemma", self._first, self._stop)

    @property
    def pos(self) -> list[str]:
        return self._context.parse("pos", self._first, self._stop)

    @property
    def sentence(self) -> str:
        if self._sentence is None:
            context = self._context
            start, end = context.token_start[self._opening], context.token_end[self._closing - 1]
            self._sentence = context.text[start:end]
        return self._sentence

    @property
    def span(self) -> Span:
        """A spaCy `Span` in a `Doc` of the sentence, with the parse if there is one."""
        from weaklab.corpus.parse import to_doc

        shard = self._context.shard
        doc = to_doc(shard, shard.tokens[self._opening : self._closing])
        return doc[self._first - self._opening : self._stop - self._opening]


@without_collection()
def subjects_of(candidates: Candidates) -> list[Any]:
    """One object a candidate, of the kind that its task's functions receive."""
    if candidates.task == "pairs":
        pairs = cast("Pairs", candidates)
        return pairs_of(pairs, subjects_of(pairs.mentions))
    table = candidates.shard.documents
    documents = list(map(Document, repeat(candidates), count(), table["id"], table["text"]))
    owners = [documents[row] for row in candidates.doc.tolist()]
    if candidates.task == "texts":
        return owners
    (first, stop), (opening, closing) = candidates.token_range, candidates.sentence_token_range
    columns = [candidates.field("text"), *candidates.keys.select("start", "end")]
    lists = [column.to_list() for column in [*columns, candidates.table["type"]]]
    lists += [bounds.tolist() for bounds in (opening, first, stop, closing)]
    return list(map(Mention, repeat(_Context(candidates)), count(), owners, *lists))
