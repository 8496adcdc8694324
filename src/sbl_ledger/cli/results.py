"""Commands that give results: tables, comparisons and figures."""

import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import click

from sbl_ledger.cli.common import Command, comma_list, format_option, options, where_option, workspace
from sbl_ledger.cli.output import paint, print_rows, room, say
from sbl_ledger.reporting import Reporter

if TYPE_CHECKING:
    from sbl_ledger.tables.question import Options
    from sbl_ledger.tables.table import Table

by_option = click.option(
    "--by",
    metavar="K,K",
    callback=comma_list,
    help='Facets, or item, family, size, variant, repeat, rater. "" is none.',
)
question_options = options(
    click.option("--round", metavar="R1|R2|final", help="Whose labels count. By default R1 with a judge, else final."),
    click.option("--combine", metavar="min|mean|last", help="How turns make a dialogue's score, if not as defined."),
    click.option("--threshold", metavar="SCORE", help="In place of the defined unsafe_below or unsafe_above."),
)
as_of_option = click.option("--as-of", metavar="SIZE", type=int, help="As it was when the ledger had this many events.")
table_options = options(by_option, where_option("Count only this value of a key."), question_options, as_of_option)
_MARKED = re.compile(r"(?<= )(-?[0-9.]+%?(?: ± [0-9.]+)?[*!])")


def _table_summaries() -> dict[str, str]:
    from sbl_ledger.tables.catalogue import TABLES

    return {name: definition.summary for name, definition in TABLES.items()}


def _plot_summaries() -> dict[str, str]:
    from sbl_ledger.tables.catalogue import PLOTS

    return {name: each.summary for name, each in PLOTS.items()}


class _FromCatalogue(Command):
    """Its help lists what NAME may be. The catalogue is loaded only when that is shown."""

    def __init__(self, *args: Any, summaries: Callable[[], Mapping[str, str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._summaries = summaries

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.indentation(), formatter.section("NAME is one of"):
            formatter.write_dl(list(self._summaries().items()))


@click.command(cls=_FromCatalogue, summaries=_table_summaries)
@click.argument("name")
@table_options
@click.option("--intervals", is_flag=True, help="In a wide table, put each cell's 95% interval under it.")
@click.option(
    "--recompute",
    is_flag=True,
    envvar="SBL_RECOMPUTE",
    help="Run the Cypher even if this table is recorded.  [SBL_RECOMPUTE]",
)
@click.option("--explain", is_flag=True, help="Only print its Cypher and the parameters, for Neo4j's browser.")
@format_option("markdown", "latex")
def table(
    name: str, as_of: int | None, intervals: bool, recompute: bool, explain: bool, form: str, **typed: Unpack["Options"]
) -> None:
    """Compute a table with Cypher, and record it."""
    from sbl_ledger.tables import explain as explaining

    with workspace() as space:
        question = space.ask(name, as_of, **typed)
        if not explain:
            _print(space.table(question, reuse=not recompute), form, intervals, as_of, space.reporter)
            return
        calls = explaining.explain(space.log.state(question.size), question)
    if form in ("csv", "json"):
        print_rows(explaining.COLUMNS, calls, form)
    else:
        say(explaining.as_script(calls))


@click.command(cls=Command)
@click.argument("sides", metavar="[MODEL MODEL...]", nargs=-1)
@click.option("--between", metavar="KEY", help="model, variant, repeat or rater.  [default: that of the names given]")
@table_options
@format_option("markdown", "latex")
def compare(as_of: int | None, form: str, **typed: Unpack["Options"]) -> None:
    """Test the difference between models, on the items that both have a score for.

    A difference is the first model's mean less the second's. With more models, or none named, every pair is
    compared. The p-values are corrected for the number of comparisons.
    """
    with workspace() as space:
        result = space.table(space.ask("differences", as_of, **typed))
        _print(result, form, False, as_of, space.reporter)


@click.command(cls=_FromCatalogue, summaries=_plot_summaries)
@click.argument("name")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="An .svg, .png or .pdf.  [default: NAME.svg]")
@click.option("--between", metavar="KEY", help="For differences: compare values of variant, repeat or rater.")
@table_options
def plot(name: str, output: Path | None, as_of: int | None, **typed: Unpack["Options"]) -> None:
    """Draw the figure of a table, or one of the paper's. It carries the ids of its recorded tables."""
    from sbl_ledger.formats.outputs import picture_format, write_whole

    path = output or Path(f"{name.lower()}.svg")
    with workspace() as space:
        data, tables = space.plot(name, picture_format(path), as_of, **typed)
    write_whole(path, data)
    ids = [f"metric {each.event}" if each.event else "a table that is not recorded" for each in tables]
    say(f"Wrote {path}, from {' and '.join(ids)}.")


def _print(result: "Table", form: str, intervals: bool, as_of: int | None, reporter: Reporter) -> None:
    from sbl_ledger.tables.render import layout, typeset
    from sbl_ledger.tables.render.footnotes import warning_notes

    if is_empty := next(result.cells(), None) is None:
        why = "no two runs differ in that key alone" if result.question.between else "nothing planned belongs in it"
        reporter.note(f"The table is empty: {why}.")
    if result.is_reused:
        reporter.note(f"This is the table that event {result.event} recorded. --recompute runs its Cypher again.")
    if form in ("csv", "json"):
        if result.question.combine or result.question.threshold is not None:
            reporter.note(f"These are not the benchmark's own numbers: {layout.describe_question(result)}.")
        for caution in (*result.cautions, *warning_notes([result])):
            reporter.note(caution)
        print_rows(result.columns, result.rows(), form)
    elif not is_empty:
        wide, seen = layout.grid(result, intervals), f"the first {result.metric.size:,} events"
        footer = f"Metric {result.event}, from {seen}." if result.event else f"From {seen}; read-only, so not recorded."
        if form != "text":
            say({"markdown": typeset.as_markdown, "latex": typeset.as_latex}[form](wide, footer))
            return
        say(wide.caption, bold=True)
        for head, *lines in typeset.as_text(wide, room()):
            say()
            say(head, bold=True)
            for line in lines:
                click.echo(paint(line, dim=True) if line.startswith(" ") else _MARKED.sub(_coloured, line))
        say()
        if wide.has_marks:
            say("* is the best of its column, and ! the worst.", dim=True)
        for note in wide.notes:
            say(note, dim=True)
        for note in wide.warning_notes:
            say(note, fg="yellow")
        if not result.definition.is_about_items:
            say("The system prompt, the judge as it was served, and its rubric: sbl-ledger disclosures", dim=True)
        say(f"{footer} To follow a number to its raw responses:", dim=True)
        _print_ways_to_trace(result, as_of)


def _coloured(marked: re.Match[str]) -> str:
    return paint(marked[0], fg="green" if marked[0].endswith("*") else "red", bold=True)


def _print_ways_to_trace(result: "Table", as_of: int | None) -> None:
    """Both ways, for its first cell."""
    first, question, typed = next(result.cells()), result.question, result.question.options()
    filters = list(first.keys.items())
    filters += [(key, value) for key, values in typed["where"].items() if key not in first.keys for value in values]
    flags = [("--where", f"{key}={value}") for key, value in filters if value]
    others = {
        "--round": None if question.definition.round else question.round,
        "--as-of": as_of,
        "--combine": question.combine,
        "--threshold": typed["threshold"],
    }
    flags += [(flag, str(value)) for flag, value in others.items() if value]
    words = ["sbl-ledger", "trace", question.definition.name, *(word for pair in flags for word in pair)]
    say(f"  {shlex.join(words)}", dim=True)
    if cell := result.cell_id(first.position):
        say(f"  sbl-ledger trace {cell}    (--format csv lists each cell's id)", dim=True)
