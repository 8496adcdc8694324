"""A wide table with a depth of colour for each cell. render/colours.py says what that means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sbl_ledger.tables.render import colours, layout
from sbl_ledger.tables.render.layout import Entry, Grid
from sbl_ledger.tables.table import Table, counts_in_words

_CLASSES = {"worse": "d", "more": "m"}


@dataclass(frozen=True)
class Square:
    entry: Entry
    span: int = 1
    shade: colours.Shade | None = None
    about: str = ""

    @property
    def colour(self) -> str:
        """Its class in style.css."""
        return f"{_CLASSES[self.shade.means]}{self.shade.depth}" if self.shade else ""


class Line(NamedTuple):
    names: list[str]
    squares: list[Square]
    codes: Sequence[str]


@dataclass(frozen=True)
class Heatmap:
    grid: Grid
    parts: list[list[str]]
    """For each title, the criteria that share its column, if several do."""
    rows: list[Line]
    legend: str


def heatmap(table: Table) -> Heatmap:
    grid, shades = layout.grid(table), colours.shades(table)
    parts: list[list[str]] = [[] for _ in grid.titles]
    for line in grid.lines:
        for at, entries in enumerate(line.entries):
            if len(entries) > 1 and entries[0].position is not None:
                parts[at] = [table.keys(entry.position or 0).get("criterion", "") for entry in entries]
    rows = []
    for line in grid.lines:
        squares = []
        for entries, names in zip(line.entries, parts, strict=True):
            if len(entries) == max(len(names), 1):
                for entry in entries:
                    shade = None if entry.position is None else shades.get(entry.position)
                    squares.append(Square(entry, 1, shade, _about(table, entry.position)))
            else:
                squares.append(Square(Entry(" / ".join(entry.text for entry in entries)), max(len(names), 1)))
        rows.append(Line(line.names, squares, line.codes))
    return Heatmap(grid, parts, rows, colours.legend(shades.values()))


def _about(table: Table, position: int | None) -> str:
    if position is None:
        return ""
    cell, interval = table.metric.cells[position], table.printed_interval(position)
    about = f"{', '.join(filter(None, cell.key))}: {counts_in_words(cell)}"
    if interval:
        about += f", 95% {interval}"
    if bounds := table.printed_bounds(position):
        about += f", with the missing {bounds}"
    if codes := table.codes(position):
        about += f"; warnings: {', '.join(codes)}"
    return about
