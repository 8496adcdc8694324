"""The embedded engine, ladybug: one file beside the ledger, open in one process at a time."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import ladybug

from sbl_ledger.errors import BadInput, LedgerError
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine, GraphFault, Marker, Result, Shape, advance_parameters, dump_query
from sbl_ledger.graph.frames import Frame, Frames, are_equal
from sbl_ledger.graph.schema import MARKER, Kind

_NO_MEMORY = "Buffer manager"
_ARROW_CHUNK = 100_000
_MAX_FILE = 1 << 35
"""The engine reserves this much address space; by default it would take 8 TB."""


def _buffer_pool() -> int:
    megabytes = os.environ.get("SBL_GRAPH_MEMORY", "1024")
    if not (megabytes.isascii() and megabytes.isdigit() and 128 <= int(megabytes) <= 2**20):
        raise BadInput(f"SBL_GRAPH_MEMORY is {megabytes!r}.", "Give megabytes, from 128 up.")
    return int(megabytes) << 20


class Embedded(Engine):
    DIALECT = "ladybug"
    PAGE = 100_000

    def __init__(self, folder: Path) -> None:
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
            raise BadInput(f"the query failed: {error}") from None
        finally:
            self.close()

    def reset(self, ledger: str, everything: bool = False) -> None:
        self._remove()
        with self._transaction():
            for statement in cypher.schema_statements(self.DIALECT):
                self.run(statement)
            self.run(cypher.load("project/start"), {"ledger": ledger, "version": self.version})

    def holds(self, kind: Kind, start: int, stop: int, frame: Frame | None) -> bool:
        try:
            result: Any = self._connection().execute(dump_query(kind), {"start": start, "stop": stop})
            with result:
                return are_equal(frame, result.get_as_arrow(_ARROW_CHUNK))
        except (RuntimeError, ValueError, NotImplementedError):  # `dump` will say why
            return False

    def load(self, frames: Frames, old: Marker, new: Marker) -> None:
        with self._transaction():
            for name, frame in frames.items():
                self.run(cypher.load("project/ladybug/load", table=name), {"rows": frame})
            self.run(cypher.load("project/advance"), advance_parameters(old, new))
        self.release(new.size - old.size)  # or the engine's memory would grow with every page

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
        if events >= self.PAGE:
            self.close()  # the next query opens it again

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
            database = ladybug.Database(
                self._file, buffer_pool_size=_buffer_pool(), max_db_size=_MAX_FILE, read_only=read_only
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
                if _NO_MEMORY not in str(error) or self._is_writing:
                    raise
                self.close()  # long use fills the buffer pool with pages that the engine does not give back
                return self._result(query, parameters)
        except (RuntimeError, MemoryError, IndexError, ValueError) as error:
            if _NO_MEMORY in str(error):
                raise LedgerError(
                    f"{self.name}: the embedded graph ran out of memory: {error}",
                    "Give it more megabytes with SBL_GRAPH_MEMORY (1024 by default).",
                ) from None
            if any(
                os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
            ) or "Cannot write" in str(error):
                raise LedgerError(
                    f"{self.name}: {error}", "If the disk is full, make room. The ledger is intact."
                ) from None
            raise GraphFault(f"{self.name}: the graph failed: {error}") from None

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
