"""What verification held against the reader's own keys, and what is only the owner's word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from sbl_ledger.anchoring import Anchors
from sbl_ledger.disclosures import Account
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof.notes import Checkpoint
from sbl_ledger.web.watch import Status

Standing = Literal["checked", "in part", "owner's word", "none"]


class Assurance(NamedTuple):
    subject: str
    flag: str
    """By which the reader gives their anchor for it."""
    standing: Standing
    words: str


@dataclass(frozen=True)
class Stamp:
    event: int
    size: int
    time: datetime
    is_trusted: bool
    """It is signed under the reader's certificate."""


@dataclass(frozen=True)
class Vouchers:
    """What the ledger has on record of others."""

    cosignatures: Sequence[ev.Event]
    """The latest of each key."""
    stamps: Sequence[Stamp]
    evidence: int
    """How many events the results are from."""
    is_bundle: bool


def vouchers(log: Log, size: int, anchors: Anchors) -> Vouchers:
    """Of a ledger whose first `size` events have been verified."""
    events = log.about(ev.CheckpointCosigned.SUBJECT, size=size)
    latest = {each.body.key: each for each in events if isinstance(each.body, ev.CheckpointCosigned)}
    stamps = list(_stamps(log, size, anchors))
    return Vouchers(list(latest.values()), stamps, log.data_size(size), log.store.extent is not None)


def _stamps(log: Log, size: int, anchors: Anchors) -> Iterator[Stamp]:
    for event in log.about(ev.CheckpointTimestamped.SUBJECT, size=size):
        from sbl_ledger.proof import timestamps  # slow to load, and most ledgers have none

        if not isinstance(body := event.body, ev.CheckpointTimestamped):
            continue
        checkpoint = Checkpoint(log.head.origin, body.size, log.root_at(body.size))
        reply = log.blob(body.blobs["reply"])
        stamp = Stamp(event.index, body.size, timestamps.stated_time(reply, checkpoint), is_trusted=True)
        try:
            timestamps.check_authority(reply, checkpoint, anchors.authorities)
        except timestamps.BadTimestamp:
            stamp = replace(stamp, is_trusted=False)
        yield stamp


def assurances(status: Status, anchors: Anchors, found: Vouchers) -> list[Assurance]:
    """Of a ledger that has passed. Every anchor that the reader gave has then held."""
    report = status.report or {}
    return [
        Assurance("the record", "--key", *_of_record(anchors)),
        Assurance("an earlier visit", "--since", *_of_earlier_visit(anchors)),
        Assurance("witnesses", "--witness", *_of_witnesses(report["witnesses"], found)),
        Assurance("timestamps", "--authority-cert", *_of_stamps(found)),
        Assurance("sign-offs", "--attestation --signer", *_of_sign_offs(report["sign_offs"], found)),
        Assurance("people", "--person", *_of_people(report["people"], "unsigned-people" in status.codes)),
    ]


def _of_record(anchors: Anchors) -> tuple[Standing, str]:
    if anchors.key:
        return "checked", "Nothing recorded was changed since the holder of your key signed it."
    return "owner's word", "You gave no key, so whoever holds this file could have made another."


def _of_earlier_visit(anchors: Anchors) -> tuple[Standing, str]:
    if anchors.kept:
        return "checked", f"The ledger starts with the {counted(anchors.kept.size, 'event')} of your checkpoint."
    return "none", "You gave no checkpoint, so a rollback would not show."


def _of_witnesses(witnessed: Sequence[dict[str, Sequence[object]]], found: Vouchers) -> tuple[Standing, str]:
    if uncovered := max((len(each["not_covered"]) for each in witnessed), default=0):
        return "in part", f"A witness of yours does not cover the results of {counted(uncovered, 'run')}."
    if witnessed:
        return "checked", "Each witness that you named vouches for this history, and covers all results here."
    if found.cosignatures:
        return "owner's word", "There are cosignatures, but the owner could have made their keys."
    return "none", "No witness has cosigned this history, so the owner could keep a second one."


def _of_stamps(found: Vouchers) -> tuple[Standing, str]:
    if trusted := [each for each in found.stamps if each.is_trusted]:
        latest = max(trusted, key=lambda each: each.size)
        words = f"Your authority saw the first {counted(latest.size, 'event')} by {latest.time:%Y-%m-%d %H:%M} UTC."
        return ("checked", words) if latest.size >= found.evidence else ("in part", f"{words} Evidence came later.")
    if found.stamps:
        return "owner's word", "There are timestamps, but the owner could have signed them."
    return "none", "There is no timestamp, so every date is from the owner's clock."


def _of_sign_offs(sign_offs: Sequence[dict[str, dict[str, object]]], found: Vouchers) -> tuple[Standing, str]:
    if not sign_offs:
        return "none", "You gave no sign-off." if found.is_bundle else "Only a bundle can be signed off."
    words = f"{counted(len(sign_offs), 'sign-off')} on this very bundle, by a key that you gave."
    if any(each["warnings"]["unaccepted"] for each in sign_offs):
        return "in part", f"{words} Not every warning is accepted."
    if not all(each["ledger"]["anchored"] for each in sign_offs):
        return "in part", f"{words} A signer did not have the owner's key."
    return "checked", words


def _of_people(people: Sequence[dict[str, object]], is_warned_of: bool) -> tuple[Standing, str]:
    active = [each for each in people if each["labels"] or each["reviews"] or each["dropped"]]
    if not active:
        return "none", "No person's labels or reviews are here."
    known = sum(1 for each in active if each["known"])
    words = f"Labels and reviews bear {counted(len(active), 'name')}, and you gave the key of {known or 'none'}."
    if any(each["dropped"] for each in active):
        return "in part" if known else "owner's word", f"{words} Some of what was signed is not here."
    if not known:
        return "owner's word", words
    return ("in part", f"{words} A warning stands on them.") if is_warned_of else ("checked", words)


def as_verified(account: Account, status: Status) -> Account:
    """Only verification knows how far the reader's witnesses have vouched, so it has the last word on that."""
    if not (status.has_passed and status.report):
        return account
    said = [row["text"] for row in status.report["disclosures"] if row["code"] == "unwitnessed"]
    others = [each for each in account.disclosures if each.code != "unwitnessed"]
    standing = [each for each in account.disclosures if each.code == "unwitnessed"]
    return replace(account, disclosures=[*others, *(replace(each, text=text) for each in standing for text in said)])
