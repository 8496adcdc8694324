"""The log, one event, and the search."""

from itertools import islice

from flask import Blueprint, Response, request

from sbl_ledger.anchoring import inclusion
from sbl_ledger.browse import inspection
from sbl_ledger.browse import search as searching
from sbl_ledger.domain import events as ev
from sbl_ledger.errors import BadInput
from sbl_ledger.web.drawing import BOX, draw_lineage
from sbl_ledger.web.site import number, respond, site

views = Blueprint("events", __name__)
_LOG_PAGE = 100
_LONGEST_PHRASE = 500


@views.get("/log")
def log() -> Response | str:
    source = site().space.log
    kind = request.args.get("type", "")
    start = number("start") or 0
    found = inspection.log_rows(source, [kind] if kind else [], start)
    rows = list(islice(found, _LOG_PAGE))
    more = next(found, None)  # the first row of the next page
    kinds = sorted(inspection.without_version(each) for each in ev.TYPES)
    page = {"rows": rows, "more": more, "kind": kind, "start": start, "size": source.size, "step": _LOG_PAGE}
    return respond("log.html", lambda: rows, inspection.LOG_COLUMNS, lambda: rows, kinds=kinds, **page)


@views.get("/event/<int:index>")
def event(index: int) -> Response | str:
    source = site().space.log
    shown = inspection.show(source, index)
    page = {"event": shown, "body": source.event(index).body, "drawing": draw_lineage(source, index), "box": BOX}
    row = {**shown, "texts": shown["texts"] | {role: f"[{why}]" for role, why in shown["absent"].items()}}
    return respond("event.html", lambda: shown, [*inspection.LOG_COLUMNS, "body", "texts"], lambda: [row], **page)


@views.get("/event/<int:index>/raw")
def raw(index: int) -> Response:
    data = inspection.raw_bytes(site().space.log, index, request.args.get("role"))
    return _download(data, f"event-{index}.bin")


@views.get("/event/<int:index>/proof")
def proof(index: int) -> Response:
    return _download(inclusion(site().space.log, index).text(), f"event-{index}.tlog-proof")


@views.get("/checkpoint")
def checkpoint() -> Response:
    return _download(site().space.log.head.note(), "checkpoint.txt")


@views.get("/search")
def search() -> Response | str:
    phrase, source = request.args.get("q", "").strip(), site().space.log
    if len(phrase) > _LONGEST_PHRASE:
        raise BadInput(f"the phrase is past the limit of {_LONGEST_PHRASE} characters.")
    found = searching.search(source, phrase, number("start") or 0)
    page = {"phrase": phrase, "found": found, "size": source.size}
    return respond("search.html", lambda: found, searching.COLUMNS, lambda: found["hits"], **page)


def _download(data: bytes, name: str) -> Response:
    return Response(
        data, mimetype="application/octet-stream", headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )
