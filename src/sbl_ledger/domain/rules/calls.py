"""Rules for live calls: a request is what the protocol prescribes, and a reply says what its bytes say."""

import json
from typing import get_args

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import requests
from sbl_ledger.domain.replies import READING, READINGS, Declarations, Reply, read_reply
from sbl_ledger.domain.rules.context import Context, RuleBroken
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import name_of, text_name

_MISHAPS = get_args(ev.Mishap)


def has_results(state: State, run: int, rater: str | None) -> bool:
    """Whether the run has an answer or, with `rater`, a label from that judge."""
    dialogues = state.dialogues(run, state.plan(run).items).values()
    return any(dialogue.has_result(turn, rater) for dialogue in dialogues for turn in dialogue.answers)


def has_own_dialogues(state: State, run: int) -> bool:
    return any(dialogue.own for dialogue in state.dialogues(run, state.plan(run).items).values())


def check_settings(context: Context, settings: ev.RunConfigured) -> None:
    state = context.state
    if settings.protocol != requests.PROTOCOL:
        raise RuleBroken(f"this release has no protocol {settings.protocol}.", "Try a newer release.")
    if settings.rater is not None and settings.rater not in state.judges(settings.run):
        raise RuleBroken(f"{settings.rater} is not a judge of run {settings.run}.")
    if (settings.rater is None) == bool(settings.rubrics) or not set(settings.rubrics or ()) <= state.rubrics.keys():
        raise RuleBroken("a judge's settings, and no others, name recorded rubrics.")
    if has_results(state, settings.run, settings.rater):
        raise RuleBroken("the settings change after there are results.")
    if settings.rater is None and has_own_dialogues(state, settings.run):
        raise RuleBroken("a run with dialogues of its own cannot be asked live.", "Use another --variant.")
    if "extra" in settings.blobs:
        with context.checking("setting"):
            check_extra(context.text(settings.blobs["extra"]))


def check_extra(text: str) -> None:
    try:
        members = json.loads(text)
    except (ValueError, RecursionError):
        members = None
    if not isinstance(members, dict) or text != text.strip():
        raise RuleBroken("the extra members are not a JSON object.", """Give them as in '{"top_p": 0.9}'.""")
    if taken := members.keys() & set(requests.OWN_MEMBERS):
        raise RuleBroken(f"the extra members may not set {', '.join(sorted(taken))}.")


def check_request(context: Context, request: ev.RequestSent) -> None:
    state, turn, rater = context.state, request.turn, request.rater
    plan, dialogue = state.plan(request.run), state.dialogue(request.run, request.item)
    if request.settings != plan.current(rater):
        raise RuleBroken(f"event {request.settings} does not hold the current settings.")
    if dialogue.has_result(turn, rater) or (turn, rater) in dialogue.blocked:
        raise RuleBroken(f"turn {turn} is asked again, though it is settled.")
    shown = dialogue.answers.get(turn)
    if not requests.can_ask(state, request.run, request.item, turn, rater) or request.response != shown:
        raise RuleBroken(f"the request for turn {turn} needs a response that does not exist.")
    settings = plan.settings[request.settings]
    if settings.rubrics and requests.rubric_for(state, settings.rubrics, request.item) is None:
        raise RuleBroken("none of the judge's rubrics is for this item.")
    with context.checking("request"):
        if name_of(requests.build(state, context.text, settings, request.item, turn).data) != request.blobs["raw"]:
            raise RuleBroken("the request's bytes are not what its item and its settings prescribe.")


def api_of(state: State, body: ev.ResponseRecorded | ev.JudgmentRecorded, rater: str | None) -> ev.Api | None:
    """How a live reply's bytes are to be read. None for an imported one."""
    call = body.call
    if (body.source is None) == (call is None):
        raise RuleBroken("it must come either from a file or from a call.")
    if call is None:
        if state.plan(body.run).current(rater) is not None:
            flag = "--rater" if rater else "--variant"
            raise RuleBroken(f"{rater or 'the model'} is asked live in this run.", f"Import under another {flag}.")
        return None
    request = state.dialogue(body.run, body.item).open_requests.get(call.request)
    if request is None or (request.turn, request.rater) != (body.turn, rater):
        raise RuleBroken(f"event {call.request} is not an open request for this turn.")
    return state.plan(body.run).settings[request.settings].api


def check_draft_request(context: Context, draft: ev.DraftAsked) -> None:
    if draft.protocol != requests.PROTOCOL or not draft.blobs.keys() >= set(requests.history_roles(draft.turn)):
        raise RuleBroken("the draft has another protocol, or lacks a text of its history.")
    with context.checking("request"):
        if "extra" in draft.blobs:
            check_extra(context.text(draft.blobs["extra"]))
        if name_of(requests.build_draft(context.text, draft).data) != draft.blobs["raw"]:
            raise RuleBroken("the request's bytes are not what its texts and its settings prescribe.")


def check_draft_reply(context: Context, answer: ev.DraftAnswered) -> None:
    drafts = context.state.drafts(answer.key)
    request = drafts.get(answer.call.request)
    ended = (each.call.request for each in drafts.values() if isinstance(each, ev.DraftAnswered))
    if not isinstance(request, ev.DraftAsked) or answer.call.request in ended:
        raise RuleBroken(f"event {answer.call.request} is not an open request for this draft.")
    if answer.outcome == "answered" and "text" not in answer.blobs:
        raise RuleBroken("the reply is recorded as answered, but has no text.")
    with context.checking("response"):
        if reread(context, request.api, answer.call, answer).outcome != answer.outcome:
            raise RuleBroken(f"the reply is recorded as {answer.outcome}, but its bytes say otherwise.")


def reread(context: Context, api: ev.Api, call: ev.Call, body: ev.Body) -> Reply:
    reading = 1 if call.reading is None else call.reading
    if reading not in READINGS:
        raise RuleBroken(f"this release has no reading {reading} of replies.", "Try a newer release.")
    if call.cause in _MISHAPS:
        reply = Reply("failed", call.cause, reading=reading)
    elif call.status is None or "raw" not in body.blobs:
        raise RuleBroken("the reply has no status or no bytes, and no cause for that.")
    else:
        reply = read_reply(api, call.status, context.blob(body.blobs["raw"]), reading)
        reply = Declarations.of(call).applied(call.status, reply)
    texts = {role: name for role, name in body.blobs.items() if role != "raw"}
    if texts != {role: text_name(text) for role, text in reply.texts.items()}:
        raise RuleBroken("its text or its reasoning is not what its raw bytes hold.")
    for name, value in reply.facts.items():
        if getattr(call, name) != value:
            raise RuleBroken(f"its {name} is recorded as {getattr(call, name)}, but its raw bytes say {value}.")
    return reply


def todays_reply(context: Context, api: ev.Api, body: ev.ResponseRecorded | ev.JudgmentRecorded) -> Reply | None:
    """A reply that an earlier reading recorded, as today's has it. None for any other, and if no bytes came."""
    call = body.call
    if call is None or call.reading == READING:
        return None
    if call.status is None or call.cause in _MISHAPS:
        return None
    return read_reply(api, call.status, context.blob(body.blobs["raw"]))


def difference(recorded: Reply, today: Reply) -> str | None:
    """Today's reading of a response in a few words, if it has another outcome or shows the judge something else."""
    if today.outcome != recorded.outcome:
        return today.outcome
    if today.outcome != "answered":
        return None
    if today.tool_calls != recorded.tool_calls:
        return "answered, with tool calls that the record lacks"
    if today.text != recorded.text:
        return "answered, with another text"
    return "cut" if today.is_cut != recorded.is_cut else None
