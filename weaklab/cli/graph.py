"""The command that builds and queries the graph."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option, echo

from weaklab.cli.commands import app, project_of
from weaklab.cli.options import Json
from weaklab.core.errors import InputError
from weaklab.core.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from weaklab.knowledge_graph import Graph

Name = Annotated[str | None, Option(metavar="NAME")]
_TABLES = "Facts, predictions or triples. Without any, the project's labels."
_OUTPUT = "The whole graph as .graphml, .ttl, .nt or a folder; any table as .parquet, .csv, .jsonl."
_TRIPLE = ("subject", "relation", "object")
# The conditions that each table takes, and its columns on a terminal.
_SHOWN = {
    "facts": ([*_TRIPLE, "type"], [*_TRIPLE, "why", "probability"]),
    "evidence": (_TRIPLE, [*_TRIPLE, "doc_id", "sentence", "probability"]),
    "entities": (["subject", "type"], ["name", "type", "aliases", "mentions"]),
    "rules": (["relation"], ["rule", "confidence", "support"]),
    "predictions": ([*_TRIPLE, "method"], [*_TRIPLE, "why", "score"]),
}
_ROWS_ON_A_TERMINAL = 20


@app.command()
def graph(
    context: Context,
    tables: Annotated[list[Path] | None, Argument(metavar="[TABLE...]", help=_TABLES)] = None,
    subject: Name = None,
    relation: Name = None,
    object: Name = None,
    type: Annotated[str | None, Option("--type", metavar="TYPE", help="Of either end.")] = None,
    show: Annotated[
        Literal["facts", "evidence", "entities", "rules", "predictions"], Option(help="The table.")
    ] = "facts",
    infer: Annotated[
        float | None, Option(metavar="P", help="Add inferred facts of at least this probability.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="M", help="For predictions: rules, transe or rescal.")
    ] = None,
    min_probability: Annotated[
        float, Option(metavar="P", help="Leave out statements that are less likely than this.")
    ] = 0.0,
    kb: Annotated[Path | None, Option(help="A table of name and type to link entities to.")] = None,
    n: Annotated[int | None, Option("-n", min=0, help="Give at most this many rows.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help=_OUTPUT)] = None,
    base: Annotated[str | None, Option(metavar="IRI", help="What RDF's IRIs start with.")] = None,
    as_json: Json = False,
) -> None:
    """Build a graph of entities and facts, and query or write it."""
    import polars as pl

    from weaklab.cli.printing import print_rows
    from weaklab.corpus.sources import Paths
    from weaklab.export.table_file import SUFFIXES, TableFile
    from weaklab.graph.exports import BASE, GraphFile
    from weaklab.graph.statements import files_of
    from weaklab.knowledge_graph import Graph

    asked = {"subject": subject, "relation": relation, "object": object, "type": type}
    query = {name: v for name, v in (asked | {"method": method}).items() if v is not None}
    conditions, columns = _SHOWN[show]
    if odd := [name for name in query if name not in conditions]:
        raise InputError(f"--{odd[0]} does not apply to {show}. Leave it out, or change --show.")
    locate = Paths(context.obj[0].resolve()).locate
    tables, kb = list(map(locate, tables or ())), kb and locate(kb).resolve()
    inputs, is_whole = files_of([tables, kb]), not query and show == "facts" and n is None
    if output and not is_whole and output.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{output} would hold the whole graph, and not the answer to a query. "
            f"Leave the query out, or end the name with one of {', '.join(SUFFIXES)}."
        )
    if output:
        GraphFile(output, inputs, base or BASE)  # refuses before any slow work

    if tables:
        built = Graph(*tables, kb=kb, min_probability=min_probability)
    else:
        built = project_of(context).graph(kb=kb, min_probability=min_probability)
    built = built if infer is None else built.infer(infer)
    if output and is_whole:
        built.export(output, base=base or BASE)
        return echo(f"Wrote {built} to {output}.")
    table = _answer(built, show, query, n)
    if output:
        rows = TableFile(output, inputs).write([pl.DataFrame(_flat(table))], "graph")
        return echo(f"Wrote {counted(rows, 'row')} to {output}.")
    if as_json:
        return print_rows(table, as_json)
    top = _flat(table.head(_ROWS_ON_A_TERMINAL if n is None else n))
    if "why" in columns:
        top["why"] = [_why(row) for row in top.fillna("").to_dict("records")]
    cut = f"Showing {len(top):,} of {len(table):,} rows; -n gives more." * (len(top) < len(table))
    cut = cut if len(table) else f"It has no such {show}."
    return print_rows(top[columns], as_json, [f"{built}. {cut}".strip()])


def _answer(built: "Graph", show: str, query: dict[str, str], n: int | None) -> "pd.DataFrame":
    if show == "entities":
        return built.entities(query.get("subject"), type=query.get("type"))[:n]
    if show in ("rules", "predictions"):
        ask = getattr(built, "predict" if show == "predictions" else show)
        return ask(**query) if n is None else ask(**query, n=n)
    return getattr(built, show)(**query)[:n]


def _flat(table: "pd.DataFrame") -> "pd.DataFrame":
    """A cell of a spreadsheet or a terminal cannot hold a list."""
    if "aliases" not in table:
        return table.copy()
    return table.assign(aliases=table["aliases"].map("|".join))


def _why(row: dict) -> str:
    if not row["inferred"]:
        return row["sentence"]
    return f"inferred from {row['because']} by {row['rule']}" if row["rule"] else "inferred"
