"""A rater's side of R2, which needs no ledger: the labelling page, as one HTML file. Its source is in js/."""

from pathlib import Path

from sbl_ledger.labelling.assignment import Assignment, data_block
from sbl_ledger.verifier.linking import link, policy_for

_HERE = Path(__file__).parent


def page(assignment: Assignment) -> bytes:
    """Only the data block differs from one page of a release to another."""
    sheets = (_HERE.parent / "verifier" / "page.css", _HERE / "page.css")
    style = "".join(path.read_text(encoding="utf-8") for path in sheets)
    script = link(_HERE.parent, "labelling/js/main.js")
    slots = {
        "policy": policy_for(script, style),
        "style": style,
        "script": script,
        "assignment": data_block(assignment),
    }
    return (_HERE / "page.html").read_text(encoding="utf-8").format_map(slots).encode()
