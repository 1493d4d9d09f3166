"""Grouping relation phrases, and voting with a group."""

import pandas as pd
import pytest
from marked_pairs import document, named

import weaklab as wl

FIRMS = ["Microsoft", "Google", "Siemens", "Toyota", "Nokia", "Boeing", "Intel", "Sony"]
PEOPLE = ["Ann Smith", "John Brown", "Mary Jones", "Peter Clark"]
COLUMNS = ["subject", "relation", "object", "phrase", "subject_type", "object_type", "asserted"]


def uses(relation, phrase, subjects, objects, types, asserted=True):
    pairs = zip(subjects, objects, strict=False)
    return [(a, relation, b, phrase, *types.split(), asserted) for a, b in pairs]


TRIPLES = pd.DataFrame(
    [
        *uses("bought", "buy", FIRMS, FIRMS[1:], "ORG ORG"),
        *uses("purchased", "purchase", FIRMS, FIRMS[3:], "ORG ORG"),
        *uses("was bought by", "be bought by", FIRMS[1:], FIRMS[:4], "ORG ORG"),
        *uses("sold", "sell", FIRMS, FIRMS[2:], "ORG ORG"),
        *uses("founded", "found", PEOPLE, FIRMS, "PERSON ORG"),
        *uses("was founded by", "be founded by", FIRMS[5:], PEOPLE, "ORG PERSON"),
        *uses("was born in", "be born in", PEOPLE, ["Lima", "Oslo", "Rome"], "PERSON GPE"),
        *uses("was born in", "be born in", PEOPLE, ["1950", "1961", "1972"], "PERSON DATE"),
        *uses("sued", "sue", FIRMS[:1] * 5, FIRMS[1:2] * 5, "ORG ORG"),
        *uses("owns", "own", FIRMS, FIRMS[1:], "ORG ORG", asserted=False),
    ],
    columns=COLUMNS,
)
DOCUMENTS = [
    document("active", "[Microsoft|ORG] has bought [Nokia|ORG] in [Finland|LOC]."),
    document("passive", "[Intel|ORG] was bought by [Sony|ORG]."),
    document("denied", "[Google|ORG] did not buy [Toyota|ORG]."),
    document("reported", "Analysts said that [Google|ORG] bought [Boeing|ORG]."),
    document("person", "[Ann Smith|PER] bought [Siemens|ORG]."),
    document("born", "[Mary Jones|PER] was born in [Warsaw|LOC] in [1950|TIME]."),
    document("prefix", "[Larry Page|PER] co-founded [Google|ORG]."),
]


@pytest.fixture
def votes_of(make_project, parser):
    def votes(*functions, documents=DOCUMENTS, pipeline=parser):
        project = make_project(documents, labels=["r"], task="pairs", pipeline=pipeline)
        project.apply(*functions)
        return sorted(named(project.votes().to_table(), documents, "source"))

    return votes


def test_synonyms_join_and_opposites_do_not(encoder):
    groups = wl.relation_groups(TRIPLES, encoder=encoder)
    assert groups.index.tolist() == ["buy", "found", "sell", "be born in", "be born in (time)"]
    assert groups.loc["buy"].to_dict() == {
        "phrases": ["buy", "purchase"],
        "inverses": ["be bought by"],
        "subject_type": "ORG",
        "object_type": "ORG",
        "object_kind": "thing",
        "pairs": 16,
        "example": "Microsoft | bought | Google",
    }


def test_without_an_encoder_the_same_words_join():
    groups = wl.relation_groups(TRIPLES, encoder="none")
    found = groups.loc["found", ["inverses", "subject_type", "object_type"]]
    assert found.tolist() == [["be founded by"], "PERSON", "ORG"]
    assert groups.phrases["buy"] == ["buy"]


def test_a_phrase_needs_different_pairs():
    assert "sue" in wl.relation_groups(TRIPLES, min_pairs=1, encoder="none").index
    for few in (TRIPLES, TRIPLES[:0]):
        groups = wl.relation_groups(few, min_pairs=8, encoder="none")
        assert groups.empty and "phrases" in groups.columns


def test_three_columns_are_enough():
    groups = wl.relation_groups(TRIPLES[COLUMNS[:3]], encoder="none")
    assert groups.pairs["was born in"] == 6


def test_bad_triples_are_refused():
    with pytest.raises(wl.WeaklabError, match="relation"):
        wl.relation_groups(TRIPLES.drop(columns="relation"))
    with pytest.raises(wl.WeaklabError, match="min_pairs"):
        wl.relation_groups(TRIPLES, min_pairs=0)


def test_a_group_votes_on_what_is_asserted(encoder, votes_of):
    groups = wl.relation_groups(TRIPLES, encoder=encoder)
    assert votes_of(
        wl.relation_phrases(groups.loc["buy"], "r", head_type="ORG"),
        wl.relation_phrases(groups.loc[["be born in"]], "r", name="place"),
        wl.relation_phrases(list(groups.itertuples())[-1], "r", name="date"),
    ) == [
        ("Mary Jones", "1950", "date"),
        ("Mary Jones", "Warsaw", "place"),
        ("Microsoft", "Nokia", "buy"),
        ("Sony", "Intel", "buy"),
    ]


def test_phrases_can_be_written_out_and_turned_round(votes_of):
    assert votes_of(
        wl.relation_phrases("Was bought by", "r", name="worded"),
        wl.relation_phrases(["co-found", "co-founded"], "r", head="object", name="turned"),
        wl.relation_phrases("sell", "r"),
    ) == [("Google", "Larry Page", "turned"), ("Intel", "Sony", "worded")]


def test_a_function_needs_a_parse_and_pairs(votes_of, make_project):
    function = wl.relation_phrases("buy", "r")
    with pytest.raises(wl.WeaklabError, match="spacy download"):
        votes_of(function, pipeline="blank:en")
    with pytest.raises(wl.WeaklabError, match="--task pairs"):
        make_project(["Ann bought it."], labels=["r"]).apply(function)


@pytest.mark.parametrize(
    ("phrases", "options", "message"),
    [
        ([], {}, "no phrases"),
        (["buy", None], {}, "not a relation phrase"),
        (TRIPLES, {}, "takes one group"),
        ("buy", {"head": "left"}, "subject"),
    ],
)
def test_bad_phrases_are_refused(phrases, options, message):
    with pytest.raises(wl.WeaklabError, match=message):
        wl.relation_phrases(phrases, "r", **options)
