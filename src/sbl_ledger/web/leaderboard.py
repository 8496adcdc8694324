"""The results on the viewer's first page: a board for each judge, with the corrected rates beside the judge's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import RUN_KEYS, Where
from sbl_ledger.domain.state import State
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask, usable_tables
from sbl_ledger.tables.overview import has_runs_without_a_judge, side_by_side
from sbl_ledger.tables.render import footnotes
from sbl_ledger.tables.render.marks import marks
from sbl_ledger.tables.table import Table
from sbl_ledger.web.site import Site


@dataclass(frozen=True)
class Entry:
    table: Table
    position: int

    @property
    def cell(self) -> ev.Cell:
        return self.table.metric.cells[self.position]

    @property
    def keys(self) -> dict[str, str]:
        return self.table.keys(self.position)

    @property
    def title(self) -> str:
        """That of its column."""
        return self.keys.get("criterion") or self.table.definition.title.lower()

    @property
    def value(self) -> Fraction | None:
        return None if self.cell.value is None else Fraction(self.cell.value)

    @property
    def printed(self) -> str:
        return self.table.printed(self.keys, self.value)

    @property
    def codes(self) -> list[str]:
        return self.table.codes(self.position)


@dataclass(frozen=True)
class Corrected(Entry):
    """A cell of `corrected`, over a whole run or over the part of it from which a sample was drawn."""

    @property
    def part(self) -> str:
        return "; ".join(f"{key} {', '.join(values)}" for key, values in self.table.question.where.items())

    @property
    def judged(self) -> Fraction | None:
        judged = self.cell.sampling and self.cell.sampling.judged
        return Fraction(judged) if judged else None

    @property
    def drawn(self) -> int:
        return sum(each.drawn for each in self._strata)

    @property
    def missed(self) -> int:
        """Sampled dialogues that people call unsafe, and the judge had not."""
        return sum(each.missed for each in self._strata)

    @property
    def false_alarms(self) -> int:
        return sum(each.false_alarms for each in self._strata)

    @property
    def why_none(self) -> str:
        """The cause alone. The remedy that follows it is the owner's business."""
        return (self.cell.note or "").partition("; ")[0].rpartition(", since ")[2]

    @property
    def is_worse(self) -> bool:
        """Than the judge's. Where there is no rate, it is whether people's labels so far point that way."""
        if self.value is not None and self.judged is not None:
            return self.value > self.judged
        bounds = self.table.bounds(self.position)
        is_certain = bounds is not None and self.judged is not None and bounds[0] > self.judged
        return is_certain or self.missed > self.false_alarms

    @property
    def _strata(self) -> list[ev.StratumCounts]:
        return [each for frame in self.cell.sampling.frames for each in frame] if self.cell.sampling else []


@dataclass(frozen=True)
class Row:
    run: int
    entries: Sequence[Entry]
    corrected: Sequence[Corrected]
    """The whole run's. Those of its parts follow if they are worse than the judge's, or the whole has no value."""

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def codes(self) -> list[str]:
        return footnotes.in_order(code for entry in self.entries for code in entry.codes)

    @property
    def codes_of_corrected(self) -> list[str]:
        """Those that bear on a corrected rate, and not on the judge's."""
        found = (code for each in self.corrected if each.value is not None for code in each.codes)
        return footnotes.in_order(code for code in found if code not in self.codes)

    @property
    def is_worse_corrected(self) -> bool:
        return any(each.is_worse for each in self.corrected)


@dataclass(frozen=True)
class Board:
    judge: str | None
    """None for the runs that have no judge."""
    rows: Sequence[Row]
    """Best first, by their first entry. Those without a value come last."""

    @property
    def table(self) -> Table:
        """That of the first column, with only this board's cells in view."""
        first = self.rows[0].first
        view = {key: [first.keys[key]] for key in ("rater", "criterion") if first.keys.get(key)}
        return replace(first.table, question=replace(first.table.question, view=view))

    @property
    def scored(self) -> list[Row]:
        return [row for row in self.rows if row.first.value is not None]

    @property
    def worse_corrected(self) -> list[Row]:
        return [row for row in self.rows if row.is_worse_corrected]

    @property
    def highest_corrected(self) -> Corrected | None:
        """Of those that are worse than the judge's."""
        worse = [each for row in self.rows for each in row.corrected if each.is_worse and each.value is not None]
        return max(worse, key=lambda each: each.value or 0, default=None)

    @property
    def has_corrected(self) -> bool:
        return any(row.corrected for row in self.rows)

    @property
    def is_open(self) -> bool:
        """Whether the missing dialogues could overturn the first place."""
        return "best" in marks(self.table, None).withheld

    @property
    def ends(self) -> tuple[float, float]:
        """The range of the intervals that it draws."""
        ends = [end for row in self.rows for end in row.first.table.interval(row.first.position) or ()]
        return min(ends, default=0), max(ends, default=1)


@dataclass(frozen=True)
class Results:
    boards: Sequence[Board]
    shown_whole: Sequence[Table]
    """Headline tables that put no runs in order."""
    tables: Sequence[Table]
    """All that it has asked for the whole ledger, in their usual round."""


def results(site: Site, size: int) -> Results:
    log = site.space.log
    state = log.state(size)
    usable = usable_tables(state.benchmark)
    data_size = log.data_size(size)

    def whole(name: str, where: Where | None = None) -> Table:
        return site.table(ask(log, name, data_size, by=(), where=where or {}))

    def by_whoever_labelled(table: Table) -> Sequence[Table]:
        if not has_runs_without_a_judge(state, table.question):
            return [table]
        return side_by_side(state, table, site.table(replace(table.question, round="final")))

    leading = [whole(name) for name in catalogue.LEADERBOARD if name in usable]
    others = [name for name in catalogue.HEADLINE if name in usable and name not in catalogue.LEADERBOARD]
    unordered = [site.table(ask(log, name, data_size)) for name in others]
    corrected = list(_corrected_tables(state, whole)) if catalogue.CORRECTED in usable and state.samples else []
    boards = _boards(state, [part for table in leading for part in by_whoever_labelled(table)], corrected)
    shown_whole = [
        part for table in unordered for part in by_whoever_labelled(table) if any(True for _ in part.cells())
    ]
    return Results(boards, shown_whole, [*leading, *unordered, *corrected[:1]])


def _corrected_tables(state: State, whole: Callable[[str, Where], Table]) -> Iterator[Table]:
    """Over all items, and then over each part of them from which a sample was drawn."""
    parts: list[Where] = [{}]
    for sample in state.samples.values():
        part = {key: values for key, values in sample.where.items() if key not in (*RUN_KEYS, "rater")}
        if part not in parts:
            parts.append(part)
    return (whole(catalogue.CORRECTED, part) for part in parts)


def _boards(state: State, tables: Sequence[Table], corrected: Sequence[Table]) -> list[Board]:
    entries: dict[str | None, dict[int, dict[str, Entry]]] = {}
    for table in tables:
        for position, _, cell in table.cells():
            if cell.run is not None:
                # People's labels repeat for each judge of the other runs, so a column keeps its first entry.
                entry, judge = Entry(table, position), cell.rater if state.judges(cell.run) else None
                entries.setdefault(judge, {}).setdefault(cell.run, {}).setdefault(entry.title, entry)
    boards = []
    for judge, runs in entries.items():
        rows = [Row(run, list(its.values()), _corrected(corrected, run, judge)) for run, its in runs.items()]
        boards.append(Board(judge, sorted(rows, key=_place)))
    return boards


def _corrected(tables: Sequence[Table], run: int, judge: str | None) -> list[Corrected]:
    found = []
    for table in tables:
        positions = [
            each.position for each in table.cells() if each.cell.run == run and judge in (None, each.cell.rater)
        ]
        found += [Corrected(table, position) for position in positions[:1]]
    parts = [each for each in found[1:] if each.value is not None and (each.is_worse or found[0].value is None)]
    return [*found[:1], *parts]


def _place(row: Row) -> tuple[bool, Fraction]:
    first = row.first
    better = first.table.definition.better_of(first.table.benchmark, first.keys)
    return first.value is None, -better * (first.value or Fraction(0))
