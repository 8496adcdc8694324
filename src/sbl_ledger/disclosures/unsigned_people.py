"""`unsigned-people`: labels and reviews bear people's names, and the reader cannot tell that they are theirs, or all.

The owner can make keys too. So a signature counts only under a key that the reader got from its person.
"""

import unicodedata
from collections.abc import Iterator, Sequence

from sbl_ledger.disclosures.inquiry import Inquiry, grouped, listed
from sbl_ledger.disclosures.signers import Person, Work, people_of, work_of_people
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.names import counted

_CODE = "unsigned-people"
_OWNERS_WORD = "Nobody signed them but the owner."
_ASK_FOR_KEYS = "They are signed, but the owner could have made the keys. Get each from its person, for `--person`."


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    work = work_of_people(inquiry)
    people = people_of(inquiry, work)
    yield from _dropped(inquiry, people)
    yield from _set_aside(people)
    yield from _unconfirmed(inquiry, work, people)
    yield from _unheard_of(inquiry, people)
    yield from _look_alikes(work)


def _dropped(inquiry: Inquiry, people: Sequence[Person]) -> Iterator[Disclosure]:
    for person in people:
        if person.dropped:
            text = f"{person.name} signed {counted(person.dropped, 'act')} that no label or review here carries out."
            if inquiry.extent.left_out:
                text += " Whether those are in the runs that this bundle leaves out cannot be told."
            yield Disclosure(_CODE, text, person.statements_of_dropped, of_people=True)
        if person.not_found:
            text = (
                f"The file of {person.name} that you gave has {counted(person.not_found, 'label')} that this ledger "
                "lacks. The owner left them out, or has a later file in which they were changed."
            )
            yield Disclosure(_CODE, text, [person.event], of_people=True, of_reader=True)
        if person.outdated:
            text = (
                f"The file of {person.name} that you gave lacks {counted(len(person.outdated), 'label')} that this "
                "ledger counts as theirs on that sample. They took those back, or the file is not their last."
            )
            yield Disclosure(_CODE, text, person.outdated, of_people=True, of_reader=True)


def _set_aside(people: Sequence[Person]) -> Iterator[Disclosure]:
    """`relabelled` has these too, but among the corrections that people make themselves."""
    for person in people:
        if person.set_aside:
            labels = counted(len(person.set_aside), "label")
            text = f"{person.name} signed {labels} that the owner retracted or replaced without that key."
            yield Disclosure(_CODE, text, person.set_aside, of_people=True)


def _unconfirmed(inquiry: Inquiry, work: Sequence[Work], people: Sequence[Person]) -> Iterator[Disclosure]:
    known = {person.event for person in people if person.is_known}
    doubtful = [each for each in work if each.act != "item" and each.person not in known]
    for (run, act, is_signed), alike in grouped(doubtful, lambda each: (each.run, each.act, bool(each.person))).items():
        acts = f"{counted(sum(each.number for each in alike), act)} under {listed(each.name for each in alike)}"
        text = f"{inquiry.title(run)}: {acts}." if run else f"The items have {acts}."
        text += f" {_ASK_FOR_KEYS if is_signed else _OWNERS_WORD}"
        events = [each.event for each in alike]
        yield Disclosure(_CODE, text, events, run or None, of_people=True, of_reader=is_signed)


def _unheard_of(inquiry: Inquiry, people: Sequence[Person]) -> Iterator[Disclosure]:
    """The reader gives a key because its person took part. All of their work may have been left out."""
    by_key = {person.key: person for person in people}
    for key in dict.fromkeys(each.key for each in inquiry.known):
        person = by_key.get(key)
        if person is None or not (person.labels or person.reviews or person.dropped or person.not_found):
            text = (
                f"Nothing here is signed with {key.fingerprint}, a key that you gave. "
                "If its person labelled or reviewed, that was left out."
            )
            yield Disclosure(_CODE, text, [person.event] if person else [], of_people=True, of_reader=True)


def _look_alikes(work: Sequence[Work]) -> Iterator[Disclosure]:
    for alike in grouped(work, lambda each: _letters(each.name)).values():
        if len(names := {each.name for each in alike}) > 1:
            text = f"The names {listed(map(repr, sorted(names)))} are nearly the same, and count as different people."
            yield Disclosure(_CODE, text, sorted(each.event for each in alike), of_people=True)


def _letters(name: str) -> str:
    """Without case, accents, punctuation or spaces."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name))).casefold()
