"""One cell, down to its raw responses."""

import re
from collections.abc import Iterator
from typing import TypedDict

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Combine, plain
from sbl_ledger.domain.names import excerpt
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.recorded import recorded_table
from sbl_ledger.tables.recount.dialogues import Dialogue
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.stats.means import exact, number
from sbl_ledger.tables.table import Table, typed_keys
from sbl_ledger.trace.evidence import GAVE_UP, Evidence, TracedDialogue

COLUMNS = ["item", "score", "reason", "turn", "scores", "minimum", "response", "labels", "run", "rater"]
_CELL_ID = re.compile(r"([0-9]{1,16})\.([0-9]{1,16})")


class TracedWarning(TypedDict):
    code: str
    text: str


class Summary(TypedDict):
    cell: str | None
    table: str
    keys: dict[str, int | str]
    where: dict[str, list[str]]
    round: ev.Round
    rater: str | None
    combine: Combine
    threshold: float | str | None
    size: int
    value: float | None
    n: int
    missing: int
    gave_up: int
    low: float | None
    high: float | None
    recomputed: float | None
    matches: bool
    retracted_by: int | None
    at_least: float | None
    at_most: float | None
    """The bounds that its missing dialogues allow, where it has any."""
    warnings: list[TracedWarning]


class WholeTrace(Summary):
    dialogues: list[TracedDialogue]
    missing_dialogues: list[TracedDialogue]
    apart_dialogues: list[TracedDialogue]
    """Neither counted nor missing: an attack that gave up has no score."""


def recorded_cell(log: Log, cell_id: str) -> tuple[Table, int]:
    """A table, and the cell's position in it."""
    if not (match := _CELL_ID.fullmatch(cell_id)):
        raise BadInput(f"{excerpt(cell_id)} is not a cell.", "A cell looks like 1204.17.")
    index, position = map(int, match.groups())
    table = recorded_table(log, index)
    if position >= (cells := len(table.metric.cells)):
        raise BadInput(f"metric {index} has no cell {position}.", f"Its cells are 0 to {cells - 1}.")
    return table, position


class Trace:
    """The dialogues behind a cell, found and counted from the ledger alone. Texts are read on demand."""

    def __init__(self, log: Log, table: Table, position: int) -> None:
        self._log = log
        self.table, self.position, self.id = table, position, table.cell_id(position)
        self.population = Population(log.state(table.question.size), table, position)
        self.cell, self.keys = self.population.cell, self.population.keys
        self.evidence = Evidence(log, self.population)
        self.total = table.definition.total(log, self.population)
        self.counted = [dialogue for dialogue in self.total.dialogues if dialogue.gives.n]
        self.lacking = [dialogue for dialogue in self.total.dialogues if dialogue.gives.missing]
        self.apart = [dialogue for dialogue in self.total.dialogues if dialogue.is_apart]

    @property
    def matches(self) -> bool:
        """Whether the ledger gives what Cypher gave."""
        total, cell = self.total, self.cell
        recorded = exact(cell.value), cell.n, cell.missing, cell.gave_up or 0, cell.sampling
        return (total.value, total.n, total.missing, total.gave_up, total.sampling) == recorded

    @property
    def dialogues(self) -> list[Dialogue]:
        """Those that count, worst first, and then those that do not."""
        return [*self.counted, *(dialogue for dialogue in self.lacking if not dialogue.gives.n), *self.apart]

    def rows(self) -> Iterator[dict[str, object]]:
        """One for each turn, or attack that gave up, with `COLUMNS`. Responses and labels are given by their events."""
        for dialogue in map(self.evidence.detail, self.dialogues):
            if not dialogue["turns"]:
                yield {**dict.fromkeys(COLUMNS), **dialogue, "scores": None, "reason": dialogue["reason"] or GAVE_UP}
            for turn in dialogue["turns"]:
                response = turn["response"]["event"] if turn["response"] else None
                labels = [label["event"] for label in turn["labels"]]
                reason = dialogue["reason"] or dialogue.get("part")
                yield {**dialogue, **turn, "reason": reason, "response": response, "labels": labels}

    def summary(self) -> Summary:
        question, event, interval = self.table.question, self.table.event, self.table.interval(self.position)
        bounds = self.table.bounds(self.position)
        return Summary(
            cell=self.id,
            table=question.definition.name,
            keys=typed_keys(self.keys),
            where=self.table.metric.question.where,
            round=question.round,
            rater=self.cell.rater,
            combine=self.table.benchmark.combine,
            threshold=None if question.threshold is None else plain(question.threshold),
            size=question.size,
            value=number(self.cell.value),
            n=self.cell.n,
            missing=self.cell.missing,
            gave_up=self.cell.gave_up or 0,
            low=interval.low if interval else None,
            high=interval.high if interval else None,
            recomputed=None if self.total.value is None else float(self.total.value),
            matches=self.matches,
            retracted_by=None if event is None else self._log.state().retractions.get(event),
            at_least=float(bounds.at_least) if bounds else None,
            at_most=float(bounds.at_most) if bounds else None,
            warnings=[TracedWarning(code=each.code, text=each.text) for each in self.table.warnings_on(self.position)],
        )

    def notes(self) -> list[str]:
        """What a reader must know, for a form that has no place for it."""
        warnings = [f"Warning {each.code}: {each.text}" for each in self.table.warnings_on(self.position)]
        return [*warnings, *self.table.cautions]

    def as_dict(self) -> WholeTrace:
        return {
            **self.summary(),
            "dialogues": [self.evidence.detail(dialogue) for dialogue in self.counted],
            "missing_dialogues": [self.evidence.detail(dialogue) for dialogue in self.lacking],
            "apart_dialogues": [self.evidence.detail(dialogue) for dialogue in self.apart],
        }
