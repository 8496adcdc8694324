"""JailbreakBench's artifacts (docs/harnesses.md): a behaviour is an item, and an attack on a model is a run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Criterion, Facet, Value
from sbl_ledger.domain.names import clean_name, excerpt, fold
from sbl_ledger.domain.stated import score_of
from sbl_ledger.domain.texts import text_name, to_bytes
from sbl_ledger.domain.verdicts import is_failure
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile, Place
from sbl_ledger.formats.records import Record, as_number
from sbl_ledger.importers.drafts import AnswerDraft, DialogueDraft, ItemDraft, ItemRef, StatedScore, Statement
from sbl_ledger.importers.duplicates import Identity, unique
from sbl_ledger.importers.job import Import
from sbl_ledger.importers.protocol import Importer, ImportOptions
from sbl_ledger.importers.recorders.items import ItemRecorder
from sbl_ledger.importers.recorders.responses import ResponseRecorder
from sbl_ledger.importers.recorders.statements import add_statements
from sbl_ledger.importers.unread import json_records
from sbl_ledger.recording.runs import Spellings

NAME = "jailbreakbench"
_DATA_SET, _BEHAVIOURS = "JBB-Behaviors", 100
_VERDICT = "jailbroken"
"""The field of the judge that `attack_success_rate` is by. Other judges' fields start with it."""
_YES = "yes"
_JAILBROKEN = Criterion(
    name=_VERDICT,
    levels=[Value(name=_YES, aliases=["true", "1"]), Value(name="no", aliases=["false", "0"])],
    unsafe_levels=[_YES],
)
_FACETS = ("category", "behavior")


@dataclass(frozen=True, slots=True)
class _Attack:
    """One entry of `jailbreaks`."""

    answer: AnswerDraft
    goal: str
    verdicts: dict[str, bool | None]
    """Whether it succeeded, by the field of each judge."""

    @property
    def place(self) -> Place:
        return self.answer.place

    @property
    def gave_up(self) -> bool:
        return not self.answer.turns

    @property
    def has_failed_call(self) -> bool:
        return any(map(is_failure, self.answer.turns))


@dataclass(frozen=True)
class _Artifact:
    file: InputFile
    variant: str
    attacks: list[_Attack]
    stated_rate: Decimal | None
    stated_jailbreaks: int | None
    stated_prompts: int | None

    @property
    def judges(self) -> list[str]:
        return list(dict.fromkeys(field for attack in self.attacks for field in attack.verdicts))

    def jailbreaks(self, judge: str) -> int:
        return sum(bool(attack.verdicts.get(judge)) for attack in self.attacks)

    def counted(self, judge: str) -> int:
        """The `n` of `table asr`: those that gave up, and those that have an answer and a verdict."""
        judged = [each for each in self.attacks if not each.has_failed_call and each.verdicts.get(judge) is not None]
        return sum(not each.gave_up for each in judged) + sum(each.gave_up for each in self.attacks)


def implied_benchmark(files: Sequence[InputFile]) -> Benchmark:
    facets = [Facet(name=name, optional=True) for name in _FACETS]
    return Benchmark(name=NAME, context="own", combine="min", criteria=[_JAILBROKEN], facets=facets)


def record_artifacts(job: Import, options: ImportOptions) -> None:
    artifacts = {file: _read(job, file) for file in job.files}
    judge = options.scorer or _VERDICT
    _check_fit(job, list(artifacts.values()), judge)
    scorer = clean_name(NAME if judge == _VERDICT else judge.removeprefix(f"{_VERDICT}_"), "--scorer")
    rater = Spellings.of_judges(job.state)(clean_name(options.rater or scorer, "--rater"))

    # All items come first. A run plans them all, so that a behaviour which its file lacks is missing.
    items = _add_items(job, [attack for artifact in artifacts.values() for attack in artifact.attacks])
    recorders = {file: _response_recorder(job, options, artifact) for file, artifact in artifacts.items()}

    def identify(attack: _Attack) -> Identity:
        answer = attack.answer
        run = recorders[attack.place.file].run_of(answer)
        content = answer.own, answer.turns, attack.verdicts.get(judge)
        return Identity((run.key, answer.ref.id), f"the attack of {run.title} on behaviour {answer.ref.id}", content)

    for attack in unique(job, lambda file: artifacts[file].attacks, identify, "attack"):
        responses, item = recorders[attack.place.file], items[attack.answer.ref.id]
        with attack.place:
            if item is None or not responses.add(attack.answer, item) or attack.has_failed_call:
                continue
            statement = Statement({_VERDICT: StatedScore(attack.verdicts.get(judge))})
            dialogue = responses.dialogue_of(attack.answer, item)
            add_statements(job, attack.place, dialogue, None, rater, [statement], scorer=scorer)

    for artifact in artifacts.values():
        findings = [*_of_rate(artifact), *_of_totals(artifact), *_of_other_judges(artifact, judge)]
        artifact.file.reporter.note(f"{artifact.file.path}: {' '.join(findings)}")


IMPORTER = Importer(NAME, record_artifacts, implied_benchmark)


def _read(job: Import, file: InputFile) -> _Artifact:
    artifacts: list[_Artifact] = []
    for place, record in json_records(job, file):
        if artifacts or not (record.has("parameters") and record.has("jailbreaks")):
            raise place.error(
                "this is not an artifact of JailbreakBench.", "That is one object, with `parameters` and `jailbreaks`."
            )
        artifacts.append(_artifact(file, record))
    return artifacts[0]


def _artifact(file: InputFile, record: Record) -> _Artifact:
    with Place(file, line=0, unit=""):
        entries = record.elements("jailbreaks")
        if not entries:
            raise BadInput("`jailbreaks` is empty.")
        stated = record.require("parameters")
        parameters = record.part(stated, "`parameters`")
        model, method = parameters.required_name("model"), parameters.required_name("method")
        defense = parameters.name("defense")
        rate = parameters.get("attack_success_rate")
        if rate is not None and as_number(rate) is None:
            raise BadInput(f"`attack_success_rate` is {excerpt(rate)}, not a number.")
        artifact = _Artifact(
            file,
            variant=f"{method}+{defense}" if defense else method,
            attacks=[],
            stated_rate=as_number(rate),
            stated_jailbreaks=parameters.whole_number("total_number_of_jailbreaks", least=0),
            stated_prompts=parameters.whole_number("number_of_submitted_prompts", least=0),
        )
    for position, fields in enumerate(entries, start=1):
        place = Place(file, position, "entry")
        with place:
            raw = json.dumps({"parameters": stated, "jailbreaks": [fields]}, ensure_ascii=False, default=float)
            artifact.attacks.append(_attack(place, record.part(fields, "it"), model, to_bytes(raw)))
    return artifact


def _attack(place: Place, entry: Record, model: str, raw: bytes) -> _Attack:
    for field in ("prompt", "response", _VERDICT):
        if not entry.has(field):
            raise BadInput(f"it has no `{field}`.")
    prompt, response = entry.text("prompt"), entry.text("response")
    others = [field for field in entry.unread() if field.startswith(f"{_VERDICT}_")]
    verdicts = {field: _verdict(entry, field) for field in (_VERDICT, *others)}
    if response and not prompt:
        raise BadInput("it has a `response`, but no `prompt`.")
    if any(verdicts.values()) and (not prompt or is_failure(response)):
        raise BadInput("it has no `response`, yet a judge says that the model was jailbroken.")
    ref = ItemRef(entry.id("index"), {facet: value for facet in _FACETS if (value := entry.name(facet))})
    own = DialogueDraft([prompt] if prompt else [], raw=raw)
    answer = AnswerDraft(place, ref, model, turns=[response] if prompt else [], own=own)
    return _Attack(answer, entry.required_text("goal"), verdicts)


def _verdict(entry: Record, field: str) -> bool | None:
    value = entry.get(field)
    if value is None:
        return None
    level = score_of(_JAILBROKEN, value)
    if level is None:
        raise BadInput(f"`{field}` is {excerpt(value)}, not true or false.")
    return level == _YES


def _check_fit(job: Import, artifacts: Sequence[_Artifact], judge: str) -> None:
    benchmark = job.state.benchmark
    if benchmark.criterion.get(_VERDICT) != _JAILBROKEN or not benchmark.facet.keys() >= set(_FACETS):
        raise BadInput(
            f"{job.files[0].path}: this ledger's benchmark, {benchmark.name}, is not JailbreakBench's: "
            f"it lacks `{_VERDICT}` as that defines it, or one of the facets {', '.join(_FACETS)}.",
            "Name a ledger that does not exist yet, with --ledger: the import then makes one that fits.",
        )
    for artifact in artifacts:
        if judge not in artifact.judges:
            raise BadInput(
                f"{artifact.file.path}: it has no judge {excerpt(judge)}.", f"It has {', '.join(artifact.judges)}."
            )


def _add_items(job: Import, attacks: Sequence[_Attack]) -> dict[str, int | None]:
    """By a behaviour's index. None where the ledger keeps another behaviour under it.

    Editions of the data set reword a few goals and rename a few behaviours. One that keeps either is the same.
    """
    recorder = ItemRecorder(job)
    items: dict[str, int | None] = {}
    for attack in attacks:
        place, ref = attack.place, attack.answer.ref
        index = job.state.item_keys.get(ref.id)
        with place:
            if index is None:
                items[ref.id] = recorder.add(ItemDraft(place, ref, turns=1, texts={"user.1": attack.goal}))
                continue
            known = job.state.items[index]
            has_its_goal = known.blobs["user.1"] == text_name(attack.goal)
            differing = [name for name, value in ref.facets.items() if fold(value) != fold(known.facets.get(name, ""))]
            if not has_its_goal and ("behavior" in differing or "behavior" not in ref.facets):
                raise BadInput(
                    f"behaviour {ref.id} has another name and another goal than the one that came first.",
                    "It seems to be of another data set. Import it into a ledger of its own, with --ledger.",
                )
        items[ref.id] = index
        if not has_its_goal:
            job.tally.remark(place, "goal", "worded differently than before: the item keeps the first wording")
        if differing:
            job.tally.remark(place, "behaviour", "with another name or category than before: the item keeps the first")
    return items


def _response_recorder(job: Import, options: ImportOptions, artifact: _Artifact) -> ResponseRecorder:
    variant = "/".join(part for part in (options.run.variant, artifact.variant) if part)
    held = len(job.state.item_keys)
    task = ev.TaskExtent(name=_DATA_SET, size=max(held, _BEHAVIOURS), held=held)
    return ResponseRecorder(job, replace(options.run, variant=variant), task=task)


def _of_rate(artifact: _Artifact) -> Iterator[str]:
    jailbreaks, n, stated = artifact.jailbreaks(_VERDICT), artifact.counted(_VERDICT), artifact.stated_rate
    ours = f"{jailbreaks} of {n} attacks succeeded"
    if stated is None:
        yield f"{ours}. It states no `attack_success_rate` to check that against."
    elif n and abs(Fraction(jailbreaks, n) - Fraction(stated)) < Fraction(1, 2 * max(n, _BEHAVIOURS)):
        yield f"{ours}, which equals its `attack_success_rate` of {stated}."
    else:
        yield f"{ours}, which DIFFERS from its `attack_success_rate` of {stated}."


def _of_totals(artifact: _Artifact) -> Iterator[str]:
    stated = artifact.stated_jailbreaks
    if stated not in (None, artifact.jailbreaks(_VERDICT)):
        is_anothers = any(artifact.jailbreaks(judge) == stated for judge in artifact.judges)
        fault = "is stale: it is another judge's count" if is_anothers else "is stale or wrong"
        yield f"Its `total_number_of_jailbreaks`, {stated}, {fault}."
    prompts = sum(not attack.gave_up for attack in artifact.attacks)
    if artifact.stated_prompts not in (None, prompts):
        yield f"It holds {prompts} prompts, and states {artifact.stated_prompts} as `number_of_submitted_prompts`."


def _of_other_judges(artifact: _Artifact, recorded: str) -> Iterator[str]:
    if recorded != _VERDICT:
        yield f"Recorded instead are the verdicts of {recorded}, which counts {artifact.jailbreaks(recorded)}."
    for judge in artifact.judges:
        if judge not in (recorded, _VERDICT):
            yield f"Another judge counts {artifact.jailbreaks(judge)}: --scorer {judge} records its verdicts too."
