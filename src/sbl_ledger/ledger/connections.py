"""When a ledger's file is open, and when its journal is folded into it.

People copy, move and replace the file while a viewer or a notebook idles beside it. So a writer folds the journal in
as soon as it is done, and an idle process has no connection: SQLite would keep pages of the file that was there before.
"""

import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from threading import Event, RLock, Thread
from typing import NamedTuple

from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteDatastore

from sbl_ledger.ledger.drives import sqlite_uri
from sbl_ledger.ledger.journal import Journal, Stamp, stamp_of

BUSY_SECONDS = 600
_FOLD_SECONDS = 3
_IDLE_SECONDS = 0.1


class Opened(NamedTuple):
    uri: str
    recorder: SQLiteAggregateRecorder
    connection: sqlite3.Connection
    """For all but appending events. The recorder's pool would cost more than a look-up itself."""
    is_closed: Event


class Connections:
    """They are made when needed, and stay while anyone is inside `with` this object.

    `prepare` checks the file and its journal each time before they are opened, and gives the options of SQLite's URI.
    """

    def __init__(self, journal: Journal, prepare: Callable[[], str]) -> None:
        self._journal = journal
        self._prepare = prepare
        self._opened: Opened | None = None
        self._seen: Stamp | None = None
        self._mutex = RLock()
        self._users = 0
        self._was_used = False
        self._was_held_up = False
        self.is_writing = False
        """From a first write until `fold`. A change of the file is then taken for this process's own."""

    def __enter__(self) -> None:
        with self._mutex:
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._mutex:
            self._users -= 1
            self._was_used = True

    def open(self) -> Opened:
        if self._opened is None:
            uri = f"{sqlite_uri(self._journal.ledger)}?{self._prepare()}"
            self._seen = stamp_of(self._journal.ledger)
            connection = sqlite3.connect(uri, timeout=BUSY_SECONDS, check_same_thread=False, uri=True)
            datastore = SQLiteDatastore(uri, lock_timeout=BUSY_SECONDS, originator_id_type="text")
            recorder = SQLiteAggregateRecorder(datastore, events_table_name="events")
            self._opened = Opened(uri, recorder, connection, Event())
            Thread(target=self._close_when_idle, args=[self._opened.is_closed], daemon=True).start()
            connection.execute("PRAGMA cache_size = -32000")
            # Blobs share the journal with the events that follow them, whose commit flushes both.
            connection.execute("PRAGMA synchronous = NORMAL")
        return self._opened

    def close_if_changed(self) -> None:
        """The file may be another one now."""
        if not self.is_writing and stamp_of(self._journal.ledger) != self._seen:
            self.close_if_unused()

    def close_if_unused(self) -> None:
        with self._mutex:
            if not self._users:
                self.close()

    def fold(self) -> str | None:
        """Moves all commits into the file, and empties the journal. If it cannot, it returns why."""
        with self:
            obstacle = self._fold(self.open(), 0 if self._was_held_up else _FOLD_SECONDS)
        self._was_held_up = obstacle is not None
        self._seen = stamp_of(self._journal.ledger)
        self.is_writing = False
        return obstacle

    def close(self) -> None:
        """SQLite folds the journal in as the last connection closes, even if that one has only read."""
        with self._mutex, ExitStack() as stack:
            if (opened := self._opened) is None:
                return
            self._opened = None
            opened.is_closed.set()
            if opened.uri.endswith("mode=rw") and not self._journal.is_empty():
                if self.is_writing:
                    self._fold(opened, 0)
                elif stamp_of(self._journal.ledger) != self._seen and not self._journal.is_vouched_for():
                    self._keep_journal_out(stack)
            opened.recorder.datastore.close()
            opened.connection.close()

    def _fold(self, opened: Opened, seconds: int) -> str | None:
        if self._journal.is_empty():
            return None
        try:
            opened.connection.execute(f"PRAGMA busy_timeout = {seconds * 1000}")
            try:
                is_busy, _, _ = opened.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                opened.connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            obstacle = "another program is using the ledger" if is_busy else None
        except sqlite3.Error as error:
            obstacle = str(error)
        if obstacle:
            self._journal.vouch()
        return obstacle

    def _keep_journal_out(self, stack: ExitStack) -> None:
        """The last connection to close would write the journal into the file, unless it is read-only."""
        with suppress(sqlite3.Error):
            reader = sqlite3.connect(f"{sqlite_uri(self._journal.ledger)}?mode=ro", uri=True)
            stack.enter_context(closing(reader)).execute("PRAGMA schema_version")

    def _close_when_idle(self, is_closed: Event) -> None:
        while not is_closed.wait(_IDLE_SECONDS):
            with self._mutex:
                if not (self._was_used or self.is_writing):
                    self.close_if_unused()
                self._was_used = False
