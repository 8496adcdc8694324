"""The texts that the rules are about to read, so that step 5 can fetch them together. One that is not named here is
fetched by itself, so this changes only the speed.
"""

from collections.abc import Iterable, Iterator

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State

_READ_AGAIN = ("text", "raw")


def texts_behind(state: State, bodies: Iterable[ev.AnyBody]) -> Iterator[str]:
    """The replies of some events, and the dialogues that they ask about or judge. The events are not checked yet."""
    shown: set[tuple[int, int]] = set()
    for body in bodies:
        if type(body) is ev.JudgmentRecorded or type(body) is ev.RequestSent:
            shown.add((body.run, body.item))
        if type(body) is not ev.RequestSent:  # a request is built again, and not read
            yield from (body.blobs[role] for role in _READ_AGAIN if role in body.blobs)
    for run, item in shown:
        if item in state.items:
            yield from state.texts_of(run, item)
