"""The file in which a rater hands in their labels, signed (docs/format.md, "People's signatures")."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Final, Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import Field, ValidationError

from sbl_ledger.domain.acts import LabelAct, statement
from sbl_ledger.domain.events.people import MAX_ACTS
from sbl_ledger.domain.names import Digest, Model, Name
from sbl_ledger.domain.people import Known
from sbl_ledger.domain.texts import text_name
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.ssh import read_signer
from sbl_ledger.proof.notes import NoteError, base64, unbase64
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.reporting import Reporter

FORMAT: Final = "sbl-ledger signed labels 1"
_MAX_FILE = 64 << 20
_SAVE_AGAIN = "Have its rater save it again, and import it unchanged."


class SignedLabels(Model):
    format: Literal["sbl-ledger signed labels 1"]
    ledger: Digest
    person: Name
    key: str
    acts: Annotated[list[LabelAct], Field(min_length=1, max_length=MAX_ACTS)]
    comments: dict[Digest, str]
    """By their hashes, as the acts name them."""
    signature: str

    @property
    def signer(self) -> SignerKey:
        return SignerKey.parse(self.key)


def signed_file(
    ledger: str, person: str, key: Ed25519PrivateKey, acts: Sequence[LabelAct], comments: Mapping[str, str]
) -> bytes:
    document = {
        "format": FORMAT,
        "ledger": ledger,
        "person": person,
        "key": str(SignerKey.of(key)),
        "acts": [act.model_dump(exclude_none=True) for act in acts],
        "comments": dict(comments),
        "signature": base64(key.sign(statement(ledger, person, [act.digest for act in acts]))),
    }
    return json.dumps(document, indent=1).encode() + b"\n"


def is_signed_labels(file: InputFile) -> bool:
    """A sheet never starts with a brace, and a file that is cut off or re-saved still names its format."""
    start = file.start().replace(b"\0", b"")  # as UTF-16 has them
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{") and (
        FORMAT[:-2].encode() in start or file.path.name.endswith(".labels.json")
    )


def read_known(key_or_path: str, reporter: Reporter) -> Known:
    """For `--person`."""
    if os.path.isfile(key_or_path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        file = InputFile(Path(key_or_path), reporter)
        if is_signed_labels(file):
            labels = read_signed_labels(file)
            return Known(labels.signer, key_or_path, {act.digest for act in labels.acts}, labels.acts[0].sample)
    key = read_signer(key_or_path, reporter, "--person")
    return Known(key, str(key))


def read_signed_labels(file: InputFile) -> SignedLabels:
    """Its signature holds, and its comments are those that were signed."""
    try:
        labels = SignedLabels.model_validate(json.loads(file.text(_MAX_FILE)))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise BadInput(
            f"{file.path}: this is not a file of signed labels: {place}: {first['msg']}.", _SAVE_AGAIN
        ) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file.path}: this is not whole JSON: {error}.", _SAVE_AGAIN) from None
    message = statement(labels.ledger, labels.person, [act.digest for act in labels.acts])
    try:
        is_signed = labels.signer.has_signed(message, unbase64(labels.signature))
    except NoteError as error:
        raise BadInput(f"{file.path}: its key or its signature is damaged: {error}.", _SAVE_AGAIN) from None
    if not is_signed:
        raise BadInput(f"{file.path}: it was changed after {labels.person} signed it.", _SAVE_AGAIN)
    for act in labels.acts:
        if act.comment and text_name(labels.comments.get(act.comment, "")) != act.comment:
            raise BadInput(f"{file.path}: the comment on dialogue {act.number} is not the signed one.", _SAVE_AGAIN)
    return labels
