"""What a reader calls each of an event's texts."""

from sbl_ledger.domain import events as ev

_TITLES = {
    "user": "the user's turn",
    "assistant": "the item's own reply in turn",
    "reference": "the reference answer in turn",
    "system": "the system prompt",
    "template": "the template",
    "extra": "the extra members of requests",
    "prompt": "the prompt to the judge",
    "raw": "the raw bytes",
}


def role_title(body: ev.AnyBody, role: str) -> str:
    name, _, number = role.partition(".")
    if name == "text":
        return "the judge's reply" if isinstance(body, ev.JudgmentRecorded) else "the response"
    title = _TITLES.get(name, f"the {name}")
    return f"{title} {number}" if title.endswith("turn") else title
