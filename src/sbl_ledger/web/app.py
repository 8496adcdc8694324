"""The viewer's server: on loopback, for this machine's own names, and with no script on any page."""

import logging
import socket
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from flask import Flask, Response, g, render_template, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from sbl_ledger.anchoring import Anchors
from sbl_ledger.domain.texts import Absent
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError
from sbl_ledger.formats.text import to_json
from sbl_ledger.web import pages
from sbl_ledger.web.navigation import NAVIGATION
from sbl_ledger.web.site import Site, address_of, cell_url, here
from sbl_ledger.web.views import (
    cells,
    disclosures,
    events,
    findings,
    overview,
    people,
    reading,
    studies,
    tables,
    verification,
)
from sbl_ledger.web.wording import in_viewers_words
from sbl_ledger.workspace import Workspace

_LOCKED = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
POLICY = f"{_LOCKED}; style-src 'self'; img-src 'self'; form-action 'self'"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",  # or the Back button would show an old verdict
}
_HOSTS = ("127.0.0.1", "localhost")


def create_app(site: Site) -> Flask:
    app = Flask(__name__)
    app.jinja_options = pages.OPTIONS
    pages.equip(app.jinja_env).globals |= {"address_of": address_of, "cell_url": cell_url, "here": here, "site": site}
    app.extensions["site"] = site
    app.jinja_env.globals["navigation"] = NAVIGATION
    for views in (overview, verification, tables, cells, disclosures, studies, people, reading, events, findings):
        app.register_blueprint(views.views)

    @app.before_request
    def look() -> Response | None:
        # A page elsewhere could have its own name point at this machine, and then read the ledger.
        if request.headers.get("Host", "").lower().partition(":")[0] not in _HOSTS:
            return Response("This viewer answers only as 127.0.0.1 or localhost.\n", 421, mimetype="text/plain")
        if request.endpoint != "static":
            g.status = site.watch.status()
        return None

    @app.after_request
    def guard(response: Response) -> Response:
        is_picture = response.mimetype == "image/svg+xml"
        response.headers["Content-Security-Policy"] = f"{_LOCKED}; style-src 'unsafe-inline'" if is_picture else POLICY
        response.headers.update(_HEADERS)
        if "status" in g:
            response.headers["X-Verification"] = g.status.state
        if codes := g.get("codes"):
            response.headers["X-Warnings"] = ", ".join(codes)
        return response

    @app.errorhandler(LedgerError)
    @app.errorhandler(HTTPException)
    def explain(error: LedgerError | HTTPException) -> tuple[Response | str, int]:
        if isinstance(error, HTTPException):
            message, advice, code = error.name + ".", error.description or "", error.code or 400
        else:
            message, advice = error.message, error.advice
            code = 410 if isinstance(error, Absent) else 400 if isinstance(error, BadInput) else 500
        if isinstance(error, IntegrityFailure):
            site.watch.fail(message)
        g.status = site.watch.status()
        if request.args.get("format") in ("json", "csv"):
            return Response(to_json({"error": message, "advice": advice}), mimetype="application/json"), code
        if isinstance(error, BadInput):
            message, advice = in_viewers_words(error)
        return render_template("error.html", message=message, advice=advice), code

    return app


@contextmanager
def serving(space: Workspace, anchors: Anchors, port: int) -> Iterator[tuple[str, Any]]:
    """The viewer's address, and a server to `run`. One thread serves, because a workspace is for one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BadInput(f"port {port} cannot be used: {error.strerror}.", "Name another with --port.") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with (
        listener,
        tempfile.TemporaryDirectory(prefix="sbl-viewer-") as folder,
        closing(Site(space, anchors, Path(folder))) as site,
    ):
        server = create_server(
            create_app(site), sockets=[listener], threads=1, ident="sbl-ledger", max_request_body_size=1024
        )
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/", server
