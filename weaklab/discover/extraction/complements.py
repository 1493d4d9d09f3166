"""What follows a verb or an "is": objects, and the prepositions that extend a relation."""

from __future__ import annotations

from collections.abc import Iterator

from weaklab.discover.extraction.arguments import clause, noun_phrase, noun_phrases
from weaklab.discover.extraction.subjects import antecedent, is_relative
from weaklab.discover.extraction.tree import TIMES, Argument, Word

_LONGEST_INNER_OBJECT = 4  # words, for the W* of a relation
_GOVERNED = ("pobj", "pcomp", "prep")

Relation = list[Word | str]
Reading = tuple[Relation, Argument, str]  # the last names the argument's role


def object_readings(relation: Relation, argument: Argument) -> Iterator[Reading]:
    """An object as it stands, or as part of the relation: "is the capital of" and "Peru"."""
    head = argument.head
    own = [p for p in prepositions_of(head) if p in argument.words and p.index > head.index]
    own = [p for p in own if not p.shares_name(head)]
    if own and (head.pos in ("ADJ", "VERB") or _leads_to_name(own[0])):
        inner = Argument(head, [word for word in argument.words if word.index < own[0].index])
        if fits_in_relation(inner):
            for preposition in own:
                yield from after([*relation, *inner.words], preposition, "noun")
            return
    yield relation, argument, "object"


def _leads_to_name(preposition: Word) -> bool:
    target = preposition.dependent("pobj")
    return bool(target and target.is_name)


def fits_in_relation(argument: Argument) -> bool:
    """ReVerb's W*: a few plain words."""
    words = argument.words
    is_plain = not any(w.pos in ("PUNCT", "CCONJ", "SCONJ") and w.tag != "HYPH" for w in words)
    is_whole = not any(p in words for p in argument.head.dependents("prep", "relcl", "acl"))
    size = sum(word.dep != "det" and word.tag != "HYPH" for word in words)
    return is_plain and is_whole and size <= _LONGEST_INNER_OBJECT


def prepositions_of(word: Word) -> list[Word]:
    found = [each for p in word.dependents("prep", "agent", "dative") for each in p.conjuncts()]
    return [p for p in found if p.dependent(*_GOVERNED) and p.lower != "according"]


def after(relation: Relation, preposition: Word, role: str) -> Iterator[Reading]:
    """The relation with a preposition, or two ("out of"), and each of its objects."""
    words, target = [preposition], preposition.dependent(*_GOVERNED)
    while target and target.pos == "ADP":
        words.append(target)
        target = target.dependent(*_GOVERNED) or words[-2].dependent("pobj")
        if target in words:
            return
    if target is None:
        return
    if is_relative(target):
        verb = preposition.head
        if verb and (noun := antecedent(verb)):
            yield [*relation, *words], noun_phrase(noun, without=verb.first_conjunct()), "gap"
        return
    for argument in [clause(target)] if target.is_verb else noun_phrases(target):
        yield [*relation, *words], argument, role
    # The parser often hangs the date of "born in Lima in 1950" on the place.
    for later in prepositions_of(target) if target.is_name else ():
        if (date := later.dependent("pobj")) and date.type in TIMES and later.lower != "of":
            yield [*relation, later], noun_phrase(date), "further"
