"""The `person` commands, and the options by which a person signs and a reader names them and their sample."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sbl_ledger.cli.common import Group, format_option, workspace
from sbl_ledger.cli.output import print_rows, say
from sbl_ledger.errors import BadInput

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from sbl_ledger.workspace import Workspace

key_file_option = click.option(
    "--key-file", metavar="FILE", type=click.Path(path_type=Path), help="Sign with your OpenSSH Ed25519 private key."
)
person_option = click.option(
    "--person",
    "people",
    metavar="KEY|FILE",
    multiple=True,
    help="A rater's or a reviewer's public key, or their file of signed labels, as you got it from them. Repeatable.",
)
seed_option = click.option(
    "--seed", "seeds", metavar="S", multiple=True, help="A seed that you gave the owner for `sample draw`. Repeatable."
)


@click.group(cls=Group)
def person() -> None:
    """The people who label and review, and their keys."""


@person.command()
@click.argument("name")
@click.argument("key", metavar="KEY|FILE")
def enrol(name: str, key: str) -> None:
    """Record a person's OpenSSH Ed25519 public key.

    A person's first key is also enrolled when they first sign with it. A further one needs this command.
    """
    from sbl_ledger.formats.ssh import read_signer
    from sbl_ledger.recording.signatures import enrol as record

    with workspace() as space:
        public = read_signer(key, space.reporter, "KEY")
        index = space.writer.record(lambda batch: record(batch, name, public))
        enrolled = space.log.state().people.enrolled[index]
    say(f"Event {index} enrols {enrolled.name}, with the key {public.fingerprint}.")


@person.command("list")
@format_option()
def list_people(form: str) -> None:
    """Who labelled or reviewed, how much, and with which key. It verifies nothing."""
    with workspace() as space:
        rows = [each.as_dict() for each in space.people()]
    columns = ["name", "fingerprint", "labels", "reviews", "dropped", "event"]
    print_rows(columns if form == "text" else [*columns, "key"], rows, form)


def private_key(key_file: Path | None) -> "Ed25519PrivateKey | None":
    from sbl_ledger.formats.ssh import read_private_key

    return None if key_file is None else read_private_key(key_file, lambda: passphrase(key_file))


def passphrase(key_file: Path) -> str:
    if (given := os.environ.get("SBL_PASSPHRASE")) is not None:
        return given
    if not sys.stdin.isatty():
        if line := sys.stdin.readline():
            return line.rstrip("\r\n")
        raise BadInput(f"{key_file}: this key has a passphrase.", "Run this in a terminal, or set SBL_PASSPHRASE.")
    return str(click.prompt(f"Passphrase of {key_file}", hide_input=True, err=True))


def say_signed(space: "Workspace", key: "Ed25519PrivateKey | None") -> None:
    """Only the signer can tell an auditor that their last acts are missing, and for that they need their count."""
    from sbl_ledger.domain.names import counted
    from sbl_ledger.proof.signers import SignerKey

    if key is None:
        return
    public, people = SignerKey.of(key), space.log.state().people
    if (index := people.with_key(str(public))) is not None:
        acts = {act for each in people.statements_of(index) for act in people.statements[each].acts}
        total = counted(len(acts), "act")
        say(f"Your key {public.fingerprint} has signed {total} here. Give an auditor that key and count.", err=True)
