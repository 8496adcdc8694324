"""Room on disk for what a large import would otherwise hold in memory.

It is a temporary database of SQLite's. That file loses its name as it is opened, so nothing of it is left, however the
process ends. What is unpickled from it was written by this process.
"""

import pickle
import sqlite3
from collections.abc import Hashable, Iterable, Iterator, MutableMapping, Sequence
from typing import Any, TypeVar

from sbl_ledger.errors import LedgerError

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
_RECENT = 256
_SMALL = 8 << 10
"""The bytes of an entry that is worth keeping at hand."""
_USUAL = 512
_SLOTS = 1 << 18
_ABSENT = object()


class Scratch:
    def __init__(self) -> None:
        self._connection = sqlite3.connect("", isolation_level=None)
        self._shelves = 0
        self.run("PRAGMA journal_mode = OFF")
        self.run("BEGIN")  # never committed, so pages are written only as they leave SQLite's cache

    def shelf(self) -> "Shelf[Any, Any]":
        self._shelves += 1
        return Shelf(self, f"shelf_{self._shelves}")

    def run(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first value that a statement gives, or None."""
        try:
            row = self._connection.execute(sql, parameters).fetchone()
        except sqlite3.Error as error:
            raise _explained(error) from None
        return row[0] if row else None

    def run_for_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise _explained(error) from None

    def column(self, sql: str) -> Iterator[Any]:
        try:
            for (value,) in self._connection.execute(sql):
                yield value
        except sqlite3.Error as error:
            raise _explained(error) from None

    def close(self) -> None:
        self._connection.close()


def _explained(error: sqlite3.Error) -> LedgerError:
    return LedgerError(
        f"the import cannot use its temporary file: {error}.",
        "Nothing was recorded. Make room, or set TMPDIR to a folder that has more.",
    )


class Shelf(MutableMapping[K, V]):
    """A dictionary on disk, in the order of insertion. Keys go by their `repr`. A changed value must be set again."""

    def __init__(self, scratch: Scratch, table: str) -> None:
        self._scratch = scratch
        self._table = table
        self._recent: dict[K, V] = {}
        self._unwritten: dict[str, bytes] = {}
        self._unwritten_bytes = 0
        self._is_used = bytearray(_SLOTS)
        """By the hash of a key. Most keys that are looked for are absent, and this shows so without the disk."""
        scratch.run(f"CREATE TABLE {table} (name TEXT UNIQUE, entry BLOB)")

    def __setitem__(self, key: K, value: V) -> None:
        name, entry = repr(key), pickle.dumps((key, value))
        self._is_used[hash(name) % _SLOTS] = True
        self._unwritten[name] = entry
        self._unwritten_bytes += len(entry)
        if self._unwritten_bytes > _RECENT * _USUAL:
            self._write()
        self._keep_at_hand(key, value, len(entry))

    def get(self, key: K, default: Any = None) -> Any:
        if key in self._recent:
            return self._recent[key]
        name = repr(key)
        if not self._is_used[hash(name) % _SLOTS]:
            return default
        query = f"SELECT entry FROM {self._table} WHERE name = ?"
        if not (entry := self._unwritten.get(name) or self._scratch.run(query, (name,))):
            return default
        _, value = pickle.loads(entry)
        self._keep_at_hand(key, value, len(entry))
        return value

    def __getitem__(self, key: K) -> V:
        value: V = self.get(key, _ABSENT)
        if value is _ABSENT:
            raise KeyError(key)
        return value

    def __contains__(self, key: Any) -> bool:
        return self.get(key, _ABSENT) is not _ABSENT

    def __delitem__(self, key: K) -> None:
        if key not in self:
            raise KeyError(key)
        self._write()
        self._recent.pop(key, None)
        self._scratch.run(f"DELETE FROM {self._table} WHERE name = ?", (repr(key),))

    def __iter__(self) -> Iterator[K]:
        """Each value is then at hand, so that `items` and `values` read the table once."""
        self._write()
        for entry in self._scratch.column(f"SELECT entry FROM {self._table} ORDER BY rowid"):
            key, value = pickle.loads(entry)
            self._keep_at_hand(key, value, len(entry))
            yield key

    def __len__(self) -> int:
        self._write()
        return int(self._scratch.run(f"SELECT count(*) FROM {self._table}"))

    def __bool__(self) -> bool:
        return bool(self._recent or self._unwritten or self._scratch.run(f"SELECT 1 FROM {self._table} LIMIT 1"))

    def _write(self) -> None:
        upsert = f"INSERT INTO {self._table} VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET entry = excluded.entry"
        self._scratch.run_for_each(upsert, self._unwritten.items())
        self._unwritten, self._unwritten_bytes = {}, 0

    def _keep_at_hand(self, key: K, value: V, size: int) -> None:
        if len(self._recent) >= _RECENT:
            self._recent.clear()
        if size <= _SMALL:
            self._recent[key] = value
        else:
            self._recent.pop(key, None)
