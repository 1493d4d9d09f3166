"""Open extraction: triples from text, with no project and no list of relations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from weaklab.apply.local_executor import map_locally
from weaklab.core.errors import InputError, MissingDependencyError, require_number
from weaklab.core.progress import track
from weaklab.core.settings import shard_characters
from weaklab.corpus.pipelines import load_pipeline
from weaklab.corpus.readers import Reading, distinct_records, in_shards
from weaklab.corpus.records import documents_frame
from weaklab.corpus.sources import Paths
from weaklab.corpus.tokens import build_shard
from weaklab.discover.extraction.defaults import MIN_PROBABILITY, PIPELINE
from weaklab.discover.extraction.table import triples_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Extractor:
    pipeline: str
    min_probability: float

    def tables(self, reading: Reading, *sources: Any) -> Iterator[pl.DataFrame]:
        """The triples of each shard of a corpus. Only a few shards are held at a time."""
        require_number("min_probability", self.min_probability, 0, 1)
        records = distinct_records(reading.records(*sources))
        shards = map(documents_frame, in_shards(records, shard_characters(PIPELINE)))
        if (first := next(shards, None)) is None:
            raise InputError("The input holds no documents. Check that it is the right file.")
        self.warm_up()
        return track(map_locally(self, chain([first], shards)), "Extracting")

    def warm_up(self) -> None:
        try:
            language = load_pipeline(self.pipeline).lang
        except MissingDependencyError as error:
            raise _needs_pipeline(f"{self.pipeline!r} is not installed", self.pipeline) from error
        if language != "en":
            raise _needs_pipeline(f"{self.pipeline!r} is for another language")

    def __call__(self, documents: pl.DataFrame) -> pl.DataFrame:
        shard = build_shard(documents, self.pipeline)
        parse = shard.tokens.select("dep", "pos", "tag", "lemma") if shard.is_parsed else None
        if len(shard.tokens) and (parse is None or any(c.is_null().all() for c in parse)):
            raise _needs_pipeline(f"{self.pipeline!r} does not tag, lemmatise and parse")
        return triples_table(shard, self.min_probability)


def _needs_pipeline(fault: str, name: str = PIPELINE) -> MissingDependencyError:
    return MissingDependencyError(
        f"Open extraction needs a trained English spaCy pipeline, and {fault}. "
        f"Run `python -m spacy download {name}`, and use that one."
    )


def triples(
    *sources: Any,
    pipeline: str = PIPELINE,
    min_probability: float = MIN_PROBABILITY,
    text: str | None = None,
    id: str | None = None,
) -> pd.DataFrame:
    """Find the (subject, relation, object) triples of English text, in its own words.

    `sources`, `text` and `id` are as in `Project.ingest`; loose strings are numbered from 0.
    `asserted` is false where the text denies, supposes or reports a triple, and `phrase` is the
    relation in a normal form.
    """
    is_path = Paths(None).is_no_sentence
    sources = tuple(Path(s) if isinstance(s, str) and is_path(s) else s for s in sources)
    tables = Extractor(pipeline, min_probability).tables(Reading(text, id, numbered=True), *sources)
    table = pl.concat(tables).to_pandas()
    return table.astype({"relation_start": "Int64", "relation_end": "Int64"})
