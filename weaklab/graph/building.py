"""From statements about names to facts about entities."""

from __future__ import annotations

import polars as pl

from weaklab.core.facts import fact_probability
from weaklab.corpus.english import MINOR_WORDS
from weaklab.graph.contents import Contents
from weaklab.graph.resolution.mentions import resolve_mentions
from weaklab.graph.statements import OFFSETS, TRIPLE, Statements, arguments

_SPAN = ["doc_id", "start", "end", "text"]
# "The song" is another one in each document.
_DESCRIPTION = r"^(?i:the|this|that|these|those|his|her|its|their) \P{Lu}+$"
_USUAL_TYPE = pl.col("type").drop_nulls().mode().min()
_TOP_LEVEL = pl.col("type").str.to_lowercase().str.extract("([^/]+)")


def build(statements: Statements, knowledge_base: pl.DataFrame | None) -> Contents:
    """Names in documents are resolved. A table's names are taken as they are written."""
    stated = statements.facts
    ends = arguments(stated.with_columns(doc_id=pl.when(~pl.col("is_resolved")).then("doc_id")))
    listed = ends.filter(pl.col("doc_id").is_null()).select(name="text", type="type")
    listed = pl.concat([*statements.entities, listed], how="diagonal")
    known = listed.clear().select("name", "type") if knowledge_base is None else knowledge_base
    entries = pl.concat([listed.select("name", "type").unique(maintain_order=True), known])
    spans = _resolved(statements, ends.drop_nulls("doc_id"), entries, listed["name"])
    found = ends.join(spans, _SPAN, "left", nulls_equal=True, maintain_order="left")
    names = found["name"].fill_null(found["text"])
    stated = stated.with_columns(subject=names[: len(stated)], object=names[len(stated) :])
    # Two spellings of one name, as in "Acme Corp, Acme", state nothing.
    is_echo = (names[: len(stated)] == names[len(stated) :]) & (
        ends["text"][: len(stated)] != ends["text"][len(stated) :]
    )
    stated = stated.filter(~is_echo)
    return Contents(_entities(spans, listed, known["name"]), *_facts_and_evidence(stated))


def _resolved(
    statements: Statements, ends: pl.DataFrame, entries: pl.DataFrame, listed: pl.Series
) -> pl.DataFrame:
    """Each distinct span with its `type`, and its entity's `link` and `name`."""
    labelled = statements.mentions.with_columns(is_stated=True)
    ends = pl.concat([ends.with_columns(is_stated=True), *statements.bystanders], how="diagonal")
    if len(labelled):  # a parser's types must not keep its names apart from the labelled ones
        is_shared = _TOP_LEVEL.is_in(labelled.select(_TOP_LEVEL.unique()).to_series().implode())
        ends = ends.with_columns(type=pl.when(is_shared).then("type"))
    labelled = labelled.sort("probability", descending=True, maintain_order=True)
    spans = pl.concat(part.select(*_SPAN, "type", "is_stated") for part in (labelled, ends))
    spans = spans.unique(_SPAN, keep="first", maintain_order=True)
    spans = spans.sort("doc_id", "start", maintain_order=True)
    placed = spans.with_columns(pl.col("start", "end").fill_null(pl.int_range(pl.len())))
    # In a document of its own, such a phrase meets only its like, and no name that it holds.
    home = pl.when(_is_phrase()).then("text")
    placed = placed.with_columns(doc_id=pl.struct("doc_id", home).rank("dense"))
    found = resolve_mentions(placed, entries if len(entries) else None)
    spans = spans.hstack(found.select("entity", "name", "link"))
    is_local = pl.col("text").str.contains(_DESCRIPTION) & pl.col("link").is_null()
    spans = spans.with_columns(
        scope=pl.when(is_local & pl.col("type").is_null()).then("doc_id")
    ).with_columns(
        entity=pl.struct("entity", "scope").rank("dense"),
        name=pl.when(pl.col("scope").is_null()).then("name").otherwise("text"),
    )
    spans = spans.filter(pl.col("is_stated").any().over("entity"))
    names = _distinct_names(spans, listed)
    return spans.drop("name").join(names, "entity", maintain_order="left")


def _is_phrase() -> pl.Expr:
    """Whether a span is more than a name, as "the Robinson fight" or "Miller may leave" is.

    A typed span that is all in lower case is a name in a text without capitals.
    """
    words = pl.col("text").str.extract_all(r"\S+")
    is_plain = pl.element().str.contains(r"^\p{Ll}\P{Lu}*$") & ~pl.element().is_in([*MINOR_WORDS])
    is_cased = pl.col("text").str.contains(r"\p{Lu}") | pl.col("type").is_null()
    return words.list.eval(is_plain).list.any() & is_cased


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
    """`listed` has a `link`, `aliases` and `mentions` where it comes from an exported graph."""
    found = spans.select(
        "name",
        "type",
        pl.when(pl.col("link").is_in(known.implode())).then("link"),
        aliases=pl.concat_list("text"),
        mentions=pl.lit(1, pl.Int64),
    )
    rows = pl.concat([found, listed], how="diagonal")
    is_known = pl.int_range(pl.len()).ge(len(found)) & pl.col("name").is_in(known.implode())
    rows = rows.with_columns(link=pl.coalesce("link", pl.when(is_known).then("name")))
    alias = pl.col("aliases").explode().drop_nulls()
    named = rows.group_by("name", maintain_order=True).agg(
        pl.col("link").drop_nulls().first(),
        pl.col("mentions").sum(),
        type=_USUAL_TYPE,
        aliases=alias.filter(alias != pl.col("name").first()).unique(maintain_order=True),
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
