"""Every disclosure, and how one run was made."""

from dataclasses import replace

from flask import Blueprint, Response, abort, g, request

from sbl_ledger.disclosures.account import COLUMNS, MAX_EVENTS, Account
from sbl_ledger.domain.disclosures import CODES
from sbl_ledger.domain.names import choose
from sbl_ledger.web.assurances import as_verified
from sbl_ledger.web.method import makers, rubrics_of
from sbl_ledger.web.site import respond, site

views = Blueprint("disclosures", __name__)


def account_now(size: int = 0) -> Account:
    return as_verified(site().account(size), g.status)


@views.get("/disclosures")
def everything() -> Response | str:
    account, code = account_now(), request.args.get("code")
    if code:
        code = choose(code, CODES, "disclosure with the code")
        account = replace(account, disclosures=[each for each in account.disclosures if each.code == code])
    page = {"account": account, "code": code, "most_events": MAX_EVENTS}
    return respond("disclosures.html", account.rows, COLUMNS, account.rows, **page)


@views.get("/method/<int:run>")
def method(run: int) -> Response | str:
    account, log = account_now(), site().space.log
    if run not in account.state.runs:
        abort(404, "That event opens no run.")
    about_it = [each for each in account.disclosures if each.run in (None, run)]
    rows = replace(account, disclosures=about_it).rows
    made_by = makers(log, account, run)
    page = {
        "run": run,
        "state": account.state,
        "makers": made_by,
        "rubrics": rubrics_of(made_by),
        "warnings": [each for each in about_it if each.level == "warning"],
    }
    return respond("method.html", rows, COLUMNS, rows, **page)
