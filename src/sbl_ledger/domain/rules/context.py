"""What a rule may look at, and how it objects."""

from collections.abc import Callable
from dataclasses import dataclass

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import to_text
from sbl_ledger.errors import BadInput


class RuleBroken(BadInput):
    """An event may not follow the events before it."""


@dataclass(frozen=True)
class Context:
    state: State
    blob: Callable[[str], bytes]
    earlier: Callable[[int], ev.AnyBody]

    def text(self, name: str) -> str:
        return to_text(self.blob(name))

    def text_of(self, body: ev.Body) -> str | None:
        return self.text(body.blobs["text"]) if "text" in body.blobs else None
