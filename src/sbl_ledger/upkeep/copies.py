"""Finding every copy of a text that the ledger holds (docs/keeping.md)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.replies import inflated
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import Absent, to_bytes, to_text
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.ledger.blobs import BadBlob, parts_of
from sbl_ledger.ledger.log import Log
from sbl_ledger.reporting import Reporter

DISTINCTIVE = 32
"""A text of fewer bytes, such as "No.", also stands by chance in others. It is taken only from its own dialogues."""
_PASSAGE, _STRIDE = 48, 16
"""So a quote of 64 bytes is always found."""
_WRAPPERS = ("raw", "prompt")
"""The roles of blobs that carry other texts inside them."""
_OF_A_REPLY = ("text", "reasoning", "raw")
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[\"\\/bfnrt]")
_NO_NAME = re.compile(rb'"[0-9a-f]{32,64}"|"[a-z_0-9.]+":')
_SHORT = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))


class Use(NamedTuple):
    """An event names a blob in a role."""

    event: int
    role: str
    blob: str
    scope: str
    about: str
    """The key of its item or, if it has none, the event itself."""
    is_opinion: bool
    """Whether it is what a judge or a rater said."""
    home: str
    """Its scope or, for a call of the proxy, that of the run which accounts for it."""


@dataclass(frozen=True)
class Copies:
    sought: list[bytes]
    blobs: set[str]
    uses: list[Use]
    elsewhere: list[Use]
    """Those of `uses` that belong to another dialogue than was meant."""
    echoes: list[Use]
    """Texts of the same dialogue that repeat a passage, and are not taken."""
    in_names: list[int]
    """Events whose own names hold a phrase."""
    short_copies: list[Use]
    """Texts of other dialogues that hold a short text, perhaps by chance, and are not taken."""
    other_case: list[Use]
    """Texts that hold it in another letter case, and are not taken."""


@dataclass
class _Searched:
    """What the search of all blobs finds."""

    holders: set[str] = field(default_factory=set)
    """The blobs that hold the phrase, or a distinctive text."""
    mentions: set[str] = field(default_factory=set)
    """The blobs that hold any of the texts, however short."""
    mentions_in_any_case: set[str] = field(default_factory=set)
    wholes: dict[str, list[str]] = field(default_factory=dict)
    """From a blob to those that it is a part of."""


class _Place(NamedTuple):
    about: str
    scope: str


@dataclass(frozen=True)
class Target:
    """What the user asks to erase: the texts of some events, or every text with a phrase."""

    events: Sequence[int]
    roles: Sequence[str]
    phrase: str | None
    ignore_case: bool

    def comparable(self, text: bytes) -> bytes:
        return _caseless(text) if self.ignore_case else text


def find(log: Log, target: Target, reporter: Reporter) -> Copies:
    state, phrase, ties = log.state(), target.phrase, _ties(log)
    named = [use for index in target.events for use in _named(state, log.event(index), target.roles, ties)]
    sought = [to_bytes(phrase)] if phrase else _texts(log, named)
    searched = _search(log, sought, target, reporter)
    passages = _passages(log, named)
    meant = {_Place(use.about, use.home) for use in named}
    blobs = {use.blob for use in named} | searched.holders

    uses: list[Use] = []
    echoes: list[Use] = []
    in_names: list[int] = []
    with reporter.task("Finding the events", log.size) as advance:
        for row, header in log.rows():
            advance(1)
            if phrase and _caseless(sought[0]) in _caseless(_readable(_NO_NAME.sub(b"", row.body))):
                in_names.append(row.position)
            for use in _uses(state, log.decode(row, header), ties):
                uses.append(use)
                if not _is_meant(use, meant):
                    continue
                if use.role in _WRAPPERS:
                    if use.blob in searched.mentions:
                        blobs.add(use.blob)
                elif use.event in ties and not use.is_opinion and use.blob in searched.mentions:
                    blobs.add(use.blob)  # the response itself, as the proxy saw it
                elif use.blob in searched.mentions or _quotes_any(log, use, passages):
                    echoes.append(use)

    # An opinion that quotes the text goes with it.
    blobs |= {use.blob for use in echoes if use.is_opinion}
    # The bytes of a reply hold its text, however they spell it.
    replies = {use.event for use in uses if use.blob in blobs and use.role.partition(".")[0] in _OF_A_REPLY}
    blobs |= {use.blob for use in uses if use.event in replies and use.role == "raw"}
    # A blob in parts holds each of them.
    blobs |= {whole for part in blobs for whole in searched.wholes.get(part, ())}

    taken = [use for use in uses if use.blob in blobs]
    if taken and not meant:  # a phrase names no event, so the first item that has it is the one meant
        meant = {_Place(taken[0].about, "data")}
    left = [use for use in uses if use.blob not in blobs and use.blob in searched.mentions_in_any_case]
    return Copies(
        sought=sought,
        blobs=blobs,
        uses=taken,
        elsewhere=[use for use in taken if not _is_meant(use, meant)],
        echoes=[use for use in echoes if use.blob not in blobs],
        in_names=in_names,
        short_copies=[use for use in left if use.blob in searched.mentions and not _is_meant(use, meant)],
        other_case=[use for use in left if use.blob not in searched.mentions],
    )


def _is_meant(use: Use, meant: set[_Place]) -> bool:
    """A text of a run is meant in its own dialogue. One of the item itself is meant in every run's."""
    return _Place(use.about, use.home) in meant or _Place(use.about, "data") in meant


def _passages(log: Log, named: list[Use]) -> set[bytes]:
    """Overlapping pieces of what was said in the dialogue, by which a quote of it is known."""
    said = _texts(log, [use for use in named if not use.is_opinion and use.role not in _WRAPPERS])
    return {text[at : at + _PASSAGE] for text in said for at in range(0, len(text) - _PASSAGE + 1, _STRIDE)}


def _quotes_any(log: Log, use: Use, passages: set[bytes]) -> bool:
    for text in _texts(log, [use]):
        readable = _readable(text)
        if any(passage in readable for passage in passages):
            return True
    return False


def _ties(log: Log) -> dict[int, ev.CallTied]:
    """From each event of a proxied call to a tie of it."""
    bodies = (event.body for event in log.events(types=[ev.CallTied.TYPE]))
    return {at: tie for tie in bodies if isinstance(tie, ev.CallTied) for at in (tie.request, tie.reply) if at}


def _uses(state: State, event: ev.Event, ties: Mapping[int, ev.CallTied]) -> Iterator[Use]:
    """A call that is tied to a response counts as a part of that dialogue."""
    body = event.body
    if tie := ties.get(event.index):
        about, home = state.items[tie.item].key, tie.scope(event.index)
        for role, blob in body.blobs.items():
            yield Use(event.index, role, blob, event.scope, about, tie.part == "grader", home)
        return
    if not body.blobs or isinstance(body, ev.CheckpointTimestamped):
        return
    if isinstance(body, ev.InDialogue | ev.ItemReviewed):
        about = state.items[body.item].key
    elif isinstance(body, ev.ItemRecorded | ev.DraftAsked | ev.DraftAnswered):
        about = body.key
    else:
        about = f"event {event.index}"
    is_opinion = isinstance(body, ev.JudgmentRecorded | ev.LabelRecorded | ev.LabelRetracted | ev.ItemReviewed)
    for role, blob in body.blobs.items():
        yield Use(event.index, role, blob, event.scope, about, is_opinion, event.scope)


def _named(state: State, event: ev.Event, roles: Sequence[str], ties: Mapping[int, ev.CallTied]) -> list[Use]:
    """The texts of an event that the user asks to erase."""
    uses = list(_uses(state, event, ties))
    if not uses:
        reply = event.body.judgment if isinstance(event.body, ev.LabelRecorded) else None
        advice = f"The judge's reply is event {reply}." if reply else ""
        raise BadInput(f"event {event.index} has no text to erase.", advice)
    its_roles = [use.role for use in uses]
    for role in roles:
        if role not in its_roles:
            raise BadInput(f"event {event.index} has no text {role!r}.", f"It has: {', '.join(its_roles)}.")
    if roles:
        return [use for use in uses if use.role in roles]
    # A judgment's prompt holds the dialogue, which is not the judge's to lose.
    return [use for use in uses if use.role != "prompt"]


def _texts(log: Log, uses: list[Use]) -> list[bytes]:
    """Those that are there, and not blank."""
    found = []
    for use in uses:
        try:
            found.append(log.blob(use.blob).strip())
        except Absent:
            continue
    return list(filter(None, found))


def _search(log: Log, sought: list[bytes], target: Target, reporter: Reporter) -> _Searched:
    searched, caseless = _Searched(), {text: _caseless(text) for text in sought}
    with reporter.task("Searching the texts", log.store.blob_count()) as advance:
        for digest, packed in log.store.blobs():
            advance(1)
            name = digest.hex()
            try:
                data = _readable(log.blobs.unpack(name, packed))
            except BadBlob as error:
                raise IntegrityFailure(f"{log.store.name}: blob {name} {error}.") from None
            for part in parts_of(packed):
                searched.wholes.setdefault(part, []).append(name)
            in_any_case = _caseless(data)
            found = [text for text in sought if text in data or caseless[text] in in_any_case]
            if found:
                searched.mentions_in_any_case.add(name)
            if not target.ignore_case:
                found = [text for text in found if text in data]
            if found:
                searched.mentions.add(name)
                if target.phrase or any(len(text) >= DISTINCTIVE for text in found):
                    searched.holders.add(name)
    return searched


def _caseless(data: bytes) -> bytes:
    return data.lower() if data.isascii() else to_bytes(to_text(data).casefold())


def _readable(data: bytes) -> bytes:
    """The bytes, followed by what they say without gzip and without JSON's escapes, once and twice over."""
    forms = [inflated(data)]
    while b"\\" in forms[-1] and len(forms) < 3:
        forms.append(to_bytes(_ESCAPES.sub(_unescaped, to_text(forms[-1]))))
    return b"\0".join(forms)


def _unescaped(match: re.Match[str]) -> str:
    escape = match.group()
    letter = escape[1]
    if letter != "u":
        return _SHORT.get(letter, letter)
    return bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be", "surrogatepass")
