"""What a writer is given: one shard's candidates and labels, and the choice among them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.pairs import ARGUMENTS
from weaklab.core.results import Labels
from weaklab.core.votes import Votes


@dataclass(frozen=True, eq=False)
class Batch:
    """A model's predictions have no `votes`."""

    candidates: Candidates
    labels: Labels
    votes: Votes | None = None

    @property
    def doc(self) -> Array:
        """Each decision's row in the shard's documents."""
        return self.candidates.doc[self.labels.row]

    @property
    def asked_about(self) -> Array:
        """For each decision, whether a model was handed its candidate and so owes an answer."""
        shard, task = self.candidates.shard, self.candidates.task
        if self.votes is not None or task == "texts":
            return np.full(len(self.labels.row), self.votes is None)
        return (shard.has_given_pairs if task == "pairs" else shard.has_given_spans)[self.doc]


@dataclass(frozen=True, eq=False)
class Chosen:
    """Some `documents` of a batch. For each decision, `written` says whether a table has a row for
    it, and `ruled_out` whether it is confidently `NONE`.
    """

    batch: Batch
    documents: Array
    written: Array
    ruled_out: Array

    def within(self, documents: Array) -> Chosen:
        inside = documents[self.batch.doc]
        return Chosen(self.batch, documents, self.written & inside, self.ruled_out & inside)

    def without(self, decisions: Array) -> Chosen:
        return replace(self, written=self.written & ~decisions)

    @cached_property
    def labelled(self) -> Array:
        """For each decision, whether it is written and names a real label."""
        labels = self.batch.labels
        return self.written & (labels.label >= 0) & (labels.label != labels.hierarchy.none)

    @cached_property
    def unknown(self) -> Array:
        """For each candidate, whether it gets no label here and is not ruled out either."""
        unknown = self.documents[self.batch.candidates.doc]
        unknown[self.batch.labels.row[self.labelled | self.ruled_out]] = False
        return unknown

    def table(self, decisions: Array) -> pl.DataFrame:
        """The key columns, words, `label`, `probability` and `status` of these decisions."""
        labels = self.batch.labels
        rows = np.unique(labels.row[decisions])
        table = labels.take(rows).to_frame(self.batch.candidates.take(rows).worded())
        return table.filter(decisions[np.isin(labels.row, rows)])

    def by_pair(self, decisions: Array) -> pl.DataFrame:
        """For `pairs`, a row a candidate: its `row`, key and words, and lists, likeliest first.

        `head_span` and `tail_span` are the arguments' offsets in the `sentence`.
        """
        candidates, row = self.batch.candidates, self.batch.labels.row[decisions]
        places = candidates.table[row].select(
            pl.concat_list(pl.col(f"{role}_start", f"{role}_end") - pl.col("sentence_start")).alias(
                f"{role}_span"
            )
            for role in ARGUMENTS
        )
        table = self.table(decisions).with_columns(*places, row=row)
        ranked = table.sort("row", -pl.col("probability"), maintain_order=True)
        return ranked.group_by("row", maintain_order=True).agg(
            pl.exclude("label", "probability").first(),
            labels=pl.col("label").drop_nulls(),
            probabilities=pl.col("probability").round(6),
        )

    def by_text(self, decisions: Array) -> pl.DataFrame:
        """For `texts`, a row a document: `doc`, `doc_id`, `text`, and lists, likeliest first."""
        table = self.table(decisions).with_columns(doc=self.batch.doc[decisions])
        by_document = table.sort("doc", -pl.col("probability"), maintain_order=True).group_by(
            "doc", maintain_order=True
        )
        return by_document.agg(
            pl.first("doc_id", "text", "status"),
            labels=pl.col("label").drop_nulls(),
            probabilities="probability",
        )
