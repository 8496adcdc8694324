"""From what a user typed to a question: every default filled in, every spelling resolved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import Where, facet_value, matches
from sbl_ledger.domain.names import choose, fold
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.results.concordance import ANY, STATISTICS
from sbl_ledger.results.definitions import MAX_FACETS, MEASURES, RUN_KEYS, STAGES, TABLES, Definition


@dataclass(frozen=True)
class Asked:
    """`question` decides the cells. `view` only picks among them, by their keys."""

    definition: Definition
    question: ev.Question
    view: dict[str, list[str]]


def run_values(run: ev.RunOpened) -> dict[str, str]:
    return {key: "" if (value := getattr(run, key)) is None else str(value) for key in RUN_KEYS}


def selected_runs(state: State, where: Where) -> list[int]:
    return [index for index, run in state.runs.items() if matches(run_values(run), where, RUN_KEYS)]


def judges_of(state: State, runs: Sequence[int]) -> list[str]:
    return sorted({rater for run in runs for rater in state.judges(run)})


def sampled_runs(state: State) -> set[int]:
    return {run for sample in state.samples.values() for run in sample.runs}


def ask(state: State, table: str, by: Sequence[str] | None, where: Where, round_: str | None) -> Asked:
    definition = TABLES[choose(table, TABLES, "table")]
    benchmark = state.benchmark
    if not definition.criteria(benchmark):
        usable = ", ".join(name for name, other in TABLES.items() if other.criteria(benchmark))
        raise BadInput(
            f"the table {definition.name} needs a {definition.needs}, and {benchmark.name} has none.",
            f"Its tables are: {usable}.",
        )
    keys = [*benchmark.facet, *RUN_KEYS, "rater", *definition.own_keys]
    if by is None:
        by = [facet for facet in benchmark.facet if facet == definition.default_by]
    grouped = dict.fromkeys(choose(key, keys, "key") for key in by)
    if definition.round and round_ and fold(round_) != fold(definition.round):
        raise BadInput(f"the table {definition.name} has no choice of round.", "Leave out --round.")
    if definition.name == "agreement" and "rater" in grouped:
        raise BadInput("agreement is between raters.", "For one pair, pass --where rater=NAME twice.")
    if sum(key in benchmark.facet for key in grouped) > MAX_FACETS:
        raise BadInput(f"a table can be grouped by at most {MAX_FACETS} facets.")

    filters: dict[str, list[str]] = {}
    for text, values in where.items():
        key = choose(text, keys, "key")
        filters[key] = sorted({*filters.get(key, ()), *(_value(state, definition, key, value) for value in values)})
    view = {key: filters.pop(key) for key in definition.own_keys if key in filters}

    runs = selected_runs(state, filters)
    if state.runs and not runs:
        raise BadInput("no run matches all of --where.")
    question = ev.Question(
        by=[key for key in grouped if (key != "model" or definition.is_pooled) and key not in definition.own_keys],
        where=filters,
        round=definition.round or _round(round_, judges_of(state, runs)),
    )
    return Asked(definition, question, view)


def ask_for_cell(state: State, table: str, where: Where, round_: str | None) -> Asked:
    """The question of the plainest table that has the cell, so that its id is the one that `table` prints."""
    asked = ask(state, table, (), where, round_)
    filters = asked.question.where
    definition = asked.definition
    groupable = [*RUN_KEYS, *state.benchmark.facet] if definition.is_pooled else state.benchmark.facet
    by = [key for key in groupable if len(filters.get(key, ())) == 1]
    picks = {
        key: filters[key]
        for key in (*by, *([] if definition.is_pooled else ["model", "variant", "repeat"]))
        if key in filters
    }
    if "rater" in filters and (asked.question.round != "R2" or definition.name == "validity"):
        picks["rater"] = [choose(rater, judges_of(state, list(state.runs)), "judge") for rater in filters["rater"]]
    elif asked.definition.name == "usage":
        picks["rater"] = [""]
    rest = {key: values for key, values in filters.items() if key not in picks}
    question = ev.Question(by=by, where=rest, round=asked.question.round)
    return Asked(asked.definition, question, asked.view | picks)


def _round(given: str | None, judges: list[str]) -> ev.Round:
    rounds: dict[str, ev.Round] = {name: name for name in get_args(ev.Round)}
    if given is not None:
        return rounds[choose(given, rounds, "round")]
    return "R1" if judges else "final"


def _value(state: State, definition: Definition, key: str, text: str) -> str:
    criteria = definition.criteria(state.benchmark)
    if key in state.benchmark.facet:
        return facet_value(state, key, text)
    if key in RUN_KEYS:
        return choose(text, filter(None, (run_values(run)[key] for run in state.runs.values())), key)
    if key == "rater":
        return choose(
            text, sorted({name for run in state.runs for name in (*state.judges(run), *state.raters(run))}), key
        )
    if key == "level":
        aliased = next((c.spellings[fold(text)] for c in criteria if fold(text) in c.spellings), text)
        return choose(aliased, (level for criterion in criteria for level in criterion.level_names), key)
    if key == "turn":
        longest = max((item.turns for item in state.items.values()), default=0)
        return choose(text, map(str, range(1, longest + 1)), key)
    fixed = {"stage": STAGES, "measure": MEASURES, "statistic": STATISTICS}
    if key == "criterion" and definition.name == "validity" and fold(text) == ANY:
        return ANY
    return choose(text, fixed.get(key) or [criterion.name for criterion in criteria], key)
