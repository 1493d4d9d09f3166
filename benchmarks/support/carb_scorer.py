"""CaRB's default scoring rule (Bhardwaj, Aggarwal and Mausam, EMNLP 2019)."""

from __future__ import annotations

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

# A tuple is the words of its relation, of its first argument and, if it has more, of the others.
Slots = list[list[str]]

_BE = {"be", "is", "am", "are", "was", "were", "been", "being"}
_SPEECH = ("said", "told", "added", "adds", "says")
_NOT_IN_KEY = re.compile(rf"-[LR][RSC]B-|[ {re.escape(string.punctuation)}]")


def slots(relation: str, arguments: Sequence[str]) -> Slots:
    rest = [" ".join(arguments[1:])] if len(arguments) > 1 else []
    return [text.split() for text in (relation, *arguments[:1], *rest)]


def sentence_key(sentence: str) -> str:
    return _NOT_IN_KEY.sub("", sentence)


def _overlap(gold: Slots, found: Slots) -> tuple[float, float]:
    if len(found) < len(gold):
        return 0.0, 0.0
    shared = [(Counter(a) & Counter(b)).total() for a, b in zip(gold, found, strict=False)]
    if found[0].count("be") > gold[0].count("be") and _BE & {*gold[0]}:
        shared[0] += 1
    if not shared[0]:
        return 0.0, 0.0
    return sum(shared) / sum(map(len, found[: len(gold)])), sum(shared) / sum(map(len, gold))


def match(gold: Slots, found: Slots) -> tuple[float, float]:
    """The precision and the recall of one tuple against another."""
    straight = _overlap(gold, found)
    if len(found) == 3 and any(word in " ".join(gold[0]) for word in _SPEECH):
        return max(straight, _overlap(gold, [found[0], found[2], found[1]]))
    return straight


def paired_precision(precision: np.ndarray) -> np.ndarray:
    """Pair gold rows and found columns greedily, one to one. Gives each column's precision."""
    left, earned = precision.copy(), np.zeros(precision.shape[1])
    for _ in range(min(left.shape)):
        row, column = np.unravel_index(left.argmax(), left.shape)
        earned[column] = left[row, column]
        left[row, :] = left[:, column] = -1
    return earned


def by_sentence(sentences: Iterable[str], items: Iterable) -> dict[str, list]:
    grouped = defaultdict(list)
    for sentence, item in zip(sentences, items, strict=True):
        grouped[sentence_key(sentence)].append(item)
    return grouped


def score(
    gold: dict[str, list[Slots]], found: dict[str, list[tuple[float, Slots]]]
) -> dict[str, float]:
    """The best point of the curve over confidences, the area under it, and F1 with every tuple."""
    thresholds = np.unique([confidence for tuples in found.values() for confidence, _ in tuples])
    precise, kept, recalled = np.zeros((3, len(thresholds)))
    for key in gold.keys() & found.keys():
        confidences = np.array([confidence for confidence, _ in found[key]])
        pairs = np.array([[match(g, each) for _, each in found[key]] for g in gold[key]])
        done = 0
        for level in np.unique(confidences):
            chosen = pairs[:, confidences >= level]
            part = slice(done, done := int(np.searchsorted(thresholds, level, side="right")))
            precise[part] += paired_precision(chosen[..., 0]).sum()
            kept[part] += chosen.shape[1]
            recalled[part] += chosen[..., 1].max(axis=1).sum()
    precision = np.divide(precise, kept, out=np.ones_like(kept), where=kept > 0)
    recall = recalled / sum(map(len, gold.values()))
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = f1.argmax()
    area = -np.trapezoid(np.append(precision, 1), np.append(recall, 0))
    return {
        "precision": precision[best],
        "recall": recall[best],
        "best F1": f1[best],
        "AUC": area,
        "F1 of all": f1[0],
    }
