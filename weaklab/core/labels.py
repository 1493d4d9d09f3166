"""Labels, their hierarchy, and the text form of a vote."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

from weaklab.core.errors import InputError, UnknownLabelError, did_you_mean

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NONE = "NONE"
MAX_LABELS = 20_000
MAX_LEVELS = 32

VoteKind = Literal["one_of", "all_of", "not"]
_SET_VOTE = re.compile(r"(one_of|all_of|not)\((.*)\)", re.DOTALL)


def one_of(*labels: str | Iterable[str]) -> str:
    """Vote that one of these labels is right, without saying which.

    >>> one_of("/person", "/location/city")
    'one_of(/location/city|/person)'
    """
    return format_vote("one_of", _flatten(labels))


def all_of(*labels: str | Iterable[str]) -> str:
    """Vote that all of these labels are right."""
    return format_vote("all_of", _flatten(labels))


def not_(*labels: str | Iterable[str]) -> str:
    """Vote against these labels and everything below them."""
    return format_vote("not", _flatten(labels))


def _flatten(labels: Iterable[str | Iterable[str]]) -> list[str]:
    groups = (
        item if isinstance(item, Iterable) and not isinstance(item, str) else [item]
        for item in labels
    )
    return [_checked_name(name) for group in groups for name in group]


def format_vote(kind: VoteKind, labels: Iterable[str]) -> str:
    """Write a vote as text, the form in which it is returned, stored and shown."""
    names = sorted(set(labels))
    if not names:
        raise InputError(f"{kind}() needs at least one label. To abstain, return None.")
    return names[0] if len(names) == 1 and kind != "not" else f"{kind}({'|'.join(names)})"


def parse_vote(vote: str) -> tuple[VoteKind, list[str]]:
    """Take a vote apart. A plain label is `one_of` that label.

    >>> parse_vote("not(/location)")
    ('not', ['/location'])
    """
    match = _SET_VOTE.fullmatch(vote.strip())
    kind, names = match.groups() if match else ("one_of", vote)
    return cast(VoteKind, kind), [name.strip() for name in names.split("|")]


def path_to(label: str) -> list[str]:
    """List the labels from the top level down to `label`.

    >>> path_to("/person/artist")
    ['/person', '/person/artist']
    """
    if not label.startswith("/"):
        return [label]
    parts = label.split("/")
    return ["/".join(parts[:depth]) for depth in range(2, len(parts) + 1)]


def is_within(label: str, ancestor: str) -> bool:
    """Tell whether `label` is `ancestor` or lies below it."""
    return label == ancestor or (ancestor.startswith("/") and label.startswith(ancestor + "/"))


def are_rivals(one: str, other: str) -> bool:
    """Tell whether neither label lies within the other."""
    return not is_within(one, other) and not is_within(other, one)


class Hierarchy:
    """A project's labels, with their ancestors and `NONE`, each under a number.

    Names are sorted, so that no result depends on the order in which they were declared. A parent
    comes before its children, and `NONE` is last.
    """

    def __init__(self, labels: Iterable[str]) -> None:
        declared = {_checked_name(label) for label in labels} - {NONE}
        if len(declared) > MAX_LABELS:
            raise InputError(f"{len(declared):,} labels are more than the limit of {MAX_LABELS:,}.")
        self.names = (*sorted({name for label in declared for name in path_to(label)}), NONE)
        self.index = {name: number for number, name in enumerate(self.names)}
        self.none = len(self.names) - 1

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hierarchy) and self.names == other.names

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        return f"Hierarchy({list(self.names[:-1])})"

    @cached_property
    def paths(self) -> list[list[int]]:
        """For each label, the numbers from the top level down to it."""
        return [[self.index[step] for step in path_to(name)] for name in self.names]

    @cached_property
    def parents(self) -> list[int]:
        """Each label's parent, or -1 at the top level."""
        return [path[-2] if len(path) > 1 else -1 for path in self.paths]

    @cached_property
    def leaves(self) -> list[int]:
        """The labels without children, `NONE` among them."""
        return sorted(set(range(len(self))) - set(self.parents))

    def subtree(self, label: str) -> list[int]:
        """The numbers of a label and of everything below it."""
        return self._subtrees[self.index[label]]

    @cached_property
    def _subtrees(self) -> list[list[int]]:
        below: list[list[int]] = [[] for _ in self.names]
        for number, path in enumerate(self.paths):
            for ancestor in path:
                below[ancestor].append(number)
        return below

    @cached_property
    def ancestry(self) -> csr_array:
        """A 0/1 matrix whose row for a label marks that label and its ancestors."""
        import numpy as np
        from scipy.sparse import csr_array

        ends = np.cumsum([0, *map(len, self.paths)])
        steps = np.concatenate(self.paths)
        return csr_array((np.ones(len(steps), np.float32), steps, ends), (len(self), len(self)))

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.names:
            spellings.setdefault(name.casefold(), []).append(name)
        return spellings

    def resolve(self, label: str, where: str) -> str:
        """Return the label as the project spells it. `where` opens the error's sentence."""
        if label in self.index:
            return label
        spellings = self._by_folded_name.get(label.strip().casefold(), [])
        if len(spellings) == 1:
            return spellings[0]
        hint = did_you_mean(label, self.names, "Correct it, or add it with `weaklab labels add`.")
        raise UnknownLabelError(f"{where} {label!r}, which is not one of the labels. {hint}")

    def resolve_vote(self, vote: str, where: str) -> str:
        """Check every label of a vote, and return the vote in its standard spelling."""
        kind, labels = parse_vote(vote)
        return format_vote(kind, [self.resolve(label, where) for label in labels])


def _checked_name(label: object) -> str:
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"A label must be a name such as 'spam' or '/person', not {label!r}.")
    name = label.strip()
    if "|" in name or _SET_VOTE.fullmatch(name) or not name.isprintable():
        raise InputError(
            f"The label {name!r} would be mistaken for a set of labels. Rename it without '|', "
            "control characters, 'not(...)', 'one_of(...)' or 'all_of(...)'."
        )
    if name.startswith("/") and "" in name.split("/")[1:]:
        raise InputError(f"The label {name!r} has an empty level. Write it like '/person/actor'.")
    if name.startswith("/") and name.count("/") > MAX_LEVELS:
        raise InputError(f"The label {name[:60]!r}... has over {MAX_LEVELS} levels. Merge some.")
    return name
