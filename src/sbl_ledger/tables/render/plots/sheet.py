"""Where a figure's panels stand: side by side in bands, which are split where a page is too short. All is in inches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple, TypeVar

from matplotlib.axes import Axes

from sbl_ledger.tables.render.plots import lettering
from sbl_ledger.tables.render.plots.lettering import SMALL, USUAL
from sbl_ledger.tables.render.plots.points import Name, Point, label

T = TypeVar("T")
Style = Mapping[str, Any]
"""Of a line, in Matplotlib's words."""
GAP = 0.16
_NAMES_SHARE = 0.36
"""Of the width, the most that the names of rows take."""


class Row(NamedTuple):
    text: str
    height: float


class Place(NamedTuple):
    """That of a row, down from the top of its panel's axes."""

    middle: float
    height: float


class Panel(ABC):
    title: str
    rows: Collection[Name] = ()
    """Those in which it has something."""
    width: float
    height: float = 0
    """Those are of its axes. A panel with rows is as tall as they are."""
    left: float = 0
    right: float = 0
    above: float = 0
    below: float = 0
    """The room that it writes in, around its axes."""

    @property
    def outer_width(self) -> float:
        return self.left + self.width + self.right + GAP

    @cached_property
    def heading(self) -> str:
        return lettering.wrapped(self.title, USUAL, self.width + self.right)

    @abstractmethod
    def draw(self, axes: Axes, places: Mapping[Name, Place]) -> None:
        """A page may have only some of its rows."""


@dataclass(frozen=True)
class Drawing:
    title: str
    panels: Sequence[Panel]
    rows: Mapping[Name, Row] = field(default_factory=dict)
    legend: Mapping[str, Style] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    """How to read it."""


@dataclass(frozen=True)
class Band:
    """Panels that share their rows, whose names take the `margin`."""

    panels: Sequence[Panel]
    rows: Mapping[Name, Row]
    margin: float

    @property
    def heading_height(self) -> float:
        return max(lettering.height(panel.heading, USUAL) for panel in self.panels)

    @property
    def above(self) -> float:
        return self.heading_height + max(panel.above for panel in self.panels) + 0.05

    @property
    def axes_height(self) -> float:
        return sum(row.height for row in self.rows.values()) or max(panel.height for panel in self.panels)

    @property
    def height(self) -> float:
        return self.above + self.axes_height + max(panel.below for panel in self.panels) + GAP

    @property
    def width(self) -> float:
        return self.margin + sum(panel.outer_width for panel in self.panels)

    def places(self) -> dict[Name, Place]:
        places, top = {}, 0.0
        for name, row in self.rows.items():
            places[name] = Place(top + row.height / 2, row.height)
            top += row.height
        return places


def rows_of(named: Mapping[Name, Sequence[Point]], room: float, least_height: float) -> dict[Name, Row]:
    rows = {}
    for name, points in named.items():
        text = lettering.wrapped(label(name, points), SMALL, room * _NAMES_SHARE)
        rows[name] = Row(text, max(least_height, lettering.height(text, SMALL) + 0.07))
    return rows


def margin_of(rows: Mapping[Name, Row]) -> float:
    return max((lettering.width(row.text, SMALL) + 0.08 for row in rows.values()), default=0)


def panel_width(count: int, room: float, around: float, least: float, most: float) -> float:
    """For the axes of panels that are all alike, so that they fill as few bands as they can."""
    fitting = max(1, int(room // (least + around + GAP)))
    across = ceil(count / ceil(count / fitting))
    return max(least / 2, min(most, room / across - around - GAP - 0.001))


def bands_of(drawing: Drawing, room: float) -> list[Band]:
    bands = []
    without_rows = [panel for panel in drawing.panels if not panel.rows]
    with_rows = [panel for panel in drawing.panels if panel.rows]
    for panels, margin in ((without_rows, 0), (with_rows, margin_of(drawing.rows))):
        for abreast in evenly(panels, lambda panel: panel.outer_width, room - margin):
            used = {name for panel in abreast for name in panel.rows}
            bands.append(Band(abreast, {name: row for name, row in drawing.rows.items() if name in used}, margin))
    return bands


def pages_of(bands: Sequence[Band], room: float) -> list[list[Band]]:
    """A band that is taller than a page is split between its rows."""
    pieces = []
    for band in bands:
        for_rows = room - (band.height - band.axes_height)
        for rows in evenly(list(band.rows.items()), lambda each: each[1].height, for_rows) or [[]]:
            pieces.append(Band(band.panels, dict(rows), band.margin))
    return packed(pieces, lambda band: band.height, room)


def packed(things: Sequence[T], size: Callable[[T], float], room: float) -> list[list[T]]:
    """In order, as many to a lot as fit, and at least one."""
    lots: list[list[T]] = []
    used = 0.0
    for thing in things:
        if not lots or used + size(thing) > room:
            lots.append([])
            used = 0
        lots[-1].append(thing)
        used += size(thing)
    return lots


def evenly(things: Sequence[T], size: Callable[[T], float], room: float) -> list[list[T]]:
    """As few lots as `packed` makes, without leaving the last one nearly empty."""
    lots = packed(things, size, room)
    if len(lots) < 2:
        return lots
    share = sum(map(size, things)) / len(lots) + max(map(size, things)) * 0.99
    even = packed(things, size, min(room, share))
    return even if len(even) == len(lots) else lots
