"""Types that flow from a dictionary's names to other mentions."""

import pytest

import weaklab as wl

PEOPLE = ["Anna", "Boris", "Carla", "Dmitri", "Elif", "Farid", "Greta", "Hugo"]
CITIES = ["Oslo", "Rome", "Lima", "Bern", "Riga", "Kyiv", "Quito", "Accra"]
KB = dict.fromkeys(PEOPLE, "/person/artist") | dict.fromkeys(CITIES, "/location/city")
TEXTS = [f"The painter {name} said so." for name in PEOPLE]
TEXTS += [f"They flew to {name} by night." for name in CITIES]


def votes_on(project, *texts):
    project.ingest([{"id": text, "text": text} for text in texts], split="test")
    table = project.votes().to_table().query("source == 'flow'")
    votes = dict(zip(table.doc_id, table.label, strict=True))
    return [votes.get(text) for text in texts]


def test_types_flow_to_unknown_names_and_to_each_use_of_an_ambiguous_one(make_project):
    kb = KB | {"Paris": wl.one_of("/person/artist", "/location/city")}
    project = make_project(TEXTS, f"flow = wl.propagate_types({kb!r})")
    project.apply()
    assert votes_on(
        project,
        "The painter Zed said so.",
        "They flew to Zed by night.",
        "The painter Paris said so.",
        "They flew to Paris by night.",
        "Nobody knows Zed well.",
        "The painter Oslo said so.",
    ) == [*["/person/artist", "/location/city"] * 2, None, None]


def test_types_flow_on_through_names_that_the_dictionary_lacks(make_project):
    others = [f"{first}{last}" for first in ("Zo", "Xa", "Vu", "Wi", "Ju") for last in "bcdfgkpt"]
    onward = [f"We toured {name} on foot." for name in others]
    project = make_project(TEXTS + onward, f"flow = wl.propagate_types({KB!r})")
    project.apply()
    assert votes_on(project, "We toured Ulm on foot.") == [None]
    project.ingest([f"They flew to {name} by night." for name in others])
    assert votes_on(project, "We toured Ayr on foot.") == ["/location/city"]


def test_it_votes_for_the_parent_of_labels_that_it_cannot_tell_apart(make_project):
    kb = KB | dict.fromkeys(PEOPLE[::2], "/person/politician")
    project = make_project(TEXTS, f"flow = wl.propagate_types({kb!r})")
    project.apply()
    assert votes_on(project, "The painter Zed said so.") == ["/person"]


def test_with_an_encoder_unknown_names_are_typed_only_on_request(make_project, encoder):
    project = make_project(TEXTS, encoder=encoder)
    assert "unknown=True" in str(project.apply(wl.propagate_types(KB, name="flow")))
    assert votes_on(project, "They flew to Zed by night.") == [None]
    project.apply(wl.propagate_types(KB, unknown=True, name="flow"))
    assert votes_on(project, "They flew to Ulm by night.") == ["/location/city"]


def test_a_draft_can_be_saved(make_project):
    project = make_project(TEXTS)
    kb = wl.kb_lookup(KB, ignore_case=True, name="kb")
    project.save(wl.propagate_types(kb, min_share=0.7, name="flow"))
    assert "min_share=0.7" in (project.folder / "labeling_functions" / "flow.py").read_text()
    project = wl.Project(project.folder)
    project.apply()
    assert votes_on(project, "They flew to Zed by night.") == ["/location/city"]


def test_it_follows_the_file_of_its_dictionary(make_project):
    functions = "flow = wl.propagate_types(wl.kb_lookup('kb.csv', ignore_case=True))"
    project = make_project(TEXTS, functions)
    rows = "name,type\n" + "".join(f"{name.lower()},{label}\n" for name, label in KB.items())
    (project.folder / "kb.csv").write_text(rows)
    project.apply()
    assert votes_on(project, "They flew to Zed by night.") == ["/location/city"]
    (project.folder / "kb.csv").write_text(rows.replace("/location/city", "NONE"))
    assert votes_on(project, "They flew to Ulm by night.") == ["NONE"]


@pytest.mark.parametrize(
    ("arguments", "task", "message"),
    [
        ("{'Oslo': '/location/city'}", "mentions", "knows 1 candidate of 1 label"),
        ("{'Nowhere': '/location/city'}", "mentions", "knows 0 candidates"),
        ("'absent.tsv'", "mentions", "absent.tsv"),
        ("{'Oslo': '/location/city'}", "texts", "the task is texts"),
        ("'kb.tsv', min_share=80", "mentions", "min_share cannot be 80"),
        ("wl.regex('a', '/person')", "mentions", "needs a wl.kb_lookup"),
    ],
)
def test_bad_input_is_named(make_project, arguments, task, message):
    project = make_project(TEXTS, f"flow = wl.propagate_types({arguments})", task=task)
    with pytest.raises(wl.WeaklabError, match=message):
        project.apply()
