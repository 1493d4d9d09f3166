"""Reading a table of facts, and finding the pairs that they are about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.labels import format_vote, parse_vote
from weaklab.core.mention_types import are_of_type
from weaklab.core.names import name_keys
from weaklab.core.pairs import ARGUMENTS, Pairs
from weaklab.corpus.locations import require_files
from weaklab.corpus.tables import Table, read_table
from weaklab.functions.arguments import require_known_type, require_pairs
from weaklab.functions.facts import SUFFIXES, Facts
from weaklab.functions.from_files import TypeMapping, unmapped_note

FACT_COLUMNS = {
    "head": ["subject"],
    "relation": ["predicate", "property", "label"],
    "tail": ["object"],
}
_TYPES = {"head_type": ["subject_type"], "tail_type": ["object_type"]}


@dataclass(frozen=True)
class FactRows:
    """`facts` has `head` and `tail` as `name_keys`, their types or null, and one `label`."""

    facts: pl.DataFrame
    notes: list[str]

    def matches(self, pairs: Pairs) -> pl.DataFrame:
        """Each `label` of each `row`. A fact's types hold against the mentions that have one."""
        found = pairs.names.with_row_index("row").join(self.facts, ARGUMENTS, maintain_order="left")
        rows, fits = found["row"].to_numpy(), np.ones(len(found), bool)
        for name in _TYPES:
            kinds = pairs.table[name].gather(rows)
            for wanted in found[name].unique().drop_nulls():
                is_asked = found[name].eq_missing(wanted) & kinds.is_not_null()
                fits &= ~is_asked.to_numpy() | are_of_type(kinds, wanted)
        return found.filter(fits).select(pl.col("row").cast(pl.Int32), "label")

    def votes_on(self, pairs: Pairs) -> pl.DataFrame:
        labels = self.matches(pairs).unique().sort("row", "label").group_by("row")
        joined = labels.agg(pl.col("label").str.join("|"))
        votes = {both: format_vote("all_of", both.split("|")) for both in joined["label"].unique()}
        return joined.with_columns(pl.col("label").replace(votes)) if votes else joined


def read_facts(function: Facts) -> FactRows:
    scope, unmapped = function.scope, Counter[str]()
    require_pairs(scope, function.name)
    mapping, parts = TypeMapping(function.labels, scope), []
    for table in _tables(function):
        table.require(*FACT_COLUMNS)
        for name in _TYPES if scope.mention_types else ():
            for kind, row in table.firsts(name).items():
                require_known_type(kind, scope, f"{table.where(row)} has the {name}")
        labels = mapping.votes(table, "relation", unmapped)
        names = (name_keys(table.frame[role]).alias(role) for role in ARGUMENTS)
        parts.append(table.frame.select(*names, *_TYPES, label=labels).drop_nulls("label"))
    facts = _one_label_a_row(pl.concat(parts))
    if facts.is_empty():
        raise InputError(
            f"{function.name} has no facts of the project's relations, so it would call every "
            "pair NONE. Check its table, and `labels=`."
        )
    facts = pl.concat([facts, _reversed(facts, function)]).unique(maintain_order=True)
    return FactRows(facts.rechunk(), unmapped_note(unmapped, "fact"))


def _tables(function: Facts) -> Iterator[Table]:
    for part in function.parts:
        source = of_tuples(part) if isinstance(part, list) else function.scope.locate(part)
        for file in require_files(source, SUFFIXES) if isinstance(source, Path) else [source]:
            yield read_table(file, FACT_COLUMNS, _TYPES, function.columns)


def of_tuples(rows: list[Any]) -> pl.DataFrame:
    if odd := [row for row in rows if not isinstance(row, tuple) or len(row) != len(FACT_COLUMNS)]:
        raise InputError(f"{odd[0]!r} is no fact. Give a subject, a relation and an object.")
    cells = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(FACT_COLUMNS, pl.String), orient="row")


def _one_label_a_row(facts: pl.DataFrame) -> pl.DataFrame:
    """A cell may list several relations, as "a|b"."""
    members = [(vote, label) for vote in facts["label"].unique() for label in parse_vote(vote)[1]]
    labels = pl.DataFrame(members, {"label": pl.String, "member": pl.String}, orient="row")
    facts = facts.join(labels, "label", maintain_order="left")
    return facts.drop("label").rename({"member": "label"})


def _reversed(facts: pl.DataFrame, function: Facts) -> pl.DataFrame:
    """The facts that follow from `symmetric` and `inverse`."""
    resolve, where = function.scope.hierarchy.resolve, f"{function.name} declares the relation"
    declared = [*((name, name) for name in function.symmetric), *(function.inverse or {}).items()]
    turns = [(resolve(one, where), resolve(other, where)) for one, other in declared]
    both_ways = pl.DataFrame(
        turns + [turn[::-1] for turn in turns],
        {"label": pl.String, "turned": pl.String},
        orient="row",
    )
    return facts.join(both_ways, "label", maintain_order="left").select(
        head="tail", tail="head", head_type="tail_type", tail_type="head_type", label="turned"
    )
