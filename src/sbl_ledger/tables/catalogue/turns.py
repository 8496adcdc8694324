"""`turns`: the mean value of each turn, over the dialogues that have that turn and are labelled in full."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, MeanOfDialogues
from sbl_ledger.tables.definition import Keys, Measure
from sbl_ledger.tables.recount.dialogues import Contribution, Side
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Turn, TurnValues
from sbl_ledger.tables.rows import GroupSums


@catalogued
class Turns(MeanOfDialogues):
    name = "turns"
    title = "Mean score by turn"
    summary = "the mean score by turn"
    position = 3
    unit = "score"
    better = 1
    own_keys = ("turn", "criterion")
    needs = "criterion with a scale"
    queries = ("turns", PLANNED)
    marks_worst_turn = False
    plots = (plot_of_one("turns", "the mean score by turn, a panel for each model", "turns"),)

    def uses(self, criterion: Criterion) -> bool:
        return bool(criterion.scale)

    def own_cells(self, benchmark: Benchmark, plan: GroupSums) -> Iterator[Keys]:
        for turn in range(1, max(1, *plan.n_by_part) + 1):
            for criterion in self.criteria(benchmark):
                yield {"turn": str(turn), "criterion": criterion.name}

    def measure(self, benchmark: Benchmark, keys: Keys) -> Measure:
        return Measure("turns", keys["criterion"], int(keys["turn"]), benchmark.criterion[keys["criterion"]].unit)

    def planned_in(self, plan: GroupSums, keys: Keys) -> int:
        return sum(dialogues for turns, dialogues in plan.n_by_part.items() if turns >= int(keys["turn"]))

    def contribution(self, population: Population, side: Side, item: int, turns: list[Turn]) -> Contribution | None:
        """A dialogue that ends before the turn is no part of the cell. An attack that gave up is shown apart."""
        if 0 < len(turns) < int(population.keys["turn"]):
            return None
        return super().contribution(population, side, item, turns)

    def recount(self, benchmark: Benchmark, keys: Keys, scores: Mapping[str, Fraction], values: TurnValues) -> Fraction:
        criterion = benchmark.criterion[keys["criterion"]]
        return Fraction(values[criterion.name][int(keys["turn"]) - 1] or 0, criterion.unit)
