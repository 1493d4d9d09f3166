import numpy as np
import pandas as pd
import pytest

import weaklab as wl

TEXTS = [
    {"id": "a", "text": "We saw Ann in Paris.", "year": 1990},
    {"id": "b", "text": "So did Bob."},
]


def table(project):
    return project.votes().to_table().values.tolist()


def test_every_kind_of_vote_is_stored_in_one_spelling(make_project):
    answers = {
        "Ann": wl.one_of("/person/politician", "/PERSON/artist"),
        "Paris": wl.not_("/person"),
        "Bob": wl.NONE,
    }
    project = make_project(TEXTS)

    def mixed(m):
        return answers[m.text]

    project.apply(mixed)
    assert table(project) == [
        ["a", 7, 10, "mixed", "one_of(/person/artist|/person/politician)"],
        ["a", 14, 19, "mixed", "not(/person)"],
        ["b", 7, 10, "mixed", "NONE"],
    ]


def test_functions_are_found_in_files_and_named_after_their_variables(make_project):
    project = make_project(
        TEXTS,
        """
from helpers import shared
one = wl.regex("Ann", "/person", on="text")
alias = one
_private = wl.regex("Ann", "/person", on="text")
many = [wl.regex(name, "/person", on="text") for name in ("Ann", "Bob")]
titled = wl.regex("Bob", "/person", name="own name")
def not_decorated(m): return "/person"
""",
    )
    helpers = project.folder / "labeling_functions" / "helpers.py"
    helpers.write_text("import weaklab as wl\nshared = wl.regex('Paris', '/location')")
    assert project.apply().ran == ["shared", "one", "many_1", "many_2", "own name"]


def test_a_file_may_be_named_like_a_library(make_project):
    project = make_project(TEXTS)
    source = "import json\nimport weaklab as wl\nrule = wl.regex(json.loads('\"Ann\"'), '/person')"
    (project.folder / "labeling_functions" / "json.py").write_text(source)
    assert project.apply().votes == 1


def test_a_draft_replaces_its_namesake_and_is_listed(make_project):
    project = make_project(TEXTS, "rule = wl.regex('Ann', '/person', on='text')")
    for name in ("Paris", "Bob"):
        rule = wl.regex(name, "/person", on="text")
        project.apply(rule)
    assert table(project) == [["b", 7, 10, "rule", "/person"]]
    assert project.status().drafts == ["rule"]
    project.discard("rule")
    assert table(project) == [["a", 7, 10, "rule", "/person"]]
    assert project.status().drafts == []


def test_another_process_uses_a_drafts_votes_until_they_go_stale(make_project):
    project = make_project(TEXTS)
    project.apply(wl.regex("Ann", "/person", name="draft"))
    other = wl.Project(project.folder)
    assert len(table(other)) == 1
    other.ingest(["Ann again"])
    with pytest.raises(wl.WeaklabError, match=r"unsaved drafts \(draft\)"):
        other.votes()
    assert "Dropped the votes of unsaved drafts: draft" in repr(other.apply())
    assert len(table(project)) == 2


def test_an_unknown_label_names_the_function_and_the_nearest_label(make_project):
    with pytest.raises(
        wl.WeaklabError, match=r"'Ann'.*typo voted '/persn'.*Did you mean '/person'"
    ):
        make_project(TEXTS).apply(wl.labeling_function(name="typo")(lambda m: "/persn"))


@pytest.mark.parametrize("answer", [1, True, ["/person"]])
def test_an_answer_that_is_no_label_is_refused(make_project, answer):
    with pytest.raises(wl.WeaklabError, match="Return a label"):
        make_project(TEXTS).apply(wl.labeling_function(name="odd")(lambda m: answer))


def test_a_function_that_raises_is_reported_and_the_others_keep_their_votes(make_project):
    project = make_project(
        TEXTS,
        """
good = wl.regex("Ann", "/person", on="text")

@wl.labeling_function
def needs_year(m):
    return "/person" if m.doc.meta["year"] else None
""",
    )
    with pytest.raises(wl.WeaklabError) as caught:
        project.apply()
    message = str(caught.value)
    assert "needs_year failed on 1 of the 3 candidates" in message
    assert "'Bob' (document 'b', 7-10)" in message
    assert 'main.py", line 7, in needs_year' in message
    assert "KeyError: 'year'" in message
    assert "weaklab/functions" not in message
    assert table(project) == [["a", 7, 10, "good", "/person"]]
    with pytest.raises(wl.WeaklabError, match="needs_year failed"):
        project.fit()


def test_a_file_that_cannot_be_loaded_names_its_line(make_project):
    with pytest.raises(wl.WeaklabError, match=r"main\.py, line 2: The pattern '\(' is not valid"):
        make_project(TEXTS, "rule = wl.regex('(', '/person')").apply()
    with pytest.raises(wl.WeaklabError, match=r"(?s)main\.py.*line 2.*SyntaxError"):
        make_project(TEXTS, "def (").apply()


@pytest.mark.parametrize(
    "vote",
    [
        lambda frame: np.where(
            frame.left.str.endswith("in") & (frame.year == 1990), "/location", None
        ),
        lambda frame: frame.sort_values("text", ascending=False).text.map({"Paris": "/location"}),
        lambda frame: frame[frame.text == "Paris"].assign(vote="/location").vote,
    ],
)
def test_a_batch_function_takes_a_frame(make_project, vote):
    project = make_project(TEXTS)
    project.apply(wl.labeling_function(name="batch", batch=True)(vote))
    assert table(project) == [["a", 14, 19, "batch", "/location"]]


def test_a_batch_function_must_answer_every_row(make_project):
    with pytest.raises(wl.WeaklabError, match="did not return one vote a row"):
        make_project(TEXTS).apply(
            wl.labeling_function(name="short", batch=True)(lambda f: ["/person"])
        )


def test_tables_that_share_a_source_name_are_told_apart(make_project):
    votes = pd.DataFrame({"doc_id": ["a"], "source": ["lf0"], "label": ["/person"]})
    project = make_project(TEXTS, task="texts")
    project.apply(wl.vote_table(votes, name="old"), wl.vote_table(votes, name="new"))
    assert [row[1] for row in table(project)] == ["old:lf0", "new:lf0"]


def test_votes_round_trip_through_a_matrix():
    matrix = np.random.default_rng(0).integers(-1, 3, (50, 4))
    votes = wl.Votes.from_matrix(matrix, labels=["z", "a", "m"])
    assert (votes.to_matrix() == matrix).all()
    with pytest.raises(wl.WeaklabError, match="holds 2, but 2 labels"):
        wl.Votes.from_matrix(matrix, labels=["a", "b"])


def votes_with(*offsets):
    row = {"doc_id": "a", "source": "s", "label": "x"} | dict.fromkeys(offsets, 0)
    return wl.Votes.from_table(pd.DataFrame([row]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wl.one_of("/person", None), "A label must be a name"),
        (lambda: wl.regex(3, "/person"), "A pattern is a string"),
        (lambda: wl.labeling_function("senator"), "write name='senator'"),
        (lambda: wl.Votes.from_table([1]), "needs the columns doc_id"),
        (lambda: votes_with("head_start", "head_end", "tail_start"), "pairs, and lack tail_end"),
        (lambda: votes_with("start"), "mentions, and lack end"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(wl.WeaklabError, match=message):
        call()
