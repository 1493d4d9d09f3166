"""The front door: a project, whose methods are the stages."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from weaklab.export.options import Options, Request
from weaklab.stages.workspace import Workspace
from weaklab.workbench import Workbench

if TYPE_CHECKING:
    import pandas as pd

    from weaklab.core.settings import Settings
    from weaklab.core.votes import Votes
    from weaklab.corpus.readers import Reading
    from weaklab.export.writer import Exported
    from weaklab.features.table import Features
    from weaklab.knowledge_graph import Graph
    from weaklab.models.model import Model
    from weaklab.stages.reports import Applied, Fitted, GoldAdded, Ingested, Report
    from weaklab.stages.status import Status

PathLike = str | os.PathLike[str]


class Project(Workbench):
    """A folder with `weaklab.toml`, `labeling_functions/` and a store.

    No method serves anything stale: once a stage has been run, the later ones bring it up to date
    when they need to. `scheduler` is a Dask scheduler's address or a `distributed.Client`.

    Each method imports its stage when it is called, so that the command line starts fast.
    """

    def __init__(self, folder: PathLike = ".", *, scheduler: Any = None) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self._workspace = Workspace(self.folder, scheduler)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @classmethod
    def create(
        cls,
        folder: PathLike,
        labels: Iterable[str] | PathLike | None = None,
        task: str = "mentions",
        *,
        example: bool = False,
        **settings: Any,
    ) -> Project:
        """Start a project. `settings` are those of `weaklab.toml`, such as `encoder="none"`."""
        from weaklab.stages.setup import create

        given = {name: value for name, value in settings.items() if value is not None}
        given |= {name: os.fspath(v) for name, v in given.items() if isinstance(v, os.PathLike)}
        given |= {name: list(v) for name, v in given.items() if isinstance(v, tuple)}
        create(Path(folder).expanduser().resolve(), labels, {"task": task, **given}, example)
        project = cls(folder)
        if example:
            data = project.folder / "data"
            project.ingest(data / "train.jsonl")
            project.ingest(data / "test.jsonl", split="test")
            project.gold(data / "test_gold.csv", complete=True)
        return project

    @property
    def settings(self) -> Settings:
        return self._perform(lambda workspace: workspace.settings)

    def _reading(self, text: str | None, id: str | None) -> Reading:
        from weaklab.corpus.readers import Reading

        return Reading(text, id, self.folder)

    def _located(self, source: Any) -> Any:
        """A path is also looked for in the project. Anything else stays as it is."""
        is_path = isinstance(source, str | os.PathLike)
        return self._reading(None, None).locate(source) if is_path else source

    def ingest(
        self,
        *sources: Any,
        split: str | None = None,
        replace: bool = False,
        spans: Any = None,
        text: str | None = None,
        id: str | None = None,
    ) -> Ingested:
        """Add documents from paths, DataFrames, strings or spaCy Docs.

        `split` is "train", "dev" or "test". `replace` allows a known id to take new content.
        `spans` is a table of the documents' mentions, with `doc_id`, `start` and `end`.
        `text` and `id` name those fields, where they have unusual names.
        """
        from weaklab.corpus.span_table import with_spans
        from weaklab.stages.ingest import ingest

        records = self._reading(text, id).records(*sources)
        if spans is not None:
            records = with_spans(records, self._located(spans), self.settings)
        return self._perform(lambda workspace: ingest(workspace, records, split, replace))

    def remove(self, *ids: Any) -> int:
        """Remove documents, with their gold. Returns how many."""
        from weaklab.stages.ingest import remove

        return self._perform(lambda workspace: remove(workspace, _flat_strings(ids)))

    def gold(self, source: Any, *, complete: bool = False) -> GoldAdded:
        """Add known labels from a path or DataFrame with the key columns and `label`.

        With `complete`, its documents have no mentions besides these.
        """
        from weaklab.stages.gold import add_gold

        return self._perform(lambda workspace: add_gold(workspace, self._located(source), complete))

    def add_labels(self, *labels: str | Iterable[str]) -> None:
        from weaklab.stages.setup import add_labels

        self._perform(lambda workspace: add_labels(workspace, _flat_strings(labels)))

    def rename_label(self, old: str, new: str) -> None:
        """Rename a label, and those below it, in the settings and the gold."""
        from weaklab.stages.setup import rename_label

        self._perform(lambda workspace: rename_label(workspace, old, new))

    def status(self) -> Status:
        """What is out of date, and why."""
        from weaklab.stages.status import status

        return self._perform(status)

    def apply(self, *drafts: Any) -> Applied:
        """Run everything in `labeling_functions/`, and drafts, each replacing its namesake."""
        from weaklab.apply.discovery import draft_definitions
        from weaklab.stages.apply import apply

        self._workspace.drafts |= {draft.name: draft for draft in draft_definitions(drafts)}
        return self._perform(apply)

    def discard(self, *names: str) -> Applied:
        """Forget these drafts, and their votes."""
        from weaklab.stages.apply import discard_drafts

        return self._perform(lambda workspace: discard_drafts(workspace, names))

    def votes(self) -> Votes:
        """Every function's votes on every candidate."""
        from weaklab.stages.tables import all_votes

        return self._perform(all_votes)

    def features(self) -> Features:
        """What describes each candidate, in the order of `votes()`: a context for `LabelModel`."""
        from weaklab.stages.tables import all_features

        return self._perform(all_features)

    def fit(self) -> Fitted:
        """Learn where each function can be trusted, and label every candidate."""
        from weaklab.stages.fit import fit

        return self._perform(fit)

    def labels(self) -> pd.DataFrame:
        """Every candidate's key columns, `text`, `label`, `probability` and `status`."""
        from weaklab.stages.tables import all_labels

        return self._perform(all_labels)

    def graph(self, *sources: Any, kb: Any = None, min_probability: float = 0.0) -> Graph:
        """The entities and facts in the labels, and in further `sources` such as `Graph` takes."""
        from weaklab.knowledge_graph import Graph
        from weaklab.stages.graph import graph_labels

        known, *more = map(self._located, (kb, *sources))
        labels = self._perform(graph_labels)
        return Graph(labels, *more, kb=known, min_probability=min_probability)

    def entity_votes(self) -> pd.DataFrame:
        """A table for `vote_table`, in which mentions get the usual votes on their entity."""
        from weaklab.stages.graph import entity_votes

        return self._perform(entity_votes).to_pandas()

    def train(self) -> Model:
        """Train a model that needs no functions, on all but the test split."""
        from weaklab.stages.train import train

        return self._perform(train)

    def run(self) -> list[Report]:
        """Apply, fit and train, doing only what is out of date."""
        from weaklab.stages.run import run

        return self._perform(run)

    def export(
        self, path: PathLike, format: str | None = None, **options: Unpack[Options]
    ) -> Exported:
        """Write a training set, in the format that `format` or the suffix names.

        It has the candidates with a vote or gold that are not `NONE`. The options change that:

        - `all=True` writes every candidate, those labelled from context alone included.
        - `min_probability` leaves out the labels that are less likely.
        - `depth` cuts labels at this level of the hierarchy; 1 is the top.
        - `balance` leaves no label more than this many times as common as the rarest.
        - `dev` puts this share of the documents, and the project's dev split, in a second file.
        """
        from weaklab.stages.export import export

        return self._perform(lambda workspace: export(workspace, Request(path, format, options)))

    def label(
        self,
        *sources: Any,
        output: PathLike,
        format: str | None = None,
        text: str | None = None,
        id: str | None = None,
        **options: Unpack[Options],
    ) -> Exported:
        """Label another corpus with the functions and the fitted label model. Stores nothing.

        It reads as `ingest` does, and writes as `export` does.
        """
        from weaklab.stages.export import Corpus, label

        corpus, request = Corpus(self._reading(text, id), sources), Request(output, format, options)
        return self._perform(lambda workspace: label(workspace, corpus, request))

    def predict(
        self,
        *sources: Any,
        output: PathLike,
        format: str | None = None,
        text: str | None = None,
        id: str | None = None,
        **options: Unpack[Options],
    ) -> Exported:
        """As `label`, with the trained model alone. Every text and given span gets a row."""
        from weaklab.stages.export import Corpus, predict

        corpus, request = Corpus(self._reading(text, id), sources), Request(output, format, options)
        return self._perform(lambda workspace: predict(workspace, corpus, request))


def _flat_strings(items: Iterable[Any]) -> list[str]:
    """Take `f(a, b)` and `f([a, b])` alike."""
    groups = (
        [item] if isinstance(item, str) or not isinstance(item, Iterable) else item
        for item in items
    )
    return [str(member) for group in groups for member in group]
