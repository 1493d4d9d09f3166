"""Views that are drawn as a grid: the overlap map and the confusion matrix."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from weaklab.core.labels import is_within
from weaklab.display import charts
from weaklab.display.cells import notes
from weaklab.display.markup import Html, joined, tag
from weaklab.display.view import Row, View

if TYPE_CHECKING:
    import altair as alt

_MOST = 30  # rows and columns


def _grid(
    rows: Sequence[str],
    columns: Sequence[str],
    cells: Mapping[tuple[str, str], Row],
    draw: Callable[[Row], Html],
) -> Html:
    header = tag("tr", tag("th"), (tag("th", tag("bdi", name)) for name in columns))
    body = (
        tag(
            "tr",
            tag("th", tag("bdi", row)),
            (draw(cells[row, other]) if (row, other) in cells else tag("td") for other in columns),
        )
        for row in rows
    )
    return tag("div.wl-scroll", tag("table.wl-matrix", tag("thead", header), tag("tbody", body)))


def _shaded(number: int, share: float, is_bad: bool, title: str) -> Html:
    strength = 0.1 + 0.6 * min(share, 1)
    colour = (
        f"color-mix(in srgb, var(--{'bad' if is_bad else 'accent'}) {strength:.0%}, transparent)"
    )
    return tag("td", f"{number:,}", style=f"background:{colour}", title=title)


class _Grid(View):
    def _largest(self, name: str, size: str) -> list[str]:
        return list(self.groupby(name)[size].sum().nlargest(_MOST).index)

    def _legend(self, legend: str, name: str) -> Html:
        is_cut = self[name].nunique() > _MOST
        return notes([legend + (f" Only the {_MOST} largest are drawn." if is_cut else "")])


class Overlap(_Grid):
    """One row for each `function` and each `other` that votes on some of the same candidates."""

    _usual_columns = ("function", "other", "shared", "share", "same", "conflicts")

    def chart(self) -> alt.TopLevelMixin:
        return charts.overlap_map(self[self["function"].isin(self._largest("function", "shared"))])

    def _body(self) -> Html:
        def draw(pair: Row) -> Html:
            title = (
                f"{pair['other']} votes on {pair['share']:.0%} of {pair['function']}'s candidates, "
                f"and contradicts it on {pair['conflicts']:,}"
            )
            return _shaded(
                pair["shared"], pair["share"], 2 * pair["conflicts"] > pair["shared"], title
            )

        cells = {(row["function"], row["other"]): row for row in self.to_dict("records")}
        rows, columns = (sorted(self._largest(name, "shared")) for name in ("function", "other"))
        legend = (
            "Candidates that both vote on. A stronger colour is a larger share of the row's own, "
            "and red means that the two mostly disagree."
        )
        return joined(_grid(rows, columns, cells, draw), self._legend(legend, "function"))


class Confusion(_Grid):
    """One row for each `gold` and `label` that occur together."""

    _usual_columns = ("gold", "label", "count", "share")

    def chart(self) -> alt.TopLevelMixin:
        return charts.confusion_map(self[self["gold"].isin(self._largest("gold", "count"))])

    def _body(self) -> Html:
        def draw(pair: Row) -> Html:
            title = f"{pair['share']:.0%} of the gold {pair['gold']} is labelled {pair['label']}"
            return _shaded(
                pair["count"], pair["share"], not is_within(pair["gold"], pair["label"]), title
            )

        cells = {(row["gold"], row["label"]): row for row in self.to_dict("records")}
        rows = sorted(self._largest("gold", "count"))
        others = sorted({*self._largest("label", "count")} - {*rows})
        legend = (
            "Rows are gold and columns labels. Blue is right, if sometimes coarse; red is wrong."
        )
        return joined(_grid(rows, [*rows, *others], cells, draw), self._legend(legend, "gold"))
