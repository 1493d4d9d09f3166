"""The command that merges tables."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from weaklab.cli.commands import app
from weaklab.cli.options import Output

_Names = list[str] | None


@app.command()
def resolve(
    tables: Annotated[list[Path], Argument(metavar="TABLE...", help="Files or folders of them.")],
    output: Output,
    records: Annotated[
        Path | None, Option(metavar="FILE", help="Also write one row a cluster here.")
    ] = None,
    id: Annotated[_Names, Option("--id", metavar="NAME", help="The column of ids.")] = None,
    column: Annotated[
        _Names, Option(metavar="NAME", help="Compare only this column. May be repeated.")
    ] = None,
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="The id and cluster of some rows.")
    ] = None,
    kb: Annotated[
        Path | None, Option(metavar="FILE", help="A knowledge base to link the clusters to.")
    ] = None,
) -> None:
    """Find the rows that are one entity, and merge them. Needs no project."""
    from weaklab.graph.resolve import resolve_to_files

    options = {"id": id or (), "columns": column or (), "gold": gold, "kb": kb}
    echo(resolve_to_files(tables, output, records, **options))
    echo(f"Wrote {output}{f' and {records}' if records else ''}.")
