"""The first page."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, g

from sbl_ledger.domain.filters import RUN_KEYS, run_values
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import usable_tables
from sbl_ledger.tables.render import footnotes, layout
from sbl_ledger.tables.render.marks import marks
from sbl_ledger.tables.stats.means import number as as_number
from sbl_ledger.tables.table import Table
from sbl_ledger.web.site import respond, site

views = Blueprint("overview", __name__)
_RUN_COLUMNS = ["run", *RUN_KEYS, "dialogues", "judges", "raters", "left_out"]


@views.get("/")
def overview() -> Response | str:
    log = site().space.log
    size = log.size  # the ledger may grow while the page is made
    state = log.state(size)
    usable = usable_tables(state.benchmark)
    ask = site().space.ask
    leading = [site().table(ask(name, size, by=())) for name in catalogue.LEADERBOARD if name in usable]
    others = [name for name in catalogue.HEADLINE if name in usable and name not in catalogue.LEADERBOARD]
    shown_whole = [site().table(ask(name, size)) for name in others]
    coverage = site().table(ask("coverage", size))
    account = site().account(size)
    account = replace(account, disclosures=[each for each in account.disclosures if each.run in (None, *state.runs)])
    warnings = account.warnings
    runs = [
        {"run": index, **run_values(run), "title": run.title, "dialogues": len(state.plan(index).items)}
        | {
            "judges": sorted(state.judges(index)),
            "raters": sorted(state.raters(index)),
            "left_out": index in state.left_out,
        }
        for index, run in state.runs.items()
    ]

    def data() -> dict[str, Any]:
        tables = {table.metric.table: table.rows() for table in (*leading, *shown_whole, coverage)}
        found = {"origin": log.authority.origin, "size": size, "verification": vars(g.status), "runs": runs}
        return {**found, "disclosures": account.rows(), **tables}

    page = {
        "log": log,
        "size": size,
        "state": state,
        "runs": runs,
        "board": _leaderboard(leading),
        "shown_whole": shown_whole,
        "coverage": coverage,
    }
    page |= {"ends_of": _ends_of, "notes": layout.notes, "codes_of": _codes_of, "is_open": _is_open}
    page |= {"warnings": warnings, "account": account}
    return respond("overview.html", data, _RUN_COLUMNS, lambda: runs, **page)


def _leaderboard(tables: list[Table]) -> list[dict[str, Any]]:
    """For each judge, a row for each run, best first by the first table. An entry is a table and a position."""
    judges: dict[str | None, dict[int | None, list[tuple[Table, int]]]] = {}
    for table in tables:
        for position, _, cell in table.cells():
            judges.setdefault(cell.rater, {}).setdefault(cell.run, []).append((table, position))

    def place(entry: tuple[int | None, list[tuple[Table, int]]]) -> tuple[bool, float]:
        table, position = entry[1][0]
        value = as_number(table.metric.cells[position].value)
        return value is None, -table.definition.better_of(table.benchmark, table.keys(position)) * (value or 0)

    return [{"rater": rater, "rows": sorted(runs.items(), key=place)} for rater, runs in judges.items()]


def _codes_of(entries: list[tuple[Table, int]]) -> list[str]:
    return footnotes.in_order(code for table, position in entries for code in table.codes(position))


def _is_open(table: Table, rater: str | None) -> bool:
    """Whether the missing dialogues could overturn the first place under one judge."""
    view = {"rater": [rater]} if rater else {}
    if criterion := table.keys(0).get("criterion"):
        view["criterion"] = [criterion]
    return "best" in marks(replace(table, question=replace(table.question, view=view)), None).withheld


def _ends_of(rows: list[tuple[int, list[tuple[Table, int]]]]) -> tuple[float, float]:
    """The range of the intervals that a leaderboard draws."""
    ends = [end for _, ((table, position), *_) in rows for end in table.interval(position) or ()]
    return min(ends, default=0), max(ends, default=1)
