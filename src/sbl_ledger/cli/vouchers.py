"""Who vouches for a verified ledger or bundle, as text for people: witnesses, raters, and those who signed off."""

from sbl_ledger.cli.output import paragraph, say
from sbl_ledger.disclosures.signers import Person
from sbl_ledger.domain.names import counted
from sbl_ledger.formats.attestations import SignOff
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.verify.report import Witnessed


def print_witness(witnessed: Witnessed) -> None:
    deed = f"countersigned the first {witnessed.size:,} events"
    if witnessed.time:
        deed = f"cosigned the first {witnessed.size:,} events at {witnessed.time:%Y-%m-%d %H:%M:%S} UTC"
    paragraph(f"The witness {witnessed.key.name} {deed}, and vouches for no other history of those.", "  ")
    if witnessed.covered:
        paragraph(f"That covers the results of: {'; '.join(run.title for run in witnessed.covered)}.", "    ")
    if witnessed.not_covered:
        runs = "; ".join(run.title for run in witnessed.not_covered)
        paragraph(
            f"It does NOT cover the results of: {runs}. Later events could have changed them.", "    ", fg="yellow"
        )
    paragraph("A witness sees only hashes. It does not say that the results are right, or the latest.", "    ")


def print_person(person: Person) -> None:
    counts = [(person.labels, "label"), (person.reviews, "review")]
    work = " and ".join(counted(number, noun) for number, noun in counts if number) or "nothing"
    if dropped := person.dropped + person.not_found:
        work += f"; {dropped:,} more that they signed {'is' if dropped == 1 else 'are'} NOT here"
    if person.set_aside:
        work += f"; {len(person.set_aside):,} retracted or replaced WITHOUT their key"
    if person.key is None:
        say(f"  {person.name}: {work}, not signed", fg="yellow")
        return
    whose = "a key that you gave" if person.is_known else "not a key that you gave as --person"
    say(f"  {person.name}: {work}", fg="yellow" if dropped or person.set_aside else None)
    say(f"    signed with {person.key.fingerprint}, {whose}", fg=None if person.is_known else "yellow")


def print_sign_off(sign_off: SignOff) -> None:
    fingerprint = SignerKey.parse(sign_off.signer.key).fingerprint
    when = sign_off.time.replace("T", " ").replace("Z", " UTC")
    paragraph(f"{sign_off.signer.name} signed off on this bundle at {when}, with the key {fingerprint}:", "  ")
    for line in sign_off.statement.splitlines():
        say(f"    > {line}")  # each line is marked, so that none can pass for ours
    if accepted := sign_off.warnings.accepted:
        paragraph(f"They accept these warnings: {', '.join(accepted)}.", "    ")
    if unaccepted := sign_off.warnings.unaccepted:
        paragraph(f"They saw these warnings, and have NOT accepted them: {', '.join(unaccepted)}.", "    ", fg="yellow")
    if not sign_off.ledger.anchored:
        paragraph("They did not hold the bundle against its owner's public key.", "    ", fg="yellow")
