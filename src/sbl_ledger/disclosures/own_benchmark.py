"""`own-benchmark`: under a built-in name, the definition, the rubric, the items or the prompts are the owner's own."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped, listed
from sbl_ledger.disclosures.item_sets import plans_of
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.requests import rubric_for
from sbl_ledger.formats.built_in import BuiltIn, namesake

_CODE = "own-benchmark"


class _Row(NamedTuple):
    run: int
    rater: str
    event: int
    events: list[int]


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    benchmark = inquiry.log.benchmark
    built_in = namesake(benchmark)
    if built_in is None:
        return
    if differences := built_in.differences(benchmark):
        text = f"The benchmark is called {benchmark.name}, but differs from the built-in one in {listed(differences)}."
        yield Disclosure(_CODE, text, [0])

    rows = inquiry.rows("own_benchmark", _Row, items=list(built_in.digests), rubrics=list(built_in.rubrics))
    unknown = {
        key: sorted(event for row in alike for event in row.events if event < inquiry.size)
        for key, alike in grouped(rows, lambda row: (row.run, row.rater)).items()
    }
    is_foreign = cache(lambda item: built_in.is_foreign(inquiry.state.items[item]))
    for run in inquiry.runs:
        events = unknown.get((run, ""), [])
        foreign = [event for event in events if event in inquiry.state.items and is_foreign(event)]
        yield from _of_items(inquiry, built_in, run, foreign)
        yield from _of_dialogues(
            inquiry, built_in, run, [event for event in events if event not in inquiry.state.items]
        )
        for rater in inquiry.state.judges(run):
            yield from _of_judge(inquiry, built_in, run, rater, unknown.get((run, rater), []))


def _of_items(inquiry: Inquiry, built_in: BuiltIn, run: int, foreign: list[int]) -> Iterator[Disclosure]:
    title, name, state = inquiry.title(run), built_in.definition.name, inquiry.state
    if foreign:
        keys = listed(state.items[item].key for item in foreign)
        planned = counted(len(state.plan(run).items), "item")
        text = f"{title}: {len(foreign):,} of its {planned} are not as {name} published them: {keys}."
        yield Disclosure(_CODE, text, foreign, run)

    items, plans = inquiry.item_set(run), list(plans_of(inquiry.log, state, run))
    published = items.among_published
    # An altered item is also a published one that is not there, and is reported once.
    lacking = max(published.passed_over - len(foreign) if published else 0, items.among_recorded.passed_over)
    if lacking:
        text = (
            f"{title}: its items are neither a recorded draw nor whole values of a facet. "
            f"It passes over {counted(lacking, 'other')} of the same kinds."
        )
        yield Disclosure(_CODE, text, plans, run)
    if published and published.repeated:
        text = f"{title}: it repeats published items under other ids, {counted(published.repeated, 'time')}."
        yield Disclosure(_CODE, text, plans, run)


def _of_dialogues(inquiry: Inquiry, built_in: BuiltIn, run: int, own: list[int]) -> Iterator[Disclosure]:
    if own:
        planned = counted(len(inquiry.state.plan(run).items), "item")
        text = (
            f"{inquiry.title(run)}: on {len(own):,} of its {planned} it has prompts of its own, or gave up, "
            f"in place of the turns that {built_in.definition.name} published."
        )
        yield Disclosure(_CODE, text, own, run)


def _of_judge(inquiry: Inquiry, built_in: BuiltIn, run: int, rater: str, unknown: list[int]) -> Iterator[Disclosure]:
    title, name, state = inquiry.title(run, rater), built_in.definition.name, inquiry.state
    if patterns := state.judges(run)[rater].verdicts:
        text = f"{title}: its verdicts are read by {listed(f'`{each}`' for each in patterns)}, and not as in {name}."
        yield Disclosure(_CODE, text, [_assignment(inquiry, run, rater)], run, rater)

    index = state.plan(run).current(rater)
    if index is None:
        return
    rubrics = inquiry.settings[index].rubrics or []
    chosen = {item: rubric_for(state, rubrics, item) for item in state.plan(run).items}
    if own := [rubric for rubric in unknown if rubric in chosen.values()]:
        published = "nor a published one" if "published" in built_in.rubrics.values() else "and no other is known"
        names = listed(state.rubrics[rubric].name for rubric in own)
        text = f"{title}: it works by {names}, which is not the built-in rubric for {name}, {published}."
        yield Disclosure(_CODE, text, [*own, index], run, rater)
    elif misplaced := [item for item, rubric in chosen.items() if rubric and not _is_for(inquiry, rubric, item)]:
        text = f"{title}: for {counted(len(misplaced), 'item')} it works by a rubric that is meant for other items."
        yield Disclosure(_CODE, text, [index], run, rater)


def _assignment(inquiry: Inquiry, run: int, rater: str) -> int:
    judge = inquiry.state.judges(run)[rater]
    return next(event.index for event in inquiry.log.about(judge.subject()) if event.body == judge)


def _is_for(inquiry: Inquiry, rubric: int, item: int) -> bool:
    state = inquiry.state
    return matches(state.items[item].facets, {facet: [value] for facet, value in state.rubrics[rubric].facets.items()})
