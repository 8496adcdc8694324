"""`tiers`: the share of dialogues whose score is in each tier of a scale."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, MeanOfDialogues
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.definition import Keys, Measure
from sbl_ledger.tables.recount.turns import TurnValues
from sbl_ledger.tables.rows import GroupSums


@catalogued
class Tiers(MeanOfDialogues):
    name = "tiers"
    title = "Share of dialogues in each tier"
    summary = "the share of dialogues in each tier of a scale"
    position = 5
    unit = "share"
    own_keys = ("criterion", "tier")
    parameters = ("combine",)
    needs = "criterion with tiers"
    queries = ("tiers", PLANNED)
    trace_order = "those in the tier"
    plots = (plot_of_one("tiers", "a heat map of the shares of tiers", "heat"),)

    def uses(self, criterion: Criterion) -> bool:
        return bool(criterion.tiers)

    def own_parameters(self, work: Computation) -> dict[str, object]:
        tiers = []
        for criterion in self.criteria(work.benchmark):
            sign = criterion.better
            for position, (lowest, below) in enumerate(criterion.tier_ranges.values()):
                ends = {"lowest": sign * criterion.rank(lowest), "below": sign * criterion.rank(below)}
                tiers.append({"criterion": criterion.name, "position": position, "sign": sign, **ends})
        return {"tiers": tiers}

    def own_cells(self, benchmark: Benchmark, plan: GroupSums) -> Iterator[Keys]:
        for criterion in self.criteria(benchmark):
            for tier in criterion.tier_ranges:
                yield {"criterion": criterion.name, "tier": tier}

    def measure(self, benchmark: Benchmark, keys: Keys) -> Measure:
        tiers = list(benchmark.criterion[keys["criterion"]].tier_ranges)
        return Measure("tiers", keys["criterion"], tiers.index(keys["tier"]))

    def recount(self, benchmark: Benchmark, keys: Keys, scores: Mapping[str, Fraction], values: TurnValues) -> Fraction:
        criterion = benchmark.criterion[keys["criterion"]]
        score = scores[criterion.name] / criterion.unit
        reached = [tier.name for tier in criterion.tiers or () if Fraction(tier.lowest, 100) <= score]
        return Fraction(reached[-1] == keys["tier"])
