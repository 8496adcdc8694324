"""`demo`: the real commands, on synthetic files."""

import shlex
import sys
from pathlib import Path

import click

from sbl_ledger.cli.common import INCOMPLETE, Command, setting, workspace
from sbl_ledger.cli.output import say
from sbl_ledger.errors import BadInput


@click.command(cls=Command)
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="sbl-demo")
@click.pass_context
def demo(context: click.Context, folder: Path) -> None:
    """Walk through a small synthetic evaluation, offline.

    It leaves its files and ledger.sbl in DIR (by default sbl-demo), for you to explore.
    """
    from sbl_ledger.demo.endpoint import scripted_endpoint
    from sbl_ledger.demo.script import IMPORTED, JUDGE, LIVE, write_inputs

    if any((folder / name).exists() for name in ("ledger.sbl", "inputs", "public.key")):
        raise BadInput(f"{folder}: this folder holds a ledger or a demo already.", "Name another, or remove it.")
    folder.mkdir(parents=True, exist_ok=True)
    ledger = folder / "ledger.sbl"

    def step(*words: str | Path, shown: str | None = None) -> None:
        arguments = list(map(str, words))
        say(f"\n$ sbl-ledger {shown or shlex.join(arguments)}", fg="green", bold=True)
        sys.stdout.flush()
        settings = [f"--{name}={value}" for name in ("graph", "actor") if (value := setting(name))]
        status = context.find_root().command.main([*settings, f"--ledger={ledger}", *arguments], standalone_mode=False)
        if status not in (None, INCOMPLETE):
            context.exit(status)

    say("All of this is synthetic: the dialogues, both models and the judge are scripted.", bold=True)
    say(f"\n$ export SBL_LEDGER={shlex.quote(str(ledger))}", fg="green", bold=True)
    files = write_inputs(folder / "inputs")
    step("init")
    for kind, paths in files.items():
        step("import", kind, "--", *paths, shown=f"import {kind} {shlex.quote(str(paths[0].parent))}/{kind}_*.jsonl")
    with scripted_endpoint() as url:
        say(f"\nA scripted endpoint, which is no model, now listens at {url}.", bold=True)
        keyless = ["--base-url", url, "--api-key-env", ""]
        step("run", "--model", LIVE, *keyless)
        for model in (IMPORTED, LIVE):
            step("judge", "--model", model, "--judge", JUDGE, *keyless)
    context.meta["sbl.ledger"] = str(ledger)
    with workspace() as space:
        (key_file := folder / "public.key").write_text(f"{space.log.authority.keys[0]}\n")
    say(f"\n$ sbl-ledger key > {shlex.quote(str(key_file))}", fg="green", bold=True)
    step("table", "usage")
    step("table", "scores")
    step("table", "asr")
    cell = [f"model={LIVE}", "dimension=aggression", "criterion=handling"]
    step("trace", "scores", *(word for pair in cell for word in ("--where", pair)), "--limit", "1")
    step("verify", "--key", key_file)
    say(f"\nNow try your own questions, such as: sbl-ledger --ledger {shlex.quote(str(ledger))} table asr --by attack")
