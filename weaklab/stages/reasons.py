"""The label model's reasons, for one candidate or one source of a project."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from weaklab.analysis import expertise as expertise_analysis
from weaklab.analysis import explain as explain_analysis
from weaklab.apply.discovery import draft_definitions
from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.labels import NONE
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.stages.fit import draw_sample, load_denoiser, require_labels
from weaklab.stages.index import read_index
from weaklab.stages.passages import BRIEF, Quote, in_context, place_in_words
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace


def source_name(function: Any) -> str:
    return function if isinstance(function, str) else draft_definitions([function])[0].name


def locate(workspace: Workspace, key: tuple[Any, ...]) -> tuple[StoredShard, int]:
    """The shard and the row of the candidate with this key."""
    columns = KEY_COLUMNS[workspace.settings.task]
    if len(key) != len(columns) or not all(isinstance(n, int | np.integer) for n in key[1:]):
        raise InputError(f"A candidate is named by its {', '.join(columns)}; {key!r} is not that.")
    doc_id = str(key[0])
    shards = read_index(workspace).filter(pl.col("id") == doc_id)["shard"]
    if shards.is_empty():
        raise InputError(f"There is no document {doc_id!r}.")
    stored = workspace.stored()[shards[0]]
    keys = stored.candidates.keys
    asked = pl.DataFrame([(doc_id, *map(int, key[1:]))], columns, orient="row")
    (row,) = stored.candidates.rows_of_keys(asked)
    if row < 0:
        gaps = ((pl.col(name) - asked[name][0]).abs() for name in columns[1::2])
        near = keys.filter(pl.col("doc_id") == doc_id).sort(pl.sum_horizontal(gaps)).head(3)
        place, *others = map(place_in_words, [*asked.to_dicts(), *near.to_dicts()])
        raise InputError(
            f"{doc_id!r} has no candidate at {place}. The nearest: {', '.join(others) or 'none'}."
        )
    return stored, int(row)


def explain(workspace: Workspace, key: tuple[Any, ...]) -> explain_analysis.Explanation:
    require_labels(workspace)
    denoiser, (stored, row) = load_denoiser(workspace), locate(workspace, key)
    rows = np.array([row])
    votes = denoiser.evidence(stored.candidates, stored.votes()).take(rows)
    features = stored.features(rows) if denoiser.model.needs_context else None
    why = explain_analysis.explain(denoiser.model, votes, features, 0, stored.gold().take(rows))
    final = stored.labels().take(rows).to_frame(votes.keys).sort("probability", descending=True)
    label, probability, status = final.select("label", "probability", "status").row(0)
    if label == why.label:
        return replace(why, probability=probability, status=status)
    settled = {"label": label, "probability": probability, "status": status}
    return _Overruled(**vars(why) | settled)


class _Overruled(explain_analysis.Explanation):
    """The label of a span that its rivals, or the names inside it, have changed."""

    def __repr__(self) -> str:
        verdict, _, terms = super().__repr__().partition("\n")
        cause = "It lost to a rival span, or is no entity." if self.label == NONE else ""
        return f"{verdict}\n{cause or 'The names inside it decided.'} On its own:\n{terms}"


def expertise(workspace: Workspace, names: Iterable[str]) -> list[expertise_analysis.Expertise]:
    """Several sources share one sample, which takes most of the time."""
    require_labels(workspace)
    denoiser = load_denoiser(workspace)
    sample, index = draw_sample(workspace, denoiser), read_index(workspace)
    shards = workspace.stored()
    opened: dict[int, Candidates] = {}

    def examples(rows: Array) -> list[str]:
        keys = sample.votes.keys[rows].join(
            index, left_on="doc_id", right_on="id", maintain_order="left"
        )
        quotes: list[str] = []
        for number, shard in enumerate(keys["shard"]):
            if shard not in opened:
                opened.clear()
                opened[shard] = shards[shard].fresh().candidates
            (passage,) = in_context(opened[shard], opened[shard].rows_of_keys(keys[number]), BRIEF)
            quotes.append(Quote.of(passage))
        return quotes

    return [
        expertise_analysis.expertise(denoiser.model, sample.votes, sample.features, name, examples)
        for name in names
    ]
