"""The commands."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, Typer, echo

from weaklab import __version__
from weaklab.cli.options import Corpus, IdField, Json, Output, TextField, with_export_options

if TYPE_CHECKING:
    from weaklab.project import Project

_STYLE: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None}
app = Typer(add_completion=False, pretty_exceptions_enable=False, **_STYLE)
labels_app = Typer(**_STYLE)
app.add_typer(labels_app, name="labels")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        echo(f"weaklab {__version__}")
        raise SystemExit


@app.callback()
def options(
    context: Context,
    folder: Annotated[Path, Option("-C", metavar="DIR", help="The project's folder.")] = Path(),
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the shards on this Dask scheduler.")
    ] = None,
    _version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Label text with functions instead of by hand."""
    context.obj = folder, scheduler


def project_of(context: Context) -> "Project":
    from weaklab.project import Project

    folder, scheduler = context.obj
    return Project(folder, scheduler=scheduler)


@app.command()
def init(
    context: Context,
    folder: Annotated[Path, Argument(metavar="DIR")],
    task: Annotated[str, Option(help="What gets a label: mentions, pairs or texts.")] = "mentions",
    labels: Annotated[str | None, Option(help="A file with one a line, or a,b,c.")] = None,
    encoder: Annotated[str | None, Option(help="A hub name, a folder, or none.")] = None,
    pipeline: Annotated[str | None, Option(help="spaCy's; blank:en by default.")] = None,
    example: Annotated[bool, Option("--example", help="Fill it with the example.")] = False,
) -> None:
    """Start a project."""
    from weaklab.project import Project

    folder = context.obj[0] / folder
    Project.create(folder, labels, task, example=example, encoder=encoder, pipeline=pipeline)
    echo(f"Created {folder}. Next: weaklab -C {folder} {'run' if example else 'ingest PATH'}")


@app.command()
def ingest(
    context: Context,
    paths: Corpus,
    split: Annotated[str | None, Option(help="train (the default), dev or test.")] = None,
    replace: Annotated[bool, Option("--replace", help="Let known ids take new content.")] = False,
    spans: Annotated[
        Path | None, Option(metavar="FILE", help="Their mentions: a table of doc_id, start, end.")
    ] = None,
    text: TextField = None,
    id: IdField = None,
) -> None:
    """Add documents."""
    project = project_of(context)
    echo(project.ingest(*paths, split=split, replace=replace, spans=spans, text=text, id=id))


@app.command()
def remove(context: Context, ids: Annotated[list[str], Argument(metavar="ID...")]) -> None:
    """Remove documents, with their gold."""
    from weaklab.core.wording import counted

    echo(f"Removed {counted(project_of(context).remove(ids), 'document')}.")


@app.command()
def gold(
    context: Context,
    file: Annotated[Path, Argument(help="A table with the key columns and label.")],
    complete: Annotated[
        bool, Option("--complete", help="Its documents have no other mentions.")
    ] = False,
) -> None:
    """Add known labels."""
    echo(project_of(context).gold(file, complete=complete))


@labels_app.callback()
def labels() -> None:
    """Add or rename labels."""


@labels_app.command()
def add(context: Context, names: Annotated[list[str], Argument(metavar="LABEL...")]) -> None:
    """Add labels."""
    project_of(context).add_labels(names)
    echo(f"Added {', '.join(names)}.")


@labels_app.command()
def rename(context: Context, old: str, new: str) -> None:
    """Rename a label and those below it, in the settings and the gold."""
    project_of(context).rename_label(old, new)
    echo(f"Renamed {old} to {new}. Change it in the functions and their files too.")


@app.command()
def status(context: Context, as_json: Json = False) -> None:
    """Show what is out of date, and why."""
    report = project_of(context).status()
    echo(json.dumps(asdict(report), indent=2) if as_json else report)


@app.command()
def apply(context: Context) -> None:
    """Run the labeling functions that are new or have changed."""
    echo(project_of(context).apply())


@app.command()
def summary(context: Context, as_json: Json = False) -> None:
    """Show each function's coverage, conflict and accuracy."""
    from weaklab.cli.printing import print_summary

    print_summary(project_of(context).summary(), as_json)


@app.command()
def fit(context: Context) -> None:
    """Fit the label model, and label every candidate."""
    echo(project_of(context).fit())


@app.command()
def train(
    context: Context,
    output: Annotated[Path | None, Option("--output", "-o", help="Save it here too.")] = None,
) -> None:
    """Train a model on the labels."""
    model = project_of(context).train()
    if output:
        model.save(output)
    echo(f"Trained the model{f' and saved it as {output}' if output else ''}.")


@app.command()
def run(context: Context) -> None:
    """Apply, fit and train, doing only what is out of date."""
    for report in project_of(context).run():
        echo(report)


@app.command()
def evaluate(
    context: Context,
    split: Annotated[str | None, Option(help="Whose gold to use; test, if it has any.")] = None,
    by_label: Annotated[bool, Option("--by-label", help="Score each label.")] = False,
    compare: Annotated[list[str] | None, Option(help="A further baseline: snorkel.")] = None,
    as_json: Json = False,
) -> None:
    """Score the labels, the baselines and the model against gold."""
    from weaklab.cli.printing import print_scores

    scores = project_of(context).evaluate(split=split, by_label=by_label, compare=compare or ())
    print_scores(scores, as_json)


@app.command()
def report(context: Context, output: Output = Path("report.html")) -> None:
    """Write one HTML page that shows the whole project."""
    echo(f"Wrote {project_of(context).report(output)}.")


@app.command()
@with_export_options
def export(
    context: Context, output: Annotated[Path, Argument(metavar="OUT")], **options: Any
) -> None:
    """Write a training set."""
    echo(project_of(context).export(output, **options))


@app.command("predict", help="Label a corpus with the trained model alone.")
@app.command("label", help="Label another corpus with the functions and the label model.")
@with_export_options
def label_or_predict(
    context: Context,
    paths: Corpus,
    output: Output,
    text: TextField = None,
    id: IdField = None,
    **options: Any,
) -> None:
    project = project_of(context)
    method = project.label if context.info_name == "label" else project.predict
    echo(method(*paths, output=output, text=text, id=id, **options))
