"""One cell, down to its raw responses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from sbl_ledger.audit import recount
from sbl_ledger.audit.evidence import Dialogue, Evidence
from sbl_ledger.audit.recount import Reader, Turn
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.names import counted, excerpt
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.results import concordance
from sbl_ledger.results.concordance import Pair
from sbl_ledger.results.definitions import RUN_KEYS, TABLES
from sbl_ledger.results.questions import run_values, sampled_runs
from sbl_ledger.results.tables import Table, number, typed_keys

_CELL_ID = re.compile(r"([0-9]{1,16})\.([0-9]{1,16})")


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
        self._voices = self._find_voices()
        self.evidence = Evidence(log, self._state, table, self.keys, list(self._voices.values()))
        everything = [dialogue for run in self._runs() for dialogue in self._dialogues(run)]
        if table.definition.is_pooled:
            everything, self.recomputed = self._statistic(everything)
        shares = [dialogue.share for dialogue in everything]
        self.counted = sorted((d for d in everything if d.share.n), key=self._severity)
        self.lacking = [dialogue for dialogue in everything if dialogue.share.missing]
        self.n, self.missing = sum(part.n for part in shares), sum(part.missing for part in shares)
        self.arithmetic = f"from the ratings of {counted(self.n, 'dialogue')}"
        if not table.definition.is_pooled:
            total = Fraction(sum(part.score or 0 for part in shares))
            out_of = recount.denominator(table.metric.table, self.keys, self.n, self.missing)
            self.recomputed, self.arithmetic = (
                total / out_of if out_of else None,
                f"= {float(total):,.10g} / {out_of:,}",
            )
        again = self.recomputed, self.n, self.missing
        self.matches = again == (self.cell.value and Fraction(self.cell.value), self.cell.n, self.cell.missing)

    @property
    def dialogues(self) -> list[Dialogue]:
        """Those that count, worst first, and then those that do not."""
        return [*self.counted, *(dialogue for dialogue in self.lacking if not dialogue.share.n)]

    def title(self, dialogue: Dialogue) -> str:
        is_pooled = self.table.definition.is_pooled
        return dialogue.item.key + (f" of {self._state.runs[dialogue.run].title}" if is_pooled else "")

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
        present, lacking = (list(map(self.evidence.detail, group)) for group in (self.counted, self.lacking))
        return {**self.summary(), "dialogues": present, "missing_dialogues": lacking}

    def _find_voices(self) -> dict[str, Reader]:
        metric = self.table.metric
        if metric.table == "validity":
            return {"R1": Reader("R1", self.cell.rater), "R2": Reader("R2", None)}
        if metric.table == "agreement":
            everyone = {rater for run in metric.runs for rater in self._state.raters(run)}
            return {rater: Reader("R2", rater) for rater in sorted(metric.question.where.get("rater", everyone))}
        return {"": Reader(metric.question.round, self.cell.rater)}

    def _runs(self) -> list[int]:
        if self.cell.run is not None:
            return [self.cell.run]
        wanted = {key: [self.keys[key]] for key in RUN_KEYS if key in self.keys}
        return [run for run in self.table.metric.runs if matches(run_values(self._state.runs[run]), wanted)]

    def _dialogues(self, run: int) -> Iterator[Dialogue]:
        metric, state, is_pooled = self.table.metric, self._state, self.table.definition.is_pooled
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
        drawn = {ref.item for sample in state.samples.values() for ref in sample.dialogues if ref.run == run}
        for index, item in items.items():
            turns = recount.turns_of(item, events[ev.dialogue_subject(run, index)])
            if not is_pooled:
                part = recount.share(metric.table, self.keys, state.benchmark, self._voices[""], turns)
            elif index in drawn or run not in sampled_runs(state) or _has_r2(turns):
                part = recount.compared(self._voices, self.keys["criterion"], state.benchmark, turns)
            else:
                continue
            yield Dialogue(run, index, item, turns, part)

    def _statistic(self, dialogues: list[Dialogue]) -> tuple[list[Dialogue], Fraction | None]:
        """The value, and the dialogues with those that the statistic cannot use marked as missing."""
        statistic, criterion = self.keys["statistic"], self._state.benchmark.criterion.get(self.keys["criterion"])
        pairs: Counter[Pair] = Counter()
        for dialogue in dialogues:
            pairs.update(dialogue.share.pairs)
        used = concordance.used_by(statistic, pairs)
        marked = [
            each if each.share.pairs.keys() <= used.keys() else replace(each, share=replace(each.share, n=0, missing=1))
            for each in dialogues
        ]
        return marked, concordance.evaluate(statistic, used, criterion.threshold if criterion else 1)[0]

    def _severity(self, dialogue: Dialogue) -> tuple[Fraction, int]:
        """Low scores first; for a share, the dialogues that are in it."""
        score = dialogue.share.score or Fraction()
        lowest = min((value for row in dialogue.share.values.values() for value in row if value is not None), default=0)
        return -score if self.table.definition.unit in ("share", "amount") else score, lowest


def _has_r2(turns: list[Turn]) -> bool:
    return any(label.round == "R2" for turn in turns for label in turn.labels.values())
