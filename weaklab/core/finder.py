"""What proposes candidate mentions before any function has voted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import polars as pl

    from weaklab.core.shard import Shard


class Finder(Protocol):
    """A finder that has learnt something, such as mined phrases or a trained model."""

    def find(self, shard: Shard) -> pl.DataFrame:
        """`start` and `end` in shard offsets, and `type`, which may be null."""

    def to_state(self) -> dict[str, Any]:
        """What it has learnt, so that a saved model can take it along."""


# A finder that learns nothing goes by its name.
Finders = Sequence[str | Finder]
