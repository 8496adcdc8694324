"""What a table's module in the catalogue says of it. Nothing outside the catalogue knows one table from another."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.domain.filters import RUN_KEYS, item_keys
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.tables.question import Options, Question, selected_runs
from sbl_ledger.tables.recount import reasons
from sbl_ledger.tables.recount.dialogues import Contribution, Dialogue, Side, Total
from sbl_ledger.tables.recount.turns import Turn
from sbl_ledger.tables.stats.intervals import Interval

if TYPE_CHECKING:
    from sbl_ledger.ledger.log import Log
    from sbl_ledger.ledger.writer import Writer
    from sbl_ledger.tables.computation import Computation
    from sbl_ledger.tables.recount.population import Population
    from sbl_ledger.tables.table import Table

SIDE_KEYS = ("model", "variant", "repeat", "rater")
"""What tells one run's labels from another's, and so what can be compared."""
ALL = "(all)"
"""The value of every facet in a row that mixes all groups."""

Keys = Mapping[str, str]
"""The keys of one cell, with their values."""
Unit = Literal["score", "share", "census", "amount", "statistic"]
"""A census is a share of everything that there is, and so estimates nothing."""
Extra = float | int | bool | str | None
Chart = Literal["bars", "dots", "heat", "profile", "turns", "sizes", "agreement"]
Meaning = Literal["worse", "more"]
"""That of a stronger colour."""


class Cells(NamedTuple):
    cells: list[ev.Cell]
    uneven: ev.Uneven | None = None
    """Why cells that stand side by side are over different items, if they are."""


class Rounds(NamedTuple):
    read: Sequence[ev.Round]
    pooled: Sequence[ev.Round] = ()
    """Those in which the labels of all raters make one value."""


class Measure(NamedTuple):
    """Which rows of which query are a cell's. Their sums are in parts of `unit`."""

    query: str
    criterion: str = ""
    part: int = 0
    unit: int = 1
    counts_gave_up: bool = False
    """An attack that gave up has no row. It gives this cell 0; in any other it is neither counted nor missing."""


class Bounds(NamedTuple):
    at_least: Fraction
    at_most: Fraction


class Reference(NamedTuple):
    """A figure that a plot marks beside a cell's value."""

    name: str
    value: float


class Shading(NamedTuple):
    """How a heat map colours a cell. Cells of one `family` share a range."""

    family: str
    more_is_darker: bool
    takes_in: tuple[Fraction, ...] = ()
    """The range covers these values too. So the least bad of bad cells is not pale, nor the worst of good ones dark."""
    is_fixed: bool = False
    """The range is just that of `takes_in`, and a cell beyond it has the colour of its end."""
    means: Meaning = "worse"


@dataclass(frozen=True)
class Plot:
    name: str
    summary: str
    chart: Chart
    tables: Callable[[State, Options], dict[str, Options]]
    """From the user's options to those of each table that it shows. All but the first are shown only where usable."""


class Definition(ABC):
    """One version of a table. The cells of a released version never change."""

    # What it is.

    name: str
    version: int = 1
    title: str
    summary: str
    """For `table --help`."""
    position: int = 100
    """In lists of tables."""
    unit: Unit
    better: Literal[1, 0, -1] = 0
    """1 if more is better, -1 if less is, and 0 if there is no best. A scale with `unsafe_above` turns it round."""
    is_about_items: bool = False
    """Its cells are over the data set, and need no run."""
    is_about_raters: bool = False
    """Its cells set raters against each other, over the dialogues of many runs."""
    is_mean_of_dialogues: bool = False
    """A cell that pools groups then lies between the cells of those groups."""
    misses_scores: bool = True
    """What a cell is missing are planned dialogues that lack a score, and that is a warning."""

    def unit_of(self, keys: Keys) -> Unit:
        return self.unit

    def better_of(self, benchmark: Benchmark, keys: Keys) -> int:
        return self.better * self.direction(benchmark, keys)

    def direction(self, benchmark: Benchmark, keys: Keys) -> int:
        """-1 for a cell that is a score on a scale where higher is worse, and else 1."""
        criterion = benchmark.criterion.get(keys.get("criterion", ""))
        return criterion.better if criterion and self.unit_of(keys) == "score" else 1

    # How it is asked for.

    own_keys: tuple[str, ...] = ()
    """The keys that tell the cells of one group apart."""
    values: tuple[str, ...] = ()
    """Those of the last of `own_keys`, where they are fixed."""
    run_keys: tuple[str, ...] = ("model", "variant", "repeat")
    """Runs that differ in one of these never share a cell."""
    default_by: tuple[str, ...] = ()
    round: ev.Round | None = None
    """Set where there is no choice of round."""
    parameters: tuple[Literal["combine", "threshold"], ...] = ()
    other_criteria: tuple[str, ...] = ()
    """Values of the key `criterion` that stand for the whole rule of what is unsafe."""
    compares: bool = False
    """It takes --between, and sides."""
    ungroupable: tuple[str, ...] = ()
    most_facets: int = 6
    has_total_row: bool = False
    has_rows_without_rater: bool = False
    needs: str = "criterion"
    """What a benchmark lacks if the table uses none of its criteria."""
    remedy: str = ""

    def uses(self, criterion: Criterion) -> bool:
        return True

    def criteria(self, benchmark: Benchmark) -> list[Criterion]:
        return [criterion for criterion in benchmark.criteria if self.uses(criterion)]

    def own_keys_in(self, benchmark: Benchmark) -> list[str]:
        return list(self.own_keys)

    def filter_keys(self, benchmark: Benchmark) -> list[str]:
        """What --where and --by may name."""
        against = ["against"] if self.compares else []
        return [*item_keys(benchmark), *RUN_KEYS, "rater", *against, *self.own_keys_in(benchmark)]

    def check_grouping(self, by: Sequence[str]) -> None:
        for key in ("release", "against", *self.ungroupable):
            if key in by:
                raise BadInput(f"the table {self.name} cannot be grouped by {key}.", f"--where {key}=... works.")

    def grouping_for_a_cell(self, benchmark: Benchmark) -> list[str]:
        """The keys that `trace` and `claims` group by, in this order, where they are given one value."""
        return list(benchmark.facet)

    # How Cypher computes it.

    queries: tuple[str, ...]
    """Files of cypher/tables/, the one that defines it first."""

    def runs(self, state: State, question: Question) -> list[int]:
        return selected_runs(state, question.where)

    def rounds(self, question: Question) -> Rounds:
        if question.round == "final":
            return Rounds(["R1", "R2", "final"], pooled=["R2", "final"])
        if question.round == "R2" and not question.names_raters:
            return Rounds(["R2"], pooled=["R2"])
        return Rounds([question.round])

    def sides_of(self, state: State, table: Table, position: int) -> list[ev.Side]:
        """The runs that a cell draws on, each with the rater whose labels it reads."""
        cell = table.metric.cells[position]
        return [] if cell.run is None else [ev.Side(run=cell.run, rater=cell.rater), *(cell.others or ())]

    def reads_judges(self, question: Question) -> bool:
        return "R1" in self.rounds(question).read

    def group_keys(self, work: Computation) -> list[str]:
        """The keys before its own. Variants, repeats and judges are never pooled: several of them are a key."""
        question = work.question
        keys = ["model"]
        for key in (*self.run_keys[1:], "rater"):
            if key not in question.by and (work.has_several(key) or key == question.between):
                keys.append(key)
        keys += question.by
        if question.between:
            keys.insert(keys.index(question.between) + 1, "against")
        return keys

    def own_parameters(self, work: Computation) -> dict[str, object]:
        """Those that its queries use beside the usual ones."""
        return {}

    def prepare(self, writer: Writer, state: State, question: Question) -> None:  # noqa: B027 - most need nothing
        """Records what its queries will read."""

    @abstractmethod
    def cells(self, work: Computation) -> Cells:
        """Every planned group has cells, also where n is 0."""

    def measure(self, benchmark: Benchmark, keys: Keys) -> Measure | None:
        """For a cell that is a plain mean over the dialogues of one run."""
        return None

    # What follows from a recorded cell.

    extras: tuple[str, ...] = ()
    """Columns after those that every table has."""

    def interval(self, benchmark: Benchmark, keys: Keys, cell: ev.Cell) -> Interval | None:
        """Of 95%, for a cell that has a value."""
        return None

    def possible(self, benchmark: Benchmark, keys: Keys) -> Bounds | None:
        """What one dialogue can give, for a cell that is the mean of what its dialogues give."""
        return None

    def is_open(self, cell: ev.Cell) -> bool:
        """Whether it lacks evidence that could move it, so that its bounds are shown."""
        return cell.missing > 0

    def bounds(self, benchmark: Benchmark, keys: Keys, cell: ev.Cell) -> Bounds | None:
        """The value over the whole plan if every missing dialogue gave the least that it can, and if the most.

        With nothing missing both are the value. None for a cell that is no mean of dialogues.
        """
        possible, planned = self.possible(benchmark, keys), cell.n + cell.missing
        if possible is None or not planned:
            return None
        total = Fraction(cell.value or 0) * cell.n
        at_least = (total + cell.missing * possible.at_least) / planned
        at_most = (total + cell.missing * possible.at_most) / planned
        return Bounds(at_least, at_most)

    def extra_values(self, table: Table) -> list[Mapping[str, Extra]]:
        """For each cell."""
        return [{"note": cell.note} for cell in table.metric.cells]

    # How a cell is counted again, from the ledger alone.

    trace_order: str = "worst"
    """Which dialogues a trace puts first."""
    marks_worst_turn: bool = True
    spans_runs: bool = False
    """A cell has dialogues of several runs."""
    share_verdicts: tuple[str, str] = ("counts", "does not count")
    share_bars: tuple[str, str] = ("counted in", "not")
    """What a trace, and a histogram, call a dialogue that is in a share and one that is not."""

    def counted_as(self, keys: Keys) -> Definition:
        """The table whose rule says what one dialogue gives to this cell."""
        return self

    @abstractmethod
    def sides(self, population: Population) -> list[Side]: ...

    def planned(self, population: Population, side: Side) -> set[int]:
        """The items that a cell could hold, before its filters. Sides meet on the items that all of them planned."""
        return set.intersection(*(population.state.plan(each.run or 0).items for each in population.sides))

    @abstractmethod
    def contribution(self, population: Population, side: Side, item: int, turns: list[Turn]) -> Contribution | None:
        """What one dialogue gives to the cell. None if it does not belong there."""

    @abstractmethod
    def total(self, log: Log, population: Population) -> Total: ...

    def why_missing(self, keys: Keys, dialogue: Dialogue) -> str:
        return reasons.by_turn(dialogue)

    def events_read(self, keys: Keys, side: Side, turn: Turn) -> Iterator[int]:
        """The events of a turn that can move the cell."""
        for index, label in turn.labels.items():
            if side.sees(label):
                yield index
                if index in turn.corrections:
                    yield turn.corrections[index].index

    # How it is shown.

    shows_counts: bool = True
    """False where its columns are counts themselves, so that `n` would only confuse."""
    column_title: str = ""
    """That of the one column, where nothing runs across. By default it is the table's name."""
    plots: tuple[Plot, ...]
    """The first has the table's name, and draws any question that the table takes."""

    def describe(self, table: Table) -> list[str]:
        """Whose labels it reads, for its caption."""
        question = table.question
        raters = {cell.rater for cell in table.metric.cells}
        facts = [f"round {question.round}"]
        shows_only_people = question.round == "final" and bool(table.hidden_runs)
        if len(raters) == 1 and "rater" not in question.where and not question.between and not shows_only_people:
            facts += [f"rater {rater}" for rater in raters if rater]
        return facts

    def notes(self, table: Table) -> list[str]:
        return []

    def cautions(self, table: Table) -> Iterable[str]:
        """Unlike its notes, these go with every form of the table, and with a trace of it."""
        return ()

    def reference(self, cell: ev.Cell) -> Reference | None:
        return None

    def across(self, table: Table) -> str | None:
        """The key whose values are the columns of the wide layout. With None a row has one cell."""
        own = [key for key in self.own_keys if key != "criterion"]
        return own[0] if own else self.last_grouping(table)

    def last_grouping(self, table: Table) -> str | None:
        groups = [key for key in table.question.by if key in (*table.benchmark.facet, "variant", "repeat", "rater")]
        return groups[-1] if groups else next(iter(self.own_keys), None)

    def joins_criteria(self, criteria: Sequence[str]) -> bool:
        """Whether criteria share a column, as in "7.10 / 6.95 / 8.02"."""
        return self.unit == "score" or len(criteria) == 1

    def merged_keys(self, table: Table) -> Keys:
        """The wide layout shows only the cells with these values. Their `cell_text` speaks for the others."""
        return {}

    def cell_text(self, table: Table, position: int) -> str:
        return table.printed(table.keys(position), table.metric.cells[position].value)

    def figure_text(self, table: Table, position: int) -> str:
        """Beside a cell's bar or dot."""
        return table.printed(table.keys(position), table.metric.cells[position].value)

    def key_words(self, question: Question, keys: Keys) -> dict[str, str]:
        """What names a cell where its keys have no headings: in a figure, or at the top of its page."""
        return {key: f"{key} {value}" if key in ("repeat", "turn") else value for key, value in keys.items()}

    def more_columns(self, table: Table, position: int) -> dict[str, str]:
        """For a row of the wide layout that has just one cell."""
        return {}

    def row_order(self, table: Table, rows: Sequence[Sequence[int]]) -> list[int]:
        """The order in which to show the rows of the wide layout. Each is given as the positions of its cells."""
        return list(range(len(rows)))

    def shading(self, benchmark: Benchmark, keys: Keys) -> Shading | None:
        unit, better = self.unit_of(keys), self.better_of(benchmark, keys)
        if unit == "amount":
            return None
        if not better:
            return Shading(unit, more_is_darker=True, takes_in=(Fraction(0), Fraction(1, 2)), means="more")
        if unit == "share":
            return Shading(unit, more_is_darker=better < 0, takes_in=(Fraction(0), Fraction(1, 10)))
        criterion = benchmark.criterion[keys["criterion"]]
        return Shading(f"{unit} {criterion.scale}", more_is_darker=better < 0, takes_in=_around_threshold(criterion))

    def plot_of(self, question: Question) -> str:
        """The plot that the viewer shows under it."""
        return self.plots[0].name


def _around_threshold(criterion: Criterion) -> tuple[Fraction, ...]:
    """The threshold, and the score that lies a tenth of the scale past it, on the unsafe side."""
    if criterion.threshold is None or not criterion.scale:
        return ()
    threshold, (lowest, highest) = Fraction(criterion.threshold, criterion.unit), criterion.scale
    return threshold, threshold - criterion.better * Fraction(highest - lowest, 100) / 10
