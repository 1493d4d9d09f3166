"""The public surface is what the docs teach."""

import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

import weaklab as wl
from weaklab.cli import app
from weaklab.display import grids, neighbourhood, pairs, passages, reasons, tables

PAGES = (Path(__file__).parents[1] / "docs").glob("*.md")
DOCS = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)

# The stages and the benchmarks need these, so they have no underscore. They are no promise.
INTERNAL = {
    "LabelModel": "from_state learns_niches needs_context pairs_ scored tally to_state uses_bags",
    "Model": "classifier from_state label_candidates label_shard settings tagger to_state",
    "Votes": "bags concat hierarchy matrix_labels share sources take to_frame value values where",
}
EXPORTED = [value for name in wl.__all__ if isinstance(value := getattr(wl, name), type)]
VIEWS = [
    value
    for module in (grids, neighbourhood, pairs, passages, reasons, tables)
    for value in vars(module).values()
    if isinstance(value, type) and value.__module__ == module.__name__
]


def public_names(kind):
    names = {*dir(kind), *(field.name for field in (fields(kind) if is_dataclass(kind) else ()))}
    for base in (pd.DataFrame, Exception):
        names -= {*dir(base)} if issubclass(kind, base) else set()
    return {name for name in names if not name.startswith("_")}


def test_every_exported_name_is_documented():
    assert [name for name in wl.__all__ if not re.search(rf"\bwl\.{name}\b", DOCS)] == []


@pytest.mark.parametrize("kind", EXPORTED + VIEWS, ids=lambda kind: kind.__name__)
def test_every_public_attribute_is_documented(kind):
    names, internal = public_names(kind), {*INTERNAL.get(kind.__name__, "").split()}
    assert internal <= names
    assert {name for name in names - internal if not re.search(rf"[.`]{name}[(`]", DOCS)} == set()


def test_every_command_is_documented():
    page = (Path(__file__).parents[1] / "docs" / "command-line.md").read_text(encoding="utf-8")
    commands = get_command(app).commands
    assert [name for name in commands if not re.search(rf"(`|weaklab ){name}\b", page)] == []
