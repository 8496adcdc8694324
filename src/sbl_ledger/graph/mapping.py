"""The nodes and edges that each event implies. An event only adds: it never changes what is there."""

from collections.abc import Iterable
from functools import cached_property

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.graph import schema as g


class Mapping:
    def __init__(self, state: State) -> None:
        self._state = state

    def rows(self, events: Iterable[ev.Event]) -> g.Rows:
        rows: g.Rows = {kind: [] for kind in g.KINDS}
        for event in events:
            self._add(rows, event.index, event.body)
        return rows

    @cached_property
    def _first_use(self) -> dict[tuple[str, str], int]:
        """The item that brings each tag into being."""
        return {tag: index for index, item in reversed(self._state.items.items()) for tag in item.facets.items()}

    def _add(self, rows: g.Rows, at: int, body: ev.AnyBody) -> None:
        match body:
            case ev.LabelRecorded():
                rows[g.LABEL].append((at, body.round, body.rater, body.flag))
                rows[g.RATES] += [(at, response) for response in body.responses]
                criteria = self._state.benchmark.criterion
                rows[g.SCORES] += [(at, name, criteria[name].rank(score)) for name, score in body.scores.items()]
                if body.judgment is not None:
                    rows[g.READ_FROM].append((at, body.judgment))
            case ev.JudgmentRecorded():
                rows[g.JUDGMENT].append((at, body.rater, body.outcome, *_cost(body.call)))
                rows[g.ASSESSES].append((at, body.response))
                if body.call:
                    rows[g.REPLIES_TO].append((at, body.call.request))
            case ev.RequestSent(rater=str(), response=int()):
                rows[g.JUDGE_REQUEST].append((at, body.rater))
                rows[g.SHOWS].append((at, body.response))
            case ev.RequestSent():
                _add_request(rows, at, body, imported=False)
            case ev.ResponseRecorded():
                if body.call is None:  # the ledger did not see the call, so its request is implied, and says so
                    _add_request(rows, at, body, imported=True)
                rows[g.RESPONSE].append((at, body.outcome, *_cost(body.call)))
                rows[g.ANSWERS].append((at, body.call.request if body.call else at))
            case ev.ItemRecorded():
                rows[g.ITEM].append((at, body.key, body.turns))
                for number in range(1, body.turns + 1):
                    rows[g.TURN].append((g.turn_id(at, number), at, number))
                    rows[g.HAS_TURN].append((at, g.turn_id(at, number)))
                for tag in body.facets.items():
                    if self._first_use.get(tag) == at:
                        rows[g.TAG].append((g.tag_id(*tag), at, *tag))
                    rows[g.TAGGED].append((at, g.tag_id(*tag)))
            case ev.LedgerCreated():
                rows[g.CRITERION] += [(c.name, at, len(c.levels), c.threshold) for c in body.benchmark.criteria]
            case ev.RubricRecorded():
                rows[g.RUBRIC].append((at, body.name))
            case ev.RunOpened():
                rows[g.RUN].append((at, body.model, body.variant, body.repeat, body.family, body.size))
            case ev.RunPlanned():
                rows[g.PLAN].append((at,))
                rows[g.PLANS].append((at, body.run))
                rows[g.INCLUDES] += [(at, item) for item in body.items]
            case ev.JudgeAssigned():
                rows[g.JUDGE].append((at, body.rater, body.model))
                rows[g.JUDGES].append((at, body.run))
            case ev.MetricComputed():
                rows[g.METRIC].append((at, body.table, body.size, max((c.n for c in body.cells), default=0)))
                rows[g.DRAWS_ON] += [(at, run) for run in body.runs]
            case ev.MetricRetracted():
                rows[g.RETRACTION].append((at,))
                rows[g.RETRACTS].append((at, body.metric))


def _add_request(rows: g.Rows, at: int, body: ev.RequestSent | ev.ResponseRecorded, imported: bool) -> None:
    rows[g.REQUEST].append((at, imported))
    rows[g.IN_RUN].append((at, body.run))
    rows[g.ASKS].append((at, g.turn_id(body.item, body.turn)))


def _cost(call: ev.Call | None) -> tuple[int | None, ...]:
    return (call.latency_ms, call.input_tokens, call.output_tokens) if call else (None, None, None)
