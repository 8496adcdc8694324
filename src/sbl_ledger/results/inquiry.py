"""One question put to the graph: its queries, their parameters, and the keys of the rows that come back."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import choose
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine, GraphFault
from sbl_ledger.graph.schema import tag_id
from sbl_ledger.results.definitions import MAX_FACETS, Definition
from sbl_ledger.results.questions import judges_of, run_values, sampled_runs, selected_runs

_RUNS_AT_ONCE = 4
"""A query's memory grows with the runs that it covers."""


class Inquiry:
    def __init__(self, engine: Engine, state: State, definition: Definition, question: ev.Question, size: int) -> None:
        self._engine, self._size = engine, size
        self.state, self.definition, self.question = state, definition, question
        self.runs = selected_runs(state, question.where)
        if definition.is_pooled:
            self.runs = [run for run in self.runs if state.raters(run) or run in sampled_runs(state)]
        self._facets = [key for key in question.by if key in state.benchmark.facet]
        self._names_raters = "rater" in question.by or "rater" in question.where
        is_each_rater = question.round == "R1" or (question.round == "R2" and self._names_raters)
        labels = "each_rater" if is_each_rater else "consensus"
        self.queries = {name: cypher.load(f"tables/{name}", labels=labels) for name in definition.queries}
        # The rounds that are read, and those of them in which every rater counts, named in `$raters` or not.
        self._rounds, self._open_rounds = {
            "agreement": (["R2"], []),
            "validity": (["R1", "R2"], ["R2"]),
            "R1": (["R1"], []),
            "R2": (["R2"], [] if is_each_rater else ["R2"]),
            "final": (["R1", "R2", "final"], ["R2", "final"]),
        }[definition.name if definition.is_pooled else question.round]

    @property
    def query_sha256(self) -> str:
        return sha256(re.sub(r"\s+", " ", ";".join(self.queries.values())).encode()).hexdigest()

    def raters(self) -> Sequence[str | None]:
        """Whose labels are read. None is nobody's: a consensus, no judge at all or, in `usage`, the model."""
        question, are_judges = self.question, "R1" in self._rounds
        if are_judges:
            present = judges_of(self.state, self.runs)
            if self._names_raters and self.runs and not present:
                raise BadInput("these runs have no judge.", "For people's labels, rater by rater, add --round R2.")
        else:
            present = sorted({rater for run in self.runs for rater in self.state.raters(run) if not self._open_rounds})
        if wanted := question.where.get("rater"):
            present = sorted({choose(rater, present, "judge" if are_judges else "R2 rater") for rater in wanted})
        elif self.definition.name == "usage":
            return [None, *present]
        return present or [None]

    def rows(self, query: str, raters: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...], Sequence[Any]]]:
        """Each row as its run, its facets and the rest."""
        benchmark = self.state.benchmark
        filters = {facet: values for facet, values in self.question.where.items() if facet in benchmark.facet}
        slots = self._facets + [""] * (MAX_FACETS - len(self._facets))
        # The embedded engine cannot tell an empty list's type, so each gets an element that matches nothing.
        parameters = {
            "size": self._size,
            "rounds": self._rounds,
            "open_rounds": [*self._open_rounds, ""],
            "raters": [*raters, ""],
            "sampled": [*sampled_runs(self.state), -1],
            "combine": benchmark.combine,
            "criteria": len(benchmark.criteria),
            "guarded": sum(criterion.threshold is not None for criterion in benchmark.criteria),
            "tags": [*(tag_id(facet, value) for facet, values in filters.items() for value in values), ""],
            "filters": len(filters),
            **{f"by{number}": facet for number, facet in enumerate(slots, start=1)},
        }
        for start in range(0, len(self.runs), _RUNS_AT_ONCE):
            runs = self.runs[start : start + _RUNS_AT_ONCE]
            for run, *row in self._engine.run(self.queries[query], {**parameters, "runs": runs}).rows:
                if None in row[MAX_FACETS:]:
                    raise self.fault(f"lacks a property that run {run} needs")
                yield run, tuple(value or "" for value in row[: len(self._facets)]), row[MAX_FACETS:]

    def key(self, keys: Sequence[str], run: int, facets: Sequence[str], rater: str | None) -> tuple[str, ...]:
        values = (
            run_values(self.state.runs[run]) | dict(zip(self._facets, facets, strict=True)) | {"rater": rater or ""}
        )
        return tuple(values[key] for key in keys)

    def order(self, key: str, value: str) -> tuple[int, str]:
        """Defined values in their defined order, repeats by number, and the rest by code point."""
        if key == "repeat":
            return int(value), ""
        if key == "variant":
            return value != ev.DEFAULT_VARIANT, value
        defined = self.state.defined_values(key) if key in self._facets else []
        return defined.index(value) if value in defined else len(defined), value

    def fault(self, what: str) -> GraphFault:
        return GraphFault(f"{self._engine.name}: the graph {what}.")
