"""Reading what a graph is made of: tables of facts, labelled pairs, triples and mentions."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.labels import NONE
from weaklab.core.wording import counted
from weaklab.corpus.columns import KB_NAME, KB_TYPE, Columns
from weaklab.corpus.english import PRONOUNS
from weaklab.corpus.locations import exists, require_files
from weaklab.corpus.tables import Table, read_table
from weaklab.functions.fact_rows import FACT_COLUMNS, of_tuples
from weaklab.functions.facts import SUFFIXES

ENDS = ("subject", "object")
TRIPLE = ("subject", "relation", "object")
OFFSETS = [f"{end}_{edge}" for end in ENDS for edge in ("start", "end")]

_FACT: Columns = {
    "subject": ["head"],
    "relation": FACT_COLUMNS["relation"],
    "object": ["tail"],
}
_ABOUT_FACT: Columns = {
    **{
        f"{end}_{part}": [f"{role}_{part}"]
        for end, role in zip(ENDS, ("head", "tail"), strict=True)
        for part in ("type", "start", "end")
    },
    **dict.fromkeys(["doc_id", "sentence", "phrase", "status", "asserted"], ()),
    **dict.fromkeys(["inferred", "rule", "because"], ()),
    "probability": ["confidence"],
}
_MENTION: Columns = {**dict.fromkeys(["doc_id", "start", "end", "text"], ()), "label": ["type"]}

logger = logging.getLogger("weaklab")


class Statements(NamedTuple):
    """`facts` has a row for each time that one is stated, and `mentions` the labelled spans.

    `bystanders` are spans that may be in no fact, and `entities` those of exported graphs.
    """

    facts: pl.DataFrame
    mentions: pl.DataFrame
    bystanders: list[pl.DataFrame]
    entities: list[pl.DataFrame]


@dataclass(frozen=True)
class Bystanders:
    """A source of `doc_id`, `start`, `end`, `text` and `type` that only helps to resolve names."""

    spans: pl.DataFrame


def read_statements(sources: Iterable[Any], min_probability: float) -> Statements:
    facts = [_facts(read_table(pl.DataFrame(schema=TRIPLE), _FACT, _ABOUT_FACT))]
    mentions = [_mentions(_mention_table(pl.DataFrame(schema=list(_MENTION))))]
    bystanders, entities = [], []
    for source in _tables(sources):
        if isinstance(source, Bystanders):
            bystanders.append(source.spans.cast({"start": pl.Int64, "end": pl.Int64}))
            continue
        if isinstance(source, Path) and _is_graph(source):
            facts += _exported_facts(source)
            entities.append(_exported_entities(source))
            continue
        try:
            table = read_table(source, _FACT, _ABOUT_FACT)
        except InputError as lacking:
            try:
                table = _mention_table(source)
            except InputError:
                raise lacking from None
            mentions.append(_mentions(table))
        else:
            facts.append(_facts(table))
            bystanders.append(_unrelated_arguments(table))
    is_likely = pl.col("probability") >= min_probability
    stated, labelled = (pl.concat(parts).filter(is_likely) for parts in (facts, mentions))
    return Statements(stated, labelled, bystanders, entities)


def arguments(stated: pl.DataFrame) -> pl.DataFrame:
    """The spans of all subjects, and then of all objects."""
    return pl.concat(
        stated.select(
            "doc_id", **{part: f"{end}_{part}" for part in ("start", "end", "type")}, text=end
        )
        for end in ENDS
    )


def read_names(source: Any) -> pl.DataFrame:
    """A knowledge base's `name` and `type`."""
    parts = [read_table(table, KB_NAME, KB_TYPE).frame for table in _tables([source])]
    return pl.concat(part.select("name", "type") for part in parts).drop_nulls("name")


def files_of(sources: Iterable[Any]) -> list[Path]:
    return [table for table in _tables(sources) if isinstance(table, Path)]


def _tables(sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            if path.suffix.lower() in (".graphml", ".ttl", ".nt"):
                raise InputError(
                    f"{path} is in a format that a graph writes and does not read. "
                    "Give a table, or a graph that was exported as a folder."
                )
            yield from [path] if _is_graph(path) else require_files(path, SUFFIXES)
        elif not isinstance(source, list):
            yield source
        elif all(isinstance(row, tuple) for row in source):
            yield of_tuples(source)
        else:
            yield from _tables(source)


def _is_graph(folder: Path) -> bool:
    return all(exists(folder / f"{name}.parquet") for name in ("entities", "facts", "evidence"))


def _exported_facts(folder: Path) -> list[pl.DataFrame]:
    """Their names are resolved already. The sentences come from the evidence, with their places."""
    tables = (
        read_table(folder / f"{n}.parquet", _FACT, _ABOUT_FACT) for n in ("facts", "evidence")
    )
    facts, evidence = (_facts(table).with_columns(is_resolved=True) for table in tables)
    return [facts.with_columns(sentence=pl.lit(None, pl.String)), evidence]


def _exported_entities(folder: Path) -> pl.DataFrame:
    schema: dict[Any, Any] = {
        **dict.fromkeys(["name", "type", "link"], pl.String),
        "aliases": pl.List(pl.String),
        "mentions": pl.Int64,
    }
    file = folder / "entities.parquet"
    try:
        return pl.read_parquet(file, columns=list(schema), glob=False).cast(schema)
    except (OSError, pl.exceptions.PolarsError):
        raise InputError(f"{file} is not as a graph wrote it. Export the graph again.") from None


def _unrelated_arguments(table: Table) -> pl.DataFrame:
    """A document often gives a full name in a sentence that states no relation."""
    table = _only(table, pl.col("relation").fill_null(NONE) == NONE)
    spans = arguments(table.frame.with_columns(*map(table.integers, OFFSETS)))
    return spans.drop_nulls(["doc_id", "start", "text"]).unique(maintain_order=True)


def _mention_table(source: Any) -> Table:
    return read_table(source, _MENTION, {"probability": []})


def _mentions(table: Table) -> pl.DataFrame:
    table = _only(table, pl.col("label") != NONE)
    table.require(*_MENTION)
    places = table.integers("start"), table.integers("end")
    return table.frame.select("doc_id", *places, "text", _probabilities(table), type="label")


def _facts(table: Table) -> pl.DataFrame:
    is_undecided = pl.col("relation").is_null() & pl.col("status").is_not_null()
    table = _only(table, pl.col("relation").ne_missing(NONE) & ~is_undecided)
    table.require(*TRIPLE)
    facts = table.frame.with_columns(
        *map(table.integers, OFFSETS),
        _probabilities(table),
        table.flags("asserted", True),
        table.flags("inferred", False),
        relation=pl.coalesce("phrase", "relation"),
        is_resolved=False,
    )
    is_pronoun = (
        pl.col(end).str.contains(PRONOUNS) | pl.col(f"{end}_type").eq_missing("PRONOUN")
        for end in ENDS
    )
    for is_left_out, why in [
        (~pl.col("asserted"), "that the text does not assert"),
        (pl.col("doc_id").is_not_null() & pl.any_horizontal(is_pronoun), "about a pronoun"),
    ]:
        count, facts = len(facts), facts.filter(~is_left_out)
        if count > len(facts):
            logger.info("Left out %s %s.", counted(count - len(facts), "statement"), why)
    return facts.drop("#", "phrase", "status", "asserted")


def _only(table: Table, condition: pl.Expr) -> Table:
    return Table(table.frame.filter(condition), table.origin, table.unit)


def _probabilities(table: Table) -> pl.Series:
    """A row without one is certain. A spreadsheet may have written a decimal comma."""
    cells = table.frame["probability"].fill_null("1").str.replace(",", ".", literal=True)
    numbers = cells.cast(pl.Float64, strict=False)
    table.refuse("probability", ~numbers.is_between(0, 1).fill_null(False), "a number from 0 to 1")
    return numbers
