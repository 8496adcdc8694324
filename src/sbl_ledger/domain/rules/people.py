"""Rules for people's signatures. With the ledger's key alone, a signed act cannot be changed, moved or used again."""

from sbl_ledger.domain import acts
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import alike
from sbl_ledger.domain.rules.context import Context, RuleBroken
from sbl_ledger.domain.state import State
from sbl_ledger.proof.notes import NoteError, unbase64
from sbl_ledger.proof.signers import SignerKey


def check_enrolment(state: State, person: ev.PersonEnrolled) -> None:
    try:
        key = SignerKey.parse(person.key)
    except NoteError as error:
        raise RuleBroken(f"the key of {person.name} is not valid: {error}.") from None
    if (known := state.people.with_key(person.key)) is not None:
        name = state.people.enrolled[known].name
        raise RuleBroken(f"the key {key.fingerprint} is enrolled already, for {name}.", "One key is one person.")


def check_statement(context: Context, signed: ev.ActsSigned) -> None:
    people = context.state.people
    person = people.enrolled.get(signed.person)
    if person is None:
        raise RuleBroken(f"event {signed.person} enrols nobody.")
    if len(set(signed.acts)) < len(signed.acts):
        raise RuleBroken("the statement lists an act twice.")
    follows = None
    if signed.follows is not None:
        before = people.statements.get(signed.follows)
        if before is None or before.person != signed.person:
            raise RuleBroken(f"event {signed.follows} is not an earlier statement of {person.name}.")
        follows = before.signature
    message = acts.statement(context.ledger, person.name, signed.acts, follows)
    if not SignerKey.parse(person.key).has_signed(message, unbase64(signed.signature)):
        raise RuleBroken(f"{person.name} did not sign this statement for this ledger.")


def check_signed_label(state: State, label: ev.LabelRecorded, signed: ev.Signed) -> None:
    if label.round == "R1":
        raise RuleBroken("a judge's label is not signed by a person.")
    if (signed.sample, signed.number) != (None, None):
        drawn = state.samples.get(signed.sample or 0)
        place = (signed.number or 0) - 1
        if drawn is None or drawn.dialogues[place : place + 1] != [ev.DialogueRef(run=label.run, item=label.item)]:
            raise RuleBroken("the label is not on the sampled dialogue that its signature names.")
    act = acts.label_act(state, label, signed.time, signed.sample, signed.number)
    _check_act(state, label, label.rater, signed, act)
    if label.round == "R2":
        _check_one_vote(state, label, state.people.enrolled[state.people.signer_of(signed)].name)


def _check_one_vote(state: State, label: ev.LabelRecorded, signer: str) -> None:
    """Each spelling has a seat of its own, so a label that a person replaced could stand beside the new one."""
    for other in sorted(state.dialogue(label.run, label.item).raters("R2") - {label.rater}):
        if alike(other, signer):
            raise RuleBroken(f"{signer} has labelled this dialogue already, as {other}.")


def check_signed_review(state: State, review: ev.ItemReviewed, signed: ev.Signed) -> None:
    if (signed.sample, signed.number) != (None, None):
        raise RuleBroken("a review is not of a sampled dialogue.")
    _check_act(state, review, review.reviewer, signed, acts.review_act(state, review, signed.time))


def _check_act(
    state: State, body: ev.LabelRecorded | ev.ItemReviewed, name: str, signed: ev.Signed, act: acts.Act
) -> None:
    people = state.people
    statement = people.statements.get(signed.statement)
    if statement is None:
        raise RuleBroken(f"event {signed.statement} is not a person's statement.")
    signer = people.enrolled[statement.person].name
    if not alike(name, signer):
        raise RuleBroken(f"it bears the name {name}, and the signature of {signer}.")
    if statement.acts[signed.act : signed.act + 1] != [act.digest]:
        raise RuleBroken(f"it is not what {signer} signed in event {signed.statement}.")
    if signed.time <= people.latest(statement.person, acts.earlier_signed(state, body)):
        raise RuleBroken(f"this act of {signer}, or a later one in its place, is on record already.")
