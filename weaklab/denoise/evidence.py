"""Votes that follow from the other votes of the same document."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from weaklab.core.candidates import Candidates
from weaklab.core.labels import NONE
from weaklab.core.votes import Source, Votes
from weaklab.corpus.english import PRONOUNS

DERIVED_SOURCES = ("same_name", "surname", "acronym")

_FULL_NAME = r"^(?:\p{Lu}[\w.'’-]* ){1,3}(\p{Lu}[\w'’-]*\p{Ll})$"
_ACRONYM = r"^(?:\w{0,2}\p{Lu}[\w&.-]{1,3}|\w{0,4}\p{Lu}[\w&.-]{0,3}\p{Lu}[\w&.-]{0,4})$"


def document_evidence(candidates: Candidates, votes: Votes) -> Votes:
    """Add the votes of `DERIVED_SOURCES`, each of which passes on what the others said.

    - `same_name`: what was said about the name's other mentions in the document.
    - `surname`: to "Jordan", what was said about the last "Michael Jordan" before it.
    - `acronym`: to each "WHO", what was said about "World Health Organization (WHO)".
    """
    votes = votes.where(np.array([s.kind != "derived" for s in votes.sources], bool)[votes.source])
    sources = tuple(
        dict.fromkeys([*votes.sources, *(Source(n, "derived") for n in DERIVED_SOURCES)])
    )
    mentions = _mentions(candidates)
    cast = pl.DataFrame({"row": votes.row, "source": votes.source, "value": votes.value})
    cast = cast.cast(pl.Int32).unique()
    # That a long name is no entity says nothing about its short forms.
    naming = cast.filter(
        ~pl.col("value").is_in([n for n, v in enumerate(votes.values) if v == NONE])
    )
    donors = mentions.join(naming, on="row", how="semi", maintain_order="left")
    tallies = [
        _same_name(mentions, cast),
        _tally(_surnames(mentions, donors), naming),
        _tally(_acronyms(candidates, mentions, donors), naming),
    ]
    new = pl.concat(
        tally.filter(pl.col("len") == pl.col("len").max().over("row"))
        .select("row", "value", source=sources.index(Source(name, "derived")))
        .sort("row", "value")
        for name, tally in zip(DERIVED_SOURCES, tallies, strict=True)
    )
    row, source, value = (
        np.append(getattr(votes, column), new[column].to_numpy()).astype(np.int32)
        for column in ("row", "source", "value")
    )
    order = np.argsort(row, kind="stable")
    return replace(votes, row=row[order], source=source[order], value=value[order], sources=sources)


def _mentions(candidates: Candidates) -> pl.DataFrame:
    """The candidates with their `name`, which is their text without an article or possessive."""
    name = candidates.field("text").str.replace(r"^[Tt]he\s+", "").str.replace(r"\s*['’]s$", "")
    columns = {"doc": candidates.doc, "start": candidates.start, "end": candidates.end}
    table = pl.DataFrame({"row": np.arange(len(name), dtype=np.int32), **columns, "name": name})
    return table.filter(~pl.col("name").str.contains(PRONOUNS))


def _tally(links: pl.DataFrame, cast: pl.DataFrame) -> pl.DataFrame:
    """Count the votes for each value on the `donor`s of each `row`."""
    return links.join(cast, left_on="donor", right_on="row").group_by("row", "value").len()


def _same_name(mentions: pl.DataFrame, cast: pl.DataFrame) -> pl.DataFrame:
    name = ("doc", "name")
    mentions = mentions.select(
        "row", group=pl.col("row").min().over(name), size=pl.len().over(name)
    )
    mentions = mentions.filter(pl.col("size") > 1)
    # A vote that every mention has, such as a dictionary's, would only be counted twice.
    said = mentions.join(cast, on="row")
    said = said.filter(pl.len().over("group", "source", "value") < pl.col("size"))
    own = said.group_by("row", "value").len("own")
    heard = mentions.join(said.group_by("group", "value").len(), on="group")
    heard = heard.join(own, on=["row", "value"], how="left")
    heard = heard.select("row", "value", len=pl.col("len") - pl.col("own").fill_null(0))
    return heard.filter(pl.col("len") > 0)


def _surnames(mentions: pl.DataFrame, donors: pl.DataFrame) -> pl.DataFrame:
    full = donors.select("doc", "end", donor="row", name=pl.col("name").str.extract(_FULL_NAME))
    # "Jordan" within "Jordan River" is not short for anything.
    covered = pl.col("end").cum_max().shift(fill_value=0) >= pl.col("end")
    alone = mentions.filter(~covered, pl.col("start").ne_missing(pl.col("start").shift(-1)))
    links = alone.join_asof(
        full.drop_nulls().sort("end", "donor"),
        left_on="start",
        right_on="end",
        by=["doc", "name"],
        check_sortedness=False,
    )
    return links.select("row", "donor").drop_nulls()


def _acronyms(candidates: Candidates, mentions: pl.DataFrame, donors: pl.DataFrame) -> pl.DataFrame:
    short = mentions.filter(pl.col("name").str.contains(_ACRONYM))
    start = short["start"].to_numpy()
    before = candidates.shard.text.slices(np.maximum(start - 3, 0), start)
    bracket = before.str.extract(r"( ?\( ?)$").str.len_chars().cast(pl.Int32)
    defined = short.select("doc", "name", end=pl.col("start") - bracket)
    pairs = defined.join(donors.select("end", donor="row", long="name"), on="end")
    fitting = [_abbreviates(*names) for names in pairs.select("name", "long").iter_rows()]
    pairs = pairs.filter(pl.Series(fitting, dtype=pl.Boolean))
    pairs = pairs.group_by("doc", "name").agg(pl.col("donor").min())
    return short.join(pairs, on=["doc", "name"]).select("row", "donor")


def _abbreviates(short: str, long: str) -> bool:
    """Whether the first letter of `short` opens a word of `long`, and the others follow in order.

    >>> _abbreviates("GTN", "glyceryl trinitrate"), _abbreviates("AP", "Paris")
    (True, False)
    """
    letters = [letter for letter in short.casefold() if letter.isalpha()]
    rest = iter(f" {long.casefold()}".replace("-", " ").partition(f" {letters[0]}")[2])
    return len(letters) > 1 and all(letter in rest for letter in letters[1:])
