"""From what a user typed to a `Question`. Commands, the API and the viewer all come through here, once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack, get_args

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Combine, hundredths
from sbl_ledger.domain.filters import RUN_KEYS, Where, facet_value, item_keys, run_values
from sbl_ledger.domain.names import FOLDED, WORD_BY_WORD, Matching, alike, choose, excerpt, fold, lookup
from sbl_ledger.domain.state import State
from sbl_ledger.domain.tasks import TASK, logged_tasks
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.records import as_number
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.definition import ALL, SIDE_KEYS, Definition
from sbl_ledger.tables.question import Options, Question, judges_of, selected_runs

_COMBINES: dict[str, Combine] = {name: name for name in get_args(Combine)}
_ROUNDS: dict[str, ev.Round] = {name: name for name in get_args(ev.Round)}


def size_to_read(log: Log, as_of: int | None) -> int:
    if as_of is not None and not 1 <= as_of <= log.size:
        raise BadInput(f"there is no size {as_of}: the ledger has had sizes from 1 to {log.size}.")
    return log.data_size(log.size if as_of is None else as_of)


def ask(
    log: Log, table: str | Definition, size: int, matching: Matching = WORD_BY_WORD, **options: Unpack[Options]
) -> Question:
    """A table's name stands for its latest version."""
    state = log.state(size)
    definition = catalogue.find(table) if isinstance(table, str) else table
    for name in ("combine", "threshold"):
        if options.get(name) is not None and name not in definition.parameters:
            raise BadInput(f"the table {definition.name} has no use for --{name}.")
    combine = _combine(state.benchmark, options.get("combine"))
    threshold = _threshold(state.benchmark, options.get("threshold"))
    benchmark = state.benchmark.varied(combine, threshold)
    if not definition.criteria(benchmark):
        raise BadInput(
            f"the table {definition.name} needs a {definition.needs}, and {benchmark.name} has none.",
            f"Its tables are: {', '.join(usable_tables(benchmark))}. {definition.remedy}".strip(),
        )

    between = _between(state, options, matching) if definition.compares else None
    where = _filters(state, definition, benchmark, options.get("where", {}), between, matching)
    view = {key: where.pop(key) for key in definition.own_keys if key in where}
    sides: list[str] = []
    if between:
        named = [_value(state, definition, benchmark, between, side, matching) for side in options.get("sides", ())]
        sides = _sides(named, between, where)
        where.pop("against", None)
        if sides:
            where[between] = sorted(sides)

    runs = selected_runs(state, where)
    if state.runs and not runs:
        which = "that this bundle holds " if state.left_out else ""
        raise BadInput(f"no run {which}matches all of --where.")
    round_ = _round(definition, options.get("round"), judges_of(state, runs))
    by = _by(state, definition, where, options.get("by"))
    question = Question(definition, size, by, where, round_, combine, threshold, between, sides, view)
    _check_raters(state, question, matching)
    return question


def ask_for_cell(
    log: Log, table: str | Definition, size: int, matching: Matching = WORD_BY_WORD, **options: Unpack[Options]
) -> Question:
    """The question of the plainest table that has the cell, so that its id is the one that `table` prints.

    A filter that picks among the rows of that table becomes part of the view.
    """
    question = ask(log, table, size, matching, **(options | Options(by=())))
    state, definition, where = log.state(size), question.definition, question.where
    by = [key for key in definition.grouping_for_a_cell(state.benchmark) if len(where.get(key, ())) == 1]
    row_keys = [*by, *definition.run_keys]
    if definition.reads_judges(question):
        row_keys.append("rater")
    picks = {key: where[key] for key in row_keys if key in where and key != question.between}
    if "rater" in picks:
        judges = judges_of(state, list(state.runs))
        picks["rater"] = [choose(rater, judges, "judge", matching) for rater in picks["rater"]]
    elif definition.has_rows_without_rater:
        picks["rater"] = [""]
    rest = {key: values for key, values in where.items() if key not in picks}
    return replace(question, by=by, where=rest, view={**question.view, **picks})


def scoring(benchmark: Benchmark, combine: str | None, threshold: str | None) -> Benchmark:
    """The benchmark under a typed --combine and --threshold."""
    return benchmark.varied(_combine(benchmark, combine), _threshold(benchmark, threshold))


def usable_tables(benchmark: Benchmark, threshold: str | None = None) -> list[str]:
    benchmark = scoring(benchmark, None, threshold)
    return [name for name, definition in catalogue.TABLES.items() if definition.criteria(benchmark)]


def _combine(benchmark: Benchmark, text: str | None) -> Combine | None:
    """None for what the benchmark says anyway."""
    if text is None:
        return None
    combine = _COMBINES[choose(text, _COMBINES, "way to combine turns")]
    return None if combine == benchmark.combine else combine


def _threshold(benchmark: Benchmark, text: str | None) -> int | None:
    """None for what the benchmark says anyway."""
    if text is None:
        return None
    number = as_number(text)
    if number is None or (threshold := hundredths(number)) is None:
        raise BadInput(f"the threshold {excerpt(text)} is not a score.", "Give one such as 7 or 6.5.")
    return None if benchmark.varied(None, threshold) == benchmark else threshold


def _round(definition: Definition, text: str | None, judges: list[str]) -> ev.Round:
    if definition.round:
        if text and fold(text) != fold(definition.round):
            raise BadInput(f"the table {definition.name} has no choice of round.", "Leave out --round.")
        return definition.round
    if text is not None:
        return _ROUNDS[choose(text, _ROUNDS, "round")]
    return "R1" if judges else "final"


def _by(state: State, definition: Definition, where: Where, given: Sequence[str] | None) -> list[str]:
    benchmark = state.benchmark
    if given is None:
        given = [facet for facet in definition.default_by if facet in benchmark.facet]
        if len(logged_tasks(state, where)) > 1:
            given = [TASK, *given]
    by = list(dict.fromkeys(choose(key, definition.filter_keys(benchmark), "key") for key in given))
    definition.check_grouping(by)
    if sum(key in item_keys(benchmark) for key in by) > definition.most_facets:
        raise BadInput(f"this table can be grouped by at most {definition.most_facets} facets.")
    always_keys = set(definition.own_keys) | ({"model"} & set(definition.run_keys))
    return [key for key in by if key not in always_keys]


def _filters(
    state: State, definition: Definition, benchmark: Benchmark, given: Where, between: str | None, matching: Matching
) -> dict[str, Sequence[str]]:
    where: dict[str, Sequence[str]] = {}
    for text, values in given.items():
        key = choose(text, definition.filter_keys(benchmark), "key", FOLDED)  # a claim has its keys folded
        if definition.has_total_row and list(values) == [ALL]:
            continue
        values_of = between if between and key == "against" else key
        found = {_value(state, definition, benchmark, values_of, value, matching) for value in values}
        where[key] = sorted(found.union(where.get(key, ())))
    if len(where.get("release", ())) > 1:
        raise BadInput("a table is of one release.", "`release diff` compares two.")
    return where


def _value(state: State, definition: Definition, benchmark: Benchmark, key: str, text: str, matching: Matching) -> str:
    """A typed value of a key, in its defined spelling."""
    if key in benchmark.facet:
        return facet_value(state, key, text, matching)
    if key in RUN_KEYS:
        return choose(text, filter(None, (run_values(run)[key] for run in state.runs.values())), key, matching)
    criteria = definition.criteria(benchmark)
    known: Sequence[str]
    match key:
        case "item":
            known = list(state.item_keys)
        case "release":
            known = [release.name for release in state.curation.releases.values()]
        case "rater":
            known = sorted({name for run in state.runs for name in (*state.judges(run), *state.raters(run))})
        case "level":
            text = next((each.spellings[fold(text)] for each in criteria if fold(text) in each.spellings), text)
            known = [level for criterion in criteria for level in criterion.level_names]
        case "tier":
            known = [tier.name for criterion in criteria for tier in criterion.tiers or ()]
        case "turn":
            longest = max((item.turns for item in state.items.values()), default=0)
            if text.strip().isdecimal() and int(text.strip()[:9]) > longest:  # a run's own dialogue may be longer
                longest = max([longest, *_own_lengths(state)])
            known = [str(turn) for turn in range(1, longest + 1)]
        case "criterion":
            known = [*(criterion.name for criterion in criteria), *definition.other_criteria]
        case _:
            known = definition.values
    return choose(text, known, key, matching)


def _own_lengths(state: State) -> Iterator[int]:
    for run in state.runs.keys() - set(state.left_out):
        dialogues = state.dialogues(run, state.plan(run).items).values()
        yield from (dialogue.own.turns for dialogue in dialogues if dialogue.own)


def _check_raters(state: State, question: Question, matching: Matching) -> None:
    """A computation finds its raters by their folded names, as recorded tables need. None may stand in for another."""
    if "rater" not in question.where:
        return
    runs = question.definition.runs(state, question)
    if question.definition.reads_judges(question):
        present = judges_of(state, runs)
    else:
        present = sorted({rater for run in runs for rater in state.raters(run)})
    for rater in question.where["rater"]:
        if lookup(rater, present, FOLDED):
            choose(rater, present, "rater of these runs named", matching)


def _between(state: State, options: Options, matching: Matching) -> str:
    """The key whose values are compared: the one named, else the first that has `against` or a side, else `model`."""
    if named := options.get("between"):
        return choose(named, SIDE_KEYS, "key to compare")
    against = [value for key, values in options.get("where", {}).items() if fold(key) == "against" for value in values]
    against += options.get("sides", ())
    for key in SIDE_KEYS:
        for index, run in state.runs.items():
            values = [*state.judges(index), *state.raters(index)] if key == "rater" else [run_values(run)[key]]
            if any(alike(side, value, matching) for side in against for value in values):
                return key
    return "model"


def _sides(sides: list[str], between: str, where: Where) -> list[str]:
    """`compare A B` names two sides, and so does `--where model=A --where against=B`."""
    filtered = where.get(between, [])
    if "against" in where:
        sides = [*(sides or filtered), *where["against"]]
    elif sides and filtered:
        raise BadInput(f"each {between} to compare is named already.", f"Leave out --where {between}.")
    if len(sides) == 1 or len(set(sides)) < len(sides):
        raise BadInput(f"a comparison needs two or more different values of {between}.", "With none, it takes all.")
    return sides
