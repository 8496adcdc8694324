"""What a ledger holds, what it lacks, and the command that would supply it. It records nothing."""

from collections import Counter
from typing import TypedDict

from sbl_ledger.browse.advice import Advice, next_steps, what_is_missing
from sbl_ledger.browse.gaps import Gaps, find_gaps
from sbl_ledger.domain import curation
from sbl_ledger.domain.state import State
from sbl_ledger.graph.projection import Projection


class RunRow(TypedDict):
    model: str
    variant: str
    repeat: int
    dialogues: int
    turns: int
    unanswered: int
    unlabelled: int
    judges: str
    raters: int


class Status(TypedDict):
    ledger: str
    benchmark: str
    size: int
    writable: bool
    items: dict[curation.Status, int]
    releases: list[str]
    runs: list[RunRow]
    left_out: list[str]
    """The runs that a bundle does not hold."""
    missing: list[Advice]
    next: list[Advice]


RUN_COLUMNS = list(RunRow.__annotations__)


def status(projection: Projection, can_write: bool) -> Status:
    log = projection.log
    with projection.current() as engine:
        state = log.state()
        held = [run for run in state.runs if run not in state.left_out]
        gaps = find_gaps(engine, log, held)
    items = Counter(state.status(item) for item in state.dataset())
    missing = list(what_is_missing(log, state, items, gaps))
    return {
        "ledger": log.store.name,
        "benchmark": state.benchmark.name,
        "size": log.size,
        "writable": can_write,
        "items": dict(items),
        "releases": [release.name for release in state.curation.releases.values()],
        "runs": [_run_row(state, run, gaps[run]) for run in held],
        "left_out": [state.runs[run].title for run in sorted(state.left_out)],
        "missing": missing,
        "next": list(next_steps(log, state, missing, can_write)),
    }


def _run_row(state: State, run: int, gaps: Gaps) -> RunRow:
    opened = state.runs[run]
    items = state.plan(run).items
    return {
        "model": opened.model,
        "variant": opened.variant,
        "repeat": opened.repeat,
        "dialogues": len(items),
        "turns": gaps.turns,
        "unanswered": gaps.unanswered,
        "unlabelled": gaps.unlabelled,
        "judges": ", ".join(state.judges(run)),
        "raters": len(state.raters(run)),
    }
