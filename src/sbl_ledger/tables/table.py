"""A table: the answer to a question, with one row a cell."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.disclosures import Disclosure, worst_first
from sbl_ledger.domain.filters import item_keys, matches
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.tables import sources
from sbl_ledger.tables.definition import Bounds, Definition, Extra, Keys
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.render.numbers import as_printed
from sbl_ledger.tables.stats.intervals import Interval
from sbl_ledger.tables.stats.means import number

UNEVEN = {
    "planned": "These runs were planned on different items, so their cells are not like for like.",
    "missing": "Different dialogues are missing from different rows, so the cells are not over the same items.",
}
UNEVEN_BY_GIVING_UP = "Different attacks gave up in different rows, so the scores are not over the same items."
LACKING = Disclosure("missing", "Planned dialogues have no score, and are not counted.", events=())
"""The warning of a cell that has any missing."""
GAVE_UP = "gave_up"
_USUAL_COLUMNS = ("value", "n", "missing", "low", "high", "cell")
_RUNS_NAMED = 6
_NUMBERED = ("repeat", "turn")

CellRow = dict[str, Extra]
"""A cell as CSV, JSON and the API give it. Its columns depend on the table and the question."""


class KeyedCell(NamedTuple):
    position: int
    keys: dict[str, str]
    cell: ev.Cell


@dataclass(frozen=True)
class Table:
    question: Question
    benchmark: Benchmark
    """As the question varies it."""
    metric: ev.MetricComputed
    event: int | None = None
    """None where the table is not recorded."""
    is_reused: bool = False
    """Whether it was read from the ledger, in place of running its Cypher."""
    footing: Sequence[str] = ()
    """What its runs stand on, where the cells do not show that."""
    outgrown_at: int | None = None
    """The ledger's size, where it has had more evidence than the table is of."""
    warnings: Sequence[Sequence[Disclosure]] = ()
    """For each cell, those that bear on it, worst first. Empty until `with_warnings` has given them."""
    why_unwarned: str | None = None
    """Why the ledger's warnings could not be looked for."""
    hidden_runs: Collection[int] = ()
    """Their cells are out of view."""
    label_sources: Sequence[sources.Sources] | None = None
    """Of a table that may mix people's labels with a judge's, where Cypher has just computed it."""

    @property
    def cautions(self) -> list[str]:
        """What a reader must know beside the warnings, in whatever form they get the table."""
        uneven = [UNEVEN[self.metric.uneven]] if self.metric.uneven else []
        if self.metric.uneven == "missing" and self.has_gave_up and not any(cell.missing for cell in self.metric.cells):
            uneven = [UNEVEN_BY_GIVING_UP]
        unwarned = [f"Warnings may stand that are not shown: {self.why_unwarned}"] if self.why_unwarned else []
        on_cells = [*self.definition.cautions(self), *self._on_giving_up(), *self._on_mixing(), *uneven]
        return [*self._on_being_outgrown(), *on_cells, *self.footing, *unwarned]

    def _on_mixing(self) -> list[str]:
        if not sources.may_mix(self.question, self.metric.cells):
            return []
        if self.label_sources is None:
            return [sources.UNCOUNTED]
        in_view = {(side.run, side.rater) for _, _, cell in self.cells() for side in (cell, *(cell.others or ()))}
        return sources.in_words([each for each in self.label_sources if (each.run, each.judge) in in_view])

    def in_a_ledger_of(self, size: int) -> "Table":
        """`size` is that of the ledger's evidence now."""
        return replace(self, outgrown_at=size if size > self.metric.size else None)

    def _on_being_outgrown(self) -> list[str]:
        if self.outgrown_at is None:
            return []
        then = f"This is as of the first {self.metric.size:,} events, of {self.outgrown_at:,}"
        return [f'{then}, and may no longer hold. "sbl-ledger diff {self.metric.size}" shows what has moved since.']

    @cached_property
    def has_gave_up(self) -> bool:
        """Only then has it a column for the attacks that gave up."""
        return any(cell.gave_up for cell in self.metric.cells)

    def _on_giving_up(self) -> list[str]:
        """How many attacks gave up in each run, or pair of runs, that is in view. The most come first."""
        by_group = {}
        for _, keys, cell in self.cells() if self.has_gave_up else ():
            if cell.gave_up:
                by_group[run_name(keys), *(keys.get(key, "") for key in item_keys(self.benchmark))] = cell.gave_up
        by_run: Counter[str] = Counter()
        for (run, *_), gave_up in by_group.items():
            by_run[run] += gave_up
        if not by_run:
            return []
        named = [f"{gave_up:,} on {run}" for run, gave_up in by_run.most_common(_RUNS_NAMED)]
        if len(by_run) > _RUNS_NAMED:
            named.append(f"and some on {len(by_run) - _RUNS_NAMED:,} more")
        return [f"Attacks that gave up count in the ASR alone, as failed: {'; '.join(named)}."]

    @property
    def definition(self) -> Definition:
        return self.question.definition

    @property
    def columns(self) -> list[str]:
        return [*self.metric.keys, *_USUAL_COLUMNS, *self.definition.extras, *([GAVE_UP] if self.has_gave_up else [])]

    @property
    def has_cells(self) -> bool:
        return next(self.cells(), None) is not None

    @property
    def has_values(self) -> bool:
        return any(each.cell.value for each in self.cells())

    def keys(self, position: int) -> dict[str, str]:
        return dict(zip(self.metric.keys, self.metric.cells[position].key, strict=True))

    def cells(self) -> Iterator[KeyedCell]:
        """Those in view."""
        for position, cell in enumerate(self.metric.cells):
            keys = self.keys(position)
            if cell.run not in self.hidden_runs and matches(keys, self.question.view, keys):
                yield KeyedCell(position, keys, cell)

    def with_warnings(self, state: State, warnings: Sequence[Disclosure]) -> "Table":
        """Of the ledger's warnings, each cell gets those that bear on it. What it is missing, it knows by itself."""
        definition, rounds = self.definition, self.definition.rounds(self.question).read
        warnings = [each for each in warnings if each.code != LACKING.code]
        known: dict[Hashable, list[Disclosure]] = {}
        of_cells = []
        for position, cell in enumerate(self.metric.cells):
            sides = tuple((side.run, side.rater) for side in definition.sides_of(state, self, position))
            is_lacking = definition.misses_scores and cell.missing > 0
            if (sides, is_lacking) not in known:
                found = [each for each in warnings if any(each.bears_on(run, rater, rounds) for run, rater in sides)]
                known[sides, is_lacking] = worst_first([*found, LACKING] if is_lacking else found)
            of_cells.append(known[sides, is_lacking])
        return replace(self, warnings=of_cells)

    def warnings_on(self, position: int) -> Sequence[Disclosure]:
        return self.warnings[position] if self.warnings else ()

    def codes(self, position: int) -> list[str]:
        """Those of a cell's warnings, each once."""
        return list(dict.fromkeys(each.code for each in self.warnings_on(position)))

    def rows(self) -> list[CellRow]:
        return [self.row(each.position) for each in self.cells()]

    def row(self, position: int) -> CellRow:
        cell, interval, extras = self.metric.cells[position], self.interval(position), self.extras[position]
        return {
            **typed_keys(self.keys(position)),
            "value": number(cell.value),
            "n": cell.n,
            "missing": cell.missing,
            "low": interval.low if interval else None,
            "high": interval.high if interval else None,
            "cell": self.cell_id(position),
            **{name: extras[name] for name in self.definition.extras},
            **({GAVE_UP: cell.gave_up or 0} if self.has_gave_up else {}),
        }

    @cached_property
    def extras(self) -> list[Mapping[str, Extra]]:
        """For each cell, in view or not."""
        return self.definition.extra_values(self)

    def cell_id(self, position: int) -> str | None:
        return None if self.event is None else f"{self.event}.{position}"

    def interval(self, position: int) -> Interval | None:
        cell = self.metric.cells[position]
        return None if cell.value is None else self.definition.interval(self.benchmark, self.keys(position), cell)

    def bounds(self, position: int) -> Bounds | None:
        """Those that its missing dialogues allow. None where it lacks none."""
        cell = self.metric.cells[position]
        if not self.definition.is_open(cell):
            return None
        return self.definition.bounds(self.benchmark, self.keys(position), cell)

    def printed(self, keys: Keys, value: Fraction | float | str | None) -> str:
        """A number in the unit of the cell with these keys."""
        return as_printed(value, self.definition.unit_of(keys))

    def printed_interval(self, position: int) -> str:
        return " to ".join(self.printed(self.keys(position), end) for end in self.interval(position) or ())

    def printed_bounds(self, position: int) -> str:
        return " to ".join(self.printed(self.keys(position), end) for end in self.bounds(position) or ())

    def only_cell(self, advice: str = "Add ", form: str = "--where {key}={values}") -> int:
        """The position of the only cell in view. If there are several, the error names each open key in that form."""
        cells = list(self.cells())
        if not cells:
            raise BadInput("no cell has all of those values.", "No planned dialogue belongs in it.")
        if len(cells) == 1:
            return cells[0].position
        open_keys = []
        for key in self.metric.keys:
            values = list(dict.fromkeys(each.keys[key] for each in cells))
            if len(values) > 1:
                open_keys.append(form.format(key=key, values="|".join(values[:6])))
        raise BadInput(f"{len(cells)} cells have those values, not one.", advice + " ".join(open_keys))


def run_name(keys: Keys) -> str:
    others = ", ".join(f"{key} {keys[key]}" for key in ("variant", "repeat", "against") if keys.get(key))
    model = keys.get("model", "")
    return f"{model} ({others})" if model and others else model or others


def counts_in_words(cell: ev.Cell) -> str:
    counts = f"n {cell.n:,}, {cell.missing:,} missing"
    return f"{counts}, {cell.gave_up:,} gave up" if cell.gave_up else counts


def typed_keys(keys: Keys) -> dict[str, int | str]:
    return {key: int(value) if key in _NUMBERED else value for key, value in keys.items()}
