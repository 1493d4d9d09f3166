"""Relations on wikifacts: fact F1, what each part earns, a table with half its facts, and time.

Scores are on the test documents. With the argument `dev` they are on a third of the training
documents, which is then held out, against the table of facts.
"""

from __future__ import annotations

import sys
import time
from contextlib import nullcontext
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl
from harness import data, scratch_project, seconds, show, write_functions
from sklearn.linear_model import LogisticRegression

import weaklab as wl
from weaklab.core.arrays import Array
from weaklab.features.pairs import TYPE_FEATURE
from weaklab.features.table import Features
from weaklab.models.correlation import favoured_labels
from weaklab.models.questions import Questions
from weaklab.models.relations import RelationClassifier

FOLDER = data("relations", "wikifacts")
IS_DEV = sys.argv[1:] == ["dev"]


def functions(facts: object) -> str:
    return f"kb = wl.kb_facts({str(facts)!r})\nrules = wl.rules({str(FOLDER / 'rules.tsv')!r})\n"


def listed(votes: wl.Votes) -> Array:
    """For each pair and relation, whether the table of facts has it."""
    votes = votes.where(np.array([source.name == "kb" for source in votes.sources])[votes.source])
    marks = np.zeros((len(votes), len(votes.hierarchy)), bool)
    marks[votes.row] = favoured_labels(votes, votes.hierarchy)[votes.value].toarray()
    return marks[:, :-1]


class Exam:
    """Which rows are learnt from, and the facts of the others."""

    def __init__(self, votes: wl.Votes, features: Features) -> None:
        split, number = (votes.keys["doc_id"].str.split("-").list.get(n) for n in (0, 1))
        is_held = (number.cast(int) % 3 == 0 if IS_DEV else split == "test").to_numpy()
        self.learnt, held = np.flatnonzero(~is_held), np.flatnonzero(is_held)
        self.names, self.features = np.array(votes.hierarchy.names), features.take(held)
        names = self.features.names
        self.untyped = self.features.aligned(names.filter(~names.str.contains(TYPE_FEATURE)))
        if IS_DEV:
            self.bags = (number + pl.Series(votes.bags).cast(pl.String)).to_numpy()[held]
            self.gold = self.facts(listed(votes)[held])
        else:
            bags, keys = pl.read_parquet(FOLDER / "test_bags.parquet"), votes.keys[held]
            self.bags = keys.join(bags, keys.columns, maintain_order="left")["bag"].to_numpy()
            self.gold = {*pl.read_parquet(FOLDER / "test_gold.parquet")["bag", "label"].rows()}

    def facts(self, chosen: Array) -> set[tuple[str, str]]:
        row, label = np.nonzero(chosen)
        return {*zip(self.bags[row], self.names[label], strict=True)}

    def scores(self, choose) -> dict[str, float]:
        found = (self.facts(choose(features)) for features in (self.features, self.untyped))
        f1 = (200 * len(ours & self.gold) / (len(ours) + len(self.gold)) for ours in found)
        return dict(zip(["fact F1", "with types withheld"], f1, strict=True))


def distant_logistic(features: Features, votes: wl.Votes):
    """The usual baseline: the table's labels, and a regression a relation on lexical features."""
    names = features.common_names()

    def matrix(features: Features) -> object:
        lexical = features.aligned(names).lexical
        lexical.indices, lexical.indptr = lexical.indices.astype("i4"), lexical.indptr.astype("i4")
        return lexical

    words = matrix(features)
    fitted = [
        LogisticRegression(solver="liblinear", dual=True, tol=0.1).fit(words, y)
        for y in listed(votes).T
    ]

    def choose(new: Features) -> Array:
        words = matrix(new)
        return np.array([each.predict(words) for each in fitted]).T

    return choose


def on_the_example() -> None:
    """wikifacts has no gold for single sentences. The example project has a little."""
    rows = []
    for uses_bags in (True, False):
        with patch.object(wl.LabelModel, "uses_bags", uses_bags), TemporaryDirectory() as folder:
            project = wl.Project.create(folder, task="pairs", example=True)
            project.run()
            scores = project.evaluate().query("level == 'sentences'").set_index("system").micro_f1
            rows.append({"at least one": uses_bags, **100 * scores[["labels", "model"]]})
    show("Sentence F1 on the example project", rows)


def main() -> None:
    labels = (FOLDER / "labels.txt").read_text(encoding="utf-8").split()
    with scratch_project(labels, functions(FOLDER / "facts.tsv"), task="pairs") as project:
        project.ingest(FOLDER / "train.parquet")
        if not IS_DEV:
            project.ingest(FOLDER / "test.parquet", split="test")
        project.apply()
        votes, features = project.votes(), project.features()
        if not IS_DEV:
            took = {"fit": seconds(project.fit), "train": seconds(project.train)}
            show("Seconds, with cached vectors", [took])
        facts = pl.read_csv(
            FOLDER / "facts.tsv", separator="\t", quote_char=None, infer_schema=False
        )
        facts.sample(fraction=0.5, seed=0).write_parquet(project.folder / "half.parquet")
        write_functions(project, functions("half.parquet"))
        project.apply()
        half, settings = project.votes(), project.settings
    questions = Questions.read(data("qa", "trecqa", "pairs.parquet"), settings, settings.finders)

    exam, rows = Exam(votes, features), []
    features, votes, half = (each.take(exam.learnt) for each in (features, votes, half))
    usual = wl.LabelModel().fit(votes, features).infer(votes, features)
    for name, cast, change, asked in [
        ("weaklab", votes, None, None),
        ("without at least one", votes, (wl.LabelModel, "uses_bags"), None),
        ("without joint typing", votes, (RelationClassifier, "learns_types"), None),
        ("with questions", votes, None, questions),
        ("half the facts", half, None, None),
    ]:
        with patch.object(*change, False) if change else nullcontext():
            is_usual = cast is votes and wl.LabelModel.uses_bags
            denoised = (
                usual if is_usual else wl.LabelModel().fit(cast, features).infer(cast, features)
            )
            began = time.process_time()
            model = RelationClassifier().fit(features, denoised, cast, questions=asked)
        took = time.process_time() - began
        scores = exam.scores(lambda new, m=model: m.predict_proba(new)[:, :-1] > m.threshold_)
        rows.append({"system": name, **scores, "training CPU s": took})
    for name, cast in [("distant labels + logistic", votes), ("the same, half the facts", half)]:
        began = time.process_time()
        choose = distant_logistic(features, cast)
        took = time.process_time() - began
        rows.append({"system": name, **exam.scores(choose), "training CPU s": took})
    show(f"wikifacts, {'held-out training' if IS_DEV else 'test'} documents", rows)


if __name__ == "__main__":
    main()
    on_the_example()
