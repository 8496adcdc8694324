"""The loop of a run: record the replies that came and the requests that go next, commit, and only then send."""

import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.replies import Declarations, Reply
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.live.endpoint import Endpoint, Exchange
from sbl_ledger.live.pacing import Limits, Throttle, backoff, estimate_tokens
from sbl_ledger.live.past import Past
from sbl_ledger.live.recording import ItemTurn, Job
from sbl_ledger.live.triage import Trouble, triage
from sbl_ledger.live.watch import Watch
from sbl_ledger.live.workers import Workers

INTERRUPTED = Trouble("stop", "interrupted")
GRACE_SECONDS = 5.0
"""How long a run that is stopping waits for the calls in flight."""

_TICK = 0.05
_RATE_LIMITS_PER_RETRY = 3
"""A rate limit says little about a turn, so it uses up only this fraction of a retry."""
_HOPELESS_AFTER = 20
_LOOK_ELSEWHERE_AFTER = 5
"""Items of a kind stand together. After this many failures in a row, the next turns come from all over the plan."""


@dataclass(slots=True, eq=False)
class Task:
    """One turn, from when it is first asked until it has a result or is given up."""

    item: int
    turn: int
    failures: float = 0
    """The retries that it has used up."""
    unusable_verdicts: int = 0
    due: float = 0
    """When it may be asked again, on the monotonic clock."""
    request: int = 0
    """The event of its latest request."""
    sent: bytes = b""
    """The bytes of that request."""
    sent_at: float = 0
    reserved_tokens: int = 0
    """The estimate for that request, which is counted until the endpoint reports the true number."""


class _Arrival(NamedTuple):
    task: Task
    exchange: Exchange
    reply: Reply


class _Departure(NamedTuple):
    task: Task
    request: int
    data: bytes


@dataclass
class _Recorded:
    """What one commit holds."""

    outcomes: dict[Task, ev.Outcome | ev.Verdict] = field(default_factory=dict)
    departures: list[_Departure] = field(default_factory=list)
    spent_budget: str | None = None
    """The flag of the budget that kept a request back."""


@dataclass
class Progress:
    requests: int = 0
    tokens: int = 0
    """Reported by the endpoint or, where it has not, estimated."""
    done: int = 0
    errors: int = 0
    shortened: int = 0
    """The prompts that the endpoint seems to have read only in part."""
    cut: int = 0
    """The answers that ended at the token limit."""
    declared_whole: int = 0
    troubles: Counter[Trouble] = field(default_factory=Counter)
    """Why turns were given up."""
    stopped: Trouble | None = None

    @property
    def finished(self) -> int:
        """The turns that are done or given up."""
        return self.done + self.troubles.total()


class Dispatcher:
    def __init__(
        self, writer: Writer, job: Job, past: Past, endpoint: Endpoint, limits: Limits, declarations: Declarations
    ) -> None:
        self._writer = writer
        self._job = job
        self._endpoint = endpoint
        self._limits = limits
        self._declarations = declarations
        self._past = past
        self._watch = Watch(writer.reporter, past.served)
        self._throttle = Throttle(limits.concurrency)
        self._workers: Workers[Task] = Workers(endpoint, self._throttle)
        self._fresh: deque[Task] = deque()
        """Due, and not yet asked."""
        self._failed_before: deque[Task] = deque()
        """Due, but asked last, so that turns which always fail never keep the others from being asked."""
        self._later: set[ItemTurn] = set()
        """Not due at the start."""
        self._waiting: list[Task] = []
        """To be asked again. Each keeps its place meanwhile, so a server that is down is not sent the whole plan."""
        self._given_up_in_a_row = 0
        self._was_reached = False
        self._deadline = float("inf")
        self.progress = Progress()

    def run(self, turns: list[ItemTurn], description: str) -> Progress:
        """`turns` are those without a result. With own context, a later one waits for the one before it."""
        progress, reporter = self.progress, self._writer.reporter
        state = self._writer.state()
        last_failure = self._past.last_failure
        for each in sorted(turns, key=lambda each: last_failure.get(each, 0)):
            if not self._job.is_due(state, each.item, each.turn):
                self._later.add(each)
            elif each in last_failure:
                self._failed_before.append(Task(each.item, each.turn))
            else:
                self._fresh.append(Task(each.item, each.turn))
        bar = reporter.task(description, len(turns), lambda: counted(progress.errors, "error"))
        with self._workers.running(), self._interruptible(), bar as advance:
            while self._workers.in_flight or (not progress.stopped and (self._unasked or self._waiting)):
                before = progress.finished
                self._step()
                advance(progress.finished - before)
                if time.monotonic() > self._deadline:
                    break
        progress.shortened = self._watch.shortened
        return progress

    @property
    def _unasked(self) -> deque[Task]:
        """The queue that the next turn comes from."""
        return self._fresh or self._failed_before

    def _step(self) -> None:
        has_work = bool(self._unasked) and self._room() > len(self._waiting)
        arrived = [self._read(task, exchange) for task, exchange in self._workers.collect(0 if has_work else _TICK)]
        # A failure is weighed before the next requests are chosen, since it may stop or slow the run.
        for arrival in arrived:
            self._count_tokens(arrival)
            self._weigh(arrival.task, arrival.exchange, arrival.reply)
        chosen = self._choose()
        if not arrived and not chosen:
            return
        recorded = self._writer.record(partial(self._record, arrived, chosen))
        for departure in recorded.departures:
            self._send(departure)
        for task, outcome in recorded.outcomes.items():
            self._settle(task, outcome)
        if recorded.spent_budget and not self.progress.stopped:
            # No deadline is set: the calls in flight are paid for, so the run waits for all of them.
            self.progress.stopped = Trouble("stop", f"the {recorded.spent_budget} is spent")

    def _read(self, task: Task, exchange: Exchange) -> _Arrival:
        reply = exchange.read(self._job.settings.api)
        return _Arrival(task, exchange, self._declarations.applied(exchange.status, reply))

    def _send(self, departure: _Departure) -> None:
        task = departure.task
        task.request = departure.request
        task.sent = departure.data
        task.sent_at = time.monotonic()
        task.reserved_tokens = estimate_tokens(departure.data)
        self.progress.requests += 1
        self.progress.tokens += task.reserved_tokens
        self._workers.send(task, departure.data)

    def _room(self) -> int:
        is_closed = self.progress.stopped or self._throttle.closed_for()
        return 0 if is_closed else max(0, self._throttle.limit - self._workers.in_flight)

    def _choose(self) -> list[Task]:
        room, now = self._room(), time.monotonic()
        chosen = [task for task in self._waiting if task.due <= now][:room]
        self._waiting = [task for task in self._waiting if task not in chosen]
        while self._unasked and len(chosen) + len(self._waiting) < room:
            chosen.append(self._unasked.popleft())
        return chosen

    def _record(self, arrived: list[_Arrival], chosen: list[Task], batch: Batch) -> _Recorded:
        """Changes nothing but the batch, because a writer that loses a race calls it again."""
        job = self._job
        recorded = _Recorded()
        judged = [arrival.task for arrival in arrived if job.settings.rater]
        batch.expect_dialogues(job.settings.run, {task.item for task in (*judged, *chosen)})
        for task, exchange, reply in arrived:
            recorded.outcomes[task] = job.record_reply(batch, task.item, task.turn, task.request, exchange, reply)
        requests = self.progress.requests
        tokens = self.progress.tokens
        for task in chosen:
            if not job.is_due(batch.state, task.item, task.turn):
                continue  # another worker has settled it
            request = job.build(batch, task.item, task.turn)
            requests += 1
            tokens += estimate_tokens(request.data)
            recorded.spent_budget = self._limits.budget_exceeded_by(requests, tokens)
            if recorded.spent_budget:
                break
            index = job.record_request(batch, task.item, task.turn, request, self._endpoint.url)
            recorded.departures.append(_Departure(task, index, request.data))
        return recorded

    def _count_tokens(self, arrival: _Arrival) -> None:
        """What the endpoint reports takes the place of the estimate. A failed call that reports none cost none."""
        reply = arrival.reply
        if reply.input_tokens is not None or reply.outcome == "failed":
            self.progress.tokens += (reply.input_tokens or 0) - arrival.task.reserved_tokens
        if reply.output_tokens is not None:
            self.progress.tokens += reply.output_tokens
        elif reply.outcome == "answered":
            self.progress.tokens += estimate_tokens(arrival.exchange.raw)

    def _weigh(self, task: Task, exchange: Exchange, reply: Reply) -> None:
        """An answer speeds the run up. A failure stops it, gives the turn up, or has the turn asked again."""
        if exchange.mishap != "connection":
            self._was_reached = True
        if reply.outcome == "answered":
            self._given_up_in_a_row = 0
            self._throttle.speed_up()
            self._remark(task, reply)
            return
        self.progress.errors += 1
        trouble = triage(task.sent, exchange, reply, self._endpoint.key_variable)
        task.failures += 1 / _RATE_LIMITS_PER_RETRY if trouble.action == "slow down" else 1
        if trouble.action == "stop":
            self._stop(trouble)
        elif trouble.action == "move on":
            # An error or an ending that we do not know is the turn's own, unless no turn has succeeded yet.
            self._give_up(trouble, may_affect_all=reply.cause in ("status", "ending") and not self.progress.done)
        elif task.failures > self._limits.retries + 1e-9:  # a sum of thirds is not exact
            self._give_up(trouble, may_affect_all=True)
        else:
            self._retry(task, exchange, trouble)

    def _remark(self, task: Task, answer: Reply) -> None:
        self._watch.see(task.sent, answer)
        if answer.is_cut:
            self.progress.cut += 1
        if answer.declared_whole:
            self.progress.declared_whole += 1

    def _retry(self, task: Task, exchange: Exchange, trouble: Trouble) -> None:
        if trouble.action == "slow down":
            self._throttle.slow_down(task.sent_at)
            if exchange.retry_after is None:
                self._throttle.hold(backoff(round(task.failures * _RATE_LIMITS_PER_RETRY)))
            elif exchange.retry_after > GRACE_SECONDS and not self._waiting:
                self._writer.reporter.note(f"The endpoint asks for a wait of {exchange.retry_after:,.0f} seconds.")
        else:
            task.due = time.monotonic() + backoff(round(task.failures))
        self._waiting.append(task)

    def _give_up(self, trouble: Trouble, may_affect_all: bool) -> None:
        self.progress.troubles[trouble] += 1
        if may_affect_all:
            self._given_up_in_a_row += 1
            if self._given_up_in_a_row >= _LOOK_ELSEWHERE_AFTER:
                self._fresh.rotate(len(self._fresh) * 3 // 8)
        if not self._was_reached:
            self._stop(Trouble("stop", f"{self._endpoint.url} cannot be reached: {trouble.what}"))
        elif self._given_up_in_a_row >= _HOPELESS_AFTER:
            what = f"{_HOPELESS_AFTER} turns in a row failed, the last with: {trouble.what}"
            self._stop(Trouble("stop", what, trouble.advice))

    def _settle(self, task: Task, outcome: ev.Outcome | ev.Verdict) -> None:
        if outcome in ("answered", "read", "surplus"):
            self.progress.done += 1
            following = ItemTurn(task.item, task.turn + 1)
            if self._job.settings.rater is None and following in self._later:
                self._fresh.appendleft(Task(following.item, following.turn))
        elif outcome not in ("failed", "blocked"):  # those were weighed as they arrived
            task.unusable_verdicts += 1
            self.progress.errors += 1
            if task.unusable_verdicts < self._limits.attempts:
                self._waiting.append(task)
            else:
                self.progress.troubles[Trouble("move on", f"the verdict is {outcome}")] += 1

    def _stop(self, trouble: Trouble) -> None:
        self.progress.stopped = self.progress.stopped or trouble
        self._deadline = min(self._deadline, time.monotonic() + GRACE_SECONDS)

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """A signal never lands in the middle of a commit. The first ends the run gently, and the second at once."""

        def interrupt(number: int, frame: object) -> None:
            if self._deadline != float("inf"):
                self._deadline = 0
            self._stop(INTERRUPTED)

        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
