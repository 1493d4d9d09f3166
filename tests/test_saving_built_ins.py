"""Every built-in function casts the same votes from the file that `project.save` writes."""

import inspect
import re
from dataclasses import replace

import pandas as pd
import pytest
from chat_server import ChatServer

import weaklab as wl

PEOPLE, CITIES = ["Anna", "Boris", "Carla", "Elif"], ["Oslo", "Rome", "Lima", "Bern"]
DOCUMENTS = [
    {"id": f"d{n}", "text": f"The painter {person} visited {city} and other cities."}
    for n, (person, city) in enumerate(zip(PEOPLE, CITIES, strict=True))
]
NAMES = dict.fromkeys(PEOPLE[:3], "person") | dict.fromkeys(CITIES[:3], "city")
SEEDS = {"person": PEOPLE[:2], "city": CITIES[:2]}
ANNA = {"doc_id": "d0", "start": 12, "end": 16, "label": "P"}
FACT = ("Anna", "P1", "Oslo")


def table(**row):
    return pd.DataFrame([row])


def for_mentions(url):
    return [
        wl.regex(re.compile("oslo", re.IGNORECASE), wl.not_("person")),
        wl.rules(table(name="went", on="left", pattern="VISITED$", label="city"), ignore_case=True),
        wl.token_pattern([{"LOWER": {"IN": ["rome"]}}], "city"),
        wl.kb_lookup(CITIES, label="city"),
        wl.hearst({"cities": "city"}),
        wl.crowd(table(**ANNA, who="w"), labels={"P": "person"}, columns={"worker": "who"}),
        wl.vote_table(table(**ANNA, source="older"), labels={"P": "person"}),
        wl.bootstrap(SEEDS),
        wl.propagate_types(wl.kb_lookup(NAMES), min_share=0.6, unknown=True),
        wl.similar_to(SEEDS, margin=0.05),
        wl.model_votes("en_core_web_sm", {"GPE": "city", "PERSON": None}),
        wl.prompt("{text}?", url=url, model="m", labels={"ham": "city"}, options={"seed": 1}),
    ]


def for_pairs(url):
    group = pd.Series({"phrases": ["visit"], "inverses": ["be visited by"]})
    return [
        wl.regex("^visited$", "saw", order="head_first", tail_type="GPE"),
        wl.kb_facts([FACT], labels={"P1": "saw"}, symmetric="saw"),
        wl.kb_facts([table(head="Elif", relation="saw", tail="Bern")], inverse={"saw": "had"}),
        wl.template("{head} visited {tail:GPE}", "saw"),
        wl.dependency_pattern("<nsubj visit >dobj", "saw", tail_type="GPE"),
        wl.relation_phrases(group, "had", head="object"),
        wl.hearst(label="is_a"),
        wl.bootstrap({"saw": [("Anna", "Oslo"), ("Boris", "Rome")]}),
    ]


@pytest.mark.parametrize(
    ("task", "labels", "functions"),
    [("mentions", "person,city", for_mentions), ("pairs", "saw,had,is_a", for_pairs)],
)
def test_saved_built_ins_vote_as_their_drafts(
    make_project, encoder, parser, monkeypatch, task, labels, functions
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project = make_project(DOCUMENTS, labels=labels, task=task, encoder=encoder, pipeline=parser)
    with ChatServer() as server:
        drafts = [replace(f, name=f"f{n}") for n, f in enumerate(functions(server.url))]
        project.apply(*drafts)
        before = project.votes().to_table()
        project.save()
        fresh = wl.Project(project.folder)
        after = fresh.votes().to_table()
        server.shutdown()
    assert fresh.status().drafts == []
    assert before.source.nunique() >= len(drafts)
    assert sorted(map(tuple, after.values)) == sorted(map(tuple, before.values))


def test_the_lists_above_have_every_built_in():
    used = inspect.getsource(for_mentions) + inspect.getsource(for_pairs)
    makers = [name for name in wl.__all__ if inspect.isfunction(getattr(wl, name))]
    named = {name for name in makers if "name" in inspect.signature(getattr(wl, name)).parameters}
    assert {name for name in named if f"wl.{name}(" not in used} <= {
        "labeling_function",
        "from_snorkel",
    }
