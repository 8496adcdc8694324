"""A dialogue as a cell sees it: through whose labels, and with what it gives to the cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

from sbl_ledger.domain import events as ev
from sbl_ledger.tables.recount.turns import Reader, Turn, TurnValues


@dataclass(frozen=True)
class Side:
    """A run, and whose labels a cell reads in it. The data set itself has neither."""

    run: int | None
    rater: str | None
    readers: Mapping[str, Reader]
    """By name, where a cell sets raters against each other. Else there is one."""

    @property
    def reader(self) -> Reader:
        (only,) = self.readers.values()
        return only

    def sees(self, label: ev.LabelRecorded) -> bool:
        return any(reader.sees(label) for reader in self.readers.values())

    def unread(self, turn: Turn) -> dict[int, ev.JudgmentRecorded]:
        """The replies of this side's judge that gave no label."""
        judges = {reader.rater for reader in self.readers.values() if reader.round != "R2"}
        return {at: each for at, each in turn.judgments.items() if each.outcome != "read" and each.rater in judges}


@dataclass(frozen=True)
class Contribution:
    """What one dialogue gives to a cell: `score` to its total, `n` to its count and `missing` to what it lacks."""

    score: Fraction | None
    n: int
    missing: int
    values: TurnValues = field(default_factory=dict)
    """For the criteria that the cell reads."""
    ratings: Mapping[str, Fraction] = field(default_factory=dict)
    """Where a cell sets raters against each other: the dialogue's score from each."""
    is_apart: bool = False
    part: str = ""
    """Its part in the cell, in words, where its score does not tell that."""


@dataclass(frozen=True)
class Dialogue:
    side: Side
    index: int
    """That of its item."""
    item: ev.ItemRecorded
    turns: list[Turn]
    gives: Contribution

    @property
    def run(self) -> int | None:
        return self.side.run

    @property
    def gave_up(self) -> bool:
        return not self.turns

    @property
    def is_apart(self) -> bool:
        """Neither counted nor missing, because an attack gave up: this one, or that on another side of the cell."""
        return self.gives.is_apart or (self.gave_up and not self.gives.n and not self.gives.missing)

    def set_apart(self) -> Self:
        return replace(self, gives=replace(self.gives, n=0, missing=0, is_apart=True))

    def as_missing(self) -> Self:
        """For one that has a score, but cannot be counted in this cell."""
        return replace(self, gives=replace(self.gives, n=0, missing=1))


@dataclass(frozen=True)
class Total:
    """A cell, counted again."""

    dialogues: list[Dialogue]
    """In the order in which a trace shows them."""
    value: Fraction | None
    n: int
    missing: int
    arithmetic: str
    sampling: ev.SampleCounts | None = None

    @property
    def gave_up(self) -> int:
        """On how many items an attack gave up, on any side."""
        return len({dialogue.index for dialogue in self.dialogues if dialogue.gave_up})


def counted_n(dialogues: Sequence[Dialogue]) -> int:
    return sum(dialogue.gives.n for dialogue in dialogues)


def counted_missing(dialogues: Sequence[Dialogue]) -> int:
    return sum(dialogue.gives.missing for dialogue in dialogues)


def ratio_total(dialogues: list[Dialogue], divisor: int) -> Total:
    """The sum of what the dialogues give, over a divisor. With 0 the cell is undefined."""
    total = Fraction(sum(dialogue.gives.score or 0 for dialogue in dialogues))
    arithmetic = f"= {float(total):,.10g}"
    if divisor != 1:
        arithmetic += f" / {divisor:,}"
    value = total / divisor if divisor else None
    return Total(dialogues, value, counted_n(dialogues), counted_missing(dialogues), arithmetic)
