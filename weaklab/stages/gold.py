"""Gold labels: adding them, and following a label that is renamed."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Any

import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.labels import is_within, parse_vote
from weaklab.core.pairs import ARGUMENTS, argument_spans
from weaklab.core.tasks import KEY_COLUMNS, place_columns
from weaklab.core.wording import counted
from weaklab.corpus.columns import KEY_ALIASES
from weaklab.corpus.tables import Table, read_table
from weaklab.stages.index import read_index
from weaklab.stages.reports import GoldAdded
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace

_LABEL = {"label": ["gold", "gold_label", "type", "class", "relation"]}

logger = logging.getLogger("weaklab")


def merge_gold(stored: StoredShard, rows: pl.DataFrame) -> None:
    """New rows replace the gold of their spans, and complete ones all of their document's.

    A document stays complete once it has been.
    """
    if rows.is_empty():
        return
    old = stored.gold_table()
    kept = old.join(rows, ["doc_id", *place_columns(stored.settings.task)], "anti")
    superseded = kept["doc_id"].is_in(rows.filter("complete")["doc_id"].implode())
    if lost := kept.filter(superseded)["label"].count():
        logger.warning("%s earlier gold labels gave way to complete gold.", f"{lost:,}")
    gold = pl.concat([kept.filter(~superseded), rows.select(old.columns)])
    complete = pl.concat([old, gold]).filter("complete")["doc_id"]
    write_gold(stored, gold.with_columns(complete=pl.col("doc_id").is_in(complete.implode())))


def write_gold(stored: StoredShard, gold: pl.DataFrame) -> None:
    gold = gold.filter(pl.col("label").is_not_null() | pl.col("complete")).unique()
    stored.write("gold", gold.sort(pl.all()))
    stored.entry.counts["gold"] = gold["label"].count()
    stored.entry.keys["gold"] = "|".join(gold["label"].drop_nulls().unique().sort())


def add_gold(workspace: Workspace, source: Any, complete: bool) -> GoldAdded:
    workspace.require_documents()
    keys = KEY_COLUMNS[workspace.settings.task]
    table = read_table(source, {name: KEY_ALIASES[name] for name in keys} | _LABEL, {"text": []})
    with workspace.store.writing():
        rows = _checked(table, workspace, complete)
        present = rows.drop_nulls("shard")
        if present.is_empty():
            raise InputError(
                f"{table.origin} has no gold for any document of the project. "
                "Check its ids, or ingest those documents first."
            )
        shards = workspace.stored()
        for (number,), part in present.partition_by("shard", as_dict=True).items():
            stored = shards[number].fresh()
            _refuse_wrong_spans(table, part, stored)
            merge_gold(stored, part)
            shards[number].entry = stored.entry
        workspace.manifest.shards = [stored.entry for stored in shards]
    tests = [number for number, stored in enumerate(shards) if stored.entry.split == "test"]
    learnt_from = present.filter(~pl.col("shard").is_in(tests))["label"].count()
    counts = present["label"].count(), present["doc_id"].n_unique(), len(rows) - len(present)
    return GoldAdded(*counts, learnt_from)


def _checked(table: Table, workspace: Workspace, complete: bool) -> pl.DataFrame:
    """The table's rows with their `shard`. A row without a label counts only with `complete`."""
    table.require("doc_id")
    is_texts, places = workspace.settings.task == "texts", place_columns(workspace.settings.task)
    labelled = replace(table, frame=table.frame.drop_nulls("label"))
    labelled.require(*KEY_COLUMNS[workspace.settings.task])
    if complete and not is_texts:  # or a span that nobody has labelled would count as NONE
        replace(table, frame=table.frame.drop_nulls(places[0])).require("label")
    elif blank := len(table.frame) - len(labelled.frame):
        logger.warning("%s: left out %s without a label.", table.origin, counted(blank, "row"))
    labels = table.votes("label", workspace.settings.hierarchy)
    index = read_index(workspace).select("length", "shard", doc_id="id")
    rows = table.frame.with_row_index("row").join(index, "doc_id", "left", maintain_order="left")
    if is_texts:
        rows = rows.with_columns(start=pl.lit(0, pl.Int64), end=pl.col("length"))
    else:
        rows = rows.with_columns(map(table.integers, places))
    rows = rows.with_columns(label=labels, complete=complete and not is_texts)
    rows = rows.filter(pl.col("label").is_not_null() | pl.col("complete"))
    for row, label in rows.drop_nulls("label").unique("label").select("row", "label").iter_rows():
        if parse_vote(label)[1] != [label]:
            raise InputError(f"{table.where(row)} has a set as gold. Give each label a row.")
    fits = (pl.col("start") < pl.col("end")) & (pl.col("end") <= pl.col("length"))
    wrong = _spans(rows.drop_nulls(["label", "shard"])).filter(~fits.fill_null(False))
    if len(wrong) and not is_texts:
        row, doc_id, start, end, length = wrong.select(
            "row", "doc_id", "start", "end", "length"
        ).row(0)
        raise InputError(
            f"{table.where(row)} has the span {start}-{end}, which is empty or outside {doc_id!r} "
            f"({length} characters). Offsets count characters from 0, and the end is exclusive."
        )
    return rows.with_columns(pl.when(pl.col("label").is_not_null()).then(pl.col(places)))


def _spans(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with `start` and `end`: a pair has one for each argument, and quotes neither."""
    if "start" in rows.columns:
        return rows
    sides = [rows.with_columns(*argument_spans(rows, role), text=None) for role in ARGUMENTS]
    return pl.concat(sides).sort("row")


def _refuse_wrong_spans(table: Table, rows: pl.DataFrame, stored: StoredShard) -> None:
    if stored.settings.task == "texts":
        return
    texts = dict(stored.shard.documents.select("id", "text").iter_rows())
    spans = _spans(rows.drop_nulls("label")).select("row", "text", "doc_id", "start", "end")
    for row, quote, doc_id, start, end in spans.iter_rows():
        marked = texts[doc_id][start:end]
        if marked.isspace():
            raise InputError(f"{table.where(row)} marks only white space. Correct its offsets.")
        # A longer `text` is the sentence around the span, and no quotation of it.
        if quote and len(quote) <= len(marked) and quote.split() != marked.split():
            raise InputError(
                f"{table.where(row)} has the text {quote!r}, but its offsets mark {marked!r}. "
                "Offsets count code points from 0, and the end is exclusive."
            )


def gold_labels(workspace: Workspace) -> set[str]:
    keys = (entry.keys.get("gold", "") for entry in workspace.manifest.shards)
    return {label for key in keys for label in key.split("|") if label}


def require_known_gold(workspace: Workspace) -> None:
    """The settings can be edited by hand, which leaves the gold as it was."""
    if unknown := sorted(gold_labels(workspace) - set(workspace.settings.hierarchy.names)):
        raise InputError(
            f"The gold has the label {unknown[0]!r}, which is no longer one of the labels. "
            f"Add it again, or run `weaklab labels rename {unknown[0]} NEW`."
        )


def renamed(label: str, old: str, new: str) -> str:
    return new + label.removeprefix(old) if is_within(label, old) else label


def rename_gold(workspace: Workspace, old: str, new: str) -> None:
    names = {label: renamed(label, old, new) for label in gold_labels(workspace)}
    shards = workspace.stored()
    for stored in shards:
        if names and "gold" in stored.entry.files:
            write_gold(stored, stored.gold_table().with_columns(pl.col("label").replace(names)))
    workspace.manifest.shards = [stored.entry for stored in shards]
    if file := workspace.manifest.files.get("retired"):
        # A table that is brought up to date with the new name must still be known for the same.
        blobs = workspace.store.blobs
        retired = blobs.read_table(file)
        now = {label: renamed(label, old, new) for label in retired["label"].unique()}
        both = pl.concat([retired, retired.with_columns(pl.col("label").replace(now))])
        workspace.manifest.record(
            "retired", blobs.write_table("retired", both.unique(maintain_order=True))
        )
    workspace.store.commit()
