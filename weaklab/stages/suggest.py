"""New labeling functions, mined from the fitted labels and from what has no vote yet."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy.sparse import vstack

from weaklab.analysis.cue_labels import Evidence
from weaklab.analysis.cues import cue_function, find_cues, function_name
from weaklab.analysis.mining import Proposal, propose
from weaklab.apply.source_text import built_in_call
from weaklab.core.arrays import Array, factorise
from weaklab.core.candidates import Candidates
from weaklab.core.errors import require_number
from weaklab.core.labels import NONE
from weaklab.core.results import GOLD
from weaklab.core.settings import shard_characters
from weaklab.features.encoder import Encoder, load_encoder
from weaklab.models.inputs import unit
from weaklab.stages.encode import ensure_vectors
from weaklab.stages.excerpt import spread
from weaklab.stages.fit import require_labels
from weaklab.stages.passages import BRIEF, in_context
from weaklab.stages.sampling import learning_shards
from weaklab.stages.stored import StoredShard
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["function", "label", "kind", "cues", "votes", "new", "precision", "gain", "examples"]
_CHARACTERS = 10_000_000
_EXAMPLES = 3


def suggest(workspace: Workspace, n: int, label: str | None) -> pd.DataFrame:
    """One row a function, with its `code`. `attrs` has the `task`."""
    import pandas as pd

    require_number("n", n, 0, whole=True)
    task, hierarchy = workspace.settings.task, workspace.settings.hierarchy
    within = label and hierarchy.resolve(label, "Suggestions are asked for")
    taken = set(require_labels(workspace).functions)
    most = _CHARACTERS // shard_characters(workspace.settings.pipeline)
    ensure_vectors(workspace)
    encoder = load_encoder(workspace.settings.encoder)
    parts, evidence = _read(spread(learning_shards(workspace), most), encoder)
    records = []
    for proposal in propose(evidence, encoder, n, within):
        name = _free_name(function_name(task, proposal.kind, proposal.label), taken)
        function = cue_function(task, proposal.kind, proposal.cues, proposal.label, name)
        records.append(
            (
                *(name, proposal.label, proposal.kind, proposal.cues),
                *(len(proposal.rows), len(proposal.new_rows), proposal.precision, proposal.gain),
                list(_examples(proposal, parts, evidence.text)),
                f"{name} = {built_in_call(function, name)}",
            )
        )
    table = pd.DataFrame(records, columns=[*COLUMNS, "code"])
    notes = [
        f"Mined from {len(evidence.text):,} candidates outside the test split. Precision is "
        "estimated from the fitted labels and their names, so read the examples first."
    ]
    advice = "No cue points to one label often enough. More text or more votes would help."
    table.attrs = {"task": task, "notes": notes if records else [advice]}
    return table


def _read(shards: list[StoredShard], encoder: Encoder | None) -> tuple[list[Candidates], Evidence]:
    """Spans that lost to a rival are left out: the pieces of a name say nothing about types."""
    parts: list[Candidates] = []
    cues, marginals, is_voted, vectors = [], [], [], []
    for stored in (handle.fresh() for handle in shards):
        labels, votes = stored.labels(), stored.votes(with_keys=False)
        is_against = np.array([vote.startswith("not(") for vote in votes.values], bool)
        if stored.settings.task == "pairs":  # a table of facts says NONE wherever it is silent
            is_against |= np.array([vote == NONE for vote in votes.values], bool)
        voted = votes.where(~is_against[votes.value]).voted.copy()
        voted[labels.row[labels.status == GOLD]] = True
        is_kept = np.ones(len(labels), bool)
        if stored.settings.task == "mentions":
            is_kept[labels.row[labels.label == labels.hierarchy.none]] = False
        rows, before = np.flatnonzero(is_kept), sum(map(len, parts))
        parts.append(stored.candidates.take(rows))
        cues.append(find_cues(parts[-1]).with_columns(pl.col("row") + before))
        marginals.append(labels.marginals[rows])
        is_voted.append(voted[rows])
        vectors.append(stored.vectors()[rows])
    text, _ = factorise(pl.concat(part.field("text") for part in parts))
    columns = pl.concat(cues), vstack(marginals, format="csr"), np.concatenate(is_voted), text
    return parts, Evidence(
        shards[0].settings.hierarchy, *columns, _directions(np.concatenate(vectors), encoder)
    )


def _directions(vectors: Array, encoder: Encoder | None) -> Array:
    """Each candidate's own vector and its context's, as one direction away from the usual."""
    if encoder is None or not len(vectors):
        return vectors
    parts = np.split(vectors, vectors.shape[1] // encoder.width, axis=1)
    return sum(unit(part - part.mean(axis=0, dtype=np.float32)) for part in parts)  # type: ignore[return-value]


def _free_name(name: str, taken: set[str]) -> str:
    free = next(n for n in (f"{name}_{k}" if k > 1 else name for k in count(1)) if n not in taken)
    taken.add(free)
    return free


def _examples(proposal: Proposal, parts: list[Candidates], text: Array) -> Iterator[dict[str, Any]]:
    """Some of the candidates that it would be the first to vote on, each with another text."""
    rows = proposal.new_rows[np.unique(text[proposal.new_rows], return_index=True)[1]]
    ends = np.cumsum(list(map(len, parts)))
    for row in np.random.default_rng(0).permutation(rows)[:_EXAMPLES]:
        number = np.searchsorted(ends, row, side="right")
        own_row = row - ends[number] + len(parts[number])
        yield from in_context(parts[number], np.array([own_row]), BRIEF)
