"""Keeping a graph level with its ledger.

The graph's marker says how far it has followed the log: a size, and the root at that size. So a graph that was made
from other events is noticed, which a position alone, such as `eventsourcing` tracks, would not show.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

from sbl_ledger.errors import BadInput
from sbl_ledger.graph.engine import Engine, GraphFault, Marker
from sbl_ledger.graph.frames import Derived, derive, pages
from sbl_ledger.ledger.locks import waiting_lock
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.parallel import WORTH_IT
from sbl_ledger.reporting import Reporter

_SHARED = "/shared"


def _graph_id(log: Log) -> str:
    if log.store.extent:  # a bundle has less than its ledger, so their graphs are not the same one
        return f"{log.id}/{log.head.root.hex()}"
    return log.id + _SHARED if log.store.IS_SHARED else log.id


class Projection:
    """The graph of a ledger: in the Neo4j at `location`, or embedded in that folder, or else beside the ledger."""

    def __init__(self, log: Log, location: str | None, reporter: Reporter, known: Derived | None = None) -> None:
        """`known` is what the caller has derived from this ledger's events already."""
        self.log = log
        self.known = known
        self.reporter = reporter
        self._url: str | None = None
        self._folder: Path | None = None
        if location and Path(location).is_dir():
            self._folder = Path(location)
        elif location:
            self._url = location
        self._id = _graph_id(log)

    @contextmanager
    def current(self, size: int | None = None) -> Iterator[Engine]:
        """The graph, caught up with the ledger, unless it has the first `size` events and that is enough."""
        with self.as_found() as engine:
            if (found := self.adopt(engine)).size < (size or self.log.size):
                self.catch_up(engine, found)
            yield engine
            if (marker := engine.marker()) is None or marker.ledger != self._id:
                raise GraphFault(f"{engine.name}: another ledger took the graph over meanwhile.", "Try again.")

    @contextmanager
    def as_found(self) -> Iterator[Engine]:
        """The graph as it is. The embedded one is for one command at a time. The log is refreshed first."""
        with ExitStack() as stack:
            if self._url:
                from sbl_ledger.graph.server import Server

                engine: Engine = Server(self._url)
            else:
                from sbl_ledger.graph.embedded import Embedded

                folder = self._folder or self.log.store.graph_folder()
                folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sbl-graph-")))
                stack.enter_context(waiting_lock(folder / "lock", "the graph", self.reporter))
                engine = Embedded(folder)
            stack.enter_context(closing(engine))
            self.log.refresh()
            yield engine

    def copy_to(self, target: Path) -> None:
        """Copies the embedded graph, as far as there is one."""
        if folder := self._folder or self.log.store.graph_folder():
            with waiting_lock(folder / "lock", "the graph", self.reporter):
                shutil.copytree(folder, target, ignore=shutil.ignore_patterns("lock"), dirs_exist_ok=True)

    def rebuild(self) -> None:
        with self.as_found() as engine:
            with self._alone():
                engine.reset(self._id, everything=True)
            self.catch_up(engine, self.adopt(engine))

    def adopt(self, engine: Engine) -> Marker:
        """Says how much of this ledger the graph holds, after emptying one that is not this ledger's."""
        marker = engine.marker()
        if marker is None or not self._is_ours(marker, engine):
            with self._alone():
                marker = self._take_over(engine, engine.marker())
        if marker.size > self.log.size:
            self.log.refresh()
        if marker.size > self.log.size:
            raise GraphFault(
                f"{engine.name}: the graph has seen {marker.size} events, but the ledger has {self.log.size}. "
                f"Event {self.log.size} and later ones may have been rolled back."
            )
        if marker.size and (marker.size < 0 or marker.root != self.log.root_at(marker.size).hex()):
            raise GraphFault(
                f"{engine.name}: the graph was made from other events than this ledger's first {marker.size}."
            )
        return marker

    def catch_up(self, engine: Engine, marker: Marker) -> None:
        """Of several readers of one Neo4j, each page is loaded by whoever comes first."""
        size, known = self.log.size, self.known
        is_known = known is not None and known.start <= marker.size < known.stop
        if engine.IS_IN_PROCESS and not is_known and size - marker.size >= WORTH_IT:
            # First, or the processes that read the events would need their memory beside the engine's.
            with self.reporter.task("Reading events", size - marker.size) as advance:
                known = derive(self.log, marker.size, size, advance)
        with self.reporter.task("Projecting events", size - marker.size) as advance:
            while marker.size < size:
                for start, stop, frames in pages(self.log, marker.size, size, engine.PAGE, known):
                    engine.load(frames, marker, marker._replace(size=stop, root=self.log.root_at(stop).hex()))
                    marker = self.adopt(engine)
                    advance(marker.size - start)
                    if marker.size != stop:
                        break

    def _is_ours(self, marker: Marker, engine: Engine) -> bool:
        """Whether the graph was made from this ledger, with this release's schema."""
        return marker.ledger == self._id and marker.version == engine.version

    def _take_over(self, engine: Engine, marker: Marker | None) -> Marker:
        if marker and self._is_ours(marker, engine):
            return marker  # another reader has just done it
        if marker and marker.ledger:
            is_either_shared = marker.ledger.endswith(_SHARED) or self._id.endswith(_SHARED)
            if self._url and marker.ledger != self._id and is_either_shared:
                raise BadInput(
                    f"{engine.name}: it holds the graph of another ledger, and two are never mixed.",
                    "Give this ledger a Neo4j of its own, or take that one over with `sbl-ledger graph rebuild`.",
                )
            reason = "by another release" if marker.ledger == self._id else "from another ledger"
            self.reporter.note(f"{engine.name}: the graph was made {reason}; making it again.")
        engine.reset(self._id)
        return Marker(self._id, engine.version, 0, "")

    def _alone(self) -> AbstractContextManager[None]:
        """Readers of a Neo4j hold no lock, but two must not empty it at once."""
        return self.log.store.lock("graph", "the graph", self.reporter) if self._url else nullcontext()
