"""Which of the proxy's calls a narrowed bundle holds. A call is recorded before anyone knows whose it is."""

from dataclasses import replace

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.extent import Extent
from sbl_ledger.domain.proxied.forms import form_of
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.rows import Header

_OF_THE_TARGET = ("answer", "step")


def held_calls(log: Log, extent: Extent) -> set[int]:
    """Those that only its runs account for. Where it leaves a run out, a grader's or an attacker's may quote that.

    A request for the list of models holds nobody's text, and is always held.
    """
    held, barred, listings = set(), set(), set()
    positions = log.store.positions_about(ev.CallForwarded.SUBJECT) if extent.is_narrowed else []
    for event in log.events(positions[0], types=[ev.CallTied.TYPE, ev.CallForwarded.TYPE]) if positions else ():
        if isinstance(call := event.body, ev.CallForwarded):
            if call.method == "GET" and form_of(call.method, call.path) == "auxiliary":
                listings.add(event.index)
        elif isinstance(tie := event.body, ev.CallTied):
            if tie.run in extent.left_out:
                barred.add(tie.request)
            elif tie.part in _OF_THE_TARGET or not extent.left_out:
                held.add(tie.request)
    return held - barred | listings


class AbsentCalls:
    """Counted from the headers that have no body."""

    def __init__(self) -> None:
        self._calls: set[int] = set()
        self._replies = 0

    def add(self, header: Header) -> None:
        if header.type == ev.CallForwarded.TYPE:
            self._calls.add(header.position)
        elif header.type == ev.CallReturned.TYPE:
            self._replies += 1

    def added_to(self, extent: Extent) -> Extent:
        return replace(extent, calls_left_out=frozenset(self._calls), replies_left_out=self._replies)
