"""A project's relations, gathered into facts about names."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import polars as pl

from weaklab.core.errors import InputError
from weaklab.core.facts import facts_of
from weaklab.export.batch import Batch
from weaklab.export.selection import Selection
from weaklab.stages.fit import require_labels
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


def facts(workspace: Workspace, min_probability: float) -> pd.DataFrame:
    import pandas as pd

    if (task := workspace.settings.task) != "pairs":
        raise InputError(
            f"Facts come from pairs, and this project labels {task}. "
            "Start one with `weaklab init DIR --task pairs`."
        )
    selection, parts = Selection(all=True, min_probability=min_probability), []
    require_labels(workspace)
    for stored in (handle.fresh() for handle in workspace.stored()):
        chosen = selection.choose(Batch(stored.candidates, stored.labels()), Counter())
        parts.append(chosen.table(chosen.labelled))
    found = facts_of(pl.concat(parts))
    return pd.DataFrame(found.to_dict(as_series=False))
