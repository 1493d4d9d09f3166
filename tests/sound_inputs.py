"""A small sound input for each reader, for test_fuzz.py to damage."""

import gzip
import io
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import spacy
from spacy.tokens import DocBin, Span

import weaklab as wl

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
FEATURES = {"ner_tags": {"feature": {"_type": "ClassLabel", "names": ["O", "B-person"]}}}
ANSWERS = ["left", "/person"]
CHAT = {"choices": [{"message": {"content": [{"text": "<think>Hm.</think> Left."}]}}]}
PAIR_GOLD = "doc_id,head_start,head_end,tail_start,tail_end,label\na,0,3,9,13,left\n"
QUESTIONS = (
    "question,sentence,label\nWhat did Ada leave?,Then Ada left Oslo for Rome.,true\n"
    "What did Ada leave?,So Ada quit Oslo.,yes\n"
)
FACTS = (
    "doc_id,head,label,tail,head_type,head_start,head_end,probability,asserted,inferred,sentence\n"
    "a,Ada Lee,left,Oslo,PER,0,7,0.9,true,false,Ada Lee left Oslo.\n,Bo,left,Oslo,,,,,,,\n"
)
MENTIONS = "doc_id,start,end,text,label\na,0,7,Ada Lee,/person\na,9,12,Lee,/person\n"
FIRMS = "id,name,city\n1,Acme Ltd,Leeds\n2,ACME,Leeds\n3,Globex,York\n"


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def docbin():
    doc = spacy.blank("en")(TEXT)
    doc.ents = doc.spans["sc"] = [Span(doc, 0, 1, "/person")]
    doc.user_data["id"], doc.cats = "a", {"left": 1.0}
    return DocBin(docs=[doc], store_user_data=True).to_bytes()


def hugging_face(about=None, write=pq.write_table):
    about = about or json.dumps({"info": {"features": FEATURES}})
    table = pa.table({"id": ["a"], "tokens": [["Ada", "left"]], "ner_tags": [[1, 0]]})
    return written(lambda to: write(table.replace_schema_metadata({"huggingface": about}), to))


def arrow_stream(table, to):
    with pa.ipc.new_stream(to, table.schema) as stream:
        stream.write(table)


def doccano_zip(to):
    with zipfile.ZipFile(to, "w") as archive:
        archive.writestr(zipfile.ZipInfo("ann.jsonl"), json.dumps(DOCCANO), zipfile.ZIP_DEFLATED)


KB = pd.DataFrame({"name": ["Oslo"], "type": ["/place/city"]})

CORPORA = {
    "records.jsonl": ("mentions", RECORD),
    "pairs.json": ("pairs", [PAIRED]),
    "texts.csv": ("texts", f'id,text,label\na,"{TEXT}",left\nb,More.,\n'),
    "tags.conll": ("mentions", "-DOCSTART- O\n\nAda NNP B-person\nleft VBD O\n\nOslo NNP O\n"),
    "figer.json": ("mentions", FIGER),
    "wrench/train.json": ("pairs", WRENCH),
    "records.jsonl.gz": ("mentions", gzip.compress(json.dumps(RECORD).encode(), mtime=0)),
    "docs.spacy": ("mentions", docbin()),
    "train.parquet": ("mentions", hugging_face()),
    "data.arrow": ("mentions", hugging_face(write=arrow_stream)),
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
    "doccano.zip": ("mentions", wl.crowd, written(doccano_zip)),
    "kb.parquet": ("mentions", wl.kb_lookup, written(KB.to_parquet)),
    "kb.xlsx": ("mentions", wl.kb_lookup, written(KB.to_excel)),
    "seeds.csv": ("mentions", wl.bootstrap, "name,label\nOslo,/place/city\nAda,/person\n"),
    "pair_seeds.json": ("pairs", wl.bootstrap, [{"head": "Ada", "tail": "Oslo", "label": "left"}]),
}


def graph(*sources, **options):
    made = wl.Graph(*sources, **options).infer()
    return made.entities(), made.evidence(), made.facts()


def resolve_firms(**options):
    return wl.resolve(pd.read_csv(io.StringIO(FIRMS)), **options).rows


def groups(path):
    return wl.relation_groups(path, min_pairs=1, encoder="none")


def labels(path):
    return wl.Project.create(path.parent / "new", path, encoder="none").status()


# What reads a file without a project.
TABLES = {
    "facts.csv": (graph, FACTS),
    "facts.json": (graph, [{"subject": "Ada", "relation": "left", "object": "Oslo"}]),
    "mentions.csv": (graph, MENTIONS),
    "names.csv": (
        lambda path: graph(pd.read_csv(io.StringIO(FACTS)), kb=path),
        "name,type\nOslo,/place\n",
    ),
    "firms.csv": (wl.resolve, FIRMS),
    "firms.json": (wl.resolve, [{"id": 1, "name": "Acme", "tags": ["a"]}, {"name": "ACME"}]),
    "resolved_mentions.csv": (wl.resolve, MENTIONS),
    "clusters.csv": (lambda path: resolve_firms(gold=path), "id,cluster\n1,a\n2,a\n3,b\n"),
    "aliases.csv": (lambda path: resolve_firms(kb=path), "name,aliases\nAc,Acme|A\n"),
    "triples.csv": (
        groups,
        "subject,relation,object,phrase,asserted,object_type\n"
        "Ada,left,Oslo,leave,true,GPE\nOslo,was left by,Ada,be left by,,\n",
    ),
    "labels.txt": (labels, "/person/artist\nleft\n"),
    "labels.json": (labels, {"0": "/person/artist", "1": "left"}),
    "labels.csv": (labels, "label,note\n/person/artist,a\nleft,b\n"),
}
