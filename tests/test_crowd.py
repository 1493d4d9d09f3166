import json
import zipfile

import pandas as pd
import pytest

import weaklab as wl

TEXT, CITY, ARTIST = "🙂 we met Ada in Oslo today.", "/location/city", "/person/artist"
OSLO = (17, 21)  # as a browser counts
MARKED = [("Ada", "w1", "NONE"), ("Oslo", "w1", CITY)]


@pytest.fixture
def imported(make_project):
    def imported(files, source=None, **options):
        functions = f"people = wl.crowd({source or next(iter(files))!r}, **{options!r})"
        project = make_project(
            [{"id": "a", "text": TEXT}, {"id": "b", "text": "by Bob"}], functions
        )
        for name, content in files.items():
            if name.endswith(".zip"):
                with zipfile.ZipFile(project.folder / name, "w") as archive:
                    archive.writestr("w1.jsonl", content)
            else:
                (project.folder / name).write_text(content, encoding="utf-8")
        notes = " ".join(project.apply().notes)
        return votes_of(project), notes, project

    return imported


def votes_of(project):
    table = project.votes().to_table()
    return sorted((TEXT[v.start : v.end], v.source, v.label) for v in table.itertuples())


def mturk(*rows):
    def answer(spans):
        entities = [{"startOffset": a, "endOffset": b, "label": CITY} for a, b in spans]
        return json.dumps([{"crowd-entity-annotation": {"entities": entities}}])

    columns = ["AssignmentId", "WorkerId", "AssignmentStatus", "Input.text", "Answer.taskAnswers"]
    cells = [(worker, worker, status, TEXT, answer(spans)) for worker, status, spans in rows]
    return pd.DataFrame(cells, columns=columns).to_csv(index=False)


def studio(*regions, **data):
    values = [{"start": a, "end": b, "taxonomy": [x.split("/")[1:]]} for a, b, x in regions]
    annotations = [
        {"completed_by": {"email": "w1"}, "result": [{"value": value} for value in values]},
        {"completed_by": 2, "was_cancelled": True, "result": []},
    ]
    task = {"id": 9, "data": {"doc_id": "a", "text": TEXT, **data}, "annotations": annotations}
    return json.dumps([task])


def prodigy(**fields):
    spans = [{"start": 16, "end": 20, "label": CITY}]
    return json.dumps({"text": TEXT, "spans": spans, "_annotator_id": "w1", **fields})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("batch.csv", mturk(("w1", "Approved", [OSLO]), ("w2", "Rejected", []))),
        ("studio.json", studio((*OSLO, CITY))),
        ("prodigy.jsonl", prodigy(answer="accept") + "\n" + prodigy(answer="ignore")),
        (
            "doccano.zip",
            json.dumps({"id": 1, "text": TEXT, "label": [[*OSLO, CITY]]})
            + '\n{"id": 2, "text": "by Bob", "label": []}',
        ),
        (
            "toloka.tsv",
            "INPUT:text\tOUTPUT:result\tASSIGNMENT:worker_id\tASSIGNMENT:status\n"
            f'{TEXT}\t"{{""label"":""{CITY}""\\,""offset"":17\\,""length"":4}}"\tw1\tAPPROVED\n'
            f"\t\t\t\n{TEXT}\t\tw2\tEXPIRED\n",
        ),
    ],
)
def test_every_tool_gives_the_same_votes_and_reports_void_work(imported, name, content):
    votes, notes, _ = imported({name: content})
    assert votes == MARKED
    assert "left out 1 task" in notes


def test_marking_nothing_is_a_vote_and_unresolvable_offsets_are_none(imported):
    votes, notes, _ = imported({"b.csv": mturk(("w1", "", []), ("w2", "", [(90, 95)]))})
    assert votes == [("Ada", "w1", "NONE"), ("Oslo", "w1", "NONE")]
    assert "1 span with offsets that do not fit the text, first 90-95" in notes


def test_a_second_export_adds_nothing_and_can_reject(imported):
    first = mturk(("w1", "Submitted", [OSLO]), ("w2", "Submitted", []))
    second = mturk(("w1", "Approved", [OSLO]), ("w2", "Rejected", []))
    assert imported({"2.csv": first, "1.csv": second}, "*.csv")[0] == MARKED


def test_only_edits_to_suggestions_are_votes(imported):
    sent = json.dumps([[9, 12, CITY], [16, 20, CITY], [21, 26, CITY]])
    votes, notes, _ = imported(
        {"s.json": studio((9, 12, ARTIST), (*OSLO, CITY), weaklab_sent=sent)}
    )
    assert votes == [("Ada", "w1", ARTIST), ("today", "w1", "NONE")]
    assert "1 suggestion that nobody changed" in notes


def test_a_binary_rejection_denies_the_label(imported):
    votes = imported({"p.jsonl": prodigy(answer="reject", _is_binary=True)})[0]
    assert votes == [("Oslo", "w1", wl.not_(CITY))]


def test_numbered_items_of_one_assignment(make_project):
    project = make_project([{"id": n, "text": "x"} for n in "ab"], labels=["y", "n"], task="texts")
    row = {"WorkerId": "w", "Input.id1": "a", "Input.id2": "b", "Answer.q1": "y", "Answer.q2": "n"}
    project.apply(wl.crowd(pd.DataFrame([row]), name="people"))
    assert project.votes().to_table().label.tolist() == ["y", "n"]


def test_a_tables_votes_stay_with_their_text(imported, tmp_path):
    table = f"doc_id,start,end,worker,label\na,17,21,w1,{CITY}\ngone,0,1,w1,{CITY}\n"
    votes, notes, project = imported({"c.csv": table}, complete=True)
    assert votes == MARKED
    assert "1 row for documents that are absent" in notes
    other = [{"id": "a", "text": TEXT.replace("Oslo", "Rome")}]
    project.fit()
    project.label(other, output=tmp_path / "other.parquet", all=True)
    assert "voted" not in set(pd.read_parquet(tmp_path / "other.parquet").status)
    project.ingest(other, replace=True)
    assert "another text" in " ".join(project.apply().notes)
    assert votes_of(project) == []


@pytest.mark.parametrize(("text", "count"), [("good  film", 1), ("bad film", 0), (None, 1)])
def test_a_vote_that_quotes_another_text_is_left_out(make_project, text, count):
    project = make_project([{"id": "a", "text": "good film"}], labels=["y", "n"], task="texts")
    rows = pd.DataFrame([{"doc_id": "a", "source": "s", "label": "y", "text": text}])
    assert project.apply(wl.vote_table(rows, name="older")).votes == count


def test_an_unmapped_mark_is_not_turned_into_none(imported):
    table = "doc_id,start,end,worker,label\na,9,12,w1,film\ngone,,,w1,\n"
    votes, notes, _ = imported({"c.csv": table}, complete=True, labels={})
    assert votes == []
    assert "1 unmapped type, such as 'film'" in notes
    assert "1 row for documents that are absent" in notes
