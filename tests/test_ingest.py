import json

import pandas as pd
import pytest

import weaklab as wl

A, B = {"id": "a", "text": "Ada saw Oslo."}, {"id": "b", "text": "Bob left."}
ADA, OSLO = ("a", 0, 3, "/person/artist"), ("a", 8, 12, "/location/city")


def gold(*rows):
    return pd.DataFrame(rows, columns=["doc_id", "start", "end", "label"])


def stored_gold(project):
    tables = [pd.read_parquet(file) for file in (project.folder / "store/gold").glob("*.parquet")]
    return sorted(tuple(row[:4]) for table in tables for row in table.to_numpy())


def snapshot(project):
    files = (project.folder / "store").rglob("*.*")
    return {file: file.read_bytes() for file in files}


def test_the_same_documents_in_another_format_add_nothing(make_project, tmp_path):
    project = make_project([A, B])
    pd.DataFrame([A, B]).to_csv(tmp_path / "again.csv", index=False)
    report = project.ingest(tmp_path / "again.csv")
    assert (report.added, report.unchanged) == (0, 2)


@pytest.mark.parametrize(
    "bad",
    [
        {"id": "a", "text": "Other."},
        {"id": "b", "text": "Other."},
        {"id": "c", "text": "x", "spans": [{"start": 0, "end": 2}]},
        {"id": "c", "text": "x", "spans": [{"start": 0, "end": 1, "label": "/persn"}]},
    ],
)
def test_bad_input_leaves_the_store_as_it_was(make_project, tmp_path, bad):
    project = make_project([A])
    before = snapshot(project)
    (tmp_path / "new.jsonl").write_text(f"{json.dumps(B)}\n{json.dumps(bad)}")
    with pytest.raises(wl.WeaklabError, match=r"new\.jsonl, line 2"):
        project.ingest(tmp_path / "new.jsonl")
    assert snapshot(project) == before


def test_gold_outlives_a_replacement_where_its_text_does(make_project):
    project = make_project([A, B])
    assert project.gold(gold(ADA, OSLO, ("absent", *ADA[1:]))).absent == 1
    assert project.ingest([{"id": "a", "text": "Ada saw Rome."}], replace=True).replaced == 1
    assert stored_gold(project) == [ADA]
    with pytest.raises(wl.WeaklabError, match="nothing was removed"):
        project.remove("a", "z")
    assert project.remove("a") == 1
    assert stored_gold(project) == []


def test_complete_gold_is_all_of_a_documents_gold(make_project):
    project = make_project([A])
    project.gold(gold(ADA))
    project.gold(gold(OSLO), complete=True)
    assert stored_gold(project) == [OSLO]


def test_labels_are_added_and_renamed_without_losing_gold(make_project):
    project = make_project([A])
    with pytest.raises(wl.WeaklabError, match="row 0"):
        project.gold(gold(("a", 0, 3, "/person/poet")))
    project.add_labels("/person/poet")
    project.gold(gold(("a", 0, 3, "/person/poet"), OSLO))
    project.rename_label("/person", "/human")
    assert stored_gold(project) == [("a", 0, 3, "/human/poet"), OSLO]


def test_a_wrench_folder_brings_splits_gold_and_votes(make_project, tmp_path):
    (folder := tmp_path / "wrench").mkdir()
    (folder / "label.json").write_text('{"0": "ham", "1": "spam"}')
    for split in ("train", "test"):
        example = {"data": {"text": split}, "label": 1, "weak_labels": [-1, 0]}
        (folder / f"{split}.json").write_text(json.dumps({"0": example}))
    functions = f"t = wl.vote_table({str(folder)!r})"
    project = make_project(folder, functions, folder / "label.json", task="texts")
    project.apply()
    assert stored_gold(project) == [("test-0", 0, 4, "spam"), ("train-0", 0, 5, "spam")]
    assert project.votes().to_table().query("doc_id == 'train-0'").label.tolist() == ["ham"]
    with pytest.raises(wl.WeaklabError, match="in the test split"):
        project.ingest(folder / "test.json", split="train")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"text": "Bob"}, "mark 'Ada'"), ({"start": None}, "no start"), ({"label": None}, "no label")],
)
def test_gold_that_would_be_misread_is_refused(make_project, change, message):
    with pytest.raises(wl.WeaklabError, match=message):
        make_project([A]).gold(gold(ADA).assign(**change), complete=True)


def test_a_table_gives_documents_their_spans(make_project, tmp_path, caplog):
    gold(ADA, (*OSLO[:3], None), ("z", 0, 1, None)).to_csv(tmp_path / "spans.csv", sep=";")
    project = make_project()
    assert project.ingest([A, B], spans=tmp_path / "spans.csv").gold == 1
    assert "Left out the spans of 1 absent document" in caplog.text
    project.apply()
    assert project.votes().keys.rows() == [ADA[:3], OSLO[:3]]
    inline = [A | {"spans": [[0, 3], [8, 12]]}, B | {"spans": []}]
    assert project.ingest(inline).unchanged == 2


@pytest.mark.parametrize(
    ("documents", "spans", "message"),
    [
        ([A], gold(("a", 8, 99, None)), "document 'a' has the span 8-99"),
        ([B], gold(ADA), "no span for any"),
        ([A | {"spans": []}], gold(ADA), "spans of its own"),
        ([A], gold(ADA).rename(columns={"label": "type"}), "read them as input"),
    ],
)
def test_a_wrong_table_of_spans_adds_nothing(make_project, documents, spans, message):
    project = make_project()
    with pytest.raises(wl.WeaklabError, match=message):
        project.ingest(documents, spans=spans)
    assert project.ingest([A, B]).added == 2


def test_labels_may_be_listed_with_commas(make_project):
    assert make_project(labels="/a/b, /c,").settings.labels == ["/a/b", "/c"]
    with pytest.raises(wl.WeaklabError, match="Cannot read"):
        make_project(labels="labels, final.txt")


def test_gold_says_how_much_of_it_is_learnt_from(make_project):
    project, bob = make_project([A, B | {"split": "test"}]), ("b", 0, 3, "/person")
    assert "learnt from" not in repr(project.gold(gold(bob)))
    assert "learnt from: 2 of them" in repr(project.gold(gold(ADA, OSLO, bob)))
