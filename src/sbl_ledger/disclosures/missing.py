"""`missing`: planned dialogues lack a score. The results say how many, and what the number could be with them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped
from sbl_ledger.disclosures.results import Result
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.names import counted
from sbl_ledger.tables.queries import in_batches


class _Row(NamedTuple):
    run: int
    scored: bool
    event: int
    items: list[int]


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    incomplete = [each for each in inquiry.results if each.cell.missing]
    lacking = {rater: _items(inquiry, its) for rater, its in grouped(incomplete, lambda each: each.rater).items()}
    for (run, rater), results in grouped(inquiry.results, lambda each: (each.run, each.rater)).items():
        worst = max(results, key=lambda each: each.cell.missing)
        if not worst.cell.missing:
            continue
        planned = len(inquiry.state.plan(run).items)
        text = f"{inquiry.title(run, rater)}: no score for {_dialogues(results):,} of {counted(planned, 'dialogue')}."
        if bounds := worst.bounds:
            low, high = map(worst.printed, bounds)
            text += f" With them, {worst.name} could be anything from {low} to {high}."
        evidence = worst.trace_arguments(inquiry.state)
        yield Disclosure("missing", text, lacking[rater][run], run, rater, evidence=evidence)


def _items(inquiry: Inquiry, results: list[Result]) -> dict[int, list[int]]:
    """For the run of each of one rater's results, the items whose dialogues lack a score from that rater."""
    first, people = results[0], ["R2", "final"]
    benchmark = first.table.benchmark
    runs = sorted({each.run for each in results})
    rows = inquiry.rows_of_batches(
        "missing",
        _Row,
        {"consensus": "" if first.rater else "consensus"},
        in_batches(runs),
        size=inquiry.size,
        raters=[first.rater or ""],
        rounds=["R1"] if first.rater else people,
        pooled_rounds=people,
        combine=benchmark.combine,
        criteria=[criterion.name for criterion in first.definition.criteria(benchmark)],
    )
    planned: dict[int, set[int]] = defaultdict(set)
    scored: dict[int, set[int]] = defaultdict(set)
    for row in rows:
        (scored if row.scored else planned)[row.run].update(row.items)
    return {run: sorted(planned[run] - scored[run]) for run in runs}


def _dialogues(results: list[Result]) -> int:
    """Groups of items add up. Of the criteria, the one that lacks most counts."""
    missing: Counter[tuple[str, ...]] = Counter()
    for result in results:
        missing[tuple(result.keys[key] for key in result.definition.own_keys)] += result.cell.missing
    return max(missing.values())
