"""The headline numbers: for each run, those of each of its judges or, where it has none, those of people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from sbl_ledger.disclosures.corrections import Corrected, corrections_of
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import Where, run_values
from sbl_ledger.domain.state import State
from sbl_ledger.domain.tasks import TASK, logged_tasks
from sbl_ledger.graph.engine import Engine
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask, usable_tables
from sbl_ledger.tables.catalogue.kinds.per_run import MeanOfDialogues
from sbl_ledger.tables.definition import SIDE_KEYS
from sbl_ledger.tables.run import answer
from sbl_ledger.tables.table import Table


@dataclass(frozen=True)
class Result:
    """One cell of a table that was just computed, and is not recorded."""

    table: Table
    position: int
    run: int
    rater: str | None
    """None for people's labels."""
    corrected: Corrected | None = None

    @property
    def cell(self) -> ev.Cell:
        return self.table.metric.cells[self.position]

    @property
    def definition(self) -> MeanOfDialogues:
        definition = self.table.definition
        assert isinstance(definition, MeanOfDialogues)
        return definition

    @property
    def keys(self) -> dict[str, str]:
        """Those that tell the results of one run and rater apart, such as a criterion."""
        return {key: value for key, value in self.table.keys(self.position).items() if key not in SIDE_KEYS}

    @property
    def name(self) -> str:
        """As in "the mean dialogue score (clarity)"."""
        title = f"the {self.definition.title.lower()}"
        return f"{title} ({', '.join(self.keys.values())})" if self.keys else title

    @property
    def is_labelled(self) -> bool:
        """Whether any label is behind it. An attack that gave up can be in `n`, and has none."""
        measure = self.definition.measure(self.table.benchmark, self.table.keys(self.position))
        return self.cell.n > ((self.cell.gave_up or 0) if measure.counts_gave_up else 0)

    @property
    def bounds(self) -> tuple[Fraction, Fraction] | None:
        """However its missing dialogues would have gone."""
        return self.definition.bounds(self.table.benchmark, self.table.keys(self.position), self.cell)

    def printed(self, value: Fraction | str | None) -> str:
        return self.table.printed(self.table.keys(self.position), value)

    def trace_arguments(self, state: State) -> list[str]:
        """Those of the command that lists its dialogues."""
        of_run = {key: value for key, value in run_values(state.runs[self.run]).items() if key in SIDE_KEYS}
        keys = self.table.keys(self.position)
        filters = {key: of_run.get(key, value) for key, value in keys.items() if value}
        arguments = ["trace", self.definition.name]
        for key, value in filters.items():
            arguments += ["--where", f"{key}={value}"]
        return arguments if self.rater else [*arguments, "--round", "final"]


def results_of(engine: Engine, log: Log, size: int, runs: Sequence[int]) -> list[Result]:
    state = log.state(size)
    judged = [run for run in runs if state.judges(run)]
    others = [run for run in runs if not state.judges(run)]
    results = _with_corrections(engine, log, size, results_in_round(engine, log, size, judged, "R1"))
    # A table has a row for every judge beside every run, so one of people's labels repeats for each.
    once = {(each.run, *each.keys.items()): each for each in results_in_round(engine, log, size, others, "final")}
    results += [Result(each.table, each.position, each.run, None) for each in once.values()]
    return sorted(results, key=lambda each: (state.runs[each.run].model, each.run))


def _with_corrections(engine: Engine, log: Log, size: int, results: list[Result]) -> list[Result]:
    if not results:
        return []
    found = corrections_of(engine, log, size, [each.run for each in results], by=list(results[0].keys))
    return [replace(each, corrected=found.get((each.run, each.rater, tuple(each.keys.values())))) for each in results]


def results_in_round(engine: Engine, log: Log, size: int, runs: Sequence[int], round_: ev.Round) -> list[Result]:
    """For a run that has judges, only the cells of those, unless the round is that of people."""
    if not runs:
        return []
    state = log.state(size)
    name = next(name for name in catalogue.RESULT if name in usable_tables(state.benchmark))
    by = [facet for facet in catalogue.RESULT[name] if facet in state.benchmark.facet]
    if len(logged_tasks(state, {})) > 1:
        by = [TASK, *by]
    where: Where = {"model": [state.runs[run].model for run in runs]}
    table = answer(engine, log, ask(log, name, size, by=by, where=where, round=round_))
    return [
        Result(table, position, cell.run, cell.rater)
        for position, cell in enumerate(table.metric.cells)
        if cell.run is not None
        and cell.run in runs
        and (round_ == "R2" or cell.rater in state.judges(cell.run) or not state.judges(cell.run))
    ]
