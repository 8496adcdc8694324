"""Neo4j, over Bolt. Once connected, it rides out a restart, a deadlock or a change of leader.

The driver tries a managed transaction again after such a failure, so each must be safe to run twice. All share one
session, or start from its bookmarks, which make each see those before it, on any member of a cluster.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import (
    AuthError,
    ClientError,
    ConstraintError,
    DriverError,
    IncompleteCommit,
    Neo4jError,
    TransientError,
)
from neo4j.graph import Node as Neo4jNode
from neo4j.graph import Path, Relationship

from sbl_ledger.errors import BadInput, LedgerError
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import (
    Engine,
    GraphFault,
    Marker,
    Result,
    Shape,
    advance_parameters,
    dump_query,
    ends,
    used_by,
)
from sbl_ledger.graph.frames import Frame, Frames, rows_of
from sbl_ledger.graph.schema import KINDS, MARKER, Kind, Node, Values

T = TypeVar("T")
_Transaction = neo4j.ManagedTransaction | neo4j.Transaction
PATIENCE_SECONDS = 60
_DELETED_AT_ONCE = 50_000
_QUERIES_AT_ONCE = 2
_WITHOUT_IT = "See to the server, or leave out --graph and SBL_GRAPH to use the embedded graph."
_SCHEMES = [f"{scheme}{tls}" for scheme in ("bolt", "neo4j") for tls in ("", "+s", "+ssc")]


class Server(Engine):
    DIALECT = "neo4j"
    PAGE = 20_000
    IS_IN_PROCESS = False

    def __init__(self, url: str) -> None:
        if "@" in url:
            raise BadInput("the graph's URL holds a user name.", "Use NEO4J_USERNAME and NEO4J_PASSWORD.")
        self.name = url
        password = os.environ.get("NEO4J_PASSWORD")
        try:
            if (parts := urlsplit(url)).scheme not in _SCHEMES or not parts.hostname or parts.port == 0:
                raise ValueError
            self._driver = neo4j.GraphDatabase.driver(
                url,
                auth=(os.environ.get("NEO4J_USERNAME", "neo4j"), password) if password else None,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                connection_timeout=15,
                max_transaction_retry_time=PATIENCE_SECONDS,
            )
        except (ValueError, DriverError):
            raise BadInput(
                f"{url!r} is neither a graph's URL nor a folder.", "Give one like bolt://127.0.0.1:7687."
            ) from None
        self._of_sessions: dict[str, Any] = {"database": os.environ.get("NEO4J_DATABASE"), "fetch_size": 50_000}
        self._session = self._driver.session(**self._of_sessions)
        self._freezing: neo4j.Transaction | None = None
        try:
            # Not managed, so that a server that is not there is reported at once. One that is busy is there.
            with self._errors(), suppress(TransientError):
                self._session.run("RETURN 1").consume()
        except LedgerError:
            self.close()
            raise

    def read_only(self, query: str) -> Result:
        def read(transaction: neo4j.ManagedTransaction) -> Result:
            try:
                result = transaction.run(query)
                found = Result(list(result.keys()), [tuple(map(_plain, record)) for record in result])
            except ClientError as error:
                raise BadInput(f"the query failed: {error.message}") from None
            if result.consume().counters.contains_updates:  # the driver does not promise that read mode refuses them
                raise BadInput("the query would change the graph.")
            return found

        with self._errors():
            return self._session.execute_read(read)

    def run_for_each(self, query: str, parameters: Sequence[Mapping[str, object]]) -> Iterable[Result]:
        return self._side_by_side([partial(_ask, query, used_by(query, each)) for each in parameters])

    def dump(self, kind: Kind, start: int, stop: int) -> list[Values]:
        return self._in_turn(partial(_dump, kind, start, stop))

    def differing(self, implied: Mapping[Kind, Frame | None], start: int, stop: int) -> list[Kind]:
        held = self._side_by_side([partial(_holds, kind, start, stop, frame) for kind, frame in implied.items()])
        return [kind for kind, is_held in zip(implied, held, strict=True) if not is_held]

    def reset(self, ledger: str, everything: bool = False) -> None:
        marked = bool(self.run(cypher.load("project/marker")).rows)
        ((constraints,),) = self.run(cypher.load("project/neo4j/constraints")).rows
        if not constraints and self.run(cypher.load("project/neo4j/occupied")).rows:
            raise BadInput(
                f"{self.name}: this database holds other data, which is left alone.",
                "Give the ledger an empty database of its own.",
            )
        if marked:
            self.run(cypher.load("project/neo4j/blank"))
        labels = [kind.name for kind in (MARKER, *KINDS) if isinstance(kind, Node)]
        doomed = {"labels": labels, "everything": everything and marked, "most": _DELETED_AT_ONCE}
        for query in ("project/neo4j/delete_edges", "project/neo4j/delete_nodes"):
            deleted = _DELETED_AT_ONCE
            while deleted == _DELETED_AT_ONCE:
                ((deleted,),) = self.run(cypher.load(query), doomed).rows
        for statement in cypher.schema_statements(self.DIALECT):
            self.run(statement)
        self.run(cypher.load("project/start"), {"ledger": ledger, "version": self.version})

    def load(self, frames: Frames, old: Marker, new: Marker) -> None:
        def load_page(transaction: neo4j.ManagedTransaction) -> None:
            if not transaction.run(cypher.load("project/advance"), advance_parameters(old, new)).values():
                return  # another reader, or an earlier try, loaded these events
            for kind in KINDS:
                values = rows_of(frames.get(kind.name))
                if values and transaction.run(_loader(kind), rows=values).value() != [len(values)]:
                    raise GraphFault(
                        f"{self.name}: the graph lacks a node that a {kind.name} edge of "
                        f"events {old.size} to {new.size - 1} leads to."
                    )

        self._managed(load_page, self._session)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Queries run in the transaction that holds the lock, and are not tried again: they would be without it."""
        with self._errors(), self._session.begin_transaction() as holding:
            holding.run(cypher.load("project/neo4j/freeze")).consume()
            self._freezing = holding
            try:
                yield
            finally:
                self._freezing = None
            holding.rollback()

    def shapes(self) -> list[Shape]:
        return [
            Shape(tuple(sorted(names)), frozenset(properties), number)
            for query in ("project/neo4j/node_shapes", "project/neo4j/edge_shapes")
            for names, properties, number in self.run(cypher.load(query)).rows
        ]

    def close(self) -> None:
        self._session.close()
        self._driver.close()

    def _execute(self, query: str, parameters: dict[str, object]) -> Result:
        return self._in_turn(partial(_ask, query, parameters))

    def _in_turn(self, work: Callable[[_Transaction], T]) -> T:
        if self._freezing is None:
            return self._managed(work, self._session)
        with self._errors():
            return work(self._freezing)

    def _side_by_side(self, readings: Sequence[Callable[[_Transaction], T]]) -> list[T]:
        """A few at once, because the server gives each query only one core."""
        if len(readings) < 2 or self._freezing:
            return list(map(self._in_turn, readings))
        bookmarks = self._session.last_bookmarks()

        def read(reading: Callable[[_Transaction], T]) -> T:
            with self._driver.session(bookmarks=bookmarks, **self._of_sessions) as session:
                return self._managed(reading, session)

        threads = ThreadPoolExecutor(_QUERIES_AT_ONCE)
        try:
            return list(threads.map(read, readings))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _managed(self, work: Callable[[neo4j.ManagedTransaction], T], session: neo4j.Session) -> T:
        """On a cluster's leader, also to read: no bookmark of ours tells of what another command has loaded."""
        with self._errors():
            with suppress(IncompleteCommit):  # the driver does not try again where a commit's answer was lost
                return session.execute_write(work)
            return session.execute_write(work)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except AuthError:
            raise BadInput(
                f"{self.name}: Neo4j refused the credentials.", "Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except Neo4jError as error:
            if isinstance(error, ConstraintError) or error.code == "Neo.ClientError.Statement.TypeError":
                raise GraphFault(f"{self.name}: the graph holds what no event implies: {error.message}") from None
            raise LedgerError(f"{self.name}: Neo4j failed: {error.message}", _WITHOUT_IT) from None
        except (DriverError, OSError, ValueError) as error:
            raise LedgerError(
                f"{self.name}: Neo4j cannot be reached: {str(error).splitlines()[0].rstrip(':.')}.",
                "Start it, or leave out --graph and SBL_GRAPH to use the embedded graph.",
            ) from None


def _ask(query: str, parameters: dict[str, object], transaction: _Transaction) -> Result:
    result = transaction.run(query, parameters)
    return Result(list(result.keys()), list(map(tuple, result)))


def _dump(kind: Kind, start: int, stop: int, transaction: _Transaction) -> list[Values]:
    """In one record, which the driver reads five times sooner than a record for each row."""
    ((rows,),) = _ask(dump_query(kind, "collect([{}])"), {"start": start, "stop": stop}, transaction).rows
    return list(map(tuple, rows))


def _holds(kind: Kind, start: int, stop: int, frame: Frame | None, transaction: _Transaction) -> bool:
    held, implied = _dump(kind, start, stop, transaction), rows_of(frame)
    with suppress(TypeError):  # a list where a single value belongs
        return len(held) == len(implied) and set(held) == set(implied)
    return False


def _loader(kind: Kind) -> str:
    first = 0 if isinstance(kind, Node) else 2
    properties = ", ".join(f"{column}: row[{at}]" for at, column in enumerate(kind.columns, start=first))
    if isinstance(kind, Node):
        return cypher.load("project/neo4j/load_nodes", label=kind.name, properties=properties)
    return cypher.load("project/neo4j/load_edges", **ends(kind), properties=properties)


def _plain(value: Any) -> Any:
    """The driver's objects as dictionaries, with the keys that the embedded engine uses."""
    if isinstance(value, Neo4jNode):
        return {"_LABEL": ":".join(sorted(value.labels)), **value}
    if isinstance(value, Relationship):
        return {"_LABEL": value.type, **value}
    if isinstance(value, Path):
        return {"_NODES": _plain(list(value.nodes)), "_RELS": _plain(list(value.relationships))}
    if isinstance(value, list):
        return [_plain(element) for element in value]
    if isinstance(value, dict):
        return {key: _plain(element) for key, element in value.items()}
    return value
