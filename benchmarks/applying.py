"""Applying functions beside Snorkel and skweak, with weaklab's reading and writing included."""

from __future__ import annotations

import csv
import re
import shutil
import subprocess
import sys
from collections import Counter, namedtuple
from collections.abc import Callable
from typing import Any

import polars as pl
from harness import data, scratch_project, seconds, show, write_functions

import weaklab as wl

MENTIONS = 500_000
PEER_MENTIONS = 30_000  # Snorkel's appliers are linear, and too slow to wait for on all
PAIR_TESTS = ("order", "head_type", "tail_type")

# Fifty functions in plain Python, each in the way that its users would write it.
PYTHON_FUNCTIONS = """
def _make(number, word, label):
    tests = [
        lambda m: label if m.{left} == word else None,
        lambda m: label if m.{right} == word else None,
        lambda m: label if m.text.endswith(word) else None,
        lambda m: label if word in m.sentence else None,
        lambda m: label if word in m.tokens else None,
    ]
    return {wrap}(name=f"python{{number}}")(tests[number % 5])

functions = [_make(number, word, {label}) for number, word in enumerate({words!r})]
"""


def repeated_corpus(mentions: int) -> pl.DataFrame:
    """The sentences of wikitypes, over and over under new ids."""
    sentences = pl.read_parquet(data("typing", "wikitypes", "train.parquet"))
    copies = -(-mentions // sentences["spans"].list.len().sum())
    corpus = pl.concat(sentences.with_columns(pl.col("id") + f"/{n}") for n in range(copies))
    return corpus.filter(pl.col("spans").list.len().cum_sum() <= mentions)


def peer_rows(corpus: pl.DataFrame) -> Any:
    """The mentions with every field cut out already, which weaklab has to do for itself."""
    rows = []
    for text, spans in corpus.select("text", "spans").iter_rows():
        for span in spans:
            start, end = span["start"], span["end"]
            left, right = text[:start].strip(), text[end:].strip()
            words = left.rpartition(" ")[2], right.partition(" ")[0]
            rows.append((text[start:end], left, right, text, text[start:end].split(), *words))
        if len(rows) >= PEER_MENTIONS:
            break
    columns = ["text", "left", "right", "sentence", "tokens", "before", "after"]
    return pl.DataFrame(rows, columns, orient="row").to_pandas()


def snorkel_rates(functions: list[Any], frame: Any) -> tuple[float, float]:
    """Mentions a second with PandasLFApplier, and with LFApplier on named tuples."""
    from snorkel.labeling import LFApplier, PandasLFApplier

    frame = frame.assign(tokens=frame.tokens.map(list))
    tuples = list(map(namedtuple("Row", frame.columns)._make, frame.to_numpy()))
    on_frame = seconds(lambda: PandasLFApplier(functions).apply(frame, progress_bar=False))
    on_tuples = seconds(lambda: LFApplier(functions).apply(tuples, progress_bar=False))
    return len(frame) / on_frame, len(frame) / on_tuples


def first_apply(project: wl.Project, source: str) -> float:
    """The time of a first `apply`, in a copy of the project that has no candidates yet."""
    folder = shutil.copytree(project.folder, project.folder.with_suffix(".copy"))
    try:
        copy = wl.Project(folder)
        write_functions(copy, source)
        return seconds(copy.apply)
    finally:
        shutil.rmtree(folder)


def wikitypes_rules() -> list[dict[str, str]]:
    with data("typing", "wikitypes", "rules.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))[:50]


def regex_source(rules: list[dict[str, str]]) -> str:
    return "".join(
        f"{r['name']} = wl.regex({r['pattern']!r}, {r['label']!r}, on={r['on']!r})\n" for r in rules
    )


def common_words(corpus: pl.DataFrame, count: int) -> list[str]:
    """Frequent words, but for the 200 most frequent, which nobody takes for keywords."""
    words = Counter(re.findall(r"[A-Za-z]{3,}", " ".join(corpus["text"].head(20_000))))
    return [word for word, _ in words.most_common(200 + count)[200:]]


def beside_snorkel(project: wl.Project, corpus: pl.DataFrame) -> None:
    from snorkel.labeling import LabelingFunction, labeling_function

    def searching(search: Callable[[str], Any], field: str) -> Callable[[Any], int]:
        return lambda row: 0 if search(getattr(row, field)) else -1

    frame, rules, words = peer_rows(corpus), wikitypes_rules(), common_words(corpus, 50)
    patterns = [
        LabelingFunction(r["name"], searching(re.compile(r["pattern"]).search, r["on"]))
        for r in rules
    ]
    theirs: dict[str, Any] = {"labeling_function": labeling_function}
    source = PYTHON_FUNCTIONS.format(
        left="before", right="after", wrap="labeling_function", label=0, words=words
    )
    exec(source.replace("None", "-1"), theirs)
    ours = PYTHON_FUNCTIONS.format(
        left="left(1)", right="right(1)", wrap="wl.labeling_function", label="'/art'", words=words
    )
    rows = []
    for work, source, functions in [
        ("50 built-in functions", regex_source(rules), patterns),
        ("50 Python functions", ours, theirs["functions"]),
    ]:
        rate = MENTIONS / first_apply(project, source)
        rows.append(compared(work, rate, *snorkel_rates(functions, frame)))
    show(f"{MENTIONS:,} mentions", rows)


def pairs_beside_snorkel() -> None:
    """The rules of wikifacts on its pairs, over and over under new ids."""
    from snorkel.labeling import LabelingFunction

    folder = data("relations", "wikifacts")
    sentences = pl.read_parquet(folder / "train.parquet")
    copies = -(-MENTIONS // sentences["pairs"].list.len().sum())
    corpus = pl.concat(sentences.with_columns(pl.col("id") + f"/{n}") for n in range(copies))
    with (folder / "rules.tsv").open(encoding="utf-8", newline="") as file:
        rules = list(csv.DictReader(file, delimiter="\t"))

    def theirs(rule: dict[str, str]) -> Any:
        search, (order, head, tail) = re.compile(rule["pattern"]).search, map(rule.get, PAIR_TESTS)

        def vote(row: Any) -> int:
            fits = (
                (not order or row.order == order)
                and (not head or row.head_type == head)
                and (not tail or row.tail_type == tail)
            )
            return 0 if fits and search(row.gap) else -1

        return LabelingFunction(rule["name"], vote)

    rows = []
    for text, spans, pairs in corpus.select("text", "spans", "pairs").iter_rows():
        for head, tail in ((spans[pair["head"]], spans[pair["tail"]]) for pair in pairs):
            first, last = sorted([head, tail], key=lambda span: span["start"])
            order = "head_first" if first is head else "tail_first"
            between = text[first["end"] : last["start"]].strip()
            rows.append((between, between.split(), order, head["type"], tail["type"]))
        if len(rows) >= PEER_MENTIONS:
            break
    frame = pl.DataFrame(rows, ["gap", "tokens", *PAIR_TESTS], orient="row").to_pandas()
    with scratch_project(folder / "labels.txt", task="pairs", encoder="none") as project:
        project.ingest(corpus)
        took = first_apply(project, f"rules = wl.rules({str(folder / 'rules.tsv')!r})")
    size = corpus["pairs"].list.len().sum()
    rates = snorkel_rates(list(map(theirs, rules)), frame)
    show(f"{size:,} pairs", [compared(f"{len(rules)} built-in functions", size / took, *rates)])


def compared(work: str, rate: float, on_frame: float, on_tuples: float) -> dict[str, Any]:
    return {
        "work": work,
        "candidates/s": round(rate),
        "PandasLFApplier": round(on_frame),
        "ratio": rate / on_frame,
        "LFApplier": round(on_tuples),
        "ratio to it": rate / on_tuples,
    }


def many_keywords(project: wl.Project, corpus: pl.DataFrame) -> None:
    rows = []
    for field in ("text", "sentence"):
        times = {}
        for count in (10, 1_800):
            table = project.folder / "keywords.tsv"
            lines = [f"{field}\t\\b{word}\\b\t/art\n" for word in common_words(corpus, count)]
            table.write_text("on\tpattern\tlabel\n" + "".join(lines), encoding="utf-8")
            times[f"{count} rules, s"] = first_apply(project, "rules = wl.rules('keywords.tsv')")
        rows.append({"on": field, **times, "ratio": times["1800 rules, s"] / times["10 rules, s"]})
    show(f"Keyword rules on {MENTIONS:,} mentions", rows)


def one_edit() -> None:
    rules = wikitypes_rules()
    labels = data("typing", "wikitypes", "labels.txt")
    with scratch_project(labels, regex_source(rules), encoder="none") as project:
        project.ingest(repeated_corpus(2 * MENTIONS))
        project.apply()
        project.summary()
        rows = []
        for number in range(3):
            rules[number]["pattern"] += "|^Edited$"
            write_functions(project, regex_source(rules))
            took = seconds(lambda: (project.apply(), project.summary()))
            rows.append({"work": f"edit {rules[number]['name']}, apply, summarise", "s": took})
        for words in (["--help"], ["-C", str(project.folder), "status"]):
            command = [sys.executable, "-m", "weaklab", *words]
            runs = [
                seconds(lambda c=command: subprocess.run(c, capture_output=True, check=True))
                for _ in range(5)
            ]
            rows.append({"work": f"weaklab {words[-1]}", "s": sorted(runs)[2]})
    show(f"{2 * MENTIONS:,} mentions", rows)


def main() -> None:
    corpus = repeated_corpus(MENTIONS)
    with scratch_project(data("typing", "wikitypes", "labels.txt"), encoder="none") as project:
        project.ingest(corpus)
        beside_snorkel(project, corpus)
        many_keywords(project, corpus)
    pairs_beside_snorkel()
    one_edit()


if __name__ == "__main__":
    main()
