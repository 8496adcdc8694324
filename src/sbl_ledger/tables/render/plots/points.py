"""A table's cells as a figure sees them: numbers to draw, and the words that name them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sbl_ledger.domain import events as ev
from sbl_ledger.tables.definition import Keys
from sbl_ledger.tables.render.footnotes import SIGN
from sbl_ledger.tables.render.layout import NONE
from sbl_ledger.tables.stats.means import number
from sbl_ledger.tables.table import Table

K = TypeVar("K", bound=Hashable)
Name = tuple[str, ...]
"""That of a row, a panel or a curve: a word for each of its keys."""
BOUNDS = "bounds, given the missing dialogues"


@dataclass(frozen=True)
class Point:
    table: Table
    position: int
    keys: Keys
    words: Keys
    cell: ev.Cell
    value: float | None
    interval: tuple[float, float] | None
    bounds: tuple[float, float] | None

    def named_by(self, keys: Iterable[str]) -> Name:
        return tuple(self.words[key] or NONE for key in keys if key in self.words)

    def named_without(self, keys: Collection[str]) -> Name:
        return self.named_by(key for key in self.words if key not in keys)

    @property
    def measured(self) -> Name:
        """What its table tells apart within a group, such as the criterion."""
        return self.named_by(key for key in self.table.definition.own_keys if self.keys.get(key))

    @property
    def extent(self) -> list[float]:
        """Every number that is drawn for it."""
        reference = self.table.definition.reference(self.cell)
        ends = (self.value, *(self.interval or ()), *(self.bounds or ()), reference.value if reference else None)
        return [end for end in ends if end is not None]


def points_of(tables: Sequence[Table]) -> list[Point]:
    points = []
    for table in tables:
        for position, keys, cell in table.cells():
            bounds = table.bounds(position)
            ends = None if bounds is None else (float(bounds.at_least), float(bounds.at_most))
            words = table.definition.key_words(table.question, keys)
            points.append(Point(table, position, keys, words, cell, number(cell.value), table.interval(position), ends))
    return points


def grouped(points: Iterable[Point], key: Callable[[Point], K]) -> dict[K, list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return dict(groups)


def label(name: Name, points: Iterable[Point] = ()) -> str:
    """It is marked if a warning bears on one of the points. The footer says which."""
    words = " · ".join(name) or "all"
    return f"{words} {SIGN}" if any(point.table.codes(point.position) for point in points) else words


def title_of(tables: Sequence[Table]) -> str:
    first, *others = (table.definition.title for table in tables)
    title = " and ".join([first, *(other[0].lower() + other[1:] for other in others)])
    by = tables[0].question.by
    return f"{title}, by {' and '.join(by)}" if by else title


def padded(numbers: Collection[float]) -> tuple[float, float]:
    """The ends of an axis on which all of them are in sight."""
    lowest, highest = min(numbers, default=0), max(numbers, default=1)
    margin = (highest - lowest) * 0.05 or abs(highest) * 0.05 or 0.5
    return lowest - margin, highest + margin
