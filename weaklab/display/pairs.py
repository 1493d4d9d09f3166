"""Views that only pairs have: facts, and precision against recall."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from weaklab.display import charts
from weaklab.display.cells import Palette, faint, share_meter
from weaklab.display.markup import Html, joined, tag
from weaklab.display.tables import Scores
from weaklab.display.view import Column, Row, View, name_column

if TYPE_CHECKING:
    import altair as alt

_QUOTED = 2
_SIDE, _MARGIN = 200, 34  # pixels


class Facts(View):
    """One row a fact. Its `sentences` have their key, `sentence` and `probability`, best first."""

    _usual_columns = ("head", "relation", "tail", "probability", "sentences")

    def _layout(self) -> Iterator[Column]:
        yield Column("head", lambda row: tag("bdi", row["head"]))
        yield Column("relation", lambda row: self._palette.vote(row["relation"]))
        yield Column("tail", lambda row: tag("bdi", row["tail"]))
        yield Column("probability", lambda row: share_meter(row["probability"]), "probability")
        yield Column("sentences", _support)


def _support(row: Row) -> Html:
    quoted, rest = row["sentences"][:_QUOTED], len(row["sentences"]) - _QUOTED
    lines = (
        tag("div.wl-passage", one["sentence"], " ", faint(tag("bdi", one["doc_id"])), dir="auto")
        for one in quoted
    )
    return joined(lines, faint(f"and {rest:,} more") if rest > 0 else None)


class PairScores(Scores):
    """A system has a row for each `level`: relations in "sentences", and "facts" about names."""

    def curves(self) -> pd.DataFrame:
        """Each system's `precision` and `recall` at each level, as the `threshold` falls."""
        rows = [(*whose, *at) for whose, points in self.attrs["curves"].items() for at in points]
        return pd.DataFrame(rows, columns=["system", "level", "threshold", "precision", "recall"])

    def chart(self) -> alt.TopLevelMixin:
        """Precision against recall."""
        return charts.precision_against_recall(self.curves())

    def _layout(self) -> Iterator[Column]:
        yield name_column("level", "level")
        yield from super()._layout()

    def _body(self) -> Html:
        curves = self.curves()
        colours = Palette(list(curves["system"].unique()))
        plots = (
            _plot(str(level), own, colours) for level, own in curves.groupby("level", sort=False)
        )
        legend = tag("div", (tag("div", colours.label(name)) for name in colours.families))
        return joined(super()._body(), tag("div.wl-figures", plots, legend))


def _plot(level: str, curves: pd.DataFrame, colours: Palette) -> Html:
    """Drawn by hand, since a report has no scripts but its own."""

    def x(share: float) -> float:
        return round(_MARGIN + share * _SIDE, 1)

    def y(share: float) -> float:
        return round(8 + (1 - share) * _SIDE, 1)

    marks = [tag("rect", x=x(0), y=y(1), width=_SIDE, height=_SIDE, fill="none", stroke="#8886")]
    for share in (0, 0.5, 1):
        marks.append(tag("text", share, x=x(0) - 4, y=y(share) + 3, text_anchor="end"))
        marks.append(tag("text", share, x=x(share), y=y(0) + 13, text_anchor="middle"))
    marks.append(tag("text", f"recall of {level}", x=x(0.5), y=y(0) + 27, text_anchor="middle"))
    turned = f"translate(9 {y(0.5)}) rotate(-90)"
    marks.append(tag("text", "precision", transform=turned, text_anchor="middle"))
    for system, curve in curves.groupby("system", sort=False):
        path = [(0, curve["precision"].iloc[0]), *curve[["recall", "precision"]].to_numpy()]
        points = " ".join(f"{x(recall)},{y(precision)}" for recall, precision in path)
        colour = f"hsl({colours.hue(str(system))} 65% 52%)"
        marks.append(tag("polyline", points=points, fill="none", stroke=colour, stroke_width=2))
    size = {"width": x(1) + 8, "height": y(0) + _MARGIN}
    about = f"Precision against recall of {level}"
    return tag(
        "svg", marks, **size, fill="currentColor", font_size=10, role="img", aria_label=about
    )
