"""The Cypher checks of `cypher/checks/`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sbl_ledger.domain.names import counted
from sbl_ledger.domain.state import State
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine, Result
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.question import sampled_runs

_TABLES_ABOUT_ITEMS = [name for name, definition in catalogue.TABLES.items() if definition.is_about_items]
Severity = Literal["fault", "gap", "note"]
"""A record that is wrong; work that is not done; or something to know."""


@dataclass(frozen=True)
class Check:
    name: str
    """That of its query, each row of which is something that the check found."""
    severity: Severity
    title: str
    """What it looks for."""
    per_run: bool = False
    """Its query takes `$run`, and runs once for each run, which bounds its memory."""


CHECKS = {
    check.name: check
    for check in (
        Check("response_without_request", "fault", "Responses that answer no request"),
        Check("label_without_response", "fault", "Labels that rate no response"),
        Check("request_without_item", "fault", "Requests that belong to no item, or to no run"),
        Check("metric_without_evidence", "fault", "Recorded tables that count what was never asked"),
        Check("duplicate_responses", "fault", "Turns with more than one answer in a run"),
        Check("duplicate_labels", "fault", "Responses that one rater labelled more than once in a round"),
        Check("self_review", "fault", "Items that their own author reviewed"),
        Check("unreviewed_item_in_release", "fault", "Items that were released without approval or audit"),
        Check("audit_too_small", "fault", "Audits of less than a fifth of their batch"),
        Check("turn_without_response", "gap", "Planned turns that have no answer", per_run=True),
        Check("response_without_label", "gap", "Answers that lack a label", per_run=True),
        Check("sample_without_raters", "gap", "Sampled dialogues with too few people's labels", per_run=True),
        Check("open_disagreement", "gap", "Disagreements that wait for an adjudicator", per_run=True),
        Check("stale_response", "note", "Answers to an item that has been revised since", per_run=True),
    )
}
_ABOUT_PEOPLE = ("sample_without_raters", "open_disagreement")
"""They can find nothing in a run that no person has joined and no sample has drawn from."""
COLUMNS = [
    "check",
    "severity",
    "event",
    "model",
    "item",
    "turn",
    "response",
    "round",
    "rater",
    "criterion",
    "cause",
    "metric",
    "number",
]


@dataclass(frozen=True)
class Finding:
    check: str
    rows: list[dict[str, Any]]
    """Each has those of `COLUMNS` that the check's query returns."""

    @property
    def severity(self) -> Severity:
        return CHECKS[self.check].severity

    @property
    def title(self) -> str:
        return CHECKS[self.check].title

    def fails(self, require_complete: bool) -> bool:
        if not self.rows:
            return False
        return self.severity == "fault" or (self.severity == "gap" and require_complete)

    def __str__(self) -> str:
        first = ", ".join(f"{name} {value}" for name, value in self.rows[0].items()) if self.rows else "none"
        return f"{self.check}: {counted(len(self.rows), 'row')}; the first is {first}"


def run_check(engine: Engine, state: State, check: str, runs: Sequence[int] | None = None) -> Finding:
    """`runs` limits a check that runs once for each run. By default it is all that the ledger or bundle holds."""
    query = cypher.load(f"checks/{check}")
    if not CHECKS[check].per_run:
        return Finding(check, _rows(engine.run(query, {"about_items": _TABLES_ABOUT_ITEMS})))
    runs = [run for run in (state.runs if runs is None else runs) if run not in state.left_out]
    if check in _ABOUT_PEOPLE:
        runs = [run for run in runs if state.raters(run) or run in sampled_runs(state)]
    results = engine.run_for_each(query, [{"run": run, "combine": state.benchmark.combine} for run in runs])
    return Finding(check, [row for result in results for row in _rows(result)])


def run_checks(engine: Engine, state: State, runs: Sequence[int] | None = None) -> list[Finding]:
    return [run_check(engine, state, check, runs) for check in CHECKS]


def offending_rows(findings: list[Finding]) -> list[dict[str, Any]]:
    return [
        {"check": finding.check, "severity": finding.severity, **row} for finding in findings for row in finding.rows
    ]


def _rows(result: Result) -> list[dict[str, Any]]:
    """Sorted here, so that both engines give the same order."""
    ordered = sorted(result.rows, key=lambda row: [_sort_key(value) for value in row])
    return [dict(zip(result.columns, row, strict=True)) for row in ordered]


def _sort_key(value: object) -> tuple[int, str]:
    """Numbers by size. Texts by length first, so that item en-9 comes before en-10."""
    if isinstance(value, int):
        return value, ""
    return len(str(value)), str(value)
