"""The formats, and which writer serves each task."""

from __future__ import annotations

from pathlib import Path

from weaklab.core.errors import InputError, did_you_mean
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.export import docbin, huggingface, jsonl, label_studio, prodigy, tables, wrench
from weaklab.export.conll import Conll
from weaklab.export.facts import Facts
from weaklab.export.fasttext import FastText
from weaklab.export.figer import Figer
from weaklab.export.writer import Writer

FORMATS: dict[str, dict[str, type[Writer]]] = {
    "parquet": dict.fromkeys(KEY_COLUMNS, tables.Parquet),
    "csv": dict.fromkeys(KEY_COLUMNS, tables.Csv),
    "jsonl": {
        "mentions": jsonl.MentionsJsonl,
        "pairs": jsonl.PairsJsonl,
        "texts": jsonl.TextsJsonl,
    },
    "conll": {"mentions": Conll},
    "spacy": {"mentions": docbin.Entities, "texts": docbin.Categories},
    "spancat": {"mentions": docbin.Spans},
    "huggingface": {
        "mentions": huggingface.DecidedSentences,
        "pairs": huggingface.Relations,
        "texts": huggingface.Texts,
    },
    "huggingface-partial": {"mentions": huggingface.AllSentences},
    "label-studio": {
        "mentions": label_studio.Regions,
        "pairs": label_studio.Relations,
        "texts": label_studio.Choices,
    },
    "prodigy": {
        "mentions": prodigy.ManualSpans,
        "pairs": prodigy.ManualRelations,
        "texts": prodigy.ManualChoices,
    },
    "figer": {"mentions": Figer},
    "wrench": {
        "mentions": wrench.SequenceTagging,
        "pairs": wrench.Relations,
        "texts": wrench.Classification,
    },
    "facts": {"pairs": Facts},
    "fasttext": {"texts": FastText},
}
_OTHER_NAMES = {
    "ndjson": "jsonl",
    "iob": "conll",
    "bio": "conll",
    "docbin": "spacy",
    "hf": "huggingface",
    "labelstudio": "label-studio",
    "ple": "figer",
}


def choose_format(path: Path, format: str | None, task: str) -> tuple[str, type[Writer]]:
    """The format that is named, or that the path's suffix names, and its writer."""
    name = (format or path.suffix[1:]).lower().replace("_", "-")
    name = _OTHER_NAMES.get(name, name)
    possible = [other for other, writers in FORMATS.items() if task in writers]
    choices = f"The formats for {task} are {', '.join(possible)}."
    if name in possible:
        return name, FORMATS[name][task]
    if name in FORMATS:
        raise InputError(f"The {name} format has no place for labels on {task}. {choices}")
    if format:
        raise InputError(f"There is no format {format!r}. {did_you_mean(name, possible, choices)}")
    raise InputError(f"The name {path.name!r} does not say its format: give --format. {choices}")
