"""Another model's predictions as votes: a spaCy pipeline's, or those of a weaklab model."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from weaklab.core.digests import digest_bytes, digest_path
from weaklab.core.errors import InputError, StoreError, did_you_mean, require_number
from weaklab.core.labels import NONE, all_of, parse_vote, path_to
from weaklab.core.pairs import Pairs
from weaklab.core.shard import Shard
from weaklab.core.wording import listing
from weaklab.corpus.parse import sentence_runs
from weaklab.corpus.pipelines import load_pipeline
from weaklab.corpus.tokens import build_shard
from weaklab.functions.base import LabelingFunction
from weaklab.functions.examples import checked_vote

if TYPE_CHECKING:
    from spacy.language import Language

    from weaklab.models.model import Model

_NAME = re.compile(r"(?s)\s*(?:the\s+)?(.*?)(?:\s*['’]s)?\s*")  # as the finders cut a name
_OPENING = 100_000  # characters by which spaCy classifies a longer text


@dataclass(eq=False, repr=False)
class ModelVotes(LabelingFunction):
    source: Any
    labels: Mapping[str, str | None] | None = None
    min_probability: float = 0.5

    releases_gil = False

    def fallback_name(self) -> str:
        return super().fallback_name() or "model_votes"

    @property
    def proposes(self) -> bool:
        return self.scope.task != "pairs"

    @property
    def _path(self) -> Path | None:
        """None for a model in memory, and for the name of an installed pipeline."""
        path = self.scope.locate(self.source)
        return (
            path
            if isinstance(path, Path) and (path.exists() or not _is_name(self.source))
            else None
        )

    def ingredients(self) -> list[Any]:
        model = self.source
        if self._path:
            model = digest_path(self._path)
        elif isinstance(model, str):
            from importlib.metadata import distributions

            model = [model, *(found.version for found in distributions(name=model))]
        elif _is_spacy(model):  # its vocabulary grows with every text that it reads
            model = [digest_bytes(model.to_bytes(exclude=["vocab"])), model.pipe_names]
        else:
            model = model.to_state()
        labels = self.labels or self.scope.hierarchy.names
        return [type(self).__name__, model, labels, self.min_probability]

    @cached_property
    def _model(self) -> Any:
        from weaklab.models.model import load

        if self._path is None:
            return load_pipeline(self.source) if isinstance(self.source, str) else self.source
        if (self._path / "config.cfg").is_file():
            import spacy

            try:
                return spacy.load(self._path)  # not cached, since the folder may be rewritten
            except (OSError, ValueError) as error:
                raise InputError(f"{self.name} cannot load {self._path}: {error}") from None
        try:
            return load(self._path)
        except StoreError as error:
            raise InputError(f"{self.name} cannot read its model. {error}") from None

    def _their_labels(self) -> list[str]:
        model, task = self._model, self.scope.task
        if not _is_spacy(model):
            if model.settings.task != task:
                raise InputError(
                    f"{self.name} has a model of {model.settings.task}, and this project labels "
                    f"{task}. Give it a model of {task}."
                )
            return list(model.settings.hierarchy.names)
        wanted = {"mentions": "doc.ents", "texts": "doc.cats"}.get(task)
        parts = [part for part in model.pipe_names if wanted in model.get_pipe_meta(part).assigns]
        if not (labels := [label for part in parts for label in model.pipe_labels.get(part, ())]):
            raise InputError(
                f"{self.name} has a spaCy pipeline that labels no {task}. Mentions need one with "
                "entities, texts one with a text categoriser, and pairs a weaklab model."
            )
        return labels

    @cached_property
    def _votes(self) -> dict[str, str | None]:
        """For each of the model's labels. One that is not mapped follows its nearest ancestor."""
        theirs = self._their_labels()
        spelling = {label.casefold(): label for label in theirs} | {n: n for n in theirs}
        mapping: dict[str, str | None] = {}
        for label, vote in (self.labels or {}).items():
            if (own := spelling.get(label) or spelling.get(label.casefold())) is None:
                hint = did_you_mean(label, theirs, f"It has {listing(theirs, 30)}.")
                raise InputError(f"{self.name} maps {label!r}, which its model lacks. {hint}")
            mapping[own] = checked_vote(self, vote)
        if self.labels is None:
            ours = {name.casefold().lstrip("/"): name for name in self.scope.hierarchy.names}
            namesakes = {label: ours.get(label.casefold().lstrip("/")) for label in theirs}
            mapping = {label: vote for label, vote in namesakes.items() if vote not in (None, NONE)}
        if not mapping:
            raise InputError(
                f"{self.name} has no labels in common with its model, which has "
                f'{listing(theirs, 30)}. Map them, as in labels={{"PERSON": "/person"}}.'
            )
        mapped = {label: [step for step in path_to(label) if step in mapping] for label in theirs}
        return {label: mapping[steps[-1]] for label, steps in mapped.items() if steps}

    def prepare(self) -> None:
        _ = self._votes

    def run(self, subject: Any) -> pl.DataFrame:
        model = self._model
        if not _is_spacy(model):
            found = _predictions(model, subject)
        else:
            found = (_categories if self.scope.task == "texts" else _entities)(model, subject)
        place = ["start", "end"] if self.proposes else ["row"]
        vote = pl.col("label").replace_strict(self._votes, default=None, return_dtype=pl.String)
        found = found.filter(pl.col("probability") >= self.min_probability)
        found = found.select(pl.col(place).cast(pl.Int32), label=vote).drop_nulls()
        found = found.group_by(place, maintain_order=True).agg(pl.col("label").unique())
        labels = pl.Series(list(map(_together, found["label"].to_list())), dtype=pl.String)
        return self.as_own(found.with_columns(label=labels))


def _is_spacy(model: object) -> bool:
    return hasattr(model, "pipe_names")


def _is_name(source: object) -> bool:
    return isinstance(source, str) and source.isidentifier()


def _together(votes: list[str]) -> str | None:
    """Several labels of one candidate are one vote. A set among them has no place in it."""
    if len(votes) == 1:
        return votes[0]
    plain = [vote for vote in votes if parse_vote(vote)[1] == [vote] != [NONE]]
    return all_of(plain) if plain else None


def _found(rows: list[tuple[int, int, str, float]]) -> pl.DataFrame:
    schema = {"start": pl.Int32, "end": pl.Int32, "label": pl.String, "probability": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def _entities(nlp: Language, shard: Shard) -> pl.DataFrame:
    runs = [(run["start"][0], run["end"][-1]) for run in sentence_runs(shard, shard.tokens)]
    pieces = ((shard.text.string[start:end], start) for start, end in runs)
    rows = []
    for doc, shift in nlp.pipe(pieces, as_tuples=True, batch_size=16):
        for entity in doc.ents:
            if (name := _NAME.fullmatch(entity.text)) and name[1]:
                start = shift + entity.start_char
                rows.append((start + name.start(1), start + name.end(1), entity.label_, 1.0))
    return _found(rows)


def _categories(nlp: Language, shard: Shard) -> pl.DataFrame:
    docs = nlp.pipe(shard.documents["text"].str.head(_OPENING), batch_size=16)
    places = zip(docs, shard.doc_start.tolist(), shard.doc_end.tolist(), strict=True)
    return _found([(*at, *score) for doc, *at in places for score in doc.cats.items()])  # type: ignore[misc]


def _predictions(model: Model, subject: Shard | Pairs) -> pl.DataFrame:
    """The model finds its own mentions, but is asked about this project's pairs."""
    shard, pipeline = (
        subject.shard if isinstance(subject, Pairs) else subject,
        model.settings.pipeline,
    )
    if shard.pipeline != pipeline:
        shard = build_shard(shard.documents, pipeline)
    if isinstance(subject, Pairs):
        labels = model.label_candidates(Pairs.of_places(shard, subject.table))
        return labels.to_frame(pl.DataFrame({"row": np.arange(len(subject))}))
    candidates, labels = model.label_shard(shard)
    return labels.to_frame(candidates.table.select("start", "end"))


def model_votes(
    model: Any,
    labels: Mapping[str, str | None] | None = None,
    *,
    min_probability: float = 0.5,
    name: str | None = None,
) -> ModelVotes:
    """Vote what a model predicts, and propose the mentions that it finds.

    `model` is a spaCy pipeline (a name, a folder or a `Language`) or a weaklab model (a file or a
    `Model`). `labels` maps its labels to votes, and it abstains on the others. Without `labels`,
    it votes for those that the project has too.
    """
    if not (
        isinstance(model, str | os.PathLike) or _is_spacy(model) or hasattr(model, "label_shard")
    ):
        raise InputError(
            f"wl.model_votes takes a spaCy pipeline or a weaklab model, not a "
            f"{type(model).__name__}. Call any other model in a wl.labeling_function(batch=True)."
        )
    if labels is not None and not isinstance(labels, Mapping):
        raise InputError('labels= maps the labels of the model to yours: {"PERSON": "/person"}.')
    require_number("min_probability", min_probability, 0, 1)
    labels = labels and {str(label): vote for label, vote in labels.items()}
    return ModelVotes(model, labels, min_probability, name=name)
