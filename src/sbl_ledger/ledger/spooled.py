"""A batch of any size. Its rows, its blobs and the bulk of its state wait on disk until it commits."""

from collections.abc import Iterable, Iterator, MutableMapping, Sequence

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.errors import IntegrityFailure
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.rows import Row
from sbl_ledger.ledger.scratch import Scratch
from sbl_ledger.ledger.store import Pages, blob_pages

PAGE_ROWS = 256
RECORDS_AT_HAND = 200


class SpooledBatch(Batch):
    """It serves one commit. Its `tail` has only the rows after its last full page."""

    def __init__(self, log: Log, actor: str, scratch: Scratch) -> None:
        self._scratch = scratch
        self._new_runs: set[str] = set()
        """What the subjects of dialogues start with, for each run that this batch opens."""
        super().__init__(log, actor)
        self.blobs = scratch.shelf()
        self._first = log.size
        self._full_pages: MutableMapping[int, list[Row]] = scratch.shelf()
        self._records = 0

    def add(self, body: ev.AnyBody) -> int:
        if len(self.tail.rows) == PAGE_ROWS:
            self._full_pages[self.tail.rows[0].position] = self.tail.rows
            self.tail.rows = []
        index = super().add(body)
        if isinstance(body, ev.RunOpened):
            self._new_runs.add(_stem(ev.dialogue_subject(index, 0)))
        return index

    def next_record(self) -> None:
        self._records += 1
        if self._records % RECORDS_AT_HAND == 0:
            self.state.set_dialogues_aside()
            self.rules.verdicts.forget()
            self.log.blobs.forget()
            self.log.store.forget()

    def append(self, sealed: Sequence[Row]) -> None:
        self.log.store.append_pages(lambda: self._pages(sealed))

    def _pages(self, sealed: Sequence[Row]) -> Pages:
        for rows in self._full_pages.values():
            yield rows, {}
        yield sealed, {}
        for blobs in blob_pages(self.blobs.items()):
            yield [], dict(blobs)

    def _about(self, *subjects: str) -> list[ev.Event]:
        """The ledger has no dialogue of a new run, and asking it for each would take a tenth of an import's time."""
        older = [subject for subject in subjects if _stem(subject) not in self._new_runs]
        return super()._about(*older) if older else []

    def _new_state(self) -> State:
        return State(self.log.benchmark, self._recorded, new_table=self._scratch.shelf)

    def _recorded(self, *subjects: str) -> Iterable[ev.Event]:
        if subjects == (ev.ItemRecorded.SUBJECT,):
            return self._items()
        return self.history(*subjects)

    def _items(self) -> Iterator[ev.Event]:
        """A ledger may have as many items as the file has records, so they are read a page at a time."""
        log = self.log
        positions = (index for index in log.store.positions_about(ev.ItemRecorded.SUBJECT) if 0 <= index < log.size)
        previous = None
        for span in _spans(positions):
            for event in log.events(span.start, span.stop):
                if not isinstance(event.body, ev.ItemRecorded) or event.index == previous:
                    fault = f"event {event.index} is filed under the wrong subject, or twice"
                    raise IntegrityFailure(f"{log.store.name}: {fault}.")
                previous = event.index
                yield event

    def _own_row(self, index: int) -> Row | None:
        offset = (index - self._first) % PAGE_ROWS
        page = self._full_pages.get(index - offset)
        return page[offset] if page else super()._own_row(index)


def _stem(subject: str) -> str:
    stem, _, _ = subject.rpartition("/")
    return stem


def _spans(positions: Iterable[int]) -> Iterator[range]:
    """Runs of consecutive positions, none longer than a page."""
    span = range(0)
    for position in positions:
        if position == span.stop and len(span) < PAGE_ROWS:
            span = range(span.start, position + 1)
        else:
            yield span
            span = range(position, position + 1)
    yield span
