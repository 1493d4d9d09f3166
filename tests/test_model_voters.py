import pandas as pd
import pytest
import spacy
from marked_pairs import RELATIONS, document, named

import weaklab as wl

MAIL = {"a": "Claim your free cash prize now", "b": "Are we still meeting for lunch?", "c": "xqzv"}
EXAMPLES = {
    "spam": ["Win a big prize today", "Free money for you"],
    "ham": "plans to meet for a meal",
}


@pytest.fixture
def mail(make_project):
    records = [{"id": id, "text": text} for id, text in MAIL.items()]
    return lambda **options: make_project(records, labels=["ham", "spam"], task="texts", **options)


def votes(project, *functions):
    project.apply(*functions)
    return dict(project.votes().to_table()[["doc_id", "label"]].values)


def spans(project, text, *functions):
    project.apply(*functions)
    table = project.votes().to_table()
    return {text[start:end]: label for start, end, label in table[["start", "end", "label"]].values}


def test_texts_are_compared_with_examples_or_a_description(mail, encoder):
    project = mail(encoder=encoder)
    assert votes(project, wl.similar_to(EXAMPLES)) == {"a": "spam", "b": "ham"}
    assert votes(project, wl.similar_to(EXAMPLES, margin=0.9)) == {}
    assert len(votes(project, wl.similar_to(EXAMPLES, min_similarity=-1, margin=0))) == 3
    (project.folder / "examples.csv").write_text(
        "Label;Example\nSpam;Win a prize\n\nSPAM;Free cash"
    )
    assert votes(project, wl.similar_to("examples.csv", name="similar_to")) == {"a": "spam"}
    project.save("similar_to")
    (project.folder / "examples.csv").write_text("label,text\nham,Shall we have lunch?")
    assert votes(wl.Project(project.folder)) == {"b": "ham"}


def test_a_label_does_not_compete_with_its_parent(make_project, encoder):
    text = "We left Madrid to hear Beethoven."
    examples = {
        "/location/city": ["Barcelona", "Lisbon"],
        "/location": ["Barcelona", "Lisbon", "Peru"],
    }
    examples["/person/artist"] = ["Mozart", "Bach"]
    found = spans(make_project([text], encoder=encoder), text, wl.similar_to(examples))
    assert found == {"Madrid": "/location/city", "Beethoven": "/person/artist"}


def test_pairs_are_compared_by_wording_and_order(make_project, encoder):
    documents = [
        document("a", "[Acme] was established by [Ann]"),
        document("b", "[Bob] is employed by [Acme|ORG]"),
        document("e", "[Bob] is employed by [Ann|PER]"),
        document("c", "[Bob] painted [Ann]"),
        document("d", "[Bob] [Ann]"),
    ]
    project = make_project(documents, labels=RELATIONS, task="pairs", encoder=encoder)
    wordings = {
        "founded": "{tail} was founded by {head}",
        "works_for": ["{head} is an employee of {tail:ORG}"],
    }
    project.apply(wl.similar_to(wordings))
    expected = [("Ann", "Acme", "founded"), ("Bob", "Acme", "works_for")]
    assert named(project.votes().to_table(), documents, "label") == expected
    project.apply(wl.similar_to({"works_for": "is an employee of"}))
    assert project.votes().to_table().doc_id.tolist() == ["b", "e"]
    with pytest.raises(wl.WeaklabError, match="needs words between"):
        project.apply(wl.similar_to({"founded": "{head} {tail} founded it"}))


@pytest.mark.parametrize(
    ("examples", "words"),
    [
        ({"spma": "prizes"}, "Did you mean 'spam'"),
        ({"spam": []}, "nothing for spam"),
        ({"spam": ["prizes", 3]}, "needs a string"),
        (["prizes"], "by label"),
        ({}, "no examples"),
        (pd.DataFrame({"text": ["prizes"]}), "label"),
    ],
)
def test_bad_examples_are_refused(mail, encoder, examples, words):
    with pytest.raises(wl.WeaklabError, match=words):
        mail(encoder=encoder).apply(wl.similar_to(examples))


def test_similarity_needs_an_encoder(mail):
    with pytest.raises(wl.WeaklabError, match="needs an encoder"):
        mail().apply(wl.similar_to(EXAMPLES))


def ruler(**phrases):
    nlp = spacy.blank("en")
    patterns = [{"label": label, "pattern": phrase} for label, phrase in phrases.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    return nlp


def test_a_trained_pipeline_votes_in_a_project_that_has_none(make_project, parser):
    text = "Ünï  said so.\n\nAngela Merkel visited the United States in 2009."
    function = wl.model_votes(parser, {"PERSON": "/person", "gpe": wl.one_of("/location")})
    found = spans(make_project([text]), text, function)
    assert {"Angela Merkel": "/person", "United States": "/location"}.items() <= found.items()
    assert "2009" not in found


def test_a_pipeline_reruns_when_it_changes_and_only_then(make_project):
    text = "They sang with the beatles in Rome."
    project, nlp = make_project([text]), ruler(ORGANIZATION="the beatles", CITY="Rome")
    function = wl.model_votes(nlp, name="ner")
    assert spans(project, text, function) == {"beatles": "/organization"}
    assert project.apply().ran == []
    nlp.to_disk(project.folder / "ner")
    project.save(wl.model_votes("ner", {"CITY": "/location/city"}))
    assert spans(project, text) == {"Rome": "/location/city"}
    ruler(CITY="sang").to_disk(project.folder / "ner")
    assert spans(project, text) == {"sang": "/location/city"}


def test_a_text_categoriser_votes_where_it_is_sure(mail):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    bag_of_words = {"@architectures": "spacy.TextCatBOW.v3", "exclusive_classes": True}
    bag_of_words |= {"ngram_size": 1, "no_output_layer": False, "length": 1024}
    nlp.add_pipe("textcat", config={"model": bag_of_words})
    lessons = [
        spacy.training.Example.from_dict(nlp.make_doc(MAIL[id]), {"cats": {"BAD": p, "OK": 1 - p}})
        for id, p in [("a", 1), ("b", 0)]
    ]
    optimiser = nlp.initialize(lambda: lessons)
    optimiser.learn_rate = 0.2
    for _ in range(10):
        nlp.update(lessons, sgd=optimiser)
    function = wl.model_votes(nlp, {"BAD": "spam", "OK": "ham"}, min_probability=0.95)
    assert votes(mail(), function) == {"a": "spam", "b": "ham"}


def test_a_weaklab_model_votes_through_its_nearest_mapped_label(make_project):
    names = ["Ann", "Bob", "Cy", "Dee", "Eve", "Flo"]
    marked = [f"We met Senator [{name}] in [{name}ville] today" for name in names]
    teacher = make_project([document(str(n), text) for n, text in enumerate(marked)])
    rules = [("Senator$", "/person/politician"), ("in$", "/location/city")]
    teacher.apply(*(wl.regex(*rule, on="left") for rule in rules))
    teacher.fit()
    record = document("x", "We met Senator [Gus] in [Rome] today")
    project = make_project([record], labels=["PER", "LOC"])
    teacher.train().save(project.folder / "model.npz")
    mapping = {"/person": "PER", "/location": "LOC"}
    assert spans(project, record["text"], wl.model_votes("model.npz", mapping)) == {
        "Gus": "PER", "Rome": "LOC",
    }  # fmt: skip
    other = wl.model_votes(teacher.train(), mapping | {"/location/city": None}, name="model")
    assert spans(project, record["text"], other) == {"Gus": "PER"}
    assert project.apply().ran == []
    with pytest.raises(wl.WeaklabError, match="a model of mentions"):
        make_project(["Hello"], task="texts").apply(other)


def test_weaklab_models_of_texts_and_pairs(make_project, mail):
    texts = [f"{words} {n}" for n in range(6) for words in ("free cash prize", "meeting for lunch")]
    teacher = make_project(texts, labels=["ham", "spam"], task="texts")
    teacher.apply(wl.regex("prize", "spam"), wl.regex("lunch", "ham"))
    teacher.fit()
    found = votes(mail(), wl.model_votes(teacher.train(), name="model"))
    assert (found["a"], found["b"]) == ("spam", "ham")

    marked = [f"[P{n}] {verb} [C{n}]" for n in range(12) for verb in ("founded", "saw")]
    documents = [document(str(n), text) for n, text in enumerate(marked)]
    teacher = make_project(documents, labels=RELATIONS, task="pairs")
    teacher.apply(wl.template("{head} founded {tail}", "founded"), wl.regex("saw", wl.NONE))
    teacher.fit()
    documents = [document("x", "[Eve] saw [Rome]"), document("y", "[Ann] founded [Acme]")]
    project = make_project(documents, labels=["started"], task="pairs")
    project.apply(wl.model_votes(teacher.train(), {"founded": "started"}, name="model"))
    assert named(project.votes().to_table(), documents, "label") == [("Ann", "Acme", "started")]


@pytest.mark.parametrize(
    ("model", "labels", "words"),
    [
        (ruler(PERSON="Ann"), {"PERSN": "/person"}, "Did you mean 'PERSON'"),
        (ruler(PERSON="Ann"), {"PERSON": "/persn"}, "Did you mean '/person'"),
        (ruler(PERSON="Ann"), ["PERSON"], "maps the labels"),
        (ruler(GPE="Rome"), None, "no labels in common"),
        (spacy.blank("en"), None, "labels no mentions"),
        ("model.npz", None, "no model at"),
        ("xx_absent_sm", None, "not installed"),
        (len, None, "any other model"),
    ],
)
def test_bad_models_and_mappings_are_refused(make_project, model, labels, words):
    with pytest.raises(wl.WeaklabError, match=words):
        make_project(["Ann sang."]).apply(wl.model_votes(model, labels, name="model"))
