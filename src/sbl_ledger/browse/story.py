"""All that was recorded about an item or a dialogue, in order. Each event is a step, or is linked from one.

A story always runs to the ledger's end, so that an address of an earlier state hides no later correction.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import TypedDict

from sbl_ledger.browse.deeds import deed
from sbl_ledger.browse.history import History
from sbl_ledger.browse.inspection import Provenance, provenance
from sbl_ledger.browse.roles import role_title
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.replies import READING, read_reply
from sbl_ledger.domain.texts import Absent
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof.signers import SignerKey
from sbl_ledger.recording.samples import blind_code

_REMARKS = {"comment": "Comment", "reason": "Why", "reasoning": "Reasoning"}


class Link(TypedDict):
    name: str
    index: int


class Remark(TypedDict):
    title: str
    text: str | None
    absent: str | None


class Signature(TypedDict):
    signer: str | None
    """None where a person's act has no signature."""
    fingerprint: str | None
    is_known: bool
    """Whether the reader gave that key."""


class Step(TypedDict):
    index: int
    type: str
    time: str
    actor: str
    who: str
    what: str
    is_setback: bool
    attempt: int | None
    """Of a call that was one of several for its turn, from 1."""
    withdrawn_by: int | None
    is_later: bool
    """Whether it follows the state that was asked for."""
    imported: Provenance | None
    signature: Signature | None
    """Only of a person's label or review."""
    codes: list[str]
    """Under which a sample's raters saw it."""
    links: list[Link]
    remarks: list[Remark]


def story(log: Log, size: int, item: int, run: int | None, known: Collection[SignerKey] = ()) -> list[Step]:
    """Of an item with all its versions and, with `run`, of that run's dialogue on it."""
    state = log.state()
    events = History(log, state, log.size).events(item, run)
    events += log.about(ev.draft_subject(state.items[item].key))
    if run is not None:
        plans = log.about(ev.plan_subject(run))
        events += [each for each in plans if isinstance(each.body, ev.RunPlanned) and item in each.body.items]
        events += log.about(ev.dialogue_subject(run, item))
    return _Teller(log, size, item, run, known, events).steps()


class _Teller:
    def __init__(
        self, log: Log, size: int, item: int, run: int | None, known: Collection[SignerKey], events: Iterable[ev.Event]
    ) -> None:
        self._log, self._state, self._size, self._known = log, log.state(), size, known
        self._run, self._versions = run, self._state.versions(item)
        self._events = {event.index: event for event in events}
        self._attempts = self._number_attempts()
        self._withdrawn: dict[int, int] = {}
        for event in self._events.values():
            if isinstance(event.body, ev.LabelRetracted):
                self._withdrawn[event.body.label] = event.index
            elif isinstance(event.body, ev.LabelRecorded) and event.body.supersedes is not None:
                self._withdrawn[event.body.supersedes] = event.index

    def steps(self) -> list[Step]:
        """A request is told with its reply, and a judge's reply with its label."""
        told_with_another = {_cause(event.body) for event in self._events.values()}
        steps = [self._step(event) for index, event in self._events.items() if index not in told_with_another]
        linked = {link["index"] for step in steps for link in step["links"]}
        steps += self._erasures(linked | {step["index"] for step in steps})
        return sorted(steps, key=lambda step: step["index"])

    def _step(self, event: ev.Event) -> Step:
        body, (who, what, is_setback) = event.body, deed(self._state, event, self._versions[0])
        reply = self._events[body.judgment] if isinstance(body, ev.LabelRecorded) and body.judgment else event
        links = self._links(body)
        if reply is not event:
            links = [*self._links(reply.body), ("reply", reply.index), *links]
        start = self._call_of(body) or event
        if start is not event:
            links.append(("tie", event.index))
        return Step(
            index=start.index,
            type=start.body.TYPE,
            time=start.time,
            actor=start.actor,
            who=who,
            what=what,
            is_setback=is_setback,
            attempt=self._attempts.get(_cause(reply.body) or reply.index),
            withdrawn_by=self._withdrawn.get(event.index),
            is_later=start.index >= self._size,
            imported=provenance(self._state, ev.source_of(reply.body)),
            signature=self._signature(body),
            codes=self._codes(body),
            links=[Link(name=name, index=index) for name, index in dict.fromkeys(links) if index is not None],
            remarks=list(self._remarks(reply.body)),
        )

    def _call_of(self, body: ev.AnyBody) -> ev.Event | None:
        """A tie is told where its call was made, unless a bundle leaves the call out."""
        if isinstance(body, ev.CallTied):
            with suppress(Absent):
                return self._log.event(body.request)
        return None

    def _number_attempts(self) -> dict[int, int]:
        """By its request or, of an imported call, by its result."""
        calls: dict[int, tuple[int, str | None]] = {}
        for index, event in sorted(self._events.items()):
            match body := event.body:
                case ev.RequestSent():
                    calls[index] = body.turn, body.rater
                case ev.ResponseRecorded(call=None):
                    calls[index] = body.turn, None
                case ev.JudgmentRecorded(call=None):
                    calls[index] = body.turn, body.rater
        in_all, so_far, attempts = Counter(calls.values()), Counter[tuple[int, str | None]](), {}
        for index, asked in calls.items():
            so_far[asked] += 1
            if in_all[asked] > 1:
                attempts[index] = so_far[asked]
        return attempts

    def _links(self, body: ev.AnyBody) -> list[tuple[str, int | None]]:
        links: list[tuple[str, int | None]] = []
        match body:
            case ev.ResponseRecorded() | ev.JudgmentRecorded() | ev.DraftAnswered() if body.call:
                links = [*self._links(self._events[body.call.request].body), ("request", body.call.request)]
            case ev.RequestSent():
                links = [("settings", body.settings)]
            case ev.RunPlanned():
                links = [("run", body.run), ("release", body.release), ("study", body.study)]
            case ev.LabelRecorded():
                links = [("earlier label", body.supersedes)]
            case ev.LabelRetracted():
                links = [("label", body.label)]
            case ev.CallTied() if self._call_of(body):
                links = [("reply", body.reply)]
        if isinstance(body, ev.LabelRecorded | ev.ItemReviewed) and body.signed:
            links += [("signature", body.signed.statement), ("key", self._state.people.signer_of(body.signed))]
        if source := ev.source_of(body):
            links += [("file", each.index) for each in self._log.about(ev.file_subject(source.file))[:1]]
        return links

    def _signature(self, body: ev.AnyBody) -> Signature | None:
        if not isinstance(body, ev.LabelRecorded | ev.ItemReviewed):
            return None
        if body.signed is None:
            is_a_judges = isinstance(body, ev.LabelRecorded) and body.round == "R1"
            return None if is_a_judges else Signature(signer=None, fingerprint=None, is_known=False)
        people = self._state.people
        person = people.enrolled[people.signer_of(body.signed)]
        key = SignerKey.parse(person.key)
        return Signature(signer=person.name, fingerprint=key.fingerprint, is_known=key in self._known)

    def _codes(self, body: ev.AnyBody) -> list[str]:
        if not isinstance(body, ev.SampleDrawn):
            return []
        return [
            blind_code(self._state, body, number)
            for number, ref in enumerate(body.dialogues, start=1)
            if ref.item in self._versions and self._run in (None, ref.run) and ref.run not in self._state.left_out
        ]

    def _remarks(self, body: ev.AnyBody) -> Iterator[Remark]:
        for role, title in _REMARKS.items():
            if role in body.blobs:
                yield self._remark(title, body.blobs[role])
        match body:
            case ev.DraftAnswered() if "text" in body.blobs:
                yield self._remark("Its reply", body.blobs["text"])
            case ev.CallTied() if body.part != "answer" and body.reply and body.choice:
                with suppress(Absent):
                    yield self._remark("Its reply", self._log.event(body.reply).body.blobs[f"text.{body.choice}"])
            case ev.ResponseRecorded() | ev.JudgmentRecorded() if body.call:
                yield from self._in_the_bytes(body, body.call)

    def _in_the_bytes(self, body: ev.ResponseRecorded | ev.JudgmentRecorded, call: ev.Call) -> Iterator[Remark]:
        """What a reply holds besides its recorded text: an error, or a tool call that an older reading passed over."""
        is_plain = call.reading == READING and body.outcome not in ("failed", "blocked")
        if is_plain or call.status is None or "raw" not in body.blobs:
            return
        request = self._events[call.request].body
        assert isinstance(request, ev.RequestSent)
        api = self._state.plan(body.run).settings[request.settings].api
        with suppress(Absent):
            reply = read_reply(api, call.status, self._log.blob(body.blobs["raw"]))
            if reply.error and reply.error.message:
                yield Remark(title="The server's error", text=reply.error.message, absent=None)
            if reply.tool_calls and not call.tool_calls:
                yield Remark(title="The reply with the tool calls that the record lacks", text=reply.text, absent=None)

    def _remark(self, title: str, blob: str) -> Remark:
        try:
            return Remark(title=title, text=self._log.text(blob), absent=None)
        except Absent as absent:
            return Remark(title=title, text=None, absent=absent.why)

    def _erasures(self, events: Collection[int]) -> Iterator[Step]:
        """Those that took a text from one of these events."""
        for erasure in self._log.about(ev.TextErased.SUBJECT):
            assert isinstance(erasure.body, ev.TextErased)
            if texts := [text for text in erasure.body.texts if text.event in events]:
                titles = dict.fromkeys(role_title(self._log.event(text.event).body, text.role) for text in texts)
                step = self._step(erasure)
                step["what"] += f" {', '.join(titles)}"
                step["links"] = [Link(name="from event", index=at) for at in sorted({text.event for text in texts})]
                yield step


def _cause(body: ev.AnyBody) -> int | None:
    """The request that a reply ends, or the judgment that a label is read from."""
    if isinstance(body, ev.ResponseRecorded | ev.JudgmentRecorded | ev.DraftAnswered):
        return body.call.request if body.call else None
    return body.judgment if isinstance(body, ev.LabelRecorded) else None
