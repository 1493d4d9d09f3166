"""Resolving mentions within documents, across them, and against a knowledge base."""

import pandas as pd
import pytest

import weaklab as wl


def mentions(*documents):
    """A document is its mentions, each as "text" or "text:type"."""
    rows = [
        (f"d{number}", 100 * place, 100 * place + len(text), text, kind or None)
        for number, document in enumerate(documents)
        for place, (text, _, kind) in enumerate(mention.partition(":") for mention in document)
    ]
    return pd.DataFrame(rows, columns=["doc_id", "start", "end", "text", "label"])


def clusters(*documents):
    return wl.resolve(mentions(*documents)).rows["cluster"].tolist()


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (["Marie Curie:/person", "Curie:/person/scientist", "M. Curie:/person"], [0, 0, 0]),
        (["World Health Organization:ORG", "the WHO:ORG"], [0, 0]),
        (["Acme Inc.:ORG", "Acme's:ORG"], [0, 0]),
        (["Washington:PER", "Washington:LOC"], [0, 1]),
        (["New Mexico:LOC", "Mexico:LOC"], [0, 1]),
        (["Apollo 11", "Apollo 12"], [0, 1]),
        (["?", "!"], [0, 1]),
    ],
)
def test_within_a_document(document, expected):
    assert clusters(document) == expected


def test_a_surname_does_not_join_its_two_bearers():
    marie, pierre, surname = clusters(["Marie Curie:PER", "Pierre Curie:PER", "Curie:PER"])
    assert marie != pierre and surname in (marie, pierre)


def test_across_documents_a_surname_follows_its_own_document():
    one, other = ["Marie Curie:PER", "Curie:PER"], ["Pierre Curie:PER", "Curie:PER"]
    found = wl.resolve(mentions(one, other, ["Marie Curie:PER"]))
    assert found.rows["cluster"].tolist() == [0, 0, 1, 1, 0]
    assert found.rows.loc[3, ["doc_id", "start", "name"]].tolist() == ["d1", 100, "Pierre Curie"]
    assert found.records["name"].tolist() == ["Marie Curie", "Pierre Curie"]


def test_an_acronym_that_one_document_spells_out_holds_in_another():
    assert clusters(["European Space Agency:ORG", "ESA:ORG"], ["ESA:ORG"]) == [0, 0, 0]


def test_links_respect_types():
    kb = pd.DataFrame({"name": ["Marie Curie", "Paris"], "type": ["/person", "/location/city"]})
    table = mentions(["Marie Curie:/person", "Curie:/person"], ["Paris:/person", "PARIS:/location"])
    links = wl.resolve(table, kb=kb).rows["link"].fillna("").tolist()
    assert links == ["Marie Curie", "Marie Curie", "", "Paris"]


def test_a_projects_export(make_project, tmp_path):
    functions = 'people = wl.regex(r"(Marie )?Curie|Bohr", "/person")'
    project = make_project(["They saw Marie Curie and Bohr, and then Curie left."], functions)
    project.apply()
    project.fit()
    project.export(tmp_path / "labels.parquet")
    names = wl.resolve(tmp_path / "labels.parquet").rows["name"].tolist()
    assert names == ["Marie Curie", "Bohr", "Marie Curie"]


def test_a_mention_without_text_is_an_error():
    with pytest.raises(wl.WeaklabError, match="row 1 has no text"):
        wl.resolve(mentions(["Oslo", ""]))


def test_a_word_does_not_join_the_name_that_it_ends_and_one_that_it_opens():
    man, paper, _ = clusters(["Albert Einstein:PER", "Einstein Manifesto:PER", "Einstein:PER"])
    assert man != paper
