"""Scoring the labels, the baselines and the model against a split's gold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from weaklab.analysis.metrics import Scores
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError, StageError
from weaklab.core.finder import Finders
from weaklab.core.labels import NONE
from weaklab.core.results import Labels
from weaklab.core.settings import LABEL_MODELS
from weaklab.core.tasks import KEY_COLUMNS, SPLITS, check_split
from weaklab.corpus.finders import find_spans
from weaklab.denoise.denoiser import Denoiser
from weaklab.stages.fit import fit_denoiser, load_denoiser, require_labels
from weaklab.stages.learning import project_finders
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from weaklab.models.model import Model

_BASELINES = ("majority", "dawid-skene")


def evaluate(
    workspace: Workspace, split: str | None, by_label: bool, compare: list[str]
) -> pd.DataFrame:
    """`attrs` has the `split`, and the share of gold mentions that are candidates at all."""
    if unknown := [name for name in compare if name not in LABEL_MODELS]:
        raise InputError(
            f"There is no baseline {unknown[0]!r}. Choose from {', '.join(LABEL_MODELS)}."
        )
    workspace.require_documents()
    split = split_with_gold(workspace, split)
    functions = require_labels(workspace).functions
    proposers = [name for name, function in functions.items() if function.proposes]
    systems = _Systems(workspace, [*_BASELINES, *compare])
    keys = KEY_COLUMNS[workspace.settings.task]
    found: dict[str, list[pl.DataFrame]] = defaultdict(list)
    gold, reachable, finders = [], [], project_finders(workspace)
    for handle in workspace.stored():
        if handle.entry.split == split and "gold" in handle.entry.files:
            stored = handle.fresh()
            table = stored.gold_table()
            gold.append(table.drop_nulls("label").select(*keys, "label"))
            complete = pl.col("doc_id").is_in(table.filter("complete")["doc_id"].implode())
            for name, labels in systems.label(stored):
                on_gold = labels.join(gold[-1], keys, "semi")
                found[name] += [
                    on_gold.select(*keys, "label"),
                    labels.filter(complete).select(*keys, "label"),
                ]
            reachable.append(_reachable(stored, gold[-1], proposers, finders))

    scores = {name: Scores(pl.concat(parts), pl.concat(gold)) for name, parts in found.items()}
    if by_label:
        rows = pl.concat(
            s.by_label().insert_column(0, pl.lit(n).alias("system")) for n, s in scores.items()
        )
    else:
        rows = pl.DataFrame([{"system": name, **each.overall()} for name, each in scores.items()])
    result, recall = rows.to_pandas(), pl.concat(reachable)
    result.attrs = {"split": split, **{c.name: c.mean() for c in recall if len(c)}}
    return result


def split_with_gold(workspace: Workspace, split: str | None) -> str:
    check_split(split)
    with_gold = {entry.split for entry in workspace.manifest.shards if entry.counts.get("gold")}
    for name in [split] if split else reversed(SPLITS):
        if name in with_gold:
            return name
    raise StageError(
        f"There is no {split + ' ' if split else ''}gold to score against. Ingest documents with "
        f"`--split {split or 'test'}`, then run `weaklab gold FILE`."
    )


class _Systems:
    def __init__(self, workspace: Workspace, baselines: list[str]) -> None:
        self._ours, self._model = load_denoiser(workspace), _model_if_trained(workspace)
        methods = [name for name in dict.fromkeys(baselines) if name != self._ours.model.method]
        self._baselines = {
            name: Denoiser.for_settings(workspace.settings, name) for name in methods
        }
        for baseline in self._baselines.values():
            fit_denoiser(workspace, baseline)

    def label(self, stored: StoredShard) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each system's labels. None is told the gold of the rows that it labels."""
        candidates, votes = stored.candidates, stored.votes()
        ours = _frame(candidates, self._ours.label(candidates, votes, stored.features))
        yield "labels", ours.filter(pl.col("status") != "context")
        if self._ours.model.needs_context:
            yield "labels --all", ours
        for name, baseline in self._baselines.items():
            yield name, _frame(candidates, baseline.label(candidates, votes, stored.features))
        if self._model:
            yield "model", _frame(*self._model.label_shard(stored.shard))


def _frame(candidates: Candidates, labels: Labels) -> pl.DataFrame:
    return labels.to_frame(candidates.keys)


def _model_if_trained(workspace: Workspace) -> Model | None:
    if "train" not in workspace.manifest.notes:
        return None
    from weaklab.stages.train import require_model

    return require_model(workspace, has_fresh_labels=True)


def _reachable(
    stored: StoredShard, gold: pl.DataFrame, proposers: list[str], finders: Finders
) -> pl.DataFrame:
    """For each gold mention that had to be found: whether a finder, or anything, proposed it."""
    schema = {"finder_recall": pl.Boolean, "candidate_recall": pl.Boolean}
    if stored.settings.task == "texts":
        return pl.DataFrame(schema=schema)
    shard, candidates = stored.shard, stored.candidates
    raw = shard.documents.filter(~shard.has_given_spans)["id"]
    mentions = gold.filter(pl.col("doc_id").is_in(raw.implode()) & (pl.col("label") != NONE))
    mentions = mentions.drop("label").unique()
    found = Candidates.of_spans(shard, find_spans(shard, finders))
    by_finder, row = found.rows_of_keys(mentions) >= 0, candidates.rows_of_keys(mentions)
    # Train and dev gold is always a candidate, so it counts only if a function proposed it too.
    votes = stored.cast().votes.filter(pl.col("function").is_in(proposers))
    by_function = np.isin(row, votes["row"].to_numpy())
    return pl.DataFrame([by_finder, by_finder | by_function], schema, orient="col")
