"""Where the runs are not as their study planned them, and what was done beside them.

This finds it in the events. cypher/disclosures/off_study.cypher finds the same in the graph, and explains it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, assert_never, get_args

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.served import is_same_model
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import Study, all_studies, fixed_settings, recorded_settings, setting_in_words
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables.recount.turns import Turn, read_turns

Kind = Literal[
    "early",
    "amended",
    "unseen",
    "fewer-items",
    "other-items",
    "settings",
    "judge",
    "sample",
    "other-run",
    "other-judge",
]
TOO_LATE: tuple[Kind, ...] = ("early", "amended")
BESIDE: tuple[Kind, ...] = ("other-run", "other-judge")
"""No rule reads these, so they do not fail the study. Tables show them, so the reader is told."""

Dialogues = Mapping[int, list[Turn]]
"""The turns of a run's dialogues, by their items."""


class Finding(NamedTuple):
    kind: Kind
    run: int
    rater: str | None
    event: int


@dataclass(frozen=True)
class Departure:
    kind: Kind
    run: int
    rater: str | None
    """Set where it bears only on that judge's labels."""
    events: list[int]
    text: str

    def disclosed(self, study: Study) -> Disclosure:
        events = [*self.events, *study.versions]
        return Disclosure("off-study", self.text, events, self.run, self.rater, evidence=study.check_arguments)


def runs_ever_planned(state: State, study: Study) -> list[int]:
    """Also by a version that has been amended since: an amendment cannot disown a run."""
    keys = {key for version in study.versions.values() for key in version.run_keys}
    return [index for index, run in state.runs.items() if run.key in keys]


def dialogues_of(log: Log, size: int, run: int, left_out: Collection[int] = ()) -> Dialogues:
    state = log.state(size)
    return {} if run in left_out else read_turns(log, state, run, state.plan(run).items, size)


def in_ledger(log: Log, study: Study) -> list[Departure]:
    state = log.state()
    findings = list(beside(state, study))
    for run in runs_ever_planned(state, study):
        findings += in_run(state, study, run, dialogues_of(log, log.size, run, state.left_out))
    return described(state, study, findings, state.left_out)


def in_run(state: State, study: Study, run: int, dialogues: Dialogues) -> Iterator[Finding]:
    """For one of `runs_ever_planned`."""
    turns = [turn for dialogue in dialogues.values() for turn in dialogue]
    answers = [index for turn in turns for index, each in turn.responses.items() if each.outcome == "answered"]
    if run < study.first:
        yield Finding("early", run, None, run)
    elif answers and min(answers) < study.index:
        yield Finding("amended", run, None, min(answers))
    if state.runs[run].key not in study.plan.run_keys:
        return

    items = set(study.items(state))
    for item in items - state.plan(run).items:
        yield Finding("fewer-items", run, None, item)
    for item in dialogues.keys() - items:
        if any(turn.is_answered for turn in dialogues[item]):
            yield Finding("other-items", run, None, item)

    for index in _settings_with_results(turns):
        settings = state.plan(run).settings[index]
        if settings.rater in (None, study.plan.rater) and _other_settings(study.plan, settings):
            yield Finding("settings", run, settings.rater, index)
    judge = state.judges(run).get(study.plan.rater or "")
    if judge and _other_judge(state, study.plan, judge):
        yield Finding("judge", run, judge.rater, run)


def names_of_its_models(state: State, study: Study) -> list[str]:
    """As runs have them. A dated version is the same model as its alias."""
    planned = {model for version in study.versions.values() for model in version.models}
    run = {run.model for run in state.runs.values()}
    return sorted(planned | {name for name in run if any(is_same_model(name, model) for model in planned)})


def beside(state: State, study: Study) -> Iterator[Finding]:
    """Runs of its models, and judges of its runs, that no study plans."""
    plans = [each.plan for each in all_studies(state)]
    planned = {(key, plan.rater) for plan in plans for key in plan.run_keys}
    planned_runs = {key for key, _ in planned}
    models = names_of_its_models(state, study)
    for index, run in state.runs.items():
        if run.model in models and run.key not in planned_runs:
            yield Finding("other-run", index, None, index)
    if study.plan.rater:
        for index in study.runs(state):
            for rater in state.judges(index):
                if (state.runs[index].key, rater) not in planned:
                    yield Finding("other-judge", index, rater, index)


def is_heading_off(state: State, study: Study, run: int, rater: str | None) -> bool:
    """Whether the plan and the settings of a run or, with `rater`, that judge will depart once they give results."""
    if any((each.run, each.rater) == (run, rater) for each in beside(state, study)):
        return True
    if state.runs[run].key not in study.plan.run_keys or rater not in (None, study.plan.rater):
        return False
    plan = state.plan(run)
    if (index := plan.current(rater)) is not None and _other_settings(study.plan, plan.settings[index]):
        return True
    if rater is None:
        # An import plans one language or one dialogue at a time, so only a live run's plan is known to be whole.
        items = set(study.items(state))
        return not plan.items <= items or (index is not None and plan.items != items)
    return bool(_other_judge(state, study.plan, state.judges(run)[rater]))


def _settings_with_results(turns: Iterable[Turn]) -> set[int]:
    """Others may have been mended since: they gave no answer and no verdict."""
    found = set()
    for turn in turns:
        replies: list[ev.ResponseRecorded | ev.JudgmentRecorded] = [*turn.responses.values(), *turn.judgments.values()]
        for reply in replies:
            if reply.call and reply.outcome in ("answered", "read"):
                found.add(turn.requests[reply.call.request].settings)
    return found


def _other_settings(study: ev.StudyRegistered, settings: ev.RunConfigured) -> list[str]:
    found = []
    used = recorded_settings(settings)
    for name, fixed in (fixed_settings(study, of_judge=settings.rater is not None) or {}).items():
        if used[name] != fixed:
            found.append(f"{name} {setting_in_words(name, used[name])}, not {setting_in_words(name, fixed)}")
    if settings.rater and study.rubrics not in (None, settings.rubrics):
        found.append("other rubrics")
    return found


def _other_judge(state: State, study: ev.StudyRegistered, judge: ev.JudgeAssigned) -> list[str]:
    found = []
    if judge.model != study.judge:
        found.append(f"is the model {judge.model}, not {study.judge}")
    if study.verdicts not in (None, judge.verdicts or state.benchmark.verdicts):
        found.append("is read by other verdict patterns")
    return found


def described(state: State, study: Study, findings: Iterable[Finding], left_out: Collection[int]) -> list[Departure]:
    """The worst first. Of a run that is `left_out`, only that can be told which its plan and its judges show."""
    events: dict[tuple[Kind, int, str | None], set[int]] = defaultdict(set)
    for kind, run, rater, event in findings:
        if run not in left_out or kind not in ("amended", "other-items", "settings"):
            events[kind, run, rater].add(event)
    for run in runs_ever_planned(state, study):
        if run in left_out:
            events["unseen", run, None].add(run)
    for run in study.runs(state) if study.plan.people else ():
        first = min((at for at, drawn in state.samples.items() if run in drawn.runs), default=None)
        if first is not None and not study.calls_for(state, state.samples[first]):
            events["sample", run, None].add(first)
    departures = []
    for kind, run, rater in sorted(events, key=lambda key: (get_args(Kind).index(key[0]), key[1], key[2] or "")):
        at_issue = sorted(events[kind, run, rater])
        departures.append(Departure(kind, run, rater, at_issue, _in_words(state, study, kind, run, rater, at_issue)))
    return departures


def _in_words(state: State, study: Study, kind: Kind, run: int, rater: str | None, events: Sequence[int]) -> str:
    title, its_study = state.runs[run].title, f"the study {study.name}"
    match kind:
        case "early":
            return f"The run of {title} began before {its_study} was registered."
        case "amended":
            late = [change for at, changes in study.amendments(state).items() if at > events[0] for change in changes]
            return f"After {title} had answered, {its_study} was amended: {'; '.join(late)}."
        case "unseen":
            return f"The run of {title} is left out of this bundle, so it cannot be held to {its_study}."
        case "fewer-items":
            items = counted(len(study.items(state)), "item")
            return f"The run of {title} has not planned {len(events):,} of the {items} of {its_study}."
        case "other-items":
            items = counted(len(events), "item")
            return f"{title} answered {items} that {its_study} does not have, or has in another version."
        case "settings":
            settings = state.plan(run).settings
            others = dict.fromkeys(each for index in events for each in _other_settings(study.plan, settings[index]))
            who = f"The judge {rater} of {title}" if rater else title
            return f"{who} was not asked as {its_study} says: {'; '.join(others)}."
        case "judge":
            how = " and ".join(_other_judge(state, study.plan, state.judges(run)[rater or ""]))
            return f"The judge {rater} of {title} is not that of {its_study}: it {how}."
        case "sample":
            name = state.samples[events[0]].name
            return f"The first sample that was drawn from {title}, {name}, is not that of {its_study}."
        case "other-run":
            return f"No study plans the run of {title}, though {its_study} is of that model."
        case "other-judge":
            return f"{rater} judged {title} too. The rules of {its_study} read only {study.plan.rater}."
        case _:
            assert_never(kind)
