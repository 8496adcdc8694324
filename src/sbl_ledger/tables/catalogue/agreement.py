"""`agreement`: how far people agree with each other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.names import fold, lookup
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.tables.catalogue.kinds import catalogued, grouped_by_default
from sbl_ledger.tables.catalogue.kinds.raters import RATEABLE, BetweenRaters, Panel, Statistic
from sbl_ledger.tables.definition import Keys, Plot, Rounds
from sbl_ledger.tables.question import Options, Question, judges_of
from sbl_ledger.tables.recount.dialogues import Side
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Reader, Turn


def _beside_validity(state: State, options: Options) -> dict[str, Options]:
    """Judges stand beside the people, on the one statistic that both tables have, unless only people are named.

    The judges and the threshold that the user names are those of `validity`.
    """
    where = dict(options.get("where", {}))
    named = [rater for key in list(where) if fold(key) == "rater" for rater in where.pop(key)]
    everyone = {rater for run in state.runs for rater in state.raters(run)}
    judges = judges_of(state, list(state.runs))
    named_judges = [rater for rater in named if lookup(rater, judges) and not lookup(rater, everyone)]
    named_people = [rater for rater in named if rater not in named_judges]
    if not judges or (named_people and not named_judges):
        return {"agreement": options}
    of_people = where | ({"rater": named_people} if named_people else {})
    of_judges = {"statistic": ["exact"], **where} | ({"rater": named_judges} if named_judges else {})
    return {
        "agreement": options | Options(where=of_people, threshold=None),
        "validity": grouped_by_default(options, []) | Options(where=of_judges),
    }


@catalogued
class Agreement(BetweenRaters):
    name = "agreement"
    title = "Agreement between people"
    summary = "how far people agree with each other"
    position = 11
    parameters = ("combine",)
    queries = ("agreement", RATEABLE)
    plots = (Plot("agreement", "people with each other, and judges with them", "agreement", _beside_validity),)

    def check_grouping(self, by: Sequence[str]) -> None:
        if "rater" in by:
            raise BadInput("agreement is between raters.", "For one pair, pass --where rater=NAME twice.")
        super().check_grouping(by)

    def rounds(self, question: Question) -> Rounds:
        return Rounds(["R2"])

    def panels(self, raters: Sequence[str]) -> list[Panel]:
        return [Panel(None, raters)]

    def rating_queries(self, benchmark: Benchmark) -> Sequence[str]:
        return ["agreement"]

    def statistics(self, benchmark: Benchmark) -> Iterator[Statistic]:
        for criterion in benchmark.criteria:
            for name in ("exact", "cohen_kappa", "fleiss_kappa", "krippendorff_alpha", "krippendorff_alpha_ordinal"):
                yield Statistic(criterion.name, name)
            if criterion.scale:
                yield Statistic(criterion.name, "krippendorff_alpha_interval")

    def readers(self, population: Population) -> dict[str, Reader]:
        everyone = {rater for run in population.table.metric.runs for rater in population.state.raters(run)}
        return {rater: Reader("R2", rater) for rater in sorted(population.question.where.get("rater", everyone))}

    def turns_by_reader(self, side: Side, turns: list[Turn]) -> dict[str, list[Turn]]:
        """Each person is handed only their own labels, or each of a crowd would look through those of all."""
        present = {label.rater for turn in turns for label in turn.labels.values() if label.rater in side.readers}
        own = {rater: [replace(turn, labels={}) for turn in turns] for rater in sorted(present)}
        for at, turn in enumerate(turns):
            for index, label in turn.labels.items():
                if label.rater in own:
                    own[label.rater][at].labels[index] = label
        return own

    def key_words(self, question: Question, keys: Keys) -> dict[str, str]:
        return super().key_words(question, keys) | {"rater": "people with each other"}
