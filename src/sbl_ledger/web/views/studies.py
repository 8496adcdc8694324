"""Each registered study, with its rules and how they came out."""

from flask import Blueprint, Response

from sbl_ledger.disclosures import Account
from sbl_ledger.domain.studies import rule_in_words
from sbl_ledger.studies.checking import Check, other_studies, versions, warnings_on
from sbl_ledger.studies.outcome import COLUMNS, Outcome, limits_of
from sbl_ledger.web.site import respond, site

views = Blueprint("studies", __name__)


@views.get("/studies")
def studies() -> Response | str:
    account = site().account()
    checks = [_check(account, outcome) for outcome in account.outcomes]
    rows = [row for outcome in account.outcomes for row in outcome.rows()]
    page = {
        "checks": checks,
        "versions": list(versions(site().space.log, account.state)),
        "corrected": {(each.run, each.rater): each.corrected for each in account.results if not each.keys},
        "rule_in_words": rule_in_words,
    }
    return respond("studies.html", lambda: rows, COLUMNS, lambda: rows, **page)


def _check(account: Account, outcome: Outcome) -> Check:
    anchors = site().anchors
    notes = limits_of(site().space.log, account.state, outcome, anchors.authorities, anchors.witnesses)
    notes += other_studies(outcome, account.outcomes)
    return Check(outcome, warnings_on(outcome, account.warnings), notes, is_strict=False, accepted=())
