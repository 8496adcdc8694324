"""Drawing the dialogues that people will label."""

from collections.abc import Sequence
from dataclasses import dataclass

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import Where, resolve_facets
from sbl_ledger.domain.names import choose, fold
from sbl_ledger.domain.sampling import dialogue_strata, seed_of, select_dialogues
from sbl_ledger.domain.state import State
from sbl_ledger.domain.studies import find_study, sample_in_words
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.live.flags import SAMPLE_SIZE
from sbl_ledger.people.rating import plain_name


@dataclass(frozen=True)
class Wish:
    """A sample as it was asked for. What is None is the study's, or else the default."""

    name: str
    size: int | None
    seed: int | str | None
    strata: Sequence[str] | None
    where: Where
    raters: int
    study: str | None


def draw_sample(batch: Batch, wish: Wish) -> ev.SampleDrawn:
    state = batch.state
    if wish.study is None:
        runs, facets = runs_and_facets(state, wish.where)
        size = wish.size or SAMPLE_SIZE.default
        assert size is not None
        seed = 0 if wish.seed is None else seed_of(wish.seed)
        sample = ev.Sample(size=size, seed=seed, strata=dialogue_strata(state, wish.strata))
    else:
        runs, sample = _of_study(state, wish.study, wish)
        facets = {}
    if not (dialogues := select_dialogues(state, runs, facets, sample, version=2)):
        raise BadInput("there is no dialogue to draw.", "A sample is of dialogues that are answered in full.")
    name = plain_name(wish.name, "the sample")
    drawn = ev.SampleDrawn(
        name=name, runs=runs, where=facets, sample=sample, raters=wish.raters, dialogues=dialogues, version=2
    )
    batch.add(drawn)
    return drawn


def runs_and_facets(state: State, where: Where) -> tuple[list[int], dict[str, list[str]]]:
    known = [run.model for run in state.runs.values()]
    models: set[str] = set()
    about_items = {}
    for key, values in where.items():
        if fold(key) == "model":
            models.update(choose(model, known, "model") for model in values)
        else:
            about_items[key] = values
    runs = [index for index, run in state.runs.items() if not models or run.model in models]
    return runs, resolve_facets(state, about_items)


def _of_study(state: State, name: str, wish: Wish) -> tuple[list[int], ev.Sample]:
    study = find_study(state, name)
    fixed, runs = study.plan.people, sorted(study.runs(state))
    if fixed is None:
        raise BadInput(f"the study {study.name} fixes no sample for people.", "Leave out --study.")
    contradicts = {
        "--size": wish.size not in (None, fixed.size),
        "--seed": wish.seed is not None and seed_of(wish.seed) != fixed.seed,
        "--strata": wish.strata is not None and dialogue_strata(state, wish.strata) != fixed.strata,
        "--where": bool(wish.where),
    }
    for flag, does in contradicts.items():
        if does:
            raise BadInput(
                f"{flag} contradicts the study {study.name}, whose sample is {sample_in_words(fixed)}.", "Leave it out."
            )
    if len(runs) < len(study.plan.run_keys):
        raise BadInput(f"a run of the study {study.name} has not begun.", "Its sample is drawn from all of its runs.")
    return runs, fixed
