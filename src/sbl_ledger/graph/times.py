"""What the graph keeps of time: where the ledger's clock went back, and what each timestamp says.

Times are whole minutes since 1970. An ordinary event's time is not in the graph.
"""

from datetime import datetime

from sbl_ledger.domain import events as ev
from sbl_ledger.graph.schema import Values
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.rows import Header
from sbl_ledger.proof.notes import Checkpoint

_TO_THE_MINUTE = len("2026-01-31T23:59")


class Clock:
    """It follows headers in rising order. After a gap, it looks up the one before."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._next = 0
        self._time = ""

    def move_to(self, header: Header) -> Values | None:
        """A Setback, if the event is dated in an earlier minute than the one before it."""
        before = self._time if header.position == self._next else _time_of(self._log, header.position - 1)
        self._next, self._time = header.position + 1, header.time[:_TO_THE_MINUTE]
        if self._time == before or _minute(self._time) >= _minute(before):
            return None
        return header.position, _minute(self._time), _minute(before)


def stamp(log: Log, at: int, body: ev.CheckpointTimestamped) -> list[Values]:
    """A Stamp, with the time of the last event that it covers. None for a false timestamp, which `verify` refuses."""
    from sbl_ledger.proof import timestamps  # slow to load, and most ledgers have none

    checkpoint = Checkpoint(log.head.origin, body.size, log.root_at(body.size))
    try:
        stated = timestamps.stated_time(log.blob(body.blobs["reply"]), checkpoint)
    except timestamps.BadTimestamp:
        return []
    return [(at, body.size, int(stated.timestamp()) // 60, _minute(_time_of(log, body.size - 1)))]


def _time_of(log: Log, index: int) -> str:
    return Header.parse(log.row(index).header).time[:_TO_THE_MINUTE]


def _minute(time: str) -> int:
    """0 for a date that no calendar has, so that it counts as a step back."""
    try:
        return int(datetime.fromisoformat(f"{time}Z").timestamp()) // 60
    except ValueError:
        return 0
