"""What a report says of the corrected rates: which are worse than the judge's, and which samples are not done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from sbl_ledger.domain.filters import RUN_KEYS
from sbl_ledger.domain.state import State
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.corrected_rate import rate_of
from sbl_ledger.tables.table import Table


@dataclass(frozen=True)
class Corrected:
    table: Table
    """Only the sampled runs are in view."""
    scope: str
    """The items that it is narrowed to, if any."""
    worse: Sequence[str]
    part_done: Sequence[str]
    unsampled: int
    """How many runs are out of view."""


def corrections(state: State, tables: Mapping[str, Table]) -> list[Corrected]:
    return [_corrected(state, table) for table in tables.values() if table.metric.table == catalogue.CORRECTED]


def _corrected(state: State, table: Table) -> Corrected:
    sampled = {run for sample in state.samples.values() for run in sample.runs}
    unsampled = [run for run in table.metric.runs if run not in sampled]
    table = replace(table, hidden_runs=unsampled)
    worse, part_done = [], []
    for each in table.cells():
        rate = rate_of(each.cell)
        name = ", ".join(filter(None, each.cell.key))
        if rate.labelled < rate.drawn:
            part_done.append(f"{rate.labelled:,} of {rate.drawn:,} dialogues are labelled for {name}")
        # Without a value it is worse if it stays so however all that is open turns out.
        least = rate.bounds().at_least if rate.value is None else rate.value
        if rate.counts.judged is not None and least > Fraction(rate.counts.judged):
            figure = f"{'at least ' if rate.value is None else ''}{table.printed(each.keys, least)}"
            worse.append(f"{name} has {figure}, where the judge has {table.printed(each.keys, rate.counts.judged)}")
    scope = [f"{key} {' or '.join(values)}" for key, values in table.question.where.items() if key not in RUN_KEYS]
    return Corrected(table, ", ".join(scope), worse, part_done, len(unsampled))
