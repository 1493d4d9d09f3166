import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import weaklab as wl

# Where re and polars are known to part ways: case folding, what a word is, and line ends.
AWKWARD = "abAB sSkKiI.-_1\n²½٣İıſKé\u0301\u200d\x1c\xa0ß🙂<&"
PIECES = [
    *"abAsSkKi -1é.^$|",
    *[
        "ab",
        "ba",
        "sk",
        "a b",
        r"\b",
        r"\b",
        r"\B",
        r"\w",
        r"\W",
        r"\d",
        r"\s",
        r"\S",
        r"\.",
        r"\<",
    ],
    *["[ab]", "[^a]", "[a-k]", r"[\w-]", "[a&&b]", "[[:alpha:]]", "[]a]", r"\Z", "(?=a)", "(?<!b)"],
    *["(ab|ba)", "(?:sk|a b)", "(a|)", "?", "?", "*", "+", "++", "{2}", "{,2}", "{1,}?"],
]


def is_valid(pattern):
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


patterns = st.builds(
    lambda flag, pieces: flag + "".join(pieces),
    st.sampled_from(["", "", "(?i)"]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=5),
).filter(is_valid)
anchors = st.sampled_from(["", r"\b", "^", "$", r"^\b"])
keyword_patterns = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "(?i)"]),
    anchors,
    st.sampled_from(["ab", "(ab|sk)i?", "[ik]s", r"a\.", r"\-b", "a b", "(a|b)(a|b)"]),
    anchors,
)
texts = st.lists(st.sampled_from([*AWKWARD, "ab", "sk", "a b", "ba", " "]), max_size=12).map(
    "".join
)


def hits(project):
    table = project.votes().to_table()
    return set(table.drop(columns="label").itertuples(index=False, name=None))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_pattern_means_what_it_means_to_re_on_whole_texts(make_project):
    project = make_project(task="texts")

    @settings(max_examples=12)
    @given(
        st.lists(patterns | keyword_patterns, min_size=40, max_size=40),
        st.lists(texts, min_size=60, max_size=60),
    )
    def check(some_patterns, some_texts):
        project.ingest([{"id": n, "text": text} for n, text in enumerate(some_texts)], replace=True)
        project.apply(*(wl.regex(p, "/person", name=f"p{n}") for n, p in enumerate(some_patterns)))
        assert hits(project) == {
            (str(row), f"p{n}")
            for n, pattern in enumerate(some_patterns)
            for row, text in enumerate(some_texts)
            if re.search(pattern, text)
        }

    check()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_pattern_means_what_it_means_to_re_on_each_field(make_project):
    project = make_project()
    one_line = texts.map(lambda text: text.replace("\n", " ").replace(".", ","))
    mentions = st.tuples(one_line, one_line.filter(str.strip), one_line)

    @settings(max_examples=10)
    @given(
        st.lists(patterns | keyword_patterns, min_size=25, max_size=25),
        st.lists(mentions, min_size=50, max_size=50),
    )
    def check(some_patterns, parts):
        records, expected = [], set()
        for row, (left, text, right) in enumerate(parts):
            start, end = len(left), len(left + text)
            records.append(
                {"id": row, "text": left + text + right, "spans": [{"start": start, "end": end}]}
            )
            fields = {"text": text, "left": left.strip(), "right": right.strip()}
            expected |= {
                (str(row), start, end, f"{on}{n}")
                for n, pattern in enumerate(some_patterns)
                for on, value in fields.items()
                if re.search(pattern, value)
            }
        project.ingest(records, replace=True)
        project.apply(
            *(
                wl.regex(pattern, "/person", on=on, name=f"{on}{n}")
                for n, pattern in enumerate(some_patterns)
                for on in ("text", "left", "right")
            )
        )
        assert hits(project) == expected

    check()


def test_without_on_each_match_becomes_a_candidate(make_project):
    project = make_project([{"id": "a", "text": "🙂 on 2020-01-02 in ward x17 ."}])
    project.apply(
        wl.regex(r"\d{4}-\d\d-\d\d", "/organization", name="dates"),
        wl.regex(r"ward x(?P<mention>\d+ ?)", "/location", name="wards"),
    )
    assert hits(project) == {("a", 5, 15, "dates"), ("a", 25, 27, "wards")}


def test_contexts_end_with_the_sentence(make_project):
    project = make_project([{"id": "a", "text": "He met the mayor. Then Ann saw the mayor."}])
    project.apply(
        wl.regex("mayor", "/person", on="left", name="left"),
        wl.regex("mayor", "/person", on="right", name="right"),
        wl.regex(r"^Then .*\.$", "/person", on="sentence", name="sentence"),
    )
    assert hits(project) == {("a", 23, 26, "right"), ("a", 23, 26, "sentence")}


def test_flags_of_a_compiled_pattern_count(make_project):
    project = make_project([{"id": "a", "text": "FREE money"}], task="texts")
    project.apply(
        wl.regex(re.compile("free", re.I), "/person", name="compiled"),
        wl.regex("free", "/person", ignore_case=True, name="option"),
        wl.regex("free", "/person", name="cased"),
    )
    assert hits(project) == {("a", "compiled"), ("a", "option")}


def test_each_row_of_a_rules_file_is_a_function(make_project):
    project = make_project(["We crossed the Hudson River."], "rules = wl.rules('rules.tsv')")
    (project.folder / "rules.tsv").write_text(
        'name\ton\tpattern\tlabel\nquote\tright\t"said\t/person\nriver\ttext\tRiver$\t/location/water\n'
    )
    assert project.apply().ran == ["quote", "river"]
    assert project.votes().to_table()[["source", "label"]].values.tolist() == [
        ["river", "/location/water"]
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["a", "text", "(unclosed", "/person"], r"row 0: The pattern '\(unclosed' is not valid"),
        (["a", "middle", "x", "/person"], "cannot be on 'middle'"),
        (["a", "text", "x", "/persn"], "row 0 has the label '/persn'.*Did you mean '/person'"),
    ],
)
def test_a_bad_rule_names_its_row(make_project, row, message):
    rules = wl.rules(pd.DataFrame([row], columns=["name", "on", "pattern", "label"]))
    with pytest.raises(wl.WeaklabError, match=message):
        make_project(["Ann"]).apply(rules)


def test_rules_can_ignore_case(make_project):
    project = make_project(["OSLO lies north."])
    table = pd.DataFrame({"pattern": ["(?s)oslo"], "label": "/location/city"})
    assert project.apply(wl.rules(table, name="rules")).votes == 0
    assert project.apply(wl.rules(table, ignore_case=True, name="rules")).votes == 1
