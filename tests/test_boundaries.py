from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from marked_text import HIERARCHY, voted_shard

import weaklab as wl
from weaklab.core.results import Gold
from weaklab.denoise.boundaries.model import BoundaryModel
from weaklab.denoise.boundaries.rivals import choose, rivals
from weaklab.store.state import load_state, save_state

PLACES = dict.fromkeys(["York", "Washington", "Boston", "Oslo", "May", "The"], "/location")
PEOPLE = dict.fromkeys(["Obama", "Angela Merkel"], "/person")
BACKGROUND = ["She flew from Boston to Oslo, where Obama met Angela Merkel."] * 20


def label(texts, sources, gold=()):
    candidates, votes = voted_shard(texts, sources)
    names = candidates.field("text").to_list()
    known = np.array([(names.index(name), HIERARCHY.index[kind]) for name, kind in gold], int)
    known = Gold(*known.T) if gold else None
    return candidates, votes, wl.LabelModel("majority").fit(votes).infer(votes, None, known)


def table(model, part):
    keys = part[0].keys.with_columns(part[0].field("text"))
    return model.settle(*part).to_frame(keys)


def settle(text, sources, gold=(), background=BACKGROUND):
    """The first document's candidates, as {text: (label, status)}."""
    part = label([text, *background], sources, gold)
    rows = table(BoundaryModel().fit([part]), part).filter(doc_id="0")
    return {text: (kind, status) for text, kind, status in rows["text", "label", "status"].rows()}


def exported(rows):
    return {
        text: kind
        for text, (kind, status) in rows.items()
        if status in ("voted", "gold") and kind != wl.NONE
    }


spans = st.lists(st.tuples(st.integers(0, 12), st.integers(1, 4)), max_size=7, unique=True)


@given(spans, st.randoms())
def test_choice_and_chances_equal_brute_force(spans, random):
    starts, sizes = np.array(sorted(spans), int).reshape(-1, 2).T
    starts, ends = starts.copy(), starts + sizes
    scores = np.array([random.uniform(-3, 3) for _ in spans], float)
    overlap = (starts[:, None] < ends) & (starts < ends[:, None]) & ~np.eye(len(spans), dtype=bool)
    sets = np.array(list(product([0, 1], repeat=len(spans))))
    sets = sets[((sets @ overlap) * sets).sum(axis=1) == 0]
    weights = np.exp(sets @ scores)

    chosen, chance = choose(starts, ends, scores)

    assert sorted(zip(*rivals(starts, ends), strict=True)) == list(map(tuple, np.argwhere(overlap)))
    assert chosen.tolist() in sets.tolist()
    assert scores[chosen].sum() == pytest.approx((sets @ scores).max())
    assert chance == pytest.approx(weights @ sets / weights.sum())


def test_the_longest_voted_span_wins():
    diseases = dict.fromkeys(["acute renal failure", "renal failure", "failure"], "/disease")
    rows = settle("He had acute renal failure.", {"list": diseases}, background=[])
    assert exported(rows) == {"acute renal failure": "/disease"}
    assert rows["renal failure"] == rows["failure"] == (wl.NONE, "voted")


@pytest.mark.parametrize(
    ("name", "fragment"), [("New York Yankees", "York"), ("Washington Post Company", "Washington")]
)
def test_a_city_inside_a_longer_name_is_no_mention_and_does_not_type_it(name, fragment):
    rows = settle(f"He works for the {name} now.", {"kb": PLACES | PEOPLE})
    assert rows == {name: (None, "no_evidence"), fragment: (wl.NONE, "voted")}


def test_a_voted_head_word_types_its_name():
    rows = settle("They saw Barack Obama there.", {"kb": PLACES | PEOPLE})
    assert exported(rows) == {"Barack Obama": "/person"}


def test_a_first_name_carries_over_once_the_corpus_shows_that_it_does():
    full = [f"Maria {letter}ott" for letter in "BCDFGHJKLMNP"]
    cities = [f"{letter}ima" for letter in "BCDFGHJKLMNP"]
    sources = {
        "first": {"Maria": "/person"},
        "kb": dict.fromkeys(full, "/person") | dict.fromkeys(cities, "/location"),
    }
    shown = [f"We met {name} in {city}." for name, city in zip(full, cities, strict=True)]
    text = "They saw Maria Zapata there."
    assert exported(settle(text, sources, background=shown)) == {"Maria Zapata": "/person"}
    assert exported(settle(text, sources, background=[])) == {}


def test_a_common_word_types_a_name_only_if_its_source_is_a_list_of_keywords():
    text, river = "A river town lies on the Hudson River today.", {"River": "/location/water"}
    assert exported(settle(text, {"kb": PLACES | PEOPLE | river})) == {}
    listed = settle(text, {"kb": PLACES | PEOPLE, "waters": river})
    assert exported(listed) == {"Hudson River": "/location/water"}


def test_frequent_accidents_do_not_vouch_for_themselves():
    films = dict.fromkeys(["It", "2010", "Vertigo"], "/other")
    background = ["It rained in 2010."] * 5 + BACKGROUND
    rows = settle("It ran with Vertigo in 2010.", {"kb": PLACES | PEOPLE | films}, (), background)
    assert exported(rows) == {"Vertigo": "/other"}


def test_a_dictionary_of_names_hits_common_words_by_accident():
    rows = settle("The trip began. May we see Oslo in May?", {"kb": PLACES | PEOPLE})
    assert exported(rows) == {"Oslo": "/location"}


@pytest.mark.parametrize("word", ["May", "she", "aspirin"])
def test_a_source_that_means_common_words_keeps_them(word):
    sources = {"kb": PEOPLE, "words": {word: "/other"}}
    text = f"It was {word} again."
    assert exported(settle(text, sources)) == {word: "/other"}


def test_capitals_do_not_overrule_a_source_of_lower_case_terms():
    sources = {"list": dict.fromkeys(["hepatitis", "Hepatitis"], "/disease")}
    rows = settle("On Severe Hepatitis Cases", sources, background=["It was hepatitis."] * 30)
    assert exported(rows) == {"Hepatitis": "/disease"}


def test_a_name_beats_itself_with_an_article():
    sources = {"kb": PLACES | PEOPLE, "other": {"the Oslo": "/location", "Boston": "/location"}}
    assert exported(settle("We like the Oslo of old.", sources)) == {"Oslo": "/location"}


def test_gold_stays_and_beats_its_rivals():
    text, sources = "We saw Angela Merkel in Oslo.", {"kb": PLACES | PEOPLE | {"Merkel": "/person"}}
    rows = settle(text, sources, gold=[("Merkel", "/other"), ("Oslo", wl.NONE)])
    assert rows == {
        "Angela Merkel": (wl.NONE, "voted"),
        "Merkel": ("/other", "gold"),
        "Oslo": (wl.NONE, "gold"),
    }


def test_a_span_voted_none_gives_way():
    sources = {"kb": PLACES | PEOPLE, "veto": {"Oslo Obama": wl.NONE}}
    rows = settle("In Oslo Obama spoke.", sources)
    assert exported(rows) == {"Oslo": "/location", "Obama": "/person"}


def test_given_spans_pass_through():
    spans = [{"start": 0, "end": 3}, {"start": 8, "end": 12}, {"start": 4, "end": 20}]
    part = label([{"text": "The New York Yankees", "spans": spans}, *BACKGROUND], {"kb": PLACES})
    settled = BoundaryModel().fit([part]).settle(*part)
    assert settled.to_frame(part[0].keys)[:3].equals(part[2].to_frame(part[0].keys)[:3])
    assert np.array_equal(settled.marginals[:3].toarray(), part[2].marginals[:3].toarray())


def test_marginals_carry_the_chance_of_none():
    part = label(["They saw Barack Obama in May.", *BACKGROUND], {"kb": PLACES | PEOPLE})
    settled = BoundaryModel().fit([part]).settle(*part)
    marginals, voted = settled.marginals.toarray(), part[1].voted
    top = marginals[:, np.array(HIERARCHY.parents) < 0]
    assert top[voted].sum(axis=1) == pytest.approx(1, abs=0.01)
    assert marginals[np.arange(3), settled.label[:3]] == pytest.approx(settled.probability[:3])
    assert (marginals[:4, HIERARCHY.none] > 0.5).tolist() == [False, True, True, False]


@pytest.mark.parametrize("text", ["", "nothing here", "Nobody Voted here"])
def test_a_corpus_without_votes_is_settled_without_labels(text):
    assert exported(settle(text, {"kb": PLACES}, background=[])) == {}


def test_a_saved_model_settles_a_document_alike_in_any_company(tmp_path):
    texts = ["The New York Yankees met Barack Obama in May.", "Visit the Oslo Opera.", *BACKGROUND]
    sources = {"places": PLACES, "people": PEOPLE}
    whole = label(texts, sources)
    model = BoundaryModel().fit([whole])
    save_state(tmp_path / "model.npz", model.to_state())
    loaded = BoundaryModel.from_state(load_state(tmp_path / "model.npz"))

    candidates, votes = voted_shard(texts[:1], dict(reversed(sources.items())))
    labels = wl.LabelModel("majority").fit(whole[1]).infer(votes)
    alone = table(loaded, (candidates, votes, labels))
    assert alone.equals(table(model, whole).filter(pl.col("doc_id") == "0"))
