"""What the viewer keeps between requests, and what its views share."""

import shutil
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from flask import Response, current_app, redirect, render_template, request
from werkzeug import Response as BaseResponse

from sbl_ledger.anchoring import Anchors
from sbl_ledger.disclosures import Account
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.formats import text
from sbl_ledger.tables.question import Options, Question
from sbl_ledger.tables.run import make_table
from sbl_ledger.tables.table import Table
from sbl_ledger.web.address import Address, filters_of_bundle, whole_number
from sbl_ledger.web.watch import Watch
from sbl_ledger.workspace import Workspace

T = TypeVar("T")
PAGE = 25
_OF_THE_PAGE = ("format", "page", "missing", "apart", "recount", "open")
_KEPT = 24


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
        arguments = [f"--graph={graphs[1]}", *([f"--key={anchors.key}"] if anchors.key else [])]
        arguments += [f"--person={person.given}" for person in anchors.people]
        arguments += [f"--seed={seed}" for seed in anchors.seeds]
        if anchors.kept:
            (folder / "since").write_bytes(anchors.kept.note())
            arguments.append(f"--since={folder / 'since'}")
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


def is_page() -> bool:
    return request.args.get("format", "html") == "html"


def is_loose(asked: Address, question: Question) -> bool:
    """Whether the same address could show other numbers later, or in the whole ledger."""
    return asked.as_of is None or bool(filters_of_bundle(site().space.log.state(question.size), question))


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
    match request.args.get("format", "html"):
        case "html":
            return render_template(template, **page)
        case "json":
            return Response(text.to_json(data(), indent=1) + "\n", mimetype="application/json")
        case "csv":
            headers = {"Content-Disposition": f'attachment; filename="{Path(template).stem}.csv"'}
            return Response(text.to_csv(columns, rows()), mimetype="text/csv", headers=headers)
    raise BadInput("the format is html, json or csv.")
