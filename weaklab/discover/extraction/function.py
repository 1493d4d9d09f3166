"""Relation phrases as a labeling function of the `pairs` task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from weaklab.core.errors import InputError, missing_parse
from weaklab.core.pairs import Pairs
from weaklab.discover.extraction.assertion import is_asserted
from weaklab.discover.extraction.defaults import MIN_PROBABILITY
from weaklab.discover.extraction.sentences import sentences
from weaklab.discover.extraction.table import sentence_triples
from weaklab.discover.extraction.tree import OBJECT_KINDS, Triple
from weaklab.discover.extraction.wording import group_name, phrase, relation_text
from weaklab.functions.arguments import holding
from weaklab.functions.base import Pass, ballots, cast_votes
from weaklab.functions.dependency_patterns import ParseFunction, pairs_holding


@dataclass(eq=False, repr=False)
class RelationPhrases(ParseFunction):
    """`group` has `phrases`, `inverses` and `object_kind`."""

    group: dict[str, Any]
    label: str
    head: str = "subject"
    head_type: str | None = None
    tail_type: str | None = None

    def fallback_name(self) -> str:
        return group_name(self.group["phrases"][0], self.group["object_kind"])

    @classmethod
    def compile(cls, functions: Sequence[Self]) -> Pass:
        possible = ballots(
            [f.name for f in functions], [f.checked_label(f.label) for f in functions]
        )
        listeners = defaultdict(list)
        for number, function in enumerate(functions):
            group, forward = function.group, 1 if function.head == "subject" else -1
            for step, column in ((forward, "phrases"), (-forward, "inverses")):
                for wording in group[column]:
                    listeners[wording].append((number, step, group["object_kind"]))

        def vote(pairs: Pairs) -> pl.DataFrame:
            if len(pairs) and not pairs.shard.is_parsed:
                raise missing_parse(f"{functions[0].name} needs")
            text = pairs.shard.text.string
            found = [
                (number, *(triple.subject.head.start, triple.object.head.start)[::step])
                for triple in _asserted_triples(pairs)
                for wording in (phrase(triple), relation_text(triple, text).lower())
                for number, step, kind in listeners.get(wording, ())
                if kind in (None, OBJECT_KINDS.get(triple.object.head.type, "thing"))
            ]
            number, head, tail = np.array(found, np.int64).reshape(-1, 3).T
            hit, row = pairs_holding(pairs, head, tail)
            row, number = np.unique(np.stack([row, number[hit]]), axis=1)
            keep = holding(pairs, row, number, [function.arguments for function in functions])
            return cast_votes({"row": row[keep]}, number[keep], possible)

        return vote


def _asserted_triples(pairs: Pairs) -> Iterator[Triple]:
    for sentence in sentences(pairs.shard, pairs.shard.sentence_at(pairs.token_range[0])):
        for triple, chance in sentence_triples(sentence):
            if chance >= MIN_PROBABILITY and is_asserted(triple):
                yield triple


def relation_phrases(
    phrases: Any,
    label: str,
    *,
    head: str = "subject",
    head_type: str | None = None,
    tail_type: str | None = None,
    name: str | None = None,
) -> RelationPhrases:
    """Vote `label` on the pairs that an asserted triple joins by one of these phrases.

    `phrases` is a row of `relation_groups`, or phrases as the `phrase` or the `relation` column of
    `triples` has them. `head` says which is the pair's head: "subject" or "object".
    """
    if head not in ("subject", "object"):
        raise InputError(f'head cannot be {head!r}. Write "subject" or "object".')
    given = _group(phrases)
    sides = {column: _wordings(given.get(column, ())) for column in ("phrases", "inverses")}
    if not sides["phrases"]:
        raise InputError("relation_phrases has no phrases. Give some, or a row of relation_groups.")
    group = {**sides, "object_kind": given.get("object_kind")}
    return RelationPhrases(group, label, head, head_type, tail_type, name=name)


def _group(given: Any) -> Mapping[str, Any]:
    if hasattr(given, "columns"):
        if len(given) != 1:
            raise InputError(
                f"relation_phrases takes one group, and this table has {len(given)}. "
                'Pick a row, as in groups.loc["be born in"].'
            )
        return {column: next(iter(given[column])) for column in given.columns}
    if hasattr(given, "_asdict"):
        return given._asdict()
    return dict(given) if hasattr(given, "keys") and "phrases" in given else {"phrases": given}


def _wordings(given: Any) -> list[str]:
    items = list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else [given]
    for item in items:
        if not isinstance(item, str) or not item.strip() or item.startswith("["):
            raise InputError(f'{item!r} is not a relation phrase. Write words, like "be born in".')
    return [" ".join(item.lower().split()) for item in items]
