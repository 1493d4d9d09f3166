"""Numbers and lists in messages."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 6, last: str = "and") -> str:
    """Names as a sentence lists them, with those past `most` counted.

    >>> listing("abc"), listing("abcde", most=3)
    ('a, b and c', 'a, b and 3 more')
    """
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
