"""A bundle's lineage in W3C PROV-JSON, a run and a rater at a time. `trace` has it event by event."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.table import Table


class _Key(NamedTuple):
    run: int
    """0 for the items, which are of no run."""
    kind: str
    """`items`, a run's own `dialogues`, `responses`, or the round of labels."""
    rater: str = ""
    """Only labels have one."""


_ITEMS = _Key(0, "items")
_ROUNDS_OF_PEOPLE = ("R2", "final")


@dataclass
class _Work:
    """All events of one kind, from one run and rater."""

    first: ev.Event
    last: ev.Event
    number: int = 0
    actors: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        return f"sbl:events-from-{self.first.index}"


class Works(dict[_Key, _Work]):
    """What some events in a row have done."""

    def add(self, event: ev.Event) -> None:
        match body := event.body:
            case ev.LabelRecorded():
                key = _Key(body.run, body.round, body.rater)
            case ev.JudgmentRecorded():  # as frequent, and stood for by its label
                return
            case ev.ItemRecorded():
                key = _ITEMS
            case ev.DialogueRecorded():
                key = _Key(body.run, "dialogues")
            case ev.ResponseRecorded():
                key = _Key(body.run, "responses")
            case _:
                return
        work = self.get(key) or self.setdefault(key, _Work(first=event, last=event))
        work.last = event
        work.number += 1
        work.actors.add(event.actor)
        if body.source:
            work.files.add(body.source.file)

    def extend(self, later: "Works") -> None:
        for key, more in later.items():
            work = self.setdefault(key, _Work(more.first, more.last))
            work.last = more.last
            work.number += more.number
            work.actors |= more.actors
            work.files |= more.files


class Lineage:
    def __init__(self, log: Log, works: Works) -> None:
        self._log = log
        self._works = works
        self._records: dict[str, dict[str, Any]] = defaultdict(dict)
        self._agents: dict[tuple[str, str], str] = {}

    def document(self, tables: Sequence[Table]) -> dict[str, Any]:
        state = self._log.state()
        for key, work in self._works.items():
            self._describe_work(state, key, work)
        for table in tables:
            self._describe_table(table)
        return {"prefix": {"sbl": f"urn:sbl-ledger:{self._log.id}:"}, **self._records}

    def _describe_work(self, state: State, key: _Key, work: _Work) -> None:
        title = state.runs[key.run].title if key.run else state.benchmark.name
        label = f"{key.kind} labels of {title}, by {key.rater}" if key.rater else f"{key.kind} of {title}"
        facts = {"sbl:events": work.number, "sbl:lastEvent": work.last.index}
        activity = self._made(work.id, label, facts, work.first.time, work.last.time)
        if basis := self._basis(key):
            self._derived(work.id, activity, basis.id)
        for file in sorted(work.files):
            self._derived(work.id, activity, self._file(file))
        for actor in sorted(work.actors):
            self._relate("wasAssociatedWith", activity=activity, agent=self._agent(actor, "Agent"))
        if key.run and key.kind != "dialogues":  # the ledger does not know who made those
            maker = key.rater or state.runs[key.run].model
            kind = "Agent" if key.kind in _ROUNDS_OF_PEOPLE else "SoftwareAgent"
            self._relate("wasAttributedTo", entity=work.id, agent=self._agent(maker, kind))

    def _basis(self, key: _Key) -> _Work | None:
        """Labels rest on their run's responses, and responses on its own dialogues or else on the items."""
        if not key.run:
            return None
        if key.rater:
            return self._works.get(_Key(key.run, "responses"))
        own = self._works.get(_Key(key.run, "dialogues")) if key.kind == "responses" else None
        return own or self._works.get(_ITEMS)

    def _describe_table(self, table: Table) -> None:
        metric = table.metric
        entity = f"sbl:metric-{table.event}"
        time = self._log.event(table.event or 0).time
        facts = {"sbl:query": metric.query_sha256, "prov:location": f"tables/{metric.table}.csv"}
        activity = self._made(entity, table.definition.title, facts, time, time)
        for key, work in self._works.items():
            is_read = key.kind in table.definition.rounds(table.question).read or (
                key.kind == "dialogues" and table.has_gave_up
            )
            if key.run in metric.runs and is_read:
                self._derived(entity, activity, work.id)

    def _made(self, entity: str, label: str, facts: dict[str, Any], start: str, end: str) -> str:
        activity = f"{entity}-recording"
        self._records["entity"][entity] = {"prov:label": label, **facts}
        self._records["activity"][activity] = {"prov:startTime": start, "prov:endTime": end}
        self._relate("wasGeneratedBy", entity=entity, activity=activity)
        return activity

    def _derived(self, entity: str, activity: str, source: str) -> None:
        self._relate("used", activity=activity, entity=source)
        self._relate("wasDerivedFrom", generatedEntity=entity, usedEntity=source)

    def _file(self, sha256: str) -> str:
        file = self._log.state().file(sha256)
        name = f"sbl:file-{sha256}"
        self._records["entity"][name] = {"prov:label": file.name if file else None, "sbl:sha256": sha256}
        return name

    def _agent(self, label: str, kind: str) -> str:
        name = self._agents.setdefault((label, kind), f"sbl:agent-{len(self._agents) + 1}")
        self._records["agent"][name] = {"prov:label": label, "prov:type": {"$": f"prov:{kind}", "type": "xsd:QName"}}
        return name

    def _relate(self, relation: str, **ends: str) -> None:
        records = self._records[relation]
        records[f"_:{relation}{len(records) + 1}"] = {f"prov:{role}": name for role, name in ends.items()}
