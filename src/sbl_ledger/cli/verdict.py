"""A verification as text for people: its steps, and then one screen with the results, the doubts and the verdict."""

from collections.abc import Collection, Sequence

import click

from sbl_ledger.cli.common import CHECK_FAILED
from sbl_ledger.cli.output import paint, paragraph, say
from sbl_ledger.cli.vouchers import print_person, print_sign_off, print_witness
from sbl_ledger.disclosures import Account
from sbl_ledger.disclosures.inquiry import grouped
from sbl_ledger.disclosures.overview import overview
from sbl_ledger.domain.disclosures import CODES, OUT_OF_REACH, Disclosure
from sbl_ledger.domain.names import counted
from sbl_ledger.errors import explained
from sbl_ledger.formats import text
from sbl_ledger.verify.report import Report

_OF_ONE_CODE = 3
"""The screen has so many warnings of one code. `disclosures` has all."""
_PEOPLE = 30


def exit_unless_verified(report: Report, context: click.Context) -> None:
    """An obstacle ends the command as any error does, with its remedy. A fault that was found before it weighs more."""
    if report.obstacle and not report.has_problems:
        raise explained(report.obstacle)
    if report.obstacle:
        say(f"The rest could not be checked: {explained(report.obstacle).message}", err=True)
    if not report.ok:
        context.exit(CHECK_FAILED)


def print_report(report: Report, has_since: bool) -> None:
    _print_steps(report)
    if report.account:
        _print_results(report.account)
        _print_makers(report.account)
        _print_people(report.account)
        _print_warnings(report.account, report.demands.accepted, _OF_ONE_CODE)
        _print_vouchers(report)
        _print_limits(report, report.account, has_since)
    say()
    _print_verdict(report)


def print_disclosures(account: Account) -> None:
    _print_warnings(account, (), None)
    for code, facts in grouped(account.disclosures, lambda each: each.code).items():
        if CODES[code].level == "fact":
            _heading(f"{code}: {CODES[code].title}")
            for fact in facts:
                _print_with_command(fact, "  ")


def _print_steps(report: Report) -> None:
    for number, step in enumerate(report.steps.values(), start=int("bundle" not in report.steps)):
        mark, colour = ("ok  ", "green") if step.ok else ("FAIL", "red") if step.ran else ("--  ", None)
        words = step.summary if step.ok else ""
        if not step.ran:
            words = "could not be checked" if step.could_not_check else "not run, because an earlier step failed"
        click.echo(f"{number}. {step.name:<11}{paint(mark, fg=colour, bold=True)}  {paint(words)}".rstrip())
        for problem in step.problems:
            say(f"     {problem}", fg="red")
        for note in step.notes:
            say(f"     note: {note}", fg="yellow")


def _print_results(account: Account) -> None:
    if not account.results:
        _heading("RESULTS")
        say("  None yet: no run has any items.")
        return
    _heading(f"RESULTS: {account.results[0].definition.title.lower()}, computed again just now")
    rows = []
    for result in account.results:
        cell, bounds = result.cell, result.bounds
        rows.append(
            {
                "run": account.state.runs[result.run].title,
                "labels by": result.rater or ("people" if result.is_labelled else "nobody"),
                **{f"{key} ": value for key, value in result.keys.items()},  # a facet may have any name
                "result": result.printed(cell.value),
                "95% interval": result.table.printed_interval(result.position),
                "n": f"{cell.n:,}",
                "missing": f"{cell.missing:,}",
                "gave up": f"{cell.gave_up:,}" if cell.gave_up else "",
                "with the missing": " to ".join(map(result.printed, bounds)) if bounds and cell.missing else "",
                "corrected": result.corrected.in_words() if result.corrected else "",
                "warnings": ", ".join(account.codes_of(result)),
            }
        )
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    numbers = ("result", "95% interval", "n", "missing", "gave up", "with the missing", "corrected")
    cells = [list(map(str.strip, columns)), *([row[column] for column in columns] for row in rows)]
    head, *lines = text.aligned(cells, [column in numbers for column in columns])
    say(f"  {head}", dim=True)
    for line, row in zip(lines, rows, strict=True):
        say(f"  {line}", fg="yellow" if row["warnings"] else None)
    for caution in account.cautions():
        paragraph(caution, "  ", fg="yellow")


def _print_makers(account: Account) -> None:
    _heading("WHO AND WHAT MADE THEM")
    for words in overview(account):
        paragraph(words, "  ")
    say("  In full, with the way to each rubric and system prompt: sbl-ledger disclosures", dim=True)


def _print_people(account: Account) -> None:
    if account.people:
        _heading("WHO LABELLED AND REVIEWED")
    for person in account.people[:_PEOPLE]:
        print_person(person)
    if len(account.people) > _PEOPLE:
        say(f"  And {len(account.people) - _PEOPLE:,} more: sbl-ledger person list")


def _print_warnings(account: Account, accepted: Collection[str], most: int | None) -> None:
    _heading("WARNINGS, worst first" if account.warnings else "WARNINGS")
    if not account.warnings:
        say("  None.")
    for code, warnings in grouped(account.warnings, lambda each: each.code).items():
        remark = " (you accept this)" if code in accepted else ""
        say(f"  {code}: {CODES[code].title}{remark}", fg="yellow", bold=code not in accepted)
        for warning in warnings[:most]:
            _print_with_command(warning, "    ")
        if most and len(warnings) > most:
            say(f"    And {len(warnings) - most:,} more: sbl-ledger disclosures")


def _print_with_command(disclosure: Disclosure, indent: str) -> None:
    paragraph(disclosure.text, indent)
    say(f"{indent}  sbl-ledger {disclosure.command}", dim=True)


def _print_vouchers(report: Report) -> None:
    if report.witnessed or report.attestations:
        _heading("WHO VOUCHES FOR THEM")
    for witnessed in report.witnessed:
        print_witness(witnessed)
    for attestation in report.attestations:
        print_sign_off(attestation.sign_off)


def _print_limits(report: Report, account: Account, has_since: bool) -> None:
    _heading("WHAT THIS CANNOT TELL")
    paragraph(OUT_OF_REACH, "  ")
    for each in account.disclosures:
        if each.code == "unwitnessed":
            paragraph(each.text, "  ")
    if report.start:
        paragraph(
            f"Not read again: the first {report.start:,} events, their texts, their part of the graph, their tables, "
            "and the database's own structure. A change to those shows only in a full `verify`. The results and the "
            "warnings above rest on them too.",
            "  ",
            fg="yellow",
        )
    if any(note.startswith(("not checked", "LEFT OUT")) for step in report.steps.values() for note in step.notes):
        paragraph("The notes above say what is left out, or could not be checked.", "  ", fg="yellow")
    if not has_since:
        paragraph("To expose a later rollback, keep `sbl-ledger checkpoint` and pass it as --since next time.", "  ")


def _print_verdict(report: Report) -> None:
    if report.obstacle and not report.has_problems:
        words = "COULD NOT CHECK. No fault was found so far, but nothing is verified until every step has run."
        say(words, fg="yellow", bold=True)
        return
    if not report.is_sound or report.account is None:
        say("NOT VERIFIED. Do not rely on these numbers until the faults above are explained.", fg="red", bold=True)
        return

    what = f"{counted(report.size, 'event')}, root {report.root}"
    if report.start:
        what = f"the {counted(report.size - report.start, 'event')} after your checkpoint, of {what}"
    standing, unaccepted = report.account.codes(), report.unaccepted
    doubts = f", WITH {counted(len(unaccepted), 'warning').upper()}" if unaccepted else ""
    if not report.ok:
        say(f"NOT ACCEPTED under --strict, for {', '.join(unaccepted)}: {what}", fg="red", bold=True)
    elif report.anchored:
        say(f"Verified, and anchored to your key{doubts}: {what}", fg="yellow" if doubts else "green", bold=True)
    else:
        say(f"Self-consistent, not anchored{doubts}: {what}", fg="yellow", bold=True)
    if report.anchored:
        paragraph(
            "Nothing recorded was changed since that key's holder signed it, and the results follow from the record."
        )
    else:
        paragraph("Whoever holds the file could have made another. Pass --key with a key that you got from its owner.")
    paragraph(_on_warnings(standing, unaccepted, report.demands.strict))
    for witnessed in report.witnessed:
        if witnessed.not_covered:
            runs = counted(len(witnessed.not_covered), "run")
            paragraph(f"The witness {witnessed.key.name} does not cover the results of {runs}.", fg="yellow", bold=True)
    for outcome in report.account.outcomes:
        if outcome.status != "pass":
            paragraph(f"The study {outcome.study.name} {outcome.in_words}.", fg="yellow", bold=True)


def _on_warnings(standing: Sequence[str], unaccepted: Sequence[str], is_strict: bool) -> str:
    if not standing:
        return "No warning stands. Whether the benchmark, the rubric and the judge are good ones is for you to weigh."
    if not unaccepted:
        return f"You accept these warnings, which could have moved the results: {', '.join(standing)}."
    if is_strict:
        return "Have the owner explain each warning. To pass one that you have weighed, add --accept CODE."
    return (
        f"That does not make them fair: weigh {', '.join(unaccepted)} before you rely on them. --strict fails on these."
    )


def _heading(words: str) -> None:
    say()
    say(words, bold=True)
