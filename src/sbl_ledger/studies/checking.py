"""What `study check` and `study list` give."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import SAMPLED, Study, all_studies, rule_in_words
from sbl_ledger.ledger.log import Log
from sbl_ledger.studies.departures import BESIDE
from sbl_ledger.studies.outcome import Outcome, RuleRow
from sbl_ledger.studies.rulings import Status

_ROUNDS_READ: dict[ev.Round, list[ev.Round]] = {"R1": ["R1"], "R2": ["R2"], "final": ["R1", "R2", "final"]}


class Version(TypedDict):
    study: str
    event: int
    time: str
    models: list[str]
    variant: str
    repeats: int
    items: int | None
    judge: str | None
    rules: list[str]
    amends: int | None
    changed: list[str]
    reason: str | None


VERSION_COLUMNS = list(Version.__annotations__)


class WarningRow(TypedDict):
    code: str
    text: str
    command: str


class CheckDict(TypedDict):
    study: str
    event: int
    status: Status
    ok: bool
    """It passes and, in a strict check, every warning is accepted."""
    rules: list[RuleRow]
    faults: list[str]
    warnings: list[WarningRow]
    unaccepted: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Check:
    outcome: Outcome
    warnings: Sequence[Disclosure]
    """Those that could have moved what its rules read, and what was done beside it."""
    notes: Sequence[str]
    """What the reader should know. They do not fail it."""
    is_strict: bool
    accepted: Collection[str]

    @property
    def unaccepted(self) -> list[str]:
        return list(dict.fromkeys(each.code for each in self.warnings if each.code not in self.accepted))

    @property
    def ok(self) -> bool:
        return self.outcome.status == "pass" and not (self.is_strict and self.unaccepted)

    def as_dict(self) -> CheckDict:
        outcome = self.outcome
        return CheckDict(
            study=outcome.study.name,
            event=outcome.study.index,
            status=outcome.status,
            ok=self.ok,
            rules=list(outcome.rows()),
            faults=outcome.faults,
            warnings=[WarningRow(code=each.code, text=each.text, command=each.command) for each in self.warnings],
            unaccepted=self.unaccepted,
            notes=list(self.notes),
        )


def warnings_on(outcome: Outcome, warnings: Iterable[Disclosure]) -> list[Disclosure]:
    """Of the ledger's `warnings`. The study's own departures are its faults, and are not said twice."""
    found = [each.disclosed(outcome.study) for each in outcome.departures if each.kind in BESIDE]
    read: set[tuple[int | None, str | None, ev.Round]] = set()
    for ruling in outcome.rulings:
        for cell in ruling.cells:
            read.add((cell.run, cell.rater, "final" if ruling.rule.table in SAMPLED else cell.round))
    for warning in warnings:
        bears = any(run and warning.bears_on(run, rater, _ROUNDS_READ[round_]) for run, rater, round_ in read)
        if bears and warning.code != "off-study":
            found.append(warning)
    return found


def other_studies(outcome: Outcome, outcomes: Iterable[Outcome]) -> Iterator[str]:
    """How the other studies of its models came out."""
    for other in outcomes:
        if other is not outcome and _models(other.study) & _models(outcome.study):
            yield f"Another study of the same model, {other.study.name}, {other.in_words}."


def _models(study: Study) -> set[str]:
    return {model for version in study.versions.values() for model in version.models}


def versions(log: Log, state: State) -> Iterator[Version]:
    """Every study, each followed by its amendments."""
    for study in all_studies(state):
        amendments = study.amendments(state)
        for index, version in study.versions.items():
            reason = version.blobs.get("reason")
            yield Version(
                study=version.name,
                event=index,
                time=log.event(index).time,
                models=version.models,
                variant=version.variant,
                repeats=version.repeats,
                items=len(version.items) if version.items else None,
                judge=version.judge,
                rules=[rule_in_words(rule) for rule in version.require],
                amends=version.amends,
                changed=amendments.get(index, []),
                reason=reason and log.shown(reason),
            )
