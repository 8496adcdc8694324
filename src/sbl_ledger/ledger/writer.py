"""Appending: a batch is checked by the rules, signed, and committed whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.rules import Rules
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.ledger import blobs, rows
from sbl_ledger.ledger.keys import Keyring
from sbl_ledger.ledger.locks import waiting_lock
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import LostRace, Store
from sbl_ledger.proof import merkle
from sbl_ledger.proof.notes import Checkpoint, SigningKey
from sbl_ledger.reporting import Reporter

T = TypeVar("T")
_ATTEMPTS = 20


class Tail:
    """Rows that extend a tree. It applies no rule."""

    def __init__(self, frontier: merkle.Frontier, actor: str) -> None:
        self.frontier = frontier
        self._actor = actor
        self.rows: list[rows.Row] = []

    @classmethod
    def of(cls, log: Log, actor: str) -> "Tail":
        peaks = [log.tree.subtree(*span) for span in merkle.perfect_ranges(0, log.size)]
        frontier = merkle.Frontier(log.size, peaks)
        if frontier.root() != log.head.root:
            raise IntegrityFailure(f"{log.store.name}: its last events do not lead to the signed root.")
        return cls(frontier, actor)

    def add(self, body: ev.AnyBody) -> int:
        index = self.frontier.size
        header, data = rows.encode(index, body, self._actor, rows.now())
        nodes = rows.stored_nodes(self.frontier.append(merkle.leaf_hash(header)))
        self.rows.append(rows.Row(index, body.subject(), header, data, nodes, b""))
        return index

    def sealed(self, *keys: SigningKey) -> list[rows.Row]:
        checkpoint = Checkpoint(keys[0].verifier.name, self.frontier.size, self.frontier.root())
        return [*self.rows[:-1], self.rows[-1]._replace(checkpoint=checkpoint.signed_by(*keys).note())]


class Batch:
    """Events and blobs on their way in. `state` is the ledger as it would be with them."""

    def __init__(self, log: Log, actor: str) -> None:
        self.log = log
        self.tail = Tail.of(log, actor)
        self.blobs: dict[str, blobs.Packed] = {}
        self.cosigners: list[SigningKey] = []
        self.history = lru_cache(maxsize=16)(log.about)
        """The events of a subject that were recorded before this batch."""
        self.state = State(log.benchmark, self.history)
        self.rules = Rules(self.state, self.text, lambda index: log.event(index).body)

    def add(self, body: ev.AnyBody) -> int:
        self.rules.admit(self.tail.frontier.size, body)
        return self.tail.add(body)

    def put(self, text: str, quotes: Iterable[str] = ()) -> str:
        """Stores a text and returns its name. `quotes` names blobs that it may hold, in order."""
        data = blobs.to_bytes(text)
        name = blobs.name_of(data)
        if name not in self.blobs:
            self.blobs[name] = blobs.pack(data, self._parts(quote for quote in quotes if quote != name))
        return name

    def text(self, name: str) -> str:
        if packed := self.blobs.get(name):
            return blobs.to_text(self.log.blobs.unpack(name, packed))
        return self.log.text(name)

    def _parts(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Only a blob that is stored already, and whole, can be a part."""
        for name in names:
            with suppress(blobs.BadBlob):
                if data := self.log.blobs.whole(name):
                    yield name, data


class Writer:
    def __init__(self, log: Log, keyring: Keyring, actor: str, reporter: Reporter) -> None:
        self.log = log
        self.keyring = keyring
        self.actor = actor
        self.reporter = reporter

    def can_write(self) -> bool:
        return self.log.store.writable and bool(self.keyring.find(self.log.id, self.log.authority.everyone))

    def signing_key(self) -> SigningKey:
        name = self.log.store.name
        if not self.log.store.writable:
            raise BadInput(f"{name}: the file or its folder is read-only.")
        if (key := self.keyring.find(self.log.id, self.log.authority.everyone)) is None:
            raise BadInput(
                f"{name}: the ledger is read-only here, because {self.keyring.folder} has no key for it.",
                "Set SBL_KEYS to the folder that holds its private key.",
            )
        return key

    def record(self, decide: Callable[[Batch], T]) -> T:
        """Commits what `decide` adds to a batch. If it raises, nothing is written.

        Writers take turns under a lock, so that a long import is not starved by short writes. The unique
        index is what guarantees one history: a writer that loses at it decides again.
        """
        self.signing_key()
        with waiting_lock(self.log.store.beside(".lock"), "the ledger", self.reporter):
            for _ in range(_ATTEMPTS):
                self.log.refresh()
                batch = Batch(self.log, self.actor)
                result = decide(batch)
                batch.rules.finish()
                try:
                    if batch.tail.rows:
                        self.log.store.append(batch.tail.sealed(self.signing_key(), *batch.cosigners), batch.blobs)
                except LostRace:
                    continue
                self.log.refresh()
                return result
        raise IntegrityFailure(f"{self.log.store.name}: the file refuses event {self.log.size}.")


def create_ledger(path: Path, benchmark: Benchmark, keyring: Keyring, actor: str) -> Path:
    """Makes a ledger with its first event, and returns where its private key is."""
    taken = BadInput(f"{path}: this file exists, and a ledger is never overwritten.", "Name another with --ledger.")
    if os.path.lexists(path):
        raise taken
    if os.path.lexists(journal := f"{path}-wal"):
        raise BadInput(f"{journal}: this is left from another ledger, and SQLite would apply it.", "Move it away.")
    origin = f"sbl-ledger/{benchmark.name}/{secrets.token_hex(8)}"
    key = SigningKey(origin)
    tail = Tail(merkle.Frontier(), actor)
    tail.add(ev.LedgerCreated(format=ev.FORMAT, origin=origin, key=str(key.verifier), benchmark=benchmark))
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".sbl-") as folder:
            draft = Path(folder, "ledger")
            store = Store.create(draft)
            store.append(tail.sealed(key), {})
            store.close()
            key_file = keyring.save(tail.frontier.root().hex(), key)
            _publish(draft, path)
    except FileExistsError:
        raise taken from None
    except OSError as error:
        raise BadInput(f"{path}: the ledger cannot be made here: {error.strerror}.") from None
    return key_file


def _publish(draft: Path, path: Path) -> None:
    """Gives a finished file its name, unless that name is taken."""
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links
        path.touch(exist_ok=False)
        draft.replace(path)
