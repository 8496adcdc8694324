"""Answering a question with the shipped Cypher."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from fractions import Fraction
from hashlib import sha256

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import choose
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine, GraphFault
from sbl_ledger.graph.schema import tag_id
from sbl_ledger.results.cells import Group, figures
from sbl_ledger.results.definitions import MAX_FACETS, Definition
from sbl_ledger.results.questions import judges_of, run_values, selected_runs

_RUNS_AT_ONCE = 4
"""A query's memory grows with the runs that it covers."""

Groups = dict[tuple[int, tuple[str, ...]], Group]


def names_raters(question: ev.Question) -> bool:
    return "rater" in question.by or "rater" in question.where


def queries(definition: Definition, question: ev.Question) -> dict[str, str]:
    is_one_rater = question.round == "R1" or (question.round == "R2" and names_raters(question))
    labels = "one_rater" if is_one_rater else "consensus"
    return {name: cypher.load(f"tables/{name}", labels=labels) for name in definition.queries}


def compute(
    engine: Engine, state: State, definition: Definition, question: ev.Question, size: int
) -> ev.MetricComputed:
    """The table as of `size`. `state` must be as of that size too, and the graph at least that far."""
    return _Computation(engine, state, definition, question, size).metric()


class _Computation:
    def __init__(self, engine: Engine, state: State, definition: Definition, question: ev.Question, size: int) -> None:
        self._engine = engine
        self._state = state
        self._definition = definition
        self._question = question
        self._size = size
        self._queries = queries(definition, question)
        self._runs = selected_runs(state, question.where)
        self._facets = [key for key in question.by if key in state.benchmark.facet]

    def metric(self) -> ev.MetricComputed:
        raters = self._raters()
        keys = self._keys(raters)
        unrated = {name: self._groups(text, None) for name, text in self._queries.items() if "$rater" not in text}
        ordered = []
        for rater in raters:
            results = {name: self._groups(text, rater) for name, text in self._queries.items() if name not in unrated}
            results |= unrated
            for run, facets in results["planned"]:
                values = run_values(self._state.runs[run]) | dict(zip(self._facets, facets, strict=True))
                values["rater"] = rater or ""
                order = [self._order(key, values[key]) for key in keys]
                groups = {name: result[run, facets] for name, result in results.items()}
                ordered.append((order, list(self._cells([values[key] for key in keys], run, rater, groups))))
        ordered.sort(key=lambda entry: entry[0])
        return ev.MetricComputed(
            table=self._definition.name,
            version=self._definition.version,
            query_sha256=sha256(re.sub(r"\s+", " ", ";".join(self._queries.values())).encode()).hexdigest(),
            question=self._question,
            size=self._size,
            runs=self._runs,
            keys=[*keys, *self._definition.own_keys],
            cells=[cell for _, cells in ordered for cell in cells],
        )

    def _raters(self) -> Sequence[str | None]:
        """Whose labels each get cells. None stands for nobody in particular: a consensus, no judge at all or, in
        `usage`, the model itself.
        """
        question = self._question
        if question.round != "R2":
            present = judges_of(self._state, self._runs)
            if names_raters(question) and self._runs and not present:
                raise BadInput("these runs have no judge.", "For people's labels, rater by rater, add --round R2.")
        elif names_raters(question):
            present = sorted({rater for run in self._runs for rater in self._state.raters(run)})
        else:
            present = []
        if wanted := question.where.get("rater"):
            what = "R2 rater" if question.round == "R2" else "judge"
            present = sorted({choose(rater, present, what) for rater in wanted})
        elif self._definition.name == "usage":
            return [None, *present]
        return present or [None]

    def _keys(self, raters: Sequence[str | None]) -> list[str]:
        """Variants, repeats and raters are never pooled: where there are several, that is a key."""
        runs = [self._state.runs[run] for run in self._runs]
        present: dict[str, Sized] = {
            "variant": {run.variant for run in runs},
            "repeat": {run.repeat for run in runs},
            "rater": raters,
        }
        by = self._question.by
        return ["model", *(key for key, values in present.items() if len(values) > 1 and key not in by), *by]

    def _order(self, key: str, value: str) -> tuple[int, str]:
        """Defined values in their defined order, repeats by number, and the rest by code point."""
        if key == "repeat":
            return int(value), ""
        if key == "variant":
            return value != ev.DEFAULT_VARIANT, value
        defined = self._state.defined_values(key) if key in self._facets else []
        return defined.index(value) if value in defined else len(defined), value

    def _groups(self, query: str, rater: str | None) -> Groups:
        benchmark, question = self._state.benchmark, self._question
        filters = {facet: values for facet, values in question.where.items() if facet in benchmark.facet}
        slots = self._facets + [""] * (MAX_FACETS - len(self._facets))
        parameters = {
            "size": self._size,
            "round": question.round,
            "rater": rater or "",
            "combine": benchmark.combine,
            "criteria": len(benchmark.criteria),
            "guarded": sum(criterion.threshold is not None for criterion in benchmark.criteria),
            "tags": [tag_id(facet, value) for facet, values in filters.items() for value in values] or [""],
            "filters": len(filters),
            **{f"by{number}": facet for number, facet in enumerate(slots, start=1)},
        }
        groups: Groups = defaultdict(Group)
        for start in range(0, len(self._runs), _RUNS_AT_ONCE):
            result = self._engine.run(query, {**parameters, "runs": self._runs[start : start + _RUNS_AT_ONCE]})
            for run, *facets, criterion, part, divisor, n, total, squares in result.rows:
                if None in (part, divisor, total) or divisor < 1:
                    raise GraphFault(f"{self._engine.name}: the graph lacks a property that run {run} needs.")
                key = run, tuple(value or "" for value in facets[: len(self._facets)])
                groups[key][criterion, part].add(int(divisor), n, int(total), int(squares))
        return groups

    def _cells(self, key: list[str], run: int, rater: str | None, groups: dict[str, Group]) -> Iterator[ev.Cell]:
        for figure in figures(self._definition, self._state.benchmark, groups, rater):
            if figure.missing < 0:
                raise GraphFault(f"{self._engine.name}: the graph has more dialogues than run {run} planned.")
            yield ev.Cell(
                key=[*key, *figure.own_key],
                run=run,
                rater=rater,
                value=_ratio(figure.value),
                variance=_ratio(figure.variance),
                n=figure.n,
                missing=figure.missing,
            )


def _ratio(number: Fraction | None) -> str | None:
    return None if number is None else str(number)
