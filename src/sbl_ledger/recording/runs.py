"""Opening or finding a run, extending its plan, and giving it judges and raters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import parsers
from sbl_ledger.domain.filters import Where
from sbl_ledger.domain.names import Names, alike, choices, choose, clean_name, excerpt, lookup
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.recording.judgments import own_patterns


@dataclass(frozen=True)
class RunName:
    """A run as the user's flags name it. None is "not given"."""

    model: str | None = None
    variant: str | None = None
    repeat: int | None = None
    family: str | None = None
    size: str | None = None
    release: str | None = None

    def __post_init__(self) -> None:
        for flag in ("model", "variant", "family", "size"):
            if (value := getattr(self, flag)) is not None:
                object.__setattr__(self, flag, clean_name(str(value), f"--{flag}"))
        if not isinstance(self.repeat, Integral | None):
            raise BadInput(f"the repeat {self.repeat!r} is not a whole number.")

    def body(self, model: str, choice: int = 0) -> ev.RunOpened:
        repeat = (ev.DEFAULT_REPEAT if self.repeat is None else int(self.repeat)) + choice
        if not 0 <= repeat <= 10**6:
            raise BadInput(f"the repeat {repeat} is not between 0 and 1,000,000.")
        variant = self.variant or ev.DEFAULT_VARIANT
        return ev.RunOpened(model=model, variant=variant, repeat=repeat, family=self.family, size=self.size)


def open_run(batch: Batch, wanted: ev.RunOpened) -> int:
    if (index := batch.state.find_run(wanted.key)) is None:
        return batch.add(wanted)
    known = batch.state.runs[index]
    for flag in ("family", "size"):
        if getattr(wanted, flag) not in (None, recorded := getattr(known, flag)):
            raise BadInput(
                f"{known.title} was recorded with {f'the {flag} {recorded}' if recorded else f'no {flag}'}.",
                f"Leave out --{flag}: a run is never rewritten.",
            )
    return index


def find_run(state: State, model: str, variant: str | None, repeat: int | None) -> int:
    """Without a variant or a repeat: the model's only one, or else the default."""
    models = {run.model for run in state.runs.values()}
    if (name := lookup(model, models)) is None:
        advice = f"Import its answers first. {choices(model, sorted(models)) if models else ''}".strip()
        raise BadInput(f"the model {excerpt(model)} has no answers in this ledger.", advice)
    own = {index: run for index, run in state.runs.items() if run.model == name}
    variants = [run.variant for run in own.values()]
    if variant is not None:
        variant = lookup(variant, variants) or variant
    fitting = [index for index, run in own.items() if variant in (None, run.variant) and repeat in (None, run.repeat)]
    if len(fitting) == 1:
        return fitting[0]
    default = name, variant or ev.DEFAULT_VARIANT, ev.DEFAULT_REPEAT if repeat is None else repeat
    if (index := state.find_run(default)) is None:
        listed = "; ".join(f"variant {run.variant}, repeat {run.repeat}" for run in own.values())
        advice = f"Choose with --variant and --repeat. It has: {listed}."
        if variant and variant not in variants:
            advice += f" {choices(variant, variants)}"
        raise BadInput(f"several runs of {name} could be meant." if fitting else f"{name} has no such run.", advice)
    return index


def find_release(state: State, name: str | None) -> int | None:
    releases = {release.name: index for index, release in state.curation.releases.items()} if name else {}
    return None if name is None else releases[choose(name, releases, "release")]


def extend_plan(
    batch: Batch,
    run: int,
    items: Iterable[int],
    where: Where,
    sample: ev.Sample | None = None,
    release: int | None = None,
    task: ev.TaskExtent | None = None,
) -> list[int]:
    """Returns the items as the run has them: one that was revised since it was planned keeps its old version."""
    versions = sorted(batch.state.version_in(run, item) for item in items)
    plan = batch.state.plan(run)
    if any(part.release != release for part in plan.parts):
        raise BadInput("the run was planned with another --release, or without one.", "Use the same, or a --variant.")
    if new := [item for item in versions if item not in plan.items]:
        recorded = {facet: list(values) for facet, values in where.items()} or None
        batch.add(ev.RunPlanned(run=run, items=new, where=recorded, sample=sample, release=release, task=task))
    return versions


def assign_judge(
    batch: Batch, run: int, rater: str, model: str | None, parser: int = parsers.VERDICTS, verdicts: Sequence[str] = ()
) -> None:
    """`model` is None where a file does not say. Without `verdicts`, a judge keeps the patterns that it has."""
    state = batch.state
    judge = state.judges(run).get(rater)
    if judge and not verdicts and model in (None, judge.model) and parsers.TODAYS[judge.parser] == parser:
        return  # as for every record but a file's first
    patterns = own_patterns(state, run, rater, verdicts) if parser == parsers.VERDICTS else None
    known = next(
        (state.judges(other)[rater].model for other in chain([run], state.runs) if rater in state.judges(other)), None
    )
    if known and model and not alike(model, known):
        raise BadInput(
            f"the rater {rater} is the model {known}, not {model}.",
            "Judges are never pooled: give each its own --rater.",
        )
    if judge is None:
        batch.add(
            ev.JudgeAssigned(run=run, rater=rater, model=known or model or rater, parser=parser, verdicts=patterns)
        )
    elif parsers.TODAYS[judge.parser] != parser:
        raise BadInput(f"the rater {rater} cannot give both a judge's replies and bare scores.", "Use another --rater.")


class Spellings:
    """One person, or one judge, keeps the spelling that they first had. Else `ann` and `Ann` would vote twice."""

    def __init__(self, known: Iterable[str]) -> None:
        self._names = Names(known)

    @classmethod
    def of_raters(cls, state: State) -> "Spellings":
        return cls(name for run in state.runs for name in state.raters(run))

    @classmethod
    def of_judges(cls, state: State) -> "Spellings":
        return cls(name for run in state.runs for name in state.judges(run))

    def __call__(self, name: str) -> str:
        return self._names.adopt(name)


def join_rater(batch: Batch, run: int, rater: str) -> None:
    if rater not in batch.state.raters(run):
        batch.add(ev.RaterJoined(run=run, rater=rater))
