"""A cell taken apart by Cypher, so that its worst dialogues are found without reading all of them."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sbl_ledger.domain.filters import ITEM, item_keys
from sbl_ledger.domain.state import State
from sbl_ledger.graph.engine import Engine
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, MeanOfDialogues
from sbl_ledger.tables.queries import GraphComputation
from sbl_ledger.tables.rows import CountRow
from sbl_ledger.tables.table import Table


class Breakdown(NamedTuple):
    """Both are by the keys of a cell's items."""

    scores: dict[str, Fraction | None]
    """What each gives to the cell. None for one that is missing."""
    levels: dict[str, int]
    """Where the cell is the share of one level: the position of the level that each has."""


def breakdown(engine: Engine, state: State, table: Table, position: int) -> Breakdown | None:
    """None for a cell that is not a plain mean over the scores of one run."""
    keys, cell, definition = table.keys(position), table.metric.cells[position], table.definition
    if not isinstance(definition, MeanOfDialogues) or cell.run is None or cell.gave_up:
        return None
    measure = definition.measure(table.benchmark, keys)
    facets = {key: keys[key] for key in item_keys(table.benchmark) if key in keys}
    where = {**table.question.where, **{key: [value] for key, value in facets.items() if value}}
    # No tag stands for an absent facet, so the items that have one of those are left out of the rows.
    absent = [key for key, value in facets.items() if not value]
    work = GraphComputation(engine, state, replace(table.question, where=where))
    found = Breakdown({}, {})
    for group, plan in work.sums(PLANNED, None, [ITEM, *absent], [cell.run]).items():
        item, *should_be_absent = group.facets
        if definition.planned_in(plan, keys) and not any(should_be_absent):
            found.scores[item] = None
    for row in work.rows(measure.query, CountRow, [cell.rater] if cell.rater else [], [ITEM, *absent], [cell.run]):
        item, *should_be_absent = row.group.facets
        if row.criterion != measure.criterion or any(should_be_absent):
            continue
        if row.part == measure.part:
            found.scores[item] = Fraction(row.score, row.divisor * measure.unit)
        if keys.get("level") and row.score:
            found.levels[item] = row.part
    return found
