"""The steps in their order. A step runs only if what it relies on is sound; one that did not run has not passed."""

from collections.abc import Iterator
from contextlib import contextmanager

from sbl_ledger.anchoring import Anchors
from sbl_ledger.bundles.unpack import Bundle
from sbl_ledger.disclosures import disclose
from sbl_ledger.errors import MACHINE_FAILURES, IntegrityFailure, LedgerError
from sbl_ledger.graph.engine import REBUILD
from sbl_ledger.graph.frames import Derived
from sbl_ledger.graph.projection import Projection
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import Store
from sbl_ledger.proof.notes import base64
from sbl_ledger.reporting import Reporter
from sbl_ledger.verify.bundle import check_tables, describe_bundle
from sbl_ledger.verify.checks import check_records
from sbl_ledger.verify.graph import check_graph
from sbl_ledger.verify.metrics import check_metrics
from sbl_ledger.verify.report import Demands, Report, Step
from sbl_ledger.verify.rules import check_rules
from sbl_ledger.verify.sign_off import check_sign_offs
from sbl_ledger.verify.signatures import check_timestamps
from sbl_ledger.verify.stored import check_stored_bytes
from sbl_ledger.verify.witnesses import check_witnesses


def verify(
    source: Store | Bundle, graph: str | None, reporter: Reporter, anchors: Anchors, demands: Demands, start: int
) -> Report:
    """`start` is 0 or, in an incremental verification, the size of the kept checkpoint.

    `graph` says where the graph is.
    """
    report = Report.of_bundle() if isinstance(source, Bundle) else Report()
    report.start, report.demands = start, demands
    if anchors.attestations:
        report.steps["sign-off"] = Step("sign-off")
    try:
        _take_steps(report, source, graph, reporter, anchors)
    except IntegrityFailure:
        raise
    except (LedgerError, *MACHINE_FAILURES) as obstacle:
        report.stop_at(obstacle)
    return report


def _take_steps(
    report: Report, source: Store | Bundle, graph: str | None, reporter: Reporter, anchors: Anchors
) -> None:
    steps, start = report.steps, report.start
    store = source.store if isinstance(source, Bundle) else source
    if isinstance(source, Bundle):
        describe_bundle(steps["bundle"], source)
        steps["bundle"].waiting = "that its CSV files are the recorded tables"
    steps["signatures"].waiting = "its timestamps and cosignatures, if it has any"

    # Steps 1 to 4: the bytes are the ones that were signed. Each reports its own problems. What stops the reading
    # altogether is put down to the tree.
    with _failures_go_to(steps["tree"]):
        groups = check_stored_bytes(report, store, anchors, start, reporter)
    if report.has_problems:
        return

    # Step 5. From here on events are read through a Log, which holds each against the root that step 2 found.
    with _failures_go_to(steps["rules"]):
        log = Log(store)
        if base64(log.root_at(report.size)) != report.root:
            raise IntegrityFailure("the file changed while it was read")
        replayed = check_rules(steps["rules"], log, groups, start, reporter)
        # The end of step 1: timestamps and cosignatures are events, so they are read once those are known to be valid.
        if not steps["rules"].problems:
            check_timestamps(steps["signatures"], log, anchors.authorities)
            report.witnessed = check_witnesses(steps["signatures"], log, report.size, anchors)
            steps["signatures"].waiting = ""
    if report.has_problems:
        return

    # Step 6, and then the two steps that ask the graph.
    projection = Projection(log, graph, reporter, Derived(start, report.size, replayed.implied))
    with projection.as_found() as engine:
        with _failures_go_to(steps["graph"]):
            check_graph(steps["graph"], projection, engine, start)
        if report.has_problems:
            steps["graph"].notes.append(REBUILD)
            return
        check_records(steps["checks"], engine, log.state(report.size), groups, start, report.demands.complete)
        check_metrics(steps["metrics"], engine, log, replayed.results, report.size, reporter)

        # The end of step 0: a bundle's CSV files are the tables that step 8 has computed again.
        if isinstance(source, Bundle) and not report.has_problems:
            check_tables(steps["bundle"], source, log)
            steps["bundle"].waiting = ""

        # No step, but the reason for them all: what the ledger says, from the graph that step 6 has compared.
        if not report.has_problems:
            witnessed = max((each.size for each in report.witnessed), default=0)
            old_readings = None if start else replayed.old_readings
            report.account = disclose(
                engine,
                log,
                size=report.size,
                witnessed=witnessed,
                old_readings=old_readings,
                known=anchors.people,
                seeds=anchors.seeds,
                kept=anchors.kept_size,
            )

    # Step 9: people have signed off on just that.
    if isinstance(source, Bundle) and report.account and anchors.attestations:
        check_sign_offs(steps["sign-off"], anchors, source.sha256, log.head, report.account)
        if report.has_problems:
            report.account = None
        else:
            report.attestations = anchors.attestations


@contextmanager
def _failures_go_to(step: Step) -> Iterator[None]:
    try:
        yield
    except IntegrityFailure as failure:
        step.fail(failure.message)
