"""What goes into an export, what stays out, and what it may replace."""

import json
import subprocess
import sys
from collections import Counter

import pandas as pd
import pyarrow.parquet as pq
import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

import weaklab as wl
from weaklab.export.formats import FORMATS
from weaklab.stages import ingest

PEOPLE = """
kb = wl.kb_lookup({"Obama": "/person/politician", "Adele": "/person/artist",
                   "Oslo": "/location/city"})
"""
MAIL = """
spam = wl.regex("buy", "spam", on="text")
ham = wl.regex("song", "ham", on="text")
"""
NEWS = {"id": "news", "text": "Obama met Merkel. Then Adele sang in Oslo.", "topic": "music"}


@pytest.fixture
def fitted(make_project):
    def fit(documents=(NEWS,), functions=PEOPLE, **options):
        project = make_project(list(documents), functions, label_model="majority", **options)
        project.apply()
        project.fit()
        return project

    return fit


@pytest.fixture
def mail(fitted):
    texts = [*["buy this"] * 30, *["a song"] * 10, "hello"]
    documents = [{"id": f"m{n}", "text": text} for n, text in enumerate(texts)]
    return lambda: fitted(documents, MAIL, labels=["ham", "spam"], task="texts")


def docs(path):
    return list(DocBin().from_disk(path).get_docs(Vocab()))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def given(text, *spans):
    spans = [{"start": start, "end": end, "label": label} for start, end, label in spans]
    return {"id": "given", "text": text, "spans": spans}


def test_parquet_has_the_distribution_the_votes_and_what_made_it(fitted, tmp_path):
    fitted().export(tmp_path / "out.parquet")
    first = pd.read_parquet(tmp_path / "out.parquet").iloc[0]
    assert list(first[:5]) == ["news", 0, 5, "Obama", "/person/politician"]
    chances = {cell["label"]: cell["probability"] for cell in first["distribution"]}
    assert chances["/person"] >= chances["/person/politician"] == first["probability"]
    assert list(first["votes"]) == [{"source": "kb", "label": "/person/politician"}]
    record = pq.read_metadata(tmp_path / "out.parquet").metadata[b"weaklab"].decode()
    assert list(json.loads(record)["functions"]) == ["kb"]
    assert json.loads(record)["rows"] == 3
    assert str(tmp_path) not in record


def test_an_unvoted_name_is_unknown_and_a_plain_word_is_o(fitted, tmp_path):
    fitted().export(tmp_path / "out.spacy")
    (doc,) = docs(tmp_path / "out.spacy")
    assert [(t.text, t.ent_iob_) for t in doc[:3]] == [("Obama", "B"), ("met", "O"), ("Merkel", "")]


@pytest.mark.parametrize("format", ["conll", "spancat", "huggingface", "wrench"])
def test_a_format_without_unknown_leaves_the_sentence_out(fitted, tmp_path, format):
    report = fitted().export(tmp_path / "out.data", format)
    assert report.rows == 2
    assert "sentences with an undecided candidate: 1" in str(report)
    assert report.left_out["labels in those sentences"] == 1


def test_an_export_without_any_o_warns(fitted, tmp_path, caplog):
    assert fitted().export(tmp_path / "fine.conll").warnings == []
    fitted([{"text": "Obama"}, {"text": "Oslo"}]).export(tmp_path / "names.spacy")
    assert "No token is O" in caplog.text


def test_a_span_inside_a_token_splits_it(fitted, tmp_path):
    fitted([given("the Bergenfjord ferry", (4, 10, "/location/city"))]).export(tmp_path / "a.conll")
    lines = (tmp_path / "a.conll").read_text().splitlines()
    assert lines[2:5] == ["the O", "Bergen B-/location/city", "fjord O"]


def test_overlaps_stay_in_spancat_and_are_reported_in_ner(fitted, tmp_path):
    spans = (0, 14, "/organization"), (0, 8, "/location/city"), (9, 20, "/organization")
    project = fitted([given("New York Times Books sold", *spans)])
    report = project.export(tmp_path / "ner.spacy")
    assert report.left_out["labels that overlap a longer or likelier one"] == 2
    assert [token.ent_iob_ for token in docs(tmp_path / "ner.spacy")[0]] == [*"BII", "", "O"]
    project.export(tmp_path / "sc.spacy", "spancat")
    (doc,) = docs(tmp_path / "sc.spacy")
    found = {(span.text, span.label_) for span in doc.spans["sc"]}
    assert {("New York", "/location"), ("New York", "/location/city")} < found
    assert len(found) == 4


def test_several_labels_on_one_candidate(fitted, tmp_path):
    both = ["/person/artist", "/person/politician"]
    project = fitted([given("Reagan spoke", (0, 6, both))], multi_label=True)
    assert project.export(tmp_path / "out.jsonl").rows == 2
    assert project.export(tmp_path / "out.csv", depth=1).rows == 1
    project.export(tmp_path / "out.json", "figer")
    (mention,) = json.loads((tmp_path / "out.json").read_text())["mentions"]
    assert mention == {"start": 0, "end": 1, "labels": ["/person", *both]}


def test_depth_comes_before_the_minimum_probability(fitted, tmp_path):
    functions = "\n".join(
        f'lf{n} = wl.regex("Obama", "/person/{kind}")'
        for n, kind in enumerate(["politician", "politician", "artist"])
    )
    project, out = fitted(functions=functions), tmp_path / "out.parquet"
    project.export(out)
    (fine,) = pd.read_parquet(out).itertuples()
    assert fine.label == "/person/politician"
    bar = fine.probability + 0.01
    assert project.export(out, min_probability=bar).rows == 0
    project.export(tmp_path / "out.spacy", min_probability=bar)
    assert docs(tmp_path / "out.spacy")[0][0].ent_iob_ == ""
    project.export(out, min_probability=bar, depth=1)
    assert list(pd.read_parquet(out)["label"]) == ["/person"]


def test_balance_is_exact_over_shards(mail, tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "shard_characters", lambda pipeline: 200)
    report = mail().export(tmp_path / "out.csv", balance=1.5)
    assert Counter(pd.read_csv(tmp_path / "out.csv")["label"]) == {"spam": 15, "ham": 10}
    assert report.left_out["labels dropped for balance"] == 15


def test_balance_keeps_the_sentences_of_rare_labels(fitted, tmp_path):
    texts = [*["We saw Oslo."] * 9, "Obama saw Oslo."]
    project = fitted([{"id": n, "text": text} for n, text in enumerate(texts)])
    project.export(tmp_path / "out.conll", balance=1)
    words = [line.split()[0] for line in (tmp_path / "out.conll").read_text().split("\n") if line]
    assert words == ["-DOCSTART-", "Obama", "saw", "Oslo", "."]


def test_dev_is_split_by_document_and_leaves_with_its_export(mail, tmp_path):
    project, out, dev = mail(), tmp_path / "out.parquet", tmp_path / "out.dev.parquet"
    project.ingest([{"id": "own", "text": "buy more"}], split="dev")
    project.export(out, dev=0.3)
    train, held = (set(pd.read_parquet(path)["doc_id"]) for path in (out, dev))
    assert "own" in held and not train & held
    assert len(train | held) == 41 and 6 < len(held) < 20
    project.export(out, dev=0.3, balance=1)
    assert set(pd.read_parquet(dev)["doc_id"]) == held
    project.export(out)
    assert sorted(tmp_path.glob("out*")) == [out]


def test_test_documents_reach_no_format(fitted, mail, tmp_path):
    for project in (fitted(), mail()):
        task = project.settings.task
        formats = [name for name, writers in FORMATS.items() if task in writers]
        before = [project.export(tmp_path / f"{task}.{name}", all=True).rows for name in formats]
        project.ingest([{"id": "secret", "text": "Obama will buy Oslo."}], split="test")
        after = [project.export(tmp_path / f"{task}.{name}", all=True) for name in formats]
        assert [report.rows for report in after] == before
        assert all(report.left_out["test documents"] == 1 for report in after)


def test_jsonl_is_ingested_as_it_is(fitted, make_project, tmp_path):
    fitted().export(tmp_path / "out.jsonl")
    line = json.loads((tmp_path / "out.jsonl").read_text())
    assert line["topic"] == "music"
    assert [(span["text"], span["label"]) for span in line["spans"]][1] == ("Merkel", None)
    assert make_project().ingest(tmp_path / "out.jsonl").gold == 0
    line["spans"][0]["status"] = "gold"
    assert make_project().ingest([line]).gold == 1


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_weak_labels_of_texts_do_not_come_back_as_gold(mail, make_project, tmp_path, name, caplog):
    mail().export(tmp_path / name)
    ingested = make_project(labels=["ham", "spam"], task="texts").ingest(tmp_path / name)
    assert (ingested.added, ingested.gold) == (40, 0)
    assert "Not taken for gold: 40 labels" in caplog.text


def test_a_name_without_a_suffix_makes_a_folder_of_docbins(mail, tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "shard_characters", lambda pipeline: 600)
    mail().export(tmp_path / "corpus", "spacy")
    files = sorted((tmp_path / "corpus" / "train").glob("*.spacy"))
    cats = [doc.cats for file in files for doc in docs(file)]
    assert len(files) == 2
    assert cats == [{"ham": 0, "spam": 1}] * 30 + [{"ham": 1, "spam": 0}] * 10


def test_only_an_unchanged_export_is_replaced(fitted, tmp_path):
    project = fitted()
    (tmp_path / "corpus.jsonl").write_text(json.dumps(NEWS))
    pd.DataFrame([NEWS]).to_parquet(tmp_path / "corpus.parquet")
    for name, format in [("edited.csv", None), ("cut.parquet", None), ("set", "wrench")] * 2:
        project.export(tmp_path / name, format)
    pq.write_table(pq.read_table(tmp_path / "cut.parquet")[:1], tmp_path / "cut.parquet")
    with (tmp_path / "edited.csv").open("a") as file:
        file.write("a correction\n")
    (tmp_path / "set" / "notes.txt").write_text("mine")
    (tmp_path / "new.dev.csv").write_text("mine")
    before = contents(tmp_path)
    for path, format in [
        *((tmp_path / name, None) for name in ("corpus.jsonl", "corpus.parquet", "edited.csv")),
        (tmp_path / "cut.parquet", None),
        (tmp_path / "set", "wrench"),
        (tmp_path / "set", "jsonl"),
        (tmp_path / "new.csv", None),
        (project.folder, "huggingface"),
        (project.folder / "weaklab.toml", "csv"),
        (project.folder / "store" / "new.parquet", None),
        (project.folder / "labeling_functions" / "new.py", "csv"),
    ]:
        with pytest.raises(wl.WeaklabError, match=r"Choose another name|elsewhere"):
            project.export(path, format, dev=0.99)
    assert contents(tmp_path) == before


def test_the_input_is_never_the_output(fitted, tmp_path):
    project, out = fitted(), tmp_path / "data" / "out.jsonl"
    project.export(out)
    for source in (out, str(out), [out], out.parent, str(out.parent / "*.jsonl")):
        with pytest.raises(wl.WeaklabError, match="part of the input"):
            project.label(source, output=out)


@pytest.mark.parametrize("name", ["old.conll", "new.parquet", "new.huggingface"])
def test_a_failure_leaves_everything_as_it_was(fitted, tmp_path, name):
    project, folder = fitted(), tmp_path / "out"
    project.export(folder / "old.conll")
    before = contents(folder)
    with pytest.raises(wl.WeaklabError, match="no text"):
        project.label([NEWS, {"id": "broken", "text": None}], output=folder / name)
    assert contents(folder) == before
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.json", {}, "does not say its format"),
        ("out", {"format": "prodgy"}, "Did you mean 'prodigy'"),
        ("out", {"format": "fasttext"}, "no place for labels on mentions"),
        ("out.csv", {"min_probability": 90}, "from 0 to 1"),
        ("out.csv", {"depth": 0}, "1 for the top level"),
        ("out.csv", {"dev": 10}, "a share"),
        ("out.csv", {"balance": 0.5}, "1 for equal classes"),
        ("out.csv", {"min_prob": 0.5}, "Did you mean 'min_probability'"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(make_project, tmp_path, name, options, message):
    with pytest.raises(wl.WeaklabError, match=message):
        make_project().export(tmp_path / name, **options)


def test_label_gives_another_corpus_what_export_gives_the_project(fitted, tmp_path):
    project = fitted()
    project.export(tmp_path / "own.parquet", all=True)
    before = contents(project.folder)
    project.label([NEWS], output=tmp_path / "other.parquet", all=True)
    assert pq.read_table(tmp_path / "other.parquet").equals(pq.read_table(tmp_path / "own.parquet"))
    assert contents(project.folder) == before


def test_label_hides_a_texts_gold_from_the_functions(fitted, tmp_path):
    functions = MAIL + 'peek = wl.labeling_function(lambda text: text.meta.get("label"))'
    project = fitted(
        [{"text": "buy"}, {"text": "song"}], functions, labels=["ham", "spam"], task="texts"
    )
    assert project.label([{"text": "hello", "label": "ham"}], output=tmp_path / "out.csv").rows == 0


def test_predict_answers_for_every_given_span_and_text(fitted, mail, tmp_path):
    project, out = fitted(functions=PEOPLE + 'no = wl.regex("Merkel", wl.NONE)'), tmp_path / "p.csv"
    project.train()
    spans = [{"start": 0, "end": 5}, {"start": 6, "end": 9}, {"start": 10, "end": 16}]
    project.predict([NEWS | {"spans": spans}], output=out)
    assert list(pd.read_csv(out)["text"]) == ["Obama", "met", "Merkel"]
    project = mail()
    project.train()
    assert project.predict(["buy this", "", "zzz"], output=out).rows == 3


def test_the_command_line_shares_its_options(mail, tmp_path):
    from typer.testing import CliRunner

    from weaklab.cli.commands import app

    project, corpus = mail(), tmp_path / "new.csv"
    project.train()
    corpus.write_text("key,comment\na,buy this\nb,a song\nc,buy that\n")
    reading = [str(corpus), "--text", "comment", "--id", "key", "-o"]
    for command in (["export"], ["label", *reading], ["predict", *reading]):
        out = tmp_path / f"{command[0]}.txt"
        options = ["--format", "fasttext", "--balance", "1", "--min-probability", "0.1"]
        result = CliRunner().invoke(app, ["-C", str(project.folder), *command, str(out), *options])
        counts = Counter(line.split()[0] for line in out.read_text().splitlines())
        assert counts["__label__ham"] == counts["__label__spam"] > 0
        assert f"Wrote {counts.total()} labels" in result.output
    text = CliRunner().invoke(app, ["export", "--help"], terminal_width=400).output
    assert [name for name in FORMATS if name not in text] == []


def test_the_command_line_starts_without_heavy_imports():
    heavy = "{'numpy', 'polars', 'pyarrow', 'pandas', 'spacy'}"
    program = f"import sys, weaklab.cli, weaklab.export.options; print({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "set()"


def test_texts_with_several_labels_in_a_hierarchy(fitted, tmp_path):
    document = {"id": "both", "text": "rock on ice", "label": ["/music/rock", "/sport"]}
    labels = ["/music/rock", "/music/jazz", "/sport/ice"]
    project = fitted([document], "", labels=labels, task="texts", multi_label=True)
    for format in ("jsonl", "spacy", "fasttext", "huggingface"):
        assert project.export(tmp_path / f"out.{format}").rows == 2
    assert json.loads((tmp_path / "out.jsonl").read_text())["label"] == document["label"]
    cats = docs(tmp_path / "out.spacy")[0].cats
    assert cats == {"/music": 1, "/music/rock": 1, "/music/jazz": 0, "/sport": 1}
    line = (tmp_path / "out.fasttext").read_text()
    assert line == "__label__/music/rock __label__/sport rock on ice\n"
    assert pq.read_table(tmp_path / "out.huggingface")["labels"].to_pylist() == [[1, 3]]
    with pytest.raises(wl.WeaklabError, match="one label a text"):
        project.export(tmp_path / "out.wrench")


@pytest.mark.parametrize("tool", ["label-studio", "prodigy"])
def test_only_the_edits_to_suggestions_come_back_as_votes(fitted, tmp_path, tool):
    project, sent = (
        fitted([{"id": "news", "text": "🙂 Obama sang in Oslo."}]),
        tmp_path / "sent.json",
    )
    project.export(sent, tool)
    task = json.loads(sent.read_text())
    if tool == "prodigy":
        task["spans"][0]["label"] = "/person/artist"
        answered = task | {"answer": "accept", "_annotator_id": "ann", "_view_id": "ner_manual"}
    else:
        result = task[0].pop("predictions")[0]["result"]
        result[0]["value"]["labels"] = ["/person/artist"]
        answered = [task[0] | {"id": 1, "annotations": [{"completed_by": 1, "result": result}]}]
    answers = tmp_path / ("answers.jsonl" if tool == "prodigy" else "answers.json")
    answers.write_text(json.dumps(answered))
    project.apply(wl.crowd(answers, name="review"))
    votes = project.votes().to_table().query("source != 'kb'")
    assert votes[["start", "end", "label"]].values.tolist() == [[2, 7, "/person/artist"]]
