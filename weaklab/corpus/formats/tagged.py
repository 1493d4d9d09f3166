"""Corpora that come as tokens: with a tag on each, or with FIGER's mentions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from weaklab.core.cells import as_list, label_names
from weaklab.core.errors import InputError
from weaklab.core.labels import path_to
from weaklab.corpus.records import Annotations

PREFIXED_TAG = re.compile(r"([BIELUSM])-(.+)")
_UNKNOWN_TAGS = (None, "", "-", "_")


def tagged_runs(tags: Sequence[str | None]) -> list[tuple[int, int, str]]:
    """Each entity's first token, the token after its last, and its label, in any tagging scheme.

    >>> tagged_runs(["B-PER", "I-PER", "U-PER", "O", "LOC", "LOC"])
    [(0, 2, 'PER'), (2, 3, 'PER'), (4, 6, 'LOC')]
    """
    runs: list[tuple[int, int, str]] = []
    open_label = None
    for number, tag in enumerate(tags):
        if tag is None or tag == "O" or tag in _UNKNOWN_TAGS:
            open_label = None
            continue
        match = PREFIXED_TAG.fullmatch(tag)
        prefix, label = match.groups() if match else ("I", tag)
        continues = label == open_label and prefix not in "BUS"
        runs.append((runs.pop()[0] if continues else number, number + 1, label))
        open_label = None if prefix in "LEUS" else label
    return runs


class PlacedWords:
    """Words in their text. Without a text, they are joined by spaces."""

    def __init__(self, words: Any, where: str, text: str | None = None) -> None:
        self.words, self._where = as_list(words, "tokens", where), where
        if not all(isinstance(word, str) for word in self.words):
            raise InputError(f"{where} has tokens that are not strings. Correct them.")
        self.text = " ".join(self.words) if text is None else text
        self._starts = list(accumulate((len(word) + 1 for word in self.words), initial=0))
        position = 0
        for number, word in enumerate(self.words if text is not None else ()):
            self._starts[number] = self.text.find(word, position)
            position = self._starts[number] + len(word)

    def offsets(self, first: int, stop: int) -> tuple[int, int]:
        return self._starts[first], self._starts[stop - 1] + len(self.words[stop - 1])

    def tagged_spans(self, tags: Sequence[Any]) -> list[tuple[int, int, str]]:
        if len(tags) != len(self.words):
            raise InputError(
                f"{self._where} has {len(self.words)} tokens and {len(tags)} tags. "
                "Give each token one tag."
            )
        spans = [(*self.offsets(first, stop), label) for first, stop, label in tagged_runs(tags)]
        return [span for span in spans if self.text[span[0] : span[1]].strip()]

    def annotations(self, tags: Sequence[Any]) -> Annotations:
        """Tags name every entity, unless one of them says "unknown"."""
        return Annotations(self.tagged_spans(tags), not any(tag in _UNKNOWN_TAGS for tag in tags))

    def mention_spans(self, mentions: Any) -> list[dict[str, Any]]:
        """FIGER's mentions count tokens, and list each label's ancestors too."""
        spans = []
        for mention in as_list(mentions, "mentions", self._where):
            are_numbers = isinstance(mention, dict) and all(
                isinstance(mention.get(name), int) for name in ("start", "end")
            )
            if not are_numbers or not 0 <= mention["start"] < mention["end"] <= len(self.words):
                raise InputError(
                    f"{self._where} has the mention {mention!r}, which is empty or outside its "
                    f"{len(self.words)} tokens. Tokens count from 0, and the end is exclusive."
                )
            start, end = self.offsets(mention["start"], mention["end"])
            labels = most_specific(label_names(mention.get("labels")))
            spans.append({"start": start, "end": end, "label": labels})
        return spans


def most_specific(labels: Sequence[str]) -> list[str]:
    """Without the labels that are above another of them."""
    above = {ancestor for label in labels for ancestor in path_to(label)[:-1]}
    return [label for label in dict.fromkeys(labels) if label not in above]
