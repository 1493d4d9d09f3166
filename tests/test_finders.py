"""Finders that learn: mined phrases and saved models. And the edges of capitalised names."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import weaklab as wl

PARTS = ["battery life", "hard drive", "ease of use", "screen"]
FRAMES = ["i like the {}.", "the {} is what i want.", "it has a {}, and so on.", "what a {} it is."]
REVIEWS = [frame.format(part) for part in PARTS for frame in FRAMES * 2]
PEOPLE = [f"{a} {b}" for a in ("Ann", "Bob", "Cy", "Di") for b in ("Lee", "Kim", "Roy", "Fox")]
CITIES = ["Oslo", "Rome", "Lima", "Bern", "Riga", "Kyiv"]


def found(project, text):
    """The candidates in a text that nothing has learnt from."""
    project.ingest([{"id": "new", "text": text}], split="test", replace=True)
    project.apply()
    spans = project.votes().keys.filter(doc_id="new")
    return [text[start:end] for _, start, end in spans.iter_rows()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('She sang "Life on a String" twice.', ["Life on a String"]),
        ("We saw Apollo 11 and gave Ann 3 books.", ["Apollo 11", "Ann"]),
        ("He ruled the Margraviate of Baden.", ["Margraviate of Baden"]),
        ("We met Ivan the Terrible at Acme, Inc. today.", ["Ivan the Terrible", "Acme, Inc."]),
        ("Pilgrims were seen on TV. Leeds is far.", ["Leeds"]),
        ("We met Jean - Paul Sartre , too .", ["Jean - Paul Sartre"]),
        ("We met Ann - Bob was away.", ["Ann", "Bob"]),
    ],
)
def test_the_edges_of_names(make_project, text, expected):
    assert found(make_project(), text) == expected


def test_phrases_are_cut_out_of_longer_runs_of_words(make_project):
    project = make_project(REVIEWS, finders=["phrases"])
    text = "my laptop hard drive battery life and its ease of use"
    assert found(project, text) == ["laptop", "hard drive", "battery life", "ease of use"]


def test_phrases_follow_the_training_text_alone(make_project):
    project = make_project(["i like a screen."], finders=["phrases"])
    project.ingest(REVIEWS, split="test")
    text = "the ease of use"
    assert found(project, text) == ["ease", "use"]
    project.ingest(REVIEWS, split="train", replace=True)
    assert "finders" in str(project.status())
    assert found(project, text) == ["ease of use"]


def test_phrases_in_another_language(make_project):
    texts = [f"voici {n} fois une pomme de terre ici." for n in range(6)]
    project = make_project(texts, finders=["phrases"], pipeline="blank:fr")
    assert found(project, "voilà la pomme de terre") == ["pomme de terre"]


def test_tags_keep_verbs_out_of_phrases(make_project, parser):
    project = make_project(REVIEWS[:8], finders=["phrases"], pipeline=parser)
    assert found(project, "The battery life surprised the buyer.") == ["battery life", "buyer"]


def test_phrases_take_any_text(make_project):
    project = make_project(REVIEWS, finders=["phrases"])
    words = ["hard", "drive", "of", "-", "the", ".", "\n\n", "İ", "🙂", "7", "ease", "use"]

    @settings(max_examples=12)
    @given(st.lists(st.sampled_from(words), max_size=12).map(" ".join))
    def check(text):
        for term in found(project, text):
            assert any(map(str.isalpha, term))
            assert "\n\n" not in term
            assert not {term.split()[0], term.split()[-1]} & {"of", "the", "-", "."}

    check()


def test_a_saved_model_of_pairs_takes_its_phrases_along(make_project, tmp_path):
    texts = [
        f"the {a} {verb} the {b}."
        for a, b in itertools.permutations(PARTS, 2)
        for verb in ("is in", "or")
    ]
    rule = "inside = wl.regex('^is in the$', 'inside', on='between', order='head_first')"
    project = make_project(
        texts, rule, ["inside"], task="pairs", finders=["phrases"], default_label="NONE"
    )
    project.run()
    project.train().save(tmp_path / "model.npz")
    text = "the ease of use is in the hard drive."
    row = wl.load(tmp_path / "model.npz").predict(text).query("head_start < tail_start").iloc[0]
    assert (text[row.head_start : row.head_end], row.label) == ("ease of use", "inside")


@pytest.fixture(scope="module")
def names_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    project = wl.Project.create(folder, ["/person", "/city"], encoder="none")
    project.ingest([f"We hear that {p} lives in {c} now." for p in PEOPLE for c in CITIES])
    kinds = dict.fromkeys(PEOPLE, "/person") | dict.fromkeys(CITIES, "/city")
    project.apply(wl.kb_lookup(kinds, name="kb"))
    project.fit()
    return project.train()


def test_a_saved_model_gives_pairs_their_mentions_and_types(make_project, names_model, tmp_path):
    texts = [f"We hear that {p} lives in {c} now." for p, c in zip(PEOPLE, CITIES, strict=False)]
    options = {"finders": ["names.npz"], "pair_types": [["/person", "/city"]]}
    project = make_project(texts, labels=["lives_in"], task="pairs", **options)
    with pytest.raises(wl.WeaklabError, match=r"no model at .*names\.npz"):
        project.apply()
    names_model.save(project.folder / "names.npz")
    project.apply(wl.regex("lives in", "lives_in", on="between", head_type="/person", name="rule"))
    assert project.votes().voted.tolist() == [True] * len(texts)
    with pytest.raises(wl.WeaklabError, match="/persn"):
        project.apply(wl.regex("x", "lives_in", on="between", head_type="/persn", name="typo"))

    project.fit()
    project.train().save(tmp_path / "pairs.npz")
    (project.folder / "names.npz").write_text("junk")
    assert "finders" in str(project.status())
    with pytest.raises(wl.WeaklabError, match="not a weaklab model"):
        project.apply()
    predicted = wl.load(tmp_path / "pairs.npz").predict("We hear that Di Lee lives in Rome now.")
    assert predicted[["head_start", "tail_start"]].values.tolist() == [[13, 29]]

    other = make_project(texts, finders=[str(tmp_path / "pairs.npz")])
    with pytest.raises(wl.WeaklabError, match="a model of pairs, which finds no mentions"):
        other.apply()


def test_a_misspelt_finder_is_refused(make_project):
    with pytest.raises(wl.WeaklabError, match="Choose from capitals"):
        make_project(finders=["phrase"])
