"""The tables and their figures."""

from flask import Blueprint, Response, g, redirect, request
from werkzeug import Response as BaseResponse

from sbl_ledger.domain.filters import RUN_KEYS, run_values
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.tables.asking import size_to_read, usable_tables
from sbl_ledger.tables.recorded import recorded_table
from sbl_ledger.tables.render import footnotes, plots
from sbl_ledger.tables.table import Table
from sbl_ledger.web.address import Address
from sbl_ledger.web.site import address_of, is_loose, is_page, lead_to, number, respond, site, typed_options

views = Blueprint("tables", __name__)
_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_MOST_CHOICES = 200


@views.get("/table")
def first() -> BaseResponse:
    return redirect(Address(usable_tables(site().space.log.benchmark)[0]).url())


@views.get("/metric/<int:index>")
def recorded(index: int) -> BaseResponse:
    return lead_to(address_of(recorded_table(site().space.log, index).question))


@views.get("/table/<name>")
def table(name: str) -> BaseResponse | str:
    asked = Address.read(name, request.args).whole_table
    question = asked.question(site().space.log)
    address = address_of(question)
    if is_page() and is_loose(asked, question):
        return lead_to(address)
    result = site().table(question)
    state = site().space.log.state(result.metric.size)
    g.codes = footnotes.in_order(code for each in result.cells() for code in result.codes(each.position))
    page = {
        "table": result,
        "runs": {} if result.definition.is_about_items else {run: state.runs[run].title for run in result.metric.runs},
        "names": usable_tables(state.benchmark),
        "choices": _choices(state, result),
        "typed": {**typed_options(), "as_of": number("as_of")},
        "plot": result.definition.plot_of(result.question) if result.has_cells else None,
        "address": address,
    }
    return respond("table.html", result.rows, result.columns, result.rows, **page)


def _choices(state: State, table: Table) -> dict[str, list[str]]:
    """The keys that a table can be filtered by, with their values."""
    found = {
        facet: sorted({item.facets.get(facet, "") for item in state.items.values()} - {""})
        for facet in state.benchmark.facet
    }
    if not table.definition.is_about_items:
        held = state.runs.keys() - set(state.left_out)
        found |= {key: sorted({run_values(state.runs[run])[key] for run in held} - {""}) for key in RUN_KEYS}
        is_people = not table.definition.reads_judges(table.question)
        found["rater"] = sorted(
            {who for run in held for who in (state.raters(run) if is_people else state.judges(run))}
        )
    in_use = table.metric.question.where
    return {key: values for key, values in found.items() if 1 < len(values) <= _MOST_CHOICES or key in in_use}


@views.get("/plot/<name>.<any(svg, png, pdf):form>")
def plot(name: str, form: str) -> Response:
    log, options, found = site().space.log, typed_options(), plots.find(name)
    size = size_to_read(log, number("as_of") or None)
    tables = plots.tables_for(found, log, size, options, site().table)
    if g.status.state == "failed":
        raise BadInput("a figure is not drawn from a ledger that fails verification.")
    data = plots.render(found, tables, log.authority.origin, form, site().space.reporter)
    return Response(data, mimetype=_TYPES[form])
