"""What two phrases must have in common before their meanings are compared."""

from __future__ import annotations

import re

import numpy as np

from weaklab.core.arrays import Array
from weaklab.corpus.english import words_of

_PREPOSITIONS = words_of(
    "in at on during to into onto from by with for as of after before against under over through "
    "between about near without until since among across around along upon within than like"
)
# Prepositions that give their object the same role: "works on" is not "works in", but for a time.
_ALIKE = {"at": "in", "within": "in", "into": "to", "onto": "to", "upon": "on"}
_ALIKE_FOR_TIMES = {"on": "in", "during": "in"}
_QUALIFIERS = words_of("not will can shall former formerly to")
_ENDING = re.compile(r"(?<=..)(?:(?<=(.))\1)?(?:ied|e[dn]?|y)*$")
_PASSIVE = re.compile(r"be \S+ by")

# An encoder puts these close together, since they fill the same sentences. Within a line, words
# that a bar divides are never synonyms.
_CONTRASTS = [
    "buy bought purchase purchased acquire acquired | sell sold",
    "win won beat beaten defeat defeated gain | lose lost",
    "send sent give given | receive received",
    "begin begun start started open opened | end ended finish finished close closed | continue",
    "praise praised | criticize criticise criticized criticised",
    "increase increased rise | decrease decreased reduce reduced fall",
    "join joined enter arrive | leave exit depart | remain",
    "precede preceded | follow followed succeed succeeded",
    "support supported accept accepted | oppose opposed reject rejected",
    "import imported | export exported",
    "teach taught | learn",
    "born | die",
    "marry married | divorce divorced",
    "write written | publish published | direct directed | produce produced",
    "son daughter child | father mother parent | brother sister | wife husband | grandson | nephew",
    "north | south | east | west",
]


def is_passive(phrase: str) -> bool:
    """With its agent, as "be founded by" is: the active with its arguments turned round."""
    return bool(_PASSIVE.fullmatch(phrase))


def frame(phrase: str, object_kind: str) -> str:
    """The role that a phrase gives its object, and the words that qualify it."""
    *words, last = phrase.split()
    alike = _ALIKE | (_ALIKE_FOR_TIMES if object_kind == "time" else {})
    if is_passive(phrase):
        role = "object"
    elif words and last in _PREPOSITIONS:
        role = alike.get(last, last)
    else:
        role = "complement" if (words or [last])[0] == "be" else "object"
    return " ".join([object_kind, role, *(word for word in words if word in _QUALIFIERS)])


def stems(phrase: str) -> list[str]:
    """Of its content words, so that "write" and "be written by" have the same."""
    words = [word for word in phrase.split() if word != "be" and word not in _PREPOSITIONS]
    return [_ENDING.sub("", word) for word in words] or [phrase]


def contrast_sides(phrases: list[str]) -> Array:
    """For each line of contrasts, the side that each phrase is on, from 1; 0 for none."""
    sides = np.zeros((len(_CONTRASTS), len(phrases)), np.int8)
    words = [{*phrase.split()} for phrase in phrases]
    for line, contrast in enumerate(_CONTRASTS):
        for side, members in enumerate(map(words_of, contrast.split("|")), 1):
            sides[line, [not members.isdisjoint(each) for each in words]] = side
    return sides
