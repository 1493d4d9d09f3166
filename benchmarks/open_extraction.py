"""Open triples on CaRB beside ReVerb and OpenIE-4, their speed, and what grouping phrases adds."""

from __future__ import annotations

import time
from collections import Counter

import pandas as pd
from harness import data, scratch_project, show
from support.carb_scorer import by_sentence, score, slots

import weaklab as wl
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.corpus.checks import frame_of_texts
from weaklab.corpus.tokens import build_shard
from weaklab.discover.extraction.defaults import MIN_PROBABILITY, PIPELINE
from weaklab.discover.extraction.table import triples_table

PUBLISHED = {"reverb": 0.368, "openie4": 0.488}
ARTICLES = 16
LEAST_FACTS = 3  # that a group must share with a relation, to be given its label


def carb_table(name: str, split: str) -> pd.DataFrame:
    return pd.read_parquet(data("openie", "carb", f"{name}.parquet")).query("split == @split")


def carb_score(split: str, found: pd.DataFrame) -> dict[str, float]:
    gold = carb_table("gold", split)
    tuples = zip(found.confidence, map(slots, found.relation, found.arguments), strict=True)
    return score(
        by_sentence(gold.sentence, map(slots, gold.relation, gold.arguments)),
        by_sentence(found.sentence, tuples),
    )


def carb() -> None:
    rows = []
    for system, found in carb_table("system_outputs", "test").groupby("system"):
        rows.append({"system": system, "split": "test", **carb_score("test", found)})
        assert round(rows[-1]["best F1"], 3) == PUBLISHED[system], rows[-1]
    for split in ("test", "dev"):
        texts = carb_table("sentences", split).sentence.tolist()
        found = wl.triples([{"text": t, "tokens": t.split()} for t in texts], min_probability=0)
        found = found.assign(
            sentence=[texts[int(number)] for number in found.doc_id],
            confidence=found.probability,
            arguments=list(zip(found.subject, found.object, strict=True)),
        )
        default = carb_score(split, found[found.probability >= MIN_PROBABILITY])["F1 of all"]
        scores = carb_score(split, found) | {"F1 by default": default}
        rows.append({"system": "weaklab", "split": split, **scores})
    show("CaRB", rows)


def speed() -> None:
    articles = pd.read_parquet(data("text", "wikipedia_good", "documents.parquet")).text
    texts = articles.sample(ARTICLES, random_state=0)
    shard, rows = build_shard(frame_of_texts(texts), PIPELINE), []
    steps = {"parsing": lambda: shard.tokens, "extraction": lambda: triples_table(shard, 0)}
    for step, work in steps.items():
        began = time.process_time()
        work()
        spent = time.process_time() - began
        whole = spent * articles.str.len().sum() / texts.str.len().sum() / 60
        rate = f"{len(shard.tokens) / spent:,.0f}"
        rows.append({"step": step, "tokens a CPU second": rate, "CPU minutes for all": whole})
    show(f"Speed on {ARTICLES} of {len(articles):,} Wikipedia articles", rows)


def labelled_groups() -> list[tuple[pd.Series, str, str]]:
    """Groups of the training text, each with the relation and the head that most facts show."""
    folder = data("relations", "wikifacts")
    found = wl.triples(pd.read_parquet(folder / "train.parquet")[["id", "text"]])
    facts = pd.read_csv(folder / "facts.tsv", sep="\t", quoting=3, keep_default_na=False)
    known = facts.groupby(["head", "tail"]).relation.agg(set).to_dict()
    chosen = []
    for _, group in wl.relation_groups(found).iterrows():
        uses = found[found.asserted & (found.phrase == group.phrases[0])]
        uses = uses[uses.object_type.isin(["DATE", "TIME"]) == (group.object_kind == "time")]
        shown = Counter(
            (relation, head)
            for pair in zip(uses.subject, uses.object, strict=True)
            for head, names in (("subject", pair), ("object", pair[::-1]))
            for relation in sorted(known.get(names, ()))
        )
        if group.object_kind != "amount" and group.name not in ("be", "have"):
            chosen += [(group, *best) for best, n in shown.most_common(1) if n >= LEAST_FACTS]
    return chosen


def groups_as_functions() -> None:
    folder, chosen, rows = data("relations", "wikifacts"), labelled_groups(), []
    columns = [*KEY_COLUMNS["pairs"], "label"]
    gold = pd.read_parquet(folder / "test_gold.parquet")[columns].drop_duplicates()
    settings = {"task": "pairs", "pipeline": PIPELINE, "encoder": "none"}
    with scratch_project(folder / "labels.txt", **settings) as project:
        project.ingest(folder / "test.parquet")
        project.apply(
            *(
                wl.relation_phrases(variant, label, head=head, name=f"{kind} {number}")
                for number, (group, label, head) in enumerate(chosen)
                for kind, variant in (
                    ("commonest phrase", {**group, "phrases": group.phrases[:1], "inverses": []}),
                    ("whole group", group),
                )
            )
        )
        votes = project.votes().to_table()
    for kind, cast in votes.groupby(votes.source.str.rstrip("0123456789 ")):
        cast = cast[columns].drop_duplicates()
        right = len(cast.merge(gold))
        rows.append({"votes by": kind, "votes": len(cast), "precision": right / len(cast)})
    show(f"{len(chosen)} groups as functions on wikifacts' test text", rows)


if __name__ == "__main__":
    carb()
    speed()
    groups_as_functions()
