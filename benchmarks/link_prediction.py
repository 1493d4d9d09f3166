"""Link prediction: filtered MRR and hits, with both ends of each held-out fact asked for.

Arguments: the split to score (test by default), then methods. Entities that are level share their
mean rank, and a fact about an entity that the training facts lack counts as a miss.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

import numpy as np
import polars as pl
from harness import data, show

import weaklab as wl
from weaklab.core.arrays import Array
from weaklab.graph.inference.links import Links
from weaklab.graph.inference.reasoner import METHODS

BASELINE = "commonest answer"


def ranks(scores: Callable[[int, int], Array], asked: Array, true: Links) -> Array:
    found = []
    for subject, relation, object_ in asked:
        for source, step, target in [
            (subject, 2 * relation, object_),
            (object_, 2 * relation + 1, subject),
        ]:
            if min(subject, relation, object_) < 0:
                found.append(np.inf)
                continue
            rivals = scores(source, step)
            own = rivals[target]
            rivals[[target, *true.targets(source, step)]] = -np.inf
            found.append(1 + (rivals > own).sum() + (rivals == own).sum() / 2)
    return np.array(found)


def measure(name: str, split: str, method: str) -> dict[str, object]:
    triples = pl.read_parquet(data("kg", name, "triples.parquet"))
    triples = triples.rename({"head": "subject", "tail": "object"})
    began = time.process_time()
    reasoner = wl.Graph(triples.filter(split="train"))._reasoner
    links, every = reasoner.links, reasoner.numbers(triples)
    if method == BASELINE:
        scores = lambda _, step: links.popularity(step)  # noqa: E731
    else:
        scores = reasoner.predictor(method).scores
    learnt = time.process_time()
    known = np.unique(every[every.min(axis=1) >= 0], axis=0)
    true = Links.of(known, links.entities, links.steps // 2)
    rank = ranks(scores, every[triples["split"] == split], true)
    return {
        "set": name,
        "method": method,
        "MRR": (1 / rank).mean(),
        **{f"hits@{k}": (rank <= k).mean() for k in (1, 10)},
        "learning CPU s": learnt - began,
        "ranking CPU s": time.process_time() - learnt,
    }


def main(split: str = "test", *methods: str) -> None:
    names, methods = ("wn18rr", "codex_s"), methods or (*METHODS, BASELINE)
    rows = [measure(name, split, method) for name in names for method in methods]
    show(f"Filtered link prediction, {split} split", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
