"""Small shards with candidates and votes, for the tests of boundaries and of the tagger."""

import re

import numpy as np
import polars as pl

from weaklab.core.candidates import Candidates
from weaklab.core.labels import Hierarchy
from weaklab.core.votes import Source, Votes
from weaklab.corpus.checks import check_record
from weaklab.corpus.finders import find_spans
from weaklab.corpus.records import documents_frame
from weaklab.corpus.tokens import build_shard

HIERARCHY = Hierarchy(["/person/actor", "/location/water", "/organization", "/disease", "/other"])


def shard_of(documents):
    """Documents are texts, or records without an id."""
    fields = [{"text": each} if isinstance(each, str) else each for each in documents]
    records = [check_record({"id": n, **each}, "A document") for n, each in enumerate(fields)]
    return build_shard(documents_frame(records))


def voted_shard(documents, sources):
    """Capitalised runs and the matches of `sources`, each of which maps patterns to labels."""
    shard = shard_of(documents)
    hits = [
        (*match.span(), number, HIERARCHY.index[label])
        for number, patterns in enumerate(sources.values())
        for pattern, label in patterns.items()
        for match in re.finditer(rf"\b{pattern}\b", shard.text.string)
    ]
    start, end, source, value = np.array(hits, np.int32).reshape(-1, 4).T
    proposed = pl.DataFrame({"start": start, "end": end})
    proposed = proposed.filter(~shard.has_given_spans[shard.doc_at(start)])
    spans = pl.concat([find_spans(shard, ["capitals"]), proposed], how="diagonal_relaxed")
    candidates = Candidates.of_spans(shard, spans)
    row, voters = candidates.rows_of_spans(start, end), tuple(map(Source, sources))
    votes = Votes(candidates.keys, row, source, value, voters, HIERARCHY.names, HIERARCHY)
    return candidates, votes.where(row >= 0)
