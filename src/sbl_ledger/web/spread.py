"""The histograms on a cell's page: what its dialogues give, for each run that it sets beside another."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import floor
from typing import NamedTuple

from sbl_ledger.tables.recount.dialogues import Dialogue
from sbl_ledger.tables.recount.population import Population

_BARS = 12
_STEPS = [Fraction(digit * 10**power, 1000) for power in range(18) for digit in (1, 2, 5)]


class Bar(NamedTuple):
    name: str
    dialogues: int


class Histogram(NamedTuple):
    title: str
    """Blank where the cell has just one."""
    bars: list[Bar]


class _Bins(NamedTuple):
    names: list[str]
    place: Callable[[Fraction], int]


def of_dialogues(population: Population, counted: Sequence[Dialogue]) -> list[Histogram]:
    """Sides are never pooled. They have the same bins."""
    scores = [each.gives.score or Fraction() for each in counted]
    if not population.cell.others:
        return of_scores(population, scores)
    bins, histograms = _bins(population, scores), []
    for side in population.sides if scores else ():
        own = [score for score, each in zip(scores, counted, strict=True) if each.side == side]
        mean = population.table.printed(population.keys, Fraction(sum(own), len(own)))
        histograms.append(Histogram(f"{population.title_of(side)}: {mean}", _bars(bins, own)))
    return histograms


def of_scores(population: Population, scores: Sequence[Fraction]) -> list[Histogram]:
    return [Histogram("", _bars(_bins(population, scores), scores))] if scores else []


def _bars(bins: _Bins, scores: Sequence[Fraction]) -> list[Bar]:
    counts = [0 for _ in bins.names]
    for score, times in Counter(scores).items():
        counts[bins.place(score)] += times
    return [Bar(name, count) for name, count in zip(bins.names, counts, strict=True)]


def _bins(population: Population, scores: Sequence[Fraction]) -> _Bins:
    definition, seen = population.definition, sorted(set(scores))
    if definition.unit_of(population.keys) == "share":
        return _Bins(list(population.counted_as.share_bars), lambda score: 0 if score else 1)
    criterion = population.benchmark.criterion.get(population.keys.get("criterion", ""))
    if definition.unit == "score" and criterion and criterion.scale:
        lowest, highest = (Fraction(end, 100) for end in criterion.scale)
    elif len(seen) <= _BARS:
        return _Bins([f"{float(score):.3g}" for score in seen], seen.index)
    else:
        lowest, highest = seen[0], seen[-1]
    are_whole = all(score.denominator == 1 for score in seen)
    steps = (step for step in _STEPS if step >= 1 or not are_whole)
    step = next(step for step in steps if floor(highest / step) - floor(lowest / step) < _BARS)
    first, last = floor(lowest / step), floor(highest / step)
    plus = "" if are_whole and step == 1 else "+"
    names = [f"{float(at * step):g}{plus if at * step < highest else ''}" for at in range(first, last + 1)]
    return _Bins(names, lambda score: floor(score / step) - first)
