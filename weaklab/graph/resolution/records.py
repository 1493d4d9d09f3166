"""Grouping the rows of tables into entities, in turn with matching the tables' columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from weaklab.core.arrays import Array, factorise
from weaklab.graph.resolution.blocking import RecordPairs
from weaklab.graph.resolution.likeness import Likeness
from weaklab.graph.resolution.partition import FORBIDDEN, Links, in_order, partition
from weaklab.graph.resolution.ranking import ranked_weights
from weaklab.graph.resolution.schema import ColumnMatcher
from weaklab.graph.resolution.spelling import folded
from weaklab.graph.resolution.words import Words

_ROUNDS = 3
_HOPELESS = -4.0  # log-odds
_OBJECTION = 0.1  # the weight of the worst pair between two clusters, beside that of their mean


def resolve_records(tables: Sequence[pl.DataFrame], gold: Array) -> tuple[Array, Array]:
    """Number the cluster of each row, and the field of each column, table after table.

    The tables hold text. `gold` numbers each row's entity, or is -1.
    """
    wide = pl.concat(
        [_folded_table(table, number) for number, table in enumerate(tables)], how="diagonal"
    )
    source = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    # Equal rows are resolved once, so that their number hides no other row from the blocking.
    is_blank = wide.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
    is_generic = _generic_rows(wide) if len(tables) > 1 else is_blank
    apart = np.where(is_generic, np.arange(len(wide)), -1)
    record = factorise(wide.with_columns(gold=gold, apart=apart).to_struct())[0]
    first = np.unique(record, return_index=True)[1]
    wide, source, gold, is_generic = wide[first], source[first], gold[first], is_generic[first]

    words = Words.of(wide)
    headers = [name for table in tables for name in table.columns]
    owners = np.repeat(np.arange(len(tables)), [table.width for table in tables])
    matcher = ColumnMatcher(headers, owners, words)
    pairs, fields = words.candidates(wide), matcher.fields()
    for remaining in reversed(range(_ROUNDS)):
        alike = Likeness.of(_merged_columns(wide, fields), words, fields, pairs)
        clusters = _clusters(alike, source, gold, is_generic)
        left, right = alike.pairs
        across = (clusters[left] == clusters[right]) & (source[left] != source[right])
        better = matcher.fields(_or_nearest(alike, across, source))
        if not remaining or np.array_equal(better, fields):
            break
        fields = better
    return in_order(clusters[record]), fields


def _merged_columns(wide: pl.DataFrame, fields: Array) -> pl.DataFrame:
    """One column for each field, from its columns in the several tables."""
    groups = [np.flatnonzero(fields == field).tolist() for field in range(fields.max() + 1)]
    return wide.select(pl.coalesce(pl.nth(group)) for group in groups)


def _folded_table(table: pl.DataFrame, number: int) -> pl.DataFrame:
    columns = {f"{number} {column.name}": folded(column).replace("", None) for column in table}
    return pl.DataFrame(columns)


def _or_nearest(alike: Likeness, is_match: Array, source: Array) -> RecordPairs:
    """While no rows match, as the columns are still wrong, the likest stand in for them."""
    left, right = alike.pairs
    if not is_match.any():
        is_match = (source[left] != source[right]) & (alike.wording > 0.5)
    return left[is_match], right[is_match]


def _clusters(alike: Likeness, source: Array, gold: Array, is_generic: Array) -> Array:
    size, odds = len(source), alike.odds()
    left, right = alike.pairs
    has_gold = gold >= 0
    # A pair matters only if hopeful pairs connect its records.
    hopeful = odds > _HOPELESS * (2 if has_gold.any() else 1)
    graph = csr_array((hopeful[hopeful], (left[hopeful], right[hopeful])), (size, size))
    region = connected_components(graph, directed=False)[1]
    kept = region[left] == region[right]
    links = Links(size, left, right, odds[:, None])
    links = (_with_all_features(links, alike) if has_gold.any() else links).only(kept)
    weights, start = links.weights(_OBJECTION), np.arange(size)
    if has_gold.any():
        weights = ranked_weights(links, weights, gold)
        # Each gold entity starts as one group, and no two of them may end in one cluster.
        links, weights = _forbidding(links, weights, has_gold)
        start = in_order(np.where(has_gold, size + gold, start))
    is_distinct = _distinct_tables(source, left[odds > 0], right[odds > 0])
    if not is_distinct.any():
        return partition(links, weights, start)
    # An entity takes one row of each such table. A row that is left over joins only its double.
    strict = links, weights
    for table in np.flatnonzero(is_distinct):
        strict = _forbidding(*strict, source == table)
    paired = partition(*strict, start)
    doubles = links.only((alike.are_doubles & ~is_generic[left] & ~is_generic[right])[kept])
    links, weights = _forbidding(doubles, weights, np.bincount(paired)[paired] > 1)
    return partition(links, weights, paired)


def _with_all_features(links: Links, alike: Likeness) -> Links:
    """Add what only gold can weigh: each column's agreement, and its clash between clusters."""
    leanings = (alike.agreement - 0.5) * alike.is_compared
    scores = np.column_stack([links.scores, np.ones(len(leanings)), alike.wording, leanings])
    traits = [np.where(column.is_null(), -1, factorise(column)[0]) for column in alike.values]
    return replace(links, scores=scores, traits=traits)


def _forbidding(links: Links, weights: Array, marked: Array) -> tuple[Links, Array]:
    """Rule out the merging of two groups that each have a marked record."""
    seats = [*links.seats, np.where(marked, 0, -1)]
    return replace(links, seats=seats), np.append(weights, -FORBIDDEN)


def _generic_rows(wide: pl.DataFrame) -> Array:
    """Rows with no value of their own, such as a journal's editorials. Two of them may be equal
    and yet be namesakes."""
    is_first = pl.struct(pl.all()).is_first_distinct()
    counts = wide.with_columns(first=is_first).select(
        (pl.col(name).is_null() | (pl.col("first").sum().over(name) > 2)) for name in wide.columns
    )
    return counts.select(pl.all_horizontal(pl.all())).to_series().to_numpy()


def _distinct_tables(source: Array, left: Array, right: Array) -> Array:
    """Mark the tables whose rows are often paired with other tables' and seldom with their own."""

    def records(pairs: Array) -> Array:
        involved = np.union1d(left[pairs], right[pairs])
        return np.bincount(source[involved], minlength=source.max() + 1)

    is_across = source[left] != source[right]
    return records(is_across) > 5 * records(~is_across) + 20
