"""What votes on pairs."""

import json

import pandas as pd
import pytest
from marked_pairs import KEY, RELATIONS, document, named

import weaklab as wl

DOCUMENTS = [
    document("a", "Today [Ann Lee|PER] , CEO of [Acme|ORG] , met [Bob|PER] ."),
    document("b", "[Zeta|ORG] 's founder [Cy|PER] was born on [June 20 , 1962|TIME] ."),
]


@pytest.fixture
def votes(make_project):
    def cast(*functions, documents=DOCUMENTS, columns=("label",), **options):
        project = make_project(documents, labels=RELATIONS, task="pairs", **options)
        project.apply(*functions)
        return named(project.votes().to_table(), documents, *columns)

    return cast


def stated(found):
    return sorted(vote for vote in found if vote[-1] != "NONE")


def test_a_python_function_sees_the_pair(votes):
    seen = {}

    @wl.labeling_function
    def chief(pair):
        seen[pair.head.text, pair.tail.text] = pair
        return "works_for" if pair.head_first and pair.between == ", CEO of" else None

    assert votes(chief) == [("Ann Lee", "Acme", "works_for")]
    pair = seen["Acme", "Ann Lee"]
    assert (pair.head_first, pair.between_tokens) == (False, [",", "CEO", "of"])
    assert (pair.head.type, pair.tail.left(1), pair.doc.id) == ("ORG", "Today", "a")
    assert pair.sentence == DOCUMENTS[0]["text"]
    with pytest.raises(wl.WeaklabError, match="en_core_web_sm"):
        _ = pair.path


def test_a_batch_function_gets_a_row_a_pair(votes):
    @wl.labeling_function(batch=True)
    def founder(frame):
        fits = (frame.between == "'s founder") & (frame.head_type == "PER") & ~frame.head_first
        return fits.map({True: "founded"})

    assert votes(founder) == [("Cy", "Zeta", "founded")]


def test_a_failure_names_both_arguments(votes):
    with pytest.raises(wl.WeaklabError, match=r"'Ann Lee' and 'Acme' \(document 'a', 6-13 and"):
        votes(wl.labeling_function(lambda pair: 1 / 0, name="broken"))


def test_patterns_have_an_order_and_types(votes):
    both_ways = [("Ann Lee", "Acme", "works_for"), ("Acme", "Ann Lee", "works_for")]
    assert votes(wl.regex("^, CEO of$", "works_for")) == both_ways
    assert votes(wl.regex("CEO of$", "works_for", order="tail_first")) == both_ways[1:]
    assert (
        votes(wl.regex("CEO", "works_for", head_type="per", tail_type="TIME|ORG")) == both_ways[:1]
    )
    assert votes(wl.regex("1962", "born_on", on="tail", head_type="PER")) == [
        ("Cy", "June 20 , 1962", "born_on")
    ]


RULES = "Name;On;Pattern;Label;Order;Head type;Tail type\nceo;between;CEO of$;works_for;{};{};\n"


def test_a_table_of_rules(votes, tmp_path):
    (path := tmp_path / "rules.csv").write_text(RULES.format("Head first", "PER"))
    assert votes(wl.rules(path)) == [("Ann Lee", "Acme", "works_for")]


@pytest.mark.parametrize(
    ("order", "kind", "message"),
    [("first", "PER", "order cannot be 'first'"), ("", "PERS", "'PERS', which no mention has")],
)
def test_a_faulty_rule_names_its_line(votes, tmp_path, order, kind, message):
    (path := tmp_path / "rules.csv").write_text(RULES.format(order, kind))
    with pytest.raises(wl.WeaklabError, match=rf"rules\.csv, line 2: .*{message}"):
        votes(wl.rules(path))


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("{head:PER}, ceo of {tail:ORG}", [("Ann Lee", "Acme")]),
        ("{tail}’s founder {head}", [("Cy", "Zeta")]),
        ("Today {head} ... of {tail}, met", [("Ann Lee", "Acme")]),
        ("{head:PER} ... met {tail}", [("Ann Lee", "Bob")]),
        ("{head} ... et {tail}", []),
        ("day {head}, CEO of {tail}", []),
        ("{head}, CEO of {tail}, me", []),
        ("{head:ORG}, CEO of {tail}", []),
        ("{head} .* {tail}", []),
    ],
)
def test_templates(votes, wording, expected):
    assert votes(wl.template(wording, "works_for"), columns=()) == expected


def test_a_template_needs_both_holes():
    with pytest.raises(wl.WeaklabError, match="once each"):
        wl.template("{head}, CEO of {head}", "works_for")


def test_dependency_patterns(votes, parser):
    documents = [
        document("a", "[Ann Lee] founded the small company [Acme] in [Oslo]."),
        document("b", "[Bob], who is tall, later established [Zeta]."),
    ]
    tree = [
        {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"LEMMA": "establish"}},
        *(
            {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": role, "RIGHT_ATTRS": {"DEP": arc}}
            for role, arc in [("head", "nsubj"), ("tail", "dobj")]
        ),
    ]
    found = votes(
        wl.dependency_pattern("<nsubj found|establish >dobj", "founded", name="path"),
        wl.dependency_pattern("<dobj * >*", "part_of", name="any"),
        wl.dependency_pattern(tree, "founded", name="tree"),
        wl.labeling_function(
            lambda p: (p.path == "<dobj establish >nsubj" and "is_a") or None, name="py"
        ),
        documents=documents,
        columns=["source"],
        pipeline=parser,
    )
    assert {("Bob", "Zeta", "path"), ("Zeta", "Bob", "any")} <= set(found)
    assert [vote for vote in found if vote[2] in ("tree", "py")] == [
        ("Bob", "Zeta", "tree"),
        ("Zeta", "Bob", "py"),
    ]


def test_hearst_patterns_say_what_a_thing_is(votes):
    text = "We saw cities such as Oslo and Bergen. They met Ann, a surgeon, near other rivers."
    options = {"documents": [{"id": "a", "text": text}]}
    cities = [("Oslo", "cities", "is_a"), ("Bergen", "cities", "is_a")]
    assert votes(wl.hearst({"city": "is_a"}, name="nouns"), **options) == cities
    assert votes(wl.hearst(label="is_a", name="all"), **options) == [
        *cities,
        ("Ann", "surgeon", "is_a"),
    ]


def facts(*rows, **options):
    columns = ["head", "relation", "tail", "head_type"][: len(rows[0])]
    return wl.kb_facts(pd.DataFrame(rows, columns=columns), name="kb", **options)


def test_facts_vote_for_listed_pairs_and_against_the_others(votes):
    kb = facts(
        ("ann lee", "works_for", "The Acme"),
        ("Ann Lee", "Founded", "Acme"),
        ("Cy", "born_on", "1962-06-20"),
    )
    found = votes(kb, columns=["source", "label"])
    assert stated(found) == [
        ("Ann Lee", "Acme", "kb", "all_of(founded|works_for)"),
        ("Cy", "June 20 , 1962", "kb", "born_on"),
    ]
    assert [vote[2] for vote in found].count("kb:unlisted") == 10 == len(found) - 2


def test_symmetric_and_inverse_relations(votes):
    rows = ("Bob", "sibling", "Ann Lee"), ("Zeta", "has_part", "Cy")
    assert stated(votes(facts(*rows, symmetric="sibling", inverse={"part_of": "has_part"}))) == [
        ("Ann Lee", "Bob", "sibling"),
        ("Bob", "Ann Lee", "sibling"),
        ("Cy", "Zeta", "part_of"),
        ("Zeta", "Cy", "has_part"),
    ]


def test_a_fact_holds_for_its_types_and_its_mapped_relations(votes):
    rows = [("Cy", "P112", "Zeta", "PER"), ("Bob", "P112", "Acme", "ORG"), ("Cy", "P9", "Zeta", "")]
    assert stated(votes(facts(*rows, labels={"P112": "founded"}))) == [("Cy", "Zeta", "founded")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Cy\tfound\tZeta\t", "relation 'found'.*founded"),
        ("Cy\tfounded\tZeta\tDOG", "head_type 'DOG'"),
    ],
)
def test_a_faulty_fact_names_its_line(votes, tmp_path, row, message):
    (path := tmp_path / "facts.tsv").write_text(f"head\trelation\ttail\thead_type\n\n{row}\n")
    with pytest.raises(wl.WeaklabError, match=rf"facts\.tsv, line 3 has the {message}"):
        votes(wl.kb_facts(path))


def test_an_edited_table_of_facts_changes_both_kinds_of_vote(make_project):
    project = make_project(DOCUMENTS, 'kb = wl.kb_facts("facts.csv")', RELATIONS, task="pairs")
    for name in ("Bob", "Ann Lee"):
        (project.folder / "facts.csv").write_text(f"subject,predicate,object\n{name},founded,Acme")
        project.apply()
        found = named(project.votes().to_table(), DOCUMENTS, "label")
        assert (stated(found), len(found)) == ([(name, "Acme", "founded")], 12)


def test_drafts_can_be_saved(make_project):
    project = make_project(DOCUMENTS, labels=RELATIONS, task="pairs")
    drafts = [
        facts(("Bob", "sibling", "Ann Lee"), symmetric="sibling"),
        wl.template("{head:PER}, CEO of {tail}", "works_for", name="ceo"),
        wl.regex("founder$", "founded", order="tail_first", head_type="PER", name="founder"),
    ]
    project.apply(*drafts)
    before = project.votes().to_table()
    project.save(*drafts)
    reopened = wl.Project(project.folder)
    reopened.apply()
    assert sorted(reopened.votes().to_table().values.tolist()) == sorted(before.values.tolist())


@pytest.mark.parametrize(
    ("function", "task", "message"),
    [
        (wl.kb_lookup({"Acme": "is_a"}, name="f"), "pairs", "Use wl.kb_facts"),
        (wl.kb_facts("facts.tsv", name="f"), "mentions", "--task pairs"),
        (wl.regex("a", "is_a", on="between", name="f"), "mentions", "have only text, left"),
        (wl.regex("a", "is_a", order="head_first", name="f"), "texts", "only the pairs task"),
    ],
)
def test_a_function_of_another_task_says_so(make_project, function, task, message):
    with pytest.raises(wl.WeaklabError, match=message):
        make_project(DOCUMENTS, labels=RELATIONS, task=task).apply(function)


TEXT = "🙂 Ann runs acme with Bob."
RAW = {"documents": [{"id": "a", "text": TEXT}], "columns": ["source", "label"]}


def test_a_crowd_table_proposes_pairs(votes):
    answers = pd.DataFrame(
        [("a", 2, 5, 11, 15, "w", "works_for")], columns=[*KEY, "worker", "label"]
    )
    assert votes(wl.crowd(answers, name="c"), **RAW) == [("Ann", "acme", "w", "works_for")]
    assert ("Ann", "Bob", "w", "NONE") in votes(wl.crowd(answers, complete=True, name="c"), **RAW)
    answers["tail_end"] = 11
    with pytest.raises(wl.WeaklabError, match="2-5 or 11-11, which is empty"):
        votes(wl.crowd(answers, name="c"), **RAW)


def _region(id, start, end, text):
    return {"id": id, "value": {"start": start, "end": end, "text": text, "labels": ["NAME"]}}


_LINK = {
    "type": "relation",
    "from_id": "y",
    "to_id": "x",
    "direction": "left",
    "labels": ["founded"],
}
TOOLS = {
    "label studio": {
        "data": {"text": TEXT},
        "annotations": [
            {
                "completed_by": "w",
                "result": [_region("x", 3, 6, "Ann"), _region("y", 12, 16, "acme"), _LINK],
            }
        ],
    },
    "prodigy": {
        "text": TEXT,
        "answer": "accept",
        "relations": [
            {"head_span": {"start": 2, "end": 5}, "child_span": {"start": 11, "end": 15}}
            | {"label": "founded"}
        ],
    },
    "doccano": {
        "text": TEXT,
        "entities": [
            {"id": 7, "label": "PER", "start_offset": 2, "end_offset": 5},
            {"id": 9, "label": "ORG", "start_offset": 11, "end_offset": 15},
        ],
        "relations": [{"from_id": 7, "to_id": 9, "type": "founded"}],
    },
}


@pytest.mark.parametrize("tool", TOOLS)
def test_relations_drawn_in_a_tool(votes, tmp_path, tool):
    (path := tmp_path / "w.jsonl").write_text(json.dumps(TOOLS[tool]))
    assert votes(wl.crowd(path), **RAW) == [
        ("Ann", "acme", "w", "founded"),
        ("Ann", "Bob", "w", "NONE"),
        ("Bob", "Ann", "w", "NONE"),
    ]


def test_a_platform_asks_about_one_pair(votes, tmp_path):
    header = ["WorkerId", *(f"Input.{name}" for name in KEY), "Answer.label"]
    (path := tmp_path / "batch.csv").write_text(f"{','.join(header)}\nw,a,2,5,21,24,sibling\n")
    assert votes(wl.crowd(path), **RAW) == [("Ann", "Bob", "w", "sibling")]
