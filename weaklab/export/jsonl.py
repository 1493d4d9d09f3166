"""A JSON object a document, in the form that `ingest` reads."""

from __future__ import annotations

import json
from collections.abc import Collection

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.pairs import Pairs
from weaklab.export.batch import Chosen
from weaklab.export.writer import Writer

# JSON allows these as they are, but Python's `splitlines` and many editors end a line at them.
_LINE_BREAKS = {character: json.dumps(character)[1:-1] for character in "\x85\u2028\u2029"}


def write_objects(writer: Writer, objects: pl.Series) -> None:
    writer.write_lines(objects.str.replace_many(_LINE_BREAKS))


class _Jsonl(Writer):
    def write_documents(self, chosen: Chosen, rows: Array, ours: pl.DataFrame) -> None:
        """`id`, `text`, the tokens and fields that these documents brought, and `ours`."""
        documents = chosen.batch.candidates.shard.documents[rows]
        offsets = pl.struct(pl.element().struct.field("start", "end"))
        members = documents.select(
            _members(pl.struct("id", "text")),
            pl.when(pl.col("tokens").is_not_null())
            .then(_members(pl.struct(pl.col("tokens").list.eval(offsets))))
            .alias("tokens"),
            meta=self._other_fields(documents["meta"], ours.columns),
            ours=ours.select(_members(pl.struct(pl.all()))).to_series(),
        )
        line = pl.lit("{") + pl.concat_str(pl.all(), separator=",", ignore_nulls=True) + "}"
        write_objects(self, members.select(line).to_series())

    def _other_fields(self, meta: pl.Series, taken: Collection[str]) -> pl.Series:
        clashing = meta.str.contains(f'(?i)"(?:{"|".join(taken)})":').arg_true()
        fields = [json.loads(text) for text in meta.gather(clashing)]
        kept = [{name: f[name] for name in f if name.casefold() not in taken} for f in fields]
        lost = sum(map(len, fields)) - sum(map(len, kept))
        self.report.left_out[f"input fields called {' or '.join(taken)}"] += lost
        if kept:
            meta = meta.clone().scatter(clashing, list(map(json.dumps, kept)))
        return meta.str.strip_prefix("{").str.strip_suffix("}").replace("", None)


def _members(record: pl.Expr) -> pl.Expr:
    return record.struct.json_encode().str.strip_prefix("{").str.strip_suffix("}")


class MentionsJsonl(_Jsonl):
    """An unknown candidate is a span with a null label, so that it is not taken for O."""

    def write(self, chosen: Chosen) -> None:
        batch, row = chosen.batch, chosen.batch.labels.row
        stands_in = chosen.unknown[row] & (np.diff(row, prepend=-1) > 0)
        listed = chosen.written | stands_in
        spans = chosen.table(listed).drop("doc_id")
        spans = spans.with_columns(
            pl.when(pl.Series(chosen.written[listed])).then("label"),
            pl.col("probability").round(6),
        )
        if (types := batch.candidates.table["type"]).count():
            spans = spans.with_columns(types.gather(row[listed]))
        rows = np.flatnonzero(chosen.documents)
        ours = pl.DataFrame({"spans": _by_document(spans, batch.doc[listed], rows)})
        self.write_documents(chosen, rows, ours)
        self.report.rows += int(chosen.written.sum())


class PairsJsonl(_Jsonl):
    """Every pair is listed, with lists of labels and probabilities. An unknown one has none."""

    def write(self, chosen: Chosen) -> None:
        pairs = chosen.batch.candidates
        assert isinstance(pairs, Pairs)
        mentions, rows = pairs.mentions, np.flatnonzero(chosen.documents)
        spans = mentions.worded().drop("doc_id").with_columns(mentions.types)
        first = np.searchsorted(mentions.doc, pairs.doc)
        places = pl.DataFrame({"head": pairs.head_row - first, "tail": pairs.tail_row - first})
        known = self.decided_pairs(chosen).select(
            "row", "status", label="labels", probability="probabilities"
        )
        listed = places.with_row_index("row").join(known, "row", "left", maintain_order="left")
        listed = listed.select("head", "tail", "label", "probability", "status")
        ours = {
            "spans": _by_document(spans, mentions.doc, rows),
            "pairs": _by_document(listed, pairs.doc, rows),
        }
        self.write_documents(chosen, rows, pl.DataFrame(ours))


def _by_document(items: pl.DataFrame, doc: Array, wanted: Array) -> pl.Series:
    """A list of the items of each wanted document."""
    lists = pl.DataFrame({"doc": doc, "items": items.to_struct()}).group_by("doc").agg("items")
    joined = pl.DataFrame({"doc": wanted}).join(lists, "doc", "left", maintain_order="left")
    return joined.select(pl.col("items").fill_null([])).to_series()


class TextsJsonl(_Jsonl):
    """Where the project allows several labels, `label` and `probability` are lists."""

    def write(self, chosen: Chosen) -> None:
        texts = chosen.by_text(chosen.written)
        label, probability = pl.col("labels"), pl.col("probabilities")
        probability = probability.list.head(label.list.len()).list.eval(pl.element().round(6))
        if not self.job.settings.multi_label:
            label, probability = label.list.first(), pl.col("probabilities").list.first().round(6)
        ours = texts.select(label=label, probability=probability, status="status")
        self.write_documents(chosen, texts["doc"].to_numpy(), ours)
        self.report.rows += int(chosen.written.sum())
