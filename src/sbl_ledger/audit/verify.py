"""What "verified" means: eight steps, each of which names the first event at fault.

Steps 1 to 4 (integrity.py) show that the bytes are the ones that were signed. Only then do steps 5 to 8
ask whether what was signed is right.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

from sbl_ledger.audit.anchoring import Anchors, check_timestamps
from sbl_ledger.audit.bundles import check as bundle_check
from sbl_ledger.audit.bundles.unpack import Bundle
from sbl_ledger.audit.checks import run_checks
from sbl_ledger.audit.claims import audit_problem
from sbl_ledger.audit.comparison import Comparison
from sbl_ledger.audit.integrity import check_integrity
from sbl_ledger.audit.report import Report, Step
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.rules import Context, RuleBroken, Rules
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.graph.engine import REBUILD, Engine
from sbl_ledger.graph.projection import Projection
from sbl_ledger.graph.schema import Edge, Node
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import Store
from sbl_ledger.proof.notes import base64
from sbl_ledger.reporting import Reporter
from sbl_ledger.results.compute import compute
from sbl_ledger.results.definitions import TABLES
from sbl_ledger.results.questions import Wish, ask

_REWORDED = "some tables name another query than this release has; its own gives the same cells"
_UNCHECKED = {
    "verdict": "whether {} and their labels follow from the judge's text and the judged one",
    "response": "whether {} failed or were answered, by their text",
    "request": "whether {} held the prescribed text",
    "setting": "the extra text of {}",
    "length": "{} against the item's text",
    "vocabulary": "{} against the items' text",
    "sample": "the draw of {} over another run",
    "retraction": "what {} withdrew",
}
_FLAGS = {
    "kept": "kept from a file's score, though the reply alone gives no clear verdict",
    "overruled": "read from the reply, though the file gave another score",
}


def verify(
    source: Store | Bundle, graph_url: str | None, reporter: Reporter, anchors: Anchors, require_complete: bool
) -> Report:
    bundle, store = (source, source.store) if isinstance(source, Bundle) else (None, source)
    report = Report.of_bundle() if bundle else Report()
    steps = report.steps
    if bundle:
        bundle_check.describe(steps["bundle"], bundle)
    with _failures_go_to(steps["tree"]):
        check_integrity(report, store, anchors, reporter)
    if report.has_problems:
        return report
    with _failures_go_to(steps["rules"]):
        log = Log(store)
        if base64(log.root_at(report.size)) != report.root:
            raise IntegrityFailure("the file changed while it was read")
        metrics = _replay_rules(steps["rules"], log, report.size, reporter)
        if not steps["rules"].problems:
            check_timestamps(steps["signatures"], log, anchors.authorities)
    if report.has_problems:
        return report
    projection = Projection(log, graph_url, reporter)
    with projection.as_found() as engine:
        with _failures_go_to(steps["graph"]):
            _compare_graph(steps["graph"], projection, engine)
        if report.has_problems:
            steps["graph"].notes.append(REBUILD)
            return report
        _run_checks(steps["checks"], engine, log.state(report.size), require_complete)
        _recompute_metrics(steps["metrics"], engine, log, metrics, report.size, reporter)
    if bundle and not report.has_problems:
        bundle_check.check_contents(steps["bundle"], bundle, log)
    return report


@contextmanager
def _failures_go_to(step: Step) -> Iterator[None]:
    try:
        yield
    except IntegrityFailure as failure:
        step.fail(failure.message)


def _replay_rules(step: Step, log: Log, size: int, reporter: Reporter) -> list[int]:
    """Step 5. No event breaks a rule, and each R1 label follows again from the judge's raw reply.

    Returns the indexes of the metrics and the audits of claims that it met.
    """
    unchecked: Counter[tuple[str, str]] = Counter()
    rules = Rules(Context(State(log.benchmark, left_out=log.left_out), log.blob, log.event, unchecked))
    metrics: list[int] = []
    r1_flags: Counter[str | None] = Counter()
    calls: Counter[str] = Counter()
    index = corrections = verdicts = 0
    try:
        with reporter.task("Replaying the rules", size) as advance:
            for event in log.events(0, size):
                index, body = event.index, event.body
                if event.scope != body.scope(index):
                    raise RuleBroken(f"its scope is {event.scope}, not {body.scope(index)}.")
                rules.admit(index, body)
                verdicts += isinstance(body, ev.JudgmentRecorded)
                if isinstance(body, ev.MetricComputed | ev.ClaimsAudited):
                    metrics.append(index)
                elif isinstance(body, ev.LabelRecorded) and body.round == "R1":
                    r1_flags[body.flag] += 1
                elif isinstance(body, ev.LabelRetracted) or (isinstance(body, ev.LabelRecorded) and body.supersedes):
                    corrections += 1
                elif isinstance(body, ev.RequestSent | ev.DraftAsked):
                    calls["sent"] += 1
                elif isinstance(body, ev.ResponseRecorded | ev.JudgmentRecorded | ev.DraftAnswered) and body.call:
                    calls.update(["ended", "redacted"] if body.call.redacted else ["ended"])
                advance(1)
        rules.finish()
    except RuleBroken as broken:
        step.fail(f"event {index}: {broken.message.removesuffix('.')}")
    skipped = Counter({what: sum(n for (its, _), n in unchecked.items() if its == what) for what, _ in unchecked})
    step.summary = f"no rule broken; {counted(verdicts - skipped['verdict'], 'verdict')} read again from raw replies"
    step.notes += [
        f"not checked: {_UNCHECKED[what].format(counted(n, what))}, as that is {why}"
        for (what, why), n in unchecked.items()
    ]
    step.notes += [f"{counted(r1_flags[flag], 'label')} {what}" for flag, what in _FLAGS.items() if r1_flags[flag]]
    if corrections:
        step.notes.append(f"{counted(corrections, 'label')} superseded or retracted, each with a reason")
    if calls:
        step.summary += f"; {counted(calls['sent'] - skipped['request'], 'request')} built again"
    if unanswered := calls["sent"] - calls["ended"]:
        step.notes.append(f"{counted(unanswered, 'request')} with no recorded reply: in flight, or lost in a crash")
    if calls["redacted"]:
        step.notes.append(f"{counted(calls['redacted'], 'reply')} from which the API key was redacted")
    return metrics


def _compare_graph(step: Step, projection: Projection, engine: Engine) -> None:
    """Step 6. The graph is compared as it was found, and only then brought up to date and compared again."""
    if engine.marker() is None and engine.holds_events():
        step.fail("the graph has nodes, but no Projection node that says which events they are from")
        return
    marker = projection.adopt(engine)
    comparison = Comparison(projection, engine)
    for problem in comparison.differences(marker.size):
        step.fail(problem)
    if not step.problems and marker.size < projection.log.size:
        for problem in comparison.differences(projection.catch_up(engine, marker).size):
            step.fail(problem)
    nodes, edges = counted(comparison.total(Node), "node"), counted(comparison.total(Edge), "edge")
    step.summary = f"{nodes} and {edges}, as the events imply"


def _run_checks(step: Step, engine: Engine, state: State, require_complete: bool) -> None:
    """Step 7. Cypher finds no orphan and no duplicate. A gap in coverage is a note, unless it must not be."""
    findings = run_checks(engine, state)
    for finding in findings:
        if finding.fails(require_complete):
            step.fail(str(finding))
        elif finding.rows:
            step.notes.append(str(finding))
    step.summary = f"{counted(len(findings), 'Cypher check')}; no orphan, no duplicate"


def _recompute_metrics(step: Step, engine: Engine, log: Log, metrics: list[int], size: int, reporter: Reporter) -> None:
    """Step 8. Each recorded table comes out the same, from the shipped query, as of its own size."""
    retractions, done = log.state(size).retractions, Counter[str]()
    with reporter.task("Recomputing tables", len(metrics)) as advance:
        for index in metrics:
            result, problem = log.event(index).body, None
            if index in retractions:
                step.notes.append(f"metric {index} was retracted by event {retractions[index]}, and is not checked")
            elif isinstance(result, ev.MetricComputed):
                done.update(table=1, cell=len(result.cells))
                problem = _metric_problem(step, engine, log, index, result)
            elif isinstance(result, ev.ClaimsAudited):
                done.update(claim=len(result.claims))
                problem = audit_problem(engine, log, index, result)
            if problem:
                step.fail(f"event {index}: {problem}")
            advance(1)
    step.summary = f"{counted(done['table'], 'table')} with {counted(done['cell'], 'cell')} recomputed"
    if done["claim"]:
        step.summary += f"; {counted(done['claim'], 'claim')} audited again"


def _metric_problem(step: Step, engine: Engine, log: Log, index: int, metric: ev.MetricComputed) -> str | None:
    definition = TABLES.get(metric.table)
    if definition is None or definition.version != metric.version:
        return f"this release has no table {metric.table} in version {metric.version}; try a newer one"
    state = log.state(metric.size)
    try:
        again = compute(
            engine, state, definition, ask(state, metric.table, Wish.of(metric.question)).question, metric.size
        )
    except BadInput as error:
        return f"its question cannot be asked: {error.message}"
    for position, (recorded, right) in enumerate(zip_longest(metric.cells, again.cells)):
        if recorded != right:
            return f"cell {index}.{position} is recorded as {_cell(recorded)}, but comes out as {_cell(right)}"
    if differing := [name for name, value in again if name != "query_sha256" and getattr(metric, name) != value]:
        return f"its {', '.join(differing)} is not what this release's table {metric.table} has"
    if metric.query_sha256 != again.query_sha256 and _REWORDED not in step.notes:
        step.notes.append(_REWORDED)
    return None


def _cell(cell: ev.Cell | None) -> str:
    if cell is None:
        return "absent"
    figures = cell.model_dump(exclude={"key", "value"}, exclude_none=True)
    return f"{' / '.join(cell.key)} = {cell.value} ({', '.join(f'{name} {value}' for name, value in figures.items())})"
