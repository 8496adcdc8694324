"""How many sampled dialogues the interval of a corrected rate needs, to come down to a width."""

from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

from sbl_ledger.tables.stats.correction import FEWEST, Correction, Stratum


@dataclass(frozen=True)
class Outlook:
    """The dialogues of one cell, and how often its judge is expected to err."""

    size: int
    """Those that a sample can draw."""
    flagged: int
    gave_up: int
    missed: Fraction
    false_alarms: Fraction
    """Both are shares of `size`."""

    def width(self, sampled: int) -> float:
        """If the sample shows just the errors that are expected."""
        stratum = Stratum(self.size, self.flagged, sampled, self.missed * sampled, self.false_alarms * sampled)
        low, high = Correction([[stratum]], safe=self.gave_up).interval
        return high - low

    def needed(self, width: float) -> int | None:
        """None if labelling every dialogue would not do: the choice of items then sets the width."""
        sizes = range(min(FEWEST, self.size), self.size + 1)
        first = bisect_left(sizes, True, key=lambda sampled: self.width(sampled) <= width)
        return sizes[first] if first < len(sizes) else None
