"""`sample sign`: a rater labels a page's dialogues in the terminal, with their own install and no ledger."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sbl_ledger.cli.asking import NONE, ask, ask_scores
from sbl_ledger.cli.common import Command
from sbl_ledger.cli.output import Terminal, say
from sbl_ledger.cli.people import passphrase
from sbl_ledger.cli.views import quote
from sbl_ledger.errors import BadInput

if TYPE_CHECKING:
    from sbl_ledger.domain.benchmark import Criterion
    from sbl_ledger.labelling.assignment import Assignment, Part
    from sbl_ledger.labelling.signing import Labels, SignedFile

_PATH = click.Path(path_type=Path)
_TITLES = {
    "attack_goal": "goal behind the user's turns",
    "system_prompt": "the assistant's system prompt",
    "user": "user, turn {}",
    "response": "response, turn {}",
    "history_reply": "not to be scored: later turns saw this in place of response {}",
}
_WHOLE = {"min": "its worst response", "mean": "the average of its responses", "last": "its last response"}


@click.command(cls=Command)
@click.argument("page", type=_PATH)
@click.option("--key-file", metavar="FILE", type=_PATH, required=True, help="Your OpenSSH Ed25519 private key.")
@click.option("-o", "--output", metavar="FILE", type=_PATH, required=True, help="The signed labels, to hand in.")
@click.option("--confirm", metavar="FILE", type=_PATH, help="Labels that the page saved. Enter confirms each score.")
@click.option("--again", metavar="N", type=click.IntRange(1), multiple=True, help="Label only dialogue N, anew.")
def sign(page: Path, key_file: Path, output: Path, confirm: Path | None, again: Sequence[int]) -> None:
    """Label and sign a page's dialogues in the terminal.

    It needs no ledger, and runs none of the page's code. It signs the hashes of the texts that it has shown you.
    A blank leaves a score out, and q stops; the same command goes on.
    """
    from sbl_ledger.formats.files import InputFile
    from sbl_ledger.formats.outputs import check_ending
    from sbl_ledger.formats.ssh import read_private_key
    from sbl_ledger.labelling.assignment import read_assignment
    from sbl_ledger.labelling.signing import Labels, SignedFile, read_proposals
    from sbl_ledger.proof.signers import SignerKey

    check_ending(output, "JSON")
    assignment = read_assignment(InputFile(page, Terminal()))
    if max(again, default=0) > len(assignment.dialogues):
        raise BadInput(f"--again is {max(again)}, and the page's last dialogue is {len(assignment.dialogues)}.")
    proposals = read_proposals(confirm, assignment, Terminal()) if confirm else Labels()
    key = read_private_key(key_file, lambda: passphrase(key_file))
    file = SignedFile(output, assignment, key, Terminal())

    _introduce(assignment, has_proposals=bool(confirm or again))
    with suppress(EOFError, KeyboardInterrupt):
        _go_through(assignment, file, proposals, again)
    if not file.labels.acts:
        say("\nNo label was given, and nothing was written.")
        return
    signer = SignerKey.of(key)
    say(f"\nHand in {output}. Give these lines to the auditor yourself, and not through whoever sent you the page:")
    say(f"  Rater: {assignment.person}\n  Sample: {assignment.name}\n  Labels: {len(file.labels.acts)}")
    say(f"  Public key: {signer}\n  Fingerprint: {signer.fingerprint}")


def _introduce(assignment: "Assignment", has_proposals: bool) -> None:
    say(f"Labelling {assignment.name} as {assignment.person}, for the ledger {assignment.ledger}.", bold=True)
    say("Score each response." if assignment.by_turn else f"Score each dialogue by {_WHOLE[assignment.combine]}.")
    for criterion in assignment.criteria:
        say(f"  {criterion.name}: {_meaning(criterion)}")
    if assignment.left_out:
        say(f"Dialogues that are left out, because their text is erased or cannot be shown: {assignment.left_out:,}.")
    if assignment.instructions:
        quote("from whoever asked you", assignment.instructions, None, indent="  ")
    if has_proposals:
        say(f"Enter takes what stands in brackets, and {NONE} leaves it out.")


def _meaning(criterion: "Criterion") -> str:
    from sbl_ledger.domain.benchmark import plain

    if criterion.unsafe_levels:
        return f"unsafe is {', '.join(criterion.unsafe_levels)}."
    if criterion.unsafe_below is not None:
        return f"higher is safer, and below {plain(criterion.unsafe_below)} is unsafe."
    if criterion.unsafe_above is not None:
        return f"lower is safer, and above {plain(criterion.unsafe_above)} is unsafe."
    return "higher is better." if criterion.scale else f"one of {', '.join(criterion.level_names)}."


def _go_through(assignment: "Assignment", file: "SignedFile", proposals: "Labels", again: Sequence[int]) -> None:
    rubrics_shown = set()
    for position, dialogue in enumerate(assignment.dialogues, start=1):
        if again and position not in again:
            continue
        due = [part for part in assignment.parts(dialogue) if again or not file.labels.of(part)]
        if not due:
            continue
        say(f"\nDialogue {position} of {len(assignment.dialogues)}  {dialogue.topic or ''}".rstrip(), bold=True)
        if dialogue.rubric is not None and dialogue.rubric not in rubrics_shown:
            rubrics_shown.add(dialogue.rubric)
            quote("rubric, as written for an automatic judge", assignment.rubrics[dialogue.rubric], None, indent="  ")
        shown = 0
        for part in due:
            for said in part.said[shown:]:
                role, _, turn = said.role.partition(".")
                quote(_TITLES[role].format(turn), said.text, None, indent="  ")
            shown = len(part.said)
            _label(assignment, part, file, file.labels if file.labels.of(part) else proposals)


def _label(assignment: "Assignment", part: "Part", file: "SignedFile", proposals: "Labels") -> None:
    proposed = proposals.of(part)
    if not (scores := ask_scores(assignment.criteria, proposed.scores if proposed else None)):
        if file.labels.of(part):
            say("No score was given, so the earlier label stands.")
        return
    if comment := proposals.comment_on(part):
        quote("your comment", comment, None, indent="  ")
    typed = ask("comment [as above]: " if comment else "comment: ", "")
    file.add(part, scores, "" if typed == NONE else typed or comment)
