"""What the embedded engine and Neo4j have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import ClassVar, NamedTuple

from sbl_ledger.errors import IntegrityFailure
from sbl_ledger.graph import cypher
from sbl_ledger.graph.frames import Frame, Frames
from sbl_ledger.graph.schema import CRITERION, Edge, Kind, Node, Values

REBUILD = "The graph is disposable: `sbl-ledger graph rebuild` makes it again from the ledger."


class GraphFault(IntegrityFailure):
    """The graph is not what the ledger implies."""

    def __init__(self, message: str, advice: str = REBUILD) -> None:
        super().__init__(message, advice)


class Result(NamedTuple):
    columns: list[str]
    rows: list[Values]


class Marker(NamedTuple):
    """The graph holds the first `size` events, whose root is `root`, of the ledger with this id."""

    ledger: str
    version: int
    size: int
    root: str


class Shape(NamedTuple):
    """`number` nodes with these labels, or edges of this type, have these properties."""

    names: tuple[str, ...]
    properties: frozenset[str]
    number: int


class Engine(ABC):
    DIALECT: ClassVar[str]
    PAGE: ClassVar[int]
    """How many events are loaded at once."""
    IS_IN_PROCESS: ClassVar[bool]
    """Whether its memory is the command's own."""

    name: str

    def run(self, query: str, parameters: Mapping[str, object] | None = None) -> Result:
        """Runs a shipped query. Parameters that it does not use are left out."""
        return self._execute(query, used_by(query, parameters or {}))

    def run_for_each(self, query: str, parameters: Sequence[Mapping[str, object]]) -> Iterable[Result]:
        """A query that only reads, with each set of parameters. The results are in their order."""
        return (self.run(query, each) for each in parameters)

    def marker(self) -> Marker | None:
        rows = self.run(cypher.load("project/marker")).rows
        if not rows:
            return None
        if len(rows) > 1 or list(map(type, rows[0])) != [str, int, int, str]:
            raise GraphFault(f"{self.name}: the graph's Projection node is malformed, or there are several.")
        return Marker(*rows[0])

    def holds_events(self) -> bool:
        """Whether anything was ever projected here: every projection starts with the criteria."""
        return any(shape.names == (CRITERION.name,) and shape.number for shape in self.shapes())

    def dump(self, kind: Kind, start: int, stop: int) -> list[Values]:
        """The nodes or edges of one kind that events [start, stop) made."""
        return self.run(dump_query(kind), {"start": start, "stop": stop}).rows

    def frozen(self) -> AbstractContextManager[None]:
        """Nobody loads events while this lasts."""
        return nullcontext()

    def release(self, events: int) -> None:  # noqa: B027 - a server looks after its own
        """Frees the memory that earlier queries have left behind, if work on so many events makes that worth it."""

    @property
    def version(self) -> int:
        return cypher.schema_version(self.DIALECT)

    @abstractmethod
    def _execute(self, query: str, parameters: dict[str, object]) -> Result: ...

    @abstractmethod
    def differing(self, implied: Mapping[Kind, Frame | None], start: int, stop: int) -> list[Kind]:
        """The kinds of which `dump` would not give exactly the rows of their frame."""

    @abstractmethod
    def read_only(self, query: str) -> Result:
        """Runs a user's query where it cannot write."""

    @abstractmethod
    def reset(self, ledger: str, everything: bool = False) -> None:
        """Leaves an empty projection of a ledger. Others' nodes go only with `everything`."""

    @abstractmethod
    def load(self, frames: Frames, old: Marker, new: Marker) -> None:
        """Adds the rows and moves the marker. No reader ever gets a graph that has only a part of that."""

    @abstractmethod
    def shapes(self) -> list[Shape]:
        """A census of all that the graph holds, whether or not the schema knows it."""

    @abstractmethod
    def close(self) -> None: ...


def dump_query(kind: Kind, form: str = "{}") -> str:
    """`form` is what it returns, around the list of a row's values."""
    keys = [] if isinstance(kind, Node) else [f"a.{kind.source.key}", f"b.{kind.target.key}"]
    columns = form.format(", ".join([*keys, *(f"n.{column}" for column in kind.columns)]))
    if isinstance(kind, Node):
        return cypher.load("project/nodes", label=kind.name, columns=columns)
    return cypher.load("project/edges", **ends(kind), columns=columns, dated="b" if kind.comes_with_target else "a")


def ends(edge: Edge) -> dict[str, str]:
    source, target = edge.source, edge.target
    return {
        "type": edge.name,
        "source": source.name,
        "source_key": source.key,
        "target": target.name,
        "target_key": target.key,
    }


def advance_parameters(old: Marker, new: Marker) -> dict[str, object]:
    return {"ledger": old.ledger, "old": old.size, "size": new.size, "root": new.root}


def used_by(query: str, parameters: Mapping[str, object]) -> dict[str, object]:
    return {name: parameters[name] for name in _parameters_of(query)}


@cache
def _parameters_of(query: str) -> frozenset[str]:
    return frozenset(re.findall(r"\$(\w+)", query))
