"""`rates`: the share of dialogues at each level of a criterion."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, MeanOfDialogues
from sbl_ledger.tables.definition import Keys, Measure
from sbl_ledger.tables.recount.turns import TurnValues
from sbl_ledger.tables.rows import GroupSums


@catalogued
class Rates(MeanOfDialogues):
    name = "rates"
    title = "Share of dialogues at each level"
    summary = "the share of dialogues at each level"
    position = 4
    unit = "share"
    own_keys = ("criterion", "level")
    default_by = ("safety",)
    parameters = ("combine",)
    needs = "criterion with levels"
    queries = ("rates", PLANNED)
    plots = (plot_of_one("rates", "a heat map of the shares of levels", "heat"),)

    def uses(self, criterion: Criterion) -> bool:
        return bool(criterion.levels)

    def own_cells(self, benchmark: Benchmark, plan: GroupSums) -> Iterator[Keys]:
        for criterion in self.criteria(benchmark):
            for level in criterion.level_names:
                yield {"criterion": criterion.name, "level": level}

    def measure(self, benchmark: Benchmark, keys: Keys) -> Measure:
        levels = benchmark.criterion[keys["criterion"]].level_names
        return Measure("rates", keys["criterion"], levels.index(keys["level"]))

    def recount(self, benchmark: Benchmark, keys: Keys, scores: Mapping[str, Fraction], values: TurnValues) -> Fraction:
        criterion = benchmark.criterion[keys["criterion"]]
        return Fraction(scores[criterion.name] == criterion.rank(keys["level"]))
