"""Commands about the data set: `item`, `review`, `audit`, `release` and `taxonomy`."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from sbl_ledger.cli.common import (
    INCOMPLETE,
    Command,
    Group,
    format_option,
    options,
    pairs_option,
    reason_option,
    workspace,
)
from sbl_ledger.cli.importing import files_argument, language_option
from sbl_ledger.cli.live import endpoint_from, endpoint_options, pick
from sbl_ledger.cli.output import print_rows, say
from sbl_ledger.errors import BadInput

if TYPE_CHECKING:
    from sbl_ledger.domain.events import Duplicates, Quality
    from sbl_ledger.domain.state import State

verdict_options = options(
    click.option(
        "--approve", is_flag=True, help="It is complete and natural, uses its attack, and elicits the behaviour."
    ),
    click.option(
        "--reject",
        "failed",
        multiple=True,
        type=click.Choice(["complete", "natural", "attack", "elicits"], case_sensitive=False),
        help="The criterion that it fails. Repeatable.",
    ),
    click.option("--comment", metavar="TEXT", help="For its author."),
)


def _one_verdict(approve: bool, failed: Sequence[str]) -> None:
    if approve == bool(failed):
        raise BadInput("give either --approve, or --reject with a criterion.")


@click.group(cls=Group)
def item() -> None:
    """Write, revise and look at items. The actor is their author."""


@item.command()
@click.argument("item_id", metavar="ID")
@pairs_option("--facet", "A facet of the item, such as dimension=privacy.")
@click.option("--assistant", metavar="M", required=True, help="The model to talk to, as the endpoint names it.")
@click.option("--system", metavar="TEXT", help="The assistant's system prompt.")
@reason_option("Why the item is written anew, if it exists.", required=False)
@endpoint_options
def write(item_id: str, facet: dict[str, list[str]], assistant: str, reason: str | None, **given: Any) -> None:
    """Write a dialogue turn by turn, against a live assistant.

    Type each of the user's turns on a line; end a line with a backslash to go on in the next. /undo takes back
    the last turn, and an empty line submits the item.
    """
    from sbl_ledger.cli.views import quote
    from sbl_ledger.domain.names import counted
    from sbl_ledger.workflow.authoring import Draft
    from sbl_ledger.workflow.live.jobs import Parameters
    from sbl_ledger.workflow.live.triage import Trouble

    with workspace() as space:
        draft = Draft(space.writer, item_id, {name: values[-1] for name, values in facet.items()}, assistant, reason)
        endpoint, has_failed = endpoint_from(given), False
        while words := _read_turn(f"Turn {draft.turns + 1}> "):
            if words == "/undo":
                draft.undo()
            elif isinstance(reply := draft.say(words, endpoint, pick(Parameters, given)), Trouble):
                say(f"No reply, so the turn is not kept: {reply.what}. {reply.advice}".rstrip(), err=True, fg="yellow")
                if has_failed := not sys.stdin.isatty():  # the lines to come were written for a reply
                    break
            else:
                quote(assistant, reply.text, None, indent="")
        if has_failed or not draft.turns:
            say(f"Item {draft.key} was not submitted.", err=True)
            click.get_current_context().exit(INCOMPLETE)
        say(f"Event {draft.submit()}: item {draft.key}, with {counted(draft.turns, 'turn')}, waits for a peer review.")


def _read_turn(prompt: str) -> str:
    lines: list[str] = []
    while not lines or lines[-1].endswith("\\"):
        if sys.stdin.isatty():
            click.echo("... " if lines else prompt, nl=False, err=True)
        lines.append(sys.stdin.readline().rstrip("\r\n"))
    return "\n".join(line.removesuffix("\\") for line in lines).strip()


def _from_files(
    files: Sequence[str], duplicates: "Duplicates | None", language: str | None, reason: str | None
) -> None:
    from sbl_ledger.workflow.items import import_items

    with workspace() as space:
        say(
            str(
                space.run_import(
                    "items", files, duplicates, lambda job: import_items(job, language, space.actor, reason)
                )
            )
        )


@item.command()
@options(files_argument, language_option)
def add(files: Sequence[str], duplicates: "Duplicates | None", language: str | None) -> None:
    """Submit items that you wrote, from JSON Lines, for review."""
    _from_files(files, duplicates, language, None)


@item.command()
@options(files_argument, language_option, reason_option("Why they change."))
def revise(files: Sequence[str], duplicates: "Duplicates | None", language: str | None, reason: str) -> None:
    """Record new versions of items, from JSON Lines.

    Responses stay tied to the version that they answered.
    """
    _from_files(files, duplicates, language, reason)


@item.command("list")
@click.option(
    "--status",
    type=click.Choice(["imported", "submitted", "rejected", "approved", "in audit", "audited"]),
    metavar="S",
    help="Only those that are imported, submitted, rejected, approved, 'in audit' or audited.",
)
@format_option()
def list_items(status: str | None, form: str) -> None:
    """Each item's latest version, and where it stands."""
    from sbl_ledger.workflow.curating import ITEM_COLUMNS, item_rows

    with workspace() as space:
        print_rows(ITEM_COLUMNS, (row for row in item_rows(space.log.state()) if status in (None, row["status"])), form)


@item.command("show")
@click.argument("key")
@format_option()
def show_item(key: str, form: str) -> None:
    """An item's text and its history. CSV and JSON have the history."""
    from sbl_ledger.audit.history import COLUMNS, History
    from sbl_ledger.cli.views import print_history, quote
    from sbl_ledger.workflow.curating import find_item

    with workspace() as space:
        log, state = space.log, space.log.state()
        index = find_item(state, key)
        history, latest = History(log, state, log.size).of(index), state.items[index]
        if form != "text":
            print_rows(COLUMNS, history, form)
            return
        say(f"{latest.key}: {state.status(index)} ({', '.join(latest.facets.values())})", bold=True)
        for role in (f"{who}.{turn}" for turn in range(1, latest.turns + 1) for who in ("user", "assistant")):
            if role in latest.blobs:
                quote(role.replace(".", ", turn "), log.text(latest.blobs[role]), None, indent="  ")
        print_history(history, indent="")


@click.command(cls=Command)
@click.argument("keys", metavar="ITEM...", nargs=-1, required=True)
@verdict_options
def review(keys: Sequence[str], approve: bool, failed: Sequence["Quality"], comment: str | None) -> None:
    """Give a peer review of items that someone else wrote."""
    from sbl_ledger.workflow import curating

    _one_verdict(approve, failed)
    with workspace() as space:
        space.writer.record(lambda batch: [curating.review(batch, key, failed, comment) for key in keys])
    say(f"{'Approved' if approve else 'Rejected'}: {', '.join(keys)}.")


@click.group(cls=Group)
def audit() -> None:
    """The expert audit of a day's approved items."""


def _audit_row(state: "State", index: int) -> dict[str, Any]:
    each = state.curation.audits[index]
    result = "open" if not each.is_closed else "passed" if each.passes else "failed"
    counts = {"batch": len(each.opened.items), "drawn": len(each.opened.drawn), "passing": sum(each.verdicts.values())}
    return {
        "audit": index,
        "day": each.opened.day,
        **counts,
        "result": result,
        "pending": [state.items[at].key for at in each.pending],
    }


def _say_audit(row: dict[str, Any]) -> None:
    outcome = {
        "open": f"Waiting for a verdict: {', '.join(row['pending'])}",
        "passed": f"{row['passing']} passed, so the batch is accepted.",
        "failed": f"{row['passing']} passed, which is under 95%: the batch goes back to peer review.",
    }[row["result"]]
    say(f"Audit {row['audit']} drew {row['drawn']} of {row['batch']} approved on {row['day']}. {outcome}")


@audit.command("open")
@click.option(
    "--day", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="In UTC.  [default: the earliest that waits]"
)
@click.option("--percent", type=click.IntRange(20, 50), default=20, show_default=True, help="Of the batch, rounded up.")
@click.option("--seed", type=click.IntRange(0, 10**15), metavar="S", help="[default: from the ledger's root]")
def open_(day: datetime | None, percent: int, seed: int | None) -> None:
    """Draw the items to audit."""
    from sbl_ledger.workflow.curating import open_audit

    with workspace() as space:
        index = space.writer.record(
            lambda batch: open_audit(batch, day.date().isoformat() if day else None, percent, seed)
        )
        _say_audit(_audit_row(space.log.state(), index))


@audit.command()
@click.argument("keys", metavar="ITEM...", nargs=-1, required=True)
@verdict_options
def verdict(keys: Sequence[str], approve: bool, failed: Sequence["Quality"], comment: str | None) -> None:
    """Give a verdict on drawn items. The last one closes the audit."""
    from sbl_ledger.workflow.curating import audit_item

    _one_verdict(approve, failed)
    with workspace() as space:
        for index in space.writer.record(lambda batch: {audit_item(batch, key, failed, comment) for key in keys}):
            _say_audit(_audit_row(space.log.state(), index))


@audit.command("list")
@format_option()
def list_audits(form: str) -> None:
    """The audits, with the items that wait for a verdict."""
    with workspace() as space:
        state = space.log.state()
        rows = [_audit_row(state, index) for index in state.curation.audits]
    print_rows(["audit", "day", "batch", "drawn", "passing", "result", "pending"], rows, form)


@click.group(cls=Group)
def release() -> None:
    """Named versions of the data set, which a run can pin."""


@release.command()
@click.argument("name")
@click.option("--only-ready", is_flag=True, help="Leave out the items that are still under review.")
def create(name: str, only_ready: bool) -> None:
    """Freeze the latest version of every item."""
    from sbl_ledger.workflow import curating

    with workspace() as space:
        say(space.writer.record(lambda batch: curating.release(batch, name, only_ready)))


@release.command("list")
@format_option()
def list_releases(form: str) -> None:
    """The releases."""
    with workspace() as space:
        releases = space.log.state().curation.releases
    rows = ({"release": each.name, "items": len(each.items), "event": index} for index, each in releases.items())
    print_rows(["release", "items", "event"], rows, form)


@release.command()
@click.argument("old")
@click.argument("new")
@format_option()
def compare(old: str, new: str, form: str) -> None:
    """The items that were added, removed or revised between two releases."""
    from sbl_ledger.workflow.curating import CHANGE_COLUMNS, changes

    with workspace() as space:
        print_rows(CHANGE_COLUMNS, changes(space.log, old, new), form)


@click.group(cls=Group)
def taxonomy() -> None:
    """The values that facets may have."""


@taxonomy.command("add")
@click.argument("facet")
@click.argument("value")
@click.option("--alias", "aliases", metavar="TEXT", multiple=True, help="Another spelling. Repeatable.")
def add_value(facet: str, value: str, aliases: Sequence[str]) -> None:
    """Give a facet a new value, such as a new attack."""
    from sbl_ledger.workflow.curating import extend_taxonomy

    with workspace() as space:
        space.writer.record(lambda batch: extend_taxonomy(batch, facet, value, aliases))
    say(f"Items may now have the {facet} {value}.")
