"""The types that a pair's arguments are asked to have."""

from __future__ import annotations

import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.labels import is_within

ANY_TYPE = "*"


def alternatives(wanted: str) -> list[str]:
    return [name.strip() for name in wanted.split("|")]


def is_of_type(kind: str | None, wanted: str) -> bool:
    """Letter case aside, and with the types below a path.

    >>> is_of_type("/person/actor", "ORG|/Person"), is_of_type(None, "PER"), is_of_type(None, "*")
    (True, False, True)
    """
    names = alternatives(wanted.casefold())
    return ANY_TYPE in names or any(is_within((kind or "").casefold(), name) for name in names)


def are_of_type(kinds: pl.Series, wanted: str) -> Array:
    fitting = [kind for kind in kinds.unique().drop_nulls() if is_of_type(kind, wanted)]
    return kinds.is_in(fitting).fill_null(is_of_type(None, wanted)).to_numpy()
