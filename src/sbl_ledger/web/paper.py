"""What fits on a printed page. A browser breaks a long table between pages, but shrinks or cuts a wide one.

The sizes are in points, and are those of static/print.css.
"""

from dataclasses import replace

from sbl_ledger.formats.text import width
from sbl_ledger.web.heatmap import Heatmap, Line, Square

PAGE_WIDTH = 710
"""Of Letter in landscape, within the margins. A4 is wider."""
FIGURE_INCHES = (9.8, 7.0)
"""As wide as Letter has room for, and as tall as A4 has."""
_CHARACTER = 5.3
"""A bold digit of DejaVu Sans, the widest of the usual fonts, at 7.5 points."""
_PADDING = 7
_LONGEST_NAME = 30
_LONGEST_WORD = 14
"""In characters. A row's name or a word of a title that is longer may be broken."""
_ROOM_FOR_NAMES = PAGE_WIDTH / 2


def in_page_widths(whole: Heatmap) -> list[Heatmap]:
    """Its columns in as few parts as fit, of about one width. Each part repeats the names of the rows."""
    by_column = [_by_column(whole, line) for line in whole.rows]
    widths = [
        _column_width(title, whole.parts[at], [columns[at] for columns in by_column])
        for at, title in enumerate(whole.grid.titles)
    ]
    last = _last_with_cells(by_column)
    widths[last:] = [sum(widths[last:])]  # intervals and counts stay beside the cells that they follow
    room = PAGE_WIDTH - min(_names_width(whole), _ROOM_FOR_NAMES)
    fewest = len(_filled(widths, room))
    while room > _CHARACTER and len(_filled(widths, room - _CHARACTER)) == fewest:
        room -= _CHARACTER
    return [_part(whole, by_column, columns) for columns in _filled(widths, room)]


def _by_column(whole: Heatmap, line: Line) -> list[list[Square]]:
    """The criteria that share a column stay together."""
    squares, columns = iter(line.squares), []
    for criteria in whole.parts:
        column = [next(squares)]
        while sum(square.span for square in column) < len(criteria):
            column.append(next(squares))
        columns.append(column)
    return columns


def _last_with_cells(by_column: list[list[list[Square]]]) -> int:
    columns = (each for row in by_column for each in enumerate(row))
    return max((at for at, squares in columns if squares[0].entry.position is not None), default=0)


def _column_width(title: str, criteria: list[str], rows: list[list[Square]]) -> float:
    """Numbers are never broken. A title is, and so is a remark that spans several criteria."""
    longest = [0] * max(len(criteria), 1)
    for squares in rows:
        if len(squares) == len(longest):
            longest = [max(most, width(each.entry.text)) for most, each in zip(longest, squares, strict=True)]
    word = min(max(map(width, title.split()), default=0), _LONGEST_WORD)
    return max(sum(map(_points, longest)), _points(word))


def _names_width(whole: Heatmap) -> float:
    names = zip(whole.grid.stubs, *(line.names for line in whole.rows), strict=True)
    return sum(_points(min(max(map(width, column)), _LONGEST_NAME)) for column in names)


def _points(characters: int) -> float:
    return characters * _CHARACTER + _PADDING


def _filled(widths: list[float], room: float) -> list[slice]:
    """The columns of each part, if each takes as many as it has room for, and at least one."""
    parts, start, used = [], 0, 0.0
    for at, points in enumerate(widths):
        if at > start and used + points > room:
            parts.append(slice(start, at))
            start, used = at, 0.0
        used += points
    return [*parts, slice(start, None)]


def _part(whole: Heatmap, by_column: list[list[list[Square]]], columns: slice) -> Heatmap:
    rows = []
    for line, its_columns in zip(whole.rows, by_column, strict=True):
        squares = [square for column in its_columns[columns] for square in column]
        if any(line.names) or any(square.entry.text for square in squares):
            rows.append(line._replace(squares=squares))
    grid = replace(whole.grid, titles=whole.grid.titles[columns])
    return replace(whole, grid=grid, parts=whole.parts[columns], rows=rows)
