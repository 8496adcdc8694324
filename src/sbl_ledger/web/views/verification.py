"""What was verified, against whose keys, and who else vouches for it."""

from flask import Blueprint, Response, g

from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.web.assurances import Assurance, Vouchers, assurances, vouchers
from sbl_ledger.web.site import respond, site

views = Blueprint("verification", __name__)


def assurances_now() -> list[Assurance]:
    """There are none unless the ledger, as it is, has passed."""
    return assurances(g.status, site().anchors, _vouchers()) if g.status.has_passed else []


def _vouchers() -> Vouchers:
    size = g.status.report["size"]
    return site().keep(("vouchers", size), lambda: vouchers(site().space.log, size, site().anchors))


@views.get("/verification")
def verification() -> Response | str:
    """It reads nothing of a ledger that has not passed, and so can always say why."""
    found = assurances_now()
    rows = [each._asdict() for each in found]
    page = {
        "assurances": found,
        "vouchers": _vouchers() if found else None,
        "fingerprint": lambda key: SignerKey.parse(key).fingerprint,
    }
    data = {"verification": vars(g.status), "assurances": rows}
    return respond("verification.html", lambda: data, Assurance._fields, lambda: rows, **page)
