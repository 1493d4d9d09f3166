"""Triples without a verb: "Curie, a chemist", "Acme's founder Ann Lee" and "Austin, Texas"."""

from __future__ import annotations

from collections.abc import Iterator

from weaklab.discover.extraction.arguments import noun_phrase, noun_phrases, title_of
from weaklab.discover.extraction.complements import object_readings
from weaklab.discover.extraction.tree import AMOUNTS, PLACES, TIMES, Argument, Triple, Word

_OWNERS = ("ORG", "GPE")


def noun_triples(word: Word) -> Iterator[Triple]:
    head = word.head
    if head is None:
        return
    if word.dep == "appos" and _are_comparable(head, word):
        first = noun_phrase(head, without=word)
        for second in noun_phrases(word):
            swap = second.head.is_name and not first.head.is_name
            name, description = (second, first) if swap else (first, second)
            yield from _described(name, description, word, "appositive")
    elif _is_enclosing_place(word):
        yield Triple(
            noun_phrase(head, without=word), ["is", "in"], noun_phrase(word), word, ("place",)
        )
    if title := title_of(word):
        yield from _described(noun_phrase(word), title, word, "title")


def _described(name: Argument, description: Argument, anchor: Word, cue: str) -> Iterator[Triple]:
    """What something is, and whose: "Ann, the head of Acme" is also the head of Acme."""
    for relation, argument, role in object_readings(["is"], description):
        yield Triple(name, relation, argument, anchor, (cue, role))
    noun, words = description.head, description.words
    for owner in noun.dependents("poss", "compound", "nmod"):
        is_owner = owner.type in _OWNERS or (owner.dep == "poss" and owner.is_name)
        if is_owner and owner in words and not noun.type:
            office = [w for w in words if owner.index < w.index <= noun.index and w.dep != "case"]
            relation = ["is", *office, "of"]
            yield Triple(name, relation, noun_phrase(owner), anchor, (cue, "owner"))


def _are_comparable(first: Word, second: Word) -> bool:
    """Dates, amounts, and lists of names only look like appositives."""
    if any(w.pos not in ("NOUN", "PROPN") or w.type in (*TIMES, *AMOUNTS) for w in (first, second)):
        return False
    if first.shares_name(second) or (first.is_name and second.type in PLACES):
        return False
    return not (first.is_name and second.is_name and first.type == second.type)


def _is_enclosing_place(word: Word) -> bool:
    """As Texas is in "Austin, Texas", but not Chile in "Peru, Chile and Bolivia"."""
    head = word.head
    if word.dep != "appos" or not head or word.type != "GPE" or head.type not in PLACES:
        return False
    is_listed = word.dependent("conj", "cc") or head.dependent("conj", "cc")
    return word.follows_comma and not is_listed and head.dependent("appos") is word
