"""A trained model as a finder, and finders inside a saved model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

from weaklab.core.errors import InputError, StoreError
from weaklab.core.finder import Finder, Finders
from weaklab.core.labels import NONE
from weaklab.core.shard import Shard
from weaklab.corpus.phrase_finder import PhraseFinder
from weaklab.corpus.tokens import build_shard
from weaklab.store.state import State

if TYPE_CHECKING:
    from weaklab.models.model import Model


@dataclass(frozen=True)
class ModelFinder:
    """Proposes a model's mentions, each with its likeliest label as its type."""

    model: Model

    @classmethod
    def load(cls, path: Path) -> Self:
        from weaklab.models.model import load

        try:
            model = load(path)
        except StoreError as error:
            raise InputError(f"One of the project's finders cannot be read. {error}") from None
        if model.settings.task != "mentions":
            raise InputError(
                f"The finder {path} is a model of {model.settings.task}, which finds no mentions. "
                "Name a model from a project of mentions."
            )
        return cls(model)

    def find(self, shard: Shard) -> pl.DataFrame:
        if shard.pipeline != self.model.settings.pipeline:
            shard = build_shard(shard.documents, self.model.settings.pipeline)
        candidates, labels = self.model.label_shard(shard)
        found = labels.to_frame(candidates.table.select("start", "end"))
        found = found.sort("probability", descending=True, maintain_order=True)
        found = found.unique(["start", "end"], keep="first", maintain_order=True)
        found = found.select("start", "end", type=pl.col("label").cast(pl.String))
        return found.filter(pl.col("type").ne_missing(NONE))

    def to_state(self) -> State:
        return {"model": self.model.to_state()}


def finders_to_state(finders: Finders) -> list[str | State]:
    return [finder if isinstance(finder, str) else finder.to_state() for finder in finders]


def finders_from_state(states: list[str | State]) -> Finders:
    return [state if isinstance(state, str) else _restored(state) for state in states]


def _restored(state: State) -> Finder:
    from weaklab.models.model import Model

    if "model" in state:
        return ModelFinder(Model.from_state(state["model"]))
    return PhraseFinder.from_state(state)
