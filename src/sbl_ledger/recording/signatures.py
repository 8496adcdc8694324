"""Enrolling a person's key, and recording what they sign with it."""

from datetime import datetime, timedelta

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sbl_ledger.domain import acts
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import alike, clean_name, lookup
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger import rows
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.proof.notes import base64
from sbl_ledger.proof.signers import SignerKey


def enrol(batch: Batch, name: str, key: SignerKey) -> int:
    """Under the spelling that the name has had so far."""
    state = batch.state
    names = [person.name for person in state.people.enrolled.values()]
    names += [rater for run in state.runs for rater in state.raters(run)]
    name = clean_name(name, "the person")
    return batch.add(ev.PersonEnrolled(name=lookup(name, names) or name, key=str(key)))


def enrolment_of(batch: Batch, name: str, key: SignerKey) -> int:
    """A person's first key is enrolled when they first sign. Another one under their name may be someone else's."""
    people = batch.state.people
    if (index := people.with_key(str(key))) is not None:
        if not alike(owner := people.enrolled[index].name, name):
            raise BadInput(f"the key {key.fingerprint} is that of {owner}, and cannot sign for {name}.")
        return index
    if known := people.named(name):
        theirs = SignerKey.parse(people.enrolled[known[-1]].key)
        raise BadInput(
            f"{name} is enrolled with the key {theirs.fingerprint}, and this is {key.fingerprint}.",
            f"If they tell you that it is theirs too: sbl-ledger person enrol NAME '{key}'",
        )
    return batch.add(ev.PersonEnrolled(name=name, key=str(key)))


def add_act(batch: Batch, body: ev.LabelRecorded | ev.ItemReviewed, key: Ed25519PrivateKey | None) -> int:
    """Adds a label or a review, which the person that it names signs if they give their key."""
    if key is None:
        return batch.add(body)
    state = batch.state
    name = body.rater if isinstance(body, ev.LabelRecorded) else body.reviewer
    person = enrolment_of(batch, name, SignerKey.of(key))
    time = _now_after(state.people.latest(person, acts.earlier_signed(state, body)))
    if isinstance(body, ev.LabelRecorded):
        digest = acts.label_act(state, body, time).digest
    else:
        digest = acts.review_act(state, body, time).digest
    statement = _sign(batch, person, digest, key)
    return batch.add(body.model_copy(update={"signed": ev.Signed(statement=statement, act=0, time=time)}))


def _sign(batch: Batch, person: int, digest: str, key: Ed25519PrivateKey) -> int:
    """Each statement takes in the person's one before, so that none can be cut out from between."""
    people = batch.state.people
    follows = max(people.statements_of(person), default=None)
    before = None if follows is None else people.statements[follows].signature
    signature = key.sign(acts.statement(batch.log.id, people.enrolled[person].name, [digest], before))
    return batch.add(ev.ActsSigned(person=person, acts=[digest], follows=follows, signature=base64(signature)))


def _now_after(earlier: str) -> str:
    """The earlier act may be dated by the clock of another machine."""
    now = rows.now()
    if now > earlier:
        return now
    try:
        later = datetime.fromisoformat(earlier) + timedelta(milliseconds=1)
    except (ValueError, OverflowError):
        raise BadInput(f"your earlier act here is dated {earlier}, which no date follows.") from None
    return later.isoformat(timespec="milliseconds").replace("+00:00", "Z")
