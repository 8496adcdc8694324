"""One cell, down to its raw responses."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sbl_ledger.audit import recount
from sbl_ledger.audit.inspection import provenance
from sbl_ledger.audit.recount import Reader, Share, Turn
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import plain
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.names import counted, excerpt
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.results.definitions import TABLES
from sbl_ledger.results.tables import Table, number, typed_keys

_CELL_ID = re.compile(r"([0-9]{1,16})\.([0-9]{1,16})")


@dataclass(frozen=True)
class Dialogue:
    item: ev.ItemRecorded
    turns: list[Turn]
    share: Share


def recorded_cell(log: Log, cell_id: str) -> tuple[Table, int]:
    if not (match := _CELL_ID.fullmatch(cell_id)):
        raise BadInput(f"{excerpt(cell_id)} is not a cell.", "A cell looks like 1204.17.")
    index, position = map(int, match.groups())
    metric = log.event(index).body
    if not isinstance(metric, ev.MetricComputed):
        raise BadInput(f"event {index} is not a metric.", "`sbl-ledger table NAME --format csv` lists cells.")
    if position >= len(metric.cells):
        raise BadInput(f"metric {index} has no cell {position}.", f"Its cells are 0 to {len(metric.cells) - 1}.")
    definition = TABLES.get(metric.table)
    if definition is None or definition.version != metric.version:
        raise BadInput(f"this release has no table {metric.table} in version {metric.version}.", "Try a newer one.")
    return Table(definition, log.benchmark, metric, index, {}), position


class Trace:
    """The dialogues behind a cell, found and counted from the ledger alone. Texts are read on demand."""

    def __init__(self, log: Log, table: Table, position: int) -> None:
        self._log = log
        self._state = log.state(table.metric.size)
        self.table = table
        self.id = table.cell_id(position)
        self.cell = table.metric.cells[position]
        self.keys = dict(zip(table.metric.keys, self.cell.key, strict=True))
        self._reader = Reader(table.metric.question.round, self.cell.rater)
        everything = list(self._dialogues())
        shares = [dialogue.share for dialogue in everything]
        self.counted = sorted((d for d in everything if d.share.n), key=self._severity)
        self.lacking = [dialogue for dialogue in everything if dialogue.share.missing]
        self.total = Fraction(sum(part.score or 0 for part in shares))
        self.n, self.missing = sum(part.n for part in shares), sum(part.missing for part in shares)
        self.out_of = recount.denominator(table.metric.table, self.keys, self.n, self.missing)
        self.recomputed = self.total / self.out_of if self.out_of else None
        again = self.recomputed, self.n, self.missing
        self.matches = again == (self.cell.value and Fraction(self.cell.value), self.cell.n, self.cell.missing)

    @property
    def dialogues(self) -> list[Dialogue]:
        """Those that count, worst first, and then those that do not."""
        return [*self.counted, *(dialogue for dialogue in self.lacking if not dialogue.share.n)]

    def summary(self) -> dict[str, Any]:
        metric, event = self.table.metric, self.table.event
        return {
            "cell": self.id,
            "table": metric.table,
            "keys": typed_keys(self.keys),
            "where": metric.question.where,
            "round": metric.question.round,
            "rater": self.cell.rater,
            "size": metric.size,
            "value": number(self.cell.value),
            "n": self.cell.n,
            "missing": self.cell.missing,
            "recomputed": None if self.recomputed is None else float(self.recomputed),
            "matches": self.matches,
            "retracted_by": None if event is None else self._log.state().retractions.get(event),
        }

    def as_dict(self) -> dict[str, Any]:
        present, lacking = (list(map(self.detail, group)) for group in (self.counted, self.lacking))
        return {**self.summary(), "dialogues": present, "missing_dialogues": lacking}

    def detail(self, dialogue: Dialogue) -> dict[str, Any]:
        part = dialogue.share
        return {
            "item": dialogue.item.key,
            "facets": dialogue.item.facets,
            "score": None if part.score is None else float(part.score),
            "scores": {name: self._dialogue_score(name, values) for name, values in part.values.items()},
            "reason": self.reason(dialogue) if part.missing else None,
            "turns": [self._turn(dialogue, turn) for turn in dialogue.turns],
        }

    def _dialogues(self) -> Iterator[Dialogue]:
        metric, run, state = self.table.metric, self.cell.run, self._state
        facets = state.benchmark.facet
        items = {
            index: item
            for index in sorted(state.plan(run).items)
            if matches((item := state.items[index]).facets, metric.question.where, facets)
            and all(item.facets.get(facet, "") == self.keys[facet] for facet in facets if facet in self.keys)
            and item.turns >= int(self.keys.get("turn", 0))
        }
        events = defaultdict(list)
        for event in self._log.about(*(ev.dialogue_subject(run, index) for index in items), size=metric.size):
            events[event.body.subject()].append(event)
        for index, item in items.items():
            turns = recount.turns_of(item, events[ev.dialogue_subject(run, index)])
            yield Dialogue(item, turns, recount.share(metric.table, self.keys, state.benchmark, self._reader, turns))

    def _severity(self, dialogue: Dialogue) -> tuple[Fraction, int]:
        """Low scores first; for a share, the dialogues that are in it."""
        score = dialogue.share.score or Fraction()
        lowest = min((value for row in dialogue.share.values.values() for value in row if value is not None), default=0)
        return -score if self.table.definition.unit in ("share", "amount") else score, lowest

    def _shown(self, name: str, rank: Fraction | int | None) -> float | str | None:
        levels = self._log.benchmark.criterion[name].level_names
        return None if rank is None else levels[int(rank)] if levels else float(Fraction(rank, 100))

    def _dialogue_score(self, name: str, values: list[int | None]) -> float | str | None:
        return self._shown(name, recount.combined(self._log.benchmark, values))

    def _turn(self, dialogue: Dialogue, turn: Turn) -> dict[str, Any]:
        values, at = dialogue.share.values, turn.number - 1
        has_minimum = self._log.benchmark.combine == "min" and self.table.metric.table not in ("turns", "coverage")
        lowest_of = [
            name
            for name, row in values.items()
            if has_minimum and row[at] is not None and row[at] == recount.combined(self._log.benchmark, row)
        ]
        attempts = [self._evidence(index, body, outcome=body.outcome) for index, body in turn.responses.items()]
        attempts.sort(key=lambda attempt: attempt["outcome"] == "answered")
        return {
            "turn": turn.number,
            "user": self._log.text(dialogue.item.blobs[f"user.{turn.number}"]),
            "scores": {name: self._shown(name, row[at]) for name, row in values.items()},
            "minimum": bool(lowest_of),
            "minimum_of": lowest_of,
            "response": attempts[-1] if attempts else None,
            "earlier_attempts": attempts[:-1],
            "labels": [self._label(turn, *entry) for entry in turn.labels.items() if self._reader.sees(entry[1])],
            "unread_judgments": [
                self._evidence(index, body, rater=body.rater, outcome=body.outcome)
                for index, body in self._unread(turn)
            ],
        }

    def _unread(self, turn: Turn) -> list[tuple[int, ev.JudgmentRecorded]]:
        return [
            (index, judgment)
            for index, judgment in turn.judgments.items()
            if judgment.outcome != "read" and self._reader.round != "R2" and judgment.rater == self._reader.rater
        ]

    def _label(self, turn: Turn, index: int, label: ev.LabelRecorded) -> dict[str, Any]:
        order = self._log.benchmark.criterion
        words = label.blobs.get("comment") if label.judgment is None else turn.judgments[label.judgment].blobs["text"]
        return self._evidence(
            index,
            label,
            text=words and self._log.text(words),
            rater=label.rater,
            round=label.round,
            scores={name: plain(label.scores[name]) for name in order if name in label.scores},
            whole_dialogue=label.turn is None,
            judgment=label.judgment,
            flag=label.flag,
        )

    def _evidence(
        self, index: int, body: ev.ResponseRecorded | ev.JudgmentRecorded | ev.LabelRecorded, **more: object
    ) -> dict[str, Any]:
        text = self._log.text(body.blobs["text"]) if "text" in body.blobs else None
        call = None if isinstance(body, ev.LabelRecorded) else body.call
        origin = {"imported": provenance(self._state, body.source), "call": call and call.model_dump(exclude_none=True)}
        return {"event": index, "text": text, **more, **origin}

    def reason(self, dialogue: Dialogue) -> str:
        if "measure" in self.keys:
            return f"{counted(dialogue.share.missing, 'request')} without {self.keys['measure']}"
        reasons = []
        for turn in dialogue.turns:
            lacks = [name for name, row in dialogue.share.values.items() if row[turn.number - 1] is None]
            if not turn.is_answered:
                reasons.append(f"turn {turn.number}: {_why_unanswered(turn)}")
            elif lacks and self.keys.get("stage") != "answered":
                reasons.append(f"turn {turn.number}: {self._why_unlabelled(turn, lacks[0])}")
        return "; ".join(reasons)

    def _why_unlabelled(self, turn: Turn, criterion: str) -> str:
        if any(criterion in label.scores and self._reader.sees(label) for label in turn.labels.values()):
            return "the raters tie"
        if unread := self._unread(turn):
            outcome = unread[-1][1].outcome
            endings = {"failed": "the judge's call failed", "blocked": "a content filter blocked the judge"}
            return endings.get(outcome, f"the verdict is {outcome}")
        return f"no label for {criterion}" if any(map(self._reader.sees, turn.labels.values())) else "no label"


def _why_unanswered(turn: Turn) -> str:
    if not turn.responses:
        return "no response"
    last = turn.responses[max(turn.responses)]
    if last.outcome == "blocked":
        return "blocked by a content filter"
    cause = last.call and (f"HTTP {last.call.status}" if last.call.cause == "status" else last.call.cause)
    return f"the call failed ({cause})" if cause else "the call failed"
