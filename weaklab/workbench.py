"""The half of `Project` that looks at things."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from weaklab.apply.discovery import draft_definitions
from weaklab.core.errors import StageError
from weaklab.stages.workspace import Workspace

if TYPE_CHECKING:
    import re

    import pandas as pd

    from weaklab.discover.bootstrap.findings import Findings
    from weaklab.display.cells import Palette
    from weaklab.display.grids import Confusion, Overlap
    from weaklab.display.pairs import Facts
    from weaklab.display.passages import DocumentView, Passages, Preview
    from weaklab.display.reasons import ExpertiseView, ExplanationView
    from weaklab.display.review import Review
    from weaklab.display.tables import Calibration, Coverage, Scores, Suggestions, Summary
    from weaklab.display.view import View
    from weaklab.stages.save import Saved
    from weaklab.stages.trial import Subject

R = TypeVar("R")
V = TypeVar("V", bound="View")


class Workbench:
    """Views are pandas DataFrames. One that is asked for too early is empty, and says why.

    The views that help to write functions leave the test split out. Where a method takes a
    `function`, that is a draft or the name of a function or source. `n=None` gives every row.
    """

    _workspace: Workspace

    def _perform(self, action: Callable[[Workspace], R]) -> R:
        return self._workspace.perform(action)

    def _palette(self) -> Palette:
        from weaklab.display.cells import Palette

        hierarchy = self._workspace.settings.hierarchy
        return Palette(
            [n for n, up in zip(hierarchy.names, hierarchy.parents, strict=True) if up < 0]
        )

    def _view(self, kind: type[V], stage: Callable[..., pd.DataFrame], *arguments: Any) -> V:
        from weaklab.display.view import as_view, early_view

        try:
            table = self._perform(lambda workspace: stage(workspace, *arguments))
        except StageError as error:
            return early_view(kind, str(error))
        return as_view(kind, table, self._palette())

    def search(
        self, query: str | re.Pattern[str], n: int | None = 20, *, regex: bool = False
    ) -> Passages:
        """Places where these words occur, in any case; or with `regex`, where a pattern matches."""
        from weaklab.display.passages import Passages
        from weaklab.stages.browse import search

        return self._view(Passages, search, query, regex, n)

    def sample(
        self,
        n: int | None = 20,
        *,
        label: str | None = None,
        function: Any = None,
        conflict: bool | None = None,
        voted: bool | None = None,
        seed: int = 0,
    ) -> Passages:
        """Random candidates that meet every given condition. `voted=False` finds the uncovered."""
        from weaklab.display.passages import Passages
        from weaklab.stages.browse import sample

        subject = None if function is None else _subject(function)
        return self._view(Passages, sample, n, seed, label, subject, conflict, voted)

    def conflicts(self, n: int | None = 20, *, function: Any = None, seed: int = 0) -> Passages:
        """Random candidates whose votes cannot all be right."""
        return self.sample(n, function=function, conflict=True, seed=seed)

    def document(self, doc_id: Any) -> DocumentView:
        """One document with all its candidates, nested and overlapping ones too."""
        from weaklab.display.passages import DocumentView
        from weaklab.stages.browse import document

        return self._view(DocumentView, document, str(doc_id))

    def preview(self, function: Any, n: int | None = 10, *, all: bool = False) -> Preview:
        """A function's hits, coverage and precision. Stores nothing.

        A large corpus is sampled, unless `all` is set.
        """
        from weaklab.display.passages import Preview
        from weaklab.stages.preview import preview

        return self._view(Preview, preview, _subject(function), n, all)

    def mistakes(self, function: Any = None, n: int | None = 50) -> Passages:
        """Votes that gold shows wrong, then those that the labels overrule or others dispute."""
        from weaklab.display.passages import Passages
        from weaklab.stages.browse import mistakes

        return self._view(Passages, mistakes, None if function is None else _subject(function), n)

    def suggest(self, n: int = 20, *, label: str | None = None) -> Suggestions:
        """Functions worth adding, with examples and code; or only those within a `label`."""
        from weaklab.display.tables import Suggestions
        from weaklab.stages.suggest import suggest

        return self._view(Suggestions, suggest, n, label)

    def bootstrapped(self, function: Any) -> Findings:
        """What a `wl.bootstrap` function, or the one of this name, finds in the corpus."""
        from weaklab.stages.bootstrapped import bootstrapped

        return self._perform(lambda workspace: bootstrapped(workspace, _subject(function)))

    def save(self, *functions: Any, overwrite: bool = False) -> Saved:
        """Write functions, or else all drafts, into `labeling_functions/` with what they need.

        A file that was written or edited by hand is replaced only with `overwrite`.
        """
        from weaklab.stages.save import save

        subjects = [_subject(function) for function in functions or self._workspace.drafts]
        wanted = [one for each in subjects for one in ([each] if isinstance(each, str) else each)]
        return self._perform(lambda workspace: save(workspace, wanted, overwrite))

    def summary(self) -> Summary:
        """One row a source: its coverage, overlap, conflict and accuracy; with warnings."""
        from weaklab.display.tables import Summary
        from weaklab.stages.advice import advised_summary

        return self._view(Summary, advised_summary)

    def coverage(self) -> Coverage:
        """How many candidates and functions each label of the tree has."""
        from weaklab.display.tables import Coverage
        from weaklab.stages.overview import coverage

        return self._view(Coverage, coverage)

    def overlap(self) -> Overlap:
        """Which sources vote on the same candidates, and how often they disagree there."""
        from weaklab.display.grids import Overlap
        from weaklab.stages.overview import overlap

        return self._view(Overlap, overlap)

    def explain(self, *key: Any) -> ExplanationView:
        """Why the candidate with this key, its `doc_id` and its offsets, has its label."""
        from weaklab.display.reasons import ExplanationView
        from weaklab.stages.browse import quote
        from weaklab.stages.reasons import explain

        why, place = self._perform(lambda ws: (explain(ws, key), quote(ws, key)))
        return ExplanationView(why, place, self._palette())

    def expertise(self, function: Any) -> ExpertiseView:
        """Where a function, or a source by name, is trusted and where it is not."""
        from weaklab.display.reasons import ExpertiseView
        from weaklab.stages.reasons import expertise, source_name

        name = source_name(function)
        return ExpertiseView(self._perform(lambda workspace: expertise(workspace, [name]))[0])

    def review(self, kind: str = "informative", n: int = 50) -> Review:
        """Label gold by keyboard: "informative" candidates to fit on, or "random" ones to test on.

        If the test split has too few candidates for a random review, some train documents are
        moved there first.
        """
        from weaklab.display.extras import notebook_package

        notebook_package("anywidget", "The review widget")
        from weaklab.display.review import Review
        from weaklab.stages.review import Item, record_answer, review_items

        def store(item: Item, labels: Sequence[str]) -> list[str]:
            return self._perform(lambda workspace: record_answer(workspace, kind, item, labels))

        try:
            items, notes = self._perform(lambda workspace: review_items(workspace, kind, n))
        except StageError as error:
            items, notes = [], [str(error)]
        return Review(items, notes, self._workspace.settings, self._palette(), store)

    def evaluate(
        self, *, split: str | None = None, by_label: bool = False, compare: Iterable[str] = ()
    ) -> Scores:
        """Score the labels, the baselines and the model against gold: the test split's, if any.

        `by_label` gives one row a system and label. `compare` adds baselines, such as "snorkel".
        Pairs are scored in their sentences and as facts, and precision is drawn against recall.
        """
        from weaklab.display.pairs import PairScores
        from weaklab.display.tables import Scores
        from weaklab.display.view import as_view
        from weaklab.stages.evaluate import evaluate

        baselines = [compare] if isinstance(compare, str) else list(compare)
        table = self._perform(lambda ws: evaluate(ws, split, by_label, baselines))
        return as_view(PairScores if "curves" in table.attrs else Scores, table, self._palette())

    def facts(self, min_probability: float = 0.0) -> Facts:
        """The relations that the labels give each pair of names, with the sentences behind them."""
        from weaklab.display.pairs import Facts
        from weaklab.stages.facts import facts

        return self._view(Facts, facts, min_probability)

    def confusion(self, *, split: str | None = None) -> Confusion:
        """Which gold gets which label, on the split that `evaluate` would use."""
        from weaklab.display.grids import Confusion
        from weaklab.stages.diagnostics import confusion

        return self._view(Confusion, confusion, split)

    def calibration(self, *, split: str | None = None) -> Calibration:
        """Whether labels are right as often as their probabilities say."""
        from weaklab.display.tables import Calibration
        from weaklab.stages.diagnostics import calibration

        return self._view(Calibration, calibration, split)

    def report(self, path: str | os.PathLike[str] = "report.html") -> Path:
        """Write the views into one HTML page that works offline."""
        from weaklab.display.report import write_report

        target = Path(path).expanduser()
        return self._perform(lambda workspace: write_report(workspace, self, target))


def _subject(function: Any) -> Subject:
    return function if isinstance(function, str) else draft_definitions([function])
