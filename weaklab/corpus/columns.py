"""Knowing a table's columns by their names, however those are spelt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from weaklab.core.errors import InputError

# Each column that is wanted, and the other names that it goes by. A single string in place of the
# list is a name that the user chose, and no other will do.
Columns = Mapping[str, Sequence[str]]

KEY_ALIASES: Columns = {
    "doc_id": ["document_id", "id", "document", "doc", "task", "item"],
    "start": ["start_offset", "start_char", "begin", "begin_offset"],
    "end": ["end_offset", "end_char"],
    **{f"head_{edge}": [f"subject_{edge}"] for edge in ("start", "end")},
    **{f"tail_{edge}": [f"object_{edge}"] for edge in ("start", "end")},
}
KB_NAME = {"name": ["entity", "term", "phrase", "text", "names"]}
KB_TYPE = {"type": ["label", "class", "category", "types"]}
KB_ALIASES = {"aliases": ["alias", "synonyms"]}
TEXT_ALIASES = ("content", "body", "sentence", "document", "message")
ID_ALIASES = ("doc_id", "document_id", "id")

LINES_ABOVE_HEADER = 50
_NAME = re.compile(r"[^\W\d][\w.:-]*( [\w:]+){0,2}")


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def match_columns(header: Iterable[str], wanted: Columns) -> dict[str, str]:
    """For each wanted column that the header has, its name there.

    >>> match_columns(["Doc ID", "Answer"], {"doc_id": [], "label": ["answer"], "text": []})
    {'doc_id': 'Doc ID', 'label': 'Answer'}
    """
    free = list(header)
    chosen = [(name, given) for name, given in wanted.items() if isinstance(given, str)]
    usual = {name: others for name, others in wanted.items() if not isinstance(others, str)}
    aliases = [(name, other) for name, others in usual.items() for other in others]
    found: dict[str, str] = {}
    for name, spelling in [*chosen, *zip(usual, usual, strict=True), *aliases]:
        alike = [column for column in free if _plain(column) == _plain(spelling)]
        if alike and name not in found:
            found[name] = spelling if spelling in alike else alike[0]
            free.remove(found[name])
    return found


def with_choices(wanted: Columns, choices: Mapping[str, str] | None) -> Columns:
    return {name: (choices or {}).get(name, aliases) for name, aliases in wanted.items()}


def missing_columns(origin: str, required: Columns, header: Sequence[str]) -> InputError:
    found = match_columns(header, required)
    missing = [c if isinstance(c, str) else n for n, c in required.items() if n not in found]
    seen = ", ".join(repr(name[:30]) for name in header[:12] if name)
    if not seen:
        return InputError(f"{origin} is empty. Check that it is the right file.")
    return InputError(
        f"{origin} has no column called {' or '.join(map(repr, missing))}; its columns are {seen}. "
        "Add a header row, or rename the columns."
    )


def find_header(origin: str, rows: Sequence[list[str]], needs: Sequence[Columns]) -> int:
    """The number of the first row that names all the columns of one of `needs`.

    An empty need is met by the widest row that is made of names, if the data do not start above it.
    Where there is no other need, the header may be spelt in any way.
    """
    for required in filter(None, needs):
        for number, cells in enumerate(rows):
            if len(match_columns(cells, required)) == len(required):
                return number
    filled = [[cell for cell in cells if cell] for cells in rows]
    if not any(needs) and any(filled):
        return _first_wide_row(origin, filled)
    if not all(needs) and any(filled):
        named = [cells if all(map(_NAME.fullmatch, cells)) else [] for cells in filled]
        number = max(range(len(rows)), key=lambda n: len(named[n]))
        if all(len(cells) < len(named[number]) for cells in filled[:number]) and named[number]:
            return number
    nearest = max(filled, key=lambda cells: len(match_columns(cells, needs[0])), default=[])
    raise missing_columns(origin, needs[0], nearest or next(filter(None, filled), []))


def _first_wide_row(origin: str, rows: Sequence[list[str]]) -> int:
    """Titles are narrower than the table, and a row of data may show itself by a number."""
    widest = max(map(len, rows))
    number = next(n for n, cells in enumerate(rows) if 2 * len(cells) > widest)
    if not all(any(map(str.isalpha, cell)) for cell in rows[number]):
        raise InputError(
            f"{origin} has no header, or one with a number for a name. Name each column in words."
        )
    return number
