"""Building a graph, asking it questions, and giving its entities back to the labels."""

import json

import pandas as pd
import pytest
from marked_pairs import RELATIONS, document
from typer.testing import CliRunner

import weaklab as wl
from weaklab.cli import app

COLUMNS = ["doc_id", "subject", "subject_type", "relation", "object", "object_type", "probability"]
STATED = [
    ("a", "Marie Curie", "PER", "born_in", "Warsaw", "LOC", 0.6),
    ("a", "Curie", "PER", "works_for", "Radium Institute", "ORG", 0.8),
    ("b", "Marie Curie", "PER", "born_in", "Warsaw", "LOC", 0.9),
    ("c", "Washington", "PER", "born_in", "Virginia", "LOC", 0.7),
    ("d", "Seattle", "LOC", "located_in", "Washington", "LOC", 0.3),
]


def statements(rows=STATED):
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(sentence=table.doc_id + ": " + table.subject + " and " + table.object)


def triples(table):
    return list(table[["subject", "relation", "object"]].itertuples(index=False, name=None))


def test_a_fact_joins_entities_and_is_as_likely_as_its_best_sentence():
    graph = wl.Graph(statements())
    facts = graph.facts("curie")
    assert triples(facts) == [
        ("Marie Curie", "born_in", "Warsaw"),
        ("Marie Curie", "works_for", "Radium Institute"),
    ]
    assert list(facts.probability) == [0.9, 0.8] and list(facts.sentences) == [2, 1]
    assert facts.sentence[0] == "b: Marie Curie and Warsaw" and not facts.inferred.any()
    assert list(graph.evidence(object="Warsaw").doc_id) == ["b", "a"]
    assert list(graph.entities("Curie").aliases[0]) == ["Curie"]


def test_queries_by_each_part_and_by_type():
    graph = wl.Graph(statements())
    assert len(graph.facts(relation="Born in")) == 2
    assert list(graph.facts(type="org").object) == ["Radium Institute"]
    assert list(graph.facts(subject_type="LOC").subject) == ["Seattle"]
    assert len(graph.facts(subject_type="PER", object_type="LOC|ORG")) == 3
    assert set(graph.entities(type="PER").name) == {"Marie Curie", "Washington (PER)"}
    assert len(wl.Graph(statements(), min_probability=0.75).evidence()) == 2


def test_namesakes_stay_apart():
    graph = wl.Graph(statements(), [("Washington (LOC)", "is", "a test")])
    assert graph.entities().name.is_unique and len(graph.entities("Washington")) == 2
    assert len(graph.facts("Washington (LOC)")) == 1
    with pytest.raises(wl.WeaklabError, match="could be"):
        graph.neighbourhood("Washington")


def test_an_unknown_name_finds_nothing_and_says_so(caplog):
    graph = wl.Graph(statements())
    assert graph.facts("Warsw").empty and "Did you mean 'Warsaw'" in caplog.text
    with pytest.raises(wl.WeaklabError, match="Did you mean 'Warsaw'"):
        graph.neighbourhood("Warsw")


def test_a_tables_names_are_kept_as_written_and_joined_by_the_texts():
    table = [("Warsaw", "located_in", "Poland"), ("q1", "is", "Q1")]
    known = pd.DataFrame({"name": ["The Radium Institute"]})
    graph = wl.Graph(statements(), table, kb=known)
    assert len(graph.neighbourhood("Warsaw")) == 2
    assert triples(graph.facts("q1")) == [("q1", "is", "Q1")] and graph.facts("Q1").empty
    assert list(graph.entities().dropna(subset="link").name) == ["The Radium Institute"]


def test_open_triples_lose_pronouns_and_doubts_and_keep_descriptions_in_their_document():
    rows = [
        ("a", "The song", None, "was written by", "Ann Lee", "PERSON", 0.9),
        ("b", "The song", None, "was written by", "Bo Dahl", "PERSON", 0.9),
        ("b", "He", "PRONOUN", "was written by", "Bo Dahl", "PERSON", 0.9),
        ("b", "Help", None, "was written by", "Bo Dahl", "PERSON", 0.9),
    ]
    table = statements(rows).assign(phrase="be write by", asserted=[True, True, True, False])
    assert triples(wl.Graph(table).facts()) == [
        ("The song (a)", "be write by", "Ann Lee"),
        ("The song (b)", "be write by", "Bo Dahl"),
    ]


def test_a_table_reads_the_same_as_people_save_it(tmp_path):
    path = tmp_path / "facts.csv"
    path.write_text("Our facts\n\nHead;Predicate;Tail;Probability\nNA;in;007;0,5\n;;;\n", "utf-16")
    facts = wl.Graph(path).facts()
    assert triples(facts) == [("NA", "in", "007")] and facts.probability[0] == 0.5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"a": [1], "b": [2]}), "no column called 'subject'"),
        (statements().assign(probability=80), "row 0: probability is '80'"),
        (statements().assign(probability="nan"), "probability is 'nan'"),
        (statements().assign(inferred="perhaps"), "true or false"),
        ([("a", "b", "c"), ("a", "b", None)], "row 1 has no object"),
        ([("a", "b")], "is no fact"),
        ("absent.csv", "no file"),
        (3, "Expected a path or a DataFrame"),
    ],
)
def test_bad_sources_are_named(source, message):
    with pytest.raises(wl.WeaklabError, match=message):
        wl.Graph(source)


def test_the_drawing_keeps_names_as_text_and_counts_what_it_leaves_out():
    name = "<script>&"
    facts = [(name, "<i>", f"n{n}") for n in range(25)] + [("in", "r", name), (name, "r", name)]
    page = wl.Graph(facts).neighbourhood(name)._repr_html_()
    picture = page[page.index("<svg") : page.index("</svg>")]
    assert "&lt;script&gt;&amp;" in picture and "<script>" not in picture and "<i>" not in picture
    assert "Showing 21 of 27 facts" in page


@pytest.fixture
def pairs(make_project):
    documents = [
        document("a", "[Ann Lee|PER] works for [Acme|ORG]. [Lee|PER] founded [Bolt|ORG]."),
        document("b", "[Bo Dahl|PER] works for [Acme|ORG]. [Bo Dahl|PER] saw [Bolt|ORG]."),
    ]
    functions = (
        'works = wl.template("{head} works for {tail}", "works_for")\n'
        'founded = wl.template("{head} founded {tail}", "founded")'
    )
    project = make_project(documents, functions, RELATIONS, task="pairs", label_model="majority")
    project.apply()
    project.fit()
    return project


def test_a_projects_graph_has_its_labels_and_their_sentences(pairs):
    (pairs.folder / "more.csv").write_text("head,relation,tail\nBolt,part_of,Acme\n")
    graph = pairs.graph("more.csv")
    assert set(triples(graph.facts())) == {
        ("Ann Lee", "works_for", "Acme"),
        ("Ann Lee", "founded", "Bolt"),
        ("Bo Dahl", "works_for", "Acme"),
        ("Bolt", "part_of", "Acme"),
    }
    evidence = graph.evidence(relation="founded").iloc[0]
    assert (evidence.sentence, evidence.subject_start) == ("Lee founded Bolt.", 24)
    assert triples(wl.Graph(pairs.labels()).facts()) == triples(pairs.graph().facts())


def test_entities_share_their_votes_once(make_project):
    documents = [
        document("a", "Senator [Ann Lee] spoke."),
        document("b", "[Ann Lee] met [Bo Dahl], and [Lee] left."),
        document("c", "Senator [Oslo] is rare in [Oslo], [Oslo] and [Oslo]."),
    ]
    functions = 'senator = wl.regex("Senator$", "/person/politician", on="left")'
    project = make_project(documents, functions, label_model="majority")
    project.apply()
    shared = project.entity_votes()
    assert list(shared.text) == ["Ann Lee", "Lee"] and set(shared.doc_id) == {"b"}
    project.apply(wl.vote_table(shared, name="entities"))
    project.fit()
    assert project.entity_votes().equals(shared)
    entities = project.graph().entities()
    assert entities[["name", "type", "mentions"]].values.tolist() == [
        ["Ann Lee", "/person/politician", 3],
        ["Oslo", "/person/politician", 1],
    ]


def test_votes_of_test_documents_stay_there(make_project):
    functions = 'senator = wl.regex("Senator$", "/person/politician", on="left")'
    project = make_project([document("a", "[Ann Lee] met Senator [Bo Dahl].")], functions)
    project.ingest([document("t", "Senator [Ann Lee] met [Bo Dahl].")], split="test")
    project.apply()
    assert project.entity_votes()[["doc_id", "text"]].values.tolist() == [["t", "Bo Dahl"]]


def test_projects_of_other_tasks_are_refused(make_project, pairs):
    with pytest.raises(wl.WeaklabError, match="whole texts"):
        make_project(["Hello."], task="texts").graph()
    with pytest.raises(wl.WeaklabError, match="labels pairs"):
        pairs.entity_votes()


def graph_command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_the_command_queries_and_writes(pairs, tmp_path):
    command = ["-C", pairs.folder, "graph"]
    found = json.loads(graph_command(*command, "--object", "acme", "--json"))
    assert {row["subject"] for row in found} == {"Ann Lee", "Bo Dahl"}
    assert graph_command(*command, "--show", "evidence", "-n", 1).count("Acme.") == 1
    assert "4 entities, 3 facts" in graph_command(*command, "-o", tmp_path / "graph.csv")
    graph_command(*command, "--show", "entities", "--type", "PER", "-o", tmp_path / "people.csv")
    assert "Lee" in set(pd.read_csv(tmp_path / "people.csv").aliases)
    for show in ("facts", "evidence", "entities"):
        assert "Ann Lee" in graph_command("graph", tmp_path / "graph.csv", "--show", show)
    for words, message in [
        (["--subject", "Acme", "-o", tmp_path / "a.ttl"], "whole graph"),
        (["--method", "transe"], "does not apply"),
        (["-o", tmp_path / "graph.csv"], "part of the input"),
        (["-o", tmp_path / "graph.owl"], "does not say"),
    ]:
        with pytest.raises(wl.WeaklabError, match=message):
            graph_command("graph", tmp_path / "graph.csv", *words)


def test_a_name_in_an_unrelated_pair_resolves_others_and_is_no_entity(make_project):
    marked = "[Ann Lee|PER] met [Bo|PER]. [Lee|PER] founded [Bolt|ORG]."
    founded = 'founded = wl.template("{head} founded {tail}", "founded")'
    options = {"task": "pairs", "label_model": "majority"}
    project = make_project([document("a", marked)], founded, RELATIONS, **options)
    project.apply()
    project.fit()
    for graph in (project.graph(), wl.Graph(project.labels())):
        assert triples(graph.facts()) == [("Ann Lee", "founded", "Bolt")]
        assert graph.entities().name.tolist() == ["Ann Lee", "Bolt"]
    assert "no such facts" in graph_command("-C", project.folder, "graph", "--subject", "Bolt")


def test_two_spellings_of_one_name_state_nothing():
    rows = [("a", "Acme Corp", "ORG", "part_of", "Acme", "ORG", 0.9)]
    graph = wl.Graph(statements(rows), [("Narcissus", "loves", "Narcissus")])
    assert triples(graph.facts()) == [("Narcissus", "loves", "Narcissus")]


def test_a_name_alone_in_its_sentence_resolves_others(pairs):
    pairs.ingest([document("c", "[Cy Moe|PER] left. [Moe|PER] founded [Oak|ORG].")])
    assert pairs.graph().facts(object="Oak").subject.tolist() == ["Cy Moe"]


def test_a_phrase_is_not_the_names_that_it_holds():
    rows = [
        ("a", "Reports", None, "say", "Miller may leave Manchester United", None, 0.9),
        ("a", "Liam Miller", "PER", "win", "the Miller fight", None, 0.9),
        ("a", "Miller", "PER", "join", "Manchester United", "ORG", 0.9),
        ("b", "barack obama", "PER", "say", "hello", None, 0.9),
        ("b", "obama", "PER", "join", "Congress", "ORG", 0.9),
    ]
    graph = wl.Graph(statements(rows))
    assert triples(graph.facts(relation="join")) == [
        ("Liam Miller", "join", "Manchester United"),
        ("barack obama", "join", "Congress"),
    ]
    assert len(graph.entities()) == 8
