"""A corpus of pairs in which it is known which sentence states which fact."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from marked_pairs import RELATIONS, document

import weaklab as wl

SYLLABLES = ["Bar", "Cor", "Del", "Fen", "Gal", "Hol", "Mar", "Nor"]
NAMES = [a + b.lower() for a in SYLLABLES for b in SYLLABLES]
STATING = {
    ("founded",): ["started", "set up", "is the founder of"],
    ("works_for",): ["works at", "is employed by"],
    ("founded", "works_for"): ["created and still runs"],
}
SILENT = ["talked about", "met people from", "drove past"]
FUNCTIONS = """import weaklab as wl
kb = wl.kb_facts("facts.csv")
started = wl.regex("^started$", "founded", on="between", order="head_first")
met = wl.regex("^met", "works_for", on="between", order="head_first")
"""


def planted(bags=300):
    """Every other pair has facts. One sentence states them, and two more only name the pair."""
    rng, sentences, facts = np.random.default_rng(0), [], []
    for bag, number in enumerate(rng.permutation(len(NAMES) ** 2)[:bags]):
        head, tail = NAMES[number % len(NAMES)], f"{NAMES[number // len(NAMES)]} Inc"
        sentences += [(head, words, tail, ()) for words in rng.choice(SILENT, 2)]
        if bag % 2:
            relations = list(STATING)[rng.integers(len(STATING))]
            sentences.append((head, rng.choice(STATING[relations]), tail, relations))
            facts += [(head, relation, tail) for relation in relations]
    documents, stated = [], set()
    for id in rng.permutation(len(sentences)):
        head, words, tail, relations = sentences[id]
        documents.append(document(f"{id}", f"Then [{head}|PER] {words} [{tail}|ORG] ."))
        stated |= {(f"{id}", relation) for relation in relations}
    table = pd.DataFrame(facts, columns=["head", "relation", "tail"])
    return SimpleNamespace(documents=documents, facts=table, stated=stated)


def project_of(folder, documents, facts, **settings):
    """A fitted project."""
    settings = {"task": "pairs", "encoder": "none", **settings}
    project = wl.Project.create(folder / "project", RELATIONS, **settings)
    facts.to_csv(project.folder / "facts.csv", index=False)
    (project.folder / "labeling_functions" / "main.py").write_text(FUNCTIONS, encoding="utf-8")
    project.ingest(documents)
    project.apply()
    project.fit()
    return project
