"""Step 0, bundle: a bundle is unchanged, leaves out nothing that it should hold, and shows the tables of all of it.

A bundle's last event is its seal, which lists the runs that are left out and the hash of every other member.

Points 1 and 2 hold for every command that reads a bundle, so they are checked as it is opened, by `Bundle` in
bundles/unpack.py. A bundle that fails them is refused, and never gets here.

1. It has the members that the seal lists, each with its hash, and no other.
2. It is complete. It has the header of every event of the ledger, even of runs that it leaves out, and steps 1 and 2
   show that these are the signed ones. A header gives its event's type and scope, and from those alone follows
   whether the body must be here (domain/extent.py). Each body that must be, is. So a bad response or label cannot be
   dropped from a run: only a whole run can be left out, and each that is, is named in the notes. A bundle
   whose runs were chosen may also leave out calls of the proxy, which are counted.

The rest is checked here, after step 8 has computed the recorded tables again.

3. Each CSV file is a recorded table that the seal lists, and each table that it lists has its file.
4. That table asks the usual question: the one that `table NAME` asks with no option but the filter that chose the
   bundle's runs. It is over all events that the bundle holds, and is not retracted. Where some runs have a judge
   and others none, the same table in the round `final` may follow it, and then gives the rows of those others.
5. If any run that it holds has items, `scores`, `asr` and `rates` are among them, as far as its benchmark has them.

The wording of README.txt, report.html and lineage.json is signed, but is not derived again. A note says so.
"""

import csv
import io
from dataclasses import replace
from math import isclose

from sbl_ledger.bundles import layout, summary, table_files
from sbl_ledger.bundles.unpack import Bundle
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.tasks import TASK
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask, usable_tables
from sbl_ledger.tables.overview import has_runs_without_a_judge, side_by_side
from sbl_ledger.tables.recorded import recorded_table
from sbl_ledger.tables.table import Table
from sbl_ledger.verify.report import Step

OWNERS_WORD = (
    "its report.html, README.txt and lineage.json are the owner's word: signed, but not derived again. "
    "Go by the results that this verification gives"
)
_INTERVAL_COLUMNS = ("low", "high")


def describe_bundle(step: Step, bundle: Bundle) -> None:
    """Points 1 and 2, which opening it has shown."""
    step.summary = f"{counted(len(bundle.seal.members), 'member')} as signed; every event in scope is here"


def check_tables(step: Step, bundle: Bundle, log: Log) -> None:
    """Points 3 to 5."""
    state, seal = log.state(), bundle.seal
    step.notes.append(OWNERS_WORD)
    _note_what_is_left_out(step, log, bundle)
    try:
        recorded = [recorded_table(log, index) for index in seal.tables]
    except BadInput as error:
        step.fail(f"event {log.size - 1}: {error.message}")
        return
    tables = table_files.by_member(recorded)

    for member in sorted(tables.keys() | bundle.tables.keys()):
        if problem := _file_problem(log, seal, tables.get(member, []), bundle.tables.get(member, b"")):
            step.fail(f"{member}: {problem}")

    step.notes += dict.fromkeys(caution for table in recorded for caution in table.footing)

    held_runs = state.runs.keys() - log.left_out
    if any(state.plan(run).items for run in held_runs):
        for name in catalogue.HEADLINE:
            member = layout.table_member(name)
            if name in usable_tables(state.benchmark) and member not in tables:
                step.fail(f"{member}: it is missing")


def _file_problem(log: Log, seal: ev.BundleExported, tables: list[Table], data: bytes) -> str | None:
    """Points 3 and 4, for one file and the tables of its name that the seal lists."""
    if not tables:
        return "it is not a recorded table"
    state, first = log.state(), tables[0]
    for table in tables:
        if table.event in state.retractions:
            return f"its metric, {table.event}, was retracted"
    size = log.data_size(log.size)
    if first.metric.question not in _usual_questions(log, first, seal) or any(t.metric.size != size for t in tables):
        return "it is not the usual table over all that the bundle holds"
    if len(tables) > 1:
        final = replace(first.question, round="final")
        if not has_runs_without_a_judge(state, first.question) or [t.question for t in tables[1:]] != [final]:
            return "the seal lists it twice, and not for the final labels of runs that have no judge"
        tables = list(side_by_side(state, *tables))
    return None if _is_csv_of(data, tables) else "it is not a recorded table"


def _note_what_is_left_out(step: Step, log: Log, bundle: Bundle) -> None:
    for line in summary.describe_runs(log.state(), bundle.seal.left_out):
        step.notes.append(f"LEFT OUT: {line}")
    if log.store.extent and (calls := log.store.extent.calls_left_out):
        step.notes.append(f"LEFT OUT: {counted(len(calls), 'call')} that the proxy saw")
    if absent := bundle.absent_results:
        step.notes.append(f"not checked: {counted(absent, 'table')} or audits of claims, over runs left out")


def _usual_questions(log: Log, table: Table, seal: ev.BundleExported) -> list[ev.Question]:
    """Bundles of the first release pool a ledger's tasks."""
    usual = ask(log, table.definition, table.metric.size, where=seal.where).recorded()
    return [usual, usual.model_copy(update={"by": [key for key in usual.by if key != TASK]})]


def _is_csv_of(data: bytes, tables: list[Table]) -> bool:
    """Byte for byte, but that the ends of an interval may differ in their last digits between machines."""
    try:
        given_rows = _rows(data.decode())
        if _written(given_rows) != data:
            return False
        right_rows = _rows(table_files.csv_of(tables))
        for given_row, right_row in zip(given_rows, right_rows, strict=True):
            for column, given, right in zip(right_rows[0], given_row, right_row, strict=True):
                if given == right:
                    continue
                if column not in _INTERVAL_COLUMNS or not isclose(float(given), float(right), abs_tol=1e-9):
                    return False
    except (ValueError, csv.Error):  # not text, not a number, or another number of rows or fields
        return False
    return True


def _written(rows: list[list[str]]) -> bytes:
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    return file.getvalue().encode()


def _rows(content: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(content, newline="")))
