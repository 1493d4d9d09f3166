"""What a project gives to its graph, and the votes that its entities give back."""

from __future__ import annotations

import polars as pl

from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.labels import NONE
from weaklab.corpus.finders import find_spans
from weaklab.corpus.pairing import without_rivals
from weaklab.graph.shared_votes import shared_votes
from weaklab.graph.statements import Bystanders
from weaklab.stages.apply import require_votes
from weaklab.stages.fit import require_labels
from weaklab.stages.learning import project_finders
from weaklab.stages.workspace import Workspace


def graph_labels(workspace: Workspace) -> list[pl.DataFrame | Bystanders]:
    """The labelled pairs or mentions of every split, and for pairs every mention, paired or not."""
    if workspace.settings.task == "texts":
        raise InputError(
            "A graph is made of pairs or mentions, and this project labels whole texts. "
            "Run `weaklab triples` on them, and give its table to `weaklab graph`."
        )
    require_labels(workspace)
    tables, bystanders, finders = [], [], project_finders(workspace)
    for stored in (handle.fresh() for handle in workspace.stored()):
        found = stored.candidates
        tables.append(stored.labels().to_frame(found.worded()).filter(pl.col("label") != NONE))
        if found.task == "pairs":
            spans = find_spans(stored.shard, finders)
            names = without_rivals(Candidates.of_spans(stored.shard, spans))
            bystanders.append(Bystanders(names.worded().with_columns(type=names.types)))
    return [pl.concat(tables), *bystanders]


def entity_votes(workspace: Workspace) -> pl.DataFrame:
    if (task := workspace.settings.task) != "mentions":
        raise InputError(f"Entities share the votes on mentions, and this project labels {task}.")
    require_votes(workspace)
    parts, cast = [], []
    for stored in (handle.fresh() for handle in workspace.stored()):
        found, is_test = stored.candidates, stored.entry.split == "test"
        parts.append(found.worded().with_columns(type=found.types, is_test=is_test))
        cast.append(stored.votes().to_frame())
    mentions, votes = pl.concat(parts), pl.concat(cast)
    # Test documents get votes, but must not shape those that are learnt from.
    shared = [shared_votes(mentions.filter(~pl.col("is_test")).drop("is_test"), votes)]
    if len(tests := mentions.filter("is_test")):
        shared.append(
            shared_votes(mentions.drop("is_test"), votes).filter(
                pl.col("doc_id").is_in(tests["doc_id"].implode())
            )
        )
    return pl.concat(shared)
