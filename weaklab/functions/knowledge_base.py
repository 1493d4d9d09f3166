"""Dictionaries: names and their types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from weaklab.functions.base import LabelingFunction, Pass
from weaklab.functions.from_files import file_ingredients

if TYPE_CHECKING:
    from weaklab.functions.kb_entries import Entries

LIST_SUFFIXES = (".txt", ".json")
SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl", ".nt", *LIST_SUFFIXES)


@dataclass(eq=False, repr=False)
class KnowledgeBase(LabelingFunction):
    source: Any
    ignore_case: bool = False
    label: str | None = None
    labels: Any = None
    columns: Mapping[str, str] | None = None
    language: str = "en"

    @property
    def proposes(self) -> bool:
        return True

    def pass_key(self) -> Any:
        return type(self), self.ignore_case

    def ingredients(self) -> list[Any]:
        files = file_ingredients(self.scope, self.source, self.labels, SUFFIXES)
        return [*super().ingredients(), *files]

    def prepare(self) -> None:
        from weaklab.functions.arguments import refuse_pairs

        refuse_pairs(self.scope, self.name, "wl.kb_facts")
        _ = self.entries

    def notes(self) -> list[str]:
        return self.entries.notes

    @cached_property
    def entries(self) -> Entries:
        from weaklab.functions.kb_entries import read_entries

        return read_entries(self)

    @classmethod
    def compile(cls, functions: Sequence[Self]) -> Pass:
        import polars as pl

        from weaklab.functions.name_search import NameSearch

        entries = pl.concat(
            f.entries.names.select(
                "name", function=pl.lit(f.name), source=pl.lit(f.name), label="label"
            )
            for f in functions
        )
        return NameSearch(entries, functions[0].ignore_case, functions[0].scope.task)


def kb_lookup(
    source: Any,
    *,
    label: str | None = None,
    labels: Any = None,
    columns: Mapping[str, str] | None = None,
    ignore_case: bool = False,
    language: str = "en",
    name: str | None = None,
) -> KnowledgeBase:
    """Vote on every name that a knowledge base lists, and propose it as a candidate.

    `source` is a table with `name`, `type` and perhaps `aliases` (separated by "|"), a mapping, a
    list of names, or N-Triples: in memory, or in a file, a folder or a glob. A name with several
    types votes `one_of`.

    `label` is the vote for every name. `labels` maps the source's types to labels, as a mapping or
    a table with `type` and `label`; what it leaves unmapped is counted and left out. `columns`
    names unusual columns, like `{"name": "title"}`. `language` chooses among N-Triples' names.
    """
    return KnowledgeBase(source, ignore_case, label, labels, columns, language, name=name)
