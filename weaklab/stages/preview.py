"""What a function would do, judged on a sample of the documents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from weaklab.analysis.agreement import Agreement
from weaklab.analysis.verdicts import Meetings, interval
from weaklab.core.arrays import Array
from weaklab.core.labels import parse_vote, path_to
from weaklab.core.results import Gold
from weaklab.core.votes import Votes
from weaklab.core.wording import counted
from weaklab.stages.excerpt import characters_in, in_memory, spread
from weaklab.stages.passages import passage_columns
from weaklab.stages.sampling import learning_shards
from weaklab.stages.sights import Shortlist, Sight
from weaklab.stages.stored import StoredShard
from weaklab.stages.trial import Subject, Trial
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_CHARACTERS = 1_200_000
_SHARDS, _SHARDS_WITH_GOLD = 3, 2
_ENOUGH_JUDGED = 10
_BASES = {  # the most trustworthy first
    "gold": "Precision is measured on {} with train or dev gold.",
    "labels": "Precision is its agreement with the fitted labels, on {}.",
    "votes": "Precision is its agreement with the other functions, on {}.",
}


def preview(workspace: Workspace, subject: Subject, n: int | None, all: bool) -> pd.DataFrame:
    """Its hits, and in `attrs` the figures that `_Figures.to_attrs` lists."""
    trial, shards = Trial(workspace, subject, is_thrifty=not all), learning_shards(workspace)
    figures, hits = _Figures(trial), Shortlist(n)
    is_sample = not all and characters_in(shards) > _CHARACTERS
    for sight in sampled_sights(trial, shards) if is_sample else map(trial.run_all, shards):
        rows = figures.add(sight)
        if not is_sample:
            figures.add_gold(sight)
        hits.offer(rows, lambda rows, sight=sight: _described(sight, rows, trial))  # type: ignore[misc]
    for sight in _gold_sights(trial, shards) if is_sample else ():
        figures.add_gold(sight)

    attrs = figures.to_attrs() | {"is_sample": is_sample}
    scope = f"Tried on all {counted(figures.candidates, 'candidate')} outside the test split."
    if is_sample:
        scope = (
            f"Tried on a sample of {counted(figures.candidates, 'candidate')}; "
            "all=True tries every one."
        )
    columns = passage_columns(workspace.settings.task, "vote", "votes", "gold")
    table = hits.to_table(columns, scope, _basis_note(attrs))
    table.attrs |= attrs
    return table


def _drawn(is_eligible: Array, share: float) -> Array:
    """A share of the marked documents, and at least one."""
    eligible = np.random.default_rng(0).permutation(np.flatnonzero(is_eligible))
    is_chosen = np.zeros(len(is_eligible), bool)
    is_chosen[eligible[: int(np.ceil(share * len(eligible)))]] = True
    return is_chosen


def sampled_sights(trial: Trial, shards: list[StoredShard]) -> Iterator[Sight]:
    """The same documents each time, so that two versions of a function can be compared."""
    shards = spread(shards, _SHARDS)
    share = _CHARACTERS / max(characters_in(shards), 1)
    for stored in map(in_memory, shards):
        yield trial.run(stored, _drawn(np.ones(len(stored.shard), bool), share))


def _gold_sights(trial: Trial, shards: list[StoredShard]) -> Iterator[Sight]:
    """Gold is too scarce to leave to the sample."""
    shards = [s for s in shards if s.entry.split != "test" and s.entry.counts.get("gold")]
    shards.sort(key=lambda stored: -stored.entry.counts["gold"])
    for stored in map(in_memory, shards[:_SHARDS_WITH_GOLD]):
        ids = stored.shard.documents["id"]
        has_gold = ids.is_in(stored.gold_table()["doc_id"].implode()).to_numpy()
        size = (stored.shard.doc_end - stored.shard.doc_start)[has_gold].sum()
        yield trial.run(stored, _drawn(has_gold, _CHARACTERS / _SHARDS / max(size, 1)))


def _described(sight: Sight, rows: Array, trial: Trial) -> list[dict[str, Any]]:
    records = sight.describe(rows)
    for record in records:
        others = record.pop("votes")
        own = [others.pop(name) for name in list(others) if name in trial.sources]
        later: dict[str, Any] = {
            name: record.pop(name) for name in ("label", "probability", "gold") if name in record
        }
        record |= {"vote": "|".join(dict.fromkeys(own)), "votes": others, **later}
    return records


class _Figures:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self.candidates = self._hits = self._new = 0
        self._contradicted: Counter[str] = Counter()
        self._judged = {basis: np.zeros(2) for basis in _BASES}  # right, and all

    def add(self, sight: Sight) -> Array:
        """Returns the rows that the function votes on."""
        votes, is_own = sight.votes, self._trial.own_votes(sight)
        rows = np.unique(votes.row[is_own])
        self.candidates += len(votes)
        self._hits += len(rows)
        self._new += int((~votes.where(~is_own).voted[rows]).sum())

        is_familiar = _familiar_values(votes.where(~is_own))
        near = votes.take(rows)
        is_own = is_own[np.isin(votes.row, rows)]
        met = Meetings.of(near, is_own)
        outside = ~is_own[met.theirs]
        met = Meetings(met.ours[outside], met.theirs[outside], met.agree[outside])
        self._contradicted.update(near.sources[s].name for s in near.source[met.theirs[~met.agree]])
        support, dissent = met.counts(near)
        is_met = (support + dissent > 0) & is_familiar[near.value]
        self._judged["votes"] += (support[is_met] / (support + dissent)[is_met]).sum(), is_met.sum()
        if not self._trial.is_known:  # or the labels would only echo it
            own = votes.where(self._trial.own_votes(sight) & is_familiar[votes.value])
            self._judge("labels", own, sight.decided)
        return rows

    def add_gold(self, sight: Sight) -> None:
        self._judge("gold", sight.votes.where(self._trial.own_votes(sight)), sight.gold)

    def _judge(self, basis: str, own: Votes, known: Gold) -> None:
        is_judged, is_right = Agreement(own.hierarchy).against(own, known)
        self._judged[basis] += is_right.sum(), is_judged.sum()

    def to_attrs(self) -> dict[str, Any]:
        enough = [basis for basis in _BASES if self._judged[basis][1] >= _ENOUGH_JUDGED]
        basis = enough[0] if enough else max(_BASES, key=lambda name: self._judged[name][1])
        right, judged = self._judged[basis].tolist()
        return {
            "function": self._trial.name,
            "candidates": self.candidates,
            "hits": self._hits,
            "coverage": self._hits / max(self.candidates, 1),
            "new": self._new,
            "contradicts": dict(self._contradicted.most_common()),
            "precision": right / judged if judged else None,
            "interval": [float(edge) for edge in interval(right, judged)] if judged else None,
            "basis": basis if judged else None,
            "judged": int(judged),
        }


def _familiar_values(others: Votes) -> Array:
    """Mark the votes that the other functions can judge: not those for a label that none knows."""
    parsed = list(map(parse_vote, others.values))
    cast = (parsed[value] for value in np.unique(others.value))
    known = {step for kind, names in cast if kind != "not" for n in names for step in path_to(n)}
    return np.array([kind == "not" or bool(known & {*names}) for kind, names in parsed], bool)


def _basis_note(attrs: dict[str, Any]) -> str:
    if not attrs["hits"]:
        return "It never fires here. `search` shows how the text words what you are looking for."
    if attrs["basis"] is None:
        return "Nothing else can judge these hits or their label, so read them yourself."
    doubt = " They err too, which the interval leaves out." if attrs["basis"] != "gold" else ""
    return _BASES[attrs["basis"]].format(counted(attrs["judged"], "hit")) + doubt
