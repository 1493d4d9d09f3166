"""Nothing is lost: not to a kill, a full disk, a second writer or a damaged file."""

import errno
import json
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import weaklab as wl

SHARDS = 4

# It waits at the third shard for as long as the file "hold" exists, and logs what it sees.
HOLDING = """
import os, time

@wl.labeling_function
def slow(m):
    name = "".join(["ho", "ld"])
    while m.doc.id == "2" and os.path.exists(name):
        os.makedirs("holding", exist_ok=True)
        time.sleep(0.05)
    time.sleep(0.3 if os.path.exists(name) else 0)
    os.makedirs(f"seen/{m.doc.id}", exist_ok=True)
    return "/person"
"""


@pytest.fixture
def project(make_project):
    project = make_project(
        functions="f = wl.regex('Ann', '/person')\ng = wl.regex('town', '/location')"
    )
    for number in range(SHARDS):
        project.ingest([{"id": number, "text": f"We saw Ann in town {number} times."}])
    return project


@pytest.fixture
def held_apply(project, monkeypatch):
    """A process in the middle of `apply`."""
    monkeypatch.setenv("WEAKLAB_THREADS", "1")
    (project.folder / "labeling_functions" / "main.py").write_text(
        "import weaklab as wl\n" + HOLDING
    )
    (project.folder / "hold").touch()
    command = [sys.executable, "-m", "weaklab", "-C", project.folder, "apply"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not (project.folder / "holding").exists():
            assert process.poll() is None
            time.sleep(0.05)
        yield process
        process.kill()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_resumes_from_its_finished_shards(project, held_apply, how):
    held_apply.send_signal(how)
    assert "Traceback" not in held_apply.communicate()[1]
    (project.folder / "hold").unlink()
    for folder in (project.folder / "seen").iterdir():
        folder.rmdir()
    assert project.apply().votes == SHARDS
    assert sorted(folder.name for folder in (project.folder / "seen").iterdir()) == ["2", "3"]


def test_a_second_writer_is_told_who_holds_the_lock(project, held_apply, monkeypatch):
    monkeypatch.setattr("weaklab.store.store.LOCK_WAIT", 0.1)
    with pytest.raises(wl.WeaklabError, match=f"Process {held_apply.pid} on .* is writing"):
        project.ingest(["More text."])
    assert project.status().documents == {"train": SHARDS}


def test_a_full_disk_at_any_write_loses_nothing(project, monkeypatch):
    project.apply()
    project.fit()
    expected, replace = project.labels(), Path.replace

    for writes in count(0, 3):
        remaining = iter(range(writes))

        def failing(path, target, remaining=remaining):
            if next(remaining, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            return replace(path, target)

        for file in project.folder.glob("store/[tvl]*/*"):
            file.unlink()
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            try:
                project.labels()
                break
            except wl.WeaklabError as error:
                assert "No space left" in str(error)
        pd.testing.assert_frame_equal(wl.Project(project.folder).labels(), expected)
        assert not list(project.folder.rglob(".writing-*"))
    assert writes > 2 * SHARDS


@pytest.mark.parametrize(
    "kind",
    ["index", "tokens", "candidates", "votes", "labels", "marginals", "label_model", "model"],
)
def test_a_damaged_file_is_named_and_made_again(project, kind, caplog, tmp_path):
    def everything():
        project.predict("We saw Ann.", output=tmp_path / "out.parquet")
        return project.labels().values.tolist(), repr(project.explain(0, 7, 10))

    project.run()
    expected = everything()
    files = sorted(project.folder.glob(f"store/{kind}/*"))
    for file in files:
        data = bytearray(file.read_bytes())
        data[len(data) // 2] ^= 1
        file.write_bytes(data)
    assert everything() == expected
    assert any(f"{file} is damaged" in caplog.text for file in files)


def test_damaged_documents_are_named_and_can_be_ingested_again(make_project):
    texts = [{"id": "a", "text": "We saw Ann."}]
    project = make_project(texts, "f = wl.regex('Ann', '/person')")
    project.gold(pd.DataFrame({"doc_id": ["a"], "start": [7], "end": [10], "label": ["/person"]}))
    (file,) = project.folder.glob("store/documents/*")
    file.write_bytes(b"")
    with pytest.raises(wl.WeaklabError, match=f"{file.name} is damaged.*--replace"):
        project.apply()
    project.ingest(texts, replace=True)
    assert project.apply().votes == 1
    assert project.status().gold == {"train": 1}


def test_a_newer_or_lost_manifest_is_refused_and_nothing_is_deleted(project):
    manifest, files = (
        project.folder / "store" / "manifest.json",
        set(project.folder.glob("store/*/*")),
    )
    manifest.write_text(json.dumps({"format": 99, "future": True}))
    with pytest.raises(wl.WeaklabError, match=r"store format 99.*Upgrade"):
        project.apply()
    manifest.unlink()
    with pytest.raises(wl.WeaklabError, match=r"manifest\.json is missing or damaged"):
        project.ingest(["More."])
    assert set(project.folder.glob("store/*/*")) == files


def test_any_tool_can_read_the_documents(project):
    assert sorted(pd.read_parquet(project.folder / "store" / "documents").id) == [
        "0",
        "1",
        "2",
        "3",
    ]


def test_no_output_goes_into_a_store(make_project, tmp_path):
    from typer.testing import CliRunner

    from weaklab.cli import app

    project = make_project(["We saw Oslo."], 'oslo = wl.regex("Oslo", "/location/city")')
    project.run()
    (table := tmp_path / "facts.csv").write_text("head,relation,tail\nOslo,in,Norway\n")
    store = project.folder / "store"
    before = {file: file.read_bytes() for file in store.rglob("*.*") if file.is_file()}
    for *words, name in [
        ["graph", table, "g.ttl"],
        ["graph", table, "g"],
        ["triples", table, "documents/t.parquet"],
        ["resolve", table, "r.csv"],
        ["train", "manifest.json"],
        ["report", "manifest.json"],
    ]:
        command = ["-C", project.folder, *words, "-o", store / name]
        with pytest.raises(wl.WeaklabError, match="inside the project's store"):
            CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    assert before == {file: file.read_bytes() for file in store.rglob("*.*") if file.is_file()}
    wl.Graph(table).export(tmp_path / "store" / "g.ttl")  # of no project
