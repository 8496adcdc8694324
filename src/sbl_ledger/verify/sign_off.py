"""Step 9, sign-off: each person whom the auditor names has signed off on this very bundle, knowing what it says.

It runs only if the auditor gives attestations, and last, since it needs the results and the warnings.

1. Each attestation is signed by the key that it names, and the auditor gave that key.
2. Its digest is that of the bundle's file, and its origin, size and root are those of the bundle's checkpoint.
3. Its results are those that were just computed: none is changed, added or left out.
4. Its warnings, accepted or not, are those that stand. The signer may have had other people's keys than the auditor,
   and a warning that rests on those alone is not compared.
5. Each key that the auditor gave has signed an attestation.

A warning that the signer accepts is not thereby accepted for the auditor. The name, the time and the words of a
sign-off are the signer's own.
"""

from collections.abc import Iterator, Sequence
from math import isclose

from sbl_ledger.anchoring import Anchors
from sbl_ledger.disclosures import Account
from sbl_ledger.domain.names import counted, excerpt
from sbl_ledger.formats.attestations import Attestation, SignedResult, SignOff
from sbl_ledger.proof.notes import Checkpoint, base64
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.tables.stats.means import number
from sbl_ledger.verify.report import Step

_TOLERANCE = 1e-9
_OF_READERS = ("unsigned-people", "chosen-sample")
"""The codes that one reader can be shown, and another not."""


def check_sign_offs(step: Step, anchors: Anchors, bundle_sha256: str, head: Checkpoint, account: Account) -> None:
    for attestation in anchors.attestations:
        for fault in faults_of(attestation, anchors.signers, bundle_sha256, head, account):
            step.fail(f"{attestation.path}: {fault}")
    named = {attestation.key for attestation in anchors.attestations}
    for key in anchors.signers:
        if key not in named and not step.problems:
            step.fail(f"--signer {key.fingerprint}: this key signed none of the attestations that you gave")
    step.summary = f"{counted(len(anchors.attestations), 'sign-off')} on this bundle, its results and its warnings"


def faults_of(
    attestation: Attestation, signers: Sequence[SignerKey], bundle_sha256: str, head: Checkpoint, account: Account
) -> Iterator[str]:
    """Points 1 to 4."""
    sign_off, key = attestation.sign_off, attestation.key
    ledger = sign_off.ledger
    if not attestation.envelope.is_signed_by(key):
        yield f"it was changed, or {key.fingerprint}, the key that it names, did not sign it"
    elif key not in signers:
        yield f"it is signed by {key.fingerprint}, which is not a key that you gave as --signer"
    elif attestation.bundle_sha256 != bundle_sha256:
        yield f"it is about another file, whose SHA-256 is {attestation.bundle_sha256}; this one's is {bundle_sha256}"
    elif (ledger.origin, ledger.size, ledger.root) != (head.origin, head.size, base64(head.root)):
        yield "the checkpoint that it names is not this bundle's"
    else:
        yield from _faults_of_results(sign_off.results, results_to_sign(account))
        yield from _faults_of_warnings(sign_off, account)


def results_to_sign(account: Account) -> list[SignedResult]:
    results = []
    for result in account.results:
        model, variant, repeat = account.state.runs[result.run].key
        signed = SignedResult(
            table=result.definition.name,
            model=model,
            variant=variant,
            repeat=repeat,
            rater=result.rater,
            keys=result.keys,
            value=number(result.cell.value),
            n=result.cell.n,
            missing=result.cell.missing,
        )
        results.append(signed)
    return results


def _faults_of_results(stated: Sequence[SignedResult], computed: Sequence[SignedResult]) -> Iterator[str]:
    """Their order does not matter."""
    unmatched = {_identity(result): result for result in computed}
    for result in stated:
        right = unmatched.pop(_identity(result), None)
        if right is None:
            yield f"it has a result that the bundle lacks, or has it twice: {_title(result)}"
        elif not _has_figures_of(result, right):
            yield f"it gives {_title(result)} as {_figures(result)}, and the bundle as {_figures(right)}"
    for result in unmatched.values():
        yield f"it leaves out a result: {_title(result)}"


def _identity(result: SignedResult) -> tuple[object, ...]:
    return result.table, result.model, result.variant, result.repeat, result.rater, *sorted(result.keys.items())


def _has_figures_of(stated: SignedResult, right: SignedResult) -> bool:
    if (stated.n, stated.missing) != (right.n, right.missing):
        return False
    if stated.value is None or right.value is None:
        return stated.value is right.value
    return isclose(stated.value, right.value, rel_tol=0, abs_tol=_TOLERANCE)


def _title(result: SignedResult) -> str:
    details = [result.variant, f"repeat {result.repeat}", result.rater or "people", *result.keys.values()]
    return f"{excerpt(result.table)} of {excerpt(result.model)} ({', '.join(map(excerpt, details))})"


def _figures(result: SignedResult) -> str:
    value = "no value" if result.value is None else f"{result.value:.10g}"
    return f"{value} (n {result.n:,}, missing {result.missing:,})"


def _faults_of_warnings(sign_off: SignOff, account: Account) -> Iterator[str]:
    standing = dict.fromkeys(each.code for each in account.warnings if not each.of_reader)
    listed = [*sign_off.warnings.accepted, *sign_off.warnings.unaccepted]
    if unseen := [code for code in standing if code not in listed]:
        yield f"it leaves out warnings that stand: {', '.join(unseen)} (its signer verified with {sign_off.verifier})"
    if others := [code for code in listed if code not in (*standing, *_OF_READERS)]:
        yield f"it lists warnings that do not stand: {', '.join(others)} (its signer verified with {sign_off.verifier})"
    elif len(set(listed)) < len(listed):
        yield "it lists a warning twice"
