"""Whether a text states a triple as a fact, or only denies, supposes or reports it."""

from __future__ import annotations

from weaklab.corpus.english import words_of
from weaklab.discover.extraction.tree import Triple, Word

_DENIALS = words_of("no neither nor never none nobody nothing hardly scarcely")
_HEDGES = words_of(
    "may might could would should must 'd ought allegedly reportedly supposedly purportedly "
    "apparently possibly perhaps maybe probably almost nearly"
)
_CONDITIONS = words_of("if unless whether lest provided providing assuming supposing")
_REPORTING = words_of(
    "say tell add claim allege argue assert state report write note explain recall suggest insist "
    "contend believe think feel estimate predict warn deny maintain declare announce ask reply "
    "comment remark suspect hope fear expect admit acknowledge complain conclude rumor rumour"
)


def is_asserted(triple: Triple) -> bool:
    if _is_denied(triple) or _is_hedged(triple):
        return False
    # What only describes a noun escapes a condition or a question, but not the mouth it is put in.
    describes = not triple.anchor.is_verb
    if not describes and triple.anchor.sentence[0].lower in ("if", "unless"):
        return False  # however the parser has joined its clauses
    is_own_clause = True
    for word in triple.anchor.lineage():
        if _is_reported(word):
            return False
        if not describes and (_is_supposed(word) or (is_own_clause and _has_condition(word))):
            return False
        describes |= word.dep in ("relcl", "acl") and bool(word.head and word.head.is_name)
        is_own_clause &= word.dep == "xcomp" or (word.dep == "conj" and not word.subject)
    return True


def is_negation(word: Word) -> bool:
    """Except in "not only"."""
    if word.dep != "neg" and word.lower not in ("never", "no", "neither"):
        return False
    following = word.sentence[word.index + 1 : word.index + 2]
    return not (following and following[0].lower in ("only", "just", "merely"))


def _is_denied(triple: Triple) -> bool:
    for word in [triple.subject.head, triple.object.head, *triple.relation_words]:
        first = word.first_conjunct()
        markers = [word, *word.dependents("det", "neg", "advmod"), *first.dependents("preconj")]
        if word.head and word.dep == "conj":
            markers += [*word.head.dependents("cc"), *first.dependents("det")]
        if word is triple.object.head and word.is_verb:
            continue  # "She said that he did not come" still says what she said
        if any(is_negation(w) or (w.lower in _DENIALS and w.pos != "PROPN") for w in markers):
            return True
    return False


def _is_hedged(triple: Triple) -> bool:
    verbs = [word for word in triple.relation_words if word.is_verb]
    if triple.relation_words and triple.relation_words[0].tag == "TO":
        return True
    if any(v.lemma in _REPORTING and v.dependent("xcomp") in verbs for v in verbs):
        return True  # "is said to own"
    modifiers = [word for verb in verbs for word in [verb, *verb.dependents("advmod")]]
    return any(word.lower in _HEDGES for word in modifiers)


def _is_reported(word: Word) -> bool:
    head = word.head
    if head and word.dep == "ccomp" and (head.lemma in _REPORTING or word.is_complement):
        return not word.is_across_semicolon
    if word.dep in ("acl", "csubj", "csubjpass") and word.dependent("mark"):
        return True  # "the claim that"
    return any(
        child.lower == "according" or (child.dep == "parataxis" and child.lemma in _REPORTING)
        for child in word.children
    )


def _is_supposed(word: Word) -> bool:
    if not word.head:
        return any(child.lower == "?" for child in word.children)
    return _is_condition(word)


def _has_condition(verb: Word) -> bool:
    return any(map(_is_condition, verb.dependents("advcl", "prep")))


def _is_condition(word: Word) -> bool:
    if word.dep in ("advcl", "prep") and word.lower in _CONDITIONS and not word.subject:
        return bool(word.dependent("ccomp", "pcomp"))  # "provided that"
    if any(mark.lower in _CONDITIONS for mark in word.dependents("mark")):
        return True
    auxiliary, subject = word.dependent("aux", "auxpass"), word.subject
    # "Had she won"
    return word.dep == "advcl" and bool(auxiliary and subject and auxiliary.index < subject.index)
