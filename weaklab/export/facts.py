"""Facts about names, each with the sentences that state it: a JSON object a line."""

from __future__ import annotations

import polars as pl

from weaklab.core.facts import facts_of
from weaklab.export.batch import Chosen
from weaklab.export.jsonl import write_objects
from weaklab.export.writer import Writer


class Facts(Writer):
    """A fact's sentences may lie in any batch, so the labelled pairs wait in memory."""

    def begin(self) -> None:
        super().begin()
        self._relations: list[pl.DataFrame] = []

    def write(self, chosen: Chosen) -> None:
        table = chosen.table(chosen.labelled)
        self._relations.append(table.with_columns(pl.col("probability").round(6)))
        self.report.rows += len(table)

    def finish(self) -> None:
        if self._relations:
            write_objects(
                self, facts_of(pl.concat(self._relations)).to_struct().struct.json_encode()
            )
