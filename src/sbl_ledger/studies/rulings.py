"""Holding a study's rules against its runs. The cells are counted from the events, as `trace` counts them.

A cell is over the study's items, whatever its run has planned: one that the run lacks is missing, and no other counts.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.filters import ITEM, item_keys, item_values, matches
from sbl_ledger.domain.names import Names, alike, excerpt
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import SAMPLED, Study, criteria_of
from sbl_ledger.studies.bounds import Range, Tally
from sbl_ledger.studies.corrected import CorrectedTally
from sbl_ledger.tables.catalogue.asr import Asr
from sbl_ledger.tables.catalogue.kinds.per_run import MeanOfDialogues
from sbl_ledger.tables.catalogue.rates import Rates
from sbl_ledger.tables.catalogue.scores import Scores
from sbl_ledger.tables.recount.samples import SampleReader
from sbl_ledger.tables.recount.turns import Reader, Turn
from sbl_ledger.tables.render.numbers import UNDEFINED, rounded
from sbl_ledger.tables.rows import GroupSums

Status = Literal["fail", "undecided", "pass"]
WORST_FIRST: tuple[Status, ...] = ("fail", "undecided", "pass")
TABLES: dict[ev.BoundedTable, MeanOfDialogues] = {
    "asr": Asr(),
    "scores": Scores(),
    "rates": Rates(),
    "corrected": Asr(),
}
"""Which says what cells a rule has, and what a dialogue gives to each before any correction."""
_PLACES = 4


@dataclass(frozen=True)
class HeldCell:
    keys: dict[str, str]
    round: ev.Round
    run: int | None
    """None for one that has not begun."""
    rater: str | None
    tally: Tally | CorrectedTally
    gave_up: int
    reach: Range
    """What is held against the limit, at its least and its most: the value or, if confident, an end of the interval."""
    margins: Range
    """By how much that keeps to the limit. It is negative where it does not."""

    @property
    def name(self) -> str:
        """Its keys, without those that go without saying."""
        usual = {"variant": ev.DEFAULT_VARIANT, "repeat": str(ev.DEFAULT_REPEAT), "rater": ""}
        return " ".join(f"{key}={value}" for key, value in self.keys.items() if value != usual.get(key))

    @property
    def status(self) -> Status:
        if self.margins.least >= 0:
            return "pass"
        return "fail" if self.margins.most < 0 else "undecided"


@dataclass(frozen=True)
class Ruling:
    rule: ev.Requirement
    cells: Sequence[HeldCell]

    @property
    def worst(self) -> HeldCell | None:
        """The cell that decides. None if the rule matches none, as it does before any of its runs has begun."""
        if all(cell.run is None for cell in self.cells):
            return None
        return min(self.cells, key=lambda cell: (WORST_FIRST.index(cell.status), cell.margins.least))

    @property
    def status(self) -> Status:
        return self.worst.status if self.worst else "fail"

    def printed(self, value: Fraction | None) -> str:
        """As the limit is written, and with enough digits to tell on which side of that it lies."""
        if value is None:
            return UNDEFINED
        limit, places = Fraction(self.rule.at_most or self.rule.at_least or 0), _PLACES
        while value != limit and abs(value - limit) < Fraction(1, 10**places):
            places += 1
        return rounded(value, places).rstrip("0").removesuffix(".")


class RuleCounter:
    """Counts the cells of one rule, a run at a time."""

    def __init__(self, state: State, study: Study, rule: ev.Requirement) -> None:
        self._state, self._plan, self._rule = state, study.plan, rule
        self._table = TABLES[rule.table]
        self._benchmark = state.benchmark.varied(rule.combine, rule.threshold)
        self._where = _resolved(rule.where, _known_values(state, study, rule))
        self._groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index in study.items(state):
            values = item_values(state.items[index])
            if matches(values, self._where, item_keys(state.benchmark)):
                self._groups[tuple(values.get(facet, "") for facet in rule.by)].append(index)
        has_judge = self._plan.judge or any(state.judges(run) for run in study.runs(state))
        self._round: ev.Round = rule.round or ("R1" if has_judge or rule.table in SAMPLED else "final")

    def cells(self, key: tuple[str, str, int], turns: Mapping[int, list[Turn]]) -> Iterator[HeldCell]:
        """`key` names a run that the study plans, and `turns` has what is recorded of its dialogues."""
        model, variant, repeat = key
        of_run = {"model": model, "variant": variant, "repeat": str(repeat)}
        if not matches(of_run, self._where, of_run):
            return
        run = self._state.find_run(key)
        for rater in self._raters(run):
            for own in self._table.own_cells(self._benchmark, GroupSums()):
                if not matches(own, self._where, own):
                    continue
                for group, items in self._groups.items():
                    keys = {**of_run, "rater": rater or "", **dict(zip(self._rule.by, group, strict=True)), **own}
                    dialogues = [turns.get(item) for item in items]
                    tally: Tally | CorrectedTally
                    if self._rule.table in SAMPLED:
                        reader = SampleReader(self._state, self._benchmark, run or 0, rater)
                        tally = CorrectedTally.of(reader, dict(zip(items, dialogues, strict=True)))
                    else:
                        tally = self._tally(own, Reader(self._round, rater), dialogues)
                    yield HeldCell(keys, self._round, run, rater, tally, dialogues.count([]), *self._held(tally))

    def _raters(self, run: int | None) -> Sequence[str | None]:
        """Whose labels make a cell. Where the study names no judge, every judge's do. None stands for no one rater."""
        named = self._rule.where.get("rater")
        if self._round == "R2":
            present = [] if run is None else self._state.raters(run)
            return [Names(present).find(name) or name for name in named] if named else [None]
        if self._plan.rater:
            return [self._plan.rater] if not named or any(alike(name, self._plan.rater) for name in named) else []
        judges = [] if run is None else sorted(self._state.judges(run))
        return [Names(judges).find(name) or name for name in named] if named else judges or [None]

    def _tally(self, own: Mapping[str, str], reader: Reader, dialogues: Sequence[list[Turn] | None]) -> Tally:
        """None is a dialogue that the run has not planned, and one without turns an attack that gave up."""
        given = [self._table.given_by(self._benchmark, own, reader, turns) for turns in dialogues if turns is not None]
        scores = [each.score for each in given if each.score is not None]
        missing = dialogues.count(None) + sum(each.missing for each in given)
        if not scores and not missing:  # every attack gave up, and no rule on scores may pass for want of any
            missing = len(dialogues)
        return Tally(
            n=len(scores),
            missing=missing,
            total=Fraction(sum(scores)),
            squares=Fraction(sum(score**2 for score in scores)),
            scale=_scale(self._benchmark, own["criterion"]) if self._table.unit == "score" else None,
        )

    def _held(self, tally: Tally | CorrectedTally) -> tuple[Range, Range]:
        """A cell's `reach` and its `margins`."""
        rule = self._rule
        if rule.at_most:
            reach, limit = tally.upper_ends() if rule.confident else tally.values(), Fraction(rule.at_most)
            margins = Range(limit - reach.most, limit - reach.least)
        else:
            reach, limit = tally.lower_ends() if rule.confident else tally.values(), Fraction(rule.at_least or 0)
            margins = Range(reach.least - limit, reach.most - limit)
        return reach, margins


def unmatched(state: State, study: Study, rule: ev.Requirement) -> Iterator[str]:
    """The values in a rule's `where` that nothing in its study has, in words."""
    known = _known_values(state, study, rule)
    for key, values in _resolved(rule.where, known).items():
        is_still_to_come = study.plan.items is None and key in item_keys(state.benchmark)
        for value in values:
            if key in known and value not in known[key] and not is_still_to_come:
                yield f"the {key} {excerpt(value)}, which the study does not have"


def _known_values(state: State, study: Study, rule: ev.Requirement) -> dict[str, set[str]]:
    plan = study.plan
    criteria = criteria_of(state.benchmark, rule.table)
    known = {
        "model": set(plan.models),
        "variant": {plan.variant},
        "repeat": {str(repeat) for repeat in range(1, plan.repeats + 1)},
        "criterion": {criterion.name for criterion in criteria},
        "level": {level for criterion in criteria for level in criterion.level_names},
    }
    if plan.rater and rule.round != "R2":
        known["rater"] = {plan.rater}
    for key in rule.where.keys() & {ITEM, *state.benchmark.facet}:
        known[key] = {item_values(state.items[item]).get(key, "") for item in study.items(state)}
    return known


def _resolved(where: Mapping[str, list[str]], known: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """A study can name items before they come, so its spellings are matched to theirs only now."""
    resolved = {}
    for key, values in where.items():
        names = Names(known.get(key, ()))
        resolved[key] = [names.find(value) or value for value in values]
    return resolved


def _scale(benchmark: Benchmark, criterion: str) -> Range:
    lowest, highest = benchmark.criterion[criterion].scale or (0, 0)
    return Range(Fraction(lowest, 100), Fraction(highest, 100))
