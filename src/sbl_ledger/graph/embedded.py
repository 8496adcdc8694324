"""The embedded engine, ladybug: one file beside the ledger, open in one process at a time."""

import ctypes
import errno
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import ladybug

from sbl_ledger.errors import BadInput, LedgerError, address_space_cap, memory_advice
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine, GraphFault, Marker, Result, Shape, advance_parameters, dump_query
from sbl_ledger.graph.frames import Frame, Frames, are_equal
from sbl_ledger.graph.schema import MARKER, Kind

_POOL_IS_FULL = "Buffer manager"
_NO_MEMORY = ("Mmap for size", "bad_alloc", os.strerror(errno.ENOMEM), os.strerror(errno.EAGAIN))
_NO_ROOM = ("Cannot write", *map(os.strerror, (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)))
_NO_ACCESS = ("Could not set lock", *map(os.strerror, (errno.EACCES, errno.EROFS, errno.EMFILE, errno.EIO)))
"""The engine raises RuntimeError for everything, so only its words tell this machine's failures from the graph's."""
_ARROW_CHUNK = 100_000
_MAX_FILE = 1 << 35
_CAPPED_THREADS = 2
_SMALLEST_CAP = 1500 << 20
"""Below it, numpy's OpenBLAS may find no room beside the engine. It then ends the process, with exit status 1."""


class _Limits(NamedTuple):
    """The engine reserves address space for its pool, and for the largest file: by default 8 TB."""

    pool: int
    file: int
    """A power of two."""
    threads: int
    """0 is one for each core. Each takes address space too."""


def _limits() -> _Limits:
    limits = _Limits(pool=1 << 30, file=_MAX_FILE, threads=0)
    if (cap := address_space_cap()) and cap < 2 * _MAX_FILE:
        power_within_a_quarter = 1 << ((cap // 4).bit_length() - 1)
        limits = _Limits(pool=min(limits.pool, cap // 6), file=power_within_a_quarter, threads=_CAPPED_THREADS)
    if (megabytes := os.environ.get("SBL_GRAPH_MEMORY")) is None:
        return limits
    if not (megabytes.isascii() and megabytes.isdigit() and 128 <= int(megabytes) <= 2**20):
        raise BadInput(f"SBL_GRAPH_MEMORY is {megabytes!r}.", "Give megabytes, from 128 up.")
    return limits._replace(pool=int(megabytes) << 20)


def _check_loads() -> None:
    if (cap := address_space_cap()) and cap < _SMALLEST_CAP:
        raise LedgerError(f"the embedded graph needs at least {_SMALLEST_CAP >> 20:,} MB to start.", memory_advice())
    try:
        ladybug.Database.get_version()  # importing it succeeds even where its library does not load
    except (RuntimeError, OSError) as error:
        cause = str(error).rpartition("failed to load: ")[2].rstrip(".")
        remedy = "It needs the system's OpenSSL 3: `apt install libssl3`, or `brew install openssl@3`."
        raise LedgerError(
            f"the embedded graph's engine, ladybug, cannot be loaded: {cause}.",
            f"{remedy} Or name a Neo4j with --graph.",
        ) from None


def _give_back_freed_memory() -> None:
    """glibc keeps what the engine's threads have freed, which after many pages is more than the engine uses."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Embedded(Engine):
    DIALECT = "ladybug"
    PAGE = 1_000_000
    """A commit takes longer as the graph grows, whatever it adds."""
    IS_IN_PROCESS = True
    WORTH_RELEASING = 100_000
    """Work on fewer events leaves little behind."""

    def __init__(self, folder: Path) -> None:
        _check_loads()
        self.name = str(folder)
        self._file = folder / "graph.lbug"
        self._committing = folder / "graph.lbug.committing"
        self._is_writing = False
        self._open: tuple[ladybug.Database, ladybug.Connection] | None = None

    def marker(self) -> Marker | None:
        """A file that cannot be opened, or has no marker table, is as good as none."""
        if self._committing.exists():
            self._remove()
        if not self._file.exists():
            return None
        try:
            tables = self.run(cypher.load("project/ladybug/tables")).rows
        except GraphFault:
            self._remove()
            return None
        return super().marker() if (MARKER.name, "NODE") in tables else None

    def read_only(self, query: str) -> Result:
        self.close()
        try:
            self._connection(read_only=True)
            return self._result(query, {})
        except RuntimeError as error:
            raise self._obstacle(error) or BadInput(f"the query failed: {error}") from None
        finally:
            self.close()

    def reset(self, ledger: str, everything: bool = False) -> None:
        self._remove()
        with self._transaction():
            for statement in cypher.schema_statements(self.DIALECT):
                self.run(statement)
            self.run(cypher.load("project/start"), {"ledger": ledger, "version": self.version})

    def differing(self, implied: Mapping[Kind, Frame | None], start: int, stop: int) -> list[Kind]:
        return [kind for kind, frame in implied.items() if not self._holds(kind, start, stop, frame)]

    def _holds(self, kind: Kind, start: int, stop: int, frame: Frame | None) -> bool:
        try:
            result: Any = self._connection().execute(dump_query(kind), {"start": start, "stop": stop})
            with result:
                return are_equal(frame, result.get_as_arrow(_ARROW_CHUNK))
        except (RuntimeError, ValueError, NotImplementedError):  # `dump` will say why
            return False

    def load(self, frames: Frames, old: Marker, new: Marker) -> None:
        events = new.size - old.size
        with self._transaction() if events < self.WORTH_RELEASING else self._statement_by_statement():
            for name, frame in frames.items():
                self.run(cypher.load("project/ladybug/load", table=name), {"rows": frame})
            self.run(cypher.load("project/advance"), advance_parameters(old, new))
        self.release(events)  # or the engine's memory would grow with every page

    def shapes(self) -> list[Shape]:
        if not self._file.exists():
            return []
        found = []
        for name, kind in self.run(cypher.load("project/ladybug/tables")).rows:
            if not name.isidentifier():
                raise GraphFault(f"{self.name}: the graph has a table {name!r} that no event implies.")
            count = "project/ladybug/count_nodes" if kind == "NODE" else "project/ladybug/count_edges"
            ((number,),) = self.run(cypher.load(count, table=name)).rows
            columns = self.run(cypher.load("project/ladybug/columns", table=name)).rows
            found.append(Shape((name,), frozenset(column for column, _ in columns), number))
        return found

    def release(self, events: int) -> None:
        if events >= self.WORTH_RELEASING:
            self.close()  # the next query opens it again
            _give_back_freed_memory()

    def close(self) -> None:
        if self._open:
            database, connection = self._open
            self._open = None
            connection.close()
            database.close()

    def _remove(self) -> None:
        self.close()
        # The main file goes first: without it, whatever a crash leaves here is removed again.
        for path in sorted(self._file.parent.glob(f"{self._file.name}*")):
            path.unlink()

    def _connection(self, read_only: bool = False) -> ladybug.Connection:
        if self._open is None:
            limits = _limits()
            database = ladybug.Database(
                self._file,
                buffer_pool_size=limits.pool,
                max_db_size=limits.file,
                max_num_threads=limits.threads,
                read_only=read_only,
            )
            self._open = database, ladybug.Connection(database)
        return self._open[1]

    def _result(self, query: str, parameters: dict[str, object]) -> Result:
        result: Any = self._connection().execute(query, parameters)
        with result:
            return Result(result.get_column_names(), list(map(tuple, result.get_all())))

    def _execute(self, query: str, parameters: dict[str, object]) -> Result:
        try:
            try:
                return self._result(query, parameters)
            except RuntimeError as error:
                if _POOL_IS_FULL not in str(error) or self._is_writing:
                    raise
            # Long use fills the buffer pool with pages that the engine does not give back. It is opened anew only
            # here, because the error holds on to the old one's address space.
            self.close()
            return self._result(query, parameters)
        except (RuntimeError, MemoryError, IndexError, ValueError) as error:
            raise self._obstacle(error) or GraphFault(f"{self.name}: the graph failed: {error}") from None

    def _obstacle(self, error: Exception) -> LedgerError | None:
        """If the failure is this machine's, and no fault of the graph."""
        said = str(error)
        no_memory = f"{self.name}: the embedded graph ran out of memory: {said}"
        if isinstance(error, MemoryError) or any(words in said for words in _NO_MEMORY):
            return LedgerError(no_memory, memory_advice())
        if _POOL_IS_FULL in said:
            advice = f"Give it more megabytes with SBL_GRAPH_MEMORY (it has {_limits().pool >> 20})."
            return LedgerError(no_memory, f"{advice} {memory_advice()}" if address_space_cap() else advice)
        if any(words in said for words in _NO_ROOM):
            return LedgerError(f"{self.name}: {said}", "If the disk is full, make room. The ledger is intact.")
        if any(words in said for words in _NO_ACCESS):
            return LedgerError(f"{self.name}: {said}", "Name another folder with --graph. The ledger is intact.")
        return None

    @contextmanager
    def _statement_by_statement(self) -> Iterator[None]:
        """A transaction holds memory for each table that it adds to. A graph that this leaves halfway is made anew."""
        self._committing.touch()
        self._is_writing = True
        try:
            yield
        finally:
            self._is_writing = False
        self._committing.unlink()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.run("BEGIN TRANSACTION")
        self._is_writing = True
        try:
            yield
            # A commit that is cut short can keep the marker's move and lose the rows, so its graph is made again.
            self._committing.touch()
            self.run("COMMIT")
            self._committing.unlink()
        except BaseException:
            with suppress(LedgerError):  # a failed statement has rolled back already
                self.run("ROLLBACK")
            raise
        finally:
            self._is_writing = False
