"""A relation as the text words it, and as a phrase that its tenses and modifiers share."""

from __future__ import annotations

from weaklab.corpus.english import words_of
from weaklab.discover.extraction.assertion import is_negation
from weaklab.discover.extraction.tree import Triple, Word

# Without these, the phrase would say what the text does not.
_TELLING = words_of("former ex formerly alleged future potential possible")
_MODALS = {"ca": "can", "wo": "will", "'ll": "will", "’ll": "will", "'d": "would", "’d": "would"}


def relation_text(triple: Triple, text: str) -> str:
    pieces, end = [], None
    for word in triple.relation:
        if isinstance(word, str):
            pieces += [" ", word]
        else:
            pieces += [
                " " * (word.start != end),
                word.lower if word.pos == "ADP" else text[word.start : word.end],
            ]
        end = None if isinstance(word, str) else word.end
    return "".join(pieces).strip()


def phrase(triple: Triple) -> str:
    """ReVerb's normal form, but with negation, modals and the passive left in.

    "Has also been a founding member of" is "be member of", and "was born in" is "be born in".
    """
    relation = triple.relation_words
    is_implied = isinstance(triple.relation[0], str)
    # "Is running" is "run", whether or not the text has the "is".
    parts = (
        ["be"]
        if is_implied and not (triple.anchor in relation and triple.anchor.tag == "VBG")
        else []
    )
    is_passive = bool(parts)
    for word in relation:
        if is_negation(word):
            parts.append("not")
        elif word.tag == "MD":
            parts.append(_MODALS.get(word.lower, word.lower))
        elif word.dep == "auxpass" or (word.dep == "aux" and word.tag == "TO"):
            is_passive = word.dep == "auxpass"
            parts += [] if parts[-1:] == ["be"] else ["be" if is_passive else "to"]
        elif word.is_verb and word.dep not in ("aux", "amod"):
            if word.lower == "born" and not is_passive:
                parts, is_passive = [*parts, "be"], True
            keeps_form = is_passive or word.dep in ("acomp", "prep", "pcomp")
            keeps_form |= word.dep == "xcomp" and word.tag == "VBG" and not word.dependent("aux")
            parts.append(word.lower if keeps_form else word.lemma)
            is_passive = False
        elif not _is_modifier(word, relation):
            parts.append(word.lemma if word.pos == "NOUN" else word.lower)
    return " ".join(parts + triple.implied_words[1:])


def _is_modifier(word: Word, relation: list[Word]) -> bool:
    if word.lower in _TELLING or any(child in relation for child in word.dependents("prep")):
        return False
    if word.dep in ("aux", "det", "predet", "poss", "case", "amod", "nummod", "advmod", "punct"):
        return True
    head = word.head
    return bool(head and not head.is_verb and head in relation and _is_modifier(head, relation))


def group_name(phrase: str, object_kind: str | None) -> str:
    return phrase if object_kind in (None, "thing") else f"{phrase} ({object_kind})"
