"""Labels that a rater signs without the page's code, in the file that the page would save."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sbl_ledger.domain.acts import LabelAct
from sbl_ledger.domain.benchmark import Score
from sbl_ledger.domain.texts import text_name
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.outputs import write_whole
from sbl_ledger.formats.signed_labels import SignedLabels, read_signed_labels, signed_file
from sbl_ledger.labelling.assignment import Assignment, Part
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.reporting import Reporter


@dataclass
class Labels:
    """A rater's labels on one assignment."""

    acts: dict[tuple[int | None, int | None], LabelAct] = field(default_factory=dict)
    """By the dialogue's number and the turn."""
    comments: dict[str, str] = field(default_factory=dict)

    def of(self, part: Part) -> LabelAct | None:
        """A label of other texts than the part's is none."""
        act = self.acts.get(part.place)
        return act if act and act.texts == part.hashes else None

    def comment_on(self, part: Part) -> str:
        act = self.of(part)
        return self.comments[act.comment] if act and act.comment else ""


def _labels_in(saved: SignedLabels) -> Labels:
    return Labels({(act.number, act.turn): act for act in saved.acts}, dict(saved.comments))


def _read_saved(path: Path, assignment: Assignment, reporter: Reporter) -> SignedLabels:
    saved = read_signed_labels(InputFile(path, reporter))
    if saved.person != assignment.person:
        raise BadInput(f"{path}: these labels are {saved.person}'s, and the page is {assignment.person}'s.")
    if saved.ledger != assignment.ledger or any(act.sample != assignment.sample for act in saved.acts):
        raise BadInput(f"{path}: these labels are of another sample than the page's.")
    return saved


def read_proposals(path: Path, assignment: Assignment, reporter: Reporter) -> Labels:
    """Labels that the page saved, for the rater to confirm."""
    labels = _labels_in(_read_saved(path, assignment, reporter))
    parts = [part for dialogue in assignment.dialogues for part in assignment.parts(dialogue)]
    if unfit := len(labels.acts) - sum(labels.of(part) is not None for part in parts):
        reporter.note(f"{path}: {unfit:,} of its labels fit no text of this page, and are not offered.")
    return labels


class SignedFile:
    """It is signed and written anew with each label, so that the rater can stop at any time."""

    def __init__(self, path: Path, assignment: Assignment, key: Ed25519PrivateKey, reporter: Reporter) -> None:
        self._path, self._assignment, self._key = path, assignment, key
        self.labels = Labels()
        if not path.parent.is_dir():
            raise BadInput(f"{path}: it cannot be written: there is no folder {path.parent}.")
        if path.exists():
            try:
                saved = _read_saved(path, assignment, reporter)
            except BadInput as error:
                raise BadInput(error.message, "It is not overwritten. Name another file with -o.") from None
            if saved.signer != SignerKey.of(key):
                raise BadInput(
                    f"{path}: it is signed with another key, and is not overwritten.",
                    "To confirm its labels with this key, give it as --confirm, and name another file with -o.",
                )
            self.labels = _labels_in(saved)

    def add(self, part: Part, scores: Mapping[str, Score], comment: str) -> None:
        acts = self.labels.acts
        if comment:
            self.labels.comments[text_name(comment)] = comment
        acts[part.place] = LabelAct(
            round="R2",
            sample=self._assignment.sample,
            number=part.dialogue.number,
            turn=part.turn,
            texts=part.hashes,
            scores=dict(scores),
            comment=text_name(comment) if comment else None,
            time=_time_after(acts.get(part.place)),
        )
        comments = {act.comment: self.labels.comments[act.comment] for act in acts.values() if act.comment}
        ledger, person = self._assignment.ledger, self._assignment.person
        write_whole(self._path, signed_file(ledger, person, self._key, list(acts.values()), comments))


def _time_after(earlier: LabelAct | None) -> str:
    """The ledger takes a changed label only with a later time, also from a clock that was put back."""
    now = datetime.now(UTC)
    if earlier:
        now = max(now, datetime.fromisoformat(earlier.time) + timedelta(milliseconds=1))
    return now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
