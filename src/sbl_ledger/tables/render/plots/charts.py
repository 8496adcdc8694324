"""Bars, lines and dots, each with its 95% interval, and the bounds that missing dialogues allow."""

import re
from collections import defaultdict
from collections.abc import Sequence
from textwrap import fill
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from sbl_ledger.domain import events as ev
from sbl_ledger.errors import BadInput
from sbl_ledger.tables.render.numbers import UNDEFINED
from sbl_ledger.tables.render.plots.canvas import COLOURS, MARKERS, label, marked, panels
from sbl_ledger.tables.stats.means import number
from sbl_ledger.tables.table import Table

_SIZE = re.compile(r"(?:([0-9]{1,3})\s*[x×])?\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*([kmbt]?)", re.IGNORECASE)
_FEW = 10
_BOUNDS = "bounds, given the missing dialogues"
_BILLIONS = {"k": 1e-6, "m": 1e-3, "b": 1, "": 1, "t": 1e3}


class _Point(NamedTuple):
    value: float
    low: float
    high: float
    bounds: tuple[float, float] | None = None


class _Plotted(NamedTuple):
    keys: dict[str, str]
    cell: ev.Cell
    point: _Point | None
    """None for a cell without a value."""
    position: int


_Curves = dict[str, dict[str, list[tuple[float, _Point]]]]
"""By panel and by curve: each point, after its place along the x axis."""


def bars(canvas: Figure, tables: Sequence[Table]) -> str:
    (table,) = tables
    plotted = sorted(_plotted(table), key=lambda each: each.point.value if each.point else float("inf"))
    (axes,) = panels(canvas, 1, 1, (6.5, 0.27 * len(plotted) + 0.7))
    for at, (keys, cell, point, position) in enumerate(plotted):
        if bounds := table.bounds(position):
            at_least, at_most = map(float, bounds)
            axes.barh(at, at_most - at_least, 0.9, at_least, color="#f5c9a8", label=_BOUNDS)
        if point:
            axes.barh(at, point.value, 0.55, color=COLOURS[0])
            axes.errorbar(point.value, at, xerr=_reach([point]), fmt="none", color="k", capsize=2, label="95% interval")
        if reference := table.definition.reference(cell):
            axes.plot(reference.value, at, "Dk", mfc="w", markersize=5, clip_on=False, zorder=3, label=reference.name)
        shown = f" {table.printed(keys, cell.value)}, n {cell.n:,}"
        axes.annotate(shown, (1, at), xycoords=("axes fraction", "data"), va="center", annotation_clip=False)
    axes.set_yticks(
        range(len(plotted)), [marked(label(each.keys), bool(table.codes(each.position))) for each in plotted]
    )
    axes.set(ylim=(len(plotted) - 0.4, -0.6), xlim=(0, min(1.0, axes.get_xlim()[1] * 1.02)))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
    _legend(canvas, [axes])
    return table.definition.title


def turns(canvas: Figure, tables: Sequence[Table]) -> str:
    (table,) = tables
    curves: _Curves = defaultdict(lambda: defaultdict(list))
    in_sight: list[float] = []
    warned = set()
    for keys, cell, point, at in _plotted(table):
        name = label(keys, "turn", "criterion")
        curve = curves[name][keys["criterion"]]
        if table.codes(at):
            warned.add(name)
        if point:
            curve.append((int(keys["turn"]), point))
            # Few dialogues are long, and their wide bands would flatten everything else.
            in_sight += [point.low, point.high] if cell.n >= _FEW else [point.value]
            in_sight += point.bounds or ()
    grid = panels(canvas, len(curves), 5 if len(curves) > 9 else 3, (2.2, 2.0), sharex=True, sharey=True)
    for axes, (name, criteria) in zip(grid, curves.items(), strict=True):
        for position, (criterion, curve) in enumerate(criteria.items()):
            x, points, style = [turn for turn, _ in curve], [point for _, point in curve], _style(position)
            axes.plot(x, [point.value for point in points], label=criterion, markersize=3, linewidth=1.2, **style)
            lows, highs = [point.low for point in points], [point.high for point in points]
            axes.fill_between(x, lows, highs, color=style["color"], alpha=0.12, linewidth=0)
            _draw_bounds(axes, curve, style["color"])
        axes.set_title(fill(marked(name, name in warned), 26, break_on_hyphens=False), fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(axis="y")
    grid[0].set_ylim(min(in_sight) - 0.2, max(in_sight) + 0.2)
    _legend(canvas, grid)
    return f"{table.definition.title}, with 95% intervals"


def sizes(canvas: Figure, tables: Sequence[Table]) -> str:
    (table,) = tables
    curves: _Curves = defaultdict(lambda: defaultdict(list))
    lacking, warned = set(), set()
    for keys, _, point, at in _plotted(table):
        billions = _billions(keys["size"])
        if not (billions and keys["family"]):
            lacking.add(keys["model"])
        elif point:
            family = label(keys, "model", "size", "criterion")
            curves[keys["criterion"]][family].append((billions, point))
            if table.codes(at):
                warned.add(family)
    if not curves:
        raise BadInput("no scored run has a family, and a size such as 7B.", "Give --family and --size when it starts.")
    families = list(dict.fromkeys(name for each in curves.values() for name in each))
    ticks = sorted({size for each in curves.values() for curve in each.values() for size, _ in curve})
    apart = [tick for at, tick in enumerate(ticks) if not at or tick > 1.4 * ticks[at - 1]]
    grid = panels(canvas, len(curves), 3, (3.4, 4.0), sharey=True)
    for axes, (criterion, each) in zip(grid, curves.items(), strict=True):
        for family, curve in each.items():
            curve.sort(key=lambda entry: entry[0])
            x, points, style = (
                [size for size, _ in curve],
                [point for _, point in curve],
                _style(families.index(family)),
            )
            y = [point.value for point in points]
            axes.errorbar(
                x, y, _reach(points), label=marked(family, family in warned), capsize=2, markersize=5, **style
            )
            _draw_bounds(axes, curve, style["color"])
        axes.set(title=criterion, xscale="log", xlabel="billions of parameters")
        axes.set_xticks(apart, [f"{tick:g}" for tick in apart])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.grid(axis="y")
    _legend(canvas, grid)
    left_out = f"; {len(lacking)} without a family and a size left out" if lacking else ""
    return f"{table.definition.title} by family and size, with 95% intervals{left_out}"


def agreement(canvas: Figure, tables: Sequence[Table]) -> str:
    dots: dict[str, dict[str, dict[str, _Point | None]]] = defaultdict(lambda: defaultdict(dict))
    """By panel, by who is compared, and by group."""
    warned = set()
    for table in tables:
        for keys, _, point, position in _plotted(table):
            panel, group = f"{keys['criterion']}: {keys['statistic']}", label(keys, "rater", "criterion", "statistic")
            who = f"{label({'': keys['rater']})} with the consensus" if "rater" in keys else "people with each other"
            dots[panel][who][group] = point
            if table.codes(position):
                warned.add(who)
    groups = list(dict.fromkeys(name for each in dots.values() for points in each.values() for name in points))
    series = list(dict.fromkeys(who for each in dots.values() for who in each))
    grid = panels(canvas, len(dots), 3, (3.2, 0.17 * len(groups) * (len(series) + 1) + 0.9), sharex=True, sharey=True)
    for axes, (title, each) in zip(grid, dots.items(), strict=True):
        for who, points in each.items():
            offset = (series.index(who) - (len(series) - 1) / 2) * 0.7 / len(series)
            for name, point in points.items():
                at, style = groups.index(name) + offset, _style(series.index(who))
                if point is None:
                    axes.annotate(UNDEFINED, (0.02, at), xycoords=("axes fraction", "data"), color=style["color"])
                else:
                    shown = marked(who, who in warned)
                    axes.errorbar(point.value, at, xerr=_reach([point]), label=shown, capsize=2, markersize=4, **style)
        axes.set(title=title, ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(range(len(groups)), [name or "all" for name in groups])
        axes.grid(axis="x")
    _legend(canvas, grid)
    return "Agreement, with 95% intervals"


def _plotted(table: Table) -> list[_Plotted]:
    plotted = []
    for position, keys, cell in table.cells():
        value, interval = number(cell.value), table.interval(position)
        point = None
        if value is not None and interval is not None:
            bounds = table.bounds(position)
            ends = None if bounds is None else (float(bounds.at_least), float(bounds.at_most))
            point = _Point(value, interval.low, interval.high, ends)
        plotted.append(_Plotted(keys, cell, point, position))
    return plotted


def _draw_bounds(axes: Axes, curve: Sequence[tuple[float, _Point]], colour: str) -> None:
    """A pale bar behind each point that lacks dialogues."""
    spans = [(x, *point.bounds) for x, point in curve if point.bounds]
    if spans:
        places, lower, upper = zip(*spans, strict=True)
        axes.vlines(places, lower, upper, colors=colour, linewidth=6, alpha=0.3, label=_BOUNDS)


def _billions(size: str) -> float | None:
    """Of parameters, from a size such as 7B or 8x7B."""
    match = _SIZE.fullmatch(size)
    if match is None:
        return None
    experts, amount, unit = match.groups()
    return (int(experts or 0) or 1) * float(amount) * _BILLIONS[unit.lower()]


def _reach(points: Sequence[_Point]) -> list[list[float]]:
    """How far each interval reaches down, and how far up."""
    return [[abs(point.low - point.value) for point in points], [abs(point.high - point.value) for point in points]]


def _style(position: int) -> dict[str, Any]:
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def _legend(canvas: Figure, grid: Sequence[Axes]) -> None:
    handles = {name: handle for axes in grid for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    if len(grid) == 1:
        grid[0].legend(handles.values(), handles, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderpad=0)
    else:
        canvas.set_figwidth(canvas.get_figwidth() + 0.07 * max(map(len, handles), default=0))
        canvas.legend(handles.values(), handles, loc="outside right center")
