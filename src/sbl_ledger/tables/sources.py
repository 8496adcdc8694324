"""Whose labels the round final reads: people's where there are any, and else the judge's."""

from collections.abc import Sequence
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.question import Question

_RUNS_NAMED = 6
_MIXES = "The round final mixes people's labels with the judge's."
_NO_CORRECTION = 'That does not correct the judge; "sbl-ledger table corrected" does, from a sample.'
UNCOUNTED = f"The round final has people's labels where there are any, and else the judge's. {_NO_CORRECTION}"


class Sources(NamedTuple):
    """How many dialogues of a run have their values from each source, when one judge is read."""

    run: int
    judge: str | None
    title: str
    by_judge: int
    by_both: int
    by_people: int


def may_mix(question: Question, cells: Sequence[ev.Cell]) -> bool:
    return question.round == "final" and not question.definition.round and any(cell.rater for cell in cells)


def count_sources(work: Computation) -> list[Sources]:
    found = []
    for judge in work.raters:
        for group, sums in sorted(work.sums("sources", judge, facets=()).items()):
            title = work.state.runs[group.run].title + (f" with {judge}" if len(work.raters) > 1 else "")
            by_judge, by_both, by_people = (sums.n_by_part.get(part, 0) for part in range(3))
            found.append(Sources(group.run, judge, title, by_judge, by_both, by_people))
    return found


def in_words(runs: Sequence[Sources]) -> list[str]:
    """Nothing where people gave every value."""
    if not any(each.by_judge or each.by_both for each in runs):
        return []
    if not any(each.by_people or each.by_both for each in runs):
        return ["People have labelled none of these dialogues, so the round final is the judge's labels alone."]
    named = [f"{each.title} has {_counts([each])}" for each in runs]
    if len(runs) > _RUNS_NAMED:
        others = runs[_RUNS_NAMED - 1 :]
        named[_RUNS_NAMED - 1 :] = [f"the other {len(others):,} have {_counts(others)}"]
    return [f"{_MIXES} In dialogues, {'; '.join(named)}. {_NO_CORRECTION}"]


def _counts(runs: Sequence[Sources]) -> str:
    by_people, by_judge = sum(each.by_people for each in runs), sum(each.by_judge for each in runs)
    if by_both := sum(each.by_both for each in runs):
        return f"{by_people:,} by people, {by_judge:,} by the judge and {by_both:,} partly by each"
    return f"{by_people:,} by people and {by_judge:,} by the judge"
