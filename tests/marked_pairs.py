"""Documents for the pairs task, written as "[Ann|PER] runs [Acme|ORG]"."""

import re

KEY = ["doc_id", "head_start", "head_end", "tail_start", "tail_end"]
RELATIONS = ["works_for", "founded", "sibling", "part_of", "has_part", "born_on", "is_a"]


def document(id, marked, pairs=None):
    text, spans = "", []
    for plain, name, kind in re.findall(r"([^\[]*)(?:\[([^|\]]*)\|?([^\]]*)\])?", marked):
        text += plain
        if name:
            spans.append({"start": len(text), "end": len(text) + len(name), "type": kind or None})
            text += name
    record = {"id": id, "text": text, "spans": spans}
    if pairs is not None:
        record["pairs"] = [{"head": head, "tail": tail} for head, tail in pairs]
    return record


def named(table, documents, *columns):
    """A table's rows, with the names of head and tail in the place of their key."""
    texts = {record["id"]: record["text"] for record in documents}
    return [
        (texts[id][a:b], texts[id][c:d], *rest)
        for id, a, b, c, d, *rest in table[[*KEY, *columns]].itertuples(index=False)
    ]
