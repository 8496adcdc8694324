"""A table: computed by Cypher, recorded as a metric, and laid out one row a cell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.filters import matches
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.graph.projection import Projection
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.results import intervals
from sbl_ledger.results.compute import compute
from sbl_ledger.results.definitions import Definition
from sbl_ledger.results.questions import Asked

FIGURES = ("value", "n", "missing", "low", "high", "cell")
_NUMBERED = ("repeat", "turn")


@dataclass(frozen=True)
class Table:
    definition: Definition
    benchmark: Benchmark
    metric: ev.MetricComputed
    event: int | None
    """None where the table is not recorded."""
    view: dict[str, list[str]]

    @property
    def columns(self) -> list[str]:
        return [*self.metric.keys, *FIGURES, *(["note"] if self.definition.is_pooled else [])]

    def cells(self) -> Iterator[tuple[int, dict[str, str], ev.Cell]]:
        """The cells in view, each with its position and its keys."""
        for position, cell in enumerate(self.metric.cells):
            keys = dict(zip(self.metric.keys, cell.key, strict=True))
            if matches(keys, self.view, keys):
                yield position, keys, cell

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for position, keys, cell in self.cells():
            low, high = self._interval(keys, cell) or (None, None)
            figures = number(cell.value), cell.n, cell.missing, low, high, self.cell_id(position)
            row = typed_keys(keys) | dict(zip(FIGURES, figures, strict=True)) | {"note": cell.note}
            rows.append({column: row[column] for column in self.columns})
        return rows

    def cell_id(self, position: int) -> str | None:
        return None if self.event is None else f"{self.event}.{position}"

    def _interval(self, keys: dict[str, str], cell: ev.Cell) -> tuple[float, float] | None:
        value, variance = number(cell.value), number(cell.variance)
        if value is not None and self.definition.unit == "share":
            return intervals.wilson(value, cell.n)
        if value is not None and variance is not None:
            lowest, highest = self.benchmark.criterion[keys["criterion"]].scale or (0, 0)
            return intervals.student(value, variance, cell.n, lowest / 100, highest / 100)
        return None


def number(ratio: str | None) -> float | None:
    return None if ratio is None else float(Fraction(ratio))


def typed_keys(keys: dict[str, str]) -> dict[str, Any]:
    return {key: int(value) if key in _NUMBERED else value for key, value in keys.items()}


def size_to_read(log: Log, as_of: int | None) -> int:
    if as_of is not None and not 1 <= as_of <= log.size:
        raise BadInput(f"--as-of {as_of}: the ledger has had sizes from 1 to {log.size}.")
    return log.data_size(log.size if as_of is None else as_of)


def make_table(projection: Projection, writer: Writer, asked: Asked, size: int) -> Table:
    return _record(writer, _compute(projection, asked, size))


def only_cell(projection: Projection, writer: Writer, asked: Asked, size: int) -> tuple[Table, int]:
    """A table and the position of its one cell in view. Nothing is recorded if there is not just one."""
    table = _compute(projection, asked, size)
    cells = list(table.cells())
    if not cells:
        raise BadInput("no cell matches --where.", "No planned dialogue has all of those values.")
    if len(cells) > 1:
        values = {key: list(dict.fromkeys(keys[key] for _, keys, _ in cells)) for key in table.metric.keys}
        open_keys = [f"--where {key}={'|'.join(found[:6])}" for key, found in values.items() if len(found) > 1]
        raise BadInput(f"{len(cells)} cells match, and a trace follows one.", f"Add {' '.join(open_keys)}")
    return _record(writer, table), cells[0][0]


def _compute(projection: Projection, asked: Asked, size: int) -> Table:
    log = projection.log
    with projection.current() as engine:
        metric = compute(engine, state := log.state(size), asked.definition, asked.question, size)
    return Table(asked.definition, state.benchmark, metric, None, asked.view)


def _record(writer: Writer, table: Table) -> Table:
    """The same question on the same data keeps its event, and must have the same answer."""
    log, metric = writer.log, table.metric
    event = _recorded(log, metric)
    if event is None and metric.cells and writer.can_write():
        event = writer.record(lambda batch: _recorded(log, metric) or batch.add(metric))
    return replace(table, event=event)


def _recorded(log: Log, metric: ev.MetricComputed) -> int | None:
    retracted = log.state().retractions
    for event in log.about(metric.subject()):
        known = event.body
        if not isinstance(known, ev.MetricComputed) or event.index in retracted:
            continue
        if (known.version, known.question) == (metric.version, metric.question):
            if (known.keys, known.cells) != (metric.keys, metric.cells):
                raise IntegrityFailure(
                    f"{log.store.name}: the graph now gives other cells than metric {event.index} recorded.",
                    "`sbl-ledger verify` tells which of the two is wrong.",
                )
            return event.index
    return None
