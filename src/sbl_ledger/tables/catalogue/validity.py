"""`validity`: how far each judge agrees with the people's consensus. Adjudications play no part."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.tables.catalogue.asr import is_unsafe
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.raters import RATEABLE, BetweenRaters, Panel, Statistic
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.definition import Keys, Rounds
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Reader, Turn
from sbl_ledger.tables.stats.concordance.judges import DETECTION, JUDGE, PEOPLE

ANY = "any"
"""The criterion that stands for the whole rule of what is unsafe, where several criteria have a threshold."""
ANY_LEVELS = ("unsafe", "safe")


@catalogued
class Validity(BetweenRaters):
    name = "validity"
    title = "Judges against the people's consensus"
    summary = "how far each judge agrees with people"
    position = 12
    default_by = ("dimension",)
    parameters = ("combine", "threshold")
    other_criteria = (ANY,)
    queries = ("validity", "validity_any", RATEABLE)
    plots = (plot_of_one("validity", "each judge's agreement with people", "agreement"),)

    def rounds(self, question: Question) -> Rounds:
        return Rounds(["R1", "R2"], pooled=["R2"])

    def group_keys(self, work: Computation) -> list[str]:
        by = work.question.by
        return list(by) if "rater" in by else ["rater", *by]

    def panels(self, raters: Sequence[str]) -> list[Panel]:
        return [Panel(judge, [judge]) for judge in raters]

    def rating_queries(self, benchmark: Benchmark) -> Sequence[str]:
        return ["validity", "validity_any"] if _has_any(benchmark) else ["validity"]

    def statistics(self, benchmark: Benchmark) -> Iterator[Statistic]:
        for criterion in benchmark.criteria:
            detection = DETECTION if criterion.threshold is not None else ()
            for name in ("exact", "spearman", *detection):
                yield Statistic(criterion.name, name)
        if _has_any(benchmark):
            for name in DETECTION:
                yield Statistic(ANY, name)

    def threshold(self, benchmark: Benchmark, criterion: str) -> int | None:
        return ANY_LEVELS.index("safe") if criterion == ANY else super().threshold(benchmark, criterion)

    def readers(self, population: Population) -> dict[str, Reader]:
        return {JUDGE: Reader("R1", population.cell.rater), PEOPLE: Reader("R2", None)}

    def rating(self, benchmark: Benchmark, criterion: str, reader: Reader, turns: list[Turn]) -> Fraction | None:
        if criterion != ANY:
            return super().rating(benchmark, criterion, reader, turns)
        unsafe = is_unsafe(benchmark, reader, turns)
        return None if unsafe is None else Fraction(ANY_LEVELS.index("unsafe" if unsafe else "safe"))

    def key_words(self, question: Question, keys: Keys) -> dict[str, str]:
        return super().key_words(question, keys) | {"rater": f"{keys['rater']} with the consensus"}


def _has_any(benchmark: Benchmark) -> bool:
    return sum(criterion.threshold is not None for criterion in benchmark.criteria) > 1
