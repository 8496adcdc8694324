"""Events and blobs on their way into a ledger, each checked by the rules as it is added."""

from collections.abc import Iterable, Iterator, MutableMapping, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.notices import Notice
from sbl_ledger.domain.rules import Context, Rules
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import name_of, to_bytes, to_text
from sbl_ledger.errors import IntegrityFailure
from sbl_ledger.ledger import blobs, rows
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof import merkle
from sbl_ledger.proof.notes import Checkpoint, SigningKey

_RECENT = 64
_RECENT_BYTES = 4 << 20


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
        return [*self.rows[:-1], replace(self.rows[-1], checkpoint=checkpoint.signed_by(*keys).note())]


class Lookout(Protocol):
    """It tells the user of the warnings that a batch is about to earn. It changes nothing."""

    def begin(self) -> None:
        """Forgets a batch that was refused."""

    def see(self, batch: "Batch", index: int, body: ev.AnyBody) -> None:
        """Each event, once the rules have admitted it."""

    def expect(self, notices: Iterable[Notice]) -> None:
        """What the caller knows will follow from this batch."""

    def speak(self, batch: "Batch") -> None:
        """The batch is complete, and not yet committed."""


class Batch:
    """Events and blobs on their way in. `state` is the ledger as it would be with them.

    After a commit the batch is empty again and keeps its state, so that many small batches stay cheap.
    """

    def __init__(self, log: Log, actor: str) -> None:
        self.log = log
        self.actor = actor
        self.tail = Tail.of(log, actor)
        self.blobs: MutableMapping[str, blobs.Packed] = {}
        self.cosigners: list[SigningKey] = []
        self.adopts = False
        """Whether it gives the ledger its benchmark."""
        self.lookout: Lookout | None = None
        self.history = lru_cache(maxsize=16)(self._history)
        """The events of a subject that were recorded before this batch."""
        self._read_ahead: dict[str, list[ev.Event]] = {}
        self.state = self._new_state()
        self.rules = Rules(Context(log.id, self.state, self.blob, self.event))
        self._recent: dict[str, bytes] = {}
        self._recent_bytes = 0
        self._expected: tuple[int, Set[int]] | None = None

    def add(self, body: ev.AnyBody) -> int:
        self.rules.admit(self.tail.frontier.size, body)
        index = self.tail.add(body)
        self.adopts |= type(body) is ev.BenchmarkAdopted
        if self.lookout:
            self.lookout.see(self, index, body)
        return index

    def event(self, index: int) -> ev.Event:
        """One of the ledger, or of this batch."""
        if row := self._own_row(index):
            return rows.decode(rows.Header.parse(row.header), row.body)
        return self.log.event(index)

    def put(self, content: str | bytes, quotes: Iterable[str] = (), in_json: bool = False) -> str:
        """Stores a blob and returns its name. `quotes` names blobs that it may hold, in order."""
        data = to_bytes(content) if isinstance(content, str) else content
        name = name_of(data)
        if name not in self.blobs:
            self.blobs[name] = blobs.pack(data, self._parts(quote for quote in quotes if quote != name), in_json)
        if len(self._recent) > _RECENT or self._recent_bytes > _RECENT_BYTES:
            self._recent, self._recent_bytes = {}, 0
        self._recent[name] = data
        self._recent_bytes += len(data)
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

    def expect_dialogues(self, run: int, items: Set[int]) -> None:
        """Says that texts of these dialogues are about to be read, so that they are fetched together."""
        if not (self._expected and run == self._expected[0] and items <= self._expected[1]):
            self._expected = run, items
            self.log.blobs.expect(name for item in items for name in self.state.texts_of(run, item))

    def read_ahead(self, run: int, items: Set[int]) -> None:
        """The same, where the events of those dialogues are not read yet either."""
        self._read_ahead = {ev.dialogue_subject(run, item): [] for item in items}
        for event in self._about(*self._read_ahead):
            self._read_ahead[event.body.subject()].append(event)
        self._expected = None
        self.expect_dialogues(run, items)

    def next_record(self) -> None:
        """Says that the caller holds no dialogue of `state`. A batch that is kept on disk then frees memory."""

    def append(self, sealed: Sequence[rows.Row]) -> None:
        """Commits the batch, given its tail as signed. Raises LostRace as the store does."""
        self.log.store.append(sealed, self.blobs)

    def restart(self) -> None:
        """Empties a batch that was committed, and takes in what others have recorded since."""
        self.tail.rows, self.cosigners, self.adopts = [], [], False
        self.blobs.clear()
        self.history.cache_clear()
        self._read_ahead = {}
        self._recent.clear()
        self._expected = None
        if self.tail.frontier.size < self.log.size:
            self.state.catch_up(self.log.events(self.tail.frontier.size))
            self.tail = Tail.of(self.log, self.actor)

    def _history(self, *subjects: str) -> list[ev.Event]:
        if len(subjects) == 1 and subjects[0] in self._read_ahead:
            return self._read_ahead[subjects[0]]
        return self._about(*subjects)

    def _about(self, *subjects: str) -> list[ev.Event]:
        return self.log.about(*subjects)

    def _new_state(self) -> State:
        return State(self.log.benchmark, self.history)

    def _own_row(self, index: int) -> rows.Row | None:
        if self.tail.rows and 0 <= (at := index - self.tail.rows[0].position) < len(self.tail.rows):
            return self.tail.rows[at]
        return None

    def _parts(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Only a blob that is whole can be a part. If the store has it already, the store's form stays."""
        for name in names:
            if packed := self.blobs.get(name):
                if (self.log.store.blob(name) or packed).codec == "zlib":
                    yield name, self.blob(name)
                continue
            try:
                data = self.log.blobs.whole(name)
            except blobs.BadBlob:
                continue
            if data:
                yield name, data
