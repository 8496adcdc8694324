"""Acts on the ledger itself: retracting a metric, and changing keys."""

from sbl_ledger.domain import events as ev
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.writer import Batch, Writer
from sbl_ledger.proof.notes import SigningKey, VerifierKey


def retract_metric(writer: Writer, metric: int, reason: str) -> int:
    writer.log.row(metric)
    return writer.record(
        lambda batch: batch.add(ev.MetricRetracted(metric=metric, blobs={"reason": batch.put(reason)}))
    )


def rotate_key(writer: Writer) -> VerifierKey:
    """Puts a new key in the place of the one at hand. Both sign the change."""
    new = SigningKey(writer.log.authority.origin)

    def decide(batch: Batch) -> None:
        authority, old = writer.log.authority, writer.signing_key().verifier
        if old not in authority.keys:
            raise BadInput("the key at hand may record events, but may not change keys.")
        keys = [str(new.verifier if key == old else key) for key in authority.keys]
        batch.add(ev.KeysChanged(keys=keys, writers=list(map(str, authority.writers))))
        batch.cosigners.append(new)
        if not writer.keyring.path(writer.log.id, new.verifier).exists():
            writer.keyring.save(writer.log.id, new)

    writer.record(decide)
    return new.verifier
