"""The candidates of the pairs task, and their gold."""

import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from marked_pairs import KEY, RELATIONS, document, named

import weaklab as wl


@pytest.fixture
def make_pairs(make_project):
    return lambda *given, **options: make_project(*given, labels=RELATIONS, task="pairs", **options)


def candidates(project, documents):
    project.apply()
    return named(project.votes().keys.to_pandas(), documents)


def test_given_pairs_are_the_only_ones(make_pairs):
    documents = [
        document(
            "a", "[Ann|PER] left . Then [Bob|PER] joined [Acme|ORG] .", pairs=[(2, 0), (1, 2)]
        ),
        document("b", "[Cy|PER] met [Di|PER] .", pairs=[]),
    ]
    project = make_pairs(documents)
    assert candidates(project, documents) == [("Bob", "Acme"), ("Acme", "Ann")]
    sentences = []
    project.apply(wl.labeling_function(lambda p: sentences.append(p.sentence), name="reader"))
    assert set(sentences) == {documents[0]["text"]}  # no sentence ends inside a given pair


def test_given_spans_are_paired_both_ways_within_a_sentence(make_pairs):
    documents = [document("a", "[Ann|PER] runs [Acme|ORG] , as [Ann|PER] said . [Bob|PER] left .")]
    assert candidates(make_pairs(documents), documents) == [
        ("Ann", "Acme"),
        ("Acme", "Ann"),
        ("Acme", "Ann"),
        ("Ann", "Acme"),
    ]


def test_raw_text_gives_names_and_dates(make_pairs):
    documents = [{"id": "a", "text": "We hear that Ann Lee was born on 4 May 1970 with $1999."}]
    found = candidates(make_pairs(documents), documents)
    assert found == [("Ann Lee", "4 May 1970"), ("4 May 1970", "Ann Lee")]


def test_a_pipeline_gives_the_types(make_pairs, parser):
    documents = [{"id": "a", "text": "Barack Obama was born in Hawaii in 1961."}]
    project = make_pairs(documents, pipeline=parser, pair_types=[["person", "GPE|DATE"]])
    assert candidates(project, documents) == [("Barack Obama", "Hawaii"), ("Barack Obama", "1961")]


def test_labels_of_spans_are_types(make_pairs):
    spans = [{"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "ORG"}]
    documents = [{"id": "a", "text": "Ann runs Acme", "spans": spans}]
    project = make_pairs(documents, pair_types=[["PER", "*"]])
    assert candidates(project, documents) == [("Ann", "Acme")]


def test_a_change_of_distance_makes_new_candidates(make_pairs):
    documents = [document("a", "[Ann] and [Bob] went far away to [Oslo]")]
    project = make_pairs(documents, max_distance=1)
    assert candidates(project, documents) == [("Ann", "Bob"), ("Bob", "Ann")]
    settings = project.folder / "weaklab.toml"
    settings.write_text(settings.read_text().replace("max_distance = 1", "max_distance = 4"))
    assert len(project.votes()) == 4


def test_pairs_grow_linearly_with_the_mentions_of_a_sentence(make_pairs):
    def count(mentions):
        marked = "x".join(f"[N{n}]" for n in range(mentions))  # one token, so one sentence
        project = make_pairs([document("a", marked)])
        return project.apply().candidates

    assert count(50) * 10 < count(500) <= 500 * 40


@given(st.lists(st.tuples(st.integers(0, 22), st.integers(1, 9)), min_size=1, max_size=5))
def test_fields_agree_with_plain_slicing(spans):
    import polars as pl

    from weaklab.core.pairs import Pairs
    from weaklab.corpus.checks import frame_of_texts
    from weaklab.corpus.tokens import build_shard

    text = "Zoë, of  Köln-Süd, met Bob (a vet) there"
    spans = [(a, a + size) for a, size in spans if text[a : a + size].strip()] or [(0, 3)]
    places = sorted({(*head, *tail) for head in spans for tail in spans})
    table = pl.DataFrame(places[::-1], KEY[1:], orient="row")
    pairs = Pairs.of_places(build_shard(frame_of_texts([text])), table)
    assert pairs.keys.drop("doc_id").rows() == places
    assert pairs.rows_of(table).tolist() == list(range(len(places)))[::-1]
    fields = zip(*map(pairs.field, ["left", "between", "right"]), strict=True)
    for (a, b, c, d), found in zip(places, fields, strict=True):
        first, second = sorted([(a, b), (c, d)])
        expected = text[: first[0]], text[first[1] : second[0]], text[max(b, d) :]
        assert found == tuple(part.strip() for part in expected)


@pytest.mark.parametrize("pair", [{"head": 0, "tail": 2}, {"head": -1, "tail": 0}, {"head": 0}, 7])
def test_a_pair_that_names_no_span_is_refused(make_pairs, pair):
    with pytest.raises(wl.WeaklabError, match=r"has the pair .* That list has 2"):
        make_pairs([document("a", "[Ann] runs [Acme]") | {"pairs": [pair]}])


def test_gold_from_pairs_and_from_a_table(make_pairs):
    first = document("a", "[Ann] founded and runs [Acme]")
    first["pairs"] = [{"head": 0, "tail": 1, "label": ["founded", "works_for"]}]
    documents = [first, {"id": "b", "text": "so bob runs zeta"}]
    project = make_pairs(None, 'rule = wl.regex("runs", "works_for")')
    assert project.ingest(documents).gold == 2
    project.gold(pd.DataFrame([("b", 3, 6, 12, 16, "Works_For")], columns=[*KEY, "relation"]))
    assert candidates(project, documents) == [("Ann", "Acme"), ("bob", "zeta")]
    project.ingest({"id": "b", "text": "so bob runs zeta now"}, replace=True)
    assert len(project.votes()) == 2  # the pair's text is as it was, so its gold stays
    project.ingest({"id": "b", "text": "so bob left zeta now"}, replace=True)
    assert len(project.votes()) == 1


def test_gold_outside_the_text_names_its_line(make_pairs, tmp_path):
    project = make_pairs([document("a", "[Ann] runs [Acme]")])
    (path := tmp_path / "gold.csv").write_text(f"{','.join(KEY)},label\na,0,3,9,99,founded\n")
    with pytest.raises(wl.WeaklabError, match=re.escape("gold.csv, line 2 has the span 9-99")):
        project.gold(path)


def test_pair_types_that_raw_text_cannot_have_are_named(make_pairs, tmp_path, caplog):
    raw, rule = ["Then Bob Ray runs Bolt."], 'runs = wl.regex("runs", "works_for")'
    project = make_pairs(raw, rule, pair_types=[["PER", "ORG"]], label_model="majority")
    with pytest.raises(wl.WeaklabError, match=r"pair_types .* 'PER', which no mention has"):
        project.apply()
    project.ingest([document("a", "[Ann|PER] runs [Acme|ORG]")])
    assert "pair_types leaves out the names in 1 document" in repr(project.apply())
    project.fit()
    caplog.clear()
    project.label([*raw, "Then Cy runs Oak."], output=tmp_path / "out.csv")
    assert "pair_types leaves out the names in 2 documents" in caplog.text
