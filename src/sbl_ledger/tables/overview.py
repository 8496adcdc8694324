"""The tables that tell an evaluation's story: those of a report, and of a bundle."""

from contextlib import suppress
from dataclasses import replace

from sbl_ledger.domain.filters import RUN_KEYS, Where
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.graph.projection import Projection
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask, usable_tables
from sbl_ledger.tables.question import Question, selected_runs
from sbl_ledger.tables.run import draft_table, make_table, record
from sbl_ledger.tables.table import Table

FINAL = " final"


def main_tables(projection: Projection, writer: Writer, where: Where) -> dict[str, Table]:
    """Those that have cells, by name. Those with another than the default grouping have more words after it.

    A table of a judge's labels is followed by one of people's, named with `FINAL`, if only people labelled some runs.
    """
    log = writer.log
    size = log.data_size(log.size)
    state = log.state(size)
    benchmark = state.benchmark
    usable = usable_tables(benchmark)
    questions = {name: ask(log, name, size, where=where) for name in catalogue.REPORTED if name in usable}
    for name in catalogue.REPORTED_BY_ATTACK:
        if name in usable and "attack" in benchmark.facet:
            questions[f"{name} by attack"] = ask(log, name, size, by=["attack"], where=where)
    for name in catalogue.REPORTED_OVERALL:
        questions[f"{name} overall"] = ask(log, name, size, by=[], where=where)
    if catalogue.CORRECTED in usable:
        questions |= _corrections(log, size, where)

    tables = {}
    for name, question in questions.items():
        table = make_table(projection, writer, question)
        if not table.metric.cells:
            continue
        tables[name] = table
        if has_runs_without_a_judge(state, question):
            draft = draft_table(projection, writer, replace(question, round="final"))
            by_judges, final = side_by_side(state, table, draft)
            if any(each.cell not in table.metric.cells for each in final.cells()):  # else nobody labelled them
                tables[name], tables[name + FINAL] = by_judges, record(writer, final)
    return tables


def _corrections(log: Log, size: int, where: Where) -> dict[str, Question]:
    """The corrected rate, if a run was sampled. A sample of some items speaks only for those, in its own table."""
    state, name = log.state(size), catalogue.CORRECTED
    runs = set(selected_runs(state, where))
    questions = {}
    for sample in state.samples.values():
        if runs.isdisjoint(sample.runs):
            continue
        questions[name] = ask(log, name, size, where=where)
        if scope := {key: values for key, values in sorted(sample.where.items()) if key not in RUN_KEYS}:
            with suppress(BadInput):  # the items have been revised since, and none has such a value any more
                questions[f"{name} where {scope}"] = ask(log, name, size, where={**where, **scope})
    return questions


def has_runs_without_a_judge(state: State, question: Question) -> bool:
    """Whether it reads judges' labels by default, though some of its runs have planned items and no judge."""
    if question.round != "R1" or question.definition.round or question.definition.is_about_raters:
        return False
    return any(state.plan(run).items and not state.judges(run) for run in selected_runs(state, question.where))


def side_by_side(state: State, by_judges: Table, final: Table) -> tuple[Table, Table]:
    """Each run is in view in one of them: in the first if it has a judge."""
    judged = {run for run in state.runs if state.judges(run)}
    return replace(by_judges, hidden_runs=state.runs.keys() - judged), replace(final, hidden_runs=judged)
