"""The trained model, which labels new text without its project."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from weaklab.core.arrays import Array, positions_in
from weaklab.core.candidates import Candidates
from weaklab.core.errors import StageError, StoreError
from weaklab.core.finder import Finders
from weaklab.core.labels import NONE, Hierarchy
from weaklab.core.pairs import Pairs, candidates_at
from weaklab.core.progress import track
from weaklab.core.results import CONTEXT, Labels
from weaklab.core.settings import Settings, shard_characters
from weaklab.core.shard import Shard
from weaklab.core.votes import Votes
from weaklab.corpus.finders import find_places
from weaklab.corpus.pairing import warning_of_untyped
from weaklab.corpus.readers import Reading, distinct_records, in_shards
from weaklab.corpus.records import documents_frame
from weaklab.corpus.tokens import build_shard
from weaklab.features.describe import describe
from weaklab.features.encoder import Encoder, load_encoder
from weaklab.features.table import Features
from weaklab.features.vectors import candidate_vectors
from weaklab.models.classifier import Classifier
from weaklab.models.finders import finders_from_state, finders_to_state
from weaklab.models.relations import RelationClassifier
from weaklab.store.state import State, damaged_model, load_state, save_state
from weaklab.store.store import require_outside_store

if TYPE_CHECKING:
    import pandas as pd

    from weaklab.models.tagger import Tagger


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `Project.train` and `weaklab.load` return: a classifier, and a tagger if the project
    had to find its own mentions. It names its encoder and its pipeline, and holds neither."""

    settings: Settings
    classifier: Classifier
    tagger: Tagger | None = None
    finders: Finders = ()  # those of the settings, with what they have learnt

    @classmethod
    def train(
        cls,
        settings: Settings,
        features: Features,
        labels: Labels,
        votes: Votes,
        tagged: Sequence[tuple[Candidates, Labels]],
        complete: Sequence[Array],
    ) -> Self:
        """The classifier learns from the first three, the tagger from `tagged` and `complete`."""
        encoder, tagger = load_encoder(settings.encoder), None
        if tagged:
            features, labels, votes = _without_junk(features, labels, votes)
        classifier = Classifier(multi_label=settings.allows_several)
        classifier.fit(features, labels, votes, encoder)
        if tagged:
            from weaklab.models.tagger import Tagger

            # If only the documents that brought their spans have labels, the finders have to do.
            with contextlib.suppress(StageError):
                tagger = Tagger().fit(tagged, encoder, complete)
        return cls(settings, classifier, tagger)

    def __repr__(self) -> str:
        labels, finds = len(self.classifier.classes_) - 1, ", with a tagger" if self.tagger else ""
        return f"Model({self.settings.task}, {labels:,} labels{finds})"

    def predict(
        self, *sources: Any, text: str | None = None, id: str | None = None
    ) -> pd.DataFrame:
        """Label strings, files, folders, DataFrames or spaCy Docs.

        Returns the key columns, a mention's `text` or a pair's `head` and `tail`, `label`,
        `probability` and `status`. `text` and `id` name the input's fields, if they differ.
        """
        records = distinct_records(Reading(text, id, numbered=True).records(*sources))
        records = (record.for_task(self.settings.task) for record in records)
        shards = in_shards(records, shard_characters(self.settings.pipeline))
        parts = warning_of_untyped(map(documents_frame, shards), self.settings)
        tables = list(map(self._table, track(parts, "Predicting")))
        return pl.concat(tables or [self._table(documents_frame([]))]).to_pandas()

    def label_shard(self, shard: Shard) -> tuple[Candidates, Labels]:
        """Label every document, mention or pair: those given, and elsewhere those found."""
        encoder = load_encoder(self.settings.encoder)
        if self.tagger is not None and not shard.has_given_spans.all():
            return self._tag(shard, self.tagger, encoder)
        places = find_places(shard, self.settings, self.finders)
        candidates = candidates_at(shard, self.settings.task, places)
        if isinstance(candidates, Pairs) and isinstance(self.classifier, RelationClassifier):
            features = _features(candidates, encoder)
            return self.classifier.typed(candidates, features), self.classifier.infer(features)
        return candidates, self.label_candidates(candidates)

    def label_candidates(self, candidates: Candidates) -> Labels:
        return self.classifier.infer(_features(candidates, load_encoder(self.settings.encoder)))

    def nearest_types(self, query: str, n: int = 10) -> pd.DataFrame:
        """The labels nearest to a label, or to a lexical feature such as "left1=senator"."""
        return self.classifier.nearest_types(query, n)

    def nearest_features(self, label: str, n: int = 10) -> pd.DataFrame:
        """The lexical features that speak most for a label."""
        return self.classifier.nearest_features(label, n)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `weaklab.load` reads."""
        require_outside_store(file := Path(path).expanduser())
        save_state(file, self.to_state())

    def to_state(self) -> State:
        return {
            "settings": asdict(self.settings),
            "classifier": self.classifier.to_state(),
            "tagger": self.tagger and self.tagger.to_state(),
            "finders": finders_to_state(self.finders),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        kind = RelationClassifier if state["settings"]["task"] == "pairs" else Classifier
        classifier, tagger = kind.from_state(state["classifier"]), None
        if state["tagger"]:
            from weaklab.models.tagger import Tagger  # numba is slow to import

            tagger = Tagger.from_state(state["tagger"])
        settings = Settings(**state["settings"])
        finders = finders_from_state(state.get("finders", settings.finders))
        return cls(settings, classifier, tagger, finders)

    def _tag(
        self, shard: Shard, tagger: Tagger, encoder: Encoder | None
    ) -> tuple[Candidates, Labels]:
        """The tagger chooses spans and their top-level labels, and the classifier goes deeper."""
        hierarchy, found = self.classifier.hierarchy_, tagger.find(shard, encoder)
        found = found.filter(~shard.has_given_spans[shard.doc_at(found["start"].to_numpy())])
        spans = [shard.nested("spans"), found.select("start", "end")]
        candidates = Candidates.of_spans(shard, pl.concat(spans, how="diagonal"))
        rows = candidates.rows_of_spans(found["start"].to_numpy(), found["end"].to_numpy())
        top_level, chance = np.full(len(candidates), -1), np.ones(len(candidates), np.float32)
        top_level[rows] = positions_in(found["label"], pl.Series(hierarchy.names))
        chance[rows] = found["probability"].to_numpy()
        if self.settings.multi_label:
            labels = self.classifier.infer(_features(candidates, encoder))
        elif np.isin(top_level, hierarchy.leaves).all():
            labels = _certain(top_level, hierarchy)
        else:
            labels = self.classifier.infer(_features(candidates, encoder), top_level)
        marginals = csr_array(diags_array(chance) @ labels.marginals)
        probability = labels.probability * chance[labels.row]
        return candidates, replace(labels, probability=probability, marginals=marginals)

    def _table(self, documents: pl.DataFrame) -> pl.DataFrame:
        candidates, labels = self.label_shard(build_shard(documents, self.settings.pipeline))
        if candidates.task == "texts":
            return labels.to_frame(candidates.keys)
        shard = candidates.shard
        brought = shard.has_given_pairs if candidates.task == "pairs" else shard.has_given_spans
        is_given = brought[candidates.doc[labels.row]]
        table = labels.to_frame(candidates.worded())
        return table.filter(is_given | (labels.label != labels.hierarchy.none))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. It needs no project."""
    file = Path(path).expanduser()
    if file.is_dir():
        raise StoreError(
            f"{file} is a folder, and a model is one file. "
            "Write a project's model with `project.train().save(path)`."
        )
    state = load_state(file)
    if "classifier" not in state:
        raise StoreError(f"{file} is not a trained model. Write one with `Model.save`.")
    try:
        return Model.from_state(state)
    except (LookupError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError) as error:
        raise damaged_model(file) from error


def _features(candidates: Candidates, encoder: Encoder | None) -> Features:
    return describe(candidates, candidate_vectors(candidates, encoder))


def _certain(label: Array, hierarchy: Hierarchy) -> Labels:
    row, ones = np.arange(len(label), dtype=np.int32), np.ones(len(label), np.float32)
    status = np.full(len(label), CONTEXT, np.int8)
    return Labels(hierarchy, row, label.astype(np.int32), ones, status, hierarchy.ancestry[label])


def _without_junk(
    features: Features, labels: Labels, votes: Votes
) -> tuple[Features, Labels, Votes]:
    """Leave it to the tagger what is a mention. The classifier learns `NONE` only from votes for
    it, not from spans that lost to a rival or that nobody marked."""
    none, is_denied = labels.hierarchy.none, np.zeros(len(labels), bool)
    is_denied[votes.row[np.array([value == NONE for value in votes.values], bool)[votes.value]]] = (
        True
    )
    marginals = labels.marginals.tocoo(copy=True)
    marginals.data[(marginals.col == none) & ~is_denied[marginals.row]] = 0
    is_junk = np.zeros(len(labels), bool)
    is_junk[labels.row[labels.label == none]] = True
    rows = np.flatnonzero(is_denied | ~is_junk)
    labels = replace(labels, marginals=marginals.tocsr())
    return features.take(rows), labels.take(rows), votes.take(rows)
