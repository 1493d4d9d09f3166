"""What the form of two names says about whether they name one thing."""

from __future__ import annotations

import polars as pl

from weaklab.core.arrays import Array
from weaklab.corpus.english import LEGAL_FORMS, MINOR_WORDS, TITLES
from weaklab.graph.resolution.spelling import edits, folded
from weaklab.graph.resolution.weighing import vote

_TITLES = "|".join(sorted({title.lower().rstrip(".") for title in TITLES}))
_QUALIFIED = r"^((north|south|east|west)(ern)?|new|upper|lower|central|greater|mrs|lady) "
_NUMBERS = r"\d+|\b(?:[ivx]{2,}|jr|sr)\b|\b[ivx]$"


def describe(text: pl.Series, kind: pl.Series) -> pl.DataFrame:
    """The parts of each name that are compared. `kind` is the top level of its type, or null."""
    words = pl.col("key").str.split(" ")
    major = words.list.filter(~pl.element().is_in(MINOR_WORDS))
    is_person = pl.col("kind").is_in(["per", "person", "people"]).fill_null(False)
    titled = pl.col("key").str.replace(rf"^(({_TITLES}) )+(\S+ \S)", "${3}")
    return (
        pl.DataFrame({"key": _bare(text), "kind": kind, "text": text})
        .with_columns(key=pl.when(is_person).then(titled).otherwise("key"), is_person=is_person)
        .with_columns(
            squeezed=pl.col("key")
            .str.replace_all(r"(\D) ", "${1}")
            .str.replace_all(r" (\D)", "${1}"),
            words=words.list.len(),
            first=words.list.first(),
            last=words.list.last(),
            initials=major.list.eval(pl.element().str.head(1)).list.join(""),
            numbers=pl.col("key").str.extract_all(_NUMBERS).list.join(" "),
            is_acronym=pl.col("text").str.contains(r"^([Tt]he )?(\p{Lu}[.&/ ]*){2,8}s?$"),
        )
        .drop("text")
    )


def _bare(text: pl.Series) -> pl.Series:
    """Folded, without an article, a possessive or a company's legal form."""
    key = folded(text.str.replace(r"\s?['’]s$", "")).str.replace(r"^the ", "")
    key = key.str.replace(rf"(\w\w) ({'|'.join(LEGAL_FORMS)})$", "${1}")
    return key.zip_with(key != "", text)


def relate(short: pl.DataFrame, long: pl.DataFrame) -> pl.DataFrame:
    """How each two described names are related. `short` has no more words than `long`."""
    pairs = pl.concat([short, long.select(pl.all().name.prefix("long_"))], how="horizontal")
    pairs = pairs.with_columns(edits=edits(short["squeezed"], long["squeezed"], 1))
    c = pl.col
    key, long_key = c("key"), c("long_key")
    is_person = c("is_person") | c("long_is_person")
    may_be_person = is_person | (c("kind").is_null() & c("long_kind").is_null())
    is_inside = key.str.split(" ").list.set_difference(long_key.str.split(" ")).list.len() == 0
    is_initial = (c("first").str.len_chars() == 1) | (c("long_first").str.len_chars() == 1)
    same_initials = c("long_initials").str.starts_with(c("initials").str.head(-1))
    same_ends = (c("words") > 1) & (c("last") == c("long_last"))
    stem = c("squeezed").str.head(-1)
    return pairs.select(
        equal=c("edits") == 0,
        typo=(c("edits") == 1) & (c("squeezed").str.len_chars() > 7),
        inflected=(c("words") == c("long_words"))
        & (stem.str.len_chars() > 3)
        & ~is_person
        & c("long_squeezed").str.strip_prefix(c("squeezed")).is_in(["s", "n", "an", "ian", "ish"]),
        acronym=c("is_acronym") & (c("long_words") > 1) & (c("squeezed") == c("long_initials")),
        ending=long_key.str.ends_with(" " + key),
        beginning=long_key.str.starts_with(key + " "),
        fuller=same_ends
        & may_be_person
        & (((c("first") == c("long_first")) & is_inside) | (is_initial & same_initials)),
        is_person=is_person,
        may_be_person=may_be_person,
        is_place=c("long_kind").is_in(["loc", "location", "gpe", "place"]).fill_null(False),
        qualified=long_key.str.contains(_QUALIFIED)
        | long_key.str.strip_suffix(key).str.contains(r" (of|in|at|for|and|the) $"),
        renumbered=c("numbers") != c("long_numbers"),
        both_full=(c("words") > 1) & ~c("is_acronym"),
    )


def votes_in_document(how: pl.DataFrame, follows: Array) -> dict[str, Array]:
    """`follows` marks the short names that first appear after the long one."""
    is_a = {name: how[name].to_numpy() for name in how.columns}
    ending = is_a["ending"] & ~is_a["qualified"] & (is_a["is_person"] | follows) & ~is_a["is_place"]
    beginning = is_a["beginning"] & (is_a["is_person"] | (follows & ~is_a["is_place"]))
    return _votes(
        how,
        spelling=is_a["equal"] | is_a["typo"] | is_a["inflected"],
        acronym=is_a["acronym"],
        ending=ending,
        beginning=beginning,
        fuller=is_a["fuller"],
    )


def votes_across_documents(how: pl.DataFrame, is_defined: Array) -> dict[str, Array]:
    """Here a part of a name proves nothing. `is_defined` marks acronyms spelt out somewhere."""
    fuller = (how["fuller"] & how["is_person"]).to_numpy()
    return _votes(how, spelling=how["equal"].to_numpy(), fuller=fuller, acronym=is_defined)


def _votes(how: pl.DataFrame, **likenesses: Array) -> dict[str, Array]:
    renumbered = how["renumbered"].to_numpy() & ~how["equal"].to_numpy()
    is_alike = (sum(likenesses.values()) > 0) & ~renumbered
    votes = {name: vote(same=marks & ~renumbered) for name, marks in likenesses.items()}
    return votes | {"rival": vote(different=~is_alike & how["both_full"].to_numpy())}
