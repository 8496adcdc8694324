"""What verification found, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypedDict

from sbl_ledger.disclosures import Account
from sbl_ledger.domain.events import RunOpened
from sbl_ledger.errors import explained
from sbl_ledger.formats.attestations import Attestation
from sbl_ledger.proof.cosignatures import WitnessKey
from sbl_ledger.proof.notes import VerifierKey

STEPS = ("signatures", "tree", "bodies", "blobs", "rules", "graph", "checks", "metrics")
MAX_PROBLEMS = 20


class StepDict(TypedDict):
    name: str
    summary: str
    """What the step has shown. Empty unless it passed."""
    problems: list[str]
    notes: list[str]
    ok: bool
    ran: bool
    could_not_check: str
    """The cause and the remedy, for a step that an obstacle kept from running. Empty otherwise."""


class ObstacleDict(TypedDict):
    cause: str
    remedy: str


class ReportDict(TypedDict):
    ok: bool
    """Every step passed and, in a strict verification, every warning is accepted."""
    anchored: bool
    size: int
    root: str | None
    start: int
    steps: list[StepDict]
    could_not_check: ObstacleDict | None
    results: list[dict[str, Any]]
    disclosures: list[dict[str, Any]]
    """These two are empty unless every step passed."""
    unaccepted: list[str]
    """The codes of the warnings that the reader has not accepted."""
    people: list[dict[str, Any]]
    """Who labelled or reviewed, with the key that signed it, if any."""
    witnesses: list[dict[str, Any]]
    """What each witness that the reader named has vouched for."""
    sign_offs: list[dict[str, Any]]
    """The predicate of each attestation that the reader gave. These three are empty unless every step passed."""


@dataclass(frozen=True)
class Demands:
    """What the reader asks for, beyond a sound ledger."""

    complete: bool = False
    """Work that is not done fails step 7."""
    strict: bool = False
    """A warning fails the verification, unless its code is `accepted`."""
    accepted: Sequence[str] = ()


@dataclass(frozen=True)
class Witnessed:
    """The latest checkpoint that one witness has signed."""

    key: WitnessKey | VerifierKey
    size: int
    time: datetime | None
    """By the witness's clock. A countersignature has none."""
    covered: Sequence[RunOpened]
    """The runs whose results no later event can have changed."""
    not_covered: Sequence[RunOpened]

    def as_dict(self) -> dict[str, Any]:
        def keys(runs: Sequence[RunOpened]) -> list[dict[str, Any]]:
            return [dict(zip(("model", "variant", "repeat"), run.key, strict=True)) for run in runs]

        return {
            "key": str(self.key),
            "size": self.size,
            "time": self.time and f"{self.time:%Y-%m-%dT%H:%M:%SZ}",
            "covered": keys(self.covered),
            "not_covered": keys(self.not_covered),
        }


class Fault(NamedTuple):
    """A problem with one event. Faults sort by their event."""

    event: int
    problem: str

    def __str__(self) -> str:
        return f"event {self.event}: {self.problem}"


@dataclass
class Step:
    name: str
    summary: str = ""
    """What the step shows if it has no problems. A step sets it when it ends, so it is empty if that did not run."""
    problems: list[str] = field(default_factory=list)
    """Any one fails the step."""
    notes: list[str] = field(default_factory=list)
    """What the auditor should know, such as what could not be checked. They do not fail the step."""
    waiting: str = ""
    """The part of it that waits for later steps, until that is checked."""
    could_not_check: str = ""

    @property
    def ran(self) -> bool:
        return bool(self.summary or self.problems)

    @property
    def ok(self) -> bool:
        return self.ran and not self.problems

    def fail(self, problem: str) -> None:
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)
        elif len(self.problems) == MAX_PROBLEMS:
            self.problems.append("and more, which are not listed")

    def add_problems_of(self, other: "Step") -> None:
        for problem in other.problems:
            self.fail(problem)

    def as_dict(self) -> StepDict:
        return {
            "name": self.name,
            "summary": self.summary if self.ok else "",
            "problems": self.problems,
            "notes": self.notes,
            "ok": self.ok,
            "ran": self.ran,
            "could_not_check": self.could_not_check,
        }


@dataclass
class Report:
    steps: dict[str, Step] = field(default_factory=lambda: {name: Step(name) for name in STEPS})
    size: int = 0
    root: str | None = None
    """In base64, as a checkpoint has it."""
    anchored: bool = False
    """The auditor gave a key, and step 1 found that it signed."""
    start: int = 0
    """The events before this one were not read."""
    obstacle: Exception | None = None
    """What ended the verification early, and is no fault of the ledger."""
    demands: Demands = Demands()
    account: Account | None = None
    """The results and the disclosures, once every step has passed."""
    witnessed: Sequence[Witnessed] = ()
    attestations: Sequence[Attestation] = ()
    """Those that the auditor gave, once step 9 has passed."""

    @classmethod
    def of_bundle(cls) -> "Report":
        return cls({name: Step(name) for name in ("bundle", *STEPS)})

    @property
    def is_sound(self) -> bool:
        return self.obstacle is None and all(step.ok for step in self.steps.values())

    @property
    def unaccepted(self) -> list[str]:
        return self.account.codes(self.demands.accepted) if self.account else []

    @property
    def ok(self) -> bool:
        return self.is_sound and not (self.demands.strict and self.unaccepted)

    @property
    def has_problems(self) -> bool:
        return any(step.problems for step in self.steps.values())

    def stop_at(self, obstacle: Exception) -> None:
        self.obstacle = obstacle
        reason = " ".join(str(explained(obstacle)).splitlines())
        for step in self.steps.values():
            if not step.ran:
                step.could_not_check = reason
            elif step.waiting:
                step.notes.append(f"not checked: {step.waiting}")

    def as_dict(self) -> ReportDict:
        could_not_check = None
        if self.obstacle:
            error = explained(self.obstacle)
            could_not_check = ObstacleDict(cause=error.message, remedy=error.advice)
        return {
            "ok": self.ok,
            "anchored": self.anchored and self.is_sound,
            "size": self.size,
            "root": self.root,
            "start": self.start,
            "steps": [step.as_dict() for step in self.steps.values()],
            "could_not_check": could_not_check,
            "results": self.account.result_rows() if self.account else [],
            "disclosures": self.account.rows() if self.account else [],
            "unaccepted": self.unaccepted,
            "people": [each.as_dict() for each in self.account.people] if self.account else [],
            "witnesses": [each.as_dict() for each in self.witnessed] if self.account else [],
            "sign_offs": [each.sign_off.model_dump() for each in self.attestations],
        }
