"""`run` and `judge`: recording the plan and the settings, and then working through what is left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import TypedDict

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import requests
from sbl_ledger.domain.filters import Where, matches, resolve_facets
from sbl_ledger.domain.names import choose, clean_name, excerpt
from sbl_ledger.domain.replies import Declarations
from sbl_ledger.domain.rules.calls import check_extra, has_results
from sbl_ledger.domain.sampling import select_items, usual_strata
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.live.dispatch import Dispatcher, Progress
from sbl_ledger.live.endpoint import Endpoint
from sbl_ledger.live.pacing import Limits, estimate_tokens
from sbl_ledger.live.past import Past, read_past
from sbl_ledger.live.recording import Job
from sbl_ledger.live.rubrics import choose_rubrics
from sbl_ledger.recording.runs import RunName, Spellings, assign_judge, extend_plan, find_release, find_run, open_run

_ANTHROPIC_MAX_TOKENS = 4096
"""That API has no default."""
_TYPICAL_ANSWER_TOKENS = 300
_FLAGS = {"rubrics": "--rubric", "protocol": "the protocol"}


class TuningMembers(TypedDict):
    """Those of a `Tuning`, and the blobs that go with it."""

    api: ev.Api
    protocol: int
    temperature: str | None
    max_tokens: int | None
    max_completion_tokens: int | None
    blobs: dict[str, str]


class Estimate(TypedDict):
    requests: int
    input_tokens: int


@dataclass(frozen=True)
class Parameters:
    """What shapes a request, as the user gave it."""

    api: ev.Api = "openai"
    temperature: str = "0"
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    system: str | None = None
    extra: str | None = None

    def members(self, batch: Batch) -> TuningMembers:
        if self.max_completion_tokens and (self.max_tokens or self.api == "anthropic"):
            raise BadInput("--max-completion-tokens takes the place of --max-tokens, and only with --api openai.")
        if extra := (self.extra or "").strip():
            check_extra(extra)
        blobs = {}
        if self.system:
            blobs["system"] = batch.put(self.system)
        if extra:
            blobs["extra"] = batch.put(extra)
        return {
            "api": self.api,
            "protocol": requests.PROTOCOL,
            "temperature": plain_temperature(self.temperature),
            "max_tokens": self.max_tokens or (_ANTHROPIC_MAX_TOKENS if self.api == "anthropic" else None),
            "max_completion_tokens": self.max_completion_tokens,
            "blobs": blobs,
        }


@dataclass(frozen=True)
class Selection:
    """Which items a command is about."""

    where: Where
    sample: int | None = None
    seed: int = 0
    strata: list[str] | None = None
    shard: tuple[int, int] = (1, 1)
    registration: int | None = None
    """That of the study which the command follows."""

    def share(self, items: list[int]) -> list[int]:
        number, shards = self.shard
        return items[number - 1 :: shards]


@dataclass(frozen=True)
class Judge:
    """Who judges and how, as the user gave it."""

    judge: str
    rater: str | None = None
    rubric: str | None = None
    verdict: Sequence[str] = ()


@dataclass(frozen=True)
class Summary:
    title: str
    planned: int
    left: int
    blocked: int
    due: int
    """Of those left, how many the same command would ask at once."""
    progress: Progress


def plan_run(batch: Batch, name: RunName, selection: Selection, parameters: Parameters) -> Job:
    run = open_run(batch, name.body(name.model or ""))
    if selection.registration is not None and batch.state.studies[selection.registration].items:
        items = _plan_as_registered(batch, run, selection.registration)
    else:
        items = _plan_as_selected(batch, run, name, selection)
    return _configure(batch, ev.RunConfigured(run=run, **parameters.members(batch)), selection.share(items))


def _plan_as_registered(batch: Batch, run: int, registration: int) -> list[int]:
    """The study's items, in the versions that it has."""
    state, study = batch.state, batch.state.studies[registration]
    plan, items = state.plan(run), study.items or []
    if not plan.items <= set(items) or any(part.release != study.release for part in plan.parts):
        raise BadInput(
            f"{state.runs[run].title} was planned with other items than the study {study.name} has.",
            "A study needs runs of its own: give it a new `variant`.",
        )
    if new := [item for item in items if item not in plan.items]:
        batch.add(
            ev.RunPlanned(
                run=run, items=new, where=study.where, sample=study.sample, release=study.release, study=registration
            )
        )
    return items


def _plan_as_selected(batch: Batch, run: int, name: RunName, selection: Selection) -> list[int]:
    state = batch.state
    where = resolve_facets(state, selection.where)
    sample = sample_of(state, selection)
    release = find_release(state, name.release)
    alike = [part for part in state.plan(run).parts if (part.where or {}) == where]
    if any(part.sample != sample for part in alike):
        drawn = alike[0].sample
        flags = (
            f"--sample {drawn.size} --seed {drawn.seed} --strata '{','.join(drawn.strata)}'" if drawn else "no --sample"
        )
        raise BadInput(f"{state.runs[run].title} was planned with {flags}.", "Use the same, or another --variant.")
    # A run sees an item in the version that it has planned, whatever a revision has done to its facets.
    versions = (state.version_in(run, item) for item in state.dataset(release))
    items = [item for item in versions if matches(state.items[item].facets, where)]
    if sample and alike:
        items = alike[0].items  # a sample stays as it was drawn, even if more items have come since
    elif sample and state.plan(run).items.isdisjoint(items):
        items = select_items(state, where, sample, release)
    elif sample:
        raise BadInput(f"{state.runs[run].title} has planned some of these items already.", "Use another --variant.")
    if not state.items:
        raise BadInput("the ledger has no items.", "Add them with `import items`.")
    if not items:
        raise BadInput("no item matches --where.")
    return extend_plan(batch, run, items, where, sample, release)


def plan_judging(batch: Batch, name: RunName, selection: Selection, parameters: Parameters, given: Judge) -> Job:
    state = batch.state
    run = find_run(state, name.model or "", name.variant, name.repeat)
    where = resolve_facets(state, selection.where)
    items = [item for item in sorted(state.plan(run).items) if matches(state.items[item].facets, where)]
    if not items:
        raise BadInput(f"no item of {state.runs[run].title} matches --where.")
    rater = Spellings.of_judges(state)(clean_name(given.rater or given.judge, "--rater"))
    assign_judge(batch, run, rater, clean_name(given.judge, "--judge"), verdicts=given.verdict)
    rubrics = _rubrics(batch, given.rubric, items, selection.registration)
    settings = ev.RunConfigured(run=run, rater=rater, rubrics=rubrics, **parameters.members(batch))
    return _configure(batch, settings, selection.share(items))


def _rubrics(batch: Batch, name: str | None, items: list[int], registration: int | None) -> list[int]:
    study = None if registration is None else batch.state.studies[registration]
    if study is None or study.rubrics is None:
        return choose_rubrics(batch, name, items)
    if name is not None and choose_rubrics(batch, name, items) != study.rubrics:
        raise BadInput(f"--rubric contradicts the study {study.name}.", "Leave it out.")
    return study.rubrics


def _configure(batch: Batch, wanted: ev.RunConfigured, items: list[int]) -> Job:
    """Settings can be mended until they have given a result. From then on they are fixed."""
    state = batch.state
    plan = state.plan(wanted.run)
    current = plan.current(wanted.rater)
    if current is not None and plan.settings[current] == wanted:
        return Job(current, wanted, items)
    if not has_results(state, wanted.run, wanted.rater):
        return Job(batch.add(wanted), wanted, items)
    who = f"the judge {wanted.rater}" if wanted.rater else state.runs[wanted.run].title
    flag = "--rater" if wanted.rater else "--variant"
    if current is None:
        raise BadInput(f"{who} has imported results here.", f"Record live ones under another {flag}.")
    raise BadInput(
        f"{who} began with other settings: {_differences(plan.settings[current], wanted)}.",
        f"Resume with those (`sbl-ledger show {current}`), or keep both apart with {flag} NAME.",
    )


def _differences(old: ev.RunConfigured, new: ev.RunConfigured) -> str:
    """The flags that differ."""
    before = old.model_dump(exclude={"blobs"}) | old.blobs
    after = new.model_dump(exclude={"blobs"}) | new.blobs
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return ", ".join(_FLAGS.get(name, f"--{name.replace('_', '-')}") for name in names)


def sample_of(state: State, selection: Selection) -> ev.Sample | None:
    if selection.sample is None:
        return None
    if selection.strata is None:
        strata = usual_strata(state)
    else:
        strata = [choose(name, state.benchmark.facet, "facet") for name in selection.strata]
    return ev.Sample(size=selection.sample, seed=selection.seed, strata=strata)


def plain_temperature(text: str) -> str | None:
    if text.strip().lower() == "none":
        return None
    try:
        if 0 <= (number := Decimal(text)) < 100 and number == round(number, 6):
            return f"{abs(number).normalize():f}"
    except InvalidOperation:
        pass
    raise BadInput(f"--temperature {excerpt(text)} is not a number from 0 up, or `none`.")


def estimate(writer: Writer, plan: Callable[[Batch], Job]) -> Estimate:
    """The requests that the command would send if none failed, and about how many tokens they would hold."""

    def count(batch: Batch) -> Estimate:
        job, state = plan(batch), batch.state
        sizes: dict[tuple[int, int], int] = {}
        for item, turn in job.turns_left(state):
            if job.is_due(state, item, turn):
                sizes[item, turn] = estimate_tokens(job.build(batch, item, turn).data)
            elif (item, turn - 1) in sizes and job.settings.rater is None and not job.is_blocked(state, item, turn):
                question = estimate_tokens(batch.blob(state.items[item].blobs[f"user.{turn}"]))
                sizes[item, turn] = sizes[item, turn - 1] + _TYPICAL_ANSWER_TOKENS + question
        return {"requests": len(sizes), "input_tokens": sum(sizes.values())}

    return writer.rehearse(count)


def carry_out(
    writer: Writer,
    plan: Callable[[Batch], Job],
    endpoint: Endpoint,
    limits: Limits,
    declarations: Declarations,
    shard: tuple[int, int],
) -> Summary:
    def begin(batch: Batch) -> Job:
        job = plan(batch)
        endpoint.refuse_key_in(*map(batch.text, job.settings.blobs.values()))
        endpoint.refuse_key_in(*declarations.filters, *declarations.wholes)
        return job

    job = writer.record(begin)
    number, shards = shard
    # The same command twice would pay for every turn twice.
    with writer.log.store.lock(f"job-{job.index}-{number}-{shards}", "this run", writer.reporter):
        state = writer.state()
        title = state.runs[job.settings.run].title
        description = f"{job.settings.rater} judges {title}" if job.settings.rater else f"Asking {title}"
        turns = job.turns_left(state)
        past = read_past(writer.log, job) if turns else Past()
        progress = Dispatcher(writer, job, past, endpoint, limits, declarations).run(turns, description)
    state = writer.state()
    left = job.turns_left(state)
    return Summary(
        title=title,
        planned=sum(state.prompts(job.settings.run, item).turns for item in job.items),
        left=len(left),
        blocked=sum(job.is_blocked(state, each.item, each.turn) for each in left),
        due=sum(job.is_due(state, each.item, each.turn) for each in left),
        progress=progress,
    )
