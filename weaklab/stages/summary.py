"""One row for each source of a project."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from weaklab.analysis.summary import Tally
from weaklab.core.results import Gold
from weaklab.core.votes import Votes
from weaklab.stages.apply import require_votes
from weaklab.stages.freshness import stale_labels, stored_functions
from weaklab.stages.gold import require_known_gold
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_ROWS_FOR_ESTIMATE = 10_000


def summary(workspace: Workspace) -> pd.DataFrame:
    """Test gold is left out: functions are chosen by this table, and it must steer nothing."""
    require_votes(workspace, despite_failures=True)
    require_known_gold(workspace)
    manifest, shards = workspace.manifest, workspace.stored()
    functions = stored_functions(manifest)
    step = -(-manifest.total("candidates") // _ROWS_FOR_ESTIMATE) or 1
    tally, sample = None, []
    for stored in (handle.fresh() for handle in shards):
        stored.function_set = {"functions": functions}
        votes = stored.votes(with_keys=False)
        gold = stored.gold()
        tally = tally or Tally(votes.sources, votes.hierarchy)
        tally.add(votes, gold)
        rows = np.arange(0, len(votes), step)
        sample.append((votes.take(rows), gold.take(rows)))
    assert tally
    is_fitted = "fit" in manifest.notes and not stale_labels(workspace)
    table = tally.to_table(manifest.notes["fit"]["accuracies"] if is_fitted else _estimate(sample))
    table.attrs = {"estimate": "the fitted label model" if is_fitted else "the votes alone"}
    return table


def _estimate(sample: list[tuple[Votes, Gold]]) -> dict[str, float]:
    from weaklab.denoise.label_model import LabelModel

    votes, gold = zip(*sample, strict=True)
    model = LabelModel().fit(Votes.concat(votes), gold=Gold.concat(gold, list(map(len, votes))))
    return model.accuracies_
