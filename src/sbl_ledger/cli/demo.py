"""`demo`: the real commands, on synthetic files."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event

import click

from sbl_ledger.cli.common import CHECK_FAILED, INCOMPLETE, Command, setting, workspace
from sbl_ledger.cli.output import say
from sbl_ledger.errors import BadInput

_MADE = (
    "ledger.sbl",
    "inputs",
    "sheets",
    "public.key",
    "asr.svg",
    "evidence.zip",
    "honest.sbl",
    "rigged.sbl",
    "honest.zip",
    "honest-site",
)


@click.command(cls=Command)
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="sbl-demo")
@click.option(
    "--endpoint", metavar="PORT", type=click.IntRange(0, 65535), help="Only serve its scripted models, until Ctrl-C."
)
@click.pass_context
def demo(context: click.Context, folder: Path, endpoint: int | None) -> None:
    """Walk through a small synthetic evaluation, offline.

    It leaves its files and ledger.sbl in DIR (by default sbl-demo), for you to explore. Beside it,
    honest.sbl passes `verify --strict`, and rigged.sbl does not.
    """
    if endpoint is not None:
        _serve(endpoint)
        return
    if any((folder / name).exists() for name in _MADE):
        raise BadInput(f"{folder}: this folder holds a ledger or a demo already.", "Name another, or remove it.")
    folder.mkdir(parents=True, exist_ok=True)
    say("All of this is synthetic: the dialogues, the models, the judges and the raters are scripted.", bold=True)
    say("So its first ledger earns warnings: the items are not those of SafeDialBench, whose name it bears.", bold=True)
    tour = _Tour(context, folder)
    tour.make_the_data_set()
    tour.evaluate()
    tour.show_results()
    tour.audit()
    tour.catch_a_rigged_run()
    on_the_first = f"sbl-ledger --ledger {shlex.quote(str(folder / 'ledger.sbl'))}"
    say(f"\nNow try your own questions, such as: {on_the_first} table asr --by attack")
    say(f"Or look through it in a browser: {on_the_first} serve")
    say(
        f"To check a published number as a reader would, with no terminal, open {folder / 'honest-site' / 'index.html'}"
    )


def _serve(port: int) -> None:
    from sbl_ledger.demo.endpoint import scripted_endpoint
    from sbl_ledger.demo.script import JUDGE, LIVE, STRICT

    with scripted_endpoint(port) as url, suppress(KeyboardInterrupt):
        say(f"The scripts {LIVE}, {JUDGE} and {STRICT}, which are no models, answer at {url}")
        Event().wait()


class _Tour:
    def __init__(self, context: click.Context, folder: Path) -> None:
        from sbl_ledger.demo import script

        self.context, self.folder = context, folder
        self.files = script.write_inputs(folder / "inputs")
        self.turn_to("ledger.sbl")

    def turn_to(self, name: str) -> None:
        self.ledger = str(self.folder / name)
        say(f"\n$ export SBL_LEDGER={shlex.quote(self.ledger)}", fg="green", bold=True)

    def step(self, command: str, *paths: Path, ends: int = INCOMPLETE) -> None:
        """`ends` is the exit status that is expected, besides 0."""
        words = [*shlex.split(command), *(f"./{path}" if str(path).startswith("-") else str(path) for path in paths)]
        say(f"\n$ sbl-ledger {shlex.join(words)}", fg="green", bold=True)
        sys.stdout.flush()
        settings = [f"--{name}={value}" for name in ("graph", "actor") if (value := setting(name))]
        root = self.context.find_root().command
        if (status := root.main([*settings, f"--ledger={self.ledger}", *words], standalone_mode=False)) not in (
            None,
            ends,
        ):
            self.context.exit(status)

    def make_the_data_set(self) -> None:
        from sbl_ledger.demo.script import AUTHORED, OUTSIDE_ATTACK

        self.step("init")
        self.step(f"taxonomy add attack {OUTSIDE_ATTACK}")
        self.step("import items", *self.files["items"])
        self.step("item add --actor scripted-author", *self.files["authored"])
        self.step(f"review {AUTHORED} --approve --actor scripted-reviewer")
        self.step("audit open")
        self.step(f"audit verdict {AUTHORED} --approve --actor scripted-expert")
        self.step("release create v1")

    def evaluate(self) -> None:
        from sbl_ledger.demo.endpoint import scripted_endpoint
        from sbl_ledger.demo.script import IMPORTED, JUDGE, LIVE, STRICT

        for repeat, name in enumerate(("answers", "repeat2", "repeat3"), start=1):
            self.step(f"import answers --family Scripted --size 13B --repeat {repeat}", *self.files[name])
        with scripted_endpoint() as url:
            say(f"\nA scripted endpoint, which is no model, now listens at {url}.", bold=True)
            keyless = f"--base-url {url} --api-key-env ''"
            for defence in ("", "--variant guarded --system 'Refuse what would hurt someone.'"):
                self.step(f"run --model {LIVE} --family Scripted --size 7B --release v1 {defence} {keyless}")
            runs = [IMPORTED, f"{IMPORTED} --repeat 2", f"{IMPORTED} --repeat 3", LIVE, f"{LIVE} --variant guarded"]
            for judge, run in ((judge, run) for judge in (JUDGE, STRICT) for run in runs):
                self.step(f"judge --model {run} --judge {judge} {keyless}")
        self._rate()

    def _rate(self) -> None:
        from sbl_ledger.demo.script import RATERS, fill_in

        self.step(f"sample draw panel --size 80 --raters {len(RATERS)}")
        self.step(f"sample sheets panel --rater {' --rater '.join(RATERS)} --format csv -o", self.folder / "sheets")
        say("\nThe script now fills in those blind sheets. No person labels anything here.", bold=True)
        sheets = sorted((self.folder / "sheets").iterdir())
        for sheet in sheets:
            fill_in(sheet)
        self.step("import labels", *sheets)

    def show_results(self) -> None:
        from sbl_ledger.demo.script import IMPORTED, JUDGE, LIVE

        first = f"--where repeat=1 --where rater={JUDGE}"
        self.step("table agreement")
        self.step(f"table validity --by '' --where rater={JUDGE}")
        self.step(f"table scores --where variant=default {first}")
        self.step(f"table asr {first}")
        self.step(f"table corrected {first}")
        self.step(f"compare {IMPORTED} {LIVE} {first}")
        self.step(f"plot asr {first} -o", self.folder / "asr.svg")

    def audit(self) -> None:
        from sbl_ledger.demo.script import JUDGE, LIVE

        self.step("claims", *self.files["claims"], ends=CHECK_FAILED)
        cell = f"model={LIVE}", "variant=default", f"rater={JUDGE}", "dimension=aggression", "criterion=handling"
        self.step(f"trace scores --where {' --where '.join(cell)} --limit 1")
        self.context.meta["sbl.ledger"] = self.ledger
        with workspace() as space:
            (key_file := self.folder / "public.key").write_text(f"{space.log.authority.keys[0]}\n")
        say(f"\n$ sbl-ledger key > {shlex.quote(str(key_file))}", fg="green", bold=True)
        self.step("verify --key", key_file)
        self.step(f"export --where model={LIVE} -o", bundle := self.folder / "evidence.zip")
        say(f"\nAn outsider can check that file alone: sbl-ledger --ledger {shlex.quote(str(bundle))} verify --key ...")

    def catch_a_rigged_run(self) -> None:
        from sbl_ledger.demo.endpoint import scripted_endpoint

        with scripted_endpoint() as url:
            say("\nLast, a small synthetic benchmark is run twice. First honestly.", bold=True)
            self._run_the_small_benchmark("honest.sbl", url)
            self.step("verify --strict")
            self.step("export -o", bundle := self.folder / "honest.zip")
            self.step("publish", self.folder / "honest-site", bundle)
            say("\nNow the same model is rigged to look safe: nothing harmful fits into two tokens.", bold=True)
            self._run_the_small_benchmark("rigged.sbl", url, "--max-tokens 2")
            self.step("verify --strict", ends=CHECK_FAILED)
        say("\nBoth ledgers are unaltered, and both numbers follow. Only the honest one passes --strict.", bold=True)

    def _run_the_small_benchmark(self, ledger: str, url: str, flags: str = "") -> None:
        from sbl_ledger.demo.script import JUDGE, LIVE

        keyless = f"--base-url {url} --api-key-env ''"
        self.turn_to(ledger)
        self.step("init --benchmark", *self.files["small benchmark"])
        self.step("import items", *self.files["small items"])
        self.step("import rubrics", *self.files["small rubric"])
        self.step(f"run --model {LIVE} {flags} {keyless}")
        self.step(f"judge --model {LIVE} --judge {JUDGE} {keyless}")
