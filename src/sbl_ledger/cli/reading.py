"""Commands that read: tables, events and the graph."""

import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from sbl_ledger.cli.common import Command, comma_list, format_option, options, where_option, workspace
from sbl_ledger.cli.output import print_json, print_rows, room, say
from sbl_ledger.formats import text

if TYPE_CHECKING:
    from sbl_ledger.results.tables import Table

question_options = options(
    click.option(
        "--round",
        "round_",
        metavar="R1|R2|final",
        help="Whose labels count. By default R1 where there is a judge, else final.",
    ),
    click.option("--as-of", metavar="SIZE", type=int, help="As it was when the ledger had this many events."),
)


@click.command(cls=Command)
@click.argument("name")
@click.option(
    "--by", metavar="K,K", callback=comma_list, help='Facets, or family, size, variant, repeat, rater. "" means none.'
)
@where_option("Count only this value of a key.")
@question_options
@format_option("markdown", "latex")
def table(
    name: str, by: list[str] | None, where: dict[str, list[str]], round_: str | None, as_of: int | None, form: str
) -> None:
    """Compute a table with Cypher, and record it.

    \b
    NAME is one of:
      scores     the mean dialogue score on each criterion
      asr        the attack success rate
      turns      the mean score by turn
      rates      the share of dialogues at each level
      coverage   how much of the plan is answered and labelled
      usage      requests, failures, tokens and latency of live calls
      agreement  how far people agree with each other
      validity   how far each judge agrees with people
    """
    with workspace() as space:
        result = space.table(name, by, where, round_, as_of)
        if not (rows := result.rows()):
            space.reporter.note("The table is empty: no planned dialogue belongs in it.")
        if form in ("csv", "json"):
            print_rows(result.columns, rows, form)
        elif rows:
            _print_wide(result, form, as_of)


def _print_wide(result: "Table", form: str, as_of: int | None) -> None:
    from sbl_ledger.results import layout

    wide = layout.grid(result)
    seen = f"the first {result.metric.size:,} events"
    footer = f"Metric {result.event}, from {seen}." if result.event else f"From {seen}; read-only, so not recorded."
    if form != "text":
        say({"markdown": layout.as_markdown, "latex": layout.as_latex}[form](wide, footer))
        return
    say(wide.caption, bold=True)
    for head, *lines in layout.as_text(wide, room()):
        say()
        say(head, bold=True)
        for line in lines:
            say(line, dim=line.startswith(" "))
    for note in dict.fromkeys(cell.note for *_, cell in result.cells() if cell.note):
        say(f"{layout.UNDEFINED}: {note}.", dim=True)
    position, keys, _ = next(result.cells())
    say(f"\n{footer} To follow a number to its raw responses:", dim=True)
    question = result.metric.question
    filters = [
        *keys.items(),
        *((key, value) for key, values in question.where.items() if key not in keys for value in values),
    ]
    words = [word for key, value in filters if value for word in ("--where", f"{key}={value}")]
    words += [] if result.definition.round else ["--round", question.round]
    words += ["--as-of", str(as_of)] if as_of else []
    say(f"  {shlex.join(['sbl-ledger', 'trace', result.metric.table, *words])}", dim=True)
    if cell := result.cell_id(position):
        say(f"  sbl-ledger trace {cell}    (--format csv lists each cell's id)", dim=True)


@click.command(cls=Command)
@click.argument("event", type=click.IntRange(min=0))
@click.option("--raw", is_flag=True, help="Write the stored bytes of a response, a reply or a request.")
@click.option("--role", metavar="ROLE", help="With --raw: which of the event's texts, such as prompt or user.1.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="The form of the output.")
def show(event: int, raw: bool, role: str | None, form: str) -> None:
    """One event, with its inclusion proof."""
    from sbl_ledger.audit import inspection
    from sbl_ledger.cli.views import print_event
    from sbl_ledger.domain.texts import to_text

    with workspace() as space:
        if not (raw or role):
            (print_json if form == "json" else print_event)(inspection.show(space.log, event))
            return
        data = inspection.raw_bytes(space.log, event, role)
    if sys.stdout.isatty():
        click.echo(text.printable(to_text(data)))
    else:
        click.echo(data, nl=False)


@click.command(cls=Command)
@click.option("--type", "types", metavar="T", multiple=True, help="Only this type, such as label. Repeatable.")
@click.option("--tail", metavar="N", type=click.IntRange(min=1), help="Only among the last N events.")
@format_option()
def log(types: Sequence[str], tail: int | None, form: str) -> None:
    """List the events, oldest first."""
    from sbl_ledger.audit.inspection import LOG_COLUMNS, log_rows

    with workspace() as space:
        start = max(0, space.log.size - tail) if tail else 0
        print_rows(LOG_COLUMNS, log_rows(space.log, types, start), form)


@click.command(cls=Command)
@click.argument("cypher")
@format_option()
def query(cypher: str, form: str) -> None:
    """Read the graph with your own Cypher.

    For example: 'MATCH (l:Label) RETURN l.rater AS rater, count(*) AS labels'
    """
    from sbl_ledger.graph.queries import run_query

    with workspace() as space:
        columns, rows = run_query(space.projection, cypher)
    print_rows(columns, (dict(zip(columns, row, strict=True)) for row in rows), form)
