"""Writing a graph: its facts as a table, or all of it as Parquet files, GraphML or RDF."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote
from xml.sax.saxutils import escape

import polars as pl
from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from weaklab import __version__
from weaklab.core.errors import InputError
from weaklab.export.destination import Destination
from weaklab.export.table_file import SUFFIXES, TableFile
from weaklab.graph.contents import Contents
from weaklab.graph.statements import TRIPLE

BASE = "urn:weaklab:"
_RDF_FORMATS = {".ttl": RdfFormat.TURTLE, ".nt": RdfFormat.N_TRIPLES}
_VOCABULARIES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "wl": "urn:weaklab:term/",
}
_GRAPHML_TYPES: dict[Any, str] = {pl.Float64: "double", pl.Int64: "long", pl.Boolean: "boolean"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class GraphFile:
    """Making one checks the name and the destination, so that it fails before any slow work."""

    def __init__(
        self, path: str | os.PathLike[str], inputs: Collection[Path] = (), base: str = BASE
    ) -> None:
        self.path, self._base = Path(path).expanduser().resolve(), base
        self._suffix = Path(path).suffix.lower()
        if self._suffix not in ("", *SUFFIXES, ".graphml", *_RDF_FORMATS):
            raise InputError(
                f"The name {self.path.name!r} does not say a graph's format. End it with .graphml, "
                f"{', '.join([*_RDF_FORMATS, *SUFFIXES])}, or name a folder for Parquet files."
            )
        try:
            NamedNode(f"{base}entity/")
        except (ValueError, TypeError) as error:
            raise InputError(
                f"The base {base!r} is no IRI ({error}). Give one like 'https://example.org/'."
            ) from None
        self._inputs = [source.resolve() for source in inputs]
        self._destination = Destination(self.path, not self._suffix, self._inputs)

    def write(self, contents: Contents) -> None:
        if self._suffix in SUFFIXES:
            TableFile(self.path, self._inputs).write([contents.typed(contents.facts)], "graph")
            return
        destination = self._destination
        with destination.writing():
            if not self._suffix:
                tables = {"entities": contents.entities, "evidence": contents.evidence}
                for name, table in (tables | {"facts": contents.typed(contents.facts)}).items():
                    table.write_parquet(destination.draft(self.path / f"{name}.parquet"))
            else:
                with destination.draft(self.path).open("wb") as file:
                    self._write_text(contents, file)
        destination.keep_record({"weaklab": __version__, "command": "graph"})

    def _write_text(self, contents: Contents, file: IO[bytes]) -> None:
        if self._suffix == ".graphml":
            file.writelines(f"{line}\n".encode() for line in _graphml(contents))
            return
        kinds = ("entity", "relation", "inferred", "type", "fact")
        prefixes = _VOCABULARIES | {kind: f"{self._base}{kind}/" for kind in kinds}
        serialize(_rdf(contents, prefixes), file, _RDF_FORMATS[self._suffix], prefixes=prefixes)


def _graphml(contents: Contents) -> Iterator[str]:
    aliases = pl.when(pl.col("aliases").list.len() > 0).then(pl.col("aliases").list.join("|"))
    nodes, edges = contents.entities.with_columns(aliases), contents.facts
    number = {name: at for at, name in enumerate(nodes["name"])}
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, table in [("node", nodes), ("edge", edges.drop("subject", "object"))]:
        for name, dtype in table.schema.items():
            kind = _GRAPHML_TYPES.get(dtype, "string")
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
    yield '<graph edgedefault="directed">'
    for at, row in enumerate(nodes.iter_rows(named=True)):
        yield f'<node id="n{at}">{_data(row)}</node>'
    for at, row in enumerate(edges.iter_rows(named=True)):
        ends = f'source="n{number[row.pop("subject")]}" target="n{number[row.pop("object")]}"'
        yield f'<edge id="e{at}" {ends}>{_data(row)}</edge>'
    yield "</graph>\n</graphml>"


def _data(row: dict[str, Any]) -> str:
    """XML has no way to spell most control characters, so U+FFFD stands in for them."""
    cells = (
        (key, escape(value, {"\r": "&#13;"}) if isinstance(value, str) else str(value).lower())
        for key, value in row.items()
        if value is not None
    )
    return _NOT_IN_XML.sub("\ufffd", "".join(f'<data key="{k}">{text}</data>' for k, text in cells))


def _rdf(contents: Contents, prefixes: dict[str, str]) -> Iterator[Triple]:
    """An inferred fact has a predicate of its own, so that no query finds one by accident."""

    @cache
    def iri(kind: str, name: str) -> NamedNode:
        # A name of dots would be read as a step up a path.
        plain = quote(name, safe="") if name.strip(".") else "%2E" * len(name)
        return NamedNode(prefixes[kind] + plain)

    def described(node: NamedNode, row: dict[str, Any], *names: str) -> Iterator[Triple]:
        given = (name for name in names if row[name] is not None)
        return (Triple(node, iri("wl", name), Literal(row[name])) for name in given)

    is_a, label = iri("rdf", "type"), iri("rdfs", "label")
    for kind, names in [("type", contents.entities["type"]), ("relation", contents.relations)]:
        for name in names.drop_nulls().unique(maintain_order=True):
            yield Triple(iri(kind, name), label, Literal(name))
    for name in contents.facts.filter("inferred")["relation"].unique(maintain_order=True):
        yield Triple(iri("inferred", name), label, Literal(f"{name} (inferred)"))
    for row in contents.entities.iter_rows(named=True):
        entity = iri("entity", row["name"])
        yield Triple(entity, label, Literal(row["name"]))
        yield from (Triple(entity, iri("skos", "altLabel"), Literal(a)) for a in row["aliases"])
        yield from described(entity, row, "link")
        if row["type"] is not None:
            yield Triple(entity, is_a, iri("type", row["type"]))
    sentences = contents.evidence.group_by(TRIPLE).agg(all=pl.col("sentence").drop_nulls())
    facts = contents.facts.join(sentences, TRIPLE, "left", maintain_order="left")
    for number, row in enumerate(facts.iter_rows(named=True)):
        predicate = iri("inferred" if row["inferred"] else "relation", row["relation"])
        parts = iri("entity", row["subject"]), predicate, iri("entity", row["object"])
        yield Triple(*parts)
        fact = NamedNode(f"{prefixes['fact']}{number}")
        yield Triple(fact, is_a, iri("rdf", "Statement"))
        for role, part in zip(("subject", "predicate", "object"), parts, strict=True):
            yield Triple(fact, iri("rdf", role), part)
        yield from described(fact, row, "probability", "inferred", "rule", "because")
        yield from (Triple(fact, iri("wl", "sentence"), Literal(s)) for s in row["all"] or ())
