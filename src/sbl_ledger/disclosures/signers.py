"""Who labelled or reviewed, with which key, and whether the reader knows that key."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped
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
        }


def work_of_people(inquiry: Inquiry) -> list[Work]:
    return inquiry.rows("unsigned_people", Work)


def people_of(inquiry: Inquiry, work: Sequence[Work]) -> list[Person]:
    """Those with keys first."""
    enrolled = inquiry.state.people.enrolled
    signed_by = grouped(inquiry.rows("signed_acts", _SignedAct) if enrolled else (), lambda act: act.person)
    work_by = grouped((each for each in work if each.act != "item"), lambda each: each.person)
    people = []
    for index, enrolment in enrolled.items():
        key = SignerKey.parse(enrolment.key)
        known = [each for each in inquiry.known if each.key == key]
        people.append(_with_key(enrolment.name, key, index, work_by.get(index, []), signed_by.get(index, []), known))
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


def _counts(work: Sequence[Work]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for each in work:
        counts[each.act] += each.number
    return counts
