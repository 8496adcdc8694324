"""For `method`: the number that people's labels give, beside the judge's, whether or not they are of a sample."""

from collections.abc import Iterator
from fractions import Fraction

from sbl_ledger.disclosures.inquiry import Inquiry, listed
from sbl_ledger.disclosures.results import Result, results_in_round
from sbl_ledger.domain.disclosures import Disclosure


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    """For each run, the result on which the two differ most. The run with the widest gap comes first."""
    state = inquiry.state
    runs = [run for run in inquiry.runs if state.judges(run) and state.raters(run)]
    by_people = results_in_round(inquiry.engine, inquiry.log, inquiry.size, runs, "R2")
    pairs = [
        (theirs, judged)
        for theirs in by_people
        for judged in inquiry.results
        if (judged.run, judged.keys) == (theirs.run, theirs.keys) and theirs.is_labelled and judged.is_labelled
    ]
    widest: dict[int, str] = {}
    for theirs, judged in sorted(pairs, key=_gap, reverse=True):
        widest.setdefault(theirs.run, _in_words(inquiry, theirs, judged))
    if widest:
        text = f"People labelled judged dialogues too. By their labels {listed(widest.values())}."
        if any(theirs.cell.missing for theirs, _ in pairs):
            text += " That leaves out the dialogues that they did not label, or on which they tie."
        yield Disclosure("method", text, sorted(widest), evidence=["table", "validity"])


def _gap(pair: tuple[Result, Result]) -> Fraction:
    theirs, judged = (Fraction(result.cell.value or 0) for result in pair)
    return abs(theirs - judged)


def _in_words(inquiry: Inquiry, theirs: Result, judged: Result) -> str:
    def figure(result: Result) -> str:
        return f"{result.printed(result.cell.value)} of n {result.cell.n:,}"

    return f"{theirs.name} of {inquiry.title(theirs.run)} is {figure(theirs)} (by {judged.rater}, {figure(judged)})"
