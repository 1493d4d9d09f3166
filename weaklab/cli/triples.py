"""The command that extracts open triples."""

from typing import Annotated

from typer import Option, echo

from weaklab.cli.commands import app
from weaklab.cli.options import Corpus, IdField, Output, TextField
from weaklab.discover.extraction.defaults import MIN_PROBABILITY, PIPELINE


@app.command()
def triples(
    paths: Corpus,
    output: Output,
    pipeline: Annotated[str, Option(help="A trained English one of spaCy's.")] = PIPELINE,
    min_probability: Annotated[
        float, Option(metavar="P", help="Leave out triples that are less likely than this.")
    ] = MIN_PROBABILITY,
    text: TextField = None,
    id: IdField = None,
) -> None:
    """Extract (subject, relation, object) triples. Needs no project."""
    from weaklab.core.wording import counted
    from weaklab.corpus.locations import matches
    from weaklab.corpus.readers import Reading
    from weaklab.discover.triples import Extractor
    from weaklab.export.table_file import TableFile

    reading = Reading(text, id)
    target = TableFile(output, [place for path in paths for place in matches(reading.locate(path))])
    rows = target.write(Extractor(pipeline, min_probability).tables(reading, *paths), "triples")
    echo(f"Wrote {counted(rows, 'triple')} to {output}.")
