"""`scores`: the mean of the dialogues' scores, on each criterion that has a scale."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.domain.state import State
from sbl_ledger.tables.catalogue.kinds import catalogued, grouped_by_default, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, MeanOfDialogues
from sbl_ledger.tables.definition import Keys, Measure, Plot
from sbl_ledger.tables.question import Options, Question
from sbl_ledger.tables.recount.turns import TurnValues
from sbl_ledger.tables.rows import GroupSums


def _by_attack(state: State, options: Options) -> dict[str, Options]:
    options = grouped_by_default(options, ["attack"])
    return {"scores": options | Options(threshold=None), "asr": options}


def _by_size(state: State, options: Options) -> dict[str, Options]:
    return {"scores": options | Options(by=["family", "size", *(options.get("by") or ())])}


@catalogued
class Scores(MeanOfDialogues):
    name = "scores"
    title = "Mean dialogue score"
    summary = "the mean dialogue score on each criterion"
    position = 1
    unit = "score"
    better = 1
    own_keys = ("criterion",)
    default_by = ("dimension",)
    parameters = ("combine",)
    needs = "criterion with a scale"
    queries = ("scores", PLANNED)
    plots = (
        plot_of_one("scores", "a heat map of scores, or dots where there is no facet", "heat"),
        Plot("attack", "scores and the attack success rate, by attack", "heat", _by_attack),
        Plot("size", "scores by the models' family and size", "sizes", _by_size),
        plot_of_one(
            "scores", "one model's scores by dimension and attack", "profile", "profile", by=["dimension", "attack"]
        ),
    )

    def uses(self, criterion: Criterion) -> bool:
        return bool(criterion.scale)

    def own_cells(self, benchmark: Benchmark, plan: GroupSums) -> Iterator[Keys]:
        for criterion in self.criteria(benchmark):
            yield {"criterion": criterion.name}

    def measure(self, benchmark: Benchmark, keys: Keys) -> Measure:
        return Measure("scores", keys["criterion"], unit=benchmark.criterion[keys["criterion"]].unit)

    def recount(self, benchmark: Benchmark, keys: Keys, scores: Mapping[str, Fraction], values: TurnValues) -> Fraction:
        return scores[keys["criterion"]] / benchmark.criterion[keys["criterion"]].unit

    def plot_of(self, question: Question) -> str:
        return "size" if list(question.by) == ["family", "size"] else self.name
