"""Erasing a text, with every copy of it that the ledger holds (docs/erasing.md)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.replies import parse
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import Absent, to_bytes, to_text
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.ledger.blobs import BadBlob, parts_of
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.writer import Batch, Writer
from sbl_ledger.reporting import Reporter

DISTINCTIVE = 32
"""A text of fewer bytes, such as "No.", also stands by chance in others. It is sought only in its own dialogues."""
_PASSAGE = 24
_WRAPPERS = ("raw", "prompt")
_OF_A_REPLY = ("text", "reasoning", "raw")


class Use(NamedTuple):
    """An event names a blob in a role."""

    event: int
    role: str
    blob: str
    scope: str
    item: str | None
    is_opinion: bool
    """Whether it is what a judge or a rater said."""


@dataclass
class Erasure:
    blobs: set[str] = field(default_factory=set)
    uses: list[Use] = field(default_factory=list)
    elsewhere: list[Use] = field(default_factory=list)
    """The uses that belong to other items than those that were named."""
    events: list[int] = field(default_factory=list)
    is_scrubbed: bool = True


def erase(
    writer: Writer, events: Sequence[int], roles: Sequence[str], phrase: str | None, reason: str, everywhere: bool
) -> Erasure:
    """The erasure is recorded before anything is deleted, so the same command completes one that was interrupted."""
    with writer.exclusive():
        erasure, needles = find(writer.log, events, roles, phrase, writer.reporter)
        if any(needle in to_bytes(reason) for needle in needles if phrase or len(needle) >= DISTINCTIVE):
            raise BadInput("the reason holds the text that is to be erased.", "Say why in other words.")
        if erasure.elsewhere and not (everywhere or phrase):
            items = counted(len({use.item for use in erasure.elsewhere}), "other item")
            raise BadInput(
                f"this text also stands under {items}, "
                f"as in event {erasure.elsewhere[0].event}, and equal texts are stored once.",
                "--dry-run lists them. To erase it there too, add --everywhere.",
            )
        erasure.events = writer.record(lambda batch: _record(batch, erasure, reason))
        erasure.is_scrubbed = writer.log.store.erase(erasure.blobs)
        writer.log.blobs.forget()
    return erasure


def _record(batch: Batch, erasure: Erasure, reason: str) -> list[int]:
    scopes = defaultdict(list)
    for use in erasure.uses:
        if (use.event, use.role) not in batch.state.erased_roles:
            scopes[use.scope].append(ev.ErasedText(event=use.event, role=use.role, sha256=use.blob))
    if scopes and batch.put(reason) in erasure.blobs:
        raise BadInput("the reason is one of the texts that are to be erased.", "Say why in other words.")
    return [
        batch.add(ev.TextErased(within=scope, texts=texts, blobs={"reason": batch.put(reason)}))
        for scope, texts in scopes.items()
    ]


def find(
    log: Log, events: Sequence[int], roles: Sequence[str], phrase: str | None, reporter: Reporter
) -> tuple[Erasure, list[bytes]]:
    """What an erasure would take, and the texts that were sought."""
    state = log.state()
    named = [use for index in events for use in _named(state, log.event(index), roles)]
    needles = [to_bytes(phrase)] if phrase else list(_texts(log, named))
    holders, mentions, wholes = _search(log, needles, bool(phrase), reporter)
    items, blobs, uses = {use.item for use in named}, {use.blob for use in named} | holders, []
    passages = {text[at : at + _PASSAGE] for text in map(to_text, needles) for at in range(0, len(text), _PASSAGE)}
    scopes = {use.scope for use in named}
    with reporter.task("Finding the events", log.size) as advance:
        for event in log.events():
            advance(1)
            for use in _uses(state, event):
                if (
                    use.item in items
                    and (use.scope in scopes or "data" in scopes)
                    and (
                        (use.blob in mentions and use.role in _WRAPPERS)
                        or (use.is_opinion and _quotes(log, use, passages))
                    )
                ):
                    blobs.add(use.blob)
                uses.append(use)
    # The bytes of a reply hold its text, however they spell it; and a blob in parts holds each of them.
    replies = {use.event for use in uses if use.blob in blobs and use.role in _OF_A_REPLY}
    blobs |= {use.blob for use in uses if use.event in replies and use.role == "raw"}
    blobs |= {whole for part in blobs for whole in wholes.get(part, ())}
    taken = [use for use in uses if use.blob in blobs]
    return Erasure(blobs, taken, [use for use in taken if named and use.item not in items]), needles


def _uses(state: State, event: ev.Event) -> Iterator[Use]:
    body = event.body
    if not body.blobs or isinstance(body, ev.CheckpointTimestamped):
        return
    index = getattr(body, "item", None)
    item = getattr(body, "key", None) if index is None else state.items[index].key
    is_opinion = isinstance(body, ev.JudgmentRecorded | ev.LabelRecorded | ev.LabelRetracted | ev.ItemReviewed)
    for role, blob in body.blobs.items():
        key = item if isinstance(item, str) else None
        yield Use(event.index, role, blob, event.scope, key, is_opinion and role not in _WRAPPERS)


def _named(state: State, event: ev.Event, roles: Sequence[str]) -> list[Use]:
    index, uses = event.index, list(_uses(state, event))
    if not uses:
        reply = getattr(event.body, "judgment", None)
        raise BadInput(f"event {index} has no text to erase.", f"The judge's reply is event {reply}." if reply else "")
    for role in set(roles) - {use.role for use in uses}:
        raise BadInput(f"event {index} has no text {role!r}.", f"It has: {', '.join(use.role for use in uses)}.")
    # A judgment's prompt holds the dialogue, which is not the judge's to lose.
    return [use for use in uses if (use.role in roles if roles else use.role != "prompt")]


def _texts(log: Log, uses: list[Use]) -> Iterator[bytes]:
    for use in uses:
        try:
            if text := log.blob(use.blob).strip():
                yield text
        except Absent:
            pass


def _quotes(log: Log, use: Use, passages: set[str]) -> bool:
    said = "".join(map(to_text, _texts(log, [use])))
    return any(passage in said for passage in passages if len(passage) == _PASSAGE)


def _search(
    log: Log, needles: list[bytes], is_phrase: bool, reporter: Reporter
) -> tuple[set[str], set[str], dict[str, list[str]]]:
    """The blobs that hold a distinctive text; those that hold any; and for each part, the blobs that it is part of."""
    holders, mentions, wholes = set(), set(), defaultdict(list)
    with reporter.task("Searching the texts", log.store.blob_count()) as advance:
        for digest, packed in log.store.blobs():
            advance(1)
            try:
                data, name = log.blobs.unpack(digest.hex(), packed), digest.hex()
            except BadBlob as error:
                raise IntegrityFailure(f"{log.store.name}: blob {digest.hex()} {error}.") from None
            for part in parts_of(packed):
                wholes[part].append(name)
            if data.lstrip().startswith((b"{", b"\x1f\x8b")):
                data += b"\0" + to_bytes("\0".join(_strings(parse(data))))
            if found := [needle for needle in needles if needle in data]:
                mentions.add(name)
                if is_phrase or max(map(len, found)) >= DISTINCTIVE:
                    holders.add(name)
    return holders, mentions, wholes


def _strings(value: object) -> Iterator[str]:
    """Those of a JSON document, without their escapes."""
    pending = [value]
    while pending:
        match pending.pop():
            case str(text):
                yield text
            case dict(members):
                pending += members.values()
            case list(elements):
                pending += elements
