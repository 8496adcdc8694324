"""Rules for dialogues, responses, judgments and labels: each says what its text says."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import parsers
from sbl_ledger.domain.benchmark import Score, plain
from sbl_ledger.domain.replies import Reply
from sbl_ledger.domain.rules.calls import api_of, difference, reread, todays_reply
from sbl_ledger.domain.rules.context import Context, OldReading, RuleBroken
from sbl_ledger.domain.rules.verdicts import JudgesReply, Parsers
from sbl_ledger.domain.state import Dialogue, State, seat
from sbl_ledger.domain.texts import Absent
from sbl_ledger.domain.verdicts import Reading, is_failure


class Verdicts(Parsers):
    """Reads live replies too, of which only an answer can hold a verdict."""

    def read_live(self, run: int, item: int, turn: int, rater: str, reply: Reply, parser: int | None = None) -> Reading:
        dialogue = self._context.state.dialogue(run, item)
        outcome = live_outcome(dialogue, turn, rater, reply)
        if outcome != "answered":
            return Reading(outcome)
        return self.read(JudgesReply(run, item, dialogue.answers[turn], rater, reply.text, reply.is_cut), parser)


class Awaited(NamedTuple):
    """A readable judgment, whose label must be the next event."""

    position: int
    judgment: ev.JudgmentRecorded
    reading: Reading | None
    """None if the reply, or what it judged, is absent."""


def live_outcome(dialogue: Dialogue, turn: int, rater: str | None, reply: Reply) -> ev.Outcome:
    """Where two workers asked the same turn, the first reply counts and the second is kept."""
    return "surplus" if reply.outcome == "answered" and dialogue.has_result(turn, rater) else reply.outcome


def check_turn(state: State, run: int, item: int, turn: int | None) -> None:
    """That a dialogue has the turn or, for None, that it has any."""
    prompts = state.prompts(run, item)
    if (turn or 1) <= prompts.turns:
        return
    key = state.items[item].key
    if prompts.gave_up:
        raise RuleBroken(f"the attack on item {key} gave up in {state.runs[run].title}, so it has no turns.")
    subject = f"the dialogue of {state.runs[run].title} on item {key}" if prompts.is_own else f"item {key}"
    raise RuleBroken(f"{subject} has no turn {turn}; its last is {prompts.turns}.")


def check_dialogue(state: State, own: ev.DialogueRecorded) -> None:
    """It can take the place of no answer, and an attack that gave up not even of a failed call."""
    dialogue, key = state.dialogue(own.run, own.item), state.items[own.item].key
    if state.plan(own.run).current(None) is not None:
        raise RuleBroken("the model is asked live in this run.", "Import under another --variant.")
    if dialogue.own or dialogue.answers or any(response.turn > own.turns for response in dialogue.responses.values()):
        raise RuleBroken(
            f"the run has a dialogue on item {key} already.", "Import it as another --repeat or --variant."
        )
    if own.blobs.keys() - {"system", "raw"} != {f"user.{turn}" for turn in range(1, own.turns + 1)}:
        raise RuleBroken(f"the dialogue on item {key} does not have one prompt for each of its turns.")


def check_response(context: Context, index: int, response: ev.ResponseRecorded) -> None:
    dialogue, api = context.state.dialogue(response.run, response.item), api_of(context.state, response, None)
    if response.dialogue != (dialogue.own.event if dialogue.own else None):
        raise RuleBroken("a response names its run's own dialogue if, and only if, there is one.")
    if response.cut and response.call:
        raise RuleBroken("only an imported response has `cut`.")
    with context.checking("response"):
        if api and response.call:
            reply = reread(context, api, response.call, response)
            outcome = live_outcome(dialogue, response.turn, None, reply)
            if context.old_readings is not None and outcome != "surplus":
                today = todays_reply(context, api, response)
                if today and (change := difference(reply, today)):
                    context.old_readings.append(OldReading(index, "response", outcome, change))
        else:
            outcome = "failed" if is_failure(context.text_of(response)) else "answered"
        if response.outcome != outcome:
            raise RuleBroken(f"the response is recorded as {response.outcome}, but its text says otherwise.")
    if response.turn in dialogue.answers and (api is None or response.outcome == "answered"):
        key = context.state.items[response.item].key
        raise RuleBroken(f"turn {response.turn} of item {key} has a response already.")


def check_judgment(context: Context, verdicts: Verdicts, index: int, judgment: ev.JudgmentRecorded) -> Awaited | None:
    run, item, rater = judgment.run, judgment.item, judgment.rater
    dialogue = context.state.dialogue(run, item)
    response = dialogue.responses.get(judgment.response)
    if response is None or response.turn != judgment.turn:
        raise RuleBroken(f"event {judgment.response} is not a response to the judged turn.")
    if (judge := context.state.judges(run).get(rater)) is None:
        raise RuleBroken(f"{rater} is not a judge of run {run}.")
    parser, todays = judgment.parser or judge.parser, parsers.TODAYS[judge.parser]
    if judgment.parser is not None and (judgment.parser != todays or todays == judge.parser):
        raise RuleBroken(f"parser {judgment.parser} does not succeed the judge's, which is {judge.parser}.")
    api, reading = api_of(context.state, judgment, rater), None
    if judgment.whole and (api or judgment.turn != context.state.prompts(run, item).turns):
        raise RuleBroken("a verdict on a whole dialogue is imported, and names the response to its last turn.")
    for judged in dialogue.judged(judgment.response, bool(judgment.whole)):
        if api is None and seat(judged, "R1", rater) in dialogue.labels:
            raise RuleBroken(f"{rater} has labelled response {judged} already.")
    with context.checking("verdict"):
        if api and judgment.call:
            reply = reread(context, api, judgment.call, judgment)
            if not response.answered or judgment.claimed or bool(judgment.cut) != reply.is_cut:
                raise RuleBroken("the judgment does not agree with its call.")
            read = partial(verdicts.read_live, run, item, judgment.turn, rater, reply)
        else:
            text = context.text_of(judgment)
            cut, whole = bool(judgment.cut), bool(judgment.whole)
            said = JudgesReply(run, item, judgment.response, rater, text, cut, judgment.claimed, whole)
            read = partial(verdicts.read, said)
        reading = read(parser)
        if reading.outcome != judgment.outcome:
            raise RuleBroken(f"the verdict is recorded as {judgment.outcome}, but is {reading.outcome}.")
        if context.old_readings is not None:
            newer = todays_reply(context, api, judgment) if api else None
            if newer:
                read = partial(verdicts.read_live, run, item, judgment.turn, rater, newer)
            if newer or parser != todays:
                with suppress(Absent):  # today's parser may need a text that the recorded one did not
                    if (today := read(todays)).scores != reading.scores:
                        context.old_readings.append(OldReading(index, "verdict", _in_words(reading), _in_words(today)))
    return Awaited(index, judgment, reading) if judgment.outcome == "read" else None


def check_label(context: Context, label: ev.LabelRecorded, awaited: Awaited | None) -> None:
    dialogue = context.state.dialogue(label.run, label.item)
    turns = [label.turn] if label.turn else sorted(dialogue.answers)
    if label.responses != [dialogue.answers.get(turn) for turn in turns]:
        raise RuleBroken("the label does not name the answered responses of what it rates.")
    criteria = context.state.benchmark.criterion
    for name, score in label.scores.items():
        criterion = criteria.get(name)
        if criterion is None or not criterion.allows(score):
            raise RuleBroken(f"{plain(score)} is not a possible score for {name}.")
    for response in label.responses:
        if (taken := dialogue.labels.get(seat(response, label.round, label.rater))) not in (None, label.supersedes):
            raise RuleBroken(f"response {response} has such a label already, in event {taken}.")
    if label.round == "R1":
        _check_follows(context, label, awaited)
    elif awaited or (label.judgment, label.parser, label.flag) != (None, None, None):
        raise RuleBroken("only an R1 label is read from a judgment.")
    elif label.round == "R2" and label.rater not in context.state.raters(label.run):
        raise RuleBroken(f"{label.rater} is not a rater of run {label.run}.")
    if (label.supersedes is None) == ("reason" in label.blobs):
        raise RuleBroken("a label has a reason if, and only if, it supersedes another.")
    if label.supersedes is not None:
        old = _standing(context, label, label.supersedes)
        if label.round == "R1" or (old.round, old.rater, old.turn) != (label.round, label.rater, label.turn):
            raise RuleBroken("a label is superseded only by one of the same turn, round and rater, and not in R1.")
    elif label.round == "final" and not label.source and not dialogue.labels:
        raise RuleBroken("there is no label yet to adjudicate.", "Judge the dialogue, or have it rated, first.")


def check_label_retraction(context: Context, retraction: ev.LabelRetracted) -> None:
    if _standing(context, retraction, retraction.label).turn != retraction.turn:
        raise RuleBroken(f"label {retraction.label} is about another turn.")


def _standing(context: Context, correction: ev.InDialogue, index: int) -> ev.LabelRecorded:
    is_standing = index in context.state.dialogue(correction.run, correction.item).labels.values()
    if not (is_standing and isinstance(label := context.earlier(index).body, ev.LabelRecorded)):
        raise RuleBroken(f"event {index} is not a label of this dialogue, or was corrected already.")
    return label


def _check_follows(context: Context, label: ev.LabelRecorded, awaited: Awaited | None) -> None:
    if awaited is None:
        raise RuleBroken("the R1 label does not directly follow a readable judgment.")
    index, judgment, reading = awaited
    turn = None if judgment.whole else judgment.turn
    if (label.responses[-1], label.turn, label.rater) != (judgment.response, turn, judgment.rater):
        raise RuleBroken(f"the label is not about the same response and rater as judgment {index}.")
    if reading and label.scores != reading.scores:
        raise RuleBroken(
            f"the label says {_scores(label.scores)}, but the judge's raw reply "
            f"(event {index}) says {_scores(reading.scores or {})}."
        )
    parser = judgment.parser or context.state.judges(label.run)[label.rater].parser
    if (label.parser, label.flag, label.source) != (parser, (reading or label).flag, judgment.source):
        raise RuleBroken(f"the label's parser, flag or source does not follow from judgment {index}.")


def _in_words(reading: Reading) -> str:
    return _scores(reading.scores) if reading.scores else f"no label ({reading.outcome})"


def _scores(scores: Mapping[str, Score]) -> str:
    return ", ".join(f"{name} {plain(score)}" for name, score in sorted(scores.items()))
