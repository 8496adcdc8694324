"""What the viewer keeps between requests, and what its views share."""

import shutil
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from flask import Response, current_app, g, redirect, render_template, request
from werkzeug import Response as BaseResponse

from sbl_ledger.anchoring import Anchors
from sbl_ledger.disclosures import Account
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.proof.notes import base64
from sbl_ledger.tables.asking import size_to_read
from sbl_ledger.tables.question import Options, Question
from sbl_ledger.tables.render import footnotes, layout
from sbl_ledger.tables.run import make_table
from sbl_ledger.tables.table import Table
from sbl_ledger.web.address import Address, whole_number
from sbl_ledger.web.downloads import SOURCE, Row, as_csv, as_json, file_name
from sbl_ledger.web.watch import Watch, flags_of
from sbl_ledger.workspace import Workspace

T = TypeVar("T")
PAGE = 25
_OF_THE_PAGE = ("format", "traced", "page", "missing", "apart", "recount", "open")
_KEPT = 24


class Newer(NamedTuple):
    then: int
    now: int
    url: str


class Site:
    """It reads through embedded graphs of its own, in `folder`, so that no other command ever waits for it."""

    def __init__(self, space: Workspace, anchors: Anchors, folder: Path) -> None:
        self.anchors = anchors
        graphs = [space.graph or ""] * 2
        if "://" not in graphs[0]:
            (folder / "pages").mkdir()
            with suppress(IntegrityFailure):  # every page will say so
                if not space.is_bundle:
                    space.projection.copy_to(folder / "pages")
            graphs = [str(folder / "pages"), str(shutil.copytree(folder / "pages", folder / "verify"))]
        space.close()
        self.space = space.read_only(graphs[0])
        arguments = [f"--graph={graphs[1]}", *flags_of(anchors, folder)]
        self._kept: dict[Hashable, Any] = {}
        self._account: Account | None = None
        self._accounted = 0
        self.watch = Watch(self.space, arguments, folder, self._forget)
        self.watch.start()

    def close(self) -> None:
        self.watch.close()
        self.space.close()

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        """Until the ledger changes."""
        value: T = self._kept.pop(key) if key in self._kept else make()
        self._kept[key] = value
        if len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]
        return value

    def table(self, question: Question) -> Table:
        key = question.identity, str(question.view)
        return self.keep(key, lambda: self.warned(make_table(self.space.projection, self.space.writer, question)))

    def account(self, size: int = 0) -> Account:
        """One for all pages, until the ledger changes. It covers at least `size` events."""
        if self._account is None or self._accounted < size:
            self._accounted = self.space.log.size
            self._account = self.space.account(self.anchors)
        return self._account

    def warned(self, table: Table) -> Table:
        account = self.account(table.metric.size)
        size = self.space.log.data_size(self.space.log.size)
        return table.in_a_ledger_of(size).with_warnings(account.state, account.warnings)

    def _forget(self) -> None:
        self._kept.clear()
        self._account = None


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def number(name: str, least: int = 0) -> int | None:
    return whole_number(request.args, name, least)


def typed_options() -> Options:
    """Those in the address of a page that is no table's."""
    return Address.read("", request.args).options


def address_of(question: Question) -> Address:
    return Address.of(site().space.log.state(question.size), question)


def address_of_cell(table: Table, position: int) -> Address:
    return Address.of_cell(site().space.log.state(table.metric.size), table, position)


def cell_url(table: Table, position: int) -> str:
    return address_of_cell(table, position).url()


def size_asked() -> int:
    """For a page that takes `as_of`, and is no table's. It will say if the ledger has moved on."""
    size = g.size = size_to_read(site().space.log, number("as_of"))
    return size


def showing(table: Table, position: int | None = None) -> Address:
    """Notes the table, or the cell, that this reply is of: for its headers, its notice of a newer state, its files."""
    address = address_of(table.question) if position is None else address_of_cell(table, position)
    positions = [each.position for each in table.cells()] if position is None else [position]
    g.address, g.size = address, table.metric.size
    g.codes = footnotes.in_order(code for each in positions for code in table.codes(each))
    g.source = {
        **({} if position is None else {"cell": table.cell_id(position)}),
        "question": f"{table.definition.title} ({layout.describe_question(table)})",
        "warnings": " ".join(g.codes),
        "cautions": " ".join(table.cautions),
    }
    return address


def is_traced() -> bool:
    return "traced" in request.args


def is_page() -> bool:
    return request.args.get("format", "html") == "html"


def has_address_bar() -> bool:
    """A browser asks for HTML by name. A program that takes anything gets its page at once, with no redirect."""
    return is_page() and "text/html" in request.accept_mimetypes.values()


def lead_to(address: Address) -> BaseResponse:
    """So that the browser's bar holds that address. What was asked of the page itself goes along."""
    return redirect(address.url(**{name: request.args.get(name) for name in _OF_THE_PAGE}))


def here(**changes: object) -> str:
    """This page's address, with some parameters changed."""
    arguments = {**request.args.to_dict(flat=False), **changes}
    query = urlencode({name: value for name, value in arguments.items() if value is not None}, doseq=True)
    return quote(request.path) + (f"?{query}" if query else "")


def respond(
    template: str,
    data: Callable[[], object],
    columns: Sequence[str],
    rows: Callable[[], Iterable[Mapping[str, Any]]],
    /,
    **page: object,
) -> Response | str:
    """A view as a page, or with `format` as JSON or CSV."""
    form = request.args.get("format", "html")
    if form == "html":
        return render_template(template, newer=_newer(), **page)
    if form not in ("json", "csv"):
        raise BadInput("the format is html, json or csv.")
    source, name = _source() if is_traced() else {}, download_name()
    response = as_json(data(), source, name) if form == "json" else as_csv(columns, rows(), source, name)
    if "address" in g:
        response.headers["Content-Location"] = g.address.url(format=form, traced=request.args.get("traced"))
    return response


def download_name() -> str:
    if "address" in g:
        return file_name(g.address.table, g.address.parameters, _size_shown())
    asked = [
        (name, value) for name, value in request.args.items(multi=True) if name not in ("format", "traced", "open")
    ]
    return file_name(request.path.strip("/") or "overview", asked, _size_shown())


def _size_shown() -> int:
    size: int = g.get("size", site().space.log.size)
    return size


def _newer() -> Newer | None:
    log = site().space.log
    if "size" not in g or g.size >= (now := log.data_size(log.size)):
        return None
    return Newer(g.size, now, g.address.now.url() if "address" in g else here(as_of=None))


def _source() -> Row:
    """What a file must say to be traced to its ledger, state and question, when it has long left the viewer."""
    log, size = site().space.log, _size_shown()
    source = {
        **g.get("source", {}),
        "address": g.address.url() if "address" in g else here(format=None, traced=None),
        "ledger": log.authority.origin,
        "size": size,
        "root": base64(log.root_at(size)),
        "verification": g.status.state,
    }
    return {SOURCE + name: value for name, value in source.items()}
