"""Figures. Each is drawn from tables, and carries their ids. The catalogue declares them: at least one for each table.

points    the cells as a figure sees them
rows, maps, curves, spread    the charts, each of which makes panels of the points
sheet     where panels stand, and how they are split over pages
canvas    the title, the legend, the footer and the file
"""

from collections.abc import Callable, Sequence

from sbl_ledger.domain.names import choose
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.reporting import Reporter
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask, usable_tables
from sbl_ledger.tables.definition import Plot
from sbl_ledger.tables.question import Options, Question
from sbl_ledger.tables.table import Table


def find(name: str) -> Plot:
    return catalogue.PLOTS[choose(name, catalogue.PLOTS, "plot")]


def tables_for(plot: Plot, log: Log, size: int, options: Options, make: Callable[[Question], Table]) -> list[Table]:
    """A second table is left out where the benchmark or the question has nothing for it."""
    state = log.state(size)
    usable = usable_tables(state.benchmark, options.get("threshold"))
    asked: list[Table] = []
    for name, its_options in plot.tables(state, options).items():
        if not asked or name in usable:
            asked.append(make(ask(log, name, size, **its_options)))
    tables = [table for table in asked if table.has_cells]
    if not tables:
        first = asked[0].definition.name
        raise BadInput(f"there is nothing to plot: the table {first} is empty.", "`table coverage` may tell why.")
    return tables


def render(plot: Plot, tables: Sequence[Table], origin: str, form: str, reporter: Reporter) -> bytes:
    """One file, as tall as the figure needs."""
    from sbl_ledger.tables.render.plots import canvas

    return canvas.whole(plot.chart, tables, origin, form, reporter)


def render_parts(plot: Plot, tables: Sequence[Table], origin: str, width: float, height: float) -> list[bytes]:
    """As SVGs that are `width` inches wide and at most `height` tall. At that size no text is under 7.5 points.

    Each part has the title, the legend, the scales and the footer of the whole.
    """
    from sbl_ledger.tables.render.plots import canvas

    return canvas.in_parts(plot.chart, tables, origin, width, height)
