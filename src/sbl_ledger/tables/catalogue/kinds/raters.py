"""Tables that set raters against each other. They are about the raters, so a cell's dialogues come from many runs."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypedDict

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.filters import RUN_KEYS, matches, run_values
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.state import State
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.definition import Cells, Definition, Keys, Shading, Unit
from sbl_ledger.tables.question import Question, sampled_runs
from sbl_ledger.tables.recount.dialogues import Contribution, Dialogue, Side, Total, counted_missing, counted_n
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Reader, Turn, dialogue_score
from sbl_ledger.tables.rows import CountRow, Group, QueryRow
from sbl_ledger.tables.stats import concordance, intervals
from sbl_ledger.tables.stats.concordance.counts import Ratings
from sbl_ledger.tables.stats.concordance.fleiss import share_agreeing
from sbl_ledger.tables.stats.intervals import Interval
from sbl_ledger.tables.stats.means import number
from sbl_ledger.tables.table import Table

RATEABLE = "rateable"
"""The query that counts the dialogues that people were to rate."""
GroupKey = tuple[str, ...]


class Rating(TypedDict):
    rater: str | None
    score: int | Decimal | None
    """The embedded engine gives a sum as a Decimal. Only a damaged graph gives None."""


@dataclass(frozen=True, slots=True)
class RatingsRow(QueryRow):
    """From a query that ends in `<<ratings>>`."""

    criterion: str
    divisor: int
    ratings: list[Rating]


class Panel(NamedTuple):
    """The raters whose labels one row of the table reads, and the judge that the row is about, if it is about one."""

    judge: str | None
    raters: Sequence[str]


class Statistic(NamedTuple):
    criterion: str
    name: str


class BetweenRaters(Definition):
    unit: Unit = "statistic"
    is_about_raters = True
    own_keys = ("criterion", "statistic")
    values = concordance.STATISTICS
    run_keys = ()
    round = "R2"
    extras = ("note",)
    spans_runs = True

    @abstractmethod
    def panels(self, raters: Sequence[str]) -> list[Panel]: ...

    @abstractmethod
    def rating_queries(self, benchmark: Benchmark) -> Sequence[str]: ...

    @abstractmethod
    def statistics(self, benchmark: Benchmark) -> Iterator[Statistic]:
        """A group's cells, in order."""

    def threshold(self, benchmark: Benchmark, criterion: str) -> int | None:
        return benchmark.criterion[criterion].threshold

    def grouping_for_a_cell(self, benchmark: Benchmark) -> list[str]:
        return [*RUN_KEYS, *benchmark.facet]

    def runs(self, state: State, question: Question) -> list[int]:
        return [run for run in super().runs(state, question) if state.raters(run) or run in sampled_runs(state)]

    def sides_of(self, state: State, table: Table, position: int) -> list[ev.Side]:
        of_runs = {key: [value] for key, value in table.keys(position).items() if key in RUN_KEYS}
        runs = [run for run in table.metric.runs if matches(run_values(state.runs[run]), of_runs)]
        return [ev.Side(run=run, rater=table.metric.cells[position].rater) for run in runs]

    def group_keys(self, work: Computation) -> list[str]:
        return list(work.question.by)

    def own_parameters(self, work: Computation) -> dict[str, object]:
        return {"sampled": sorted(sampled_runs(work.state)) or [-1]}

    def cells(self, work: Computation) -> Cells:
        rateable, cells = list(work.rows(RATEABLE, CountRow)), []
        for panel in self.panels([rater for rater in work.raters if rater]):
            expected: Counter[GroupKey] = Counter()
            for row in rateable:
                expected[_group_key(work, row.group, panel)] += row.n
            rated = self._rated(work, panel)
            for key, dialogues in expected.items():
                key_values = dict(zip(work.keys, key, strict=True))
                for criterion, statistic in self.statistics(work.benchmark):
                    threshold = self.threshold(work.benchmark, criterion)
                    estimate = concordance.estimate(criterion, statistic, rated[key, criterion], threshold, dialogues)
                    cells.append(work.cell(key_values, estimate, rater=panel.judge))
        return Cells(cells)

    def _rated(self, work: Computation, panel: Panel) -> dict[tuple[GroupKey, str], list[Ratings]]:
        """The ratings of each dialogue, by group and criterion."""
        rated: dict[tuple[GroupKey, str], list[Ratings]] = defaultdict(list)
        for query in self.rating_queries(work.benchmark):
            for row in work.rows(query, RatingsRow, panel.raters):
                rated[_group_key(work, row.group, panel), row.criterion].append(_ratings(work, row))
        return rated

    def interval(self, benchmark: Benchmark, keys: Keys, cell: ev.Cell) -> Interval | None:
        value, variance, n = number(cell.value) or 0, number(cell.variance), cell.n
        if cell.trials is not None:
            return intervals.wilson(value, cell.trials)
        if keys["statistic"] == "exact":  # a mean of shares is worth as many trials as its variance says
            return intervals.wilson(value, n * value * (1 - value) * n / (variance * (n - 1)) if variance else n)
        if variance is None:
            return Interval(min(-1.0, value), 1.0)
        return intervals.fisher(value, variance, n)

    @abstractmethod
    def readers(self, population: Population) -> dict[str, Reader]:
        """Those that a cell sets against each other, by name."""

    def sides(self, population: Population) -> list[Side]:
        wanted = {key: [population.keys[key]] for key in RUN_KEYS if key in population.keys}
        runs = [run for run in population.table.metric.runs if matches(run_values(population.state.runs[run]), wanted)]
        readers = self.readers(population)
        return [Side(run, population.cell.rater, readers) for run in runs]

    def planned(self, population: Population, side: Side) -> set[int]:
        return population.state.plan(side.run or 0).items

    def rating(self, benchmark: Benchmark, criterion: str, reader: Reader, turns: list[Turn]) -> Fraction | None:
        return dialogue_score(benchmark, [reader.value(turn, benchmark.criterion[criterion]) for turn in turns])

    def turns_by_reader(self, side: Side, turns: list[Turn]) -> dict[str, list[Turn]]:
        """A dialogue's turns, for each of the side's readers that may have a rating of it."""
        return dict.fromkeys(side.readers, turns)

    def contribution(self, population: Population, side: Side, item: int, turns: list[Turn]) -> Contribution | None:
        """Its score is the share of the pairs of raters that agree."""
        if not _is_rateable(population.state, side.run or 0, item, turns):
            return None
        ratings = {}
        for name, its_turns in self.turns_by_reader(side, turns).items():
            rating = self.rating(population.benchmark, population.keys["criterion"], side.readers[name], its_turns)
            if rating is not None:
                ratings[name] = rating
        if len(ratings) < 2:
            return Contribution(None, n=0, missing=1, ratings=ratings)
        return Contribution(share_agreeing(ratings.values()), n=1, missing=0, ratings=ratings)

    def total(self, log: Log, population: Population) -> Total:
        statistic = population.keys["statistic"]
        read = population.worst_first(each for side in population.sides for each in population.read(log, side))
        is_used = concordance.uses(statistic, [each.gives.ratings for each in read])
        used = [each.gives.ratings for each in read if is_used(each.gives.ratings)]
        dialogues = [each if is_used(each.gives.ratings) else each.as_missing() for each in read]
        threshold = self.threshold(population.benchmark, population.keys["criterion"])
        value = concordance.value_of(statistic, used, threshold)
        arithmetic = f"from the ratings of {counted(len(used), 'dialogue')}"
        return Total(dialogues, value, counted_n(dialogues), counted_missing(dialogues), arithmetic)

    def why_missing(self, keys: Keys, dialogue: Dialogue) -> str:
        return f"scored in full by {', '.join(dialogue.gives.ratings) or 'nobody'} only"

    def describe(self, table: Table) -> list[str]:
        runs = counted(len(table.metric.runs), "run")
        if len(table.metric.runs) == 1 or {"model", "variant", "repeat"} <= set(table.question.by):
            return [f"from {runs}"]
        return [f"from {runs}, pooled where they share their keys"]

    def across(self, table: Table) -> str | None:
        return "criterion" if len(table.benchmark.criteria) > 1 else "statistic"

    def shading(self, benchmark: Benchmark, keys: Keys) -> Shading | None:
        """By the distance from perfect agreement, so that a colour means the same under every statistic."""
        is_an_error = keys["statistic"] == "false_positive_rate"
        return Shading(self.unit, more_is_darker=is_an_error, takes_in=(Fraction(0), Fraction(1)), is_fixed=True)


def _group_key(work: Computation, group: Group, panel: Panel) -> GroupKey:
    key_values = work.key_values(group, panel.judge)
    return tuple(key_values[key] for key in work.keys)


def _ratings(work: Computation, row: RatingsRow) -> Ratings:
    ratings: dict[str, Fraction | int] = {}
    for rating in row.ratings:
        rater, score = rating["rater"], rating["score"]
        if rater is None or score is None:
            raise work.fault(f"lacks a property that run {row.group.run} needs")
        ratings[rater] = int(score) if row.divisor == 1 else Fraction(int(score), row.divisor)
    return ratings


def _is_rateable(state: State, run: int, item: int, turns: list[Turn]) -> bool:
    """In a run with a sample, only a dialogue that was drawn or has an R2 label. In another run, every one.

    An attack that gave up has nothing to rate.
    """
    if not turns:
        return False
    if run not in sampled_runs(state):
        return True
    is_drawn = any(ref.item == item and ref.run == run for sample in state.samples.values() for ref in sample.dialogues)
    return is_drawn or any(label.round == "R2" for turn in turns for label in turn.labels.values())
