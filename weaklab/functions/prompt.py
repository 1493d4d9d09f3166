"""A language model as a voter: a prompt for each candidate, and a label from each answer."""

from __future__ import annotations

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from weaklab.core.arrays import factorise
from weaklab.core.candidates import FIELDS, Candidates
from weaklab.core.digests import digest, text_digest
from weaklab.core.errors import InputError, WeaklabError, did_you_mean, require_number
from weaklab.core.labels import NONE
from weaklab.core.pairs import PAIR_FIELDS
from weaklab.core.wording import counted
from weaklab.functions.base import LabelingFunction
from weaklab.functions.examples import checked_vote, listed, own_votes

_HOLE = re.compile(r"\{\s*(\w+)\s*\}")
_HOLES = {
    "texts": ["text"],
    "mentions": [*FIELDS, "type"],
    "pairs": [*PAIR_FIELDS, "head_type", "tail_type"],
}
_REASONING = re.compile(r"(?s).*</think>")
_DRESSING = " \t\r\n\"'`*.!“”‘’"
_TRIAL_CALLS = 50

logger = logging.getLogger("weaklab")


@dataclass(eq=False, repr=False)
class Prompt(LabelingFunction):
    template: str
    url: str = ""
    model: str = ""
    labels: Mapping[str, str | None] | list[str] | None = None
    key_variable: str | None = None
    max_calls: int = 1000
    concurrency: int = 4
    retries: int = 4
    timeout: float = 60
    options: Mapping[str, Any] | None = None

    _failure = None  # once the endpoint has failed, the other shards do not try it again
    _has_warned = False

    def fallback_name(self) -> str:
        return self.model

    def ingredients(self) -> list[Any]:
        return [digest(self._question, self.labels, self.max_calls).encode()]

    @property
    def body(self) -> dict[str, Any]:
        """The request without its messages."""
        body = {"temperature": 0, **(self.options or {}), "model": self.model}
        return {name: value for name, value in body.items() if value is not None}

    @property
    def _choices(self) -> list[str]:
        if self.labels is not None:
            return list(self.labels)
        return [n for n in self.scope.hierarchy.names if n != NONE or self.scope.task != "texts"]

    @cached_property
    def _parts(self) -> list[str]:
        """Literal text and the names of holes, in turn."""
        choices = ", ".join(self._choices)
        parts = [""]
        for number, part in enumerate(_HOLE.split(self.template)):
            if number % 2 and part != "labels":
                parts += [part, ""]
            else:
                parts[-1] += choices if number % 2 else part
        return parts

    @property
    def _question(self) -> str:
        """What decides the answers. It has its own count of calls."""
        return digest(self.url.rstrip("/"), self.body, self._parts)

    @cached_property
    def _votes(self) -> dict[str, str | None]:
        """By plain answer. The last level of a path stands for it, unless two labels share it."""
        given = self.labels if isinstance(self.labels, Mapping) else {n: n for n in self._choices}
        votes = {_plain(answer): checked_vote(self, label) for answer, label in given.items()}
        if len(votes) < len(given) or "" in votes:
            raise InputError(
                f"{self.name} cannot tell its answers apart once case and punctuation are set "
                'aside. Give each a word of its own, as in labels={"yes": "spam"}.'
            )
        ends = {answer: answer.rpartition("/")[2] for answer in votes}
        uses = Counter(ends.values())
        return {
            end: votes[answer] for answer, end in ends.items() if end and uses[end] == 1
        } | votes

    def prepare(self) -> None:
        holes = _HOLES[self.scope.task]
        offered = ", ".join(f"{{{name}}}" for name in holes)
        for name in (name for name in self._parts[1::2] if name not in holes):
            hint = did_you_mean(name, [*holes, "labels"], f"Choose from {offered} and {{labels}}.")
            raise InputError(f"{self.name} has {{{name}}}, which {self.scope.task} lack. {hint}")
        if len(self._parts) == 1:
            raise InputError(f"{self.name} asks every candidate the same. Add one of {offered}.")
        _ = self._votes

    def run(self, candidates: Candidates) -> pl.DataFrame:
        number, prompts = factorise(self._prompts(candidates))
        digests = list(map(text_digest, prompts))
        answers = self._answers(dict(zip(digests, prompts, strict=True)))
        labels = [self._votes.get(_plain(answers.get(key, ""))) for key in digests]
        return own_votes(self, pl.Series(labels, dtype=pl.String).gather(number))

    def _prompts(self, candidates: Candidates) -> pl.Series:
        def fill(hole: str) -> pl.Series:
            is_field = hole in candidates.fields
            return candidates.field(hole) if is_field else candidates.table[hole].fill_null("")

        pieces = (pl.lit(fill(part) if n % 2 else part) for n, part in enumerate(self._parts))
        return pl.select(pl.concat_str(pieces)).to_series()

    def _answers(self, prompts: dict[str, str]) -> dict[str, str]:
        from weaklab.store.answers import holding_answers

        with holding_answers(self.scope.folder, self._question) as answers:
            if self._failure:
                raise self._failure
            # In the order of their digests, so that a limit leaves an even sample.
            new = sorted(prompts.keys() - answers.of(list(prompts)).keys())
            is_trial = self.is_on_trial and self.max_calls > max(answers.calls, _TRIAL_CALLS)
            if is_trial:
                new = new[: max(_TRIAL_CALLS - answers.calls, 0)]
            if new and answers.calls < self.max_calls:
                from weaklab.functions.chat import Chat

                try:
                    Chat(self, answers).ask({key: prompts[key] for key in new})
                except WeaklabError as error:
                    self._failure = error
                    raise
            known = answers.of(list(prompts))
        if len(known) < len(prompts) and not self._has_warned:
            self._has_warned = True
            calls, advice = f"its {counted(self.max_calls, 'call')}", "Raise max_calls="
            if is_trial:
                calls, advice = f"the {_TRIAL_CALLS} calls of a preview", "Apply it"
            logger.warning(
                "%s has made %s, and abstains on the other candidates. %s to go on; no prompt is "
                "asked twice.",
                *(self.name, calls, advice),
            )
        return known

    def notes(self) -> list[str]:
        from weaklab.store.answers import holding_answers

        with holding_answers(self.scope.folder, self._question) as answers:
            tally, calls = answers.tally(), answers.calls
        notes = [f"has made {calls:,} of at most {counted(self.max_calls, 'call')}."]
        if strays := {text: n for text, n in tally.items() if _plain(text) not in self._votes}:
            notes.append(
                f"abstained on {counted(sum(strays.values()), 'answer')} outside its labels, such "
                f"as {next(iter(strays))[:80]!r}. Ask for the label alone, or map it in labels=."
            )
        return notes


def _plain(answer: str) -> str:
    """
    >>> _plain('<think>Hm.</think> **"/Person/Actor"**.'), _plain("Born in")
    ('person/actor', 'born in')
    """
    reasoning = _REASONING.match(answer)
    words = answer[reasoning.end() if reasoning else 0 :].strip(_DRESSING).lstrip("/")
    return " ".join(words.casefold().replace("_", " ").split())


def _require_address(url: object) -> None:
    """A faulty address is not repeated, since it may hold a key."""
    try:
        parts = urlsplit(url if isinstance(url, str) and url.isprintable() else "")
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError('wl.prompt needs the address of an API, as in url="http://host:8000/v1".')
    if parts.query or parts.fragment or "@" in parts.netloc:
        raise InputError(
            "The url= of wl.prompt takes no password and nothing after a ? or #, since addresses "
            "are logged. Put a key in an environment variable, and name that in key_variable=."
        )


def prompt(
    template: str,
    *,
    url: str = "",
    model: str = "",
    labels: Mapping[str, str | None] | Iterable[str] | None = None,
    key_variable: str | None = None,
    max_calls: int = 1000,
    concurrency: int = 4,
    retries: int = 4,
    timeout: float = 60,
    options: Mapping[str, Any] | None = None,
    name: str | None = None,
) -> Prompt:
    """Vote what `model` answers at the OpenAI-compatible API under `url`. Both are required.

    `template` has holes such as `{text}`, `{sentence}`, `{head}` and `{labels}`. `labels` lists the
    labels that it may answer, or maps answers to votes; any other answer abstains. `key_variable`
    names the environment variable that holds the key. `options` go into each request.

    Answers are kept in the project. `max_calls` bounds what this question ever costs there.
    """
    _require_address(url)
    for what, value in {"a template": template, "model=, as the API calls it": model}.items():
        if not isinstance(value, str) or not value.strip():
            raise InputError(f"wl.prompt needs {what}.")
    if key_variable is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(key_variable)):
        raise InputError(
            'key_variable= takes the name of an environment variable, in capitals like "API_KEY", '
            "and never the key itself."
        )
    require_number("max_calls", max_calls, 0, whole=True)
    require_number("concurrency", concurrency, 1, 256, whole=True)
    require_number("retries", retries, 0, whole=True)
    require_number("timeout", timeout, 0.001, 86_400)
    try:
        options = json.loads(json.dumps({**(options or {})}, allow_nan=False)) or None
    except (TypeError, ValueError):
        raise InputError('options= takes what JSON can hold, like {"max_tokens": 8}.') from None
    if isinstance(labels, Mapping):
        labels = {str(answer): label for answer, label in labels.items()}
    elif labels is not None:
        labels = list(map(str, listed(labels)))
    if labels is not None and not labels:
        raise InputError("labels= is empty. Name some, or leave it out to allow every label.")
    limits = max_calls, concurrency, retries, timeout
    return Prompt(template, url, model, labels, key_variable, *limits, options, name=name)
