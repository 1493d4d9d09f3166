"""Inputs that would take far more memory than their size suggests are refused."""

import gzip
import zipfile
import zlib

import openpyxl
import pytest
from openpyxl.styles import Font

import weaklab as wl
from weaklab.corpus import decoding


def test_archives_that_unpack_hugely(make_project, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_FREE_BYTES", 100_000)
    project = make_project()
    for name in ("a.txt.gz", "a.jsonl.gz", "a.csv.gz", "a.spacy.gz"):
        (tmp_path / name).write_bytes(gzip.compress(b" " * 100_001))
        with pytest.raises(wl.WeaklabError, match="more than 200 times its size"):
            project.ingest(tmp_path / name)
    (tmp_path / "a.spacy").write_bytes(zlib.compress(bytes(100_001)))
    with pytest.raises(wl.WeaklabError, match="more than 200 times its size"):
        project.ingest(tmp_path / "a.spacy")
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"Ann " * 25_000))
    assert project.ingest(tmp_path / "a.txt.gz").added == 1
    for name in ("a.zip", "a.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("ann.jsonl", " " * 1_000_000)
        with pytest.raises(wl.WeaklabError, match="more than 200 times its size"):
            project.apply(wl.crowd(tmp_path / name))


def test_a_stray_cell_in_a_workbook(make_project, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["Ann left."])
    book.active["XFD1048576"].font = Font(bold=True)
    book.save(path := tmp_path / "a.xlsx")
    assert make_project().ingest(path).added == 1
    book.active["XFD1048576"] = "x"
    book.save(path)
    with pytest.raises(wl.WeaklabError, match="column XFD and row 1,048,576"):
        make_project().ingest(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be"])
@pytest.mark.parametrize("sample", [40, 41])
def test_a_line_longer_than_the_encodings_sample(tmp_path, monkeypatch, encoding, sample):
    monkeypatch.setattr(decoding, "_SAMPLE", sample)
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    (tmp_path / "a.txt").write_text(mark + "é" * 50, encoding=encoding)
    assert decoding.read_text(tmp_path / "a.txt") == "é" * 50


def test_a_table_in_a_markdown_fence(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\nname,city\nAcme,Leeds\nGlobex,York\n```\n")
    assert wl.resolve(tmp_path / "a.csv").records["name"].tolist() == ["Acme", "Globex"]


def test_spans_or_pairs_that_make_one_endless_sentence(make_project):
    spans = [(4 * n, 4 * n + 3) for n in range(6000)]
    record = {"id": "a", "text": "Ann " * 6000, "spans": spans}
    assert make_project(task="pairs").ingest([record | {"pairs": [(0, 99)] * 9000}]).added == 1
    nested = {"spans": [(0, end) for _, end in spans]}
    for joined in (nested, {"pairs": [(n, n + 1) for n in range(5999)]}):
        with pytest.raises(wl.WeaklabError, match="make one sentence of the offsets 0-"):
            make_project(task="pairs").ingest([record | joined])


def test_numbers_of_labels_and_levels(make_project):
    assert make_project(labels=["/a" * 32]).status() is not None
    for labels in (["/a" * 33], list(map(str, range(20_001)))):
        with pytest.raises(wl.WeaklabError, match=r"over 32 levels|limit of 20,000"):
            make_project(labels=labels)
