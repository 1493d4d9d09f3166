"""What every kind of labeling function has in common."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from weaklab.core.errors import InputError
from weaklab.core.labels import Hierarchy
from weaklab.functions.origins import Origins

if TYPE_CHECKING:
    import polars as pl

    from weaklab.core.arrays import Array
    from weaklab.core.candidates import Candidates
    from weaklab.store.state import State

# Runs some functions of one kind together. A pass that proposes takes a `Shard` and returns the
# task's `place_columns` in shard offsets; any other takes `Candidates` and returns `row`. Both add
# `function`, `source` and `label`.
Pass = Callable[[Any], "pl.DataFrame"]


@dataclass(frozen=True)
class Scope:
    """The project in which a function runs."""

    folder: Path
    task: str
    hierarchy: Hierarchy
    origins: Origins = field(default_factory=Origins)
    mention_types: frozenset[str] | None = None  # of the arguments of pairs, if they are known
    encoder: str = "none"  # a function that reads this sets `uses_encoder`

    def locate(self, source: Any) -> Any:
        """Make a path absolute; a DataFrame or a mapping stays as it is."""
        if isinstance(source, str | os.PathLike):
            return self.folder / Path(source).expanduser()
        return source


@dataclass(eq=False, repr=False)
class LabelingFunction:
    """Something that votes. It reads its files only once it is bound to a project and run."""

    name: str | None = field(default=None, kw_only=True)
    scope: Scope = field(default=None, kw_only=True)  # type: ignore[assignment]
    learnt: State = field(default_factory=dict, kw_only=True)

    is_on_trial = False  # its votes are only looked at, so it should spend little on them

    source_kind: ClassVar[str] = "function"
    is_table: ClassVar[bool] = False  # its votes were made for particular documents
    learns: ClassVar[bool] = False  # `learn` reads the corpus before any vote, to fill `learnt`
    uses_encoder: ClassVar[bool] = False
    shares_pass: ClassVar[bool] = False
    releases_gil: ClassVar[bool] = True  # it spends its time in NumPy, polars and the like

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name or self.fallback_name() or ''}".strip() + ">"

    @property
    def proposes(self) -> bool:
        """Whether it searches documents, so that its matches become candidates."""
        return False

    def fallback_name(self) -> str | None:
        """The name that it takes when it has been given none and is in no variable."""
        source = getattr(self, "source", None)
        return Path(source).name.partition(".")[0] if isinstance(source, str | Path) else None

    def bind(self, name: str, scope: Scope) -> Sequence[LabelingFunction]:
        """Copies that are ready to run in a project: one, or one for each rule of a file."""
        return [replace(self, name=name, scope=scope)]

    def ingredients(self) -> list[Any]:
        """Everything on which its votes depend, for its fingerprint."""
        given = ("name", "scope", "learnt")  # by the project
        names = [item.name for item in fields(self) if item.name not in given]
        values = {name: getattr(self, name) for name in names}
        if "source" in values:
            values["source"] = self.scope.locate(values["source"])
        return [type(self).__name__, *values.values()]

    def learn(self, corpus: Iterable[Candidates]) -> State:
        """`corpus` gives the finders' candidates outside the test split, shard by shard, as often
        as it is read."""
        raise NotImplementedError

    def prepare(self) -> None:
        """Read and check its files, so that their faults stop this function alone."""

    def notes(self) -> list[str]:
        """What the user should hear after it has run, such as rows that could not be used."""
        return []

    def pass_key(self) -> object:
        """Functions with the same key are compiled into one pass."""
        return (type(self), self.proposes) if self.shares_pass else self

    @classmethod
    def compile(cls, functions: Sequence[Self]) -> Pass:
        return functions[0].run

    def run(self, subject: Any) -> pl.DataFrame:
        raise NotImplementedError

    def as_own(self, votes: pl.DataFrame) -> pl.DataFrame:
        """Places with a `label`, as the votes of this function. A null label abstains."""
        import polars as pl

        name = pl.lit(self.name)
        cast = votes.drop_nulls("label")
        return cast.select(pl.exclude("label"), function=name, source=name, label="label")

    def checked_label(self, label: object) -> str:
        if not isinstance(label, str):
            raise InputError(f"{self.name} has the label {label!r}. A label is a string.")
        return self.scope.hierarchy.resolve_vote(label, f"{self.name} votes for")


def cast_votes(place: dict[str, Array], choice: Array, ballots: pl.DataFrame) -> pl.DataFrame:
    """Votes at each `place`, where `choice` picks a row of `ballots`."""
    import polars as pl

    return pl.DataFrame(place).cast(pl.Int32).hstack(ballots[choice])


def ballots(functions: Sequence[str | None], labels: Sequence[str]) -> pl.DataFrame:
    """The votes that functions can cast, where each function is a single source."""
    import polars as pl

    columns = {"function": functions, "source": functions, "label": labels}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
