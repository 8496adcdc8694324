"""The command that hands a reader the verifier for browsers."""

from hashlib import sha256
from pathlib import Path

import click

from sbl_ledger.cli.common import Command
from sbl_ledger.cli.output import say


@click.command(cls=Command)
@click.option("-o", "--output", required=True, metavar="FILE.html", type=click.Path(path_type=Path))
def verifier(output: Path) -> None:
    """Write the verifier for browsers: one HTML file that checks a bundle, offline.

    It needs no ledger. Its reader chooses a bundle, gives the owner's public key, and sees the verdict, the numbers
    and the dialogues behind them.
    """
    from sbl_ledger.formats.outputs import check_ending, write_whole
    from sbl_ledger.verifier import page

    check_ending(output, "HTML")
    write_whole(output, html := page())
    say(f"Wrote {output}. Open it in a browser. Its SHA-256 is {sha256(html).hexdigest()}.")
