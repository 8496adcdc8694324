"""Which recorded numbers an event has changed."""

from typing import Any

from sbl_ledger.domain import events as ev
from sbl_ledger.graph import cypher
from sbl_ledger.graph.projection import Projection
from sbl_ledger.results.compute import compute
from sbl_ledger.results.definitions import TABLES
from sbl_ledger.results.tables import number

COLUMNS = ["cell", "table", "keys", "recorded", "now"]


def stale_cells(projection: Projection, label: int, correction: int) -> list[dict[str, Any]]:
    """The cells of tables that counted a label, and whose answer its correction has changed."""
    log, rows = projection.log, []
    with projection.current() as engine:
        retracted, corrected = log.state().retractions, log.event(label).body
        run = corrected.run if isinstance(corrected, ev.LabelRecorded) else None
        for (index,) in sorted(engine.run(cypher.load("tables/counting"), {"run": run, "label": label}).rows):
            metric = log.event(index).body
            if index in retracted or not isinstance(metric, ev.MetricComputed) or metric.size > correction:
                continue
            before, after = (
                compute(engine, log.state(size), TABLES[metric.table], metric.question, size)
                for size in (correction, correction + 1)
            )
            moved = [
                (dict(zip(after.keys, new.key, strict=True)), new)
                for old, new in zip(before.cells, after.cells, strict=True)
                if (old.value, old.n) != (new.value, new.n)
            ]
            for position, cell in enumerate(metric.cells):
                keys = dict(zip(metric.keys, cell.key, strict=True))
                for moved_keys, new in moved:
                    if keys.items() <= moved_keys.items() and (cell.run, cell.rater) == (new.run, new.rater):
                        values = (
                            f"{index}.{position}",
                            metric.table,
                            " / ".join(cell.key),
                            number(cell.value),
                            number(new.value),
                        )
                        rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows
