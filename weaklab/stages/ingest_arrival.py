"""Sorting incoming records into new, replacing and known ones, and collecting their gold."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from weaklab.core.cells import label_names
from weaklab.core.collector import without_collection
from weaklab.core.errors import InputError
from weaklab.core.tasks import SPLITS
from weaklab.corpus.checks import is_guess
from weaklab.corpus.records import Record
from weaklab.stages.stored import gold_schema
from weaklab.stages.workspace import Workspace

_SPLIT_NAMES = {name: name for name in SPLITS} | {"training": "train", "testing": "test"}
_SPLIT_NAMES |= dict.fromkeys(["val", "valid", "validation", "development"], "dev")
_TELLING_FIELD = re.compile(r'"(?:split|labels?)":', re.IGNORECASE)
_RECORDS_A_BATCH = 500

_GoldRow = tuple[str | int | bool | None, ...]  # as `gold_schema` has it


class Arrival:
    def __init__(
        self, workspace: Workspace, index: pl.DataFrame, split: str | None, replace: bool
    ) -> None:
        self._index = index.select("id", "content", "shard").sort("id")
        self._split, self._replace = split, replace
        self._settings, self._shards = workspace.settings, workspace.manifest.shards
        self._damaged = [
            replace and not workspace.store.blobs.is_intact(entry.files["documents"])
            for entry in self._shards
        ]
        self._gold = [pl.DataFrame(schema=gold_schema(self._settings.task))]
        self.counts: Counter[str] = Counter()
        self.replaced: set[str] = set()
        self.guesses = 0

    def gold(self) -> pl.DataFrame:
        return pl.concat(self._gold, rechunk=True)

    def sift(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records that must be written, each with its split."""
        records = iter(records)
        while True:
            with without_collection():
                batch = list(islice(records, _RECORDS_A_BATCH))
                fresh = self._sifted(batch)
            if not batch:
                return
            yield from fresh

    def _sifted(self, batch: list[Record]) -> list[Record]:
        known, fresh, gold = self._known(batch), [], list[_GoldRow]()
        for record in batch:
            record.for_task(self._settings.task)
            own_split = self._take_fields(record) if _TELLING_FIELD.search(record.meta) else None
            if record.gold or record.pair_gold or record.is_gold_complete:
                gold += self._gold_rows(record)
            split = self._split or own_split
            if record.id not in known:
                record.split, fate = split or "train", "added"
            else:
                fate = self._fate(record, split, *known[record.id])
            self.counts[fate] += 1
            if fate != "unchanged":
                fresh.append(record)
        if gold:
            self._gold.append(pl.DataFrame(gold, self._gold[0].schema, orient="row"))
        return fresh

    def _known(self, batch: list[Record]) -> dict[str, tuple[str, int]]:
        """The content and the shard of stored documents, among them those with these ids."""
        if self._index.is_empty():
            return {}
        ids = pl.Series([record.id for record in batch], dtype=pl.String)
        nearest = self._index["id"].search_sorted(ids).clip(0, len(self._index) - 1)
        return {id: (content, shard) for id, content, shard in self._index[nearest].iter_rows()}

    def _fate(self, record: Record, split: str | None, content: str, shard: int) -> str:
        present = self._shards[shard].split
        record.split = split or present
        if content == record.digest() and record.split == present and not self._damaged[shard]:
            return "unchanged"
        if not self._replace:
            how = "with other content" if record.split == present else f"in the {present} split"
            raise InputError(
                f"{record.where}: the project has a document {record.id!r} already, {how}. "
                "Use --replace to change it, or give this one another id."
            )
        self.replaced.add(record.id)
        return "replaced"

    def _take_fields(self, record: Record) -> str | None:
        """Take a text's gold out of its fields, where functions would see it. Returns its split."""
        fields, split = json.loads(record.meta), None
        if self._settings.task == "texts" and is_guess(fields):
            record.guessed.add((0, len(record.text)))
        for name in list(fields):
            if name.casefold() == "split":
                split = _SPLIT_NAMES.get(str(fields[name]).strip().lower())
            elif name.casefold() in ("label", "labels") and self._settings.task == "texts":
                record.gold += [(0, len(record.text), x) for x in label_names(fields.pop(name))]
                record.set_meta(fields)
        return split

    def _gold_rows(self, record: Record) -> list[_GoldRow]:
        resolve, where = self._settings.hierarchy.resolve, f"{record.where} has the gold label"
        is_complete = record.is_gold_complete
        gold = record.pair_gold if self._settings.task == "pairs" else record.gold
        rows: list[_GoldRow] = [
            (record.id, *row[:-1], resolve(row[-1], where), is_complete)
            for row in gold
            if row[:-1] not in record.guessed
        ]
        self.guesses += len(gold) - len(rows)
        return rows or [(record.id, None, None, None, True)] * is_complete
