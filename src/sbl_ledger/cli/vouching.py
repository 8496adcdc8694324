"""Commands by which others vouch for the evidence: a witness for its history, and a person for a bundle."""

from collections.abc import Sequence
from pathlib import Path

import click

from sbl_ledger.cli.anchoring import certificate_option
from sbl_ledger.cli.auditing import complete_option
from sbl_ledger.cli.common import Command, setting, workspace
from sbl_ledger.cli.output import Terminal, say
from sbl_ledger.cli.people import passphrase, person_option, seed_option
from sbl_ledger.cli.viewing import key_option, since_option, witness_option

_FILE = click.Path(path_type=Path)


@click.command(cls=Command)
@click.argument("url")
@click.option("--witness-key", required=True, metavar="VKEY|FILE", help="The witness's public key, from its operator.")
def witness(url: str, witness_key: str) -> None:
    """Have a C2SP witness cosign the latest checkpoint, and record that.

    A witness cosigns only what extends the last checkpoint that it saw, so you cannot show two readers two
    histories. Its operator must first add the ledger's public key. Only the checkpoint and some hashes are sent.
    Bundles carry the cosignature, and `verify --witness` checks it offline.
    """
    from sbl_ledger.formats.anchors import read_witness_key
    from sbl_ledger.upkeep import witnessing

    with workspace() as space:
        key = read_witness_key(witness_key, space.reporter)
        index, size, time = witnessing.witness(space.writer, url, key)
    say(f"Event {index} records that {key.name} cosigned the first {size:,} events at {time:%Y-%m-%d %H:%M:%S} UTC.")


@click.command(cls=Command)
@click.argument("bundle", type=_FILE)
@click.option("--key-file", required=True, metavar="FILE", type=_FILE, help="Your OpenSSH Ed25519 private key.")
@click.option("--statement", required=True, metavar="TEXT", help="What you vouch for, in your own words.")
@click.option("-o", "--output", required=True, metavar="FILE", type=_FILE, help="Where the sign-off goes.")
@click.option("--name", metavar="NAME", help="Your name, as readers should see it.  [default: the actor]")
@click.option("--accept", metavar="CODE", multiple=True, help="Sign that you accept these warnings. Repeatable.")
@click.option("--strict", is_flag=True, help="Sign nothing if a warning stands that you have not accepted.")
@key_option
@since_option
@witness_option
@person_option
@seed_option
@certificate_option
@complete_option
@click.pass_context
def attest(
    context: click.Context,
    bundle: Path,
    key_file: Path,
    statement: str,
    output: Path,
    name: str | None,
    accept: Sequence[str],
    strict: bool,
    key: str | None,
    since: str | None,
    witnesses: Sequence[str],
    people: Sequence[str],
    seeds: Sequence[str],
    authority_cert: Path | None,
    require_complete: bool,
) -> None:
    """Sign off on a bundle in your own name: on its digest, its results and the warnings that you accept.

    It verifies the bundle first, and signs nothing if that fails. It writes an in-toto statement in a DSSE envelope,
    which `verify --attestation FILE --signer KEY` checks. If your key has a passphrase, it asks for that, or takes
    it from SBL_PASSPHRASE.
    """
    from sbl_ledger import attesting
    from sbl_ledger.cli.verdict import exit_unless_verified, print_report
    from sbl_ledger.cli.vouchers import print_sign_off
    from sbl_ledger.domain.disclosures import accepted_codes
    from sbl_ledger.verify.report import Demands
    from sbl_ledger.workspace import Workspace

    demands = Demands(require_complete, strict, accepted_codes(accept))
    request = attesting.Request(key_file, lambda: passphrase(key_file), name, statement, output)
    with Workspace(bundle, setting("graph"), setting("actor"), None, Terminal()) as space:
        anchors = space.anchors(key, since, witnesses, authority_cert, people=people, seeds=seeds)
        report, sign_off = attesting.attest(space, request, anchors, demands)
    print_report(report, since is not None)
    if sign_off is None:
        say("Nothing was signed.", err=True)
        exit_unless_verified(report, context)
        return
    say()
    say(f"Wrote {output}. Readers need your public key by a route of its own.", bold=True)
    print_sign_off(sign_off)
    if sign_off.warnings.unaccepted:
        codes = ",".join(sign_off.warnings.unaccepted)
        say(f"If you have weighed those warnings and accept them, sign again with --accept {codes}.", err=True)
