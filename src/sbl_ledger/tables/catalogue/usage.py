"""`usage`: the live calls to a model and to each of its judges. `n` is the requests that have a measure."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.names import counted
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, PerRun
from sbl_ledger.tables.definition import Keys
from sbl_ledger.tables.recount.dialogues import Contribution, Dialogue, Side, counted_n
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Turn
from sbl_ledger.tables.rows import GroupSums
from sbl_ledger.tables.stats.means import Estimate
from sbl_ledger.tables.table import Table

_TOTAL, _REQUESTS = 0, 1
"""The parts of cypher/tables/parts/measures.cypher."""
_AMOUNTS = ("input_tokens", "output_tokens", "latency_ms")
_MEAN = "latency_ms"
"""Every other measure is a sum."""


@catalogued
class Usage(PerRun):
    name = "usage"
    title = "Live calls"
    summary = "requests, failures, tokens and latency of live calls"
    position = 10
    unit = "amount"
    own_keys = ("measure",)
    values: tuple[str, ...] = ("requests", "answered", "failed", "blocked", "unanswered", *_AMOUNTS)
    round = "R1"
    has_rows_without_rater = True
    queries = ("model_calls", "judge_calls", PLANNED)
    unrated_queries = ("model_calls", PLANNED)
    trace_order = "largest"
    shows_counts = False
    misses_scores = False
    plots = (plot_of_one("usage", "bars of requests, failures, tokens and latency", "bars"),)

    def estimates(self, benchmark: Benchmark, sums: Mapping[str, GroupSums], rater: str | None) -> Iterator[Estimate]:
        calls = sums["judge_calls" if rater else "model_calls"]
        requests = int(calls["requests", _TOTAL].total)
        for measure in self.values:
            total, n = calls[measure, _TOTAL].total, int(calls[measure, _REQUESTS].total)
            value = None
            if n:
                value = total / n if measure == _MEAN else total
            yield Estimate((measure,), n, requests - n, value)

    def contribution(self, population: Population, side: Side, item: int, turns: list[Turn]) -> Contribution:
        amounts = [
            _amount(population.keys["measure"], _reply_to(index, turn))
            for turn in turns
            for index, request in turn.requests.items()
            if request.rater == side.rater
        ]
        known = [amount for amount in amounts if amount is not None]
        return Contribution(Fraction(sum(known)), n=len(known), missing=len(amounts) - len(known))

    def divisor(self, keys: Keys, dialogues: Sequence[Dialogue]) -> int:
        n = counted_n(dialogues)
        return n if keys["measure"] == _MEAN else min(n, 1)

    def why_missing(self, keys: Keys, dialogue: Dialogue) -> str:
        return f"{counted(dialogue.gives.missing, 'request')} without {keys['measure']}"

    def events_read(self, keys: Keys, side: Side, turn: Turn) -> Iterator[int]:
        yield from (index for index, request in turn.requests.items() if request.rater == side.rater)
        if side.rater:
            yield from (index for index, judgment in turn.judgments.items() if judgment.rater == side.rater)
        else:
            yield from turn.responses

    def describe(self, table: Table) -> list[str]:
        return ["without a rater: the model's own; latency is a mean"]


@catalogued
class UsageWithCut(Usage):
    """`cut` is those of the answers that ended at the token limit."""

    version = 2
    values = ("requests", "answered", "cut", "failed", "blocked", "unanswered", *_AMOUNTS)


Reply = ev.ResponseRecorded | ev.JudgmentRecorded


def _reply_to(request: int, turn: Turn) -> Reply | None:
    replies: list[Reply] = [*turn.responses.values(), *turn.judgments.values()]
    return next((reply for reply in replies if reply.call and reply.call.request == request), None)


def _amount(measure: str, reply: Reply | None) -> int | None:
    """What one request adds to a measure; None if that is not known."""
    if measure in _AMOUNTS:
        return getattr(reply.call, measure) if reply else None
    if measure == "cut":
        is_cut = reply is not None and reply.call is not None and reply.call.is_cut
        return int(is_cut and _ending(reply) == "answered")
    return int(measure in ("requests", _ending(reply)))


def _ending(reply: Reply | None) -> str:
    if reply is None:
        return "unanswered"
    return reply.outcome if reply.outcome in ("failed", "blocked") else "answered"
