"""Finding the subject of a verb that has none of its own."""

from __future__ import annotations

from weaklab.discover.extraction.tree import Word

_RELATIVES = ("who", "whom", "which", "that")


def subject_of(verb: Word) -> tuple[Word | None, str]:
    """The subject's head, and the construction that supplies it."""
    source = "subject"
    for word in verb.lineage():
        if word.dependent("expl"):
            break
        if subject := word.subject:
            if is_relative(subject):
                return antecedent(word), "relative" if source != "adverbial" else source
            return (None if _asks(subject) else subject), source
        if (
            word.dep in ("acl", "relcl")
            and word.tag in ("VBN", "VBG", "VBD")
            and source != "adverbial"
        ):
            return word.head, "participle"
        if word.dep == "advcl" and word.tag in ("VBN", "VBG"):
            source = "adverbial"
        elif word.dep == "conj":
            source = "shared" if source == "subject" else source
        else:
            break
    return None, source


def is_relative(word: Word) -> bool:
    return word.lower in _RELATIVES and word.tag != "DT"


def _asks(subject: Word) -> bool:
    """Neither "what" nor "whose father" names anything on its own."""
    return any(
        word.tag in ("WP", "WP$", "WDT") for word in [subject, *subject.dependents("poss", "det")]
    )


def antecedent(verb: Word) -> Word | None:
    """The noun that a relative clause describes."""
    first = verb.first_conjunct()
    noun = first.head if first.dep == "relcl" else None
    return None if noun is None or noun.is_verb else noun


def implied_be(subject: Word, place: Word) -> str:
    """The form of "be" that agrees with the subject and with the sentence's tense."""
    is_past = any(
        word.tag == "VBD" or any(aux.tag == "VBD" for aux in word.dependents("aux", "auxpass"))
        for word in place.lineage()
    )
    if subject.tag in ("NNS", "NNPS") or subject.lower in ("they", "we", "you"):
        return "were" if is_past else "are"
    return "was" if is_past else "is"
