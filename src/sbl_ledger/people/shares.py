"""Splitting a sample among its raters."""

from collections.abc import Sequence
from itertools import combinations, cycle, islice

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import alike, counted
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.reporting import Reporter


def split(
    state: State, sample: ev.SampleDrawn, raters: Sequence[str], overlap: int, reporter: Reporter
) -> dict[str, list[int]]:
    """Each rater's dialogues, by their numbers in the sample.

    `overlap` percent of them, rounded up, go to everyone. Each other one goes to as many as the sample asks for or,
    if that would be everyone, to one. They are dealt in the order of their runs and strata, so that a strict rater
    gets as much of one model as of another. The order in which the raters are named changes nothing.
    """
    for one, other in combinations(raters, 2):
        if alike(one, other):
            raise BadInput(f"{one} and {other} are one rater.", "Name each rater once.")
    if len(raters) < 2:
        raise BadInput("a split needs at least two raters.", "Name all of them in one command, each with --rater.")
    size = len(sample.dialogues)
    common = -(-overlap * size // 100)
    each = sample.raters if sample.raters < len(raters) else 1
    shares: dict[str, list[int]] = {rater: [] for rater in raters}
    in_turn = cycle(sorted(raters))
    for position, number in enumerate(_by_stratum(state, sample)):
        is_common = (position + 1) * common // size > position * common // size
        for rater in raters if is_common else islice(in_turn, each):
            shares[rater].append(number)
    if not all(shares.values()):
        raise BadInput(f"{counted(size, 'dialogue')} cannot be split among {len(raters)} raters.", "Raise --overlap.")
    reporter.note(
        f"Split {sample.name}: {counted(common, 'dialogue')} for all {len(raters)} raters, "
        f"and {size - common:,} for {counted(each, 'rater')} each."
    )
    if each < sample.raters and common < size:
        reporter.note(
            f"The sample asks for {sample.raters} raters of each dialogue, so `check` will list those "
            f"{size - common:,} as `sample_without_raters`. To avoid that, draw a sample with --raters 1."
        )
    return {rater: sorted(numbers) for rater, numbers in shares.items()}


def _by_stratum(state: State, sample: ev.SampleDrawn) -> list[int]:
    def stratum(number: int) -> tuple[str, int, list[str]]:
        ref = sample.dialogues[number - 1]
        facets = state.items[ref.item].facets
        return state.runs[ref.run].model, ref.run, [facets.get(name, "") for name in sample.sample.strata]

    return sorted(range(1, len(sample.dialogues) + 1), key=stratum)
