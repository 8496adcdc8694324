"""The composition root: one ledger with its graph, keys and actor. The API and the commands both use it."""

import getpass
import os
import tempfile
from collections.abc import Hashable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self, Unpack

from sbl_ledger.anchoring import Anchors
from sbl_ledger.browse.status import Status, status
from sbl_ledger.bundles.export import Render, export
from sbl_ledger.bundles.unpack import Bundle
from sbl_ledger.checks import Finding, run_checks
from sbl_ledger.claims.audit import Audit, audit_claims
from sbl_ledger.disclosures import Account, disclose, warnings_of
from sbl_ledger.disclosures.inquiry import Inquiry
from sbl_ledger.disclosures.remembered import Remembered
from sbl_ledger.disclosures.signers import Person, people_of, work_of_people
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.filters import Where
from sbl_ledger.domain.names import clean_name
from sbl_ledger.domain.sampling import seed_of
from sbl_ledger.domain.studies import chosen_studies
from sbl_ledger.errors import MACHINE_FAILURES, BadInput, IntegrityFailure, LedgerError, explained
from sbl_ledger.forewarning.lookout import Forewarner
from sbl_ledger.forewarning.methods import of_definition
from sbl_ledger.formats.anchors import read_certificates, read_checkpoint, read_key, read_witness
from sbl_ledger.formats.attestations import read_attestation
from sbl_ledger.formats.bags import is_zip
from sbl_ledger.formats.claims import read_claims
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.signed_labels import read_known
from sbl_ledger.formats.ssh import read_signer
from sbl_ledger.formats.studies import read_study
from sbl_ledger.graph.projection import Projection
from sbl_ledger.importers.job import Import, run_import
from sbl_ledger.importers.loading import find_benchmark
from sbl_ledger.importers.origins import naming_other_origins
from sbl_ledger.importers.protocol import Importer, ImportOptions
from sbl_ledger.importers.tally import Tally
from sbl_ledger.ledger.journal import fingerprint_of
from sbl_ledger.ledger.keys import Keyring
from sbl_ledger.ledger.locations import is_url, open_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.signed import LastSigned
from sbl_ledger.ledger.sqlite import is_open
from sbl_ledger.ledger.store import Store
from sbl_ledger.ledger.writer import Writer, create_ledger
from sbl_ledger.proof.notes import VerifierKey
from sbl_ledger.reporting import Reporter
from sbl_ledger.studies.checking import Check, other_studies, warnings_on
from sbl_ledger.studies.outcome import limits_of
from sbl_ledger.studies.registering import Registration, register
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask, ask_for_cell, size_to_read
from sbl_ledger.tables.diff import Move, diff
from sbl_ledger.tables.question import Options, Question
from sbl_ledger.tables.render import plots
from sbl_ledger.tables.render.footnotes import warning_notes
from sbl_ledger.tables.run import draft_table, known_table, make_table, record
from sbl_ledger.tables.table import Table
from sbl_ledger.trace.cell import Trace, recorded_cell
from sbl_ledger.upkeep.acts import copy_ledger
from sbl_ledger.verify.report import Demands, Report
from sbl_ledger.verify.run import verify

StrPath = str | os.PathLike[str]


class Workspace:
    """Nothing is opened until it is needed. A setting that is None comes from the environment."""

    def __init__(
        self, ledger: StrPath | None, graph: str | None, actor: str | None, keys: StrPath | None, reporter: Reporter
    ) -> None:
        self.location = os.fspath(ledger or os.environ.get("SBL_LEDGER") or "ledger.sbl")
        self._path = None if is_url(self.location) else Path(self.location)
        self.reporter = reporter
        self._opened = ExitStack()
        self.keyring = Keyring(keys)
        self._actor = actor or os.environ.get("SBL_ACTOR")
        self.graph = graph or os.environ.get("SBL_GRAPH")
        if self.graph == "embedded":
            self.graph = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()
        for opened in ("_source", "_log"):
            vars(self).pop(opened, None)

    @property
    def is_bundle(self) -> bool:
        return self._path is not None and not is_open(self._path) and is_zip(self._path)

    @cached_property
    def _source(self) -> Store | Bundle:
        if not self.is_bundle:
            return self._opened.enter_context(closing(open_store(self.location, self.reporter)))
        folder = Path(self._opened.enter_context(tempfile.TemporaryDirectory(prefix="sbl-bundle-")))
        bundle = Bundle(Path(self.location), folder, self.reporter)
        self._opened.callback(bundle.store.close)
        return bundle

    @property
    def store(self) -> Store:
        return self._source.store if isinstance(self._source, Bundle) else self._source

    @cached_property
    def _log(self) -> Log:
        log = Log(self.store)
        try:
            if gap := LastSigned(self.keyring.folder, log.id).gap(log):
                self.reporter.note(f"{gap.what} {gap.why} Only `sbl-ledger restore` records into it.")
        except BadInput as error:
            self.reporter.note(f"{error.message} Nothing is recorded into the ledger.")
        return log

    @property
    def log(self) -> Log:
        self._log.refresh()
        return self._log

    @property
    def actor(self) -> str:
        try:
            return clean_name(self._actor or getpass.getuser(), "the actor")
        except (KeyError, OSError):  # a user id without a name, as in containers
            return "unknown"

    @property
    def writer(self) -> Writer:
        return Writer(self.log, self.keyring, self.actor, self.reporter, Forewarner(self.reporter))

    @property
    def projection(self) -> Projection:
        return Projection(self.log, self.graph, self.reporter)

    def read_only(self, graph: str) -> "Workspace":
        """The same ledger through another graph, and with no key to record anything."""
        return Workspace(self.location, graph, self._actor, os.devnull, self.reporter)

    def environment(self) -> dict[str, str]:
        """For another process on this ledger."""
        return {**os.environ, "SBL_LEDGER": self.location}

    def fingerprint(self) -> Hashable:
        """It differs once anything has written to the ledger, also where that can no longer be opened."""
        return fingerprint_of(self._path) if self._path else self.store.fingerprint()

    def create(self, benchmark: str) -> Path:
        """Returns where the new private key is."""
        definition = find_benchmark(benchmark, self.reporter)
        for notice in of_definition(definition):
            self.reporter.note(str(notice))
        if self._awaits_benchmark():
            writer = self.writer
            writer.record(lambda batch: batch.add(ev.BenchmarkAdopted(benchmark=definition)))
            return self.keyring.path(writer.log.id, writer.signing_key().verifier)
        return create_ledger(self.location, definition, self.keyring, self.actor)

    def _awaits_benchmark(self) -> bool:
        """Whether there is a ledger that the proxy made, and that has no benchmark yet."""
        try:
            with closing(open_store(self.location, self.reporter)) as store:
                return Log(store).state().lacks_benchmark
        except LedgerError:
            return False

    def writer_of_calls(self) -> Writer:
        """For the proxy. Where there is no ledger it makes one, without a benchmark."""
        if self._path is not None and not os.path.lexists(self._path):
            key_file = create_ledger(self.location, None, self.keyring, self.actor)
            self.reporter.note(
                f"Made {self.location}, which takes its benchmark from the first import. "
                f"Back up its private key, {key_file}"
            )
        writer = Writer(self.log, self.keyring, self.actor, self.reporter)
        writer.signing_key()  # without one, fail before any call comes
        return writer

    def run_import(
        self, importer: Importer, paths: Sequence[StrPath], duplicates: ev.Duplicates | None, options: ImportOptions
    ) -> Tally:
        """Files that imply a benchmark make their own ledger if there is none. That too is all or nothing."""

        def record(job: Import) -> None:
            if importer.implied_benchmark and job.state.lacks_benchmark:
                job.batch.add(ev.BenchmarkAdopted(benchmark=importer.implied_benchmark(job.files)))
            importer.record(job, options)

        is_absent = self._path is not None and not os.path.lexists(self._path)
        if importer.implied_benchmark is None or not is_absent:
            writer = self.writer
            files = self._inputs(paths, options.encoding)
            with naming_other_origins(files, importer.name):
                return run_import(writer, importer.name, files, duplicates, record)
        files = self._inputs(paths, options.encoding)
        with (
            naming_other_origins(files, importer.name),
            tempfile.TemporaryDirectory(prefix="sbl-import-") as folder,
            Workspace(Path(folder, "draft"), None, self.actor, folder, self.reporter) as draft,
        ):
            create_ledger(draft.location, importer.implied_benchmark(files), draft.keyring, self.actor)
            tally = run_import(draft.writer, importer.name, files, duplicates, record)
            key_file = self.keyring.save(draft.log.id, draft.writer.signing_key())
            try:
                copy_ledger(draft.log, self.location, self.reporter)
            except (LedgerError, OSError):
                key_file.unlink()
                raise
        self.writer.keep_head()
        self.reporter.note(f"Made {self.location} for {self.log.benchmark.name}. Back up its private key, {key_file}")
        return tally

    def _inputs(self, paths: Sequence[StrPath], encoding: str | None) -> list[InputFile]:
        return [InputFile(Path(path), self.reporter, encoding=encoding) for path in paths]

    def ask(self, table: str, as_of: int | None = None, **options: Unpack[Options]) -> Question:
        log = self.log
        return ask(log, table, size_to_read(log, as_of), **options)

    def table(self, question: Question, reuse: bool = False) -> Table:
        """With `reuse`, whoever may record gets a recorded answer back. For anyone else Cypher always runs."""
        table = self._answer(question, reuse)
        return self.warned([table], reuse)[0]

    def warned(self, tables: Sequence[Table], reuse: bool = False) -> list[Table]:
        """With the warnings that stand today, which are looked for once for all of them."""
        warnings, why_not = [], None
        try:
            if any(table.metric.runs and not table.definition.is_about_items for table in tables):
                warnings = self._warnings(reuse)
        except (LedgerError, *MACHINE_FAILURES) as error:
            # A recorded table and its trace need no graph, and are most wanted when that is at fault.
            why_not = explained(error).message
        state, size = self._log.state(), self._log.data_size(self._log.size)
        warned = (table.in_a_ledger_of(size).with_warnings(state, warnings) for table in tables)
        return [replace(table, why_unwarned=why_not) for table in warned]

    def _warnings(self, reuse: bool) -> list[Disclosure]:
        """With `reuse`, whoever may record gets those that they last found for the same events."""
        log, may_record = self.log, self.writer.can_write()
        remembered = Remembered(log)
        if reuse and may_record and (known := remembered.read()) is not None:
            return known
        with self.projection.current(remembered.size) as engine:
            warnings = warnings_of(engine, log, list(log.state().runs))
        if may_record:
            remembered.keep(warnings)
        return warnings

    def _answer(self, question: Question, reuse: bool = False) -> Table:
        if left_out := sorted(self.log.left_out):
            runs = self.log.state().runs
            self.reporter.note(f"This bundle leaves out: {', '.join(runs[run].title for run in left_out)}.")
        writer = self.writer
        known = known_table(self.log, question) if reuse and writer.can_write() else None
        return known or make_table(self.projection, writer, question)

    def trace(self, target: str, as_of: int | None = None, **options: Unpack[Options]) -> Trace:
        """`target` is a cell's id, or a table whose cell the options pick out."""
        log = self.log
        if target[:1].isdigit():
            if as_of is not None or any(value not in (None, {}) for value in options.values()):
                raise BadInput("a cell's id settles its question.", "Leave out --where, --round and the like.")
            table, position = recorded_cell(log, target)
        else:
            question = ask_for_cell(log, target, size_to_read(log, as_of), **options)
            known = known_table(log, question) if self.writer.can_write() else None
            table = known or draft_table(self.projection, self.writer, question)
            position = table.only_cell()  # or nothing is recorded
            table = known or record(self.writer, table)
        (table,) = self.warned([table], reuse=True)
        return Trace(log, table, position)

    def claims(self, path: StrPath, table: str | None, as_of: int | None, encoding: str | None) -> Audit:
        file = read_claims(InputFile(Path(path), self.reporter, encoding=encoding), table)
        return audit_claims(self.projection, self.writer, file, size_to_read(self.log, as_of)).with_warnings(
            self.warned
        )

    def diff(self, old: int, new: int | None, tables: Sequence[str], **options: Unpack[Options]) -> list[Move]:
        before, after = size_to_read(self.log, old), size_to_read(self.log, new)
        if new is not None and old > new:
            raise BadInput(f"size {old} comes after size {new}.", "Name the earlier one first.")
        return diff(self.projection, self.writer, before, after, tables, options)

    def plot(self, name: str, form: str, as_of: int | None, **options: Unpack[Options]) -> tuple[bytes, list[Table]]:
        """A figure, and the tables that it shows."""
        plot, log = plots.find(name), self.log
        if options.get("between") and not (plot.name in catalogue.TABLES and catalogue.TABLES[plot.name].compares):
            raise BadInput(f"the plot {plot.name} has no use for --between.")
        tables = self.warned(plots.tables_for(plot, log, size_to_read(log, as_of), options, self._answer))
        for note in warning_notes(tables):
            self.reporter.note(note)
        return plots.render(plot, tables, log.authority.origin, form, self.reporter), tables

    def check(self) -> list[Finding]:
        with self.projection.current() as engine:
            return run_checks(engine, self._log.state())

    def register_study(self, path: StrPath, encoding: str | None) -> Registration:
        return register(self.writer, read_study(InputFile(Path(path), self.reporter, encoding=encoding)))

    def check_studies(self, name: str | None, anchors: Anchors, demands: Demands) -> list[Check]:
        """Of one study, or of all. Unless the ledger verifies, this raises."""
        report = self.verify(anchors)
        for step in report.steps.values():
            if step.problems:
                raise IntegrityFailure(f"no study passes, because the step `{step.name}` fails: {step.problems[0]}")
        if report.account is None:
            raise report.obstacle or IntegrityFailure("no study passes, because the verification did not end.")
        account, checks = report.account, []
        chosen = [study.name for study in chosen_studies(account.state, name)]
        for outcome in account.outcomes:
            if outcome.study.name in chosen:
                notes = limits_of(self.log, account.state, outcome, anchors.authorities, anchors.witnesses)
                notes += other_studies(outcome, account.outcomes)
                warnings = warnings_on(outcome, account.warnings)
                checks.append(Check(outcome, warnings, notes, demands.strict, demands.accepted))
        return checks

    def account(self, anchors: Anchors | None = None) -> Account:
        """From the graph as it stands. Only `verify` shows that the graph and the events are sound."""
        anchors = anchors or Anchors()
        with self.projection.current() as engine:
            return disclose(engine, self._log, known=anchors.people, seeds=anchors.seeds)

    def people(self) -> list[Person]:
        with self.projection.current() as engine:
            inquiry = Inquiry(engine, self._log)
            return people_of(inquiry, work_of_people(inquiry))

    def status(self) -> Status:
        return status(self.projection, self.writer.can_write())

    def export(
        self, path: Path, where: Where, withheld: bool, render: Render, organisation: str | None = None
    ) -> tuple[int, ev.BundleExported]:
        """The event that records it."""
        return export(self.projection, self.writer, path, where, withheld, render, organisation)

    def anchors(
        self,
        key: str | None,
        since: StrPath | None,
        witnesses: Sequence[str] = (),
        certificate: StrPath | None = None,
        attestations: Sequence[StrPath] = (),
        signers: Sequence[str] = (),
        *,
        people: Sequence[str] = (),
        seeds: Sequence[int | str] = (),
    ) -> Anchors:
        if attestations and not signers:
            raise BadInput("anyone can sign under any name.", "Pass the signer's public key, from them, as --signer.")
        if signers and not attestations:
            raise BadInput("a signer signs an attestation.", "Pass that as --attestation.")
        if attestations:
            self.require_bundle()
        witness_keys = [read_witness(witness, self.reporter) for witness in witnesses]
        if since is None and any(isinstance(each, VerifierKey) for each in witness_keys):
            raise BadInput(
                "--witness: this is not a C2SP witness's key, and a countersigner signs a checkpoint.",
                "Pass that as --since.",
            )
        return Anchors(
            None if key is None else read_key(key, self.reporter),
            None if since is None else read_checkpoint(Path(since), self.reporter),
            witness_keys,
            [] if certificate is None else read_certificates(Path(certificate), self.reporter),
            [read_attestation(Path(path), self.reporter) for path in attestations],
            [read_signer(signer, self.reporter, "--signer") for signer in signers],
            [read_known(person, self.reporter) for person in people],
            [seed_of(seed) for seed in seeds],
        )

    def require_bundle(self) -> None:
        """For a sign-off."""
        if self._path is not None and not self._path.exists():
            raise BadInput(f"{self._path}: there is no such file.")
        if not self.is_bundle:
            raise BadInput(
                f"{self._path or 'the ledger'}: this is not a bundle, and a sign-off is on one.",
                "`sbl-ledger export` writes a bundle.",
            )

    @property
    def bundle(self) -> Bundle:
        """Only where `is_bundle`."""
        assert isinstance(self._source, Bundle)
        return self._source

    def verify(self, anchors: Anchors, demands: Demands | None = None, incremental: bool = False) -> Report:
        if incremental and anchors.kept is None:
            raise BadInput("--incremental starts from a checkpoint.", "Pass the one of your last `verify` as --since.")
        try:
            source = self._source
        except IntegrityFailure as failure:
            report, step = (Report.of_bundle(), "bundle") if self.is_bundle else (Report(), "tree")
            report.steps[step].fail(failure.message)
            return report
        except BadInput:
            raise
        except (LedgerError, *MACHINE_FAILURES) as obstacle:
            report = Report.of_bundle() if self.is_bundle else Report()
            report.stop_at(obstacle)
            return report
        with suppress(LedgerError, *MACHINE_FAILURES):  # the steps will say what is wrong
            _ = self._log  # opening it tells a key's holder of events that are missing
        return verify(
            source, self.graph, self.reporter, anchors, demands or Demands(), anchors.kept_size if incremental else 0
        )
