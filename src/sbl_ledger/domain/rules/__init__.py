"""The rules of docs/events.md. A writer checks them before it signs, and `verify` replays them."""

import re
from functools import lru_cache
from typing import assert_never

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.rules import calls, catalogue, curation, evidence, keeping, people, proxied, results, studies
from sbl_ledger.domain.rules.context import Context, RuleBroken
from sbl_ledger.domain.rules.ties import Ties
from sbl_ledger.domain.rules.verdicts import Scans
from sbl_ledger.domain.state import State

__all__ = ["Context", "RuleBroken", "Rules"]

_NEED_NO_BENCHMARK = (
    *(ev.CallForwarded, ev.CallReturned, ev.BenchmarkAdopted, ev.LedgerCreated),
    *(ev.KeysChanged, ev.LedgerRestored, ev.CheckpointTimestamped, ev.CheckpointCosigned, ev.TextErased),
)


class Rules:
    def __init__(self, context: Context, scans: Scans | None = None) -> None:
        self._context = context
        self.verdicts = evidence.Verdicts(self._context, scans)
        self.ties = Ties(self._context)
        self._awaited: evidence.Awaited | None = None

    def admit(self, index: int, body: ev.AnyBody) -> None:
        """Raises RuleBroken, or else adds the event to the state."""
        context, awaited = self._context, self._awaited
        if awaited and not _is_awaited_label(awaited, index, body):
            raise _label_is_missing(awaited)
        self._awaited = None
        if (index == 0) != isinstance(body, ev.LedgerCreated):
            raise RuleBroken("event 0, and no other, creates the ledger.")
        _check_common(context.state, body)
        match body:
            case ev.LabelRecorded():
                evidence.check_label(context, body, awaited)
                if body.signed:
                    people.check_signed_label(context.state, body, body.signed)
            case ev.JudgmentRecorded():
                self._awaited = evidence.check_judgment(context, self.verdicts, index, body)
            case ev.ResponseRecorded():
                evidence.check_response(context, index, body)
            case ev.RequestSent():
                calls.check_request(context, body)
            case ev.DialogueRecorded():
                evidence.check_dialogue(context.state, body)
            case ev.RunConfigured():
                calls.check_settings(context, body)
            case ev.ItemRecorded():
                catalogue.check_item(context.state, body)
            case ev.RubricRecorded():
                catalogue.check_rubric(context.state, body)
            case ev.RunOpened():
                catalogue.check_run(context.state, body)
            case ev.RunPlanned():
                catalogue.check_plan(context.state, body)
            case ev.JudgeAssigned():
                catalogue.check_judge(context.state, body)
            case ev.RaterJoined():
                catalogue.check_rater(context.state, body)
            case ev.LabelRetracted():
                evidence.check_label_retraction(context, body)
            case ev.DraftAsked():
                calls.check_draft_request(context, body)
            case ev.DraftAnswered():
                calls.check_draft_reply(context, body)
            case ev.TaxonomyExtended():
                curation.check_extension(context.state, body)
            case ev.ItemReviewed():
                curation.check_review(context.state, body)
                if body.signed:
                    people.check_signed_review(context.state, body, body.signed)
            case ev.PersonEnrolled():
                people.check_enrolment(context.state, body)
            case ev.ActsSigned():
                people.check_statement(context, body)
            case ev.AuditOpened():
                curation.check_audit(context.state, body)
            case ev.AuditClosed():
                curation.check_audit_result(context.state, body)
            case ev.DatasetReleased():
                curation.check_release(context.state, body)
            case ev.SampleDrawn():
                curation.check_sample(context, body)
            case ev.StudyRegistered():
                studies.check_study(context.state, body)
            case ev.MetricComputed():
                results.check_metric(context.state, index, body)
            case ev.MetricRetracted():
                results.check_retraction(context, index, body)
            case ev.LengthsCounted():
                results.check_lengths(context, body)
            case ev.VocabularyCounted():
                results.check_vocabulary(context, body)
            case ev.ClaimsAudited() | ev.CheckpointTimestamped() | ev.CheckpointCosigned():
                results.check_size(index, body.size)
            case ev.BundleExported():
                keeping.check_export(context.state, body)
            case ev.TextErased():
                keeping.check_erasure(context, index, body)
            case ev.CallForwarded():
                proxied.check_forwarded(context, body)
            case ev.CallReturned():
                proxied.check_returned(context, index, body)
            case ev.CallTied():
                self.ties.check(index, body)
            case ev.BenchmarkAdopted():
                if not context.state.lacks_benchmark:
                    raise RuleBroken("the ledger has a benchmark already.")
            case ev.LedgerCreated():
                pass  # its one rule, that it is event 0, is checked above
            case ev.KeysChanged():
                pass  # it stands or falls with the signatures on its checkpoint, which `proof.authority` checks
            case ev.LedgerRestored():
                pass  # it owns up to events that are not here, so nothing here can be held against it
            case ev.FileImported():
                pass  # it only names a file, and any file may be named at any time
            case _:
                assert_never(body)
        context.state.apply(index, body)
        self.verdicts.move_on()

    def finish(self) -> None:
        """Raises RuleBroken if the events may not end here."""
        if self._awaited:
            raise _label_is_missing(self._awaited)


def _is_awaited_label(awaited: evidence.Awaited, index: int, body: ev.AnyBody) -> bool:
    return isinstance(body, ev.LabelRecorded) and body.judgment == awaited.position and index == awaited.position + 1


def _label_is_missing(awaited: evidence.Awaited) -> RuleBroken:
    return RuleBroken(f"judgment {awaited.position} has a readable verdict, but its label does not follow it.")


@lru_cache(maxsize=1024)
def _is_role(roles: str, role: str) -> bool:
    return bool(re.fullmatch(roles, role))


def _check_common(state: State, body: ev.AnyBody) -> None:
    if state.lacks_benchmark and not isinstance(body, _NEED_NO_BENCHMARK):
        raise RuleBroken(
            "the ledger has no benchmark yet.",
            "Import a harness's results, which bring theirs, or name one with `sbl-ledger init --benchmark`.",
        )
    for role in body.blobs:
        if not _is_role(body.ROLES, role):
            raise RuleBroken(f"a {body.TYPE} event has no blob with the role {role!r}.")
    for role in body.NEEDS:
        if role not in body.blobs:
            raise RuleBroken(f"its {role} is absent.")
    source = ev.source_of(body)
    if source and not state.file(source.file):
        raise RuleBroken(f"its source, file {source.file}, was never recorded.")
    if isinstance(body, ev.InRun) and body.run not in state.runs:
        raise RuleBroken(f"event {body.run} is not a run.")
    if isinstance(body, ev.InDialogue):
        if body.item not in state.plan(body.run).items:
            raise RuleBroken(f"event {body.item} is not an item in the plan of run {body.run}.")
        evidence.check_turn(state, body.run, body.item, body.turn)
