"""Bars and dots: a row for each run or group, with its 95% interval and the bounds that missing dialogues allow."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, Formatter, MaxNLocator, PercentFormatter, StrMethodFormatter

from sbl_ledger.tables.definition import Unit
from sbl_ledger.tables.render.colours import PALETTES
from sbl_ledger.tables.render.layout import in_order
from sbl_ledger.tables.render.plots import lettering
from sbl_ledger.tables.render.plots.lettering import SMALL
from sbl_ledger.tables.render.plots.points import BOUNDS, Name, Point, grouped, padded, points_of, title_of
from sbl_ledger.tables.render.plots.sheet import Drawing, Panel, Place, Style, margin_of, panel_width, rows_of
from sbl_ledger.tables.table import Table

BLUE = "#0072b2"
STEPS = (1, 2, 5, 10)
"""Between the ticks of an axis."""
BOUNDS_STYLE: Style = {"color": "#d4d4d4", "linewidth": 11, "solid_capstyle": "butt"}
_INTERVAL: Style = {"color": "black", "linewidth": 1}
_DOT: Style = {"color": BLUE, "marker": "o", "markersize": 5, "linestyle": "none"}
_REFERENCE: Style = {"color": "black", "marker": "D", "markerfacecolor": "white", "markersize": 5, "linestyle": "none"}
_ROW_HEIGHT = 0.22
_MOST_PANELS_OF_A_FACET = 8


class Axis(NamedTuple):
    unit: Unit
    ends: tuple[float, float]

    def draw(self, axes: Axes, width: float) -> None:
        formatter: Formatter = StrMethodFormatter("{x:g}")
        if self.unit in ("share", "census"):
            formatter = PercentFormatter(1)
        elif self.unit == "amount":
            formatter = EngFormatter(sep="")
        axes.set_xlim(self.ends)
        axes.xaxis.set_major_locator(MaxNLocator(max(3, int(width / 0.45)), steps=STEPS, integer=self.unit == "amount"))
        axes.xaxis.set_major_formatter(formatter)
        axes.set_yticks([])
        axes.spines["left"].set_visible(self.ends[0] == 0)
        axes.grid(axis="x")


class AlongAnAxis(Panel):
    """Its rows share one axis, and each has a text at its right."""

    left, below = 0.08, 0.22
    texts: Mapping[Name, str]
    axis: Axis

    def write(self, axes: Axes, places: Mapping[Name, Place]) -> None:
        self.axis.draw(axes, self.width)
        for name in filter(self.texts.__contains__, places):
            axes.text(1, places[name].middle, self.texts[name], transform=axes.get_yaxis_transform(), va="center")


class _Marks(AlongAnAxis):
    def __init__(self, title: str, points: Mapping[Name, Point], axis: Axis, has_bars: bool) -> None:
        self.title, self.rows, self.axis = title, points.keys(), axis
        self.texts = {name: _text(point) for name, point in points.items()}
        self._points, self._has_bars = points, has_bars

    def draw(self, axes: Axes, places: Mapping[Name, Place]) -> None:
        shown = [(place.middle, self._points[name]) for name, place in places.items() if name in self._points]
        spans = [(at, *point.bounds) for at, point in shown if point.bounds]
        intervals = [(at, *point.interval) for at, point in shown if point.interval]
        values = [(at, point.value) for at, point in shown if point.value is not None]
        references = [(at, mark.value) for at, point in shown if (mark := point.table.definition.reference(point.cell))]
        if spans:
            heights, lowest, highest = zip(*spans, strict=True)
            axes.hlines(heights, lowest, highest, colors=BOUNDS_STYLE["color"], linewidth=13, zorder=1)
        if values:
            heights, numbers = zip(*values, strict=True)
            if self._has_bars:
                axes.barh(heights, numbers, _ROW_HEIGHT * 0.55, color=self._bar_colour(), zorder=2)
            else:
                axes.plot(numbers, heights, zorder=4, **_DOT)
        if intervals:
            axes.hlines(*zip(*intervals, strict=True), zorder=3, **_INTERVAL)
        if references:
            heights, numbers = zip(*references, strict=True)
            axes.plot(numbers, heights, zorder=4, clip_on=False, **_REFERENCE)
        if any(point.table.definition.compares for _, point in shown):
            axes.axvline(0, color="#555555", linewidth=0.8, linestyle="--")
        self.write(axes, places)

    def _bar_colour(self) -> str:
        point = next(iter(self._points.values()))
        is_longer_worse = point.table.definition.better_of(point.table.benchmark, point.keys) < 0
        return PALETTES["worse" if is_longer_worse else "more"][-1]


def bars(tables: Sequence[Table], room: float) -> Drawing:
    """Where a group has just one cell, the last facet gives the panels. A single panel of runs is in order of value."""
    (table,), points = tables, points_of(tables)
    facets = [key for key in table.metric.keys if key in table.benchmark.facet][-1:]
    if facets and not table.definition.own_keys:
        values = in_order(table, facets[0], (point.keys[facets[0]] for point in points))
        rows = grouped(points, lambda point: point.named_without(facets))
        if len(rows) > 1 and len(values) <= _MOST_PANELS_OF_A_FACET:
            points.sort(key=lambda point: values.index(point.keys[facets[0]]))
            panels = grouped(points, lambda point: point.named_by(facets))
            return _drawing(title_of(tables), panels, rows, room, has_bars=True)
    elif not table.definition.own_keys:
        points.sort(key=lambda point: (point.value is None, point.value or 0))
    return marks(title_of(tables), points, room, has_bars=True)


def dots(tables: Sequence[Table], room: float) -> Drawing:
    return marks(title_of(tables), points_of(tables), room, has_bars=False)


def agreement(tables: Sequence[Table], room: float) -> Drawing:
    """A panel for each criterion and, where there are groups, each statistic. The raters of a group stand together."""
    points = points_of(tables)
    in_title = ["criterion", "statistic"]
    if len({point.named_without([*in_title, "rater"]) for point in points}) == 1:
        in_title = ["criterion"]
    together = grouped(points, lambda point: point.named_without([*in_title, "rater"]))
    rows = {
        (*group, *who): of_rater
        for group, members in together.items()
        for who, of_rater in grouped(members, lambda point: point.named_by(["rater"])).items()
    }
    return _drawing(title_of(tables), grouped(points, lambda point: point.named_by(in_title)), rows, room, False)


def marks(title: str, points: Sequence[Point], room: float, has_bars: bool) -> Drawing:
    """A panel for each thing that is measured. The rows are in the order of the first table's wide layout."""
    is_mixed = len({point.table.definition for point in points}) > 1
    panels = grouped(points, lambda point: point.measured or (point.table.definition.title,)[:is_mixed])
    rows = grouped(points, lambda point: point.named_without(point.table.definition.own_keys))
    if not is_mixed:
        table, names = points[0].table, list(rows)
        order = table.definition.row_order(table, [[point.position for point in row] for row in rows.values()])
        rows = {names[at]: rows[names[at]] for at in order}
    return _drawing(title, panels, rows, room, has_bars)


def axes_of(
    panels: Mapping[Name, Sequence[Point]], numbers: Callable[[Point], Sequence[float]], from_zero: bool
) -> dict[Name, Axis]:
    """Panels that share a range of colour share an axis too. That of a difference has zero in sight."""
    families: dict[Name, Name] = {}
    extents: dict[Name, list[float]] = {}
    for name, (first, *_) in panels.items():
        shading = first.table.definition.shading(first.table.benchmark, first.keys)
        families[name] = ("", shading.family) if shading else name
        extent = extents.setdefault(families[name], [0] if from_zero or first.table.definition.compares else [])
        extent += [number for point in panels[name] for number in numbers(point)]
    found = {}
    for name, (first, *_) in panels.items():
        lowest, highest = padded(extents[families[name]])
        unit = first.table.definition.unit_of(first.keys)
        found[name] = Axis(unit, (0 if from_zero else lowest, max(highest, 1) if unit == "amount" else highest))
    return found


def fit(panels: Sequence[AlongAnAxis], room: float) -> None:
    """Gives them all one width."""
    right = max(lettering.width(text, SMALL) for panel in panels for text in panel.texts.values())
    width = panel_width(len(panels), room, right + panels[0].left, 1.5, 5 if len(panels) == 1 else 3)
    for panel in panels:
        panel.width, panel.right = width, right


def _drawing(
    title: str,
    panels: Mapping[Name, Sequence[Point]],
    named: Mapping[Name, Sequence[Point]],
    room: float,
    has_bars: bool,
) -> Drawing:
    rows, axes = rows_of(named, room, _ROW_HEIGHT), axes_of(panels, lambda point: point.extent, has_bars)
    row_of = {id(point): name for name, points in named.items() for point in points}
    made = [
        _Marks(" · ".join(name), {row_of[id(point)]: point for point in points}, axes[name], has_bars)
        for name, points in panels.items()
    ]
    fit(made, room - margin_of(rows))
    legend: dict[str, Style] = {}
    for point in (point for points in panels.values() for point in points):
        if point.interval:
            legend["95% interval"] = _INTERVAL
        if point.bounds:
            legend[BOUNDS] = BOUNDS_STYLE
        if reference := point.table.definition.reference(point.cell):
            legend[reference.name] = _REFERENCE
    return Drawing(title, made, rows, legend)


def _text(point: Point) -> str:
    definition = point.table.definition
    text = definition.figure_text(point.table, point.position)
    return f" {text}, n {point.cell.n:,}" if definition.shows_counts else f" {text}"
