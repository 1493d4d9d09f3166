"""Where a source can be trusted and where not, in words and examples."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csc_array, hstack

from weaklab.core.arrays import Array
from weaklab.core.errors import InputError, did_you_mean
from weaklab.core.votes import Votes
from weaklab.denoise.arguments import ContextLike, as_features, context_of
from weaklab.denoise.ballots import summing
from weaklab.denoise.label_model import LabelModel
from weaklab.features.lexical import EDGE
from weaklab.features.table import Features

if TYPE_CHECKING:
    import pandas as pd

# The families of lexical features that read well, the most telling first.
_WORDING = {
    "field": "where {}",
    "head field": "where {}",
    "vote": "when it votes {}",
    "types": "on the types {}",
    "phrase": "with only '{}' between",
    "between2": "with '{}' between",
    "between": "with '{}' between",
    "head head": "where the head is named '{}'",
    "tail head": "where the tail is named '{}'",
    "left2": "after '{}'",
    "right2": "before '{}'",
    "left1": "after '{}'",
    "right1": "before '{}'",
    "type": "on spans of the type {}",
    "first": "on texts that open with '{}'",
    "head": "on names headed by '{}'",
    "words": "with '{}' in it",
    "word": "with '{}' in it",
    "left": "soon after '{}'",
    "right": "shortly before '{}'",
    "length": "at a length of {} in tokens",
}
_EACH_WAY, _EXAMPLES = 5, 2
_FEWEST_TEXTS = 5
_LEAST_DIFFERENCE, _STANDARD_ERRORS = 0.03, 3.5


@dataclass(frozen=True, eq=False, repr=False)
class Expertise:
    """`table` has a row for each kind of place in which the source's estimated `reliability`
    stands out from `overall`, best first: `where` in words, the `feature`, `votes` and `examples`.
    """

    source: str
    votes: int
    overall: float
    table: pd.DataFrame

    def __repr__(self) -> str:
        if not self.votes:
            return f"{self.source} has no votes."
        lines = [
            f"{self.source} is right in an estimated {self.overall:.0%} of {self.votes:,} votes."
        ]
        for place in self.table.to_dict("records"):
            lines.append(
                f"  {place['reliability']:4.0%} {place['where']} ({place['votes']:,} votes)"
            )
            lines += [f"         {' '.join(example.split())}" for example in place["examples"]]
        if self.table.empty:
            lines.append("It does no better or worse in any one kind of place.")
        return "\n".join(lines)


def expertise(
    model: LabelModel,
    votes: Votes,
    context: ContextLike,
    source_name: str,
    examples: Callable[[Array], list[str]],
) -> Expertise:
    """`examples` turns numbers of rows into the text to show for each."""
    import pandas as pd

    names = [source.name for source in votes.sources]
    if source_name not in names:
        hint = did_you_mean(source_name, names, "`summary` lists them.")
        raise InputError(f"No source is called {source_name!r}. {hint}")
    rows = np.unique(votes.row[votes.source == names.index(source_name)])
    context, votes = context_of(context, votes, rows), votes.take(rows)
    features = as_features(context, votes, model.encoder if model.needs_context else "none")
    own = votes.source == names.index(source_name)
    right, votes = model.reliability(votes, features)[own], votes.where(own)
    overall = float(right.mean()) if len(right) else float("nan")

    places, found = _places(votes, features)
    texts = votes.row if features is None else features.group[votes.row]
    records = []
    for place, inside in _standing_out(found, right, texts):
        rate = float(right[inside].mean())
        shown = inside[np.argsort(np.abs(right[inside] - rate), kind="stable")]  # typical ones
        shown = shown[np.sort(np.unique(texts[shown], return_index=True)[1])[:_EXAMPLES]]
        feature, quoted = places[place], examples(rows[votes.row[shown]])
        records.append((_in_words(feature), feature, len(inside), rate, overall, quoted))
    columns = ["where", "feature", "votes", "reliability", "overall", "examples"]
    table = pd.DataFrame(sorted(records, key=lambda record: -record[3]), columns=columns)
    return Expertise(source_name, len(right), overall, table)


def _places(votes: Votes, features: Features | None) -> tuple[list[str], csc_array]:
    """The names of the kinds of place, in the order of `_WORDING`, and the votes in each."""
    names = [f"vote={value}" for value in votes.values]
    parts = [summing(votes.value, len(names)).T]
    if features is not None:
        names += features.names.to_list()
        parts.append(features.lexical[votes.row])
    rank = {family: number for number, family in enumerate(_WORDING)}
    families = [rank.get(name.partition("=")[0]) for name in names]
    ranked = sorted((f, names[n], n) for n, f in enumerate(families) if f is not None)
    columns = [column for _, _, column in ranked]
    return [names[column] for column in columns], csc_array(hstack(parts))[:, columns]


def _standing_out(found: csc_array, right: Array, texts: Array) -> Iterator[tuple[int, Array]]:
    """The columns whose votes are surely better or worse than usual, each with those votes."""
    if not len(right):
        return
    _, text, repeats = np.unique(texts, return_inverse=True, return_counts=True)
    distinct = (1 / repeats[text]) @ found  # a name that recurs is one piece of evidence
    counts = np.maximum(np.diff(found.indptr), 1)
    difference = (right - right.mean()) @ found / counts
    sureness = np.abs(difference) * np.sqrt(distinct) / (right.std() + 1e-9)
    clear = (distinct >= _FEWEST_TEXTS) & (sureness >= _STANDARD_ERRORS)
    for sign in (1, -1):
        columns = np.flatnonzero(clear & (sign * difference >= _LEAST_DIFFERENCE))
        covered, shown = np.zeros(len(right), bool), 0
        for column in columns[np.argsort(-sureness[columns].round(6), kind="stable")]:
            inside = found.indices[found.indptr[column] : found.indptr[column + 1]]
            if shown < _EACH_WAY and covered[inside].mean() < 0.7:
                covered[inside], shown = True, shown + 1
                yield column, inside


def _in_words(feature: str) -> str:
    family, _, value = feature.partition("=")
    if family in ("types", "phrase", "between2", "between"):
        order = "head" if value.startswith(">") else "tail"
        return f"{_WORDING[family].format(value[2:])}, {order} first"
    if family.endswith("field"):
        value = value.replace(":", " is ", 1)
    elif family.startswith(("left", "right")) and not value.strip(EDGE + " "):
        edge = "start" if family.startswith("left") else "end"
        return f"{'at' if family[-1].isdigit() else 'near'} the {edge} of a sentence"
    return _WORDING[family].format(value.strip(EDGE + " "))
