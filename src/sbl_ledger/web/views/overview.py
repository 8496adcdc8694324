"""The first page, which says whether it is verified, what the result is, what to doubt and where to look next."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, g

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import RUN_KEYS, run_values
from sbl_ledger.domain.state import State
from sbl_ledger.tables.asking import usable_tables
from sbl_ledger.tables.render import layout
from sbl_ledger.tables.table import Table
from sbl_ledger.web import leaderboard
from sbl_ledger.web.site import respond, site
from sbl_ledger.web.views.disclosures import account_now
from sbl_ledger.web.views.verification import assurances_now

views = Blueprint("overview", __name__)
_RUN_COLUMNS = ["run", *RUN_KEYS, "dialogues", "judges", "raters", "left_out"]


@views.get("/")
def overview() -> Response | str:
    log = site().space.log
    size = log.size  # the ledger may grow while the page is made
    state = log.state(size)
    results = site().keep(("results", size), lambda: leaderboard.results(site(), size))
    account = account_now(size)
    account = replace(account, disclosures=[each for each in account.disclosures if each.run in (None, *state.runs)])
    runs = _runs(state)

    def data() -> dict[str, Any]:
        tables = {table.metric.table: table.rows() for table in (*results.tables, _coverage(size))}
        found = {"origin": log.authority.origin, "size": size, "verification": vars(g.status), "runs": runs}
        return {**found, "disclosures": account.rows(), **tables}

    page = {
        "size": size,
        "state": state,
        "runs": runs,
        "results": results,
        "account": account,
        "assurances": assurances_now(),
        "usable": usable_tables(state.benchmark),
        "imported": {each.run for each in account.disclosures if each.method and each.method.files},
        "by_people": [each for each in account.disclosures if each.code == "method" and each.evidence],
        "audits": len(log.about(ev.ClaimsAudited.SUBJECT, size=size)),
        "notes": layout.notes,
    }
    return respond("overview.html", data, _RUN_COLUMNS, lambda: runs, **page)


@views.get("/runs")
def all_runs() -> Response | str:
    log = site().space.log
    size = log.size
    runs = _runs(log.state(size))
    page = {"runs": runs, "coverage": _coverage(size), "account": account_now(size)}
    return respond("runs.html", lambda: runs, _RUN_COLUMNS, lambda: runs, **page)


def _coverage(size: int) -> Table:
    return site().table(site().space.ask("coverage", size))


def _runs(state: State) -> list[dict[str, Any]]:
    return [
        {
            "run": index,
            **run_values(run),
            "title": run.title,
            "dialogues": len(state.plan(index).items),
            "judges": sorted(state.judges(index)),
            "raters": sorted(state.raters(index)),
            "left_out": index in state.left_out,
        }
        for index, run in state.runs.items()
    ]
