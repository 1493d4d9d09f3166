"""Rules and embeddings against planted regularities, and against counting by brute force."""

import json
import re
from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from marked_pairs import document, named
from test_graph import graph_command, triples

import weaklab as wl

FACTS = [
    *((f"p{n}", "born_in", f"city{n % 4}") for n in range(20)),
    *((f"city{n}", "in", f"land{n % 2}") for n in range(4)),
    *((f"p{n}", "citizen", f"land{n % 2}") for n in range(18)),
]
MISSING = [("p18", "citizen", "land0"), ("p19", "citizen", "land1")]
RULE = "citizen(X, Y) <= born_in(X, A), in(A, Y)"
ATOM = re.compile(r"(\w+)\((\S+), (\S+)\)")


@pytest.fixture(scope="module")
def graph():
    return wl.Graph(FACTS)


def test_a_planted_rule_fills_the_gaps_and_gives_its_reasons(graph):
    best = graph.rules("citizen").iloc[0]
    assert (best.rule, best.support, best.confidence) == (RULE, 18, pytest.approx(18 / 23))
    inferred = graph.infer().facts(inferred=True)
    assert triples(inferred) == MISSING and set(inferred.rule) == {RULE}
    assert inferred.because[0] == "born_in(p18, city2); in(city2, land0)"
    assert len(graph.facts()) == len(FACTS)


def test_nobody_gets_a_second_birthplace(graph):
    assert graph.rules("born_in").confidence[0] > 0.4
    assert graph.infer(0.1).facts(relation="born_in", inferred=True).empty


def test_doubtful_premises_make_a_doubtful_conclusion():
    table = pd.DataFrame(FACTS, columns=["head", "relation", "tail"])
    table["probability"] = [0.6 if fact[0] == "p19" else 1 for fact in FACTS]
    inferred = wl.Graph(table).infer().facts(inferred=True)
    assert list(inferred.probability) == pytest.approx([18 / 23, 0.6 * 18 / 23])


def test_a_rule_can_name_entities():
    facts = [(f"p{n}", "citizen", "France") for n in range(20)]
    facts += [(f"p{n}", "speaks", "French") for n in range(19)]
    rules = set(wl.Graph(facts).rules("speaks").rule)
    assert 'speaks(X, "French") <= citizen(X, "France")' in rules


@pytest.mark.parametrize("method", ["rules", "transe", "rescal"])
def test_each_method_predicts_either_end(graph, method):
    for query in [{"subject": "p19"}, {"object": "land1"}]:
        found = graph.predict(relation="citizen", method=method, n=None, **query)
        assert triples(found)[0] == MISSING[1] and not {*triples(found)} & {*FACTS}
        assert found.inferred.all() and found.score.is_monotonic_decreasing
        assert "inferred" in found._repr_html_().partition("<tbody>")[2]


def test_a_cycle_ends_and_nothing_is_built_on_a_guess(tmp_path):
    ring = [(f"n{n}", "next", f"n{(n + 1) % 12}") for n in range(12)]
    skips = [(f"n{n}", "next", f"n{(n + 2) % 12}") for n in range(11)]
    once = wl.Graph([*ring, *skips, ("n0", "next", "n0")]).infer(0.1)
    assert ("n11", "next", "n1") in triples(once.facts(inferred=True))
    once.export(tmp_path / "once.parquet")
    for twice in (once.infer(0.1), wl.Graph(tmp_path / "once.parquet").infer(0.1)):
        assert twice.facts().equals(once.facts())


names = st.sampled_from("abcde")


@settings(max_examples=40)
@given(st.lists(st.tuples(names, st.sampled_from("rs"), names), max_size=16))
def test_supports_and_reasons_are_true_of_any_graph(facts):
    graph, facts = wl.Graph(facts), set(facts)
    for rule in graph.rules(n=None).itertuples():
        head, *body = ATOM.findall(rule.rule)
        if '"' in rule.rule:
            continue
        bindings = (dict(zip("XYAB", chosen, strict=True)) for chosen in permutations("abcde", 4))
        ends = {
            (x["X"], x["Y"]) for x in bindings if all((x[a], r, x[b]) in facts for r, a, b in body)
        }
        assert rule.support == sum((x, head[0], y) in facts for x, y in ends)
        assert rule.confidence == pytest.approx(rule.support / (len(ends) + 3))
    for fact in graph.infer(0).facts(inferred=True).itertuples():
        premises = [(a, r, b) for r, a, b in ATOM.findall(fact.because)]
        assert {*premises} <= facts and len(premises) == len(ATOM.findall(fact.rule)) - 1
        assert (fact.subject, fact.relation, fact.object) not in facts


def test_bad_questions_are_named(graph):
    for ask, message in [
        (lambda: graph.predict("p1", "citizen", "land0"), "either its subject or its object"),
        (lambda: graph.predict("p1", "citisen"), "Did you mean 'citizen'"),
        (lambda: graph.predict("p1", "citizen", method="magic"), "rules, transe, rescal"),
        (lambda: graph.rules(n=-1), "n cannot be -1"),
        (lambda: graph.infer(40), "from 0 to 1"),
        (lambda: wl.Graph().predict("p1", "citizen"), "none at all"),
        (
            lambda: wl.Graph([("a", n, "b") for n in range(2001)]).predict("a", 0, method="rescal"),
            "at most 2,000 relations",
        ),
    ]:
        with pytest.raises(wl.WeaklabError, match=message):
            ask()


def test_the_command_marks_what_it_infers(graph, tmp_path):
    graph.export(tmp_path / "facts.csv")
    command = ["graph", tmp_path / "facts.csv", "--relation", "citizen"]
    assert "inferred from" in graph_command(*command, "--subject", "p19", "--infer", 0.5)
    assert "Showing 20 of 42 rows" in graph_command(*command[:2])
    assert "citizen(X, Y)" in graph_command(*command, "--show", "rules")
    asked = [*command, "--subject", "p19", "--show", "predictions"]
    assert [row["inferred"] for row in json.loads(graph_command(*asked, "--json"))] == [True]


def test_inferred_facts_extend_a_table_of_facts(graph, make_project):
    documents = [document("a", "[p19] left [land1] for [land0].")]
    project = make_project(documents, labels=["born_in", "in", "citizen"], task="pairs")
    project.apply(wl.kb_facts(graph.infer().facts(), name="kb"))
    votes = project.votes().to_table()
    assert named(votes[votes.source == "kb"], documents, "label") == [("p19", "land1", "citizen")]
