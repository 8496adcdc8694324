"""Commands about the ledger itself: making it, its key, its checkpoint and its graph."""

import click

from sbl_ledger.cli.common import Command, Group, reason_option, workspace
from sbl_ledger.cli.output import say


@click.command(cls=Command)
@click.option(
    "--benchmark",
    metavar="NAME|FILE",
    default="safedialbench",
    show_default=True,
    help="safedialbench, mt-bench, xstest, or your own TOML file.",
)
def init(benchmark: str) -> None:
    """Make a ledger and its signing key."""
    with workspace() as space:
        key_file = space.create(benchmark)
        say(f"Made {space.path} for {space.log.benchmark.name}.")
        say(f"Public key:  {space.log.authority.keys[0]}")
        say(f"Private key: {key_file}")
        say("Give auditors the public key. Back up the private one: without it the ledger is read-only.", err=True)


@click.command(cls=Command)
@click.option("--rotate", is_flag=True, help="First replace the private key with a new one, by a signed event.")
def key(rotate: bool) -> None:
    """Print the public verifier key."""
    from sbl_ledger.workflow.upkeep import rotate_key

    with workspace() as space:
        say(str(rotate_key(space.writer) if rotate else space.log.authority.keys[0]))


@click.command(cls=Command)
def checkpoint() -> None:
    """Print the latest signed checkpoint.

    Keep it. `verify --since` then shows that nothing before it was changed or rolled back.
    """
    with workspace() as space:
        click.echo(space.log.head.note(), nl=False)


@click.command(cls=Command)
@click.argument("metric", type=click.IntRange(min=0))
@reason_option("Why it is withdrawn.")
def retract(metric: int, reason: str) -> None:
    """Withdraw a recorded table that was found wrong.

    METRIC is its event. It stays in the ledger, and `verify` passes with a note.
    """
    from sbl_ledger.workflow.upkeep import retract_metric

    with workspace() as space:
        say(f"Event {retract_metric(space.writer, metric, reason)} retracts metric {metric}.")


@click.group(cls=Group)
def graph() -> None:
    """Look after the graph."""


@graph.command()
def rebuild() -> None:
    """Discard the graph, and make it again from the ledger."""
    with workspace() as space:
        space.projection.rebuild()
        say(f"Rebuilt the graph from {space.log.size:,} events.")
