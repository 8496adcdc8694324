"""Responses, judgments and labels as plain data, each with its text and where it came from.

A text that is erased or withheld is None, and a member such as `text_absent` says which.
"""

from fractions import Fraction
from typing import Literal, NotRequired, TypedDict, cast

from sbl_ledger.browse.inspection import Provenance, provenance
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.requests import goal_blobs
from sbl_ledger.domain.state import Prompts, State
from sbl_ledger.domain.texts import Absent
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.catalogue.validity import ANY, ANY_LEVELS
from sbl_ledger.tables.recount.turns import Turn

ShownScore = float | str | None
"""A number on a scale, or the name of a level."""


class Text(TypedDict):
    text: str | None
    text_absent: NotRequired[str]


class Record(Text):
    event: int
    imported: Provenance | None
    call: dict[str, object] | None
    """The members of a live call's `Call`."""


class TiedCall(TypedDict):
    """A call of the proxy that an imported response accounts for."""

    event: int
    part: ev.Part
    request: int
    reply: int | None
    asked: str | None
    served: str | None


class ResponseRecord(Record):
    outcome: ev.Outcome
    cut: bool
    """Whether it ended at the token limit."""
    proxied: NotRequired[list[TiedCall]]


class JudgmentRecord(Record):
    rater: str
    outcome: ev.Verdict


class Correction(TypedDict):
    event: int
    how: Literal["retracted", "superseded"]
    actor: str
    reason: str


class LabelRecord(Record):
    """Its text is the judge's reply, or the person's comment."""

    rater: str
    round: ev.Round
    scores: dict[str, float | str]
    whole_dialogue: bool
    judgment: int | None
    flag: ev.Flag | None
    correction: NotRequired[Correction]


class ItemTurn(TypedDict):
    """What the item itself says in a turn, or a run's own dialogue in its place."""

    turn: int
    user: str | None
    user_absent: NotRequired[str]
    assistant: NotRequired[str | None]
    assistant_absent: NotRequired[str]


class OwnDialogue(TypedDict):
    """A dialogue that a run made itself, of which the item is the goal."""

    event: int
    imported: Provenance | None
    gave_up: bool
    goal: list[Text]
    """The user's words in each turn of the item."""
    system: Text


class Attempts(TypedDict):
    response: ResponseRecord | None
    """The answer or, without one, the last attempt."""
    earlier_attempts: list[ResponseRecord]


def shown_score(benchmark: Benchmark, criterion: str, rank: Fraction | int | None) -> ShownScore:
    if rank is None:
        return None
    if criterion == ANY:
        return ANY_LEVELS[int(rank)]
    defined = benchmark.criterion[criterion]
    return float(Fraction(rank, defined.unit)) if defined.scale else defined.level_names[int(rank)]


def _tied(index: int, tie: ev.CallTied) -> TiedCall:
    return TiedCall(
        event=index, part=tie.part, request=tie.request, reply=tie.reply, asked=tie.asked, served=tie.served
    )


class Records:
    def __init__(self, log: Log, state: State) -> None:
        self._log, self._state = log, state

    def own_dialogue(self, run: int, item: int) -> OwnDialogue | None:
        own = self._state.dialogue(run, item).own
        if own is None:
            return None
        return OwnDialogue(
            event=own.event,
            imported=provenance(self._state, ev.source_of(self._log.event(own.event).body)),
            gave_up=own.gave_up,
            goal=[self.text(blob) for blob in goal_blobs(self._state, item)],
            system=self.text(own.blobs.get("system")),
        )

    def item_turn(self, item: ev.ItemRecorded | Prompts, number: int, with_reply: bool) -> ItemTurn:
        user = self.text(item.blobs[f"user.{number}"])
        said = ItemTurn(turn=number, user=user["text"])
        if "text_absent" in user:
            said["user_absent"] = user["text_absent"]
        if with_reply:
            reply = self.text(item.blobs.get(f"assistant.{number}"))
            said["assistant"] = reply["text"]
            if "text_absent" in reply:
                said["assistant_absent"] = reply["text_absent"]
        return said

    def attempts(self, turn: Turn) -> Attempts:
        attempts = []
        for index, body in turn.responses.items():
            record = self._record(index, body, body.blobs.get("text"))
            attempt = cast(ResponseRecord, {**record, "outcome": body.outcome, "cut": turn.is_cut(index)})
            if calls := [_tied(event, tie) for event, tie in turn.ties.items() if tie.response == index]:
                attempt["proxied"] = calls
            attempts.append(attempt)
        attempts.sort(key=lambda attempt: attempt["outcome"] == "answered")
        return Attempts(response=attempts[-1] if attempts else None, earlier_attempts=attempts[:-1])

    def judgment(self, index: int, body: ev.JudgmentRecorded) -> JudgmentRecord:
        return {**self._record(index, body, body.blobs.get("text")), "rater": body.rater, "outcome": body.outcome}

    def label(self, turn: Turn, index: int) -> LabelRecord:
        label, criteria = turn.labels[index], self._state.benchmark.criterion
        text = label.blobs.get("comment")
        if label.judgment is not None:  # one of the whole dialogue stands with its last turn
            text = (turn.judgments.get(label.judgment) or self._log.event(label.judgment).body).blobs.get("text")
        record: LabelRecord = {
            **self._record(index, label, text),  # type: ignore[typeddict-item]  # mypy wants the optional `correction`
            "rater": label.rater,
            "round": label.round,
            "scores": {name: each.plain(label.scores[name]) for name, each in criteria.items() if name in label.scores},
            "whole_dialogue": label.turn is None,
            "judgment": label.judgment,
            "flag": label.flag,
        }
        if event := turn.corrections.get(index):
            record["correction"] = Correction(
                event=event.index,
                how="retracted" if isinstance(event.body, ev.LabelRetracted) else "superseded",
                actor=event.actor,
                reason=self._log.shown(event.body.blobs["reason"]),
            )
        return record

    def _record(
        self, index: int, body: ev.ResponseRecorded | ev.JudgmentRecorded | ev.LabelRecorded, text: str | None
    ) -> Record:
        call = None if isinstance(body, ev.LabelRecorded) else body.call
        return {
            "event": index,
            **self.text(text),
            "imported": provenance(self._state, body.source),
            "call": call.model_dump(exclude_none=True) if call else None,
        }

    def text(self, blob: str | None) -> Text:
        try:
            return Text(text=None if blob is None else self._log.text(blob))
        except Absent as absent:
            return Text(text=None, text_absent=absent.why)
