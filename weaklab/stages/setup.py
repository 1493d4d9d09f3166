"""Creating a project, and changing its labels."""

from __future__ import annotations

import logging
import os
import shutil
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from weaklab.apply.user_code import FUNCTIONS_FOLDER
from weaklab.core.errors import InputError, MissingDependencyError, did_you_mean
from weaklab.core.labels import NONE, Hierarchy, is_within
from weaklab.core.settings import DEFAULT_ENCODER, SETTINGS_FILE, Settings
from weaklab.features.encoder_files import encoder_files
from weaklab.stages.workspace import Workspace
from weaklab.store.files import atomic

_PACKAGE = Path(__file__).parents[1]
_EXAMPLES = {"mentions": _PACKAGE / "example", "pairs": _PACKAGE / "example" / "pairs"}

_SCAFFOLD = '''"""Every labeling function in this folder is found. Remove the # to try one."""

import weaklab as wl  # noqa: F401

# {0}
# rule = wl.regex(r"\\bsomething\\b", {label!r}, on="{1}")
#
#
# @wl.labeling_function
# def my_function({2}: wl.{3}) -> str | None:
#     return {label!r} if "something" in {2}.{1} else None
'''
_NAMES = 'names = wl.kb_lookup("kb.tsv")  # a table with the columns name and type'
_FACTS = 'facts = wl.kb_facts("facts.tsv")  # a table with the columns head, relation and tail'
_SCAFFOLD_WORDS = {
    "mentions": (_NAMES, "text", "m", "Mention"),
    "pairs": (_FACTS, "between", "pair", "Pair"),
    "texts": (_NAMES, "text", "doc", "Document"),
}

logger = logging.getLogger("weaklab")


def create(folder: Path, labels: Any, values: dict[str, Any], example: bool) -> None:
    if (folder / SETTINGS_FILE).exists():
        raise InputError(f"{folder} is a project already. Open it, or name another folder.")
    source = _EXAMPLES.get(values["task"]) if example else None
    if example and (labels is not None or source is None):
        raise InputError(
            f"The examples have their own labels, and the task {' or '.join(_EXAMPLES)}. "
            "Leave out the other options."
        )
    names = read_labels(source / "data" / "labels.txt" if source else labels)
    for name in ("encoder", "pipeline"):
        if name in values and Path(values[name]).is_dir():
            values[name] = str(Path(values[name]).resolve())
    if values.get("task") == "pairs":
        values = {"finders": [*Settings().finders, "dates"]} | values
    settings = Settings.checked({**values, "labels": names}, "The new project")
    settings = replace(settings, encoder=_available_encoder(values.get("encoder")))
    if source:
        _copy_example(source, folder)
    elif not any((folder / FUNCTIONS_FOLDER).glob("*.py")):
        scaffold = _SCAFFOLD.format(*_SCAFFOLD_WORDS[settings.task], label=[*names, "LABEL"][0])
        _write(folder / FUNCTIONS_FOLDER / "functions.py", scaffold)
    _write(folder / SETTINGS_FILE, settings.to_toml())


def read_labels(labels: Any) -> list[str]:
    """From a list, "a,b", a file with one label a line, or a table with the column `label`."""
    if not isinstance(labels, str | os.PathLike):
        return list(dict.fromkeys([] if labels is None else labels))
    if "," in str(labels) and not (os.path.exists(labels) or Path(labels).suffix):
        return read_labels([name.strip() for name in str(labels).split(",") if name.strip()])
    from weaklab.corpus.decoding import format_suffix, read_text
    from weaklab.corpus.tables import read_table

    path = Path(labels)
    if format_suffix(path) in (".txt", ""):
        lines = unicodedata.normalize("NFC", read_text(path)).splitlines()
        names = [line.strip() for line in lines if line.strip() and not line.startswith("```")]
    elif format_suffix(path) == ".json" and (listed := _json_labels(path)):
        names = listed
    else:
        cells = read_table(path, {"label": ["labels", "type", "name"]}).frame["label"]
        names = [name for name in cells if name != "```"]
    if not names:
        raise InputError(f"{path} lists no labels. Write one on each line.")
    return list(dict.fromkeys(names))


def _json_labels(path: Path) -> list[str]:
    """A list of names, or WRENCH's numbers and their names."""
    from weaklab.corpus.json_files import read_json

    names = read_json(path)
    names = list(names.values()) if isinstance(names, dict) else names
    return names if isinstance(names, list) and all(isinstance(n, str) for n in names) else []


def _available_encoder(chosen: str | None) -> str:
    try:
        if chosen != "none":
            encoder_files(chosen or DEFAULT_ENCODER)
    except MissingDependencyError as error:
        if chosen not in (None, DEFAULT_ENCODER):
            raise
        logger.warning('%s The project starts with encoder = "none".', error)
        return "none"
    return chosen or DEFAULT_ENCODER


def _copy_example(source: Path, folder: Path) -> None:
    packaged = source / FUNCTIONS_FOLDER  # a checkout has those for mentions at its top
    functions = packaged if packaged.is_dir() else _PACKAGE.parent / FUNCTIONS_FOLDER
    copies = {folder / FUNCTIONS_FOLDER / file.name: file for file in functions.glob("*.py")}
    copies |= {folder / "data" / file.name: file for file in (source / "data").iterdir()}
    for target, file in copies.items():
        if target.exists() and target.read_bytes() != file.read_bytes():
            raise InputError(f"The example would overwrite {target}. Name another folder.")
    for target, file in copies.items():
        with atomic(target) as draft:
            shutil.copyfile(file, draft)


def _write(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _change_settings(folder: Path, **changes: Any) -> None:
    path = folder / SETTINGS_FILE
    settings = replace(Settings.read(folder), **changes)
    Hierarchy(settings.labels)
    _write(path, settings.to_toml(path.read_text(encoding="utf-8-sig")))


def add_labels(workspace: Workspace, labels: Iterable[str]) -> None:
    with workspace.store.writing():
        everything = [*Settings.read(workspace.folder).labels, *labels]
        _change_settings(workspace.folder, labels=list(dict.fromkeys(everything)))


def rename_label(workspace: Workspace, old: str, new: str) -> None:
    """The labels below `old` move with it. A `new` that exists already takes `old` in."""
    from weaklab.stages.gold import gold_labels, rename_gold, renamed

    with workspace.store.writing():
        settings = Settings.read(workspace.folder)
        known = Hierarchy([*settings.labels, *gold_labels(workspace)]).names[:-1]
        if old not in known or new == NONE:
            hint = did_you_mean(old, known) if old not in known else f"{NONE} is reserved."
            raise InputError(f"Cannot rename the label {old!r}. {hint}".strip())
        if not new.startswith("/") and any(is_within(name, old) for name in known if name != old):
            raise InputError(f"{old!r} has labels below it, so its new name must start with '/'.")
        labels = list(dict.fromkeys(renamed(name, old, new) for name in settings.labels))
        labels += [] if new in Hierarchy(labels).names else [new]
        # Both names are valid while the gold moves, so an interruption leaves a sound project.
        _change_settings(workspace.folder, labels=list(dict.fromkeys([*settings.labels, *labels])))
        rename_gold(workspace, old, new)
        prior: dict[str, float] = {}
        for name, share in settings.prior.items():
            prior[renamed(name, old, new)] = prior.get(renamed(name, old, new), 0) + share
        default = renamed(settings.default_label, old, new)
        _change_settings(workspace.folder, labels=labels, prior=prior, default_label=default)
