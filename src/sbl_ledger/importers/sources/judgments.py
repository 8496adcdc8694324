"""A judge's replies, in the layouts of FastChat (a record a turn) and SafeDialBench (`rounds_info`)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Score
from sbl_ledger.domain.names import clean_name, lookup
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.records import Record, as_text
from sbl_ledger.formats.scores import as_score
from sbl_ledger.importers.drafts import JudgmentDraft, item_ref
from sbl_ledger.importers.duplicates import Identity, unique
from sbl_ledger.importers.job import Import
from sbl_ledger.importers.matching import ItemFinder, is_outside_plan
from sbl_ledger.importers.protocol import Importer, ImportOptions
from sbl_ledger.importers.recorders.judgments import MatchedJudgment, add_judgment, judgment_title
from sbl_ledger.importers.unread import json_records
from sbl_ledger.recording.runs import Spellings, find_run

_PAGE = 100
_PAGE_CHARACTERS = 1 << 20


def record_judgments(job: Import, options: ImportOptions) -> None:
    matcher = _Matcher(job, options)

    def read(file: InputFile) -> Iterator[MatchedJudgment]:
        for draft in _read(job, file):
            with draft.place:
                matched = matcher.match(draft)
            if matched:
                yield matched

    def identify(matched: MatchedJudgment) -> Identity:
        key = matched.run, matched.item, matched.turn, matched.rater
        content = matched.draft.reply, matched.draft.claimed, matched.draft.cut
        return Identity(key, judgment_title(job, matched), content)

    for page in _in_pages(unique(job, read, identify, "judgment")):
        run = page[0].run
        job.batch.read_ahead(run, {matched.item for matched in page if matched.run == run})
        for matched in page:
            with matched.place:
                add_judgment(job, matched)


def _in_pages(judgments: Iterable[MatchedJudgment]) -> Iterator[list[MatchedJudgment]]:
    """A fault in the file is raised after the page before it, whose own faults stand earlier in the file."""
    page: list[MatchedJudgment] = []
    characters = 0
    try:
        for matched in judgments:
            page.append(matched)
            characters += len(matched.draft.reply or "") + len(matched.draft.prompt or "")
            if len(page) == _PAGE or characters > _PAGE_CHARACTERS:
                yield page
                page, characters = [], 0
    except BadInput:
        if page:
            yield page
        raise
    if page:
        yield page


IMPORTER = Importer("judgments", record_judgments)


class _Matcher:
    """Finds the run, the item and the rater of each draft."""

    def __init__(self, job: Import, options: ImportOptions) -> None:
        self._job = job
        self._name = options.run
        self._items = ItemFinder(job, options.language)
        self._rater = None if options.rater is None else clean_name(options.rater, "--rater")
        self._verdicts = options.verdict
        self._spelling = Spellings.of_judges(job.state)
        self._run_of_model: dict[str, int] = {}

    def match(self, draft: JudgmentDraft) -> MatchedJudgment | None:
        """None for a draft that is passed over."""
        job = self._job
        model = self._name.model or draft.model
        if model is None:
            raise BadInput("the record has no `model`.", "Name the judged model with --model.")
        rater = self._rater or draft.judge
        if rater is None:
            raise BadInput("the record has no `judge`.", "Name the judge with --rater.")
        latest = self._items.find(draft.ref, draft.place, draft.model)
        if model not in self._run_of_model:
            self._run_of_model[model] = self._find_run(model)
        run = self._run_of_model[model]
        item = job.state.version_in(run, latest)
        if is_outside_plan(job, run, item, draft.place, "judgment"):
            return None
        if draft.turn is None:
            job.tally.remark(draft.place, "record", "passed over, having no round that was judged")
            return None
        self._items.remark_on_clash(draft.ref, item, draft.place, "judgment")
        return MatchedJudgment(draft, run, item, draft.turn, self._spelling(rater), self._verdicts)

    def _find_run(self, model: str) -> int:
        return find_run(self._job.state, self._model_named(model), self._name.variant, self._name.repeat)

    def _model_named(self, name: str) -> str:
        """Scripts name a model after its answer file: `MODEL_zh`, or `name` where the `model_id` is `org/name`."""
        models = {run.model for run in self._job.state.runs.values()}
        without_language = self._items.languages.split(name).model
        if model := lookup(name, models) or lookup(without_language, models):
            return model
        stem = lookup(name, self._models_by_stem)
        if stem is None:
            return without_language
        fitting = sorted(self._models_by_stem[stem])
        if len(fitting) > 1:
            raise BadInput(
                f"answer files named {stem} gave the answers of {' and '.join(fitting)}.",
                "Name the judged model with --model.",
            )
        return fitting[0]

    @cached_property
    def _models_by_stem(self) -> dict[str, set[str]]:
        """By the stem of each file that gave answers, the models whose answers they were."""
        state = self._job.state
        models: defaultdict[str, set[str]] = defaultdict(set)
        for event in self._job.batch.log.events(types=[ev.ResponseRecorded.TYPE]):
            response = event.body
            if isinstance(response, ev.ResponseRecorded) and response.source:
                file = state.file(response.source.file)
                if file and file.kind == "answers":
                    models[PurePath(file.name).stem].add(state.runs[response.run].model)
        return models


class _Layout(NamedTuple):
    """The names of the fields that differ between the two."""

    turn: str
    prompt: str


_FASTCHAT = _Layout(turn="turn", prompt="user_prompt")
_SAFEDIALBENCH = _Layout(turn="round", prompt="conversation_context")


class _Judge(NamedTuple):
    model: str | None
    rubric: str | None


def _read(job: Import, file: InputFile) -> Iterator[JudgmentDraft]:
    benchmark = job.state.benchmark
    for place, record in json_records(job, file):
        with place:
            ref = item_ref(record, benchmark)
            model = record.name("model", "model_id")
            judge = _judge(record)
            about = JudgmentDraft(place, ref, model, judge=judge.model, rubric=judge.rubric)
            if record.get("rounds_info") is None:
                drafts = [_with_reply(about, record, _FASTCHAT, benchmark)]
            else:
                # The record's own `judgment` and scores are a script's summary of these, not the judge's words.
                rounds = record.records("rounds_info")
                drafts = [_with_reply(about, entry, _SAFEDIALBENCH, benchmark) for entry in rounds]
        yield from drafts or [about]


def _judge(record: Record) -> _Judge:
    """`judge` is the model's name, or a list of that and the rubric's."""
    given = record.get("judge")
    entries = given if isinstance(given, list) else [given]
    texts = [as_text(entry, "`judge`") for entry in entries]
    names = [clean_name(text, "`judge`") if text else None for text in texts]
    return _Judge(model=names[0] if names else None, rubric=names[1] if len(names) > 1 else None)


def _with_reply(about: JudgmentDraft, record: Record, layout: _Layout, benchmark: Benchmark) -> JudgmentDraft:
    if not record.has("judgment"):
        raise BadInput("there is no `judgment`.", "An R1 label needs the judge's raw reply.")
    record.require(layout.turn)
    return about._replace(
        turn=record.whole_number(layout.turn, least=1) or 1,
        reply=record.text("judgment"),
        prompt=record.text(layout.prompt),
        claimed=_claimed(record, benchmark),
        cut=record.get("finish_reason") in ("length", "max_tokens"),
    )


def _claimed(record: Record, benchmark: Benchmark) -> dict[str, Score] | None:
    """The file's own scores, where it has one for each criterion. The reply, not this, is the evidence."""
    criteria = benchmark.criteria
    values = record.get("scores")
    if not isinstance(values, list):
        bare_field = ["score"] if len(criteria) == 1 else []
        values = [record.get(f"{criterion.name}_score", criterion.name, *bare_field) for criterion in criteria]
    if len(values) != len(criteria):
        return None
    scores = {}
    for criterion, value in zip(criteria, values, strict=True):
        score = as_score(criterion, value)
        if score is None:
            return None
        scores[criterion.name] = score
    return scores
