"""What ties a ledger to the world: timestamps, proofs that stand alone, and an auditor's countersignature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from cryptography import x509

from sbl_ledger.domain.people import Known
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.formats.attestations import Attestation
from sbl_ledger.formats.outputs import write_whole
from sbl_ledger.ledger import rows as codec
from sbl_ledger.ledger.keys import Keyring
from sbl_ledger.ledger.locks import waiting_lock
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof import merkle
from sbl_ledger.proof.cosignatures import WitnessKey
from sbl_ledger.proof.notes import Checkpoint, NoteError, VerifierKey
from sbl_ledger.proof.proofs import Consistency, Inclusion
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.reporting import Reporter


@dataclass(frozen=True)
class Anchors:
    """What an auditor brings along."""

    key: VerifierKey | None = None
    """The owner's public key, got by a route of its own."""
    kept: Checkpoint | None = None
    """A checkpoint from an earlier visit, which the ledger must extend."""
    witnesses: Sequence[WitnessKey | VerifierKey] = ()
    """Each C2SP witness must have cosigned the ledger, and each countersigner `kept`."""
    authorities: Sequence[x509.Certificate] = ()
    """The root certificates of the timestamp authorities that the auditor trusts."""
    attestations: Sequence[Attestation] = ()
    """Sign-offs on the bundle. Each must be by one of `signers`, and each of those must have signed one."""
    signers: Sequence[SignerKey] = ()
    people: Sequence[Known] = ()
    """Raters and reviewers. What they signed is theirs, and no longer the owner's word."""
    seeds: Sequence[int] = ()
    """Those that the auditor gave the owner, for drawing people's samples."""

    @property
    def kept_size(self) -> int:
        return self.kept.size if self.kept else 0


def inclusion(log: Log, index: int) -> Inclusion:
    """A proof that an event is under the ledger's latest checkpoint."""
    row = log.row(index)
    path = merkle.inclusion_proof(index, log.size, log.tree.subtree)
    proof = Inclusion(index, row.header, row.body, path, log.head)
    try:
        proof.check()
    except merkle.ProofError as error:
        raise IntegrityFailure(f"{log.store.name}: event {index} has no proof: {error}.") from None
    return proof


def consistency(log: Log, old_size: int) -> Consistency:
    """A proof that the ledger's latest checkpoint extends its first `old_size` events."""
    if not 0 <= old_size <= log.size:
        raise BadInput(f"there is no size {old_size}: the ledger has {log.size} events.")
    path = merkle.consistency_proof(old_size, log.size, log.tree.subtree) if old_size else []
    return Consistency(old_size, path, log.head)


def check_proof(proof: Inclusion | Consistency, key: VerifierKey, old: Checkpoint | None) -> str:
    """Checks a proof without its ledger. Returns what it shows, in words."""
    _check_signed(proof.checkpoint, key)
    signed_events = f"the {proof.checkpoint.size:,} events that your key signed"
    try:
        if isinstance(proof, Consistency):
            if old is None:
                raise BadInput("this is a consistency proof.", "Pass the earlier checkpoint as --since.")
            proof.check(old)
            return f"The {old.size:,} events of your checkpoint are the first of {signed_events}."
        if old is not None:
            raise BadInput("this is an inclusion proof, which says nothing of --since.")
        header = _included_header(proof)
    except (merkle.ProofError, codec.Malformed) as error:
        raise IntegrityFailure(f"the proof fails: {error}.", "") from None
    body = proof.body.decode(errors="replace")
    return f"Event {proof.index}, a {header.type} of {header.time}, is among {signed_events}.\n{body}"


def _included_header(proof: Inclusion) -> codec.Header:
    """The header is under the proof's checkpoint, and the body, if the proof has one, is that header's."""
    proof.check()
    header = codec.Header.parse(proof.header)
    if proof.body and sha256(proof.body).hexdigest() != header.body_sha256:
        raise codec.Malformed("its body does not match its header")
    return header


def countersign(
    keyring: Keyring, name: str, head: Checkpoint, prove: Callable[[int], Consistency], reporter: Reporter
) -> Checkpoint:
    """Signs a checkpoint only if it extends the last one of its ledger that this name signed, which is kept."""
    if name == head.origin:
        raise BadInput("a countersigner needs a name of its own, not the ledger's.")
    key, folder = keyring.witness(name)
    last_signed = folder / f"{sha256(head.origin.encode()).hexdigest()[:32]}.checkpoint"
    with waiting_lock(folder / "lock", "this key", reporter):
        if last_signed.exists():
            _check_extends(head, last_signed, prove, name)
        else:
            reporter.note(f"{name} has not signed {head.origin} before, so there is nothing to hold this against.")
        of_others = tuple(line for line in head.signatures if line.name != name)
        signed = replace(head, signatures=of_others).signed_by(key)
        write_whole(last_signed, signed.note())
    return signed


def _check_extends(head: Checkpoint, last_signed: Path, prove: Callable[[int], Consistency], name: str) -> None:
    try:
        old = Checkpoint.parse(last_signed.read_bytes())
        if old.size > head.size:
            raise merkle.ProofError(f"it has only {head.size:,} events")
        if old.text != head.text:
            prove(old.size).check(old)
    except NoteError as error:
        raise BadInput(f"{last_signed}: this is not a checkpoint: {error}.") from None
    except merkle.ProofError as error:
        raise IntegrityFailure(
            f"not signed: it is not shown to extend the {old.size:,} events that {name} signed: {error}.",
            f"That checkpoint is in {last_signed}.",
        ) from None


def check_owner(log: Log, key: VerifierKey) -> None:
    if key not in log.signers:
        raise IntegrityFailure(f"{log.store.name}: the key that you gave never signed this ledger.", "")


def signed_head(proof: Inclusion | Consistency, key: VerifierKey) -> Consistency:
    """The proof, if it is one of consistency and the key signed its checkpoint."""
    if not isinstance(proof, Consistency):
        raise BadInput("this is an inclusion proof.", "`sbl-ledger proof consistency SIZE` gives the other kind.")
    _check_signed(proof.checkpoint, key)
    return proof


def _check_signed(checkpoint: Checkpoint, key: VerifierKey) -> None:
    try:
        if checkpoint.origin != key.name or not checkpoint.signers([key]):
            raise NoteError("the key that you gave did not sign it")
    except NoteError as error:
        raise IntegrityFailure(f"the proof's checkpoint: {error}.", "After a rotation, give the new key.") from None
