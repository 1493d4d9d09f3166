"""Choosing candidates for a person to label, and keeping the answers as gold.

Gold for fitting and gold for testing never share a document: the first comes from the train and
dev splits, and the second from the test split.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from weaklab.analysis.agreement import Agreement
from weaklab.core.arrays import Array, factorise
from weaklab.core.errors import InputError, require_number
from weaklab.core.labels import NONE, parse_vote
from weaklab.core.tasks import place_columns
from weaklab.core.wording import counted
from weaklab.stages.apply import require_votes
from weaklab.stages.excerpt import excerpt
from weaklab.stages.fit import require_labels
from weaklab.stages.gold import merge_gold, require_known_gold, write_gold
from weaklab.stages.index import read_index
from weaklab.stages.ingest import write_documents
from weaklab.stages.passages import in_context, marked_spans
from weaklab.stages.sights import Shortlist, Sight
from weaklab.stages.stored import StoredShard, gold_schema
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import ShardEntry

KINDS = ("informative", "random")
_CONTEXT = 600
_LARGEST_TEST_SHARE = 0.2
_OFFERED_LABELS = 5
_POOL = 4  # times as many candidates as are asked for, from which a varied few are chosen
_RANKS = 50

Item = dict[str, Any]


def review_items(workspace: Workspace, kind: str, n: int) -> tuple[list[Item], list[str]]:
    """Candidates without gold, in context, and notes on how they were chosen."""
    if kind not in KINDS:
        raise InputError(f'A review is "informative" or "random", not {kind!r}.')
    require_number("n", n, 1, whole=True)
    require_votes(workspace)
    require_known_gold(workspace)
    return _informative(workspace, n) if kind == "informative" else _random(workspace, n)


def _open_rows(stored: StoredShard) -> Array:
    return np.setdiff1d(np.arange(len(stored.candidates)), stored.gold(stored.gold_table()).row)


def _informative(workspace: Workspace, n: int) -> tuple[list[Item], list[str]]:
    is_fitted, pool = "fit" in workspace.manifest.notes, Shortlist(n * _POOL)
    if is_fitted:
        require_labels(workspace)
    for stored in (s.fresh() for s in workspace.stored() if s.entry.split != "test"):
        sight, rows = Sight(stored, stored if is_fitted else None), _open_rows(stored)
        worth, text = _worth(sight)
        rows = rows[np.argsort(-worth[rows], kind="stable")]
        rows = rows[np.unique(text[rows], return_index=True)[1]]
        pool.offer(rows, partial(_with_advice, sight), np.round(worth[rows] * _RANKS))
    # The labels take turns, so that one hard label does not fill the hour.
    turns, queue, seen = Counter[Any](), [], set()
    for item in pool.records:
        if item["text"] not in seen:
            seen.add(item["text"])
            leader = next(iter(item["likely"]), None)
            queue.append((turns[leader], item))
            turns[leader] += 1
    items = [item for _, item in sorted(queue, key=lambda pair: pair[0])[:n]]
    return items, ["The most doubtful candidates. Your answers teach the next fit."]


def _worth(sight: Sight) -> tuple[Array, Array]:
    """What an answer would teach, and each candidate's text by number.

    Doubt counts most where functions vote, and above all disagree, since the answer then says
    whom to trust; and where the same text comes up often.
    """
    votes, doubt = sight.votes, np.ones(len(sight.votes))
    if sight.labelled is not None:
        doubt[sight.decided.row] = 1 - sight.decisions["probability"].to_numpy()
    _, conflicts = Agreement(votes.hierarchy).overlaps_and_conflicts(votes)
    text, _ = factorise(sight.candidates.field("text"))
    stake = (1 + votes.voted + votes.where(conflicts).voted) * np.bincount(text)[text] ** 0.25
    return doubt * stake, text


def _with_advice(sight: Sight, rows: Array) -> list[Item]:
    """`likely` has the labels to offer first, each with its probability if there is one."""
    items, names = in_context(sight.candidates, rows, _CONTEXT), sight.votes.hierarchy.names
    marginals = None if sight.labelled is None else sight.labelled.labels().marginals[rows]
    leaves = set(sight.votes.hierarchy.leaves)
    for number, (item, known) in enumerate(zip(items, sight.describe(rows), strict=True)):
        item["votes"], likely = known["votes"], {}
        if marginals is not None:
            chances = marginals[[number]].toarray()[0].astype(float)
            best = [n for n in np.argsort(-chances, kind="stable") if n in leaves and chances[n]]
            likely = {names[n]: chances[n] for n in best[:_OFFERED_LABELS]}
        else:
            parsed = [parse_vote(vote) for vote in known["votes"].values()]
            likely = {n: None for kind, ns in parsed for n in ns if kind != "not" and n in names}
        item["likely"] = likely
    return items


def _random(workspace: Workspace, n: int) -> tuple[list[Item], list[str]]:
    """Neither votes nor labels come along, so that they cannot sway the answers."""
    drawn, documents = _draw_from_test(workspace, n)
    notes = ["A random sample of the test split. Your answers are only ever scored against."]
    room = math.ceil(_LARGEST_TEST_SHARE * workspace.manifest.total("documents")) - documents
    if drawn.offered < n and (moved := _set_aside(workspace, min(n, room))):
        require_votes(workspace)
        drawn, _ = _draw_from_test(workspace, n)
        notes.append(f"{counted(moved, 'document')}, drawn at random, left the train split for it.")
    return drawn.records, notes


def _draw_from_test(workspace: Workspace, n: int) -> tuple[Shortlist, int]:
    """The draw, and the number of test documents that still have a candidate without gold."""
    drawn, documents = Shortlist(n), 0
    for stored in (s.fresh() for s in workspace.stored() if s.entry.split == "test"):
        rows = _open_rows(stored)
        drawn.offer(rows, partial(in_context, stored.candidates, reach=_CONTEXT))
        documents += len(np.unique(stored.candidates.doc[rows]))
    return drawn, documents


def _set_aside(workspace: Workspace, most: int) -> int:
    """Move random train documents without gold to the test split, once, before any is shown.

    The documents that stay keep their tokens, votes and vectors.
    """
    with workspace.store.writing():
        shards, index = workspace.stored(), read_index(workspace)
        train = [number for number, stored in enumerate(shards) if stored.entry.split == "train"]
        index = index.filter(pl.col("shard").is_in(train))
        with_gold = pl.concat([stored.gold_table()["doc_id"] for stored in shards])
        free = index.filter(~pl.col("id").is_in(with_gold.implode()))
        chosen = free.sample(max(min(most, len(free), len(index) - 1), 0), seed=0)
        if chosen.is_empty():
            return 0
        documents, entries = [], [stored.entry for stored in shards]
        for number in chosen["shard"].unique().sort():
            stored = shards[number].fresh()
            leaves = stored.shard.documents["id"].is_in(chosen["id"].implode()).to_numpy()
            documents.append(stored.shard.documents.filter(leaves))
            entries[number] = ShardEntry() if leaves.all() else excerpt(stored, ~leaves).entry
        moved = pl.concat(documents).with_columns(split=pl.lit("test"))
        (new,) = workspace.stored([ShardEntry(split="test")])
        rows = moved.select("id").join(chosen.drop("shard"), "id", maintain_order="left")
        write_documents(new, moved, rows)
        workspace.manifest.shards = [entry for entry in [*entries, new.entry] if entry.files]
    return len(chosen)


def record_answer(workspace: Workspace, kind: str, item: Item, labels: Sequence[str]) -> list[str]:
    """Make these labels the item's gold; with none, take its gold back. Returns them as spelt."""
    settings, doc_id = workspace.settings, item["doc_id"]
    labels = [settings.hierarchy.resolve(label, "The answer is") for label in labels]
    if len(labels) > 1 and (NONE in labels or not settings.allows_several):
        raise InputError(f"{' and '.join(labels)} cannot both be one candidate's gold.")
    with workspace.store.writing():
        place = read_index(workspace).filter(pl.col("id") == doc_id)
        stored = workspace.stored()[place["shard"][0]] if len(place) else None
        if stored is None or (stored.entry.split == "test") != (kind == "random"):
            raise InputError(f"{doc_id!r} has left its split. Start a new review.")
        spans = marked_spans(item).values()
        offsets = [edge for span in spans for edge in span] or [0, place["length"][0]]
        text = stored.read("documents", ["id", "text"]).filter(pl.col("id") == doc_id)["text"][0]
        if not text[min(offsets) : max(offsets)].startswith(item["text"].removesuffix("…")):
            raise InputError(f"The text of {doc_id!r} has changed. Start a new review.")
        answers = [(doc_id, *offsets, label, False) for label in labels or [NONE]]
        rows = pl.DataFrame(answers, gold_schema(settings.task), orient="row")
        if labels:
            merge_gold(stored, rows)
        else:
            key = ["doc_id", *place_columns(settings.task)]
            write_gold(stored, stored.gold_table().join(rows, key, "anti"))
        workspace.manifest.shards[place["shard"][0]] = stored.entry
    return labels
