"""Telling when two spellings are one name."""

from __future__ import annotations

import polars as pl

from weaklab.core.arrays import factorise

# Only spellings in which the day cannot be taken for the month.
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")
_MIDNIGHT = r"[t ]00:00(:00(\.0+)?)?z?$"


def name_keys(names: pl.Series) -> pl.Series:
    """Equal for names that differ in case, spacing, a leading "the" or the spelling of a date.

    >>> name_keys(pl.Series(["The Who", "who ", "June 20 , 1962", "1962-06-20"])).to_list()
    ['who', 'who', '1962-06-20', '1962-06-20']
    """
    number, distinct = factorise(names)
    plain = distinct.str.normalize("NFKC").str.to_lowercase().str.replace_all("’", "'")
    keys = plain.str.replace(r"^\s*the\s+(\S)", "${1}").str.replace_all(r"\s+", "")
    rows = plain.str.contains(r"^\W*\w+\W+\w+\W+.*\d").arg_true()
    rows = rows.filter(plain.gather(rows).str.contains(r"\d{4}"))
    if len(rows):
        keys = keys.scatter(rows, _iso_dates(plain.gather(rows)).fill_null(keys.gather(rows)))
    return keys.gather(number)


def _iso_dates(names: pl.Series) -> pl.Series:
    words = pl.first().str.replace(_MIDNIGHT, "").str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
    words = words.str.replace_all(r"[\s,.]+", " ").str.strip_chars()
    dates = (pl.first().str.to_date(form, strict=False) for form in _DATE_FORMATS)
    return names.to_frame().select(words).select(pl.coalesce(dates).cast(pl.String)).to_series()
