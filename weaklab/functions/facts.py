"""Distant supervision: a table of facts votes on the pairs of names that it lists, or does not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from weaklab.core.labels import NONE
from weaklab.functions.base import LabelingFunction, Scope
from weaklab.functions.from_files import file_ingredients

if TYPE_CHECKING:
    import polars as pl

    from weaklab.core.pairs import Pairs
    from weaklab.functions.fact_rows import FactRows

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".json", ".jsonl")


@dataclass(eq=False, repr=False)
class Facts(LabelingFunction):
    source: Any
    labels: Any = None
    columns: Mapping[str, str] | None = None
    symmetric: Sequence[str] = ()
    inverse: Mapping[str, str] | None = None

    source_kind = "bag"

    def bind(self, name: str, scope: Scope) -> Sequence[LabelingFunction]:
        """What is listed and what is not are trusted apart, so they are two functions."""
        listed = replace(self, name=name, scope=scope)
        unlisted = Unlisted(listed, name=f"{name}:unlisted", scope=scope)
        return [listed, unlisted] if scope.task == "pairs" else [listed]

    def ingredients(self) -> list[Any]:
        files = (file_ingredients(self.scope, part, self.labels, SUFFIXES) for part in self.parts)
        return [*super().ingredients(), *files]

    @property
    def parts(self) -> list[Any]:
        """Its tables. A list of tuples is one."""
        is_several = isinstance(self.source, list) and tuple not in map(type, self.source[:1])
        return self.source if is_several else [self.source]

    def prepare(self) -> None:
        _ = self.rows

    def notes(self) -> list[str]:
        return self.rows.notes

    @cached_property
    def rows(self) -> FactRows:
        from weaklab.functions.fact_rows import read_facts

        return read_facts(self)

    def run(self, pairs: Pairs) -> pl.DataFrame:
        return self.as_own(self.rows.votes_on(pairs))


@dataclass(eq=False, repr=False)
class Unlisted(LabelingFunction):
    facts: Facts

    source_kind = "bag"

    def ingredients(self) -> list[Any]:
        return ["Unlisted", *self.facts.ingredients()]

    def prepare(self) -> None:
        self.facts.prepare()

    def run(self, pairs: Pairs) -> pl.DataFrame:
        import numpy as np
        import polars as pl

        is_unlisted = np.ones(len(pairs), bool)
        is_unlisted[self.facts.rows.matches(pairs)["row"].to_numpy()] = False
        rows = pl.DataFrame({"row": np.flatnonzero(is_unlisted).astype(np.int32)})
        return self.as_own(rows.with_columns(label=pl.lit(NONE)))


def kb_facts(
    source: Any,
    *,
    symmetric: str | Sequence[str] = (),
    inverse: Mapping[str, str] | None = None,
    labels: Any = None,
    columns: Mapping[str, str] | None = None,
    name: str | None = None,
) -> Facts:
    """Vote a table's relations on each pair of names that it lists, and `NONE` on the others.

    `source` has `head`, `relation` and `tail`, and perhaps `head_type` and `tail_type`: a
    DataFrame, a list of triples, a file, a folder or a glob; or a list of those.

    A `symmetric` relation holds both ways.
    `inverse={"part_of": "has_part"}` makes each follow from the other, with head and tail swapped.

    `labels` maps the table's relations to labels, and `columns` names unusual columns.
    """
    both_ways = [symmetric] if isinstance(symmetric, str) else list(symmetric) or ()
    return Facts(source, labels, columns, both_ways, inverse, name=name)
