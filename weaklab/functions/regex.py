"""Regular expressions, one at a time or from a table of rules."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from weaklab.core.candidates import FIELDS
from weaklab.core.errors import InputError
from weaklab.core.pairs import PAIR_FIELDS
from weaklab.core.shard import Shard
from weaklab.corpus.tables import read_table
from weaklab.functions.arguments import Arguments, holding
from weaklab.functions.base import LabelingFunction, Pass, Scope, ballots, cast_votes
from weaklab.functions.regex_engines import PatternSet
from weaklab.functions.regex_syntax import keywords

_INLINE_FLAGS = {re.I: "i", re.M: "m", re.S: "s", re.X: "x", re.A: "a"}
_REQUIRED = {"pattern": ["regex"], "label": ["type", "class"]}
_OPTIONAL = {"name": ["rule"], "on": ["field"], **dict.fromkeys(Arguments._fields, ())}
# Each task's fields. The first is searched by a pattern that names none, unless it proposes.
_FIELDS = {"mentions": [*FIELDS], "pairs": [*PAIR_FIELDS], "texts": ["text"]}


@dataclass(eq=False, repr=False)
class Regex(LabelingFunction):
    pattern: str
    label: str
    on: str | None = None
    order: str | None = None
    head_type: str | None = None
    tail_type: str | None = None

    shares_pass = True

    @property
    def proposes(self) -> bool:
        return self.on is None and self.scope.task == "mentions"

    @property
    def arguments(self) -> Arguments:
        return Arguments(self.order, self.head_type, self.tail_type)

    def fallback_name(self) -> str:
        return self.pattern

    def ingredients(self) -> list[Any]:
        return [repr(("Regex", self.pattern, self.label, self.on, *self.arguments)).encode()]

    def prepare(self) -> None:
        self.checked_label(self.label)
        self.require_fit(str(self.name))

    def require_fit(self, who: str) -> None:
        """Check it against the project. `who` opens the error's sentence."""
        if self.on not in (None, *(fields := _FIELDS[self.scope.task])):
            raise InputError(
                f'{who} has on="{self.on}", but {self.scope.task} have only {", ".join(fields)}.'
            )
        if any(self.arguments):
            self.arguments.require_known(self.scope, who)

    @classmethod
    def compile(cls, functions: Sequence[Self]) -> Pass:
        labels = [function.checked_label(function.label) for function in functions]
        possible = ballots([function.name for function in functions], labels)
        patterns = [function.pattern for function in functions]
        if functions[0].proposes:
            compiled = list(map(re.compile, patterns))
            return lambda shard: _propose(shard, compiled, possible)
        engine = PatternSet(patterns, [f.on or _FIELDS[f.scope.task][0] for f in functions])
        demands = [function.arguments for function in functions]

        def vote(candidates: Any) -> pl.DataFrame:
            row, pattern = engine.search(candidates)
            if any(map(any, demands)):
                keep = holding(candidates, row, pattern, demands)
                row, pattern = row[keep], pattern[keep]
            return cast_votes({"row": row}, pattern, possible)

        return vote


def _propose(shard: Shard, patterns: list[re.Pattern[str]], possible: pl.DataFrame) -> pl.DataFrame:
    found = []
    for text, shift in zip(shard.documents["text"], shard.doc_start.tolist(), strict=True):
        for number, pattern in enumerate(patterns):
            group = "mention" if "mention" in pattern.groupindex else 0
            for match in pattern.finditer(text):
                if words := (match[group] or "").lstrip():
                    start = shift + match.end(group) - len(words)
                    found.append((start, start + len(words.rstrip()), number))
    start, end, choice = np.array(found, np.int32).reshape(-1, 3).T
    return cast_votes({"start": start, "end": end}, choice, possible)


@dataclass(eq=False, repr=False)
class Rules(LabelingFunction):
    source: Any
    ignore_case: bool = False

    def bind(self, name: str, scope: Scope) -> list[Regex]:
        table = read_table(scope.locate(self.source), _REQUIRED, _OPTIONAL)
        table.require("pattern", "label")
        if table.frame.is_empty():
            raise InputError(
                f"{table.origin} has no rules. Write one on each row below its header."
            )
        rows = table.frame.with_columns(label=table.votes("label", scope.hierarchy))
        bound: dict[str, Regex] = {}
        for number, row in enumerate(rows.iter_rows(named=True)):
            on, own_name = row["on"] and row["on"].lower(), row["name"] or f"{name}_{number + 1}"
            try:
                _check(row["pattern"], on)
                arguments = Arguments.checked(*map(row.get, Arguments._fields))
                pattern = "(?i)" * self.ignore_case + row["pattern"]
                rule = Regex(pattern, row["label"], on, *arguments, name=own_name, scope=scope)
                rule.require_fit("The rule")
                if own_name in bound:
                    raise InputError(f"An earlier rule is called {own_name!r} too. Rename one.")
            except InputError as error:
                raise InputError(f"{table.where(number)}: {error}") from None
            bound[own_name] = rule
        return list(bound.values())


def _check(pattern: str, on: str | None) -> None:
    if on is not None and on not in PAIR_FIELDS:
        raise InputError(
            f"A pattern cannot be on {on!r}. Choose from {', '.join(FIELDS)}; "
            "a pair also has between, head and tail."
        )
    try:
        if keywords(pattern) is None:  # compiling thousands of keywords would take seconds
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"The pattern {pattern!r} is not valid: {error}. Correct it.") from None


def regex(
    pattern: str | re.Pattern[str],
    label: str,
    *,
    on: str | None = None,
    order: str | None = None,
    head_type: str | None = None,
    tail_type: str | None = None,
    ignore_case: bool = False,
    name: str | None = None,
) -> Regex:
    """Vote `label` where a pattern of Python's `re` matches.

    Without `on` it searches each document and proposes every match, or the match's group called
    `mention`. With `on` it votes on the candidates whose "text", "left", "right" or "sentence"
    it finds a match in.

    A pair also has "head", "tail" and "between", which is its default. `order` is "head_first" or
    "tail_first", and `head_type` and `tail_type` are types such as "PER" or "ORG|LOC".
    """
    flags = re.I if ignore_case else 0
    if isinstance(pattern, re.Pattern):
        flags, pattern = pattern.flags | flags, pattern.pattern
    if not isinstance(pattern, str):
        raise InputError(f"A pattern is a string or a compiled pattern, not {pattern!r}.")
    if inline := "".join(letter for flag, letter in _INLINE_FLAGS.items() if flags & flag):
        pattern = f"(?{inline}){pattern}"
    _check(pattern, on)
    return Regex(pattern, label, on, *Arguments.checked(order, head_type, tail_type), name=name)


def rules(source: Any, *, ignore_case: bool = False, name: str | None = None) -> Rules:
    """One `regex` for each row of a path or DataFrame with `name`, `on`, `pattern` and `label`.

    For pairs it may have `order`, `head_type` and `tail_type` too.
    """
    return Rules(source, ignore_case, name=name)
