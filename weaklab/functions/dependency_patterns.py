"""Patterns over the parse that joins a pair."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, expand_ranges, factorise
from weaklab.core.errors import InputError, missing_parse
from weaklab.core.pairs import ARGUMENTS, Pairs
from weaklab.corpus.dependencies import dependency_paths
from weaklab.corpus.parse import sentence_runs, to_doc
from weaklab.corpus.pipelines import load_pipeline
from weaklab.functions.arguments import Arguments, holding, require_pairs
from weaklab.functions.base import LabelingFunction, Pass, ballots, cast_votes


class ParseFunction(LabelingFunction):
    """Votes one label on pairs of certain types, by their parse. A subclass has the fields."""

    label: str
    head_type: str | None
    tail_type: str | None

    shares_pass = True
    releases_gil = False

    @property
    def arguments(self) -> Arguments:
        return Arguments.checked(None, self.head_type, self.tail_type)

    def prepare(self) -> None:
        require_pairs(self.scope, self.name)
        self.checked_label(self.label)
        self.arguments.require_known(self.scope, str(self.name))


@dataclass(eq=False, repr=False)
class DependencyPattern(ParseFunction):
    pattern: str | list[dict[str, Any]]
    label: str
    head_type: str | None = None
    tail_type: str | None = None

    def pass_key(self) -> object:
        return super().pass_key() if isinstance(self.pattern, str) else self

    @classmethod
    def compile(cls, functions: Sequence[Self]) -> Pass:
        labels = [function.checked_label(function.label) for function in functions]
        possible = ballots([function.name for function in functions], labels)

        def vote(pairs: Pairs) -> pl.DataFrame:
            if not pairs.shard.is_parsed:
                raise missing_parse(f"{functions[0].name} needs")
            if isinstance(functions[0].pattern, str):
                hits = _on_paths(pairs, [str(function.pattern) for function in functions])
            else:
                hits = [functions[0]._on_trees(pairs)]
            row, function = np.concatenate(hits), np.repeat(range(len(hits)), [*map(len, hits)])
            keep = holding(pairs, row, function, [f.arguments for f in functions])
            return cast_votes({"row": row[keep]}, function[keep], possible)

        return vote

    def _on_trees(self, pairs: Pairs) -> Array:
        """The pairs whose arguments hold the tokens that are called head and tail."""
        from spacy.matcher import DependencyMatcher

        shard, pattern = pairs.shard, list[Any](self.pattern)
        matcher = DependencyMatcher(load_pipeline(shard.pipeline).vocab, validate=True)
        try:
            matcher.add("pattern", [pattern])
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{self.name} is not a valid dependency pattern: {error}") from None
        nodes = [[node["RIGHT_ID"] for node in pattern].index(role) for role in ARGUMENTS]
        found = [
            [tokens["start"][match[node]] for node in nodes]
            for tokens in sentence_runs(shard, shard.tokens)
            for _, match in matcher(to_doc(shard, tokens))
        ]
        return np.unique(pairs_holding(pairs, *np.array(found, np.int64).reshape(-1, 2).T)[1])


def pairs_holding(pairs: Pairs, head: Array, tail: Array) -> tuple[Array, Array]:
    """Match couples of offsets with the pairs whose arguments hold them. Gives rows of both."""
    (head_start, head_end), (tail_start, tail_end) = map(pairs.bounds, ARGUMENTS)
    low = np.searchsorted(np.maximum.accumulate(head_end), head, side="right")
    hit, row = expand_ranges(low, np.searchsorted(head_start, head, side="right"))
    holds = (
        (head[hit] < head_end[row]) & (tail_start[row] <= tail[hit]) & (tail[hit] < tail_end[row])
    )
    return hit[holds], row[holds]


def _on_paths(pairs: Pairs, patterns: list[str]) -> list[Array]:
    number, paths = factorise(dependency_paths(pairs))
    fits = (paths.str.contains(_path_regex(pattern)).to_numpy() for pattern in patterns)
    return [np.flatnonzero(fit[number]) for fit in fits]


def _path_regex(pattern: str) -> str:
    steps = pattern.split()
    arcs, words = steps[::2], steps[1::2]
    if len(arcs) != len(words) + 1 or not all(re.fullmatch("[<>].+", arc) for arc in arcs):
        raise InputError(
            f"{pattern!r} is not a dependency path. Write arcs and lemmas in turn, as a pair's "
            '`path` shows them: "<nsubj found >dobj".'
        )
    for n, step in enumerate(steps):
        arrow, names = (step[0], step[1:]) if n % 2 == 0 else ("", step)
        choices = [r"\S+" if name == "*" else pl.escape_regex(name) for name in names.split("|")]
        steps[n] = f"{arrow}(?:{'|'.join(choices)})"
    return f"(?i)^{' '.join(steps)}$"


def dependency_pattern(
    pattern: str | list[dict[str, Any]],
    label: str,
    *,
    head_type: str | None = None,
    tail_type: str | None = None,
    name: str | None = None,
) -> DependencyPattern:
    """Vote `label` on the pairs that the parse joins in a certain way.

    `pattern` is a path from head to tail, like "<nsubj found|establish >dobj", in which `*` is any
    lemma or arc. Or it is a pattern of spaCy's `DependencyMatcher` with nodes "head" and "tail".
    """
    if isinstance(pattern, str):
        _path_regex(pattern)
    else:
        nodes = pattern if isinstance(pattern, list) else []
        if {*ARGUMENTS} - {node.get("RIGHT_ID") for node in nodes if isinstance(node, dict)}:
            raise InputError(
                'A dependency pattern is a path like "<nsubj found >dobj", or a list of spaCy\'s '
                'in which one node has the RIGHT_ID "head" and one "tail".'
            )
    return DependencyPattern(pattern, label, head_type, tail_type, name=name)
