"""A graph's three tables, and finding things in them. An entity is known by its name."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from weaklab.core.errors import InputError, did_you_mean
from weaklab.core.mention_types import are_of_type
from weaklab.core.names import name_keys
from weaklab.core.wording import listing
from weaklab.graph.statements import ENDS, TRIPLE

logger = logging.getLogger("weaklab")


@dataclass(frozen=True, eq=False)
class Contents:
    """`facts` has the stated ones first, each group from the likeliest down."""

    entities: pl.DataFrame
    facts: pl.DataFrame
    evidence: pl.DataFrame

    @cached_property
    def relations(self) -> pl.Series:
        return self.facts["relation"].unique(maintain_order=True)

    @cached_property
    def _spellings(self) -> pl.DataFrame:
        aliases = self.entities.select("name", spelling="aliases").explode("spelling").drop_nulls()
        spellings = pl.concat([self.entities.select("name", spelling="name"), aliases])
        return spellings.with_columns(key=name_keys(spellings["spelling"]))

    def _called(self, name: object, kind: str) -> list[str]:
        """The entity or relation with exactly this name, or else those that are spelt like it."""
        name = str(name)
        if name in (self.relations if kind == "relation" else self.entities["name"]):
            return [name]
        key = name_keys(pl.Series([name]))[0]
        if kind == "relation":
            keys = name_keys(self.relations.str.replace_all("[_/]", " "))
            return self.relations.filter(keys == key.replace("_", "").replace("/", "")).to_list()
        return self._spellings.filter(key=key)["name"].unique(maintain_order=True).to_list()

    def _lack(self, name: object, kind: str) -> str:
        choices = self.relations if kind == "relation" else self.entities["name"]
        advice = f"List its {'facts' if kind == 'relation' else 'entities'} to see their names."
        advice = did_you_mean(str(name), choices, advice) if len(choices) else "It has none at all."
        return f"The graph has no {kind} called {name!r}. {advice}"

    def one(self, name: object, kind: str = "entity") -> str:
        found = self._called(name, kind)
        if len(found) > 1:
            choices = listing(map(repr, found), last="or")
            raise InputError(f"{name!r} could be {choices}. Give one of those names.")
        if not found:
            raise InputError(self._lack(name, kind))
        return found[0]

    def all_called(self, name: object, kind: str = "entity") -> list[str]:
        if not (found := self._called(name, kind)):
            logger.warning("%s", self._lack(name, kind))
        return found

    def of_type(self, wanted: str) -> pl.Series:
        types = self.entities["type"]
        found = self.entities["name"].filter(are_of_type(types, str(wanted)))
        if found.is_empty():
            choices = ", ".join(types.drop_nulls().unique().sort().head(12)) or "none"
            logger.warning("No entity has the type %r. The graph's types: %s.", wanted, choices)
        return found

    def about(self, *names: object) -> pl.Expr:
        """Marks the rows with this subject, relation and object. None stands for any."""
        tests = [
            pl.col(part).is_in(self.all_called(name, "entity" if part in ENDS else part))
            for part, name in zip(TRIPLE, names, strict=True)
            if name is not None
        ]
        return pl.all_horizontal(True, *tests)

    def typed(self, facts: pl.DataFrame) -> pl.DataFrame:
        """With `subject_type` and `object_type`."""
        for end in ENDS:
            types = self.entities.select(pl.col("name").alias(end), **{f"{end}_type": "type"})
            facts = facts.join(types, end, "left", maintain_order="left")
        return facts
