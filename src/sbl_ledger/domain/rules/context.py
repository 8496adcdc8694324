"""What a rule may look at, and how it objects."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import Absent, to_text
from sbl_ledger.errors import BadInput


class RuleBroken(BadInput):
    """An event may not follow the events before it."""


class OldReading(NamedTuple):
    """A reply that is on record as an earlier version read it, and that today's version reads otherwise."""

    event: int
    kind: Literal["response", "verdict"]
    recorded: str
    today: str
    """Each is a few words that follow "as", such as `answered`. They never hold the reply's text."""


@dataclass(slots=True)
class _Checking:
    what: str
    unchecked: Counter[tuple[str, str]] | None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Absent) or self.unchecked is None:
            return False
        self.unchecked[self.what, error.why.partition(" by event")[0]] += 1
        return True


@dataclass(frozen=True)
class Context:
    """`blob` gives a blob's bytes by its name, and `earlier` a recorded event by its index."""

    ledger: str
    """Its id."""
    state: State
    blob: Callable[[str], bytes]
    earlier: Callable[[int], ev.Event]
    unchecked: Counter[tuple[str, str]] | None = None
    """How often each thing could not be checked, and why. None for a writer, who must check everything."""
    old_readings: list[OldReading] | None = None
    """A rule adds those that it meets; they break no rule. None for a writer, who need not read anything twice."""

    def checking(self, what: str) -> "_Checking":
        """For the part of a rule that needs a text or a body that may be absent."""
        return _Checking(what, self.unchecked)

    def text(self, name: str) -> str:
        return to_text(self.blob(name))

    def text_of(self, body: ev.Body) -> str | None:
        return self.text(body.blobs["text"]) if "text" in body.blobs else None
