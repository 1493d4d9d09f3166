"""How far an argument reaches, and which arguments a conjunction stands for."""

from __future__ import annotations

from collections.abc import Iterable

from weaklab.discover.extraction.tree import Argument, Word

_NEVER_PART = ("conj", "cc", "preconj", "appos", "parataxis")
_CLAUSES = ("relcl", "acl", "advcl")
_BRACKETS = {"(": ")", "[": "]"}
_FORMS_OF_ADDRESS = ("mr", "mrs", "ms", "miss", "messrs", "dr", "sir", "st")
_QUOTES = ("``", "''")
# "Between Paris and Rome" says nothing of Paris alone.
_COLLECTIVE = ("between", "among", "amongst")


def noun_phrases(head: Word) -> list[Argument]:
    """One for each conjunct: "Paris, Rome and the old Lyon" gives three."""
    if head.head and head.head.lower in _COLLECTIVE:
        return [clause(head)]
    words = [word for word in head.conjuncts() if word is head or not _in_one_name(word)]
    return [noun_phrase(_named(word)) for word in words if word is head or not word.is_verb]


def _named(noun: Word) -> Word:
    """The name in "the novel Anthem" or "her father, Pierre", or else the noun."""
    name = noun.dependent("appos")
    if noun.pos != "NOUN" or not name or not name.is_name or name.dependent("conj"):
        return noun
    return name if not name.follows_comma or name.type in ("PERSON", "ORG") else noun


def noun_phrase(head: Word, without: Word | None = None) -> Argument:
    """A noun and its modifiers, but for asides, which give triples of their own."""
    words = [head]
    for word in words:
        words += [c for c in word.children if c is not without and _belongs(c, head)]
    phrase = _around(head, words)
    return Argument(head, phrase.words[len(_title(phrase)) :])


def title_of(name: Word) -> Argument | None:
    """The "French chemist" of "French chemist Marie Curie"."""
    if name.type != "PERSON" or name.dep in ("compound", "nmod") or _in_one_name(name):
        return None
    before = [w for w in name.subtree() if w.index <= name.index]
    words = _title(_around(name, before))
    return Argument(words[-1], words) if words else None


def _title(phrase: Argument) -> list[Word]:
    head = phrase.head
    if head.type != "PERSON":
        return []
    words = [w for w in phrase.words if w.index < head.index and not w.shares_name(head)]
    if not words or words[-1].pos not in ("NOUN", "PROPN") or words[-1].type == "PERSON":
        return []
    return [] if words[-1].lower.rstrip(".") in _FORMS_OF_ADDRESS else words


def clause(head: Word) -> Argument:
    """All that depends on a word, without an opening "that"."""
    words = [
        w for w in head.subtree() if not (w.head is head and w.dep == "mark" and w.lower == "that")
    ]
    return _around(head, words)


def _belongs(word: Word, head: Word) -> bool:
    if word.dep == "case" and word.head is head:
        return False
    if _in_one_name(word):
        return True
    if word.index < head.index:
        return word.dep not in ("preconj", "prep", "advcl", "mark") or word.head is not head
    if word.dep == "appos" and word.head and not word.head.is_name and not word.follows_comma:
        return True  # "the novel Anthem"
    if word.dep in _NEVER_PART:
        return word.head is not head and word.dep in ("conj", "cc")
    is_aside = word.dep in _CLAUSES or (word.dep == "prep" and word.lower != "of")
    if is_aside and word.head is head and head.is_name and head.type:
        return False  # without its asides, a name is the same wherever it stands
    return word.pos == "PUNCT" or word.dep == "pobj" or not word.follows_comma


def _in_one_name(word: Word) -> bool:
    return bool(word.head and word.type and word.shares_name(word.head))


def _around(head: Word, words: Iterable[Word]) -> Argument:
    """The unbroken run of these words that holds the head, without punctuation at its ends."""
    sentence, kept = head.sentence, {word.index for word in words}
    first = last = head.index
    while first - 1 in kept:
        first -= 1
    while last + 1 in kept:
        last += 1
    return Argument(head, _trimmed(sentence[first : last + 1], head))


def _trimmed(words: list[Word], head: Word) -> list[Word]:
    first, last, at = 0, len(words) - 1, words.index(head)
    while first < at and _is_loose(words[first]):
        first += 1
    while last > at and _is_loose(words[last]):
        last -= 1
    # A bracket or a quotation that is open at the end is closed if it can be, or else cut off.
    opened = None
    for place in range(first, last + 1):
        if opened is None and (words[place].lower in _BRACKETS or words[place].tag == "``"):
            opened = place
        elif words[place].lower in _BRACKETS.values() or words[place].tag == "''":
            opened = None
    if opened is not None:
        if words[opened].tag == "``" and last + 1 < len(words) and words[last + 1].tag in _QUOTES:
            last += 1
        elif opened > at and words[opened].tag != "``":
            return _trimmed(words[first:opened], head)
    return words[first : last + 1]


def _is_loose(word: Word) -> bool:
    is_emoticon = word.lower in ("(;", "(:")  # to spaCy; in prose, a bracket that lost its content
    return is_emoticon or (word.pos in ("PUNCT", "CCONJ") and word.dep != "preconj")
