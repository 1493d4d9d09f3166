"""Scoring the labels, the baselines and the model against a split's gold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from weaklab.analysis.metrics import Scores
from weaklab.analysis.pair_scores import LEVELS, at_level, precision_and_recall
from weaklab.core.arrays import Array, positions_in
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError, StageError
from weaklab.core.facts import by_name
from weaklab.core.finder import Finders
from weaklab.core.labels import NONE
from weaklab.core.pairs import ARGUMENTS, argument_spans, candidates_at
from weaklab.core.results import CONTEXT, Labels
from weaklab.core.settings import LABEL_MODELS
from weaklab.core.tasks import KEY_COLUMNS, SPLITS, check_split
from weaklab.corpus.finders import find_places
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
    found: dict[str, list[pl.DataFrame]] = defaultdict(list)
    chances: dict[str, list[pl.DataFrame]] = defaultdict(list)
    gold, reachable, finders = [], [], project_finders(workspace)
    is_pairs = workspace.settings.task == "pairs"
    for handle in workspace.stored():
        if handle.entry.split == split and "gold" in handle.entry.files:
            judge = _Judge(stored := handle.fresh())
            gold.append(judge.gold)
            for name, candidates, labels, is_counted in systems.label(stored):
                decisions = labels.to_frame(candidates.keys).filter(is_counted)
                found[name].append(judge.judged(decisions))
                if is_pairs:
                    cells = _chances(candidates, labels, labels.row[is_counted])
                    chances[name].append(judge.judged(cells))
            reachable.append(_reachable(stored, judge.gold, proposers, finders))

    rows, curves = [], {}
    for level, name in product(LEVELS if is_pairs else [""], found):
        truth, ours = (_at_level(parts, level) for parts in (gold, found[name]))
        scores = Scores(ours, truth)
        table = scores.by_label() if by_label else pl.DataFrame([scores.overall()])
        if level:
            curve = precision_and_recall(_at_level(chances[name], level), truth)
            curves[name, level] = curve.pop("points")
            table = table.select(pl.lit(level).alias("level"), pl.all())
            table = table if by_label else table.with_columns(**curve)
        rows.append(table.select(pl.lit(name).alias("system"), pl.all()))
    result, recall = pl.concat(rows, how="vertical_relaxed").to_pandas(), pl.concat(reachable)
    result.attrs = {"split": split, **{c.name: c.mean() for c in recall if len(c)}}
    result.attrs |= {"curves": curves} if is_pairs else {}
    return result


class _Judge:
    """A shard's gold, and the labels that it says something about."""

    def __init__(self, stored: StoredShard) -> None:
        self._stored, self._keys = stored, KEY_COLUMNS[stored.settings.task]
        table = stored.gold_table()
        self._complete = table.filter("complete")["doc_id"].implode()
        self.gold = self._named(table.drop_nulls("label").select(*self._keys, "label"))

    def judged(self, labels: pl.DataFrame) -> pl.DataFrame:
        is_complete = pl.col("doc_id").is_in(self._complete)
        on_gold = labels.filter(~is_complete).join(self.gold, self._keys, "semi")
        return self._named(pl.concat([on_gold, labels.filter(is_complete)]))

    def _named(self, table: pl.DataFrame) -> pl.DataFrame:
        """Gold pairs need not be candidates, so their names are read from the text."""
        if self._stored.settings.task != "pairs":
            return table
        shard = self._stored.shard
        shift = shard.doc_start[positions_in(table["doc_id"], shard.documents["id"])]
        names = {
            role: shard.text.slices(
                *(edge.to_numpy() + shift for edge in argument_spans(table, role))
            )
            for role in ARGUMENTS
        }
        return by_name(table.with_columns(**names))


def _at_level(parts: list[pl.DataFrame], level: str) -> pl.DataFrame:
    return at_level(pl.concat(parts), level) if level else pl.concat(parts)


def _chances(candidates: Candidates, labels: Labels, rows: Array) -> pl.DataFrame:
    """The `probability` of every real `label` of these candidates, chosen or not."""
    cells = labels.marginals.tocoo()
    names = pl.Series(labels.hierarchy.names).gather(cells.col)
    table = candidates.keys[cells.row].with_columns(label=names, probability=cells.data)
    return table.filter(np.isin(cells.row, rows) & (cells.col != labels.hierarchy.none))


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

    def label(self, stored: StoredShard) -> Iterator[tuple[str, Candidates, Labels, Array]]:
        """Each system's labels, and which decisions count. None is told the gold of its rows."""
        candidates, votes = stored.candidates, stored.votes()
        ours = self._ours.label(candidates, votes, stored.features)
        yield "labels", candidates, ours, ours.status != CONTEXT
        if self._ours.model.needs_context:
            yield "labels --all", candidates, ours, _every(ours)
        for name, baseline in self._baselines.items():
            labels = baseline.label(candidates, votes, stored.features)
            yield name, candidates, labels, _every(labels)
        if self._model:
            found, labels = self._model.label_shard(stored.shard)
            yield "model", found, labels, _every(labels)


def _every(labels: Labels) -> Array:
    return np.ones(len(labels.row), bool)


def _model_if_trained(workspace: Workspace) -> Model | None:
    if "train" not in workspace.manifest.notes:
        return None
    from weaklab.stages.train import require_model

    return require_model(workspace, has_fresh_labels=True)


def _reachable(
    stored: StoredShard, gold: pl.DataFrame, proposers: list[str], finders: Finders
) -> pl.DataFrame:
    """For each gold candidate that had to be found: whether a finder, or anything, proposed it."""
    schema = {"finder_recall": pl.Boolean, "candidate_recall": pl.Boolean}
    if stored.settings.task == "texts":
        return pl.DataFrame(schema=schema)
    shard, candidates = stored.shard, stored.candidates
    task = candidates.task
    is_given = shard.has_given_pairs if task == "pairs" else shard.has_given_spans
    raw = shard.documents.filter(~is_given)["id"]
    mentions = gold.filter(pl.col("doc_id").is_in(raw.implode()) & (pl.col("label") != NONE))
    mentions = mentions.select(KEY_COLUMNS[task]).unique()
    found = candidates_at(shard, task, find_places(shard, stored.settings, finders))
    by_finder, row = found.rows_of_keys(mentions) >= 0, candidates.rows_of_keys(mentions)
    # Train and dev gold is always a candidate, so it counts only if a function proposed it too.
    votes = stored.cast().votes.filter(pl.col("function").is_in(proposers))
    by_function = np.isin(row, votes["row"].to_numpy())
    return pl.DataFrame([by_finder, by_finder | by_function], schema, orient="col")
