"""The tasks, which differ in what a candidate is."""

from typing import Literal

from weaklab.core.errors import InputError

Task = Literal["mentions", "pairs", "texts"]

KEY_COLUMNS: dict[str, list[str]] = {
    "mentions": ["doc_id", "start", "end"],
    "pairs": ["doc_id", "head_start", "head_end", "tail_start", "tail_end"],
    "texts": ["doc_id"],
}
WORD_COLUMNS: dict[str, list[str]] = {
    "mentions": ["text"],
    "pairs": ["head", "tail", "head_type", "tail_type", "sentence"],
    "texts": ["text"],
}
SPLITS = ("train", "dev", "test")


def place_columns(task: str) -> list[str]:
    """The offsets that say where a candidate lies. A text's span is all of it."""
    return KEY_COLUMNS["pairs" if task == "pairs" else "mentions"][1:]


def check_split(split: str | None) -> None:
    if split not in (None, *SPLITS):
        raise InputError(f"There is no split {split!r}. Choose from {', '.join(SPLITS)}.")
