"""The texts that step 5 reads. They are fetched a page at a time, and those of items once in each process.

A text that is not foreseen here is fetched by itself, so this changes only the speed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from uuid import UUID

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.rules.verdicts import Scans
from sbl_ledger.domain.state import State
from sbl_ledger.ledger.log import Log
from sbl_ledger.verify.reading.groups import Seen

_READ_AGAIN = ("text", "raw")
_PROMPT_BYTES = 48 << 20


@dataclass
class _OfAllRuns:
    """What a process keeps from one run's replay for the next, since runs share their items."""

    scans: Scans
    prompts: dict[str, bytes] = field(default_factory=dict)
    """The items' texts from which requests were built again. Each has been held against its name."""
    prompt_bytes: int = 0


_OF_THIS_PROCESS: dict[UUID, _OfAllRuns] = {}
"""For the latest verification alone: a text may be erased before the next."""


class Texts:
    """For the replay of one group."""

    def __init__(self, verification: UUID, log: Log) -> None:
        if (kept := _OF_THIS_PROCESS.get(verification)) is None:
            _OF_THIS_PROCESS.clear()
            kept = _OF_THIS_PROCESS[verification] = _OfAllRuns(Scans(log.benchmark))
        self.scans = kept.scans
        self._kept = kept
        self._log = log
        self._worth_keeping: set[str] = set()

    def blob(self, name: str) -> bytes:
        kept = self._kept
        if (data := kept.prompts.get(name)) is None:
            data = self._log.blob(name)
            if name in self._worth_keeping and kept.prompt_bytes + len(data) <= _PROMPT_BYTES:
                kept.prompts[name] = data
                kept.prompt_bytes += len(data)
        return data

    def ahead_of(self, pages: Iterable[list[Seen]], state: State) -> Iterator[Seen]:
        """The events of the pages. Before each page, its texts are fetched together."""
        for page in pages:
            own = (each.body for each in page if each.is_own and each.body is not None)
            self._log.blobs.expect(self._behind(own, state))
            yield from page

    def _behind(self, bodies: Iterable[ev.AnyBody], state: State) -> list[str]:
        """The replies of some events, and the dialogues that they ask about or judge. No rule is checked yet."""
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

        self._worth_keeping = set()
        for run, item in asked:
            if item in state.items:
                self._worth_keeping.update(state.items[item].blobs.values())
                names += [name for name in state.texts_of(run, item) if name not in self._kept.prompts]
        for run, item in judged - asked:
            if item in state.items:
                names += self.scans.lacking(state.texts_of(run, item))
        return names
