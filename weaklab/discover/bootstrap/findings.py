"""What bootstrapping has learnt, as tables for people."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from weaklab.core.arrays import Array
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.wording import counted
from weaklab.discover.bootstrap.contexts import Counts, spell_out
from weaklab.discover.bootstrap.function import RULE_COLUMNS, Bootstrap, absence
from weaklab.export.table_file import TableFile

if TYPE_CHECKING:
    import pandas as pd

    from weaklab.discover.bootstrap.rounds import Class


def tabulate(
    corpus: Iterable[Candidates],
    counts: Counts,
    classes: dict[str, Class],
    chosen: list[dict[str, Array]],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The new items in the order of their admission, and the patterns with the best first."""
    schema = {"row": pl.Int64, "label": pl.String, "round": pl.Int64, "score": pl.Float64}
    rows = [
        (item, label, number, round(score, 3))
        for label, group in classes.items()
        for number, (batch, scores) in enumerate(
            zip(group.batches[1:], group.scores, strict=True), 1
        )
        for item, score in zip(batch.tolist(), scores.tolist(), strict=True)
    ]
    items = pl.DataFrame(rows, schema, orient="row")
    patterns = pl.concat(
        pl.DataFrame({"hash": counts.patterns.gather(best["column"])}).with_columns(
            label=pl.lit(label), precision=np.round(best["precision"], 3), support=best["support"]
        )
        for label, best in zip(classes, chosen, strict=True)
    )
    items = counts.names[items["row"]].hstack(items.drop("row"))
    patterns = spell_out(corpus, patterns["hash"]).join(patterns, on="hash", maintain_order="right")
    return items, _without_special_cases(patterns).drop("hash", "words")


def _without_special_cases(patterns: pl.DataFrame) -> pl.DataFrame:
    """Drop "was born in" where "born in" votes the same."""
    same = [
        name for name in RULE_COLUMNS["pairs"] if name in patterns.columns and name != "pattern"
    ]
    is_needed = np.ones(len(patterns), bool)
    for group in patterns.with_row_index().partition_by(same):
        rules = list(group.select("index", "pattern", "words").iter_rows())
        for row, _, words in rules:
            shorter = (pattern for _, pattern, other in rules if len(other) < len(words))
            is_needed[row] = not any(re.search(pattern, words) for pattern in shorter)
    return patterns.filter(is_needed)


@dataclass(frozen=True, repr=False)
class Findings:
    """What `Project.bootstrapped` returns."""

    _function: Bootstrap

    @property
    def found(self) -> pd.DataFrame:
        """Each new `name`, or `head` and `tail`, with its `label`, `round` and `score`."""
        return pl.DataFrame(self._function.learnt["items"]).to_pandas()

    @property
    def patterns(self) -> pd.DataFrame:
        """Rules for `wl.rules`. `support` counts a rule's items, and `precision` judges them."""
        return self._rules.to_pandas()

    @property
    def _rules(self) -> pl.DataFrame:
        columns = RULE_COLUMNS[self._function.scope.task]
        table = pl.DataFrame(self._function.learnt["patterns"])
        return table.select(pl.col(columns).cast(pl.String), "precision", "support")

    def save_rules(self, path: str | os.PathLike[str]) -> Path:
        """Write the patterns for `wl.rules`. As there, a relative path starts at the project."""
        file = TableFile(self._function.scope.locate(path))
        if self._rules.is_empty():
            raise InputError(f"{self._function.name} has no patterns to save. Give it more seeds.")
        file.write([self._rules], "bootstrap")
        return file.path

    def __repr__(self) -> str:
        learnt = self._function.learnt
        noun = "new fact" if self._function.scope.task == "pairs" else "new name"
        lines = [
            f"{label}: {counted(learnt['items']['label'].count(label), noun)} and "
            f"{counted(learnt['patterns']['label'].count(label), 'pattern')}; "
            f"stopped because {why}."
            for label, why in learnt["stops"].items()
        ]
        return "\n".join(lines + [f"But {absence(learnt['absent'])}"] * bool(learnt["absent"]))
