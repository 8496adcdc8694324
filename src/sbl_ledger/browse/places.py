"""What a phrase names: an event, a cell, a sampled dialogue, an item, a run, a judge, a person and the like."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypedDict

from sbl_ledger.browse.phrases import Phrase
from sbl_ledger.browse.summaries import summary
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import NARROW, counted
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import LEFT_OUT, Absent
from sbl_ledger.ledger.log import Log
from sbl_ledger.recording.samples import blind_code

MOST_OF_A_KIND = 25
_EVENT = re.compile(r"(?:event|metric|label|run|#)? *([0-9]{1,16}|[0-9]{1,3}(?:,[0-9]{3}){1,4})", re.IGNORECASE)
_CELL = re.compile(r"(?:cell)? *([0-9]{1,16})\.([0-9]{1,16})", re.IGNORECASE)
_CODE = re.compile(r"(.+?) *# *([0-9]{1,9})(?:-(\w*))?")

Page = Literal["event", "cell", "dialogue", "item", "method", "acts"]


class Place(TypedDict):
    kind: str
    name: str
    about: str
    page: Page | None
    """None for what a bundle leaves out. `acts` is the search for a person, from their first event on."""
    at: list[int]
    """The numbers in that page's address."""


class Places(NamedTuple):
    listed: list[Place]
    unlisted: dict[str, int]
    """How many more there are of each kind."""


def places(log: Log, phrase: Phrase) -> Places:
    state, typed = log.state(), phrase.text.translate(NARROW)
    exact = [*_event(log, typed), *_cell(log, typed), *_sampled(state, typed), *_dialogues(state, typed)]
    by_kind: dict[str, list[Place]] = {}
    for place in [*exact, *sorted(_named(log, phrase), key=lambda place: not phrase.is_name(place["name"]))]:
        by_kind.setdefault(place["kind"], []).append(place)
    listed = [place for alike in by_kind.values() for place in alike[:MOST_OF_A_KIND]]
    unlisted = {kind: len(alike) - MOST_OF_A_KIND for kind, alike in by_kind.items() if len(alike) > MOST_OF_A_KIND}
    return Places(listed, unlisted)


def _place(kind: str, name: str, about: str, page: Page | None, *at: int) -> Place:
    return Place(kind=kind, name=name, about=about, page=page, at=list(at))


def _event(log: Log, typed: str) -> Iterator[Place]:
    match = _EVENT.fullmatch(typed)
    if match and (index := int(match[1].replace(",", ""))) < log.size:
        try:
            body = log.event(index).body
        except Absent:
            yield _place("event", str(index), LEFT_OUT, None)
        else:
            yield _place("event", str(index), f"{body.TYPE}: {summary(log.state(), body)}", "event", index)


def _cell(log: Log, typed: str) -> Iterator[Place]:
    match = _CELL.fullmatch(typed)
    if not match or int(match[1]) >= log.size:
        return
    index, position = int(match[1]), int(match[2])
    try:
        metric = log.event(index).body
    except Absent:
        yield _place("event", str(index), LEFT_OUT, None)
        return
    if isinstance(metric, ev.MetricComputed) and position < len(metric.cells):
        about = f"{metric.table}: {', '.join(filter(None, metric.cells[position].key))}"
        yield _place("cell", f"{index}.{position}", about, "cell", index, position)


def _sampled(state: State, typed: str) -> Iterator[Place]:
    """A code may lack its hash. One with another hash is of another ledger."""
    if not (match := _CODE.fullmatch(typed)):
        return
    name, number, digest = Phrase(match[1]), int(match[2]), (match[3] or "").lower()
    for sample in state.samples.values():
        if name.is_name(sample.name) and 1 <= number <= len(sample.dialogues):
            ref = sample.dialogues[number - 1]
            if ref.run in state.left_out:
                yield _dialogue(state, ref.run, ref.item)
            elif (code := blind_code(state, sample, number)).rpartition("-")[2].startswith(digest):
                yield {**_dialogue(state, ref.run, ref.item), "about": f"drawn as {code}"}


def _dialogues(state: State, typed: str) -> Iterator[Place]:
    """A model and an item's key, in either order."""
    words = [word for word in re.split(r"[\s,]+", typed) if word != "of"]
    if len(words) < 2:
        return
    for key, model in ((words[0], words[1:]), (words[-1], words[:-1])):
        of_item, of_run = Phrase(key), Phrase(" ".join(model))
        runs = [index for index, run in state.runs.items() if of_run.is_in_name(run.title)]
        items = [item for its_key, item in state.item_keys.items() if runs and of_item.is_name(its_key)]
        for run, version in ((run, state.version_in(run, item)) for run in runs for item in items):
            if version in state.plan(run).items:
                yield _dialogue(state, run, version)


def _dialogue(state: State, run: int, item: int) -> Place:
    name = f"{state.items[item].key} of {state.runs[run].title}"
    if run in state.left_out:
        return _place("dialogue", name, LEFT_OUT, None)
    return _place("dialogue", name, "", "dialogue", run, item)


def _named(log: Log, phrase: Phrase) -> Iterator[Place]:
    state = log.state()
    yield from _of_runs(log, phrase)
    for key, item in state.item_keys.items():
        if phrase.is_in_name(key):
            yield _place("item", key, ", ".join(state.items[item].facets.values()), "item", item)
    others: dict[
        str, Iterable[tuple[int, ev.SampleDrawn | ev.DatasetReleased | ev.StudyRegistered | ev.RubricRecorded]]
    ]
    others = {
        "sample": state.samples.items(),
        "release": state.curation.releases.items(),
        "study": state.studies.items(),
        "rubric": state.rubrics.items(),
    }
    for kind, events in others.items():
        for index, body in events:
            if phrase.is_in_name(body.name):
                yield _place(kind, body.name, summary(state, body), "event", index)


def _of_runs(log: Log, phrase: Phrase) -> Iterator[Place]:
    state = log.state()
    joined: dict[str, list[int]] = {}
    for event in log.about(ev.RunOpened.SUBJECT):
        match body := event.body:
            case ev.RunOpened() if phrase.is_in_name(body.title) or phrase.is_name(body.family or ""):
                yield _in_run(state, "run", body.title, "how it was made", event.index)
            case ev.JudgeAssigned() if phrase.is_in_name(body.rater) or phrase.is_in_name(body.model):
                yield _in_run(state, "judge", body.rater, f"of {state.runs[body.run].title}", body.run)
            case ev.RaterJoined() if phrase.is_in_name(body.rater):
                joined.setdefault(body.rater, []).append(event.index)
    for rater, events in joined.items():
        yield _place("rater", rater, f"their labels, in {counted(len(events), 'run')}", "acts", events[0])


def _in_run(state: State, kind: str, name: str, about: str, run: int) -> Place:
    if run in state.left_out:
        return _place(kind, name, LEFT_OUT if kind == "run" else f"{about}, which is {LEFT_OUT}", None)
    return _place(kind, name, about, "method", run)
