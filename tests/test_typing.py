"""The classifier, on planted data."""

import pickle
import zlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone

import weaklab as wl
from weaklab.core.candidates import Candidates
from weaklab.corpus.checks import frame_of_texts
from weaklab.corpus.tokens import build_shard
from weaklab.features.describe import describe
from weaklab.features.encoder import load_encoder
from weaklab.features.table import Features
from weaklab.features.vectors import candidate_vectors
from weaklab.models.classifier import Classifier
from weaklab.store.state import load_state, save_state

TYPES = ["/person/actor", "/person/athlete", "/location/city", "/location/river"]


def features_of(rows, vectors=None):
    """Each row is a string of its lexical features."""
    names = {word: n for n, word in enumerate(dict.fromkeys(" ".join(rows).split()))}
    columns = [sorted({names[word] for word in row.split()}) for row in rows]
    ends = np.cumsum([0, *map(len, columns)])
    flat = np.array([column for each in columns for column in each], np.int32)
    lexical = csr_array((np.ones(len(flat), np.float32), flat, ends), (len(rows), len(names)))
    vectors = np.empty((len(rows), 0)) if vectors is None else vectors
    group = np.array([zlib.crc32(row.encode()) for row in rows], np.uint32)
    names = pl.Series([f"word={name}" for name in names], dtype=pl.String)
    return Features(lexical, names, vectors.astype(np.float16), group)


def voted(cast, labels=TYPES, source="rule", gold=None):
    """Majority-vote labels, and the votes, from one vote or None for each row."""
    frame = pd.DataFrame({"doc_id": range(len(cast)), "source": source, "label": cast})
    votes = wl.Votes.from_table(frame, labels=labels)
    return wl.LabelModel("majority").fit(votes).infer(votes, gold=gold), votes


def fitted(pairs, **options):
    rows, cast = zip(*pairs, strict=True)
    return Classifier().fit(features_of(rows), *voted(cast, **options))


def answers(classifier, *rows):
    return classifier.predict(features_of(rows)).tolist()


PLAIN = [
    ("she starred", "/person/actor"),
    ("she scored", "/person/athlete"),
    ("in mayor", "/location/city"),
    ("in flows", "/location/river"),
] * 8


@pytest.fixture(scope="module")
def plain():
    return fitted(PLAIN)


def test_learns_from_a_few_dozen_rows(plain):
    assert answers(plain, "she starred", "scored new", "mayor", "in flows") == TYPES


def test_stops_at_the_parent_when_its_children_are_in_doubt():
    jobs = [f"/person/job{n}" for n in range(5)]
    pairs = [(f"she cue{n}", job) for n, job in enumerate(jobs)] + [("in", "/location")]
    classifier = fitted(pairs * 10, labels=[*jobs, "/location"])
    assert answers(classifier, "she", "she cue3") == ["/person", "/person/job3"]


def test_probabilities_follow_the_hierarchy(plain):
    chances = pd.DataFrame(plain.predict_proba(features_of(["she", "x"])), columns=plain.classes_)
    assert (chances["/person"] + chances["/location"]).tolist() == pytest.approx([1, 1])
    assert (chances["/person"] >= chances["/person/actor"]).all()
    assert chances["NONE"].max() < 1e-6


def test_a_row_does_not_depend_on_its_company(plain):
    rows = ["she", "in flows", "scored mayor", ""]
    alone = np.vstack([plain.predict_proba(features_of([row])) for row in rows])
    assert plain.predict_proba(features_of(rows)) == pytest.approx(alone, abs=1e-6)
    assert len(plain.infer(features_of([]))) == 0


def test_sets_of_labels_are_resolved_by_the_clear_rows():
    either = wl.one_of("/person/actor", "/location/city")
    classifier = fitted(PLAIN + [("starred washington", either), ("mayor washington", either)] * 8)
    found = answers(classifier, "starred washington", "mayor washington")
    assert found == ["/person/actor", "/location/city"]


def test_a_source_that_knows_subtypes_and_names_none_teaches_the_parent():
    pairs = PLAIN + [("she said", "/person")] * 8
    assert answers(fitted(pairs), "she said", "she scored") == ["/person", "/person/athlete"]


def test_a_coarse_rule_leaves_the_subtype_open():
    pairs = PLAIN + [("she scored twice", "/person")] * 16
    sources = ["fine"] * len(PLAIN) + ["coarse"] * 16
    assert answers(fitted(pairs, source=sources), "she scored twice") == ["/person/athlete"]


def test_unvoted_rows_teach_words_that_no_vote_saw():
    unvoted = [("starred sitcom", None), ("flows delta", None)] * 20
    found = answers(fitted(PLAIN + unvoted), "sitcom", "delta")
    assert found == ["/person/actor", "/location/river"]


def test_gold_overrules_a_wrong_function():
    rows, cast = zip(*PLAIN, *[("she coached", "/person/actor")] * 40, strict=True)
    gold = [None] * (len(rows) - 20) + ["/person/athlete"] * 20
    classifier = Classifier().fit(features_of(rows), *voted(cast, gold=gold))
    assert answers(classifier, "she coached", "she starred") == TYPES[1::-1]


def test_vectors_alone_are_enough_even_for_more_labels_than_axes():
    rng, labels = np.random.default_rng(0), [f"/t{n // 10}/s{n}" for n in range(300)]
    centres, truth = rng.normal(size=(300, 64)), np.arange(5000) % 300
    features = features_of([""] * 5000, centres[truth] + 0.3 * rng.normal(size=(5000, 64)))
    classifier = Classifier().fit(features, *voted([labels[k] for k in truth], labels))
    assert (classifier.predict(features_of([""] * 300, centres)) == labels).mean() > 0.95
    with pytest.raises(wl.WeaklabError, match="same encoder"):
        classifier.infer(features_of(["she"]))


def test_a_label_without_votes_is_found_by_its_name(encoder):
    things = {
        "animal": "dog cat horse wolf rabbit tiger sheep goat mouse bear",
        "vehicle": "car truck bus van motorcycle tractor taxi jeep scooter lorry",
        "fruit": "apple banana pear mango peach cherry grape plum lemon melon",
    }
    frames = [f"{a} {b} {{}}" for a in ("a", "the", "my", "one") for b in ("big", "new", "small")]
    pairs = [(f.format(w), k) for k, words in things.items() for w in words.split() for f in frames]
    texts, truth = map(np.array, zip(*pairs, strict=True))
    candidates = Candidates.of_documents(build_shard(frame_of_texts(texts.tolist())))
    features = describe(candidates, candidate_vectors(candidates, load_encoder(encoder)))
    cast = [None if label == "fruit" or n % 2 else label for n, label in enumerate(truth.tolist())]
    labels, votes = voted(cast, list(things))

    def fruit(encoder):
        classifier = Classifier().fit(features, labels, votes, encoder)
        return classifier.predict_proba(features)[:, classifier.classes_.index("fruit")]

    by_name = fruit(load_encoder(encoder))
    assert (truth[np.argsort(-by_name)[:20]] == "fruit").all()
    assert by_name.max() > 0.3 > 1e-6 > fruit(None).max()


def test_several_labels():
    rows = ["vote", "goal", "vote goal", "oven"] * 10
    cast = [[0, -1, -1], [-1, 1, -1], [0, 1, -1], [-1, -1, 2]] * 10
    votes = wl.Votes.from_matrix(cast, labels=["news", "sport", "food"])
    labels = wl.LabelModel(multi_label=True).fit(votes).infer(votes)
    classifier = Classifier(multi_label=True).fit(features_of(rows), labels, votes)
    assert answers(classifier, "vote goal", "oven") == [["news", "sport"], ["food"]]
    assert answers(classifier) == []


@pytest.mark.parametrize("rows", [1, 30])
def test_one_class(rows):
    classifier = fitted([("buy", "spam")] * rows + [("hello", None)], labels=["spam", "ham"])
    assert answers(classifier, "anything") == ["spam"]


def test_nothing_to_learn_from():
    with pytest.raises(wl.WeaklabError, match="nothing to learn from"):
        Classifier().fit(features_of(["a"]), voted(["/person/actor", None])[0].take(np.array([1])))
    with pytest.raises(wl.WeaklabError, match="same candidates"):
        Classifier().fit(features_of(["a"]), *voted(TYPES))


def test_neighbours(plain):
    assert plain.nearest_features("/location/river", 1)["feature"].tolist() == ["word=flows"]
    assert plain.nearest_types("word=scored")["label"][0] == "/person/athlete"
    assert set(plain.nearest_types("/person/actor", 2)["label"]) == {"/person", "/person/athlete"}
    with pytest.raises(wl.WeaklabError, match="Did you mean '/person/actor'"):
        plain.nearest_types("/person/acter")
    with pytest.raises(wl.WeaklabError, match="Did you mean 'word=scored'"):
        plain.nearest_types("word=scorred")


def test_labels_that_a_knowledge_base_lists_together_are_near():
    pairs = PLAIN + [("x", wl.one_of("/person/actor", "/location/river"))] * 30
    near = fitted(pairs).nearest_types("/person/actor").set_index("label")["similarity"]
    assert near["/location/river"] > near["/location/city"] + 0.2


def test_estimator_conventions(plain, tmp_path):
    features = features_of(["she", "in flows"])
    save_state(tmp_path / "state", plain.to_state())
    loaded = Classifier.from_state(load_state(tmp_path / "state"))
    for twin in (loaded, pickle.loads(pickle.dumps(plain)), fitted(PLAIN)):
        assert (twin.predict_proba(features) == plain.predict_proba(features)).all()
    fresh = clone(plain).set_params(multi_label=True)
    assert fresh.get_params() == {"multi_label": True}
    with pytest.raises(wl.WeaklabError, match="not fitted"):
        fresh.predict(features)
    with pytest.raises(wl.WeaklabError, match="no setting 'depth'"):
        fresh.set_params(depth=2)
