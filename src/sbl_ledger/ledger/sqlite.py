"""The SQLite file. It is in WAL mode, so readers and the writer do not wait for each other."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from eventsourcing.persistence import IntegrityError, PersistenceError
from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteCursor

from sbl_ledger import resources
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError
from sbl_ledger.ledger.blobs import Packed
from sbl_ledger.ledger.connections import BUSY_SECONDS, Connections
from sbl_ledger.ledger.drives import ONE_MACHINE, network_drive
from sbl_ledger.ledger.journal import Journal, fingerprint_of
from sbl_ledger.ledger.leftover import Leftover
from sbl_ledger.ledger.locks import waiting_lock
from sbl_ledger.ledger.rows import Row
from sbl_ledger.ledger.store import LAST_INDEX, SMALL_BLOB, STREAM, LostRace, Pages, Store, as_rows, as_stored
from sbl_ledger.reporting import Reporter

_MAGIC = b"SQLite format 3\x00"
_APPLICATION_ID = b"SBL1"
_READER_SECONDS = 20
_IN_LIST = 500
_BLOBS_CACHED = 1024
"""A pass over all blobs reads each page once, so SQLite's cache is emptied after this many."""
_ROWS = "SELECT originator_version, topic, state FROM events"
"""Rows are read in SQL, which takes half as long as through the recorder."""
_LEAST_CACHE_KB, _MOST_CACHE_KB = 2000, 160_000
_CACHE_PER_BLOB = 150
"""In bytes. While a ledger is filled, the cache holds the index of the blobs' names, which come in no order."""
_ENVIRONMENT = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY", "SQLITE_PROTOCOL")
_SCHEMA = "SELECT name, type, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"


def _scripts() -> list[str]:
    return resources.migrations("ledger", ".sqlite.sql")


def _migrate(connection: sqlite3.Connection) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(_scripts()[version:], start=version + 1):
        connection.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {number};\nCOMMIT;")


def _insert(cursor: sqlite3.Connection | SQLiteCursor, rows: Sequence[Row], blobs: Mapping[str, Packed]) -> None:
    events = [(STREAM, row.position, row.subject, row.state()) for row in rows]
    cursor.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", events)
    values = [(bytes.fromhex(name), *packed) for name, packed in blobs.items()]
    cursor.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", values)


def fill(path: Path, pages: Pages, is_temporary: bool = False) -> None:
    """Makes a ledger that nobody else knows of yet. It is written without a journal, so a failure leaves it broken."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA page_size = 8192")
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute(f"PRAGMA synchronous = {'OFF' if is_temporary else 'FULL'}")
        _migrate(connection)
        stored = 0
        for rows, blobs in pages:
            stored += len(blobs)
            kilobytes = min(_LEAST_CACHE_KB + stored * _CACHE_PER_BLOB // 1024, _MOST_CACHE_KB)
            connection.execute(f"PRAGMA cache_size = -{kilobytes}")
            _insert(connection, rows, blobs)
        connection.commit()
        connection.execute("PRAGMA journal_mode = WAL")


_OPEN: set["SqliteStore"] = set()


def is_open(path: Path) -> bool:
    """If so, nothing else in this process may open the file: closing it would drop SQLite's locks."""
    return bool(_stores_of(path.resolve()))


def _stores_of(path: Path) -> list["SqliteStore"]:
    return [store for store in _OPEN.copy() if store.path == path]


def _check_is_ledger(path: Path) -> None:
    """Looks before SQLite does, because opening would switch a stranger's database to WAL."""
    try:
        with path.open("rb") as file:
            start = file.read(72)
    except FileNotFoundError:
        advice = "Make one with `sbl-ledger init`, or name one with --ledger."
        if not (journal := Journal(path)).is_empty():
            advice = _left_behind(journal)
        raise BadInput(f"{path}: there is no ledger here.", advice) from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    if not start.startswith(_MAGIC) or start[68:] != _APPLICATION_ID:
        raise BadInput(f"{path}: this file is not a ledger.")


def _left_behind(journal: Journal) -> str:
    return (
        f"{journal.path} may hold the latest events of the ledger that was here. "
        "Move it beside that file, under that file's name with -wal added."
    )


class SqliteStore(Store):
    IS_SHARED = False

    def __init__(self, path: Path, reporter: Reporter | None = None, *, is_alone: bool = False) -> None:
        """With `is_alone` it reads the file as it is, without its journal."""
        if not (is_alone or is_open(path)):
            _check_is_ledger(path)
        self.name = str(path)
        self.path = path.resolve()
        self.location = str(self.path)
        self.writable = not is_alone and os.access(self.path.parent, os.W_OK) and os.access(self.path, os.W_OK)
        self._reporter = reporter or Reporter()
        self._journal = Journal(self.path)
        prepare = self._prepare_to_write if self.writable else self._prepare_to_read
        self._connections = Connections(self._journal, (lambda: "immutable=1") if is_alone else prepare)
        self._locks_held = 0
        self._has_written = False
        _OPEN.add(self)
        try:
            self._upgrade()
        except BaseException:
            self.close()
            raise

    def _prepare_to_write(self) -> str:
        if leftover := self._leftover():
            leftover.mend()
        return "mode=rw"

    def _prepare_to_read(self) -> str:
        """A reader of a WAL database needs files beside it, unless it is told that nothing can change."""
        journal = self._journal
        if leftover := self._leftover():
            leftover.refuse_if_foreign()
        if journal.path.exists() and journal.index.exists():
            return "mode=ro"
        if journal.is_empty():
            return "immutable=1"
        if os.access(self.path.parent, os.W_OK):
            return "mode=ro"
        raise LedgerError(
            f"{journal.path}: this journal may hold the latest events, and cannot be read in a read-only folder.",
            f"Copy it and {self.path.name} to a folder that you can write to.",
        )

    def _leftover(self) -> Leftover | None:
        if not self.path.exists():
            _check_is_ledger(Path(self.name))
        stores = _stores_of(self.path)
        if self._journal.is_empty() or self._journal.is_vouched_for():
            return None
        if any(store._connections.is_writing for store in stores):
            return None
        for store in stores:  # the check reads the file, and that would drop their locks
            store._connections.close_if_unused()
        return Leftover(self._journal, partial(SqliteStore, is_alone=True), self._reporter)

    @classmethod
    def publish(cls, path: Path, pages: Pages) -> None:
        taken = BadInput(f"{path}: this file exists, and a ledger is never overwritten.", "Name another.")
        if os.path.lexists(path):
            raise taken
        if not (journal := Journal(path)).is_empty():
            raise BadInput(
                f"{journal.path}: this is left from another ledger, and SQLite would apply it.", _left_behind(journal)
            )
        try:
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".sbl-") as folder:
                fill(draft := Path(folder, "ledger"), pages)
                _give_name(draft, path)
        except FileExistsError:
            raise taken from None
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"{path}: the ledger cannot be made here: {getattr(error, 'strerror', error)}.") from None

    def _upgrade(self) -> None:
        ((version,),) = self._select("PRAGMA user_version")
        if version > len(_scripts()):
            raise BadInput(f"{self.name}: a newer release wrote this ledger.", "Upgrade sbl-ledger.")
        if version < len(_scripts()) and self.writable:
            with self._errors(), closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS)) as connection:
                _migrate(connection)

    @property
    def _uri(self) -> str:
        return self._connections.open().uri

    @property
    def _connection(self) -> sqlite3.Connection:
        return self._connections.open().connection

    @property
    def _recorder(self) -> SQLiteAggregateRecorder:
        return self._connections.open().recorder

    def close(self) -> None:
        self._connections.close()
        _OPEN.discard(self)

    def graph_folder(self) -> Path | None:
        if not (self.writable or self.extent):
            return None
        (folder := self.beside(".graph")).mkdir(exist_ok=True)
        return folder

    def beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)

    @contextmanager
    def lock(self, name: str, what: str, reporter: Reporter) -> Iterator[None]:
        """The journal is folded in as the outermost lock ends: after a batch or, in a run, after all of them."""
        if not self.writable:
            yield
            return
        self._connections.close_if_changed()
        with self._errors():
            self._connections.open()  # first, or the check of a leftover journal would take the lock for its writer's
        self._warn_of_a_network_drive(reporter)
        self._journal.locks.mkdir(exist_ok=True)
        with waiting_lock(self._journal.locks / name, what, reporter):
            self._connections.close_if_changed()
            self._connections.is_writing = True
            self._locks_held += 1
            try:
                yield
            finally:
                self._locks_held -= 1
                if self._locks_held:
                    self._journal.vouch()
                else:
                    self._fold(reporter)

    def _fold(self, reporter: Reporter) -> None:
        with self._errors():
            obstacle = self._connections.fold()
        if obstacle:
            reporter.note(
                f"{self.name}: its latest events are still in {self._journal.path.name}: {obstacle}. "
                "Until that is gone, copy the ledger only with `sbl-ledger copy`."
            )

    def _warn_of_a_network_drive(self, reporter: Reporter) -> None:
        if not self._has_written and (drive := network_drive(self.path)):
            reporter.note(f"{self.name} is on a network drive ({drive}). {ONE_MACHINE}")
        self._has_written = True

    def last_row(self) -> Row | None:
        """Every reading starts here."""
        self._connections.close_if_changed()
        query = f"{_ROWS} WHERE originator_id = ? AND originator_version <= ? ORDER BY originator_version DESC LIMIT 1"
        return next(iter(as_rows(self._select(query, [STREAM, LAST_INDEX]))), None)

    def fingerprint(self) -> Hashable:
        return fingerprint_of(self.path)

    def _rows(self, start: int, stop: int, limit: int) -> list[Row]:
        span = "originator_id = ? AND originator_version BETWEEN ? AND ?"
        query = f"{_ROWS} WHERE {span} ORDER BY originator_version LIMIT ?"
        return as_rows(self._select(query, [STREAM, start, stop - 1, limit]))

    def rows_about(self, subjects: Sequence[str]) -> list[Row]:
        return sorted(as_rows(self._select_among(f"{_ROWS} WHERE topic", subjects)), key=lambda row: row.position)

    def positions_about(self, subject: str) -> list[int]:
        query = "SELECT originator_version FROM events WHERE topic = ? AND typeof(originator_version) = 'integer'"
        with self._errors():
            return sorted(index for (index,) in self._connection.execute(query, [subject]))

    def forget(self) -> None:
        self._select("PRAGMA shrink_memory")

    def append_pages(self, pages: Callable[[], Pages]) -> None:
        with self._errors():
            try:
                with self._recorder.datastore.transaction(commit=True) as cursor:
                    for rows, blobs in pages():
                        _insert(cursor, rows, blobs)
            except IntegrityError:
                raise LostRace from None

    def append(self, rows: Sequence[Row], blobs: Mapping[str, Packed]) -> None:
        with self._errors():
            if blobs:
                with self._connection as connection:
                    _insert(connection, [], blobs)
            try:
                self._recorder.insert_events(as_stored(rows))
            except IntegrityError:
                raise LostRace from None

    def erase(self, names: Iterable[str]) -> bool:
        with (
            self._errors(),
            closing(sqlite3.connect(self._uri, timeout=_READER_SECONDS, isolation_level=None, uri=True)) as own,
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

    def small_blobs(self, names: Collection[str]) -> dict[str, Packed]:
        query = f"SELECT name, codec, data FROM blobs WHERE length(data) <= {SMALL_BLOB} AND name"
        found = self._select_among(query, list(map(bytes.fromhex, names)))
        return {name.hex(): Packed(codec, data) for name, codec, data in found}

    def blobs(self, part: int = 0, parts: int = 1) -> Iterator[tuple[bytes, Packed]]:
        """Runs of rows, in the order in which they came, so that a blob's parts are near it."""
        query = "SELECT name, codec, data FROM blobs WHERE ((rowid >> 14) % :parts + :parts) % :parts = :part"
        lowest, highest = (self._select(f"SELECT {end}(rowid) FROM blobs")[0][0] or 0 for end in ("min", "max"))
        spans = [(-(2**63), 2**63 - 1)]
        if 0 < lowest <= highest < 2**32:  # else they were not numbered here, and all must be looked through
            query = "SELECT name, codec, data FROM blobs WHERE rowid BETWEEN :first AND :last"
            spans = [(run << 14, (run + 1 << 14) - 1) for run in range(part, (highest >> 14) + 1, parts)]
        with self._errors():
            for first, last in spans:
                values = {"part": part, "parts": parts, "first": first, "last": last}
                for number, (name, codec, data) in enumerate(self._connection.execute(query, values), start=1):
                    if parts == 1 and number % _BLOBS_CACHED == 0:
                        self.forget()
                    yield name if isinstance(name, bytes) else str(name).encode(), Packed(codec, data)

    def blob_count(self) -> int:
        return int(self._select("SELECT count(*) FROM blobs")[0][0])

    def faults(self) -> list[str]:
        return list(self._faults())

    def _faults(self) -> Iterator[str]:
        """In SQL, because it looks for rows that the recorder would pass over."""
        for (line,) in self._select("PRAGMA integrity_check(10)"):
            if line != "ok":
                yield f"SQLite finds the file damaged: {line}"
        for stream, index in self._select(
            "SELECT originator_id, originator_version FROM events WHERE originator_id IS NOT ? "
            "OR typeof(originator_version) != 'integer' OR originator_version NOT BETWEEN 0 AND ? LIMIT 10",
            [STREAM, LAST_INDEX],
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
            with self._connections:
                return self._connection.execute(sql, parameters).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._explained(error) from None

    def _select_among(self, sql: str, values: Sequence[object]) -> list[Any]:
        """`sql` ends in the column that must have one of the values."""
        found = []
        for start in range(0, len(values), _IN_LIST):
            some = values[start : start + _IN_LIST]
            found += self._select(f"{sql} IN ({','.join('?' * len(some))})", some)
        return found

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """The connections stay open meanwhile."""
        try:
            with self._connections:
                yield
        except (PersistenceError, sqlite3.Error, IndexError, UnicodeDecodeError) as error:
            raise self._explained(error.__cause__ or error) from None

    def _explained(self, error: BaseException) -> LedgerError:
        if not getattr(error, "sqlite_errorname", "").startswith(_ENVIRONMENT):
            return IntegrityFailure(
                f"{self.name}: the file is damaged: {error}.",
                "If it was copied or moved while a command wrote, or after one was killed, it lacks its -wal file.",
            )
        if drive := network_drive(self.path):
            return LedgerError(f"{self.name}: {error}. It is on a network drive ({drive}).", ONE_MACHINE)
        return LedgerError(f"{self.name}: {error}.", "If the disk is full, make room. What was recorded is intact.")


def _give_name(draft: Path, path: Path) -> None:
    """Unless that name is taken."""
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links
        path.touch(exist_ok=False)
        draft.replace(path)
