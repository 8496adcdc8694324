"""Heat maps. Every cell shows its number, in the colour that it has in the viewer's table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from sbl_ledger.errors import BadInput
from sbl_ledger.tables.definition import SIDE_KEYS
from sbl_ledger.tables.render import colours
from sbl_ledger.tables.render.layout import NONE, in_order
from sbl_ledger.tables.render.plots import lettering
from sbl_ledger.tables.render.plots.lettering import SMALL, SMALLEST
from sbl_ledger.tables.render.plots.points import Name, Point, grouped, points_of, title_of
from sbl_ledger.tables.render.plots.rows import dots
from sbl_ledger.tables.render.plots.sheet import GAP, Drawing, Panel, Place, evenly, margin_of, rows_of
from sbl_ledger.tables.table import Table

_NO_VALUE = "#eeeeee"
_PADDING = 0.08
_ROW_HEIGHT, _HEIGHT_WITH_BOUNDS = 0.23, 0.34
_NARROWEST, _WIDEST_WORD = 0.48, 1.4
_LINES_OF_A_HEADING = 3


class _Square(NamedTuple):
    text: str
    bounds: str
    colour: str


class _Column(NamedTuple):
    heading: str
    width: float
    squares: Mapping[Name, _Square]


class _Map(Panel):
    def __init__(self, title: str, columns: Sequence[_Column]) -> None:
        self.title, self._columns = title, columns
        self.rows = {row for column in columns for row in column.squares}
        self.width = sum(column.width for column in columns)
        self.above = max(lettering.height(column.heading, SMALL) for column in columns) + 0.04

    def draw(self, axes: Axes, places: Mapping[Name, Place]) -> None:
        outlines, fills, left = [], [], 0.0
        for column in self._columns:
            middle, right = left + column.width / 2, left + column.width
            axes.text(middle, -0.04, column.heading, ha="center", va="bottom")
            for row in filter(column.squares.__contains__, places):
                square, place = column.squares[row], places[row]
                top, bottom = place.middle - place.height / 2, place.middle + place.height / 2
                outlines.append([(left, top), (right, top), (right, bottom), (left, bottom)])
                fills.append(square.colour)
                lift = 0.07 if square.bounds else 0
                axes.text(middle, place.middle - lift, square.text, ha="center", va="center")
                if square.bounds:
                    axes.text(middle, place.middle + lift, square.bounds, ha="center", va="center", fontsize=SMALLEST)
            left = right
        axes.add_collection(PolyCollection(outlines, facecolors=fills, edgecolors="white"), autolim=False)
        axes.set_xlim(0, self.width)
        axes.set_axis_off()


def heat(tables: Sequence[Table], room: float, implied: Sequence[str] = ()) -> Drawing:
    """`implied` are keys that have one value, which the title gives. Where nothing would run across, it draws dots."""
    if not all(map(_across, tables)):
        return dots(tables, room)
    of_tables = [(table, points_of([table]), colours.shades(table)) for table in tables]

    def row_of(point: Point) -> Name:
        return point.named_without([_across(point.table), *_panel_keys(point.table), *implied])

    everything = [point for _, points, _ in of_tables for point in points]
    has_bounds = any(map(_bounds, everything))
    named = grouped(everything, row_of)
    rows = rows_of(named, room, _ROW_HEIGHT)
    for name, row in rows.items():
        if any(map(_bounds, named[name])):
            rows[name] = row._replace(height=max(row.height, _HEIGHT_WITH_BOUNDS))
    for_columns, panels = room - margin_of(rows) - GAP, []
    for table, points, shades in of_tables:
        across = _across(table)
        for name, members in grouped(points, lambda point: point.named_by(_panel_keys(point.table))).items():
            squares: dict[str, dict[Name, _Square]] = {}
            for point in members:
                squares.setdefault(point.keys[across], {})[row_of(point)] = _square(point, shades.get(point.position))
            columns = [_column(value, squares[value]) for value in in_order(table, across, squares)]
            title = " · ".join(name) or (table.definition.title if len(tables) > 1 else "")
            panels += [_Map(title, some) for some in evenly(columns, lambda column: column.width, for_columns)]
    remarks = [colours.legend(shade for _, _, shades in of_tables for shade in shades.values())]
    if has_bounds:
        remarks.append("Under a number: its bounds, given the missing dialogues.")
    return Drawing(title_of(tables), panels, rows, remarks=remarks)


def profile(tables: Sequence[Table], room: float) -> Drawing:
    (table,) = tables
    for key in SIDE_KEYS:
        values = list(dict.fromkeys(each.keys[key] for each in table.cells() if key in each.keys))
        if len(values) > 1:
            raise BadInput(f"a profile is of one {key}.", f"Add --where {key}={'|'.join(values[:6])}")
    model, drawing = next(table.cells()).keys["model"], heat(tables, room, SIDE_KEYS)
    return replace(drawing, title=f"{model}: {drawing.title[0].lower()}{drawing.title[1:]}")


def _facets(table: Table) -> list[str]:
    return [key for key in table.metric.keys if key in table.benchmark.facet]


def _across(table: Table) -> str:
    """The key of the columns: the table's own, such as the level, or else its last facet. Blank if it has neither."""
    own = [key for key in table.definition.own_keys if key != "criterion"]
    return (own or _facets(table) or [""])[-1]


def _panel_keys(table: Table) -> list[str]:
    """Beside the criterion, the first facet gives panels where no facet gives the columns."""
    facets = _facets(table)
    return ["criterion"] if _across(table) in facets else ["criterion", *facets[:1]]


def _bounds(point: Point) -> str:
    """Nothing for a cell without a value, whose bounds are the whole scale."""
    return "" if point.value is None else point.table.printed_bounds(point.position).replace("% to", " to")


def _square(point: Point, shade: colours.Shade | None) -> _Square:
    colour = colours.PALETTES[shade.means][shade.depth] if shade else _NO_VALUE
    return _Square(point.table.printed(point.keys, point.cell.value), _bounds(point), colour)


def _column(value: str, squares: Mapping[Name, _Square]) -> _Column:
    """It is as wide as its numbers, and as the longest word of its heading."""
    words = lettering.wrapped(value or NONE, SMALL, _WIDEST_WORD)
    widths = [_NARROWEST, *(lettering.width(word, SMALL) for word in words.split())]
    if words.count("\n") >= _LINES_OF_A_HEADING:
        widths.append(_WIDEST_WORD)
    for square in squares.values():
        widths += [lettering.width(square.text, SMALL), lettering.width(square.bounds, SMALLEST)]
    return _Column(lettering.wrapped(value or NONE, SMALL, max(widths)), max(widths) + _PADDING, squares)
