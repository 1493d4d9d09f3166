"""Views of text: candidates in their sentences, a function's preview, and a whole document."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

from weaklab.core.cells import is_missing
from weaklab.display.cells import faint, names, passage, percent
from weaklab.display.markup import Html, joined, tag
from weaklab.display.view import Column, Row, View, name_column
from weaklab.stages.passages import marked_spans, place_in_words

_LONGEST_DRAWN = 30_000  # characters of a document
_LANE = 4  # pixels from one underline to the next


class Passages(View):
    """Candidates, or matches of a search: the key columns, `left`, `text` and `right`.

    A pair has its `head` and `tail` too, and its `text` runs from the one to the other.
    `votes` maps each source to its vote. `gold` is never the test split's.
    """

    _usual_columns = ("doc_id", "text")

    def _layout(self) -> Iterator[Column]:
        palette = self._palette
        if "verdict" in self:
            yield Column("verdict", lambda row: tag(f"span.wl-{_verdict(row)}", row["verdict"]))
        if "function" in self and self["function"].nunique() > 1:
            yield name_column("function", "function")
        yield Column("text", passage)
        if "vote" in self:
            yield Column("its vote", lambda row: palette.vote(row["vote"]))
        if "votes" in self and any(self["votes"]):
            title = "other votes" if "vote" in self else "votes"
            yield Column(title, lambda row: palette.votes(row["votes"]))
        if "label" in self and self["label"].notna().any():
            yield Column("label", self._label, "probability")
        if "gold" in self and self["gold"].notna().any():
            yield Column("gold", lambda row: palette.vote(row["gold"]))
        yield Column("where", _key)

    def _label(self, row: Row) -> Html:
        chance = "" if is_missing(row["probability"]) else f" {row['probability']:.0%}"
        return joined(self._palette.vote(row["label"]), faint(chance))


def _verdict(row: Row) -> str:
    return row["verdict"] if row["verdict"] in ("wrong", "overruled") else "faint"


def _key(row: Row) -> Html:
    place = place_in_words(row).replace("-", "–")
    span = [" ", tag("span.wl-number", place)] if place else None
    return tag("span.wl-key.wl-faint", tag("bdi", row["doc_id"]), span)


class Preview(Passages):
    """Some of a function's hits. `attrs` has its `hits` among the `candidates` tried, `coverage`,
    the hits that are `new`, whom it `contradicts`, and its `precision`, `interval` and `basis`.
    """

    def _figures(self) -> Iterator[tuple[str, str, object]]:
        about = self.attrs
        hits, against = about["hits"], about["contradicts"]
        yield percent(about["coverage"]), "coverage", f"{hits:,} of {about['candidates']:,}"
        if not hits:
            return
        yield percent(about["new"] / hits), "new", f"{about['new']:,} had no other vote"
        if about["precision"] is None:
            yield "?", "precision", "nothing to compare with"
        else:
            low, high = about["interval"]
            detail = f"{low:.0%} to {high:.0%}, by the {about['basis']}"
            yield percent(about["precision"]), "precision", detail
        whom = [f"{name} ({number:,})" for name, number in against.items()]
        yield f"{sum(against.values()):,}", "votes against", whom or "it contradicts nobody"

    def _above(self) -> object:
        figures = (
            tag("div", tag("b", value, " ", word), faint(names(d) if isinstance(d, list) else d))
            for value, word, d in self._figures()
        )
        scope = faint(" on a sample") if self.attrs["is_sample"] else None
        title = tag("p.wl-title", tag("bdi", self.attrs["function"]), scope)
        return title, tag("div.wl-figures", figures)

    def _remarks(self) -> list[str]:
        figures = [] if "not_ready" in self.attrs else self._figures()
        lines = [
            f"{value} {word}: {', '.join(detail[:5]) if isinstance(detail, list) else detail}"
            for value, word, detail in figures
        ]
        return [*lines, *super()._remarks()]


class DocumentView(Passages):
    """One document's candidates. Each is underlined, and those that overlap lie in lanes."""

    def _above(self) -> object:
        text = self.attrs["text"]
        spans = _in_lanes([s for s in self._spans() if s["end"] <= min(len(text), _LONGEST_DRAWN)])
        edges = {
            0,
            min(len(text), _LONGEST_DRAWN),
            *(s[e] for s in spans for e in ("start", "end")),
        }
        pieces = []
        for start, end in pairwise(sorted(edges)):
            covering = [span for span in spans if span["start"] <= start < span["end"]]
            pieces.append(self._underlined(text[start:end], covering))
            chips = [self._chip(span) for span in covering if span["end"] == end]
            pieces.append(self._underlined(joined(chips), [s for s in covering if s["end"] > end]))
        return tag("div.wl-document", pieces, "…" if len(text) > _LONGEST_DRAWN else None)

    def _spans(self) -> list[dict[Any, Any]]:
        """The mentions, or the distinct arguments of the pairs."""
        rows = self.to_dict("records")
        if "start" in self:
            return rows
        words = {span: row[role] for row in rows for role, span in marked_spans(row).items()}
        return [{"start": start, "end": end, "text": text} for (start, end), text in words.items()]

    def _chip(self, span: Row) -> Html | None:
        label = span.get("label")
        if is_missing(label) or self._palette.hue(str(label)) is None:
            return None
        return self._palette.label(str(label), str(label).rpartition("/")[2])

    def _underlined(self, text: str, spans: list[dict[Any, Any]]) -> Html:
        if not spans or not text:
            return joined(text)
        depth, lines = max(span["lane"] for span in spans), []
        for span in spans:
            hue = None if is_missing(span.get("label")) else self._palette.hue(span["label"])
            colour = "#8888" if hue is None else f"hsl({hue} 65% 52%)"
            place = f"left 0 bottom {(depth - span['lane']) * _LANE}px / 100% 2px no-repeat"
            lines.append(f"linear-gradient({colour},{colour}) {place}")
        style = f"padding-bottom:{depth * _LANE + 3}px;background:{','.join(lines)}"
        return tag("span", text, style=style, title="\n".join(span["text"] for span in spans))


def _in_lanes(spans: list[dict[Any, Any]]) -> list[dict[Any, Any]]:
    """Give each span the first lane that is free where it starts."""
    ends: dict[int, int] = {}
    for span in sorted(spans, key=lambda span: (span["start"], -span["end"])):
        span["lane"] = next(lane for lane in count() if ends.get(lane, 0) <= span["start"])
        ends[span["lane"]] = span["end"]
    return spans
