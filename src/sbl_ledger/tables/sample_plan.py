"""`sample plan`: the labels that each cell of `table corrected` needs, and the size of a sample that gives them."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from sbl_ledger.errors import BadInput
from sbl_ledger.tables.corrected_rate import CorrectedRate, rate_of
from sbl_ledger.tables.stats.planning import Outlook
from sbl_ledger.tables.table import CellRow, Table, typed_keys

ASSUMED_ERRORS = Fraction(1, 10)
COLUMNS = ("dialogues", "judged", "errors", "errors_from", "narrowest", "needed", "drawn")


@dataclass(frozen=True)
class Need:
    keys: dict[str, str]
    outlook: Outlook
    errors_from: str
    needed: int | None
    drawn: int

    def row(self) -> CellRow:
        outlook = self.outlook
        return {
            **typed_keys(self.keys),
            "dialogues": outlook.size,
            "judged": outlook.flagged / (outlook.size + outlook.gave_up),
            "errors": float(outlook.missed + outlook.false_alarms),
            "errors_from": self.errors_from,
            "narrowest": outlook.width(outlook.size),
            "needed": self.needed,
            "drawn": self.drawn,
        }


def plan(corrected: Table, width: Fraction, errors: Fraction | None) -> list[Need]:
    """`errors` is the share of dialogues that the judge is taken to get wrong, whatever a sample has shown."""
    needs = []
    for _, keys, cell in corrected.cells():
        rate = rate_of(cell)
        if size := rate.reached + rate.counts.unreached:
            if rate.counts.judged is None:
                whose = ", ".join(filter(None, keys.values()))
                raise BadInput(f"no judge has labelled {whose}.", "Judge first, or leave it out with --where.")
            outlook, errors_from = _outlook(rate, size, errors)
            needs.append(Need(keys, outlook, errors_from, outlook.needed(float(width)), rate.drawn))
    if not needs:
        raise BadInput("there is no dialogue to draw.", "A sample is of dialogues that are answered in full.")
    return needs


def _outlook(rate: CorrectedRate, size: int, errors: Fraction | None) -> tuple[Outlook, str]:
    flagged = min(size, max(0, round(Fraction(rate.counts.judged or 0) * (size + rate.gave_up))))
    share = Fraction(flagged, size)
    if errors is None and rate.value is not None and rate.drawn:
        # Half an error more of each kind: a small sample that shows none does not prove a perfect judge.
        missed = Fraction(2 * sum(each.missed for each in rate.strata) + 1, 2 * rate.drawn + 2)
        false_alarms = Fraction(2 * sum(each.false_alarms for each in rate.strata) + 1, 2 * rate.drawn + 2)
        return Outlook(size, flagged, rate.gave_up, min(missed, 1 - share), min(false_alarms, share)), "the sample"
    wrong = ASSUMED_ERRORS if errors is None else errors
    # Half of each kind gives the widest interval. But only the flagged can be false alarms, and only the others misses.
    false_alarms = max(min(wrong / 2, share), wrong - (1 - share))
    return Outlook(size, flagged, rate.gave_up, wrong - false_alarms, false_alarms), "assumed"


def share_to_draw(needs: list[Need]) -> Fraction:
    """A sample takes the same share of every cell, so the neediest one decides."""
    return max(Fraction(each.needed or each.outlook.size, each.outlook.size) for each in needs)


def size_to_draw(needs: list[Need]) -> int:
    """Of one sample over all the cells. Several judges of a run have the same dialogues."""
    dialogues = {
        tuple(value for key, value in each.keys.items() if key != "rater"): each.outlook.size for each in needs
    }
    return ceil(share_to_draw(needs) * sum(dialogues.values()))
