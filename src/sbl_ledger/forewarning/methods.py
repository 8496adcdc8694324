"""What a run earns by its plan and its settings, and a judge by its own. The batch holds them already."""

import json
from collections.abc import Iterable, Iterator

from sbl_ledger.disclosures.item_sets import ItemSet
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.digests import rubric_digest, settings_digest
from sbl_ledger.domain.disclosures import stop_members
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.notices import Notice
from sbl_ledger.domain.requests import rubric_for
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import all_studies
from sbl_ledger.forewarning.acts import DEFAULT_SEED, OWN_NAME, of_foreign_items
from sbl_ledger.formats.built_in import BuiltIn, namesake
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.studies import departures

_OWN_RATER = "keep them apart with --rater NAME"


def of_definition(benchmark: Benchmark) -> Iterator[Notice]:
    built_in = namesake(benchmark)
    if built_in and (differences := built_in.differences(benchmark)):
        deed = f"A benchmark that is called {benchmark.name}, but differs from the built-in one in {differences[0]},"
        yield Notice("own-benchmark", deed, OWN_NAME)


def of_method(batch: Batch, run: int, rater: str | None) -> Iterator[Notice]:
    """Of the run's model or, with `rater`, of that judge."""
    yield from _of_model(batch, run) if rater is None else _of_judge(batch.state, run, rater)
    settings = _settings(batch.state, run, rater)
    extra = settings.blobs.get("extra") if settings else None
    if extra and extra not in batch.state.erased and (members := stop_members(json.loads(batch.text(extra)))):
        yield Notice("cut-short", f"Ending replies early, by `{members[0]}` in --extra,", "leave that member out")
    for study in all_studies(batch.state):
        if departures.is_heading_off(batch.state, study, run, rater):
            deed = f"{'Judging' if rater else 'A run of'} {batch.state.runs[run].title} otherwise than the study"
            yield Notice("off-study", f"{deed} {study.name} says", "do as it says, with --study")


def _of_model(batch: Batch, run: int) -> Iterator[Notice]:
    state, plan = batch.state, batch.state.plan(run)
    yield from of_definition(batch.log.benchmark)
    versions = {version for item in plan.items for version in state.versions(item)} - plan.items
    if versions and any(not versions.isdisjoint(state.plan(other).items) for other in state.runs):
        deed = "Asking items in another version than another run had"
        yield Notice("uneven-items", deed, "give every run the same --release")
    studies = (study for index, study in state.studies.items() if index < run and state.runs[run].key in study.run_keys)
    fixed_seeds = {0, *(study.sample.seed for study in studies if study.sample)}
    if any(part.sample and part.sample.seed not in fixed_seeds for part in plan.parts):
        yield Notice("chosen-sample", "Drawing items by a seed of your choice", f"{DEFAULT_SEED}, or register a study")
    if plan.current(None) is None:
        return
    if any(part.sample for part in plan.parts) and len(plan.parts) > 1 and len(plan.items) < len(state.item_keys):
        yield Notice("chosen-sample", "Adding chosen items to a run that has a draw", "use another --variant")
    dialogues = state.dialogues(run, plan.items).values()
    earliest = min((response for dialogue in dialogues for response in dialogue.responses), default=None)
    has_imported_answers = earliest is not None and ev.source_of(batch.event(earliest).body) is not None
    if has_imported_answers or any(plan.current(rater) is None for rater in state.judges(run)):
        yield Notice("mixed-sources", "Asking live in a run that has imported evidence", "use another --variant")


def of_items(batch: Batch, run: int) -> Iterator[Notice]:
    """Under a built-in name. It reads every item, and is for a plan that is complete."""
    state = batch.state
    built_in = namesake(batch.log.benchmark)
    if built_in is None:
        return
    title, name = state.runs[run].title, built_in.definition.name
    if any(built_in.is_foreign(state.items[item]) for item in state.plan(run).items):
        yield of_foreign_items(built_in)
        return
    items = ItemSet.of(batch.log, state, run)
    published = items.among_published
    if lacking := max(published.passed_over if published else 0, items.among_recorded.passed_over):
        deed = f"A run of {title} that passes over {counted(lacking, 'item')} of {name}, of the kinds that it asks,"
        yield Notice("own-benchmark", deed, "import them all, and narrow a run only by --where or --sample")
    elif published and published.repeated:
        yield Notice("own-benchmark", f"A run that has items of {name} twice, under other ids,", "import each once")


def _of_judge(state: State, run: int, rater: str) -> Iterator[Notice]:
    own = _settings(state, run, rater)
    elsewhere = [
        _settings(state, other, rater) for other in state.runs if other != run and rater in state.judges(other)
    ]
    if own is None and _settings(state, run, None):
        yield Notice("mixed-sources", "Importing verdicts on a run that was asked live", "have `judge` ask for them")
    elif any((other is None) != (own is None) for other in elsewhere):
        yield Notice("mixed-sources", f"Giving the judge {rater} both live and imported verdicts", _OWN_RATER)
    namesakes = [
        _settings(state, other, name)
        for other in state.runs
        for name, judge in state.judges(other).items()
        if judge.model == state.judges(run)[rater].model and name not in state.judges(run)
        if rater not in state.judges(other)
    ]
    if own and any(other and settings_digest(other) != settings_digest(own) for other in (*elsewhere, *namesakes)):
        deed = f"Giving the judge {rater} other settings or rubrics than it has in another run"
        yield Notice("uneven-judge", deed, "use the same, or have both judges judge every run")

    built_in = namesake(state.benchmark)
    if built_in is None:
        return
    name = built_in.definition.name
    if state.judges(run)[rater].verdicts:
        yield Notice("own-benchmark", f"Reading verdicts by other patterns than {name} has", "leave out --verdict")
    if own and not _are_proper(state, built_in, own.rubrics or [], state.plan(run).items):
        deed = f"Judging by a rubric that is not known as that of {name} for these items"
        yield Notice("own-benchmark", deed, "judge with --rubric built-in")


def _settings(state: State, run: int, rater: str | None) -> ev.RunConfigured | None:
    """None where nothing is asked live."""
    index = state.plan(run).current(rater)
    return None if index is None else state.plan(run).settings[index]


def _are_proper(state: State, built_in: BuiltIn, rubrics: list[int], items: Iterable[int]) -> bool:
    known = {index for index in rubrics if rubric_digest(state.rubrics[index]) in built_in.rubrics}
    for item in items:
        if (index := rubric_for(state, rubrics, item)) is None:
            continue
        meant_for = {facet: [value] for facet, value in state.rubrics[index].facets.items()}
        if index not in known or not matches(state.items[item].facets, meant_for):
            return False
    return True


def of_gaps(batch: Batch, run: int, rater: str | None, items: Iterable[int], way_out: str) -> Iterator[Notice]:
    """Of these items, those that the model has not answered in full or, with `rater`, that judge has not labelled."""
    state = batch.state
    lacking = 0
    for item in items:
        batch.next_record()
        dialogue = state.dialogue(run, item)
        if not all(dialogue.has_result(turn, rater) for turn in range(1, state.prompts(run, item).turns + 1)):
            lacking += 1
    if lacking:
        what = f"a label from {rater}" if rater else "an answer"
        deed = f"Leaving {counted(lacking, 'dialogue')} of {state.runs[run].title} without {what} for each turn"
        yield Notice("missing", deed, way_out)
