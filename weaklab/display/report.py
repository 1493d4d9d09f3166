"""One HTML page that shows a whole project, and asks the network for nothing."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weaklab import __version__
from weaklab.core.errors import InputError, StageError
from weaklab.core.tasks import KEY_COLUMNS
from weaklab.display.markup import Html, asset, framed, joined, tag
from weaklab.display.reasons import ExpertiseView
from weaklab.display.view import View, early_view
from weaklab.stages.fit import require_labels
from weaklab.stages.reasons import expertise
from weaklab.stages.status import status
from weaklab.stages.workspace import Workspace
from weaklab.store.files import atomic
from weaklab.store.store import require_outside_store

if TYPE_CHECKING:
    from weaklab.workbench import Workbench

_ROWS, _EXPLAINED, _PROFILED = 15, 3, 3


def write_report(workspace: Workspace, bench: Workbench, path: Path) -> Path:
    require_outside_store(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    if "fit" in workspace.manifest.notes and workspace.manifest.shards:
        require_labels(workspace)  # first, so that every section speaks of one fit
    sections = list(_sections(workspace, bench))
    page = _page(workspace.folder.name, status(workspace).lines(), sections)
    with atomic(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return path


def _sections(workspace: Workspace, bench: Workbench) -> Iterator[tuple[str, list[Any]]]:
    """A reason why sections are empty is given once."""
    key = KEY_COLUMNS[task := workspace.settings.task]
    summary, conflicts = bench.summary(), bench.conflicts(_ROWS)
    disputed = (
        list(conflicts[key].head(_EXPLAINED).itertuples(index=False)) if len(conflicts) else []
    )
    voters = summary[summary["votes"] > 0].sort_values("votes", ascending=False)["function"]
    makers: dict[str, Callable[[], list[Any]]] = {
        "Functions": lambda: [summary],
        "Coverage": lambda: [bench.coverage()],
        "Overlap": lambda: [bench.overlap()],
        "Conflicts": lambda: [conflicts],
        "Mistakes": lambda: [bench.mistakes(n=_ROWS)],
        "No vote yet": lambda: [bench.sample(_ROWS, voted=False)],
        "Suggestions": lambda: [bench.suggest(_ROWS)],
        "Explanations": lambda: [bench.explain(*each) for each in disputed],
        "Expertise": lambda: list(map(ExpertiseView, expertise(workspace, voters[:_PROFILED]))),
        "Facts": lambda: [bench.facts().head(_ROWS)] if task == "pairs" else [],
        "Scores": lambda: [bench.evaluate()],
        "Confusion": lambda: [bench.confusion()],
        "Calibration": lambda: [bench.calibration()],
    }
    given = set()
    for title, make in makers.items():
        try:
            views = make()
        except StageError as error:
            views = [early_view(View, str(error))]
        reason = views[0].attrs.get("not_ready") if views and isinstance(views[0], View) else None
        if views and reason not in given:
            given |= {reason} - {None}
            yield title, views


def _page(name: str, stages: list[str], sections: list[tuple[str, list[Any]]]) -> Html:
    script = asset("sort.js")
    signature = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{signature}'"
    head = [
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        tag("title", f"{name}: weaklab report"),
        tag("style", asset("views.css"), asset("report.css")),
    ]
    body = framed(
        tag("h1", name),
        tag("p.wl-faint", f"Reported by weaklab {__version__}"),
        tag("pre", "\n".join(stages)),
        tag("nav", (tag("a", title, href=f"#s{n}") for n, (title, _) in enumerate(sections))),
        (
            tag(
                "section",
                tag("h2", title),
                (tag("div.wl-view", v._html()) for v in views),
                id=f"s{n}",
            )
            for n, (title, views) in enumerate(sections)
        ),
    )
    page = tag("html", tag("head", head), tag("body", body, tag("script", script)), lang="en")
    return joined(Html("<!doctype html>"), page)
