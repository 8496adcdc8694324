"""What an auditor brings along: a verifier key, and a checkpoint kept from an earlier visit."""

import os
from pathlib import Path

from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.proof.notes import Checkpoint, NoteError, VerifierKey
from sbl_ledger.reporting import Reporter

_MAX_FILE = 1 << 20


def read_key(key_or_path: str, reporter: Reporter) -> VerifierKey:
    is_file = os.path.exists(key_or_path)  # noqa: PTH110 - Path.exists raises on a name that is too long
    text = (InputFile(Path(key_or_path), reporter).text(_MAX_FILE) if is_file else key_or_path).strip()
    place = key_or_path if is_file else "--key"
    if text.startswith("PRIVATE+"):
        raise BadInput(f"{place}: this is a private key.", "`sbl-ledger key` prints the public one.")
    try:
        return VerifierKey.parse(text)
    except NoteError as error:
        what = "not a verifier key" if is_file else "neither a file nor a verifier key"
        raise BadInput(f"{place}: this is {what}: {error}.") from None


def read_checkpoint(path: Path, reporter: Reporter) -> Checkpoint:
    """Line ends and a byte-order mark that a shell or an editor added are no part of the note."""
    lines = InputFile(path, reporter).text(_MAX_FILE).strip().split("\n")
    try:
        checkpoint = Checkpoint.parse("".join(line.rstrip() + "\n" for line in lines).encode(errors="replace"))
        if not checkpoint.size:
            raise NoteError("its size is 0")
    except NoteError as error:
        raise BadInput(f"{path}: this is not a checkpoint: {error}.", "`sbl-ledger checkpoint` prints one.") from None
    return checkpoint
