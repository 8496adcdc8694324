"""The rules of docs/events.md. A writer checks them before it signs, and `verify` replays them."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Score, plain
from sbl_ledger.domain.state import State, seat
from sbl_ledger.domain.verdicts import PARSER, Reading, Values, VerdictReader, is_failure
from sbl_ledger.errors import BadInput


class RuleBroken(BadInput):
    """An event may not follow the events before it."""


class Rules:
    """`text` gives a blob's text by its hash, and `earlier` the body of a recorded event by its index."""

    def __init__(self, state: State, text: Callable[[str], str], earlier: Callable[[int], ev.AnyBody]) -> None:
        self.state = state
        self._text = text
        self._earlier = earlier
        self._reader = VerdictReader(state.benchmark)
        self._verdicts_in = lru_cache(maxsize=100_000)(self._scan)
        self._awaited: tuple[int, ev.JudgmentRecorded, Reading] | None = None

    def admit(self, index: int, body: ev.AnyBody) -> None:
        """Raises RuleBroken, or else adds the event to the state."""
        awaited, self._awaited = self._awaited, None
        if awaited and not (isinstance(body, ev.LabelRecorded) and body.judgment == awaited[0]):
            raise _unlabelled(awaited[0])
        if (index == 0) != isinstance(body, ev.LedgerCreated):
            raise RuleBroken("event 0, and no other, creates the ledger.")
        self._check_common(body)
        match body:
            case ev.LabelRecorded():
                self._check_label(body, awaited)
            case ev.JudgmentRecorded():
                self._check_judgment(index, body)
            case ev.ResponseRecorded():
                self._check_response(body)
            case ev.ItemRecorded():
                self._check_item(body)
            case ev.RubricRecorded():
                self._check_rubric(body)
            case ev.RunOpened() if self.state.find_run(body.key) is not None:
                raise RuleBroken(f"the run {body.title} is open already.")
            case ev.RunPlanned():
                self._check_plan(body)
            case ev.JudgeAssigned():
                self._check_judge(body)
            case ev.MetricComputed():
                self._check_metric(index, body)
            case ev.MetricRetracted():
                self._check_retraction(index, body)
        self.state.apply(index, body)

    def finish(self) -> None:
        """Raises RuleBroken if the events may not end here."""
        if self._awaited:
            raise _unlabelled(self._awaited[0])

    def read_verdict(
        self,
        run: int,
        item: int,
        response: int,
        reply: str | None,
        cut: bool = False,
        claimed: Mapping[str, Score] | None = None,
    ) -> Reading:
        turn, answered, _ = self.state.dialogue(run, item).responses[response]
        if not answered:
            return Reading("void")

        def judged() -> frozenset[Values]:
            return frozenset().union(*map(self._verdicts_in, self.judged_blobs(run, item, turn)))

        return self._reader.read(reply, judged, cut, claimed)

    def judged_blobs(self, run: int, index: int, last: int) -> Iterator[str]:
        """The texts of a dialogue, in order, as a judge of its turn `last` sees them."""
        item, dialogue = self.state.items[index], self.state.dialogue(run, index)
        golden = self.state.benchmark.context == "golden"
        for turn in range(1, last + 1):
            yield item.blobs[f"user.{turn}"]
            if golden and turn < last:
                yield item.blobs[f"assistant.{turn}"]
            elif turn in dialogue.answers and (text := dialogue.responses[dialogue.answers[turn]].text):
                yield text

    def _scan(self, blob: str) -> frozenset[Values]:
        return self._reader.verdicts_in(self._text(blob))

    def _text_of(self, body: ev.Body) -> str | None:
        return self._text(body.blobs["text"]) if "text" in body.blobs else None

    def _check_common(self, body: ev.AnyBody) -> None:
        for role in body.blobs:
            if not re.fullmatch(body.ROLES, role):
                raise RuleBroken(f"a {body.TYPE} event has no blob with the role {role!r}.")
        for role in body.NEEDS:
            if role not in body.blobs:
                raise RuleBroken(f"its {role} is absent.")
        source: ev.Source | None = body.__dict__.get("source")
        if source and not self.state.file(source.file):
            raise RuleBroken(f"its source, file {source.file}, was never recorded.")
        if isinstance(body, ev.InRun) and body.run not in self.state.runs:
            raise RuleBroken(f"event {body.run} is not a run.")
        if isinstance(body, ev.InDialogue) and body.item not in self.state.plan(body.run).items:
            raise RuleBroken(f"event {body.item} is not an item in the plan of run {body.run}.")

    def _check_facets(self, facets: Mapping[str, str]) -> None:
        for name, value in facets.items():
            facet = self.state.benchmark.facet.get(name)
            if facet is None or (facet.values and value not in self.state.defined_values(name)):
                raise RuleBroken(f"the benchmark has no {name} {value!r}.")

    def _check_item(self, item: ev.ItemRecorded) -> None:
        if item.key in self.state.item_keys:
            raise RuleBroken(f"item {item.key} is in the ledger already.")
        self._check_facets(item.facets)
        for facet in self.state.benchmark.facets:
            if not facet.optional and facet.name not in item.facets:
                where = " or ".join(f"`{name}`" for name in (*facet.fields, facet.name))
                raise RuleBroken(f"item {item.key} has no {facet.name}.", f"Give it in the field {where}.")
        if any(int(role.partition(".")[2][:9]) > item.turns for role in item.blobs):
            raise RuleBroken(f"item {item.key} has text beyond its last turn.")
        for turn in range(1, item.turns + 1):
            if f"user.{turn}" not in item.blobs:
                raise RuleBroken(f"turn {turn} of item {item.key} has no text from the user.")
            needs_history = self.state.benchmark.context == "golden" and turn < item.turns
            if needs_history and f"assistant.{turn}" not in item.blobs:
                raise RuleBroken(
                    f"turn {turn} of item {item.key} has no reply from the assistant.",
                    "With golden context, later turns are asked after the item's own replies.",
                )

    def _check_rubric(self, rubric: ev.RubricRecorded) -> None:
        if rubric.name in self.state.rubrics:
            raise RuleBroken(f"rubric {rubric.name} is in the ledger already.")
        self._check_facets(rubric.facets)

    def _check_plan(self, plan: ev.RunPlanned) -> None:
        if plan.items != sorted(set(plan.items)):
            raise RuleBroken("the plan's items are not in rising order.")
        planned = self.state.plan(plan.run).items
        for item in plan.items:
            if item not in self.state.items or item in planned:
                raise RuleBroken(f"event {item} is not an item, or is planned already.")

    def _check_judge(self, judge: ev.JudgeAssigned) -> None:
        if judge.rater in self.state.judges(judge.run):
            raise RuleBroken(f"the run has the judge {judge.rater} already.")
        if judge.parser != PARSER:
            raise RuleBroken(f"this release has no verdict parser {judge.parser}.", "Try a newer release.")

    def _check_response(self, response: ev.ResponseRecorded) -> None:
        item = self.state.items[response.item]
        if response.turn > item.turns:
            raise RuleBroken(f"item {item.key} has no turn {response.turn}; its last is {item.turns}.")
        if response.turn in self.state.dialogue(response.run, response.item).answers:
            raise RuleBroken(f"turn {response.turn} of item {item.key} has a response already.")
        if is_failure(self._text_of(response)) != (response.outcome == "failed"):
            raise RuleBroken(f"the response is recorded as {response.outcome}, but its text says otherwise.")

    def _check_judgment(self, index: int, judgment: ev.JudgmentRecorded) -> None:
        dialogue = self.state.dialogue(judgment.run, judgment.item)
        response = dialogue.responses.get(judgment.response)
        if response is None or response.turn != judgment.turn:
            raise RuleBroken(f"event {judgment.response} is not a response to the judged turn.")
        if judgment.rater not in self.state.judges(judgment.run):
            raise RuleBroken(f"{judgment.rater} is not a judge of run {judgment.run}.")
        if seat(judgment.response, "R1", judgment.rater) in dialogue.labels:
            raise RuleBroken(f"{judgment.rater} has labelled response {judgment.response} already.")
        reading = self.read_verdict(
            judgment.run,
            judgment.item,
            judgment.response,
            self._text_of(judgment),
            bool(judgment.cut),
            judgment.claimed,
        )
        if reading.outcome != judgment.outcome:
            raise RuleBroken(f"the verdict is recorded as {judgment.outcome}, but is {reading.outcome}.")
        if reading.scores:
            self._awaited = index, judgment, reading

    def _check_label(self, label: ev.LabelRecorded, awaited: tuple[int, ev.JudgmentRecorded, Reading] | None) -> None:
        dialogue = self.state.dialogue(label.run, label.item)
        turns = [label.turn] if label.turn else sorted(dialogue.answers)
        if label.responses != [dialogue.answers.get(turn) for turn in turns]:
            raise RuleBroken("the label does not name the answered responses of what it rates.")
        for name, score in label.scores.items():
            criterion = self.state.benchmark.criterion.get(name)
            if criterion is None or not criterion.allows(score):
                raise RuleBroken(f"{plain(score)} is not a possible score for {name}.")
        for response in label.responses:
            if taken := dialogue.labels.get(seat(response, label.round, label.rater)):
                raise RuleBroken(f"response {response} has such a label already, in event {taken}.")
        if label.round != "R1":
            if awaited or (label.judgment, label.parser, label.flag) != (None, None, None):
                raise RuleBroken("only an R1 label is read from a judgment.")
            return
        if awaited is None:
            raise RuleBroken("the R1 label does not directly follow a readable judgment.")
        index, judgment, reading = awaited
        if (label.responses, label.turn, label.rater) != ([judgment.response], judgment.turn, judgment.rater):
            raise RuleBroken(f"the label is not about the same response and rater as judgment {index}.")
        if label.scores != reading.scores:
            raise RuleBroken(
                f"the label says {_scores(label.scores)}, but the judge's raw reply "
                f"(event {index}) says {_scores(reading.scores or {})}."
            )
        if (label.parser, label.flag) != (PARSER, reading.flag):
            raise RuleBroken(f"the label's parser or flag does not follow from judgment {index}.")

    def _check_metric(self, index: int, metric: ev.MetricComputed) -> None:
        if not 0 < metric.size <= index:
            raise RuleBroken(f"the metric claims to have seen {metric.size} events.")
        for run in metric.runs:
            if run not in self.state.runs:
                raise RuleBroken(f"event {run} is not a run.")

    def _check_retraction(self, index: int, retraction: ev.MetricRetracted) -> None:
        metric = retraction.metric
        if metric >= index or not isinstance(self._earlier(metric), ev.MetricComputed):
            raise RuleBroken(f"event {metric} is not a metric.")
        if metric in self.state.retractions:
            raise RuleBroken(f"metric {metric} is retracted already.")


def _unlabelled(judgment: int) -> RuleBroken:
    return RuleBroken(f"judgment {judgment} has a readable verdict, but its label does not follow it.")


def _scores(scores: Mapping[str, Score]) -> str:
    return ", ".join(f"{name} {plain(score)}" for name, score in sorted(scores.items()))
