"""A WRENCH folder: each example with our label and with every source's vote."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError
from weaklab.core.labels import NONE
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.core.votes import Votes
from weaklab.export.batch import Chosen
from weaklab.export.tagging import OUTSIDE, Tagging, paint, tag_names, without_overlaps
from weaklab.export.writer import FolderWriter, JsonMembers

_FILES = {"train": "train.json", "dev": "valid.json"}


class _Wrench(FolderWriter):
    def begin(self) -> None:
        if "functions" not in self.job.origin:
            raise InputError("WRENCH needs votes, and a model casts none. Use `weaklab label`.")
        self._examples = JsonMembers(self.open(self.path / _FILES[self.part]), b"{}")
        self._sources: list[str] = []

    def weak_labels(self, chosen: Chosen, rows: Array, none: int = -1) -> Array:
        """A class number or -1, for each of these candidates and each source."""
        assert chosen.batch.votes is not None
        votes: Votes = chosen.batch.votes.take(rows)
        self._sources = [source.name for source in votes.sources]
        numbers = np.where(self.job.class_numbers < 0, none, self.job.class_numbers)
        matrix = np.append(numbers, -1)[votes.to_matrix(votes.hierarchy.names)]
        lost = int((matrix[votes.row, votes.source] < 0).sum())
        self.report.left_out["votes that are not for one label"] += lost
        return matrix

    def descriptions(self) -> dict[str, Any]:
        """The folder's other files."""
        raise NotImplementedError

    def finish(self) -> None:
        self._examples.close()
        for name, content in self.descriptions().items() if self.part == "train" else ():
            self.open(self.path / name).write(json.dumps(content, indent=2).encode())


class Classification(_Wrench):
    def begin(self) -> None:
        if self.job.settings.multi_label:
            raise InputError("WRENCH has one label a text, and this project allows several.")
        super().begin()

    def write(self, chosen: Chosen) -> None:
        texts = self.labelled_texts(chosen)
        numbers = {name: number for number, name in enumerate(self.job.classes)}
        matrix = self.weak_labels(chosen, texts["doc"].to_numpy())
        rows = texts.select("doc_id", "text", "labels").iter_rows()
        for (id, text, (label,)), votes in zip(rows, matrix, strict=True):
            example = {"label": numbers[label], "weak_labels": votes.tolist()}
            self._examples.add({"data": {"text": text}, **example}, id)

    def descriptions(self) -> dict[str, Any]:
        return {"label.json": dict(enumerate(self.job.classes)), "lf.json": self._sources}


class Relations(_Wrench):
    """An example a pair, with its likeliest relation. `NONE` is the last class."""

    def write(self, chosen: Chosen) -> None:
        pairs = self.decided_pairs(chosen)
        lost = int(pairs["labels"].list.len().sum()) - len(pairs)
        self.report.rows -= lost
        self.report.left_out["further relations of a pair"] += lost
        numbers = {name: number for number, name in enumerate([*self.job.classes, NONE])}
        matrix = self.weak_labels(chosen, pairs["row"].to_numpy(), numbers[NONE])
        data = pairs.select(
            text="sentence", entity1="head", entity2="tail", span1="head_span", span2="tail_span"
        )
        ids = pairs.select(pl.concat_str(KEY_COLUMNS["pairs"], separator=":")).to_series()
        for id, fields, labels, votes in zip(
            ids, data.to_dicts(), pairs["labels"].to_list(), matrix.tolist(), strict=True
        ):
            self._examples.add(
                {"data": fields, "label": numbers[labels[0]], "weak_labels": votes}, id
            )

    def descriptions(self) -> dict[str, Any]:
        return {"label.json": dict(enumerate([*self.job.classes, NONE])), "lf.json": self._sources}


class SequenceTagging(_Wrench):
    """An example a sentence. Among the weak labels, O is WRENCH's way to abstain."""

    def write(self, chosen: Chosen) -> None:
        tagging = Tagging(chosen, self.job)
        is_decided, words = tagging.decided_sentences(), tagging.words.to_list()
        names, weak = np.array(tag_names(self.job.classes), object), self._weak_tags(tagging)
        sentences = tagging.sentences.filter(is_decided).select("id", "first", "stop")
        for id, first, stop in sentences.iter_rows():
            example = {
                "data": {"text": words[first:stop], "len": stop - first},
                "label": names[tagging.tags[first:stop]].tolist(),
                "weak_labels": names[weak[first:stop]].tolist(),
            }
            self._examples.add(example, id)

    def _weak_tags(self, tagging: Tagging) -> Array:
        chosen = tagging.chosen
        rows = np.flatnonzero(chosen.documents[chosen.batch.candidates.doc])
        matrix, (first, stop) = self.weak_labels(chosen, rows), tagging.token_range(rows)
        tags = np.full((len(tagging.start), matrix.shape[1]), OUTSIDE, np.int32)
        for column, label in zip(tags.T, matrix.T, strict=True):
            voted = np.flatnonzero(label >= 0)
            kept = voted[without_overlaps(first[voted], stop[voted], np.ones(len(voted)))]
            self.report.left_out["votes that overlap their source's own"] += len(voted) - len(kept)
            paint(column, first[kept], stop[kept], label[kept])
            column[tagging.opens & (column > OUTSIDE) & (column % 2 == 0)] -= 1  # I becomes B
        return tags

    def descriptions(self) -> dict[str, Any]:
        sources = {"num_lf": len(self._sources), "lf": self._sources}
        return {"meta.json": {"entity_types": self.job.classes, **sources}}
