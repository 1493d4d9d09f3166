"""N-Triples, as Wikidata, DBpedia, YAGO and Freebase publish them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.wording import counted
from weaklab.corpus.decoding import open_text
from weaklab.corpus.tables import Table
from weaklab.functions.from_files import TypeMapping

_LOCAL_NAME = r"([^/#]*)$"
_ROLES = {
    **dict.fromkeys(["label", "prefLabel", "name", "type.object.name"], "name"),
    **dict.fromkeys(["altLabel", "alternateName", "common.topic.alias"], "alias"),
    **dict.fromkeys(["type", "P31", "type.object.type"], "instance"),
    **dict.fromkeys(["subClassOf", "P279"], "subclass"),
}
_VOCABULARY = r"^https?://(www\.w3\.org|wikiba\.se)/"  # owl:Thing and the like say nothing
_COLUMNS = dict.fromkeys(["subject", "predicate", "node", "literal", "language"], pl.String)
_BLOCK = 100_000  # triples


def read_triples(
    files: list[Path], language: str, mapping: TypeMapping, notes: list[str], needs_types: bool
) -> Table:
    """A row for each name of each entity, with each of its types that is nearest to a label."""
    triples = pl.concat(part for file in files for part in _triples(file, language))
    role = pl.col("role")
    names = triples.filter(role.is_in(["name", "alias"])).drop_nulls("literal")
    names = names.select("subject", "role", name=pl.col("literal").str.normalize("NFC"))
    links = triples.drop_nulls("node").filter(~pl.col("node").str.contains(_VOCABULARY))
    instances, subclasses = (links.filter(role == kind) for kind in ("instance", "subclass"))
    classes = pl.concat([links["node"], subclasses["subject"]]).unique().implode()
    is_class = pl.col("subject").is_in(classes)
    titles = dict(names.filter(is_class & (role == "name")).select("subject", "name").rows())
    parents = dict(subclasses.group_by("subject").agg("node").rows())
    types = {n: _nearest_known(n, titles, parents, mapping) for n in instances["node"].unique()}
    pairs = [(node, kind) for node, kinds in types.items() for kind in kinds]
    kinds = pl.DataFrame(pairs, {"node": pl.String, "type": pl.String}, orient="row")
    instances = instances.select("#", "subject", "node").join(kinds, "node", maintain_order="left")
    names = names.filter(~is_class | pl.col("subject").is_in(instances["subject"].implode()))
    if nameless := instances.join(names, "subject", "anti")["subject"].n_unique():
        notes.append(f"left out {counted(nameless, 'subject')} without a name in {language!r}.")
    if needs_types and (untyped := len(names.join(instances, "subject", "anti"))):
        notes.append(f"left out {counted(untyped, 'name')} without a type.")
    rows = instances.join(
        names, "subject", "inner" if needs_types else "right", maintain_order="left"
    )
    return Table(rows.select("#", "name", "type", aliases=pl.lit(None, pl.String)), "", "line")


def _triples(path: Path, language: str) -> Iterator[pl.DataFrame]:
    """At least one block of the triples that say something about names or types."""
    tongue = pl.col("language").str.extract(r"^(\w+)")
    role = pl.col("predicate").str.extract(_LOCAL_NAME).replace_strict(_ROLES, default=None)
    place = pl.format("{}, <{}>", pl.lit(str(path)), "subject").alias("#")
    parsed, is_full = _parsed(path), True
    while is_full:
        rows = pl.DataFrame(list(islice(parsed, _BLOCK)), _COLUMNS, orient="row")
        is_full, rows = len(rows) == _BLOCK, rows.with_columns(role=role).drop_nulls("role")
        rows = rows.filter(tongue.is_null() | tongue.is_in([language.lower(), "mul"]))
        yield rows.select(place, "subject", "role", "node", "literal")


def _parsed(path: Path) -> Iterator[tuple[str | None, ...]]:
    from pyoxigraph import Literal, NamedNode, RdfFormat, parse

    with open_text(path) as file:
        try:
            for subject, predicate, value, _ in parse(file, RdfFormat.N_TRIPLES, lenient=True):
                if isinstance(value, Literal):
                    yield subject.value, predicate.value, None, value.value, value.language
                elif isinstance(value, NamedNode):
                    yield subject.value, predicate.value, value.value, None, None
        except SyntaxError as error:
            raise InputError(
                f"{path} is not N-Triples. {error.msg}. Correct it; Turtle must be converted first."
            ) from None


def _nearest_known(
    node: str, titles: dict[str, str], parents: dict[str, list[str]], mapping: TypeMapping
) -> list[str]:
    """Climb `subclass of` to the first classes that are known by IRI, short name or name."""
    level, seen = {node}, set[str]()
    while level:
        known = set()
        for iri in level:
            spellings = [iri, re.split(r"[/#]", iri)[-1], titles.get(iri, iri)]
            known.add(next(filter(mapping.knows, spellings), ""))
        if known - {""}:
            return sorted(known - {""})
        seen |= level
        level = {parent for iri in level for parent in parents.get(iri, ())} - seen
    return [titles.get(node, node)]
