"""A ledger in the schema `sbl` of a PostgreSQL database. Once connected, it rides out a restart of the server."""

import logging
import os
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, LiteralString, TypeVar
from urllib.parse import unquote

import psycopg
from eventsourcing.persistence import IntegrityError, PersistenceError, StoredEvent
from eventsourcing.postgres import PostgresAggregateRecorder, PostgresDatastore
from platformdirs import user_cache_path
from psycopg.conninfo import conninfo_to_dict

from sbl_ledger import resources
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError
from sbl_ledger.ledger.blobs import Packed
from sbl_ledger.ledger.rows import Row
from sbl_ledger.ledger.store import LAST_INDEX, SMALL_BLOB, STREAM, LostRace, Pages, Store, as_rows, as_stored
from sbl_ledger.reporting import Reporter

T = TypeVar("T")
PATIENCE_SECONDS = 120
_BLOB_PAGE = 1000
_READERS_SECONDS = 5
_POOLER_PROBES = 5
_OLDER = """
SELECT 1 FROM (
    SELECT backend_xid FROM pg_stat_activity
    UNION ALL SELECT backend_xmin FROM pg_stat_activity
        WHERE pid != pg_backend_pid() AND coalesce(datname = current_database(), true)
    UNION ALL SELECT xmin FROM pg_replication_slots
) AS held(id) WHERE id IS NOT NULL AND age(id) >= age(%s::text::xid)
"""
"""Whatever is as old as a transaction. While there is any, a rewritten table keeps the rows that it deleted."""
_DAMAGE = ("XX", "42P01", "42703", "42804", "42883")
"""Internal errors; a table, a column or a type that is not as it was made."""


class _Server:
    def __init__(self, url: str) -> None:
        try:
            self.settings: dict[str, Any] = {"connect_timeout": 10, "keepalives_idle": 30, **conninfo_to_dict(url)}
            if "@" in unquote(f"{self.settings.get('host', '')}{self.settings.get('dbname', '')}"):
                raise ValueError
        except (psycopg.Error, ValueError):  # their messages would quote the password
            raise BadInput(
                "the ledger's URL is not one that PostgreSQL reads.",
                "Give postgresql://USER@HOST:PORT/DATABASE, and the password in PGPASSWORD.",
            ) from None
        user, host, port, database = (self.settings.get(key, "") for key in ("user", "host", "port", "dbname"))
        login = f"{user}@" if user else ""
        address = f"{host}:{port}" if port else host
        self.name = f"postgresql://{login}{address}/{database}"

    def connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(**self.settings, autocommit=True)
        with ExitStack() as unless_usable:
            unless_usable.callback(connection.close)
            if self._shares_its_session(connection):
                raise BadInput(
                    f"{self.name}: this is a pooler in transaction or statement mode, such as PgBouncer, "
                    "where the ledger's locks and prepared statements would go astray.",
                    "Connect to PostgreSQL itself, or set pool_mode = session for this database.",
                )
            unless_usable.pop_all()
        return connection

    def _shares_its_session(self, connection: psycopg.Connection[Any]) -> bool:
        """Whether its statements go to changing processes of the server, or to one that another client gets too."""
        own = _process_of(connection)
        if own == connection.info.backend_pid:  # a pooler makes up the id that it gives at the login
            return False
        with psycopg.connect(**self.settings, autocommit=True) as other:
            return any(_process_of(connection) != own or _process_of(other) == own for _ in range(_POOLER_PROBES))

    def explained(self, error: BaseException) -> LedgerError:
        said, state = " ".join(str(error).split("\n")[0].split()).rstrip("."), getattr(error, "sqlstate", None) or ""
        for secret in filter(None, [self.settings.get("password"), os.environ.get("PGPASSWORD")]):
            said = said.replace(secret, "***") if secret not in self.name else said
        if state.startswith(_DAMAGE):
            return IntegrityFailure(f"{self.name}: the database is damaged: {said}.")
        if "password" in said:
            return BadInput(f"{self.name}: PostgreSQL refused the password, or got none.", "Set PGPASSWORD.")
        what = "failed" if state else "cannot be reached"
        return LedgerError(f"{self.name}: PostgreSQL {what}: {said}.", "What was recorded before is intact.")


def _process_of(connection: psycopg.Connection[Any]) -> int:
    ((process,),) = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()
    return int(process)


def _scripts() -> list[str]:
    return resources.migrations("ledger", ".postgres.sql")


def _migrate(connection: psycopg.Connection[Any], version: int) -> None:
    for number, script in enumerate(_scripts()[version:], start=version + 1):
        with connection.transaction():
            connection.execute(script.encode())
            connection.execute("INSERT INTO sbl.migrations VALUES (%s)", [number])


_INSERT_ROWS = "INSERT INTO sbl.events SELECT %s, * FROM unnest(%b::bigint[], %b::text[], %b::bytea[])"
_INSERT_BLOBS = (
    "INSERT INTO sbl.blobs SELECT * FROM unnest(%b::bytea[], %b::text[], %b::bytea[]) ON CONFLICT DO NOTHING"
)


def _row_columns(rows: Sequence[Row]) -> list[object]:
    return [STREAM, [row.position for row in rows], [row.subject for row in rows], [row.state() for row in rows]]


def _blob_columns(blobs: Mapping[str, Packed]) -> list[object]:
    names, packed = zip(*sorted(blobs.items()), strict=True)  # in one order, so no two writers deadlock
    return [list(map(bytes.fromhex, names)), [each.codec for each in packed], [each.data for each in packed]]


class PostgresStore(Store):
    IS_SHARED = True

    def __init__(self, url: str) -> None:
        self.location, self._server = url, _Server(url)
        self.name = self._server.name
        logging.getLogger("psycopg.pool").setLevel(logging.CRITICAL)
        self._datastore: PostgresDatastore | None = None
        try:
            self._connection = self._server.connect()
        except psycopg.Error as error:
            raise self._server.explained(error) from None
        try:
            self._check_schema()
        except LedgerError:
            self.close()
            raise

    @classmethod
    def publish(cls, url: str, pages: Pages) -> None:
        """With COPY, so that the schema and all rows are one transaction. The recorder commits each call alone."""
        server = _Server(url)
        try:
            with server.connect() as connection, connection.transaction(), connection.cursor() as cursor:
                _migrate(connection, 0)
                for rows, blobs in pages:
                    with cursor.copy("COPY sbl.blobs FROM STDIN") as copy:
                        for name, packed in blobs.items():
                            copy.write_row((bytes.fromhex(name), *packed))
                    with cursor.copy("COPY sbl.events FROM STDIN") as copy:
                        for row in rows:
                            copy.write_row((STREAM, row.position, row.subject, row.state()))
        except psycopg.errors.DuplicateSchema:
            raise BadInput(
                f"{server.name}: this database has a ledger, which is never overwritten.", "Use another database."
            ) from None
        except psycopg.Error as error:
            raise server.explained(error) from None

    def _check_schema(self) -> None:
        if not self._select("SELECT 1 FROM pg_namespace WHERE nspname = 'sbl'"):
            raise BadInput(f"{self.name}: there is no ledger here.", "Make one with `sbl-ledger init`, or with `copy`.")
        ((version, self.writable, self._is_owner),) = self._select(
            "SELECT (SELECT coalesce(max(number), 0) FROM sbl.migrations), has_table_privilege(oid, 'INSERT') "
            "AND current_setting('transaction_read_only') = 'off', pg_has_role(relowner, 'USAGE') "
            "FROM pg_class WHERE oid = 'sbl.events'::regclass"
        )
        if version > len(_scripts()):
            raise BadInput(f"{self.name}: a newer release wrote this ledger.", "Upgrade sbl-ledger.")
        if self._is_owner and self.writable:
            self._patiently(lambda: _migrate(self._connection, version))

    def _recorder(self) -> PostgresAggregateRecorder:
        if self._datastore is None:
            self._datastore = PostgresDatastore("", "", "", "", "", schema="sbl", originator_id_type="text")
            # The datastore takes only five of a URL's settings, and would drop `sslmode` and the like.
            self._datastore.pool.kwargs = {**self._server.settings, "row_factory": psycopg.rows.dict_row}
            self._open_recorder = PostgresAggregateRecorder(self._datastore, events_table_name="events")
        return self._open_recorder

    def close(self) -> None:
        self._connection.close()
        if self._datastore:
            self._datastore.close()
            self._datastore = None

    def _rows(self, start: int, stop: int, limit: int) -> list[Row]:
        return self._events(gt=start - 1, lte=stop - 1, limit=limit)

    def last_row(self) -> Row | None:
        return next(iter(self._events(lte=LAST_INDEX, desc=True, limit=1)), None)

    def _events(self, **span: Any) -> list[Row]:
        found: Sequence[StoredEvent] = self._patiently(lambda: self._recorder().select_events(STREAM, **span))
        return as_rows((event.originator_version, event.topic, event.state) for event in found)

    def rows_about(self, subjects: Sequence[str]) -> list[Row]:
        """In SQL, because the aggregate recorder cannot select by topic.

        The application recorder can, but it locks the table to append, which a role that can only append may not do.
        """
        query = "SELECT originator_version, topic, state FROM sbl.events WHERE topic = ANY(%s)"
        return sorted(as_rows(self._select(query, [list(subjects)])), key=lambda row: row.position)

    def positions_about(self, subject: str) -> list[int]:
        found = self._select("SELECT originator_version FROM sbl.events WHERE topic = %s", [subject])
        return sorted(index for (index,) in found)

    def append_pages(self, pages: Callable[[], Pages]) -> None:
        def insert() -> bool:
            with suppress(psycopg.errors.UniqueViolation), self._connection.transaction():
                for rows, blobs in pages():
                    if rows:
                        self._connection.execute(_INSERT_ROWS, _row_columns(rows))
                    if blobs:
                        self._connection.execute(_INSERT_BLOBS, _blob_columns(blobs))
                return True
            return False

        if not self._patiently(insert):
            # A commit whose answer was lost has been tried again, and then meets itself.
            first = next(rows[0] for rows, _ in pages() if rows)
            if self.rows(first.position, first.position + 1) != [first]:
                raise LostRace

    def append(self, rows: Sequence[Row], blobs: Mapping[str, Packed]) -> None:
        if blobs:
            self._select(_INSERT_BLOBS, _blob_columns(blobs))
        try:
            self._patiently(lambda: self._recorder().insert_events(as_stored(rows)))
        except IntegrityError:
            # A commit whose answer was lost has been tried again, and then meets itself.
            if self.rows(rows[-1].position, rows[-1].position + 1) != [rows[-1]]:
                raise LostRace from None

    def blob(self, name: str) -> Packed | None:
        found = self._select("SELECT codec, data FROM sbl.blobs WHERE name = %s", [bytes.fromhex(name)])
        return Packed(*found[0]) if found else None

    def small_blobs(self, names: Collection[str]) -> dict[str, Packed]:
        query = "SELECT name, codec, data FROM sbl.blobs WHERE name = ANY(%b) AND length(data) <= %s"
        found = self._select(query, [list(map(bytes.fromhex, names)), SMALL_BLOB])
        return {name.hex(): Packed(codec, data) for name, codec, data in found}

    def blobs(self, part: int = 0, parts: int = 1) -> Iterator[tuple[bytes, Packed]]:
        start, stop = ((at * 2**32 // parts).to_bytes(4) if 0 < at < parts else None for at in (part, part + 1))
        query = "SELECT name, codec, data FROM sbl.blobs WHERE name >= %s AND name < %s ORDER BY name LIMIT %s"
        while page := self._select(query, [start or b"", stop or b"\xff" * 3000, _BLOB_PAGE]):
            yield from ((name, Packed(codec, data)) for name, codec, data in page)
            start = page[-1][0] + b"\0"

    def blob_count(self) -> int:
        return int(self._select("SELECT count(*) FROM sbl.blobs")[0][0])

    def check_may_erase(self) -> None:
        if not self._is_owner:
            raise BadInput(f"{self.name}: this role can only append.", "Erase as the role that made the ledger.")

    def erase(self, names: Iterable[str]) -> bool:
        digests = list(map(bytes.fromhex, names))

        def delete() -> str:
            with self._connection.transaction():
                self._connection.execute("ALTER TABLE sbl.blobs DISABLE TRIGGER USER")
                self._connection.execute("DELETE FROM sbl.blobs WHERE name = ANY(%s)", [digests])
                self._connection.execute("ALTER TABLE sbl.blobs ENABLE TRIGGER USER")
                return str(self._select("SELECT pg_current_xact_id()::xid::text")[0][0])

        deletion, deadline = self._patiently(delete), time.monotonic() + _READERS_SECONDS
        while (is_held := self._select(_OLDER, [deletion])) and time.monotonic() < deadline:
            time.sleep(0.1)
        self._select("VACUUM FULL sbl.blobs")
        return not is_held

    def faults(self) -> list[str]:
        """In SQL, because it looks for rows that the recorder would pass over."""
        strays = self._select(
            "SELECT originator_id, originator_version FROM sbl.events "
            "WHERE originator_id != %s OR originator_version NOT BETWEEN 0 AND %s LIMIT 10",
            [STREAM, LAST_INDEX],
        )
        odd = self._select(
            "SELECT relname FROM pg_class WHERE oid IN ('sbl.events'::regclass, 'sbl.blobs'::regclass) "
            "AND (relkind != 'r' OR relrowsecurity OR relhasrules OR relhassubclass OR NOT EXISTS "
            "(SELECT 1 FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary AND indisvalid))"
        )
        return [
            *(f"event {at}: its row, in stream {name!r}, stands outside the ledger's sequence" for name, at in strays),
            *(f"the table {name!r} is not as the migrations define it" for (name,) in odd),
        ]

    @contextmanager
    def lock(self, name: str, what: str, reporter: Reporter) -> Iterator[None]:
        """A restart of the server ends it early. The unique index still keeps one history."""
        key = [int.from_bytes(sha256(f"sbl/{name}".encode()).digest()[:7])]
        if not self._select("SELECT pg_try_advisory_lock(%s)", key)[0][0]:
            if name != "writer":  # workers wait for each other all the time
                reporter.note(f"Waiting for another command to finish with {what}.")
            while not self._patiently(lambda: self._wait_for(key)):
                pass
        try:
            yield
        finally:
            with suppress(psycopg.Error):
                self._connection.execute("SELECT pg_advisory_unlock(%s)", key)

    def _wait_for(self, key: list[int]) -> bool:
        """For a second at most: a waiting statement holds a snapshot, which would keep an erased text alive."""
        with suppress(psycopg.errors.LockNotAvailable):
            self._connection.execute("SELECT set_config('lock_timeout', '1s', true), pg_advisory_lock(%s)", key)
            return True
        self._connection.execute("SELECT pg_advisory_unlock(%s)", key)  # it may have come just as the time ran out
        return False

    def graph_folder(self) -> Path | None:
        folder = user_cache_path("sbl-ledger") / "graphs" / sha256(self.name.encode()).hexdigest()[:16]
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            return None
        return folder

    def fingerprint(self) -> Hashable:
        """Any transaction that writes, in any database of the server, changes it."""
        return str(self._select("SELECT pg_current_snapshot()::text")[0][0])

    def _select(self, query: LiteralString, parameters: Sequence[object] | None = None) -> list[Any]:
        def run() -> list[Any]:
            cursor = self._connection.execute(query, parameters, binary=True)
            return cursor.fetchall() if cursor.description else []

        return self._patiently(run)

    def _patiently(self, work: Callable[[], T]) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                if self._connection.closed:
                    self._connection = self._server.connect()
                return work()
            except IntegrityError:
                raise
            except (psycopg.Error, PersistenceError) as raised:
                error = raised.__cause__ if isinstance(raised, PersistenceError) and raised.__cause__ else raised
                state = getattr(error, "sqlstate", None) or "08"
                is_lost = isinstance(error, psycopg.OperationalError) and state.startswith(("08", "57P"))
                if not is_lost or "password" in str(error) or time.monotonic() > deadline:
                    raise self._server.explained(error) from None
                if self._datastore:
                    self._datastore.close()
                    self._datastore = None
                time.sleep(0.25)
