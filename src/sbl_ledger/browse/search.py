"""Finding a phrase in the ledger, a limited number of events at a time, with an account of what was not looked in."""

import json
import re
from collections.abc import Iterator
from typing import TypedDict

from sbl_ledger.browse.phrases import Phrase
from sbl_ledger.browse.places import Place, places
from sbl_ledger.browse.roles import role_title
from sbl_ledger.browse.summaries import summary
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import WITHHELD, Absent
from sbl_ledger.ledger.log import Log

_ENOUGH_HITS = 25
_MOST_EVENTS = 50_000
_CHARACTERS_AROUND = 120
_NOT_SEARCHED = ("raw", "prompt", "reply")
"""Roles that mostly repeat other texts, or are no text."""
_ESCAPE = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|[nrt"\\/]))+')
_NAME = "name"
"""The role of a hit in a person's or a file's name."""


class Hit(TypedDict):
    """The first match in one text of an event."""

    index: int
    type: str
    summary: str
    role: str
    before: str
    match: str
    after: str
    title: str
    """What the text is."""
    run: int | None
    item: int | None
    turn: int | None


class Unsearched(TypedDict):
    """What the ledger has had, and this search could not look in. Texts are counted among the events that it read."""

    withheld: int
    erased: int
    erasures: list[int]
    runs: list[str]
    """Those that a bundle leaves out."""
    calls: int
    """The proxy's, that a bundle leaves out."""


class Found(TypedDict):
    hits: list[Hit]
    start: int
    next: int | None
    """The event to go on from. None at the ledger's end."""
    places: list[Place]
    unlisted_places: dict[str, int]
    unsearched: Unsearched


COLUMNS = list(Hit.__annotations__)


def search(log: Log, typed: str, start: int) -> Found:
    """What the phrase names is given only from the ledger's start."""
    extent, runs = log.store.extent, log.state().runs
    left_out = [runs[run].title for run in sorted(log.left_out)]
    calls = len(extent.calls_left_out) if extent else 0
    unsearched = Unsearched(withheld=0, erased=0, erasures=[], runs=left_out, calls=calls)
    found = Found(hits=[], start=start, next=None, places=[], unlisted_places={}, unsearched=unsearched)
    if not typed:
        return found
    phrase, stop = Phrase(typed), min(start + _MOST_EVENTS, log.size)
    if start == 0:
        found["places"], found["unlisted_places"] = places(log, phrase)
    for event in log.events(start, stop):
        if len(found["hits"]) >= _ENOUGH_HITS:
            stop = event.index
            break
        found["hits"].extend(_hits_in(log, event, phrase, unsearched))
    found["next"] = stop if stop < log.size else None
    return found


def _hits_in(log: Log, event: ev.Event, phrase: Phrase, unsearched: Unsearched) -> Iterator[Hit]:
    for name in _names(event):
        if phrase.is_name(name) or any(map(phrase.is_name, name.split())):
            yield _hit(log, event, _NAME, name, (0, len(name)))
            break
    for role, text in _texts(log, event.body, unsearched):
        if span := phrase.span_in(text):
            yield _hit(log, event, role, text, span)


def _names(event: ev.Event) -> list[str]:
    """Of the people whose act it is, or of its file. Models and judges have too many events to list."""
    match body := event.body:
        case ev.LabelRecorded() if body.round != "R1":
            return [body.rater, event.actor] if body.supersedes else [body.rater]
        case ev.ItemReviewed():
            return [body.reviewer]
        case ev.ItemRecorded() if body.author:
            return [body.author]
        case ev.LabelRetracted() | ev.MetricRetracted() | ev.TextErased():
            return [event.actor]
        case ev.PersonEnrolled() | ev.FileImported():
            return [body.name]
    return []


def _texts(log: Log, body: ev.AnyBody, unsearched: Unsearched) -> Iterator[tuple[str, str]]:
    """Those that are absent are counted in `unsearched`."""
    for role, name in body.blobs.items():
        if role in _NOT_SEARCHED and not (role == "raw" and _is_only_raw(body)):
            continue
        try:
            text = log.text(name)
        except Absent as absent:
            if absent.why == WITHHELD:
                unsearched["withheld"] += 1
            else:
                unsearched["erased"] += 1
                unsearched["erasures"] = sorted({*unsearched["erasures"], log.state().erased[name]})
        else:
            yield role, _ESCAPE.sub(_unescaped, text) if role == "raw" else text


def _is_only_raw(body: ev.AnyBody) -> bool:
    """Whether its words stand in no other text: a request through the proxy, or a server's error."""
    if isinstance(body, ev.ResponseRecorded | ev.JudgmentRecorded | ev.DraftAnswered):
        return "text" not in body.blobs
    return isinstance(body, ev.CallForwarded) or (isinstance(body, ev.CallReturned) and not body.choices)


def _unescaped(escape: re.Match[str]) -> str:
    text: str = json.loads(f'"{escape[0]}"')
    return text


def _hit(log: Log, event: ev.Event, role: str, text: str, span: tuple[int, int]) -> Hit:
    body, (first, last) = event.body, span
    run, item, turn = None, None, None
    if isinstance(body, ev.InDialogue):
        run, item, turn = body.run, body.item, body.turn
    elif isinstance(body, ev.ItemRecorded | ev.ItemReviewed):
        item = body.item if isinstance(body, ev.ItemReviewed) else event.index
    return Hit(
        index=event.index,
        type=body.TYPE,
        summary=summary(log.state(), body),
        role=role,
        before=text[max(0, first - _CHARACTERS_AROUND) : first],
        match=text[first:last],
        after=text[last : last + _CHARACTERS_AROUND],
        title=role_title(body, role),
        run=run,
        item=item,
        turn=turn,
    )
