"""Whole corpora: ingest beside spaCy, a large dictionary beside skweak, and growth with size."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import polars as pl
from applying import repeated_corpus
from harness import data, measured, scratch_project, seconds, show, wikitypes_functions

import weaklab as wl

ARTICLES = ("text", "wikipedia_good", "documents.parquet")
LABELS = ("typing", "wikitypes", "labels.txt")


def ingest_beside_spacy() -> None:
    import spacy

    rows = []
    for pipeline, count in [("blank:en", None), ("en_core_web_sm", 100)]:
        articles = pl.read_parquet(data(*ARTICLES))[:count]
        nlp = spacy.load(pipeline)
        theirs = seconds(lambda n=nlp, a=articles: sum(map(len, n.pipe(a["text"], batch_size=8))))
        with scratch_project(["x"], encoder="none", pipeline=pipeline) as project:
            ours = seconds(lambda a=articles, p=project: p.ingest(a))
        size = articles["text"].str.len_bytes().sum() / 1e6
        rows.append(
            {
                "pipeline": pipeline,
                "MB": size,
                "s": ours,
                "nlp.pipe, s": theirs,
                "ratio": theirs / ours,
            }
        )
    show("Ingest", rows)


def dictionary_beside_skweak() -> None:
    """Both start from tokenised text on disk, and end with votes on disk."""
    import spacy
    from skweak.gazetteers import GazetteerAnnotator, Trie
    from spacy.tokens import DocBin

    names, nlp = data("kb", "gazetteers", "types.parquet"), spacy.blank("en")
    labels = pl.read_parquet(names)["type"].unique().to_list()
    with scratch_project(labels, f"kb = wl.kb_lookup({str(names)!r})", encoder="none") as project:
        project.ingest(data(*ARTICLES))
        ours = seconds(project.apply)
        texts, path = pl.read_parquet(data(*ARTICLES))["text"], project.folder / "docs.spacy"
        DocBin(docs=nlp.pipe(texts)).to_disk(path)
        began = time.perf_counter()
        tries = {label: Trie() for label in labels}
        for name, label in pl.read_parquet(names).iter_rows():
            tries[label].add(name.split())
        annotator, written = GazetteerAnnotator("kb", tries), DocBin(store_user_data=True)
        alone = time.perf_counter() - began
        for doc in DocBin().from_disk(path).get_docs(nlp.vocab):
            alone += seconds(lambda d=doc: annotator(d))
            written.add(doc)
        written.to_disk(path)
        theirs = time.perf_counter() - began
    row = {
        "s": ours,
        "skweak, s": theirs,
        "ratio": theirs / ours,
        "skweak without its files, s": alone,
    }
    show("A dictionary of 583,000 names on 33 MB", [row])


def ingest_to_export(corpus: Path, functions: str) -> dict[str, float]:
    """Seconds for each command, and the most memory that it, its workers and this script held."""
    figures, peak = {}, 0.0
    with scratch_project(data(*LABELS), functions, encoder="none") as project:
        for words in [
            ["ingest", corpus],
            ["apply"],
            ["fit"],
            ["export", project.folder / "out.parquet"],
        ]:
            command = [sys.executable, "-m", "weaklab", "-C", project.folder, *words]
            took, held = measured(partial(subprocess.run, command, check=True, capture_output=True))
            figures[f"{words[0]}, s"], peak = took, max(peak, held)
        candidates = wl.Project(project.folder).status().candidates
    return {"candidates": candidates, **figures, "all, s": sum(figures.values()), "GB": peak}


def growth() -> None:
    nouns = data("typing", "wikitypes", "class_nouns.tsv")
    functions = wikitypes_functions() + f"isa = wl.hearst({os.fspath(nouns)!r})"
    show("33 MB of raw articles", [ingest_to_export(data(*ARTICLES), functions)])
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for mentions in (500_000, 5_000_000):
            repeated_corpus(mentions).write_parquet(corpus := Path(folder, "corpus.parquet"))
            rows.append(ingest_to_export(corpus, wikitypes_functions()))
    show("Sentences with given spans", rows)


if __name__ == "__main__":
    growth()
    dictionary_beside_skweak()
    ingest_beside_spacy()
