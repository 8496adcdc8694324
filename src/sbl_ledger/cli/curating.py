"""Commands about the data set: `review`, `audit`, `release` and `taxonomy`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sbl_ledger.cli.common import Command, Group, format_option, options, workspace
from sbl_ledger.cli.output import print_rows, say
from sbl_ledger.cli.people import key_file_option, private_key, say_signed
from sbl_ledger.errors import BadInput

if TYPE_CHECKING:
    from sbl_ledger.domain.events import Quality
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
    key_file_option,
)


def _one_verdict(approve: bool, failed: Sequence[str]) -> None:
    if approve == bool(failed):
        raise BadInput("give either --approve, or --reject with a criterion.")


@click.command(cls=Command)
@click.argument("keys", metavar="ITEM...", nargs=-1, required=True)
@verdict_options
def review(
    keys: Sequence[str], approve: bool, failed: Sequence["Quality"], comment: str | None, key_file: Path | None
) -> None:
    """Give a peer review of items that someone else wrote."""
    from sbl_ledger.people import curating

    _one_verdict(approve, failed)
    signer = private_key(key_file)
    with workspace() as space:
        space.writer.record(lambda batch: [curating.review(batch, key, failed, comment, signer) for key in keys])
        say_signed(space, signer)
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
    from sbl_ledger.people.curating import open_audit

    with workspace() as space:
        index = space.writer.record(
            lambda batch: open_audit(batch, day.date().isoformat() if day else None, percent, seed)
        )
        _say_audit(_audit_row(space.log.state(), index))


@audit.command()
@click.argument("keys", metavar="ITEM...", nargs=-1, required=True)
@verdict_options
def verdict(
    keys: Sequence[str], approve: bool, failed: Sequence["Quality"], comment: str | None, key_file: Path | None
) -> None:
    """Give a verdict on drawn items. The last one closes the audit."""
    from sbl_ledger.people.curating import audit_item

    _one_verdict(approve, failed)
    signer = private_key(key_file)
    with workspace() as space:
        audits = space.writer.record(lambda batch: {audit_item(batch, key, failed, comment, signer) for key in keys})
        for index in audits:
            _say_audit(_audit_row(space.log.state(), index))
        say_signed(space, signer)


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
    from sbl_ledger.people import curating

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
    from sbl_ledger.people.curating import CHANGE_COLUMNS, changes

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
    from sbl_ledger.people.curating import extend_taxonomy

    with workspace() as space:
        space.writer.record(lambda batch: extend_taxonomy(batch, facet, value, aliases))
    say(f"Items may now have the {facet} {value}.")
