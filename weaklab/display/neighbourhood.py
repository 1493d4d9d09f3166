"""Views of a graph: its facts as a table, and those about one entity as a drawing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len, set_cell_size

from weaklab.core.cells import is_missing
from weaklab.display.cells import faint, notes, percent, share_meter
from weaklab.display.markup import Html, joined, tag
from weaklab.display.view import Column, Row, View, name_column

_MOST_ON_A_SIDE = 20
_ROW, _BEND, _LETTER = 30, 44, 7  # pixels
_LONGEST_NAME, _LONGEST_RELATION = 24, 30


class GraphFacts(View):
    """Facts or predictions, each with its sentence or its reasons."""

    def _layout(self) -> Iterator[Column]:
        yield from (name_column(name, name) for name in ("subject", "relation", "object"))
        if "score" in self:
            yield Column("score", lambda row: f"{row['score']:.3f}", "score", is_number=True)
        else:
            yield Column("probability", lambda row: share_meter(row["probability"]), "probability")
        yield Column("why", self._why)

    def _why(self, row: Row) -> Html:
        if row["inferred"]:
            rule = None if is_missing(row["rule"]) else tag("div", faint(row["rule"]))
            parts = [self._palette.label("inferred"), " ", _text(row["because"]), rule]
        else:
            more = row["sentences"] - 1
            parts = [_text(row["sentence"]), faint(f" +{more:,} more") if more > 0 else None]
        return tag("div.wl-passage", parts, dir="auto")


class Neighbourhood(GraphFacts):
    """The facts that lead to `attrs["centre"]` are on its left, and its own on its right."""

    def _body(self) -> Html:
        centre, rows = self.attrs["centre"], self.to_dict("records")
        sides = {
            "subject": [row for row in rows if row["subject"] != centre],
            "object": [row for row in rows if row["subject"] == centre],
        }
        shown = {end: side[:_MOST_ON_A_SIDE] for end, side in sides.items()}
        half = _width(centre) / 2
        drawn = [self._side(side, end, half) for end, side in shown.items()]
        left, right = (reach + 2 for _, reach in drawn)
        height = _ROW * max(map(len, shown.values())) + _ROW // 2
        kind = rows[0]["subject_type" if rows[0]["subject"] == centre else "object_type"]
        picture = tag(
            "svg",
            [marks for marks, _ in drawn],
            self._node(centre, kind, 0, 0, weight=600),
            viewBox=f"{-left} {-height / 2} {left + right} {height}",
            width=left + right,
            style="max-width:100%;height:auto",
            fill="currentColor",
            text_anchor="middle",
            font_size=12,
            role="img",
            aria_label=f"The facts about {centre}",
        )
        remarks = ["Point at a relation to see why it is there."]
        if self["inferred"].any():
            remarks.append("Dashed lines are inferred.")
        if (count := sum(map(len, shown.values()))) < len(rows):
            remarks.append(f"Showing {count} of {len(rows):,} facts; the DataFrame has them all.")
        return joined(picture, notes([" ".join(remarks)]))

    def _side(self, rows: Sequence[Row], end: str, half: float) -> tuple[list[Html], float]:
        """A lane for each fact, which ends at its neighbour; and how far out the side reaches."""
        sign, marks, reach = 1 if end == "object" else -1, [], half
        lane = max((_LETTER * cell_len(_caption(row)) for row in rows), default=0)
        inner, outer = half + _BEND, half + 1.5 * _BEND + lane
        order = list(dict.fromkeys(row[end] for row in rows))
        rows, top = sorted(rows, key=lambda row: order.index(row[end])), (1 - len(rows)) * _ROW / 2
        for name, group in groupby(rows, lambda row: row[end]):
            facts, width = list(group), _width(name)
            middle = top + (len(facts) - 1) * _ROW / 2
            for number, fact in enumerate(facts):
                y = top + number * _ROW
                stops = [(half + 6 * (sign < 0), 0), (inner, y), (inner + lane, y), (outer, middle)]
                marks.append(_edge(fact, [(sign * x, y) for x, y in stops][::sign]))
            x = sign * (outer + 6 * (sign > 0) + width / 2)
            marks.append(self._node(name, facts[0][f"{end}_type"], x, middle))
            top, reach = top + len(facts) * _ROW, max(reach, abs(x) + width / 2)
        return marks, reach

    def _node(self, name: str, kind: object, x: float, y: float, weight: int = 400) -> Html:
        hue, width = None if is_missing(kind) else self._palette.hue(str(kind)), _width(name)
        fill = "var(--line)" if hue is None else f"hsl({hue} 70% 55% / 28%)"
        return tag(
            "g",
            tag("title", name, None if is_missing(kind) else f" ({kind})"),
            tag("rect", x=x - width / 2, y=y - 11, width=width, height=22, rx=11, fill=fill),
            tag("text", _cut(name, _LONGEST_NAME), x=x, y=y + 4, font_weight=weight),
        )


def _edge(fact: Row, stops: list[tuple[float, float]]) -> Html:
    """From left to right: a bend, the straight lane under the caption, a bend and an arrowhead."""
    (a, start), (b, y), (c, _), (d, end) = stops
    line = f"M{a} {start}C{(a + b) / 2} {start} {(a + b) / 2} {y} {b} {y}H{c}"
    line += f"C{(c + d) / 2} {y} {(c + d) / 2} {end} {d} {end}"
    is_inferred = fact["inferred"]
    why = (
        [_text(fact["because"]), _text(fact["rule"])] if is_inferred else [_text(fact["sentence"])]
    )
    said = f"{fact['subject']} {fact['relation']} {fact['object']}"
    dashes = "4 3" if is_inferred else None
    return tag(
        "g",
        tag("title", "\n".join(filter(None, [said, *why]))),
        tag(
            "path", d=line, fill="none", stroke="currentColor", opacity=0.4, stroke_dasharray=dashes
        ),
        tag("path", d=f"M{d} {end - 3.5}l6 3.5l-6 3.5z", opacity=0.5),
        tag("text", _caption(fact), x=(b + c) / 2, y=y - 4, font_size=11),
        font_style="italic" if is_inferred else None,
    )


def _caption(fact: Row) -> str:
    mark = ", inferred" if fact["inferred"] else ""
    return f"{_cut(fact['relation'], _LONGEST_RELATION)} {percent(fact['probability'])}{mark}"


def _cut(text: str, longest: int) -> str:
    return text if cell_len(text) <= longest else f"{set_cell_size(text, longest - 1)}…"


def _width(name: str) -> float:
    return (_LETTER + 0.5) * cell_len(_cut(name, _LONGEST_NAME)) + 20


def _text(cell: object) -> str:
    return "" if is_missing(cell) else str(cell)
