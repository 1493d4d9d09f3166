"""How likely a triple is to be right, judged by how it was found and how it looks.

The weights are log odds, set by reasoning about where parsers go wrong. None is fitted to data.
"""

from __future__ import annotations

import math

from weaklab.discover.extraction.tree import Triple, Word

_PLAIN_CLAUSE = 2.0  # a short sentence's main verb, with its own subject and object

# The more a construction rests on a guess at what attaches to what, the more it costs.
_CUES = {
    **dict.fromkeys(["subject", "object", "oblique", "noun", "clause"], 0.0),
    **dict.fromkeys(["shared", "title", "place", "owner", "further", "extended"], -0.4),
    **dict.fromkeys(["relative", "appositive", "fronted", "inner", "adjunct"], -0.8),
    **dict.fromkeys(["participle", "adverbial", "gap"], -1.0),
}
_FLAW = -1.5
_LIGHT_VERBS = ("take", "make", "give")


def probability(triple: Triple) -> float:
    subject, relation = triple.subject, triple.relation_words
    verb = relation[0] if relation else triple.anchor
    gap = max(verb.index - subject.words[-1].index - 1, 0)
    odds = _PLAIN_CLAUSE + sum(_CUES[cue] for cue in triple.cues) + _FLAW * _flaws(triple)
    # Each further arc and word is another chance for the parser to err.
    odds -= 0.25 * math.log(len(list(triple.anchor.lineage())))
    odds -= 0.15 * math.log1p(gap)
    odds -= 0.4 * math.log(max(len(verb.sentence) / 20, 1))
    return round(1 / (1 + math.exp(-odds)), 3)


def _flaws(triple: Triple) -> int:
    """ReVerb's filters, and other signs of a wrong parse or of a triple that says little."""
    subject, object, relation = triple.subject.head, triple.object.head, triple.relation_words
    first = triple.relation[0]
    return sum(
        [
            subject.pos not in ("NOUN", "PROPN", "PRON", "NUM", "VERB"),
            isinstance(first, Word) and first.tag in ("TO", "VBG"),
            subject.tag == "PRP" and subject.lower in ("me", "him", "her", "us", "them"),
            object.tag[:1] == "W" or object.pos in ("ADP", "PART", "PUNCT", "DET", "SCONJ"),
            object.pos == "ADV" and len(triple.object.words) == 1,
            # A name makes a phrase too particular to recur, which ReVerb's lexical constraint bars.
            "inner" in triple.cues and any(w.is_name or w.tag == "PRP" for w in relation),
            # Nouns in apposition are more often a list, unless just one of them is a name.
            "appositive" in triple.cues
            and not relation
            and bool(subject.type) == bool(object.type),
            triple.anchor.lemma in _LIGHT_VERBS and _is_bare_object(triple),
        ]
    )


def _is_bare_object(triple: Triple) -> bool:
    """As in "takes place", which says nothing without the "in" that follows."""
    object = triple.object.head
    return object.dep == "dobj" and object.tag == "NN" and not object.children
