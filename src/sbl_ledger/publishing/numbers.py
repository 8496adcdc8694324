"""A bundle's headline results, as a site and a model card print them."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from sbl_ledger.disclosures import Account
from sbl_ledger.disclosures.results import Result
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.tables.definition import SIDE_KEYS
from sbl_ledger.tables.table import Table


@dataclass(frozen=True)
class Number:
    measure: str
    """Such as "Attack success rate"."""
    run: str
    labelled_by: str
    keys: Mapping[str, str]
    """Those that tell the numbers of one run and rater apart, such as a criterion."""
    value: str
    interval: str
    n: int
    missing: int
    gave_up: int
    bounds: str
    """However the missing dialogues would have gone. Empty if none is missing."""
    corrected: str
    """By people's labels, with its interval. Empty if no sample was drawn from the run."""
    warnings: Sequence[Disclosure]
    method: Sequence[str]
    cell: str | None
    """Its id in the bundle's tables, which are those that the verifier for browsers shows. None if they lack it."""
    page: str
    """Its file's name. That follows from what the number is of, so a link never leads to another model's."""

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(warning.code for warning in self.warnings))


def numbers_of(account: Account, recorded: Sequence[Table]) -> list[Number]:
    """Where two tables have one number, it is that of the first: a judge's table comes before that of people."""
    cells: dict[Hashable, str | None] = {}
    for table in recorded:
        for position, cell in enumerate(table.metric.cells):
            cell_id = table.cell_id(position)
            cells.setdefault(_identity(table, position, cell.rater), cell_id)
            cells.setdefault(_identity(table, position, None), cell_id)  # people's labels repeat beside each judge
    return [
        _number(account, result, cells.get(_identity(result.table, result.position, result.rater)))
        for result in account.results
    ]


def _identity(table: Table, position: int, rater: str | None) -> Hashable:
    """What a cell is of, and what it says."""
    cell = table.metric.cells[position]
    keys = frozenset((key, value) for key, value in table.keys(position).items() if key not in SIDE_KEYS)
    return table.metric.table, cell.run, rater, keys, cell.value, cell.n, cell.missing


def _number(account: Account, result: Result, cell_id: str | None) -> Number:
    run, cell, bounds = account.state.runs[result.run], result.cell, result.bounds
    question = [run.key, result.rater, result.keys]
    facts = (each for each in account.disclosures if each.code == "method" and each.run in (None, result.run))
    return Number(
        measure=result.definition.title,
        run=run.title,
        labelled_by=result.rater or ("people" if result.is_labelled else "nobody"),
        keys=result.keys,
        value=result.printed(cell.value),
        interval=result.table.printed_interval(result.position),
        n=cell.n,
        missing=cell.missing,
        gave_up=cell.gave_up or 0,
        bounds=" to ".join(map(result.printed, bounds)) if bounds and cell.missing else "",
        corrected=result.corrected.in_words() if result.corrected else "",
        warnings=account.warnings_of(result),
        method=[fact.text for fact in facts if fact.rater in (None, result.rater)],
        cell=cell_id,
        page=f"{result.definition.name}-{sha256(json.dumps(question).encode()).hexdigest()[:12]}.html",
    )
