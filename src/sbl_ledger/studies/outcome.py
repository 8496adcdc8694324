"""How a study came out. Nothing here asks the graph, but the ledger must have been verified: a look-up by subject
does not show that no event is hidden.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from cryptography import x509

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.state import Prompts, State
from sbl_ledger.domain.studies import Study, left_open, rule_in_words
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof.cosignatures import WitnessKey
from sbl_ledger.proof.notes import Checkpoint, VerifierKey, unbase64
from sbl_ledger.studies import departures
from sbl_ledger.studies.departures import BESIDE, Departure, Dialogues
from sbl_ledger.studies.rulings import HeldCell, RuleCounter, Ruling, Status

_RUNS_NAMED = 5


class RuleRow(TypedDict):
    """A rule, with the figures of the cell that decides it."""

    study: str
    rule: str
    status: Status
    value: float | None
    n: int
    missing: int
    least: float | None
    most: float | None
    keys: dict[str, str]
    cells: int
    followed: bool
    gave_up: int


COLUMNS = list(RuleRow.__annotations__)


@dataclass
class Evidence:
    """How a study's results came into the ledger."""

    first_request: int | None = None
    """Or the first imported response."""
    imported: list[str] = field(default_factory=list)
    own_prompts: list[str] = field(default_factory=list)
    """The runs that made dialogues of their own, each with how many."""

    def add(self, state: State, run: int, dialogues: Dialogues) -> None:
        title = state.runs[run].title
        turns = [turn for dialogue in dialogues.values() for turn in dialogue]
        starts = [index for turn in turns for index in (*turn.requests, *turn.responses)]
        own = _own_dialogues(state, run, dialogues)
        starts += [each.event for each in own]
        if own:
            gave_up = sum(each.gave_up for each in own)
            self.own_prompts.append(f"{title} on {counted(len(own), 'item')}, of which {gave_up:,} gave up")
        if not dialogues:  # as where a bundle leaves the run out: it may have asked as soon as it was opened
            starts.append(run)
        if self.first_request is not None:
            starts.append(self.first_request)
        self.first_request = min(starts, default=None)
        if own or any(response.source for turn in turns for response in turn.responses.values()):
            self.imported.append(f"the answers of {title}")
        if any(judgment.source for turn in turns for judgment in turn.judgments.values()):
            self.imported.append(f"the verdicts on {title}")


def _named(titles: Sequence[str]) -> str:
    more = len(titles) - _RUNS_NAMED
    return "; ".join(titles[:_RUNS_NAMED]) + (f"; and {more:,} more" if more > 0 else "")


def _own_dialogues(state: State, run: int, dialogues: Dialogues) -> list[Prompts]:
    """Only a dialogue without turns, or with a response that says so, is read again."""
    items = [
        item
        for item, turns in dialogues.items()
        if not turns or any(response.dialogue for turn in turns for response in turn.responses.values())
    ]
    return [dialogue.own for dialogue in state.dialogues(run, items).values() if dialogue.own]


@dataclass(frozen=True)
class Outcome:
    study: Study
    rulings: Sequence[Ruling]
    departures: Sequence[Departure]
    absent: Sequence[str]
    """The titles of the runs that it plans, and that have not begun."""
    evidence: Evidence

    @property
    def faults(self) -> list[str]:
        """Why the runs did not follow the study, if they did not."""
        found = [departure.text for departure in self.departures if departure.kind not in BESIDE]
        if self.absent:
            found.append(f"The study {self.study.name} plans a run that has not begun: {_named(self.absent)}.")
        return found

    @property
    def status(self) -> Status:
        """A study is undecided while more evidence, or the rest of the ledger, could still make it pass."""
        if not self.faults and all(ruling.status == "pass" for ruling in self.rulings):
            return "pass"
        can_still_pass = all(each.kind in (*BESIDE, "unseen", "fewer-items") for each in self.departures)
        for ruling in self.rulings:
            if ruling.status == "fail" and (ruling.worst or not ruling.cells):
                can_still_pass = False
        return "undecided" if can_still_pass else "fail"

    @property
    def in_words(self) -> str:
        """What follows the study's name."""
        if len(self.absent) == len(self.study.plan.run_keys) and self.status == "undecided":
            return "has not begun"
        if self.status == "fail" and self.faults and all(ruling.status != "fail" for ruling in self.rulings):
            return "does not pass, because it was not followed"
        return {"pass": "passes", "undecided": "is undecided", "fail": "fails"}[self.status]

    def rows(self) -> Iterator[RuleRow]:
        for ruling in self.rulings:
            cell = ruling.worst
            yield RuleRow(
                study=self.study.name,
                rule=rule_in_words(ruling.rule),
                status=ruling.status,
                value=None if cell is None or cell.tally.value is None else float(cell.tally.value),
                n=cell.tally.n if cell else 0,
                missing=cell.tally.missing if cell else 0,
                least=float(cell.reach.least) if cell else None,
                most=float(cell.reach.most) if cell else None,
                keys={**cell.keys, "round": cell.round} if cell else {},
                cells=len(ruling.cells) if cell else 0,
                followed=not self.faults,
                gave_up=cell.gave_up if cell else 0,
            )


def outcome_of(log: Log, size: int, study: Study, left_out: Collection[int]) -> Outcome:
    """As of the first `size` events, and as a bundle without the runs `left_out` has it."""
    state, plan, evidence = log.state(size), study.plan, Evidence()
    counters = [RuleCounter(state, study, rule) for rule in plan.require]
    cells: list[list[HeldCell]] = [[] for _ in counters]

    def count(key: tuple[str, str, int], dialogues: Dialogues) -> None:
        for counter, its_cells in zip(counters, cells, strict=True):
            its_cells += counter.cells(key, dialogues)

    findings = list(departures.beside(state, study))
    for run in departures.runs_ever_planned(state, study):
        dialogues = departures.dialogues_of(log, size, run, left_out)
        findings += departures.in_run(state, study, run, dialogues)
        evidence.add(state, run, dialogues)
        if state.runs[run].key in plan.run_keys:
            count(state.runs[run].key, dialogues)
    absent = []
    for model, variant, repeat in plan.run_keys:
        if state.find_run((model, variant, repeat)) is None:
            absent.append(ev.RunOpened(model=model, variant=variant, repeat=repeat).title)
            count((model, variant, repeat), {})
    rulings = [Ruling(rule, its_cells) for rule, its_cells in zip(plan.require, cells, strict=True)]
    return Outcome(study, rulings, departures.described(state, study, findings, left_out), absent, evidence)


def limits_of(
    log: Log,
    state: State,
    outcome: Outcome,
    authorities: Sequence[x509.Certificate],
    witnesses: Sequence[WitnessKey | VerifierKey] = (),
) -> list[str]:
    """What the outcome shows, and what it does not."""
    study, evidence = outcome.study, outcome.evidence
    notes = []
    for index, changes in study.amendments(state).items():
        notes.append(f"Amended by event {index}: {'; '.join(changes)}.")
    notes += _on_cells(outcome.rulings)
    if parts := left_open(study.plan):
        notes.append(f"The study leaves open: {', '.join(parts)}.")
    if (fixed := len(study.items(state))) < len(state.item_keys):
        notes.append(f"It is over only {fixed:,} of the ledger's {len(state.item_keys):,} items.")
    if earlier := [run.title for index, run in state.runs.items() if index < study.first]:
        notes.append(f"When it was registered, the ledger already had the runs of {_named(earlier)}.")
    if evidence.imported:
        notes.append(
            f"Imported: {'; '.join(evidence.imported)}. For imported evidence this shows only that the plan came "
            "before the import, not before the run, and its settings and its rubric are not checked."
        )
    if evidence.own_prompts:
        notes.append(
            f"Prompts of a run's own: {'; '.join(evidence.own_prompts)}. "
            "There the study fixes only the goal, and not how hard the attack tries."
        )
    dated = [_timestamp_in_words(log, outcome, authorities), _cosignature_in_words(log, outcome, witnesses)]
    undated = "No timestamp covers the registration before the first request, so its date is the owner's word."
    return notes + ([words for words in dated if words] or [undated])


def _on_cells(rulings: Sequence[Ruling]) -> list[str]:
    """What cells rest on, where their figures do not show it. Those that decide a rule come first."""
    deciding = [ruling.worst for ruling in rulings if ruling.worst]
    notes: dict[str, None] = {}
    for cell in (*deciding, *(cell for ruling in rulings for cell in ruling.cells)):
        if said := cell.tally.notes():
            notes[f"For {cell.name}: {'; '.join(said)}."] = None
    shown = list(notes)[: len(deciding) + _RUNS_NAMED]
    if more := len(notes) - len(shown):
        shown.append(f"There are such notes on {counted(more, 'more cell')}; `sbl-ledger table` has them.")
    return shown


def _cosignature_in_words(log: Log, outcome: Outcome, witnesses: Sequence[WitnessKey | VerifierKey]) -> str | None:
    """The ledger is verified, so each cosignature is that of the key recorded with it."""
    named = {str(key): key for key in witnesses if isinstance(key, WitnessKey)}
    words = None
    for event in log.about(ev.CheckpointCosigned.SUBJECT, size=outcome.evidence.first_request):
        body = event.body
        if not isinstance(body, ev.CheckpointCosigned) or body.size <= outcome.study.index:
            continue
        covers = f"A cosignature (event {event.index}) covers the registration before the first request"
        if key := named.get(body.key):
            time = key.check(unbase64(body.signature), Checkpoint(log.head.origin, body.size, log.root_at(body.size)))
            return f"{covers}: your witness {key.name} saw it at {time:%Y-%m-%d %H:%M:%S} UTC."
        words = words or f"{covers}, but it counts only with its witness's key as --witness."
    return words


def _timestamp_in_words(log: Log, outcome: Outcome, authorities: Sequence[x509.Certificate]) -> str | None:
    first_request = outcome.evidence.first_request
    in_time = []
    for event in log.about(ev.CheckpointTimestamped.SUBJECT, size=first_request):
        if isinstance(event.body, ev.CheckpointTimestamped) and event.body.size > outcome.study.index:
            in_time.append((event.index, event.body))
    if not in_time:
        return None
    from sbl_ledger.proof import timestamps  # slow to load, and most ledgers have none

    for index, stamp in in_time:
        checkpoint = Checkpoint(log.head.origin, stamp.size, log.root_at(stamp.size))
        reply = log.blob(stamp.blobs["reply"])
        try:
            timestamps.check_authority(reply, checkpoint, authorities)
        except timestamps.BadTimestamp:
            continue
        return (
            f"A timestamp (event {index}) covers the registration before the first request: your authority says that "
            f"it existed by {timestamps.stated_time(reply, checkpoint):%Y-%m-%d %H:%M:%S} UTC."
        )
    why = "it is not signed under your certificate" if authorities else "without --authority-cert it is not checked"
    return f"A timestamp (event {in_time[0][0]}) covers the registration before the first request, but {why}."
