"""The figure of a table that has too many cells to name each: for every run, a histogram of its cells' values."""

from collections import Counter
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from sbl_ledger.domain.names import counted
from sbl_ledger.tables.definition import SIDE_KEYS
from sbl_ledger.tables.render.numbers import UNDEFINED
from sbl_ledger.tables.render.plots.points import Name, Point, grouped, points_of, title_of
from sbl_ledger.tables.render.plots.rows import BLUE, BOUNDS_STYLE, AlongAnAxis, Axis, axes_of, fit
from sbl_ledger.tables.render.plots.sheet import Drawing, Place, margin_of, rows_of
from sbl_ledger.tables.table import Table

_BINS = 24
_ROW_HEIGHT = 0.22
_REMARK = (
    "There are too many cells to name each, so a row is a histogram of their values. Narrow the table to see them."
)


class _Histograms(AlongAnAxis):
    def __init__(self, title: str, points: Mapping[Name, Sequence[Point]], axis: Axis) -> None:
        self.title, self.rows, self.axis, self._points = title, points.keys(), axis, points
        self.texts = {name: _text(members) for name, members in points.items()}

    def draw(self, axes: Axes, places: Mapping[Name, Place]) -> None:
        lowest, highest = self.axis.ends
        step = (highest - lowest) / _BINS
        edges = [lowest + at * step for at in range(_BINS + 1)]
        for name in filter(self._points.__contains__, places):
            points, floor = self._points[name], places[name].middle + _ROW_HEIGHT * 0.4
            counts = Counter(int((point.value - lowest) / step) for point in points if point.value is not None)
            tallest = max(counts.values(), default=1)
            tops = [floor - counts[at] / tallest * _ROW_HEIGHT * 0.75 for at in range(_BINS)]
            axes.stairs(tops, edges, baseline=floor, fill=True, color=BLUE, zorder=2)
            if ends := [end for point in points for end in point.bounds or ()]:
                axes.hlines(floor - 0.02, min(ends), max(ends), colors=BOUNDS_STYLE["color"], linewidth=4, zorder=1)
        self.write(axes, places)


def spread(tables: Sequence[Table], room: float) -> Drawing:
    def run_of(point: Point) -> Name:
        """A difference stands under its first side."""
        if point.table.definition.compares:
            return (*(point.keys[key] for key in SIDE_KEYS if point.keys.get(key)), "minus each later one")
        return point.named_by(SIDE_KEYS)

    def panel_of(point: Point) -> Name:
        measured = [key for key in point.table.definition.own_keys if key != "turn" and point.keys.get(key)]
        return point.named_by(measured) or (point.table.definition.title,)

    points = points_of(tables)
    rows, panels = rows_of(grouped(points, run_of), room, _ROW_HEIGHT), grouped(points, panel_of)
    axes = axes_of(panels, lambda point: point.extent, from_zero=False)
    made = [_Histograms(" · ".join(name), grouped(members, run_of), axes[name]) for name, members in panels.items()]
    fit(made, room - margin_of(rows))
    has_bounds = any(point.bounds for point in points)
    legend = {"the widest bounds of its cells, given the missing dialogues": BOUNDS_STYLE} if has_bounds else {}
    return Drawing(title_of(tables), made, rows, legend, [_REMARK])


def _text(points: Sequence[Point]) -> str:
    lacking = sum(point.value is None for point in points)
    return f" {counted(len(points), 'cell')}" + (f", {lacking:,} {UNDEFINED}" if lacking else "")
