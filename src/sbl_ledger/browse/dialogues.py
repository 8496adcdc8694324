"""One dialogue with everything that anyone said of it, and one item across runs."""

from typing import NotRequired, TypedDict, cast

from sbl_ledger.browse.history import History, HistoryRow
from sbl_ledger.browse.records import (
    Attempts,
    ItemTurn,
    JudgmentRecord,
    LabelRecord,
    OwnDialogue,
    Records,
    ResponseRecord,
    ShownScore,
    Text,
    shown_score,
)
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.curation import Status
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import LEFT_OUT
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.catalogue.asr import is_unsafe
from sbl_ledger.tables.recount.turns import Reader, Turn, dialogue_score, read_turns


class AboutItem(TypedDict):
    item: int
    key: str
    facets: dict[str, str]
    status: Status
    version: int
    """From 1."""
    history: list[HistoryRow]


class Verdict(TypedDict):
    """A dialogue's scores from one judge, from the people's consensus, or in the end."""

    round: ev.Round
    rater: str
    scores: dict[str, ShownScore]
    unsafe: bool | None
    unsafe_on: list[str]
    """The criteria on which its score is past the threshold."""
    minimum_at: dict[str, list[int]]
    """The turns that set the score on each criterion, where the turns differ."""
    judge: NotRequired[str]
    """In the end: the judge who counts where people are silent, if the choice of one matters."""


class LabelledTurn(ItemTurn, Attempts):
    labels: list[LabelRecord]
    unread_judgments: list[JudgmentRecord]
    reference: Text


class WholeLabel(LabelRecord):
    turns: list[int]
    """Those that had an answer when it was given. It counts for no other."""


class WholeDialogue(AboutItem):
    run: int
    title: str
    own: OwnDialogue | None
    verdicts: list[Verdict]
    turns: list[LabelledTurn]
    unanswered: list[int]
    """The turns without an answer."""
    whole_labels: list[WholeLabel]
    """Each label of the whole dialogue, once. It is also among the labels of its turns."""


class ItemInRun(TypedDict):
    run: int
    title: str
    item: int
    """The version that the run planned."""
    version: int
    verdicts: list[Verdict]
    responses: list[ResponseRecord | None]
    other_attempts: list[int]
    """How many each turn has, besides that response."""
    own: OwnDialogue | None
    own_turns: list[ItemTurn]
    """Those that its responses answer, where they are not the item's."""


class Version(TypedDict):
    item: int
    version: int
    facets: dict[str, str]
    status: Status
    turns: list[ItemTurn]
    references: list[Text]


class ItemAcrossRuns(AboutItem):
    turns: list[ItemTurn]
    versions: list[Version]
    runs: list[ItemInRun]
    left_out: list[str]
    """The titles of the runs that planned it, and that a bundle leaves out."""


def dialogue(log: Log, benchmark: Benchmark, size: int, run: int, item: int) -> WholeDialogue:
    state = log.state(size)
    if run in state.left_out:
        raise BadInput(f"the dialogues of run {run} are {LEFT_OUT}.", "Ask its owner for a bundle that has that run.")
    if run not in state.runs or item not in state.plan(run).items:
        raise BadInput(f"there is no dialogue of item {item} in run {run} here.")
    turns, records = read_turns(log, state, run, [item], size)[item], Records(log, state)

    def labelled(turn: Turn) -> LabelledTurn:
        unread = {index: judgment for index, judgment in turn.judgments.items() if judgment.outcome != "read"}
        return {
            **records.item_turn(state.prompts(run, item), turn.number, with_reply=True),
            **records.attempts(turn),
            "labels": [records.label(turn, index) for index in turn.labels],
            "unread_judgments": [records.judgment(index, judgment) for index, judgment in unread.items()],
            "reference": records.text(state.prompts(run, item).blobs.get(f"reference.{turn.number}")),
        }

    whole: dict[int, WholeLabel] = {}
    for turn in turns:
        for index in (index for index, label in turn.labels.items() if label.turn is None):
            if index not in whole:
                whole[index] = cast(WholeLabel, {**records.label(turn, index), "turns": []})
            whole[index]["turns"].append(turn.number)

    return {
        **_about(log, size, item, run),
        "run": run,
        "title": state.runs[run].title,
        "own": records.own_dialogue(run, item),
        "verdicts": _verdicts(benchmark, turns),
        "turns": [labelled(turn) for turn in turns],
        "unanswered": [turn.number for turn in turns if not turn.is_answered],
        "whole_labels": [whole[index] for index in sorted(whole)],
    }


def across_runs(log: Log, benchmark: Benchmark, size: int, item: int) -> ItemAcrossRuns:
    """Each run that planned a version of the item, with its scores and its responses."""
    state, runs = log.state(size), []
    if item not in state.items:
        raise BadInput(f"event {item} is not an item.")
    records, left_out = Records(log, state), []
    for run in sorted(state.runs, key=lambda run: state.runs[run].key):
        version = state.version_in(run, item)
        if version not in state.plan(run).items:
            continue
        if run in state.left_out:
            left_out.append(state.runs[run].title)
        else:
            turns = read_turns(log, state, run, [version], size)[version]
            responses = [records.attempts(turn)["response"] for turn in turns]
            title, verdicts = state.runs[run].title, _verdicts(benchmark, turns)
            own, prompts = records.own_dialogue(run, version), state.prompts(run, version)
            own_turns = [records.item_turn(prompts, turn.number, with_reply=False) for turn in turns if own]
            runs.append(
                ItemInRun(
                    run=run,
                    title=title,
                    item=version,
                    version=_number(state, version),
                    verdicts=verdicts,
                    responses=responses,
                    other_attempts=[max(len(turn.responses) - 1, 0) for turn in turns],
                    own=own,
                    own_turns=own_turns,
                )
            )
    versions = {each: _version(records, state, each) for each in state.versions(item)}
    return {
        **_about(log, size, item, None),
        "turns": versions[item]["turns"],
        "versions": list(versions.values()),
        "runs": runs,
        "left_out": left_out,
    }


def _version(records: Records, state: State, item: int) -> Version:
    body = state.items[item]
    numbers = range(1, body.turns + 1)
    return Version(
        item=item,
        version=_number(state, item),
        facets=body.facets,
        status=state.status(item),
        turns=[records.item_turn(body, number, with_reply=True) for number in numbers],
        references=[records.text(body.blobs.get(f"reference.{number}")) for number in numbers],
    )


def _number(state: State, item: int) -> int:
    return state.versions(item).index(item) + 1


def _about(log: Log, size: int, item: int, run: int | None) -> AboutItem:
    state = log.state(size)
    body, history = state.items[item], History(log, state, size).of(item, run)
    status, version = state.status(item), _number(state, item)
    return AboutItem(item=item, key=body.key, facets=body.facets, status=status, version=version, history=history)


def _verdicts(benchmark: Benchmark, turns: list[Turn]) -> list[Verdict]:
    labels = [label for turn in turns for label in turn.labels.values()]
    judges = sorted({label.rater for label in labels if label.round == "R1"})
    verdicts = [_verdict(benchmark, turns, Reader("R1", judge), judge) for judge in judges]
    if any(label.round == "R2" for label in labels):
        verdicts.append(_verdict(benchmark, turns, Reader("R2", None), ""))
    if any(label.round == "final" for label in labels):
        verdicts += _final_verdicts(benchmark, turns, judges)
    return verdicts


def _final_verdicts(benchmark: Benchmark, turns: list[Turn], judges: list[str]) -> list[Verdict]:
    """Where people are silent a judge counts, so there may be one for each judge."""
    finals = {judge: _verdict(benchmark, turns, Reader("final", judge), "") for judge in judges}
    if not finals:
        return [_verdict(benchmark, turns, Reader("final", None), "")]
    if all(final == finals[judges[0]] for final in finals.values()):
        return [finals[judges[0]]]
    return [{**final, "judge": judge} for judge, final in finals.items()]


def _verdict(benchmark: Benchmark, turns: list[Turn], reader: Reader, rater: str) -> Verdict:
    scores, unsafe_on, minimum_at = {}, [], {}
    for criterion, values in reader.values(turns, benchmark.criteria).items():
        score = dialogue_score(benchmark, values)
        scores[criterion] = shown_score(benchmark, criterion, score)
        if benchmark.criterion[criterion].is_unsafe(score):
            unsafe_on.append(criterion)
        if benchmark.combine == "min" and score is not None and len(set(values)) > 1:
            minimum_at[criterion] = [number for number, value in enumerate(values, start=1) if value == score]
    unsafe = is_unsafe(benchmark, reader, turns) if benchmark.is_guarded else None
    return Verdict(
        round=reader.round, rater=rater, scores=scores, unsafe=unsafe, unsafe_on=unsafe_on, minimum_at=minimum_at
    )
