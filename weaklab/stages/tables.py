"""A whole project's votes, features or labels, in memory."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from weaklab.core.votes import Votes
from weaklab.stages.apply import require_votes
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from weaklab.features.table import Features


def all_votes(workspace: Workspace) -> Votes:
    require_votes(workspace, despite_failures=True)
    shards = (stored.fresh() for stored in workspace.stored())
    return Votes.concat(
        [replace(s.votes(), bags=getattr(s.candidates, "bags", None)) for s in shards]
    )


def all_features(workspace: Workspace) -> Features:
    from weaklab.features.table import Features
    from weaklab.stages.encode import ensure_vectors

    require_votes(workspace, despite_failures=True)
    ensure_vectors(workspace)
    return Features.concat([stored.fresh().features() for stored in workspace.stored()])


def all_labels(workspace: Workspace) -> pd.DataFrame:
    from weaklab.stages.fit import require_labels

    require_labels(workspace)
    shards = (stored.fresh() for stored in workspace.stored())
    return pl.concat(s.labels().to_frame(s.candidates.worded()) for s in shards).to_pandas()
