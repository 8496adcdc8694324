"""Who labelled and reviewed, with which key, and the samples that they were given."""

from flask import Blueprint, Response

from sbl_ledger.web.site import number, respond, site

views = Blueprint("people", __name__)
_COLUMNS = ["name", "fingerprint", "labels", "reviews", "dropped", "known", "event", "key"]
_ROWS = 100


@views.get("/people")
def people() -> Response | str:
    account = site().account()
    rows = [each.as_dict() for each in account.people]
    page = {
        "people": sorted(rows, key=lambda row: (not row["dropped"], row["known"])),
        "warnings": [each for each in account.warnings if each.of_people],
        "facts": [each for each in account.disclosures if each.of_people and each.level == "fact"],
        "page": number("page", least=1) or 1,
        "step": _ROWS,
    }
    return respond("people.html", lambda: rows, _COLUMNS, lambda: rows, **page)
