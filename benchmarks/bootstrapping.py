"""Names and facts from five seeds a label, with the encoder and by patterns alone."""

from __future__ import annotations

import resource
import time
from typing import Any

import pandas as pd
from harness import data, scratch_project, show

import weaklab as wl
from weaklab.core.settings import DEFAULT_ENCODER

WIKIPEDIA_SEEDS = {
    "/person": "Abraham Lincoln, John Lennon, Albert Einstein, Angelina Jolie, Tiger Woods",
    "/location/city": "Chicago, Paris, Toronto, Tokyo, Birmingham",
    "/location/country": "Germany, Japan, Mexico, Egypt, Norway",
    "/location/county": "Somerset, Surrey, Los Angeles County, Monroe County, Cook County",
    "/location/body_of_water": "Mississippi River, Lake Michigan, North Sea, Danube, Ohio River",
    "/organization/company": "Nintendo, Walmart, Ford Motor Company, Intel, Paramount Pictures",
    "/organization/sports_team": (
        "New York Yankees, Manchester United, Chicago Bulls, Green Bay Packers, Montreal Canadiens"
    ),
    "/organization/educational_institution": (
        "Yale University, University of Oxford, Columbia University, Dartmouth College, "
        "University of Virginia"
    ),
    "/event/military_conflict": (
        "World War I, Korean War, Crimean War, Battle of Waterloo, Battle of Midway"
    ),
}
GUM_TYPES = ["person", "place", "organization"]
SEEDS = 5


def grown(project: wl.Project, seeds: dict[str, Any]) -> tuple[Any, dict[str, float]]:
    began = time.process_time()
    findings = project.bootstrapped(wl.bootstrap(seeds))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return findings, {"CPU s": time.process_time() - began, "peak GB so far": peak}


def judged(findings: Any, key: list[str], truth: pd.DataFrame, labels: Any) -> list[dict[str, Any]]:
    """`truth` has the `key` columns and `label`. What it does not list at all is not judged."""
    known = truth.groupby(key).label.agg(set).rename("truth").reset_index()
    found, rows = findings.found.merge(known, on=key, how="left"), []
    for label in labels:
        own = found[found.label == label]
        right = pd.Series([label in types for types in own.truth.dropna()], dtype=float)
        patterns = (findings.patterns.label == label).sum()
        row = {"label": label, "new": len(own), "judged": len(right), "precision": right.mean()}
        rows.append(row | {"patterns": patterns})
    return rows


def names(title: str, documents: Any, seeds: dict[str, Any], truth: pd.DataFrame) -> None:
    with scratch_project(list(seeds), encoder="none") as project:
        project.ingest(documents)
        settings = project.folder / "weaklab.toml"
        for encoder in ("none", DEFAULT_ENCODER):
            settings.write_text(settings.read_text().replace('"none"', f'"{encoder}"'))
            findings, cost = grown(project, seeds)
            show(f"{title}, encoder {encoder}", judged(findings, ["name"], truth, seeds))
            show("Cost", [cost])


def small_corpus() -> None:
    """The seeds are each type's most frequent linked names."""
    documents = pd.read_parquet(data("text", "gum_open", "documents.parquet"))
    gold = pd.read_parquet(data("text", "gum_open", "mentions.parquet"))
    gold = gold.assign(name=gold.text.str.replace(r"^[Tt]he |\s*['’]s$", "", regex=True))
    truth = gold.groupby("name").type.agg(lambda types: types.mode()[0]).rename("label")
    linked = gold[gold.name == gold.wikipedia_title.str.replace("_", " ")]
    seeds = {
        label: linked[linked.type == label].name.value_counts().index[:SEEDS].tolist()
        for label in GUM_TYPES
    }
    print(f"\nSeeds for gum_open: {seeds}")
    records = documents.rename(columns={"doc_id": "id"})[["id", "text"]]
    names("gum_open", records, seeds, truth.reset_index())


def facts() -> None:
    """The seeds are drawn at random from the gold of the test sentences."""
    folder = data("relations", "wikifacts")
    texts = pd.read_parquet(folder / "test.parquet").set_index("id").text.to_dict()
    truth = pd.read_parquet(folder / "test_bags.parquet").merge(
        pd.read_parquet(folder / "test_gold.parquet").drop(columns="bag"), how="left"
    )
    truth["label"] = truth.label.fillna(wl.NONE)
    for role in ("head", "tail"):
        spans = zip(truth.doc_id, truth[f"{role}_start"], truth[f"{role}_end"], strict=True)
        truth[role] = [texts[id][start:end] for id, start, end in spans]
    true = truth[truth.label != wl.NONE][["head", "tail", "label"]].drop_duplicates()
    drawn = true.groupby("label").sample(SEEDS, random_state=0)
    seeds = {
        label: part[["head", "tail"]].values.tolist() for label, part in drawn.groupby("label")
    }
    with scratch_project(list(seeds), task="pairs", encoder="none") as project:
        project.ingest(folder / "test.parquet")
        findings, cost = grown(project, seeds)
    table = pd.DataFrame(judged(findings, ["head", "tail"], truth, seeds))
    total = table[["new", "judged", "patterns"]].sum()
    overall = {"label": "all", "precision": (table.precision * table.judged).sum() / total.judged}
    show("wikifacts", [*table.to_dict("records"), overall | total.to_dict()])
    show("Cost", [cost])


def wikipedia() -> None:
    truth = pd.read_parquet(data("kb", "freebase", "types.parquet"))
    seeds = {label: listed.split(", ") for label, listed in WIKIPEDIA_SEEDS.items()}
    documents = data("text", "wikipedia_good", "documents.parquet")
    names("wikipedia_good", documents, seeds, truth.rename(columns={"type": "label"}))


if __name__ == "__main__":
    small_corpus()
    facts()
    wikipedia()
