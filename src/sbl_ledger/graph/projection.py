"""Keeping a graph level with its ledger."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sbl_ledger.domain import events as ev
from sbl_ledger.graph.engine import Engine, GraphFault, Marker
from sbl_ledger.graph.mapping import Mapping
from sbl_ledger.ledger.locks import waiting_lock
from sbl_ledger.ledger.log import Log
from sbl_ledger.reporting import Advance, Reporter


class Projection:
    """The graph of a ledger: in the Neo4j at `location`, or embedded in that folder, or else beside the ledger."""

    def __init__(self, log: Log, location: str | None, reporter: Reporter) -> None:
        self.log = log
        self.reporter = reporter
        self._url = location if location and not Path(location).is_dir() else None
        self._folder = Path(location) if location and not self._url else None
        # A bundle has less than its ledger, so their graphs are not the same one.
        self._id = f"{log.id}/{log.head.root.hex()}" if log.store.extent else log.id

    @contextmanager
    def current(self) -> Iterator[Engine]:
        """The graph, caught up with the ledger."""
        with self.as_found() as engine:
            self.catch_up(engine, self.adopt(engine))
            yield engine
            if (marker := engine.marker()) is None or marker.ledger != self._id:
                raise GraphFault(f"{engine.name}: another ledger took the graph over meanwhile.", "Try again.")

    @contextmanager
    def as_found(self) -> Iterator[Engine]:
        """The graph as it is, held against other commands on this ledger. The log is refreshed first."""
        with ExitStack() as stack:
            folder = (
                self._folder
                or self.log.store.graph_folder()
                or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sbl-graph-")))
            )
            stack.enter_context(waiting_lock(folder / "lock", "the graph", self.reporter))
            self.log.refresh()
            yield stack.enter_context(closing(self._engine(folder)))

    def copy_to(self, target: Path) -> None:
        """Copies the embedded graph, as far as there is one."""
        if folder := self._folder or self.log.store.graph_folder():
            with waiting_lock(folder / "lock", "the graph", self.reporter):
                shutil.copytree(folder, target, ignore=shutil.ignore_patterns("lock"), dirs_exist_ok=True)

    def rebuild(self) -> None:
        with self.as_found() as engine:
            self.catch_up(engine, self._reset(engine, everything=True))

    def adopt(self, engine: Engine) -> Marker:
        """Says how much of this ledger the graph holds, after emptying one that is not this ledger's."""
        marker = engine.marker()
        if marker is None or not marker.ledger:
            return self._reset(engine)
        if marker.ledger != self._id or marker.version != engine.version:
            reason = "by another release" if marker.ledger == self._id else "from another ledger"
            self.reporter.note(f"{engine.name}: the graph was made {reason}; making it again.")
            return self._reset(engine)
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

    def catch_up(self, engine: Engine, marker: Marker) -> Marker:
        with self.reporter.task("Projecting events", self.log.size - marker.size) as advance:
            while marker.size < self.log.size:
                stop = min(marker.size + engine.PAGE, self.log.size)
                rows = Mapping(self.log).rows(self.events(marker.size, stop, advance))
                engine.load(rows, marker, marker._replace(size=stop, root=self.log.root_at(stop).hex()))
                marker = self.adopt(engine)
        return marker

    def events(self, start: int, stop: int, advance: Advance) -> Iterator[ev.Event]:
        for event in self.log.events(start, stop):
            advance(1)
            yield event

    def _reset(self, engine: Engine, everything: bool = False) -> Marker:
        engine.reset(self._id, everything)
        return Marker(self._id, engine.version, 0, "")

    def _engine(self, folder: Path) -> Engine:
        if self._url:
            from sbl_ledger.graph.server import Server

            return Server(self._url)
        from sbl_ledger.graph.embedded import Embedded

        return Embedded(folder)
