"""Curves over turns, and over the models' sizes, with their 95% intervals and their bounds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import nan

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from sbl_ledger.tables.render.numbers import UNDEFINED
from sbl_ledger.tables.render.plots.points import BOUNDS, Name, Point, grouped, label, padded, points_of, title_of
from sbl_ledger.tables.render.plots.rows import BLUE, STEPS, marks
from sbl_ledger.tables.render.plots.sheet import Drawing, Panel, Place, Style, panel_width
from sbl_ledger.tables.table import Table

_COLOURS = (BLUE, "#009e73", "#cc79a7", "#000000", "#56b4e9", "#332288", "#888888")
"""They stay apart for colour-blind readers. None is orange, which would mean worse."""
_MARKERS = "os^Dv<>PX*"
_BOUNDS_STYLE: Style = {"color": "#888888", "linewidth": 6, "alpha": 0.3, "solid_capstyle": "butt"}
_SIZE = re.compile(r"(?:([0-9]{1,3})\s*[x×])?\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*([kmbt]?)", re.IGNORECASE)
_BILLIONS = {"k": 1e-6, "m": 1e-3, "b": 1, "": 1, "t": 1e3}
_FEW = 10

_Curve = tuple[Style, Sequence[Point]]


class _Curves(Panel):
    left, right, below = 0.42, 0.05, 0.4

    def __init__(self, title: str, curves: Sequence[_Curve], ends: tuple[float, float], width: float) -> None:
        self.title, self.width, self._curves, self._ends = title, width, curves, ends

    def _finish(self, axes: Axes, across: str) -> None:
        axes.set(ylim=self._ends, xlabel=across)
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=STEPS))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.4g}"))
        axes.grid(axis="y")


class _ByTurn(_Curves):
    height = 1.2
    last_turn = 1

    def draw(self, axes: Axes, places: Mapping[Name, Place]) -> None:
        for style, points in self._curves:
            x = [int(point.keys["turn"]) for point in points]
            y = [nan if point.value is None else point.value for point in points]
            axes.plot(x, y, **style)
            lows, highs = zip(*(point.interval or (nan, nan) for point in points), strict=True)
            if len(points) > 1:
                axes.fill_between(x, lows, highs, color=style["color"], alpha=0.12, linewidth=0)
            else:
                axes.vlines(x, lows, highs, colors=style["color"], linewidth=1)
            _draw_bounds(axes, x, points, style)
        if all(point.value is None for _, points in self._curves for point in points):
            axes.text(0.5, 0.5, UNDEFINED, transform=axes.transAxes, ha="center", va="center")
        axes.set_xlim(0.7, self.last_turn + 0.3)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=STEPS, integer=True, min_n_ticks=1))
        self._finish(axes, "turn")


class _BySize(_Curves):
    height = 3
    sizes: Sequence[float] = ()

    def draw(self, axes: Axes, places: Mapping[Name, Place]) -> None:
        for style, points in self._curves:
            x = [_billions(point) for point in points]
            axes.plot(x, [point.value or 0 for point in points], **style)
            lows, highs = zip(*(point.interval or (nan, nan) for point in points), strict=True)
            axes.vlines(x, lows, highs, colors=style["color"], linewidth=1)
            _draw_bounds(axes, x, points, style)
        smallest, largest = self.sizes[0] / 1.3, self.sizes[-1] * 1.3
        apart, ticks = (largest / smallest) ** (0.35 / self.width), [self.sizes[0]]
        for size in self.sizes:
            if size > apart * ticks[-1]:
                ticks.append(size)
        axes.set(xscale="log", xlim=(smallest, largest))
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        self._finish(axes, "billions of parameters")


def turns(tables: Sequence[Table], room: float) -> Drawing:
    """A panel for each run and group, and in it a curve for each criterion."""
    points = points_of(tables)
    styles = {name: _style(at, 3) for at, name in enumerate(grouped(points, lambda point: point.keys["criterion"]))}
    in_sight: list[float] = []
    for point in points:
        if point.value is not None:
            # Few dialogues are long, and their wide bands would flatten everything else.
            in_sight += point.extent if point.cell.n >= _FEW else [point.value, *(point.bounds or ())]
    groups, panels = grouped(points, lambda point: point.named_without(["turn", "criterion"])), []
    width = panel_width(len(groups), room, _Curves.left + _Curves.right, 1.35, 5 if len(groups) == 1 else 2.6)
    for name, members in groups.items():
        curves = [(styles[key], curve) for key, curve in grouped(members, lambda each: each.keys["criterion"]).items()]
        panel = _ByTurn(label(name, members), curves, padded(in_sight), width)
        panel.height = max(panel.height, width / 2)
        panel.last_turn = max(int(point.keys["turn"]) for point in points)
        panels.append(panel)
    return Drawing(f"{title_of(tables)}, with 95% intervals", panels, legend=styles | _bounds_key(points))


def sizes(tables: Sequence[Table], room: float) -> Drawing:
    """A panel for each criterion, and in it a curve for each family. A cell that has no place there gets a row."""
    parted = grouped(points_of(tables), lambda each: bool(_billions(each) and each.keys["family"] and each.cell.value))
    placed, others = sorted(parted.get(True, []), key=_billions), parted.get(False, [])
    title = f"{title_of(tables)}, with 95% intervals"

    def family_of(point: Point) -> Name:
        return point.named_without(["model", "size", "criterion"])

    families = dict(sorted(grouped(placed, family_of).items()))
    styles = {name: _style(at, 5) for at, name in enumerate(families)}
    criteria, panels = grouped(placed, lambda point: point.keys["criterion"]), []
    ends = padded([number for point in placed for number in point.extent])
    for criterion, members in criteria.items():
        width = panel_width(len(criteria), room, _Curves.left + _Curves.right, 2.2, 5 if len(criteria) == 1 else 3.4)
        curves = [(styles[name], curve) for name, curve in grouped(members, family_of).items()]
        panel = _BySize(criterion, curves, ends, width)
        panel.sizes = [_billions(point) for point in placed]
        panels.append(panel)
    legend = {label(name, points): styles[name] for name, points in families.items()} | _bounds_key(placed)
    if not others:
        return Drawing(title, panels, legend=legend)
    rest = marks(title, others, room, has_bars=False)
    remark = "A run is in a row of its own if it lacks a value, a family, or a size such as 7B."
    return replace(rest, panels=[*panels, *rest.panels], legend={**legend, **rest.legend}, remarks=[remark])


def _bounds_key(points: Sequence[Point]) -> dict[str, Style]:
    return {BOUNDS: _BOUNDS_STYLE} if any(point.bounds and point.cell.value for point in points) else {}


def _draw_bounds(axes: Axes, places: Sequence[float], points: Sequence[Point], style: Style) -> None:
    """A pale bar behind each point that lacks dialogues."""
    spans = [(x, *point.bounds) for x, point in zip(places, points, strict=True) if point.bounds and point.cell.value]
    if spans:
        x, lowest, highest = zip(*spans, strict=True)
        axes.vlines(x, lowest, highest, colors=style["color"], linewidth=6, alpha=0.3)


def _billions(point: Point) -> float:
    """Of parameters, from a size such as 7B or 8x7B. 0 for any other."""
    match = _SIZE.fullmatch(point.keys["size"])
    if match is None:
        return 0
    experts, amount, unit = match.groups()
    return (int(experts or 0) or 1) * float(amount) * _BILLIONS[unit.lower()]


def _style(position: int, marker_size: float) -> Style:
    colour, marker = _COLOURS[position % len(_COLOURS)], _MARKERS[position % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": marker_size, "linewidth": 1.2}
