"""The texts that step 5 reads: fetched a page at a time, and searched for planted verdicts once in each process.

A text that is not foreseen here is fetched by itself, so this changes only the speed.
"""

from collections.abc import Iterable, Iterator
from uuid import UUID

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.rules.verdicts import Scans
from sbl_ledger.domain.state import State
from sbl_ledger.ledger.log import Log
from sbl_ledger.verify.reading.groups import Seen

_READ_AGAIN = ("text", "raw")
_LATEST: dict[UUID, Scans] = {}


def scans_of(verification: UUID, log: Log) -> Scans:
    """Those that this process has made for the runs that it has replayed before, in the same verification."""
    if (scans := _LATEST.get(verification)) is None:
        _LATEST.clear()
        scans = _LATEST[verification] = Scans(log.benchmark)
    return scans


def with_texts(pages: Iterable[list[Seen]], log: Log, state: State, scans: Scans) -> Iterator[Seen]:
    for page in pages:
        own = (each.body for each in page if each.is_own and each.body is not None)
        log.blobs.expect(_texts_behind(own, state, scans))
        yield from page


def _texts_behind(bodies: Iterable[ev.AnyBody], state: State, scans: Scans) -> list[str]:
    """The replies of some events, and the dialogues that they ask about or judge. The events are not checked yet."""
    names: list[str] = []
    asked: set[tuple[int, int]] = set()
    judged: set[tuple[int, int]] = set()
    for body in bodies:
        if type(body) is ev.RequestSent:  # it is built again, and not read
            asked.add((body.run, body.item))
        elif blobs := body.blobs:
            names += [blobs[role] for role in _READ_AGAIN if role in blobs]
            if type(body) is ev.JudgmentRecorded:
                judged.add((body.run, body.item))
    for run, item in asked | judged:
        if item in state.items:
            texts = state.texts_of(run, item)
            names += texts if (run, item) in asked else [name for name in texts if name not in scans]
    return names
