"""The ways to predict links, behind one interface that speaks in names."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, positions_in
from weaklab.core.errors import InputError
from weaklab.graph.contents import Contents
from weaklab.graph.inference.embeddings import Rescal, TransE
from weaklab.graph.inference.horn import Names
from weaklab.graph.inference.links import Links
from weaklab.graph.inference.rules import Reasons, Rules
from weaklab.graph.statements import TRIPLE


class Predictor(Protocol):
    def scores(self, source: int, step: int) -> Array:
        """How well each entity fits at the other end of the step."""


METHODS: dict[str, Callable[[Links], Predictor]] = {
    "rules": Rules,
    "transe": TransE,
    "rescal": Rescal,
}


class Reasoner:
    """It learns from the stated facts alone, so that no guess is ever built on another."""

    def __init__(self, contents: Contents) -> None:
        self._stated = contents.facts.filter(~pl.col("inferred"))
        entities, relations = contents.entities["name"], contents.relations
        self._columns = dict(zip(TRIPLE, (entities, relations, entities), strict=True))
        self._names = Names(entities.to_list(), relations.to_list())
        self._chance = self._stated["probability"].to_numpy(writable=True)
        self.links = Links.of(self.numbers(self._stated), len(entities), len(relations))
        self._predictors: dict[str, Predictor] = {}

    def predictor(self, method: str) -> Any:
        if method not in self._predictors:
            if method not in METHODS:
                raise InputError(
                    f"There is no method {method!r}. Choose from {', '.join(METHODS)}."
                )
            self._predictors[method] = METHODS[method](self.links)
        return self._predictors[method]

    def numbers(self, facts: pl.DataFrame) -> Array:
        columns = [positions_in(facts[name], of) for name, of in self._columns.items()]
        return np.column_stack(columns).astype(np.int64)

    def rules(self, relations: list[str] | None, n: int | None) -> pl.DataFrame:
        rules, names = self.predictor("rules"), self._columns["relation"]
        order = np.lexsort([-rules.support, -rules.confidence])
        if relations is not None:
            order = order[names.is_in(relations).to_numpy()[rules.relation[order]]]
        order = order[:n]
        columns = {
            "relation": names.gather(rules.relation[order]),
            "rule": self._described(order),
            "confidence": rules.confidence[order],
            "support": rules.support[order].astype(np.int64),
        }
        return pl.DataFrame(columns)

    def conclusions(self, min_probability: float) -> pl.DataFrame:
        """Each is as likely as its surest rule's confidence times its premises' probabilities."""
        rules = self.predictor("rules")
        reasons = rules.conclusions(min_probability, self._chance)
        premises = np.append(self._chance, 1.0)[reasons.premises].prod(axis=1)
        probability = rules.confidence[reasons.rule] * premises
        order = np.lexsort([*reasons.facts.T[::-1], -probability])
        subject, relation, object_ = reasons.facts.T
        is_filled = self.links.has_its_only_target(subject, 2 * relation)
        is_filled |= self.links.has_its_only_target(object_, 2 * relation + 1)
        order = order[((probability >= min_probability) & ~is_filled)[order]]
        table = self._explained(Reasons(*(column[order] for column in reasons)))
        return table.with_columns(probability=probability[order], sentences=pl.lit(0, pl.Int64))

    def predict(
        self, entity: str, relation: str, is_object: bool, method: str, n: int | None
    ) -> pl.DataFrame:
        """The best new facts of this relation that have `entity` at one end."""
        source = self._names.entities.index(entity)
        step, model = 2 * self._names.relations.index(relation) + is_object, self.predictor(method)
        scores = model.scores(source, step)
        is_open = np.ones(len(scores), bool)
        if method == "rules":
            is_open = model.reaches(source, step)
        is_open[[source, *self.links.targets(source, step)]] = False
        order = np.argsort(-scores, kind="stable")
        best = order[is_open[order]][:n]
        facts = np.column_stack(np.broadcast_arrays(source, step // 2, best))
        table = self._named(facts[:, ::-1] if is_object else facts)
        table = table.with_columns(score=scores[best], inferred=True)
        if method != "rules":
            return table.with_columns(rule=pl.lit(None, pl.String), because=pl.lit(None, pl.String))
        reasons = self._explained(model.reasons(source, step, best, self._chance))
        return table.join(reasons.drop("inferred"), TRIPLE, maintain_order="left")

    def _named(self, facts: Array) -> pl.DataFrame:
        columns = zip(self._columns.items(), facts.T, strict=True)
        return pl.DataFrame({name: of.gather(numbers) for (name, of), numbers in columns})

    def _described(self, rules: Array) -> pl.Series:
        distinct, which = np.unique(rules, return_inverse=True)
        describe = self.predictor("rules").describe
        return pl.Series([describe(n, self._names) for n in distinct], dtype=pl.String).gather(
            which
        )

    def _explained(self, reasons: Reasons) -> pl.DataFrame:
        written = self._stated.select(pl.format("{}({}, {})", "relation", "subject", "object"))
        atoms = written.to_series().extend_constant(None, 1)  # where the padding points
        premises = (atoms.gather(column) for column in reasons.premises.T)
        return self._named(reasons.facts).with_columns(
            inferred=True,
            rule=self._described(reasons.rule),
            because=pl.concat_str(*premises, separator="; ", ignore_nulls=True),
        )
