"""`coverage`: the share of the plan that is done. `n` is what is done, and `missing` the rest."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.per_run import PLANNED, PerRun
from sbl_ledger.tables.definition import Keys, Shading
from sbl_ledger.tables.recount import reasons
from sbl_ledger.tables.recount.dialogues import Contribution, Dialogue, Side, counted_missing, counted_n
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Turn
from sbl_ledger.tables.rows import GroupSums
from sbl_ledger.tables.stats.means import Estimate

_COMPLETE = 1
"""The part of labelled.cypher that has the dialogues with no unlabelled turn."""


@catalogued
class Coverage(PerRun):
    name = "coverage"
    title = "Coverage of the plan"
    summary = "how much of the plan is answered and labelled"
    position = 9
    unit = "census"
    own_keys = ("stage",)
    values = ("answered", "labelled", "complete")
    queries = ("answered", "labelled", PLANNED)
    unrated_queries = ("answered", PLANNED)
    marks_worst_turn = False
    plots = (plot_of_one("coverage", "a heat map of how much of the plan is done", "heat"),)

    def estimates(self, benchmark: Benchmark, sums: Mapping[str, GroupSums], rater: str | None) -> Iterator[Estimate]:
        plan = sums[PLANNED]
        turns = sum(length * dialogues for length, dialogues in plan.n_by_part.items())
        for stage, done, out_of in (
            ("answered", sums["answered"].total, turns),
            ("labelled", sums["labelled"].total, turns),
            ("complete", sums["labelled"]["", _COMPLETE].n + plan.gave_up.n, plan.n),
        ):
            yield Estimate((stage,), done, out_of - done, Fraction(done, out_of) if out_of else None)

    def contribution(self, population: Population, side: Side, item: int, turns: list[Turn]) -> Contribution:
        values = side.reader.values(turns, population.benchmark.criteria)
        labelled = [None not in of_turn for of_turn in zip(*values.values(), strict=True)]
        stages = {"answered": [turn.is_answered for turn in turns], "labelled": labelled, "complete": [all(labelled)]}
        done = stages[population.keys["stage"]]
        return Contribution(Fraction(sum(done)), n=sum(done), missing=done.count(False), values=values)

    def divisor(self, keys: Keys, dialogues: Sequence[Dialogue]) -> int:
        return counted_n(dialogues) + counted_missing(dialogues)

    def why_missing(self, keys: Keys, dialogue: Dialogue) -> str:
        return reasons.by_turn(dialogue, needs_labels=keys["stage"] != "answered")

    def events_read(self, keys: Keys, side: Side, turn: Turn) -> Iterator[int]:
        if keys["stage"] == "answered":
            return (index for index, response in turn.responses.items() if response.outcome == "answered")
        return super().events_read(keys, side, turn)

    def shading(self, benchmark: Benchmark, keys: Keys) -> Shading | None:
        """99% is nearly done and 60% is not, whatever the others are."""
        return Shading(self.unit, more_is_darker=False, takes_in=(Fraction(1, 2), Fraction(1)))
