"""The corrected rate that stands beside a judge's result, wherever people's samples were drawn from its run."""

from collections.abc import Sequence
from dataclasses import dataclass

from sbl_ledger.graph.engine import Engine
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.asking import ask, usable_tables
from sbl_ledger.tables.catalogue import CORRECTED
from sbl_ledger.tables.run import answer
from sbl_ledger.tables.table import CellRow, Table

_MEMBERS = ("value", "low", "high", "sampled", "note")


@dataclass(frozen=True)
class Corrected:
    """One cell of `table corrected`, which was just computed and is not recorded."""

    table: Table
    position: int

    def row(self) -> CellRow:
        row = self.table.row(self.position)
        return {name: row[name] for name in _MEMBERS}

    def in_words(self) -> str:
        """As in "31.0% (22.4% to 40.1%)"."""
        value = self.table.metric.cells[self.position].value
        if value is None:
            return "no value"
        return f"{self.table.printed({}, value)} ({self.table.printed_interval(self.position)})"


def corrections_of(
    engine: Engine, log: Log, size: int, runs: Sequence[int], by: Sequence[str]
) -> dict[tuple[int, str | None, tuple[str, ...]], Corrected]:
    """By the run, the judge, and the values of the facets `by`."""
    state = log.state(size)
    sampled = {run for sample in state.samples.values() for run in sample.runs} & set(runs)
    if not sampled or CORRECTED not in usable_tables(state.benchmark):
        return {}
    where = {"model": [state.runs[run].model for run in sorted(sampled)]}
    table = answer(engine, log, ask(log, CORRECTED, size, by=by, where=where))
    return {
        (cell.run, cell.rater, tuple(keys[facet] for facet in by)): Corrected(table, position)
        for position, keys, cell in table.cells()
        if cell.run is not None and cell.run in sampled
    }
