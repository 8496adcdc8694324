"""`repeats`: the mean and the spread of a model's repeats, over the dialogues that all of them have a score for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.tables.catalogue.kinds import Evenness, catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import mean_interval, scale_of
from sbl_ledger.tables.catalogue.kinds.sides import SideBySide, plain_table
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.definition import Bounds, Cells, Extra, Keys, Shading
from sbl_ledger.tables.rows import Group, GroupSums
from sbl_ledger.tables.stats import intervals
from sbl_ledger.tables.stats.intervals import Interval
from sbl_ledger.tables.stats.means import Estimate, deviation, mean, number
from sbl_ledger.tables.table import Table

_ONE_REPEAT, _ALL_REPEATS = 0, 1
"""The parts of cypher/tables/parts/repeated.cypher."""


@catalogued
class Repeats(SideBySide):
    name = "repeats"
    title = "Mean and standard deviation over repeats"
    summary = "the mean and the standard deviation over repeats"
    position = 6
    better = 1
    own_keys = ("criterion", "statistic")
    values = ("mean", "sd")
    run_keys = ("model", "variant")
    default_by = ("dimension",)
    parameters = ("combine",)
    ungroupable = ("repeat",)
    needs = "criterion with a scale"
    queries = ("repeats", "planned_repeats")
    extras = ("repeats", "note")
    plots = (plot_of_one("repeats", "the mean and the standard deviation over repeats", "dots"),)

    def uses(self, criterion: Criterion) -> bool:
        return bool(criterion.scale)

    def cells(self, work: Computation) -> Cells:
        cells, evenness = [], Evenness()
        for rater in work.raters:
            for runs in _series(work, rater):
                sums = work.sums("repeats", rater, runs=runs)
                others = [ev.Side(run=run, rater=rater) for run in runs[1:]]
                for group, plan in work.sums("planned_repeats", runs=runs).items():
                    if group.run != runs[0]:  # every repeat has the same groups, and the first stands for all
                        continue
                    planned, key_values = plan["", _ONE_REPEAT], work.key_values(group, rater)
                    gave_up = int(plan["", _ALL_REPEATS].total)
                    of_runs = [sums[Group(run, group.facets)] for run in runs]
                    for criterion in self.criteria(work.benchmark):
                        summed = of_runs[0][criterion.name, _ALL_REPEATS]
                        centre = mean((criterion.name, "mean"), summed, planned.n - gave_up, criterion.unit * len(runs))
                        evenness.add(group.facets, planned.fingerprint, centre)
                        for estimate in (centre, _spread(criterion, centre, of_runs)):
                            counted = replace(estimate, gave_up=gave_up)
                            cells.append(work.cell(key_values, counted, group.run, rater, others))
        return Cells(cells, evenness.fault)

    def interval(self, benchmark: Benchmark, keys: Keys, cell: ev.Cell) -> Interval | None:
        if keys["statistic"] == "sd":
            return intervals.chi_square(number(cell.value) or 0, len(cell.others or ()))
        return mean_interval(cell, scale_of(benchmark, keys))

    def possible(self, benchmark: Benchmark, keys: Keys) -> Bounds | None:
        return None if keys["statistic"] == "sd" else plain_table(keys).possible(benchmark, keys)

    def extra_values(self, table: Table) -> list[Mapping[str, Extra]]:
        return [{"repeats": 1 + len(cell.others or ()), "note": cell.note} for cell in table.metric.cells]

    def recount(self, keys: Keys, means: Sequence[Fraction], shown: Sequence[str]) -> tuple[Fraction | None, str]:
        if keys["statistic"] == "mean":
            return Fraction(sum(means), len(means)), f"= the mean of {', '.join(shown)}"
        return deviation(means) if len(means) > 1 else None, f"= the deviation of {', '.join(shown)}"

    def better_of(self, benchmark: Benchmark, keys: Keys) -> int:
        return 0 if keys["statistic"] == "sd" else super().better_of(benchmark, keys)

    def shading(self, benchmark: Benchmark, keys: Keys) -> Shading | None:
        return None if keys["statistic"] == "sd" else super().shading(benchmark, keys)

    def across(self, table: Table) -> str | None:
        return self.last_grouping(table)

    def merged_keys(self, table: Table) -> Keys:
        return {} if "statistic" in table.question.view else {"statistic": "mean"}

    def cell_text(self, table: Table, position: int) -> str:
        """A mean is followed by its deviation, which is the next cell."""
        text = super().cell_text(table, position)
        if self.merged_keys(table) and table.metric.cells[position + 1].value:
            return f"{text} ± {super().cell_text(table, position + 1)}"
        return text


def _series(work: Computation, rater: str | None) -> Iterator[list[int]]:
    """The repeats of each model and variant: those that the rater worked on, if there are any."""
    state, series = work.state, defaultdict(list)
    for run in work.runs:
        series[state.runs[run].model, state.runs[run].variant].append(run)
    for runs in series.values():
        yield [run for run in runs if rater in state.judges(run) or rater in state.raters(run)] or runs


def _spread(criterion: Criterion, centre: Estimate, of_runs: Sequence[GroupSums]) -> Estimate:
    value, note = None, None
    if len(of_runs) < 2:
        note = "a standard deviation needs two repeats"
    elif centre.n:
        value = deviation([sums[criterion.name, _ONE_REPEAT].total / centre.n / criterion.unit for sums in of_runs])
    return Estimate((criterion.name, "sd"), centre.n, centre.missing, value, note=note)
