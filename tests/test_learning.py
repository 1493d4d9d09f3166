"""Functions that learn from the corpus before they vote."""

from collections import Counter
from dataclasses import dataclass

import polars as pl
import pytest

import weaklab as wl
from weaklab.core.errors import InputError
from weaklab.functions.base import LabelingFunction

TRAIN = [{"id": "a", "text": "We saw Oslo and Rome."}, {"id": "b", "text": "We left Oslo."}]
MORE = [{"id": "c", "text": "We love Rome, and Rome loves us."}]
lessons = []


@dataclass(eq=False, repr=False)
class Commonest(LabelingFunction):
    """Votes for the name that the corpus has most often."""

    least: int = 1

    learns = True

    def learn(self, corpus):
        lessons.append(self.name)
        counts = Counter(name for candidates in corpus for name in candidates.field("text"))
        name, count = counts.most_common(1)[0]
        if count < self.least:
            raise InputError(f"{self.name} met no name often enough.")
        return {"name": name}

    def run(self, candidates):
        rows = (candidates.field("text") == self.learnt["name"]).arg_true().cast(pl.Int32)
        name = pl.lit(self.name)
        return rows.to_frame("row").with_columns(
            function=name, source=name, label=pl.lit("/location/city")
        )


@pytest.fixture
def project(make_project):
    lessons.clear()
    return make_project(TRAIN)


def voted(project):
    return project.votes().to_table()[["doc_id", "start"]].values.tolist()


def test_it_learns_again_only_when_it_or_the_training_text_changes(project):
    project.apply(Commonest(name="top"))
    project.ingest(MORE, split="test")
    assert voted(project) == [["a", 7], ["b", 8]]
    assert lessons == ["top"]
    project.ingest([{"id": "d", "text": "We love Rome, and Rome loves us all."}])
    assert "top changed" in str(project.status())
    assert sorted(voted(project)) == [["a", 16], ["c", 8], ["c", 18], ["d", 8], ["d", 18]]
    project.apply(Commonest(2, name="top"))
    assert lessons == ["top"] * 3


def test_a_preview_stores_nothing_and_its_lesson_is_not_repeated(project):
    assert project.preview(Commonest(name="top")).attrs["hits"] == 2
    assert not list(project.folder.glob("store/learnt/*"))
    project.apply(Commonest(name="top"))
    assert lessons == ["top"]
    assert len(list(project.folder.glob("store/learnt/*"))) == 1
    project.discard("top")
    assert not list(project.folder.glob("store/learnt/*"))


def test_another_corpus_is_labelled_with_what_the_project_taught(project, tmp_path):
    project.apply(Commonest(name="top"))
    project.fit()
    other = wl.Project(project.folder)
    other.apply(Commonest(name="top"))
    other.label(["We love Rome, Rome and Oslo."], output=tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["text"].to_list() == ["Oslo"]
    assert lessons == ["top"]


def test_a_damaged_lesson_is_learnt_again(project):
    project.apply(Commonest(name="top"))
    next(project.folder.glob("store/learnt/*")).write_bytes(b"junk")
    other = wl.Project(project.folder)
    other.ingest([{"id": "t", "text": "We like Oslo."}], split="test")
    other.apply(Commonest(name="top"))
    assert voted(other) == [["a", 7], ["b", 8], ["t", 8]]


def test_one_that_cannot_learn_stops_no_other(project):
    with pytest.raises(wl.WeaklabError, match="met no name often enough"):
        project.preview(Commonest(9, name="picky"))
    with pytest.raises(wl.WeaklabError, match=r"often enough.*other functions' votes are kept"):
        project.apply(Commonest(9, name="picky"), Commonest(name="top"))
    assert voted(project) == [["a", 7], ["b", 8]]
