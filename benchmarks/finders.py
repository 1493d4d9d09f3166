"""Finders beside spaCy's, what type propagation adds to a dictionary, and both on a large corpus.

Name some of the parts `names`, `phrases`, `propagation` and `scale` to run only those.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from typing import Any

import polars as pl
from harness import data, scratch_project, show, write_functions

from weaklab.core.labels import path_to

SPAN = ["doc_id", "start", "end"]
PARSER = "en_core_web_sm"
WIKITYPES = ("typing", "wikitypes")
PROPAGATION = "propagated = wl.propagate_types(kb)\n"


def found_by(documents: pl.DataFrame, **settings: Any) -> tuple[pl.DataFrame, float]:
    """The candidates, and the seconds from text to them."""
    dummy = "nothing = wl.regex('^$', 'x', on='text')"
    with scratch_project(["x"], dummy, encoder="none", **settings) as project:
        began = time.perf_counter()
        project.ingest(documents)
        project.apply()
        return project.votes().keys, time.perf_counter() - began


def share_in(spans: pl.DataFrame, others: pl.DataFrame) -> float:
    return len(spans.unique(SPAN).join(others, SPAN, "semi")) / len(spans.unique(SPAN))


def scores(found: pl.DataFrame, gold: pl.DataFrame) -> dict[str, float]:
    precision, recall = share_in(found, gold), share_in(gold, found)
    f1 = 2 * precision * recall / (precision + recall)
    return {"precision": precision, "recall": recall, "F1": f1}


def text_set(name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    documents = pl.read_parquet(data("text", name, "documents.parquet"))
    mentions = pl.read_parquet(data("text", name, "mentions.parquet"))
    return documents.select("text", id="doc_id"), mentions


def names() -> None:
    peer = {"pipeline": PARSER, "finders": ["entities"]}
    documents, gold = text_set("redocred")
    gold, rows = gold.filter(~pl.col("type").is_in(["TIME", "NUM"])), []
    for split, system, settings in [
        ("dev", "default", {}),
        ("test", "default", {}),
        ("test", PARSER, peer),
    ]:
        found, took = found_by(documents.filter(pl.col("id").str.starts_with(split)), **settings)
        figures = scores(found, gold.filter(pl.col("doc_id").str.starts_with(split)))
        rows.append({"split": split, "finders": system, **figures, "s": took})
    show("Re-DocRED: names, without times and numbers", rows)

    documents, gold = text_set("gum_open")
    article = pl.col("text").str.contains("^[Tt]he ")
    gold = gold.with_columns(pl.col("start") + 4 * article)
    is_name = pl.col("text").str.contains(r"^([Tt]he )?\p{Lu}\S{3,}(.* \p{Lu}\S*)?$")
    linked, rows = gold.filter(is_name).drop_nulls("wikipedia_title"), []
    for system, settings in [("default", {}), (PARSER, peer)]:
        found, took = found_by(documents, **settings)
        figures = {"are mentions": share_in(found, gold), "recall": share_in(linked, found)}
        rows.append({"finders": system, **figures, "s": took})
    show("GUM: recall of capitalised mentions that link to Wikipedia", rows)


def phrases() -> None:
    """Mined from all the text, and scored on the documents that were not watched."""
    rows = []
    for name, finder, pipeline in [
        ("laptopreview", "capitals", "blank:en"),
        ("laptopreview", "phrases", "blank:en"),
        ("laptopreview", "phrases", PARSER),
        ("laptopreview", "noun_chunks", PARSER),
        ("bc5cdr", "phrases", "blank:en"),
        ("mit-restaurants", "phrases", "blank:en"),
    ]:
        documents = pl.read_parquet(data("tagging", name, "corpus.parquet"))
        found, took = found_by(documents, finders=[finder], pipeline=pipeline)
        unseen = pl.col("doc_id").is_in(documents["id"].gather_every(2, 1).implode())
        gold = pl.read_parquet(data("tagging", name, "gold.parquet"))
        figures = scores(found.filter(unseen), gold.filter(unseen))
        rows.append({"set": name, "finder": finder, "pipeline": pipeline, **figures, "s": took})
    show("Terms", rows)


def micro_f1(found: Any, split: str) -> float:
    def with_ancestors(table: pl.DataFrame) -> set[tuple]:
        rows = table.select(*SPAN, "label").drop_nulls().iter_rows()
        return {(*span, step) for *span, label in rows for step in path_to(label)}

    ours = with_ancestors(pl.from_pandas(found))
    gold = with_ancestors(pl.read_parquet(data(*WIKITYPES, f"{split}_gold.parquet")))
    return 200 * len(ours & gold) / (len(ours) + len(gold))


def dictionary() -> str:
    return f"kb = wl.kb_lookup({str(data(*WIKITYPES, 'kb.tsv'))!r})\n"


def propagation() -> None:
    rows = []
    for settings in ({"encoder": "none"}, {}):
        with scratch_project(data(*WIKITYPES, "labels.txt"), **settings) as project:
            project.ingest(data(*WIKITYPES, "train.parquet"))
            variants = {"dictionary": "", "and propagation": PROPAGATION}
            if not settings:
                variants["unknown=True"] = PROPAGATION.replace("kb", "kb, unknown=True")
            for functions, more in variants.items():
                write_functions(project, dictionary() + more)
                project.apply()
                project.fit()
                labels, model = project.labels(), project.train()
                row = {
                    "encoder": project.settings.encoder,
                    "functions": functions,
                    "voted": project.votes().voted.mean(),
                    "labels": micro_f1(labels, "train"),
                }
                for split in ("dev", "test"):
                    found = model.predict(data(*WIKITYPES, f"{split}.parquet"))
                    row[f"model, {split}"] = micro_f1(found, split)
                rows.append(row)
    show("wikitypes, micro F1", rows)


def scale() -> None:
    """Each `apply` is a process of its own, on one core."""
    articles = pl.read_parquet(data("text", "wikipedia_good", "documents.parquet"))
    labels, rows = data(*WIKITYPES, "labels.txt"), []
    with scratch_project(labels, dictionary(), encoder="none") as teacher:
        teacher.ingest(articles[:40])
        teacher.run()
        teacher.train().save(model := teacher.folder / "names.npz")
        for what, finder, more in [
            ("capitals", "capitals", ""),
            ("phrases", "phrases", ""),
            ("a saved model", str(model), ""),
            ("capitals, propagation", "capitals", PROPAGATION),
        ]:
            for part in (articles[: len(articles) // 4], articles):
                settings = {"encoder": "none", "finders": [finder]}
                with scratch_project(labels, dictionary() + more, **settings) as project:
                    project.ingest(part)
                    size = {"what": what, "MB": part["text"].str.len_bytes().sum() / 1e6}
                    rows.append(size | cost_of_apply(project.folder))
    show("Apply with a dictionary", rows)


def cost_of_apply(folder: object) -> dict[str, float]:
    command = [sys.executable, "-m", "weaklab", "-C", str(folder), "apply"]
    one_core = os.environ | {"WEAKLAB_THREADS": "1"}
    process = subprocess.Popen(command, env=one_core, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("weaklab apply failed.")
    # A child's peak starts from what this process held when it forked.
    return {"CPU s": usage.ru_utime + usage.ru_stime, "GB at most": usage.ru_maxrss / 2**20}


if __name__ == "__main__":
    for part in (names, phrases, propagation, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
