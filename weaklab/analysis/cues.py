"""Cues: words in and around candidates, each of which a built-in function can look for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from weaklab.core.candidates import Candidates
from weaklab.core.labels import Hierarchy, parse_vote
from weaklab.core.pairs import Pairs
from weaklab.corpus.english import PREPOSITIONS
from weaklab.functions.arguments import ORDERS, Arguments
from weaklab.functions.base import LabelingFunction, Scope
from weaklab.functions.hearst import hearst
from weaklab.functions.regex import regex

CLASS_NOUN = "class noun"
_MOST_NOUNS = 300
_EMPTY = [*PREPOSITIONS, "the", "and"]  # beside a name these say something, inside it nothing
_NEAR_A_PATTERN = [
    r"\b(\p{Ll}{3,}),? (?:such as|including|especially)\b",
    r"\b(?:and|or) other (\p{Ll}{3,})\b",
    r", an? (\p{Ll}{3,})\b",
    r", an? \w+ (\p{Ll}{3,})\b",
]


@dataclass(frozen=True)
class _Family:
    """`finder` picks cues out of the field `on`, and `pattern` looks for some of them again."""

    on: str
    finder: str
    pattern: str
    name: str
    order: str | None = None  # of a pair's arguments


_WORD = r"\p{L}\w+"
_BETWEEN = {
    "word between": (rf"\b{_WORD}", r"\b{}\b", "has"),
    "last words between": (rf"\b{_WORD} {_WORD}$", r"\b{}$", "ends"),
    "all words between": (rf"^{_WORD}(?: {_WORD}){{0,4}}$", "^{}$", "says"),
}
_FAMILIES = {
    "mentions": {
        "last word": _Family("text", rf"\s{_WORD}$", r"\s{}$", "ends"),
        "first word": _Family("text", rf"^{_WORD}\s", r"^{}\s", "starts"),
        "word": _Family("text", rf"\b{_WORD}", r"\b{}\b", "has"),
        "suffix": _Family("text", r"\B\p{Ll}{4}$", r"\B{}$", "suffix"),
        "word before": _Family("left", rf"\b{_WORD}$", r"\b{}$", "after"),
        "words before": _Family("left", rf"\b{_WORD} {_WORD}$", r"\b{}$", "after"),
        "word after": _Family("right", rf"^{_WORD}", r"^{}\b", "before"),
        "words after": _Family("right", rf"^{_WORD} {_WORD}", r"^{}\b", "before"),
    },
    "pairs": {
        f"{kind}, {order.replace('_', ' ')}": _Family("between", *family, order)
        for kind, family in _BETWEEN.items()
        for order in ORDERS
    },
    "texts": {"word": _Family("text", rf"\b{_WORD}", r"(?i)\b{}\b", "has")},
}


def find_cues(candidates: Candidates) -> pl.DataFrame:
    """The `row`, `kind` and `cue` of every cue, once a candidate."""
    parts, rows = [], pl.int_range(pl.len(), dtype=pl.Int32).alias("row")
    for kind, family in _FAMILIES[candidates.task].items():
        field = candidates.field(family.on)
        field = field.str.to_lowercase() if candidates.task == "texts" else field
        field = {"left": field.str.tail(60), "right": field.str.head(60)}.get(family.on, field)
        found = field.str.extract_all(family.finder).to_frame("cue").select(rows, "cue")
        found = found.explode("cue", empty_as_null=False, keep_nulls=False)
        if family.order and isinstance(candidates, Pairs):
            found = found.filter(Arguments(family.order).hold(candidates)[found["row"].to_numpy()])
        if family.on == "text" or kind.startswith("word between"):
            found = found.filter(~pl.col("cue").str.to_lowercase().str.strip_chars().is_in(_EMPTY))
        if kind == "suffix":
            found = found.filter(_is_productive(field.gather(found["row"]), found["cue"]))
        parts.append(found.select("row", kind=pl.lit(kind), cue=pl.col("cue").str.strip_chars()))
    if candidates.task == "mentions":
        parts.append(_class_nouns(candidates))
    return pl.concat(parts).unique(maintain_order=True)


def _is_productive(texts: pl.Series, suffixes: pl.Series) -> pl.Series:
    """Whether a suffix ends many words, as "osis" does, and not mostly one, as "otel" does."""
    words = pl.col("text").str.extract(r"(\w+)$")
    is_varied = (2 * words.n_unique() > pl.col("text").n_unique()).over("suffix")
    return pl.DataFrame({"text": texts, "suffix": suffixes}).select(is_varied).to_series()


def _class_nouns(candidates: Candidates) -> pl.DataFrame:
    """Run the Hearst patterns with every likely noun as its own label."""
    texts = candidates.shard.documents["text"]
    near = pl.concat(
        texts.str.extract_all(cue).explode(empty_as_null=False).str.extract(cue).drop_nulls()
        for cue in _NEAR_A_PATTERN
    )
    counts = near.alias("noun").value_counts().sort("count", "noun", descending=True)
    nouns, schema = counts["noun"].head(_MOST_NOUNS).to_list(), {"row": pl.Int32, "cue": pl.String}
    found = pl.DataFrame(schema=schema)
    if nouns:
        scope = Scope(Path(), "mentions", Hierarchy(nouns))
        (function,) = hearst({noun: noun for noun in nouns}).bind(CLASS_NOUN, scope)
        matches = function.run(candidates.shard)
        row = candidates.rows_of_spans(matches["start"].to_numpy(), matches["end"].to_numpy())
        cues = [parse_vote(vote)[1][0] for vote in matches["label"]]
        found = pl.DataFrame([row, cues], schema, orient="col").filter(pl.col("row") >= 0)
    return found.select("row", kind=pl.lit(CLASS_NOUN), cue="cue")


def function_name(task: str, kind: str, label: str) -> str:
    """
    >>> function_name("mentions", "last word", "/location/body-of-water")
    'ends_body_of_water'
    """
    opening = "isa" if kind == CLASS_NOUN else _FAMILIES[task][kind].name
    name = f"{opening}_" + re.sub(r"\W+", "_", label.rpartition("/")[2].lower()).strip("_")
    return name if name.isidentifier() else opening


def cue_function(task: str, kind: str, cues: list[str], label: str, name: str) -> LabelingFunction:
    """The function that votes `label` wherever one of these cues occurs."""
    if kind == CLASS_NOUN:
        return hearst(dict.fromkeys(cues, label), name=name)
    family, words = _FAMILIES[task][kind], "|".join(cues)  # cues are made of word characters
    pattern = family.pattern.format(f"({words})" if len(cues) > 1 else words)
    return regex(pattern, label, on=family.on, order=family.order, name=name)
