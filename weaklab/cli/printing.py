"""Tables for a terminal of 80 columns, or JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from weaklab.core.errors import StageError

if TYPE_CHECKING:
    import pandas as pd

_RECALLS = (0.1, 0.3, 0.5, 0.7, 0.9)


def _percent(share: float) -> str:
    return "" if math.isnan(share) else f"{100 * share:.1f}"


def _plain(name: str) -> Text:
    """A user's name as it is: neither markup nor a control character has any effect."""
    return Text(name if name.isprintable() else repr(name)[1:-1])


def _print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str], names: int = 1
) -> None:
    """The first `names` columns hold names, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, title in enumerate(header):
        is_name = number < names
        table.add_column(
            title, justify="left" if is_name else "right", overflow="fold", no_wrap=not is_name
        )
    for row in rows:
        table.add_row(*map(_plain, row))
    Console().print(table)
    _print_notes(notes)


def _print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        Console().print(_plain(note))


def _print_json(table: pd.DataFrame) -> None:
    print(json.dumps(json.loads(table.to_json(orient="records")), indent=2))


def print_rows(table: pd.DataFrame, as_json: bool, notes: Iterable[str] = ()) -> None:
    """Any table whose columns of text come before those of numbers."""
    if as_json:
        return _print_json(table)
    decimals = table.select_dtypes("float").map("{:.2f}".format)
    cells = table.astype(object).where(table.notna(), "").assign(**decimals).map(str)
    names = table.select_dtypes(exclude="number").shape[1]
    return _print_table(list(table.columns), cells.to_numpy().tolist(), notes, names)


def print_summary(summary: pd.DataFrame, as_json: bool) -> None:
    about = summary.attrs
    if "not_ready" in about:
        raise StageError(about["not_ready"])
    if as_json:
        return _print_json(summary)
    shares = ["coverage", "overlap", "conflict", "estimated_accuracy", "gold_accuracy"]
    header = ["function", "votes", "cover %", "overlap %", "conflict %", "est. acc", "gold acc"]
    rows = [
        [row["function"], f"{row['votes']:,}", *(_percent(row[name]) for name in shares)]
        for row in summary.to_dict("records")
    ]
    notes = [*about["notes"], *(f"Warning: {warning}" for warning in about["warnings"])]
    if about["changes"]:
        notes.append(" ".join(["Since the previous fit:", *about["changes"]]))
    if summary["gold_votes"].any():
        return _print_table(header, rows, notes)
    return _print_table(header[:-1], [row[:-1] for row in rows], notes)


def print_scores(scores: pd.DataFrame, as_json: bool) -> None:
    from weaklab.display.tables import score_notes

    about = scores.attrs
    if as_json:
        return _print_json(scores.assign(**{str(n): about[n] for n in about if n != "curves"}))
    for level, table in (
        scores.groupby("level", sort=False) if "level" in scores else [("", scores)]
    ):
        (_print_by_label if "label" in table else _print_overall)(table, str(level) or "system")
    if "curves" in about and "label" not in scores:
        _print_curves(about["curves"])
    return _print_notes([*score_notes(about), "Scores are in percent."])


def _print_by_label(scores: pd.DataFrame, title: str) -> None:
    shares = ["precision", "recall", "f1"]
    rows = [
        [r["system"], r["label"], f"{r['gold']:,}", *(_percent(r[name]) for name in shares)]
        for r in scores.to_dict("records")
    ]
    _print_table([title, "label", "gold", "precision", "recall", "F1"], rows, [], 2)


def _print_overall(scores: pd.DataFrame, title: str) -> None:
    shares = ["strict", "macro_f1", "precision", "recall", "micro_f1"]
    rows = [
        [
            r["system"],
            *(_percent(r[name]) for name in shares),
            f"{_percent(r['micro_f1_low'])} to {_percent(r['micro_f1_high'])}",
        ]
        for r in scores.to_dict("records")
    ]
    header = [title, "strict", "macro F1", "precision", "recall", "micro F1", "95% interval"]
    _print_table(header, rows, [""] if "level" in scores else [])


def _print_curves(curves: Mapping[tuple[str, str], list[tuple[float, ...]]]) -> None:
    """The best precision that a system has at each recall or above it."""
    rows = [
        [
            f"{system}, {level}",
            *(
                _percent(max((p for _, p, recall in points if recall >= least), default=math.nan))
                for least in _RECALLS
            ),
        ]
        for (system, level), points in curves.items()
    ]
    _print_table(["precision at a recall of", *(f"{100 * at:.0f}" for at in _RECALLS)], rows, [])
