"""Exports of pairs, and their way back in."""

import json

import pandas as pd
import pytest
from marked_pairs import KEY, RELATIONS, document, named

import weaklab as wl

DOCUMENTS = [
    document(
        "a", "First 😀 words. [Ann|PER] founded [Acme|ORG] and runs it. [Bo|PER] met [Cy|PER]."
    ),
    document("b", "[ACME|ORG] was founded by [ann|PER]."),
    document("c", "[Di|PER] joined [Mega|ORG]corp."),
    document("d", "Nobody is named here."),
]
TRUTH = [
    ("a", 0, 1, "founded"),
    ("a", 0, 1, "works_for"),
    ("b", 1, 0, "founded"),
    ("c", 0, 1, "works_for"),
]
STATED = [
    ("Ann", "Acme", "founded"),
    ("Ann", "Acme", "works_for"),
    ("Di", "Mega", "works_for"),
    ("ann", "ACME", "founded"),
]
RULE = "rule = wl.template('{head} founded {tail}', 'founded')\n"


def gold_table():
    spans = {record["id"]: record["spans"] for record in DOCUMENTS}
    rows = [
        (id, *(spans[id][n][edge] for n in pair for edge in ("start", "end")), label)
        for id, *pair, label in TRUTH
    ]
    return pd.DataFrame(rows, columns=[*KEY, "label"])


@pytest.fixture
def project(make_project):
    """Its labels are its gold, so that every export has a known content."""
    project = make_project(DOCUMENTS, RULE, RELATIONS, task="pairs")
    project.gold(gold_table(), complete=True)
    project.apply()
    project.fit()
    return project


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_tables_have_the_names_their_types_and_the_sentence(project, tmp_path, suffix):
    project.export(path := tmp_path / f"labels.{suffix}")
    table = pd.read_parquet(path) if suffix == "parquet" else pd.read_csv(path)
    assert sorted(named(table, DOCUMENTS, "label")) == STATED
    assert sorted(zip(table["head"], table["tail"], table["label"], strict=True)) == STATED
    first = table.iloc[0]
    assert (first.head_type, first.tail_type) == ("PER", "ORG")
    assert first.sentence == "Ann founded Acme and runs it."


def test_jsonl_comes_back_as_the_same_candidates_with_gold(project, make_project, tmp_path):
    report = project.export(tmp_path / "labels.jsonl")
    assert (report.rows, +report.left_out) == (len(project.labels()), {})
    again = make_project(tmp_path / "labels.jsonl", RULE, RELATIONS, task="pairs")
    again.apply()
    again.fit()
    pd.testing.assert_frame_equal(again.labels(), project.labels())


def test_facts_gather_the_sentences_of_one_pair_of_names(project, make_project, tmp_path):
    facts = project.facts()
    support = {
        (row["head"].lower(), row["relation"]): [one["doc_id"] for one in row["sentences"]]
        for row in facts.to_dict("records")
    }
    assert support == {
        ("ann", "founded"): ["a", "b"],
        ("ann", "works_for"): ["a"],
        ("di", "works_for"): ["c"],
    }
    project.export(path := tmp_path / "facts.jsonl", "facts")
    assert list(map(json.loads, path.read_text("utf-8").splitlines())) == facts.to_dict("records")
    other = make_project(DOCUMENTS, f"kb = wl.kb_facts({str(path)!r})", RELATIONS, task="pairs")
    other.apply()
    assert (other.votes().to_table().source == "kb").sum() == 3


def test_facts_need_pairs(make_project):
    with pytest.raises(wl.WeaklabError, match="--task pairs"):
        make_project(["Ann spoke."]).facts()


def test_hugging_face_has_the_pairs_without_a_relation_too(project, tmp_path):
    datasets = pytest.importorskip("datasets")
    project.export(tmp_path / "set", "huggingface")
    rows = datasets.load_dataset(str(tmp_path / "set"), cache_dir=str(tmp_path / "cache"))["train"]
    names = rows.features["labels"].feature.names
    quoted = [
        (*(row["sentence"][slice(*row[span])] for span in ("head_span", "tail_span")), names[n])
        for row in rows
        for n in row["labels"]
    ]
    assert sorted(quoted) == STATED
    assert (len(rows), list(rows["labels"]).count([])) == (8, 5)


def test_a_wrench_folder_comes_back_with_its_gold_and_votes(project, make_project, tmp_path):
    report = project.export(folder := tmp_path / "wrench", "wrench")
    assert report.left_out["further relations of a pair"] == 1
    spy = "@wl.labeling_function\ndef spy(pair):\n    return pair.doc.meta.get('label')\n"
    source = f"votes = wl.vote_table({str(folder)!r})\n{spy}"
    again = make_project(folder, source, RELATIONS, task="pairs")
    again.apply()
    again.fit()
    assert again.votes().to_table()[["source", "label"]].values.tolist() == [["rule", "founded"]]
    labels = again.labels()
    assert (len(labels), set(labels.status)) == (8, {"gold"})
    assert sorted(labels[labels.label != "NONE"]["head"]) == ["Ann", "Di", "ann"]


def answers_to(make_project, path):
    project = make_project(DOCUMENTS, f"people = wl.crowd({str(path)!r})", RELATIONS, task="pairs")
    project.apply()
    return sorted(named(project.votes().to_table(), DOCUMENTS, "label"))


def test_label_studio_returns_only_what_a_person_changed(project, make_project, tmp_path):
    sdk = pytest.importorskip("label_studio_sdk.label_interface")
    project.export(tmp_path / "tasks.json", "label-studio")
    interface = sdk.LabelInterface((tmp_path / "tasks.config.xml").read_text("utf-8"))
    interface.validate()
    assert set(interface.get_control("label").labels) >= {"PER", "ORG"}
    tasks = json.loads((tmp_path / "tasks.json").read_text())[:3]
    for task in tasks:
        results = json.loads(json.dumps(task["predictions"][0]["result"]))
        task["annotations"] = [{"completed_by": 1, "result": results}]
    tasks[1]["annotations"][0]["result"][-1]["labels"] = ["works_for"]
    del tasks[2]["annotations"][0]["result"][-1]
    (tmp_path / "answers.json").write_text(json.dumps(tasks))
    assert answers_to(make_project, tmp_path / "answers.json") == [
        ("Di", "Mega", "NONE"),
        ("ann", "ACME", "works_for"),
    ]


def test_prodigy_has_arguments_on_the_edges_of_tokens(project, make_project, tmp_path):
    project.export(tmp_path / "tasks.jsonl", "prodigy")
    tasks = list(map(json.loads, (tmp_path / "tasks.jsonl").read_text().splitlines()))
    quoted = []
    for task in tasks:
        tokens = task["tokens"]
        assert "".join(token["text"] + " " * token["ws"] for token in tokens) == task["text"]
        for link in task["relations"]:
            spans = link["head_span"], link["child_span"]
            assert all(span in task["spans"] for span in spans)
            quoted.append(
                (tokens[link["head"]]["text"], tokens[link["child"]]["text"], link["label"])
            )
    assert sorted(quoted) == STATED
    tasks[2]["relations"][0]["label"] = "founded"
    lines = [json.dumps(task | {"answer": "accept"}) for task in tasks[:3]]
    (tmp_path / "answers.jsonl").write_text("\n".join(lines))
    assert answers_to(make_project, tmp_path / "answers.jsonl") == [("Di", "Mega", "founded")]


def test_a_format_of_spans_names_those_for_pairs(project, tmp_path):
    with pytest.raises(wl.WeaklabError, match=r"no place for labels on pairs.*facts"):
        project.export(tmp_path / "train.spacy")
