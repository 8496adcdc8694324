"""A cell: its arithmetic, its Cypher, the spread of its scores, and its dialogues a page at a time."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flask import Blueprint, Response, abort, g, request
from werkzeug import Response as BaseResponse

from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.state import State
from sbl_ledger.errors import IntegrityFailure
from sbl_ledger.tables.breakdown import Breakdown, breakdown
from sbl_ledger.tables.explain import explain
from sbl_ledger.tables.recount.dialogues import Dialogue
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.stats.means import exact
from sbl_ledger.tables.table import Table
from sbl_ledger.trace.cell import COLUMNS, Trace, recorded_cell
from sbl_ledger.trace.evidence import Evidence
from sbl_ledger.web import spread
from sbl_ledger.web.address import Address, runs_left_out
from sbl_ledger.web.site import PAGE, address_of_cell, has_address_bar, is_page, lead_to, number, respond, showing, site

views = Blueprint("cells", __name__)
RECOUNTED = 200
"""A cell of up to this many dialogues is counted again from the ledger at once. A larger one, when asked."""


@dataclass(frozen=True)
class Listing:
    scores: list[Fraction]
    counted: list[Dialogue]
    lacking: list[Dialogue]
    """Those two hold a page each."""
    counted_in_all: int
    lacking_in_all: int


@views.get("/cell/<cell_id>")
def recorded(cell_id: str) -> Response | str:
    table, position = recorded_cell(site().space.log, cell_id)
    return _cell(site().warned(table), position)


@views.get("/table/<name>/cell")
def by_keys(name: str) -> BaseResponse | str:
    log, asked = site().space.log, Address.read(name, request.args)
    g.instead = asked.whole_table.url()
    table = site().table(asked.question(log))
    state = log.state(table.metric.size)
    positions = asked.positions_in(state, table)
    if len(positions) > 1:
        abort(404, f"{len(positions):,} cells have those keys, not one.")
    if not positions:
        why = " This bundle leaves out some of its runs." if runs_left_out(state, table.question) else ""
        abort(404, f"The table has no such cell.{why}")
    if has_address_bar() and asked.as_of is None:
        return lead_to(address_of_cell(table, positions[0]))
    return _cell(table, positions[0])


@views.get("/table/<name>/<int:position>")
def by_position(name: str, position: int) -> BaseResponse | str:
    """A position is another cell in a table of other runs, so a browser is led to the cell's keys."""
    table = site().table(Address.read(name, request.args).question(site().space.log))
    if position >= len(table.metric.cells):
        abort(404, "The table has no such cell.")
    return lead_to(address_of_cell(table, position)) if has_address_bar() else _cell(table, position)


def _cell(table: Table, position: int) -> Response | str:
    log, cell, key = site().space.log, table.metric.cells[position], (table.metric.model_dump_json(), position)
    address = showing(table, position)

    def trace() -> Trace:
        found = site().keep(("trace", key), lambda: Trace(log, table, position))
        if not found.matches:
            raise IntegrityFailure(f"the cell {' / '.join(cell.key)} is not what the ledger's events give.")
        return found

    if not is_page():
        return respond("cell.html", lambda: trace().as_dict(), COLUMNS, lambda: trace().rows())
    population = Population(log.state(table.metric.size), table, position)
    pages = [number(name, least=1) or 1 for name in ("page", "missing", "apart")]
    of_counted, of_lacking, of_apart = (slice((page - 1) * PAGE, page * PAGE) for page in pages)
    is_large = cell.n + cell.missing > RECOUNTED and "recount" not in request.args
    scores = site().keep(("scores", key), lambda: _scores(population, position)) if is_large else None
    if scores is None:
        traced = trace()
        given = [each.gives.score or Fraction() for each in traced.counted]
        counted, lacking = traced.counted, traced.lacking
        listing = Listing(given, counted[of_counted], lacking[of_lacking], len(counted), len(lacking))
        histograms = spread.of_dialogues(population, counted)
    else:
        traced, listing = None, _listing(population, scores, of_counted, of_lacking)
        histograms = spread.of_scores(population, listing.scores)
    page: dict[str, Any] = {
        "table": table,
        "position": position,
        "population": population,
        "row": table.row(position),
        "made_by": _made_by(population.state, table, position),
        "trace": traced,
        "retraction": log.state().retractions.get(table.event or 0),
        "total": float(sum(listing.scores)),
        "listing": listing,
        "evidence": Evidence(log, population),
        "spread": histograms,
        "queries": {call["name"]: call["query"] for call in explain(population.state, table.question)},
        "address": address,
        "lacking": runs_left_out(population.state, table.question) if cell.run is None else [],
        "of_apart": of_apart,
        "pages": pages,
        "page_size": PAGE,
    }
    return respond("cell.html", dict, COLUMNS, list, **page)


def _made_by(state: State, table: Table, position: int) -> list[Disclosure]:
    """The method of each run that the cell draws on, and of the judge whose labels it reads there."""
    sides = table.definition.sides_of(state, table, position)
    wanted = {(side.run, None) for side in sides} | {(side.run, side.rater) for side in sides}
    return [each for each in site().account().disclosures if each.method and (each.run, each.rater) in wanted]


def _scores(population: Population, position: int) -> Breakdown | None:
    with site().space.projection.current(population.table.metric.size) as engine:
        return breakdown(engine, population.state, population.table, position)


def _listing(population: Population, found: Breakdown, of_counted: slice, of_lacking: slice) -> Listing:
    """Cypher has put the dialogues in order. Only those on the page are read from the ledger, and held against it."""
    (side,), items, cell = population.sides, population.state.items, population.cell
    by_key = found.scores
    given = {index: by_key[items[index].key] for index in population.items(side) if items[index].key in by_key}
    scores = {key: score for key, score in by_key.items() if score is not None}
    # Sorting thousands of fractions is slow, and there are only a few different ones.
    places = {score: at for at, score in enumerate(sorted(set(scores.values()), reverse=population.highest_first))}
    counted = [index for index, score in given.items() if score is not None]
    counted.sort(key=lambda index: found.levels.get(items[index].key, 0))  # breaks ties as a trace does
    counted.sort(key=lambda index: places[scores[items[index].key]])
    counted.sort(key=lambda index: population.standing(items[index], found.levels.get(items[index].key)))
    lacking = [index for index, score in given.items() if score is None]
    shown = population.read(site().space.log, side, counted[of_counted])
    shown_lacking = population.read(site().space.log, side, lacking[of_lacking])

    mean = Fraction(sum(scores.values()), len(scores)) if scores else None
    adds_up = (mean, len(counted), len(lacking)) == (exact(cell.value), cell.n, cell.missing)
    if not adds_up or any(each.gives.score != given[each.index] for each in (*shown, *shown_lacking)):
        raise IntegrityFailure(f"the cell {' / '.join(cell.key)} is not what its dialogues give.")
    return Listing(list(scores.values()), shown, shown_lacking, len(counted), len(lacking))
