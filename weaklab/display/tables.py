"""Views with a row for each function, label, system or suggestion."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from weaklab.analysis.cues import cue_function
from weaklab.core.labels import NONE, path_to
from weaklab.display import charts
from weaklab.display.cells import (
    bar,
    callout,
    faint,
    meter,
    names,
    notes,
    passage,
    point,
    share_meter,
)
from weaklab.display.markup import Html, joined, tag
from weaklab.display.view import Column, Row, View, count_column, name_column

if TYPE_CHECKING:
    import altair as alt

    from weaklab.functions.base import LabelingFunction


def _share_column(title: str, key: str, full: float = 1.0, kind: str = "") -> Column:
    return Column(title, lambda row: share_meter(row[key], full, kind), key)


class Summary(View):
    """One row a source. `attrs` has the `warnings`, and the `changes` since the previous fit."""

    _usual_columns = (
        *("function", "labels", "votes", "coverage", "overlap", "conflict"),
        *("estimated_accuracy", "gold_votes", "gold_accuracy"),
    )

    def chart(self) -> alt.TopLevelMixin:
        """Each source's coverage and estimated accuracy."""
        return charts.coverage_and_accuracy(self)

    def _above(self) -> object:
        changes = callout("Since the previous fit", self.attrs["changes"])
        return callout("Worth a look", self.attrs["warnings"], "warning"), changes

    def _remarks(self) -> list[str]:
        return [*self.attrs.get("warnings", ()), *super()._remarks()]

    def _layout(self) -> Iterator[Column]:
        widest = self["coverage"].max()
        yield name_column("function", "function")
        yield Column("votes for", lambda row: self._palette.labels(row["labels"]))
        yield count_column("votes", "votes")
        yield _share_column("coverage", "coverage", widest)
        yield _share_column("overlap", "overlap", widest)
        yield _share_column("conflict", "conflict", widest, "bad")
        yield _share_column("estimated accuracy", "estimated_accuracy")
        if self["gold_votes"].any():
            yield Column("gold accuracy", _gold_accuracy, "gold_accuracy")


def _gold_accuracy(row: Row) -> Html | None:
    shown = share_meter(row["gold_accuracy"]), faint(f" of {row['gold_votes']:,}")
    return tag("span.wl-number", shown) if row["gold_votes"] else None


class Coverage(View):
    """The type tree. Each label counts those below it."""

    _usual_columns = ("label", "voted", "coverage", "functions")

    def chart(self) -> alt.TopLevelMixin:
        return charts.coverage_bars(self)

    def _layout(self) -> Iterator[Column]:
        widest = self["coverage"].max()
        yield Column("label", self._branch)
        yield count_column("voted", "voted")
        yield Column(
            "coverage", lambda r: share_meter(r["coverage"], widest, wide=True), "coverage"
        )
        if "labelled" in self:
            yield count_column("labelled", "labelled")
        yield Column("functions", _voters)

    def _branch(self, row: Row) -> Html:
        depth = len(path_to(row["label"])) - 1
        chip = self._palette.label(row["label"], row["label"].rpartition("/")[2] if depth else None)
        return tag("div", chip, style=f"padding-inline-start:{18 * depth}px")


def _voters(row: Row) -> Html:
    is_gap = not row["functions"] and row["label"] != NONE
    return tag("span.wl-overruled", "no function") if is_gap else faint(names(row["functions"], 5))


class Scores(View):
    """One row a system, or a system and label."""

    def _layout(self) -> Iterator[Column]:
        yield name_column("system", "system")
        if "label" in self:
            yield Column("label", lambda row: self._palette.vote(row["label"]))
            yield count_column("gold", "gold")
        titles = {"macro_f1": "macro F1", "f1": "F1"}
        for key in ("strict", "macro_f1", "precision", "recall", "f1"):
            if key in self:
                yield _share_column(titles.get(key, key), key)
        if "micro_f1" in self:
            yield Column("micro F1, with its 95% interval", _with_interval, "micro_f1")

    def _html(self) -> Html:
        return joined(self._body(), notes(self._remarks()))

    def _remarks(self) -> list[str]:
        return score_notes(self.attrs)


def _with_interval(row: Row) -> Html:
    marks = bar(row["micro_f1_low"], row["micro_f1_high"], "range"), point(row["micro_f1"], "dot")
    return meter(f"{row['micro_f1']:.1%}", *marks, wide=True)


def score_notes(about: Row) -> list[str]:
    lines = [f"Scored on {about['split']} gold."]
    if about["split"] != "test":
        lines.append("The models learnt from that gold, so these scores flatter them.")
    if "candidate_recall" in about:
        kind = "pairs" if "curves" in about else "mentions"
        lines.append(
            f"The finders propose {about['finder_recall']:.1%} of the gold {kind}, "
            f"and with the functions {about['candidate_recall']:.1%}."
        )
    return lines


class Calibration(View):
    """For each tenth of `probability`, the `accuracy` of the labels that were given it."""

    _usual_columns = ("count", "probability", "accuracy", "low", "high")

    def chart(self) -> alt.TopLevelMixin:
        return charts.calibration_curve(self)

    def _layout(self) -> Iterator[Column]:
        def observed(row: Row) -> Html:
            marks = bar(row["low"], row["high"], "range"), point(row["accuracy"], "dot")
            return meter(
                f"{row['accuracy']:.0%}", *marks, point(row["probability"], "tick"), wide=True
            )

        yield count_column("labels", "count")
        yield Column("probability", lambda row: f"{row['probability']:.0%}", "probability", True)
        yield Column("right (dot and interval) beside the probability (line)", observed, "accuracy")


class Suggestions(View):
    """One row a function, best first. Of its `votes`, some are `new`, on candidates that neither
    a function nor an earlier suggestion covers; `gain` of those are expected to be right.
    """

    _usual_columns = ("function", "label", "kind", "cues", "code")

    def functions(self) -> list[LabelingFunction]:
        """The rows as drafts, for `preview`, `apply` or `save`."""
        rows = zip(self["kind"], self["cues"], self["label"], self["function"], strict=True)
        return [cue_function(self.attrs["task"], *row) for row in rows]

    def _layout(self) -> Iterator[Column]:
        def shown(row: Row) -> object:
            return tag("pre", row["code"], dir="ltr"), map(passage, row["examples"])

        yield Column(
            "label",
            lambda row: [self._palette.vote(row["label"]), tag("div.wl-faint", row["kind"])],
        )
        yield Column("function, and examples of what it adds", shown)
        yield count_column("votes", "votes")
        yield count_column("new", "new")
        yield _share_column("precision", "precision")
