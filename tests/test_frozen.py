"""Projects and models that were stored in each format open whole."""

import json
import shutil

import pandas as pd
import polars as pl
import pytest
from freeze import FROZEN, NEW_TEXT, PLAIN, TASKS

import weaklab as wl
from weaklab.stages import freshness
from weaklab.stages.workspace import Workspace
from weaklab.store.manifest import FORMAT


@pytest.fixture(
    params=sorted(FROZEN.glob("*/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def folder(request, tmp_path):
    if (
        wl.Project(copy := shutil.copytree(request.param, tmp_path / "p")).settings.encoder
        != "none"
    ):
        request.getfixturevalue("encoder")
    return copy


def assert_as_frozen(table, folder, name):
    """A later version may add columns."""
    frozen = pd.DataFrame(json.loads((folder / "contents.json").read_text())[name])
    found = pd.DataFrame(json.loads(table.to_json(orient="records")))
    assert len(frozen)
    shared = frozen.columns if name == "predictions" else found.columns
    pd.testing.assert_frame_equal(found[shared], frozen[shared], atol=0.02)


def test_the_current_format_is_frozen():
    assert {path.name for path in (FROZEN / f"format-{FORMAT}").iterdir()} == set(TASKS)


def test_the_stored_results_are_read_as_they_were_written(folder):
    """Below the public interface, which would make them again under a new version."""
    shards = Workspace(folder).stored()
    assert_as_frozen(wl.Votes.concat([s.votes() for s in shards]).to_table(), folder, "votes")
    labels = pl.concat(stored.labels().to_frame(stored.candidates.keys) for stored in shards)
    assert_as_frozen(labels.to_pandas(), folder, "labels")


def test_the_saved_model_predicts_what_it_did(folder):
    assert_as_frozen(wl.load(folder / "model.npz").predict(NEW_TEXT), folder, "predictions")


@pytest.mark.parametrize("version", [wl.__version__, "99.0"])
def test_the_project_runs_on_with_its_documents_and_gold(folder, version, monkeypatch, caplog):
    monkeypatch.setattr(freshness, "__version__", version)
    project = wl.Project(folder)
    project.run()
    assert "damaged" not in caplog.text
    assert [project.document(d["id"]).attrs["text"] for d in PLAIN] == [d["text"] for d in PLAIN]
    learnt, _ = TASKS[project.settings.task][2]
    labels = project.labels()
    columns = [*project.votes().keys.columns, "label"]
    assert labels[labels.status == "gold"][columns].values.tolist() == [list(learnt)]
    assert project.evaluate().attrs["split"] == "test"
    assert len(project.predict([NEW_TEXT], output=folder / "new.parquet").files) == 1
