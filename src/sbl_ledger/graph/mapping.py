"""The nodes and edges that each event implies. An event only adds: it never changes what is there."""

from collections.abc import Iterable
from functools import cached_property

from sbl_ledger.domain import events as ev
from sbl_ledger.graph import schema as g
from sbl_ledger.ledger.log import Log


class Mapping:
    def __init__(self, log: Log) -> None:
        self._log, self._state = log, log.state()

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
                if body.supersedes is not None:
                    _add_correction(rows, at, body.supersedes)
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
                rows[g.ITEM].append((at, body.key, body.turns, body.author is None, body.author, g.fingerprint(at)))
                rows[g.REVISES] += [] if body.revises is None else [(at, body.revises)]
                rows[g.WRITTEN_WITH] += [(at, draft) for draft in body.drafts or ()]
                for number in range(1, body.turns + 1):
                    rows[g.TURN].append((g.turn_id(at, number), at, number))
                    rows[g.HAS_TURN].append((at, g.turn_id(at, number)))
                for tag in body.facets.items():
                    if self._first_use.get(tag) == at:
                        rows[g.TAG].append((g.tag_id(*tag), at, *tag))
                    rows[g.TAGGED].append((at, g.tag_id(*tag)))
            case ev.LedgerCreated():
                rows[g.CRITERION] += [
                    (c.name, at, len(c.levels), c.threshold, c.large_gap) for c in body.benchmark.criteria
                ]
            case ev.RubricRecorded():
                rows[g.RUBRIC].append((at, body.name))
            case ev.RunOpened():
                rows[g.RUN].append((at, body.model, body.variant, body.repeat, body.family, body.size))
            case ev.RunPlanned():
                rows[g.PLAN].append((at,))
                rows[g.PLANS].append((at, body.run))
                rows[g.PINS] += [] if body.release is None else [(at, body.release)]
                rows[g.INCLUDES] += [(at, item) for item in body.items]
            case ev.JudgeAssigned():
                rows[g.JUDGE].append((at, body.rater, body.model))
                rows[g.JUDGES].append((at, body.run))
            case ev.MetricComputed():
                rows[g.METRIC].append((at, body.table, body.size, max((c.n for c in body.cells), default=0)))
                rows[g.DRAWS_ON] += [(at, run) for run in body.runs]
            case ev.MetricRetracted():
                rows[g.RETRACTION].append((at,))
                rows[g.RETRACTS] += [(at, body.metric)] if self._log.row(body.metric).body else []  # else left out
            case ev.LengthsCounted():
                rows[g.LENGTHS].append((at,))
                rows[g.MEASURES] += [(at, each.item, each.user, each.assistant, each.replies) for each in body.lengths]
            case ev.VocabularyCounted():
                rows[g.VOCABULARY].append((at, len(body.items)))
                rows[g.COUNTS] += [(at, item) for item in body.items]
                for each in body.frequencies:
                    name = f"{at}/{each.length}/{each.uses}"
                    rows[g.FREQUENCY].append((name, at, each.length, each.uses, each.grams))
                    rows[g.FINDS].append((at, name))
            case _:
                _add_peoples_work(rows, at, body)


def _add_peoples_work(rows: g.Rows, at: int, body: ev.AnyBody) -> None:
    match body:
        case ev.LabelRetracted():
            _add_correction(rows, at, body.label)
        case ev.DraftAnswered():
            rows[g.DRAFT].append((at, body.key, body.outcome))
        case ev.ItemReviewed():
            rows[g.REVIEW].append((at, body.reviewer, "peer" if body.audit is None else "audit", not body.failed))
            rows[g.REVIEWS].append((at, body.item))
        case ev.AuditOpened():
            rows[g.AUDIT].append((at, body.day))
            rows[g.COVERS] += [(at, item, item in body.drawn) for item in body.items]
        case ev.AuditClosed():
            rows[g.AUDIT_RESULT].append((at, body.passed))
            rows[g.CLOSES].append((at, body.audit))
        case ev.DatasetReleased():
            rows[g.RELEASE].append((at, body.name))
            rows[g.RELEASES] += [(at, item) for item in body.items]
        case ev.SampleDrawn():
            rows[g.SAMPLE].append((at, body.name, body.raters))
            rows[g.DRAWS] += [(at, dialogue.item, dialogue.run) for dialogue in body.dialogues]


def _add_correction(rows: g.Rows, at: int, label: int) -> None:
    rows[g.CORRECTION].append((at,))
    rows[g.WITHDRAWS].append((at, label))


def _add_request(rows: g.Rows, at: int, body: ev.RequestSent | ev.ResponseRecorded, imported: bool) -> None:
    rows[g.REQUEST].append((at, imported))
    rows[g.IN_RUN].append((at, body.run))
    rows[g.ASKS].append((at, g.turn_id(body.item, body.turn)))


def _cost(call: ev.Call | None) -> tuple[int | None, ...]:
    return (call.latency_ms, call.input_tokens, call.output_tokens) if call else (None, None, None)
