"""A view: a pandas DataFrame that knows how to show itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self, TypeVar

import pandas as pd

from weaklab.core.cells import is_missing
from weaklab.display.cells import Palette, faint, notes, sentence
from weaklab.display.markup import Html, for_notebook, joined, tag

_MOST_ROWS = 300
Row = Mapping[Any, Any]
V = TypeVar("V", bound="View")


@dataclass(frozen=True)
class Column:
    """`draw` makes a cell of a row. A column sorts by the number under `key`, or by its text."""

    title: str
    draw: Callable[[Row], object]
    key: str | None = None
    is_number: bool = False


def count_column(title: str, key: str) -> Column:
    return Column(title, lambda row: f"{row[key]:,}", key, is_number=True)


def name_column(title: str, key: str) -> Column:
    return Column(title, lambda row: tag("bdi.wl-name", row[key]))


def draw_table(columns: Sequence[Column], table: pd.DataFrame, *, sortable: bool = True) -> Html:
    def cell(column: Column, row: Row) -> Html:
        value = row[column.key] if column.key else None
        order = value if isinstance(value, Real) and not is_missing(value) else None
        return tag("td.wl-number" if column.is_number else "td", column.draw(row), data_sort=order)

    header = (
        tag(
            "th.wl-number" if column.is_number else "th",
            tag("button", column.title) if sortable else column.title,
            aria_sort="none" if sortable else None,
        )
        for column in columns
    )
    rows = table.iloc[:_MOST_ROWS].to_dict("records")
    body = (tag("tr", (cell(column, row) for column in columns)) for row in rows)
    drawn = tag("div.wl-scroll", tag("table", tag("thead", tag("tr", header)), tag("tbody", body)))
    cut = f"Showing the first {len(rows)} of {len(table):,} rows; the DataFrame has them all."
    return joined(drawn, tag("p", faint(cut)) if len(rows) < len(table) else None)


class View(pd.DataFrame):
    """Choosing or sorting rows keeps the look; any other operation gives a plain DataFrame.

    `attrs["notes"]` says where the rows come from, or why there are none.
    """

    _metadata: ClassVar[list[str]] = ["_palette", "_drawn_columns"]
    _palette = Palette()
    _drawn_columns: tuple[str, ...] = ()
    _usual_columns: ClassVar[Sequence[str]] = ()

    def _alike(self, result: Any) -> Any:
        if not isinstance(result, pd.DataFrame) or not result.columns.equals(self.columns):
            return result
        view = as_view(type(self), result, self._palette)
        view._drawn_columns = self._drawn_columns
        return view

    def __getitem__(self, key: Any) -> Any:
        return self._alike(super().__getitem__(key))

    def head(self, n: int = 5) -> Self:  # type: ignore[misc]
        return self._alike(super().head(n))

    def tail(self, n: int = 5) -> Self:  # type: ignore[misc]
        return self._alike(super().tail(n))

    def sort_values(self, *arguments: Any, **options: Any) -> Any:
        return self._alike(super().sort_values(*arguments, **options))

    def __repr__(self) -> str:
        table = [] if "not_ready" in self.attrs else [super().__repr__()]
        return "\n".join([*table, *self._remarks()])

    def _remarks(self) -> list[str]:
        return list(self.attrs.get("notes", ()))

    def _repr_html_(self) -> str | None:
        if tuple(self.columns) != self._drawn_columns:  # it was changed in place
            return pd.DataFrame(self)._repr_html_()  # type: ignore[operator]
        return for_notebook(self._html())

    def _html(self) -> Html:
        if "not_ready" in self.attrs:
            return tag("div.wl-empty", sentence(self.attrs["not_ready"]))
        lines = self.attrs.get("notes", ())
        if len(self):
            return joined(self._above(), self._body(), notes(lines))
        return joined(self._above(), tag("div.wl-empty", notes(lines or ["No rows."])))

    def _above(self) -> object:
        return None

    def _body(self) -> Html:
        return draw_table(list(self._layout()), self)

    def _layout(self) -> Iterator[Column]:
        raise NotImplementedError


def as_view(kind: type[V], table: pd.DataFrame, palette: Palette) -> V:
    view = kind(table)
    view.attrs, view._palette, view._drawn_columns = table.attrs, palette, tuple(table.columns)
    return view


def early_view(kind: type[V], reason: str) -> V:
    """A view without rows that says which step comes first."""
    table = pd.DataFrame(columns=list(kind._usual_columns))
    table.attrs = {"notes": [reason], "not_ready": reason}
    return as_view(kind, table, Palette())
