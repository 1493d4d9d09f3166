"""Entity resolution: pairwise F1 beside Splink's, column matches, what gold adds, and speed."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import splink.comparison_library as compare
from harness import data, show
from sklearn.metrics import pair_confusion_matrix
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from support.planted_tables import clean_tables, one_table

import weaklab as wl

# For Splink: the columns to compare fuzzily, blocking rules, and a threshold. On the public sets
# that is the best of 0.1, 0.5, 0.9 and 0.99, by the gold.
CORA = ["author", "title", "venue"], ["substr(title, 1, 8)", "substr(author, 1, 8)", "pages"], 0.9
DBLP = ["title", "authors"], ["substr(title, 1, 12)", "substr(authors, 1, 12)"], 0.99
PEOPLE = ["first_name", "last_name", "street"], ["phone", "born", "street"], 0.9


def scores(truth: Any, found: Any) -> dict[str, float]:
    (_, wrong), (missed, right) = pair_confusion_matrix(truth, found)
    f1 = 200 * right / (2 * right + wrong + missed)
    return {"P": 100 * right / max(right + wrong, 1), "R": 100 * right / (right + missed), "F1": f1}


def weaklab_clusters(tables: list[pl.DataFrame], **options: Any) -> np.ndarray:
    return wl.resolve(*tables, **options).rows["cluster"].to_numpy()


def splink_clusters(
    tables: list[pl.DataFrame], fuzzy: list[str], rules: list[str], cut: float
) -> np.ndarray:
    """Trained without gold, by EM, and cut at the probability `cut`."""
    text = pl.all().str.to_lowercase().str.strip_chars().replace("", None)
    starts, database = np.cumsum([0, *map(len, tables)]), DuckDBAPI()
    frames = [
        database.register(table.select(text).with_row_index("unique_id", start).to_arrow())
        for table, start in zip(tables, starts.tolist(), strict=False)
    ]
    comparisons = [
        compare.JaroWinklerAtThresholds(name) if name in fuzzy else compare.ExactMatch(name)
        for name in tables[0].columns
    ]
    blocks = [block_on(rule) for rule in rules]
    kind = "link_only" if len(tables) > 1 else "dedupe_only"
    linker = Linker(frames, SettingsCreator(kind, comparisons, blocks), log_level=logging.ERROR)
    linker.training.estimate_probability_two_random_records_match([block_on(*rules[:2])], 0.6)
    linker.training.estimate_u_using_random_sampling(1e6, seed=0)
    for block in blocks[:2]:
        linker.training.estimate_parameters_using_expectation_maximisation(block)
    pairs = linker.inference.predict()
    found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, cut)
    return found.as_pandas_dataframe().sort_values("unique_id")["cluster_id"].factorize()[0]


def timed(truth: Any, work: Callable[..., np.ndarray], *arguments: Any) -> dict[str, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    found = work(*arguments)
    times = {"seconds": time.perf_counter() - wall, "CPU s": time.process_time() - cpu}
    return scores(truth, found) | times


def contest(name: str, tables: list[pl.DataFrame], setup: Any = None) -> list[dict[str, Any]]:
    truth = np.concatenate([table["truth"] for table in tables])
    tables = [table.drop("truth") for table in tables]
    about = {"set": name, "rows": len(truth)}
    rows = [about | {"system": "weaklab"} | timed(truth, weaklab_clusters, tables)]
    if setup:
        rows.append(about | {"system": "Splink"} | timed(truth, splink_clusters, tables, *setup))
    return rows


def records(name: str) -> pl.DataFrame:
    """Shuffled, since the files are in the order of their clusters."""
    table = pl.read_parquet(data("resolution", name, "records.parquet"))
    table = table.rename({"cluster_id": "truth"}).drop("record_id", "split", strict=False)
    return table.sample(fraction=1, shuffle=True, seed=0)


def unwatched(table: pl.DataFrame) -> pl.DataFrame:
    """The defaults were chosen on the entities whose titles start with A to K."""
    letter = pl.col("title").str.to_lowercase().str.extract("([a-z])")
    return table.filter(letter.mode().min().over("truth") >= "l")


def tables() -> None:
    cora, papers = records("cora"), records("dblp_acm")
    weaklab_clusters([cora.head(50)])  # compiles and imports
    rows = contest("cora", [cora], CORA) + contest("cora, L to Z", [unwatched(cora)])
    for name, part, setup in [("dblp_acm", papers, DBLP), ("L to Z", unwatched(papers), None)]:
        rows += contest(name, part.sort("source").partition_by("source", include_key=False), setup)
    for kind in ("people", "companies", "names", "products"):
        rows += contest(f"planted {kind}", one_table(kind, 2_000, 0.3, seed=1))
        rows += contest("in two tables", clean_tables(kind, 2_000, 0.5, seed=1))
    show("Tables, without gold", rows)


def with_gold() -> None:
    """Gold for a third of the entities, scored on the rows of the others."""
    rows = []
    for name, table in [
        ("cora", records("cora")),
        ("companies", *one_table("companies", 2000, 0.3)),
    ]:
        table, truth = table.with_row_index("id"), table["truth"].to_numpy()
        plain = weaklab_clusters([table.drop("truth")])
        for fold in range(3):
            rest = truth % 3 != fold
            gold = table.filter(~rest).select("id", cluster="truth")
            taught = weaklab_clusters([table.drop("truth")], gold=gold)
            before, after = (scores(truth[rest], found[rest])["F1"] for found in (plain, taught))
            rows.append({"set": name, "fold": fold, "without": before, "with gold": after})
    show("What gold adds", rows)


def mentions() -> None:
    every, rows = pl.read_parquet(data("text", "redocred", "mentions.parquet")), []
    for split in ("dev", "test", ""):
        table = every.filter(pl.col("doc_id").str.starts_with(split))
        given = table.select("doc_id", "start", "end", "text", "type")
        systems = {
            "weaklab": weaklab_clusters([given]),
            "without types": weaklab_clusters([given.drop("type")]),
            "equal strings": table["text"],
        }
        for system, found in systems.items():
            within = table.with_columns(found=found).select(
                pl.struct("doc_id", name).rank("dense").alias(name)
                for name in ("entity_id", "found")
            )
            rows.append({"split": split or "both", "system": system} | scores(*within))
    show("Names within the documents of Re-DocRED", rows)


def columns() -> None:
    gold, rows = pl.read_parquet(data("resolution", "valentine", "gold.parquet")), []
    for (task,), pairs in gold.group_by("task", maintain_order=True):
        paths = [
            data("resolution", "valentine", f"{task}_{s}.parquet") for s in ("source", "target")
        ]
        one, other = map(pl.read_parquet, paths)
        right = set(pairs.select("source_column", "target_column").rows())
        for headers in ("given", "hidden"):
            hidden = {name: f"x{n}" for n, name in enumerate(other.columns) if headers == "hidden"}
            layout = wl.resolve(one, other.rename(hidden)).columns
            layout["column"] = [*one.columns, *other.columns]
            joined = layout[: one.width].merge(layout[one.width :], on="field")
            found = set(zip(joined["column_x"], joined["column_y"], strict=True))
            counts = {"gold": len(right), "found": len(found), "right": len(found & right)}
            rows.append({"task": task, "headers": headers} | counts)
    show("Column matches on Valentine", rows)


def speed() -> None:
    rows = contest("people", one_table("people", 6_500, 0.3, seed=2), PEOPLE)
    show("Speed", rows + contest("people", one_table("people", 65_000, 0.3, seed=2), PEOPLE))


if __name__ == "__main__":
    for part in (tables, with_gold, mentions, columns, speed):
        part()
