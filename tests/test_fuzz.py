"""A damaged file is read, or refused with weaklab's own error. Nothing else escapes.

WEAKLAB_FUZZ=2000 tries that many damages of each file.
"""

import json
import os
import pickle
import shutil
import tempfile
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pytest
import sound_inputs as sound
from damage import as_text, damaged, damaged_bytes, damaged_json
from hypothesis import Phase, given, settings
from sound_inputs import CORPORA, FUNCTIONS, LABELS, RECORD, TABLES
from spacy.tokens import Doc
from spacy.vocab import Vocab

import weaklab as wl
from weaklab.core.settings import Settings
from weaklab.models.questions import Questions

fuzzing = settings(
    max_examples=int(os.environ.get("WEAKLAB_FUZZ", 6)), phases=[Phase.generate], print_blob=False
)


@contextmanager
def project_and_file(task, name, text, **options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "inputs", name)).parent.mkdir(parents=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        path.with_name("label.json").write_text('{"0": "left"}')
        yield (
            wl.Project.create(folder, [*LABELS, "person"], task, **{"encoder": "none"} | options),
            path,
        )


def ingest(name, text):
    with project_and_file(CORPORA[name][0], name, text) as (project, path):
        project.ingest(path)
        project.apply()
        return project.votes()


def apply(task, function, **options):
    def run(name, text):
        with project_and_file(task, name, text, **options) as (project, path):
            project.ingest([RECORD, RECORD | {"id": "0"}])
            draft = function(path)
            draft.name = "draft"
            project.apply(draft)
            return project.votes().to_table()

    return run


def must_not_crash(work, *arguments):
    with suppress(wl.WeaklabError):
        work(*arguments)


def fuzz(work, content, damage=damaged):
    """Returns what the sound content gives, which must not be refused."""
    result = work(as_text(content))
    fuzzing(given(text=damage(content))(lambda text: must_not_crash(work, text)))()
    return result


@pytest.mark.parametrize("name", CORPORA)
def test_corpora(name):
    assert len(fuzz(partial(ingest, name), CORPORA[name][1]))


def test_features_of_a_hugging_face_dataset():
    about = {"info": {"features": sound.FEATURES}}
    assert len(fuzz(lambda text: ingest("train.parquet", sound.hugging_face(text)), about))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_files_of_functions(name):
    task, function, content = FUNCTIONS[name]
    assert len(fuzz(partial(apply(task, function), name), content)) or function is wl.hearst


@pytest.mark.parametrize("name", TABLES)
def test_files_without_a_project(name):
    def read(text):
        with project_and_file("texts", name, text) as (_, path):
            return TABLES[name][0](path)

    assert fuzz(read, TABLES[name][1]) is not None


def wording(task, make, **options):
    return lambda text: apply(task, lambda _: make(text), **options)("unused", "")


def test_templates():
    work = wording("pairs", lambda text: wl.template(text, "left"))
    assert len(fuzz(work, "{head:PER} ... left {tail}."))


@pytest.mark.parametrize("vote", ["one_of(/place|left)", "all_of(/person|left)", "not(/place)"])
def test_votes(vote):
    assert len(fuzz(wording("mentions", lambda text: wl.regex("Ada", text, on="text")), vote))


def test_dependency_paths():
    parse = {"heads": [1, 1, 1, 1], "deps": ["nsubj", "ROOT", "dobj", "punct"]}
    doc = Doc(Vocab(), RECORD["tokens"], lemmas=["Ada", "leave", "Oslo", "."], **parse)

    def work(path):
        with project_and_file("pairs", "unused", "") as (project, _):
            project.ingest([doc])
            return project.apply(wl.dependency_pattern(path, "left", name="path")).votes

    assert fuzz(work, "<nsubj leave|quit >*")


def test_examples(encoder):
    work = partial(apply("pairs", wl.similar_to, encoder=encoder), "examples.csv")
    assert len(fuzz(work, "text,label\n{head} left {tail},left\n{tail} sang of {head},NONE\n"))


def test_prompts_and_answers(monkeypatch):
    function = partial(wl.prompt, url="http://127.0.0.1", model="m", labels=sound.ANSWERS)

    def ask(template="Is {text} in {sentence} one of {labels}?", answer=sound.CHAT):
        reply = httpx.Response(200, content=as_text(answer).encode())
        server = httpx.MockTransport(lambda _: reply)
        monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=server))
        return wording("mentions", function)(template)

    assert len(fuzz(ask, "{text}, {type}: {labels}?"))
    assert len(fuzz(lambda answer: ask(answer=answer), sound.CHAT))


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize(
    ("task", "content"),
    [("mentions", "doc_id,start,end,label,text\na,0,3,/person,Ada\n"), ("pairs", sound.PAIR_GOLD)],
    ids=["mentions", "pairs"],
)
def test_gold(task, content, complete):
    def work(text):
        with project_and_file(task, "gold.csv", text) as (project, path):
            project.ingest([RECORD])
            project.gold(path, complete=complete)
            return project.apply().candidates

    assert fuzz(work, content) == 2


def test_questions():
    def work(text):  # without the training, which is slow
        with project_and_file("pairs", "qa.csv", text) as (_, path):
            return Questions.read(path, Settings("pairs", encoder="none"), ["capitals"]).triplets

    assert len(fuzz(work, sound.QUESTIONS))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = wl.Project.create(tmp_path_factory.mktemp("trained"), LABELS, encoder="none")
    project.ingest([RECORD, RECORD | {"id": "b", "split": "test"}])
    project.apply(wl.regex("Ada", "/person", on="text", name="ada"))
    project.save()
    project.fit()
    project.train().save(project.folder / "model.npz")
    return project.folder


def test_a_damaged_model_is_refused_or_predicts_the_same(trained, tmp_path):
    expected = wl.load(trained / "model.npz").predict([RECORD])

    def work(data):
        (tmp_path / "model").write_bytes(data)
        assert wl.load(tmp_path / "model").predict([RECORD]).equals(expected)

    fuzz(work, (trained / "model.npz").read_bytes(), damaged_bytes)


def test_foreign_models(trained, tmp_path):
    arrays, path = dict(np.load(trained / "model.npz")), tmp_path / "model.npz"

    def work(header):
        np.savez(path, **arrays | {"header": np.frombuffer(header.encode(), np.uint8)})
        return wl.load(path)

    assert fuzz(work, json.loads(arrays["header"].tobytes()), damaged_json)
    for write in (np.save, np.savez, lambda to, values: pickle.dump(values, to)):
        path.write_bytes(sound.written(lambda to, write=write: write(to, np.arange(3))))
        with pytest.raises(wl.WeaklabError, match="not a weaklab model"):
            wl.load(path)


def test_a_damaged_manifest_is_refused_or_changes_nothing(trained):
    expected = wl.Project(trained).labels()

    def work(text):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(trained, folder, dirs_exist_ok=True)
            Path(folder, "store", "manifest.json").write_text(text, encoding="utf-8")
            project = wl.Project(folder)
            project.status(), project.apply(), project.train()
            assert project.labels().equals(expected)
            assert len(list(Path(folder, "store", "documents").iterdir())) == 2

    fuzz(work, json.loads((trained / "store" / "manifest.json").read_bytes()))


@fuzzing
@given(
    damaged(
        'task = "pairs"\nlabels = ["/a/b", "c"]\nprior = {c = 0.5}\npair_types = [["A", "B"]]\n'
    )
)
def test_settings(text):
    with project_and_file("pairs", "unused", "") as (project, _):
        (project.folder / "weaklab.toml").write_text(text, encoding="utf-8")
        must_not_crash(project.status)
