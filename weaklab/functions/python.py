"""Labeling functions written in plain Python."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from weaklab.core.errors import FunctionError, InputError, WeaklabError
from weaklab.functions.base import LabelingFunction, ballots, cast_votes
from weaklab.functions.mention import subjects_of

if TYPE_CHECKING:
    import polars as pl

    from weaklab.core.candidates import Candidates

_FAILURES_COUNTED = 20  # a function that has raised this often is stopped


@dataclass(eq=False, repr=False)
class PythonFunction(LabelingFunction):
    function: Callable[[Any], Any]
    batch: bool = False
    depends_on: Sequence[Any] = ()

    releases_gil = False

    def __call__(self, subject: Any) -> Any:
        return self.function(subject)

    def run(self, candidates: Candidates) -> pl.DataFrame:
        import numpy as np

        answers = self._ask_batch(candidates) if self.batch else self._ask_each(candidates)
        choices: dict[str, int] = {}
        labels, choice, rows = [], [], list(answers)
        for row, answer in answers.items():
            if not isinstance(answer, str) or answer not in choices:
                labels.append(self._checked(answer, candidates, row))
                choices[answer] = len(choices)
            choice.append(choices[answer])
        possible = ballots([self.name] * len(labels), labels)
        return cast_votes({"row": np.array(rows, np.int32)}, np.array(choice, np.int32), possible)

    def _checked(self, answer: object, candidates: Candidates, row: int) -> str:
        where = f"On {describe_candidate(candidates, row)}, {self.name}"
        if not isinstance(answer, str):
            raise FunctionError(
                f"{where} returned {answer!r}. Return a label, wl.one_of(...) for several, "
                "or None to abstain."
            )
        return self.scope.hierarchy.resolve_vote(answer, f"{where} voted")

    def _ask_each(self, candidates: Candidates) -> dict[int, Any]:
        """The answers by row, without the abstentions."""
        if candidates.subjects is None:
            candidates.subjects = subjects_of(candidates)
        answers: dict[int, Any] = {}
        failures: list[tuple[int, BaseException]] = []
        function, remaining, row = self.function, enumerate(candidates.subjects), 0
        while len(failures) < _FAILURES_COUNTED:
            try:
                for row, subject in remaining:
                    if (answer := function(subject)) is not None:
                        answers[row] = answer
                break
            except (Exception, SystemExit) as error:
                failures.append((row, error))
        if failures:
            often = f"{len(failures)} of the {row + 1:,} candidates that it was tried on"
            where = f"{often}, first on {describe_candidate(candidates, failures[0][0])}"
            raise FunctionError(f"{self.name} failed on {where}:\n{user_traceback(failures[0][1])}")
        return answers

    def _ask_batch(self, candidates: Candidates) -> dict[int, Any]:
        import pandas as pd

        frame = batch_frame(candidates)
        where = f"the batch that begins with {describe_candidate(candidates, 0)}"
        try:
            answers = self.function(frame)
        except (Exception, SystemExit) as error:
            raise FunctionError(
                f"{self.name} failed on {where}:\n{user_traceback(error)}"
            ) from None
        everyone = pd.RangeIndex(len(candidates))
        if isinstance(answers, pd.Series) and answers.index.is_unique:
            # A sorted or filtered Series still says which row each answer is for.
            answers = answers.reindex(everyone) if answers.index.isin(everyone).all() else answers
        is_column = hasattr(answers, "__len__") and not isinstance(answers, str | dict)
        if not is_column or getattr(answers, "ndim", 1) != 1 or len(answers) != len(candidates):
            raise FunctionError(
                f"On {where}, {self.name} did not return one vote a row. Return a list, array or "
                f"Series of {len(candidates):,} labels, with None to abstain."
            )
        return pd.Series(list(answers), dtype=object).dropna().to_dict()  # type: ignore[return-value]


def batch_frame(candidates: Candidates) -> Any:
    """What a batch function receives: keys, text and contexts, and the documents' other fields."""
    import pandas as pd

    from weaklab.core.pairs import Pairs

    fields = ["text"] if candidates.task == "texts" else candidates.fields
    table = candidates.keys.with_columns(map(candidates.field, fields))
    if candidates.task == "mentions":
        table = table.with_columns(candidates.types)
    elif isinstance(candidates, Pairs):
        table = table.with_columns(
            *candidates.types.struct.unnest(), head_first=candidates.head_first
        )
    meta = pd.DataFrame(candidates.shard.meta, dtype=object).drop(
        columns=table.columns, errors="ignore"
    )
    return table.to_pandas().join(meta.iloc[candidates.doc].reset_index(drop=True).infer_objects())


def dependencies(depends_on: Any) -> list[Any]:
    return list(depends_on) if isinstance(depends_on, list | tuple) else [depends_on]


def describe_candidate(candidates: Candidates, row: int) -> str:
    key = candidates.keys.row(row)
    if candidates.task == "texts":
        return f"the document {key[0]!r}"
    text, spans = candidates.shard.text.string, list(zip(key[1::2], key[2::2], strict=True))
    shift = candidates.shard.doc_start[candidates.doc[row]]
    words = " and ".join(repr(text[shift + start : shift + end][:60]) for start, end in spans)
    return f"{words} (document {key[0]!r}, {' and '.join(f'{a}-{b}' for a, b in spans)})"


def user_traceback(error: BaseException) -> str:
    """The traceback from the user's code on, without the frame of ours that called it."""
    if isinstance(error, WeaklabError):
        return str(error)
    frames = error.__traceback__ and error.__traceback__.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


@overload
def labeling_function(function: Callable[[Any], Any], /) -> PythonFunction: ...
@overload
def labeling_function(
    *, name: str | None = None, batch: bool = False, depends_on: Any = ()
) -> Callable[[Callable[[Any], Any]], PythonFunction]: ...
def labeling_function(
    function: Callable[[Any], Any] | None = None,
    /,
    *,
    name: str | None = None,
    batch: bool = False,
    depends_on: Any = (),
) -> Any:
    """Make a function vote. From a `Mention`, `Pair` or `Document` it returns a label or None.

    With `batch=True` it takes a DataFrame of candidates and returns one vote a row. `depends_on`
    names files, folders or values that its votes depend on and that its code does not reach.
    """

    def decorate(function: Callable[[Any], Any]) -> PythonFunction:
        if not callable(function):
            raise InputError(
                f"{function!r} is no function. To give a name, write name={function!r}."
            )
        extras = dependencies(depends_on)
        own_name = getattr(function, "__name__", "")
        return PythonFunction(
            function, batch, extras, name=name or (own_name if own_name.isidentifier() else None)
        )

    return decorate if function is None else decorate(function)
