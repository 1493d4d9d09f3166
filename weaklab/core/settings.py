"""A project's settings, and the file `weaklab.toml` that holds them."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from weaklab.core.errors import InputError, did_you_mean
from weaklab.core.labels import Hierarchy
from weaklab.core.tasks import KEY_COLUMNS

SETTINGS_FILE = "weaklab.toml"
DEFAULT_PIPELINE = "blank:en"
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
FINDERS = ("capitals", "entities", "noun_chunks", "dates", "phrases")
LABEL_MODELS = ("context", "majority", "dawid-skene", "snorkel")

_CHOICES = {"task": tuple(KEY_COLUMNS), "label_model": LABEL_MODELS}
_COMMENTS = {
    "task": "What gets a label: " + ", ".join(KEY_COLUMNS) + ".",
    "labels": "Flat names (spam) or paths (/person/actor). `weaklab labels rename` keeps the gold.",
    "pipeline": "spaCy's: blank:LANGUAGE, or a trained one such as en_core_web_sm.",
    "encoder": "An ONNX encoder's hub name or folder, or none.",
    "finders": f"What proposes mentions: {', '.join(FINDERS)}, or a saved model's path.",
    "pair_types": 'The types that head and tail may have, like [["PER", "ORG"]]; [] for any.',
    "max_distance": "The most tokens between the two mentions of a pair.",
    "questions": 'A table of question, sentence and label that also trains the model, or "".',
    "label_model": "One of " + ", ".join(LABEL_MODELS) + ".",
    "multi_label": "Whether a candidate can have several true labels.",
    "default_label": 'The label of a candidate without votes, or "" if silence says nothing.',
    "prior": "The share of each label, if you know it, such as {spam = 0.1, ham = 0.9}.",
}
_FOR_PAIRS = ("pair_types", "max_distance", "questions")


def is_trained(pipeline: str) -> bool:
    return not pipeline.startswith("blank:")


@dataclass(frozen=True)
class Settings:
    task: str = "mentions"
    labels: list[str] = field(default_factory=list)
    pipeline: str = DEFAULT_PIPELINE
    encoder: str = DEFAULT_ENCODER
    finders: list[str] = field(default_factory=lambda: ["capitals", "entities"])
    pair_types: list[list[str]] = field(default_factory=list)
    max_distance: int = 40
    questions: str = ""
    label_model: str = "context"
    multi_label: bool = False
    default_label: str = ""
    prior: dict[str, float] = field(default_factory=dict)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.labels)

    @property
    def allows_several(self) -> bool:
        """Whether a candidate can have several true labels."""
        return self.multi_label or self.task == "pairs"

    @property
    def candidate_settings(self) -> list[Any]:
        """Those that decide what the candidates are."""
        return [self.task, self.finders, self.pair_types, self.max_distance]

    def finder_models(self, folder: Path) -> dict[str, Path]:
        """The finders that are saved models, and their files."""
        names = [name for name in self.finders if name not in FINDERS]
        return {name: folder / Path(name).expanduser() for name in names}

    @classmethod
    def checked(cls, values: dict[str, Any], where: str) -> Settings:
        defaults = cls()
        for name, value in values.items():
            if name not in _COMMENTS:
                hint = did_you_mean(name, _COMMENTS, f"The settings are {', '.join(_COMMENTS)}.")
                raise InputError(f"{where}: there is no setting {name!r}. {hint}")
            if not isinstance(value, type(getattr(defaults, name))):
                raise InputError(f"{where}: {name} cannot be {value!r}. {_COMMENTS[name]}")
            for item in value if isinstance(value, list) else [value]:
                if name in _CHOICES and item not in _CHOICES[name]:
                    choices = ", ".join(_CHOICES[name])
                    raise InputError(f"{where}: {name} cannot be {item!r}. Choose from {choices}.")
        settings = cls(**values)
        for name in settings.finders:
            if not isinstance(name, str) or not (name in FINDERS or {*name} & {*"./\\"}):
                raise InputError(
                    f"{where}: finders cannot be {name!r}. Choose from {', '.join(FINDERS)}, "
                    "or give a saved model's path, such as ./names.npz."
                )
        for types in settings.pair_types:
            if not isinstance(types, list) or list(map(type, types)) != [str, str]:
                raise InputError(f"{where}: pair_types has {types!r}. {_COMMENTS['pair_types']}")
        if not 0 <= settings.max_distance <= 10_000:
            raise InputError(f"{where}: max_distance must lie between 0 and 10,000.")
        hierarchy = settings.hierarchy
        if settings.default_label:
            hierarchy.resolve(settings.default_label, f"{where}: default_label is")
        for label, share in settings.prior.items():
            hierarchy.resolve(label, f"{where}: prior names")
            if not isinstance(share, int | float) or not 0 <= share <= 1:
                raise InputError(f"{where}: the prior of {label!r} must lie between 0 and 1.")
        return settings

    @classmethod
    def read(cls, folder: Path) -> Settings:
        path = folder / SETTINGS_FILE
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(
                f"{folder} is not a weaklab project: it has no {SETTINGS_FILE}. "
                "Make one with `weaklab init DIR`, or name another folder with -C."
            ) from None
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML in UTF-8: {error}. Correct it.") from None
        return cls.checked(values, str(path))

    def to_toml(self, existing: str = "") -> str:
        """The settings as a file. Comments and unchanged lines of an existing file are kept."""
        import tomlkit

        document = tomlkit.parse(existing)
        defaults = Settings()
        for name in (setting.name for setting in fields(self)):
            value = getattr(self, name)
            is_optional = existing or (name in _FOR_PAIRS and self.task != "pairs")
            if is_optional and document.get(name, getattr(defaults, name)) == value:
                continue
            if not existing:
                document.add(tomlkit.comment(_COMMENTS[name]))
            if isinstance(value, dict):
                table = tomlkit.inline_table()
                table.update(value)
                value = table
            document[name] = tomlkit.item(value).multiline(True) if name == "labels" else value
            if not existing:
                document.add(tomlkit.nl())
        return document.as_string().rstrip() + "\n"


def shard_characters(pipeline: str) -> int:
    """How much text a shard holds: a few seconds of work, so that cores can share it evenly."""
    return 100_000 if is_trained(pipeline) else 2_000_000
