"""Adding, replacing and removing documents. The store changes all at once, or not at all."""

from __future__ import annotations

import logging
from collections.abc import Iterable

import polars as pl

from weaklab.core.digests import text_digest
from weaklab.core.errors import InputError
from weaklab.core.pairs import COVER
from weaklab.core.progress import track
from weaklab.core.settings import shard_characters
from weaklab.core.tasks import check_split
from weaklab.core.wording import counted
from weaklab.corpus.pipelines import load_pipeline
from weaklab.corpus.readers import distinct_records, in_shards
from weaklab.corpus.records import Record, documents_frame
from weaklab.stages.gold import merge_gold
from weaklab.stages.index import index_of, read_index
from weaklab.stages.ingest_arrival import Arrival
from weaklab.stages.reports import Ingested
from weaklab.stages.stored import StoredShard, gold_schema
from weaklab.stages.tokenise import ensure_tokens
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import ShardEntry

logger = logging.getLogger("weaklab")


def ingest(
    workspace: Workspace, records: Iterable[Record], split: str | None, replace: bool
) -> Ingested:
    check_split(split)
    with workspace.store.writing():
        index = read_index(workspace)
        arrival = Arrival(workspace, index, split, replace)
        fresh = arrival.sift(distinct_records(records))
        size = shard_characters(workspace.settings.pipeline)
        added = [_write_shard(workspace, part) for part in track(in_shards(fresh, size), "Reading")]
        if not arrival.counts:
            raise InputError("The input holds no documents. Check that it is the right file.")
        if added and workspace.scheduler is None:
            load_pipeline(workspace.settings.pipeline)  # fail now, while nothing has changed
        change, gold = _Change(workspace), arrival.gold()
        change.take_out(index, arrival.replaced)
        change.put_in(added)
        change.add_gold(gold)
        change.commit()
        ensure_tokens(workspace)
    if arrival.guesses:
        logger.warning(
            "Not taken for gold: %s with the status voted or context. "
            "Set the status of those that you have checked to gold.",
            counted(arrival.guesses, "label"),
        )
    return Ingested(**arrival.counts, gold=gold["label"].count())


def remove(workspace: Workspace, ids: list[str]) -> int:
    with workspace.store.writing():
        index = read_index(workspace)
        if absent := sorted(set(ids) - set(index["id"])):
            raise InputError(f"There is no document {absent[0]!r}, so nothing was removed.")
        change = _Change(workspace)
        change.take_out(index, set(ids))
        change.commit()
        ensure_tokens(workspace)
    return len(set(ids))


def _write_shard(workspace: Workspace, records: list[Record]) -> StoredShard:
    (stored,) = workspace.stored([ShardEntry(split=records[0].split)])
    write_documents(stored, documents_frame(records), index_of(records))
    return stored


def write_documents(stored: StoredShard, documents: pl.DataFrame, index: pl.DataFrame) -> None:
    stored.write("documents", documents)
    stored.write("index", index)
    stored.entry.counts["characters"] = int(index["length"].sum())
    stored.entry.counts["given"] = len(documents) - documents["spans"].null_count()


class _Change:
    """The next list of shards, built beside the manifest."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._shards = workspace, workspace.stored()
        digests = {"cast_on": pl.String, "was": pl.String}
        self._gold = [pl.DataFrame(schema=gold_schema(workspace.settings.task) | digests)]
        self._retired: list[pl.DataFrame] = []

    def take_out(self, index: pl.DataFrame, ids: set[str]) -> None:
        leaving = index.filter(pl.col("id").is_in(pl.Series(list(ids), dtype=pl.String).implode()))
        for (number,), part in leaving.partition_by("shard", as_dict=True).items():
            old, is_leaving = self._shards[number].fresh(), pl.first().is_in(part["id"].implode())
            stays = old.read("index").filter(~is_leaving)
            is_readable = len(stays) > 0 or old.blobs.is_intact(old.entry.files["documents"])
            gold = old.gold_table().join(part.select(doc_id="id", was="text"), "doc_id")
            self._gold.append(_with_span_digests(gold, old if is_readable else None))
            if is_readable:
                self._retire_table_votes(old, is_leaving)
            (new,) = self._workspace.stored([ShardEntry(split=old.entry.split)])
            if len(stays):
                write_documents(new, old.shard.documents.filter(~is_leaving), stays)
                merge_gold(new, old.gold_table().filter(~is_leaving))
            self._shards[number] = new
        self._shards = [stored for stored in self._shards if stored.entry.files]

    def _retire_table_votes(self, old: StoredShard, is_leaving: pl.Expr) -> None:
        functions = old.function_set["functions"] if old.function_set else {}
        tables = [name for name, about in functions.items() if "sources" in about]
        if not tables or "candidates" not in old.entry.files:
            return
        votes = old.cast().votes.filter(pl.col("function").is_in(tables))
        keys = old.candidates.keys.with_columns(cast_on=old.candidates.field("text"))[votes["row"]]
        votes = keys.hstack(votes.select("source", "label")).filter(is_leaving)
        digests = pl.Series(list(map(text_digest, votes["cast_on"])), dtype=pl.String)
        texts = old.read("index").select(doc_id="id", cast_in="text")
        self._retired.append(votes.with_columns(cast_on=digests).join(texts, "doc_id"))

    def put_in(self, added: list[StoredShard]) -> None:
        """A replaced document keeps the gold of every span whose text is as it was."""
        carried, kept = pl.concat(self._gold, how="diagonal"), 0
        for stored in added if len(carried) else []:
            rows = carried.join(stored.read("index").select(doc_id="id", now="text"), "doc_id")
            same_text = rows["was"] == rows["now"]
            holds = same_text
            if stored.settings.task != "texts":
                now = _with_span_digests(rows, stored.fresh())["cast_on"]
                holds = same_text | (now == rows["cast_on"]).fill_null(False)
            rows = rows.with_columns(pl.col("complete") & same_text).filter(holds)
            merge_gold(stored, rows)
            kept += rows["label"].count()
        if lost := carried["label"].count() - kept:
            logger.warning("%s gold labels were dropped, since their text changed.", f"{lost:,}")
        self._shards += added

    def add_gold(self, gold: pl.DataFrame) -> None:
        if gold.is_empty():
            return
        homes = pl.concat(
            stored.read("index", ["id"]).select(doc_id="id", shard=pl.lit(number))
            for number, stored in enumerate(self._shards)
        )
        for (number,), rows in (
            gold.join(homes, "doc_id").partition_by("shard", as_dict=True).items()
        ):
            merge_gold(self._shards[number], rows)

    def commit(self) -> None:
        manifest, blobs = self._workspace.manifest, self._workspace.store.blobs
        if any(map(len, self._retired)):
            earlier = (
                [blobs.read_table(manifest.files["retired"])] if "retired" in manifest.files else []
            )
            retired = pl.concat([*earlier, *self._retired], how="diagonal").unique(
                maintain_order=True
            )
            manifest.record("retired", blobs.write_table("retired", retired))
        manifest.shards = [stored.entry for stored in self._shards]
        self._workspace.store.commit()


def _with_span_digests(gold: pl.DataFrame, stored: StoredShard | None) -> pl.DataFrame:
    documents = stored.shard.documents if stored and len(gold) else None
    texts = dict(documents.select("id", "text").iter_rows()) if documents is not None else {}
    spans = gold if "start" in gold.columns else gold.with_columns(**COVER)
    digests = [
        text_digest(texts[doc_id][start:end]) if doc_id in texts and start is not None else None
        for doc_id, start, end in spans.select("doc_id", "start", "end").iter_rows()
    ]
    return gold.with_columns(cast_on=pl.Series(digests, dtype=pl.String))
