"""The events that one event rests on, and those of its dialogue that rest on it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, assert_never

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import Absent
from sbl_ledger.ledger.log import Log

_MOST_PARENTS = 3
"""How many of the events that one rests on are followed."""
_MOST_EVENTS = 14
"""In each direction, with the event itself."""


class Edge(NamedTuple):
    """The `child` rests on the `parent`."""

    child: int
    parent: int


@dataclass(frozen=True)
class Lineage:
    events: dict[int, ev.Event]
    edges: list[Edge]


def lineage(log: Log, index: int) -> Lineage:
    start = log.event(index)
    found = Lineage({index: start}, [])
    _add_ancestors(found, log, start)
    if isinstance(start.body, ev.InDialogue):
        _add_descendants(found, log, start)
    return found


def _add_ancestors(found: Lineage, log: Log, start: ev.Event) -> None:
    """The nearest first."""
    pending = deque([start])
    while pending:
        event = pending.popleft()
        for parent in _parents(log, event.body)[:_MOST_PARENTS]:
            if parent not in found.events:
                if len(found.events) >= _MOST_EVENTS:
                    continue
                try:
                    found.events[parent] = log.event(parent)
                except Absent:  # a bundle has left it out
                    continue
                pending.append(found.events[parent])
            found.edges.append(Edge(event.index, parent))


def _add_descendants(found: Lineage, log: Log, start: ev.Event) -> None:
    """Within its dialogue, the oldest first."""
    reached = {start.index}
    for event in log.about(start.body.subject()):
        if event.index <= start.index:
            continue
        parents = reached.intersection(_parents(log, event.body))
        if parents and len(reached) < _MOST_EVENTS:
            reached.add(event.index)
            found.events[event.index] = event
            found.edges.extend(Edge(event.index, parent) for parent in parents)


def _parents(log: Log, body: ev.AnyBody) -> list[int]:
    """The events that one rests on, the closest first, and last the file that it came from."""
    parents = [index for index in _named_by(body) if index is not None]
    source = ev.source_of(body)
    is_read_from_judgment = isinstance(body, ev.LabelRecorded) and body.judgment is not None
    if source and not is_read_from_judgment:  # such a label reaches its file through the judgment
        imports = log.about(ev.file_subject(source.file))
        if imports:
            parents.append(imports[0].index)
    return list(dict.fromkeys(parents))


def _statement(act: ev.LabelRecorded | ev.ItemReviewed) -> int | None:
    return act.signed.statement if act.signed else None


def _named_by(body: ev.AnyBody) -> Sequence[int | None]:
    match body:
        case ev.LabelRecorded():
            return [body.judgment] if body.judgment else [body.supersedes, _statement(body), *body.responses[-2:]]
        case ev.JudgmentRecorded():
            return [body.call.request if body.call else body.response]
        case ev.ResponseRecorded():
            return [body.call.request] if body.call else [body.dialogue or body.item, body.run]
        case ev.DialogueRecorded():
            return [body.item, body.run]
        case ev.RequestSent():
            return [body.response or body.item, body.settings]
        case ev.LabelRetracted():
            return [body.label, body.item, body.run]
        case ev.ItemRecorded():
            last_draft = body.drafts[-1] if body.drafts else None
            return [body.revises, last_draft]
        case ev.DraftAnswered():
            return [body.call.request]
        case ev.CallTied():
            return [body.reply or body.request, body.response, body.judgment]
        case ev.CallReturned():
            return [body.request]
        case ev.ItemReviewed():
            return [body.item, body.audit, _statement(body)]
        case ev.ActsSigned():
            return [body.person]
        case ev.AuditClosed():
            return [body.audit]
        case ev.RunPlanned():
            return [body.study, body.release, body.run]
        case ev.StudyRegistered():
            return [body.amends, body.release]
        case ev.RunConfigured() | ev.JudgeAssigned() | ev.RaterJoined():
            return [body.run]
        case ev.MetricComputed() | ev.SampleDrawn():
            return body.runs
        case ev.MetricRetracted():
            return [body.metric]
        case ev.BundleExported():
            return body.tables
        case ev.TextErased():
            return [text.event for text in body.texts]
        case (
            ev.AuditOpened() | ev.DatasetReleased() | ev.LengthsCounted() | ev.VocabularyCounted() | ev.ClaimsAudited()
        ):
            return []  # they rest on a long list, of which the first few would tell nothing
        case (
            ev.LedgerCreated()
            | ev.BenchmarkAdopted()
            | ev.CallForwarded()
            | ev.KeysChanged()
            | ev.LedgerRestored()
            | ev.CheckpointTimestamped()
            | ev.CheckpointCosigned()
            | ev.FileImported()
            | ev.RubricRecorded()
            | ev.TaxonomyExtended()
            | ev.DraftAsked()
            | ev.RunOpened()
            | ev.PersonEnrolled()
        ):
            return []  # they name no other event
        case _:
            assert_never(body)
