"""RFC 3161 timestamps on a checkpoint's three lines of text."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256

import rfc3161_client as tsp
from cryptography import x509

from sbl_ledger.proof.notes import Checkpoint

_SHA256 = "2.16.840.1.101.3.4.2.1"


class BadTimestamp(ValueError):
    """The message continues "the timestamp "."""


def request_for(checkpoint: Checkpoint) -> tuple[bytes, int | None]:
    """A TimeStampReq, and its nonce."""
    request = tsp.TimestampRequestBuilder().data(checkpoint.text).hash_algorithm(tsp.HashAlgorithm.SHA256).build()
    return request.as_bytes(), request.nonce


def stated_time(reply: bytes, checkpoint: Checkpoint, nonce: int | None = None) -> datetime:
    """The time in a TimeStampResp that is about this checkpoint. Its signature is not checked."""
    try:
        response = tsp.decode_timestamp_response(reply)
        if response.status != tsp.PKIStatus.GRANTED:
            raise BadTimestamp(f"was refused: {' '.join(response.status_string)[:200] or response.status}")
        info = response.tst_info
        imprint = info.message_imprint.hash_algorithm.dotted_string, info.message_imprint.message
        if imprint != (_SHA256, sha256(checkpoint.text).digest()) or nonce not in (None, info.nonce):
            raise BadTimestamp(f"is about something other than the checkpoint of size {checkpoint.size}")
        return info.gen_time
    except BadTimestamp:
        raise
    except ValueError:
        raise BadTimestamp("is not an RFC 3161 reply") from None


def check_authority(reply: bytes, checkpoint: Checkpoint, roots: Sequence[x509.Certificate]) -> None:
    """It must be signed by a timestamping certificate that led to one of `roots` at its time."""
    try:
        verifier = tsp.VerifierBuilder(roots=list(roots)).build()
        verifier.verify_message(tsp.decode_timestamp_response(reply), checkpoint.text)
    except (tsp.VerificationError, ValueError):
        raise BadTimestamp("is not signed under the certificate that you gave") from None
