"""The knowledge graph, as users meet it."""

from __future__ import annotations

import copy
import os
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from weaklab.core.errors import InputError, require_number
from weaklab.core.wording import counted
from weaklab.display.cells import Palette
from weaklab.display.neighbourhood import GraphFacts, Neighbourhood
from weaklab.display.view import V, as_view
from weaklab.graph.building import build
from weaklab.graph.exports import BASE, GraphFile
from weaklab.graph.statements import ENDS, TRIPLE, files_of, read_names, read_statements

if TYPE_CHECKING:
    import pandas as pd

    from weaklab.graph.inference.reasoner import Reasoner


class Graph:
    """Entities, and facts about them with their probabilities and sentences. It never changes.

    A source is a path, a DataFrame or a list of tuples: a table of facts, labelled or predicted
    pairs or mentions, or open triples. Names in documents are resolved into entities, and linked
    to the tables' names and to `kb`, a knowledge base of `name` and `type`.

    >>> graph = Graph([("Ann", "born_in", "Oslo"), ("Oslo", "in", "Norway")])
    >>> graph.facts(subject="ann").object.tolist()
    ['Oslo']
    """

    def __init__(self, *sources: Any, kb: Any = None, min_probability: float = 0.0) -> None:
        require_number("min_probability", min_probability, 0, 1)
        known = None if kb is None else read_names(kb)
        self._contents = build(read_statements(sources, min_probability), known)
        self._inputs = [file.resolve() for file in files_of([*sources, kb])]

    @cached_property
    def _reasoner(self) -> Reasoner:
        from weaklab.graph.inference.reasoner import Reasoner

        return Reasoner(self._contents)

    def __repr__(self) -> str:
        entities, is_inferred = len(self._contents.entities), self._contents.facts["inferred"]
        facts = counted(int((~is_inferred).sum()), "fact")
        more = f", {is_inferred.sum():,} more inferred" if is_inferred.any() else ""
        return f"Graph({entities:,} entit{'y' if entities == 1 else 'ies'}, {facts}{more})"

    def entities(self, name: str | None = None, *, type: str | None = None) -> pd.DataFrame:
        """Each one's `name`, `type`, `aliases`, `link` to the knowledge base and `mentions`."""
        contents, found = self._contents, self._contents.entities
        if name is not None:
            found = found.filter(pl.col("name").is_in(contents.all_called(name)))
        if type is not None:
            found = found.filter(pl.col("name").is_in(contents.of_type(type).implode()))
        return found.to_pandas()

    def facts(
        self,
        subject: str | None = None,
        relation: str | None = None,
        object: str | None = None,
        *,
        type: str | None = None,
        subject_type: str | None = None,
        object_type: str | None = None,
        inferred: bool | None = None,
    ) -> GraphFacts:
        """The facts that meet every condition. `type` is that of either end.

        A stated fact has its likeliest `sentence`. An `inferred` one has its `rule`, and under
        `because` the facts to which that was applied.
        """
        contents = self._contents
        found = contents.facts.filter(contents.about(subject, relation, object))
        for ends, wanted in [(ENDS, type), ("subject", subject_type), ("object", object_type)]:
            if wanted is not None:
                names = contents.of_type(wanted).implode()
                found = found.filter(pl.any_horizontal(pl.col(ends).is_in(names)))
        if inferred is not None:
            found = found.filter(inferred=bool(inferred))
        return self._view(GraphFacts, found)

    def evidence(
        self, subject: str | None = None, relation: str | None = None, object: str | None = None
    ) -> pd.DataFrame:
        """Every sentence that states these facts, with its document and its arguments' offsets."""
        contents = self._contents
        return contents.evidence.filter(contents.about(subject, relation, object)).to_pandas()

    def neighbourhood(self, name: str) -> Neighbourhood:
        """The facts about one entity, which a notebook shows as a drawing."""
        contents, centre = self._contents, self._contents.one(name)
        found = contents.facts.filter(pl.any_horizontal(pl.col(ENDS) == centre))
        return self._view(Neighbourhood, found, centre=centre)

    def rules(self, relation: str | None = None, n: int | None = 20) -> pd.DataFrame:
        """The surest Horn rules that the stated facts support. `n=None` gives all."""
        _require_count(n)
        relations = None if relation is None else self._contents.all_called(relation, "relation")
        return self._reasoner.rules(relations, n).to_pandas()

    def infer(self, min_probability: float = 0.4) -> Graph:
        """A new graph that also has what follows from the stated facts by one rule."""
        require_number("min_probability", min_probability, 0, 1)
        known, new = self._contents.facts, self._reasoner.conclusions(min_probability)
        facts = pl.concat(
            [known, new.join(known, TRIPLE, "anti", maintain_order="left")], how="diagonal"
        )
        graph = copy.copy(self)
        facts = facts.sort("inferred", -pl.col("probability"), maintain_order=True)
        graph._contents = replace(self._contents, facts=facts)
        return graph

    def predict(
        self,
        subject: str | None = None,
        relation: str | None = None,
        object: str | None = None,
        *,
        method: str = "rules",
        n: int | None = 10,
    ) -> GraphFacts:
        """Rank the entities that could fill the end that is left out, stated ones aside.

        `method` is "rules", which gives reasons, "transe" or "rescal". A `score` only ranks.
        """
        _require_count(n)
        if relation is None or (subject is None) == (object is None):
            raise InputError("A prediction needs a relation, and either its subject or its object.")
        contents, is_object = self._contents, subject is None
        query = contents.one(object if is_object else subject), contents.one(relation, "relation")
        found = self._reasoner.predict(*query, is_object, str(method).lower(), n)
        return self._view(GraphFacts, found)

    def export(self, path: str | os.PathLike[str], *, base: str = BASE) -> None:
        """Write GraphML (`.graphml`), RDF (`.ttl`, `.nt`), the table of facts (`.parquet`, `.csv`,
        `.tsv`, `.jsonl`), or a folder of Parquet files. IRIs start with `base`."""
        GraphFile(path, self._inputs, base).write(self._contents)

    def _view(self, kind: type[V], facts: pl.DataFrame, **attrs: str) -> V:
        table = self._contents.typed(facts).to_pandas()
        table.attrs.update(attrs.items())
        types = self._contents.entities["type"].drop_nulls().unique()
        families = types.str.extract("^(/?[^/]*)").unique().sort().to_list()
        return as_view(kind, table, Palette(families))


def _require_count(n: object) -> None:
    if n is not None:
        require_number("n", n, 0, whole=True)
