"""The verifier for browsers, as one HTML file. Its source is in js/, and js/verify.js says what it checks."""

import re
from pathlib import Path

from sbl_ledger.verifier.linking import link, policy_for

_HERE = Path(__file__).parent


def takes(events: int, zip_bytes: int) -> bool:
    """Whether a bundle is within those of the page's limits that show before it is unpacked."""
    source = (_HERE / "js" / "limits.js").read_text(encoding="utf-8")
    limits = {name: int(value) for name, value in re.findall(r"const (MOST_\w+) = ([\d_]+);", source)}
    return events <= limits["MOST_EVENTS"] and zip_bytes <= limits["MOST_MEGABYTES"] * 10**6


def page() -> bytes:
    """The same bytes on every machine, for one release."""
    style = (_HERE / "page.css").read_text(encoding="utf-8")
    script = link(_HERE / "js", "page/main.js")
    policy = policy_for(script, style, "worker-src blob:")
    slots = {"policy": policy, "style": style, "worker": link(_HERE / "js", "worker.js"), "script": script}
    return (_HERE / "page.html").read_text(encoding="utf-8").format_map(slots).encode()
