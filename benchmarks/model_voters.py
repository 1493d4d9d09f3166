"""`wl.similar_to` from five random examples a label, or for pairs from one wording."""

from __future__ import annotations

import time
from typing import Any

import pandas as pd
from harness import data, scratch_project, show

import weaklab as wl

WORDINGS = {
    "date_of_birth": "{head:PER} was born on {tail:TIME}",
    "date_of_death": "{head:PER} died on {tail:TIME}",
    "inception": "{head:ORG} was founded in {tail:TIME}",
    "publication_date": "{head:MISC} was released in {tail:TIME}",
    "located_in_the_administrative_territorial_entity": "{head:LOC} is a town in {tail:LOC}",
    "member_of": "{head:PER} is a member of {tail:ORG}",
    "sibling": "{head:PER} is the brother of {tail:PER}",
    "performer": "{head:MISC} is a song by {tail:PER}",
}
DOCUMENTS = 2000


def scored(
    name: str, task: str, documents: Any, gold: pd.DataFrame, examples: Any
) -> dict[str, Any]:
    with scratch_project(list(examples), task=task) as project:
        project.ingest(documents)
        began = time.process_time()
        project.apply(wl.similar_to(examples))
        seconds, votes = time.process_time() - began, project.votes()
        table = votes.to_table().drop(columns="source")
    right = len(table.merge(gold[table.columns].drop_duplicates()))
    row = {"set": name, "labels": len(examples), "candidates": len(votes), "votes": len(table)}
    return row | {"precision": right / len(table), "CPU s": seconds}


def drawn(gold: pd.DataFrame) -> dict[str, list[str]]:
    chosen = gold.groupby("label").sample(5, random_state=0, replace=True)
    return {str(label): part.text.tolist() for label, part in chosen.groupby("label")}


def mentions() -> dict[str, Any]:
    def read(split: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        documents = pd.read_parquet(data("typing", "wikitypes", f"{split}.parquet"))
        gold = pd.read_parquet(data("typing", "wikitypes", f"{split}_gold.parquet"))
        texts = gold.doc_id.map(documents.set_index("id").text)
        gold["text"] = [text[a:b] for text, a, b in zip(texts, gold.start, gold.end, strict=True)]
        return documents.head(DOCUMENTS), gold.assign(label=gold.label.str.extract("(/[^/]+)")[0])

    return scored("wikitypes", "mentions", *read("test"), drawn(read("dev")[1]))


def texts(name: str) -> dict[str, Any]:
    gold = pd.read_parquet(data("votes", name, "gold.parquet")).astype({"doc_id": str})
    corpus = pd.read_parquet(data("votes", name, "corpus.parquet")).astype({"id": str})
    rows = gold.merge(corpus[["id", "text"]], left_on="doc_id", right_on="id")
    examples = drawn(rows)
    rows = rows[~rows.text.isin([text for given in examples.values() for text in given])]
    return scored(name, "texts", rows[["id", "text"]].head(DOCUMENTS), gold, examples)


def pairs() -> dict[str, Any]:
    folder = data("relations", "wikifacts")
    gold, documents = (pd.read_parquet(folder / f"{n}.parquet") for n in ("test_gold", "test"))
    return scored("wikifacts", "pairs", documents.head(DOCUMENTS), gold, WORDINGS)


if __name__ == "__main__":
    show("similar_to", [mentions(), texts("sms"), texts("youtube"), pairs()])
