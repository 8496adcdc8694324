"""Which cells differ between two answers to one question."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import RUN_KEYS
from sbl_ledger.tables.table import KeyedCell, Table


class Change(NamedTuple):
    identity: Hashable
    before: KeyedCell | None
    after: KeyedCell | None


def by_identity(table: Table | None) -> dict[Hashable, KeyedCell]:
    """Each cell in view, by what stays the same as a ledger grows. Keys do not: a second judge adds one."""
    cells: dict[Hashable, KeyedCell] = {}
    for each in table.cells() if table else ():
        implied = () if each.cell.run is None else (*RUN_KEYS, "rater")
        cells[each.cell.run, each.cell.rater, *(value for key, value in each.keys.items() if key not in implied)] = each
    return cells


def changes(before: Table | None, after: Table) -> Iterator[Change]:
    old, new = by_identity(before), by_identity(after)
    for identity in new | old:
        one, other = old.get(identity), new.get(identity)
        if one and other:
            has_moved = _figures(one.cell) != _figures(other.cell)
        else:  # a cell that is absent is like one without a value
            has_moved = any(each.cell.value for each in (one, other) if each)
        if has_moved:
            yield Change(identity, one, other)


def _figures(cell: ev.Cell) -> object:
    return cell.value, cell.n, cell.missing, cell.gave_up, cell.ranks
