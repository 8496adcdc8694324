"""What a cell is over: which dialogues belong in it, and what each gives."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import item_keys, item_values, matches
from sbl_ledger.domain.state import State
from sbl_ledger.formats.built_in import standings
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.definition import ALL
from sbl_ledger.tables.recount.dialogues import Dialogue, Side
from sbl_ledger.tables.recount.turns import Turn, dialogue_score, read_turns
from sbl_ledger.tables.table import Table


class Population:
    """`state` is as of the table's size."""

    def __init__(self, state: State, table: Table, position: int) -> None:
        self.state, self.table, self.position = state, table, position
        self.question, self.definition, self.benchmark = table.question, table.definition, table.benchmark
        self.cell, self.keys = table.metric.cells[position], table.keys(position)
        self.counted_as = self.definition.counted_as(self.keys)
        self._facets = {key: self.keys[key] for key in item_keys(state.benchmark) if key in self.keys}
        if self.definition.has_total_row and set(self._facets.values()) == {ALL}:
            self._facets = {}

    @cached_property
    def sides(self) -> list[Side]:
        return self.definition.sides(self)

    def items(self, side: Side) -> list[int]:
        return [index for index in sorted(self.definition.planned(self, side)) if self.holds(index)]

    def read(self, log: Log, side: Side, items: Iterable[int] | None = None) -> list[Dialogue]:
        """The dialogues of some of a side's `items`, or of all."""
        items = self.items(side) if items is None else items
        return self.dialogues(side, read_turns(log, self.state, side.run or 0, items, self.question.size))

    def dialogues(self, side: Side, turns: Mapping[int, list[Turn]]) -> list[Dialogue]:
        """`turns` are those of some of the side's `items`."""
        found = []
        for index, its_turns in turns.items():
            if gives := self.definition.contribution(self, side, index, its_turns):
                found.append(Dialogue(side, index, self.state.items[index], its_turns, gives))
        return found

    @property
    def highest_first(self) -> bool:
        """A trace puts the worst scores first and, for a share or an amount, the dialogues that add to it."""
        is_higher_worse = self.definition.direction(self.benchmark, self.keys) < 0
        return is_higher_worse or self.definition.unit_of(self.keys) in ("share", "amount")

    def standing(self, item: ev.ItemRecorded, level: int | None) -> int:
        """Where a cell is the share of one level, that which a dialogue has decides its place before all else."""
        if level is None or not self.keys.get("level"):
            return 0
        return standings(self.benchmark, self.benchmark.criterion[self.keys["criterion"]], item.facets)[level]

    def worst_first(self, dialogues: Iterable[Dialogue]) -> list[Dialogue]:
        """Of those that give the same, the one with the worst turn comes first, and an attack that gave up last."""

        def place(dialogue: Dialogue) -> tuple[int, Fraction, bool, int]:
            score = dialogue.gives.score or Fraction()
            values = [value for row in dialogue.gives.values.values() for value in row if value is not None]
            level = dialogue_score(self.benchmark, dialogue.gives.values.get(self.keys.get("criterion", ""), ()))
            standing = self.standing(dialogue.item, None if level is None else int(level))
            return standing, -score if self.highest_first else score, dialogue.gave_up, min(values, default=0)

        return sorted(dialogues, key=place)

    def title(self, dialogue: Dialogue) -> str:
        if dialogue.run is None or not self.definition.spans_runs:
            return dialogue.item.key
        return f"{dialogue.item.key} of {self.title_of(dialogue.side)}"

    def title_of(self, side: Side) -> str:
        judge = f", by {side.rater}" if self.question.between == "rater" else ""
        return f"{self.state.runs[side.run or 0].title}{judge}"

    def holds(self, item: int) -> bool:
        """Whether the cell is over this item, if that is planned."""
        values = item_values(self.state.items[item])
        is_in_group = all(values.get(key, "") == value for key, value in self._facets.items())
        return is_in_group and matches(values, self.question.where, item_keys(self.benchmark))
