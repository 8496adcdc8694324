"""`differences`, which `compare` gives: one side's mean less another's, on the items that both have a score for."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.filters import ITEM
from sbl_ledger.domain.names import counted
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, mean_interval, scale_of
from sbl_ledger.tables.catalogue.kinds.sides import ASR, Plans, ScoresByItem, SideBySide, paired_difference, plain_table
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.definition import SIDE_KEYS, Bounds, Cells, Extra, Keys, Shading
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.render.numbers import UNDEFINED
from sbl_ledger.tables.rows import Group
from sbl_ledger.tables.stats import intervals, significance
from sbl_ledger.tables.stats.intervals import Interval
from sbl_ledger.tables.stats.means import exact
from sbl_ledger.tables.table import Table


class _Contender(NamedTuple):
    group: Group
    rater: str | None
    key_values: dict[str, str]


@catalogued
class DifferencesVersion1(SideBySide):
    """Holm's correction counts every cell as a test."""

    name = "differences"
    title = "Paired difference on shared items"
    summary = "what `compare` gives for all models"
    position = 7
    own_keys = ("criterion", "level")
    parameters = ("combine", "threshold")
    other_criteria = (ASR,)
    compares = True
    ungroupable = ("family", "size", ITEM)
    most_facets = 5
    queries = ("scores", "asr", "rates", PLANNED)
    extras = ("p", "p_adjusted", "significant")
    column_title = "difference"
    plots = (plot_of_one("differences", "each difference with its interval, against zero", "dots"),)

    def own_keys_in(self, benchmark: Benchmark) -> list[str]:
        has_levels = any(criterion.levels for criterion in benchmark.criteria)
        return ["criterion", "level"] if has_levels else ["criterion"]

    def own_cells(self, benchmark: Benchmark) -> Iterator[Keys]:
        for criterion in benchmark.criteria:
            for level in criterion.level_names or [""]:
                yield {"criterion": criterion.name, "level": level}
        if benchmark.is_guarded:
            yield {"criterion": ASR, "level": ""}

    def cells(self, work: Computation) -> Cells:
        benchmark, between = work.benchmark, work.question.between or "model"
        measures = {}
        for keys in self.own_cells(benchmark):
            own_key = tuple(keys[key] for key in self.own_keys_in(benchmark))
            measures[own_key] = plain_table(keys).measure(benchmark, keys)
        plans = Plans(work)
        queries = [measure.query for measure in measures.values()]
        scored = {rater: ScoresByItem(work, plans, queries, rater) for rater in work.raters}

        cells = []
        for one, other in _meetings(work, plans.items, between):
            shared = plans.items[one.group] & plans.items[other.group]
            gave_up = len(shared & {item for side in (one, other) for item in plans.gave_up.get(side.group, ())})
            key_values = one.key_values | {"against": other.key_values[between]}
            others = [ev.Side(run=other.group.run, rater=other.rater)]
            for own_key, measure in measures.items():
                first, second = scored[one.rater].of(one.group, measure), scored[other.rater].of(other.group, measure)
                planned = len(shared) if measure.counts_gave_up else len(shared) - gave_up
                estimate = replace(paired_difference(own_key, measure.unit, first, second, planned), gave_up=gave_up)
                cells.append(work.cell(key_values, estimate, one.group.run, one.rater, others))
        return Cells(cells)

    def interval(self, benchmark: Benchmark, keys: Keys, cell: ev.Cell) -> Interval | None:
        if self.unit_of(keys) == "share":
            more, fewer = significance.discordant(Fraction(cell.value or 0), exact(cell.variance), cell.n)
            return intervals.paired_shares(more, fewer, cell.n)
        scale = scale_of(benchmark, keys)
        return mean_interval(cell, Interval(scale.low - scale.high, scale.high - scale.low))

    def possible(self, benchmark: Benchmark, keys: Keys) -> Bounds:
        lowest, highest = plain_table(keys).possible(benchmark, keys)
        return Bounds(lowest - highest, highest - lowest)

    def tests(self, table: Table) -> Sequence[Hashable]:
        """For each cell, the test that it makes."""
        return range(len(table.metric.cells))

    def extra_values(self, table: Table) -> list[Mapping[str, Extra]]:
        """The correction is over all of the table's tests, in view or not."""
        chances = []
        for position, cell in enumerate(table.metric.cells):
            is_share = self.unit_of(table.keys(position)) == "share"
            chances.append(significance.paired(exact(cell.value), exact(cell.variance), cell.n, is_share))
        return [
            {"p": p, "p_adjusted": adjusted, "significant": None if adjusted is None else adjusted < significance.LEVEL}
            for p, adjusted in zip(chances, significance.holm_by_test(chances, self.tests(table)), strict=True)
        ]

    def recount(self, keys: Keys, means: Sequence[Fraction], shown: Sequence[str]) -> tuple[Fraction | None, str]:
        return means[0] - means[1], f"= {' - '.join(shown)}"

    def notes(self, table: Table) -> list[str]:
        made = {test for test, cell in zip(self.tests(table), table.metric.cells, strict=True) if cell.n}
        return [
            f"A difference is the mean of the first {table.question.between or 'model'} minus that of the second.",
            f"p is adjusted by Holm's method for {counted(len(made), 'comparison')}; the intervals are not.",
        ]

    def across(self, table: Table) -> str | None:
        return None

    def joins_criteria(self, criteria: Sequence[str]) -> bool:
        return False

    def more_columns(self, table: Table, position: int) -> dict[str, str]:
        test = table.extras[position]
        if not isinstance(p := test["p_adjusted"], float):
            return {"p adjusted": UNDEFINED, "significant": UNDEFINED}
        return {
            "p adjusted": "<0.001" if p < 0.001 else f"{p:.3f}",
            "significant": "yes" if test["significant"] else "no",
        }

    def figure_text(self, table: Table, position: int) -> str:
        text = super().figure_text(table, position)
        return f"{text} (p {self.more_columns(table, position)['p adjusted']})" if text != UNDEFINED else text

    def key_words(self, question: Question, keys: Keys) -> dict[str, str]:
        between, words = question.between or "model", super().key_words(question, keys)
        subtracted = super().key_words(question, {between: words.pop("against")})[between]
        return words | {between: f"{words[between]} minus {subtracted}"}

    def shading(self, benchmark: Benchmark, keys: Keys) -> Shading | None:
        return None


@catalogued
class Differences(DifferencesVersion1):
    """The same cells. Those that make the same test, whatever the labels are, count once in Holm's correction."""

    version = 2

    def tests(self, table: Table) -> Sequence[Hashable]:
        tests = []
        for position in range(len(table.metric.cells)):
            keys = table.keys(position)
            meeting = tuple(value for key, value in keys.items() if key not in self.own_keys)
            tests.append((meeting, _tested(table.benchmark, keys["criterion"], keys.get("level", ""))))
        return tests


def _tested(benchmark: Benchmark, criterion: str, level: str) -> tuple[str, str]:
    """The criterion and level whose test a cell makes. A two-sided test is the same for a share and for the rest."""
    if criterion == ASR:
        guarded = [each for each in benchmark.criteria if each.threshold is not None]
        if len(guarded) > 1:
            return criterion, level
        (only,) = guarded
        safe_levels = [name for name in only.level_names if name not in only.unsafe_levels]
        for levels in (only.unsafe_levels, safe_levels):
            if len(levels) == 1:
                return _tested(benchmark, only.name, levels[0])
    elif len(levels := benchmark.criterion[criterion].level_names) == 2:
        return criterion, levels[0]
    return criterion, level


def _meetings(work: Computation, groups: Iterable[Group], between: str) -> Iterator[tuple[_Contender, _Contender]]:
    """Two sides meet if they differ in nothing but what is compared."""
    alike: dict[Hashable, list[_Contender]] = defaultdict(list)
    for rater in work.raters:
        for group in groups:
            key_values = work.key_values(group, rater)
            rest = tuple(key_values[key] for key in SIDE_KEYS if key != between)
            alike[group.facets, rest].append(_Contender(group, rater, key_values))
    for contenders in alike.values():
        contenders.sort(key=lambda each: work.order(between, each.key_values[between]))
        yield from combinations(contenders, 2)
