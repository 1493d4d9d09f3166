"""Python source for values and for built-in functions."""

from __future__ import annotations

import io
import math
import re
from collections import Counter, defaultdict
from dataclasses import MISSING, dataclass, field, fields
from pathlib import PurePath
from typing import Any

from weaklab.core.digests import digest_bytes
from weaklab.functions.base import LabelingFunction

DATA_FOLDER = "data"
_WIDTH = 96
_BRACKETS: dict[type, Any] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    dict: ("{", "}"),
}
_CONSTRUCTORS = {
    "Regex": "regex",
    "Rules": "rules",
    "KnowledgeBase": "kb_lookup",
    "Hearst": "hearst",
    "TokenPattern": "token_pattern",
    "Crowd": "crowd",
    "VoteTable": "vote_table",
    "Facts": "kb_facts",
    "Template": "template",
    "Bootstrap": "bootstrap",
    "Propagation": "propagate_types",
    "SimilarTo": "similar_to",
    "ModelVotes": "model_votes",
    "Prompt": "prompt",
    "RelationPhrases": "relation_phrases",
    "DependencyPattern": "dependency_pattern",
}


class UnwritableError(Exception):
    """Its message describes something that has no source."""


@dataclass
class Literals:
    """Writes values as expressions, and collects the `imports` and data `files` that those need."""

    name: str
    imports: set[str] = field(default_factory=set)
    files: dict[str, bytes] = field(default_factory=dict)

    def of(self, value: Any) -> str:
        kind = type(value)
        if kind is str:
            return _string(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if value is None or kind in (bool, int, float, bytes, range):
            return repr(value)
        if kind in _BRACKETS:
            return self._collection(value)
        if kind is frozenset:
            return f"frozenset({self.of(set(value))})"
        if kind is Counter:
            return self._call("collections", "Counter", self.of(dict(value)))
        if kind is defaultdict and value.default_factory in (None, int, float, str, *_BRACKETS):
            factory = getattr(value.default_factory, "__name__", "None")
            return self._call("collections", "defaultdict", factory, self.of(dict(value)))
        if kind is re.Pattern:
            flags = re.RegexFlag(value.flags) & ~re.UNICODE
            return self._call("re", "compile", self.of(value.pattern), *[repr(flags)] * bool(flags))
        if isinstance(value, PurePath):
            return self._call("pathlib", "Path", self.of(value.as_posix()))
        if type(value).__name__ == "KnowledgeBase":
            return built_in_call(value, str(value.name), self)
        return self._of_library(value)

    def _of_library(self, value: Any) -> str:
        library, kind = type(value).__module__.partition(".")[0], type(value).__name__
        if kind == "DataFrame" and library in ("pandas", "polars"):
            return self._call(library, "read_parquet", self.of(self.data_file(value)))
        if (library, kind) == ("pandas", "Series"):
            return f'{self.of(value.to_frame("value"))}["value"]'
        if library == "numpy":
            plain = self.of(value.tolist())
            return self._call("numpy", "array", plain) if kind == "ndarray" else plain
        raise UnwritableError(f"a {kind}")

    def _call(self, module: str, function: str, *arguments: str) -> str:
        self.imports.add(f"import {module}")
        return f"{module}.{function}({', '.join(arguments)})"

    def _collection(self, value: Any) -> str:
        if isinstance(value, dict):
            items = [f"{self.of(key)}: {self.of(item)}" for key, item in value.items()]
        else:
            items = list(map(self.of, value))
        if isinstance(value, set):
            return bracketed("{", sorted(items), "}") if items else "set()"
        if isinstance(value, tuple) and len(items) == 1:
            return f"({items[0]},)"
        opening, closing = _BRACKETS[type(value)]
        return bracketed(opening, items, closing)

    def data_file(self, frame: Any) -> str:
        """The file is named after its content, so that it never replaces another."""
        buffer = io.BytesIO()
        try:
            (frame.to_parquet if hasattr(frame, "to_parquet") else frame.write_parquet)(buffer)
        except (ValueError, TypeError) as error:
            raise UnwritableError(f"a DataFrame that Parquet cannot hold ({error})") from None
        path = f"{DATA_FOLDER}/{self.name}-{digest_bytes(buffer.getvalue())[:8]}.parquet"
        self.files[path] = buffer.getvalue()
        return path


def _string(text: str) -> str:
    r"""
    >>> print(_string(r"\bRiver$"), _string("it's"), _string('"\n'))
    r"\bRiver$" "it's" '"\n'
    """
    if not text.isprintable() or '"' in text or text.endswith("\\"):
        return repr(text)
    return f'r"{text}"' if "\\" in text else f'"{text}"'


def bracketed(opening: str, items: list[str], closing: str) -> str:
    """On one line where that fits, or else an item a line."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    body = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return f"{opening}{body}\n{closing}"


def built_in_call(
    function: LabelingFunction, variable: str, literals: Literals | None = None
) -> str:
    """The call that makes a built-in function again, for a variable of that name to hold."""
    literals = literals or Literals(variable)
    if (constructor := _CONSTRUCTORS.get(type(function).__name__)) is None:
        raise UnwritableError(f"a {type(function).__name__}")
    arguments = []
    for item in fields(function):
        value = getattr(function, item.name)
        if type(value).__name__ == "DataFrame":
            value = literals.data_file(value)
        if not item.kw_only and (item.default is MISSING or (item.name == "source" and value)):
            arguments.append(literals.of(value))
        elif not item.kw_only and value != item.default:
            arguments.append(f"{item.name}={literals.of(value)}")
    if function.name not in (None, variable):
        arguments.append(f"name={literals.of(function.name)}")
    return bracketed(f"wl.{constructor}(", arguments, ")")
