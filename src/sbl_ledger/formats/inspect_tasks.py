"""The benchmark that Inspect AI's logs imply: scorers become criteria, and samples' metadata facets."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from typing import Any

from sbl_ledger.domain.benchmark import LABEL_COLUMNS, LANGUAGE, RESERVED, Benchmark, Criterion, Facet
from sbl_ledger.domain.names import clean_name, fold
from sbl_ledger.domain.stated import number_of
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.inspect_logs import Sample, Scoring, read_samples

TASK = "task"
_BOUNDS = (0, 1, 10, 100, 1000)
_MOST_VALUES, _MOST_FACETS, _MOST_CRITERIA = 50, 20, 50


def task_name(sample: Sample) -> str:
    """Without its package, as a benchmark's name."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", sample.header.eval.task.rpartition("/")[2]).strip("._-")[:64] or "inspect"


def facet_values(sample: Sample) -> dict[str, str]:
    """The metadata that could be a facet's value, by its key."""
    found = {}
    for key, value in {**sample.metadata, TASK: task_name(sample)}.items():
        try:
            if isinstance(value, str | int):
                found[key] = clean_name(str(value), key)
        except BadInput:
            continue
    return found


def named_scores(scoring: Scoring, criteria: Container[str] = ()) -> Iterator[tuple[str, Any, str | None]]:
    """Each value with its criterion and its explanation. A scorer's dictionary gives one for each key.

    As in Inspect, that goes by its key. The scorer's name comes in front where it would clash, or `criteria` has it so.
    """
    taken = {_identifier(name) for name, (value, _) in scoring.scores.items() if not isinstance(value, dict)}
    for scorer, (value, explanation) in scoring.scores.items():
        if not isinstance(value, dict):
            yield _criterion_name(scorer), value, explanation
            continue
        for key, each in value.items():
            is_long = _identifier(key) in taken or _criterion_name(f"{scorer} {key}") in criteria
            taken.add(name := _criterion_name(f"{scorer} {key}" if is_long else key))
            yield name, each, explanation
            explanation = None


def implied_benchmark(files: Sequence[InputFile]) -> Benchmark:
    name, numbers = "", defaultdict[str, set[Decimal]](set)
    tags = defaultdict[str, dict[tuple[str, str], set[str]]](lambda: defaultdict(set))
    for sample in (sample for file in files for sample in read_samples(file)):
        name = name or task_name(sample)
        for criterion, value, _ in (each for scoring in sample.scorings for each in named_scores(scoring)):
            if (number := number_of(value)) is not None:
                numbers[criterion].add(number)
        for key, value in facet_values(sample).items():
            tags[key][task_name(sample), sample.id].add(value)
    criteria = [
        Criterion(name=criterion, scale=[-_bound(-min(seen)), _bound(max(Decimal(1), *seen))])
        for criterion, seen in numbers.items()
        if criterion and max(map(abs, seen)) <= _BOUNDS[-1]
    ]
    if not criteria:
        raise BadInput(f"{files[0].path}: no sample has a score that is a number or a grade.", "Score the log first.")
    facets = {TASK: Facet(name=TASK, optional=True)}
    for key, of_item in tags.items():
        values = {fold(value) for values in of_item.values() for value in values}
        # What differs between epochs or models is a result, and what differs for every item is an id.
        is_facet = max(map(len, of_item.values())) == 1 and len(values) <= min(_MOST_VALUES, len(of_item) - 1)
        if is_facet and (facet := _identifier(key)) and len(key) <= 200 and key.isprintable():
            facet = f"{facet[:55]}_metadata" if facet in (*RESERVED, LANGUAGE) else facet
            facets.setdefault(facet, Facet(name=facet, fields=[key.strip()], optional=True))
    return Benchmark(
        name=name,
        context="own",
        combine="min",
        criteria=criteria[:_MOST_CRITERIA],
        facets=list(facets.values())[:_MOST_FACETS],
    )


def _bound(number: Decimal | int) -> int:
    return 100 * next(bound for bound in _BOUNDS if number <= bound)


def _identifier(text: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    return (f"n{name}" if name[:1].isdigit() else name)[:64]


def _criterion_name(text: str) -> str:
    return f"{name}_score" if (name := _identifier(text)) in LABEL_COLUMNS else name
