"""Looking at pairs, and scoring them."""

import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from marked_pairs import KEY, RELATIONS, document
from sklearn.metrics import average_precision_score

import weaklab as wl


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    project = wl.Project.create(folder, task="pairs", example=True, encoder="none")
    project.run()
    return project


def marked(view):
    return re.findall(r'<mark data-role="([a-z ]+)">(.*?)</mark>', view._repr_html_())


def test_every_view_marks_both_arguments(example):
    key = example.sample(1)[KEY].iloc[0]
    views = [
        example.sample(label="spouse"),
        example.conflicts(),
        example.mistakes(),
        example.document("curie"),
        example.explain(*key),
        example.preview(wl.template("{head} married {tail}", "spouse")),
    ]
    for view in views:
        roles = [role for role, _ in marked(view)]
        assert roles.count("head") == roles.count("tail") > 0
    for row in views[0].to_dict("records"):
        assert {("head", row["head"]), ("tail", row["tail"])} <= set(marked(views[0]))


def test_nested_arguments_and_markup_stay_text(make_project):
    spans = [{"start": 0, "end": 15}, {"start": 11, "end": 15}]
    record = {"id": "a", "text": "<b>Bank of Oslo shut.", "spans": spans, "pairs": [[0, 1]]}
    project = make_project(
        [record], "f = wl.regex('Bank', 'part_of', on='head')", RELATIONS, task="pairs"
    )
    project.apply()
    assert marked(project.sample()) == [("head", "&lt;b&gt;Bank of "), ("head and tail", "Oslo")]


def test_a_wrong_key_names_the_nearest_pair(example):
    with pytest.raises(wl.WeaklabError, match=r"at 0-11 → 24-31\. The nearest: 0-11 → 24-30"):
        example.explain("curie", 0, 11, 24, 31)


def test_a_review_stores_several_relations_and_takes_them_back(make_project):
    pytest.importorskip("anywidget")
    documents = [document("a", "[Ann|PER] founded [Acme|ORG].", [(0, 1)])]
    rule = "rule = wl.template('{head} founded {tail}', 'founded')"
    project = make_project(documents, rule, RELATIONS, task="pairs")
    project.apply()
    review = project.review()
    review.answer(0, "founded", "works_for")
    assert project.sample()["gold"].tolist() == ["founded|works_for"]
    review.answer(0)
    assert project.sample()["gold"].isna().all()


def test_suggestions_say_which_argument_comes_first(make_project):
    people, firms = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], ["Acme", "Brio", "Core", "Dyn", "Eon"]
    wordings = ["[{}|PER] set up [{}|ORG].", "[{}|PER] sued [{}|ORG]."]
    pairs = [(person, firm) for person in people for firm in firms]
    documents = [document(n, wordings[n % 2].format(*pair)) for n, pair in enumerate(pairs)]
    facts = [{"head": a, "relation": "founded", "tail": b} for a, b in pairs[::2][:13]]
    project = make_project(documents, "", RELATIONS, task="pairs")
    project.apply(wl.kb_facts(pd.DataFrame(facts), name="kb"))
    project.fit()
    best = project.suggest().head(1)
    assert (best.label[0], best.new[0], 'order="head_first"' in best.code[0]) == (
        "founded",
        2,
        True,
    )
    assert project.preview(best.functions()[0]).attrs["hits"] == 15


def test_scores_are_those_of_the_labels_at_both_levels(example, tmp_path):
    gold = pd.read_csv(example.folder / "data" / "test_gold.csv")
    labels = example.labels()
    labels = labels[labels.doc_id.isin(gold.doc_id)]
    gold = gold.merge(labels.drop_duplicates(KEY).drop(columns="label"), on=KEY)
    scores = example.evaluate().set_index(["system", "level"])
    for level, columns in {"sentences": KEY, "facts": ["head", "tail"]}.items():
        real = labels[labels.label.notna() & (labels.label != "NONE")]
        ours, true = ({*map(tuple, t[[*columns, "label"]].values)} for t in (real, gold))
        f1 = 2 * len(ours & true) / (len(ours) + len(true))
        assert scores.loc[("labels --all", level), "micro_f1"] == pytest.approx(f1)

    example.predict(
        example.folder / "data" / "test.jsonl", output=tmp_path / "all.parquet", all=True
    )
    rows = pd.read_parquet(tmp_path / "all.parquet").drop_duplicates(KEY)
    true = {*map(tuple, gold[[*KEY, "label"]].values)}
    cells = [
        ((*key, cell["label"]) in true, cell["probability"])
        for *key, cells in rows[[*KEY, "distribution"]].values
        for cell in cells
        if cell["label"] != "NONE"
    ]
    area = average_precision_score(*zip(*cells, strict=True)) * sum(c[0] for c in cells) / len(true)
    assert scores.loc[("model", "sentences"), "average_precision"] == pytest.approx(area, abs=1e-3)


def test_precision_is_drawn_against_recall(example, tmp_path):
    scores = example.evaluate()
    assert scores._repr_html_().count("<polyline") == len(scores)
    assert scores.curves().groupby(["system", "level"]).recall.is_monotonic_increasing.all()
    page = example.report(tmp_path / "report.html").read_text("utf-8")
    assert "<polyline" in page and "<h2>Facts</h2>" in page
    command = [sys.executable, "-m", "weaklab", "-C", example.folder, "evaluate", "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [row["level"] for row in printed] == scores["level"].tolist()
    pytest.importorskip("altair")
    assert scores.chart().to_dict()["encoding"]["x"]["field"] == "recall"
