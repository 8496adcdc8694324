"""A witness's key and its cosignatures, as C2SP's tlog-cosignature has them (docs/format.md)."""

from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from sbl_ledger.proof.notes import COSIGNATURE, Checkpoint, NoteError, NoteKey

_TIME_BYTES, _SIGNATURE_BYTES = 8, 64
_LAST_SECOND = 253_402_300_799
"""Of the year 9999."""


class WitnessKey(NoteKey):
    KIND = COSIGNATURE

    def cosignatures(self, checkpoint: Checkpoint) -> list[bytes]:
        """Those of the checkpoint's lines that bear this key's name and id. They are not checked."""
        return [line.value for line in checkpoint.signatures if (line.name, line.key_id) == (self.name, self.id)]

    def check(self, cosignature: bytes, checkpoint: Checkpoint) -> datetime:
        """When this witness cosigned the checkpoint, by its own clock. Raises NoteError if it did not."""
        if len(cosignature) != _TIME_BYTES + _SIGNATURE_BYTES:
            raise NoteError(f"the cosignature has {len(cosignature)} bytes, not {_TIME_BYTES + _SIGNATURE_BYTES}")
        seconds, signature = int.from_bytes(cosignature[:_TIME_BYTES]), cosignature[_TIME_BYTES:]
        message = f"cosignature/v1\ntime {seconds}\n".encode() + checkpoint.text
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except InvalidSignature:
            raise NoteError(
                f"the cosignature is not that of {self.name} on the first {checkpoint.size:,} events"
            ) from None
        if seconds > _LAST_SECOND:
            raise NoteError("the cosignature is dated after the year 9999")
        return datetime.fromtimestamp(seconds, UTC)
