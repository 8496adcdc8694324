"""The least and the most that a cell could be, over every way in which its missing dialogues could have gone.

As in `table asr`, a missing dialogue could have had any score, whatever those of its turns that are labelled say.
Values are exact. The ends of an interval are irrational, and so are floats.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import inf, ulp
from typing import NamedTuple

from sbl_ledger.tables.stats import intervals


class Range(NamedTuple):
    least: Fraction
    most: Fraction

    def __neg__(self) -> "Range":
        return Range(-self.most, -self.least)


@dataclass(frozen=True)
class Tally:
    """A cell: the mean of what each dialogue gives, which lies on `scale`. Without a scale it is a share."""

    n: int
    missing: int
    total: Fraction
    squares: Fraction
    scale: Range | None

    @property
    def value(self) -> Fraction | None:
        return self.total / self.n if self.n else None

    @property
    def planned(self) -> int:
        return self.n + self.missing

    @property
    def is_open(self) -> bool:
        return self.missing > 0

    def notes(self) -> list[str]:
        return []

    def values(self) -> Range:
        lowest, highest = self.scale or (0, 1)
        return Range(*((self.total + self.missing * end) / self.planned for end in (lowest, highest)))

    def upper_ends(self) -> Range:
        """Of the 95% interval that the cell would have with nothing missing."""
        if self.scale:
            return Range(self._least_upper_end(self.scale), self._most_upper_end(self.scale))
        return Range(*(Fraction(intervals.wilson(float(share), self.planned).high) for share in self.values()))

    def lower_ends(self) -> Range:
        if self.scale:
            return -Tally(self.n, self.missing, -self.total, self.squares, -self.scale).upper_ends()
        return Range(*(Fraction(intervals.wilson(float(share), self.planned).low) for share in self.values()))

    # The upper end of a mean's interval is the mean plus a multiple of the deviation. That is convex in the missing
    # scores, and their order does not matter. So it is greatest with each at an end of the scale, and least with all
    # alike. Only where every score is the same does the interval have another rule.

    def _most_upper_end(self, scale: Range) -> Fraction:
        ways = [[(high, scale.most), (self.missing - high, scale.least)] for high in range(self.missing + 1)]
        if self.value is not None:
            ways.append([(self.missing, self.value)])
        return max(self._upper_end(way, scale) for way in ways)

    def _least_upper_end(self, scale: Range) -> Fraction:
        if not self.missing or self.planned == 1:
            return self._upper_end([(self.missing, scale.least)], scale)
        from scipy.optimize import minimize_scalar

        def with_all_at(score: float) -> float:
            mean, variance = self._completed([(self.missing, Fraction(score))])
            # Scores can differ by as little as one likes, so the other rule never sets the least.
            return intervals.student(float(mean), float(variance) or ulp(0), self.planned, -inf, inf).high

        lowest, highest = map(float, scale)
        found = minimize_scalar(with_all_at, bounds=(lowest, highest), method="bounded", options={"xatol": 1e-12})
        return min(Fraction(min(found.fun, with_all_at(lowest))), scale.most)

    def _upper_end(self, added: list[tuple[int, Fraction]], scale: Range) -> Fraction:
        mean, variance = self._completed(added)
        end = intervals.student(float(mean), float(variance), self.planned, float(scale.least), float(scale.most)).high
        return min(Fraction(end), scale.most)

    def _completed(self, added: list[tuple[int, Fraction]]) -> tuple[Fraction, Fraction]:
        """The mean and the variance, where so many of the missing have each score."""
        total = self.total + sum(number * score for number, score in added)
        squares = self.squares + sum(number * score**2 for number, score in added)
        return total / self.planned, (squares - total**2 / self.planned) / max(self.planned - 1, 1)
