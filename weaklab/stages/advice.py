"""The summary, with what to look into and what the last fit changed, in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from weaklab.core.labels import NONE, Hierarchy, parse_vote
from weaklab.core.wording import listing
from weaklab.denoise.cautions import labels_without_votes
from weaklab.stages.overview import overlap
from weaklab.stages.sights import has_current_labels
from weaklab.stages.summary import summary
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_VOTES = 10  # below this, nothing is called a duplicate or worse than chance
_DUPLICATE_SHARE = 0.95
_NOTABLE_CHANGE = 0.02


def advised_summary(workspace: Workspace) -> pd.DataFrame:
    """`attrs` gains `warnings`, and `changes` since the fit before the last."""
    table, hierarchy = summary(workspace), workspace.settings.hierarchy
    notes = workspace.manifest.notes
    is_fitted = has_current_labels(workspace)
    rows, has_gold = table.to_dict("records"), table["gold_votes"].any()
    warnings = [
        *_silent(rows),
        *_duplicates(rows, overlap(workspace)),
        *_worse_than_chance(rows, hierarchy),
        *_unreachable(rows, hierarchy, workspace.settings.default_label),
    ]
    before = notes.get("previous fit") if is_fitted else None
    table.attrs |= {
        "warnings": warnings,
        "changes": list(_changes(before, notes["fit"], {*table["function"]})) if before else [],
        "notes": [f"Estimated accuracy comes from {table.attrs['estimate']}."]
        + (["Gold accuracy is on the train and dev gold."] if has_gold else []),
    }
    return table


def _silent(rows: list[dict[Any, Any]]) -> Iterator[str]:
    if not rows:
        yield "There are no labeling functions yet. Try one with `preview`, then `apply` it."
    if names := [row["function"] for row in rows if not row["votes"]]:
        yield f"{listing(names)} never fire{'s' if len(names) == 1 else ''}."


def _duplicates(rows: list[dict[Any, Any]], pairs: pd.DataFrame) -> Iterator[str]:
    cast = {row["function"]: row["votes"] for row in rows}
    order, reported = {name: number for number, name in enumerate(cast)}, set()
    for pair in pairs[pairs["same"] >= _FEWEST_VOTES].to_dict("records"):
        name, other = pair["function"], pair["other"]
        is_twin = pair["same"] >= _DUPLICATE_SHARE * max(cast[name], cast[other])
        if is_twin and order[name] > order[other] and name not in reported:
            reported.add(name)
            alike = f"{pair['same']:,} of its {cast[name]:,} votes"
            yield f"{name} duplicates {other}: {alike} are the same."


def _worse_than_chance(rows: list[dict[Any, Any]], hierarchy: Hierarchy) -> Iterator[str]:
    """Chance is how often its narrowest vote would hold if every leaf were as common."""
    leaves = set(hierarchy.leaves) - {hierarchy.none}

    def chance(vote: str) -> float:
        kind, names = parse_vote(vote)
        share = len({n for name in names for n in hierarchy.subtree(name)} & leaves) / len(leaves)
        return 1 - share if kind == "not" else share

    for row in rows:
        by_gold = row["gold_votes"] >= _FEWEST_VOTES
        accuracy = row["gold_accuracy" if by_gold else "estimated_accuracy"]
        votes = [vote for vote in row["labels"] if vote != NONE]
        guess = min(map(chance, votes), default=0)
        if row["votes"] >= _FEWEST_VOTES and accuracy < guess < 1:
            how = "of its votes with gold" if by_gold else "of its votes, by the estimate"
            yield (
                f"{row['function']} is worse than chance: right in {accuracy:.0%} {how}, where "
                f"a guess gets {guess:.0%}. Check its label, and read its `mistakes`."
            )


def _unreachable(rows: list[dict[Any, Any]], hierarchy: Hierarchy, default: str) -> list[str]:
    named = [vote for row in rows for vote in row["labels"] if parse_vote(vote)[0] != "not"]
    return labels_without_votes(hierarchy, [*named, default]) if rows else []


def _changes(before: dict[str, Any], now: dict[str, Any], names: set[str]) -> Iterator[str]:
    old, new = before["accuracies"], now["accuracies"]
    inputs = [name for name, key in now["inputs"].items() if before["inputs"].get(name) != key]
    if inputs:
        yield f"{listing(inputs).capitalize()} changed."
    if added := sorted(names - old.keys()):
        yield f"New: {listing(added)}."
    if removed := sorted(old.keys() - new.keys()):
        yield f"Gone: {listing(removed)}."
    if moved := _moved({name: old[name] for name in names & old.keys()}, new):
        yield f"Estimated accuracy: {listing(moved)}."
    if moved := _moved(before["report"]["prior"], now["report"]["prior"]):
        yield f"Share of the labels: {listing(moved)}."


def _moved(old: dict[str, float], new: dict[str, float]) -> list[str]:
    shifts = {name: abs(new[name] - old[name]) for name in sorted(old) if name in new}
    notable = [name for name, shift in shifts.items() if shift >= _NOTABLE_CHANGE]
    notable.sort(key=lambda name: -shifts[name])
    return [f"{name} from {old[name]:.0%} to {new[name]:.0%}" for name in notable]
