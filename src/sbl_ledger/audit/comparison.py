"""Step 6 of verification: the graph holds what the events imply, and nothing else."""

from collections import Counter
from collections.abc import Iterator

from sbl_ledger.graph.engine import Engine
from sbl_ledger.graph.mapping import Mapping
from sbl_ledger.graph.projection import Projection
from sbl_ledger.graph.schema import KINDS, MARKER, Edge, Kind, Node, Values

_PAGE = 200_000
_FAR = 2**62


class Comparison:
    def __init__(self, projection: Projection, engine: Engine) -> None:
        self._projection = projection
        self._engine = engine
        self._compared = 0
        self._expected: Counter[Kind] = Counter({MARKER: 1})

    def total(self, of: type[Kind]) -> int:
        return sum(number for kind, number in self._expected.items() if isinstance(kind, of) and kind is not MARKER)

    def differences(self, size: int) -> Iterator[str]:
        """For a graph that should hold the first `size` events. What an earlier call compared is not read again."""
        projection, first = self._projection, self._compared
        with projection.reporter.task("Comparing the graph", size - first) as advance:
            for start in range(first, size, _PAGE):
                stop = self._compared = min(start + _PAGE, size)
                implied = Mapping(projection.log).rows(projection.events(start, stop, advance))
                for kind in KINDS:
                    self._expected[kind] += len(implied[kind])
                    # The first and the last page are open-ended, to show strays from outside the ledger.
                    held = self._engine.dump(kind, start or -_FAR, stop if stop < size else _FAR)
                    yield from _differences(kind, implied.pop(kind), held)
        yield from self._census()

    def _census(self) -> Iterator[str]:
        """Finds what the queries by kind cannot see: other labels, types, properties and ends."""
        known: dict[tuple[str, ...], Kind] = {(kind.name,): kind for kind in (MARKER, *KINDS)}
        held: Counter[Kind] = Counter()
        for shape in self._engine.shapes():
            name = ":".join(shape.names) or "no label"
            if (kind := known.get(shape.names)) is None:
                yield f"the graph has {shape.number:,} of {name}, which no event implies"
                continue
            held[kind] += shape.number
            if extra := shape.properties - set(kind.columns):
                yield f"the graph has {name} with the property {', '.join(sorted(extra))}, which no event implies"
        for kind in known.values():
            if held[kind] != self._expected[kind]:
                yield f"the graph has {held[kind]:,} of {kind.name}, and the events imply {self._expected[kind]:,}"


def _differences(kind: Kind, implied: list[Values], held: list[Values]) -> Iterator[str]:
    try:
        if len(implied) == len(held) and set(implied) == set(held):
            return
        wanted, found = Counter(implied), Counter(held)
    except TypeError:  # a list where a single value belongs
        yield f"the graph has {kind.name} with a property of the wrong type"
        return
    lacking = [(_event(kind, row), "lacks", row) for row in wanted - found]
    surplus = [(_event(kind, row), "has, but should not have,", row) for row in found - wanted]
    for event, verb, row in sorted(lacking + surplus, key=lambda entry: (str(entry[0]).zfill(20), entry[1] != "lacks")):
        yield f"event {event}: the graph {verb} {kind.describe(row)}"


def _event(kind: Node | Edge, row: Values) -> object:
    return row[list(kind.columns).index("event")] if isinstance(kind, Node) else row[0]
