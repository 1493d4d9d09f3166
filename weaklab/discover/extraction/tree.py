"""A parsed sentence as linked words, and what is extracted from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

PRONOUN = "PRONOUN"  # a type beside those of the pipeline
TIMES = ("DATE", "TIME")
PLACES = ("GPE", "LOC", "FAC")
AMOUNTS = ("CARDINAL", "MONEY", "ORDINAL", "PERCENT", "QUANTITY")
# "Born in 1950" and "born in Lima" are different relations. Any other object is a "thing".
OBJECT_KINDS = dict.fromkeys(TIMES, "time") | dict.fromkeys(AMOUNTS, "amount")


@dataclass(eq=False, slots=True)
class Word:
    """`index` is its place in `sentence`, and `start` and `end` are shard offsets."""

    sentence: list[Word] = field(repr=False)
    index: int
    start: int
    end: int
    lower: str
    lemma: str
    pos: str
    tag: str
    dep: str
    entity: str  # a BIO tag
    head: Word | None = field(default=None, repr=False)
    children: list[Word] = field(default_factory=list, repr=False)

    @property
    def type(self) -> str:
        """The type of the entity that it is part of, or ""."""
        return self.entity[2:]

    @property
    def is_name(self) -> bool:
        return self.pos == "PROPN" and self.type not in (*TIMES, *AMOUNTS)

    @property
    def is_verb(self) -> bool:
        return self.pos in ("VERB", "AUX")

    @property
    def follows_comma(self) -> bool:
        """Whether a comma, a dash or a bracket stands before the phrase that it heads."""
        first = self
        while earlier := next((c for c in first.children if c.pos != "PUNCT"), None):
            if earlier.index > first.index:
                break
            first = earlier
        return first.index > 0 and self.sentence[first.index - 1].tag in (",", ":", "-LRB-")

    @property
    def subject(self) -> Word | None:
        own = self.dependents("nsubj", "nsubjpass", "csubj", "csubjpass")
        return own[-1] if own else None

    @property
    def is_across_semicolon(self) -> bool:
        """The parser hangs one main clause on the next as if it were its complement."""
        first, last = sorted([self.index, (self.head or self).index])
        return any(word.lower == ";" for word in self.sentence[first:last])

    @property
    def is_complement(self) -> bool:
        """Whether the clause that it heads completes the word before it."""
        return bool(self.head and self.head.index < self.index) and not self.is_across_semicolon

    def shares_name(self, other: Word) -> bool:
        """Whether one entity holds both words, as in "Marks and Spencer"."""
        first, last = sorted([self.index, other.index])
        return all(word.entity.startswith("I") for word in self.sentence[first + 1 : last + 1])

    def dependents(self, *deps: str) -> list[Word]:
        return [child for child in self.children if child.dep in deps]

    def dependent(self, *deps: str) -> Word | None:
        return next((child for child in self.children if child.dep in deps), None)

    def subtree(self) -> list[Word]:
        """Itself and every word below it, each after its head."""
        words = [self]
        for word in words:
            words += word.children
        return words

    def lineage(self) -> Iterator[Word]:
        """Itself, its head, and so on up to the root."""
        word: Word | None = self
        while word:
            yield word
            word = word.head

    def first_conjunct(self) -> Word:
        return next(word for word in self.lineage() if word.dep != "conj" or not word.head)

    def conjuncts(self) -> list[Word]:
        """Itself and the words that "and" or "or" joins to it."""
        words = [self]
        for word in words:
            words += word.dependents("conj")
        return words


@dataclass(frozen=True, slots=True)
class Argument:
    """Consecutive words, and the one of them that the others describe."""

    head: Word
    words: list[Word]

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end


@dataclass(frozen=True, slots=True)
class Triple:
    """A string in `relation` is a word that the text only implies, such as an appositive's "is".

    The triple holds if `anchor` does. `cues` name the constructions that it was read from.
    """

    subject: Argument
    relation: list[Word | str]
    object: Argument
    anchor: Word
    cues: tuple[str, ...]

    @property
    def relation_words(self) -> list[Word]:
        return [word for word in self.relation if isinstance(word, Word)]

    @property
    def implied_words(self) -> list[str]:
        return [word for word in self.relation if isinstance(word, str)]
