"""From the sums that Cypher returns to cells. Every planned group has its cells, also where n is 0."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.results.definitions import MEASURES, Definition

_HUNDREDTHS = 100


@dataclass
class Sums:
    n: int = 0
    total: Fraction = Fraction()
    squares: Fraction = Fraction()

    def add(self, divisor: int, n: int, total: int, squares: int) -> None:
        self.n += n
        self.total += Fraction(total, divisor)
        self.squares += Fraction(squares, divisor**2)


class Group(defaultdict[tuple[str, int], Sums]):
    """One query's sums for one run and one combination of facets, by criterion and part."""

    def __init__(self) -> None:
        super().__init__(Sums)


@dataclass(frozen=True)
class Figure:
    """A cell without the keys of its group."""

    own_key: tuple[str, ...]
    n: int
    missing: int
    value: Fraction | None
    variance: Fraction | None = None
    note: str | None = None


def figures(
    definition: Definition, benchmark: Benchmark, groups: Mapping[str, Group], rater: str | None
) -> Iterator[Figure]:
    """`groups` has the sums of each of the table's queries."""
    planned = {turns: sums.n for (_, turns), sums in groups["planned"].items()}
    dialogues = sum(planned.values())
    criteria = definition.criteria(benchmark)
    if definition.name == "coverage":
        yield from _coverage(planned, groups["answered"].values(), groups["labelled"])
        return
    if definition.name == "usage":
        yield from _usage(groups["judge_calls" if rater else "model_calls"])
        return
    sums = groups[definition.name]
    match definition.name:
        case "scores":
            for criterion in criteria:
                yield _mean((criterion.name,), sums[criterion.name, 0], dialogues)
        case "turns":
            for turn in range(1, max(planned) + 1):
                long_enough = sum(number for turns, number in planned.items() if turns >= turn)
                for criterion in criteria:
                    yield _mean((str(turn), criterion.name), sums[criterion.name, turn], long_enough)
        case "asr":
            yield _share((), sums["", 0], dialogues)
        case "rates":
            for criterion in criteria:
                for position, level in enumerate(criterion.level_names):
                    yield _share((criterion.name, level), sums[criterion.name, position], dialogues)


def _share(key: tuple[str, ...], sums: Sums, planned: int) -> Figure:
    return Figure(key, sums.n, planned - sums.n, sums.total / sums.n if sums.n else None)


def _mean(key: tuple[str, ...], sums: Sums, planned: int) -> Figure:
    value = sums.total / sums.n / _HUNDREDTHS if sums.n else None
    variance = (sums.squares - sums.total**2 / sums.n) / (sums.n - 1) / _HUNDREDTHS**2 if sums.n > 1 else None
    return Figure(key, sums.n, planned - sums.n, value, variance)


def _coverage(planned: Mapping[int, int], answered: Iterable[Sums], labelled: Group) -> Iterator[Figure]:
    turns = sum(length * number for length, number in planned.items())
    for stage, done, out_of in (
        ("answered", int(sum(sums.total for sums in answered)), turns),
        ("labelled", int(sum(sums.total for sums in labelled.values())), turns),
        ("complete", labelled["", 1].n, sum(planned.values())),
    ):
        yield Figure((stage,), done, out_of - done, Fraction(done, out_of))


def _usage(sums: Group) -> Iterator[Figure]:
    """Part 0 of a measure is its total, and part 1 the number of requests that have it."""
    requests = int(sums["requests", 0].total)
    for measure in MEASURES:
        total, n = sums[measure, 0].total, int(sums[measure, 1].total)
        value = None if not n else total / n if measure == "latency_ms" else total
        yield Figure((measure,), n, requests - n, value)
