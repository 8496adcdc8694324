"""The SQLite file. It stores and finds rows and blobs, and vouches for none of them."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from eventsourcing.persistence import IntegrityError, PersistenceError, StoredEvent
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteDatastore

from sbl_ledger import resources
from sbl_ledger.domain.extent import Extent
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError
from sbl_ledger.ledger.blobs import Packed
from sbl_ledger.ledger.rows import Row

STREAM = "ledger"
PAGE = 4096
_MAGIC = b"SQLite format 3\x00"
_APPLICATION_ID = b"SBL1"
_BUSY_SECONDS = 600
_READER_SECONDS = 20
_IN_LIST = 500
_ENVIRONMENT = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")
_SCHEMA = "SELECT name, type, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"


class LostRace(Exception):
    """Another writer took the next index first."""


def _scripts() -> list[str]:
    return resources.migrations("ledger", ".sql")


def _migrate(connection: sqlite3.Connection) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(_scripts()[version:], start=version + 1):
        connection.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {number};\nCOMMIT;")


_OPEN: Counter[Path] = Counter()


def is_open(path: Path) -> bool:
    """If so, nothing else in this process may open the file: closing it would drop SQLite's locks."""
    return _OPEN[path.resolve()] > 0


def _check_is_ledger(path: Path) -> None:
    """Looks before SQLite does, because opening would switch a stranger's database to WAL."""
    try:
        with path.open("rb") as file:
            start = file.read(72)
    except FileNotFoundError:
        raise BadInput(
            f"{path}: there is no ledger here.", "Make one with `sbl-ledger init`, or name one with --ledger."
        ) from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    if not start.startswith(_MAGIC) or start[68:] != _APPLICATION_ID:
        raise BadInput(f"{path}: this file is not a ledger.")


class Store:
    extent: Extent | None = None
    """Set where this is an unpacked bundle."""

    def __init__(self, path: Path) -> None:
        if not is_open(path):
            _check_is_ledger(path)
        self.name = str(path)
        self.path = path.resolve()
        in_writable_folder = os.access(self.path.parent, os.W_OK)
        self.writable = in_writable_folder and os.access(self.path, os.W_OK)
        # A reader of a WAL database needs files beside it, unless it is told that nothing can change.
        frozen = not self.writable and not self.beside("-wal").exists()
        mode = "mode=rw" if self.writable else "immutable=1" if frozen else "mode=ro"
        self._uri = f"{self.path.as_uri()}?{mode}"
        self._datastore = SQLiteDatastore(self._uri, lock_timeout=_BUSY_SECONDS, originator_id_type="text")
        self._recorder = SQLiteApplicationRecorder(self._datastore, events_table_name="events")
        self._is_open = True
        _OPEN[self.path] += 1
        try:
            self._upgrade()
        except LedgerError:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path) -> "Store":
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA page_size = 8192")
            _migrate(connection)
        return cls(path)

    def _upgrade(self) -> None:
        ((version,),) = self._select("PRAGMA user_version")
        if version > len(_scripts()):
            raise BadInput(f"{self.name}: a newer release wrote this ledger.", "Upgrade sbl-ledger.")
        if version < len(_scripts()) and self.writable:
            with self._errors(), closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as connection:
                _migrate(connection)

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        """For all but events. The recorder's pool would cost more than the look-up of a blob itself."""
        connection = sqlite3.connect(self._uri, _BUSY_SECONDS, check_same_thread=False, uri=True)
        connection.execute("PRAGMA cache_size = -32000")
        # Blobs share the journal with the events that follow them, whose commit flushes both.
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    def close(self) -> None:
        _OPEN[self.path] -= self._is_open
        self._is_open = False
        self._datastore.close()
        if connection := vars(self).pop("_connection", None):
            connection.close()

    def hold_bundle(self, name: str, extent: Extent) -> None:
        self.name, self.extent, self.writable = name, extent, False

    def graph_folder(self) -> Path | None:
        """Where the embedded graph is kept; None if it cannot be."""
        if not (self.writable or self.extent):
            return None
        (folder := self.beside(".graph")).mkdir(exist_ok=True)
        return folder

    def beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)

    def lock_file(self, name: str) -> Path:
        (folder := self.beside(".locks")).mkdir(exist_ok=True)
        return folder / name

    def rows(self, start: int, stop: int) -> list[Row]:
        with self._errors():
            return _rows(self._recorder.select_events(STREAM, gt=start - 1, lte=stop - 1))

    def scan(self, stop: int) -> Iterator[list[Row]]:
        """Pages of all rows below `stop`, however far apart their indexes are."""
        after = -1
        while True:
            with self._errors():
                page = _rows(self._recorder.select_events(STREAM, gt=after, lte=stop - 1, limit=PAGE))
            if not page:
                return
            yield page
            after = page[-1].position

    def last_row(self) -> Row | None:
        with self._errors():
            found = _rows(self._recorder.select_events(STREAM, lte=2**53, desc=True, limit=1))
        return found[0] if found else None

    def rows_about(self, subjects: Sequence[str]) -> list[Row]:
        found: list[Row] = []
        with self._errors():
            for start in range(0, len(subjects), _IN_LIST):
                topics = subjects[start : start + _IN_LIST]
                found += _rows(self._recorder.select_notifications(None, -1, topics=topics))
        return sorted(found, key=lambda row: row.position)

    def append(self, rows: Sequence[Row], blobs: Mapping[str, Packed]) -> None:
        """Blobs first, so that no event ever names one that is absent. The rows commit whole."""
        with self._errors():
            if blobs:
                with self._connection as connection:
                    values = ((bytes.fromhex(name), *packed) for name, packed in blobs.items())
                    connection.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", values)
            try:
                stored = [StoredEvent(STREAM, row.position, row.subject, row.state()) for row in rows]
                if stored:
                    self._recorder.insert_events(stored)
            except IntegrityError:
                raise LostRace from None

    def erase(self, names: Iterable[str]) -> bool:
        """Deletes blobs, and their bytes in free pages and in the journal. False if a reader keeps those alive."""
        with (
            self._errors(),
            closing(sqlite3.connect(self._uri, _READER_SECONDS, isolation_level=None, uri=True)) as own,
        ):
            own.execute("PRAGMA secure_delete = ON")
            own.execute("BEGIN IMMEDIATE")
            guards = own.execute(f"{_SCHEMA} AND name = 'blobs_are_never_deleted'").fetchall()
            own.execute("DROP TRIGGER IF EXISTS blobs_are_never_deleted")
            own.executemany("DELETE FROM blobs WHERE name = ?", ([bytes.fromhex(name)] for name in names))
            for *_, definition in guards:
                own.execute(definition)
            own.execute("COMMIT")
            own.execute("VACUUM")  # pages that were split or freed before may still hold a copy
            return not own.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def blob(self, name: str) -> Packed | None:
        found = self._select("SELECT codec, data FROM blobs WHERE name = ?", [bytes.fromhex(name)])
        return Packed(*found[0]) if found else None

    def blobs(self) -> Iterator[tuple[bytes, Packed]]:
        with self._errors():
            for name, codec, data in self._connection.execute("SELECT name, codec, data FROM blobs"):
                yield name if isinstance(name, bytes) else str(name).encode(), Packed(codec, data)

    def blob_count(self) -> int:
        return int(self._select("SELECT count(*) FROM blobs")[0][0])

    def faults(self) -> Iterator[str]:
        """What is wrong with the file itself: anything that could show two readers different rows."""
        for (line,) in self._select("PRAGMA integrity_check(10)"):
            if line != "ok":
                yield f"SQLite finds the file damaged: {line}"
        for stream, index in self._select(
            "SELECT originator_id, originator_version FROM events WHERE originator_id IS NOT ? "
            "OR typeof(originator_version) != 'integer' OR originator_version NOT BETWEEN 0 AND ? LIMIT 10",
            [STREAM, 2**53],
        ):
            yield f"event {index!r}: its row, in stream {stream!r}, stands outside the ledger's sequence"
        with closing(sqlite3.connect(":memory:")) as model:
            _migrate(model)
            expected = set(model.execute(_SCHEMA))
        actual = set(self._select(_SCHEMA))
        # A missing trigger changes no answer, so it is no fault.
        changed = (actual - expected) | {entry for entry in expected - actual if entry[1] != "trigger"}
        for name, kind in sorted({entry[:2] for entry in changed}):
            yield f"the {kind} {name!r} is not as the migrations define it"

    def _select(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._explained(error) from None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (PersistenceError, sqlite3.Error, IndexError, UnicodeDecodeError) as error:
            raise self._explained(error.__cause__ or error) from None

    def _explained(self, error: BaseException) -> LedgerError:
        if getattr(error, "sqlite_errorname", "").startswith(_ENVIRONMENT):
            return LedgerError(f"{self.name}: {error}.", "What was recorded before is intact.")
        return IntegrityFailure(f"{self.name}: the file is damaged: {error}.")


def _rows(stored: Iterable[StoredEvent]) -> list[Row]:
    return [
        Row.parse(event.originator_version, event.topic, event.state)
        for event in stored
        if type(event.originator_version) is int
    ]
