"""A question's queries: their text, their parameters, and the rows that the graph gives for them."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from hashlib import sha256
from typing import Any

from sbl_ledger.domain.filters import ITEM, item_keys
from sbl_ledger.domain.state import State
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine, GraphFault
from sbl_ledger.graph.schema import tag_id
from sbl_ledger.tables.computation import Computation, R
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.rows import Group

_RUNS_AT_ONCE = 4
"""A query's memory grows with the runs that it covers."""


def in_batches(runs: Sequence[int]) -> list[Sequence[int]]:
    """Each is for one query."""
    return [runs[start : start + _RUNS_AT_ONCE] for start in range(0, len(runs), _RUNS_AT_ONCE)]


class CypherComputation(Computation):
    """It knows the text and the parameters of each query, whether or not there is a graph to ask."""

    def parts(self, facets: Sequence[str]) -> dict[str, str]:
        """The parts of a query that depend on the question, as cypher/README.md has them."""
        is_filtered = any(key in self.question.where for key in item_keys(self.benchmark))
        return {
            "consensus": "consensus" if self.rounds.pooled else "",
            "cells": "cells_by_facets" if facets or is_filtered else "cells",
        }

    @property
    def query_sha256(self) -> str:
        texts = [cypher.load(f"tables/{name}", **self.parts(self.facets)) for name in self.definition.queries]
        return sha256(re.sub(r"\s+", " ", ";".join(texts)).encode()).hexdigest()

    def parameters(self, raters: Sequence[str], facets: Sequence[str], runs: Sequence[int]) -> dict[str, object]:
        """All that any query uses. The embedded engine cannot tell an empty list's type, so none is empty."""
        benchmark, question = self.benchmark, self.question
        filters = {facet: values for facet, values in question.where.items() if facet in benchmark.facet}
        return {
            "runs": list(runs),
            "size": question.size,
            "rounds": list(self.rounds.read),
            "pooled_rounds": list(self.rounds.pooled) or [""],
            "raters": list(raters) or [""],
            "combine": benchmark.combine,
            "criteria": len(benchmark.criteria),
            "thresholds": [
                {"criterion": criterion.name, "below": criterion.threshold}
                for criterion in benchmark.criteria
                if criterion.threshold is not None
            ],
            "by": list(facets) or [""],
            "tags": [tag_id(facet, value) for facet, values in filters.items() for value in values] or [""],
            "filters": len(filters),
            "items": list(question.where.get(ITEM, ())) or [""],
            **self.definition.own_parameters(self),
        }

    def fault(self, what: str) -> GraphFault:
        return GraphFault(f"the graph {what}.")


class GraphComputation(CypherComputation):
    def __init__(self, engine: Engine, state: State, question: Question) -> None:
        super().__init__(state, question)
        self._engine = engine

    def rows(
        self,
        query: str,
        kind: type[R],
        raters: Sequence[str] = (),
        facets: Sequence[str] | None = None,
        runs: Sequence[int] | None = None,
    ) -> Iterator[R]:
        facets = self.facets if facets is None else facets
        text = cypher.load(f"tables/{query}", **self.parts(facets))
        batches = in_batches(self.runs) if runs is None else [runs]
        for result in self._engine.run_for_each(text, [self.parameters(raters, facets, each) for each in batches]):
            for values in result.rows:
                yield self._named(kind, dict(zip(result.columns, values, strict=True)), facets)

    def fault(self, what: str) -> GraphFault:
        return GraphFault(f"{self._engine.name}: the graph {what}.")

    def _named(self, kind: type[R], columns: dict[str, Any], facets: Sequence[str]) -> R:
        run, of_item = columns.pop("run"), {ITEM: columns.pop("item_key", "")}
        for tag in columns.pop("tags", None) or ():
            facet, _, value = tag.partition("=")
            of_item[facet] = value
        for name, value in columns.items():
            if value is None:
                raise self.fault(f"lacks a property that {f'run {run}' if run else 'an item'} needs")
            if isinstance(value, Decimal):  # the embedded engine's type for a sum
                columns[name] = int(value)
        return kind(Group(run, tuple(of_item.get(facet, "") for facet in facets)), **columns)
