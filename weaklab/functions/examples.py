"""What the functions that start from a model or a few examples share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from weaklab.core.errors import InputError
from weaklab.corpus.tables import read_table
from weaklab.functions.base import LabelingFunction

_OTHER_NAMES = {"name": ["seed", "text"], "text": ["example", "description", "name"]}


def read_examples(function: Any, columns: list[str], noun: str) -> pl.DataFrame:
    """The `columns` and the `label` of each example in the function's `source`."""
    source, hierarchy = function.source, function.scope.hierarchy
    if isinstance(source, Mapping):
        rows = [
            (*cells, hierarchy.resolve(str(label), f"{function.name} has {noun} for"))
            for label, examples in source.items()
            for cells in _rows(function, label, examples, len(columns))
        ]
        frame = pl.DataFrame(rows, dict.fromkeys([*columns, "label"], pl.String), orient="row")
    elif isinstance(source, list | tuple | set):
        raise InputError(f"{function.name} needs its {noun} by label, like {{label: [...]}}.")
    else:
        wanted = {name: _OTHER_NAMES.get(name, []) for name in columns}
        table = read_table(function.scope.locate(source), wanted | {"label": ["type", "relation"]})
        table.require(*columns, "label")
        spelling = {
            cell: hierarchy.resolve(cell, f"{table.where(row)} has the label")
            for cell, row in table.firsts("label").items()
        }
        frame = table.frame.select(*columns, pl.col("label").replace(spelling))
    if frame.is_empty():
        raise InputError(f"{function.name} has no {noun}. Give a few for each label.")
    return frame.unique(maintain_order=True)


def _rows(function: LabelingFunction, label: str, examples: Any, width: int) -> list[list[str]]:
    """One example needs no list around it."""
    shape = "a string" if width == 1 else "a pair of names (head, tail)"
    given = listed(examples)
    if width > 1 and all(isinstance(item, str) for item in given) and isinstance(examples, tuple):
        given = [examples]
    rows = [listed(example) for example in given]
    for example, cells in zip(given, rows, strict=True):
        if len(cells) != width or not all(isinstance(c, str) and c.strip() for c in cells):
            raise InputError(f"{function.name} has {example!r} for {label}, and needs {shape}.")
    if not rows:
        raise InputError(f"{function.name} has nothing for {label}. Give it {shape}, or a few.")
    return rows


def listed(value: Any) -> list[Any]:
    """A set is sorted, so that every process sees it alike."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def checked_vote(function: LabelingFunction, vote: object) -> str | None:
    return None if vote is None else function.checked_label(vote)


def own_votes(function: LabelingFunction, labels: pl.Series) -> pl.DataFrame:
    """The votes of a function that has a label, or null, for every candidate."""
    rows = pl.select(row=pl.int_range(len(labels), dtype=pl.Int32))
    return function.as_own(rows.with_columns(label=labels))
