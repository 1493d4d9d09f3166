"""How many threads this process may keep busy."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

THREADS_VARIABLE = "WEAKLAB_THREADS"


def thread_budget() -> int:
    """Every usable core, unless the user or a pool of workers has set a share."""
    if share := os.environ.get(THREADS_VARIABLE, "").strip():
        return max(int(share), 1)
    from loky import cpu_count

    return int(cpu_count())


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """For work that spends its time outside the interpreter."""
    with ThreadPoolExecutor(thread_budget()) as pool:
        return list(pool.map(work, items))
