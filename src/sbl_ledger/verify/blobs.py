"""Step 4, blobs: each text is the one that its event names. A blob's name is the SHA-256 of its bytes.

1. Every stored blob unpacks to bytes that have its name (`BlobReader` in ledger/blobs.py).
2. Every blob that an event names is stored, unless an event records its erasure, or this is a bundle whose texts are
   withheld. Both are counted in the notes.
3. An erasure does not excuse a text that a later event names again.
4. A bundle has no blob that none of its events names.

An incremental verification reads only the blobs that the new events name.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.ledger.blobs import BadBlob, BlobReader, Packed
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import Store, blob_pages
from sbl_ledger.proof.merkle import HASH_SIZE
from sbl_ledger.verify.report import Fault, Step

_WITHHELD = -1
_ERASURES_LISTED = 10


class NamedBlobs:
    """The blobs that one range of events names. A large ledger names millions, so they are packed."""

    def __init__(self) -> None:
        self.names = bytearray()
        """End to end."""
        self.events = array("q")
        """For each name, the event that has it, or `_WITHHELD`."""
        self.erased: dict[bytes, int] = {}
        """The event that records each erasure."""

    def add(self, index: int, body: ev.AnyBody, is_withheld: bool) -> None:
        for name in body.blobs.values():
            self.names += bytes.fromhex(name)
            self.events.append(_WITHHELD if is_withheld else index)
        if type(body) is ev.TextErased:
            for text in body.texts:
                self.erased[bytes.fromhex(text.sha256)] = index


@dataclass(frozen=True)
class StoredBlobs:
    """Some of the stored blobs, unpacked and hashed."""

    sound: bytes
    """The names of those that match them, end to end."""
    damaged: dict[bytes, str]
    """What is wrong with each other."""


def hash_blobs(store: Store, blobs: Iterable[tuple[bytes, Packed]]) -> StoredBlobs:
    """Point 1."""
    reader = BlobReader(store.blob, store.small_blobs)
    sound = bytearray()
    damaged = {}
    for page in blob_pages(blobs):
        reader.expect_parts_of(packed for _, packed in page)
        for name, packed in page:
            try:
                reader.unpack(name.hex(), packed)
            except BadBlob as error:
                damaged[name] = str(error)
            else:
                sound += name
    return StoredBlobs(bytes(sound), damaged)


def check_all_blobs(step: Step, store: Store, ranges: Sequence[NamedBlobs], stored: Sequence[StoredBlobs]) -> None:
    _compare(step, _wanted(ranges, erased_before={}), stored, is_bundle=store.extent is not None)


def check_new_blobs(step: Step, store: Store, ranges: Sequence[NamedBlobs]) -> None:
    erased_before = {bytes.fromhex(name): index for name, index in Log(store).state().erased.items()}
    wanted = _wanted(ranges, erased_before)
    stored = hash_blobs(store, _look_up(store, wanted.named))
    _compare(step, wanted, [stored], is_bundle=store.extent is not None)


def report_damage(step: Step, stored: Sequence[StoredBlobs]) -> None:
    """Point 1 alone, where only some of the blobs could be read."""
    for part in stored:
        for name, damage in part.damaged.items():
            step.fail(f"blob {name.hex()} {damage}")


class _Wanted(NamedTuple):
    """What the events say of the blobs, by name."""

    named: dict[bytes, int]
    """The first event that names each."""
    erased: dict[bytes, int]
    """The last event that records its erasure."""
    named_again: dict[bytes, int]
    """The first event that names it after that erasure."""
    withheld: set[bytes]


def _wanted(ranges: Sequence[NamedBlobs], erased_before: dict[bytes, int]) -> _Wanted:
    wanted = _Wanted(named={}, erased=erased_before, named_again={}, withheld=set())
    for each in ranges:
        wanted.erased.update(each.erased)
    for each in ranges:
        for name, event in zip(_split(each.names), each.events, strict=True):
            if event == _WITHHELD:
                wanted.withheld.add(name)
                continue
            wanted.named.setdefault(name, event)
            if name in wanted.erased and event > wanted.erased[name]:
                wanted.named_again.setdefault(name, event)
    return wanted


def _compare(step: Step, wanted: _Wanted, stored: Sequence[StoredBlobs], is_bundle: bool) -> None:
    """Points 2 to 4. It uses up `wanted.named`, since a copy would double the memory."""
    not_found = wanted.named
    present = 0
    erased_but_present = 0
    faults: list[Fault] = []
    strays: list[str] = []
    for part in stored:
        for name in chain(_split(part.sound), part.damaged):
            if name in wanted.erased:
                erased_but_present += 1
            event = not_found.pop(name, None)
            damage = part.damaged.get(name)
            if event is not None:
                present += 1
                if damage is not None:
                    faults.append(Fault(event, f"its blob {name.hex()} {damage}"))
            elif damage is not None:
                strays.append(f"blob {name.hex()}, which no event names, {damage}")
            elif is_bundle:
                strays.append(f"blob {name.hex()}, which no event names, is not of this bundle")

    for name, event in not_found.items():
        is_excused = name in wanted.erased and name not in wanted.named_again
        if not is_excused:
            faults.append(Fault(wanted.named_again.get(name, event), f"its blob {name.hex()} is missing"))

    for fault in sorted(faults):
        step.fail(str(fault))
    for stray in strays:
        step.fail(stray)
    step.summary = f"{counted(present, 'blob')} present and unchanged"
    _note_absences(step, wanted, erased_but_present)


def _note_absences(step: Step, wanted: _Wanted, erased_but_present: int) -> None:
    if wanted.erased:
        erasures = sorted(set(wanted.erased.values()))
        listed = ", ".join(str(event) for event in erasures[:_ERASURES_LISTED])
        if len(erasures) > _ERASURES_LISTED:
            listed += " and more"
        step.notes.append(f"{counted(len(wanted.erased), 'text')} erased; the reasons are in event {listed}")
    if erased_but_present:
        texts = counted(erased_but_present, "erased text")
        step.notes.append(f"{texts} in the file: recorded again since, or `erase` was cut off")
    if wanted.withheld:
        step.notes.append(f"{counted(len(wanted.withheld), 'text')} withheld: only the hashes are here")


def _look_up(store: Store, names: Iterable[bytes]) -> Iterator[tuple[bytes, Packed]]:
    for name in names:
        if packed := store.blob(name.hex()):
            yield name, packed


def _split(names: bytes | bytearray) -> Iterator[bytes]:
    data = bytes(names)
    return (data[at : at + HASH_SIZE] for at in range(0, len(data), HASH_SIZE))
