"""A table as its metric recorded it."""

from dataclasses import replace

from sbl_ledger.domain import events as ev
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.footing import footing
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.table import Table


def recorded_question(metric: ev.MetricComputed) -> Question:
    """Of the version of the table that recorded it."""
    return Question.of(catalogue.version(metric.table, metric.version), metric)


def recorded_table(log: Log, index: int) -> Table:
    table = bare_table(log, index)
    return replace(table, footing=footing(log.state(table.metric.size), table.question, table.metric))


def bare_table(log: Log, index: int) -> Table:
    """Without its footing, which takes all items to find."""
    metric = log.event(index).body
    if not isinstance(metric, ev.MetricComputed):
        raise BadInput(f"event {index} is not a metric.", "`sbl-ledger table NAME --format csv` lists cells.")
    question = recorded_question(metric)
    return Table(question, question.scoring(log.state(metric.size).benchmark), metric, index)
