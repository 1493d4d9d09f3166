"""The trained model on pairs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import spacy
from marked_pairs import document
from planted_facts import NAMES, planted, project_of
from scipy.optimize import approx_fprime

import weaklab as wl
from weaklab.models.network import question_slope
from weaklab.models.questions import Questions
from weaklab.stages import train

CORPUS = planted(200)
TEXT = "Then Quill set up Zurna Inc . Then Yew drove past Oak Inc ."
SHOWN = ["head", "tail", "head_type", "tail_type", "label"]
FOUND = [["Quill", "Zurna Inc", "PER", "ORG", "founded"]]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return project_of(tmp_path_factory.mktemp("facts"), CORPUS.documents, CORPUS.facts)


def changed(project, **settings):
    (project.folder / "weaklab.toml").write_text(replace(project.settings, **settings).to_toml())


def test_raw_text_gets_relations_and_types(project):
    model = project.train()
    assert model.predict(TEXT)[SHOWN].values.tolist() == FOUND
    assert model.predict(["", "No names here."]).empty


def test_given_pairs_are_all_labelled_and_keep_their_types(project):
    marked = "Then [Quill|human] created and still runs [Zurna Inc|ORG] ."
    table = project.train().predict([document("a", marked, [(0, 1), (1, 0)])])
    assert table[["head", "head_type", "label"]].values.tolist() == [
        ["Quill", "human", "founded"],
        ["Quill", "human", "works_for"],
        ["Zurna Inc", "ORG", "NONE"],
    ]


def test_a_saved_model_predicts_the_same(project, tmp_path):
    model = project.train()
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(wl.load(tmp_path / "model").predict(TEXT), model.predict(TEXT))
    assert model.nearest_features("founded", 40).feature.str.contains("set up").any()
    assert "founded" not in set(model.nearest_types("founded").label)


def test_in_spacy(project, tmp_path):
    project.train().save(tmp_path / "model")
    nlp = spacy.blank("en")
    nlp.add_pipe("weaklab", config={"path": str(tmp_path / "model")})
    doc = nlp(TEXT)
    group = doc.spans["weaklab"]
    (relation,) = group.attrs["relations"]
    head, tail = group[relation["head"]], group[relation["tail"]]
    assert [[head.text, tail.text, head.label_, tail.label_, relation["label"]]] == FOUND


def test_a_sample_that_favours_related_pairs_is_corrected(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "ROWS", 300)
    model = project_of(tmp_path, CORPUS.documents, CORPUS.facts).train()
    assert model.predict(TEXT)[SHOWN].values.tolist() == FOUND


def test_with_a_parser_and_an_encoder(tmp_path, parser, encoder):
    corpus = planted(120)
    project = project_of(tmp_path, corpus.documents, corpus.facts, pipeline=parser, encoder=encoder)
    features = project.features()
    assert "path=<nsubj set >dobj" in features.names and features.vectors.shape[1] == 768
    record = document("a", "Then [Quill|PER] set up [Zurna Inc|ORG] .")
    project.remove(corpus.documents[0]["id"])
    project.ingest([document("lonely", "[Ann] left .")], split="dev")
    assert project.train().predict([record])[SHOWN].values.tolist() == FOUND
    assert (project.features().vectors == features.vectors[2:]).all()


def test_without_a_relation_there_is_nothing_to_learn(tmp_path):
    project = project_of(tmp_path, [document("a", "[Ann] saw [Bob] .")], CORPUS.facts)
    with pytest.raises(wl.WeaklabError, match="no pair has a relation"):
        project.train()


def questions():
    """Each is answered in a wording that the corpus has, and in one that it lacks."""
    return pd.DataFrame(
        [
            (f"What did {head} start?", f"Then {head} {words} {tail} Inc .", label)
            for head, answer, other in zip(NAMES[:20], NAMES[20:], NAMES[40:], strict=False)
            for words, tail, label in [
                ("set up", answer, True),
                ("launched", answer, True),
                ("drove past", other, False),
            ]
        ],
        columns=["question", "sentence", "label"],
    )


def test_questions_teach_a_wording_that_the_corpus_lacks(tmp_path):
    project = project_of(tmp_path, CORPUS.documents, CORPUS.facts)

    def chance():
        record = document("a", "Then [Quill] launched [Zurna Inc] .", [(0, 1)])
        table = project.train().predict([record]).set_index("label").probability
        return table.get("founded", 0)

    before = chance()
    questions().to_csv(project.folder / "questions.csv", index=False)
    changed(project, questions="questions.csv")
    assert chance() > before + 0.1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, r"questions.csv, \w+ 2: label is 'maybe'"),
        ({"label": "No"}, "teaches nothing"),
    ],
)
def test_a_bad_table_of_questions_is_named(project, tmp_path, change, message):
    questions().assign(**change).to_csv(tmp_path / "questions.csv", index=False)
    with pytest.raises(wl.WeaklabError, match=message):
        Questions.read(tmp_path / "questions.csv", project.settings, ["capitals"])


def test_the_slope_of_the_questions_loss():
    def loss(flat):
        answer, other, wrong = flat.reshape(3, 5, 4)
        return np.maximum(1 - (answer * (other - wrong)).sum(axis=1), 0).sum()

    points = np.random.default_rng(0).normal(size=(15, 4))
    slope = approx_fprime(points.ravel(), loss)
    assert question_slope(points).ravel() == pytest.approx(slope, abs=1e-5)


def test_a_model_says_when_pair_types_leave_out_raw_text(project, caplog):
    model = project.train()
    assert len(model.predict(TEXT)) and "pair_types" not in caplog.text
    typed = replace(model, settings=replace(model.settings, pair_types=[["PER", "ORG"]]))
    assert len(typed.predict([document("a", "Then [Quill|PER] set up [Zurna Inc|ORG] .")]))
    assert "pair_types" not in caplog.text
    assert typed.predict(TEXT).empty
    assert "pair_types leaves out the names in 1 document" in caplog.text


def test_names_are_not_given_the_only_type_that_was_seen(tmp_path):
    raw = [{"id": d["id"], "text": f"{d['text'][:-1]} in 1999 ."} for d in CORPUS.documents[:200]]
    found = project_of(tmp_path, raw, CORPUS.facts).train().predict(raw[:50])
    assert len(found) and found.head_type[found["head"] != "1999"].isna().all()
