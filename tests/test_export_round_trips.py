"""Whatever the text, each format is read back by weaklab's own readers as it was meant."""

import csv
import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weaklab.core.candidates import Candidates
from weaklab.core.decisions import decide
from weaklab.core.results import NO_EVIDENCE, VOTED
from weaklab.core.settings import Settings
from weaklab.core.votes import Source, Votes
from weaklab.corpus.formats.wrench import Wrench
from weaklab.corpus.readers import Reading
from weaklab.corpus.records import documents_frame
from weaklab.corpus.tokens import build_shard
from weaklab.export.batch import Batch
from weaklab.export.options import Request
from weaklab.export.writing import Export

LABELS = ["/person", "/person/artist", "/lieu/île", "B-movie"]
PIECES = [
    *["Oslo", "New", "e\u0301", "İ", "🙂", "👨‍👩‍👧", "𝒳", "東京", "שלום", "NA", "007", "O", "=1+1"],
    *[" ", " ", " ", "  ", "\n", "\r\n", "\n\n", "\t", "\xa0", "\u2028", "\x85", "\x1c", "\u200b"],
    *[". ", ",", "'", '"', "\\", "#", "-", "@", "<a>", "\0", "\ufeff", "__label__x", "</s>"],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
labels = st.sampled_from([*LABELS, "NONE", None])
examples = settings(max_examples=25)


@st.composite
def mentions(draw):
    """A text with spans that do not overlap, and may begin or end inside a token."""
    text = draw(texts)
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=6)))
    spans = [(a, b, draw(labels)) for a, b in zip(cuts[::2], cuts[1::2], strict=False)]
    return text, [(a, b, label) for a, b, label in spans if text[a:b].strip()]


corpora = st.lists(mentions(), min_size=1, max_size=5)
text_corpora = st.lists(st.tuples(texts, st.sampled_from(LABELS)), min_size=1, max_size=5)


def export(records, answers, path, format, task):
    """Write candidates that one source has labelled with these `answers`, or left unknown."""
    settings = Settings(task, LABELS)
    shard, types = (
        build_shard(documents_frame(list(Reading().records(records)))),
        settings.hierarchy,
    )
    if task == "texts":
        candidates = Candidates.of_documents(shard)
    else:
        candidates = Candidates.of_spans(shard, shard.nested("spans"))
    number = np.array([types.index.get(answer, -1) for answer in answers], int)
    status, row = np.where(number < 0, NO_EVIDENCE, VOTED), np.flatnonzero(number >= 0)
    decided = decide(types.ancestry[number].toarray(), types, status)
    votes = Votes(candidates.keys, row, row * 0, number[row], (Source("lf"),), types.names, types)
    batch = Batch(candidates, decided, votes)
    Export(Request(path, format, {}), settings).write([batch], {"functions": {}})


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    def write(corpus, name, format=None):
        path = Path(tempfile.mkdtemp(dir=folder)) / name
        records = [{"id": f"={n}🙂", "text": text} for n, (text, _) in enumerate(corpus)]
        if isinstance(corpus[0][1], str):
            export(records, [label for _, label in corpus], path, format, "texts")
            return path
        for record, (_, spans) in zip(records, corpus, strict=True):
            record["spans"] = [{"start": start, "end": end} for start, end, _ in spans]
        export(records, [s[2] for _, spans in corpus for s in spans], path, format, "mentions")
        return path

    folder = tmp_path_factory.mktemp("exports")
    return write


def read(path):
    return list(Reading().records(path))


def ink(text):
    return "".join(text.split())


def entities(text, spans):
    return [(ink(text[start:end]), label) for start, end, label in spans if label in LABELS]


def all_entities(corpus):
    return [entity for text, spans in corpus for entity in entities(text, spans)]


def found_in(records):
    return all_entities((record.text, sorted(record.gold)) for record in records)


def decided(corpus):
    return [(text, [span for span in spans if span[2]]) for text, spans in corpus]


@examples
@given(corpus=corpora)
def test_jsonl_keeps_text_offsets_labels_and_unknowns(written, corpus):
    path = written(corpus, "out.jsonl")
    assert len(path.read_text("utf-8").splitlines()) == len(corpus)
    for number, (record, (text, spans)) in enumerate(zip(read(path), corpus, strict=True)):
        assert (record.id, record.text) == (f"={number}🙂", text)
        assert record.gold == [span for span in spans if span[2] in LABELS]
        assert [s[:2] for s in record.spans] == [s[:2] for s in spans if s[2] != "NONE"]


@examples
@given(corpus=corpora)
def test_docbin_keeps_the_text_exactly_and_knows_what_is_missing(written, corpus):
    for record, (text, spans) in zip(read(written(corpus, "out.spacy")), corpus, strict=True):
        assert record.text == text
        assert entities(text, record.gold) == entities(text, spans)
        assert all(text[a:b] == text[a:b].strip() for a, b, _ in record.gold)
        if any(label is None for _, _, label in spans) and not record.gold:
            assert not record.is_gold_complete


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.conll", None), ("a", "huggingface"), ("a", "wrench"), ("a.spacy", "spancat")],
)
@examples
@given(corpus=corpora.map(decided).filter(all_entities))
def test_sentence_formats_keep_every_word_and_entity(written, corpus, name, format):
    records = read(written(corpus, name, format))
    assert found_in(records) == all_entities(corpus)
    assert ink("".join(r.text for r in records)) == ink("".join(text for text, _ in corpus))


@examples
@given(corpus=corpora)
def test_conll_never_tags_an_unknown_word_o(written, corpus):
    marked = []
    for text, spans in corpus:
        for start, _, label in spans:
            at = start + len(text[start:]) - len(text[start:].lstrip())
            text = text if label else f"{text[:at]}§{text[at + 1 :]}"
        marked.append((text, spans))
    lines = written(marked, "out.conll").read_text("utf-8").splitlines()
    assert [line for line in lines if "§" in line] == []
    assert {len(line.split()) for line in lines if "-DOCSTART-" not in line} <= {0, 2}


@examples
@given(corpus=corpora.filter(all_entities))
def test_figer_keeps_the_labelled_mentions(written, corpus):
    assert found_in(read(written(corpus, "out.json", "figer"))) == all_entities(corpus)


@examples
@given(corpus=corpora.map(decided).filter(all_entities))
def test_wrench_keeps_the_votes_on_mentions(written, corpus):
    path = written(corpus, "out", "wrench")
    text = {record.id: record.text for record in read(path)}
    cast = Wrench(path).votes("mentions")
    votes = [(ink(text[id][a:b]), label) for _, id, a, b, _, label in cast]
    assert votes == all_entities(corpus)


@examples
@given(corpus=corpora)
def test_prodigy_offsets_agree_with_its_tokens(written, corpus):
    lines = written(corpus, "out.jsonl", "prodigy").read_text().splitlines()
    for task, (text, spans) in zip(map(json.loads, lines), corpus, strict=True):
        tokens = task["tokens"]
        assert (
            "".join(token["text"] + " " * token["ws"] for token in tokens) == task["text"] == text
        )
        assert [token["id"] for token in tokens] == list(range(len(tokens)))
        assert all(text[token["start"] : token["end"]] == token["text"] for token in tokens)
        found = [[span["start"], span["end"], span["label"]] for span in task["spans"]]
        by_token = [
            [tokens[span["token_start"]]["start"], tokens[span["token_end"]]["end"], span["label"]]
            for span in task["spans"]
        ]
        assert found == by_token == json.loads(task["meta"]["weaklab_sent"])
        assert entities(text, found) == entities(text, spans)


@examples
@given(corpus=corpora)
def test_label_studio_counts_code_points(written, corpus):
    tasks = json.loads(written(corpus, "out.json", "label-studio").read_text())
    for task, (text, spans) in zip(tasks, corpus, strict=True):
        values = [r["value"] for prediction in task["predictions"] for r in prediction["result"]]
        sent = [list(span) for span in spans if span[2] in LABELS]
        assert [[v["start"], v["end"], *v["labels"]] for v in values] == sent
        assert all(value["text"] == text[value["start"] : value["end"]] for value in values)
        assert json.loads(task["data"]["weaklab_sent"]) == sent


@pytest.mark.parametrize("format", ["parquet", "jsonl", "spacy", "huggingface", "wrench"])
@examples
@given(corpus=text_corpora)
def test_texts_keep_their_text_and_label(written, corpus, format):
    records = read(written(corpus, f"out.{format}"))
    back = [(r.text, *np.ravel(json.loads(r.meta)["label"]).tolist()) for r in records]
    assert back == corpus
    assert [record.id for record in records] == [f"={n}🙂" for n in range(len(corpus))]


@examples
@given(corpus=text_corpora)
def test_no_csv_cell_is_a_formula_and_the_guard_can_be_undone(written, corpus):
    path = written(corpus, "out.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    cells = [cell for row in rows for cell in row.values()]
    assert not any(cell.startswith(("\t", "\r")) for cell in cells)
    assert not any(cell.lstrip(" \t\r\n").startswith(tuple("=+-@")) for cell in cells)
    undone = [re.sub(r"^'(?='*([\t\r\n]|[^\S\x1c]*[=+\-@]))", "", row["text"]) for row in rows]
    assert list(zip(undone, (row["label"] for row in rows), strict=True)) == corpus
    assert list(pd.read_csv(path).columns) == pl.read_csv(path).columns == list(rows[0])


@examples
@given(corpus=text_corpora)
def test_fasttext_has_a_line_and_one_label_a_text(written, corpus):
    lines = written(corpus, "out.fasttext").read_text("utf-8").splitlines()
    for line, (text, label) in zip(lines, corpus, strict=True):
        words = re.split(r"[ \t\v\f\0]", line)
        assert [word for word in words if word.startswith(("__label__", "</s>"))] == [words[0]]
        assert words[0] == f"__label__{label}"
        assert "".join(words[1:]).replace("'", "") == re.sub("['\0]", "", ink(text))
