"""The DSSE envelope (github.com/secure-systems-lab/dsse), with Ed25519 signatures."""

import json
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sbl_ledger.proof import canonical
from sbl_ledger.proof.notes import MAX_SIGNATURES, NoteError, base64, unbase64
from sbl_ledger.proof.signers import SignerKey


@dataclass(frozen=True)
class Envelope:
    """Parsing one does not check its signatures: `is_signed_by` does."""

    payload_type: str
    payload: bytes
    signatures: tuple[bytes, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises NoteError."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            raise NoteError("it is not JSON") from None
        match document:
            case {"payloadType": str(payload_type), "payload": str(payload), "signatures": list(signatures)}:
                if not 0 < len(signatures) <= MAX_SIGNATURES:
                    raise NoteError(f"it does not have 1 to {MAX_SIGNATURES} signatures")
                return cls(payload_type, _decoded(payload), tuple(map(_signature, signatures)))
        raise NoteError("it is not a DSSE envelope, with `payloadType`, `payload` and `signatures`")

    def is_signed_by(self, key: SignerKey) -> bool:
        """A signature's `keyid` is only a hint, which nobody signs, so each is tried."""
        signed = message(self.payload_type, self.payload)
        return any(key.has_signed(signed, signature) for signature in self.signatures)


def signed_envelope(payload_type: str, payload: bytes, key: Ed25519PrivateKey) -> bytes:
    """As a file's content."""
    signature = {"keyid": _key_id(key), "sig": base64(key.sign(message(payload_type, payload)))}
    document = {"payloadType": payload_type, "payload": base64(payload), "signatures": [signature]}
    return json.dumps(document).encode() + b"\n"


def message(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = payload_type.encode(errors="replace")
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def _key_id(key: Ed25519PrivateKey) -> str:
    """The one that securesystemslib gives to a key by default, and by which it finds that key's signature."""
    public = key.public_key().public_bytes_raw().hex()
    described = {"keytype": "ed25519", "scheme": "ed25519", "keyval": {"public": public}}
    return sha256(canonical.encode(described)).hexdigest()


def _signature(entry: object) -> bytes:
    match entry:
        case {"sig": str(signature)}:
            return _decoded(signature)
    raise NoteError("one of its signatures has no `sig`")


def _decoded(text: str) -> bytes:
    """DSSE allows either alphabet of base64."""
    standard = text.replace("-", "+").replace("_", "/")
    return unbase64(standard + "=" * (-len(standard) % 4))
