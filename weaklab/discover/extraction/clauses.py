"""Triples around verbs. A relation is ReVerb's V, V P or V W* P, followed through the parse."""

from __future__ import annotations

from collections.abc import Iterator

from weaklab.corpus.english import words_of
from weaklab.discover.extraction.arguments import clause, noun_phrase, noun_phrases
from weaklab.discover.extraction.complements import (
    Reading,
    Relation,
    after,
    fits_in_relation,
    object_readings,
    prepositions_of,
)
from weaklab.discover.extraction.subjects import antecedent, implied_be, is_relative, subject_of
from weaklab.discover.extraction.tree import Argument, Triple, Word

_OBJECTS = ("dobj", "attr", "acomp", "oprd")
_LINKING_ADVERBS = words_of(
    "also however then thus therefore so moreover nevertheless meanwhile instead furthermore "
    "additionally consequently hence indeed"
)


def verb_triples(verb: Word) -> Iterator[Triple]:
    if not verb.is_verb or verb.dep in ("aux", "auxpass", "amod", "prep", "compound"):
        return
    if verb.type == "WORK_OF_ART" or _is_chained(verb.first_conjunct()):
        return
    subject, source = subject_of(verb)
    if subject is None:
        return
    subjects = [clause(subject)] if subject.is_verb else noun_phrases(subject)
    if source in ("relative", "participle"):
        subjects = [noun_phrase(subject, without=verb.first_conjunct())]
    opening: Relation = [*_auxiliaries(verb)]
    if source in ("participle", "adverbial") and not opening and verb.tag in ("VBN", "VBG", "VBD"):
        opening = [implied_be(subject, verb)]
    for relation, argument, role in _readings(verb, opening, []):
        for each in subjects:
            yield Triple(each, relation, argument, verb, (source, role))


def _is_chained(verb: Word) -> bool:
    """Whether it continues its head's relation, as "buy" does in "agreed to buy"."""
    head = verb.head
    if verb.dep != "xcomp" or head is None or not head.is_verb or head.index > verb.index:
        return False
    return not (head.dependent(*_OBJECTS) or verb.dependent("nsubj") or verb.follows_comma)


def _auxiliaries(verb: Word) -> list[Word]:
    """Its own, or those that it shares: "was built in 1900 and opened in 1901"."""
    for word in verb.lineage():
        if own := word.dependents("aux", "auxpass"):
            if word is verb:
                return own
            if word.tag != verb.tag or (verb.dependent("dobj") and word.dependent("auxpass")):
                return []
            is_contrast = any(cc.lower == "but" for cc in word.dependents("cc"))
            return own if is_contrast else [*own, *word.dependents("neg")]
        if word.dep != "conj" or word.subject:
            break
    return []


def _place(word: Word) -> int:
    return word.index


def _verb_group(verb: Word, opening: Relation) -> Relation:
    """The verb with its auxiliaries, negation, particle and the adverbs next to it."""
    words = [w for w in opening if isinstance(w, Word)] + [verb, *verb.dependents("neg", "prt")]
    first, last = min(map(_place, words)), max(map(_place, words))
    for adverb in verb.dependents("advmod"):
        is_near = first - 1 <= adverb.index <= last + 1 and adverb.tag[:1] != "W"
        is_plain = adverb.lower not in _LINKING_ADVERBS and not adverb.dependent(
            "prep", "advcl", "ccomp"
        )
        if is_near and is_plain:
            words += [adverb, *adverb.dependents("neg", "advmod")]
    return [*(w for w in opening if isinstance(w, str)), *sorted(set(words), key=_place)]


def _readings(verb: Word, opening: Relation, outer: list[Word]) -> Iterator[Reading]:
    """Each relation that starts with the verb, with its object and that object's role.

    `outer` has the prepositions before a verb that this one continues: "In 1990 he began to".
    """
    prepositions = [*prepositions_of(verb), *outer]
    group = _verb_group(verb, opening)
    chained = [w for c in verb.dependents("xcomp") if _is_chained(c) for w in c.conjuncts()]
    for inner in chained:
        for relation, argument, role in _readings(inner, [*_auxiliaries(inner)], prepositions):
            yield [*group, *relation], argument, role
    if chained:
        return
    direct = verb.dependent(*_OBJECTS)
    gap = antecedent(verb) if (is_relative(direct) if direct else _lacks_object(verb)) else None
    if gap:
        yield group, noun_phrase(gap, without=verb.first_conjunct()), "gap"
        return
    prepositions.sort(key=lambda word: (word.index < verb.index, word.index))
    if direct:
        yield from _with_object(verb, group, direct, prepositions)
        return
    clauses = [c for c in verb.dependents("ccomp", "xcomp") if not c.is_across_semicolon]
    for complement in clauses:
        yield group, clause(complement), "clause"
    for number, preposition in enumerate(prepositions):
        role = "further" if number or clauses else "oblique"
        yield from after(group, preposition, "fronted" if preposition.index < verb.index else role)
    others = [
        word
        for word in verb.dependents("npadvmod", "advcl", "advmod", "dative")
        if word.index > verb.index and word not in group and not word.follows_comma
    ]
    for other in others:
        if other.dep == "advmod" and (leading := prepositions_of(other)):
            yield from after([*group, other], leading[0], "oblique")  # "lies north of"
        elif not clauses and not prepositions:
            yield group, clause(other), "adjunct"


def _with_object(
    verb: Word, group: Relation, direct: Word, prepositions: list[Word]
) -> Iterator[Reading]:
    if direct.dep == "acomp" and (inner := direct.dependent("xcomp")) and not inner.subject:
        for relation, argument, role in _readings(inner, [*_auxiliaries(inner)], prepositions):
            yield [*group, direct, *relation], argument, role  # "was able to buy"
        return
    objects = noun_phrases(direct)
    for second in verb.dependents(*_OBJECTS, "xcomp", "ccomp"):
        if second.index > direct.index and not second.follows_comma:
            yield group, _through(objects[0], clause(second)), "object"  # "made her a partner"
            return
    for argument in objects:
        yield from object_readings(group, argument)
    first = objects[0]
    for preposition in prepositions:
        if fits_in_relation(first) and len(objects) == 1:
            yield from after([*group, *first.words], preposition, "inner")
        elif preposition.index == first.words[-1].index + 1:
            yield group, _through(first, noun_phrase(preposition)), "extended"


def _through(argument: Argument, last: Argument) -> Argument:
    words = argument.head.sentence[argument.words[0].index : last.words[-1].index + 1]
    return Argument(argument.head, words)


def _lacks_object(verb: Word) -> bool:
    """As in "the book she wrote"."""
    if verb.dep != "relcl" or verb.dependent("auxpass", "ccomp", "xcomp"):
        return False
    subject = verb.dependent("nsubj")
    return bool(subject) and not any(
        w.tag[:1] == "W" for w in verb.subtree() if w.index < verb.index
    )
