"""Step 6, graph: the graph holds what the events imply, and nothing else.

Tables are computed from the graph, which nobody signs. Its marker, the one Projection node, says how many events of
which ledger it was made from.

1. A graph that has nodes has a marker. The marker names a root of this ledger, and is not ahead of it (`adopt` in
   graph/projection.py, which also decides when a graph is not this ledger's at all).
2. The nodes and edges that those events imply are derived again (graph/frames.py), as step 5 reads the events. For
   each kind, the graph has exactly these, with exactly their properties.
3. A census of the whole graph finds no other label, type or property, and no more of a kind than the events imply.
4. The graph is compared as it was found. Only if it passes is it brought up to date, and the new part compared too.

An incremental verification compares the part from `start`. In place of the census it looks for nodes and edges that
name an event outside the ledger.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sbl_ledger.domain.names import counted
from sbl_ledger.graph import frames
from sbl_ledger.graph.engine import Engine
from sbl_ledger.graph.projection import Projection
from sbl_ledger.graph.schema import KINDS, MARKER, Edge, Kind, Node, Values, event_column
from sbl_ledger.verify.report import Step

_PAGE = 100_000
_FAR = 2**62
"""Beyond any event's number."""


def check_graph(step: Step, projection: Projection, engine: Engine, start: int) -> None:
    if _has_nodes_but_no_marker(engine):
        step.fail("the graph has nodes, but no Projection node that says which events they are from")
        return
    comparison = _Comparison(step, projection, engine, start)
    marker = projection.adopt(engine)  # point 1. Each call reads the marker anew, since others may be loading
    if marker.size:
        comparison.up_to_the_marker()
    if not step.problems and marker.size < projection.log.size:
        projection.catch_up(engine, projection.adopt(engine))
        comparison.up_to_the_marker()
    nodes = sum(number for kind, number in comparison.implied.items() if isinstance(kind, Node))
    edges = sum(number for kind, number in comparison.implied.items() if isinstance(kind, Edge))
    step.summary = f"{counted(nodes, 'node')} and {counted(edges, 'edge')}, as the events imply"


def _has_nodes_but_no_marker(engine: Engine) -> bool:
    marker = engine.marker()
    if marker is not None and marker.size:
        return False
    if marker is not None and not marker.ledger:  # a rebuild was cut off, and is begun again
        return False
    # If the marker has moved meanwhile, the nodes are those of another process that is loading the graph.
    return engine.holds_events() and engine.marker() == marker


class _Difference(NamedTuple):
    event: object
    """A number, unless the graph was tampered with."""
    is_surplus: bool
    row: Values

    def order(self) -> tuple[str, bool]:
        return str(self.event).zfill(20), self.is_surplus


class _Comparison:
    def __init__(self, step: Step, projection: Projection, engine: Engine, start: int) -> None:
        self._step = step
        self._projection = projection
        self._engine = engine
        self._is_incremental = start > 0
        self._compared = start
        """The events before this one are done."""
        self.implied: Counter[Kind] = Counter()
        """How many nodes or edges of each kind the compared events imply."""

    def up_to_the_marker(self) -> None:
        """Others may go on loading a Neo4j meanwhile. They are held up only for the last events and the census."""
        self._compare_up_to(self._projection.adopt(self._engine).size)
        with self._engine.frozen():
            size = self._projection.adopt(self._engine).size
            self._compare_up_to(size)
            census_problems = [] if self._is_incremental else list(self._census())
            if census_problems or self._is_incremental:
                self._report_rows_outside(size)
        for problem in census_problems:
            self._step.fail(problem)

    def _compare_up_to(self, size: int) -> None:
        """Point 2, a page of events at a time."""
        projection, first = self._projection, self._compared
        with projection.reporter.task("Comparing the graph", size - first) as advance:
            for start, stop, implied in frames.pages(projection.log, first, size, _PAGE, projection.known):
                due: dict[Kind, frames.Frame | None] = {}
                for kind in KINDS:
                    if kind.name in implied:
                        due[kind] = implied[kind.name]
                        self.implied[kind] += implied[kind.name].num_rows
                    elif self._is_incremental:  # else the census finds rows of a kind that the page should not have
                        due[kind] = None
                for kind in self._engine.differing(due, start, stop):
                    held = self._engine.dump(kind, start, stop)
                    self._report_differences(kind, frames.rows_of(due[kind]), held)
                self._compared = stop
                advance(stop - start)

    def _census(self) -> Iterator[str]:
        """Point 3. It finds what the queries by kind cannot see: other labels, types, properties and ends."""
        known: dict[tuple[str, ...], Kind] = {(kind.name,): kind for kind in (MARKER, *KINDS)}
        held: Counter[Kind] = Counter()
        for shape in self._engine.shapes():
            name = ":".join(shape.names) or "no label"
            kind = known.get(shape.names)
            if kind is None:
                yield f"the graph has {shape.number:,} of {name}, which no event implies"
                continue
            held[kind] += shape.number
            if extra := shape.properties - set(kind.columns):
                yield f"the graph has {name} with the property {', '.join(sorted(extra))}, which no event implies"
        for kind in known.values():
            implied = 1 if kind is MARKER else self.implied[kind]
            if held[kind] == implied:
                continue
            if implied == 0:
                self._report_differences(kind, [], self._engine.dump(kind, 0, self._compared))
            yield f"the graph has {held[kind]:,} of {kind.name}, and the events imply {implied:,}"

    def _report_rows_outside(self, size: int) -> None:
        for kind in KINDS:
            outside = self._engine.dump(kind, -_FAR, 0) + self._engine.dump(kind, size, _FAR)
            self._report_differences(kind, [], outside)

    def _report_differences(self, kind: Kind, implied: list[Values], held: list[Values]) -> None:
        try:
            wanted, found = Counter(implied), Counter(held)
        except TypeError:  # a list where a single value belongs
            self._step.fail(f"the graph has {kind.name} with a property of the wrong type")
            return
        event = event_column(kind)
        lacking = [_Difference(row[event], is_surplus=False, row=row) for row in wanted - found]
        surplus = [_Difference(row[event], is_surplus=True, row=row) for row in found - wanted]
        for difference in sorted(lacking + surplus, key=_Difference.order):
            verb = "has, but should not have," if difference.is_surplus else "lacks"
            self._step.fail(f"event {difference.event}: the graph {verb} {kind.describe(difference.row)}")
