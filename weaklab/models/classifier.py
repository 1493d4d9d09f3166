"""The typing classifier: candidates, lexical features and labels in one space."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from scipy.special import expit
from threadpoolctl import threadpool_limits

from weaklab.core.arrays import Array
from weaklab.core.cores import thread_budget
from weaklab.core.decisions import blocks, decide, join, with_ancestors
from weaklab.core.errors import InputError, StageError, did_you_mean
from weaklab.core.labels import Hierarchy
from weaklab.core.results import CONTEXT, Labels
from weaklab.core.votes import Votes
from weaklab.denoise.scores import RULED_OUT, softmax
from weaklab.features.encoder import Encoder
from weaklab.features.table import Features
from weaklab.models.inputs import Reader, unit
from weaklab.models.space import Space
from weaklab.store.state import State

if TYPE_CHECKING:
    import pandas as pd


class Classifier:
    """A hierarchical classifier after PLE and AFET (Ren et al., 2016), for mentions and texts.

    A candidate's point is the sum of its lexical features' points and a projection of its encoder
    vector, and its score for a label is the dot product with that label's point. Unlike those
    papers, it has no free vector for each training mention and no threshold: the scores are
    log-probabilities, and the descent through the hierarchy stops where it no longer pays.

    After `fit`, `classes_` names the columns of `predict_proba`. docs/models.md has the details.
    """

    def __init__(self, *, multi_label: bool = False) -> None:
        self.multi_label = multi_label

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"multi_label": self.multi_label}

    def set_params(self, **settings: Any) -> Self:
        if unknown := sorted(settings.keys() - self.get_params()):
            raise InputError(f"The classifier has no setting {unknown[0]!r}, only multi_label.")
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        return f"Classifier(multi_label={self.multi_label})"

    def fit(
        self,
        features: Features,
        labels: Labels,
        votes: Votes | None = None,
        encoder: Encoder | None = None,
    ) -> Self:
        """Learn from denoised `labels`, and from the rows that have none.

        `votes` tell which features set a function off, which labels go together, and where a
        knowledge base stops at a parent. `encoder` reads the labels' names.
        """
        from weaklab.models.training import learn  # numba is slow to import

        sizes = {len(features), len(labels), len(labels if votes is None else votes)}
        if len(sizes) > 1:
            raise InputError(
                f"The features, labels and votes have {' and '.join(map(str, sorted(sizes)))} "
                "rows. Give all of them for the same candidates."
            )
        with threadpool_limits(thread_budget(), "blas"):
            self.reader_, self.space_ = learn(features, labels, votes, encoder, self.multi_label)
        self.hierarchy_ = labels.hierarchy
        return self

    @property
    def classes_(self) -> list[str]:
        return list(self.hierarchy_.names)

    def infer(self, features: Features, top_level: Array | None = None) -> Labels:
        """Label each row from its own features.

        `top_level` has other evidence, such as a tagger's: each row's top-level label by number,
        or -1. A row that has one is labelled within it.
        """
        hierarchy, parts = self._fitted().hierarchy_, []
        for marginals in self._marginals(features, top_level):
            status = np.full(len(marginals), CONTEXT)
            parts.append(decide(marginals, hierarchy, status, multi_label=self.multi_label))
        return join(parts)

    def predict(self, features: Features) -> Array:
        """Each row's label, or None for a tie. With `multi_label`, each row's list of labels."""
        labels = self.infer(features)
        names = np.array([*self.classes_, None], object)[labels.label]
        if not self.multi_label:
            return names
        lists = np.empty(len(labels), object)
        for row, own in enumerate(
            np.split(names, np.flatnonzero(np.diff(labels.row)) + 1)[: len(labels)]
        ):
            lists[row] = [name for name in own if name is not None]
        return lists

    def predict_proba(self, features: Features) -> Array:
        """The probability that each of `classes_` applies. A parent includes its children."""
        return np.concatenate(list(self._fitted()._marginals(features, None)))

    def nearest_types(self, query: str, n: int = 10) -> pd.DataFrame:
        """The labels nearest to a label, or to a lexical feature such as "left1=senator"."""
        hierarchy, space, names = self._fitted().hierarchy_, self.space_, self.reader_.names
        if query not in hierarchy.index and query in names:
            point, is_shown = space.features[names.index(query)], self._is_learnt
        elif query not in hierarchy.index and "=" in query:
            hint = did_you_mean(query, names, "`nearest_features` lists some that it knows.")
            raise InputError(f"The classifier knows no feature {query!r}. {hint}")
        else:
            label = self._label(query)
            point, is_shown = space.labels[label], self._is_learnt
            is_shown[label] = False
        table = pl.DataFrame(
            {"label": hierarchy.names, "similarity": unit(self._label_points) @ unit(point)}
        )
        return _best(table.filter(is_shown), n)

    def nearest_features(self, label: str, n: int = 10) -> pd.DataFrame:
        """The lexical features that add the most to a label's score, above the other labels'."""
        space = self._fitted().space_
        point = space.labels[self._label(label)] - self._label_points[self._is_learnt].mean(axis=0)
        names = pl.Series(self.reader_.names, dtype=pl.String)
        return _best(pl.DataFrame({"feature": names, "weight": space.features @ point}), n)

    def to_state(self) -> State:
        return {
            "settings": self.get_params(),
            "labels": self._fitted().classes_,
            "reader": asdict(self.reader_),
            "space": dict(vars(self.space_)),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = cls(**state["settings"])
        model.hierarchy_ = Hierarchy(state["labels"])
        model.reader_, model.space_ = Reader(**state["reader"]), Space(**state["space"])
        return model

    def _fitted(self) -> Self:
        if not hasattr(self, "space_"):
            raise StageError("This classifier is not fitted yet. Call `fit`.")
        return self

    def _label(self, name: str) -> int:
        return self.hierarchy_.index[self.hierarchy_.resolve(name, "You asked about")]

    @property
    def _label_points(self) -> Array:
        """The space of pairs has further points, for the arguments' types."""
        return self.space_.labels[: len(self.hierarchy_)]

    @property
    def _is_learnt(self) -> Array:
        """For each label, whether it or a label below it can be predicted."""
        return self.space_.is_possible[: len(self.hierarchy_)] @ self.hierarchy_.ancestry > 0

    def _marginals(self, features: Features, top_level: Array | None) -> Iterator[Array]:
        hierarchy, lexical = self.hierarchy_, self.reader_.lexical(features)
        tops = np.array([path[0] for path in hierarchy.paths])
        for rows in blocks(len(features), hierarchy):
            scores = self.space_.scores(lexical[rows], self.reader_.vectors(features.vectors[rows]))
            if top_level is not None:
                given = top_level[rows, None]
                scores[(given >= 0) & (given != tops)] = 10 * RULED_OUT
            if self.multi_label:
                yield below_parents(expit(scores), hierarchy)
            else:
                yield with_ancestors(softmax(scores), hierarchy)


def below_parents(chances: Array, hierarchy: Hierarchy) -> Array:
    for label, parent in enumerate(hierarchy.parents):
        if parent >= 0:
            np.minimum(chances[:, label], chances[:, parent], out=chances[:, label])
    return chances


def _best(table: pl.DataFrame, n: int) -> pd.DataFrame:
    return table.sort(table.columns[1], descending=True, maintain_order=True).head(n).to_pandas()
