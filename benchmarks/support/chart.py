"""Draws docs/images/benchmarks.svg from the two tables at the top of docs/benchmarks.md."""

from __future__ import annotations

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
BLUE, RED, GREY = "#3f86d8", "#dd5b43", "#888888"
GOAL = 2  # times the best peer's speed


def table_rows(first_title: str) -> list[list[str]]:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    table = page[page.index(f"| {first_title} |") :].split("\n\n")[0].replace("`", "")
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def number(cell: str) -> float:
    return float(re.search(r"[\d.]+", cell)[0])


def draw_quality(axes: plt.Axes) -> None:
    rows = table_rows("quality")
    names, ours, theirs = [r[0] for r in rows], *([number(r[n]) for r in rows] for n in (1, 2))
    axes.hlines(names, theirs, ours, color=GREY, linewidth=1)
    axes.scatter(theirs, names, color=GREY, label="best peer", zorder=2)
    colours = [BLUE if own >= peer else RED for own, peer in zip(ours, theirs, strict=True)]
    axes.scatter(ours, names, color=colours, label="weaklab", zorder=3)
    axes.set(title="Quality, each by its own metric", xlim=(40, 100))
    axes.legend(frameon=False, loc="upper right")


def draw_speed(axes: plt.Axes) -> None:
    rows = table_rows("speed")
    names, ratios = [f"{r[0]}\nbeside {r[2]}" for r in rows], [number(r[4]) for r in rows]
    colours = [BLUE if ratio >= GOAL else RED for ratio in ratios]
    bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:g}×" for ratio in ratios], padding=3)
    axes.axvline(GOAL, color=GREY, linestyle="--", linewidth=1)
    axes.set(title=f"Times as fast; the goal is {GOAL}", xscale="log", xlim=(0.2, 400))
    axes.xaxis.set_major_formatter("{x:g}")


def main() -> None:
    plt.rcParams.update({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "weaklab"})
    figure, panels = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
    for draw, axes in zip((draw_quality, draw_speed), panels, strict=True):
        draw(axes)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "benchmarks.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
