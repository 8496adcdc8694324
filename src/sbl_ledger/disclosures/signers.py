"""Who labelled or reviewed, with which key, and whether the reader knows that key."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.people import Known
from sbl_ledger.proof.signers import SignerKey


class Work(NamedTuple):
    """The labels in one run, the reviews or the items that bear one name, and one key's signature or none."""

    run: int
    act: str
    name: str
    person: int
    event: int
    number: int


class _SignedAct(NamedTuple):
    person: int
    digest: str
    event: int
    carried: int


class _SignedLabel(NamedTuple):
    event: int
    person: int
    digest: str
    correction: int


@dataclass(frozen=True)
class Person:
    """One name with one key. All that bears the name and is not signed is a person without a key."""

    name: str
    key: SignerKey | None
    event: int
    """The enrolment, or else the first act."""
    labels: int
    reviews: int
    is_known: bool = False
    """The reader gave this key."""
    dropped: int = 0
    """Acts in their statements that no event carries out."""
    statements_of_dropped: Sequence[int] = ()
    not_found: int = 0
    """Acts in a file of theirs, which the reader gave, that the ledger has never heard of."""
    set_aside: Sequence[int] = ()
    """The events that retracted or replaced their labels, and that they did not sign."""
    outdated: Sequence[int] = ()
    """Their labels that count, though their file on that sample, which the reader gave, does not have them."""

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "key": self.key and str(self.key),
            "fingerprint": self.key and self.key.fingerprint,
            "event": self.event,
            "labels": self.labels,
            "reviews": self.reviews,
            "known": self.is_known,
            "dropped": self.dropped + self.not_found,
            "set_aside": len(self.set_aside),
        }


def work_of_people(inquiry: Inquiry) -> list[Work]:
    return inquiry.rows("unsigned_people", Work)


def people_of(inquiry: Inquiry, work: Sequence[Work]) -> list[Person]:
    """Those with keys first."""
    enrolled = inquiry.state.people.enrolled
    signed_by = grouped(inquiry.rows("signed_acts", _SignedAct) if enrolled else (), lambda act: act.person)
    work_by = grouped((each for each in work if each.act != "item"), lambda each: each.person)
    labels_by = grouped(inquiry.rows("signed_labels", _SignedLabel) if enrolled else (), lambda label: label.person)
    people = []
    for index, enrolment in enrolled.items():
        key = SignerKey.parse(enrolment.key)
        known = [each for each in inquiry.known if each.key == key]
        person = _with_key(enrolment.name, key, index, work_by.get(index, []), signed_by.get(index, []), known)
        labels = labels_by.get(index, [])
        people.append(
            replace(person, set_aside=_set_aside(inquiry, labels), outdated=_outdated(inquiry, labels, known))
        )
    for name, theirs in grouped(work_by.get(0, []), lambda each: each.name).items():
        counts = _counts(theirs)
        people.append(Person(name, None, min(each.event for each in theirs), counts["label"], counts["review"]))
    return people


def _with_key(
    name: str, key: SignerKey, event: int, work: Sequence[Work], acts: Sequence[_SignedAct], known: Sequence[Known]
) -> Person:
    counts = _counts(work)
    dropped = [act for act in acts if not act.carried]
    not_found = {digest for each in known for digest in each.acts} - {act.digest for act in acts}
    return Person(
        name,
        key,
        event,
        counts["label"],
        counts["review"],
        is_known=bool(known),
        dropped=len(dropped),
        statements_of_dropped=sorted({act.event for act in dropped}),
        not_found=len(not_found),
    )


def _set_aside(inquiry: Inquiry, labels: Sequence[_SignedLabel]) -> list[int]:
    """The labels are all those of one person."""
    corrections = {label.correction for label in labels if 0 < label.correction < inquiry.size}
    return sorted(corrections - {label.event for label in labels})


def _outdated(inquiry: Inquiry, labels: Sequence[_SignedLabel], known: Sequence[Known]) -> list[int]:
    """A rater's file has all of their labels on its sample, so they take one back by leaving it out."""
    samples = {each.sample for each in known} - {None}
    if not samples:
        return []
    in_files = {digest for each in known for digest in each.acts}
    standing = (label for label in labels if not 0 < label.correction < inquiry.size)
    others = (label.event for label in standing if label.digest not in in_files)
    return [event for event in others if _sample_of(inquiry, event) in samples]


def _sample_of(inquiry: Inquiry, label: int) -> int | None:
    body = inquiry.dialogue_event(label)
    return body.signed.sample if isinstance(body, ev.LabelRecorded) and body.signed else None


def _counts(work: Sequence[Work]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for each in work:
        counts[each.act] += each.number
    return counts
