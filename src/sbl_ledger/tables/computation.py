"""One question on its way to cells: what it selects, and how a table's module gets at the rows of its queries."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import ITEM, item_keys, run_values
from sbl_ledger.domain.names import FOLDED, choose
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.tables.definition import ALL
from sbl_ledger.tables.question import Question, judges_of
from sbl_ledger.tables.rows import CountRow, Group, GroupSums, QueryRow
from sbl_ledger.tables.stats.means import Estimate

R = TypeVar("R", bound=QueryRow)
_LAST = 2**62


def raters_read(state: State, question: Question) -> Sequence[str | None]:
    """Whose labels are read. None is nobody's: a consensus, no judge at all, or the model's own calls."""
    definition = question.definition
    runs = definition.runs(state, question)
    are_judges = definition.reads_judges(question)
    if are_judges:
        present = judges_of(state, runs)
        if question.names_raters and runs and not present:
            raise BadInput("these runs have no judge.", "For people's labels, rater by rater, add --round R2.")
    elif definition.rounds(question).pooled:
        present = []
    else:
        present = sorted({rater for run in runs for rater in state.raters(run)})
    if wanted := question.where.get("rater"):
        return sorted({choose(rater, present, "judge" if are_judges else "R2 rater", FOLDED) for rater in wanted})
    if definition.has_rows_without_rater or not present:
        return [None, *present]
    return present


class Computation(ABC):
    """`state` is as of the question's size. queries.py has the subclass that knows the graph."""

    def __init__(self, state: State, question: Question) -> None:
        self.state, self.question, self.definition = state, question, question.definition
        self.benchmark = question.scoring(state.benchmark)
        self.runs = self.definition.runs(state, question)
        self.rounds = self.definition.rounds(question)
        self.facets = [key for key in question.by if key in item_keys(self.benchmark)]
        """Those that rows are grouped by."""

    @abstractmethod
    def rows(
        self,
        query: str,
        kind: type[R],
        raters: Sequence[str] = (),
        facets: Sequence[str] | None = None,
        runs: Sequence[int] | None = None,
    ) -> Iterator[R]:
        """The rows of a file of cypher/tables/, over the question's own facets and runs unless others are given."""

    @abstractmethod
    def fault(self, what: str) -> Exception:
        """For a graph that gives what no ledger could."""

    def sums(
        self,
        query: str,
        rater: str | None = None,
        facets: Sequence[str] | None = None,
        runs: Sequence[int] | None = None,
    ) -> dict[Group, GroupSums]:
        """For a query that ends in `<<cells>>`. A group without rows has empty sums."""
        groups: dict[Group, GroupSums] = defaultdict(GroupSums)
        for row in self.rows(query, CountRow, [rater] if rater else [], facets, runs):
            sums = groups[row.group][row.criterion, row.part]
            sums.add(row.score, row.divisor, row.n, row.fingerprint)
        return groups

    @cached_property
    def raters(self) -> Sequence[str | None]:
        return raters_read(self.state, self.question)

    @cached_property
    def keys(self) -> list[str]:
        """The keys before the table's own."""
        return self.definition.group_keys(self)

    def has_several(self, key: str) -> bool:
        """Whether the selected runs, or raters, differ in a key."""
        if key == "rater":
            return len(self.raters) > 1
        return len({run_values(self.state.runs[run])[key] for run in self.runs}) > 1

    def key_values(self, group: Group, rater: str | None) -> dict[str, str]:
        """Those of every key but the table's own."""
        of_run = run_values(self.state.runs[group.run]) if group.run else {}
        return of_run | dict(zip(self.facets, group.facets, strict=True)) | {"rater": rater or ""}

    def cell(
        self,
        key_values: Mapping[str, str],
        estimate: Estimate,
        run: int | None = None,
        rater: str | None = None,
        others: Sequence[ev.Side] = (),
    ) -> ev.Cell:
        if estimate.missing < 0:
            raise self.fault("has more dialogues than were planned")
        return ev.Cell(
            key=[*(key_values[key] for key in self.keys), *estimate.own_key],
            run=run,
            rater=rater,
            others=list(others) or None,
            value=None if estimate.value is None else str(estimate.value),
            variance=None if estimate.variance is None else str(estimate.variance),
            trials=estimate.trials,
            ranks=estimate.ranks,
            note=estimate.note,
            n=estimate.n,
            missing=estimate.missing,
            gave_up=estimate.gave_up or None,
        )

    def order(self, key: str, value: str) -> tuple[int, str]:
        """Defined values in their defined order, repeats by number, items as recorded, and the rest by code point."""
        between, sides = self.question.between, self.question.sides
        if between and key == "against":
            key = between
        if key == between and sides:
            return sides.index(value), ""
        if value == ALL and self.definition.has_total_row:
            return _LAST, ""
        if key == "repeat":
            return int(value), ""
        if key == ITEM:
            return self.state.item_keys[value], ""
        if key == "variant":
            return int(value != ev.DEFAULT_VARIANT), value
        defined = self.state.defined_values(key) if key in self.facets else []
        return defined.index(value) if value in defined else len(defined), value
