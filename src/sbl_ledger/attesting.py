"""Signing off on a bundle, for the command and the API."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sbl_ledger.anchoring import Anchors
from sbl_ledger.domain.names import clean_name
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError, explained
from sbl_ledger.formats.attestations import MAX_WORDS, SignedLedger, SignedWarnings, Signer, SignOff, attestation_of
from sbl_ledger.formats.outputs import check_ending, write_whole
from sbl_ledger.formats.ssh import read_private_key
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.verify.report import Demands, Report
from sbl_ledger.verify.sign_off import results_to_sign
from sbl_ledger.workspace import Workspace


@dataclass(frozen=True)
class Request:
    """What a person asks to have signed."""

    key_file: Path
    passphrase: Callable[[], str]
    """Called only if the key has one."""
    name: str | None
    """None for the actor's."""
    statement: str
    output: Path


def attest(space: Workspace, request: Request, anchors: Anchors, demands: Demands) -> tuple[Report, SignOff | None]:
    """Verifies the bundle. Only if that passes is there a sign-off, and is it written."""
    space.require_bundle()
    bundle = Path(space.location)
    name = space.actor if request.name is None else clean_name(request.name, "the signer's name")
    statement = _clean_statement(request.statement)
    key = read_private_key(request.key_file, request.passphrase)
    _check_output(request.output, bundle, request.key_file)
    check_ending(request.output, "JSON")

    report = space.verify(anchors, demands)
    if not report.ok:
        return report, None
    sign_off = _sign_off(report, space.log.head.origin, name, statement, key)
    write_whole(request.output, attestation_of(bundle.name, space.bundle.sha256, sign_off, key))
    return report, sign_off


def why_not_signed(report: Report) -> LedgerError:
    """A verification that did not pass, as an error."""
    problems = [f"the step `{step.name}` fails: {step.problems[0]}" for step in report.steps.values() if step.problems]
    if report.obstacle and not problems:
        error = explained(report.obstacle)
    else:
        cause = problems[0] if problems else f"you have not accepted {', '.join(report.unaccepted)}"
        error = IntegrityFailure(f"nothing was signed, because {cause.rstrip('.')}.")
    error.report = dict(report.as_dict())
    return error


def _clean_statement(text: str) -> str:
    text = text.strip()
    if not 0 < len(text) <= MAX_WORDS:
        raise BadInput(f"the statement has {len(text):,} characters.", f"Say in 1 to {MAX_WORDS:,} what you vouch for.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadInput("the statement is not UTF-8.") from None
    return text


def _check_output(output: Path, bundle: Path, key_file: Path) -> None:
    """Before the verification, which may take long."""
    for path, what in ((bundle, "the bundle"), (key_file, "your private key")):
        if output.exists() and output.samefile(path):
            raise BadInput(f"{output}: this is {what}, and is not overwritten.")
    if not output.parent.is_dir():
        raise BadInput(f"{output}: it cannot be written: there is no folder {output.parent}.")


def _sign_off(report: Report, origin: str, name: str, statement: str, key: Ed25519PrivateKey) -> SignOff:
    assert report.account and report.root
    accepted = [code for code in report.account.codes() if code not in report.unaccepted]
    return SignOff(
        signer=Signer(name=name, key=str(SignerKey(key.public_key().public_bytes_raw()))),
        statement=statement,
        time=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        verifier=f"sbl-ledger {version('sbl-ledger')}",
        ledger=SignedLedger(origin=origin, size=report.size, root=report.root, anchored=report.anchored),
        results=results_to_sign(report.account),
        warnings=SignedWarnings(accepted=accepted, unaccepted=report.unaccepted),
    )
