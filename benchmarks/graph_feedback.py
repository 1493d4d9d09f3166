"""What the graph gives back to labelling.

Inferred facts: wikifacts with a random half of its table's rows removed, scored by the trained
model's F1 on the test facts. Shared votes: the micro F1 of the labels of wikitypes' test split.

Arguments: "facts" or "types" for one part alone, then the encoder.
"""

from __future__ import annotations

import sys
from typing import Any

import pandas as pd
import polars as pl
from harness import data, scratch_project, show, wikitypes_functions

import weaklab as wl
from weaklab.core.labels import NONE, path_to
from weaklab.core.tasks import KEY_COLUMNS


def scores(found: set[Any], true: set[Any]) -> dict[str, float]:
    hits = 100 * len(found & true)
    f1 = 2 * hits / (len(found) + len(true))
    return {"precision": hits / max(len(found), 1), "recall": hits / len(true), "F1": f1}


def rows_of(table: pd.DataFrame, *columns: str) -> set[Any]:
    return set(table[list(columns)].itertuples(index=False, name=None))


def inferred_facts(encoder: str | None) -> None:
    folder, rows = data("relations", "wikifacts"), []
    facts = pl.read_csv(folder / "facts.tsv", separator="\t", quote_char=None, infer_schema=False)
    half = facts.sample(fraction=0.5, seed=0).to_pandas()
    graph = wl.Graph(half)
    tables = {"all": [facts.to_pandas()], "half": [half]}
    tables["half, and inferred"] = [half, graph.infer().facts(inferred=True)]
    tables["half, and inferred from 0.2"] = [half, graph.infer(0.2).facts(inferred=True)]
    bags = pd.read_parquet(folder / "test_bags.parquet")
    gold = rows_of(pd.read_parquet(folder / "test_gold.parquet"), "bag", "label")
    rules = f"rules = wl.rules({str(folder / 'rules.tsv')!r})"
    with scratch_project(folder / "labels.txt", rules, task="pairs", encoder=encoder) as project:
        project.ingest(folder / "train.parquet")
        for name, sources in tables.items():
            project.apply(wl.kb_facts(sources, name="kb"))
            project.fit()
            found = project.train().predict(folder / "test.parquet").dropna(subset="label")
            found = found[found.label != NONE].merge(bags, on=KEY_COLUMNS["pairs"])
            result = scores(rows_of(found, "bag", "label"), gold)
            rows.append({"facts": name, "rows": sum(map(len, sources)), **result})
    show("The model on the test facts of wikifacts", rows)


def shared_votes(encoder: str | None) -> None:
    folder, key, rows = data("typing", "wikitypes"), KEY_COLUMNS["mentions"], []
    gold = pd.read_parquet(folder / "test_gold.parquet")

    def paths(table: pd.DataFrame) -> set[Any]:
        decided = rows_of(table[table.label.notna() & (table.label != NONE)], *key, "label")
        return {(*place, step) for *place, label in decided for step in path_to(label)}

    with scratch_project(folder / "labels.txt", wikitypes_functions(), encoder=encoder) as project:
        project.ingest(folder / "test.parquet")
        project.apply()
        shared = project.entity_votes()
        for name, drafts in [("own", []), ("and shared", [wl.vote_table(shared, name="entities")])]:
            project.apply(*drafts)
            project.fit()
            labels = project.labels()
            reached = (paths(table.merge(shared[key])) for table in (labels, gold))
            rows.append(
                {
                    "votes": name,
                    "voted %": 100 * project.votes().voted.mean(),
                    "F1": scores(paths(labels), paths(gold))["F1"],
                    f"F1 where the {len(shared):,} votes fall": scores(*reached)["F1"],
                }
            )
    show("The labels of wikitypes' test split", rows)


def main(part: str | None = None, encoder: str | None = None) -> None:
    for name, run in [("facts", inferred_facts), ("types", shared_votes)]:
        if part in (None, name):
            run(encoder)


if __name__ == "__main__":
    main(*sys.argv[1:])
