"""The arguments and options that several commands share."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Corpus = Annotated[list[Path], Argument(metavar="PATH...", help="Files or folders of documents.")]
TextField = Annotated[str | None, Option("--text", help="The field that holds the text.")]
IdField = Annotated[str | None, Option("--id", help="The field that holds the id.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

_FORMATS = (
    "If the suffix does not say: parquet, jsonl, csv, conll, spacy, spancat, huggingface, "
    "huggingface-partial, label-studio, prodigy, figer, wrench, fasttext or facts."
)


def _export_options(
    *,
    format: Annotated[str | None, Option(metavar="F", help=_FORMATS)] = None,
    all: Annotated[bool, Option("--all", help="Write every candidate, voted on or not.")] = False,
    min_probability: Annotated[
        float, Option(metavar="P", help="Leave out labels that are less likely than this.")
    ] = 0.0,
    depth: Annotated[
        int | None, Option(metavar="N", help="Cut labels at this level; 1 is the top.")
    ] = None,
    balance: Annotated[
        float | None,
        Option(metavar="RATIO", help="Thin each label to this many times the rarest one."),
    ] = None,
    dev: Annotated[
        float | None,
        Option(metavar="SHARE", help="Put this share of the documents in a dev file."),
    ] = None,
) -> None:
    """Stands for its parameters."""


def with_export_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the options of an export in the place of a command's `**options`."""
    *own, _ = signature(command).parameters.values()
    parameters = [*own, *signature(_export_options).parameters.values()]
    command.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ |= _export_options.__annotations__
    return command
