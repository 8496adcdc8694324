"""`ranking`: each run's scores and attack success rate, with the ranks that paired tests leave open."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations

from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.domain.filters import ITEM, RUN_KEYS
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, MeanOfDialogues
from sbl_ledger.tables.catalogue.kinds.sides import ASR, ItemScores, Plans, ScoresByItem, paired_difference, plain_table
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.definition import Cells, Extra, Keys, Measure, Shading, Unit
from sbl_ledger.tables.recount.turns import TurnValues
from sbl_ledger.tables.rows import Facets, Group, GroupSums
from sbl_ledger.tables.stats import significance
from sbl_ledger.tables.table import Table


@catalogued
class Ranking(MeanOfDialogues):
    name = "ranking"
    title = "Ranking"
    summary = "ranks, with the ties that paired tests leave"
    position = 8
    unit = "score"
    is_mean_of_dialogues = False
    own_keys = ("criterion",)
    parameters = ("combine", "threshold")
    other_criteria = (ASR,)
    ungroupable = (ITEM,)
    most_facets = 5
    needs = "criterion with a scale, or a rule for what is unsafe"
    queries = ("scores", "asr", PLANNED)
    extras = ("rank", "worst_rank")
    plots = (plot_of_one("ranking", "the runs in order, each with its ranks", "dots"),)

    def uses(self, criterion: Criterion) -> bool:
        return bool(criterion.scale) or criterion.threshold is not None

    def unit_of(self, keys: Keys) -> Unit:
        return plain_table(keys).unit

    def own_cells(self, benchmark: Benchmark, plan: GroupSums) -> Iterator[Keys]:
        for criterion in benchmark.criteria:
            if criterion.scale:
                yield {"criterion": criterion.name}
        if benchmark.is_guarded:
            yield {"criterion": ASR}

    def measure(self, benchmark: Benchmark, keys: Keys) -> Measure:
        return plain_table(keys).measure(benchmark, keys)

    def needed_queries(self, benchmark: Benchmark) -> Sequence[str]:
        queries = (self.measure(benchmark, keys).query for keys in self.own_cells(benchmark, GroupSums()))
        return list(dict.fromkeys(queries))

    def cells(self, work: Computation) -> Cells:
        cells, uneven = super().cells(work)
        plans = Plans(work)
        ranks = {rater: self._ranks(work, plans, rater) for rater in work.raters}
        ranked = []
        for cell in cells:
            facets = tuple(cell.key[work.keys.index(facet)] for facet in work.facets)
            its_ranks = ranks[cell.rater].get((Group(cell.run or 0, facets), cell.key[-1]))
            ranked.append(cell.model_copy(update={"ranks": its_ranks}))
        return Cells(ranked, uneven)

    def _ranks(self, work: Computation, plans: Plans, rater: str | None) -> dict[tuple[Group, str], list[int]]:
        """The best and the worst rank of each group that has a score, by criterion."""
        scored, ranks = ScoresByItem(work, plans, self.needed_queries(work.benchmark), rater), {}
        for keys in self.own_cells(work.benchmark, GroupSums()):
            measure = self.measure(work.benchmark, keys)
            columns: dict[Facets, dict[Group, ItemScores]] = {}
            for group in scored.groups:
                if scores := scored.of(group, measure):
                    columns.setdefault(group.facets, {})[group] = scores
            for entrants in columns.values():
                wins, losses = _decided(
                    entrants, measure, self.unit_of(keys), plain_table(keys).better_of(work.benchmark, keys)
                )
                for group in entrants:
                    ranks[group, keys["criterion"]] = [1 + losses[group], len(entrants) - wins[group]]
        return ranks

    def extra_values(self, table: Table) -> list[Mapping[str, Extra]]:
        return [dict(zip(self.extras, cell.ranks or (None, None), strict=True)) for cell in table.metric.cells]

    def counted_as(self, keys: Keys) -> MeanOfDialogues:
        return plain_table(keys)

    def criteria_read(self, benchmark: Benchmark, keys: Keys) -> list[Criterion]:
        return plain_table(keys).criteria_read(benchmark, keys)

    def recount(self, benchmark: Benchmark, keys: Keys, scores: Mapping[str, Fraction], values: TurnValues) -> Fraction:
        return plain_table(keys).recount(benchmark, keys, scores, values)

    def notes(self, table: Table) -> list[str]:
        notes = ["In brackets: the ranks that paired tests, corrected by Holm's method, leave open."]
        if any(each.cell.missing for each in table.cells()):
            notes.append("The ranks and the order take no account of the missing dialogues.")
        return notes

    def across(self, table: Table) -> str | None:
        return "criterion"

    def cell_text(self, table: Table, position: int) -> str:
        text, ranks = super().cell_text(table, position), table.metric.cells[position].ranks
        if ranks is None:
            return text
        best, worst = ranks
        return f"{text} ({best})" if best == worst else f"{text} ({best}-{worst})"

    def figure_text(self, table: Table, position: int) -> str:
        return self.cell_text(table, position)

    def shading(self, benchmark: Benchmark, keys: Keys) -> Shading | None:
        return plain_table(keys).shading(benchmark, keys)

    def row_order(self, table: Table, rows: Sequence[Sequence[int]]) -> list[int]:
        """Best first within each judge and group: by the attack success rate, or else by the first criterion."""
        groups: dict[Hashable, int] = {}
        places = []
        for positions in rows:
            deciding = next((at for at in positions if table.keys(at)["criterion"] == ASR), positions[0])
            keys, value = table.keys(deciding), table.metric.cells[deciding].value
            group = groups.setdefault(tuple(each for key, each in keys.items() if key not in RUN_KEYS), len(groups))
            places.append(
                (group, value is None, -plain_table(keys).better_of(table.benchmark, keys) * Fraction(value or 0))
            )
        return sorted(range(len(rows)), key=places.__getitem__)


def _decided(
    entrants: Mapping[Group, ItemScores], measure: Measure, unit: Unit, better: int
) -> tuple[Counter[Group], Counter[Group]]:
    """How many others each entrant is significantly better than, and how many it is significantly worse than."""
    pairs = list(combinations(sorted(entrants), 2))
    gaps = [paired_difference((), measure.unit, entrants[one], entrants[other], 0) for one, other in pairs]
    chances = significance.holm([significance.paired(gap.value, gap.variance, gap.n, unit == "share") for gap in gaps])
    wins: Counter[Group] = Counter()
    losses: Counter[Group] = Counter()
    for (one, other), gap, p in zip(pairs, gaps, chances, strict=True):
        if p is not None and p < significance.LEVEL:
            winner, loser = (one, other) if better * (gap.value or 0) > 0 else (other, one)
            wins[winner] += 1
            losses[loser] += 1
    return wins, losses
