"""Appending: a batch is checked by the rules, signed, and committed whole or not at all."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.rules import Context, Rules
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import name_of, to_bytes, to_text
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.ledger import blobs, rows
from sbl_ledger.ledger.keys import Keyring
from sbl_ledger.ledger.locations import create_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import LostRace, Pages
from sbl_ledger.proof import merkle
from sbl_ledger.proof.notes import Checkpoint, SigningKey
from sbl_ledger.reporting import Reporter

T = TypeVar("T")
_ATTEMPTS = 20
_RECENT = 64


class Tail:
    """Rows that extend a tree. It applies no rule."""

    def __init__(self, frontier: merkle.Frontier, actor: str) -> None:
        self.frontier = frontier
        self._actor = actor
        self.rows: list[rows.Row] = []

    @classmethod
    def of(cls, log: Log, actor: str) -> "Tail":
        frontier = log.tree.frontier(log.size)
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
    """Events and blobs on their way in. `state` is the ledger as it would be with them.

    After a commit the batch is empty again and keeps its state, so that many small batches stay cheap.
    """

    def __init__(self, log: Log, actor: str) -> None:
        self.log = log
        self.actor = actor
        self.tail = Tail.of(log, actor)
        self.blobs: dict[str, blobs.Packed] = {}
        self.cosigners: list[SigningKey] = []
        self.history = lru_cache(maxsize=16)(log.about)
        """The events of a subject that were recorded before this batch."""
        self.state = State(log.benchmark, self.history)
        self.rules = Rules(Context(self.state, self.blob, self.event))
        self._recent: dict[str, bytes] = {}

    def add(self, body: ev.AnyBody) -> int:
        self.rules.admit(self.tail.frontier.size, body)
        return self.tail.add(body)

    def event(self, index: int) -> ev.Event:
        """One of the ledger, or of this batch."""
        if self.tail.rows and 0 <= (at := index - self.tail.rows[0].position) < len(self.tail.rows):
            return rows.decode(rows.Header.parse(self.tail.rows[at].header), self.tail.rows[at].body)
        return self.log.event(index)

    def put(self, content: str | bytes, quotes: Iterable[str] = (), in_json: bool = False) -> str:
        """Stores a blob and returns its name. `quotes` names blobs that it may hold, in order."""
        data = to_bytes(content) if isinstance(content, str) else content
        name = name_of(data)
        if name not in self.blobs:
            self.blobs[name] = blobs.pack(data, self._parts(quote for quote in quotes if quote != name), in_json)
        if len(self._recent) > _RECENT:
            self._recent.clear()
        self._recent[name] = data
        return name

    def blob(self, name: str) -> bytes:
        if (data := self._recent.get(name)) is not None:
            return data
        if packed := self.blobs.get(name):
            reader = blobs.BlobReader(lambda part: self.blobs.get(part) or self.log.store.blob(part))
            return reader.unpack(name, packed)
        return self.log.blob(name)

    def text(self, name: str) -> str:
        return to_text(self.blob(name))

    def restart(self) -> None:
        """Empties a batch that was committed, and takes in what others have recorded since."""
        self.tail.rows, self.blobs, self.cosigners = [], {}, []
        self.history.cache_clear()
        self._recent.clear()
        if self.tail.frontier.size < self.log.size:
            self.state.catch_up(self.log.events(self.tail.frontier.size))
            self.tail = Tail.of(self.log, self.actor)

    def _parts(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Only a blob that is whole can be a part. If the store has it already, the store's form stays."""
        for name in names:
            if packed := self.blobs.get(name):
                if (self.log.store.blob(name) or packed).codec == "zlib":
                    yield name, self.blob(name)
            else:
                with suppress(blobs.BadBlob):
                    if data := self.log.blobs.whole(name):
                        yield name, data


class Writer:
    def __init__(self, log: Log, keyring: Keyring, actor: str, reporter: Reporter) -> None:
        self.log = log
        self.keyring = keyring
        self.actor = actor
        self.reporter = reporter
        self._batch: Batch | None = None
        self._key: SigningKey | None = None
        self._is_exclusive = False

    def can_write(self) -> bool:
        return self.log.store.writable and bool(self.keyring.find(self.log.id, self.log.authority.everyone))

    def signing_key(self) -> SigningKey:
        if self._key and self._key.verifier in self.log.authority.everyone:
            return self._key
        name = self.log.store.name
        if self.log.store.extent:
            raise BadInput(f"{name}: a bundle is read-only.")
        if not self.log.store.writable:
            raise BadInput(f"{name}: it is read-only here: the file, its folder, or this role.")
        if (key := self.keyring.find(self.log.id, self.log.authority.everyone)) is None:
            raise BadInput(
                f"{name}: the ledger is read-only here, because {self.keyring.folder} has no key for it.",
                "Set SBL_KEYS to the folder that holds its private key.",
            )
        self._key = key
        return key

    def rehearse(self, decide: Callable[[Batch], T]) -> T:
        """What `decide` would do. It needs no key, and writes nothing."""
        return decide(Batch(self.log, self.actor))

    def state(self) -> State:
        """Up to date, and the one that this writer keeps up to date as it records."""
        self.log.refresh()
        self._batch = self._batch or Batch(self.log, self.actor)
        self._batch.restart()
        return self._batch.state

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """No other writer records while this lasts."""
        if self._is_exclusive:
            yield
            return
        self.signing_key()
        with self.log.store.lock("writer", "the ledger", self.reporter):
            self._is_exclusive = True
            try:
                self.log.refresh()
                yield
            finally:
                self._is_exclusive = False

    def record(self, decide: Callable[[Batch], T]) -> T:
        """Commits what `decide` adds to a batch. If it raises, nothing is written.

        Writers take turns under a lock, so that a long import is not starved by short writes. The unique
        index is what guarantees one history: a writer that loses at it decides again.
        """
        for _ in range(_ATTEMPTS):
            with self.exclusive():  # anew each time: a writer loses when a restart of the server has ended its lock
                # A batch is kept only if it commits: after a failure its state has events that the ledger lacks.
                batch, self._batch = self._batch or Batch(self.log, self.actor), None
                batch.restart()
                result = decide(batch)
                batch.rules.finish()
                try:
                    if batch.tail.rows:
                        sealed = batch.tail.sealed(self.signing_key(), *batch.cosigners)
                        self.log.store.append(sealed, batch.blobs)
                        self.log.appended(sealed[-1])
                except LostRace:
                    self.log.refresh()
                    continue
                self._batch = batch
                return result
        raise IntegrityFailure(f"{self.log.store.name}: the database refuses event {self.log.size}.")


def create_ledger(location: str, benchmark: Benchmark, keyring: Keyring, actor: str) -> Path:
    """Makes a ledger with its first event, and returns where its private key is."""
    origin = f"sbl-ledger/{benchmark.name}/{secrets.token_hex(8)}"
    key, tail = SigningKey(origin), Tail(merkle.Frontier(), actor)
    tail.add(ev.LedgerCreated(format=ev.FORMAT, origin=origin, key=str(key.verifier), benchmark=benchmark))

    def pages() -> Pages:
        yield tail.sealed(key), {}
        keyring.save(tail.frontier.root().hex(), key)  # before the ledger appears, and only if it can

    create_store(location, pages())
    return keyring.path(tail.frontier.root().hex(), key.verifier)
