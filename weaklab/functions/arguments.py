"""What a function demands of a pair's arguments: their order and their types."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError, did_you_mean
from weaklab.core.mention_types import ANY_TYPE, alternatives, are_of_type, is_of_type
from weaklab.core.pairs import Pairs
from weaklab.core.wording import listing
from weaklab.functions.base import Scope

ORDERS = ("head_first", "tail_first")


class Arguments(NamedTuple):
    order: str | None = None
    head_type: str | None = None
    tail_type: str | None = None

    @classmethod
    def checked(cls, order: object, head_type: object, tail_type: object) -> Arguments:
        plain = order and "_".join(str(order).lower().replace("-", " ").split())
        if plain and plain not in (*ORDERS, "any"):
            raise InputError(
                f"The order cannot be {order!r}. Write {' or '.join(ORDERS)}, or none."
            )
        head, tail = (str(kind) if kind else None for kind in (head_type, tail_type))
        return cls(str(plain) if plain in ORDERS else None, head, tail)

    def require_known(self, scope: Scope, who: str) -> None:
        """`who` opens the error's sentence."""
        if any(self) and scope.task != "pairs":
            raise InputError(f"{who} names an order or a type, which only the pairs task has.")
        for wanted in (self.head_type, self.tail_type):
            require_known_type(wanted, scope, f"{who} asks for the type")

    def hold(self, pairs: Pairs) -> Array:
        holds = np.ones(len(pairs), bool)
        if self.order:
            holds &= pairs.head_first == (self.order == "head_first")
        if self.head_type:
            holds &= are_of_type(pairs.mentions.types, self.head_type)[pairs.head_row]
        if self.tail_type:
            holds &= are_of_type(pairs.mentions.types, self.tail_type)[pairs.tail_row]
        return holds


def require_known_type(wanted: str | None, scope: Scope, where: str) -> None:
    known = scope.mention_types
    for name in alternatives(wanted) if wanted and known is not None else ():
        if name != ANY_TYPE and not any(is_of_type(kind, name) for kind in known or ()):
            hint = did_you_mean(name, known or (), "")
            hint = hint or (f"The types are {listing(sorted(known), 30)}." if known else "")
            raise InputError(
                f"{where} {name!r}, which no mention has. {hint} Mentions get their types from "
                "the input's spans, a trained pipeline, or a model among the finders.".replace(
                    "  ", " "
                )
            )


def require_pairs(scope: Scope, name: str | None) -> None:
    if scope.task != "pairs":
        raise InputError(
            f"{name} votes on pairs, and this project labels {scope.task}. Remove it, or start a "
            "project with `weaklab init DIR --task pairs`."
        )


def refuse_pairs(scope: Scope, name: str | None, instead: str) -> None:
    if scope.task == "pairs":
        raise InputError(f"{name} votes on spans, and this project labels pairs. Use {instead}.")


def holding(pairs: Pairs, row: Array, function: Array, demands: list[Arguments]) -> Array:
    """Mark the hits whose pair is as their function, given by its number, demands."""
    distinct = {arguments: number for number, arguments in enumerate(dict.fromkeys(demands))}
    holds = np.stack([arguments.hold(pairs) for arguments in distinct])
    return holds[np.array([distinct[arguments] for arguments in demands])[function], row]
