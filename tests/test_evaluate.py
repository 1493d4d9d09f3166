import pandas as pd
import pytest

import weaklab as wl

TEXT = "We saw Ann, Bob, Paris and Acme near rome."
SPANS = {"Ann": (7, 10), "Bob": (12, 15), "Paris": (17, 22), "Acme": (27, 31), "rome": (37, 41)}


def gold(**labels):
    rows = [("t", *SPANS[name], label) for name, label in labels.items()]
    return pd.DataFrame(rows, columns=["doc_id", "start", "end", "label"])


@pytest.fixture
def project(make_project):
    names = {"Ann": "/person/artist", "Bob": "/person/artist", "Acme": "/organization"}
    project = make_project([TEXT], f"kb = wl.kb_lookup({names})", label_model="majority")
    project.ingest([{"id": "t", "text": TEXT}], split="test")
    return project


def scores(project, **options):
    project.apply()
    project.fit()
    table = project.evaluate(**options)
    return table[table.system == "labels"]


def test_perfect_labels_score_exactly_one(project):
    project.gold(
        gold(Ann="/person/artist", Bob="/person/artist", Acme="/organization"), complete=True
    )
    row = scores(project).iloc[0]
    assert (row[["strict", "macro_f1", "micro_f1", "micro_f1_low", "micro_f1_high"]] == 1).all()


def test_scores_by_hand(project):
    project.gold(gold(Ann="/person/artist", Bob="/person/politician", rome="/location/city"))
    table = scores(project)
    # Of two labels each, Ann has both, Bob one, and rome was never found. Acme has no gold.
    expected = {
        "strict": 1 / 3,
        "precision": 3 / 4,
        "recall": 3 / 6,
        "micro_f1": 0.6,
        "macro_f1": 0.5,
    }
    assert table.iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    assert table.attrs == pytest.approx(
        {"split": "test", "finder_recall": 2 / 3, "candidate_recall": 2 / 3}
    )
    by_label = scores(project, by_label=True).set_index("label")
    assert by_label.loc["/person/artist", ["gold", "found", "precision"]].tolist() == [1, 2, 0.5]


def test_in_a_complete_document_other_mentions_are_wrong(project):
    project.gold(gold(Ann="/person/artist", Bob="/person/artist"), complete=True)
    assert scores(project).iloc[0].precision == pytest.approx(4 / 5)


def test_test_gold_changes_no_label_and_no_candidate(make_project):
    project = make_project([TEXT], "kb = wl.kb_lookup({'Ann': '/person', 'Paris': '/location'})")
    project.ingest([{"id": "t", "text": TEXT}], split="test")
    project.run()
    before = project.labels()
    project.gold(gold(Ann="/organization", rome="/person"), complete=True)
    assert {stage.state for stage in project.status().stages} == {"up to date"}
    pd.testing.assert_frame_equal(project.labels(), before)
    assert {"labels", "majority", "dawid-skene", "model"} <= set(project.evaluate().system)


def test_train_gold_keeps_its_label_and_is_not_scored_against_itself(make_project):
    project = make_project([{"id": "t", "text": TEXT}], "kb = wl.kb_lookup({'Ann': '/person'})")
    project.gold(gold(rome="/location/city"))
    assert scores(project).iloc[0].recall == 0
    labels = project.labels().set_index("text")
    assert labels.loc["rome", ["label", "status"]].tolist() == ["/location/city", "gold"]


def test_summary_leaves_the_test_gold_alone(project):
    project.gold(gold(Ann="/person/artist"))
    project.apply()
    assert project.summary().gold_votes.tolist() == [0]


def test_summary_by_hand(project):
    project.ingest([{"id": "t", "text": TEXT}], split="dev", replace=True)
    project.gold(gold(Ann="/person/artist", Bob="/person/politician"))
    project.apply(
        wl.regex("Ann|Paris", "/person", on="text", name="coarse"),
        wl.regex("Acme", wl.not_("/organization"), on="text", name="against"),
        wl.regex("Zed", "/person", on="text", name="silent"),
    )
    table = pd.DataFrame(project.summary()).set_index("function")
    assert table[["coverage", "overlap", "conflict"]].values.tolist() == [
        [3 / 4, 2 / 4, 1 / 4],
        [2 / 4, 1 / 4, 0],
        [1 / 4, 1 / 4, 1 / 4],
        [0, 0, 0],
    ]
    assert table.gold_accuracy.fillna(-1).tolist() == [0.5, 1, -1, -1]
    assert table.estimated_accuracy.isna().tolist() == [False, False, False, True]
