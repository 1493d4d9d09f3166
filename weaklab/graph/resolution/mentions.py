"""Grouping mentions into entities: within each document, then across them and a knowledge base."""

from __future__ import annotations

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise, pack_spans, positions_in
from weaklab.graph.resolution import names
from weaklab.graph.resolution.blocking import RecordPairs, blocked_pairs, distinct_pairs
from weaklab.graph.resolution.partition import FORBIDDEN, Links, in_order, partition
from weaklab.graph.resolution.weighing import weigh

_WINDOW = 12


def resolve_mentions(
    mentions: pl.DataFrame, knowledge_base: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Add `entity`, its canonical `name` and its `link` to each mention.

    `mentions` has doc_id, start, end, text and type, and `knowledge_base` has name and type.
    Types may be null. Those that differ at their top level keep two names apart.
    """
    if mentions.is_empty():
        text = pl.lit(None, pl.String)
        return mentions.with_columns(entity=pl.lit(None, pl.Int64), name=text, link=text)
    form, written = factorise(_typed(mentions["text"], mentions["type"]).to_struct())
    forms = names.describe(*written.struct.unnest())
    doc = factorise(mentions["doc_id"])[0]
    found = pl.DataFrame({"doc": doc, "form": form, "start": mentions["start"]})
    found = found.with_columns(local=_within_documents(found, forms))

    # A document's entity goes by its fullest name.
    sizes = forms.select("words", letters=pl.col("squeezed").str.len_chars(), short="is_acronym")
    found = found.hstack(sizes[form])
    fullest = pl.col("form").sort_by(~pl.col("short"), "words", "letters", -pl.col("form")).last()
    found = found.with_columns(fullest=fullest.over("local"))
    entries = _entries(knowledge_base, forms)
    entity, link = _across_documents(found, forms, entries)
    found = found.with_columns(entity=in_order(entity), text=mentions["text"].cast(pl.String))
    return mentions.with_columns(found["entity"], name=_canonical_names(found), link=link)


def _typed(text: pl.Series, types: pl.Series) -> pl.DataFrame:
    kind = types.cast(pl.String).str.to_lowercase().str.extract("([^/]+)")
    return pl.DataFrame({"text": text.cast(pl.String).fill_null(""), "kind": kind})


def _within_documents(found: pl.DataFrame, forms: pl.DataFrame) -> Array:
    name = factorise(forms.select(pl.struct("key", "kind")).to_series())[0]
    node, _ = factorise(pl.Series(pack_spans(found["doc"].to_numpy(), name[found["form"]])))
    nodes = found.group_by(pl.Series("record", node), maintain_order=True).agg(
        pl.col("doc", "form").first(), pl.col("start").min(), count=pl.len()
    )
    # "Albert Einstein" must meet "Einstein Manifesto", or "Einstein" would join the two.
    ends = pl.col("first").str.head(4), pl.col("last").str.head(4)
    keys = _keys(forms, *ends, "last", "initials", "squeezed")
    keys = nodes.join(keys.rename({"record": "form"}), on="form")
    short, long = _by_length(
        blocked_pairs(keys.with_columns(key=pl.struct("doc", "key")), _WINDOW),
        _lengths(forms)[nodes["form"]],
    )
    form, start, count = (nodes[column].to_numpy() for column in ("form", "start", "count"))
    how = names.relate(forms[form[short]], forms[form[long]])
    follows = start[short] > start[long]
    odds = weigh(names.votes_in_document(how, follows))
    # A surname goes to a bearer who has been introduced, and to the one who is named most often.
    odds *= (1 + follows) * (1 + np.log(count[long]) / 10)
    return _partition((short, long), odds, forms["kind"][form])[node]


def _entries(knowledge_base: pl.DataFrame | None, forms: pl.DataFrame) -> pl.DataFrame:
    """The knowledge base's names, described. A type that no mention has is taken as unknown,
    since it may be another scheme's word for the same."""
    if knowledge_base is None:
        return forms.clear().with_columns(link=pl.lit(None, pl.String))
    typed = _typed(knowledge_base["name"], knowledge_base["type"]).filter(pl.col("text") != "")
    kinds = forms["kind"].drop_nulls().unique()
    is_foreign = not typed["kind"].is_in(kinds.implode()).any()
    typed = typed.with_columns(kind=pl.when(not is_foreign).then("kind"))
    entries = names.describe(*typed).with_columns(link=typed["text"])
    return entries.unique(["key", "kind"], keep="first", maintain_order=True)


def _across_documents(
    found: pl.DataFrame, forms: pl.DataFrame, entries: pl.DataFrame
) -> tuple[Array, pl.Series]:
    name, _ = factorise(forms.select(pl.struct("key", "kind")).to_series())
    node, used = factorise(pl.Series(name[found["fullest"]]))
    known = forms[np.unique(name, return_index=True)[1][used]]
    is_near = pl.any_horizontal(pl.col(c).is_in(known[c].implode()) for c in ("last", "squeezed"))
    nodes = pl.concat([known, entries.filter(is_near)], how="diagonal")
    is_entry = nodes["link"].is_not_null().to_numpy()

    defined = _defined_acronyms(found.with_columns(node=node), forms, nodes)
    ends = pl.col("first").str.head(1) + " " + pl.col("last")
    keys = _keys(nodes, "squeezed", pl.when("is_person").then(ends))
    pairs = distinct_pairs(*map(np.append, blocked_pairs(keys, _WINDOW), defined))
    is_wanted = ~is_entry[pairs[0]]  # entries come last, so this drops the pairs of two
    is_defined = np.isin(pack_spans(*pairs), pack_spans(*distinct_pairs(*defined)))[is_wanted]
    short, long = _by_length((pairs[0][is_wanted], pairs[1][is_wanted]), _lengths(nodes))
    how = names.relate(nodes[short], nodes[long])
    odds = weigh(names.votes_across_documents(how, is_defined))
    odds[how["equal"]] += np.abs(odds).max(initial=0)  # before any looser match
    clusters = _partition((short, long), odds, nodes["kind"], np.where(is_entry, 0, -1))
    entry = positions_in(pl.Series(clusters[node]), pl.Series(clusters[is_entry]))
    links = nodes["link"].drop_nulls().extend_constant(None, 1)
    return clusters[node], links.gather(entry)


def _defined_acronyms(found: pl.DataFrame, forms: pl.DataFrame, nodes: pl.DataFrame) -> RecordPairs:
    """Each acronym that stands alone somewhere, and the one name that documents give for it."""
    uses = found.filter(pl.col("short") & (pl.col("form") != pl.col("fullest")))
    uses = uses.select("node", squeezed=forms["squeezed"][uses["form"]]).unique()
    uses = uses.filter(pl.col("squeezed").is_unique())
    alone = nodes.with_row_index("alone").filter("is_acronym").join(uses, on="squeezed")
    return alone["alone"].to_numpy(), alone["node"].to_numpy()


def _keys(described: pl.DataFrame, *keys: str | pl.Expr) -> pl.DataFrame:
    ranked = described.with_row_index("record").with_columns(rank=_lengths(described))
    keyed = pl.concat([ranked.select("record", "rank", key=key) for key in keys]).drop_nulls()
    return keyed.with_columns(pl.col("record").cast(pl.Int32), pl.col("key").hash()).unique()


def _lengths(described: pl.DataFrame) -> Array:
    letters = described["squeezed"].str.len_chars().to_numpy()
    return pack_spans(described["words"].to_numpy(), letters)


def _by_length(pairs: RecordPairs, lengths: Array) -> RecordPairs:
    left, right = pairs
    is_reversed = lengths[left] > lengths[right]
    return np.where(is_reversed, right, left), np.where(is_reversed, left, right)


def _partition(pairs: RecordPairs, odds: Array, kinds: pl.Series, *seats: Array) -> Array:
    """Two full names that differ are never joined by a short one that fits both."""
    voted = np.abs(odds) > 1e-3
    traits = [factorise(kinds)[0]]
    links = Links(len(kinds), pairs[0][voted], pairs[1][voted], odds[voted, None], traits, seats)
    return partition(links, links.weights(FORBIDDEN, FORBIDDEN, FORBIDDEN))


def _canonical_names(found: pl.DataFrame) -> pl.Series:
    """The full name that most documents give."""
    full = found.filter(pl.col("form") == pl.col("fullest")).group_by("entity", "text")
    ranked = full.agg(pl.col("short", "words", "form").min(), uses=pl.col("local").n_unique())
    ranked = ranked.sort("entity", "short", -pl.col("uses").cast(int), "form")
    return ranked.unique("entity", keep="first", maintain_order=True)["text"][found["entity"]]
