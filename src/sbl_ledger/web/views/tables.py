"""The tables and their figures."""

from dataclasses import replace

from flask import Blueprint, Response, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response as BaseResponse

from sbl_ledger.domain.texts import Absent
from sbl_ledger.errors import BadInput
from sbl_ledger.tables.asking import size_to_read, usable_tables
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.recorded import recorded_table
from sbl_ledger.tables.render import plots
from sbl_ledger.tables.table import CellRow, Table
from sbl_ledger.web.address import Address, runs_left_out
from sbl_ledger.web.choices import Form, askable_part, tabs
from sbl_ledger.web.downloads import SOURCE, as_file, file_name
from sbl_ledger.web.site import (
    address_of,
    cell_url,
    has_address_bar,
    is_page,
    is_traced,
    lead_to,
    respond,
    showing,
    site,
)
from sbl_ledger.web.wording import in_viewers_words

views = Blueprint("tables", __name__)
_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}


@views.get("/table")
def first() -> BaseResponse:
    return redirect(Address(usable_tables(site().space.log.benchmark)[0]).url())


@views.get("/metric/<int:index>")
def recorded(index: int) -> BaseResponse:
    return lead_to(address_of(recorded_table(site().space.log, index).question))


@views.get("/table/<name>")
def table(name: str) -> ResponseReturnValue:
    log, asked = site().space.log, Address.read(name, request.args).whole_table
    try:
        question = asked.question(log)
        if has_address_bar() and asked.as_of is None:
            return lead_to(address_of(question))
        result = site().table(question)
    except BadInput as error:
        return _refused(asked, error)
    address = showing(result)
    if not is_page():
        return respond("table.html", lambda: _rows(result), result.columns, lambda: _rows(result))
    state = log.state(result.metric.size)
    page = {
        "table": result,
        "runs": {} if result.definition.is_about_items else {run: state.runs[run].title for run in result.metric.runs},
        "tabs": tabs(log, question),
        "form": Form(log, address, question, result),
        "lacking": runs_left_out(state, question),
        "plot": result.definition.plot_of(result.question) if result.has_cells else None,
        "address": address,
    }
    return respond("table.html", result.rows, result.columns, result.rows, **page)


def _rows(table: Table) -> list[CellRow]:
    """In a traced file each row leads to its own cell, also where the table is not recorded and so has no ids."""
    if not is_traced():
        return table.rows()
    return [
        table.row(at) | {f"{SOURCE}warnings": " ".join(table.codes(at)), f"{SOURCE}address": cell_url(table, at)}
        for at, _, _ in table.cells()
    ]


def _refused(asked: Address, error: BadInput) -> ResponseReturnValue:
    """The form as it was sent, with the error beside it. Without a table to ask there is only the error."""
    log = site().space.log
    size = size_to_read(log, min(asked.as_of or log.size, log.size))
    part = askable_part(log, size, asked) if is_page() and not isinstance(error, Absent) else None
    if part is None:
        raise error
    message, advice = in_viewers_words(error)
    page = {
        "form": Form(log, replace(asked, table=part.address.table), part.question),
        "tabs": tabs(log, part.question),
    }
    return render_template("refused.html", part=part, message=message, advice=advice, **page), 400


@views.get("/plot/<name>.<any(svg, png, pdf):form>")
def plot(name: str, form: str) -> Response:
    log, asked, found = site().space.log, Address.read(name, request.args), plots.find(name)
    size = size_to_read(log, asked.as_of or None)

    def make(question: Question) -> Table:
        definition = replace(asked, table=question.definition.name).definition  # in the version that is asked for
        return site().table(replace(question, definition=definition))

    tables = plots.tables_for(found, log, size, asked.options, make)
    if g.status.state == "failed":
        raise BadInput("a figure is not drawn from a ledger that fails verification.")
    data = plots.render(found, tables, log.authority.origin, form, site().space.reporter)
    return as_file(data, _TYPES[form], f"{file_name(found.name, asked.parameters, size)}.{form}")
