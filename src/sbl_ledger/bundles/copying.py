"""The two large members of a bundle: every header, and the bodies and texts that the bundle holds.

Stretches of events are read and checked side by side, and written in their order.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sbl_ledger.bundles import layout
from sbl_ledger.bundles.calls import AbsentCalls, held_calls
from sbl_ledger.bundles.lineage import Works
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.extent import Extent
from sbl_ledger.domain.texts import Absent
from sbl_ledger.formats import bags
from sbl_ledger.ledger import blobs
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.parallel import over_log
from sbl_ledger.ledger.rows import Header, Row
from sbl_ledger.reporting import Advance

_STRETCH = 8192
_PAGE = 512
_MOST_BYTES = 32 << 20
"""Of the blobs that a stretch brings along. Any further ones are read as they are written."""
_MADE_OF_OTHERS = ("raw", "prompt")
"""A raw record or a prompt may be stored in parts that are the event's other texts, so it comes after them."""


class _Choice(NamedTuple):
    """What the bundle holds."""

    extent: Extent
    calls: Set[int]
    erased: Set[tuple[int, str]]


_Text = tuple[bytes, list[str]]
"""A blob's record, and the names of its parts. It passes between processes much sooner as a plain tuple."""


@dataclass
class _Stretch:
    lines: list[bytes] = field(default_factory=list)
    texts: dict[str, _Text | None] = field(default_factory=dict)
    """In the order in which they are named. None for one that is not read yet."""
    text_bytes: int = 0
    works: Works = field(default_factory=Works)
    absent: list[Header] = field(default_factory=list)
    """Of the proxy's calls."""


class Copier:
    def __init__(self, log: Log, extent: Extent, events: bags.Hashing, texts: bags.Hashing) -> None:
        self._log = log
        self._events = events
        self._texts = texts
        self._copied = 0
        self._is_whole: dict[bytes, bool] = {}
        """For each blob that is written: whether it is in one piece, so that it can be a part of another."""
        self.erased = log.state().erased_roles
        self._choice = _Choice(extent, held_calls(log, extent), self.erased)
        self.works = Works()
        self.absent_calls = AbsentCalls()

    def catch_up(self, advance: Advance) -> None:
        """Copies the events that were recorded since the last call."""
        log, choice, start, stop = self._log, self._choice, self._copied, self._log.size
        tasks = (partial(_read, first, min(first + _STRETCH, stop), choice) for first in range(start, stop, _STRETCH))
        for stretch in over_log(log, tasks, stop - start):
            self._events.write(b"".join(stretch.lines))
            self._write_texts(stretch)
            self.works.extend(stretch.works)
            for header in stretch.absent:
                self.absent_calls.add(header)
            advance(len(stretch.lines))
        self._copied = stop

    def _write_texts(self, stretch: _Stretch) -> None:
        """Each as it is stored, unless that would take a part that the bundle does not have."""
        waiting = bytearray()
        for name, brought in stretch.texts.items():
            digest = bytes.fromhex(name)
            if digest in self._is_whole or not (text := brought or _text(self._log, name)):
                continue
            record, parts = text
            if parts and not all(map(self._is_whole.get, map(bytes.fromhex, parts))):
                record = layout.blob_record(name, blobs.pack(self._log.blob(name)))
            self._is_whole[digest] = layout.is_whole(record)
            waiting += record
            if len(waiting) > bags.CHUNK:
                self._texts.write(bytes(waiting))
                waiting.clear()
        self._texts.write(bytes(waiting))


def _read(start: int, stop: int, choice: _Choice, log: Log) -> _Stretch:
    stretch = _Stretch()
    for page in log.pages(start, stop, _PAGE):
        named: list[str] = []
        for row, header in page:
            event = _held_event(log, choice, row, header)
            if event is None:
                stretch.lines.append(layout.event_line(row.header))
                if header.scope == "calls":
                    stretch.absent.append(header)
                continue
            # The seal's checkpoint covers every event. An earlier one is needed only to authorise a change of keys.
            checkpoint = row.checkpoint if type(event.body) is ev.KeysChanged else b""
            stretch.lines.append(layout.event_line(row.header, row.body, checkpoint))
            stretch.works.add(event)
            if event.body.blobs and choice.extent.holds_text_of(event.body):
                named += _held_texts(choice, event)
        _bring_texts(log, stretch, [name for name in dict.fromkeys(named) if name not in stretch.texts])
    return stretch


def _held_event(log: Log, choice: _Choice, row: Row, header: Header) -> ev.Event | None:
    """None if the bundle has only its header."""
    need = choice.extent.need(header.type, header.scope)
    if need == "excluded":
        return None
    event = log.decode(row, header)
    return event if need == "required" or _is_only_about_held_runs(choice, event) else None


def _is_only_about_held_runs(choice: _Choice, event: ev.Event) -> bool:
    match body := event.body:
        case ev.CallForwarded():
            return event.index in choice.calls
        case ev.CallReturned():
            return body.request in choice.calls
    return isinstance(body, ev.MetricComputed) and choice.extent.left_out.isdisjoint(body.runs)


def _held_texts(choice: _Choice, event: ev.Event) -> Iterator[str]:
    for role in sorted(event.body.blobs, key=_MADE_OF_OTHERS.__contains__):
        if (event.index, role) not in choice.erased:
            yield event.body.blobs[role]


def _bring_texts(log: Log, stretch: _Stretch, names: list[str]) -> None:
    log.blobs.expect(names)
    for name in names:
        text = stretch.texts[name] = _text(log, name) if stretch.text_bytes < _MOST_BYTES else None
        stretch.text_bytes += len(text[0]) if text else 0


def _text(log: Log, name: str) -> _Text | None:
    """It is held against its name. None for one that is erased."""
    try:
        packed = log.packed(name)
    except Absent:
        return None
    return layout.blob_record(name, packed), log.blobs.parts_of(packed)
