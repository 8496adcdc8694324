"""The `sbl-ledger` command."""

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


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="sbl-ledger", prog_name="sbl-ledger")
def cli() -> None:
    """A signed, append-only audit ledger for LLM safety evaluations.

    Start with `sbl-ledger demo`. Exit status: 0 done, 1 a check failed, 2 bad input and nothing written,
    3 work recorded but incomplete.
    """


for command in (
    demo.demo,
    upkeep.init,
    status.status,
    importing.import_,
    items.item,
    curating.review,
    curating.audit,
    curating.release,
    curating.taxonomy,
    studies.study,
    live.run,
    live.judge,
    proxying.proxy,
    people.person,
    samples.sample,
    rating.adjudicate,
    rating.correct,
    results.table,
    results.compare,
    results.plot,
    auditing.trace,
    claims.claims,
    claims.diff,
    reading.show,
    reading.log,
    reading.query,
    auditing.check,
    auditing.verify,
    auditing.disclosures,
    viewing.serve,
    viewing.report,
    verifier.verifier,
    evidence.export,
    publishing.publish,
    vouching.attest,
    evidence.erase,
    upkeep.key,
    upkeep.checkpoint,
    anchoring.timestamp,
    vouching.witness,
    anchoring.proof,
    anchoring.countersign,
    upkeep.retract,
    upkeep.graph,
    upkeep.copy,
    upkeep.restore,
    completion.completion,
):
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
    cli(prog_name="sbl-ledger")
