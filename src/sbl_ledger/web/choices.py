"""What can be asked next from an address: the fields of its form, and its tabs. Each offer is put to `ask` first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, get_args

from sbl_ledger.domain.benchmark import Combine
from sbl_ledger.domain.filters import RUN_KEYS, item_keys, item_values, matches, run_values
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask
from sbl_ledger.tables.computation import raters_read
from sbl_ledger.tables.definition import SIDE_KEYS
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.table import Table
from sbl_ledger.web.address import WHERE, Address

_MOST_CHOICES = 200


class Select(NamedTuple):
    label: str
    name: str
    values: Sequence[str]
    chosen: str
    blank: str | None
    """What it is called to choose nothing, where that is a choice."""


class Part(NamedTuple):
    """As much of an address as a table can be asked."""

    question: Question
    address: Address
    without: list[str]
    """The filters, and rules of scoring, that had to go."""


def askable(log: Log, size: int, address: Address) -> Question | None:
    try:
        question = ask(log, address.definition, size, **address.options)
        raters_read(log.state(size), question)
    except BadInput:
        return None
    return question


def askable_part(log: Log, size: int, wanted: Address) -> Part | None:
    """None if the benchmark has nothing for that table. The threshold is tried first, as it may be what it lacks."""
    kept, without = Address(wanted.table, version=wanted.version), []

    def keeps(**part: Any) -> bool:
        nonlocal kept
        if is_askable := askable(log, size, replace(kept, **part)) is not None:
            kept = replace(kept, **part)
        return is_askable

    if wanted.threshold and not keeps(threshold=wanted.threshold):
        without.append("threshold")
    if wanted.combine and not keeps(combine=wanted.combine):
        without.append("way to combine turns")
    keeps(round=wanted.round)
    keeps(between=wanted.between)
    if wanted.sides and not keeps(sides=wanted.sides):
        without.append("sides")
    for key, values in wanted.where.items():
        if not keeps(where={**kept.where, key: values}):
            without.append(f"filter on {key}")
    keeps(by=wanted.by)
    question = askable(log, size, kept)
    return Part(question, Address.of(log.state(size), question), without) if question else None


def tabs(log: Log, question: Question) -> list[Part]:
    """Each table, at the same state and with the same filters. A grouping goes along unless it is the usual one."""
    own = Address.of(log.state(question.size), question)
    usual = askable(log, question.size, replace(own, by=None))
    by = None if usual and list(usual.by) == list(question.by) else own.by
    where = {**question.where, **own.where}  # elsewhere, the sides of a comparison are a filter
    carried = replace(own, by=by, where=where, between=None, sides=(), version=None)
    parts = [
        Part(question, own, []) if name == own.table else askable_part(log, question.size, replace(carried, table=name))
        for name in catalogue.TABLES
    ]
    return [part for part in parts if part]


@dataclass(frozen=True)
class Form:
    """Sent unchanged, it asks for `shown`. A field offers what goes together with the other parts of `question`."""

    log: Log
    shown: Address
    question: Question
    """That of `shown` or, where that cannot be asked, of its askable part."""
    table: Table | None = None

    @property
    def grouping(self) -> list[Select]:
        keys = [key for key in self._keys if self._splits(key)]
        chosen = self.question.by if self.shown.by is None else self.shown.by
        return _selects(("by", "and by"), "by", keys, chosen, "nothing", at_least=2)

    @property
    def scoring(self) -> list[Select]:
        definition, shown, selects = self.question.definition, self.shown, []
        if not definition.round:
            selects.append(_select("round", "round", self._rounds(), shown.round or self.question.round, None))
        if "combine" in definition.parameters:
            usual = self.log.benchmark.combine
            others = [each for each in get_args(Combine) if each != usual]
            selects.append(_select("turns combine by", "combine", others, shown.combine or "", f"{usual}, as usual"))
        return selects

    @property
    def comparison(self) -> list[Select]:
        if not (between := self.question.between):
            return []
        keys = [key for key in SIDE_KEYS if len(self._values(key)) > 1]
        sides = _selects(("side", "against"), "side", self._values(between), self.shown.sides, "any", at_least=2)
        return [_select("between", "between", keys, self.shown.between or between, None), *sides]

    @property
    def filters(self) -> list[list[Select]]:
        """For each key, a field for each value that is chosen, and one for a further value."""
        found = []
        for key in dict.fromkeys([*self._keys, *self.shown.where]):
            chosen = self.shown.where.get(key, ())
            values = self._values(key) if key in self._keys else []
            values = values if len(values) <= _MOST_CHOICES else []
            narrows = len(values) > 1 or (key == "release" and values)
            if chosen or (narrows and key != self.question.between):
                further = [] if key == "release" and chosen else values  # a table is of one
                selects = _selects((key, f"or {key}"), WHERE + key, further, chosen, "–" if chosen else "all")
                found.append([_select(key, WHERE + key, values, selects[0].chosen, "all"), *selects[1:]])
        return found

    @cached_property
    def _keys(self) -> list[str]:
        return [key for key in self.question.definition.filter_keys(self.log.benchmark) if key != "against"]

    @cached_property
    def _address(self) -> Address:
        """Of all the question's cells, whichever are in view."""
        return Address(self.shown.table, version=self.shown.version, **self.question.options())

    def _askable(self, **changes: Any) -> Question | None:
        return askable(self.log, self.question.size, replace(self._address, **changes))

    def _splits(self, key: str) -> bool:
        grouped = self._askable(by=[key])
        return bool(grouped and grouped.by) and 1 < len(self._values(key)) <= _MOST_CHOICES

    def _rounds(self) -> list[str]:
        state = self.log.state(self.question.size)
        runs = self.question.definition.runs(state, self.question)
        is_labelled = {"R1": any(map(state.judges, runs)), "R2": any(map(state.raters, runs)), "final": True}
        return [name for name, has_labels in is_labelled.items() if has_labels and self._askable(round=name)]

    def _values(self, key: str) -> list[str]:
        """Those of a key that exist beside the filters on the other keys."""
        if key in item_keys(self.log.benchmark):
            others = {each: values for each, values in self.question.where.items() if each != key}
            fitting = (item for item in self._items if matches(item, others, item_keys(self.log.benchmark)))
            return sorted({item.get(key, "") for item in fitting} - {""})
        return [value for value in self._candidates(key) if value and self._has_cells(key, value)]

    @cached_property
    def _items(self) -> list[dict[str, str]]:
        """The keys of those that the question's runs have planned, or of the data set."""
        question, state = self.question, self.log.state(self.question.size)
        indices: Iterable[int] = state.dataset(question.release(state))
        if not question.definition.is_about_items:
            indices = {item for run in question.definition.runs(state, question) for item in state.plan(run).items}
        return [item_values(state.items[index]) for index in indices]

    def _candidates(self, key: str) -> Iterator[str]:
        state = self.log.state(self.question.size)
        held = [run for run in state.runs if run not in state.left_out]
        if key in RUN_KEYS:
            yield from sorted({run_values(state.runs[run])[key] for run in held})
        elif key == "rater":
            yield from sorted({name for run in held for name in (*state.judges(run), *state.raters(run))})
        elif key == "release":
            yield from (release.name for release in state.curation.releases.values())
        elif self.table and key in self.table.metric.keys:
            in_view = {each: values for each, values in self.question.view.items() if each != key}
            cells = map(self.table.keys, range(len(self.table.metric.cells)))
            yield from dict.fromkeys(keys[key] for keys in cells if matches(keys, in_view, keys))

    def _has_cells(self, key: str, value: str) -> bool:
        sides = () if key == self.question.between else self._address.sides
        question = self._askable(where={**self._address.where, key: [value]}, sides=sides)
        if question is None:
            return False
        definition = question.definition
        return definition.is_about_items or bool(definition.runs(self.log.state(question.size), question))


def _select(label: str, name: str, values: Sequence[str], chosen: str, blank: str | None) -> Select:
    """What is chosen is always among the values, or the form would ask something else."""
    return Select(label, name, [*values, chosen] if chosen and chosen not in values else values, chosen, blank)


def _selects(
    labels: tuple[str, str], name: str, values: Sequence[str], chosen: Sequence[str], blank: str, at_least: int = 1
) -> list[Select]:
    """One for each that is chosen, and a blank one while there is more to choose."""
    has_more = bool(set(values) - set(chosen))
    count = max(len(chosen) + has_more, at_least)
    filled = [*chosen, *[""] * (count - len(chosen))]
    return [_select(labels[min(at, 1)], name, values, value, blank) for at, value in enumerate(filled)]
