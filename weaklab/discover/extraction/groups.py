"""Grouping relation phrases that mean the same, after Resolver (Yates and Etzioni, 2009)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from weaklab.core.errors import require_number
from weaklab.core.names import name_keys
from weaklab.core.settings import DEFAULT_ENCODER
from weaklab.corpus.locations import as_path
from weaklab.corpus.tables import read_table
from weaklab.discover.extraction.synonyms import join_synonyms, turned
from weaklab.discover.extraction.tree import OBJECT_KINDS, PRONOUN
from weaklab.discover.extraction.wording import group_name

if TYPE_CHECKING:
    import pandas as pd

_ROLES = ("subject", "object")


def relation_groups(
    triples: Any, *, min_pairs: int = 3, encoder: str = DEFAULT_ENCODER
) -> pd.DataFrame:
    """Group the synonymous phrases of the asserted `triples`, a DataFrame or a file.

    A row is named after its commonest phrase, and `relation_phrases` makes a function of it. A
    phrase needs `min_pairs` different pairs of arguments, which is ReVerb's lexical constraint.
    """
    require_number("min_pairs", min_pairs, 1, whole=True)
    uses = _read(triples).unique(
        ["phrase", "subject_key", "object_key"], keep="first", maintain_order=True
    )
    senses = (
        uses.group_by("phrase", "object_kind").len("pairs").filter(pl.col("pairs") >= min_pairs)
    )
    senses = senses.sort("pairs", "phrase", "object_kind", descending=[True, False, False])
    senses = senses.with_row_index("sense")
    uses = uses.join(senses.drop("pairs"), ["phrase", "object_kind"], maintain_order="left")
    leader, is_inverse = join_synonyms(senses, uses, encoder)
    senses = senses.with_columns(leader=leader, is_inverse=is_inverse)
    return _summary(senses, uses).to_pandas().set_index("group").map(_as_list)


def _as_list(cell: Any) -> Any:
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


def _read(triples: Any) -> pl.DataFrame:
    required = dict.fromkeys(["subject", "relation", "object"], ())
    optional = dict.fromkeys(["phrase", "asserted", "subject_type", "object_type", "sentence"], ())
    table = read_table(as_path(triples), required, optional)
    table.require(*required)
    rows = table.frame.filter(table.flags("asserted", True))
    return rows.with_columns(
        *(name_keys(rows[role]).alias(f"{role}_key") for role in _ROLES),
        phrase=pl.coalesce("phrase", pl.col("relation").str.to_lowercase()),
        object_kind=pl.col("object_type").replace_strict(
            OBJECT_KINDS, default="thing", return_dtype=pl.String
        ),
    )


def _summary(senses: pl.DataFrame, uses: pl.DataFrame) -> pl.DataFrame:
    inverse, kind = pl.col("is_inverse"), pl.col("object_kind")
    groups = senses.group_by("leader").agg(
        phrases=pl.col("phrase").filter(~inverse),
        inverses=pl.col("phrase").filter(inverse),
        object_kind=kind.first(),
        pairs=pl.col("pairs").sum().cast(pl.Int64),
    )
    names = map(group_name, groups["phrases"].list.first(), groups["object_kind"])
    groups = groups.with_columns(group=pl.Series(list(names), dtype=pl.String))
    uses = uses.join(senses.select("sense", "leader", inverse), "sense", maintain_order="left")
    types = pl.col("subject_type", "object_type").replace(PRONOUN, None)
    uses = turned(uses.with_columns(types), inverse, "type")
    clarity = pl.sum_horizontal(pl.col("subject_type", "object_type").is_not_null())
    example = pl.concat_str("subject", "relation", "object", separator=" | ")
    typical = uses.group_by("leader").agg(
        *(_typical(f"{role}_type") for role in _ROLES),
        example=example.get((clarity + 3 * (pl.col("sense") == pl.col("leader"))).arg_max()),
    )
    columns = [
        "group",
        "phrases",
        "inverses",
        "subject_type",
        "object_type",
        "object_kind",
        "pairs",
        "example",
    ]
    return (
        groups.join(typical, "leader")
        .sort("pairs", "group", descending=[True, False])
        .select(columns)
    )


def _typical(column: str) -> pl.Expr:
    """The commonest type, if it has a fair share of all arguments and of those that have a type."""
    types = pl.col(column)
    commonest = types.drop_nulls().mode().sort().first()
    count = (types == commonest).sum()
    return (
        pl.when((count >= 0.4 * types.count()) & (count >= 0.1 * pl.len()))
        .then(commonest)
        .alias(column)
    )
