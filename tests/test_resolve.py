"""Resolving tables: planted duplicates, columns, gold, links, bad input and the command."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import pair_confusion_matrix

import weaklab as wl

PLANTED = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/support/planted_tables.py"))
CUSTOMERS = pd.DataFrame(
    [
        ("c1", "Acme Logistics Ltd", "12 Mill Road", "Leeds"),
        ("c2", "Globex Corporation", "7 High Street", "York"),
        ("c3", "Initech", "90 Station Road", "Leeds"),
        ("c4", "ACME LOGISTICS LIMITED", "12 Mill Rd", None),
    ],
    columns=["id", "name", "street", "city"],
)
SUPPLIERS = pd.DataFrame(
    [
        ("York", "Globex Corp.", "7 High St", "01904 555"),
        ("Hull", "Umbrella Foods", "3 Dock Lane", "01482 777"),
        ("Leeds", "Acme Logistics", "12 Mill Road", "0113 222"),
    ],
    columns=["Town", "Supplier", "Address", "Tel. (office)"],
)


def clusters(*tables, **options):
    return wl.resolve(*tables, **options).rows["cluster"].tolist()


def f1(truth, found):
    (_, wrong), (missed, right) = pair_confusion_matrix(truth, found)
    return 2 * right / (2 * right + wrong + missed)


def planted_f1(tables):
    truth = np.concatenate([table["truth"] for table in tables])
    return f1(truth, clusters(*(table.drop("truth") for table in tables)))


def command(folder, *arguments):
    line = [sys.executable, "-m", "weaklab", "resolve", *arguments]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("kind", ["people", "companies", "names", "products"])
def test_finds_planted_duplicates(kind):
    assert planted_f1(PLANTED["one_table"](kind, 500, 0.3, seed=7)) > 0.87
    assert planted_f1(PLANTED["clean_tables"](kind, 500, 0.5, seed=7)) > 0.9


@pytest.mark.parametrize("kind", ["people", "companies", "names", "products"])
def test_a_table_without_duplicates_stays_nearly_whole(kind):
    (table,) = PLANTED["one_table"](kind, 500, 0, seed=7)
    assert len(wl.resolve(table.drop("truth")).records) >= 495


def test_merges_tables_whose_headers_differ():
    found = wl.resolve(CUSTOMERS, SUPPLIERS)
    assert found.rows["id"].tolist() == ["c1", "c2", "c3", "c4", "1", "2", "3"]
    assert found.rows["cluster"].tolist() == [0, 1, 2, 0, 1, 3, 0]
    fields = found.columns.set_index("column")["field"]
    assert fields[["Town", "Supplier", "Address"]].tolist() == ["city", "name", "street"]
    acme = found.records.iloc[0].tolist()
    assert acme == [0, 3, "Acme Logistics", "12 Mill Road", "Leeds", "0113 222"]
    assert "name = Supplier" in repr(found)


def test_matching_rows_tell_columns_with_the_same_values_apart():
    (people,) = PLANTED["one_table"]("people", 300, 0)
    one = people.select("last_name", "phone", home="city", work=pl.col("city").shuffle(1))
    other = one.select("last_name", "phone", home="work", work="home")
    fields = wl.resolve(one, other).columns["field"].tolist()
    assert fields[4:] == ["last_name", "phone", "work", "home"]


def test_a_name_in_one_column_matches_the_same_in_two():
    whole = pd.DataFrame({"name": ["Ada Lovelace", "Alan Turing", "Grace Hopper"]})
    split = pd.DataFrame({"first": ["Grace", "Ada"], "last": ["Hopper", "Lovelace"]})
    assert clusters(whole, split) == [0, 1, 2, 2, 0]


@pytest.mark.parametrize(
    ("one", "other", "are_one"),
    [
        ("Müller-Thurgau GmbH", "muller thurgau", True),
        ("Turing, Alan", "Alan Turing", True),
        ("Massachusetts Institute of Technology", "Massachusets Institute of Technology", True),
        ("Paris", "Paris Hilton", False),
        ("New York", "New York Times", False),
        ("Iran", "Iraq", False),
        ("Gambia", "Zambia", False),
        ("World War I", "World War II", False),
        ("1996 Summer Olympics", "2000 Summer Olympics", False),
        ("Japanese aircraft carrier Amagi", "Japanese aircraft carrier Junyo", False),
        ("C", "C++", False),
    ],
)
def test_names_in_a_dictionary(one, other, are_one):
    names = pd.DataFrame({"name": [one, other, "Lisbon", "Marie Curie"], "type": "thing"})
    found = clusters(names)
    assert (found[0] == found[1]) == are_one
    assert len(set(found[1:])) == 3


def test_a_vague_or_blank_row_joins_nothing():
    rows = {"name": ["Ann Lee", "Bo Chan", "Cy Diaz", "Di Fox", None, None, None]}
    rows["country"] = ["Peru", "Chile", "Chile", "Chile", "Peru", None, None]
    assert clusters(pd.DataFrame(rows)) == list(range(7))


def test_many_equal_rows_hide_no_variant():
    names = ["Acme Foods Inc", "Acme Steel", "Acme Foods"] * 400
    assert clusters(pd.DataFrame({"name": names})) == [0, 1, 0] * 400


def test_tables_that_repeat_nothing_are_paired_one_to_one():
    one, other = (t.drop("truth") for t in PLANTED["clean_tables"]("companies", 300, 0.8))
    notes = [("Branch Office Limited", "1 Main Street", "Bath", "11111")] * 2
    notes += [(*notes[0][:3], str(code)) for code in (22222, 33333)]
    notes += [(*notes[0][:2], town, "11111") for town in ("Hull", "York")]
    extra = pl.DataFrame(notes, one.columns, orient="row")
    found = clusters(pl.concat([extra, one.head(1), one]), other)
    assert len(set(found[:6])) == 6  # namesakes
    assert found[6] == found[7]  # a row that was entered twice


def test_keys_and_time_stamps_are_not_compared():
    table = pd.DataFrame({"name": ["Acme", "Globex", "ACME"], "No.": [1, 2, 3]})
    table = table.assign(crm_key=["x7f", "a91", "k22"], created_at=["May 3", "May 3", "June 9"])
    found = wl.resolve(table, id="no")
    assert found.rows["cluster"].tolist() == [0, 1, 0]
    assert found.columns["compared"].tolist() == [True, False, False]
    assert clusters(table, columns="created_at") == [0, 0, 1]


def test_users_columns_keep_clear_of_the_results():
    table = pd.DataFrame({"name": ["Oak", "Elm"], "size": ["big", "small"], "cluster": ["a", "b"]})
    assert list(wl.resolve(table).records) == ["cluster", "size", "name", "size_", "cluster_"]


def test_gold_is_kept():
    gold = pd.DataFrame({"id": ["c1", "c2", "c3", "c4"], "cluster": ["a", "b", "b", "c"]})
    assert clusters(CUSTOMERS, gold=gold) == [0, 1, 1, 2]


def test_gold_teaches_what_counts_as_one_entity():
    (firms,) = PLANTED["one_table"]("companies", 200, 0)
    editions = pl.DataFrame({"year": ["2019", "2019", "2020", "2020"]})
    table = firms.join(editions, how="cross").with_row_index("id")
    truth = table.select(pl.struct("truth", "year").rank("dense")).to_series()
    gold = table.select("id", cluster=truth).head(200)
    for_rest = [f1(truth[200:], clusters(table.drop("truth"), gold=g)[200:]) for g in (None, gold)]
    assert for_rest[0] < 0.6 < 0.95 < for_rest[1]


def test_links_clusters_to_a_knowledge_base():
    kb = pd.DataFrame({"name": ["Acme Logistics", "Initrode"], "aliases": [None, "Initech|IT"]})
    links = wl.resolve(CUSTOMERS, kb=kb).records["link"]
    assert links.fillna("").tolist() == ["Acme Logistics", "", "Initrode"]


CELLS = st.none() | st.sampled_from(["a", "Acme", "acme inc", "1", "?", "é", "東京", "x y", "=1"])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.tuples(CELLS, CELLS), max_size=6), min_size=1, max_size=3))
def test_every_row_gets_a_cluster_whose_values_are_its_members(tables):
    schema = {"name": pl.String, "^note.*$": pl.String}
    frames = [pl.DataFrame([("z", None), *rows], schema, orient="row") for rows in tables]
    found = wl.resolve(*frames)
    cells = [row for frame in frames for row in frame.rows()]
    assert found.records["size"].sum() == len(found.rows) == len(cells)
    for cluster, name in found.records[["cluster", "name"]].dropna().values:
        assert any(name in cells[row] for row in np.flatnonzero(found.rows["cluster"] == cluster))


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ([], {}, "nothing to resolve"),
        ([CUSTOMERS[["id"]]], {}, "no column to compare"),
        ([pd.DataFrame({"n": [1, 2, 3], "note": ["", None, "-"]})], {}, "no column to compare"),
        ([CUSTOMERS[:0]], {}, "has no rows"),
        (["absent.csv"], {}, "no file or folder"),
        ([[1, 2]], {}, "Expected a path or a DataFrame"),
        ([CUSTOMERS], {"columns": ["nme"]}, "Did you mean 'name'"),
        ([pd.DataFrame([["a"] * 201])], {}, "at most 200"),
        ([CUSTOMERS], {"gold": pd.DataFrame({"id": ["c9"], "cluster": [1]})}, "'c9'"),
        ([CUSTOMERS], {"gold": pd.DataFrame({"id": "c1", "cluster": [1, 2]})}, "two clusters"),
        ([CUSTOMERS] * 2, {"gold": pd.DataFrame({"id": ["c1"], "cluster": [1]})}, "share ids"),
    ],
)
def test_bad_input(tables, options, message):
    with pytest.raises(wl.WeaklabError, match=message):
        wl.resolve(*tables, **options)


def test_files_as_people_save_them(tmp_path):
    text = "Our suppliers\n\n" + SUPPLIERS.to_csv(sep=";", index=False) + ";;;\n"
    (tmp_path / "b.csv").write_text(text, encoding="utf-16")
    CUSTOMERS.to_excel(tmp_path / "a.xlsx", index=False)
    assert clusters(tmp_path) == clusters(CUSTOMERS, SUPPLIERS)
    (tmp_path / "c.csv").write_text("1,Acme\n2,Globex\n")
    with pytest.raises(wl.WeaklabError, match="has no header"):
        wl.resolve(tmp_path / "c.csv")


def test_the_command(tmp_path):
    CUSTOMERS.replace("Initech", "=Initech").to_csv(tmp_path / "a.csv", index=False)
    SUPPLIERS.to_parquet(tmp_path / "b.parquet")
    done = command(tmp_path, "a.csv", "b.parquet", "-o", "out.csv", "--records", "firms.parquet")
    assert "7 rows in 4 clusters" in done.stdout, done.stderr
    rows = pd.read_csv(tmp_path / "out.csv")
    assert list(rows)[:4] == ["id", "cluster", "table", "name"]
    assert rows["name"][2] == "'=Initech"
    assert pd.read_parquet(tmp_path / "firms.parquet")["size"].tolist() == [3, 2, 1, 1]

    before = (tmp_path / "a.csv").read_bytes()
    refused = command(tmp_path, "a.csv", "-o", "a.csv")
    assert refused.returncode == 1 and refused.stderr.startswith("Error:")
    assert (tmp_path / "a.csv").read_bytes() == before
