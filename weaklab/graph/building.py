"""From statements about names to facts about entities."""

from __future__ import annotations

import polars as pl

from weaklab.core.facts import fact_probability
from weaklab.graph.contents import Contents
from weaklab.graph.resolution.mentions import resolve_mentions
from weaklab.graph.statements import ENDS, OFFSETS, TRIPLE, Statements

_SPAN = ["doc_id", "start", "end", "text"]
# "The song" is another one in each document.
_DESCRIPTION = r"^(?i:the|this|that|these|those|his|her|its|their) \P{Lu}+$"
_USUAL_TYPE = pl.col("type").drop_nulls().mode().min()
_TOP_LEVEL = pl.col("type").str.to_lowercase().str.extract("([^/]+)")


def build(statements: Statements, knowledge_base: pl.DataFrame | None) -> Contents:
    """Names in documents are resolved. A table's names are taken as they are written."""
    stated = statements.facts
    ends = pl.concat(_arguments(stated, end) for end in ENDS)
    listed = ends.filter(pl.col("doc_id").is_null()).select(name="text", type="type")
    known = listed.clear() if knowledge_base is None else knowledge_base
    entries = pl.concat([listed.unique(maintain_order=True), known])
    spans = _resolved(statements.mentions, ends.drop_nulls("doc_id"), entries, listed["name"])
    found = ends.join(spans, _SPAN, "left", nulls_equal=True, maintain_order="left")
    names = found["name"].fill_null(found["text"])
    stated = stated.with_columns(subject=names[: len(stated)], object=names[len(stated) :])
    return Contents(_entities(spans, listed, known["name"]), *_facts_and_evidence(stated))


def _arguments(stated: pl.DataFrame, end: str) -> pl.DataFrame:
    parts = (pl.col(f"{end}_{part}").alias(part) for part in ("start", "end", "type"))
    return stated.select("doc_id", *parts, text=end)


def _resolved(
    labelled: pl.DataFrame, arguments: pl.DataFrame, entries: pl.DataFrame, listed: pl.Series
) -> pl.DataFrame:
    """Each distinct span with its `type`, and its entity's `link` and `name`."""
    if len(labelled):  # a parser's types must not keep its names apart from the labelled ones
        is_shared = _TOP_LEVEL.is_in(labelled.select(_TOP_LEVEL.unique()).to_series().implode())
        arguments = arguments.with_columns(type=pl.when(is_shared).then("type"))
    labelled = labelled.sort("probability", descending=True, maintain_order=True)
    spans = pl.concat(part.select(*_SPAN, "type") for part in (labelled, arguments))
    spans = spans.unique(_SPAN, keep="first", maintain_order=True)
    spans = spans.sort("doc_id", "start", maintain_order=True)
    placed = spans.with_columns(pl.col("start", "end").fill_null(pl.int_range(pl.len())))
    found = resolve_mentions(placed, entries if len(entries) else None)
    spans = spans.hstack(found.select("entity", "name", "link"))
    is_local = pl.col("text").str.contains(_DESCRIPTION) & pl.col("link").is_null()
    spans = spans.with_columns(
        scope=pl.when(is_local & pl.col("type").is_null()).then("doc_id")
    ).with_columns(
        entity=pl.struct("entity", "scope").rank("dense"),
        name=pl.when(pl.col("scope").is_null()).then("name").otherwise("text"),
    )
    names = _distinct_names(spans, listed)
    return spans.drop("name").join(names, "entity", maintain_order="left")


def _distinct_names(spans: pl.DataFrame, listed: pl.Series) -> pl.DataFrame:
    """Entities that would share a name get a document, a type or a number after it.

    The most mentioned of those that are linked to a table's name is that table's entity.
    """
    entities = spans.group_by("entity", maintain_order=True).agg(
        name=pl.coalesce("link", "name").first(),
        remark=pl.coalesce(pl.col("scope").first(), _USUAL_TYPE),
        size=pl.len(),
    )
    entities = entities.sort("size", descending=True, maintain_order=True)
    is_listed, name = pl.col("name").is_in(listed.implode()), pl.col("name")
    entities = entities.with_columns(is_free=~(is_listed & name.is_first_distinct()))
    is_taken = pl.col("is_free") & (is_listed | name.is_duplicated())
    remark = pl.when(pl.struct("name", "remark").is_unique()).then("remark")
    while entities.select(is_taken.any()).item():
        number = (pl.int_range(pl.len()).over("name") + 1).cast(pl.String)
        longer = pl.format("{} ({})", name, pl.coalesce(remark, number))
        entities = entities.with_columns(name=pl.when(is_taken).then(longer).otherwise(name))
    return entities.select("entity", "name")


def _entities(spans: pl.DataFrame, listed: pl.DataFrame, known: pl.Series) -> pl.DataFrame:
    listed = listed.with_columns(link="name")
    rows = pl.concat([spans.select("name", "type", "link", "text"), listed], how="diagonal")
    named = rows.group_by("name", maintain_order=True).agg(
        pl.col("link").filter(pl.col("link").is_in(known.implode())).first(),
        type=_USUAL_TYPE,
        aliases=pl.col("text").filter(pl.col("text") != pl.col("name")).unique(maintain_order=True),
        mentions=pl.col("text").count().cast(pl.Int64),
    )
    named = named.sort("mentions", descending=True, maintain_order=True)
    return named.select("name", "type", "aliases", "link", "mentions")


def _facts_and_evidence(stated: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A fact that is stated anywhere is not inferred."""
    stated = stated.sort("inferred", -pl.col("probability"), maintain_order=True)
    stated = stated.filter(pl.col("inferred") == pl.col("inferred").min().over(TRIPLE))
    stated = stated.unique([*TRIPLE, "doc_id", "sentence"], keep="first", maintain_order=True)
    has_source = pl.any_horizontal(pl.col("doc_id", "sentence").is_not_null()) & ~pl.col("inferred")
    facts = stated.group_by(TRIPLE, maintain_order=True).agg(
        fact_probability(),
        pl.col("inferred").first(),
        has_source.sum().cast(pl.Int64).alias("sentences"),
        pl.col("sentence").drop_nulls().first(),
        pl.col("rule", "because").filter("inferred").first(),
    )
    evidence = stated.filter(has_source)
    return facts, evidence.select(*TRIPLE, "probability", "sentence", "doc_id", *OFFSETS)
