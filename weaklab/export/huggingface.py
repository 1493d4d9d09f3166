"""A folder of Parquet files for `datasets.load_dataset`, with the label names in their schema."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from weaklab.core.labels import NONE
from weaklab.core.tasks import WORD_COLUMNS
from weaklab.export.batch import Chosen
from weaklab.export.tagging import UNKNOWN, Tagging, tag_names
from weaklab.export.writer import FolderWriter

_IGNORED = -100  # the tag that PyTorch's losses skip
_SPLITS = {"train": "train", "dev": "validation"}

# A column's type, for Arrow and for `datasets`.
Column = tuple[pa.DataType, dict[str, Any]]
_STRING: Column = pa.string(), {"_type": "Value", "dtype": "string"}


def _class_label(names: list[str]) -> Column:
    return pa.int64(), {"_type": "ClassLabel", "names": names}


def _list_of(column: Column) -> Column:
    return pa.list_(column[0]), {"_type": "Sequence", "feature": column[1]}


class _Dataset(FolderWriter):
    def columns(self) -> dict[str, Column]:
        raise NotImplementedError

    def rows(self, chosen: Chosen) -> pl.DataFrame:
        raise NotImplementedError

    def begin(self) -> None:
        columns = self.columns()
        about = {"info": {"features": {name: column[1] for name, column in columns.items()}}}
        self._schema = pa.schema(
            {name: column[0] for name, column in columns.items()},
            {"huggingface": json.dumps(about)},
        )
        file = self.open(self.path / f"{_SPLITS[self.part]}.parquet")
        self._writer = self.job.open_files.enter_context(pq.ParquetWriter(file, self._schema))

    def write(self, chosen: Chosen) -> None:
        if len(rows := self.rows(chosen)):
            self._writer.write_table(rows.select(self._schema.names).to_arrow().cast(self._schema))


class DecidedSentences(_Dataset):
    """A row a sentence. Stock training scripts fail on a tag that has no name."""

    def columns(self) -> dict[str, Column]:
        tags = _class_label(tag_names(self.job.classes))
        return {"id": _STRING, "tokens": _list_of(_STRING), "ner_tags": _list_of(tags)}

    def wanted(self, tagging: Tagging) -> np.ndarray:
        return tagging.decided_sentences()

    def rows(self, chosen: Chosen) -> pl.DataFrame:
        tagging = Tagging(chosen, self.job)
        tags = np.where(tagging.tags == UNKNOWN, _IGNORED, tagging.tags)
        tokens = {"sentence": tagging.sentence, "tokens": tagging.words, "ner_tags": tags}
        sentences = pl.DataFrame(tokens).group_by("sentence", maintain_order=True).agg(pl.all())
        return sentences.with_columns(tagging.sentences["id"]).filter(self.wanted(tagging))


class AllSentences(DecidedSentences):
    """An unknown token has the tag that the loss skips."""

    def wanted(self, tagging: Tagging) -> np.ndarray:
        tagging.count(tagging.flat)
        return np.ones(len(tagging.sentences), bool)


def _numbered(classes: list[str]) -> pl.Expr:
    return pl.col("labels").list.eval(pl.element().cast(pl.Enum(classes)).to_physical())


class Relations(_Dataset):
    """A row a pair, with offsets in its sentence. One without a relation has an empty list."""

    def columns(self) -> dict[str, Column]:
        span = _list_of((pa.int64(), {"_type": "Value", "dtype": "int64"}))
        words = dict.fromkeys(["doc_id", *WORD_COLUMNS["pairs"]], _STRING)
        labels = _list_of(_class_label(self.job.classes))
        return words | {"head_span": span, "tail_span": span, "labels": labels}

    def rows(self, chosen: Chosen) -> pl.DataFrame:
        real = pl.col("labels").list.filter(pl.element() != NONE)
        return (
            self.decided_pairs(chosen).with_columns(real).with_columns(_numbered(self.job.classes))
        )


class Texts(_Dataset):
    def columns(self) -> dict[str, Column]:
        label = _class_label(self.job.classes)
        target = {"labels": _list_of(label)} if self.job.settings.multi_label else {"label": label}
        return {"id": _STRING, "text": _STRING, **target}

    def rows(self, chosen: Chosen) -> pl.DataFrame:
        numbers = _numbered(self.job.classes)
        texts = self.labelled_texts(chosen)
        return texts.select("text", id="doc_id", labels=numbers, label=numbers.list.first())
