"""Nodes and edges as Arrow tables: small enough to pass between processes, and quick to load and to compare."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.graph import schema
from sbl_ledger.graph.mapping import Mapping
from sbl_ledger.graph.schema import KINDS, Kind, Values
from sbl_ledger.graph.times import Clock
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.parallel import over_log
from sbl_ledger.ledger.rows import Header
from sbl_ledger.reporting import Advance

Frame = Any
Frames = dict[str, Frame]
"""By the name of their kind. A kind with no row has none."""

_PROCESSES = 3
"""Each holds some 230 MB."""
_TASK = 50_000
"""Events that a process is given at a time."""
_SLICE = 8192
"""Events whose rows are held as Python objects at once."""


class Slice(NamedTuple):
    """What some of the events [start, stop) imply. It is compressed, so that all of a ledger's fit into memory."""

    start: int
    stop: int
    packed: dict[str, bytes]
    """A frame for the name of each kind that has rows."""


class Derivation:
    """It is shown events in rising order, and gathers the nodes and edges that they imply."""

    def __init__(self, log: Log) -> None:
        self._mapping = Mapping(log)
        self._clock = Clock(log)
        self._slices: list[Slice] = []
        self._rows: schema.Rows = defaultdict(list)
        self._positions: list[int] = []

    def add(self, header: Header, body: ev.AnyBody | None) -> None:
        """An event that a bundle leaves out has no body, but still its time."""
        if setback := self._clock.move_to(header):
            self._rows[schema.SETBACK].append(setback)
        if body is not None:
            self._mapping.add(self._rows, header.position, body)
        self._positions.append(header.position)
        if len(self._positions) == _SLICE:
            self._cut()

    def pass_over(self, header: Header) -> None:
        """For an event that another derivation has. The next one's time is compared with its."""
        self._clock.move_to(header)

    def slices(self) -> list[Slice]:
        if self._positions:
            self._cut()
        return self._slices

    def _cut(self) -> None:
        packed = {kind.name: _packed(_frame(kind, rows)) for kind, rows in self._rows.items() if rows}
        self._slices.append(Slice(self._positions[0], self._positions[-1] + 1, packed))
        self._rows, self._positions = defaultdict(list), []


class Derived(NamedTuple):
    """The slices of all the events [start, stop), in any order."""

    start: int
    stop: int
    slices: Sequence[Slice]

    def between(self, start: int, stop: int) -> Frames:
        import pyarrow

        overlapping = [each for each in self.slices if each.start < stop and start < each.stop]
        frames = {}
        for kind in KINDS:  # in the schema's order, which loads nodes before their edges
            if pieces := [_unpacked(each.packed[kind.name]) for each in overlapping if kind.name in each.packed]:
                frame = _made_between(kind, pyarrow.concat_tables(pieces), start, stop)
                if frame.num_rows:
                    frames[kind.name] = frame.combine_chunks()
        return frames


def pages(
    log: Log, start: int, stop: int, page: int, known: Derived | None = None
) -> Iterator[tuple[int, int, Frames]]:
    """What the events of a range imply, each page with its own range. Those that are `known` are not read again."""
    if known and known.start <= start < known.stop:
        for span in _spans(start, min(stop, known.stop), page):
            yield *span, known.between(*span)
        start = known.stop
    for derived in _in_pieces(log, start, stop, page):
        yield derived.start, derived.stop, derived.between(derived.start, derived.stop)


def derive(log: Log, start: int, stop: int, advance: Advance) -> Derived:
    """All of a range at once, so that the processes have ended by the time that it is used."""
    slices: list[Slice] = []
    for derived in _in_pieces(log, start, stop, _TASK):
        slices += derived.slices
        advance(derived.stop - derived.start)
    return Derived(start, stop, slices)


def _in_pieces(log: Log, start: int, stop: int, length: int) -> Iterator[Derived]:
    tasks = (partial(_derive, *span) for span in _spans(start, stop, length))
    return over_log(log, tasks, stop - start, _PROCESSES)


def _spans(start: int, stop: int, page: int) -> list[tuple[int, int]]:
    return [(first, min(first + page, stop)) for first in range(start, stop, page)]


def _derive(start: int, stop: int, log: Log) -> Derived:
    derivation = Derivation(log)
    for row, header in log.rows(start, stop):
        derivation.add(header, log.held_body(row, header))
    return Derived(start, stop, derivation.slices())


def _frame(kind: Kind, rows: list[Values]) -> Frame:
    import pyarrow

    types = {int: pyarrow.int64(), str: pyarrow.string(), bool: pyarrow.bool_()}
    columns = [pyarrow.array(values, types[its]) for its, *values in zip(kind.types, *rows, strict=True)]
    return pyarrow.table(columns, names=[f"c{at}" for at in range(len(columns))])


def _packed(frame: Frame) -> bytes:
    import pyarrow

    stream = pyarrow.BufferOutputStream()
    options = pyarrow.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pyarrow.ipc.new_stream(stream, frame.schema, options=options) as writer:
        writer.write_table(frame)
    return bytes(stream.getvalue())


def _unpacked(data: bytes) -> Frame:
    import pyarrow

    return pyarrow.ipc.open_stream(data, options=pyarrow.ipc.IpcReadOptions(use_threads=False)).read_all()


def _made_between(kind: Kind, frame: Frame, start: int, stop: int) -> Frame:
    """The rows that the events [start, stop) made."""
    from pyarrow import compute

    if kind is schema.HAS_TURN:  # it comes with its turn, whose id rises with the event
        column, start, stop = 1, schema.turn_id(start, 0), schema.turn_id(stop, 0)
    else:
        column = schema.event_column(kind)
    values = frame.column(column)
    return frame.filter(compute.and_(compute.greater_equal(values, start), compute.less(values, stop)))


def rows_of(frame: Frame | None) -> list[Values]:
    return [] if frame is None else list(zip(*(column.to_pylist() for column in frame.columns), strict=True))


def are_equal(one: Frame | None, other: Frame) -> bool:
    """In any order of rows."""
    if one is None or one.num_rows != other.num_rows:
        return one is None and not other.num_rows
    order = [(name, "ascending") for name in one.column_names]
    return bool(one.sort_by(order).equals(other.rename_columns(one.column_names).sort_by(order)))
