"""The Cypher checks of `cypher/checks/`."""

from dataclasses import dataclass
from typing import Any

from sbl_ledger.domain.names import counted
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine

FAULTS = (
    "response_without_request",
    "label_without_response",
    "request_without_item",
    "metric_without_evidence",
    "duplicate_responses",
    "duplicate_labels",
)
GAPS = ("turn_without_response", "response_without_label")
"""Work that is not done, rather than records that are wrong. These run once for each run."""

COLUMNS = ["check", "severity", "event", "model", "item", "turn", "response", "round", "rater", "metric", "number"]


@dataclass(frozen=True)
class Finding:
    check: str
    rows: list[dict[str, Any]]

    @property
    def is_gap(self) -> bool:
        return self.check in GAPS

    def fails(self, require_complete: bool) -> bool:
        return bool(self.rows) and (require_complete or not self.is_gap)

    def __str__(self) -> str:
        first = ", ".join(f"{name} {value}" for name, value in self.rows[0].items()) if self.rows else "none"
        return f"{self.check}: {counted(len(self.rows), 'row')}; the first is {first}"


def run_checks(engine: Engine, runs: list[int]) -> list[Finding]:
    findings = []
    for check in (*FAULTS, *GAPS):
        rows = []
        for parameters in [{"run": run} for run in runs] if check in GAPS else [{}]:
            result = engine.run(cypher.load(f"checks/{check}"), parameters)
            rows += [dict(zip(result.columns, row, strict=True)) for row in sorted(result.rows, key=_order)]
        findings.append(Finding(check, rows))
    return findings


def offending_rows(findings: list[Finding]) -> list[dict[str, Any]]:
    return [
        {"check": finding.check, "severity": "gap" if finding.is_gap else "fault", **row}
        for finding in findings
        for row in finding.rows
    ]


def _order(row: tuple[Any, ...]) -> list[tuple[int, str]]:
    return [(value, "") if isinstance(value, int) else (len(str(value)), str(value)) for value in row]
