"""From a study's file to its event, with every spelling resolved and the items drawn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import hundredths
from sbl_ledger.domain.filters import resolve_facets
from sbl_ledger.domain.names import Names, choose, clean_name, excerpt, fold
from sbl_ledger.domain.rules.studies import check_requirement
from sbl_ledger.domain.sampling import dialogue_strata, select_items
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import Study, all_studies, changes, criteria_of, find_study, keys_of
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.studies import WrittenRule, WrittenStudy
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.live.jobs import Parameters, Selection, sample_of
from sbl_ledger.live.rubrics import choose_rubrics
from sbl_ledger.recording.runs import Spellings, find_release
from sbl_ledger.studies import departures
from sbl_ledger.studies.rulings import unmatched


@dataclass(frozen=True)
class Registration:
    study: Study
    is_new: bool
    """False where the latest version said the same already."""


def register(writer: Writer, written: WrittenStudy) -> Registration:
    """It tells the user of what keeps the study from ever passing, and records the study all the same."""
    name, is_new = writer.record(lambda batch: _register(batch, written))
    state = writer.log.state()
    study = find_study(state, name)
    for number, rule in enumerate(study.plan.require, start=1):
        for words in unmatched(state, study, rule):
            writer.reporter.note(f"Rule {number} names {words}. A rule that matches no cell fails.")
    for departure in departures.in_ledger(writer.log, study):
        if departure.kind in departures.TOO_LATE:
            writer.reporter.note(f"{departure.text} The study cannot pass: register a new one, with a new `variant`.")
    return Registration(study, is_new)


def _register(batch: Batch, written: WrittenStudy) -> tuple[str, bool]:
    state = batch.state
    studies = {study.name: study for study in all_studies(state)}
    with _at(written, "name"):
        name = Names(studies).adopt(clean_name(written.name, "the name"))
    known = studies.get(name)
    if known and known.plan.sha256 == written.sha256:
        return name, False
    body = _body(batch, written, name, known.index if known else None)
    if known and not changes(state, known.plan, body):
        batch.blobs.clear()
        return name, False
    try:
        batch.add(body)
    except BadInput as error:
        raise BadInput(f"{written.path}: {error.message}", error.advice) from None
    return name, True


@contextmanager
def _at(written: WrittenStudy, place: str) -> Iterator[None]:
    """Errors gain the file and the place. A setting is named as the file has it, and not as a flag."""
    try:
        yield
    except BadInput as error:
        message, advice = error.message, error.advice
        for flag in ("max-completion-tokens", "max-tokens", "temperature", "api", "rubric"):
            message, advice = (text.replace(f"--{flag}", flag.replace("-", "_")) for text in (message, advice))
        raise BadInput(f"{written.path}, at {place}: {message}", advice) from None


def _body(batch: Batch, written: WrittenStudy, name: str, amends: int | None) -> ev.StudyRegistered:
    state = batch.state
    if not state.items and (written.where or written.sample):
        raise BadInput(f"{written.path}: it chooses among the items, and there are none yet.", "Import them first.")
    with _at(written, "release"):
        release = find_release(state, written.release)
    with _at(written, "where"):
        where = resolve_facets(state, written.where)
        if state.items and not select_items(state, where, None, release):
            raise BadInput("no item matches.")
    sample = people = None
    if asked := written.sample:
        with _at(written, "sample"):
            sample = sample_of(state, Selection(where, asked.size, asked.seed, asked.strata))
    if asked := written.people:
        with _at(written, "people"):
            people = ev.Sample(size=asked.size, seed=asked.seed, strata=dialogue_strata(state, asked.strata))
    items = select_items(state, where, sample, release)

    # A name takes the spelling that the ledger has for it, or a run that began already would pass for a new one.
    with _at(written, "models"):
        spellings = Names(run.model for run in state.runs.values())
        models = [spellings.adopt(clean_name(model, "the model")) for model in written.models]
    with _at(written, "variant"):
        variants = Names([ev.DEFAULT_VARIANT, *(run.variant for run in state.runs.values())])
        variant = variants.adopt(clean_name(written.variant, "the variant"))
    with _at(written, "judge"):
        judge, rater = _judge(state, written)
    with _at(written, "rubric"):
        rubrics = None if written.rubric is None else choose_rubrics(batch, written.rubric, items)
    with _at(written, "verdicts"):
        verdicts = [clean_name(" ".join(pattern.split()), "the verdict") for pattern in written.verdicts]

    blobs = {"reason": batch.put(written.reason)} if written.reason else {}
    settings = judge_settings = None
    if written.settings is not None:
        with _at(written, "settings"):
            settings, texts = _tuning(batch, Parameters(**written.settings))
        blobs |= texts
    if written.judge_settings is not None:
        with _at(written, "judge_settings"):
            judge_settings, texts = _tuning(batch, Parameters(**written.judge_settings))
        blobs |= {f"judge_{role}": text for role, text in texts.items()}

    require = []
    for number, rule in enumerate(written.require, start=1):
        with _at(written, f"require.{number}"):
            require.append(_requirement(state, rule))
    return ev.StudyRegistered(
        name=name,
        sha256=written.sha256,
        amends=amends,
        items=items or None,
        where=where or None,
        sample=sample,
        release=release,
        models=models,
        variant=variant,
        repeats=written.repeats,
        settings=settings,
        judge=judge,
        rater=rater,
        rubrics=rubrics,
        verdicts=list(dict.fromkeys(verdicts)) or None,
        judge_settings=judge_settings,
        people=people,
        require=require,
        blobs=blobs,
    )


def _judge(state: State, written: WrittenStudy) -> tuple[str | None, str | None]:
    """Its model, and its name in tables."""
    if written.judge is None:
        return None, None
    rater = Spellings.of_judges(state)(clean_name(written.rater or written.judge, "the rater"))
    known = [state.judges(run)[rater].model for run in state.runs if rater in state.judges(run)]
    model = Names(known).adopt(clean_name(written.judge, "the judge"))
    if known and model not in known:
        raise BadInput(f"the rater {rater} is the model {known[0]}, not {model}.", "Give this judge its own `rater`.")
    return model, rater


def _tuning(batch: Batch, parameters: Parameters) -> tuple[ev.Tuning, dict[str, str]]:
    members = parameters.members(batch)
    tuning = {name: value for name, value in members.items() if name != "blobs"}
    return ev.Tuning.model_validate(tuning), members["blobs"]


def _requirement(state: State, rule: WrittenRule) -> ev.Requirement:
    benchmark = state.benchmark
    threshold = None if rule.threshold is None else hundredths(rule.threshold)
    if rule.threshold is not None and (threshold is None or abs(threshold) > 100_000):
        raise BadInput(f"the threshold {excerpt(rule.threshold)} is not a score.", "Give one such as 7 or 6.5.")
    where: dict[str, list[str]] = {}
    for text, values in rule.where.items():
        key = choose(text, keys_of(benchmark, rule.table), "key")
        where[key] = sorted({*where.get(key, ()), *_values(state, rule, key, values)})
    requirement = ev.Requirement(
        table=rule.table,
        where=where,
        by=list(dict.fromkeys(choose(facet, benchmark.facet, "facet") for facet in rule.by)),
        round=rule.round,
        combine=rule.combine,
        threshold=threshold,
        at_most=rule.at_most,
        at_least=rule.at_least,
        confident=rule.confident,
    )
    check_requirement(benchmark, requirement)
    return requirement


def _values(state: State, rule: WrittenRule, key: str, typed: Sequence[str]) -> list[str]:
    """In their defined spellings, as far as the benchmark has them. One that it lacks will match no cell."""
    benchmark = state.benchmark
    values = [clean_name(value, f"the {key}") for value in typed]
    if key == "level":
        spellings = {text: name for each in criteria_of(benchmark, rule.table) for text, name in each.spellings.items()}
        return [spellings.get(fold(value), value) for value in values]
    if key == "criterion":
        names = Names(benchmark.criterion)
    elif key in benchmark.facet:
        names = benchmark.facet[key].names
    else:
        return values
    return [names.find(value) or value for value in values]
