"""The nodes and edges that each event implies. An event only adds: it never changes what is there.

A row has its values in the order that `schema.py` gives for its kind. `at` is the event's index.
"""

import json
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor
from typing import assert_never
from urllib.parse import urlsplit

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Criterion, Score
from sbl_ledger.domain.digests import item_digest, rubric_digest, settings_digest, tuning_digest
from sbl_ledger.domain.proxied.forms import form_of
from sbl_ledger.domain.replies.reading2 import ending_of
from sbl_ledger.domain.studies import fixed_settings, recorded_settings
from sbl_ledger.graph import schema as g
from sbl_ledger.graph.times import stamp
from sbl_ledger.ledger.log import Log

_NO_CALL = (None,) * 8
_CUT_IN_FILE = (None, None, None, True, None, None, None, None)


class Mapping:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._criteria = log.benchmark.criterion
        self._imports: dict[str, list[int]] = {}
        """From a file's hash to the events that name it."""
        self._score = lru_cache(maxsize=4096)(self._value_and_rank)

    def rows(self, events: Iterable[ev.Event]) -> g.Rows:
        """Of some events, each by itself."""
        rows: g.Rows = {kind: [] for kind in g.KINDS}
        for event in events:
            self.add(rows, event.index, event.body)
        return rows

    def add(self, rows: g.Rows, at: int, body: ev.AnyBody) -> None:
        match body:  # the most frequent types first
            case ev.LabelRecorded():
                self._add_label(rows, at, body)
            case ev.JudgmentRecorded():
                origin = self._origin(at, body)
                rows[g.JUDGMENT].append((at, body.rater, body.outcome, *origin, body.parser, body.astray))
                rows[g.ASSESSES].append((at, body.response))
                if body.call:
                    rows[g.REPLIES_TO].append((at, body.call.request))
            case ev.RequestSent():
                if body.rater is not None and body.response is not None:
                    rows[g.JUDGE_REQUEST].append((at, body.rater, *_sent(body)))
                    rows[g.SHOWS].append((at, body.response))
                else:
                    _add_request(rows, at, body)
            case ev.ResponseRecorded():
                if body.call is None:  # the ledger did not see the call, so its request is implied, and says so
                    _add_request(rows, at, body)
                rows[g.RESPONSE].append((at, body.outcome, *self._origin(at, body)))
                rows[g.ANSWERS].append((at, body.call.request if body.call else at))
            case ev.DialogueRecorded():
                file = self._file(at, body.source.file)
                rows[g.DIALOGUE].append((at, body.run, body.turns, file, body.blobs.get("system")))
                rows[g.PURSUES].append((at, body.item))
                _add_turns(rows, at, body.item, body.turns)
            case ev.ItemRecorded():
                self._add_item(rows, at, body)
            case ev.CallForwarded():
                is_auxiliary = form_of(body.method, body.path) == "auxiliary"
                rows[g.PROXIED_CALL].append((at, body.model, _host(body.url), is_auxiliary))
            case ev.CallReturned():
                rows[g.PROXIED_REPLY].append((at, body.status, body.model, len(body.spoken)))
                rows[g.RETURNS] += self._to_call(at, body.request)
            case ev.CallTied():
                call = body.request, body.reply, body.choice, body.judgment, body.asked, body.served
                rows[g.TIE].append((at, body.run, body.item, body.part, *call, bool(body.cut), bool(body.stop)))
                rows[g.EXPLAINS].append((at, body.response))
                rows[g.ACCOUNTS_FOR] += self._to_call(at, body.request)
            case ev.LedgerCreated() | ev.BenchmarkAdopted():
                if body.benchmark:
                    rows[g.CRITERION] += [_criterion(at, criterion) for criterion in body.benchmark.criteria]
            case ev.RubricRecorded():
                rows[g.RUBRIC].append((at, body.name, rubric_digest(body)))
            case ev.RunOpened():
                rows[g.RUN].append((at, body.model, body.variant, body.repeat, body.family, body.size))
            case ev.RunPlanned():
                rows[g.PLAN].append((at, body.sample.seed if body.sample else None))
                rows[g.PLANS].append((at, body.run))
                if body.release is not None:
                    rows[g.PINS].append((at, body.release))
                rows[g.INCLUDES] += [(at, item) for item in body.items]
            case ev.JudgeAssigned():
                verdicts = _listed(body.verdicts or self._log.benchmark.verdicts)
                rows[g.JUDGE].append((at, body.rater, body.model, body.parser, verdicts))
                rows[g.JUDGES].append((at, body.run))
            case ev.MetricComputed():
                largest_n = max((cell.n for cell in body.cells), default=0)
                rows[g.METRIC].append((at, body.table, body.size, largest_n))
                rows[g.DRAWS_ON] += [(at, run) for run in body.runs]
            case ev.MetricRetracted():
                rows[g.RETRACTION].append((at,))
                if self._log.row(body.metric).body:  # a bundle may have left the metric out
                    rows[g.RETRACTS].append((at, body.metric))
            case ev.LengthsCounted():
                rows[g.LENGTHS].append((at,))
                rows[g.MEASURES] += [(at, each.item, each.user, each.assistant, each.replies) for each in body.lengths]
            case ev.VocabularyCounted():
                _add_vocabulary(rows, at, body)
            case ev.LabelRetracted():
                _add_correction(rows, at, body.label)
            case ev.DraftAnswered():
                rows[g.DRAFT].append((at, body.key, body.outcome))
            case ev.ItemReviewed():
                stage = "peer" if body.audit is None else "audit"
                rows[g.REVIEW].append((at, body.reviewer, stage, not body.failed))
                rows[g.REVIEWS].append((at, body.item))
                if body.signed:
                    rows[g.REVIEWS_AS].append((at, g.act_id(body.signed.statement, body.signed.act)))
            case ev.PersonEnrolled():
                rows[g.PERSON].append((at, body.name, body.key))
            case ev.ActsSigned():
                rows[g.ACT] += [(g.act_id(at, place), at, body.person, act) for place, act in enumerate(body.acts)]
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
                rows[g.SAMPLE].append((at, body.name, body.raters, body.sample.seed))
                rows[g.DRAWS_FROM] += [(at, run) for run in body.runs]
                rows[g.DRAWS] += [(at, dialogue.item, dialogue.run) for dialogue in body.dialogues]
            case ev.RunConfigured():
                digests = settings_digest(body), tuning_digest(recorded_settings(body))
                rows[g.SETTINGS].append((at, body.run, body.rater or "", *digests, _listed(body.rubrics)))
                rows[g.WORKS_BY] += [(at, rubric) for rubric in body.rubrics or ()]
            case ev.FileImported():
                rows[g.FILE].append((at, body.kind, body.duplicates))
            case ev.TextErased():
                rows[g.ERASED_TEXT] += [
                    (f"{at}/{place}", at, text.event, text.role) for place, text in enumerate(body.texts)
                ]
            case ev.LedgerRestored():
                rows[g.RESTORE].append((at, body.size))
            case ev.CheckpointTimestamped():
                rows[g.STAMP] += stamp(self._log, at, body)
            case ev.KeysChanged() | ev.CheckpointCosigned() | ev.BundleExported():
                pass  # they vouch for the ledger, and say nothing of an evaluation
            case ev.DraftAsked():
                pass  # no query asks how a draft was obtained: that is read from the ledger
            case ev.TaxonomyExtended() | ev.RaterJoined():
                pass  # a value appears with the first item that has it, and a rater on their labels
            case ev.StudyRegistered():
                _add_study(rows, at, body)
            case ev.ClaimsAudited():
                pass  # no number rests on an audit of claims
            case _:
                assert_never(body)

    def _to_call(self, at: int, call: int) -> list[g.Values]:
        """An edge, unless a bundle leaves the call out."""
        extent = self._log.store.extent
        return [] if extent and call in extent.calls_left_out else [(at, call)]

    def _origin(self, at: int, body: ev.ResponseRecorded | ev.JudgmentRecorded) -> g.Values:
        """Its call, its run and its file."""
        is_cut_in_file = isinstance(body, ev.ResponseRecorded) and body.cut
        call = _CUT_IN_FILE if is_cut_in_file else _call(body.call)
        return *call, body.run, self._file(at, body.source.file) if body.source else None

    def _file(self, at: int, sha256: str) -> int | None:
        """The latest event before `at` that names it."""
        if sha256 not in self._imports:
            self._imports[sha256] = [each.index for each in self._log.about(ev.file_subject(sha256))]
        earlier = bisect_left(self._imports[sha256], at)
        return self._imports[sha256][earlier - 1] if earlier else None

    def _value_and_rank(self, name: str, score: Score) -> tuple[int, int]:
        criterion = self._criteria[name]
        return score if isinstance(score, int) else _coarse(criterion, score), criterion.rank(score)

    def _add_label(self, rows: g.Rows, at: int, label: ev.LabelRecorded) -> None:
        rows[g.LABEL].append((at, label.round, label.rater, label.flag, label.run))
        rows[g.RATES] += [(at, response) for response in label.responses]
        for name, score in label.scores.items():
            rows[g.SCORES].append((at, name, *self._score(name, score)))
        if label.judgment is not None:
            rows[g.READ_FROM].append((at, label.judgment))
        if label.supersedes is not None:
            _add_correction(rows, at, label.supersedes)
        if label.signed:
            rows[g.LABELS_AS].append((at, g.act_id(label.signed.statement, label.signed.act)))

    def _add_item(self, rows: g.Rows, at: int, item: ev.ItemRecorded) -> None:
        is_imported = item.author is None
        rows[g.ITEM].append((at, item.key, item.turns, is_imported, item.author, g.fingerprint(at), item_digest(item)))
        if item.revises is not None:
            rows[g.REVISES].append((at, item.revises))
        rows[g.WRITTEN_WITH] += [(at, draft) for draft in item.drafts or ()]
        _add_turns(rows, at, at, item.turns)
        for facet, value in item.facets.items():
            tag = g.tag_id(facet, value)
            if self._first_use.get((facet, value)) == at:
                rows[g.TAG].append((tag, at, facet, value))
            rows[g.TAGGED].append((at, tag))

    @cached_property
    def _first_use(self) -> dict[tuple[str, str], int]:
        """From a facet and a value to the item that brings their tag into being."""
        first: dict[tuple[str, str], int] = {}
        for event in self._log.about(ev.ItemRecorded.SUBJECT):
            if isinstance(event.body, ev.ItemRecorded):
                for facet_and_value in event.body.facets.items():
                    first.setdefault(facet_and_value, event.index)
        return first


def _add_turns(rows: g.Rows, at: int, item: int, turns: int) -> None:
    for number in range(1, turns + 1):
        turn = g.turn_id(at, number)
        rows[g.TURN].append((turn, at, number, turns))
        rows[g.HAS_TURN].append((item, turn))


def _add_vocabulary(rows: g.Rows, at: int, vocabulary: ev.VocabularyCounted) -> None:
    rows[g.VOCABULARY].append((at, len(vocabulary.items)))
    rows[g.COUNTS] += [(at, item) for item in vocabulary.items]
    for frequency in vocabulary.frequencies:
        name = f"{at}/{frequency.length}/{frequency.uses}"
        rows[g.FREQUENCY].append((name, at, frequency.length, frequency.uses, frequency.grams))
        rows[g.FINDS].append((at, name))


def _add_study(rows: g.Rows, at: int, study: ev.StudyRegistered) -> None:
    of_model, of_judge = (tuning_digest(fixed_settings(study, is_judge)) for is_judge in (False, True))
    judging = study.judge, study.rater, of_judge, _listed(study.rubrics), _listed(study.verdicts)
    seed = study.sample.seed if study.sample else None
    rows[g.STUDY].append((at, study.name, seed, of_model, *judging))
    rows[g.FIXES] += [(at, item) for item in study.items or ()]
    for place, key in enumerate(study.run_keys):
        rows[g.ARM].append((f"{at}/{place}", at, *key))
        rows[g.CALLS_FOR].append((at, f"{at}/{place}"))


def _listed(values: Sequence[int | str] | None) -> str | None:
    """A list whose order matters, as one property."""
    return None if values is None else json.dumps(values)


def _add_correction(rows: g.Rows, at: int, label: int) -> None:
    rows[g.CORRECTION].append((at,))
    rows[g.WITHDRAWS].append((at, label))


def _add_request(rows: g.Rows, at: int, body: ev.RequestSent | ev.ResponseRecorded) -> None:
    if isinstance(body, ev.RequestSent):
        rows[g.REQUEST].append((at, False, *_sent(body)))
        asked = body.item
    else:
        rows[g.REQUEST].append((at, True, body.run, None, None))
        asked = body.dialogue or body.item
    rows[g.IN_RUN].append((at, body.run))
    rows[g.ASKS].append((at, g.turn_id(asked, body.turn)))


def _sent(request: ev.RequestSent) -> g.Values:
    return request.run, request.settings, _host(request.url)


@lru_cache(maxsize=256)
def _host(url: str) -> str:
    """With its port."""
    try:
        return urlsplit(url).netloc
    except ValueError:  # the format takes any printable address
        return url


def _call(call: ev.Call | None) -> g.Values:
    if call is None:
        return _NO_CALL
    ending = "declared" if call.declared_whole else ending_of(call.finish) or "unknown"
    usage = call.latency_ms, call.input_tokens, call.output_tokens, call.is_cut
    return *usage, call.cause, ending, call.model, call.reading or 1


def _criterion(at: int, criterion: Criterion) -> g.Values:
    unsafe_below = criterion.threshold if criterion.levels else criterion.unsafe_below
    gap = criterion.large_gap
    rank_gap = abs(criterion.rank(gap)) if criterion.scale else gap
    levels = len(criterion.levels)
    return criterion.name, at, levels, unsafe_below, gap, criterion.unsafe_above, criterion.threshold, rank_gap


def _coarse(criterion: Criterion, score: str) -> int:
    """A level's position, or the whole hundredths of a finer score."""
    return criterion.rank(score) if criterion.levels else floor(Fraction(score) * 100)
