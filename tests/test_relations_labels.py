"""The label model on pairs: bags, several relations, incomplete tables, gold."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from marked_pairs import KEY, document, named
from planted_facts import NAMES, planted, project_of
from scipy.optimize import approx_fprime

import weaklab as wl
from weaklab.denoise.bags import SLACK, Tally, constrained
from weaklab.denoise.pairs import fitting
from weaklab.stages import fit, ingest

CORPUS = planted()


def found(labels):
    return {*labels[labels.label != "NONE"][["doc_id", "label"]].itertuples(index=False, name=None)}


def f1(labels, stated):
    return 2 * len(found(labels) & stated) / (len(found(labels)) + len(stated))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return project_of(tmp_path_factory.mktemp("facts"), CORPUS.documents, CORPUS.facts)


@given(st.lists(st.floats(-12, 6), min_size=1, max_size=7), st.integers(0, 7))
def test_constrained_inference_equals_brute_force(log_odds, cut):
    strength = np.logaddexp(0, log_odds)
    keys, chance = np.zeros(len(strength), np.uint64), -np.expm1(-strength)
    shards = [Tally.of(keys[part], strength[part]) for part in (slice(cut), slice(cut, None))]
    ours, must = constrained(strength, Tally.merged(shards).at(keys))

    worlds = np.array(list(itertools.product([False, True], repeat=len(chance))))
    odds = np.where(worlds, chance, 1 - chance).prod(axis=1) * np.where(worlds.any(1), 1, SLACK)
    assert ours == pytest.approx(odds @ worlds / odds.sum(), abs=1e-9)
    assert must.any() == (odds[1:].sum() > odds[0])
    if must.any():
        best = chance > 0.5
        best[np.flatnonzero(must)[chance[must].argmax()]] = True
        assert odds[(worlds == best).all(axis=1)][0] == pytest.approx(odds[1:].max())


def test_only_the_sentences_that_state_a_fact_get_it(project):
    class Distant(wl.LabelModel):
        uses_bags = False

    assert f1(project.labels(), CORPUS.stated) > 0.97
    distant = Distant().fit_predict(project.votes(), project.features())
    assert f1(distant, CORPUS.stated) < 0.85


def test_a_sentence_can_state_two_relations(project):
    both = {id for id, label in CORPUS.stated if label == "founded"}
    both &= {id for id, label in CORPUS.stated if label == "works_for"}
    counts = project.labels().query("label != 'NONE'").groupby("doc_id").size()
    assert len(both) > 10 and (counts[sorted(both)] == 2).all()


def test_the_model_alone_gives_the_projects_labels(project):
    votes, features = project.votes(), project.features()
    model = wl.LabelModel().fit(votes, features)
    alone, ours = model.predict(votes, features), project.labels()
    assert alone[[*KEY, "label"]].values.tolist() == ours[[*KEY, "label"]].values.tolist()
    assert model.predict_proba(votes, features).shape == (len(votes), len(model.classes_))
    assert model.accuracies_["met"] < 0.3 < 0.9 < model.accuracies_["started"]
    with pytest.raises(wl.WeaklabError, match="against their context"):
        model.predict(votes)
    right = pd.Series(model.reliability(votes, features))
    by_source = right.groupby([votes.sources[number].name for number in votes.source]).mean()
    assert by_source.to_dict() == pytest.approx(model.accuracies_, abs=0.05)


@pytest.mark.parametrize("sample", [90_000, 700])
def test_bags_reach_across_shards(project, tmp_path, monkeypatch, sample):
    monkeypatch.setattr(ingest, "shard_characters", lambda pipeline: 8_000)
    monkeypatch.setattr(fit, "PAIRS_WITH_CONTEXT", sample)
    sharded = project_of(tmp_path, CORPUS.documents, CORPUS.facts)
    assert len(sharded._workspace.manifest.shards) > 2
    assert f1(sharded.labels(), found(project.labels())) > (0.999 if sample > 700 else 0.95)


def test_another_corpus_is_labelled_beside_the_bags_of_the_project(project, tmp_path):
    (head, _, tail), *_ = CORPUS.facts[CORPUS.facts.relation == "founded"].values
    documents = [
        document("says", f"[{head}|PER] set up [{tail}|ORG] ."),
        document("silent", f"[{head}|PER] talked about [{tail}|ORG] ."),
    ]
    project.label(documents, output=tmp_path / "new.parquet")
    assert set(found(pd.read_parquet(tmp_path / "new.parquet"))) == {("says", "founded")}
    project.label(CORPUS.documents, output=tmp_path / "same.parquet")
    assert found(pd.read_parquet(tmp_path / "same.parquet")) == found(project.labels())


def test_what_an_incomplete_table_lacks_is_found(tmp_path):
    half = project_of(tmp_path, CORPUS.documents, CORPUS.facts.sample(frac=0.5, random_state=0))
    assert f1(half.labels(), CORPUS.stated) > 0.85  # the table alone reaches two thirds


def test_a_table_says_nothing_of_a_relation_that_it_never_lists(tmp_path):
    facts = CORPUS.facts[CORPUS.facts.relation != "founded"]
    labels = project_of(tmp_path, CORPUS.documents, facts).labels()
    started = {
        (record["id"], "founded") for record in CORPUS.documents if "started" in record["text"]
    }
    assert started <= found(labels)


def test_explanations_add_up_to_the_probability(project):
    labels = project.labels()
    row = labels[(labels.label == "founded")].sort_values("probability").iloc[0]
    why = project.explain(*row[KEY])
    assert (why.label, why.runner_up, why.terms["term"].iloc[-1]) == ("founded", "NONE", "bag")
    assert 1 / (1 + np.exp(-why.log_odds)) == pytest.approx(row.probability, abs=1e-3)
    nothing = project.explain(*labels[labels.label == "NONE"].iloc[0][KEY])
    assert nothing.label == "NONE" and nothing.log_odds > 0


def test_gold_moves_a_fact_to_the_other_sentence(tmp_path):
    documents = [
        document("a", "[Ann|PER] started [Acme|ORG] .", [(0, 1)]),
        document("b", "[Ann|PER] began [Acme|ORG] .", [(0, 1)]),
        document("c", "[Bob|PER] started [Bolt|ORG] .", [(0, 1)]),
    ]
    facts = pd.DataFrame([("Ann", "founded", "Acme")], columns=CORPUS.facts.columns)
    project = project_of(tmp_path, documents, facts)
    assert found(project.labels()) == {("a", "founded"), ("c", "founded")}
    gold = [
        ("a", 0, 3, 12, 16, "NONE"),
        *(("c", 0, 3, 12, 16, r) for r in ("sibling", "works_for")),
    ]
    project.gold(pd.DataFrame(gold, columns=[*KEY, "label"]))
    assert named(project.labels(), documents, "label", "status") == [
        ("Ann", "Acme", "NONE", "gold"),
        ("Ann", "Acme", "founded", "voted"),
        ("Bob", "Bolt", "sibling", "gold"),
        ("Bob", "Bolt", "works_for", "gold"),
    ]


def pair_votes(rows, **options):
    table = pd.DataFrame([(id, 0, 1, 2, 3, *rest) for id, *rest in rows])
    return wl.Votes.from_table(table.set_axis([*KEY, "source", "label"], axis=1), **options)


def test_votes_without_a_table():
    said = {
        "both": ["/job/boss", "/kin/sister"],
        "denied": ["/job/boss", "NONE", "NONE"],
        "vague": ["/kin"],
        "sparing": [wl.all_of("/job/boss", "/kin/brother"), *[wl.not_("/kin")] * 2],
        "silent": [None],
    }
    votes = pair_votes([(id, f"f{n}", v) for id, cast in said.items() for n, v in enumerate(cast)])
    labels = wl.LabelModel().fit_predict(votes).fillna("")
    assert labels.groupby("doc_id").label.agg(list).to_dict() == {
        "both": ["/job/boss", "/kin/sister"],
        "denied": ["NONE"],
        "vague": ["/kin"],
        "sparing": ["/job/boss"],
        "silent": [""],
    }
    for default in ("NONE", "/job/boss"):
        assert wl.LabelModel(default=default).fit_predict(votes).label.iloc[-1] == default


def test_a_declared_share_is_kept():
    votes = pair_votes([(f"{n}", "rule", "founded" if n < 30 else None) for n in range(100)])
    chances = wl.LabelModel(prior={"founded": 0.05}).fit(votes).predict_proba(votes)
    assert chances[-1, 0] == pytest.approx(0.05, abs=1e-3)


def test_good_workers_outweigh_careless_ones():
    rng, names = np.random.default_rng(0), np.array(["founded", "sibling", "NONE"])
    truth = rng.integers(3, size=400)
    rows = [
        (f"{item}", f"w{worker}", names[label if rng.random() < care else rng.integers(3)])
        for item, label in enumerate(truth)
        for worker, care in enumerate([0.95, 0.9, 0.2, 0.1, 0.1])
    ]
    labels = wl.LabelModel().fit_predict(pair_votes(rows, crowd=True))
    stated = {(f"{item}", names[label]) for item, label in enumerate(truth) if label < 2}
    assert f1(labels, stated) > 0.9


def test_a_rule_is_trusted_where_the_table_bears_it_out(tmp_path):
    rng, documents, facts = np.random.default_rng(0), [], []
    for number in range(900):
        head, tail = NAMES[number % 30], NAMES[30 + number // 30]
        genre, verb = rng.choice(["news", "sport"]), rng.choice(["started", "visited", "left"])
        record = document(f"{number}", f"[{head}|PER] {verb} [{tail}|ORG] .", [(0, 1)])
        documents.append(record | {"genre": str(genre)})
        if rng.random() < ({"news": 0.95, "sport": 0.1}[genre] if verb == "started" else 0.3):
            facts.append((head, "founded", tail))
    project = project_of(tmp_path, documents, pd.DataFrame(facts, columns=CORPUS.facts.columns))
    places = project.expertise("started").table.set_index("where").reliability
    assert places["where genre is news"] > 0.8 and places["where genre is sport"] < 0.4


def test_the_gradient_is_the_slope_of_the_likelihood(project, monkeypatch):
    seen = []
    monkeypatch.setattr(
        fitting.Likelihood,
        "maximum",
        lambda self, *given: seen.append(self) or self._numbers(self.point),
    )
    votes, rows = project.votes(), np.arange(60)
    values = tuple("sibling" if value == "works_for" else value for value in votes.values)
    is_rule = np.array([source.kind != "bag" for source in votes.sources])[votes.source]
    value = votes.value + len(values) * is_rule
    votes = replace(votes, values=votes.values + values, value=value).take(rows)
    wl.LabelModel().fit(votes, gold=["founded", "NONE", *[None] * 58])
    rng, likelihood = np.random.default_rng(0), seen[0]
    point = rng.normal(0, 0.3, len(likelihood.point))
    context = rng.normal(0, 1, (60, len(votes.hierarchy))).astype(np.float32)
    slope = approx_fprime(point, lambda at: likelihood.loss(at, context, context)[0], 1e-3)
    assert likelihood.loss(point, context, context)[1] == pytest.approx(slope, rel=0.03, abs=0.05)
