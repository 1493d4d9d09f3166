"""Bootstrapping: from a few seeds to patterns, and from those to more names or facts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from weaklab.core.arrays import positions_in
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.labels import all_of, are_rivals, one_of
from weaklab.core.wording import counted, listing
from weaklab.discover.bootstrap.contexts import ITEM_COLUMNS, item_hashes, items_of
from weaklab.features.encoder import load_encoder
from weaklab.functions.base import LabelingFunction, Pass
from weaklab.functions.examples import read_examples
from weaklab.functions.regex import Regex

if TYPE_CHECKING:
    from weaklab.store.state import State

RULE_COLUMNS = {"mentions": ["on", "pattern", "label"]}
RULE_COLUMNS["pairs"] = [*RULE_COLUMNS["mentions"], "order", "head_type", "tail_type"]


@dataclass(eq=False, repr=False)
class Bootstrap(LabelingFunction):
    """It learns the tables `items` and `patterns`, the `absent` seeds, and each label's `stop`."""

    source: Any

    learns = uses_encoder = True

    def fallback_name(self) -> str:
        return super().fallback_name() or "bootstrap"

    @cached_property
    def seeds(self) -> pl.DataFrame:
        """The `ITEM_COLUMNS` and `label`."""
        if self.scope.task == "texts":
            raise InputError(
                f"{self.name} bootstraps names or facts, which the texts task does not have. "
                "To label texts from a few examples, use wl.similar_to."
            )
        return read_examples(self, ITEM_COLUMNS[self.scope.task], "seeds")

    def learn(self, corpus: Iterable[Candidates]) -> State:
        from weaklab.discover.bootstrap import rounds
        from weaklab.discover.bootstrap.contexts import count
        from weaklab.discover.bootstrap.findings import tabulate

        hashes = item_hashes(self.seeds)
        counts = count(corpus, hashes)
        absent = [_spoken(*seed[:-1]) for seed in self.seeds.filter(~counts.has_seed).iter_rows()]
        if not counts.has_seed.any():
            raise InputError(f"{self.name} has nothing to start from: {absence(absent)}")
        labels = self.seeds["label"].unique().sort().to_list()
        competes = np.array([[are_rivals(a, b) for b in labels] for a in labels])
        row, label = positions_in(hashes, counts.items), self.seeds["label"].to_numpy()
        starts = [np.unique(row[(label == name) & (row >= 0)]) for name in labels]
        encoder = load_encoder(self.scope.encoder) if self.scope.task == "mentions" else None
        classes = rounds.grow(counts, starts, competes, encoder)
        chosen = rounds.best_patterns(counts, classes, competes)
        items, patterns = tabulate(corpus, counts, dict(zip(labels, classes, strict=True)), chosen)
        return {
            "items": items.to_dict(as_series=False),
            "patterns": patterns.to_dict(as_series=False),
            "absent": list(dict.fromkeys(absent)),
            "stops": {name: group.stop for name, group in zip(labels, classes, strict=True)},
        }

    def notes(self) -> list[str]:
        found = self.learnt["items"]["label"]
        noun = "new fact" if self.scope.task == "pairs" else "new name"
        patterns = counted(len(self.learnt["patterns"]["label"]), "pattern")
        notes = [f"found {counted(len(found), noun)} and {patterns}."]
        if barren := sorted(self.learnt["stops"].keys() - {*found}):
            notes.append(f"found nothing for {', '.join(barren)}. Add seeds that occur often.")
        return notes + ([absence(absent)] if (absent := self.learnt["absent"]) else [])

    def run(self, candidates: Candidates) -> pl.DataFrame:
        """A known item gets its label, and any other that of its patterns, if they agree."""
        place = positions_in(item_hashes(items_of(candidates)), self._known["item"])
        rows = np.flatnonzero(place >= 0).astype(np.int32)
        votes = pl.DataFrame({"row": rows, "label": self._known["label"].gather(place[rows])})
        if self._rules:
            matches = self._rules(candidates).select("row", "label").unique(maintain_order=True)
            matches = matches.filter(place[matches["row"].to_numpy()] < 0)
            votes = pl.concat([votes, matches.filter(pl.col("row").is_unique())])
        return self.as_own(votes)

    @cached_property
    def _known(self) -> pl.DataFrame:
        """A name that is a seed of several types is one of them; such a pair has every relation."""
        found = pl.DataFrame(
            {name: self.learnt["items"][name] for name in self.seeds.columns}, self.seeds.schema
        )
        table = pl.concat([self.seeds, found])
        labels = table.group_by(item=item_hashes(table)).agg("label")
        join = all_of if self.scope.task == "pairs" else one_of
        return labels.with_columns(label=pl.Series([join(x) for x in labels["label"].to_list()]))

    @cached_property
    def _rules(self) -> Pass | None:
        names = RULE_COLUMNS[self.scope.task]
        rows = zip(*(self.learnt["patterns"][name] for name in names), strict=True)
        rules = [
            Regex(**dict(zip(names, row, strict=True)), name=self.name, scope=self.scope)
            for row in rows
        ]
        return Regex.compile(rules) if rules else None


def absence(seeds: list[str]) -> str:
    return (
        f"no candidate is {listing(seeds, 20, 'or')}. Spell each seed as the "
        "text does, and see that a finder proposes it."
    )


def _spoken(*names: str) -> str:
    return repr(names if len(names) > 1 else names[0])


def bootstrap(seeds: Mapping[str, Iterable[Any]] | Any, *, name: str | None = None) -> Bootstrap:
    """Learn patterns from a few seeds of each label, and more names or facts from the patterns.

    `seeds` maps each label to names, or in the pairs task to `(head, tail)` pairs. A path or a
    DataFrame with `name` and `label`, or with `head`, `tail` and `label`, does too. Labels compete,
    so give seeds for every frequent kind of name. `project.bootstrapped` shows what was learnt.
    """
    return Bootstrap(seeds, name=name)
