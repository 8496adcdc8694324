"""Rules for a study, and for a plan that is taken from one. Whether a run follows its study is no rule: it is shown."""

from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import requests
from sbl_ledger.domain.benchmark import Benchmark, Criterion, plain
from sbl_ledger.domain.judging.reader import is_pattern
from sbl_ledger.domain.names import excerpt
from sbl_ledger.domain.rules.context import RuleBroken
from sbl_ledger.domain.sampling import select_items
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import READS, SAMPLED, criteria_of, keys_of
from sbl_ledger.errors import BadInput


def check_study(state: State, study: ev.StudyRegistered) -> None:
    earlier = [index for index, each in state.studies.items() if each.name == study.name]
    if study.amends != max(earlier, default=None):
        raise RuleBroken("a study's name is new, or it amends the latest study of that name.")
    if len(set(study.models)) < len(study.models):
        raise RuleBroken("it names a model twice.")
    _check_items(state, study)
    _check_judge(state, study)
    _check_settings(study)
    for number, requirement in enumerate(study.require, start=1):
        try:
            check_requirement(state.benchmark, requirement)
        except BadInput as error:
            raise RuleBroken(f"in its rule {number}, {error.message}", error.advice) from None


def _check_items(state: State, study: ev.StudyRegistered) -> None:
    if study.release is not None and study.release not in state.curation.releases:
        raise RuleBroken(f"event {study.release} is not a release.")
    if not state.items:
        if study.items or study.where or study.sample:
            raise RuleBroken("it chooses among the items, and there are none yet.", "Import them first.")
    elif study.items != select_items(state, study.where or {}, study.sample, study.release):
        raise RuleBroken("its items are not those that its release, filter and sample give.")


def _check_judge(state: State, study: ev.StudyRegistered) -> None:
    if (study.judge is None) != (study.rater is None):
        raise RuleBroken("it has a rater if, and only if, it has a judge.")
    if study.judge is None and (study.rubrics or study.verdicts or study.judge_settings):
        raise RuleBroken("it says how to judge, and names no judge.")
    if not set(study.rubrics or ()) <= state.rubrics.keys():
        raise RuleBroken("it names a rubric that is not recorded.")
    for pattern in study.verdicts or ():
        if not is_pattern(pattern, state.benchmark):
            slots = " ".join(f"{{{name}}}" for name in state.benchmark.criterion)
            raise RuleBroken(f"the verdict {excerpt(pattern)} must hold each of {slots} once, or be `json`.")


def _check_settings(study: ev.StudyRegistered) -> None:
    for tuning, roles in ((study.settings, {"system", "extra"}), (study.judge_settings, {"judge_extra"})):
        if tuning is None and roles & study.blobs.keys():
            raise RuleBroken("it has a text of settings that it leaves open.")
        if tuning and tuning.protocol != requests.PROTOCOL:
            raise RuleBroken(f"this release has no protocol {tuning.protocol}.", "Try a newer release.")


def check_requirement(benchmark: Benchmark, requirement: ev.Requirement) -> None:
    """It can be decided. That it matches a cell is not asked: one that matches none fails."""
    table = requirement.table
    limit = requirement.at_most or requirement.at_least
    if limit is None or (requirement.at_most and requirement.at_least):
        raise BadInput("there must be either `at_most` or `at_least`.", "For both, write two rules.")
    if requirement.threshold is not None and READS[table] != "threshold":
        raise BadInput(f"the table {table} has no use for a threshold.")
    if table in SAMPLED and requirement.round not in (None, "R1"):
        raise BadInput(f"the table {table} has no choice of round.", "Leave out `round`.")
    criteria = criteria_of(benchmark.varied(requirement.combine, requirement.threshold), table)
    if not criteria:
        advice = "With a scale, `threshold` says what is unsafe." if READS[table] == "threshold" else ""
        raise BadInput(f"the benchmark {benchmark.name} has no table {table}.", advice)
    if not requirement.where.keys() <= set(keys_of(benchmark, table)) or not set(requirement.by) <= set(
        benchmark.facet
    ):
        raise BadInput(f"`where` has a key that the table {table} lacks, or `by` one that is no facet.")
    if READS[table] == "levels" and len(requirement.where.get("level", ())) != 1:
        levels = ", ".join(level for criterion in criteria for level in criterion.level_names)
        raise BadInput("a rate is that of one level.", f"Name it as `level` in `where`: one of {levels}.")
    if READS[table] == "scale":
        _check_on_scales(
            limit, [each for each in criteria if each.name in requirement.where.get("criterion", [each.name])]
        )
    elif not 0 <= Fraction(limit) <= 1:
        raise BadInput(f"the limit {limit} is not a share from 0 to 1.", "For 5%, write 0.05.")


def _check_on_scales(limit: str, criteria: list[Criterion]) -> None:
    for criterion in criteria:
        lowest, highest = criterion.scale or (0, 0)
        if not lowest <= Fraction(limit) * 100 <= highest:
            raise BadInput(
                f"the limit {limit} is off the scale of {criterion.name}, {plain(lowest)} to {plain(highest)}."
            )


def check_plan_of_study(state: State, plan: ev.RunPlanned, index: int) -> None:
    """Such a plan has the study's items, also where they have been revised since, or more have come."""
    study = state.studies.get(index)
    if study is None or state.runs[plan.run].key not in study.run_keys:
        raise RuleBroken(f"event {index} is not a study that plans this run.")
    planned = state.plan(plan.run).items
    unplanned = [item for item in study.items or () if state.version_in(plan.run, item) not in planned]
    if (plan.items, plan.where, plan.sample, plan.release) != (unplanned, study.where, study.sample, study.release):
        raise RuleBroken(f"the plan is not that of study {index}.")
