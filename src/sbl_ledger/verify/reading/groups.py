"""Where each run's events are, so that step 5 can replay a run without reading the others.

Every event is in exactly one group: that of its run or of the proxy's calls, named as the scope is, or the shared one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.events.base import run_scope
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.rows import Header

SHARED = ""
_KNOWN_TO_ALL_RUNS = (ev.RunOpened.TYPE, ev.RunPlanned.TYPE)
_SCOPES_THAT_NO_RUN_READS = ("cross", "counts")
_PAGE = 512
_GAP = 32
"""Fewer events between two of one group are not worth skipping."""


def group_of(header: Header) -> str:
    if header.scope == "calls" or (header.scope.startswith("run:") and header.type not in _KNOWN_TO_ALL_RUNS):
        return header.scope
    return SHARED


class Groups:
    def __init__(self) -> None:
        self.spans: dict[str, list[range]] = defaultdict(list)
        """Spans of positions that hold all events of each group, and may hold others."""

    @classmethod
    def joined(cls, parts: Iterable["Groups"]) -> "Groups":
        whole = cls()
        for part in parts:
            for group, spans in part.spans.items():
                whole.spans[group] += spans
        return whole

    def add(self, headers: Iterable[Header]) -> None:
        """Events are added in order."""
        for group, alike in groupby(headers, group_of):
            positions = [header.position for header in alike]
            start, stop = positions[0], positions[-1] + 1
            spans = self.spans[group]
            if spans and start - spans[-1].stop < _GAP:
                spans[-1] = range(spans[-1].start, stop)
            else:
                spans.append(range(start, stop))

    def has_events_of(self, run: int) -> bool:
        return run_scope(run) in self.spans

    def size(self, group: str) -> int:
        """How many rows are read for the group's own events."""
        return sum(len(span) for span in self.spans[group])

    def with_shared(self, group: str) -> list[range]:
        return self.spans[group] + self.spans.get(SHARED, [])


@dataclass(slots=True)
class Seen:
    """An event, as the replay of one group sees it."""

    header: Header
    is_own: bool
    body: ev.AnyBody | None
    """None if a bundle leaves it out, or if it is neither the group's own nor a shared one that runs depend on."""


def pages_of(log: Log, group: str, spans: Sequence[range]) -> Iterator[list[Seen]]:
    """In order, and each event once, though spans overlap. Steps 1 to 4 have passed these events."""
    page: list[Seen] = []
    done = 0
    for span in sorted(spans, key=lambda span: span.start):
        for row, header in log.rows(max(span.start, done), span.stop):
            its_group = group_of(header)
            is_own = its_group == group
            is_needed = is_own or (its_group == SHARED and header.scope not in _SCOPES_THAT_NO_RUN_READS)
            page.append(Seen(header, is_own, log.checked_body(row, header) if is_needed else None))
            if len(page) == _PAGE:
                yield page
                page = []
        done = max(done, span.stop)
    yield page
