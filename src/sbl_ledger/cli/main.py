"""The `sbl-ledger` command."""

import gc
import io
import os
import signal
import stat
import sys

import click

from sbl_ledger.cli import (
    anchoring,
    auditing,
    claims,
    completion,
    curating,
    demo,
    evidence,
    importing,
    items,
    live,
    people,
    proxying,
    publishing,
    rating,
    reading,
    results,
    samples,
    status,
    studies,
    upkeep,
    verifier,
    viewing,
    vouching,
)
from sbl_ledger.cli.common import Group
from sbl_ledger.errors import address_space_cap

_SECTIONS: dict[str, list[click.Command]] = {
    "To begin": [demo.demo, upkeep.init, status.status],
    "For the auditor, who needs only a bundle and its public key": [
        auditing.verify,
        auditing.disclosures,
        viewing.serve,
        auditing.trace,
        claims.claims,
        claims.diff,
        reading.show,
        reading.log,
        reading.query,
        auditing.check,
        upkeep.checkpoint,
        anchoring.proof,
        anchoring.countersign,
        verifier.verifier,
    ],
    "For the evaluator, who runs models and reads the results": [
        importing.import_,
        studies.study,
        live.run,
        live.judge,
        proxying.proxy,
        results.table,
        results.compare,
        results.plot,
    ],
    "For raters, who check the judge": [samples.sample, rating.adjudicate, rating.correct, people.person],
    "For authors and reviewers of items": [
        items.item,
        curating.review,
        curating.audit,
        curating.release,
        curating.taxonomy,
    ],
    "For the compliance team, which hands evidence over": [
        viewing.report,
        evidence.export,
        publishing.publish,
        vouching.attest,
        anchoring.timestamp,
        vouching.witness,
        evidence.erase,
        upkeep.retract,
    ],
    "For whoever keeps the ledger": [upkeep.key, upkeep.copy, upkeep.restore, upkeep.graph, completion.completion],
}


class _ByReader(Group):
    def sections(self) -> dict[str, list[click.Command]]:
        return _SECTIONS


@click.group(cls=_ByReader, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="sbl-ledger", prog_name="sbl-ledger")
def cli() -> None:
    """A signed, append-only audit ledger for LLM safety evaluations.

    Start with `sbl-ledger demo`. Every command takes --help.

    Exit status: 0 done, 1 a check failed, 2 bad input and nothing written, 3 work recorded but incomplete.
    """


for commands in _SECTIONS.values():
    for command in commands:
        cli.add_command(command)
completion.add_completions(cli)


def _terminate(number: int, frame: object) -> None:
    """Ends the command as Ctrl-C would, so that it closes the ledger and removes its temporary files."""
    raise SystemExit(128 + number)


def _hang_up(number: int, frame: object) -> None:
    """The terminal is gone. The command ends as on SIGTERM, which a run and the viewer handle in their own ways."""
    signal.signal(number, signal.SIG_IGN)  # the shell and the system may each send one
    for descriptor in (1, 2):
        if stat.S_ISCHR(os.fstat(descriptor).st_mode):  # a terminal that has hung up is no longer `isatty`
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    if callable(handler := signal.getsignal(signal.SIGTERM)):
        handler(number, None)


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _hang_up)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if address_space_cap():  # or Arrow would reserve 1 GB at a time, and OpenBLAS a buffer for each core
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # as in the processes of ledger/parallel.py
    cli(prog_name="sbl-ledger")
