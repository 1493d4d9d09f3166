"""Writes small projects in the current store format into tests/frozen/, once for each format."""

import json
import shutil
from pathlib import Path

import pandas as pd
from marked_pairs import document

import weaklab as wl
from weaklab.store.manifest import FORMAT

FROZEN = Path(__file__).parent / "frozen"
PEOPLE, CITIES = ["Ada", "Bruno", "Chloé", "Dmitri"], ["Oslo", "Lima", "Zürich", "Kyoto"]
MARKED = [
    wording.format(f"[{person}|PER]", f"[{city}|LOC]")
    for person, city in zip(PEOPLE, CITIES, strict=True)
    for wording in ["🙂 Painter {} was born in {}.", "Then {} flew to {} by night."]
]
WITH_SPANS = [document(f"d{n}", marked) | {"topic": "life"} for n, marked in enumerate(MARKED)]
PLAIN = [{name: record[name] for name in ("id", "text", "topic")} for record in WITH_SPANS]
NEW_TEXT = "Painter Elif was born in Bern. Then Elif flew to Rome by night."

TASKS = {
    "mentions": (
        {"labels": ["/person/artist", "/place"], "finders": ["capitals", "phrases"]},
        'kb = wl.kb_lookup({"Ada": "/person", "Bruno": "/person", "Oslo": "/place"})\n'
        'painter = wl.regex("Painter$", "/person/artist", on="left")\n'
        'place = wl.regex("(in|to)$", "/place", on="left")\n'
        'people = wl.crowd("answers.csv")\n',
        [("d1", 5, 8, "/person/artist"), ("d7", 5, 11, "/person")],
    ),
    "pairs": (
        {"labels": ["born_in", "visited"], "encoder": "none"},
        'facts = wl.kb_facts([("Ada", "born_in", "Oslo"), ("Bruno", "born_in", "Lima")])\n'
        'flew = wl.template("{head} flew to {tail}", "visited")\n',
        [("d1", 5, 8, 17, 21, "visited"), ("d7", 5, 11, 20, 25, "visited")],
    ),
    "texts": (
        {"labels": ["birth", "travel"], "encoder": "none"},
        'born = wl.regex("born", "birth")\nflew = wl.regex("flew", "travel")\n',
        [("d1", "travel"), ("d7", "travel")],
    ),
}


def contents(project):
    """What a project holds, as JSON has it."""
    model = wl.load(project.folder / "model.npz")
    tables = {
        "votes": project.votes().to_table(),
        "labels": project.labels(),
        "predictions": model.predict(NEW_TEXT),
    }
    return {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}


def freeze(folder, task):
    settings, functions, gold = TASKS[task]
    project = wl.Project.create(folder, task=task, **settings)
    (folder / "labeling_functions/functions.py").write_text(f"import weaklab as wl\n\n{functions}")
    documents = WITH_SPANS if task == "pairs" else PLAIN
    if task == "mentions":
        answers = "doc_id,start,end,worker,label\nd1,5,8,w1,/person\ngone,0,3,w1,/person\n"
        (folder / "answers.csv").write_text(answers)
    project.ingest([*documents[:-1], {"id": "gone", "text": "Eve left."}])
    project.ingest(documents[-1:], split="test")
    project.apply()
    project.remove("gone")
    project.gold(pd.DataFrame(gold, columns=[*project.votes().keys.columns, "label"]))
    project.fit()
    project.train().save(folder / "model.npz")
    (folder / "contents.json").write_text(json.dumps(contents(project), indent=1) + "\n")
    shutil.rmtree(folder / "labeling_functions/__pycache__", ignore_errors=True)


if __name__ == "__main__":
    for task in TASKS:
        freeze(FROZEN / f"format-{FORMAT}" / task, task)  # an existing project is refused
