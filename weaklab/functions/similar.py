"""Votes by nearness, on the encoder, to a few examples or a description of each label."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from weaklab.core.arrays import Array, factorise, unit_rows
from weaklab.core.candidates import Candidates
from weaklab.core.errors import InputError
from weaklab.core.labels import are_rivals
from weaklab.core.pairs import Pairs
from weaklab.core.settings import DEFAULT_ENCODER, SETTINGS_FILE
from weaklab.features.encoder import load_encoder
from weaklab.features.vectors import text_vectors
from weaklab.functions.base import LabelingFunction
from weaklab.functions.examples import own_votes, read_examples, require_number

# Most pairs have no relation, and short wordings are all somewhat alike.
_MIN_SIMILARITY = {"mentions": 0.2, "texts": 0.2, "pairs": 0.6}
_LONGEST_GAP = 10  # tokens between a pair's arguments
_BATCH = 4096  # texts compared at once
_HOLE = re.compile(r"\{\s*(head|tail)\s*\}", re.IGNORECASE)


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
    def _centres(self) -> dict[bool, tuple[list[str], Array]]:
        """Labels and the mean of each one's examples, by whether a pair's head comes first."""
        examples = read_examples(self, ["text"], "examples").with_columns(head_first=True)
        if self.scope.task == "pairs":
            texts, order = zip(*map(self._wording, examples["text"]), strict=True)
            examples = examples.with_columns(text=pl.Series(texts), head_first=pl.Series(order))
        centres = {}
        for (head_first,), part in examples.group_by("head_first"):
            number, labels = factorise(part["label"])
            vectors = self._vectors(part["text"])
            means = [vectors[number == label].mean(axis=0) for label in range(len(labels))]
            centres[bool(head_first)] = labels.to_list(), unit_rows(np.stack(means))
        return centres

    def _wording(self, example: str) -> tuple[str, bool]:
        """The words between the arguments, and whether the head comes first."""
        parts = _HOLE.split(example)
        roles = [role.lower() for role in parts[1::2]]
        if "{" not in example:
            return example, True
        if sorted(roles) != ["head", "tail"] or not parts[2].strip():
            raise InputError(
                f"{self.name} has the example {example!r}, which needs words between {{head}} and "
                '{tail}, as in "{head} was born in {tail}".'
            )
        return parts[2].strip(), roles[0] == "head"

    def _vectors(self, texts: pl.Series) -> Array:
        encoder = load_encoder(self.scope.encoder)
        assert encoder is not None
        return unit_rows(text_vectors(texts.to_list(), encoder).astype(np.float32))

    def run(self, candidates: Candidates) -> pl.DataFrame:
        if self.scope.task != "pairs":
            return own_votes(self, self._nearest(candidates.field("text"), *self._centres[True]))
        pairs = cast(Pairs, candidates)
        first, stop = pairs.shard.token_range(*pairs.bounds("between"))
        labels = pl.Series(dtype=pl.String).extend_constant(None, len(pairs))
        for head_first, centres in self._centres.items():
            rows = np.flatnonzero((pairs.head_first == head_first) & (stop - first <= _LONGEST_GAP))
            labels.scatter(rows, self._nearest(pairs.field("between").gather(rows), *centres))
        return own_votes(self, labels)

    def _nearest(self, texts: pl.Series, labels: list[str], centres: Array) -> pl.Series:
        """Each text's nearest label, or null. A label is no rival of those above or below it."""
        number, distinct = factorise(texts)
        floor = self.min_similarity
        floor = _MIN_SIMILARITY[self.scope.task] if floor is None else floor
        is_rival = np.array([[are_rivals(one, other) for other in labels] for one in labels])
        choice = np.full(len(distinct), len(labels))
        for start in range(0, len(distinct), _BATCH):
            # Not a BLAS product, whose rounding would depend on the other rows.
            cosines = np.einsum("ik,jk->ij", self._vectors(distinct[start:][:_BATCH]), centres)
            best, top = cosines.argmax(axis=1), cosines.max(axis=1)
            rival = cosines.max(axis=1, where=is_rival[best], initial=-1)
            sure = np.flatnonzero((top >= floor) & (top != 0) & (top - rival >= self.margin))
            choice[start + sure] = best[sure]
        return pl.Series([*labels, None]).gather(choice[number])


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
    which they are written like "{head} was born in {tail}". It abstains unless the cosine reaches
    `min_similarity` (0.2, and 0.6 for pairs) and leads every rival label's by `margin`.
    """
    if min_similarity is not None:
        require_number("min_similarity", min_similarity, -1, 1)
    require_number("margin", margin, 0, 2)
    return SimilarTo(examples, min_similarity, margin, name=name)
