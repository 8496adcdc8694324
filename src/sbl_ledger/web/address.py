"""An address: a whole question, by keys, at a pinned state. Every URL of a table, a cell or a figure is made here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import quote, urlencode

from werkzeug.datastructures import MultiDict

from sbl_ledger.domain.filters import Where, matches, run_values
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.asking import ask, size_to_read
from sbl_ledger.tables.definition import Definition, Keys
from sbl_ledger.tables.question import Options, Question, selected_runs
from sbl_ledger.tables.table import Table

WHERE = "where."
_AT = "at."
_NAMES_OF_A_RUN = ("model", "variant", "repeat")

Parameters = list[tuple[str, str]]


@dataclass(frozen=True)
class Address:
    """A part that is None asks for the default. One that is made from a question leaves nothing to a default."""

    table: str
    by: Sequence[str] | None = None
    where: Where = field(default_factory=dict)
    round: str | None = None
    combine: str | None = None
    threshold: str | None = None
    between: str | None = None
    sides: Sequence[str] = ()
    version: int | None = None
    """Of the table, where that is not its latest."""
    as_of: int | None = None
    cell: Keys | None = None
    """The keys of one cell. Without them it is the address of the table."""

    @classmethod
    def read(cls, table: str, query: MultiDict[str, str]) -> Self:
        """A form sends blanks for what is not chosen. A cell's key may really be blank."""
        chosen = {name: [value for value in values if value] for name, values in query.lists()}
        where = {name.removeprefix(WHERE): values for name, values in chosen.items() if name.startswith(WHERE)}
        cell = {name.removeprefix(_AT): value for name, value in query.items() if name.startswith(_AT)}
        return cls(
            table,
            by=chosen.get("by"),
            where={key: values for key, values in where.items() if values},
            round=query.get("round") or None,
            combine=query.get("combine") or None,
            threshold=query.get("threshold") or None,
            between=query.get("between") or None,
            sides=chosen.get("side", ()),
            version=whole_number(query, "version"),
            as_of=whole_number(query, "as_of"),
            cell=cell or None,
        )

    @classmethod
    def of(cls, state: State, question: Question) -> Self:
        """It asks the question again, whatever is recorded later, and whichever runs the reader holds beside these."""
        definition, options = question.definition, question.options()
        is_latest = definition.version == catalogue.find(definition.name).version
        return cls(
            definition.name,
            by=list(question.by),
            where={**options["where"], **filters_of_bundle(state, question), **question.view},
            round=None if definition.round else question.round,
            combine=question.combine,
            threshold=options["threshold"],
            between=question.between,
            sides=list(question.sides),
            version=None if is_latest else definition.version,
            as_of=question.size,
        )

    @classmethod
    def of_cell(cls, state: State, table: Table, position: int) -> Self:
        return replace(cls.of(state, table.question), cell=keys_of_cell(state, table, position))

    # What it asks.

    @property
    def definition(self) -> Definition:
        latest = catalogue.find(self.table)
        return latest if self.version is None else catalogue.version(latest.name, self.version)

    @property
    def options(self) -> Options:
        return Options(
            by=self.by,
            where=self.where,
            round=self.round,
            combine=self.combine,
            threshold=self.threshold,
            between=self.between,
            sides=self.sides,
        )

    def question(self, log: Log) -> Question:
        return ask(log, self.definition, size_to_read(log, self.as_of), **self.options)

    def positions_in(self, state: State, table: Table) -> list[int]:
        """Of the cells that have its keys."""
        wanted = (self.cell or {}).items()
        return [at for at in range(len(table.metric.cells)) if wanted <= keys_of_cell(state, table, at).items()]

    # Its neighbours.

    @property
    def now(self) -> Self:
        """The same question, of whatever the ledger holds when it is asked."""
        return replace(self, as_of=None)

    @property
    def whole_table(self) -> Self:
        return replace(self, cell=None)

    # Its URLs.

    @property
    def parameters(self) -> Parameters:
        """A blank `by` asks for no grouping, where none at all asks for the table's usual one."""
        pairs = [] if self.by is None else [("by", key) for key in self.by or [""]]
        pairs += [(WHERE + key, value) for key, values in self.where.items() for value in values]
        pairs += _given(round=self.round, combine=self.combine, threshold=self.threshold, between=self.between)
        pairs += [("side", side) for side in self.sides]
        pairs += [(_AT + key, value) for key, value in (self.cell or {}).items()]
        return pairs + _given(version=self.version, as_of=self.as_of)

    @property
    def path(self) -> str:
        return f"/table/{quote(self.table, safe='')}{'' if self.cell is None else '/cell'}"

    def url(self, **more: object) -> str:
        """`more` is about the page, and not the question: a format, or a page of a list."""
        return _url(self.path, self.parameters + _given(**more))

    def figure_url(self, plot: str, form: str) -> str:
        return _url(f"/plot/{plot}.{form}", self.whole_table.parameters)

    def item_url(self, item: int) -> str:
        return _url(f"/item/{item}", self._scoring)

    def dialogue_url(self, run: int, item: int, round: str | None = None, rater: str | None = None) -> str:
        """The verdict of that round and rater leads its page."""
        return _url(f"/dialogue/{run}/{item}", _given(round=round, rater=rater) + self._scoring)

    @property
    def _scoring(self) -> Parameters:
        """The parts that bear on one dialogue."""
        return _given(combine=self.combine, threshold=self.threshold, as_of=self.as_of)


def keys_of_cell(state: State, table: Table, position: int) -> dict[str, str]:
    """With those that its table leaves out because all its cells share them. Elsewhere, or later, they may not."""
    cell, keys = table.metric.cells[position], table.keys(position)
    if cell.run is None:
        return keys if cell.rater is None else {"rater": cell.rater, **keys}
    of_run = run_values(state.runs[cell.run])
    return {**{key: of_run[key] for key in table.definition.run_keys}, "rater": cell.rater or "", **keys}


def runs_left_out(state: State, question: Question) -> list[int]:
    """Those that the question would draw on in the whole ledger, and that this bundle lacks."""
    if question.definition.is_about_items:
        return []
    of_runs = {run: run_values(state.runs[run]) for run in state.left_out if run in state.runs}
    return [run for run, values in of_runs.items() if matches(values, question.where, values)]


def filters_of_bundle(state: State, question: Question) -> Where:
    """In a partial bundle the filters that chose its runs go without saying. An address says them."""
    lacking = [run_values(state.runs[run]) for run in runs_left_out(state, question)]
    held = [run_values(state.runs[run]) for run in selected_runs(state, question.where)]
    filters = {}
    for key in _NAMES_OF_A_RUN:
        values = sorted({run[key] for run in held})
        is_named_by_sides = key == question.between and question.sides
        if values and not is_named_by_sides and any(run[key] not in values for run in lacking):
            filters[key] = values
            lacking = [run for run in lacking if run[key] in values]
    return filters


def whole_number(query: Mapping[str, str], name: str, least: int = 0) -> int | None:
    given = query.get(name, "")
    if given and not (given.isascii() and given.isdigit() and len(given) < 16 and int(given) >= least):
        raise BadInput(f"the value of {name} must be a whole number from {least} up.")
    return int(given) if given else None


def _given(**values: object) -> Parameters:
    return [(name, str(value)) for name, value in values.items() if value is not None]


def _url(path: str, parameters: Parameters) -> str:
    return f"{path}?{urlencode(parameters)}" if parameters else path
