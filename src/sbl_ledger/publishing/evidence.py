"""Verifying the bundles of a release, and what the site then knows of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sbl_ledger.anchoring import Anchors
from sbl_ledger.disclosures import Account
from sbl_ledger.disclosures.overview import overview
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError, explained
from sbl_ledger.formats.attestations import Attestation
from sbl_ledger.formats.bags import is_zip
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof.cosignatures import WitnessKey
from sbl_ledger.proof.notes import VerifierKey
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.publishing.folder import sha256_of
from sbl_ledger.publishing.numbers import Number, numbers_of
from sbl_ledger.reporting import Reporter
from sbl_ledger.tables.overview import main_tables
from sbl_ledger.tables.recorded import recorded_table
from sbl_ledger.verifier import takes
from sbl_ledger.verify.report import Demands, Report, Witnessed
from sbl_ledger.verify.witnesses import every_witness
from sbl_ledger.web.report import Choices, after_verifying
from sbl_ledger.workspace import Workspace

_SLUG_LENGTH = 40


@dataclass(frozen=True)
class Checks:
    """What the publisher holds the bundles against. Each key and attestation is for those bundles that it fits."""

    keys: Sequence[VerifierKey] = ()
    witnesses: Sequence[WitnessKey] = ()
    attestations: Sequence[Attestation] = ()
    signers: Sequence[SignerKey] = ()
    """Without any, an attestation is held against the key that it names."""
    demands: Demands = field(default_factory=Demands)


class SignedOff(NamedTuple):
    attestation: Attestation
    file: str
    content: bytes


@dataclass(frozen=True)
class Evidence:
    """A bundle that has passed."""

    path: Path
    slug: str
    """The name of its folder on the site."""
    sha256: str
    size: int
    """In bytes."""
    benchmark: str
    organisation: str | None
    exported: str
    """The day."""
    key: VerifierKey
    is_anchored: bool
    is_withheld: bool
    fits_a_browser: bool
    numbers: Sequence[Number]
    cautions: Sequence[str]
    method: Sequence[str]
    """As `verify` gives it. A weak judge, or an easy part of the items, shows only here."""
    warnings: Sequence[Disclosure]
    studies: Sequence[tuple[str, str]]
    """Each one's name, and how it came out."""
    witnessed: Sequence[Witnessed]
    """By every witness that the bundle names."""
    sign_offs: Sequence[SignedOff]
    report: bytes

    @property
    def bundle_address(self) -> str:
        return f"{self.slug}/{self.slug}.zip"

    @property
    def report_address(self) -> str:
        return f"{self.slug}/report.html"

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(warning.code for warning in self.warnings))


def examine_all(
    paths: Sequence[Path], checks: Checks, examples: int, graph: str | None, reporter: Reporter
) -> list[Evidence]:
    """Raises unless each of them passes."""
    bundles = _by_digest(paths)
    _check_sign_offs_fit(checks, bundles)
    release: list[Evidence] = []
    for digest, path in bundles.items():
        slug = _slug(path, [evidence.slug for evidence in release])
        with Workspace(path, graph, None, None, reporter) as space:
            release.append(_examine(space, path, digest, slug, checks, examples))
    cosigned = {each.key for evidence in release for each in evidence.witnessed}
    for witness in checks.witnesses:
        if witness not in cosigned:
            raise _refusal(f"--witness {witness.name}+{witness.id.hex()}: this key cosigned none of the bundles")
    return release


def _by_digest(paths: Sequence[Path]) -> dict[str, Path]:
    bundles: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path}: there is no such file.")
        if not path.is_file() or not is_zip(path):
            raise BadInput(f"{path}: this is not a bundle.", "`sbl-ledger export -o FILE.zip` writes one.")
        if (digest := sha256_of(path)) in bundles:
            raise BadInput(f"{path}: this is the same bundle as {bundles[digest]}.", "Name it once.")
        bundles[digest] = path
    return bundles


def _check_sign_offs_fit(checks: Checks, bundles: dict[str, Path]) -> None:
    for attestation in checks.attestations:
        if attestation.bundle_sha256 not in bundles:
            raise _refusal(f"{attestation.path}: it is about a file that is none of these bundles")
        if checks.signers and attestation.key not in checks.signers:
            raise _refusal(f"{attestation.path}: its key, {attestation.key.fingerprint}, is not a --signer")
    for signer in checks.signers:
        if all(attestation.key != signer for attestation in checks.attestations):
            raise _refusal(f"--signer {signer.fingerprint}: this key signed none of the attestations that you gave")


def _slug(path: Path, taken: Sequence[str]) -> str:
    """The file's name, as far as every address and file system takes it."""
    stem = "-".join(re.findall("[a-z0-9]+", path.stem.lower()))[:_SLUG_LENGTH].rstrip("-") or "bundle"
    slug, number = stem, 1
    while slug in taken:
        number += 1
        slug = f"{stem}-{number}"
    return slug


def _examine(space: Workspace, path: Path, digest: str, slug: str, checks: Checks, examples: int) -> Evidence:
    try:
        log = space.log
    except IntegrityFailure as failure:
        raise _refusal(failure.message.removesuffix(".")) from None
    recorded = _recorded_witnesses(log)
    attestations = [each for each in checks.attestations if each.bundle_sha256 == digest]
    anchors = Anchors(
        key=_key_of(log, path, checks.keys),
        witnesses=[witness for witness in checks.witnesses if str(witness) in recorded],
        attestations=attestations,
        signers=[each.key for each in attestations],
    )
    verified = space.verify(anchors, checks.demands)
    account = _account_of(verified, path)
    tables = main_tables(space.projection, space.writer, {})
    return Evidence(
        path=path,
        slug=slug,
        sha256=digest,
        size=path.stat().st_size,
        benchmark=account.state.benchmark.name,
        organisation=space.bundle.organisation,
        exported=log.event(log.size - 1).time[:10],
        key=log.authority.keys[0],
        is_anchored=verified.anchored,
        is_withheld=space.bundle.extent.withheld,
        fits_a_browser=takes(log.size, path.stat().st_size),
        numbers=numbers_of(account, [recorded_table(log, index) for index in space.bundle.seal.tables]),
        cautions=account.cautions(),
        method=list(overview(account)),
        warnings=account.warnings,
        studies=[(outcome.study.name, outcome.in_words) for outcome in account.outcomes],
        witnessed=every_witness(log, log.size),
        sign_offs=[
            SignedOff(each, f"sign-off-{number}.json", each.path.read_bytes())
            for number, each in enumerate(attestations, start=1)
        ],
        report=after_verifying(space, verified, tables, Choices(examples=examples)),
    )


def _recorded_witnesses(log: Log) -> list[str]:
    bodies = (event.body for event in log.about(ev.CheckpointCosigned.SUBJECT))
    return list(dict.fromkeys(body.key for body in bodies if isinstance(body, ev.CheckpointCosigned)))


def _key_of(log: Log, path: Path, keys: Sequence[VerifierKey]) -> VerifierKey | None:
    for key in keys:
        if key in log.signers:
            return key
    if keys:
        raise _refusal(f"{path}: no key that you gave signed it. It names the key {log.authority.keys[0]}")
    return None


def _account_of(verified: Report, path: Path) -> Account:
    for step in verified.steps.values():
        if step.problems:
            raise _refusal(f"{path}: it fails the step `{step.name}` of `verify`: {step.problems[0]}")
    if verified.obstacle:
        obstacle = explained(verified.obstacle)
        raise LedgerError(f"{path}: it could not be checked: {obstacle.message}", obstacle.advice)
    if not verified.ok or verified.account is None:
        raise _refusal(f"{path}: it is not accepted under --strict, for {', '.join(verified.unaccepted)}")
    return verified.account


def _refusal(why: str) -> IntegrityFailure:
    return IntegrityFailure(f"{why}.", "Nothing was written.")
