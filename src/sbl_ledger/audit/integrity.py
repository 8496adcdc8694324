"""Steps 1 to 4 of verification: the stored bytes are the ones that were signed.

These read raw rows and trust none of them, so they go on past a fault and say where it is.
"""

from sbl_ledger.audit.anchoring import Anchors
from sbl_ledger.audit.report import Report
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.ledger import rows as codec
from sbl_ledger.ledger.blobs import BadBlob, BlobReader
from sbl_ledger.ledger.log import authority_of
from sbl_ledger.ledger.rows import BLOCK, HINT_SIZE, Header, Malformed, Row
from sbl_ledger.ledger.store import Store
from sbl_ledger.proof import merkle
from sbl_ledger.proof.authority import Authority
from sbl_ledger.proof.notes import Checkpoint, NoteError, VerifierKey, base64
from sbl_ledger.reporting import Reporter


class Signatures:
    """Step 1. Each checkpoint is signed by a key that the log had authorised."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._step = report.steps["signatures"]
        self._authority: Authority | None = None
        self._checkpoints = self._signed_size = 0
        self._last_signed: dict[VerifierKey, int] = {}

    def take(self, row: Row, body: ev.AnyBody | None) -> Checkpoint | None:
        checkpoint = successor = None
        try:
            if row.position == 0 and isinstance(body, ev.LedgerCreated):
                self._authority = authority_of(body.origin, body)
            elif self._authority and isinstance(body, ev.KeysChanged):
                successor = authority_of(self._authority.origin, body)
            if not row.checkpoint and not successor:
                return None
            self._checkpoints, self._signed_size = self._checkpoints + 1, row.position + 1
            checkpoint = Checkpoint.parse(row.checkpoint)
            if self._authority:
                self._last_signed |= dict.fromkeys(self._authority.check(checkpoint, successor), checkpoint.size)
                self._authority = successor or self._authority
        except NoteError as error:
            self._step.fail(f"event {row.position}: its key or checkpoint is invalid: {error}")
        return checkpoint

    def finish(self, size: int, anchors: Anchors) -> None:
        step, key, kept = self._step, anchors.key, anchors.kept
        step.summary = f"{counted(self._checkpoints, 'checkpoint')} signed by authorised keys"
        if self._authority is None:
            step.fail("event 0: it names no usable key, so no signature can be checked")
            return
        if self._signed_size < size:
            step.fail(f"event {self._signed_size}: no checkpoint covers it, or the events after it")
        if key and key not in self._last_signed:
            step.fail(
                f"event 0: the key that you gave never signed this ledger, whose key is {self._authority.keys[0]}"
            )
        elif key and self._last_signed[key] < size:
            step.notes.append(f"your key signed up to size {self._last_signed[key]}, and keys that it authorised since")
        if kept:
            try:
                if kept.origin != self._authority.origin or not kept.signers(self._last_signed):
                    raise NoteError("no key of this ledger signed it")
                for witness in anchors.witnesses:
                    if not kept.signers([witness]):
                        raise NoteError(f"{witness.name} did not countersign it")
                    step.notes.append(f"{witness.name} countersigned the first {kept.size:,} events")
            except NoteError as error:
                step.fail(f"the checkpoint that you kept, of size {kept.size}: {error}")
        self._report.anchored = key is not None and not step.problems


class Tree:
    """Step 2. The headers are contiguous, and hash to every checkpoint and to the one that the auditor kept."""

    def __init__(self, report: Report, kept: Checkpoint | None) -> None:
        self._report = report
        self._step = report.steps["tree"]
        self._kept = kept
        self._frontier = merkle.Frontier()
        self._next = self._signed_size = 0
        self._diverged = False
        """After one wrong leaf every later root is wrong too, which is not worth saying."""

    def header(self, row: Row) -> Header | None:
        if row.position != self._next:
            self._diverge(f"event {self._next}: it is missing; the next row is {row.position}")
        self._next = row.position + 1
        nodes = codec.stored_nodes(self._frontier.append(merkle.leaf_hash(row.header)))
        try:
            header = Header.parse(row.header)
        except Malformed as error:
            self._diverge(f"event {row.position}: {error}")
            return None
        if header.position != row.position:
            self._diverge(f"event {row.position}: its row holds the header of event {header.position}")
        elif nodes[: 2 * HINT_SIZE] != row.nodes[: 2 * HINT_SIZE]:
            self._diverge(f"event {row.position}: its header is not the one whose hash was stored with it")
        elif nodes != row.nodes and not self._diverged:
            block = f"events {row.position - row.position % BLOCK} to {row.position}"
            self._diverge(f"{block}: their headers do not match the subtree hashes stored with the last")
        if self._kept and self._kept.size == self._next and self._kept.root != self._frontier.root():
            self._step.fail(f"events 0 to {row.position}: they are not those of the checkpoint that you kept")
        return header

    def checkpoint(self, row: Row, checkpoint: Checkpoint) -> None:
        if checkpoint.size != row.position + 1:
            self._step.fail(f"event {row.position}: it carries a checkpoint for size {checkpoint.size}")
        elif checkpoint.root != self._frontier.root() and not self._diverged:
            self._diverge(f"events {self._signed_size} to {row.position}: they do not hash to the signed root")
        self._signed_size = row.position + 1

    def finish(self) -> None:
        self._step.summary = f"{counted(self._next, 'header')} in order, under every signed root"
        self._report.size, self._report.root = self._next, base64(self._frontier.root())
        if self._kept and self._kept.size > self._next:
            self._step.fail(
                f"event {self._next}: it is missing; the checkpoint that you kept has {self._kept.size} events, "
                "so the ledger was rolled back"
            )
        elif self._kept:
            self._step.summary += f"; the first {self._kept.size:,} are those that you saw"

    def _diverge(self, problem: str) -> None:
        self._step.fail(problem)
        self._diverged = True


def _body(report: Report, row: Row, header: Header) -> ev.AnyBody | None:
    """Step 3. A body matches its header and its schema."""
    step = report.steps["bodies"]
    try:
        body = codec.decode(header, row.body).body
    except Malformed as error:
        step.fail(f"event {row.position}: {error}")
        return None
    if body.subject() != row.subject:
        step.fail(f"event {row.position}: it is filed under {row.subject!r}, not {body.subject()!r}")
    return body


class Blobs:
    """Step 4. Each blob that an event names is present or has a recorded erasure, and every blob matches its name."""

    def __init__(self, report: Report, store: Store) -> None:
        self._step, self._store = report.steps["blobs"], store
        self._named: dict[bytes, int] = {}
        self._erased: dict[bytes, int] = {}
        self._withheld: set[bytes] = set()

    def take(self, index: int, body: ev.AnyBody) -> None:
        extent = self._store.extent
        for name in map(bytes.fromhex, body.blobs.values()):
            if extent and not extent.holds_text_of(body):
                self._withheld.add(name)
            else:
                self._named.setdefault(name, index)
        if isinstance(body, ev.TextErased):
            self._erased |= {bytes.fromhex(text.sha256): index for text in body.texts}

    def finish(self, reporter: Reporter) -> None:
        step, named, reader = self._step, self._named, BlobReader(self._store.blob)
        faults, strays, present, back = [], [], 0, 0
        with reporter.task("Checking blobs", self._store.blob_count()) as advance:
            for name, packed in self._store.blobs():
                advance(1)
                event = named.pop(name, None)
                present, back = present + (event is not None), back + (name in self._erased)
                try:
                    reader.unpack(name.hex(), packed)
                    if event is None and self._store.extent:
                        raise BadBlob("does not belong in this bundle")
                except BadBlob as error:
                    if event is None:
                        strays.append(f"blob {name.hex()}, which no event names, {error}")
                    else:
                        faults.append((event, f"its blob {name.hex()} {error}"))
        faults += [(at, f"its blob {name.hex()} is missing") for name, at in named.items() if name not in self._erased]
        for problem in [*(f"event {event}: {fault}" for event, fault in sorted(faults)), *strays]:
            step.fail(problem)
        step.summary = f"{counted(present, 'blob')} present and unchanged"
        if self._erased:
            events = sorted(set(self._erased.values()))
            listed = ", ".join(map(str, events[:10])) + (" and more" if events[10:] else "")
            step.notes.append(f"{counted(len(self._erased), 'text')} erased; the reasons are in event {listed}")
        if back:
            step.notes.append(
                f"{counted(back, 'erased text')} in the file: recorded again since, or `erase` was cut off"
            )
        if self._withheld:
            step.notes.append(f"{counted(len(self._withheld), 'text')} withheld: only the hashes are here")


def check_integrity(report: Report, store: Store, anchors: Anchors, reporter: Reporter) -> None:
    signatures, tree, blobs = Signatures(report), Tree(report, anchors.kept), Blobs(report, store)
    last = store.last_row()
    size, bodies = last.position + 1 if last else 0, 0
    with reporter.task("Checking events", size) as advance:
        for page in store.scan(size):
            for row in page:
                header = tree.header(row)
                body = _body(report, row, header) if header and (row.body or not store.extent) else None
                if checkpoint := signatures.take(row, body):
                    tree.checkpoint(row, checkpoint)
                if body:
                    bodies += 1
                    blobs.take(row.position, body)
            advance(len(page))
    signatures.finish(size, anchors)
    tree.finish()
    for fault in store.faults():
        report.steps["tree"].fail(fault)
    report.steps["bodies"].summary = f"{counted(bodies, 'body')} matching header and schema"
    blobs.finish(reporter)
