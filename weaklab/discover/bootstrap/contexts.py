"""What bootstrapping reads: *items*, which are names or facts, and the patterns around them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise, positions_in
from weaklab.core.candidates import Candidates
from weaklab.core.names import name_keys
from weaklab.core.pairs import ARGUMENTS, Pairs
from weaklab.functions.name_search import searchable_names

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ITEM_COLUMNS = {"mentions": ["name"], "pairs": list(ARGUMENTS)}
MOST_COUNTS = 6_000_000  # distinct meetings of an item and a pattern that are held at once
_WIDTHS = (1, 2, 3)  # tokens in a pattern
_LONGEST_GAP = 8  # tokens between two arguments; what lies in a longer gap seldom relates them
_LONGEST_LIST = 30
_NUMBER = "0"  # stands for any number in a pattern's words


class Kind(NamedTuple):
    """A place for a pattern. Patterns of different views are independent evidence."""

    on: str
    opens: bool
    closes: bool
    view: int
    weight: float = 1.0
    makes_rules: bool = True


LEFT = Kind("left", False, True, 0)
RIGHT = Kind("right", True, False, 1)
HEAD_WORD = Kind("text", False, True, 2)  # Hudson *River*
HEAD_PHRASE = Kind("text", True, False, 2)  # *University of* Utah
FIRST_WORD = Kind("text", True, False, 2, 0.5)  # *Lake* Erie, but also *National* Gallery
GAP = Kind("between", True, True, 0)
# As rules these would also match across gaps of any length.
GAP_OPENING = Kind("between", True, False, 0, makes_rules=False)
GAP_CLOSING = Kind("between", False, True, 0, makes_rules=False)
HEAD = Kind("head", False, True, 1, makes_rules=False)
TAIL = Kind("tail", False, True, 2, makes_rules=False)
LISTED_WITH = Kind("sentence", False, False, 3, 0.5, makes_rules=False)  # another name, not words
KINDS = (
    *(LEFT, RIGHT, HEAD_WORD, HEAD_PHRASE, FIRST_WORD, LISTED_WITH),
    *(GAP, GAP_OPENING, GAP_CLOSING, HEAD, TAIL),
)

# The candidates that have a pattern of this kind, and the tokens that it covers in each.
_Window = tuple[Kind, Array, Array, Array]


@dataclass(frozen=True)
class Counts:
    """How often each item stands in each pattern. Both are known by hashes, not for storing."""

    matrix: csr_array
    items: pl.Series
    names: pl.DataFrame  # the items' `ITEM_COLUMNS`
    patterns: pl.Series
    kinds: Array  # of each pattern, as a place in `KINDS`
    has_seed: Array  # for each seed, whether it is ever a candidate


def items_of(candidates: Candidates) -> pl.DataFrame:
    """The `ITEM_COLUMNS`, as the text spells them."""
    if candidates.task == "pairs":
        return pl.DataFrame([candidates.field(role) for role in ARGUMENTS])
    return candidates.field("text").to_frame("name")


def item_hashes(items: pl.DataFrame) -> pl.Series:
    """Names are compared as in a dictionary, and facts as in a table of facts."""
    if "name" in items.columns:
        return searchable_names(items["name"], ignore_case=False).hash()
    return pl.DataFrame([name_keys(items[role]).alias(role) for role in ARGUMENTS]).hash_rows()


def count(corpus: Iterable[Candidates], seeds: pl.Series) -> Counts:
    """`seeds` are hashes. A pattern needs two items: one to teach it, and one to be found."""
    from scipy.sparse import csr_array

    schema = {"item": pl.UInt64, "pattern": pl.UInt64, "kind": pl.UInt8, "count": pl.UInt32}
    table, has_seed = pl.DataFrame(schema=schema), np.zeros(len(seeds), bool)
    names = [pl.DataFrame(schema={"hash": pl.UInt64})]
    for candidates in filter(len, corpus):
        spelled, found = items_of(candidates), _patterns_of(candidates)
        spelled = spelled.with_columns(hash=(item := item_hashes(spelled)))
        has_seed |= seeds.is_in(item.implode()).to_numpy()
        if candidates.task == "mentions":
            item = _full_names(spelled, candidates.doc, seeds)
            found = pl.concat([found, _list_mates(candidates, item)], how="diagonal")
        item = item.gather(found["row"])
        part = found.select(item=item, pattern="hash", kind="kind", count=pl.lit(1, pl.UInt32))
        table = pl.concat([table, _summed(part)])
        names.append(_first_of_each(spelled, item))
        if len(table) > MOST_COUNTS:
            table = _best_attested(_summed(table), seeds)
            names = [_first_of_each(pl.concat(names, how="diagonal"), table["item"])]
    table = _summed(table).filter(pl.len().over("pattern") >= 2)
    (row, items), (column, patterns) = factorise(table["item"]), factorise(table["pattern"])
    kinds = np.zeros(len(patterns), np.uint8)
    kinds[column] = table["kind"].to_numpy()
    cells = table["count"].to_numpy().astype(np.float32), (row, column)
    spelled = pl.concat(names, how="diagonal").unique("hash", keep="first")
    spelled = spelled[positions_in(items, spelled["hash"])].drop("hash")
    matrix = csr_array(cells, (len(items), len(patterns)))
    return Counts(matrix, items, spelled, patterns, kinds, has_seed)


def _summed(table: pl.DataFrame) -> pl.DataFrame:
    groups = table.group_by("item", "pattern", maintain_order=True)
    return groups.agg(pl.col("kind").first(), pl.col("count").sum())


def _best_attested(table: pl.DataFrame, seeds: pl.Series) -> pl.DataFrame:
    """Make room by forgetting rare items and rare patterns, from which little can be learnt."""
    attested = pl.min_horizontal(pl.len().over("item"), pl.len().over("pattern"))
    rank = attested.rank("ordinal", descending=True)
    return table.filter((rank <= MOST_COUNTS // 2) | pl.col("item").is_in(seeds.implode()))


def spell_out(corpus: Iterable[Candidates], patterns: pl.Series) -> pl.DataFrame:
    """Find the rules that these hashes stand for, each with its `hash` and `words`."""
    found = []
    for candidates in filter(len, corpus):
        found.append(_first_of_each(_patterns_of(candidates), patterns))
        if not len(patterns := patterns.filter(~patterns.is_in(found[-1]["hash"].implode()))):
            break
    rules = pl.concat(found)
    places = [(KINDS[kind], words) for kind, words in rules.select("kind", "words").iter_rows()]
    return rules.drop("row", "kind").with_columns(
        on=pl.Series([kind.on for kind, _ in places], dtype=pl.String),
        pattern=pl.Series([as_regex(*place) for place in places], dtype=pl.String),
    )


def _first_of_each(table: pl.DataFrame, hashes: pl.Series) -> pl.DataFrame:
    rows = positions_in(table["hash"], hashes.unique()) >= 0
    table = table.filter(rows).unique("hash", keep="first", maintain_order=True)
    # Copied, since a slice of a shard's text keeps all of that text in memory.
    return pl.DataFrame(table.to_dict(as_series=False), table.schema)


def as_regex(kind: Kind, words: str) -> str:
    r"""It never opens with a character that would make it a formula in a spreadsheet.

    >>> print(as_regex(LEFT, "born in 0 in"), as_regex(RIGHT, "(film)"), as_regex(LEFT, "="))
    \bborn in \d+ in$ ^\(film\) \=$
    """
    body = re.sub(r"[\\.^$*+?()\[\]{}|]|^[^\w\"',]", r"\\\g<0>", words).replace(_NUMBER, r"\d+")
    opening = "^" if kind.opens else r"\b" * words[:1].isalnum()
    closing = "$" if kind.closes else r"\b" * words[-1:].isalnum()
    return opening + body + closing


def _patterns_of(candidates: Candidates) -> pl.DataFrame:
    """The `row`, `kind`, `words` and `hash` of each, and for pairs what else a rule demands."""
    shard, is_pairs = candidates.shard, isinstance(candidates, Pairs)
    parts = []
    for kind, has_it, first, stop in (_around_pairs if is_pairs else _around_names)(candidates):
        row = np.flatnonzero(has_it)
        low, high = (bound[row] for bound in candidates.bounds(kind.on))
        start = low if kind.opens else np.maximum(shard.token_start[first[row]], low)
        end = high if kind.closes else np.minimum(shard.token_end[stop[row] - 1], high)
        part = pl.DataFrame({"row": row, "words": shard.text.slices(start, end)})
        parts.append(part.with_columns(kind=pl.lit(KINDS.index(kind), pl.UInt8)))
    words = pl.col("words").str.replace_all(r"\d+", _NUMBER).str.replace_all(r"\s\s+|[^\S ]", " ")
    table = pl.concat(parts).with_columns(words)
    if isinstance(candidates, Pairs):
        order = pl.Series(["tail_first", "head_first"]).gather(candidates.head_first.astype(int))
        demands = candidates.table.select("head_type", "tail_type", order=order)
        table = table.hstack(demands[table["row"]])
    return table.with_columns(hash=table.drop("row").hash_rows())


def _around_names(candidates: Candidates) -> Iterator[_Window]:
    (first, stop), (opening, closing) = candidates.token_range, candidates.sentence_token_range
    for width in _WIDTHS:
        yield LEFT, first - width >= opening, first - width, first
        yield RIGHT, stop + width <= closing, stop, stop + width
    shard = candidates.shard
    second = shard.token_start[np.minimum(first + 1, stop - 1)]
    is_linked = (stop - first > 2) & shard.text.test("islower", second)
    is_linked &= shard.text.test("isupper", candidates.start)
    yield HEAD_PHRASE, is_linked, first, first + 2
    yield HEAD_WORD, (stop - first > 1) & ~is_linked, stop - 1, stop
    yield FIRST_WORD, (stop - first > 1) & ~is_linked, first, first + 1


def _list_mates(candidates: Candidates, items: pl.Series) -> pl.DataFrame:
    """In "Mali, Togo and Chad", each name is a pattern of all three. "Lyon, France" is no list."""
    ends = candidates.end[:-1]
    gaps = candidates.shard.text.slices(ends, np.clip(candidates.start[1:], ends, ends + 12))
    gap = pl.col("gap").str
    joins = gap.contains(r"^(\s?,|(\s?,)?\s(and|or))\s(the\s)?$")
    table = pl.DataFrame({"gap": pl.concat([pl.Series([""]), gaps]), "hash": items})
    table = table.with_row_index("row").with_columns(list=(~joins).cum_sum())
    is_list = (joins & gap.contains("and|or")).any().over("list")
    table = table.filter(is_list & (pl.len().over("list") <= _LONGEST_LIST))
    mates = table.select("list", pl.col("row").cast(pl.Int64)).join(
        table.select("list", "hash"), on="list", maintain_order="left_right"
    )
    return mates.select("row", "hash", kind=pl.lit(KINDS.index(LISTED_WITH), pl.UInt8))


def _around_pairs(pairs: Candidates) -> Iterator[_Window]:
    low, high = pairs.bounds("between")
    first, stop = pairs.shard.token_range(low, high)
    size = np.where(high > low, stop - first, 0)
    is_near = size <= _LONGEST_GAP
    yield GAP, is_near, first, stop
    for width in _WIDTHS[1:]:
        yield GAP_OPENING, is_near & (size >= width), first, first + width
        yield GAP_CLOSING, is_near & (size >= width), stop - width, stop
    for kind in (HEAD, TAIL):
        end = pairs.shard.token_range(*pairs.bounds(kind.on))[1]
        yield kind, is_near, end - 1, end


def _full_names(names: pl.DataFrame, doc: Array, seeds: pl.Series) -> pl.Series:
    """Each name's hash, where "Curie" is the "Marie Curie" that its document named first.

    That gives a rare name the contexts of its short form, and keeps surnames from being learnt.
    """
    table = names.with_columns(doc=doc).with_row_index("at")
    surname = pl.col("name").str.extract(r"^(?:\p{Lu}\S*\s){1,2}(\S+)$")
    full = table.select("doc", name=surname, full="hash", named_at="at").drop_nulls()
    full = full.unique(["doc", "name"], keep="first")
    table = table.join(full, on=["doc", "name"], how="left", maintain_order="left")
    is_short = pl.col("named_at") < pl.col("at").min().over("doc", "name")
    is_short &= ~pl.col("hash").is_in(seeds.implode())
    return table.select(pl.when(is_short).then("full").otherwise("hash")).to_series()
