"""What all figures share: the fonts, the title, the legend, the footer with the metrics' ids, and the file."""

import io
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sbl_ledger.errors import BadInput
from sbl_ledger.formats.text import printable
from sbl_ledger.reporting import Reporter
from sbl_ledger.tables.definition import Chart
from sbl_ledger.tables.render import layout
from sbl_ledger.tables.render.footnotes import SIGN, warning_notes
from sbl_ledger.tables.render.plots import curves, lettering, maps, rows, spread
from sbl_ledger.tables.render.plots.lettering import SMALL, TITLE, USUAL
from sbl_ledger.tables.render.plots.sheet import GAP, Band, Drawing, Style, bands_of, packed, pages_of
from sbl_ledger.tables.table import Table

MOST_CELLS, MOST_PANELS, MOST_INCHES = 5000, 150, 120
"""Past these a figure shows only how its cells spread."""
_NARROWEST, _WIDEST = 7.0, 13.5
_EDGE = 0.1
_SAMPLE = 0.36
"""The room for a key's line in the legend."""
_CHARTS: dict[Chart, Callable[[Sequence[Table], float], Drawing]] = {
    "bars": rows.bars,
    "dots": rows.dots,
    "agreement": rows.agreement,
    "heat": maps.heat,
    "profile": maps.profile,
    "turns": curves.turns,
    "sizes": curves.sizes,
}
_CHINESE = ("Noto Sans CJK", "Noto Sans SC", "Source Han Sans", "PingFang", "Microsoft YaHei", "SimHei", "WenQuanYi")
_STYLE: dict[Any, Any] = {
    "font.size": SMALL,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "text.parse_math": False,  # a name with a $ stays text
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sbl-ledger",
    "savefig.dpi": 150,
}
_LOCK = threading.Lock()
"""Matplotlib's settings are global."""


class _Key(NamedTuple):
    """An entry of the legend."""

    text: str
    style: Style

    @property
    def width(self) -> float:
        return _SAMPLE + lettering.width(self.text, SMALL) + GAP


@dataclass(frozen=True)
class _Sheet:
    """One file's contents, from top to bottom. Its texts are wrapped to its width."""

    width: float
    title: str
    subtitle: str
    legend: Sequence[Sequence[_Key]]
    bands: Sequence[Band]
    notes: Sequence[str]
    """Line by line."""
    source: str

    @property
    def footer(self) -> str:
        return "\n".join([*self.notes, self.source])

    @property
    def height(self) -> float:
        head = lettering.height(self.title, TITLE) + lettering.height(self.subtitle, USUAL)
        head += sum(map(_line_height, self.legend))
        return 2 * _EDGE + head + GAP + sum(band.height for band in self.bands) + lettering.height(self.footer, SMALL)


def whole(chart: Chart, tables: Sequence[Table], origin: str, form: str, reporter: Reporter) -> bytes:
    drawing, bands = _arranged(chart, tables, _WIDEST - 2 * _EDGE)
    width = max(_NARROWEST, *(band.width + 2 * _EDGE for band in bands))
    data, lacks_letters = _written(replace(_sheet(drawing, tables, origin, width), bands=bands), form)
    if lacks_letters and form != "svg":
        reporter.note("No font here has some of the figure's characters. Install Noto Sans CJK, or write SVG.")
    return data


def in_parts(chart: Chart, tables: Sequence[Table], origin: str, width: float, height: float) -> list[bytes]:
    """Notes that would take most of each part follow in parts of their own."""
    drawing, bands = _arranged(chart, tables, width - 2 * _EDGE)

    def numbered(sheet: _Sheet, number: int, count: int) -> _Sheet:
        title = f"{drawing.title} (part {number} of {count})" if count > 1 else drawing.title
        return replace(sheet, title=lettering.wrapped(title, TITLE, width - 2 * _EDGE))

    blank, afterwards = numbered(_sheet(drawing, tables, origin, width), 999, 999), []
    if blank.notes and blank.height > height / 2:
        bare = replace(blank, legend=[], notes=[])
        for notes in packed(blank.notes, lambda line: lettering.height(line, SMALL), height - bare.height):
            afterwards.append(replace(bare, notes=notes))
        blank = replace(blank, notes=[f"The warnings ({SIGN}) and notes follow the last panel."])
    sheets = [replace(blank, bands=page) for page in pages_of(bands, height - blank.height)] + afterwards
    return [_written(numbered(sheet, at, len(sheets)), "svg")[0] for at, sheet in enumerate(sheets, start=1)]


def _arranged(chart: Chart, tables: Sequence[Table], room: float) -> tuple[Drawing, list[Band]]:
    cells = sum(1 for table in tables for _ in table.cells())
    for draw in (_CHARTS[chart], spread.spread) if cells <= MOST_CELLS else (spread.spread,):
        drawing = draw(tables, room)
        bands = bands_of(drawing, room)
        if len(drawing.panels) <= MOST_PANELS and sum(band.height for band in bands) <= MOST_INCHES:
            return drawing, bands
    raise BadInput("the figure would have too many runs or panels to read.", "Narrow it with --where.")


def _sheet(drawing: Drawing, tables: Sequence[Table], origin: str, width: float) -> _Sheet:
    """Without its bands."""
    room = width - 2 * _EDGE
    question = "; ".join(dict.fromkeys(map(layout.describe_question, tables)))
    subtitle = [lettering.wrapped(line, USUAL, room) for line in (question, " ".join(drawing.remarks))]
    for_words = room - _SAMPLE - GAP
    keys = [_Key(lettering.wrapped(text, SMALL, for_words), style) for text, style in drawing.legend.items()]
    notes = dict.fromkeys(note for table in tables for note in layout.notes(table))
    footer = [lettering.wrapped(note, SMALL, room) for note in (*warning_notes(tables, f"{SIGN} Warning"), *notes)]
    ids = [f"{table.metric.table} {table.event or 'not recorded'}" for table in tables]
    source = f"Metric: {', '.join(ids)}. From the first {tables[0].metric.size:,} events of {origin}."
    return _Sheet(
        width=width,
        title=lettering.wrapped(drawing.title, TITLE, room),
        subtitle="\n".join(filter(None, subtitle)),
        legend=packed(keys, lambda key: key.width, room),
        bands=[],
        notes=[line for note in footer for line in note.split("\n")],
        source=lettering.wrapped(source, SMALL, room),
    )


def _line_height(keys: Sequence[_Key]) -> float:
    return max(lettering.height(key.text, SMALL) for key in keys) + 0.06


def _written(sheet: _Sheet, form: str) -> tuple[bytes, bool]:
    """The file, and whether the fonts here lack some of its characters."""
    installed = sorted({font.name for font in font_manager.fontManager.ttflist if font.name.startswith(_CHINESE)})
    families = [lettering.FONT, *installed[:1], "sans-serif"]
    title, source = (printable(text).replace("\n", " ") for text in (sheet.title, sheet.source))
    metadata: Mapping[str, Mapping[str, Any]] = {
        "svg": {"Description": source, "Date": None, "Creator": None},
        "png": {"Description": source},
        "pdf": {"Subject": source, "CreationDate": None},
    }
    file = io.BytesIO()
    with _LOCK, matplotlib.rc_context(_STYLE | {"font.family": families}), warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        _Pen(sheet).figure.savefig(file, format=form, metadata={"Title": title, **metadata[form]})
    return file.getvalue(), any("missing from font" in str(warning.message) for warning in said)


class _Pen:
    """Draws a sheet from the top down."""

    def __init__(self, sheet: _Sheet) -> None:
        self._width, self._height = sheet.width, sheet.height
        self.figure = Figure(figsize=(self._width, self._height))
        self._top = _EDGE
        self._paragraph(sheet.title, TITLE)
        self._paragraph(sheet.subtitle, USUAL, color="#444444")
        for keys in sheet.legend:
            self._keys(keys)
        self._top += GAP
        for band in sheet.bands:
            self._band(band)
        self._paragraph(sheet.footer, SMALL, color="#555555")

    def _at(self, left: float, top: float) -> tuple[float, float]:
        return left / self._width, 1 - top / self._height

    def _write(self, text: str, left: float, top: float, **style: Any) -> None:
        self.figure.text(*self._at(left, top), text, linespacing=lettering.SPACING, **style)

    def _paragraph(self, text: str, points: float, **style: Any) -> None:
        self._write(text, _EDGE, self._top, va="top", fontsize=points, **style)
        self._top += lettering.height(text, points)

    def _keys(self, keys: Sequence[_Key]) -> None:
        left, middle = _EDGE, self._top + 0.04 + _line_height(keys) / 2
        for key in keys:
            x, y = zip(*(self._at(left + step, middle) for step in (0, 0.14, 0.28)), strict=True)
            self.figure.add_artist(Line2D(x, y, markevery=[1], **key.style))
            self._write(key.text, left + _SAMPLE, middle, va="center")
            left += key.width
        self._top += _line_height(keys)

    def _band(self, band: Band) -> None:
        top, places, left = self._top + band.above, band.places(), _EDGE + band.margin
        for name, row in band.rows.items():
            self._write(row.text, left - 0.06, top + places[name].middle, ha="right", va="center")
        for panel in band.panels:
            self._write(panel.heading, left + panel.left, self._top + band.heading_height - 0.03, fontsize=USUAL)
            corner = self._at(left + panel.left, top + band.axes_height)
            axes = self.figure.add_axes((*corner, panel.width / self._width, band.axes_height / self._height))
            panel.draw(axes, places)
            if places:
                axes.set_ylim(band.axes_height, 0)
            left += panel.outer_width
        self._top += band.height
