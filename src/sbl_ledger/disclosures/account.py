"""An evaluation's results and disclosures, and the rows that programs get of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sbl_ledger.disclosures.results import Result
from sbl_ledger.disclosures.signers import Person
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.state import State
from sbl_ledger.studies.outcome import Outcome
from sbl_ledger.tables.stats.means import number

COLUMNS = ["code", "level", "model", "variant", "repeat", "rater", "text", "command", "events"]
MAX_EVENTS = 1000
"""A row lists the first so many."""


@dataclass(frozen=True)
class Account:
    state: State
    results: Sequence[Result]
    disclosures: Sequence[Disclosure]
    """Worst first."""
    outcomes: Sequence[Outcome] = ()
    """Of every study."""
    people: Sequence[Person] = ()

    @property
    def warnings(self) -> list[Disclosure]:
        return [each for each in self.disclosures if each.level == "warning"]

    def codes(self, accepted: Collection[str] = ()) -> list[str]:
        """Of the warnings that are not accepted, each once."""
        return list(dict.fromkeys(each.code for each in self.warnings if each.code not in accepted))

    def warnings_of(self, result: Result) -> list[Disclosure]:
        """Those that bear on a result."""
        rounds = result.table.definition.rounds(result.table.question).read
        return [each for each in self.warnings if each.bears_on(result.run, result.rater, rounds)]

    def codes_of(self, result: Result) -> list[str]:
        return list(dict.fromkeys(each.code for each in self.warnings_of(result)))

    def on_corrections(self) -> list[str]:
        """What a reader must know of the corrected rates that stand beside the results."""
        cells = [result.corrected for result in self.results if result.corrected]
        if not cells:
            return []
        reasons = dict.fromkeys(each.table.metric.cells[each.position].note for each in cells)
        notes = ["The corrected rate takes the judge's errors out of its result, by people's labels on a sample."]
        notes += [f"Where it has no value: {reason}." for reason in reasons if reason]
        notes += cells[0].table.definition.cautions(cells[0].table)
        rounds = cells[0].table.definition.rounds(cells[0].table.question).read
        judged = {(each.run, each.rater): self.codes_of(each) for each in self.results if each.corrected}
        further = [
            warning.code
            for warning in self.warnings
            for (run, rater), codes in judged.items()
            if warning.code not in codes and warning.bears_on(run, rater, rounds)
        ]
        if further:
            notes.append(f"These warnings bear on it too: {', '.join(dict.fromkeys(further))}.")
        return notes

    def cautions(self) -> list[str]:
        """What stands under the results."""
        of_tables = dict.fromkeys(caution for result in self.results for caution in result.table.cautions)
        return [*of_tables, *self.on_corrections()]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "code": each.code,
                "level": each.level,
                **self._keys(each.run, each.rater),
                "text": each.text,
                "command": each.command,
                "events": list(each.events[:MAX_EVENTS]),
            }
            for each in self.disclosures
        ]

    def result_rows(self) -> list[dict[str, Any]]:
        rows = []
        for result in self.results:
            cell, interval = result.cell, result.table.interval(result.position)
            at_least, at_most = map(float, result.bounds) if result.bounds else (None, None)
            low, high = interval or (None, None)
            row = {"table": result.definition.name, **self._keys(result.run, result.rater), **result.keys}
            row |= {"value": number(cell.value), "n": cell.n, "missing": cell.missing, "low": low, "high": high}
            if any(each.cell.gave_up for each in self.results):
                row["gave_up"] = cell.gave_up or 0
            if any(each.corrected for each in self.results):
                row["corrected"] = result.corrected.row() if result.corrected else None
            rows.append(row | {"at_least": at_least, "at_most": at_most, "warnings": self.codes_of(result)})
        return rows

    def _keys(self, run: int | None, rater: str | None) -> dict[str, Any]:
        model, variant, repeat = (None, None, None) if run is None else self.state.runs[run].key
        return {"model": model, "variant": variant, "repeat": repeat, "rater": rater}
