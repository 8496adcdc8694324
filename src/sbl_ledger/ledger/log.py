"""Reading a ledger. Every event and blob that leaves here has been checked against a signed root."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import undecided
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import LEFT_OUT, WITHHELD, Absent, to_text
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.ledger import rows as codec
from sbl_ledger.ledger.blobs import BadBlob, BlobReader, MissingBlob, Packed
from sbl_ledger.ledger.rows import Header, Malformed, Row
from sbl_ledger.ledger.store import PAGE, Store
from sbl_ledger.ledger.tree import StoredTree
from sbl_ledger.proof import merkle
from sbl_ledger.proof.authority import Authority
from sbl_ledger.proof.notes import Checkpoint, NoteError, VerifierKey


def authority_of(origin: str, body: ev.LedgerCreated | ev.KeysChanged) -> Authority:
    if isinstance(body, ev.LedgerCreated):
        return Authority.parse(origin, [body.key])
    return Authority.parse(origin, body.keys, body.writers)


class _Keys(NamedTuple):
    """What the first `size` events say of who may sign."""

    size: int
    authority: Authority
    signers: frozenset[VerifierKey] = frozenset()
    """Those that signed a change of keys."""
    last_change: int = 0
    """The size of the checkpoint that signs it."""


class Log:
    """A ledger as of `head`, its latest checkpoint when it was opened or last refreshed."""

    head: Checkpoint
    authority: Authority
    signers: set[VerifierKey]
    """Those that signed the head, or a change of keys on the way to it."""
    _keys: _Keys

    def __init__(self, store: Store) -> None:
        self.store = store
        self.tree = StoredTree(store)
        self.blobs = BlobReader(store.blob, store.small_blobs)
        self._states: dict[int, State] = {}
        self._erased: dict[str, int] = {}
        self.head = self._checkpoint(self._last_row())
        created = self.event(0).body
        if not isinstance(created, ev.LedgerCreated):
            raise self._failure("event 0 does not create a ledger")
        self._created = created
        self.benchmark = created.benchmark or undecided()
        self.id = self.tree.subtree(0, 1).hex()
        self._check_signatures()

    @property
    def size(self) -> int:
        return self.head.size

    @property
    def left_out(self) -> frozenset[int]:
        return self.store.extent.left_out if self.store.extent else frozenset()

    def refresh(self) -> None:
        """Moves to the latest checkpoint, which must extend the one before."""
        old, new = self.head, self._checkpoint(self._last_row())
        if new != old:
            self.head = new
            self.blobs.forget()  # one may have been erased
            try:
                if not self.extends(old.size, old.root):
                    raise self._failure(f"it no longer starts with the {old.size} events that it had")
                self._check_signatures(self._keys if self._keys.size <= old.size < new.size else None)
            except IntegrityFailure:
                self.head, self.tree = old, StoredTree(self.store)  # nothing that led only to the new root is proven
                raise

    def appended(self, last: Row, adopts: bool = False) -> None:
        """Moves to a checkpoint that this process has just signed, on top of the head."""
        self.head = self._checkpoint(last)
        if last.subject == ev.KeysChanged.SUBJECT or adopts:
            self._check_signatures()

    def extends(self, size: int, root: bytes) -> bool:
        """Whether the first `size` events have this root."""
        if not 0 < size <= self.size:
            return False
        proof = merkle.consistency_proof(size, self.size, self.tree.subtree)
        try:
            merkle.verify_consistency(size, self.size, proof, root, self.head.root)
        except merkle.ProofError:
            return False
        return True

    def root_at(self, size: int) -> bytes:
        root = merkle.range_root(0, size, self.tree.subtree)
        if not self.extends(size, root):
            raise self._failure(f"its first {size} events do not lead to the signed root")
        return root

    def row(self, index: int) -> Row:
        if not 0 <= index < self.size:
            raise BadInput(f"there is no event {index}.", f"The ledger has events 0 to {self.size - 1}.")
        return self._rows(index, index + 1)[0]

    def event(self, index: int) -> ev.Event:
        row = self.row(index)
        return self.decode(row, self._header(row))

    def rows(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[Row, Header]]:
        return chain.from_iterable(self.pages(start, self.size if stop is None else stop, PAGE))

    def pages(self, start: int, stop: int, length: int) -> Iterator[list[tuple[Row, Header]]]:
        for first in range(start, stop, length):
            yield [(row, self._header(row)) for row in self._rows(first, min(first + length, stop))]

    def events(self, start: int = 0, stop: int | None = None, types: Sequence[str] = ()) -> Iterator[ev.Event]:
        """In a bundle, those that it holds."""
        for row, header in self.rows(start, stop):
            if (not types or header.type in types) and (row.body or not self.store.extent):
                yield self.decode(row, header)

    def decode(self, row: Row, header: Header) -> ev.Event:
        if self.store.extent and not row.body:
            raise Absent(f"event {row.position}, a {header.type} of {header.scope},", LEFT_OUT)
        try:
            return codec.decode(header, row.body)
        except Malformed as error:
            raise self._failure(f"event {row.position}: {error}") from None

    def held_body(self, row: Row, header: Header) -> ev.AnyBody | None:
        """None for one that a bundle leaves out."""
        return self.decode(row, header).body if row.body or not self.store.extent else None

    def checked_body(self, row: Row, header: Header) -> ev.AnyBody | None:
        """The same, for an event that step 3 of `verify` has passed under this root."""
        try:
            return codec.decode_again(header, row.body) if row.body or not self.store.extent else None
        except Malformed as error:
            raise self._failure(f"event {row.position}: {error}") from None

    def about(self, *subjects: str, size: int | None = None, start: int = 0) -> list[ev.Event]:
        """The events of some subjects from `start` to before `size`. That none is hidden is for `verify` to show."""
        stop = self.size if size is None else size
        rows = [row for row in self.store.rows_about(subjects) if start <= row.position < stop]
        self.tree.authenticate(rows, self.head)
        found = [self.decode(row, self._header(row)) for row in rows]
        for position, (row, event) in enumerate(zip(rows, found, strict=True)):
            if event.body.subject() != row.subject or (position and rows[position - 1].position == row.position):
                raise self._failure(f"event {row.position} is filed under the wrong subject, or twice")
        return found

    def state(self, size: int | None = None) -> State:
        """For reading only: the last few that were asked for are kept."""
        stop = self.size if size is None else size
        state = self._states.pop(stop, None) or State(self.benchmark, partial(self.about, size=stop), self.left_out)
        self._states = {**dict(list(self._states.items())[-2:]), stop: state}
        return state

    def data_size(self, size: int, unread: Collection[str] = ("ledger", "cross", "counts")) -> int:
        """The smallest size with the same numbers: `size`, less the events at its end that change none.

        Those are the events of the scopes that are `unread`.
        """
        while size > 1 and self._header(self.row(size - 1)).scope in unread:
            size -= 1
        return size

    def blob(self, name: str) -> bytes:
        """Raises Absent for one that was erased or withheld."""
        try:
            return self.blobs.get(name)
        except BadBlob as error:
            raise self._explained(name, error) from None

    def packed(self, name: str) -> Packed:
        """The same, as it is stored."""
        try:
            return self.blobs.packed(name)
        except BadBlob as error:
            raise self._explained(name, error) from None

    def text(self, name: str) -> str:
        return to_text(self.blob(name))

    def shown(self, name: str) -> str:
        """A text, or a word on why it is absent."""
        try:
            return self.text(name)
        except Absent as absent:
            return f"[{absent.why}]"

    def _explained(self, name: str, error: BadBlob) -> Absent | IntegrityFailure:
        if isinstance(error, MissingBlob) and (why := self._why_absent(name)):
            return Absent(f"the text with SHA-256 {name}", why)
        return self._failure(f"blob {name} {error}")

    def _why_absent(self, name: str) -> str | None:
        if name not in self._erased and not (self.store.extent and self.store.extent.withheld):
            self.refresh()
            self._erased = self.state().erased
        if name in self._erased:
            return f"erased by event {self._erased[name]}"
        return WITHHELD if self.store.extent and self.store.extent.withheld else None

    def _check_signatures(self, followed: _Keys | None = None) -> None:
        """Follows the keys to the head, each change signed by the keys before it.

        It starts at event 0, or where they were `followed` to. An adopted benchmark is filed with them, and is taken in
        on the way.
        """
        origin = self._created.origin
        with self._about_event(0):
            start, authority, signers, signed = followed or _Keys(0, authority_of(origin, self._created))
        for event in self.about(ev.KeysChanged.SUBJECT, start=start):
            if isinstance(event.body, ev.BenchmarkAdopted) and self._created.benchmark is None:
                self.benchmark = event.body.benchmark
            elif isinstance(event.body, ev.KeysChanged):
                with self._about_event(event.index):
                    checkpoint = self._checkpoint(self.row(event.index))
                    successor = authority_of(origin, event.body)
                    signers |= authority.check(checkpoint, successor)
                if not self.extends(checkpoint.size, checkpoint.root):
                    raise self._failure(f"the checkpoint at event {event.index} signs other events")
                authority, signed = successor, checkpoint.size
        keys = _Keys(self.size, authority, signers, signed)
        if signed != self.size:
            with self._about_event(self.size - 1):
                signers |= authority.check(self.head)
        self._keys, self.authority, self.signers = keys, authority, set(signers)

    def _last_row(self) -> Row:
        if (row := self.store.last_row()) is None:
            raise self._failure("event 0 is missing")
        return row

    def _checkpoint(self, row: Row) -> Checkpoint:
        with self._about_event(row.position):
            checkpoint = Checkpoint.parse(row.checkpoint)
        if checkpoint.size != row.position + 1:
            raise self._failure(f"the checkpoint at event {row.position} is for size {checkpoint.size}")
        return checkpoint

    def _rows(self, start: int, stop: int) -> list[Row]:
        rows = self.store.rows(start, stop)
        if len(rows) != stop - start:
            raise self._failure(f"an event from {start} to {stop - 1} is missing")
        self.tree.authenticate(rows, self.head)
        return rows

    def _header(self, row: Row) -> Header:
        try:
            return Header.parse(row.header)
        except Malformed as error:
            raise self._failure(f"event {row.position}: {error}") from None

    @contextmanager
    def _about_event(self, index: int) -> Iterator[None]:
        try:
            yield
        except NoteError as error:
            raise self._failure(f"the key or checkpoint at event {index} is invalid: {error}") from None

    def _failure(self, what: str) -> IntegrityFailure:
        return IntegrityFailure(f"{self.store.name}: {what}.")
