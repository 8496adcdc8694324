"""From what a ledger lacks to the commands that would supply it."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TypedDict

from sbl_ledger.browse.gaps import Gaps
from sbl_ledger.domain import events as ev
from sbl_ledger.domain import parsers
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.curation import Status
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.state import State
from sbl_ledger.domain.tasks import partial_runs
from sbl_ledger.ledger.log import Log


class Advice(TypedDict):
    reason: str
    command: str | None
    """Without the program's name. Words in capitals are the user's to fill in."""


_FOR_ITEMS: dict[Status, Advice] = {
    "submitted": Advice(reason="to review", command="item list --status submitted"),
    "rejected": Advice(reason="to revise", command="item list --status rejected"),
    "approved": Advice(reason="to audit", command="audit open"),
    "in audit": Advice(reason="in an open audit", command="audit list"),
}
_DEFAULTS = {"variant": ev.DEFAULT_VARIANT, "api": "openai", "temperature": "0"}


def what_is_missing(log: Log, state: State, items: Counter[Status], gaps: Mapping[int, Gaps]) -> Iterator[Advice]:
    """In the order of the work: the items, then each run, then what people have to label or settle."""
    for status, advice in _FOR_ITEMS.items():
        if items[status]:
            yield Advice(reason=f"{counted(items[status], 'item')} {advice['reason']}", command=advice["command"])
    for run, its_gaps in gaps.items():
        yield from _for_run(log, state, run, its_gaps)
    for caution in partial_runs(state, gaps):
        yield Advice(reason=caution, command=None)
    yield from _for_people(state, list(gaps.values()))


def next_steps(log: Log, state: State, missing: list[Advice], can_write: bool) -> Iterator[Advice]:
    """The first gap that a command can fill, and then what usually comes at this point of an evaluation."""
    doable = [advice for advice in missing if advice["command"]]
    if can_write and doable:
        yield doable[0]
    if not can_write:
        yield Advice(reason="check it against its owner's public key", command="verify --key KEY")
    elif not state.items and state.benchmark.sheet:
        yield Advice(reason="record an evaluation", command="import sheet FILE --model MODEL")
    elif not state.items:
        yield Advice(reason="record the items", command="import items FILE")
    elif not state.runs:
        yield Advice(reason="ask a model", command="run --model MODEL --base-url URL")
        yield Advice(reason="or record the answers that you have", command="import answers FILE")
    if state.runs:
        yield Advice(reason="see the results", command=f"table {_main_table(state.benchmark)}")
        if can_write and not _is_exported(log):
            yield Advice(reason="hand the evidence to an auditor", command="export -o evidence.zip")


def _main_table(benchmark: Benchmark) -> str:
    """With one unsafe level and one safe, `rates` would only repeat `asr`, without the attacks that gave up."""
    criteria = benchmark.criteria
    if any(criterion.scale for criterion in criteria):
        return "scores"
    return "asr" if benchmark.is_guarded and [len(criterion.level_names) for criterion in criteria] == [2] else "rates"


def _is_exported(log: Log) -> bool:
    """Whether a bundle was made after the last event that can change a number."""
    exports = log.about(ev.BundleExported.SUBJECT)
    return bool(exports) and exports[-1].index >= log.data_size(log.size) - 1


def _for_run(log: Log, state: State, run: int, gaps: Gaps) -> Iterator[Advice]:
    title = state.runs[run].title
    calls = gaps.calls
    for plan, number in calls.by_plan.items():
        reason = f"{title}: {counted(number, 'turn')} without a response"
        yield Advice(reason=reason, command=_command_for_answers(log, state, run, plan))
    for rater, number in calls.by_judge.items():
        reason = f"{title}: {counted(number, 'response')} without a label from {rater}"
        yield Advice(reason=reason, command=_command_for_judgments(log, state, run, rater))
    if gaps.unlabelled and not state.judges(run):
        reason = f"{title}: {counted(gaps.unlabelled, 'response')} without a label"
        if state.benchmark.verdicts:
            yield Advice(reason=reason, command=f"judge{_run_flags(state, run)} --judge JUDGE --base-url URL")
        else:
            yield Advice(reason=reason, command="import labels FILE")
    if calls.blocked:
        reason = f"{title}: {counted(calls.blocked, 'call')} stopped by a content filter, and not asked again"
        yield Advice(reason=reason, command=None)


def _for_people(state: State, gaps: list[Gaps]) -> Iterator[Advice]:
    dialogues_by_sample = Counter(row["event"] for of_run in gaps for row in of_run.too_few_raters.rows)
    for sample, number in dialogues_by_sample.items():
        name = state.samples[sample].name
        reason = f"sample {name}: {counted(number, 'dialogue')} with too few raters"
        yield Advice(reason=reason, command=f"sample sheets {shlex.quote(name)} --rater NAME --format html")
    disagreements = sum(len(of_run.disagreements.rows) for of_run in gaps)
    if disagreements:
        yield Advice(reason=f"{counted(disagreements, 'disagreement')} to settle", command="adjudicate")


def _command_for_answers(log: Log, state: State, run: int, plan: int) -> str:
    settings = state.plan(run).current(None)
    if settings is None:  # the model was never asked live
        return f"import answers FILE{_run_flags(state, run)}"
    planned = log.event(plan).body
    assert isinstance(planned, ev.RunPlanned)
    return f"run{_run_flags(state, run)}{_plan_flags(state, planned)}{_settings_flags(log, state, run, settings)}"


def _command_for_judgments(log: Log, state: State, run: int, rater: str) -> str | None:
    """None for a judge whose scores came with a log of Inspect or of a harness."""
    judge = state.judges(run)[rater]
    settings = state.plan(run).current(rater)
    verdicts = "".join(_flags({"verdict": pattern}) for pattern in judge.verdicts or [])
    if settings is not None:
        judge_flags = _flags({"judge": judge.model, "rater": None if rater == judge.model else rater}) + verdicts
        return f"judge{_run_flags(state, run)}{judge_flags}{_settings_flags(log, state, run, settings)}"
    if parsers.TODAYS[judge.parser] == parsers.VERDICTS:
        return f"import judgments FILE{_run_flags(state, run)}{_flags({'rater': rater})}{verdicts}"
    return None


def _run_flags(state: State, run: int) -> str:
    opened = state.runs[run]
    return _flags({"model": opened.model, "variant": opened.variant, "repeat": opened.repeat})


def _plan_flags(state: State, plan: ev.RunPlanned) -> str:
    flags = ""
    for facet, values in (plan.where or {}).items():
        for value in values:
            flags += _flags({"where": f"{facet}={value}"})
    if sample := plan.sample:
        flags += _flags({"sample": sample.size, "seed": sample.seed, "strata": ",".join(sample.strata)})
    if plan.release is not None:
        flags += _flags({"release": state.curation.releases[plan.release].name})
    return flags


def _settings_flags(log: Log, state: State, run: int, index: int) -> str:
    """The recorded URL is not offered: whoever wrote it would get the user's API key."""
    settings = state.plan(run).settings[index]
    flags: dict[str, object] = {
        "api": settings.api,
        "temperature": settings.temperature or "none",
        "max-tokens": settings.max_tokens,
        "max-completion-tokens": settings.max_completion_tokens,
    }
    for role, blob in settings.blobs.items():  # `system` and `extra`, like their flags
        flags[role] = log.shown(blob)
    if settings.rubrics:
        flags["rubric"] = _rubric_choice(state, settings.rubrics)
    return _flags(flags) + " --base-url URL"


def _rubric_choice(state: State, chosen: list[int]) -> str:
    """The name of a rubric that was picked out of its collection, or else that of the collection."""
    first = state.rubrics[chosen[0]]
    collection = [rubric for rubric in state.rubrics.values() if rubric.collection == first.collection]
    return first.name if len(chosen) == 1 and len(collection) > 1 else first.collection


def _flags(values: Mapping[str, object]) -> str:
    """Each after a space. One that has no value, or its default, is left out."""
    given = {flag: value for flag, value in values.items() if value is not None and value != _DEFAULTS.get(flag)}
    return "".join(f" --{flag} {shlex.quote(str(value))}" for flag, value in given.items())
