"""Opening a bundle, as a read-only ledger in a temporary folder. It must be what its seal says, and complete.

These are the first two points of step 0 of verification, which verify/bundle.py states.
"""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from hashlib import file_digest
from pathlib import Path

from sbl_ledger.bundles import layout
from sbl_ledger.bundles.calls import AbsentCalls
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.events.base import run_scope
from sbl_ledger.domain.extent import Extent
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError
from sbl_ledger.formats import bags
from sbl_ledger.ledger import rows as codec
from sbl_ledger.ledger.parallel import side_by_side
from sbl_ledger.ledger.rows import Header, Malformed, Row
from sbl_ledger.ledger.sqlite import SqliteStore, fill
from sbl_ledger.ledger.store import Pages, blob_pages
from sbl_ledger.proof import merkle
from sbl_ledger.proof.notes import Checkpoint, NoteError
from sbl_ledger.reporting import Advance, Reporter

_PAGE_BYTES = 4 << 20
_USUAL_LINE = 600
_DECODERS = 2
"""More would only wait for the process that stores."""
_Lines = list[layout.EventLine]


class Bundle:
    """`store` is checked against the seal. That the seal was signed is for a `Log` or for `verify` to show."""

    def __init__(self, path: Path, folder: Path, reporter: Reporter) -> None:
        self._path = path
        self._frontier = merkle.Frontier()
        self._run_scopes: set[str] = set()
        """Of the runs that the events so far have opened."""
        self._absent_calls = AbsentCalls()
        self.absent_results = 0
        """How many tables and audits of claims it leaves out. Their scope is `cross`, as they may draw on any run."""
        with closing(bags.BagReader(path)) as bag, self._unpacking_into(folder):
            if layout.SEAL not in bag.sizes and layout.EVENTS not in bag.sizes:
                raise BadInput(f"{path}: this zip is not a bundle.")
            note = bag.read(layout.CHECKPOINT)
            seal_line, self.seal = self._read_seal(bag.read(layout.SEAL), note)
            self._check_note(note)
            self.extent = Extent(frozenset(self.seal.left_out), self.seal.withheld, bool(self.seal.where))
            self._check_names(bag)
            self.tables = {name: bag.read(name) for name in self.seal.members if name.startswith(layout.TABLES)}
            info = bag.read(layout.INFO) if layout.INFO in self.seal.members else b""
            self.organisation = layout.organisation_in(info)
            fill(folder / "ledger.sbl", self._pages(bag, seal_line, reporter), is_temporary=True)
            self._check_left_out()
            self.store = SqliteStore(folder / "ledger.sbl")
        self.extent = self._absent_calls.added_to(self.extent)
        self.store.hold_bundle(str(path), self.extent)

    @cached_property
    def sha256(self) -> str:
        """Of the zip, which is what a sign-off names."""
        with self._path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()

    @contextmanager
    def _unpacking_into(self, folder: Path) -> Iterator[None]:
        """A temporary ledger that cannot be written says nothing of the bundle."""
        try:
            yield
        except (BadInput, IntegrityFailure):
            raise
        except (LedgerError, sqlite3.OperationalError) as error:
            cause = error.message if isinstance(error, LedgerError) else f"{error}."
            raise LedgerError(
                f"{self._path}: it cannot be unpacked in {folder.parent}: {cause}",
                "If that disk is full, make room, or name another folder in TMPDIR.",
            ) from None

    def _read_seal(self, line: bytes, note: bytes) -> tuple[layout.EventLine, ev.BundleExported]:
        """The last event as it is stored, with the note that signs it; and what it says."""
        header, _, rest = line.partition(b"\t")
        body, _, _ = rest.partition(b"\t")
        try:
            if layout.event_line(header, body) != line:
                raise Malformed("it is malformed")
            seal = codec.decode(Header.parse(header), body).body
            if not isinstance(seal, ev.BundleExported):
                raise Malformed("it is not an export")
        except Malformed as error:
            raise self._failure(f"its member {layout.SEAL}: {error}") from None
        return layout.EventLine(header, body, note), seal

    def _check_note(self, note: bytes) -> None:
        """The seal cannot hold the hash of the note that signs it, so a further line could be added unseen."""
        try:
            if len(Checkpoint.parse(note).signatures) > 1:
                raise NoteError("it has a line that the export did not write")
        except NoteError as error:
            raise self._failure(f"its member {layout.CHECKPOINT}: {error}") from None

    def _check_names(self, bag: bags.BagReader) -> None:
        """It has the members that the seal lists, those that no seal can list, and no other."""
        unlisted = {layout.SEAL, layout.CHECKPOINT, bags.MANIFEST, bags.TAG_MANIFEST}
        allowed = self.seal.members.keys() | unlisted
        required = allowed | {layout.EVENTS, layout.BLOBS}
        if missing := required - bag.sizes.keys():
            raise self._failure(f"its member {min(missing)} is missing")
        if added := bag.sizes.keys() - allowed:
            raise self._failure(f"its member {min(added)} was added: the signed export does not list it")

    def _check_hashes(self, bag: bags.BagReader) -> None:
        """Each member has the hash that the seal gives, and the bag's own manifests say the same."""
        for name, digest in self.seal.members.items():
            if name not in bag.hashes:
                with bag.stream(name):
                    pass  # closing the stream reads it to its end, and keeps its hash
            if bag.hashes[name] != digest:
                raise self._failure(f"its member {name} is not the one that was signed")
        for name, data in bags.manifests(bag.hashes).items():
            if bag.read(name) != data:
                raise self._failure(f"its member {name} is not the list of the others")

    def _check_left_out(self) -> None:
        not_runs = [run for run in self.extent.left_out if run_scope(run) not in self._run_scopes]
        if not_runs:
            raise self._failure(f"it leaves out event {min(not_runs)}, which is not a run")

    def _pages(self, bag: bags.BagReader, seal: layout.EventLine, reporter: Reporter) -> Pages:
        """All that the ledger holds. The seal comes only once the members have the hashes that it gives."""
        with reporter.task("Unpacking", bag.sizes[layout.EVENTS] + bag.sizes[layout.BLOBS]) as advance:
            with bag.stream(layout.BLOBS) as member:
                for blobs in blob_pages(layout.read_blobs(member)):
                    yield [], dict(blobs)
                    advance(sum(layout.BLOB_HEAD_SIZE + len(packed.data) for _, packed in blobs))
            with bag.stream(layout.EVENTS) as member:
                events = bag.sizes[layout.EVENTS] // _USUAL_LINE
                for lines, subjects in _with_subjects(_in_pages(layout.read_events(member), advance), events):
                    yield list(map(self._row, lines, subjects)), {}
        self._check_hashes(bag)
        yield [self._row(seal, self.seal.subject(), is_seal=True)], {}

    def _row(self, line: layout.EventLine, subject: str | Malformed, is_seal: bool = False) -> Row:
        """The next event, as a ledger stores it."""
        index = self._frontier.size
        try:
            header = Header.parse(line.header)
            if header.type == ev.RunOpened.TYPE:
                self._run_scopes.add(run_scope(index))
            self._check_complete(index, header, has_body=bool(line.body))
            if line.checkpoint and header.type != ev.KeysChanged.TYPE and not is_seal:
                raise Malformed("it has a checkpoint, which only a change of keys and the seal have")
            if not line.body:
                self._absent_calls.add(header)
                self.absent_results += header.scope == "cross"
            if isinstance(subject, Malformed):
                raise subject
        except Malformed as error:
            raise self._failure(f"event {index}: {error}") from None
        nodes = codec.stored_nodes(self._frontier.append(merkle.leaf_hash(line.header)))
        return Row(index, subject, line.header, line.body, nodes, line.checkpoint)

    def _check_complete(self, index: int, header: Header, has_body: bool) -> None:
        """The proof of completeness: every header is here, and each says whether its body must be."""
        if header.position != index:
            raise Malformed(f"it is missing; event {header.position} stands in its place")
        if header.scope not in self._run_scopes and header.scope not in ev.SCOPES:
            raise Malformed(f"its scope, {header.scope}, is not one of this ledger")
        need = self.extent.need(header.type, header.scope)
        if need == "required" and not has_body:
            raise Malformed(f"this {header.type} event is in scope, and was left out")
        if need == "excluded" and has_body:
            raise Malformed(f"this {header.type} event is of a run that the bundle says it leaves out")

    def _failure(self, what: str) -> IntegrityFailure:
        return IntegrityFailure(f"{self._path}: {what}.", "Do not rely on this bundle.")


def _in_pages(lines: Iterable[layout.EventLine], advance: Advance) -> Iterator[_Lines]:
    page: _Lines = []
    size = 0
    for line in lines:
        page.append(line)
        size += len(line.header) + len(line.body) + len(line.checkpoint)
        if size > _PAGE_BYTES:
            yield page
            advance(size)
            page, size = [], 0
    yield page


def _with_subjects(pages: Iterable[_Lines], events: int) -> Iterator[tuple[_Lines, list[str | Malformed]]]:
    """Bodies are decoded in other processes, while this one stores the pages before them."""
    waiting = deque[_Lines]()

    def tasks() -> Iterator[Callable[[], list[str | Malformed]]]:
        for page in pages:
            waiting.append(page)
            yield partial(_subjects, [line.header for line in page], [line.body for line in page])

    for subjects in side_by_side(tasks(), events, _DECODERS):
        yield waiting.popleft(), subjects


def _subjects(headers: list[bytes], bodies: list[bytes]) -> list[str | Malformed]:
    """What each event is filed under, or else what is wrong with it."""
    subjects: list[str | Malformed] = []
    for header, body in zip(headers, bodies, strict=True):
        try:
            subjects.append(codec.decode(Header.parse(header), body).body.subject() if body else "")
        except Malformed as error:
            subjects.append(error)
    return subjects
