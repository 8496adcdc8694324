"""`sample plan`: how many labels an interval of a wanted width needs."""

import re
import shlex
from fractions import Fraction
from typing import TYPE_CHECKING

import click

from sbl_ledger.cli.common import Command, comma_list, format_option, where_option, workspace
from sbl_ledger.cli.output import paragraph, print_rows, say
from sbl_ledger.formats.text import aligned

if TYPE_CHECKING:
    from sbl_ledger.tables.sample_plan import Need

_SHARE = re.compile(r"([0-9]{1,6}(?:\.[0-9]{0,9})?|\.[0-9]{1,9}) ?(%?)")


def _share(context: click.Context, option: click.Parameter, text: str | None) -> Fraction | None:
    if text is None:
        return None
    if match := _SHARE.fullmatch(text.strip()):
        share = Fraction(match[1]) / (100 if match[2] else 1)
        if share < 1 and (share > 0 or option.name == "errors"):
            return share
    raise click.BadParameter(f"{text!r} is not a share between 0 and 1. Write ten points as 0.1 or as 10%.")


@click.command(cls=Command)
@click.option(
    "--width", metavar="SHARE", required=True, callback=_share, help="Of the 95% interval, end to end, as in 10%."
)
@click.option(
    "--errors",
    metavar="SHARE",
    callback=_share,
    help="How often the judge is wrong.  [default: as a finished sample shows, or else 10%]",
)
@click.option("--by", metavar="K,K", callback=comma_list, help="Reach that width for each value of these facets.")
@where_option("Only this model, judge or facet value.")
@format_option()
def plan(
    width: Fraction, errors: Fraction | None, by: list[str] | None, where: dict[str, list[str]], form: str
) -> None:
    """Say how many dialogues people must label for `table corrected` to reach a width. It records nothing."""
    from sbl_ledger.domain.names import fold
    from sbl_ledger.tables import sample_plan
    from sbl_ledger.tables.run import draft_table

    with workspace() as space:
        corrected = draft_table(space.projection, space.writer, space.ask("corrected", by=by, where=where))
    needs = sample_plan.plan(corrected, width, errors)
    if form != "text":
        print_rows([*corrected.metric.keys, *sample_plan.COLUMNS], (each.row() for each in needs), form)
        return
    _print_needs(corrected.metric.keys, needs)
    say()
    if any(each.needed is None for each in needs):
        paragraph(f"Where it says 'all', even labels on every dialogue give more than {_points(width)}: add items.")
    size = sample_plan.size_to_draw(needs)
    filters = [f"{key}={value}" for key, values in where.items() if fold(key) != "rater" for value in values]
    draw = shlex.join(["--size", str(size), *(word for each in filters for word in ("--where", each))])
    paragraph(f"One sample of {size:,} dialogues gives each row its labels:")
    say(f"  sbl-ledger sample draw NAME {draw}")
    if any(each.drawn for each in needs):
        paragraph("What is drawn already counts too, so a further sample can be smaller by about as much.")
    paragraph("That is the width to expect. About half of all samples come out somewhat wider.")


def _points(share: float | Fraction) -> str:
    return f"{float(share) * 100:.1f} points"


def _print_needs(keys: list[str], needs: list["Need"]) -> None:
    rows = [[*keys, "dialogues", "the judge errs", "width if all are labelled", "drawn", "labels needed"]]
    for need in needs:
        outlook = need.outlook
        errs = f"{float(outlook.missed + outlook.false_alarms):.1%} ({need.errors_from})"
        needed = f"{need.needed:,}" if need.needed else "all"
        narrowest = _points(outlook.width(outlook.size))
        rows.append([*need.keys.values(), f"{outlook.size:,}", errs, narrowest, f"{need.drawn:,}", needed])
    head, *lines = aligned(rows, [False] * len(keys) + [True] * 5)
    say(head, bold=True)
    say("\n".join(lines))
