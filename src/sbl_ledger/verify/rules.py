"""Step 5, rules: every event could have been recorded by an honest writer, at its place.

The events are replayed in order through the rules that a writer applies before it signs (domain/rules/, listed in
docs/events.md). So:

1. Each event has the scope that its body implies: the run that it is about, or the shared part of the ledger that it
   belongs to (docs/format.md). Step 0 relies on this, for it sees only the scope of an event that a bundle leaves out.
2. No event breaks a rule, given the events before it. The rules that guard the numbers are these:
   - Only a planned turn is asked, and a turn has one answer. A plan that was drawn by a seed is that seed's draw.
   - A model's or a judge's settings do not change once they have given a result.
   - A rater has one label on a response. A label is taken back only by an event that gives the reason.
   - A judge's readable verdict is followed at once by its label, so that none can be left out.
   - A signed label or review is what its person signed: for this ledger, on these texts, and only once.
3. A judge's label (round R1) is read again from its raw reply. Where that reply gives several verdicts, an imported
   file may have chosen one of them; such a label is flagged `kept`, and the notes count these.
4. Where the ledger made a call itself ("live"), the request is built again from its item and settings, and the
   response is read again from its bytes. An imported response is the word of its file, unless it is tied to a call
   of the proxy. That call's reply is read again, and the tie is held against its bytes (domain/proxied/parts.py).

A rule that needs an erased or withheld text, or a run that is left out, cannot be applied. The notes count these.

A reply is held to the version of the reading that recorded it. Where today's version reads it otherwise, no rule is
broken, and the notes name the events.

No rule about one run's events looks at another run's, but for the draw of a sample. So each run's events are replayed
by themselves, on top of the shared events, and the shared events are replayed once more to be checked themselves
(reading/groups.py). A replay stops at its first fault, and the earliest of those is reported.

What each event implies for the graph is gathered on the way, so that step 6 need not read it again.
"""

import gc
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from uuid import UUID, uuid4

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.rules import Context, RuleBroken, Rules
from sbl_ledger.domain.rules.context import OldReading
from sbl_ledger.domain.state import State
from sbl_ledger.graph.frames import Derivation, Slice
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.parallel import WORTH_IT, over_log
from sbl_ledger.reporting import Reporter
from sbl_ledger.verify.reading.groups import Groups, pages_of
from sbl_ledger.verify.reading.texts import Texts
from sbl_ledger.verify.report import Fault, Step

_PROCESSES = 4
"""Each holds the state of a run, some 270 MB at the paper's size."""
_RESTS_ON_A_FAULT = "it rests on an earlier event that is not valid"
_CHANGES_NAMED = 10
_EVENTS_NAMED = 20


class _Note(NamedTuple):
    noun: str
    text: str


_NOTES = {
    "kept": _Note("label", "kept from a file's score, though the reply alone gives no clear verdict"),
    "overruled": _Note("label", "read from the reply, though the file gave another score"),
    "corrected": _Note("label", "superseded or retracted, each with a reason"),
    "open": _Note("request", "with no recorded reply: in flight, or lost in a crash"),
    "redacted": _Note("reply", "from which the API key was redacted"),
    "cut": _Note("response", "cut off at the token limit, and counted as far as it went"),
    "tied": _Note("imported response", "tied to the call that the proxy saw"),
    "declared_whole": _Note("reply", "with an unknown ending, which the owner declared whole"),
    "declared_filter": _Note("reply", "with an unknown refusal, which the owner declared a content filter's"),
}
_UNCHECKED = {
    "verdict": "whether {} and their labels follow from the judge's text and the judged one",
    "response": "whether {} failed or were answered, by their text",
    "request": "whether {} held the prescribed text",
    "call": "{} or replies of the proxy against their bytes",
    "tie": "{} of a response against its call",
    "erasure": "{} from a call",
    "setting": "the extra text of {}",
    "length": "{} against the item's text",
    "vocabulary": "{} against the items' text",
    "sample": "the draw of {} over another run",
    "retraction": "what {} withdrew",
}


class Findings(NamedTuple):
    """What the replay hands to later steps."""

    results: list[int]
    """The events that record a table or an audit of claims, for step 8."""
    old_readings: list[OldReading]
    """In the order of their events."""
    implied: list[Slice]
    """The nodes and edges, for step 6."""


@dataclass
class _Replayed:
    """What a replay met."""

    seen: Counter[str] = field(default_factory=Counter)
    """Verdicts, requests, and each kind in `_NOTES`."""
    unchecked: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By the kind in `_UNCHECKED`, and the reason."""
    results: list[int] = field(default_factory=list)
    open_requests: set[int] = field(default_factory=set)
    old_readings: list[OldReading] = field(default_factory=list)
    restores: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    implied: list[Slice] = field(default_factory=list)

    def add(self, other: "_Replayed") -> None:
        self.seen.update(other.seen)
        self.unchecked.update(other.unchecked)
        self.results += other.results
        self.open_requests |= other.open_requests
        self.old_readings += other.old_readings
        self.restores += other.restores
        self.faults += other.faults
        self.implied += other.implied


def check_rules(step: Step, log: Log, groups: Groups, start: int, reporter: Reporter) -> Findings:
    verification = uuid4()
    tasks = [partial(_replay, verification, group, groups.with_shared(group), start) for group in groups.spans]
    sizes = [groups.size(group) for group in groups.spans]
    total = _Replayed()
    with reporter.task("Replaying the rules", sum(sizes)) as advance:
        for size, replayed in zip(sizes, over_log(log, tasks, sum(sizes), _PROCESSES), strict=True):
            total.add(replayed)
            advance(size)
    if total.faults:
        step.fail(str(min(total.faults)))
    _summarise(step, total)
    old_readings = sorted(total.old_readings)
    step.notes += _notes_on(old_readings)
    step.notes += total.restores
    return Findings(total.results, old_readings, total.implied)


def _replay(verification: UUID, group: str, spans: Sequence[range], start: int, log: Log) -> _Replayed:
    """Holds the events of one group to the rules. `spans` has those events and the shared ones."""
    if sum(map(len, spans)) >= WORTH_IT:
        gc.collect()  # the state of the run before has cycles, and would stay beside this one's
    replayed = _Replayed()
    texts = Texts(verification, log)

    def rules_over(state: State) -> Rules:
        context = Context(log.id, state, texts.blob, log.event, replayed.unchecked, replayed.old_readings)
        return Rules(context, texts.scans)

    state = _state_before(log, start)
    rules = rules_over(state)
    derivation = Derivation(log)
    index = start
    try:
        for event in texts.ahead_of(pages_of(log, group, spans), state):
            header, body = event.header, event.body
            if not event.is_own:
                derivation.pass_over(header)
                if body is not None and not _takes_in(state, header.position, body):
                    # The replay of the shared events says which rule that event breaks, and its fault sorts first.
                    replayed.faults.append(Fault(header.position + 1, _RESTS_ON_A_FAULT))
                    return replayed
                continue
            if body is not None:  # else a bundle leaves it out
                index = header.position
                if header.scope != body.scope(index):
                    raise RuleBroken(f"its scope is {header.scope}, not {body.scope(index)}.")
                if type(body) is ev.SampleDrawn:  # it needs the events of every run
                    rules_over(_state_before(log, index)).admit(index, body)
                    state.apply(index, body)
                else:
                    rules.admit(index, body)
                _count(replayed, index, body)
            derivation.add(header, body)
        rules.finish()
    except RuleBroken as broken:
        replayed.faults.append(Fault(index, broken.message.removesuffix(".")))
    except LookupError:  # a shared event that breaks a rule can leave the state without something that it names
        replayed.faults.append(Fault(index, _RESTS_ON_A_FAULT))
    replayed.implied = derivation.slices()
    return replayed


def _takes_in(state: State, index: int, shared: ev.AnyBody) -> bool:
    try:
        state.apply(index, shared)
    except (LookupError, ValueError):
        return False
    return True


def _state_before(log: Log, index: int) -> State:
    """It looks up the events before `index` as the rules ask for them."""
    if index == 0:
        return State(log.benchmark, lambda *subjects: (), log.left_out)
    return State(log.benchmark, partial(log.about, size=index), log.left_out)


def _count(replayed: _Replayed, index: int, body: ev.AnyBody) -> None:
    """For the summary and the notes. Nothing is checked here."""
    seen = replayed.seen
    match body:
        case ev.LedgerRestored():
            replayed.restores.append(
                f"event {index}: the ledger was restored from a backup. A signed history of {body.size:,} events "
                "was given up, and may have held other results"
            )
        case ev.LabelRecorded():
            if body.flag:
                seen[body.flag] += 1
            elif body.supersedes:
                seen["corrected"] += 1
        case ev.JudgmentRecorded() | ev.ResponseRecorded() | ev.DraftAnswered():
            if type(body) is ev.JudgmentRecorded:
                seen["verdict"] += 1
            if body.call:
                replayed.open_requests.discard(body.call.request)
                for kind in ("redacted", "declared_whole", "declared_filter"):
                    if getattr(body.call, kind):
                        seen[kind] += 1
            if type(body) is ev.ResponseRecorded and body.outcome == "answered" and body.is_cut:
                seen["cut"] += 1
        case ev.RequestSent() | ev.DraftAsked():
            seen["request"] += 1
            replayed.open_requests.add(index)
        case ev.CallTied(part="answer"):
            seen["tied"] += 1
        case ev.CallForwarded(redacted=True) | ev.CallReturned(redacted=True):
            seen["redacted"] += 1
        case ev.LabelRetracted():
            seen["corrected"] += 1
        case ev.MetricComputed() | ev.ClaimsAudited():
            replayed.results.append(index)


def _notes_on(old_readings: list[OldReading]) -> list[str]:
    """A note for each of the most frequent changes of reading, and one for all the rest."""
    by_change: dict[str, list[OldReading]] = defaultdict(list)
    for old in old_readings:
        by_change[f"{old.kind}: {old.recorded}: {old.today}"].append(old)
    changes = sorted(by_change.values(), key=len, reverse=True)
    notes = []
    for alike in changes[:_CHANGES_NAMED]:
        first = alike[0]
        what = f"{counted(len(alike), first.kind)} on record as {first.recorded}"
        notes.append(f"old reading: {what}, which this release reads as {first.today} ({_events_of(alike)})")
    if rest := sorted(old for alike in changes[_CHANGES_NAMED:] for old in alike):
        notes.append(f"old reading: {len(rest):,} more that this release reads otherwise ({_events_of(rest)})")
    return notes


def _events_of(old_readings: list[OldReading]) -> str:
    named = ", ".join(str(old.event) for old in old_readings[:_EVENTS_NAMED])
    if len(old_readings) > _EVENTS_NAMED:
        named += f" and {len(old_readings) - _EVENTS_NAMED:,} more"
    return f"event {named}" if len(old_readings) == 1 else f"events {named}"


def _summarise(step: Step, total: _Replayed) -> None:
    total.seen["open"] = len(total.open_requests)
    checked = total.seen.copy()
    for (kind, reason), number in total.unchecked.items():
        checked[kind] -= number
        what = _UNCHECKED[kind].format(counted(number, kind))
        step.notes.append(f"not checked: {what}, as that is {reason}")
    step.summary = f"no rule broken; {counted(checked['verdict'], 'verdict')} read again from raw replies"
    if checked["request"] > 0:
        step.summary += f"; {counted(checked['request'], 'request')} built again"
    for kind, note in _NOTES.items():
        if total.seen[kind] > 0:
            step.notes.append(f"{counted(total.seen[kind], note.noun)} {note.text}")
