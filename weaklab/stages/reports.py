"""What each stage has to say when it is done. Each reads as a sentence or a few."""

from __future__ import annotations

from dataclasses import dataclass, field

from weaklab.core.wording import counted


class Report:
    def lines(self) -> list[str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(self.lines())


@dataclass(repr=False)
class Ingested(Report):
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    gold: int = 0

    def lines(self) -> list[str]:
        parts = [f"Added {counted(self.added, 'document')}"]
        parts += [f"replaced {self.replaced:,}"] if self.replaced else []
        parts += [f"{self.unchanged:,} were there already"] if self.unchanged else []
        parts += [f"read {counted(self.gold, 'gold label')}"] if self.gold else []
        return ["; ".join(parts) + "."]


@dataclass(repr=False)
class GoldAdded(Report):
    labels: int
    documents: int
    absent: int
    learnt_from: int  # the labels outside the test split

    def lines(self) -> list[str]:
        lines = [
            f"Added {counted(self.labels, 'gold label')} on {counted(self.documents, 'document')}."
        ]
        if self.learnt_from:
            lines.append(
                f"Outside the test split, and so learnt from: {self.learnt_from:,} of them."
            )
        if self.absent:
            lines.append(f"Left out {counted(self.absent, 'row')} for documents that are absent.")
        return lines


@dataclass(repr=False)
class Applied(Report):
    """`ran` names the functions that were new or had changed."""

    ran: list[str]
    functions: int
    candidates: int
    votes: int
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        totals = f"{counted(self.votes, 'vote')} on {counted(self.candidates, 'candidate')}"
        return [
            f"Ran {len(self.ran):,} of {counted(self.functions, 'function')}: {totals}.",
            *self.notes,
        ]


@dataclass(repr=False)
class Fitted(Report):
    """`agreement` is with majority vote, on the sampled candidates that both decide."""

    method: str
    statuses: dict[str, int]
    agreement: float | None
    majority_ties: float
    prior: dict[str, float]
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        statuses = ", ".join(f"{n:,} {name}" for name, n in self.statuses.items() if n)
        lines = [f"Fitted the {self.method} label model: {statuses}."]
        if self.agreement is not None and self.method != "majority":
            lines.append(
                f"Majority vote agrees on {self.agreement:.1%} of the candidates that it decides, "
                f"and ties on {self.majority_ties:.1%} of the voted ones."
            )
        largest = sorted(self.prior.items(), key=lambda item: -item[1])[:5]
        shares = ", ".join(f"{label} {share:.0%}" for label, share in largest)
        return [*lines, f"Prior: {shares}{', ...' if len(self.prior) > 5 else '.'}", *self.notes]


@dataclass(repr=False)
class Trained(Report):
    was_current: bool

    def lines(self) -> list[str]:
        return ["The model is up to date." if self.was_current else "Trained the model."]
