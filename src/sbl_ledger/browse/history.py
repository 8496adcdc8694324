"""Who wrote an item, who approved it, and which releases and samples it went into."""

from collections import defaultdict

from sbl_ledger.browse.inspection import LogRow, log_row
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.ledger.log import Log

COLUMNS = ["index", "time", "actor", "type", "summary", "text"]


class HistoryRow(LogRow):
    text: str | None
    """The reason or the comment that was given with the event."""


class History:
    """`state` is as of `size`."""

    def __init__(self, log: Log, state: State, size: int) -> None:
        self._log, self._state, self._size = log, state, size
        self._about: dict[int, list[ev.Event]] = defaultdict(list)
        for event in log.about(ev.Curating.SUBJECT, ev.SampleDrawn.SUBJECT, size=size):
            for item in self._items_of(event.body):
                self._about[item].append(event)

    def of(self, item: int, run: int | None = None) -> list[HistoryRow]:
        return [self._row(event) for event in self.events(item, run)]

    def events(self, item: int, run: int | None = None) -> list[ev.Event]:
        """The events about every version of an item, oldest first. With `run`, only that run's samples."""
        versions = self._state.versions(item)
        events: dict[int, ev.Event] = {}
        for version in versions:
            events[version] = self._log.event(version)
            for event in self._about[version]:
                if run is None or not _is_sample_without(event.body, run, item):
                    events[event.index] = event
        if any(self._state.items[version].drafts for version in versions):
            for event in self._log.about(ev.draft_subject(self._state.items[item].key), size=self._size):
                if isinstance(event.body, ev.DraftAnswered):
                    events[event.index] = event
        return [events[index] for index in sorted(events)]

    def _items_of(self, body: ev.AnyBody) -> set[int]:
        match body:
            case ev.ItemReviewed():
                return {body.item}
            case ev.AuditOpened() | ev.DatasetReleased():
                return set(body.items)
            case ev.AuditClosed():
                return set(self._state.curation.audits[body.audit].opened.items)
            case ev.SampleDrawn():
                return {dialogue.item for dialogue in body.dialogues}
        return set()

    def _row(self, event: ev.Event) -> HistoryRow:
        remark = event.body.blobs.get("reason") or event.body.blobs.get("comment")
        return {**log_row(self._state, event), "text": self._log.shown(remark) if remark else None}


def _is_sample_without(body: ev.AnyBody, run: int, item: int) -> bool:
    return isinstance(body, ev.SampleDrawn) and ev.DialogueRef(run=run, item=item) not in body.dialogues
