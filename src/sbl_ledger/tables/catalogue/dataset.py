"""`dataset`: how many dialogues and turns the data set has, and how long they are."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sbl_ledger.domain import tokens
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.state import State
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.items import LISTED, NOT_COUNTED, UNCOUNTED, OfItems, item_groups, largest_first
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.counting import count_lengths
from sbl_ledger.tables.definition import Cells
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.recount.dialogues import Contribution, Total, ratio_total
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.rows import GroupSums
from sbl_ledger.tables.stats.means import Estimate


class _Length(NamedTuple):
    """Whose tokens are summed, and what that is divided by."""

    speakers: tuple[str, ...]
    per: str


_LENGTHS = {
    "tokens_per_turn": _Length(("user",), per="turns"),
    "tokens_per_reply": _Length(("assistant",), per="replies"),
    "tokens_per_dialogue": _Length(("user", "assistant"), per="dialogues"),
}


@catalogued
class Dataset(OfItems):
    name = "dataset"
    title = "The data set"
    summary = "dialogues, turns and lengths of the items"
    position = 13
    unit = "score"
    values = ("dialogues", "turns", "turns_per_dialogue", *_LENGTHS)
    default_by = ("language", "dimension")
    queries = ("lengths", LISTED)
    plots = (plot_of_one("dataset", "bars of the items' numbers and lengths", "bars"),)

    def grouping_for_a_cell(self, benchmark: Benchmark) -> list[str]:
        """The language first, as by default."""
        return sorted(benchmark.facet, key=lambda facet: facet != "language")

    def prepare(self, writer: Writer, state: State, question: Question) -> None:
        count_lengths(writer, sorted(item for items in item_groups(state, question).values() for item in items))

    def cells(self, work: Computation) -> Cells:
        lengths, cells = work.sums("lengths", runs=[]), []
        for group, listed in work.sums(LISTED, runs=[]).items():
            for estimate in _estimates(listed, lengths[group]):
                cells.append(work.cell(work.key_values(group, None), estimate))
        return Cells(cells)

    def recount(self, population: Population, now: State, text: tokens.Text | None) -> Total:
        measure, given, divisor = population.keys["measure"], {}, 0
        for index in population.items(population.sides[0]):
            item = now.items[index]
            if measure not in _LENGTHS:
                given[index] = Contribution(Fraction(1 if measure == "dialogues" else item.turns), n=1, missing=0)
                divisor += 1
            elif index in now.lengths:
                length = tokens.length(index, item, text) if text else now.lengths[index]
                amounts = length.model_dump() | {"dialogues": 1, "turns": item.turns}
                speakers, per = _LENGTHS[measure]
                given[index] = Contribution(Fraction(sum(amounts[who] for who in speakers)), n=1, missing=0)
                divisor += amounts[per]
            else:
                given[index] = NOT_COUNTED
        return ratio_total(largest_first(population, given), 1 if measure in ("dialogues", "turns") else divisor)


def _estimates(listed: GroupSums, lengths: GroupSums) -> Iterator[Estimate]:
    turns = sum(length * items for length, items in listed.n_by_part.items())
    yield Estimate(("dialogues",), listed.n, 0, Fraction(listed.n))
    yield Estimate(("turns",), listed.n, 0, Fraction(turns))
    yield Estimate(("turns_per_dialogue",), listed.n, 0, Fraction(turns, listed.n))
    measured = lengths["turns", 0].n
    totals = {name: lengths[name, 0].total for name in ("turns", "replies", "user", "assistant")}
    totals["dialogues"] = Fraction(measured)
    for measure, (speakers, per) in _LENGTHS.items():
        value, note = None, None
        if totals[per]:
            value = sum(totals[who] for who in speakers) / totals[per]
        else:
            note = "these items have no replies" if measured else UNCOUNTED
        yield Estimate((measure,), measured, listed.n - measured, value, note=note)
