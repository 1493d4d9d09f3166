"""Votes by nearness, on the encoder, to a few examples or a description of each label."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise, unit_rows
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError, require_number
from weaklab.core.labels import are_rivals
from weaklab.core.pairs import Pairs
from weaklab.core.settings import DEFAULT_ENCODER, SETTINGS_FILE
from weaklab.features.encoder import load_encoder
from weaklab.features.vectors import text_vectors
from weaklab.functions.arguments import Arguments
from weaklab.functions.base import LabelingFunction
from weaklab.functions.examples import own_votes, read_examples
from weaklab.functions.templates import HOLE, read_template

# Most pairs have no relation, and short wordings are all somewhat alike.
_MIN_SIMILARITY = {"mentions": 0.2, "texts": 0.2, "pairs": 0.5}
_LONGEST_GAP = 10  # tokens between a pair's arguments
_BATCH = 4096  # texts compared at once


@dataclass(eq=False, repr=False)
class SimilarTo(LabelingFunction):
    source: Any
    min_similarity: float | None = None
    margin: float = 0.1

    uses_encoder = True

    def fallback_name(self) -> str:
        return super().fallback_name() or "similar_to"

    def prepare(self) -> None:
        if self.scope.encoder == "none":
            raise InputError(
                f'{self.name} needs an encoder. Set encoder = "{DEFAULT_ENCODER}" in '
                f"{SETTINGS_FILE}."
            )
        _ = self._centres

    @cached_property
    def _centres(self) -> dict[tuple[str, Arguments], Array]:
        """The mean of the examples with one label, and for pairs with one order and types."""
        groups: dict[tuple[str, Arguments], list[str]] = {}
        for text, label in read_examples(self, ["text"], "examples").iter_rows():
            words, demands = self._wording(text) if self._is_pairs else (text, Arguments())
            groups.setdefault((label, demands), []).append(words)
        return {key: self._vectors(texts).mean(axis=0) for key, texts in groups.items()}

    @property
    def _is_pairs(self) -> bool:
        return self.scope.task == "pairs"

    def _wording(self, example: str) -> tuple[str, Arguments]:
        """The words between the arguments, and what the example demands of those."""
        wording = example if "{" in example else f"{{head}} {example} {{tail}}"
        demands, words = read_template(wording).arguments, HOLE.split(wording)[3].strip()
        if not words:
            raise InputError(f"{self.name} needs words between the arguments of {example!r}.")
        demands.require_known(self.scope, str(self.name))
        return words, demands

    def _vectors(self, texts: list[str]) -> Array:
        encoder = load_encoder(self.scope.encoder)
        assert encoder is not None
        return unit_rows(text_vectors(texts, encoder).astype(np.float32))

    def run(self, candidates: Candidates) -> pl.DataFrame:
        applies = np.ones((len(candidates), len(self._centres)), bool)
        if isinstance(candidates, Pairs):
            first, stop = candidates.shard.token_range(*candidates.bounds("between"))
            applies = np.column_stack([demands.hold(candidates) for _, demands in self._centres])
            applies[stop - first > _LONGEST_GAP] = False
        rows = np.flatnonzero(applies.any(axis=1))
        cosines = self._cosines(candidates.field("between" if self._is_pairs else "text")[rows])
        cosines[~applies[rows] | (cosines == 0)] = -2  # a text without words has no direction
        labels = [label for label, _ in self._centres]
        is_rival = np.array([[are_rivals(one, other) for other in labels] for one in labels])
        best, top = cosines.argmax(axis=1), cosines.max(axis=1)
        lead = top - cosines.max(axis=1, where=is_rival[best], initial=-2)
        floor = self.min_similarity
        floor = _MIN_SIMILARITY[self.scope.task] if floor is None else floor
        choice = np.full(len(candidates), len(labels))
        choice[rows] = np.where((top >= floor) & (lead >= self.margin), best, len(labels))
        return own_votes(self, pl.Series([*labels, None]).gather(choice))

    def _cosines(self, texts: pl.Series) -> Array:
        number, distinct = factorise(texts)
        centres = unit_rows(np.stack(list(self._centres.values())))
        cosines = np.empty((len(distinct), len(centres)), np.float32)
        for start in range(0, len(distinct), _BATCH):
            vectors = self._vectors(distinct.slice(start, _BATCH).to_list())
            # Not a BLAS product, whose rounding would depend on the other rows.
            cosines[start : start + _BATCH] = np.einsum("ik,jk->ij", vectors, centres)
        return cosines[number]


def similar_to(
    examples: Mapping[str, Any] | Any,
    *,
    min_similarity: float | None = None,
    margin: float = 0.1,
    name: str | None = None,
) -> SimilarTo:
    """Vote for the label whose examples or description a candidate is most like, on the encoder.

    `examples` maps each label to a string or a list, or is a table with `text` and `label`. They
    are compared with a mention's name, a document, or the words between a pair's arguments, for
    which they are written like "{head:PER} was born in {tail}". It abstains unless the cosine
    reaches `min_similarity` (0.2, and 0.5 for pairs) and leads every rival label's by `margin`.
    """
    if min_similarity is not None:
        require_number("min_similarity", min_similarity, -1, 1)
    require_number("margin", margin, 0, 2)
    return SimilarTo(examples, min_similarity, margin, name=name)
