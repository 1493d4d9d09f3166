"""Reading a knowledge base's tables, lists and mappings into one vote for each name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.labels import format_vote, parse_vote, path_to
from weaklab.core.wording import counted
from weaklab.corpus.columns import KB_ALIASES, KB_NAME, KB_TYPE, match_columns
from weaklab.corpus.decoding import format_suffix, read_text
from weaklab.corpus.json_files import json_values
from weaklab.corpus.locations import require_files
from weaklab.corpus.tables import Table, read_table
from weaklab.functions.from_files import TypeMapping, unmapped_note
from weaklab.functions.kb_triples import read_triples
from weaklab.functions.knowledge_base import LIST_SUFFIXES, SUFFIXES, KnowledgeBase
from weaklab.functions.name_search import searchable_names

_NO_TEXT = r"^$|[\x00-\x08\x0e-\x1f\ufffd]|^#(N/A|REF!|VALUE!|NAME\?|DIV/0!)$"
_IDENTIFIER = r"^https?://|^/[mg]/|^[^ ]+_\([^ ]+\)$|^[A-Z][a-z]+(_[A-Z][a-z]+)+$"


@dataclass(frozen=True)
class Entries:
    """`names` has each distinct `name`, as it is searched for, and its vote as `label`."""

    names: pl.DataFrame
    notes: list[str]


def read_entries(base: KnowledgeBase) -> Entries:
    mapping, notes, unmapped = TypeMapping(base.labels, base.scope), list[str](), Counter[str]()
    parts = []
    for table in _tables(base, mapping, notes):
        table.require("name")
        if base.label is None:
            table.require("type")
            rows = table.frame.with_columns(label=mapping.votes(table, "type", unmapped))
        else:
            rows = table.frame.with_columns(label=pl.lit(base.checked_label(base.label)))
        aliases = rows.drop_nulls("aliases").select("label", name=pl.col("aliases").str.split("|"))
        aliases = aliases.explode("name").filter(pl.col("name").str.strip_chars() != "")
        parts += [rows.select("label", "name"), aliases]
    rows = pl.concat(parts)
    if rows.is_empty() and not notes:
        notes.append("it lists no names.")
    rows = _searchable(rows.drop_nulls("label"), base.ignore_case, notes)
    return Entries(_one_vote_a_name(rows), [*unmapped_note(unmapped, "name"), *notes])


def _tables(base: KnowledgeBase, mapping: TypeMapping, notes: list[str]) -> Iterator[Table]:
    source = base.scope.locate(base.source)
    if not isinstance(source, Path):
        is_frame = hasattr(source, "columns")
        yield _table(source, base) if is_frame else _listed(source, "The list", base, mapping)
        return
    files = require_files(source, SUFFIXES)
    tables = [file for file in files if format_suffix(file) not in LIST_SUFFIXES]
    if source.is_dir() and 0 < len(tables) < len(files):  # the others tell about the tables
        others = ", ".join(file.name for file in files if file not in tables)
        notes.append(f"read the tables in {source.name}, and not {others}.")
        files = tables
    if triples := [file for file in files if format_suffix(file) == ".nt"]:
        yield read_triples(triples, base.language, mapping, notes, base.label is None)
    for file in files:
        if format_suffix(file) == ".json":
            yield _json_table(file, base, mapping)
        elif format_suffix(file) == ".txt":
            yield _text_table(file, base)
        elif file not in triples:
            yield _table(file, base)


def _table(source: Any, base: KnowledgeBase) -> Table:
    required = KB_NAME if base.label else KB_NAME | KB_TYPE
    return read_table(source, required, KB_TYPE | KB_ALIASES, base.columns)


def _text_table(path: Path, base: KnowledgeBase) -> Table:
    """A name a line. Without `label`, their type is the file's name."""
    lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    header = lines[0].replace(",", "\t").split("\t")
    if base.columns or len(match_columns(header, KB_NAME | KB_TYPE)) == 2:
        return _table(path, base)
    table = read_table(pl.DataFrame({"name": lines}), KB_NAME, KB_ALIASES)
    frame = table.frame.with_columns(pl.col("#") + 1, type=pl.lit(path.name.partition(".")[0]))
    return Table(frame, str(path), "line")


def _json_table(path: Path, base: KnowledgeBase, mapping: TypeMapping) -> Table:
    values = [value for _, value in json_values(path)]
    if not any(isinstance(value, dict) for value in values):
        return _listed(values, str(path), base, mapping)
    if len(values) == 1 and len(match_columns(values[0], KB_NAME | KB_TYPE)) < 2:
        members = [item for value in values[0].values() for item in _members(value)]
        if not any(isinstance(member, dict) for member in members):
            return _listed(values[0], str(path), base, mapping)
    return _table(path, base)


def _members(value: Any) -> Collection[Any]:
    return value if isinstance(value, list | tuple | set | frozenset) else [value]


def _listed(source: Any, origin: str, base: KnowledgeBase, mapping: TypeMapping) -> Table:
    """Names; or a mapping from names to types, or the reverse. A name may be a list of tokens."""
    if isinstance(source, Mapping):
        pairs = [(key, item) for key, value in source.items() for item in _members(value)]
        keys, items = ({str(pair[side]) for pair in pairs[:50]} for side in (0, 1))
        are_types = any(map(mapping.knows, {*keys, *map(str, list(source)[:50])}))
        if are_types and not any(map(mapping.knows, items)):
            pairs = [(item, key) for key, item in pairs]
        origin = origin.replace("The list", "The mapping")
    elif not isinstance(source, Collection) or base.label is None:
        raise InputError(
            f"{origin} gives no types. Give kb_lookup a table or a mapping, or names and label=."
        )
    else:
        pairs = [(name, base.label) for name in source]
    rows = [(" ".join(map(str, _members(name))), str(kind)) for name, kind in pairs]
    try:
        frame = pl.DataFrame(rows, {"name": pl.String, "type": pl.String}, orient="row")
    except UnicodeEncodeError as error:
        raise InputError(
            f"The knowledge base has {error.object!r}, with half of a surrogate pair. Repair it."
        ) from None
    table = read_table(frame, KB_NAME | KB_TYPE, KB_ALIASES)
    return replace(
        table, frame=table.frame.with_columns(pl.col("#") + 1), origin=origin, unit="entry"
    )


def _searchable(rows: pl.DataFrame, ignore_case: bool, notes: list[str]) -> pl.DataFrame:
    """A name with accents is also searched for with them as characters of their own."""
    name = pl.col("name")
    odd = rows.filter(name.str.contains(f"{_NO_TEXT}|{_IDENTIFIER}"))["name"]
    if len(broken := odd.filter(odd.str.contains(_NO_TEXT))):
        count = counted(len(broken), "name")
        notes.append(f"left out {count} that can never match, such as {broken[0]!r}.")
        rows = rows.filter(~name.is_in(broken.implode()))
    if len(ids := odd.filter(odd.str.contains(_IDENTIFIER))):
        count = counted(len(ids), "name")
        notes.append(f"has {count} written as identifiers, unlike any prose, such as {ids[0]!r}.")
    apart = rows.filter(name.str.len_bytes() != name.str.len_chars())
    apart = apart.filter(name != name.str.normalize("NFD")).with_columns(name.str.normalize("NFD"))
    rows = pl.concat([rows, apart])
    return rows.with_columns(name=searchable_names(rows["name"], ignore_case)).filter(name != "")


def _one_vote_a_name(rows: pl.DataFrame) -> pl.DataFrame:
    repeated = rows["name"].hash().is_duplicated()
    merged = rows.filter(repeated).sort("name", "label").group_by("name", maintain_order=True)
    kinds = merged.agg("label").with_columns(pl.col("label").list.join("\n"))
    votes = {joined: _merged_vote(joined.split("\n")) for joined in kinds["label"].unique()}
    return pl.concat([rows.filter(~repeated), kinds.select(pl.col("label").replace(votes), "name")])


def _merged_vote(votes: list[str]) -> str:
    """One of a name's types. A type that is listed beside its own subtype adds nothing."""
    parsed = [parse_vote(vote) for vote in dict.fromkeys(votes)]
    if len(parsed) == 1:
        return votes[0]
    allowed = [names for kind, names in parsed if kind != "not"]
    labels = {label for names in allowed or [names for _, names in parsed] for label in names}
    if not allowed:
        return format_vote("not", labels)
    return format_vote("one_of", labels - {up for label in labels for up in path_to(label)[:-1]})
