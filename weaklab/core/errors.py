"""The errors that weaklab raises on purpose. Each says what, where and what to do."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any


class WeaklabError(Exception):
    """The base of every error that a user can put right."""


class InputError(WeaklabError, ValueError):
    """A file, table, argument or setting cannot be used as it is."""


class UnknownLabelError(InputError):
    """A label is not in the project's hierarchy."""


class FunctionError(WeaklabError):
    """A labeling function could not be loaded or run."""


class StageError(WeaklabError):
    """A stage was asked for before the stages that it needs."""


class StoreError(WeaklabError):
    """The store cannot be read or written."""


class MissingDependencyError(WeaklabError):
    """An extra, a spaCy pipeline or an encoder is not installed."""


@contextmanager
def reading_structure(fault: str, advice: str) -> Iterator[None]:
    """Turn what a missing key or a wrong type in a user's file raises into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{fault} ({error!r}). {advice}") from None


def require_number(
    name: str, value: Any, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    if not isinstance(value, Integral if whole else Real) or not low <= float(value) <= high:
        limits = f"from {low:,} to {high:,}" if high < math.inf else f"of at least {low:,}"
        raise InputError(f"{name} cannot be {value!r}. Give a {'whole ' * whole}number {limits}.")


def missing_extra(extra: str, what: str) -> MissingDependencyError:
    """`what` says who needs which package, as in "A scheduler needs Dask"."""
    return MissingDependencyError(f'{what}. In weaklab\'s folder, run `pip install ".[{extra}]"`.')


def missing_parse(what: str) -> MissingDependencyError:
    """`what` says who needs it, as in "The finder noun_chunks needs"."""
    return MissingDependencyError(
        f"{what} a parse. Run `python -m spacy download en_core_web_sm`, and set "
        'pipeline = "en_core_web_sm" in weaklab.toml.'
    )


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """Suggest the choice nearest to `word`.

    >>> did_you_mean("/persn", ["/person", "/place"])
    "Did you mean '/person'?"
    """
    folded = {choice.casefold(): choice for choice in choices}
    ending = "/" + word.casefold().lstrip("/")
    close = [name for name in folded if name.endswith(ending)]
    close = close or difflib.get_close_matches(word.casefold(), folded, n=1)
    return f"Did you mean {folded[close[0]]!r}?" if close else otherwise
