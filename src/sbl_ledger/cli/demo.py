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
    from sbl_ledger.demo.script import AUTHORED, IMPORTED, JUDGE, LIVE, RATERS, fill_in, write_inputs

    if any((folder / name).exists() for name in ("ledger.sbl", "inputs", "sheets", "public.key")):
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

    say("All of this is synthetic: the dialogues, both models, the judge and the raters are scripted.", bold=True)
    say(f"\n$ export SBL_LEDGER={shlex.quote(str(ledger))}", fg="green", bold=True)
    files = write_inputs(folder / "inputs")
    step("init")
    inputs = shlex.quote(str(folder / "inputs"))
    step("import", "items", "--", *files["items"], shown=f"import items {inputs}/items_*.jsonl")
    step("item", "add", "--actor", "scripted-author", "--", *files["authored"])
    step("review", AUTHORED, "--approve", "--actor", "scripted-reviewer")
    step("audit", "open")
    step("audit", "verdict", AUTHORED, "--approve", "--actor", "scripted-expert")
    step("release", "create", "v1")
    step("import", "answers", "--", *files["answers"], shown=f"import answers {inputs}/answers_*.jsonl")
    with scripted_endpoint() as url:
        say(f"\nA scripted endpoint, which is no model, now listens at {url}.", bold=True)
        keyless = ["--base-url", url, "--api-key-env", ""]
        step("run", "--model", LIVE, "--release", "v1", *keyless)
        for model in (IMPORTED, LIVE):
            step("judge", "--model", model, "--judge", JUDGE, *keyless)
    step("sample", "draw", "panel", "--size", "24", "--raters", str(len(RATERS)))
    step("sample", "sheets", "panel", *(f"--rater={name}" for name in RATERS), "--format=csv", "-o", folder / "sheets")
    say("\nThe script now fills in those blind sheets. No person labels anything here.", bold=True)
    sheets = sorted((folder / "sheets").iterdir())
    for sheet in sheets:
        fill_in(sheet)
    step("import", "labels", "--", *sheets, shown=f"import labels {shlex.quote(str(folder / 'sheets'))}/*.csv")
    context.meta["sbl.ledger"] = str(ledger)
    with workspace() as space:
        (key_file := folder / "public.key").write_text(f"{space.log.authority.keys[0]}\n")
    say(f"\n$ sbl-ledger key > {shlex.quote(str(key_file))}", fg="green", bold=True)
    step("table", "usage")
    step("table", "agreement")
    step("table", "validity", "--by", "")
    step("table", "scores")
    step("table", "asr")
    cell = [f"model={LIVE}", "dimension=aggression", "criterion=handling"]
    step("trace", "scores", *(word for pair in cell for word in ("--where", pair)), "--limit", "1")
    step("verify", "--key", key_file)
    say(f"\nNow try your own questions, such as: sbl-ledger --ledger {shlex.quote(str(ledger))} table asr --by attack")
