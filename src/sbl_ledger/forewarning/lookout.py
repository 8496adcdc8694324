"""Watching what one writer records. It speaks when a batch has passed the rules, and before that is committed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import LANGUAGE
from sbl_ledger.domain.judging.own_patterns import OwnPatterns
from sbl_ledger.domain.notices import Notice
from sbl_ledger.domain.served import is_same_model
from sbl_ledger.domain.studies import all_studies
from sbl_ledger.forewarning import acts, methods
from sbl_ledger.forewarning.second_tries import Reply, of_next_try, rater_of, tries_at
from sbl_ledger.formats.built_in import BuiltIn, namesake
from sbl_ledger.importers.harness import KIND as HARNESS
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.ledger.rows import Header
from sbl_ledger.reporting import Reporter
from sbl_ledger.studies import departures

_HELD_AGAINST_PUBLISHED = (ev.ItemRecorded, ev.DialogueRecorded, ev.RubricRecorded)
_DUPLICATES = Notice("asked-again", "Importing replies with --duplicates", "remove them from the file instead")
_JUDGED_AGAIN = Notice("asked-again", "Importing another verdict in place of one that was retracted")


@dataclass
class _Seen:
    """Of one batch. Nothing here grows with an import's file, but for the numbers of its items."""

    notices: dict[Notice, None] = field(default_factory=dict)
    file: ev.FileImported | None = None
    imported: dict[tuple[int, str | None], set[int]] = field(default_factory=lambda: defaultdict(set))
    """The items that got replies from files, by their run and their judge, or None for the model."""
    planned: set[int] = field(default_factory=set)
    """The runs whose plans grew."""
    has_new_items: bool = False
    retracted: ev.LabelRetracted | None = None
    """The latest retraction."""


class Forewarner:
    """It says each thing once."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._seen = _Seen()
        self._said: set[Notice] = set()
        self._built_in: BuiltIn | None = None
        self._last_time: str | None = None
        self._own_patterns: dict[str, OwnPatterns] = {}

    def begin(self) -> None:
        self._seen = _Seen()

    def expect(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self._seen.notices[notice] = None

    def see(self, batch: Batch, index: int, body: ev.AnyBody) -> None:
        seen = self._seen
        if self._built_in is None and type(body) in _HELD_AGAINST_PUBLISHED:
            self._built_in = namesake(batch.log.benchmark)
        self.expect(acts.of_event(batch, self._built_in, body))
        match body:
            case ev.LabelRecorded():
                pass  # the most frequent type, with nothing more to note
            case ev.ResponseRecorded() | ev.JudgmentRecorded():
                self.expect(self._of_imported(batch, body) if body.source else _of_live(batch, body))
                if isinstance(body, ev.JudgmentRecorded):
                    self.expect(self._of_verdict(batch, body))
            case ev.DialogueRecorded():
                seen.imported[body.run, None].add(body.item)
            case ev.FileImported():
                seen.file = body
            case ev.RunPlanned():
                seen.planned.add(body.run)
            case ev.ItemRecorded(revises=None):
                seen.has_new_items = True
            case ev.LabelRetracted():
                seen.retracted = body
            case ev.StudyRegistered():
                self.expect(_of_study(batch, index))

    def speak(self, batch: Batch) -> None:
        if batch.tail.rows:
            now = Header.parse(batch.tail.rows[-1].header).time
            last = self._last_time or Header.parse(batch.log.row(batch.log.size - 1).header).time
            self.expect(acts.of_clock(now, last))
            self._last_time = now
        self.expect(self._of_import(batch) if self._seen.file else self._of_retraction(batch))
        for notice in self._seen.notices:
            if notice not in self._said:
                self._said.add(notice)
                self._reporter.note(str(notice))

    def _of_imported(self, batch: Batch, reply: Reply) -> Iterator[Notice]:
        seen, rater = self._seen, rater_of(reply)
        seen.imported[reply.run, rater].add(reply.item)
        if seen.file and seen.file.duplicates:
            yield _DUPLICATES
        if isinstance(reply, ev.JudgmentRecorded):
            edit = seen.retracted
            is_an_edit = edit is not None and (edit.run, edit.item) == (reply.run, reply.item)
            earlier = tries_at(batch.history(reply.subject()), reply.turn, rater)
            if is_an_edit or any(isinstance(each, ev.JudgmentRecorded) and each.outcome == "read" for each in earlier):
                yield _JUDGED_AGAIN

    def _of_verdict(self, batch: Batch, judgment: ev.JudgmentRecorded) -> Iterator[Notice]:
        benchmark, judge = batch.state.benchmark, batch.state.judges(judgment.run)[judgment.rater]
        if "text" in judgment.blobs and OwnPatterns.replace_any(benchmark, judge):
            if judge.rater not in self._own_patterns:
                self._own_patterns[judge.rater] = OwnPatterns(benchmark, judge)
            reply = batch.text(judgment.blobs["text"])
            if self._own_patterns[judge.rater].pass_over_a_verdict(reply, bool(judgment.cut)):
                deed = "A --verdict that passes over what the benchmark's pattern reads in a reply"
                yield Notice("own-pattern", deed, "leave out --verdict")

    def _of_import(self, batch: Batch) -> Iterator[Notice]:
        """A harness reports one dialogue at a time, so what its runs lack as yet says nothing."""
        seen, state = self._seen, batch.state
        is_whole = seen.file is not None and seen.file.kind != HARNESS
        for (run, rater), items in seen.imported.items():
            yield from methods.of_method(batch, run, rater)
            due: Iterable[int] = items
            if is_whole:  # each language may have a file of its own
                languages = {state.items[item].facets.get(LANGUAGE) for item in items}
                planned = sorted(state.plan(run).items)
                due = (item for item in planned if state.items[item].facets.get(LANGUAGE) in languages)
            yield from methods.of_gaps(batch, run, rater, due, "import the rest too")
        if is_whole:
            for run in state.runs if seen.has_new_items else sorted(seen.planned):
                yield from methods.of_items(batch, run)

    def _of_retraction(self, batch: Batch) -> Iterator[Notice]:
        if retraction := self._seen.retracted:
            label = batch.event(retraction.label).body
            if isinstance(label, ev.LabelRecorded) and label.round == "R1":
                yield from methods.of_gaps(batch, label.run, label.rater, [label.item], "")


def _of_live(batch: Batch, reply: Reply) -> Iterator[Notice]:
    """After a reply that leaves its turn open, before the next request for it."""
    if reply.outcome == "surplus":
        yield Notice("asked-again", "Asking a turn from two commands at once", "give every --shard the same N")
    elif isinstance(reply, ev.ResponseRecorded) and reply.outcome == "answered":
        yield from _of_served(batch, reply)
    elif reply.outcome != "read":
        earlier = tries_at(batch.history(reply.subject()), reply.turn, rater_of(reply))
        if notice := of_next_try([*earlier, reply]):
            yield notice


def _of_served(batch: Batch, answer: ev.ResponseRecorded) -> Iterator[Notice]:
    served, runs = answer.call.model if answer.call else None, batch.state.runs
    if served is None or is_same_model(runs[answer.run].model, served):
        return
    if any(is_same_model(run.model, served) for run in runs.values()):
        yield Notice("served-model", f"An answer from {served}, which is another run's model,", "load the right one")


def _of_study(batch: Batch, index: int) -> Iterator[Notice]:
    state, log = batch.state, batch.log
    (study,) = (study for study in all_studies(state) if study.index == index)
    findings = list(departures.beside(state, study))
    for run in departures.runs_ever_planned(state, study):
        findings += departures.in_run(state, study, run, departures.dialogues_of(log, log.size, run))
    if findings:
        deed = f"Registering or amending the study {study.name} when its models have runs already"
        yield Notice("off-study", deed, "register it first, in a new ledger")
