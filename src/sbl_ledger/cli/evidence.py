"""Commands that hand evidence over, and that take a text out of it."""

from collections.abc import Sequence
from pathlib import Path

import click

from sbl_ledger.cli.common import INCOMPLETE, Command, format_option, reason_option, where_option, workspace
from sbl_ledger.cli.output import print_rows, say
from sbl_ledger.cli.viewing import examples_option, organisation_option
from sbl_ledger.errors import BadInput

_EVENTS_NAMED = 10
_SHORTEST_PHRASE = 2
_COLUMNS = ["event", "role", "scope", "about"]


@click.command(cls=Command)
@click.option("-o", "--output", required=True, metavar="FILE.zip", type=click.Path(path_type=Path))
@where_option("Only the runs with this model, family, size, variant or repeat.")
@click.option("--withhold-text", is_flag=True, help="Ship hashes in place of all texts.")
@organisation_option
@examples_option
def export(
    output: Path, where: dict[str, list[str]], withhold_text: bool, organisation: str | None, examples: int
) -> None:
    """Write an evidence bundle: one file that a stranger can check with your public key.

    It proves that it holds every event of its runs, and it names the runs that it leaves out. Every reading
    command takes it as --ledger.
    """
    from sbl_ledger.domain.names import counted
    from sbl_ledger.web import report

    with workspace() as space:
        index, seal = report.export(space, output, where, withhold_text, report.Choices.given(organisation, examples))
        runs = space.log.state(index).runs
    held = f"{counted(len(runs) - len(seal.left_out), 'run')} and {counted(len(seal.tables), 'table')}"
    say(f"Wrote {output}, with {held}{', and no texts' if seal.withheld else ''}. Event {index} records the export.")
    if seal.left_out:
        say(f"It names the runs that it leaves out: {', '.join(runs[run].title for run in seal.left_out)}.")


@click.command(cls=Command)
@click.argument("events", metavar="[EVENT...]", type=click.IntRange(min=0), nargs=-1)
@click.option("--role", "roles", metavar="ROLE", multiple=True, help="Only this text of the event, such as user.2.")
@click.option("--containing", metavar="TEXT", help="In place of events: every text that holds exactly this.")
@click.option("--ignore-case", is_flag=True, help="Also take it where it stands in another letter case.")
@reason_option("Why. It is recorded, so do not quote the text.", required=False)
@click.option("--everywhere", is_flag=True, help="Go ahead though the text also stands in other dialogues.")
@click.option("--dry-run", is_flag=True, help="List the texts that would go, and erase nothing.")
@format_option()
@click.pass_context
def erase(
    context: click.Context,
    events: Sequence[int],
    roles: Sequence[str],
    containing: str | None,
    ignore_case: bool,
    reason: str | None,
    everywhere: bool,
    dry_run: bool,
    form: str,
) -> None:
    """Remove a text for good, with every copy of it that the ledger holds.

    Events, scores and denominators stay, and `verify` reports the erasure. Backups, bundles and the files
    that you imported are not touched.
    """
    from sbl_ledger.domain.names import counted
    from sbl_ledger.forewarning.acts import of_erasure
    from sbl_ledger.upkeep import copies, erasing

    if bool(events) == (containing is not None) or (roles and not events):
        raise BadInput("give either events, or --containing.", "`trace` and `show` give an event's number.")
    if containing is not None and len(containing.strip()) < _SHORTEST_PHRASE:
        raise BadInput(f"--containing needs {_SHORTEST_PHRASE} characters or more.")
    if not (reason or dry_run):
        raise BadInput("an erasure needs --reason.", "--dry-run shows what it would take.")
    target = copies.Target(events, roles, containing, ignore_case)
    with workspace() as space:
        erasure = None if dry_run else erasing.erase(space.writer, target, reason or "", everywhere)
        found = erasure.copies if erasure else copies.find(space.log, target, space.reporter)
        for notice in of_erasure(space.log, [(use.event, use.role) for use in found.uses if dry_run]):
            space.reporter.note(str(notice))
        name = space.log.store.name
    if (dry_run and found.uses) or form != "text":
        print_rows(_COLUMNS, ({column: getattr(use, column) for column in _COLUMNS} for use in found.uses), form)
    what = f"{counted(len(found.blobs), 'text')} of {counted(len({use.event for use in found.uses}), 'event')}"
    if erasure is None:
        say(f"This would erase {what} in {name}.", err=True)
    elif erasure.events:
        say(f"Erased {what}. Recorded in event {', '.join(map(str, erasure.events))}.", err=form != "text")
    else:
        say(f"There is nothing new to erase in {name}.", err=form != "text")
    for left, why in (
        ([use.event for use in found.echoes], "A passage of it stands in a turn that is not erased"),
        ([use.event for use in found.short_copies], "It also stands in other dialogues, where --containing takes it"),
        ([use.event for use in found.other_case], "It also stands in another letter case, which --ignore-case takes"),
        (found.in_names, "The phrase also stands in a name or a number, which cannot be erased"),
    ):
        if places := list(dict.fromkeys(left)):
            more = f" and {len(places) - _EVENTS_NAMED:,} more" if len(places) > _EVENTS_NAMED else ""
            say(f"{why}: see event {', '.join(map(str, places[:_EVENTS_NAMED]))}{more}.", err=True, fg="yellow")
    if erasure and not erasure.is_scrubbed:
        say("Another program keeps the old bytes on the disk. End it, and give this command again.", err=True, fg="red")
        context.exit(INCOMPLETE)
