"""The widget in which a person labels gold by keyboard."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import anywidget
import pandas as pd
import traitlets

from weaklab.core.errors import InputError, WeaklabError
from weaklab.core.settings import Settings
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.display.cells import Palette, notes, passage
from weaklab.display.markup import asset, joined
from weaklab.stages.review import Item


class Review(anywidget.AnyWidget):
    """Each answer is gold as soon as it is given. `table` lists candidates and answers."""

    _esm = str(asset("review.js"))
    _css = asset("views.css") + asset("review.css")

    session = traitlets.Dict().tag(sync=True)
    answers: Any = traitlets.List().tag(sync=True)  # for each candidate, its stored labels

    def __init__(
        self,
        items: list[Item],
        remarks: list[str],
        settings: Settings,
        palette: Palette,
        store: Callable[[Item, Sequence[str]], list[str]],
    ) -> None:
        self._items, self._store, self._key = items, store, KEY_COLUMNS[settings.task]
        cards = [
            {
                "html": joined(passage(item), palette.votes(item.get("votes", {}))),
                "likely": list(item.get("likely", {}).items()),
            }
            for item in items
        ]
        session = {
            "cards": cards,
            "labels": [(name, palette.hue(name)) for name in settings.hierarchy.names],
            "several": settings.allows_several,
            "notes": notes(remarks),
        }
        super().__init__(session=session, answers=[[] for _ in items])
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"Review({sum(map(bool, self.answers))} of {len(self.answers)} answered)"

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            {name: item[name] for name in (*self._key, "text")} | {"label": label}
            for item, labels in zip(self._items, self.answers, strict=True)
            for label in labels or [None]
        ]
        return pd.DataFrame(rows, columns=[*self._key, "text", "label"])

    def answer(self, number: int, *labels: str) -> None:
        """Label a candidate, counted from 0, as a key does. No label takes an answer back."""
        if number not in range(len(self._items)):
            raise InputError(f"The review has {len(self._items)} candidates, and no {number!r}.")
        if labels or self.answers[number]:
            stored = self._store(self._items[number], labels)
            self.answers = [stored if n == number else old for n, old in enumerate(self.answers)]

    def _receive(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        try:
            self.answer(message["number"], *message["labels"])
        except WeaklabError as error:
            self.send({"number": message["number"], "error": str(error)})
        else:
            self.send({"number": message["number"]})
