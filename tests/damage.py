"""Hypothesis strategies that damage a sound file: its bytes, or the values in its JSON."""

import copy
import json

from hypothesis import strategies as st

_MARKS = [*"\t\n\r,;|\"'\\{}[]()<>/#-. \0", "😀", "é", "\ufeff", "NONE", "-1", "9" * 30, "1e3", ""]
_VALUES = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1.5,
        2**70,
        float("nan"),
        "",
        " ",
        "x",
        "\ud83d",
        "\0",
        [],
        [None],
        [[]],
        {},
    ]
)


@st.composite
def damaged_text(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 1, 1, 4, 20, len(text)]))
        text = text[:start] + draw(st.sampled_from([*_MARKS, text[start:end] * 2])) + text[end:]
    return text


@st.composite
def damaged_bytes(draw, data):
    """Overwritten, cut or lengthened. Binary formats keep their tables of contents at the end."""
    size = len(data)
    place = st.integers(0, size) | st.integers(max(size - 300, 0), size)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(place)
        new = draw(st.binary(max_size=2))
        end = start + draw(st.sampled_from([len(new)] * 4 + [0, 20, len(data)]))
        data = data[:start] + new + data[end:]
    return data


def _places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])


@st.composite
def damaged_json(draw, value):
    holder = [copy.deepcopy(value)]
    parent, key = draw(st.sampled_from(list(_places(holder))))
    if parent is not holder and draw(st.integers(0, 4)) == 0:
        del parent[key]
    else:
        parent[key] = draw(_VALUES)
    return json.dumps(holder[0])


def as_text(content):
    return content if isinstance(content, str | bytes) else json.dumps(content)


def damaged(content):
    """`content` is text, bytes, or a value that is written as JSON."""
    if isinstance(content, bytes):
        return damaged_bytes(content)
    text = damaged_text(as_text(content))
    return text if isinstance(content, str) else st.one_of(damaged_json(content), text)
