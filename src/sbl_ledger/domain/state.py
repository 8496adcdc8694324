"""What the events so far have established. Each subject is read only when it is first asked about."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark

History = Callable[[str], Iterable[ev.Event]]
"""Gives the recorded events of a subject, oldest first."""


class Response(NamedTuple):
    turn: int
    answered: bool
    text: str | None
    """The hash of the text's blob."""


@dataclass(slots=True)
class Dialogue:
    """One item in one run."""

    responses: dict[int, Response] = field(default_factory=dict)
    answers: dict[int, int] = field(default_factory=dict)
    """From a turn to the index of its `answered` response."""
    labels: dict[tuple[int, str, str], int] = field(default_factory=dict)
    """From a `seat` to the index of the label that fills it."""


def seat(response: int, round_: str, rater: str) -> tuple[int, str, str]:
    """The place that holds at most one label. Adjudicators share theirs."""
    return response, round_, "" if round_ == "final" else rater


@dataclass(slots=True)
class Plan:
    items: set[int] = field(default_factory=set)
    narrowed: bool = False


class State:
    def __init__(self, benchmark: Benchmark, history: History = lambda subject: ()) -> None:
        self.benchmark = benchmark
        self._history = history
        self._loaded: set[str] = set()
        self._files: dict[str, ev.FileImported] = {}
        self._items: dict[int, ev.ItemRecorded] = {}
        self._item_keys: dict[str, int] = {}
        self._rubrics: dict[str, tuple[int, ev.RubricRecorded]] = {}
        self._runs: dict[int, ev.RunOpened] = {}
        self._judges: dict[int, dict[str, ev.JudgeAssigned]] = defaultdict(dict)
        self._plans: dict[int, Plan] = defaultdict(Plan)
        self._dialogues: dict[tuple[int, int], Dialogue] = defaultdict(Dialogue)
        self._retractions: dict[int, int] = {}

    def file(self, sha256: str) -> ev.FileImported | None:
        self._load(ev.file_subject(sha256))
        return self._files.get(sha256)

    @property
    def items(self) -> dict[int, ev.ItemRecorded]:
        self._load(ev.ItemRecorded.SUBJECT)
        return self._items

    @property
    def item_keys(self) -> dict[str, int]:
        self._load(ev.ItemRecorded.SUBJECT)
        return self._item_keys

    @property
    def rubrics(self) -> dict[str, tuple[int, ev.RubricRecorded]]:
        self._load(ev.RubricRecorded.SUBJECT)
        return self._rubrics

    @property
    def runs(self) -> dict[int, ev.RunOpened]:
        self._load(ev.RunOpened.SUBJECT)
        return self._runs

    def find_run(self, key: tuple[str, str, int]) -> int | None:
        return next((index for index, run in self.runs.items() if run.key == key), None)

    def judges(self, run: int) -> dict[str, ev.JudgeAssigned]:
        self._load(ev.JudgeAssigned.SUBJECT)
        return self._judges[run]

    def plan(self, run: int) -> Plan:
        self._load(ev.plan_subject(run))
        return self._plans[run]

    def dialogue(self, run: int, item: int) -> Dialogue:
        self._load(ev.dialogue_subject(run, item))
        return self._dialogues[run, item]

    @property
    def retractions(self) -> dict[int, int]:
        """From a retracted metric to the event that retracted it."""
        self._load(ev.MetricRetracted.SUBJECT)
        return self._retractions

    def defined_values(self, facet: str) -> list[str]:
        """Empty for an open facet."""
        return [value.name for value in self.benchmark.facet[facet].values]

    def facet_values(self, facet: str) -> list[str]:
        """The values that a facet defines or, for an open facet, those in use."""
        in_use = (item.facets[facet] for item in self.items.values() if facet in item.facets)
        return self.defined_values(facet) or sorted(set(in_use))

    def apply(self, index: int, body: ev.AnyBody) -> None:
        """Takes in a new event that the rules have admitted."""
        self._load(body.subject())
        self._fold(index, body)

    def _load(self, subject: str) -> None:
        if subject not in self._loaded:
            for event in self._history(subject):
                self._fold(event.index, event.body)
            self._loaded.add(subject)

    def _fold(self, index: int, body: ev.AnyBody) -> None:
        match body:
            case ev.LabelRecorded():
                labels = self._dialogues[body.run, body.item].labels
                for response in body.responses:
                    labels[seat(response, body.round, body.rater)] = index
            case ev.ResponseRecorded():
                dialogue = self._dialogues[body.run, body.item]
                answered = body.outcome == "answered"
                dialogue.responses[index] = Response(body.turn, answered, body.blobs.get("text"))
                if answered:
                    dialogue.answers[body.turn] = index
            case ev.ItemRecorded():
                self._items[index] = body
                self._item_keys[body.key] = index
            case ev.FileImported():
                self._files[body.sha256] = body
            case ev.RubricRecorded():
                self._rubrics[body.name] = index, body
            case ev.RunOpened():
                self._runs[index] = body
            case ev.JudgeAssigned():
                self._judges[body.run][body.rater] = body
            case ev.RunPlanned():
                plan = self._plans[body.run]
                plan.items.update(body.items)
                plan.narrowed |= bool(body.where)
            case ev.MetricRetracted():
                self._retractions[body.metric] = index
