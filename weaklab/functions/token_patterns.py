"""spaCy's token patterns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.errors import InputError, missing_parse
from weaklab.core.shard import Shard
from weaklab.corpus.parse import sentence_runs, to_doc
from weaklab.corpus.pipelines import load_pipeline
from weaklab.functions.arguments import refuse_pairs
from weaklab.functions.base import LabelingFunction, ballots, cast_votes

_NEEDS_PARSE = {"LEMMA", "POS", "TAG", "DEP", "ENT_TYPE", "ENT_IOB"}


@dataclass(eq=False, repr=False)
class TokenPattern(LabelingFunction):
    patterns: list[list[dict[str, Any]]]
    label: str

    releases_gil = False

    @property
    def proposes(self) -> bool:
        return True

    def prepare(self) -> None:
        refuse_pairs(self.scope, self.name, "wl.template or wl.dependency_pattern")

    @cached_property
    def _attributes(self) -> set[str]:
        return {key.upper() for pattern in self.patterns for token in pattern for key in token}

    def run(self, shard: Shard) -> pl.DataFrame:
        from spacy.matcher import Matcher

        matcher = Matcher(load_pipeline(shard.pipeline).vocab, validate=True)
        try:
            matcher.add("pattern", self.patterns, greedy="LONGEST")
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.name} is not a valid token pattern: {error}") from None
        if (needed := self._attributes & _NEEDS_PARSE) and not shard.is_parsed:
            raise missing_parse(f"{self.name} tests {min(needed)}, which needs")
        found = [
            (tokens["start"][first], tokens["end"][stop - 1])
            for tokens in sentence_runs(shard, shard.tokens)
            for _, first, stop in matcher(to_doc(shard, tokens), allow_missing=True)
        ]
        start, end = np.array(found, np.int32).reshape(-1, 2).T
        possible = ballots([self.name], [self.checked_label(self.label)])
        return cast_votes({"start": start, "end": end}, np.zeros_like(start), possible)


def token_pattern(pattern: list[Any], label: str, *, name: str | None = None) -> TokenPattern:
    """Propose the longest matches of a pattern of spaCy's `Matcher`, or of a list of them."""
    if not isinstance(pattern, list) or not pattern:
        raise InputError(
            'A token pattern is a list such as [{"LOWER": "lake"}, {"IS_TITLE": True}].'
        )
    return TokenPattern(pattern if isinstance(pattern[0], list) else [pattern], label, name=name)
