"""Recording a file of labels that a rater signed. It goes in whole or not at all, since a label left out would show."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sbl_ledger.domain import acts
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.acts import LabelAct
from sbl_ledger.domain.rules.evidence import check_turn
from sbl_ledger.domain.state import State, seat
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile, Place
from sbl_ledger.formats.signed_labels import SignedLabels, read_signed_labels
from sbl_ledger.importers.job import Import
from sbl_ledger.recording.runs import Spellings, join_rater
from sbl_ledger.recording.signatures import enrolment_of

_LATER_FILE = "Its rater changed it in a later file."
_NOW_SIGNED = "Its rater's signed label takes its place."


class _Handed(NamedTuple):
    file: InputFile
    labels: SignedLabels

    @property
    def time(self) -> str:
        return max(act.time for act in self.labels.acts)


def record_signed_files(job: Import, files: Sequence[InputFile]) -> None:
    for file, labels in _latest_of_each(job, [_Handed(file, read_signed_labels(file)) for file in files]):
        _record(job, file, labels)


def _latest_of_each(job: Import, handed: Sequence[_Handed]) -> Iterator[_Handed]:
    """A rater who saves twice has all of their labels in the later file."""
    latest: dict[tuple[str, str, int | None], _Handed] = {}
    for each in sorted(handed, key=lambda each: (each.time, len(each.labels.acts)), reverse=True):
        kept = latest.setdefault((each.labels.ledger, each.labels.key, each.labels.acts[0].sample), each)
        if kept.file.sha256 != each.file.sha256:
            note = f"passed over, for the later one of {each.labels.person}, {kept.file.path}"
            job.tally.remark(Place(each.file, 1, ""), "file", note)
    return reversed(latest.values())


def _record(job: Import, file: InputFile, labels: SignedLabels) -> None:
    state, whole = job.state, Place(file, 1, "")
    with whole:
        if labels.ledger != job.batch.log.id:
            raise BadInput(
                "these labels were signed for another ledger.", "Import them into the one that made the page."
            )
        person = enrolment_of(job.batch, labels.person, labels.signer)
        if (enrolled := state.people.enrolled[person].name) != labels.person:
            raise BadInput(
                f"it is signed under the name {labels.person}, and its key is enrolled as {enrolled}.",
                f"Write their page again with --rater '{enrolled}'.",
            )
    new = []
    for position, act in enumerate(labels.acts):
        with Place(file, position + 1, "label"):
            if _is_new(job, person, act, _dialogue_of(state, act)):
                new.append(position)
            else:
                job.tally.present["label"] += 1
    _remark_on_others(job, whole, person, labels)
    if not new:
        return
    with whole:
        digests = [act.digest for act in labels.acts]
        statement = job.batch.add(ev.ActsSigned(person=person, acts=digests, signature=labels.signature))
    rater = Spellings.of_raters(state)(labels.person)
    for position in new:
        act = labels.acts[position]
        signed = ev.Signed(statement=statement, act=position, time=act.time, sample=act.sample, number=act.number)
        with (place := Place(file, position + 1, "label")):
            _add_label(job, place, rater, act, signed, labels.comments.get(act.comment or ""))
    file.reporter.note(f"{file.path}: signed by {labels.person}, with the key {labels.signer.fingerprint}.")


def _dialogue_of(state: State, act: LabelAct) -> ev.DialogueRef:
    """The one that the rater saw, text for text."""
    drawn = state.samples.get(act.sample or 0)
    is_blind = act.round == "R2" and (act.run, act.item) == (None, None)
    if not is_blind or drawn is None or not 1 <= (act.number or 0) <= len(drawn.dialogues):
        raise BadInput("it is not a rater's label on a dialogue of a sample in this ledger.")
    ref = drawn.dialogues[(act.number or 0) - 1]
    check_turn(state, ref.run, ref.item, act.turn)
    if act.texts != acts.rated_texts(state, ref.run, ref.item, act.turn):
        raise BadInput(
            f"its rater was shown other texts than those of dialogue {act.number} of the sample {drawn.name}.",
            "Was the page edited, or written from a copy of the ledger that went another way?",
        )
    return ref


def _remark_on_others(job: Import, place: Place, person: int, labels: SignedLabels) -> None:
    """Clearing a label leaves no time, so a file without it may be an earlier one. Only the rater can say."""
    state, sample = job.state, labels.acts[0].sample
    in_file = {(act.number, act.turn) for act in labels.acts}
    for number, ref in enumerate(state.samples[sample or 0].dialogues, start=1):
        dialogue = state.dialogue(ref.run, ref.item)
        if not dialogue.signed:
            continue
        for index in {index for (_, round_, _), index in dialogue.labels.items() if round_ == "R2"}:
            label = job.batch.event(index).body
            assert isinstance(label, ev.LabelRecorded)
            is_theirs = label.signed and (state.people.signer_of(label.signed), label.signed.sample) == (person, sample)
            if is_theirs and (number, label.turn) not in in_file:
                job.tally.remark(place, "label", f"of {labels.person} left standing, though this file has none there")


def _is_new(job: Import, person: int, act: LabelAct, ref: ev.DialogueRef) -> bool:
    """One that was recorded, and corrected since, does not come back."""
    people = job.state.people
    earlier = [signed for turn, signed in job.state.dialogue(ref.run, ref.item).signed if turn == act.turn]
    if any(people.signer_of(signed) == person and people.digest_of(signed) == act.digest for signed in earlier):
        return False
    if act.time <= people.latest(person, earlier):
        raise BadInput("the ledger has a later label of this rater in its place.", "Import only their latest file.")
    return True


def _add_label(job: Import, place: Place, rater: str, act: LabelAct, signed: ev.Signed, comment: str | None) -> None:
    state, batch = job.state, job.batch
    ref = _dialogue_of(state, act)
    dialogue = state.dialogue(ref.run, ref.item)
    responses = [dialogue.answers[turn] for turn in sorted(dialogue.answers) if act.turn in (None, turn)]
    blobs = {} if comment is None else {"comment": batch.put(comment)}
    standing = sorted({dialogue.labels.get(seat(response, "R2", rater), 0) for response in responses} - {0})
    if standing:
        old = batch.event(standing[0]).body
        assert isinstance(old, ev.LabelRecorded)
        if len(standing) > 1 or old.turn != act.turn:
            raise BadInput(
                f"it overlaps label {standing[0]} of {rater}: a rater labels either a whole dialogue or its turns.",
                f"To have this one, take that back with `correct {standing[0]} --retract`.",
            )
        blobs["reason"] = batch.put(_LATER_FILE if old.signed else _NOW_SIGNED)
        job.tally.remark(place, "label", f"in place of an earlier one of {rater}")
    join_rater(batch, ref.run, rater)
    label = ev.LabelRecorded(
        run=ref.run,
        item=ref.item,
        turn=act.turn,
        responses=responses,
        round="R2",
        rater=rater,
        scores=act.scores,
        blobs=blobs,
        source=job.source(place),
        supersedes=min(standing, default=None),
        signed=signed,
    )
    job.add("label", label)
