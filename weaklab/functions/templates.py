"""Templates: a relation's wording, with holes for its arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.pairs import Pairs
from weaklab.functions.arguments import Arguments, holding, require_pairs
from weaklab.functions.base import LabelingFunction, Pass, ballots, cast_votes
from weaklab.functions.regex_engines import PatternSet

HOLE = re.compile(r"\{\s*(head|tail)\s*(?::([^{}]*))?\}", re.IGNORECASE)
_PIECE = re.compile(r"\.\.\.|…|\w+|\S")
_GAPS = ("...", "…")


class _Reading(NamedTuple):
    arguments: Arguments
    patterns: dict[str, str]  # by field


@dataclass(eq=False, repr=False)
class Template(LabelingFunction):
    wording: str
    label: str

    shares_pass = True

    def fallback_name(self) -> str:
        return self.wording

    def prepare(self) -> None:
        require_pairs(self.scope, self.name)
        self.checked_label(self.label)
        read_template(self.wording).arguments.require_known(self.scope, str(self.name))

    @classmethod
    def compile(cls, functions: Sequence[Self]) -> Pass:
        labels = [function.checked_label(function.label) for function in functions]
        possible = ballots([function.name for function in functions], labels)
        readings = [read_template(function.wording) for function in functions]
        fields, patterns = zip(
            *(item for r in readings for item in r.patterns.items()), strict=True
        )
        engine, sizes = PatternSet(patterns, fields), np.array([len(r.patterns) for r in readings])
        owner = np.repeat(np.arange(len(sizes)), sizes)

        def vote(pairs: Pairs) -> pl.DataFrame:
            row, pattern = engine.search(pairs)
            hits, counts = np.unique(row * len(sizes) + owner[pattern], return_counts=True)
            row, function = np.divmod(hits, len(sizes))
            keep = counts == sizes[function]
            keep &= holding(pairs, row, function, [reading.arguments for reading in readings])
            return cast_votes({"row": row[keep]}, function[keep], possible)

        return vote


def read_template(wording: str) -> _Reading:
    parts = HOLE.split(wording) if isinstance(wording, str) else []
    roles = [role.lower() for role in parts[1::3]]
    if sorted(roles) != ["head", "tail"]:
        raise InputError(
            f"The template {wording!r} needs {{head}} and {{tail}}, once each, "
            'as in "{head:PER}, CEO of {tail:ORG}".'
        )
    types = {role: (kind or "").strip() for role, kind in zip(roles, parts[2::3], strict=True)}
    left, between, right = map(_pattern, parts[::3])
    patterns = {"between": f"(?is)^{between}$"}
    if left:
        patterns["left"] = rf"(?is)(?:^|\W){left}$" if left[0].isalnum() else f"(?is){left}$"
    if right:
        patterns["right"] = rf"(?is)^{right}\b" if right[-1].isalnum() else f"(?is)^{right}"
    return _Reading(Arguments.checked(f"{roles[0]}_first", types["head"], types["tail"]), patterns)


def _pattern(words: str) -> str:
    """Spaces around punctuation are optional: a tokenised corpus has them and prose does not."""
    pattern, before = "", ""
    for piece in _PIECE.findall(words):
        is_word, follows_word = _is_word(piece), _is_word(before)
        if piece in _GAPS:
            pattern += r"\b.*" if follows_word else ".*"
        elif before in _GAPS:
            pattern += r"\b" * is_word + _literal(piece)
        else:
            space = r"\s+" if is_word and follows_word else r"\s*"
            pattern += space * bool(before) + _literal(piece)
        before = piece
    return pattern


def _is_word(piece: str) -> bool:
    return re.match(r"\w", piece) is not None


def _literal(piece: str) -> str:
    return "['’]" if piece in "'’" else re.escape(piece)


def template(wording: str, label: str, *, name: str | None = None) -> Template:
    """Vote `label` on the pairs that are worded like `"{head:PER}, CEO of {tail:ORG}"`.

    The types are optional. `...` stands for any words, or none. Letter case does not count.
    """
    read_template(wording)
    return Template(wording, label, name=name)
