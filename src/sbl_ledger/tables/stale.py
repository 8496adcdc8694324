"""The recorded cells that the correction of a label makes stale, and what each is now.

A mean over dialogues follows from its recorded value and from the few dialogues that have changed since. Any other
table is computed before and after the correction, once for all that ask the same question.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import TypedDict

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.events.base import run_scope
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine
from sbl_ledger.graph.projection import Projection
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.changes import Change, by_identity, changes
from sbl_ledger.tables.recorded import bare_table
from sbl_ledger.tables.recount.dialogues import Dialogue, counted_missing, counted_n
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Turn, turns_of
from sbl_ledger.tables.run import answer
from sbl_ledger.tables.stats.means import exact, number
from sbl_ledger.tables.table import Table

_MOST_EVENTS = 20_000
_MOST_DIALOGUES = 50
"""Where more has happened since a table, Cypher is the quicker."""

_Moves = Iterator[tuple[int, float | None]]
"""The position of each cell that the correction moves, and its value after."""


class StaleCell(TypedDict):
    cell: str | None
    table: str
    keys: str
    recorded: float | None
    now: float | None


STALE_COLUMNS = list(StaleCell.__annotations__)


def stale_cells(projection: Projection, label: int, correction: int) -> list[StaleCell]:
    """The cells of tables that counted a label, and whose answer its correction has changed."""
    log, stale = projection.log, []
    corrected = log.event(label).body
    assert isinstance(corrected, ev.LabelRecorded)
    with projection.current() as engine:
        later = engine.run(cypher.load("lookups/later_tables"), {"run": corrected.run, "label": label}).rows
        sizes = {index: size for index, size in later if size <= correction and index not in log.state().retractions}
        recount = _Recount(log, corrected, correction, min(sizes.values(), default=correction))
        recomputation = _Recomputation(engine, log, correction)
        for index in sorted(sizes):
            table = bare_table(log, index)
            for position, now in recount.moves(table) if recount.serves(table) else recomputation.moves(table):
                cell = table.metric.cells[position]
                stale.append(
                    StaleCell(
                        cell=table.cell_id(position),
                        table=table.metric.table,
                        keys=" / ".join(cell.key),
                        recorded=number(cell.value),
                        now=now,
                    )
                )
    return stale


class _Recomputation:
    def __init__(self, engine: Engine, log: Log, correction: int) -> None:
        self._engine = engine
        self._log = log
        self._correction = correction
        self._changes: dict[Hashable, list[Change]] = {}

    def moves(self, table: Table) -> _Moves:
        question = replace(table.question, size=self._correction)
        if question.identity not in self._changes:
            before = answer(self._engine, self._log, question)
            after = answer(self._engine, self._log, replace(question, size=self._correction + 1))
            self._changes[question.identity] = list(changes(before, after))
        recorded = by_identity(table)
        for change in self._changes[question.identity]:
            if change.after and (then := recorded.get(change.identity)):
                yield then.position, number(change.after.cell.value)


class _Recount:
    def __init__(self, log: Log, label: ev.LabelRecorded, correction: int, oldest: int) -> None:
        """`oldest` is the size of the earliest table."""
        self._label = label
        self._correction = correction
        self._state = log.state(correction)
        self._start = max(oldest, correction - _MOST_EVENTS)
        self._history = cache(lambda item: log.about(ev.dialogue_subject(label.run, item)))
        self._turns = cache(self._turns_at)
        self._last_changes: dict[int | None, int] = {}
        """The last event of the run about each item, and under None the last about anything else."""
        for row, header in log.rows(self._start, correction + 1):
            if header.scope == run_scope(label.run):
                body = log.decode(row, header).body
                self._last_changes[body.item if isinstance(body, ev.InDialogue) else None] = row.position

    def serves(self, table: Table) -> bool:
        size = table.question.size
        if not table.definition.is_mean_of_dialogues or size < self._start:
            return False
        return self._last_changes.get(None, 0) < size and len(self._changed_since(size)) <= _MOST_DIALOGUES

    def moves(self, table: Table) -> _Moves:
        size, item = table.question.size, self._label.item
        for position, cell in enumerate(table.metric.cells):
            if cell.run != self._label.run or not (population := Population(self._state, table, position)).holds(item):
                continue
            before, after = (self._read(population, [item], at) for at in (self._correction, self._correction + 1))
            if _sums(before) == _sums(after):
                continue
            changed = list(filter(population.holds, self._changed_since(size)))
            old, old_n, _ = _sums(self._read(population, changed, size))
            new, new_n, _ = _sums(self._read(population, changed, self._correction + 1))
            n = cell.n - old_n + new_n
            yield position, float(((exact(cell.value) or 0) * cell.n - old + new) / n) if n else None

    def _changed_since(self, size: int) -> list[int]:
        return [item for item, event in self._last_changes.items() if item is not None and event >= size]

    def _read(self, population: Population, items: list[int], size: int) -> list[Dialogue]:
        return population.dialogues(population.sides[0], {item: self._turns(item, size) for item in items})

    def _turns_at(self, item: int, size: int) -> list[Turn]:
        """As they were among the first `size` events."""
        return turns_of(self._state.items[item], [event for event in self._history(item) if event.index < size])


def _sums(dialogues: list[Dialogue]) -> tuple[Fraction, int, int]:
    total = Fraction(sum(dialogue.gives.score or 0 for dialogue in dialogues))
    return total, counted_n(dialogues), counted_missing(dialogues)
