"""Writing a bundle. Most of it is written while others go on recording; only its end holds them up."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from sbl_ledger.bundles import layout, summary, table_files
from sbl_ledger.bundles.copying import Copier
from sbl_ledger.bundles.lineage import Lineage
from sbl_ledger.disclosures import Account, disclose
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.extent import Extent
from sbl_ledger.domain.filters import RUN_KEYS, Where
from sbl_ledger.domain.names import choose
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput, LedgerError
from sbl_ledger.formats import bags, text
from sbl_ledger.formats.outputs import check_ending, whole_file
from sbl_ledger.graph.projection import Projection
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.tables.asking import ask
from sbl_ledger.tables.overview import FINAL, main_tables
from sbl_ledger.tables.question import selected_runs
from sbl_ledger.tables.table import Table

Render = Callable[[Extent, Account, Mapping[str, Table]], Mapping[str, bytes]]
"""Gives further members."""


def export(
    projection: Projection,
    writer: Writer,
    path: Path,
    where: Where,
    withheld: bool,
    render: Render,
    organisation: str | None = None,
) -> tuple[int, ev.BundleExported]:
    """Returns the seal, which is recorded in the ledger too, after its event's number."""
    check_ending(path, "ZIP", "The bundle has a report in it, and `report` writes one by itself.")
    log = writer.log
    writer.signing_key()  # without one, fail before any work is done
    state = log.state()
    _check_chooses_whole_runs(state, where)
    where = ask(log, "coverage", log.size, where=where).where
    known_runs = set(state.runs)
    extent = Extent(frozenset(known_runs - set(selected_runs(state, where))), withheld, is_narrowed=bool(where))
    with projection.current():
        pass  # so that little is left to project under the lock
    with (
        whole_file(path) as file,
        zipfile.ZipFile(file, "w", compresslevel=bags.LEVEL) as archive,
        tempfile.TemporaryFile(dir=path.parent) as spool,
    ):
        bag = bags.BagWriter(archive)
        events = bags.Hashing(spool)  # a zip takes one member at a time, so the events wait for the blobs
        with bag.stream(layout.BLOBS, is_compressed=True) as texts:
            copier = Copier(log, extent, events, texts)
            with writer.reporter.task("Exporting", log.size) as advance:
                copier.catch_up(advance)
            with writer.exclusive():
                if set(log.state().runs) != known_runs or log.state().erased_roles != copier.erased:
                    raise LedgerError("a run was opened, or a text erased, during the export.", "Export again.")
                copier.catch_up(lambda done: None)
                extent = copier.absent_calls.added_to(extent)
                main = main_tables(projection, writer, where)
                with projection.current() as engine:
                    account = disclose(engine, log, extent)
                main = {name: table.with_warnings(account.state, account.warnings) for name, table in main.items()}
                tables = [table for name, table in main.items() if name.removesuffix(FINAL) == table.metric.table]
                copier.catch_up(lambda done: None)
                documents = {
                    **_documents(log, extent, account, tables, Lineage(log, copier.works)),
                    layout.INFO: layout.bag_info(f"{log.authority.origin}/{log.size}", organisation),
                    **render(extent, account, main),
                }
                hashes = {name: sha256(data).hexdigest() for name, data in documents.items()}
                hashes |= {layout.EVENTS: events.digest.hexdigest(), layout.BLOBS: texts.digest.hexdigest()}
                seal = ev.BundleExported(
                    where={key: list(values) for key, values in where.items()},
                    left_out=sorted(extent.left_out),
                    withheld=withheld,
                    tables=[table.event for table in tables if table.event],
                    members=hashes,
                )
                row = log.row(writer.record(lambda batch: batch.add(seal)))
        with bag.stream(layout.EVENTS) as member:
            spool.seek(0)
            shutil.copyfileobj(spool, member, bags.CHUNK)
        documents |= {layout.SEAL: layout.event_line(row.header, row.body), layout.CHECKPOINT: row.checkpoint}
        for name, data in documents.items():
            bag.add(name, data)
        bag.finish()
    return row.position, seal


def _check_chooses_whole_runs(state: State, where: Where) -> None:
    for key in where:
        if choose(key, [*RUN_KEYS, *state.benchmark.facet], "key") not in RUN_KEYS:
            raise BadInput(
                f"a bundle holds whole runs, so that nothing can be left out by its {key}.",
                f"Choose runs by {', '.join(RUN_KEYS)}.",
            )


def _documents(
    log: Log, extent: Extent, account: Account, tables: Sequence[Table], lineage: Lineage
) -> dict[str, bytes]:
    declaration_name, declaration = bags.DECLARATION
    documents = {
        declaration_name: declaration,
        layout.README: summary.readme(log, extent, account, tables).encode(),
        layout.KEY: f"{log.authority.keys[0]}\n".encode(),
        layout.LINEAGE: text.to_json(lineage.document(tables), indent=1).encode(),
    }
    for member, its_tables in table_files.by_member(tables).items():
        documents[member] = table_files.csv_of(its_tables).encode()
    return documents
