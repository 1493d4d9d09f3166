"""A graph's files, as a SPARQL engine, NetworkX and pandas read them."""

import re
import tempfile
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyoxigraph import Store
from test_graph import statements, triples
from test_graph_inference import FACTS, MISSING, RULE

import weaklab as wl

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "wl": "urn:weaklab:term/",
    **{kind: f"urn:weaklab:{kind}/" for kind in ("entity", "relation", "inferred", "type")},
}


def answers(path, query):
    store = Store()
    store.load(path=path)
    return sorted(
        tuple(term.value for term in row) for row in store.query(query, prefixes=PREFIXES)
    )


@pytest.mark.parametrize("name", ["graph.ttl", "graph.nt"])
def test_sparql_finds_facts_types_probabilities_and_sentences(tmp_path, name):
    wl.Graph(statements()).export(tmp_path / name)
    query = """SELECT ?name ?sentence {
        ?who a type:PER; relation:born_in ?place; rdfs:label ?name .
        ?fact rdf:subject ?who; rdf:object ?place; wl:probability ?p; wl:sentence ?sentence .
        FILTER(?p > 0.8) }"""
    assert answers(tmp_path / name, query) == [
        ("Marie Curie", f"{doc}: Marie Curie and Warsaw") for doc in "ab"
    ]


def test_inferred_facts_are_marked_in_every_format(tmp_path):
    graph = wl.Graph(FACTS).infer()
    for name in ("g.parquet", "g.csv", "g.tsv", "g.jsonl", "g.graphml", "g.ttl", "g"):
        graph.export(tmp_path / name)
    for name in ("g.parquet", "g.csv", "g.tsv", "g.jsonl", "g/facts.parquet"):
        assert triples(wl.Graph(tmp_path / name).facts(inferred=True)) == MISSING
    edges = nx.read_graphml(tmp_path / "g.graphml").edges(data=True)
    assert [edge["rule"] for *_, edge in edges if edge["inferred"]] == [RULE, RULE]
    rdf = tmp_path / "g.ttl"
    assert len(answers(rdf, "SELECT ?who { ?who relation:citizen ?land }")) == 18
    assert len(answers(rdf, "SELECT ?who { ?who inferred:citizen ?land }")) == 2
    assert answers(rdf, "SELECT ?rule { ?fact wl:inferred true; wl:rule ?rule }") == [(RULE,)] * 2
    assert 'stroke-dasharray="4 3"' in graph.neighbourhood("p19")._repr_html_()


names = st.text(min_size=1, max_size=6).map("x{}x".format)


@settings(max_examples=15)
@given(st.lists(st.tuples(names, names, names), min_size=1, max_size=4))
@example([("..", "a> <b", '"; } #'), ("a b", "]]>&\r\n\x01<", "a%20b"), ("=1+1", ".", "-a.")])
def test_any_name_survives(facts):
    graph = wl.Graph(facts)
    stated = sorted(triples(graph.facts()))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        query = """SELECT ?a ?b ?c { ?s ?p ?o . ?s rdfs:label ?a . ?p rdfs:label ?b .
            ?o rdfs:label ?c }"""
        for file, base in [("g.ttl", "https://example.org/a/"), ("g.nt", "urn:x:")]:
            graph.export(folder / file, base=base)
            assert answers(folder / file, query) == stated
        graph.export(folder / "g.graphml")
        read = nx.read_graphml(folder / "g.graphml", force_multigraph=True)
    label = dict(read.nodes(data="name"))
    control = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
    assert sorted((label[a], r, label[b]) for a, b, r in read.edges(data="relation")) == sorted(
        tuple(control.sub("\ufffd", part) for part in fact) for fact in stated
    )


def test_an_empty_graph_answers_and_exports(tmp_path):
    graph = wl.Graph(statements([])).infer()
    assert repr(graph) == "Graph(0 entities, 0 facts)"
    assert graph.facts().empty and graph.entities().empty and graph.rules().empty
    for name in ("g.ttl", "g.graphml", "g"):
        graph.export(tmp_path / name)
    assert answers(tmp_path / "g.ttl", "SELECT ?s { ?s ?p ?o }") == []
    assert not len(nx.read_graphml(tmp_path / "g.graphml"))
    assert "aliases" in pd.read_parquet(tmp_path / "g" / "entities.parquet")


def test_an_export_replaces_only_an_earlier_one(tmp_path):
    graph = wl.Graph(FACTS)
    for name in ("g.ttl", "g.ttl", "g", "g"):
        graph.export(tmp_path / name)
    (tmp_path / "g.ttl").write_text("# mine")
    with pytest.raises(wl.WeaklabError, match="in the way"):
        graph.export(tmp_path / "g.ttl")
    with pytest.raises(wl.WeaklabError, match="is no IRI"):
        graph.export(tmp_path / "h.ttl", base="my site")
    assert (tmp_path / "g.ttl").read_text() == "# mine"


def test_a_folder_reads_back_whole(tmp_path):
    kb = pd.DataFrame({"name": ["Warsaw"], "type": ["LOC"]})
    graph = wl.Graph(statements(), FACTS, kb=kb).infer()
    graph.export(tmp_path / "g")
    back = wl.Graph(tmp_path / "g")
    for table in ("entities", "facts", "evidence"):
        pd.testing.assert_frame_equal(getattr(back, table)(), getattr(graph, table)())
    more = statements([("e", "Marie Curie", "PER", "sibling", "Bronia", "PER", 0.9)])
    assert len(wl.Graph(tmp_path / "g", more).facts(subject="Curie")) == 3
    with pytest.raises(wl.WeaklabError, match="part of the input"):
        back.export(tmp_path / "g")
    with pytest.raises(wl.WeaklabError, match="exported as a folder"):
        wl.Graph(tmp_path / "g.ttl")
    (tmp_path / "g" / "entities.parquet").write_text("name")
    with pytest.raises(wl.WeaklabError, match="Export the graph again"):
        wl.Graph(tmp_path / "g")
