"""What each run lacks.

Most of it follows from counts over all runs at once. The checks list each turn, which is slower, and are asked only
where that matters: for a run that was asked live under several plans, or has calls that a content filter stopped.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sbl_ledger.checks import Finding, run_check
from sbl_ledger.disclosures.item_sets import plans_of
from sbl_ledger.domain.state import State
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine
from sbl_ledger.ledger.log import Log


@dataclass
class Calls:
    """The calls that one run lacks."""

    by_plan: Counter[int] = field(default_factory=Counter)
    """To its model, by the event that planned them. Imported answers all go by the first."""
    by_judge: Counter[str] = field(default_factory=Counter)
    blocked: int = 0
    """Those that a content filter stopped. They are in neither count above."""


@dataclass(frozen=True)
class Gaps:
    turns: int
    """All that are planned."""
    unanswered: int
    unlabelled: int
    """The answers that have no label, or lack one from a judge of the run."""
    calls: Calls
    too_few_raters: Finding
    disagreements: Finding


@dataclass
class _Counts:
    own_turns: dict[int, int] = field(default_factory=dict)
    """By item."""
    replies: Counter[str] = field(default_factory=Counter)
    """By outcome."""
    labelled: Counter[frozenset[str]] = field(default_factory=Counter)
    """Answers, by the judges that labelled them."""


def find_gaps(engine: Engine, log: Log, runs: Sequence[int]) -> dict[int, Gaps]:
    counts: dict[int, _Counts] = defaultdict(_Counts)
    for run, item, turns in engine.run(cypher.load("lookups/own_turns")).rows:
        counts[run].own_turns[item] = turns
    for run, outcome, replies in engine.run(cypher.load("lookups/replies")).rows:
        counts[run].replies[outcome] += replies
    for run, judges, answers in engine.run(cypher.load("lookups/labelled")).rows:
        counts[run].labelled[frozenset(judges)] += answers
    return {run: _gaps(engine, log, run, counts[run]) for run in runs}


def _gaps(engine: Engine, log: Log, run: int, counts: _Counts) -> Gaps:
    state = log.state()
    plan, judges, answered = state.plan(run), state.judges(run), counts.replies["answered"]
    turns = sum(counts.own_turns.get(item, state.items[item].turns) for item in plan.items)
    calls = Calls()
    for judge in judges:
        if lacking := answered - sum(number for by, number in counts.labelled.items() if judge in by):
            calls.by_judge[judge] = lacking
    is_live = plan.current(None) is not None
    if counts.replies["blocked"] or (answered < turns and is_live and len(plan.parts) > 1):
        calls = _listed_calls(engine, state, run)
    elif answered < turns:
        calls.by_plan[min(plans_of(log, state, run))] = turns - answered
    return Gaps(
        turns=turns,
        unanswered=turns - answered,
        unlabelled=answered - sum(number for by, number in counts.labelled.items() if by >= judges.keys()),
        calls=calls,
        too_few_raters=run_check(engine, state, "sample_without_raters", [run]),
        disagreements=run_check(engine, state, "open_disagreement", [run]),
    )


def _listed_calls(engine: Engine, state: State, run: int) -> Calls:
    calls = Calls()
    unanswered = run_check(engine, state, "turn_without_response", [run]).rows
    unlabelled = run_check(engine, state, "response_without_label", [run]).rows
    item_by_key = {state.items[item].key: item for item in state.plan(run).items}
    dialogues = state.dialogues(run, {item_by_key[row["item"]] for row in unanswered + unlabelled})
    for row in unanswered:
        dialogue = dialogues[item_by_key[row["item"]]]
        blocked_turns = {turn for turn, rater in dialogue.blocked if rater is None}
        # With its own context, the model cannot be asked a turn that comes after a blocked one.
        if row["turn"] in blocked_turns or (blocked_turns and state.benchmark.context == "own"):
            calls.blocked += 1
        else:
            calls.by_plan[row["event"]] += 1
    for row in unlabelled:
        dialogue = dialogues[item_by_key[row["item"]]]
        for rater in state.judges(run):
            if (row["turn"], rater) in dialogue.blocked:
                calls.blocked += 1
            elif not dialogue.has_result(row["turn"], rater):
                calls.by_judge[rater] += 1
    return calls
