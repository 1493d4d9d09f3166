"""Altair charts of the views' own rows."""

from __future__ import annotations

from typing import Any

import pandas as pd

from weaklab.display.extras import notebook_package

_BLUE, _RED, _GREY = "#3f86d8", "#dd5b43", "#888888"
_PERCENT = {"format": "%"}


def _altair() -> Any:
    return notebook_package("altair", "A chart")


def _inert(value: Any) -> Any:
    """Altair puts text into a script element as it is. An invisible joiner keeps it in there."""
    return value.replace("<", "<\u2060") if isinstance(value, str) else value


def _chart(rows: pd.DataFrame, **size: Any) -> Any:
    return _altair().Chart(pd.DataFrame(rows).map(_inert), **size)


def _share(channel: str, column: str, title: str) -> Any:
    """An axis from 0% to 100%."""
    return (
        getattr(_altair(), channel)(f"{column}:Q", title=title)
        .scale(domain=[0, 1])
        .axis(**_PERCENT)
    )


def _names(channel: str, column: str) -> Any:
    """An axis of names, in the order of the rows."""
    return getattr(_altair(), channel)(f"{column}:N", title=None, sort=None).axis(labelLimit=320)


def coverage_and_accuracy(summary: pd.DataFrame) -> Any:
    alt = _altair()
    rows = summary[["function", "votes", "coverage", "estimated_accuracy"]]
    bars = _chart(rows, width=240).mark_bar(color=_BLUE).encode(tooltip=["function:N", "votes:Q"])
    names = _names("Y", "function").scale(domain=list(map(_inert, rows["function"])))
    accuracy = _share("X", "estimated_accuracy", "estimated accuracy")
    left = bars.encode(alt.X("coverage:Q").axis(**_PERCENT), names)
    return left | bars.encode(accuracy, names.axis(None))


def coverage_bars(coverage: pd.DataFrame) -> Any:
    x = _altair().X("voted:Q", title="candidates with a vote for it")
    bars = _chart(coverage[["label", "voted"]], width=420).mark_bar(color=_BLUE)
    return bars.encode(x, _names("Y", "label"), tooltip=["label:N", "voted:Q"])


def _heat_map(rows: pd.DataFrame, y: str, x: str, count: str, title: str) -> Any:
    alt = _altair()
    names = sorted(map(_inert, {*rows[y], *rows[x]}))  # on both axes, so that the diagonal is one
    base = _chart(rows, width=alt.Step(26), height=alt.Step(22)).encode(
        alt.X(f"{x}:N").scale(domain=names),
        alt.Y(f"{y}:N").scale(domain=names),
        tooltip=list(rows.columns),
    )
    shade = (
        alt.Color("share:Q", title=title).scale(scheme="blues", domain=[0, 1]).legend(**_PERCENT)
    )
    ink = alt.condition("datum.share > 0.55", alt.value("white"), alt.value("black"))
    numbers = base.mark_text(fontSize=9).encode(text=f"{count}:Q", color=ink)
    return base.mark_rect().encode(shade) + numbers


def overlap_map(overlap: pd.DataFrame) -> Any:
    rows = overlap[overlap["other"].isin(overlap["function"])]
    return _heat_map(rows, "function", "other", "shared", "of its candidates")


def confusion_map(confusion: pd.DataFrame) -> Any:
    return _heat_map(confusion, "gold", "label", "count", "of that gold")


def calibration_curve(calibration: pd.DataFrame) -> Any:
    alt = _altair()
    x, y = _share("X", "probability", "probability"), _share("Y", "accuracy", "share that is right")
    ideal = _chart(pd.DataFrame({"probability": [0, 1], "accuracy": [0, 1]}))
    base = _chart(calibration, width=320, height=320).encode(x)
    return (
        ideal.mark_line(color=_GREY, strokeDash=[4, 4], strokeWidth=1).encode(x, y)
        + base.mark_rule(color=_BLUE).encode(_share("Y", "low", "share that is right"), y2="high:Q")
        + base.mark_circle(color=_BLUE, opacity=1).encode(
            y, alt.Size("count:Q", title="labels").scale(range=[20, 300]), tooltip=["count:Q"]
        )
    )


def precision_against_recall(curves: pd.DataFrame) -> Any:
    alt = _altair()
    lines = _chart(curves, width=280, height=280).mark_line(point=True)
    return lines.encode(
        _share("X", "recall", "recall"),
        _share("Y", "precision", "precision"),
        alt.Color("system:N", sort=None),
        alt.Column("level:N", sort=None, title=None),
        tooltip=["system:N", alt.Tooltip("threshold:Q", format=".2f")],
    )


def waterfall(steps: pd.DataFrame, title: str) -> Any:
    """`steps` has each `step` in words, the log-odds `before` and `after` it, and its `effect`."""
    alt, title = _altair(), _inert(title)
    effects = {"domain": ["for", "against", "total"], "range": [_BLUE, _RED, _GREY]}
    bars = (
        _chart(steps, width=380)
        .mark_bar()
        .encode(
            alt.X("before:Q", title=title),
            alt.X2("after:Q"),
            _names("Y", "step"),
            alt.Color("effect:N", legend=None).scale(**effects),
            tooltip=["step:N", alt.Tooltip("log_odds:Q", format="+.2f")],
        )
    )
    return bars + _chart(pd.DataFrame({"before": [0]})).mark_rule().encode(
        alt.X("before:Q", title=title)
    )


def reliability_by_place(places: pd.DataFrame) -> Any:
    alt = _altair()
    base = _chart(places[["where", "votes", "reliability", "overall"]], width=380)
    title = "estimated reliability, beside its overall level"
    x, overall = (_share("X", column, title) for column in ("reliability", "overall"))
    colour = alt.condition("datum.reliability < datum.overall", alt.value(_RED), alt.value(_BLUE))
    bars = base.mark_bar().encode(
        x, alt.X2("overall:Q"), _names("Y", "where"), color=colour, tooltip=["where:N", "votes:Q"]
    )
    return bars + base.mark_rule().encode(overall)
