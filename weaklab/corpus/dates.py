"""Finding dates, which are arguments of relations though they are no names."""

from __future__ import annotations

import re

import polars as pl

from weaklab.core.shard import SPAN, Shard
from weaklab.corpus.english import MONTHS

DATE = "DATE"

_MONTH = rf"(?:{'|'.join(sorted(MONTHS))}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)"
_DAY, _YEAR = r"[0-3]?[0-9](?:st|nd|rd|th)?", "(?:1[0-9]|20)[0-9][0-9]"
_DATE = re.compile(
    rf"(?=[0-9ADFJMNOS])(?<![\w$£€#.,])(?:{_YEAR}-[01][0-9]-[0-3][0-9]"
    rf"|(?:{_DAY} {_MONTH}(?: ?,)? |{_MONTH} (?:{_DAY}(?: ?,)? )?)?{_YEAR})(?![\w%]|[.,][0-9])"
)


def find_dates(shard: Shard) -> pl.DataFrame:
    """Years from 1000 to 2099, with their English month and their day where those are written."""
    found = [(*match.span(), DATE) for match in _DATE.finditer(shard.text.string)]
    return pl.DataFrame(found, SPAN.to_schema(), orient="row")
