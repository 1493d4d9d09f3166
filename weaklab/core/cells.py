"""Reading a value of a user's record, whatever type its format gave it."""

from __future__ import annotations

import json
import math
from typing import Any

from weaklab.core.errors import InputError


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_list(value: Any, name: str, where: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, str):  # a cell of a table holds its list as JSON
        try:
            value = json.loads(value)
        except ValueError:
            value = None
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        raise InputError(
            f"{where}: {name!r} must be a list, in JSON. If it means something else, rename it."
        )
    return list(value)


def label_names(label: Any) -> list[str]:
    """The gold labels in a field, which holds none, one or a list of them."""
    label = label.tolist() if hasattr(label, "tolist") else label
    labels = label if isinstance(label, list | tuple) else [label]
    whole = (int(x) if isinstance(x, float) and x.is_integer() else x for x in labels)
    return [str(name) for name in whole if not is_missing(name) and str(name).strip()]
