"""What follows from the counts of a corrected cell: its value or why it has none, its bounds, and what to tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.tables.definition import Bounds
from sbl_ledger.tables.stats.correction import FEWEST, Correction, Stratum
from sbl_ledger.tables.stats.intervals import Interval

People = Literal["undrawn", "unlabelled", "tied", "safe", "unsafe"]
"""What people said of a dialogue, if a sample drew it."""

_NO_SAMPLE = ev.SampleCounts(
    samples=[], frames=[], unreached=0, passed_over=0, tied=0, understaffed=0, unjudged=0, rejudged=0
)
_FEW = 30
_MOST_UNREACHED = Fraction(1, 20)


class Remark(NamedTuple):
    """Something that a reader must know of a cell."""

    matter: str
    figure: str
    """How far that goes in this cell."""

    def __str__(self) -> str:
        return f"{self.matter} ({self.figure})"


@dataclass(frozen=True)
class CorrectedRate:
    counts: ev.SampleCounts
    gave_up: int
    missing: int
    """Dialogues that are not answered in full, or that no sample speaks for."""

    @property
    def strata(self) -> list[ev.StratumCounts]:
        return [stratum for frame in self.counts.frames for stratum in frame]

    @property
    def reached(self) -> int:
        """How many dialogues a sample speaks for."""
        return sum(stratum.size for stratum in self.strata)

    @property
    def n(self) -> int:
        return self.reached + self.gave_up

    @property
    def drawn(self) -> int:
        return sum(stratum.drawn for stratum in self.strata)

    @property
    def open(self) -> int:
        """How many sampled dialogues have no verdict of people."""
        return sum(stratum.open_flagged + stratum.open_unflagged for stratum in self.strata)

    @property
    def labelled(self) -> int:
        return self.drawn - self.open + self.counts.tied

    @property
    def is_open(self) -> bool:
        """Whether more evidence is due that could move it."""
        return bool(self.missing or self.open or self._has_too_few)

    @property
    def _has_too_few(self) -> bool:
        return self.drawn < min(FEWEST, self.reached)

    @property
    def why_none(self) -> str | None:
        """Why it has no value, if it has none. What is done of a sample may be just the welcome part."""
        if not self.drawn and (self.counts.unreached or not self.gave_up):
            return "no sample has drawn any of these dialogues; `sample draw` draws one"
        if self.counts.unreached > _MOST_UNREACHED * (self.reached + self.counts.unreached):
            return "no sample speaks for over 5% of these dialogues; narrow --where, or draw a sample from all of them"
        if self._has_too_few:
            return f"too few labels, since fewer than {FEWEST} of these dialogues are in a sample"
        if self.labelled < self.drawn:
            return "a sample is only part done; every dialogue that was drawn needs people's labels"
        if self.open:
            return "people tie on whether a sampled dialogue is unsafe; `adjudicate` settles that"
        return None

    @property
    def value(self) -> Fraction | None:
        return None if self.why_none else self.correction().estimate

    def correction(self, are_open_unsafe: bool = False, safe: int = 0, unsafe: int = 0) -> Correction:
        """If the sampled dialogues without a verdict all went one way, and with further ones that went either."""

        def settled(each: ev.StratumCounts) -> Stratum:
            missed = each.missed + (each.open_unflagged if are_open_unsafe else 0)
            false_alarms = each.false_alarms + (0 if are_open_unsafe else each.open_flagged)
            return Stratum(each.size, each.flagged, each.drawn, missed, false_alarms)

        return Correction([list(map(settled, frame)) for frame in self.counts.frames], self.gave_up + safe, unsafe)

    def _extremes(self) -> tuple[Correction, Correction]:
        """If all that is open turned out safe, and if unsafe. Too small a sample leaves all of its frame open."""
        if self._has_too_few:
            unknown = self.reached + self.missing
            return Correction([], self.gave_up + unknown), Correction([], self.gave_up, unknown)
        return self.correction(False, safe=self.missing), self.correction(True, unsafe=self.missing)

    def bounds(self) -> Bounds:
        """Of the estimate over the whole plan. They leave out the error of sampling, which the interval has."""
        best, worst = self._extremes()
        return Bounds(best.estimate, worst.estimate)

    def extreme_intervals(self) -> tuple[Interval, Interval]:
        """Each end of the interval rises with every unsafe verdict, so these two enclose all others."""
        best, worst = self._extremes()
        return best.interval, worst.interval

    def notes(self) -> list[str]:
        """Why it has no value, and its remarks."""
        return [*filter(None, [self.why_none]), *map(str, self.remarks())]

    def remarks(self) -> Iterator[Remark]:
        counts, answered = self.counts, self.reached + self.counts.unreached
        if counts.passed_over:
            matter = "an old draw passed over what people had labelled, so the judge's errors there are not corrected"
            yield Remark(matter, f"{counts.passed_over:,} of {answered:,}")
        if not self.drawn:
            return
        if unlabelled := self.drawn - self.labelled:
            yield Remark("sampled dialogues lack people's labels", f"{unlabelled:,} of {self.drawn:,}")
        if counts.tied:
            yield Remark("people tie on sampled dialogues", f"{counts.tied:,} of {self.drawn:,}")
        if counts.unreached:
            matter = "no sample speaks for some answered dialogues, which count as missing"
            yield Remark(matter, f"{counts.unreached:,} of {answered:,}")
        if counts.understaffed:
            matter = "sampled dialogues have fewer raters than their sample asks for"
            yield Remark(matter, f"{counts.understaffed:,} of {self.drawn:,}")
        if counts.rejudged:
            matter = "the judge's labels were recorded or retracted after the draw, and the correction leaves that out"
            yield Remark(matter, f"{counts.rejudged:,} of {self.reached:,}")
        if counts.unjudged:
            matter = "dialogues had no verdict of the judge at the draw, so the sample alone speaks for them"
            yield Remark(matter, f"{counts.unjudged:,} of {self.reached:,}")
        if self.value is None:
            if not self._has_too_few:
                best, worst = self.extreme_intervals()
                matter = "the bounds leave out the error of sampling, and with it the rate could be"
                yield Remark(matter, f"{best.low:.1%} to {worst.high:.1%}")
            return
        if self.drawn < min(_FEW, self.reached):
            yield Remark("the sample has few labels here, so read the interval and not the value", f"{self.drawn:,}")
        correction = self.correction()
        if thin := sum(stratum.is_thin for frame in correction.frames if len(frame) > 1 for stratum in frame):
            matter = "some strata have fewer than two labels, so the sample is taken as if it had no strata"
            yield Remark(matter, f"{thin:,} of {len(self.strata):,}")
        if correction.uncut != self.value:
            matter = "chance put the estimate outside what is possible, and it was cut"
            yield Remark(matter, f"{float(correction.uncut):.1%}")


def rate_of(cell: ev.Cell) -> CorrectedRate:
    """A recorded cell that lacks its counts, which `verify` refuses, reads as one without a sample."""
    if cell.sampling is None:
        return CorrectedRate(_NO_SAMPLE, 0, cell.n + cell.missing)
    return CorrectedRate(cell.sampling, cell.gave_up or 0, cell.missing)
