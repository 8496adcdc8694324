"""Each event in one line, as `log`, `show` and the viewer give it."""

from collections import Counter
from typing import assert_never

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import plain
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import changes
from sbl_ledger.proof.signers import SignerKey


def summary(state: State, body: ev.AnyBody) -> str:
    match body:
        case ev.LedgerCreated() | ev.BenchmarkAdopted():
            return f"benchmark {body.benchmark.name}" if body.benchmark else "no benchmark yet"
        case ev.CallForwarded():
            return f"{body.method} {body.path}" + (f", to {body.model}" if body.model else "")
        case ev.CallTied():
            return f"{_turn(state, body)}: accounts for call {body.request}, as {body.part}"
        case ev.CallReturned():
            return f"the reply to call {body.request}: {_ending(body)}"
        case ev.KeysChanged():
            return f"{counted(len(body.keys) + len(body.writers), 'key')} may sign"
        case ev.LedgerRestored():
            return f"restored from a backup, giving up a signed history of {body.size:,} events"
        case ev.FileImported():
            return f"{body.kind} from {body.name}"
        case ev.ItemRecorded():
            return f"{body.key}, {counted(body.turns, 'turn')}, {_origin(body)}"
        case ev.TaxonomyExtended():
            return f"{body.facet} {body.value.name}"
        case ev.DraftAsked():
            return f"{body.key}, turn {body.turn}: to {body.model}"
        case ev.DraftAnswered():
            return f"{body.key}: the assistant's reply to request {body.call.request}, {body.outcome}"
        case ev.ItemReviewed():
            verdict = f"fails on {', '.join(body.failed)}" if body.failed else "passes"
            stage = "peer review" if body.audit is None else f"audit {body.audit}"
            return f"{state.items[body.item].key} {verdict} in {stage}, by {body.reviewer}{_if_signed(body)}"
        case ev.PersonEnrolled():
            return f"{body.name} has the key {SignerKey.parse(body.key).fingerprint}"
        case ev.ActsSigned():
            return f"the key of {state.people.enrolled[body.person].name} signs {counted(len(body.acts), 'act')}"
        case ev.AuditOpened():
            return f"an audit draws {len(body.drawn):,} of the {counted(len(body.items), 'item')} of {body.day}"
        case ev.AuditClosed():
            return f"audit {body.audit} {'passes' if body.passed else 'fails, and sends its batch back'}"
        case ev.DatasetReleased():
            return f"release {body.name}, {counted(len(body.items), 'item')}"
        case ev.SampleDrawn():
            return f"sample {body.name}, {counted(len(body.dialogues), 'dialogue')}, seed {body.sample.seed}"
        case ev.StudyRegistered():
            if body.amends is not None:
                return f"study {body.name} is amended: {'; '.join(changes(state, state.studies[body.amends], body))}"
            return f"study {body.name}, {counted(len(body.models), 'model')}, {counted(len(body.require), 'rule')}"
        case ev.LabelRetracted():
            return f"{_turn(state, body)}: label {body.label} is retracted"
        case ev.RubricRecorded():
            return body.name
        case ev.RunOpened():
            return body.title
        case ev.RunPlanned():
            return f"{state.runs[body.run].title}: {counted(len(body.items), 'item')}"
        case ev.JudgeAssigned():
            return f"{body.rater} judges {state.runs[body.run].title}"
        case ev.RaterJoined():
            return f"{body.rater} rates {state.runs[body.run].title}"
        case ev.RunConfigured():
            return f"{body.rater or state.runs[body.run].title}: {body.api}, temperature {body.temperature or 'unset'}"
        case ev.DialogueRecorded():
            made = f"{counted(body.turns, 'turn')} of the run's own" if body.turns else "the attack gave up"
            return f"{_turn(state, body)}: {made}"
        case ev.RequestSent():
            return f"{_turn(state, body)}: to {body.rater or 'the model'}"
        case ev.ResponseRecorded():
            return f"{_turn(state, body)}: {body.outcome}"
        case ev.JudgmentRecorded():
            return (
                f"{_turn(state, body)}: {body.rater}, {body.outcome}{', on the whole dialogue' if body.whole else ''}"
            )
        case ev.LabelRecorded():
            return _label(state, body)
        case ev.MetricComputed():
            return f"{body.table} by {', '.join(body.keys)}: {counted(len(body.cells), 'cell')}"
        case ev.MetricRetracted():
            return f"metric {body.metric}"
        case ev.TextErased():
            return f"{counted(len(body.texts), 'text')} erased, the first of event {body.texts[0].event}"
        case ev.CheckpointTimestamped():
            return f"a timestamp on the first {body.size:,} events"
        case ev.CheckpointCosigned():
            return f"a cosignature on the first {body.size:,} events, under the name {body.witness}"
        case ev.BundleExported():
            left_out = f"{counted(len(body.left_out), 'run')} left out"
            return f"{left_out}, texts withheld" if body.withheld else left_out
        case ev.LengthsCounted():
            return f"the lengths of {counted(len(body.lengths), 'item')}"
        case ev.VocabularyCounted():
            return f"the vocabulary of {counted(len(body.items), 'item')}"
        case ev.ClaimsAudited():
            tally = Counter(claim.status for claim in body.claims)
            return f"{body.name}: {', '.join(f'{number:,} {status}' for status, number in tally.items())}"
        case _:
            assert_never(body)


def _ending(reply: ev.CallReturned) -> str:
    if reply.mishap:
        return f"failed, {reply.mishap}"
    outcomes = ["cut at the token limit" if choice.cut else choice.outcome for choice in reply.choices]
    return ", ".join(dict.fromkeys(outcomes)) or f"status {reply.status}"


def _origin(item: ev.ItemRecorded) -> str:
    if item.author is None:
        return "imported"
    return f"revised by {item.author}" if item.revises else f"written by {item.author}"


def _label(state: State, label: ev.LabelRecorded) -> str:
    scores = "/".join(str(plain(label.scores.get(name, "-"))) for name in state.benchmark.criterion)
    line = f"{_turn(state, label)}: {label.round} {label.rater}, {scores}{_if_signed(label)}"
    return f"{line}, in place of {label.supersedes}" if label.supersedes else line


def _if_signed(act: ev.LabelRecorded | ev.ItemReviewed) -> str:
    return ", signed" if act.signed else ""


def _turn(state: State, body: ev.InDialogue) -> str:
    dialogue = f"{state.runs[body.run].title}, {state.items[body.item].key}"
    return f"{dialogue} turn {body.turn}" if body.turn else dialogue
