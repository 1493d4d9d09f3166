import numpy as np
import polars as pl
import pytest
from marked_text import HIERARCHY, shard_of, voted_shard

import weaklab as wl
from weaklab.core.candidates import Candidates
from weaklab.core.decisions import decide
from weaklab.core.errors import InputError, StageError
from weaklab.core.labels import Hierarchy
from weaklab.core.results import GOLD
from weaklab.denoise.boundaries.model import BoundaryModel
from weaklab.features.encoder import load_encoder
from weaklab.models import tagger as tagger_module
from weaklab.models import tagger_examples
from weaklab.models.tagger import Tagger
from weaklab.store.state import load_state, save_state

rng = np.random.default_rng(0)
NAMES = ["".join(rng.choice(list("bdfgklmnprstv"), 4)).title() + "ox" for _ in range(240)]
PEOPLE = [f"{first} {last}" for first, last in zip(NAMES[:80], NAMES[80:160], strict=True)]
CITIES = NAMES[160:]
TEXTS = [
    f"Last week {person} said that he lives in {city} now."
    for person, city in zip(PEOPLE, CITIES, strict=True)
]
NEW = "Last week Quill Harrow said that he lives in Zembla now."
MENTIONS = [("Quill Harrow", "/person"), ("Zembla", "/location")]


def settled(texts, known):
    candidates, votes = voted_shard(texts, {"kb": known})
    part = candidates, votes, wl.LabelModel("majority").fit(votes).infer(votes)
    return candidates, BoundaryModel().fit([part]).settle(*part)


def gold(texts, known, hierarchy=HIERARCHY):
    """Every occurrence of the `known` names, with its label as gold."""
    shard = shard_of(texts)
    spans = [
        (start + text.find(name), start + text.find(name) + len(name))
        for start, text in zip(shard.doc_start.tolist(), texts, strict=True)
        for name in known
        if name in text
    ]
    candidates = Candidates.of_spans(shard, pl.DataFrame(spans, ["start", "end"], orient="row"))
    numbers = [hierarchy.index[known[name]] for name in candidates.field("text")]
    marginals = hierarchy.ancestry[numbers].toarray()
    return candidates, decide(marginals, hierarchy, np.full(len(numbers), GOLD))


def mentions(tagger, *texts, encoder=None):
    shard = shard_of(texts)
    return [(shard.text.string[a:b], kind) for a, b, kind, _ in tagger.find(shard, encoder).rows()]


def dictionary(step=1):
    people = dict.fromkeys(PEOPLE[::step], "/person/actor")
    return people | dict.fromkeys(CITIES[::step], "/location")


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit([settled(TEXTS, dictionary())], None)


def test_finds_unseen_names_with_top_level_labels(tagger):
    assert tagger.labels == ["/location", "/person"]
    assert mentions(tagger, NEW) == MENTIONS
    assert tagger.find(shard_of([NEW]), None)["probability"].is_between(0.8, 1).all()


def test_candidates_without_votes_are_unknown_but_complete_gold_makes_them_o():
    partial = Tagger().fit([settled(TEXTS, dictionary(step=4))], None)
    assert mentions(partial, NEW) == MENTIONS

    complete = Tagger().fit([gold(TEXTS, dictionary(step=8))], None, [np.ones(len(TEXTS), bool)])
    assert mentions(complete, NEW) == []


def test_votes_in_a_complete_document_are_not_heeded():
    voted = settled(TEXTS, dict.fromkeys(CITIES, "/location"))
    people = gold(TEXTS, dict.fromkeys(PEOPLE, "/person"))
    tagger = Tagger().fit([voted, people], None, [np.ones(len(TEXTS), bool)] * 2)
    assert tagger.labels == ["/person"]


def test_learns_from_one_sentence():
    tagger = Tagger().fit([settled(["Obama met Merkel."], {"Obama": "/person"})], None)
    found = dict(mentions(tagger, "Obama met Merkel."))
    assert found["Obama"] == "/person"
    assert set(found) <= {"Obama", "Merkel"}


def test_repeated_names_share_evidence():
    frames = ["We heard {} sing.", "We drove to {} today.", "Then came {} again."]
    texts = [frames[2 if n % 4 > 1 else n % 2].format(name) for n, name in enumerate(NAMES)]
    known = {name: ["/person", "/location"][n % 2] for n, name in enumerate(NAMES)}
    tagger = Tagger().fit([gold(texts, known)], None)
    for frame, label in zip(frames, ["/person", "/location"], strict=False):
        text = f"{frame} {frames[2]}".format("Zebox", "Zebox")
        assert mentions(tagger, text) == [("Zebox", label)] * 2


def test_a_document_is_tagged_alike_in_any_company_and_after_saving(tagger, tmp_path, monkeypatch):
    text = " ".join([NEW, *TEXTS[:30]])
    alone = tagger.find(shard_of([text]), None)
    save_state(tmp_path / "tagger.npz", tagger.to_state())
    loaded = Tagger.from_state(load_state(tmp_path / "tagger.npz"))
    monkeypatch.setattr(tagger_module, "_CELLS", 200)

    shard = shard_of(["Zembla 🙂 said so", "", text, *TEXTS[:5]])
    found = loaded.find(shard, None)
    own = found.filter(shard.doc_at(found["start"].to_numpy()) == 2)
    assert len(alone) == 62
    assert own.with_columns(pl.col("start", "end") - shard.doc_start[2]).equals(alone)
    assert (found["start"][1:] >= found["end"][:-1]).all()


@pytest.mark.parametrize("texts", [[], [""], [" \n ", "..."]])
def test_nothing_to_find_gives_an_empty_table(tagger, texts):
    found = tagger.find(shard_of(texts), None)
    assert found.is_empty()
    assert found.columns == ["start", "end", "label", "probability"]


def test_no_labelled_span_is_a_clear_error():
    with pytest.raises(StageError, match="no span has a label"):
        Tagger().fit([settled(TEXTS, {})], None)
    with pytest.raises(StageError, match="no span has a label"):
        Tagger().fit([], None)


def test_a_sample_keeps_the_rare_passages_with_entities(monkeypatch):
    monkeypatch.setattr(tagger_examples, "_MOST_TOKENS", 2_000)
    filler = settled(["It rained all day, and nobody came to see us."] * 3_000, {})
    tagger = Tagger().fit([filler, settled(TEXTS[:20], dictionary()), settled([""], {})], None)
    assert mentions(tagger, NEW, "It rained all day.") == MENTIONS


def test_many_flat_labels():
    known = {name: f"kind{n}" for n, name in enumerate(NAMES[:120])}
    texts = [f"we saw {name} there" for name in known]
    tagger = Tagger().fit([gold(texts * 3, known, Hierarchy(known.values()))], None)
    assert len(set(mentions(tagger, *texts)) & set(known.items())) > 110


def test_the_encoder_tells_apart_words_that_were_never_seen(encoder, monkeypatch):
    encoder = load_encoder(encoder)
    ills = ["cancer", "asthma", "malaria", "diabetes", "measles", "cholera", "arthritis", "flu"]
    things = ["music", "money", "football", "cars", "gardens", "books", "weather", "trains"]
    frames = ["they talked about {} today", "we read of {} before", "it is {} again"]
    texts = [frame.format(word) for frame in frames for word in ills + things]
    parts, complete = [gold(texts, dict.fromkeys(ills, "/disease"))], [np.ones(len(texts), bool)]
    states = []
    for threads in "12":
        monkeypatch.setenv("WEAKLAB_THREADS", threads)
        tagger = Tagger().fit(parts, encoder, complete)
        states.append(tagger.to_state()["weights"]["dense"])

    assert np.array_equal(*states)
    new = [frames[0].format(word) for word in ["tuberculosis", "painting"]]
    assert mentions(tagger, *new, encoder=encoder) == [("tuberculosis", "/disease")]
    with pytest.raises(InputError, match="trained with an encoder"):
        tagger.find(shard_of(new), None)


def test_a_mention_never_crosses_a_blank_line(make_project):
    names = [f"{first} {last}" for first in ("Ann", "Bob", "Eve") for last in ("Lee", "Kim", "Roy")]
    project = make_project([f"We met {name} today." for name in names])
    project.apply(wl.kb_lookup(dict.fromkeys(names, "/person"), name="kb"))
    project.fit()
    found = project.train().predict("We met Ann Kim today.", "We met Ann\n\nKim today.")
    assert found.text[0] == "Ann Kim"
    assert not found.text.str.contains("\n").any()
