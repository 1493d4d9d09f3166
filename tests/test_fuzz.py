"""A damaged file is read, or refused with weaklab's own error. Nothing else escapes.

WEAKLAB_FUZZ=2000 tries that many damages of each file.
"""

import os
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from damage import as_text, damaged, damaged_text
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import weaklab as wl

fuzzing = settings(
    max_examples=int(os.environ.get("WEAKLAB_FUZZ", 12)), phases=[Phase.generate], print_blob=False
)

TEXT, LABELS = "Ada left Oslo.", ["/person", "/place/city", "left"]
SPANS = [{"start": 0, "end": 3, "type": "PER"}, {"start": 9, "end": 13, "label": "/place/city"}]
RECORD = {"id": "a", "text": TEXT, "tokens": ["Ada", "left", "Oslo", "."], "spans": SPANS}
PAIRED = RECORD | {"pairs": [{"head": 0, "tail": 1, "label": ["left"]}], "split": "dev"}
FIGER = {
    "fileid": "f",
    "senid": 0,
    "tokens": ["Ada"],
    "mentions": [{"start": 0, "end": 1, "labels": ["/person"]}],
}
REGIONS = [
    {"id": n, "value": span | {"labels": ["/person"]}} for n, span in zip("ht", SPANS, strict=True)
]
LINK = {"type": "relation", "from_id": "h", "to_id": "t", "direction": "bi", "labels": ["left"]}
STUDIO = [
    {
        "id": 1,
        "data": {"doc_id": "a", "text": TEXT, "weaklab_sent": '[[0, 3, "/person"]]'},
        "annotations": [
            {"id": 2, "completed_by": 1, "updated_at": "1", "result": [*REGIONS, LINK]}
        ],
    }
]
PRODIGY = {"text": TEXT, "spans": SPANS[1:], "answer": "accept", "_task_hash": 1, "meta": {}}
DOCCANO = {"id": 1, "text": TEXT, "label": [[0, 3, "/person"]], "Comments": []}
WRENCH = {
    "0": {
        "data": {"text": TEXT, "span1": [0, 3], "span2": [9, 13]},
        "label": 0,
        "weak_labels": [0, -1],
    }
}
MTURK = (
    "AssignmentId,WorkerId,AssignmentStatus,Input.text,Answer.taskAnswers\n"
    f'1,w,Approved,{TEXT},"[{{""e"":{{""entities"":[{{""startOffset"":0,""endOffset"":3,'
    '""label"":""/person""}]}}]"\n'
)
TOLOKA = (
    "INPUT:text\tOUTPUT:result\tASSIGNMENT:worker_id\n"
    f'{TEXT}\t"{{""label"":""/person""\\,""offset"":0\\,""length"":3}}"\tw\n'
)
TRIPLES = '<x:a> <x:/label> "Osl\\u006f"@en .\n<x:a> <x:/type> <x:/left> .\n'

CORPORA = {
    "records.jsonl": ("mentions", RECORD),
    "pairs.json": ("pairs", [PAIRED]),
    "texts.csv": ("texts", f'id,text,label\na,"{TEXT}",left\nb,More.,\n'),
    "tags.conll": ("mentions", "-DOCSTART- O\n\nAda NNP B-person\nleft VBD O\n\nOslo NNP O\n"),
    "figer.json": ("mentions", FIGER),
    "wrench/train.json": ("pairs", WRENCH),
}
FUNCTIONS = {
    "kb.tsv": ("mentions", wl.kb_lookup, "name\ttype\taliases\nOslo\t/place/city\tO|Os\n"),
    "kb.json": ("mentions", wl.kb_lookup, {"Oslo": ["/place/city"], "Ada": "/person"}),
    "kb.nt": ("mentions", wl.kb_lookup, TRIPLES),
    "nouns.csv": ("mentions", wl.hearst, "noun,label\ncity,/place/city\n"),
    "rules.tsv": (
        "mentions",
        wl.rules,
        "name\ton\tpattern\tlabel\nr\ttext\t(?i)\\b(a|os)[d-l]+\\w{1,2}$\tnot(left)\n",
    ),
    "pair_rules.csv": (
        "pairs",
        wl.rules,
        "pattern,label,order,head_type\n^left$,left,head_first,PER\n",
    ),
    "facts.csv": ("pairs", wl.kb_facts, "head,relation,tail,head_type\nAda,left,Oslo,PER\n"),
    "votes.csv": (
        "mentions",
        wl.vote_table,
        "doc_id,start,end,source,label\na,0,3,s,one_of(left|/person)\n",
    ),
    "wrench/train.json": ("pairs", lambda path: wl.vote_table(path.parent), WRENCH),
    "studio.json": ("mentions", wl.crowd, STUDIO),
    "studio_pairs.json": ("pairs", wl.crowd, STUDIO),
    "prodigy.jsonl": ("mentions", wl.crowd, PRODIGY),
    "doccano.jsonl": ("mentions", wl.crowd, DOCCANO),
    "mturk.csv": ("mentions", wl.crowd, MTURK),
    "toloka.tsv": ("mentions", wl.crowd, TOLOKA),
}


@contextmanager
def project_and_file(task, name, text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "inputs", name)).parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")
        path.with_name("label.json").write_text('{"0": "left"}')
        yield wl.Project.create(folder, [*LABELS, "person"], task, encoder="none"), path


def ingest(name, text):
    with project_and_file(CORPORA[name][0], name, text) as (project, path):
        project.ingest(path)
        project.apply()
        return project.votes()


def apply(task, function):
    def run(name, text):
        with project_and_file(task, name, text) as (project, path):
            project.ingest([RECORD, RECORD | {"id": "0"}])
            draft = function(path)
            draft.name = "draft"
            project.apply(draft)
            return project.votes().to_table()

    return run


def must_not_crash(work, *arguments):
    with suppress(wl.WeaklabError):
        work(*arguments)


@pytest.mark.parametrize("name", CORPORA)
def test_corpora(name):
    content = CORPORA[name][1]
    assert len(ingest(name, as_text(content)))
    fuzzing(given(text=damaged(content))(lambda text: must_not_crash(ingest, name, text)))()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_files_of_functions(name):
    task, function, content = FUNCTIONS[name]
    run = apply(task, function)
    assert len(run(name, as_text(content))) or function is wl.hearst
    fuzzing(given(text=damaged(content))(lambda text: must_not_crash(run, name, text)))()


@fuzzing
@given(damaged_text("{head:PER} ... left {tail}."))
def test_templates(wording):
    must_not_crash(apply("pairs", lambda _: wl.template(wording, "left")), "unused", "")


@fuzzing
@given(damaged("doc_id,start,end,label,text\na,0,3,/person,Ada\n"), st.booleans())
def test_gold(text, complete):
    with project_and_file("mentions", "gold.csv", text) as (project, path):
        project.ingest([RECORD])
        must_not_crash(lambda: project.gold(path, complete=complete))
        assert project.apply().candidates >= 2


@fuzzing
@given(
    damaged(
        'task = "pairs"\nlabels = ["/a/b", "c"]\nprior = {c = 0.5}\npair_types = [["A", "B"]]\n'
    )
)
def test_settings(text):
    with project_and_file("pairs", "unused", "") as (project, _):
        (project.folder / "weaklab.toml").write_text(text, encoding="utf-8")
        must_not_crash(project.status)
