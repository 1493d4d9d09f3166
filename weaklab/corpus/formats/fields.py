"""Bringing a record's fields to their standard names and shapes, whichever file it came from."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from weaklab.core.cells import as_list, is_missing
from weaklab.core.errors import InputError
from weaklab.corpus.columns import ID_ALIASES, TEXT_ALIASES, Columns, match_columns
from weaklab.corpus.formats.tagged import PlacedWords
from weaklab.corpus.records import ANNOTATIONS

# A record's place in its input; the id that it gets if it has none; and its fields.
Raw = tuple[str, str | None, Mapping[str, Any]]
_Conversion = Callable[[Mapping[str, Any], str], Mapping[str, Any]]

_RECORDS_JUDGED = 100
_TAG_FIELDS = {"ner_tags": ["ner", "bio_tags", "iob_tags"]}
_BARE_TAG_FIELDS = {"ner_tags": [*_TAG_FIELDS["ner_tags"], "tags", "labels"]}

logger = logging.getLogger("weaklab")


@dataclass(frozen=True)
class Fields:
    """`text` and `id` are the user's names for those fields, if any."""

    text: str | None = None
    id: str | None = None

    @property
    def needs(self) -> list[Columns]:
        """What a table's header may have."""
        if self.text:
            return [{"text": self.text}]
        return [{"text": TEXT_ALIASES}, {"tokens": []}, {}]

    def names_text(self, fields: Iterable[Any]) -> bool:
        return any(match_columns(map(str, fields), need) for need in self.needs)

    def standardised(self, raws: Iterable[Raw]) -> Iterator[Raw]:
        """The records of one input. What to do is worked out once for each set of fields."""
        raws = iter(raws)
        opening = list(islice(raws, _RECORDS_JUDGED))
        naming, conversions = self._settled(opening), dict[tuple[str, ...], _Conversion | None]()
        for where, name, fields in chain(opening, raws):
            if (names := tuple(fields)) not in conversions:
                conversions[names] = naming._conversion(fields, where)
            convert = conversions[names]
            yield where, name, convert(fields, where) if convert else fields

    def _settled(self, opening: Sequence[Raw]) -> Fields:
        """Where no field has a usual name, the text is the only one that holds prose."""
        if self.text or not opening or any(self.names_text(fields) for _, _, fields in opening):
            return self
        where, _, first = opening[0]
        prose = [name for name in first if _is_prose([f.get(name) for _, _, f in opening])]
        if len(prose) != 1 and len(first) != 1:
            return self
        (text,) = map(str, prose or first)
        logger.info("%s: taking the field %r for the text.", where, text)
        return Fields(text, self.id)

    def _conversion(self, fields: Mapping[str, Any], where: str) -> _Conversion | None:
        names = list(map(str, fields))
        ids = [*ID_ALIASES, "uid", "guid", f"{self.text}_id"]
        found = match_columns(names, {"text": self.text or TEXT_ALIASES, "id": self.id or ids})
        if names == ["text"] or ANNOTATIONS in fields:  # a format that has no columns to choose
            found = {name: name for name in ("text", "id") if name in fields}
        elif self.id and "id" not in found:
            raise _missing_field(where, "id", self.id, names)
        found |= match_columns(names, {"tokens": [], "spans": [], "pairs": []})
        if "text" not in found and (self.text or "tokens" not in found):
            raise _missing_field(where, "text", self.text or "text", names)
        steps: list[_Conversion] = []
        if "tokens" in found:
            found |= match_columns(names, _TAG_FIELDS if "text" in found else _BARE_TAG_FIELDS)
            if "text" not in found or "ner_tags" in found or _is_figer(fields):
                steps.append(_FromTokens())
        if "id" not in found and "meta" in fields:
            steps.append(_with_id_from_meta)
        if any(standard != name for standard, name in found.items()):
            steps.insert(0, _renaming(fields, found))
        return _in_turn(steps) if steps else None


def _is_prose(values: list[Any]) -> bool:
    wordy = [isinstance(value, str) and len(value.split()) > 2 for value in values]
    return sum(wordy) * 2 >= len(values)


def _is_figer(fields: Mapping[str, Any]) -> bool:
    return "mentions" in fields and ("senid" in fields or "text" not in fields)


def _missing_field(where: str, option: str, name: str, names: list[str]) -> InputError:
    seen = ", ".join(repr(other[:30]) for other in names[:12]) or "none"
    return InputError(
        f"{where} has no field called {name!r}; its fields are {seen}. "
        f"Name the one that holds the {option} with --{option}."
    )


def _in_turn(steps: list[_Conversion]) -> _Conversion:
    def convert(fields: Mapping[str, Any], where: str) -> Mapping[str, Any]:
        for step in steps:
            fields = step(fields, where)
        return fields

    return convert


def _renaming(sample: Mapping[str, Any], found: dict[str, str]) -> _Conversion:
    standard = {name: wanted for wanted, name in found.items()}
    pairs = [
        (standard.get(str(name), name), name)
        for name in sample
        if str(name) in standard or name not in found
    ]
    return lambda fields, _: {new: fields[old] for new, old in pairs}


def _with_id_from_meta(fields: Mapping[str, Any], _: str) -> Mapping[str, Any]:
    """Prodigy keeps a task's own fields in `meta`."""
    meta = fields["meta"]
    return (
        {**fields, "id": meta["doc_id"]} if isinstance(meta, dict) and "doc_id" in meta else fields
    )


class _FromTokens:
    """Makes the text from the tokens, and turns their tags or FIGER mentions into spans."""

    def __init__(self) -> None:
        self._has_warned = False

    def __call__(self, fields: Mapping[str, Any], where: str) -> Mapping[str, Any]:
        text = fields.get("text")
        words = PlacedWords(fields["tokens"], where, text if isinstance(text, str) else None)
        made = {**fields, "text": words.text}
        if _is_figer(fields):
            made["spans"] = words.mention_spans(made.pop("mentions"))
            if "id" not in made and made.get("fileid") not in (None, ""):
                made["id"] = f"{made['fileid']}:{made.get('senid', 0)}"
        if not is_missing(tags := made.pop("ner_tags", None)):
            tags = as_list(tags, "ner_tags", where)
            if all(tag is None or isinstance(tag, str) for tag in tags):
                made[ANNOTATIONS] = words.annotations(tags)
            elif not self._has_warned:
                logger.warning("%s has numbers for tags, and no names; they are not gold.", where)
                self._has_warned = True
        return made
