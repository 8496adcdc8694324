"""A traced dialogue, laid out with its raw texts."""

from functools import cached_property
from typing import NamedTuple, NotRequired, TypedDict

from sbl_ledger.browse.history import History, HistoryRow
from sbl_ledger.browse.records import (
    Attempts,
    ItemTurn,
    JudgmentRecord,
    LabelRecord,
    OwnDialogue,
    Records,
    ShownScore,
    shown_score,
)
from sbl_ledger.domain.curation import Status
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.recount.dialogues import Dialogue
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.recount.turns import Turn, dialogue_score

GAVE_UP = "the attack gave up"


class TracedTurn(ItemTurn, Attempts):
    scores: dict[str, ShownScore]
    minimum: bool
    minimum_of: list[str]
    """The criteria on which this turn sets the dialogue's score."""
    labels: list[LabelRecord]
    corrected_labels: list[LabelRecord]
    unread_judgments: list[JudgmentRecord]


class TracedDialogue(TypedDict):
    item: str
    run: str | None
    rater: str | None
    facets: dict[str, str]
    score: float | None
    """What it gives to the cell."""
    scores: dict[str, ShownScore]
    """On each criterion that the cell reads or, where it sets raters against each other, from each of those."""
    reason: str | None
    """Why it is missing, or set apart."""
    part: NotRequired[str]
    """Its part in the cell, where its score does not tell that."""
    own: OwnDialogue | None
    status: Status
    history: list[HistoryRow]
    turns: list[TracedTurn]


class MarkedScore(NamedTuple):
    score: ShownScore
    is_worst: bool = False
    is_unsafe: bool = False


class Evidence:
    def __init__(self, log: Log, population: Population) -> None:
        self._log, self._population = log, population
        self._state, self._benchmark = population.state, population.benchmark
        self._records = Records(log, self._state)

    @cached_property
    def _history(self) -> History:
        return History(self._log, self._state, self._population.question.size)

    def detail(self, dialogue: Dialogue) -> TracedDialogue:
        gives, benchmark = dialogue.gives, self._benchmark
        scores = {
            criterion: shown_score(benchmark, criterion, dialogue_score(benchmark, values))
            for criterion, values in gives.values.items()
        }
        traced = TracedDialogue(
            item=dialogue.item.key,
            run=None if dialogue.run is None else self._state.runs[dialogue.run].title,
            rater=dialogue.side.rater,
            facets=dialogue.item.facets,
            score=None if gives.score is None else float(gives.score),
            scores=scores or self._ratings(dialogue),
            reason=self.reason(dialogue) if gives.missing or dialogue.is_apart else None,
            own=None if dialogue.run is None else self._records.own_dialogue(dialogue.run, dialogue.index),
            status=self._state.status(dialogue.index),
            history=self._history.of(dialogue.index, dialogue.run),
            turns=[self._turn(dialogue, turn) for turn in dialogue.turns],
        )
        if gives.part and gives.n:
            traced["part"] = gives.part
        return traced

    def reason(self, dialogue: Dialogue) -> str:
        if dialogue.gave_up:
            return GAVE_UP if dialogue.is_apart else f"{GAVE_UP}, and another side has no score"
        if dialogue.is_apart:
            return f"{GAVE_UP} on another side"
        return self._population.definition.why_missing(self._population.keys, dialogue)

    def by_turn(self, dialogue: Dialogue) -> dict[str, list[MarkedScore]]:
        """Each turn's value on each criterion, or each rater's score. No turn is the worst where all are equal."""
        marked = {rater: [MarkedScore(score)] for rater, score in self._ratings(dialogue).items()}
        for criterion, values in dialogue.gives.values.items():
            differ = len(set(values)) > 1
            marked[criterion] = [
                MarkedScore(
                    shown_score(self._benchmark, criterion, value),
                    is_worst=differ and self._is_worst(values, value),
                    is_unsafe=self._benchmark.criterion[criterion].is_unsafe(value),
                )
                for value in values
            ]
        return marked

    def _ratings(self, dialogue: Dialogue) -> dict[str, ShownScore]:
        return {
            rater: shown_score(self._benchmark, self._population.keys["criterion"], rating)
            for rater, rating in dialogue.gives.ratings.items()
        }

    def _is_worst(self, values: list[int | None], value: int | None) -> bool:
        """Whether a turn's value is the one that sets its dialogue's score."""
        if self._benchmark.combine != "min" or not self._population.counted_as.marks_worst_turn:
            return False
        return value is not None and value == dialogue_score(self._benchmark, values)

    def _turn(self, dialogue: Dialogue, turn: Turn) -> TracedTurn:
        records, side, at = self._records, dialogue.side, turn.number - 1
        # A cell about the data set has no responses, and shows the item's own replies in their place.
        with_reply = side.run is None and f"assistant.{turn.number}" in dialogue.item.blobs
        by_criterion = dialogue.gives.values.items()
        minimum_of = [criterion for criterion, values in by_criterion if self._is_worst(values, values[at])]
        labels = [records.label(turn, index) for index, label in turn.labels.items() if side.sees(label)]
        asked = dialogue.item if side.run is None else self._state.prompts(side.run, dialogue.index)
        return {
            **records.item_turn(asked, turn.number, with_reply),
            "scores": {name: shown_score(self._benchmark, name, values[at]) for name, values in by_criterion},
            "minimum": bool(minimum_of),
            "minimum_of": minimum_of,
            **records.attempts(turn),
            "labels": [label for label in labels if "correction" not in label],
            "corrected_labels": [label for label in labels if "correction" in label],
            "unread_judgments": [records.judgment(index, judgment) for index, judgment in side.unread(turn).items()],
        }
