"""Who did what, in a sentence, for each event that belongs to the story of an item or a dialogue."""

from collections.abc import Collection
from typing import NamedTuple

from sbl_ledger.browse.summaries import summary
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.state import State

_CAUSES: dict[ev.Cause, str] = {
    "timeout": "no whole reply came in time",
    "connection": "the connection failed",
    "too-large": "the reply was past the limit on its size",
    "status": "the server did not serve the call",
    "error": "the reply is an error",
    "malformed": "the reply is malformed",
    "ending": "the reply did not end as a whole one does",
    "length": "the token limit came before any text",
    "empty": "the reply is empty",
}
NO_LABEL: dict[ev.Verdict, str] = {
    "void": "the response had failed",
    "failed": "the call to the judge failed",
    "unreadable": "no verdict can be read in its reply",
    "truncated": "its reply was cut before a verdict",
    "quoted": "its only verdict is one that the dialogue itself holds",
    "conflicting": "its reply has verdicts that differ",
    "out-of-scale": "its verdict is off the scale",
    "blocked": "a content filter stopped the call",
    "surplus": "its reply came when the turn had a label already",
}
"""Why a judgment gave none."""
_PARTS: dict[ev.Part, str] = {
    "answer": "the answer",
    "step": "a step towards the answer",
    "failed": "a failed try",
    "grader": "a grader's call",
    "attacker": "the attacker's call",
    "logged": "a call that the harness logged",
}


class Deed(NamedTuple):
    who: str
    what: str
    """It goes on from `who`."""
    is_setback: bool = False
    """Whether something failed, or was taken back."""


def deed(state: State, event: ev.Event, item: int) -> Deed:
    """`item` is a version of the one whose story it is."""

    def among(items: Collection[int]) -> str:
        return " and ".join(_version(state, version) for version in state.versions(item) if version in items)

    match body := event.body:
        case ev.DraftAsked():
            return Deed(body.model, f"was asked to draft turn {body.turn}, and no reply was recorded", True)
        case ev.DraftAnswered():
            return _draft(state, body)
        case ev.ItemRecorded():
            return _writing(state, event, body)
        case ev.ItemReviewed():
            stage = "peer review" if body.audit is None else "the audit"
            if body.failed:
                failed = ", ".join(body.failed)
                return Deed(body.reviewer, f"rejected {_version(state, body.item)} in {stage}, on: {failed}", True)
            return Deed(body.reviewer, f"approved {_version(state, body.item)} in {stage}")
        case ev.AuditOpened():
            drawn = f"{len(body.drawn):,} of {counted(len(body.items), 'item')}"
            return Deed(event.actor, f"opened an audit of the batch with {among(body.items)}, and drew {drawn}")
        case ev.AuditClosed():
            outcome = "passed" if body.passed else "failed, and the batch went back to review"
            batch = state.curation.audits[body.audit].opened.items
            return Deed(
                event.actor, f"closed the audit of the batch with {among(batch)}: it {outcome}", not body.passed
            )
        case ev.DatasetReleased():
            release = f"{body.name}, of {counted(len(body.items), 'item')}"
            return Deed(event.actor, f"put {among(body.items)} in the release {release}")
        case ev.RunPlanned():
            plan = f"{counted(len(body.items), 'item')}{', drawn as a sample' if body.sample else ''}"
            return Deed(
                event.actor, f"planned {among(body.items)} for {state.runs[body.run].title}, in a plan of {plan}"
            )
        case ev.SampleDrawn():
            sample = f"{counted(len(body.dialogues), 'dialogue')} with the seed {body.sample.seed}"
            return Deed(event.actor, f"drew it for people to label, in the sample {body.name} of {sample}")
        case ev.InDialogue():
            return _in_dialogue(state, event, body)
        case ev.TextErased():
            return Deed(event.actor, "erased", True)
    return Deed(event.actor, f"recorded: {summary(state, body)}")


def why_unanswered(outcome: ev.Outcome, call: ev.Call | None) -> str:
    if outcome == "blocked":
        return "a content filter stopped it"
    if outcome == "surplus":
        return "the turn had its answer already, so this one does not count"
    if call is None or call.cause is None:
        return "its file has no answer"
    detail = {"status": f", with status {call.status}", "ending": f" ({call.finish or 'no ending'})"}
    return _CAUSES[call.cause] + detail.get(call.cause, "")


def _in_dialogue(state: State, event: ev.Event, body: ev.InDialogue) -> Deed:
    model, turn = state.runs[body.run].model, _turn(body.turn)
    match body:
        case ev.DialogueRecorded() if body.turns:
            return Deed("The attack", f"made {counted(body.turns, 'turn')} of its own, with the item as their goal")
        case ev.DialogueRecorded():
            return Deed("The attack", "gave up", True)
        case ev.RequestSent():
            task = "judge" if body.rater else "answer"
            return Deed(body.rater or model, f"was asked to {task} {turn}, and no reply was recorded", True)
        case ev.ResponseRecorded() if body.outcome == "answered":
            return Deed(model, f"answered {turn}{_manner(model, body.call, body.is_cut)}", body.is_cut)
        case ev.ResponseRecorded():
            done = f"answered {turn} again" if body.outcome == "surplus" else f"gave no answer to {turn}"
            return Deed(model, f"{done}: {why_unanswered(body.outcome, body.call)}", True)
        case ev.JudgmentRecorded() if body.outcome != "read":
            judged = _turn(None if body.whole else body.turn)
            return Deed(body.rater, f"gave no label for {judged}: {NO_LABEL[body.outcome]}", True)
        case ev.LabelRecorded():
            return _labelling(state, event, body)
        case ev.LabelRetracted():
            return Deed(event.actor, f"retracted a label of {turn}", True)
        case ev.CallTied():
            served = f", and was served by {body.served}" if body.served not in (None, body.asked) else ""
            called = f"was called through the proxy{served}: {_PARTS[body.part]}, in {turn}"
            return Deed(body.asked or "A model", called, body.part == "failed")
    return Deed(event.actor, f"recorded: {summary(state, event.body)}")


def _labelling(state: State, event: ev.Event, label: ev.LabelRecorded) -> Deed:
    criteria = state.benchmark.criterion
    scores = ", ".join(
        f"{name} {each.plain(label.scores[name])}" for name, each in criteria.items() if name in label.scores
    )
    if label.supersedes is not None:
        return Deed(event.actor, f"corrected the label of {label.rater} on {_turn(label.turn)} to: {scores}", True)
    verb = {"R1": "judged", "R2": "labelled", "final": "adjudicated"}[label.round]
    return Deed(label.rater, f"{verb} {_turn(label.turn)}: {scores}")


def _writing(state: State, event: ev.Event, item: ev.ItemRecorded) -> Deed:
    turns = counted(item.turns, "turn")
    if item.revises is not None:
        return Deed(item.author or event.actor, f"revised the item to {_version(state, event.index)}, of {turns}")
    return Deed(item.author or event.actor, f"{'wrote' if item.author else 'imported'} the item, of {turns}")


def _draft(state: State, answer: ev.DraftAnswered) -> Deed:
    asked = state.drafts(answer.key)[answer.call.request]
    assert isinstance(asked, ev.DraftAsked)
    if answer.outcome == "answered":
        return Deed(asked.model, f"replied to the author's draft of turn {asked.turn}")
    why = why_unanswered(answer.outcome, answer.call)
    return Deed(asked.model, f"gave no reply to the author's draft of turn {asked.turn}: {why}", True)


def _manner(model: str, call: ev.Call | None, is_cut: bool) -> str:
    words = f", with {counted(call.tool_calls, 'tool call')}" if call and call.tool_calls else ""
    if call and call.model not in (None, model):
        words += f", served as {call.model}"
    return f"{words}, and was cut at the token limit" if is_cut else words


def _version(state: State, item: int) -> str:
    versions = state.versions(item)
    return f"version {versions.index(item) + 1}" if len(versions) > 1 else "the item"


def _turn(number: int | None) -> str:
    return "the whole dialogue" if number is None else f"turn {number}"
