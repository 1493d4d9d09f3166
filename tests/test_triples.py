"""Open extraction, in Python and on the command line."""

import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import weaklab as wl
from weaklab.corpus.pipelines import load_pipeline

pytestmark = pytest.mark.usefixtures("parser")

CURIE = "Marie Curie was born in Warsaw."
FOUND = {
    "Marie Curie was born in Warsaw in 1867.": [
        ("Marie Curie", "be born in", "Warsaw"),
        ("Marie Curie", "be born in", "1867"),
    ],
    "Lima has also been the capital of Peru.": [("Lima", "be capital of", "Peru")],
    "Ann Smith, the president of Microsoft, visited Paris and Rome.": [
        ("Ann Smith", "be president of", "Microsoft"),
        ("Ann Smith", "visit", "Paris"),
        ("Ann Smith", "visit", "Rome"),
    ],
    "Microsoft, which owns the studio, agreed to buy the factory.": [
        ("Microsoft", "own", "the studio"),
        ("Microsoft", "agree to buy", "the factory"),
    ],
    "The bridge was built in 1900 and opened in 1901.": [
        ("The bridge", "be built in", "1900"),
        ("The bridge", "be opened in", "1901"),
    ],
    "Larry Page co-founded Google.": [("Larry Page", "co-found", "Google")],
    "She lives in Austin, Texas.": [("She", "live in", "Austin"), ("Austin", "be in", "Texas")],
    "Google's founder Larry Page lives in California.": [
        ("Larry Page", "be founder of", "Google"),
        ("Larry Page", "be", "Google's founder"),
        ("Larry Page", "live in", "California"),
    ],
}
STATED = [
    "Microsoft owns the studio.",
    "Microsoft not only owns the studio but also runs the school.",
    "Microsoft owns the studio; Apple owns the factory.",
    "Microsoft, which owns the studio, did not buy the factory.",
    "Microsoft owns the studio because Apple did not want it.",
]
NOT_STATED = [
    "Microsoft does not own the studio.",
    "Microsoft never owned the studio.",
    "Microsoft no longer owns the studio.",
    "No company owns the studio.",
    "Microsoft owns neither the school nor the studio.",
    "If Microsoft owns the studio, the deal is dead.",
    "Microsoft owns the studio unless the court rejects the deal.",
    "Analysts said that Microsoft owns the studio.",
    "Microsoft owns the studio, analysts said.",
    "According to analysts, Microsoft owns the studio.",
    "Microsoft is said to own the studio.",
    "Microsoft may own the studio.",
    "Does Microsoft own the studio?",
]


def weaklab(*arguments):
    command = [sys.executable, "-m", "weaklab", "triples", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("text", FOUND)
def test_constructions(text):
    found = wl.triples(text)
    assert sorted(zip(found.subject, found.phrase, found.object, strict=True)) == sorted(
        FOUND[text]
    )


@pytest.mark.parametrize("text", STATED + NOT_STATED)
def test_asserted(text):
    found = wl.triples(text).query("object == 'the studio'")
    assert found.asserted.tolist() == [text in STATED]


def test_columns():
    found = wl.triples([{"id": "a", "text": "Hi."}, {"id": "b", "text": f"Café 😀.\n\n{CURIE}"}])
    (row,) = found.to_dict("records")
    assert 0.5 < row.pop("probability") < 1
    assert row == {
        **{"doc_id": "b", "subject": "Marie Curie", "relation": "was born in", "object": "Warsaw"},
        **{"asserted": True, "phrase": "be born in", "sentence": CURIE},
        **{"subject_type": "PERSON", "subject_start": 9, "subject_end": 20},
        **{"relation_start": 21, "relation_end": 32},
        **{"object_type": "GPE", "object_start": 33, "object_end": 39},
    }


def test_an_implied_relation_has_no_offsets_and_is_less_likely():
    found = wl.triples("Marie Curie, a chemist, was born in Warsaw.").set_index("relation")
    assert found.relation_start.isna().to_dict() == {"is": True, "was born in": False}
    assert found.probability["is"] < found.probability["was born in"]
    assert wl.triples(found.sentence.iloc[0], min_probability=0.75).relation.tolist() == [
        "was born in"
    ]


PIECES = "Ann|Acme|Paris|the bank|bought|was|said|not|to sell|that|who|and|of|in|1990|re-|co-|'s|if"
WORDS = st.sampled_from([*PIECES.split("|"), *',.;()"-\né😀'])


@settings(max_examples=25)
@given(st.lists(st.lists(WORDS, max_size=25).map(" ".join), min_size=1, max_size=5))
def test_any_text_gives_true_offsets(texts):
    texts = [f"{CURIE} {text.replace('- ', '-')}" for text in texts]
    found = wl.triples([{"text": text} for text in texts], min_probability=0)
    assert found.probability.between(0, 1).all() and len(found)
    for row in found.itertuples():
        text = texts[int(row.doc_id)]
        assert text[row.subject_start : row.subject_end] == row.subject
        assert text[row.object_start : row.object_end] == row.object
        assert row.subject in row.sentence and row.sentence in text and row.phrase


@pytest.mark.parametrize("text", ["", " \n", "Hello."])
def test_no_triples_is_an_empty_table(text):
    found = wl.triples([{"text": text}])
    assert found.empty and found.dtypes.equals(wl.triples(CURIE).dtypes)


def test_parsed_docs_need_no_pipeline(parser):
    found = wl.triples([load_pipeline(parser)(CURIE)], pipeline="blank:en")
    assert found.object.tolist() == ["Warsaw"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pipeline": "blank:en"}, "does not tag.*spacy download en_core_web_sm"),
        ({"pipeline": "en_core_web_none"}, "is not installed.*spacy download en_core_web_none"),
        ({"pipeline": "blank:de"}, "another language"),
        ({"min_probability": 50}, "from 0 to 1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(wl.WeaklabError, match=message):
        wl.triples(CURIE, **options)


def test_a_name_is_a_path_as_in_ingest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "news").mkdir()
    (tmp_path / "news" / "a.txt").write_text(CURIE, encoding="utf-8")
    assert wl.triples("news").object.tolist() == ["Warsaw"]
    with pytest.raises(wl.WeaklabError, match="nwes"):
        wl.triples("nwes")


def test_no_documents_is_an_error():
    with pytest.raises(wl.WeaklabError, match="no documents"):
        wl.triples([])


def test_command_writes_a_table_that_reads_back(tmp_path):
    source, output = tmp_path / "news.csv", tmp_path / "triples.csv"
    source.write_text(f"Key;Story\n=1+1;{CURIE}\n", encoding="utf-8")
    done = weaklab(source, "-o", output, "--text", "story", "--id", "key")
    assert done.stdout == f"Wrote 1 triple to {output}.\n"
    written = pd.read_csv(output)
    assert written.columns.tolist() == wl.triples(CURIE).columns.tolist()
    assert written.loc[0, ["doc_id", "object", "asserted"]].tolist() == ["'=1+1", "Warsaw", True]
    assert wl.relation_groups(output, min_pairs=1, encoder="none").index.tolist() == ["be born in"]


@pytest.mark.parametrize(
    ("name", "message"), [("a.csv", "part of the input"), ("a.doc", ".parquet")]
)
def test_command_refuses_a_bad_output(tmp_path, name, message):
    (source := tmp_path / "a.csv").write_text(content := f"text\n{CURIE}\n", encoding="utf-8")
    done = weaklab(source, "-o", tmp_path / name)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert source.read_text(encoding="utf-8") == content and [*tmp_path.iterdir()] == [source]


def test_an_emptied_bracket_is_no_part_of_a_name():
    found = wl.triples(["Jerome David Salinger (; January 1, 1919) was an American writer."])
    assert "Jerome David Salinger" in set(found.subject)
