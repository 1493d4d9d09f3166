"""Models on disk: arrays and JSON in one `.npz` file, never pickle."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from weaklab.core.errors import StoreError
from weaklab.store.files import atomic

FORMAT = 1

# JSON's types, nested at will, with NumPy arrays of numbers as further leaves.
State = dict[str, Any]


def save_state(path: Path, state: State) -> None:
    with atomic(path) as draft:
        draft.write_bytes(state_bytes(state))


def state_bytes(state: State) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A model's state cannot hold a {type(value).__name__}.")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    header = json.dumps({"format": FORMAT, "state": state}, default=set_aside).encode()
    buffer = io.BytesIO()
    np.savez(buffer, header=np.frombuffer(header, np.uint8), **arrays)
    return buffer.getvalue()


def load_state(path: Path) -> State:
    try:
        with np.load(path) as arrays:
            saved = json.loads(
                arrays["header"].tobytes(),
                object_hook=lambda item: arrays[item["$array"]] if "$array" in item else item,
            )
        if saved["format"] <= FORMAT:
            return dict(saved["state"])
    except FileNotFoundError:
        raise StoreError(f"There is no model at {path}. Check the path.") from None
    except Exception as error:  # zipfile and NumPy raise a dozen kinds
        raise damaged_model(path) from error
    raise StoreError(f"{path} was saved by a newer weaklab. Upgrade weaklab to open it.")


def damaged_model(path: Path) -> StoreError:
    return StoreError(f"{path} is damaged, or is not a weaklab model. Make it again.")
