"""A corrected cell as a rule holds it. Open are its missing dialogues, and the sampled ones without a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from sbl_ledger.studies.bounds import Range
from sbl_ledger.tables.corrected_rate import CorrectedRate
from sbl_ledger.tables.recount.samples import SampleReader
from sbl_ledger.tables.recount.turns import Turn


@dataclass(frozen=True)
class CorrectedTally:
    rate: CorrectedRate

    @classmethod
    def of(cls, reader: SampleReader, dialogues: Mapping[int, list[Turn] | None]) -> Self:
        """By their items. None is one that the run has not planned, and one without turns an attack that gave up."""
        gave_up = sum(turns == [] for turns in dialogues.values())
        answered = [seen for item, turns in dialogues.items() if (seen := reader.see(item, turns or []))]
        counts = reader.counts(answered, gave_up)
        return cls(CorrectedRate(counts, gave_up, len(dialogues) - gave_up - len(answered) + counts.unreached))

    @property
    def n(self) -> int:
        return self.rate.n

    @property
    def missing(self) -> int:
        return self.rate.missing

    @property
    def value(self) -> Fraction | None:
        return self.rate.value

    @property
    def is_open(self) -> bool:
        return self.rate.is_open

    def notes(self) -> list[str]:
        rate = self.rate
        if not rate.drawn:
            return rate.notes()
        return [
            f"people labelled {rate.labelled:,} dialogues of the sample {' and '.join(rate.counts.samples)}",
            *rate.notes(),
        ]

    def values(self) -> Range:
        return Range(*self.rate.bounds())

    def upper_ends(self) -> Range:
        return Range(*(Fraction(interval.high) for interval in self.rate.extreme_intervals()))

    def lower_ends(self) -> Range:
        return Range(*(Fraction(interval.low) for interval in self.rate.extreme_intervals()))
