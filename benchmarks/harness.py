"""What the benchmarks share: the public data, scratch projects, and timing."""

from __future__ import annotations

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

import weaklab as wl

DATA_VARIABLE = "WEAKLAB_DATA"


def data(*parts: str) -> Path:
    """A path in the folder of public data sets, which docs/benchmark-data.md describes."""
    if DATA_VARIABLE not in os.environ:
        sys.exit(f"Set {DATA_VARIABLE} to the folder of data sets; see docs/benchmark-data.md.")
    return Path(os.environ[DATA_VARIABLE], *parts).resolve()


@contextmanager
def scratch_project(labels: Any, functions: str = "", **settings: Any) -> Iterator[wl.Project]:
    """A project that is deleted afterwards. `functions` is the source of its one file of them."""
    with tempfile.TemporaryDirectory() as folder:
        project = wl.Project.create(folder, labels, **settings)
        write_functions(project, functions)
        yield project


def write_functions(project: wl.Project, source: str) -> None:
    path = project.folder / "labeling_functions" / "functions.py"
    path.write_text(f"import weaklab as wl\n{source}", encoding="utf-8")


def wikitypes_functions() -> str:
    folder = data("typing", "wikitypes")
    return (
        f"kb = wl.kb_lookup({str(folder / 'kb.tsv')!r})\n"
        f"rules = wl.rules({str(folder / 'rules.tsv')!r})\n"
    )


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measured(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the most gigabytes that this process and those below it held meanwhile."""
    process, is_done, held = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                held.append(sum(each.memory_info().rss for each in family))
            if is_done.wait(0.1):
                return

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        took = seconds(work)
    finally:
        is_done.set()
    watcher.join()
    return took, max(held) / 1e9


def show(title: str, rows: list[dict[str, Any]]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).to_string(index=False, float_format='{:.3g}'.format)}")
