"""Language models' answers, which cost money and so outlive the votes that were made of them."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from weaklab.core.errors import InputError
from weaklab.store.store import STORE_FOLDER

_TABLES = """
create table if not exists answers (
    question text, prompt text, answer text, primary key (question, prompt)
) without rowid;
create table if not exists calls (question text primary key, made integer);
"""


class Answers:
    """One question's answers by the digests of their prompts, and the calls that it has made."""

    def __init__(self, database: sqlite3.Connection, question: str) -> None:
        self._database, self._question, self._turn = database, question, threading.RLock()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._turn:
            return self._database.execute(statement, (self._question, *values)).fetchall()

    def of(self, prompts: list[str]) -> dict[str, str]:
        listed = "question = ? and prompt in (select value from json_each(?))"
        statement = f"select prompt, answer from answers where {listed}"
        return dict(self._execute(statement, json.dumps(prompts)))

    def add(self, prompt: str, answer: str) -> None:
        self._execute("insert into answers values (?, ?, ?)", prompt, answer)

    def tally(self) -> dict[str, int]:
        """How often each answer was given, the commonest first."""
        statement = "select answer, count(*) from answers where question = ? group by 1"
        return dict(self._execute(f"{statement} order by 2 desc, 1"))

    @property
    def calls(self) -> int:
        return int(self._execute("select total(made) from calls where question = ?")[0][0])

    def spend(self, limit: int) -> bool:
        """Count a call before it is made, so that not even a crash hides it. False at the limit."""
        with self._turn:
            if is_allowed := self.calls < limit:
                self._execute("replace into calls values (?, ?)", self.calls + 1)
            return is_allowed

    def refund(self) -> None:
        self._execute("update calls set made = made - 1 where question = ?")


@contextmanager
def holding_answers(project: Path, question: str) -> Iterator[Answers]:
    """One holder at a time in a project, so that limits hold across threads and processes."""
    path = project / STORE_FOLDER / "answers.sqlite"
    try:
        with (
            FileLock(path.with_suffix(".lock")),
            closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as db,
        ):
            db.executescript(_TABLES)
            yield Answers(db, question)
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"Cannot use {path}: {error}. If it is damaged, restore it, or delete it to ask again."
        ) from None
