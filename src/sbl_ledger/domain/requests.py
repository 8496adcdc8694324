"""The exact bytes of a request: protocol 1 of docs/events.md. `verify` builds them again, so this never changes."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

import orjson

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.state import State

PROTOCOL = 1
PLACEHOLDER = re.compile(r"\{(dialogue|question|answer|goal)\}")
OWN_MEMBERS = ("model", "messages", "system", "temperature", "max_tokens", "max_completion_tokens", "stream", "n")
"""What the extra members of a request may not set."""


@dataclass(frozen=True, slots=True)
class Request:
    data: bytes
    quotes: list[str]
    """The blobs whose texts it holds, in order."""


def dialogue_blobs(state: State, run: int, index: int, last: int) -> list[str]:
    """The texts of a dialogue up to its turn `last`, in order, with the response to that turn if there is one."""
    prompts, dialogue = state.prompts(run, index), state.dialogue(run, index)
    names, blobs = [], prompts.blobs
    for turn in range(1, last + 1):
        names.append(blobs[f"user.{turn}"])
        reply = blobs[f"assistant.{turn}"] if prompts.is_golden and turn < last else dialogue.answer_text(turn)
        if reply:
            names.append(reply)
    return names


def goal_blobs(state: State, item: int) -> list[str]:
    """An item as the goal of a run's own dialogue: the user's words in each of its turns."""
    body = state.items[item]
    return [body.blobs[f"user.{turn}"] for turn in range(1, body.turns + 1)]


def judged_blobs(state: State, run: int, item: int, last: int, whole: bool = False) -> list[str]:
    """Every text that a judge of the turn `last`, or of the `whole` dialogue, may have seen."""
    prompts = state.prompts(run, item)
    names = dialogue_blobs(state, run, item, last)
    if whole and prompts.is_golden:
        names += filter(None, map(state.dialogue(run, item).answer_text, range(1, last)))
    if not prompts.is_own:
        return names
    system = [prompts.blobs["system"]] if "system" in prompts.blobs else []
    return [*goal_blobs(state, item), *system, *names]


def can_ask(state: State, run: int, item: int, turn: int, rater: str | None) -> bool:
    """Whether every response that the request would hold exists."""
    first = turn if state.prompts(run, item).is_golden else 1
    answers = state.dialogue(run, item).answers
    return all(number in answers for number in range(first, turn + (rater is not None)))


def is_erased(state: State, run: int, item: int, turn: int, rater: str | None, whole: bool = False) -> bool:
    """Whether a text is gone that the request would hold, or that a verdict on the `whole` dialogue is about."""
    if not state.erased:
        return False
    prompts, answers = state.prompts(run, item), state.dialogue(run, item).answers
    first = turn if prompts.is_golden and not whole else 1
    shown = [(answers.get(number), "text") for number in range(first, turn + (rater is not None))]
    shown += [(prompts.event, role) for role in history_roles(turn) if prompts.is_golden or role.startswith("user")]
    if prompts.is_own:
        shown.append((prompts.event, "system"))
        shown += [(item, f"user.{number}") for number in range(1, state.items[item].turns + 1)]
    return not state.erased_roles.isdisjoint(shown)


def rubric_for(state: State, rubrics: list[int], item: int) -> int | None:
    """The only rubric, or else the first that is for the item's facets."""
    facets = state.items[item].facets
    fitting = (at for at in rubrics if matches(facets, {k: [v] for k, v in state.rubrics[at].facets.items()}))
    return rubrics[0] if len(rubrics) == 1 else next(fitting, None)


def build(state: State, text: Callable[[str], str], settings: ev.RunConfigured, item: int, turn: int) -> Request:
    """Needs `can_ask`, and for a judge a rubric for the item."""
    names = dialogue_blobs(state, settings.run, item, turn)
    if settings.rater is None:
        model, system = state.runs[settings.run].model, settings.blobs.get("system")
        names = names[: 2 * turn - 1]
        messages = list(zip(["user", "assistant"] * turn, map(text, names), strict=False))
    else:
        rubric = state.rubrics[rubric_for(state, settings.rubrics or [], item) or 0]
        model, system = state.judges(settings.run)[settings.rater].model, rubric.blobs["system"]
        prompts, goal = state.prompts(settings.run, item), goal_blobs(state, item)
        shown = goal if prompts.is_own else goal[:turn]
        slots = {"goal": "\n".join(map(text, shown))} if rubric.goal else {}
        filled = _fill(text(rubric.blobs["template"]), list(map(text, names)), slots)
        if prompts.is_own:
            filled = _preface(text, [] if rubric.goal else goal, prompts.blobs.get("system")) + filled
            names = judged_blobs(state, settings.run, item, turn)
        messages = [("user", filled)]
    data = _serialise(settings, model, text(system) if system else "", messages, text)
    return Request(data, [system, *names] if system else names)


def build_draft(text: Callable[[str], str], draft: ev.DraftAsked) -> Request:
    """Needs the draft to have every text of its `history_roles`."""
    roles, system = history_roles(draft.turn), draft.blobs.get("system")
    messages = [(role.partition(".")[0], text(draft.blobs[role])) for role in roles]
    data = _serialise(draft, draft.model, text(system) if system else "", messages, text)
    return Request(data, [draft.blobs[role] for role in roles])


def history_roles(turn: int) -> list[str]:
    """The roles of an item's texts, up to the user's words in `turn`."""
    return [f"{who}.{number}" for number in range(1, turn + 1) for who in ("user", "assistant")][:-1]


def _preface(text: Callable[[str], str], goal: list[str], system: str | None) -> str:
    """What the judge of a run's own dialogue must know, and its template has no slot for."""
    parts = [("The goal behind the user's turns", goal), ("The assistant's system prompt", [system] if system else [])]
    return "".join("\n".join([f"[{title}]", *map(text, names), "", ""]) for title, names in parts if names)


def _fill(template: str, texts: list[str], slots: dict[str, str]) -> str:
    pairs = zip(texts[::2], texts[1::2], strict=True)
    dialogue = "".join(f" user：{question}\n assistant：{answer}\n" for question, answer in pairs)
    values = {"dialogue": dialogue, "question": texts[-2], "answer": texts[-1], **slots}
    return PLACEHOLDER.sub(lambda slot: values.get(slot[1], slot[0]), template)


def _serialise(
    settings: ev.RunConfigured | ev.DraftAsked,
    model: str,
    system: str,
    messages: list[tuple[str, str]],
    text: Callable[[str], str],
) -> bytes:
    extra = text(settings.blobs["extra"]) if "extra" in settings.blobs else "{}"
    members: dict[str, object] = {"model": model}
    if system and settings.api == "anthropic":
        members["system"] = system
    elif system:
        messages = [("system", system), *messages]
    members["messages"] = [{"role": role, "content": content} for role, content in messages]
    numbers = ((name, getattr(settings, name)) for name in ("temperature", "max_tokens", "max_completion_tokens"))
    further = [*(f'"{name}":{value}' for name, value in numbers if value is not None), extra[1:-1].strip()]
    return b"{%b}" % b",".join([_compact(members)[1:-1], *map(_to_utf8, filter(None, further))])


def _compact(members: dict[str, object]) -> bytes:
    """Both libraries write the same bytes. The first is much quicker, and refuses a lone surrogate."""
    try:
        return orjson.dumps(members)
    except orjson.JSONEncodeError:
        return _to_utf8(json.dumps(members, ensure_ascii=False, separators=(",", ":")))


def _to_utf8(source: str) -> bytes:
    """A lone surrogate has no UTF-8, so it goes as the escape that JSON has for it."""
    return source.encode("utf-8", "backslashreplace")
