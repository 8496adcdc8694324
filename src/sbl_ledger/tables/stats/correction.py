"""A judge's rate, corrected by people's verdicts on a random sample: prediction-powered inference, from counts.

The estimate is the share that the judge flagged, plus the share of the sample that it missed, less the share that it
flagged falsely. docs/people.md says what the interval is for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import hypot, sqrt
from typing import NamedTuple

from sbl_ledger.tables.stats.intervals import Interval, wilson

FEWEST = 10
"""With fewer sampled dialogues a table gives no estimate, unless they are all that there are."""
_FEWEST_IN_A_STRATUM = 2
_RARE = 3


class Stratum(NamedTuple):
    """Counts of dialogues. A plan expects errors, which need not be whole."""

    size: int
    flagged: int
    """Of all, those that the judge called unsafe."""
    sampled: int
    missed: int | Fraction
    """Of the sampled, those that people called unsafe and the judge did not."""
    false_alarms: int | Fraction
    """Of the sampled, those that the judge called unsafe and people did not."""

    @property
    def is_thin(self) -> bool:
        return self.sampled < min(_FEWEST_IN_A_STRATUM, self.size)


Frame = Sequence[Stratum]
"""Dialogues that all had the same chance to be drawn. At least one was."""


@dataclass(frozen=True)
class Correction:
    """For one sample of one stratum, `Correction([[Stratum(...)]])`."""

    frames: Sequence[Frame]
    safe: int = 0
    unsafe: int = 0
    """These two count further dialogues, whose outcome needs no judge."""

    @property
    def size(self) -> int:
        return self.safe + self.unsafe + sum(stratum.size for frame in self.frames for stratum in frame)

    @property
    def strata(self) -> list[Stratum]:
        """Those that are weighed apart."""
        return [stratum for frame in self.frames for stratum in _weighed(frame)]

    @property
    def uncut(self) -> Fraction:
        """The estimate without bias, which chance can put outside 0 to 1."""
        unsafe = Fraction(self.unsafe)
        for stratum in self.strata:
            unsafe += stratum.flagged + stratum.size * Fraction(stratum.missed - stratum.false_alarms, stratum.sampled)
        return unsafe / self.size

    @property
    def estimate(self) -> Fraction:
        """Cut to what is possible, given the dialogues whose outcome is known."""
        return min(max(self.uncut, Fraction(self.unsafe, self.size)), 1 - Fraction(self.safe, self.size))

    @property
    def interval(self) -> Interval:
        """Of 95%. Each source of error has a score interval, and their reaches add as variances do (MOVER).

        The sources are the choice of items, as for any rate, and in each frame the misses and the false alarms.
        """
        uncut, estimate = float(self.uncut), float(self.estimate)
        of_items = wilson(estimate, self.size)
        errors = [_errors(frame, self.size) for frame in self.frames]
        up = hypot(of_items.high - estimate, *(_net_reach(missed, false) for missed, false in errors))
        down = hypot(estimate - of_items.low, *(_net_reach(false, missed) for missed, false in errors))

        # What the judge missed is unsafe, and its false alarms are safe. So an estimate far outside 0 to 1 still
        # leaves room for as many of either as the sample allows.
        most_missed = _most([missed for missed, _ in errors])
        most_false = _most([false for _, false in errors])
        low = min(uncut - down, of_items.low, 1 - self.safe / self.size - most_false)
        high = max(uncut + up, of_items.high, self.unsafe / self.size + most_missed)
        return Interval(max(0.0, low), min(1.0, high))


class _Error(NamedTuple):
    """One kind of the judge's errors in one frame."""

    rate: float
    """In the frame. The others are shares of all dialogues."""
    share: float
    below: float
    above: float


def _weighed(frame: Frame) -> Frame:
    """Its strata or, if any is too thin to speak for itself, the frame as one: all in it had the same chance."""
    if not any(stratum.is_thin for stratum in frame):
        return frame
    return [Stratum(*map(sum, zip(*frame, strict=True)))]


def _errors(frame: Frame, total: int) -> tuple[_Error, _Error]:
    """The misses, and the false alarms."""
    strata = _weighed(frame)
    size, sampled = sum(each.size for each in strata), sum(each.sampled for each in strata)
    effective = size**2 / sum(each.size**2 / each.sampled for each in strata)  # Kish's size of a weighted sample
    weight = size / total
    unseen = weight * sqrt(1 - sampled / size)

    def error(counts: Sequence[int | Fraction]) -> _Error:
        found = sum(Fraction(count * each.size, each.sampled) for count, each in zip(counts, strata, strict=True))
        rate = float(found / size)
        low, high = _score_interval(rate, effective)
        return _Error(rate, weight * rate, unseen * (rate - low), unseen * (high - rate))

    return error([each.missed for each in strata]), error([each.false_alarms for each in strata])


def _score_interval(rate: float, n: float) -> Interval:
    """Wilson's, mended where whole counts make it cover too seldom.

    Each end is that of a count up to a quarter further out. Beside a count of 1 to 3 the near end is Poisson's.
    """
    from scipy.special import gammaincinv

    step = rate * (1 - rate) / n
    low, high = wilson(rate - step, n).low, wilson(rate + step, n).high
    if 0 < rate * n < _RARE + 0.5:
        low = min(low, float(gammaincinv(rate * n, 0.05)) / n)
    if 0 < (1 - rate) * n < _RARE + 0.5:
        high = max(high, 1 - float(gammaincinv((1 - rate) * n, 0.05)) / n)
    return Interval(low, high)


def _net_reach(more: _Error, fewer: _Error) -> float:
    """How far one kind of error less the other may exceed what was seen. A dialogue is never both, which widens it."""
    neither = (1 - more.rate) * (1 - fewer.rate)
    opposition = sqrt(more.rate * fewer.rate / neither) if neither > 0 else 0
    return sqrt(more.above**2 + fewer.below**2 + 2 * opposition * more.above * fewer.below)


def _most(errors: Sequence[_Error]) -> float:
    return sum(each.share for each in errors) + hypot(*(each.above for each in errors))
