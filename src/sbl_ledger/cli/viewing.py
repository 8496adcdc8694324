"""Commands for those who would rather look than type."""

import signal
from collections.abc import Sequence
from pathlib import Path

import click

from sbl_ledger.cli.anchoring import certificate_option
from sbl_ledger.cli.common import Command, options, workspace
from sbl_ledger.cli.output import say
from sbl_ledger.cli.people import person_option, seed_option
from sbl_ledger.domain.examples import MAX_EXAMPLES, USUAL_EXAMPLES

key_option = click.option("--key", metavar="VKEY|FILE", help="The public key, as you got it from the ledger's owner.")
since_option = click.option("--since", metavar="FILE", help="A checkpoint that you kept. The ledger must extend it.")
witness_option = click.option(
    "--witness",
    "witnesses",
    metavar="VKEY|FILE",
    multiple=True,
    help="A witness's key. It must have cosigned the ledger, or countersigned --since. Repeatable.",
)
sign_off_options = options(
    click.option(
        "--attestation", "attestations", metavar="FILE", multiple=True, help="A sign-off on the bundle. Repeatable."
    ),
    click.option(
        "--signer", "signers", metavar="KEY|FILE", multiple=True, help="Its signer's OpenSSH public key. Repeatable."
    ),
)
organisation_option = click.option(
    "--organisation",
    "--organization",
    metavar="NAME",
    help="Who answers for the evaluation, to be named in the report.",
)
examples_option = click.option(
    "--examples",
    metavar="N",
    type=click.IntRange(0, MAX_EXAMPLES),
    default=USUAL_EXAMPLES,
    show_default=True,
    help="How many dialogues of each run the report draws at random, and quotes.",
)


@click.command(cls=Command)
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one.")
@key_option
@since_option
@witness_option
@person_option
@seed_option
@certificate_option
@sign_off_options
def serve(
    port: int,
    key: str | None,
    since: str | None,
    witnesses: Sequence[str],
    people: Sequence[str],
    seeds: Sequence[str],
    authority_cert: Path | None,
    attestations: Sequence[str],
    signers: Sequence[str],
) -> None:
    """Look through a ledger or a bundle in a browser, from any number to its raw responses.

    It listens on this machine only, and records nothing. It verifies the ledger at the start, and again
    whenever that changes. Ctrl-C ends it.
    """
    from sbl_ledger.web.app import serving

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its temporary files are removed
    with workspace() as space:
        anchors = space.anchors(
            key, since, witnesses, authority_cert, attestations, signers, people=people, seeds=seeds
        )
        with serving(space, anchors, port) as (url, server):
            say(f"The viewer is at {url}")
            server.run()


@click.command(cls=Command)
@click.option("-o", "--output", required=True, metavar="FILE.html", type=click.Path(path_type=Path))
@key_option
@since_option
@witness_option
@person_option
@seed_option
@sign_off_options
@organisation_option
@examples_option
@click.pass_context
def report(
    context: click.Context,
    output: Path,
    key: str | None,
    since: str | None,
    witnesses: Sequence[str],
    people: Sequence[str],
    seeds: Sequence[str],
    attestations: Sequence[str],
    signers: Sequence[str],
    organisation: str | None,
    examples: int,
) -> None:
    """Write a report: one HTML file with what was evaluated, the warnings, the method, the results and examples.

    The ledger is verified first, and one that fails gets no report. For a PDF, print the file from a browser.
    """
    from sbl_ledger.cli.verdict import exit_unless_verified, print_report
    from sbl_ledger.formats.outputs import check_ending, write_whole
    from sbl_ledger.web.report import Choices, after_verifying, verify_with_tables

    check_ending(output, "HTML", "For a PDF, open that in a browser, and print it to a file.")
    choices = Choices.given(organisation, examples)
    with workspace() as space:
        anchors = space.anchors(key, since, witnesses, None, attestations, signers, people=people, seeds=seeds)
        verified, tables = verify_with_tables(space, anchors)
        if not verified.ok:
            print_report(verified, has_since=since is not None)
            exit_unless_verified(verified, context)
        write_whole(output, after_verifying(space, verified, tables, choices))
        if examples and not (space.store.extent and space.store.extent.withheld):
            space.reporter.note("Its examples quote dialogues, which may be harmful. --examples 0 leaves them out.")
    codes = verified.unaccepted
    say(f"Wrote {output}, with its warnings: {', '.join(codes)}." if codes else f"Wrote {output}.")
