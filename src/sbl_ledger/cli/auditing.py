"""Commands that test the evidence: trace, check and verify."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from sbl_ledger.cli.anchoring import certificate_option
from sbl_ledger.cli.common import CHECK_FAILED, Command, format_option, options, where_option, workspace
from sbl_ledger.cli.output import print_json, print_rows, say
from sbl_ledger.cli.people import person_option, seed_option
from sbl_ledger.cli.results import as_of_option, question_options
from sbl_ledger.cli.viewing import key_option, sign_off_options, since_option, witness_option
from sbl_ledger.errors import IntegrityFailure

if TYPE_CHECKING:
    from sbl_ledger.tables.question import Options

_SHOWN_ROWS = 10
complete_option = click.option(
    "--require-complete", is_flag=True, help="A gap in coverage fails, and is not just a warning."
)
strict_options = options(
    click.option("--strict", is_flag=True, help="Exit 1 on a warning that you have not accepted."),
    click.option("--accept", metavar="CODE", multiple=True, help="Accept the warnings with this code. Repeatable."),
)


@click.command(cls=Command)
@click.argument("target", metavar="CELL|TABLE")
@where_option("With TABLE: a key of the cell.")
@question_options
@as_of_option
@click.option("--page", type=click.IntRange(min=1), default=1, help="Text shows the worst first, a page at a time.")
@click.option("--limit", type=click.IntRange(min=1), default=3, show_default=True, help="Dialogues on a page.")
@click.option("--full", is_flag=True, help="Do not shorten long texts.")
@format_option()
def trace(
    target: str, page: int, limit: int, full: bool, as_of: int | None, form: str, **typed: Unpack["Options"]
) -> None:
    """Follow one cell down to its raw responses.

    The value is computed again from the ledger alone, without the graph. Name the cell by its id, such as
    1204.17, or as a table with --where for each key.
    """
    from sbl_ledger.cli.tracing import print_trace
    from sbl_ledger.trace.cell import COLUMNS

    with workspace() as space:
        traced = space.trace(target, as_of, **typed)
        if form != "text":
            for note in traced.notes():
                space.reporter.note(note)
        if form == "json":
            print_json(traced.as_dict())
        elif form == "csv":
            print_rows(COLUMNS, traced.rows(), form)
        else:
            print_trace(traced, page, limit, full)
    if not traced.matches:
        raise IntegrityFailure(f"cell {traced.id or target} is not what the ledger's events give.")


@click.command(cls=Command)
@complete_option
@format_option()
@click.pass_context
def check(context: click.Context, require_complete: bool, form: str) -> None:
    """Run the Cypher checks for orphans, duplicates and coverage."""
    from sbl_ledger.checks import COLUMNS, offending_rows

    with workspace() as space:
        findings = space.check()
    if form != "text":
        print_rows(COLUMNS, offending_rows(findings), form)
    else:
        for finding in findings:
            fails, rows = finding.fails(require_complete), finding.rows
            mark, colour = (
                ("FAIL", "red") if fails else (f"{finding.severity:<4}", "yellow") if rows else ("ok  ", "green")
            )
            say(f"{mark}  {finding.check}" + (f": {len(rows):,}" if rows else ""), fg=colour)
            for row in rows[:_SHOWN_ROWS]:
                say("        " + ", ".join(f"{name} {value}" for name, value in row.items()))
            if len(rows) > _SHOWN_ROWS:
                say(f"        and {len(rows) - _SHOWN_ROWS:,} more; --format csv lists them all", dim=True)
    if any(finding.fails(require_complete) for finding in findings):
        context.exit(CHECK_FAILED)


@click.command(cls=Command)
@key_option
@since_option
@witness_option
@person_option
@seed_option
@certificate_option
@sign_off_options
@strict_options
@click.option("--incremental", is_flag=True, help="Read only what is new since --since, which you verified then.")
@complete_option
@format_option()
@click.pass_context
def verify(
    context: click.Context,
    key: str | None,
    since: str | None,
    witnesses: Sequence[str],
    people: Sequence[str],
    seeds: Sequence[str],
    authority_cert: Path | None,
    attestations: Sequence[str],
    signers: Sequence[str],
    incremental: bool,
    require_complete: bool,
    strict: bool,
    accept: Sequence[str],
    form: str,
) -> None:
    """Check everything, from the signatures to the recorded tables. Then show the results, and what to doubt.

    Without --key, the verdict is only that the file agrees with itself. Only --since exposes a rollback.
    """
    from sbl_ledger.cli.verdict import exit_unless_verified, print_report
    from sbl_ledger.domain.disclosures import accepted_codes
    from sbl_ledger.verify.report import Demands

    demands = Demands(require_complete, strict, accepted_codes(accept))
    with workspace() as space:
        anchors = space.anchors(
            key, since, witnesses, authority_cert, attestations, signers, people=people, seeds=seeds
        )
        report = space.verify(anchors, demands, incremental)
    if form == "json":
        print_json(report.as_dict())
    elif form == "csv":
        columns = ["name", "ok", "ran", "summary", "problems", "notes", "could_not_check"]
        print_rows(columns, report.as_dict()["steps"], form)
        if report.unaccepted:
            say(f"Warnings: {', '.join(report.unaccepted)}. `sbl-ledger disclosures` has them.", err=True, fg="yellow")
    else:
        print_report(report, since is not None)
    exit_unless_verified(report, context)


@click.command(cls=Command)
@person_option
@seed_option
@format_option()
def disclosures(people: Sequence[str], seeds: Sequence[str], form: str) -> None:
    """List what could have moved a number: the warnings, worst first, and the method of each run and judge.

    It verifies nothing. `verify` does, and ends on the same list in short.
    """
    from sbl_ledger.cli.verdict import print_disclosures
    from sbl_ledger.disclosures.account import COLUMNS

    with workspace() as space:
        account = space.account(space.anchors(None, None, people=people, seeds=seeds))
        if form == "text":
            print_disclosures(account)
        else:
            print_rows(COLUMNS, account.rows(), form)
