"""A person's sign-off on a bundle: an in-toto statement in a DSSE envelope (docs/format.md).

Reading one shows only that it is well formed. verify/sign_off.py holds it against its signer's key and its bundle.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Final, Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sbl_ledger.domain.names import Digest, Name, excerpt
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.proof.dsse import Envelope, signed_envelope
from sbl_ledger.proof.notes import NoteError
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.reporting import Reporter

PAYLOAD_TYPE: Final = "application/vnd.in-toto+json"
STATEMENT_TYPE: Final = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE: Final = "urn:sbl-ledger:sign-off:v1"
MAX_WORDS = 10_000
"""Characters of what the signer says."""
_MAX_FILE = 16 << 20


class _Part(BaseModel):
    """in-toto has a reader ignore the members that it does not know."""

    model_config = ConfigDict(frozen=True, extra="ignore", strict=True, defer_build=True, allow_inf_nan=False)


class Signer(_Part):
    name: Name
    """Their own word. Only a key that the reader got from them ties it to a person."""
    key: str


class SignedLedger(_Part):
    origin: Name
    size: int
    root: Name
    anchored: bool
    """The signer held the bundle against its owner's public key."""


class SignedResult(_Part):
    table: str
    model: str
    variant: str
    repeat: int
    rater: str | None
    keys: dict[str, str]
    """Those that tell the results of one run and rater apart, such as a criterion."""
    value: float | None
    n: int
    missing: int


class SignedWarnings(_Part):
    """Between them, the code of each warning that stands."""

    accepted: list[Name]
    unaccepted: list[Name]


class SignOff(_Part):
    """The statement's predicate."""

    signer: Signer
    statement: Annotated[str, Field(min_length=1, max_length=MAX_WORDS)]
    time: Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$")]
    """By the signer's clock."""
    verifier: Name
    """The program and release with which they verified the bundle."""
    ledger: SignedLedger
    results: list[SignedResult]
    warnings: SignedWarnings


class _Digests(_Part):
    sha256: Digest


class _Subject(_Part):
    name: str = "_"
    digest: _Digests


class _Statement(_Part):
    kind: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    subject: Annotated[list[_Subject], Field(min_length=1, max_length=1)]
    predicate_type: Literal["urn:sbl-ledger:sign-off:v1"] = Field(alias="predicateType")
    predicate: SignOff


@dataclass(frozen=True)
class Attestation:
    path: Path
    envelope: Envelope
    bundle_sha256: str
    """Of the zip that it is about."""
    key: SignerKey
    """The one that it names as its signer's."""
    sign_off: SignOff


def read_attestation(path: Path, reporter: Reporter) -> Attestation:
    try:
        envelope = Envelope.parse(InputFile(path, reporter).text(_MAX_FILE))
        if envelope.payload_type != PAYLOAD_TYPE:
            raise NoteError(f"its payload is of the type {excerpt(envelope.payload_type)}")
        statement = _parse_statement(envelope.payload)
        key = _parse_signer(statement.predicate.signer.key)
    except NoteError as error:
        raise BadInput(f"{path}: this is not a sign-off: {error}.", "`sbl-ledger attest` writes one.") from None
    return Attestation(path, envelope, statement.subject[0].digest.sha256, key, statement.predicate)


def _parse_statement(payload: bytes) -> _Statement:
    try:
        return _Statement.model_validate_json(payload)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = f", at {excerpt('.'.join(map(str, first['loc'])))}" if first["loc"] else ""
        raise NoteError(f"its statement{place}: {first['msg']}") from None


def _parse_signer(line: str) -> SignerKey:
    try:
        return SignerKey.parse(line)
    except NoteError as error:
        raise NoteError(f"its signer's key: {error}") from None


def attestation_of(bundle_name: str, bundle_sha256: str, sign_off: SignOff, key: Ed25519PrivateKey) -> bytes:
    """As a file's content."""
    subject = _Subject(name=bundle_name.encode(errors="replace").decode(), digest=_Digests(sha256=bundle_sha256))
    statement = _Statement(_type=STATEMENT_TYPE, subject=[subject], predicateType=PREDICATE_TYPE, predicate=sign_off)
    return signed_envelope(PAYLOAD_TYPE, statement.model_dump_json(by_alias=True, indent=1).encode(), key)
