"""Finding text and candidates to read. The test split is left out, so that it steers nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from weaklab.analysis.agreement import Agreement
from weaklab.analysis.verdicts import Meetings
from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.labels import is_within, parse_vote
from weaklab.core.shard import Shard
from weaklab.core.wording import counted
from weaklab.stages.apply import require_votes
from weaklab.stages.excerpt import in_memory
from weaklab.stages.fit import require_labels
from weaklab.stages.gold import require_known_gold
from weaklab.stages.index import read_index
from weaklab.stages.passages import in_context, passage_columns
from weaklab.stages.reasons import locate
from weaklab.stages.sampling import learning_shards
from weaklab.stages.sights import Shortlist, Sight, has_current_labels, stored_sights
from weaklab.stages.trial import Subject, Trial
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

# Why a vote is listed as a mistake, the weightiest reason last.
VERDICTS = {
    "discarded": "discarded, on candidates labelled NONE such as the pieces of a name",
    "disputed": "disputed by another function",
    "overruled": "overruled by the fitted labels",
    "wrong": "wrong by train or dev gold",
}


def search(workspace: Workspace, query: Any, regex: bool, n: int | None) -> pd.DataFrame:
    pattern, found = _pattern(query, regex), Shortlist(n)
    workspace.require_documents()
    for handle in learning_shards(workspace):
        shard = in_memory(handle).shard
        spans = _matches(shard, pattern)
        found.offer(np.arange(len(spans)), partial(_quoted, shard, spans))
    times = counted(found.offered, "time")
    return found.to_table(passage_columns("mentions"), f"Found {times} outside the test split.")


def _pattern(query: Any, regex: bool) -> re.Pattern[str]:
    if isinstance(query, re.Pattern):
        return query
    if not isinstance(query, str) or not query.strip():
        raise InputError(f"Search for some words or a pattern, not for {query!r}.")
    words = r"\s+".join(map(re.escape, query.split()))
    # Scripts from Thai on put no spaces between words, so a word may begin anywhere.
    before, after = (
        edge if end.isalnum() and end < "\u0e00" else ""
        for edge, end in [(r"(?<!\w)", query.strip()[0]), (r"(?!\w)", query.strip()[-1])]
    )
    try:
        return re.compile(query if regex else f"(?i){before}{words}{after}")
    except re.error as error:
        raise InputError(f"The pattern {query!r} is not valid: {error}. Correct it.") from None


def _matches(shard: Shard, pattern: re.Pattern[str]) -> pl.DataFrame:
    spans = [
        (shift + match.start(), shift + match.end())
        for text, shift in zip(shard.documents["text"], shard.doc_start.tolist(), strict=True)
        for match in pattern.finditer(text)
        if match[0].strip()
    ]
    return pl.DataFrame(spans, {"start": pl.Int32, "end": pl.Int32}, orient="row")


def _quoted(shard: Shard, spans: pl.DataFrame, rows: Array) -> list[dict[str, Any]]:
    return in_context(Candidates.of_spans(shard, spans[rows]), rows.argsort().argsort())


def sample(
    workspace: Workspace,
    n: int | None,
    seed: int,
    label: str | None = None,
    function: Subject | None = None,
    conflict: bool | None = None,
    voted: bool | None = None,
) -> pd.DataFrame:
    """The candidates that meet every condition that is given."""
    tests: list[Callable[[Sight], Array]] = []
    if label is not None:
        label = workspace.settings.hierarchy.resolve(label, "The sample is to have the label")
        tests.append(partial(_has_label, label))
        if "fit" in workspace.manifest.notes:
            require_labels(workspace)
    if conflict is not None:
        tests.append(lambda sight: _is_conflict(sight) == conflict)
    if voted is not None:
        tests.append(lambda sight: sight.votes.voted == voted)
    sights: Iterable[Sight] = stored_sights(workspace)
    if function is not None:
        trial = Trial(workspace, function)
        sights = map(trial.run_all, learning_shards(workspace))
        tests.append(lambda sight: sight.votes.where(trial.own_votes(sight)).voted)

    drawn, total = Shortlist(n, seed), 0
    for sight in sights:
        passes = [np.ones(len(sight.candidates), bool), *(test(sight) for test in tests)]
        drawn.offer(np.flatnonzero(np.all(passes, axis=0)), sight.describe)
        total += len(sight.candidates)
    of = f"{drawn.offered:,} of " if tests else ""
    note = f"Drawn from {of}the {counted(total, 'candidate')} outside the test split."
    columns = passage_columns(workspace.settings.task, "votes", "gold")
    return drawn.to_table(columns, note, _labels_note(workspace))


def _labels_note(workspace: Workspace) -> str:
    is_stale = "fit" in workspace.manifest.notes and not has_current_labels(workspace)
    return "The labels are out of date; `fit` brings them back." if is_stale else ""


def _has_label(label: str, sight: Sight) -> Array:
    """By the fitted labels, or before the first fit by the votes."""
    votes = sight.votes
    if sight.labelled is None:
        parsed = map(parse_vote, votes.values)
        asks = [k != "not" and any(is_within(name, label) for name in names) for k, names in parsed]
        return votes.where(np.array(asks, bool)[votes.value]).voted
    rows = sight.decided.row[np.isin(sight.decided.label, votes.hierarchy.subtree(label))]
    return np.bincount(rows, minlength=len(votes)) > 0


def _is_conflict(sight: Sight) -> Array:
    _, conflicts = Agreement(sight.votes.hierarchy).overlaps_and_conflicts(sight.votes)
    return sight.votes.where(conflicts).voted


def mistakes(workspace: Workspace, subject: Subject | None, n: int | None) -> pd.DataFrame:
    """The votes of one function, or of all, that the gold, the labels or other votes contradict."""
    trial = None if subject is None else Trial(workspace, subject)
    shards = learning_shards(workspace)
    found, counts, total = Shortlist(n), Counter[int](), 0
    for sight in map(trial.run_all, shards) if trial else stored_sights(workspace):
        is_own = trial.own_votes(sight) if trial else np.ones(len(sight.votes.row), bool)
        verdict = _verdicts(sight, is_own)
        faulty = np.flatnonzero(verdict >= 0)
        found.offer(faulty, partial(_described_votes, sight, verdict), verdict[faulty])
        counts.update(verdict[faulty].tolist())
        total += int(is_own.sum())
    tally = {name: counts[number] for number, name in enumerate(VERDICTS)}
    parts = [f"{tally[name]:,} {VERDICTS[name]}" for name in reversed(VERDICTS) if tally[name]]
    whose = counted(total, "vote") + (f" by {trial.name}" if trial else "")
    note = f"Of {whose}: {'; '.join(parts) or 'none is contradicted'}."
    columns = passage_columns(workspace.settings.task, "verdict", "function", "vote", "votes")
    table = found.to_table([*columns, "gold"], note, _labels_note(workspace))
    table.attrs |= {"votes": total, **tally}
    return table


def _verdicts(sight: Sight, is_own: Array) -> Array:
    """For each vote its place in `VERDICTS`, or -1. Gold that bears a vote out ends any dispute."""
    votes, agreement = sight.votes, Agreement(sight.votes.hierarchy)
    has_gold, is_right = agreement.against(votes, sight.gold)
    has_label, is_upheld = agreement.against(votes, sight.decided)
    _, dissent = Meetings.of(votes, is_own).counts(votes)
    is_none = np.isin(votes.row, sight.decided.row[sight.decided.label == votes.hierarchy.none])
    is_none &= sight.candidates.task != "pairs"  # no pair loses to a rival
    is_overruled = has_label & ~is_upheld
    cases = [~is_own | is_right, has_gold, is_overruled & is_none, is_overruled, dissent > 0]
    return np.select(cases, [-1, 3, 0, 2, 1], -1)


def _described_votes(sight: Sight, verdict: Array, chosen: Array) -> list[dict[str, Any]]:
    votes, records = sight.votes, []
    rows, which = np.unique(votes.row[chosen], return_inverse=True)
    described, first = sight.describe(rows), passage_columns(sight.candidates.task)
    for vote, number in zip(chosen, which, strict=True):
        record, name = described[number], votes.sources[votes.source[vote]].name
        own = {
            "verdict": [*VERDICTS][verdict[vote]],
            "function": name,
            "vote": votes.values[votes.value[vote]],
        }
        others = {source: cast for source, cast in record["votes"].items() if source != name}
        records.append({key: record[key] for key in first} | own | record | {"votes": others})
    return records


def quote(workspace: Workspace, key: tuple[Any, ...]) -> dict[str, Any]:
    """The candidate with this key, in context."""
    stored, row = locate(workspace, key)
    return in_context(stored.candidates, np.array([row]))[0]


def document(workspace: Workspace, doc_id: str) -> pd.DataFrame:
    """One document's candidates in order. `attrs` has its `text`."""
    import pandas as pd

    require_votes(workspace, despite_failures=True)
    require_known_gold(workspace)
    shards = read_index(workspace).filter(pl.col("id") == doc_id)["shard"]
    if shards.is_empty():
        raise InputError(f"There is no document {doc_id!r}.")
    stored = workspace.stored()[shards[0]]
    sight = Sight(stored, stored if has_current_labels(workspace) else None)
    records = sight.describe(np.flatnonzero(stored.candidates.keys["doc_id"] == doc_id))
    columns = None if records else passage_columns(workspace.settings.task, "votes", "gold")
    table = pd.DataFrame(records, columns=columns)
    text = stored.shard.documents.filter(pl.col("id") == doc_id)["text"][0]
    notes = [f"{doc_id} is in the {stored.entry.split} split.", _labels_note(workspace)]
    table.attrs = {"text": text, "notes": [note for note in notes if note]}
    return table
