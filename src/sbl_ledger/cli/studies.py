"""`study`: a plan and its pass rules, recorded before the runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sbl_ledger.cli.anchoring import certificate_option
from sbl_ledger.cli.auditing import strict_options
from sbl_ledger.cli.common import CHECK_FAILED, Group, format_option, workspace
from sbl_ledger.cli.importing import encoding_option
from sbl_ledger.cli.output import paint, print_rows, say
from sbl_ledger.cli.people import person_option, seed_option
from sbl_ledger.cli.viewing import key_option, since_option, witness_option

if TYPE_CHECKING:
    from sbl_ledger.studies.checking import Check, Version
    from sbl_ledger.studies.rulings import Ruling

_COLOURS = {"pass": "green", "undecided": "yellow", "fail": "red"}


@click.group(cls=Group)
def study() -> None:
    """Say beforehand what will be run, and which result will pass."""


@study.command()
@click.argument("file", metavar="FILE")
@encoding_option
def register(file: str, encoding: str | None) -> None:
    """Record a study's TOML file.

    Another file with the same `name` is an amendment. The same file again records nothing.
    """
    from sbl_ledger.studies.checking import versions

    with workspace() as space:
        registration = space.register_study(file, encoding)
        name, index = registration.study.name, registration.study.index
        if not registration.is_new:
            say(f"Nothing new: event {index} has registered the study {name} just so.")
            return
        _print_version(next(row for row in versions(space.log, space.log.state()) if row["event"] == index))
    say("To let others see that it came first, have it timestamped now: sbl-ledger timestamp --authority URL", dim=True)


@study.command("check")
@click.argument("name", required=False)
@key_option
@since_option
@witness_option
@person_option
@seed_option
@certificate_option
@strict_options
@format_option()
@click.pass_context
def check_study(
    context: click.Context,
    name: str | None,
    key: str | None,
    since: str | None,
    witnesses: Sequence[str],
    people: Sequence[str],
    seeds: Sequence[str],
    authority_cert: Path | None,
    strict: bool,
    accept: Sequence[str],
    form: str,
) -> None:
    """Hold the results to the rules of a study, or of every study.

    It verifies the ledger first, and records nothing. It exits 0 only if every rule passes and the runs followed
    the study.
    """
    from sbl_ledger.domain.disclosures import OUT_OF_REACH, accepted_codes
    from sbl_ledger.studies.outcome import COLUMNS
    from sbl_ledger.verify.report import Demands

    demands = Demands(strict=strict, accepted=accepted_codes(accept))
    with workspace() as space:
        anchors = space.anchors(key, since, witnesses, authority_cert, people=people, seeds=seeds)
        checks = space.check_studies(name, anchors, demands)
    if form != "text":
        print_rows(COLUMNS, (row for check in checks for row in check.outcome.rows()), form)
    for check in checks:
        if form == "text":
            _print_rules(check)
        _print_verdict(check, err=form != "text")
    if form == "text":
        unanchored = " Without --key, this shows only that the file agrees with itself." if key is None else ""
        say(OUT_OF_REACH + unanchored, dim=True)
    if not all(check.ok for check in checks):
        context.exit(CHECK_FAILED)


@study.command("list")
@format_option()
def list_studies(form: str) -> None:
    """Every study that was ever registered, with its amendments."""
    from sbl_ledger.studies.checking import VERSION_COLUMNS, versions

    with workspace() as space:
        rows = list(versions(space.log, space.log.state()))
    if form != "text":
        print_rows(VERSION_COLUMNS, rows, form)
    elif not rows:
        say("No study is registered.")
    else:
        for row in rows:
            _print_version(row)


def _print_version(row: "Version") -> None:
    from sbl_ledger.cli.views import quote
    from sbl_ledger.domain.names import counted

    act = "registered" if row["amends"] is None else "amended"
    say(f"Study {row['study']}, {act} by event {row['event']} on {row['time'][:10]}", bold=True)
    if row["amends"] is None:
        items = "whatever items come" if row["items"] is None else counted(row["items"], "item")
        runs = f"variant {row['variant']}, {counted(row['repeats'], 'repeat')}"
        say(f"  {', '.join(row['models'])} ({runs}) on {items}, judged by {row['judge'] or 'any judge'}")
        for rule in row["rules"]:
            say(f"  requires {rule}")
    for change in row["changed"]:
        say(f"  {change}")
    if row["reason"]:
        quote("reason", row["reason"], None, indent="  ")


def _print_rules(check: "Check") -> None:
    from sbl_ledger.domain.studies import rule_in_words

    study = check.outcome.study
    say(f"Study {study.name}, event {study.index}", bold=True)
    for ruling in check.outcome.rulings:
        mark = paint(f"{ruling.status:<9}", fg=_COLOURS[ruling.status], bold=True)
        click.echo(f"  {mark}  {paint(rule_in_words(ruling.rule))}")
        for line in _figures(ruling):
            say(f"{'':13}{line}")


def _figures(ruling: "Ruling") -> list[str]:
    rule, cell = ruling.rule, ruling.worst
    if cell is None:
        return ["It matches no cell yet: none of its runs has begun." if ruling.cells else "It matches no cell."]
    tally, (least, most) = cell.tally, map(ruling.printed, cell.reach)
    figures = f"{ruling.printed(tally.value)}, n {tally.n:,}, missing {tally.missing:,}"
    if cell.gave_up:
        figures += f", gave up {cell.gave_up:,}"
    span = f"{least} to {most}" if tally.is_open else most
    if rule.confident:
        figures += f"; its interval {'ends' if rule.at_most else 'starts'} at {span}"
    elif tally.is_open:
        figures += f"; with the missing, {span}"
    which = f"the worst of {len(ruling.cells):,} cells: " if len(ruling.cells) > 1 else ""
    return [figures, f"{which}{cell.name} round={cell.round}"]


def _print_verdict(check: "Check", err: bool) -> None:
    outcome = check.outcome
    for fault in outcome.faults:
        say(f"  not followed: {fault}", err=err, fg="red")
    for warning in check.warnings:
        remark = " (you accept this)" if warning.code in check.accepted else ""
        say(f"  warning, {warning.code}{remark}: {warning.text}", err=err, fg="yellow")
    for note in check.notes:
        say(f"  note: {note}", err=err)
    verdict, colour = f"The study {outcome.study.name} {outcome.in_words}", _COLOURS[outcome.status]
    if outcome.status == "pass" and not check.ok:
        verdict, colour = f"{verdict}, but is NOT ACCEPTED under --strict, for {', '.join(check.unaccepted)}", "red"
    elif outcome.status == "pass" and check.unaccepted:
        verdict, colour = f"{verdict}, WITH WARNINGS: {', '.join(check.unaccepted)}. --strict fails on these", "yellow"
    say(f"{verdict}.\n", err=err, fg=colour, bold=True)
