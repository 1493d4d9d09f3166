"""Every public function and command on a corpus, and on one that is ten times as large.

An argument names another corpus than Re-DocRED and GUM together: a table with `text`.
"""

from __future__ import annotations

import logging
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import polars as pl
from harness import data, measured, show, write_functions

import weaklab as wl
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.export.formats import FORMATS

Steps = Iterator[tuple[str, Callable[[], object]]]

PARSED_SHARE = 10  # one document in so many is parsed, since that takes far longer than the rest
SEEDS = {"/person": ["Obama", "Darwin", "John"], "/location": ["London", "Paris", "Canada"]}


@wl.labeling_function
def after_in(m: wl.Mention) -> str | None:
    return "/location" if m.left(1) == "in" else None


def command(*words: object) -> None:
    subprocess.run(
        [sys.executable, "-m", "weaklab", *map(str, words)], check=True, capture_output=True
    )


def stages(project: wl.Project, corpus: pl.DataFrame) -> Steps:
    """What all three tasks have. The gold is a copy of the labels: only time is measured here."""
    task, folder, held_out = project.settings.task, project.folder, len(corpus) // 10
    project.ingest(corpus.head(held_out), split="test")
    yield "ingest", lambda: project.ingest(corpus[held_out:])
    for name in ("apply", "fit", "train", "status", "votes", "features", "labels"):
        yield name, getattr(project, name)
    labels = project.labels().dropna(subset="label")
    gold = labels[labels.doc_id.isin(corpus["id"][:held_out])][[*KEY_COLUMNS[task], "label"]]
    yield "gold", lambda: project.gold(gold)
    project.run()
    views = ["summary", "sample", "conflicts", "mistakes", "suggest", "coverage", "overlap"]
    for name in [*views, "review", "evaluate", "confusion", "calibration"]:
        yield name, getattr(project, name)
    busiest = project.summary().sort_values("votes")["function"].iloc[-1]
    yield "search", lambda: project.search("was born")
    yield "document", lambda: project.document(corpus["id"][-1])
    yield "preview", lambda: project.preview(busiest)
    yield "explain", lambda: project.explain(*labels[KEY_COLUMNS[task]].iloc[-1])
    yield "expertise", lambda: project.expertise(busiest)
    yield "report", lambda: project.report(folder / "report.html")
    for name in (name for name, writers in FORMATS.items() if task in writers):
        yield f"export {name}", partial(project.export, folder / name, name)
    yield "label", lambda: project.label(corpus, output=folder / "labels.parquet")
    yield "predict", lambda: project.predict(corpus, output=folder / "predictions.parquet")
    project.train().save(folder / "model.npz")
    yield (
        "load, Model.predict",
        lambda: wl.load(folder / "model.npz").predict(corpus["text"].to_list()),
    )
    yield "LabelModel", partial(wl.LabelModel().fit_predict, project.votes())


def mentions(folder: Path, corpus: pl.DataFrame) -> Steps:
    names = data("kb", "freebase", "types.parquet")
    project = wl.Project.create(folder, data("kb", "freebase", "labels.txt"))
    write_functions(project, f"kb = wl.kb_lookup({str(names)!r})")
    yield from stages(project, corpus)
    table = project.votes().to_table()
    drafts = {
        "labeling_function": after_in,
        "regex": wl.regex(r"\bRiver$", "/location", on="text"),
        "token_pattern": wl.token_pattern([{"TEXT": "Lake"}, {"IS_TITLE": True}], "/location"),
        "hearst": wl.hearst({"cities": "/location", "writers": "/person"}),
        "vote_table": wl.vote_table(table),
        "crowd": wl.crowd(table),
        "bootstrap": wl.bootstrap(SEEDS),
        "propagate_types": wl.propagate_types(names),
        "similar_to": wl.similar_to(SEEDS),
        "model_votes": wl.model_votes(folder / "model.npz"),
    }
    yield "entity_votes", project.entity_votes
    yield "resolve", lambda: wl.resolve(folder / "labels.parquet")
    yield from applied(project, drafts)
    yield "rename_label", lambda: project.rename_label("/person", "/human")
    yield "remove", lambda: project.remove(corpus["id"][::2].to_list())


def applied(project: wl.Project, drafts: dict[str, object]) -> Steps:
    for name, draft in drafts.items():
        draft.name = "draft"
        yield f"apply {name}", partial(project.apply, draft)
        project.discard("draft")


def pairs(folder: Path, corpus: pl.DataFrame) -> Steps:
    facts = pl.read_parquet(data("text", "redocred", "relations.parquet"))
    relations = facts["relation"].value_counts().sort("count", "relation")["relation"][-20:]
    facts = facts.filter(pl.col("relation").is_in(relations.implode()))
    project = wl.Project.create(folder, relations.to_list(), "pairs")
    facts.select("relation", head="head_name", tail="tail_name").write_parquet(
        folder / "kb.parquet"
    )
    write_functions(project, "kb = wl.kb_facts('kb.parquet')")
    yield from stages(project, corpus)
    yield "facts", project.facts
    yield "graph", project.graph
    graph = project.graph()
    subject, relation = graph.facts()[["subject", "relation"]].iloc[0]
    for name in ("entities", "facts", "evidence", "rules", "infer"):
        yield f"Graph.{name}", getattr(graph, name)
    yield "Graph.neighbourhood", lambda: graph.neighbourhood(subject)
    for method in ("rules", "transe", "rescal"):
        yield f"Graph.predict {method}", partial(graph.predict, subject, relation, method=method)
    for suffix in ("parquet", "graphml", "ttl"):
        yield f"Graph.export {suffix}", partial(graph.export, folder / f"graph.{suffix}")
    yield from applied(project, {"template": wl.template("{head} ... in {tail}", relations[0])})


def texts(folder: Path, corpus: pl.DataFrame) -> Steps:
    sentences = corpus.select(pl.col("text").str.split(". ").explode(empty_as_null=False))
    sentences = sentences.with_columns(id=pl.int_range(pl.len()).cast(pl.String))
    project = wl.Project.create(folder, ["life", "place"], "texts")
    rules = "life = wl.regex('born|died', 'life')\nplace = wl.regex('city|river', 'place')"
    write_functions(project, rules)
    yield from stages(project, sentences)


def commands(folder: Path, corpus: pl.DataFrame) -> Steps:
    """Without an encoder, so that what the command line adds is not drowned."""
    labels, names = (data("kb", "freebase", name) for name in ("labels.txt", "types.parquet"))
    yield "init", lambda: command("init", folder, "--labels", labels, "--encoder", "none")
    write_functions(wl.Project(folder), f"kb = wl.kb_lookup({str(names)!r})")
    corpus.write_parquet(source := folder / "corpus.parquet")
    corpus[::PARSED_SHARE].write_parquet(part := folder / "part.parquet")
    for words in [
        ["ingest", source],
        *(["apply"], ["summary"], ["fit"], ["train"], ["run"], ["status"]),
        ["report", "-o", folder / "report.html"],
        ["export", folder / "export.parquet"],
        ["label", source, "-o", folder / "label.parquet"],
        ["predict", source, "-o", folder / "predict.parquet"],
        ["resolve", folder / "export.parquet", "-o", folder / "entities.parquet"],
        ["triples", part, "-o", folder / "triples.parquet"],
        ["graph", folder / "triples.parquet", "-o", folder / "graph.ttl"],
    ]:
        yield words[0], partial(command, "-C", folder, *words)
    yield "relation_groups", lambda: wl.relation_groups(folder / "triples.parquet")


def run(job: Callable[[Path, pl.DataFrame], Steps], corpus: pl.DataFrame) -> dict[str, tuple]:
    logging.getLogger("weaklab").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        return {name: measured(work) for name, work in job(Path(folder, "project"), corpus)}


def main() -> None:
    files = sys.argv[1:] or [
        data("text", name, "documents.parquet") for name in ("redocred", "gum_open")
    ]
    corpus = pl.concat(pl.read_parquet(file, columns=["text"]) for file in files)
    corpus = corpus.sample(fraction=1, shuffle=True, seed=0).with_row_index("id").cast(pl.String)
    sizes = [corpus[: len(corpus) // 10], corpus]
    characters = " and ".join(f"{part['text'].str.len_chars().sum():,}" for part in sizes)
    for job in (mentions, pairs, texts, commands):
        # Each run has a new process, so that both pay for their imports and own their memory.
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            small, large = pool.map(partial(run, job), sizes)
        rows = [
            {"work": name, "s": small[name][0], "s, ×10": took, "ratio": took / small[name][0]}
            | {"GB": small[name][1], "GB, ×10": peak}
            for name, (took, peak) in large.items()
        ]
        show(f"{job.__name__}: {characters} characters", rows)


if __name__ == "__main__":
    main()
