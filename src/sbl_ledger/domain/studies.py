"""A study with its amendments, and the words for what it says."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Criterion, plain
from sbl_ledger.domain.filters import item_keys
from sbl_ledger.domain.names import choose, counted
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput

Settings = dict[str, str | int | None]
"""How a model or a judge is asked, by the names of the flags. A text is given by its digest."""

_OPEN = "open"
_SHOWN_DIGITS = 12


@dataclass(frozen=True)
class Study:
    versions: Mapping[int, ev.StudyRegistered]
    """By their events, oldest first."""

    @property
    def first(self) -> int:
        return min(self.versions)

    @property
    def index(self) -> int:
        """That of the latest version, which is the one that counts."""
        return max(self.versions)

    @property
    def plan(self) -> ev.StudyRegistered:
        return self.versions[self.index]

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def check_arguments(self) -> list[str]:
        """Of the command that checks it."""
        return ["study", "check", "--", self.name] if self.name.startswith("-") else ["study", "check", self.name]

    def runs(self, state: State) -> list[int]:
        """Those that it plans, as far as they exist."""
        return [run for key in self.plan.run_keys if (run := state.find_run(key)) is not None]

    def calls_for(self, state: State, drawn: ev.SampleDrawn) -> bool:
        """Whether this is its sample for people: by today's draw, and from all of its runs and no others."""
        keys = {state.runs[run].key for run in drawn.runs}
        return (drawn.sample, drawn.where, drawn.version, keys) == (self.plan.people, {}, 2, set(self.plan.run_keys))

    def items(self, state: State) -> list[int]:
        """A study that came before any item is over the first version of every item."""
        return self.plan.items or [index for index, item in state.items.items() if item.revises is None]

    def amendments(self, state: State) -> dict[int, list[str]]:
        """What each amendment changed."""
        pairs = pairwise(self.versions.items())
        return {index: changes(state, old, new) for (_, old), (index, new) in pairs}


def all_studies(state: State) -> list[Study]:
    by_name: dict[str, dict[int, ev.StudyRegistered]] = {}
    for index, version in state.studies.items():
        by_name.setdefault(version.name, {})[index] = version
    return [Study(versions) for versions in by_name.values()]


def chosen_studies(state: State, name: str | None) -> list[Study]:
    """Without a name, all. There must be one."""
    studies = {study.name: study for study in all_studies(state)}
    if not studies:
        raise BadInput("no study is registered.", "`sbl-ledger study register FILE` records one.")
    return list(studies.values()) if name is None else [studies[choose(name, studies, "study")]]


def find_study(state: State, name: str) -> Study:
    return chosen_studies(state, name)[0]


READS: dict[ev.BoundedTable, Literal["threshold", "scale", "levels"]] = {
    "asr": "threshold",
    "scores": "scale",
    "rates": "levels",
    "corrected": "threshold",
}
"""What each table that a rule may name reads of a criterion. This is part of the format, which the catalogue is not."""
SAMPLED: tuple[ev.BoundedTable, ...] = ("corrected",)
"""These set people's labels on a sample beside the judge's, and so have no choice of round."""


def criteria_of(benchmark: Benchmark, table: ev.BoundedTable) -> list[Criterion]:
    """Those that a table reads."""
    if READS[table] == "threshold":
        return [criterion for criterion in benchmark.criteria if criterion.threshold is not None]
    return [criterion for criterion in benchmark.criteria if bool(criterion.scale) == (READS[table] == "scale")]


def keys_of(benchmark: Benchmark, table: ev.BoundedTable) -> list[str]:
    """What a rule's `where` may name."""
    own = {"threshold": [], "scale": ["criterion"], "levels": ["criterion", "level"]}[READS[table]]
    return [*item_keys(benchmark), "model", "variant", "repeat", "rater", *own]


def settings_of(tuning: ev.Tuning, system: str | None, extra: str | None) -> Settings:
    members = {name: getattr(tuning, name) for name in ev.Tuning.model_fields if name != "protocol"}
    return {**members, "system": system, "extra": extra}


def recorded_settings(configured: ev.RunConfigured) -> Settings:
    return settings_of(configured, configured.blobs.get("system"), configured.blobs.get("extra"))


def fixed_settings(study: ev.StudyRegistered, of_judge: bool) -> Settings | None:
    """None where the study leaves them open."""
    if of_judge and study.judge_settings:
        return settings_of(study.judge_settings, None, study.blobs.get("judge_extra"))
    if not of_judge and study.settings:
        return settings_of(study.settings, study.blobs.get("system"), study.blobs.get("extra"))
    return None


def left_open(study: ev.StudyRegistered) -> list[str]:
    """What the owner could still choose after the registration."""
    parts: dict[str, object] = {"the items": study.items, "the model's settings": study.settings}
    if study.judge:
        parts |= {
            "the rubric": study.rubrics,
            "the verdict pattern": study.verdicts,
            "the judge's settings": study.judge_settings,
        }
    elif any(requirement.round != "R2" for requirement in study.require):
        parts["the judge"] = None
    if any(rule.table in SAMPLED or rule.round in ("R2", "final") for rule in study.require):
        parts["the sample that people label"] = study.people
    return [words for words, fixed in parts.items() if fixed is None]


def rule_in_words(rule: ev.Requirement) -> str:
    """Such as "asr at most 0.05, where model=a"."""
    limit = f"at most {rule.at_most}" if rule.at_most else f"at least {rule.at_least}"
    parts = [f"{rule.table} {limit}"]
    if rule.confident:
        parts.append("with its whole interval")
    if rule.where:
        parts.append(f"where {_filters(rule.where)}")
    if rule.by:
        parts.append(f"for each {' and '.join(rule.by)}")
    threshold = None if rule.threshold is None else plain(rule.threshold)
    for name, value in {"round": rule.round, "combine": rule.combine, "threshold": threshold}.items():
        if value is not None:
            parts.append(f"{name} {value}" + (" in place of the benchmark's" if name != "round" else ""))
    return ", ".join(parts)


def sample_in_words(sample: ev.Sample) -> str:
    return f"{sample.size} by seed {sample.seed} in strata [{', '.join(sample.strata)}]"


def setting_in_words(name: str, value: str | int | None) -> str:
    if value is None:
        return "none"
    return f"the text with SHA-256 {str(value)[:_SHOWN_DIGITS]}" if name in ("system", "extra") else str(value)


def changes(state: State, old: ev.StudyRegistered, new: ev.StudyRegistered) -> list[str]:
    """Each is such as "repeats from 1 to 3". There are none if the two say the same."""
    before, after = _terms(state, old), _terms(state, new)
    found = []
    if old.items != new.items:
        kept = set(old.items or ()) & set(new.items or ())
        gone, come = len(old.items or ()) - len(kept), len(new.items or ()) - len(kept)
        found.append(f"{counted(gone, 'item')} dropped and {come:,} added")
    for term in before | after:
        if before.get(term) != after.get(term):
            found.append(f"{term} from {before.get(term, 'none')} to {after.get(term, 'none')}")
    return found


def _terms(state: State, study: ev.StudyRegistered) -> dict[str, str]:
    """All that it says, but for the list of its items."""
    terms = {
        "release": "none" if study.release is None else state.curation.releases[study.release].name,
        "where": _filters(study.where or {}) or "none",
        "sample": sample_in_words(study.sample) if study.sample else "none",
        "people's sample": sample_in_words(study.people) if study.people else _OPEN,
        "models": repr(study.models),
        "variant": study.variant,
        "repeats": str(study.repeats),
        "judge": study.judge or _OPEN,
        "rater": study.rater or _OPEN,
        "rubrics": f"events {study.rubrics}" if study.rubrics else _OPEN,
        "verdicts": repr(study.verdicts) if study.verdicts else _OPEN,
    }
    for whose, of_judge in (("the model's", False), ("the judge's", True)):
        settings = fixed_settings(study, of_judge)
        terms[f"{whose} settings"] = "fixed" if settings else _OPEN
        for name, value in (settings or {}).items():
            if value is not None:
                terms[f"{whose} {name}"] = setting_in_words(name, value)
    for number, rule in enumerate(study.require, start=1):
        terms[f"rule {number}"] = f"({rule_in_words(rule)})"
    return terms


def _filters(where: Mapping[str, list[str]]) -> str:
    return " ".join(f"{key}={'|'.join(values)}" for key, values in sorted(where.items()))
