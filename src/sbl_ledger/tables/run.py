"""Answering a question with the shipped Cypher, and recording the answer as a metric."""

from collections.abc import Iterator
from dataclasses import replace

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.events.base import metric_subject
from sbl_ledger.domain.filters import RUN_KEYS
from sbl_ledger.errors import IntegrityFailure
from sbl_ledger.graph.engine import Engine
from sbl_ledger.graph.projection import Projection
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.tables.footing import footing
from sbl_ledger.tables.queries import GraphComputation
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.recorded import recorded_table
from sbl_ledger.tables.sources import count_sources, may_mix
from sbl_ledger.tables.table import Table


def answer(engine: Engine, log: Log, question: Question) -> Table:
    """It records nothing. The graph must have the question's events."""
    engine.release(question.size)  # or a verification would grow with every table that it computes again
    definition = question.definition
    work = GraphComputation(engine, log.state(question.size), question)
    cells, uneven = definition.cells(work)
    metric = ev.MetricComputed(
        table=definition.name,
        version=definition.version,
        query_sha256=work.query_sha256,
        question=question.recorded(),
        size=question.size,
        runs=work.runs,
        keys=[*work.keys, *definition.own_keys_in(work.benchmark)],
        # By the keys of their groups. Within a group they stay in the order that the table gave them.
        cells=sorted(cells, key=lambda cell: list(map(work.order, work.keys, cell.key))),
        uneven=uneven,
    )
    sources = count_sources(work) if may_mix(question, cells) else None
    return Table(question, work.benchmark, metric, footing=footing(work.state, question, metric), label_sources=sources)


def make_table(projection: Projection, writer: Writer, question: Question) -> Table:
    """It is recorded, if the writer has a key."""
    return record(writer, draft_table(projection, writer, question))


def draft_table(projection: Projection, writer: Writer, question: Question) -> Table:
    """Not recorded yet, though any counts that it needs are."""
    log, definition = projection.log, question.definition
    if writer.can_write():
        definition.prepare(writer, log.state(question.size), question)
    # The counts of the items' text may have been recorded after the question's size.
    needed = None if definition.is_about_items else question.size
    with projection.current(needed) as engine:
        return answer(engine, log, question)


def known_table(log: Log, question: Question) -> Table | None:
    """The answer that is recorded for this very question on this very data, if there is one.

    Not one that may mix people's labels with a judge's: only Cypher says how many there are of each.
    """
    for index, known in _standing(log, question):
        if known.question == question.recorded() and not may_mix(question, known.cells):
            return replace(recorded_table(log, index), question=question, is_reused=True)
    return None


def record(writer: Writer, table: Table) -> Table:
    """The same question on the same data keeps its event, and must have the same answer."""
    event = _event_of(writer.log, table)
    if event is None and table.metric.cells and writer.can_write():
        # Another writer may have recorded it by the time that this one has the lock.
        event = writer.record(lambda batch: _event_of(writer.log, table) or batch.add(table.metric))
    return replace(table, event=event)


def _standing(log: Log, question: Question) -> Iterator[tuple[int, ev.MetricComputed]]:
    """The metrics of the same table, version and size that are not retracted, each with its index."""
    definition, retracted = question.definition, log.state().retractions
    for event in log.about(metric_subject(definition.name, question.size)):
        known = event.body
        if (
            isinstance(known, ev.MetricComputed)
            and known.version == definition.version
            and event.index not in retracted
        ):
            yield event.index, known


def _event_of(log: Log, table: Table) -> int | None:
    metric = table.metric
    for index, known in _standing(log, table.question):
        if known.question == metric.question or (log.left_out and _differ_only_in_naming_runs(known, metric)):
            if (known.keys, known.cells) != (metric.keys, metric.cells):
                raise IntegrityFailure(
                    f"{log.store.name}: the graph now gives other cells than metric {index} recorded.",
                    "`sbl-ledger verify` tells which of the two is wrong.",
                )
            return index
    return None


def _differ_only_in_naming_runs(one: ev.MetricComputed, other: ev.MetricComputed) -> bool:
    """In a partial bundle, the filter that chose its runs goes without saying."""

    def for_any_run(question: ev.Question) -> ev.Question:
        where = {key: values for key, values in question.where.items() if key not in RUN_KEYS}
        return question.model_copy(update={"where": where})

    return one.runs == other.runs and for_any_run(one.question) == for_any_run(other.question)
