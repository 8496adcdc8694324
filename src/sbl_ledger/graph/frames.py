"""Nodes and edges as Arrow tables: small enough to pass between processes, and quick to load and to compare."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sbl_ledger.graph.mapping import Mapping
from sbl_ledger.graph.schema import Kind, Values
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.parallel import over_log

Frame = Any
Frames = dict[str, Frame]
"""By the name of their kind. A kind with no row has none."""


def pages(log: Log, start: int, stop: int, page: int) -> Iterator[tuple[int, int, Frames]]:
    """What the events of a range imply, each page with its own range."""
    spans = [(first, min(first + page, stop)) for first in range(start, stop, page)]
    for span, frames in zip(
        spans, over_log(log, (partial(_implied, *span) for span in spans), stop - start), strict=True
    ):
        yield *span, frames


def _implied(start: int, stop: int, log: Log) -> Frames:
    return {kind.name: _frame(kind, rows) for kind, rows in Mapping(log).rows(log.events(start, stop)).items() if rows}


def _frame(kind: Kind, rows: list[Values]) -> Frame:
    import pyarrow

    types = {int: pyarrow.int64(), str: pyarrow.string(), bool: pyarrow.bool_()}
    columns = [pyarrow.array([row[at] for row in rows], types[its]) for at, its in enumerate(kind.types)]
    return pyarrow.table(columns, names=[f"c{at}" for at in range(len(columns))])


def rows_of(frame: Frame | None) -> list[Values]:
    return [] if frame is None else list(zip(*(column.to_pylist() for column in frame.columns), strict=True))


def are_equal(one: Frame | None, other: Frame) -> bool:
    """In any order of rows."""
    if one is None or one.num_rows != other.num_rows:
        return one is None and not other.num_rows
    order = [(name, "ascending") for name in one.column_names]
    return bool(one.sort_by(order).equals(other.rename_columns(one.column_names).sort_by(order)))
