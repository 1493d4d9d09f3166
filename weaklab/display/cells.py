"""The small pieces of which views are made: labels, passages, bars and notes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from weaklab.core.cells import is_missing
from weaklab.core.labels import NONE, parse_vote, path_to
from weaklab.core.pairs import ARGUMENTS
from weaklab.display.markup import Html, joined, tag
from weaklab.stages.passages import pieces

_HUES = (210, 140, 280, 30, 180, 325, 75, 245, 0)  # red comes last, since it reads as an error
_MOST_CHIPS = 3
_VOTE_WORDS = {"one_of": " or ", "all_of": " and ", "not": " nor "}


@dataclass(frozen=True)
class Palette:
    """Labels under one top-level label share its colour."""

    families: Sequence[str] = ()

    def hue(self, label: str) -> int | None:
        top = path_to(label)[0]
        if top == NONE or top not in self.families:
            return None
        return _HUES[self.families.index(top) % len(_HUES)]

    def label(self, label: str, shown: str | None = None) -> Html:
        style = None if self.hue(label) is None else f"--hue:{self.hue(label)}"
        return tag("bdi.wl-label", shown or label, style=style, title=label if shown else None)

    def vote(self, vote: Any) -> Html:
        """A label, a set of labels, or several answers with "|" between them."""
        if is_missing(vote):
            return Html()
        kind, labels = parse_vote(str(vote))
        word = _VOTE_WORDS[kind] if str(vote).endswith(")") else ", "
        chips = between(map(self.label, labels[:_MOST_CHIPS]), faint(word))
        return joined(faint("not ") if kind == "not" else None, chips, _more(labels))

    def labels(self, votes: Sequence[str]) -> Html:
        """Briefly: many labels are given by their last level alone."""
        if len(votes) == 1:
            return self.vote(votes[0])
        chips = (
            self.vote(vote) if vote.endswith(")") else self.label(vote, vote.rpartition("/")[2])
            for vote in votes[:_MOST_CHIPS]
        )
        return joined(between(chips, " "), _more(votes))

    def votes(self, votes: Mapping[str, str]) -> Html:
        """Each distinct vote, and who cast it."""
        voters: dict[str, list[str]] = {}
        for source, vote in votes.items():
            voters.setdefault(vote, []).append(source)
        return joined(
            tag("div.wl-vote", self.vote(vote), " ", faint(names(sources)))
            for vote, sources in sorted(voters.items(), key=lambda item: -len(item[1]))
        )


def between(items: Iterable[object], separator: object) -> Html:
    return joined([separator if number else None, item] for number, item in enumerate(items))


def faint(*children: object) -> Html:
    return tag("span.wl-faint", *children)


def names(items: Sequence[object], most: int = _MOST_CHIPS) -> Html:
    return joined(between((tag("bdi", item) for item in items[:most]), ", "), _more(items, most))


def _more(items: Sequence[object], most: int = _MOST_CHIPS) -> Html | None:
    if len(items) <= most:
        return None
    return tag("span.wl-faint", f" +{len(items) - most}", title=", ".join(map(str, items[most:])))


def passage(row: Mapping[Any, Any]) -> Html:
    """The mark is no isolate, so a right-to-left sentence keeps its order around it."""
    return tag("div.wl-passage", starmap(_marked, pieces(row)), dir="auto")


def _marked(words: str, roles: list[str]) -> object:
    arguments = [role for role in roles if role in ARGUMENTS]
    return tag("mark", words, data_role=" and ".join(arguments) or None) if roles else words


def percent(share: float) -> str:
    """
    >>> percent(0.0004), percent(0.034), percent(0.5)
    ('<0.1%', '3.4%', '50%')
    """
    return (
        "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"
    )


def bar(low: float, high: float, kind: str = "") -> Html:
    """Its ends are shares of the track."""
    style = f"left:{min(low, high):.1%};width:{abs(high - low):.1%}"
    return tag("span.wl-bar" + (f".wl-{kind}" if kind else ""), style=style)


def point(at: float, kind: str) -> Html:
    """A "dot" or a "tick" on a track."""
    return tag(f"span.wl-{kind}", style=f"left:{at:.1%}")


def meter(text: str, *marks: Html | None, wide: bool = False) -> Html:
    track = tag("span.wl-track" + (".wl-wide" if wide else ""), marks)
    return tag("span.wl-meter", tag("span", text), track)


def share_meter(share: float, full: float = 1.0, kind: str = "", wide: bool = False) -> Html:
    if is_missing(share):
        return Html()
    filled = bar(0, min(share / full, 1), kind) if share > 0 and full > 0 else None
    return meter(percent(share), filled, wide=wide)


def sentence(text: str) -> Html:
    """Backticks mark code, as they do in weaklab's messages."""
    return joined(tag("code", part) if n % 2 else part for n, part in enumerate(text.split("`")))


def notes(lines: Iterable[str]) -> Html:
    return joined(tag("p.wl-faint", sentence(line)) for line in lines)


def callout(title: str, lines: Sequence[str], kind: str = "") -> Html | None:
    body = [tag("p", tag("b", title)), *(tag("p", sentence(line)) for line in lines)]
    return tag("div.wl-callout" + (f".wl-{kind}" if kind else ""), body) if lines else None
