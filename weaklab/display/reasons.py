"""An explanation as a waterfall, and a source's expertise as a chart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd

from weaklab.analysis.expertise import Expertise
from weaklab.analysis.explain import Explanation
from weaklab.display import charts
from weaklab.display.cells import Palette, bar, faint, meter, notes, passage, point
from weaklab.display.markup import Html, for_notebook, joined, tag
from weaklab.display.view import Column, Row, count_column, draw_table

if TYPE_CHECKING:
    import altair as alt

T = TypeVar("T")


class _Drawn(Generic[T]):
    """Has every attribute of the result that it draws."""

    def __init__(self, result: T) -> None:
        self._result = result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._result, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *dir(self._result)]

    def __repr__(self) -> str:
        return repr(self._result)

    def _repr_html_(self) -> str:
        return for_notebook(self._html())

    def _html(self) -> Html:
        raise NotImplementedError


class ExplanationView(_Drawn[Explanation]):
    """`terms` is the table: a row for the prior, each vote and the context."""

    def __init__(self, why: Explanation, place: Row, palette: Palette) -> None:
        super().__init__(why)
        self._place, self._palette = place, palette

    def chart(self) -> alt.TopLevelMixin:
        why = self._result
        return charts.waterfall(self._steps(), f"log-odds of {why.leader} against {why.runner_up}")

    def _steps(self) -> pd.DataFrame:
        why = self._result
        total = pd.DataFrame({"term": ["in all"], "log_odds": [why.log_odds]})
        steps = pd.concat([why.terms, total], ignore_index=True)
        after = np.append(why.terms["log_odds"].cumsum(), why.log_odds)
        return steps.assign(
            step=[
                f"{row['source']}: {row['vote']}" if row["term"] == "vote" else row["term"]
                for row in steps.to_dict("records")
            ],
            before=after - steps["log_odds"],
            after=after,
            effect=[*np.where(why.terms["log_odds"] < 0, "against", "for"), "total"],
        )

    def _html(self) -> Html:
        why, palette = self._result, self._palette
        verdict = [palette.vote(why.label), f" with probability {why.probability:.0%}"]
        title = tag("p.wl-title", verdict if why.label else "Undecided", faint(f" ({why.status})"))
        # Between the verdict and the terms, the text says what is compared and what overruled it.
        remarks = [line for line in repr(why).splitlines()[1:] if not line.startswith(" ")]
        steps = self._steps()
        table = draw_table(list(self._layout(steps)), steps, sortable=False)
        return joined(passage(self._place), title, notes(remarks), table)

    def _layout(self, steps: pd.DataFrame) -> Iterator[Column]:
        low, high = min(steps["after"].min(), 0), max(steps["after"].max(), 0)
        span = max(high - low, 1e-9)
        kinds = {"for": "", "against": "bad", "total": "total"}

        def fall(row: Row) -> Html:
            drawn = bar(
                (row["before"] - low) / span, (row["after"] - low) / span, kinds[row["effect"]]
            )
            return meter(f"{row['log_odds']:+.2f}", drawn, point(-low / span, "tick"), wide=True)

        def trust(row: Row) -> Html:
            words = f"{row['reliability']:.0%} here, {row['accuracy']:.0%} overall"
            return faint(words if row["term"] == "vote" else None)

        yield Column(
            "evidence", lambda r: tag("bdi", r["source" if r["term"] == "vote" else "term"])
        )
        yield Column("vote", lambda row: self._palette.vote(row["vote"]))
        yield Column("log-odds", fall)
        yield Column("likely to be right", trust)


class ExpertiseView(_Drawn[Expertise]):
    """`table` has a row for each kind of place in which the source stands out."""

    def chart(self) -> alt.TopLevelMixin:
        return charts.reliability_by_place(self._result.table)

    def _html(self) -> Html:
        title, *rest = repr(self._result).splitlines()
        if self._result.table.empty:
            return joined(tag("p.wl-title", title), notes(rest))

        def level(row: Row) -> Html:
            kind = "bad" if row["reliability"] < row["overall"] else ""
            marks = bar(row["overall"], row["reliability"], kind), point(row["overall"], "tick")
            return meter(f"{row['reliability']:.0%}", *marks, wide=True)

        columns = [
            Column("where", lambda row: tag("bdi", row["where"])),
            count_column("votes", "votes"),
            Column("reliability, beside its overall level", level, "reliability"),
            Column("examples", lambda row: [passage(q.passage) for q in row["examples"]]),
        ]
        return joined(tag("p.wl-title", title), draw_table(columns, self._result.table))
