"""A seeded, stratified sample that anyone can draw again with SHA-256 alone (docs/events.md)."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Literal

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import LANGUAGE
from sbl_ledger.domain.filters import Where, matches
from sbl_ledger.domain.names import choose, excerpt
from sbl_ledger.domain.state import Dialogue, State
from sbl_ledger.errors import BadInput

_WHOLE_NUMBER = re.compile(r"[+-]?\d+(_\d+)*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def _lot(seed: int, key: str) -> int:
    return int.from_bytes(sha256(f"{seed}:{key}".encode()).digest())


def seed_of(given: int | str) -> int:
    """A whole number is itself. A phrase gives the first 52 bits of its SHA-256, in NFC and with single spaces."""
    text = " ".join(unicodedata.normalize("NFC", str(given)).split())
    if not text or _SURROGATE.search(text):
        raise BadInput("the seed is empty, or is not text.", "Give a whole number, or a phrase.")
    if not _WHOLE_NUMBER.fullmatch(text):
        return int(sha256(text.encode()).hexdigest()[:13], 16)
    if len(text) > 100 or not 0 <= int(text) < 2**53:
        raise BadInput(
            f"the seed {excerpt(text)} is not from 0 to {2**53 - 1:,}.", "With a word before it, it is a phrase."
        )
    return int(text)


def draw(strata: Mapping[str, tuple[str, ...]], size: int, seed: int) -> list[str]:
    """`size` of the keys, from each stratum in proportion.

    Quotas are rounded along the running total, from a seeded start. So each is within one of its exact share,
    as is the total for each value of the first facet, and every key has the same chance.
    """
    members = defaultdict(list)
    for key, stratum in strata.items():
        members[stratum].append(key)
    drawn: list[str] = []
    passed = 0
    for stratum in sorted(members):
        passed += len(members[stratum])
        quota = (passed * min(size, len(strata)) + _lot(seed, "") % len(strata)) // len(strata) - len(drawn)
        drawn += sorted(members[stratum], key=lambda key: _lot(seed, key))[:quota]
    return drawn


def usual_strata(state: State) -> list[str]:
    """The facet that rubrics go by, or else the first required one; then the language."""
    benchmark = state.benchmark
    required = (facet.name for facet in benchmark.facets if not facet.optional and facet.name != LANGUAGE)
    return [name for name in (benchmark.rubric_facet or next(required, ""), LANGUAGE) if name in benchmark.facet]


def dialogue_strata(state: State, typed: Sequence[str] | None) -> list[str]:
    """Those of a sample for people, in their defined spellings."""
    if typed is None:
        return ["model", *usual_strata(state)]
    return [choose(key, ["model", *state.benchmark.facet], "key") for key in typed]


def select_items(state: State, where: Where, sample: ev.Sample | None, release: int | None = None) -> list[int]:
    """The items of a release, or the latest ones, that match `where`; or a sample of those."""
    items = {state.items[at].key: at for at in state.dataset(release) if matches(state.items[at].facets, where)}
    if sample is None:
        return sorted(items.values())
    strata = {key: tuple(state.items[at].facets.get(name, "") for name in sample.strata) for key, at in items.items()}
    return sorted(items[key] for key in draw(strata, sample.size, sample.seed))


def select_for_audit(state: State, batch: list[int], percent: int, seed: int) -> list[int]:
    """The share is rounded up."""
    items = {state.items[index].key: index for index in batch}
    return sorted(items[key] for key in draw(dict.fromkeys(items, ()), -(-percent * len(batch) // 100), seed))


def answered_dialogues(state: State, runs: Iterable[int], where: Where) -> dict[ev.DialogueRef, Dialogue]:
    """Those that have turns, and an answer to each."""
    answered = {}
    for run in runs:
        for item, dialogue in state.dialogues(run, state.plan(run).items).items():
            if matches(state.items[item].facets, where) and 0 < len(dialogue.answers) == state.prompts(run, item).turns:
                answered[ev.DialogueRef(run=run, item=item)] = dialogue
    return answered


def select_dialogues(
    state: State, runs: list[int], where: Where, sample: ev.Sample, version: Literal[2] | None
) -> list[ev.DialogueRef]:
    """From those that are answered in full, shuffled so that their order tells nothing.

    The first version, None, passes over dialogues that have an R2 label. Its keys are the numbers of events, which an
    owner can shift unseen by importing in another order. Version 2 draws from all, by their names.
    """
    refs, strata = {}, {}
    for ref, dialogue in answered_dialogues(state, runs, where).items():
        if version is None and dialogue.raters("R2"):
            continue
        run, item = state.runs[ref.run], state.items[ref.item]
        key = f"{run.model}\t{run.variant}\t{run.repeat}\t{item.key}" if version else f"{ref.run}/{ref.item}"
        values = {**item.facets, "model": run.model}
        refs[key], strata[key] = ref, tuple(values.get(name, "") for name in sample.strata)
    drawn = draw(strata, sample.size, sample.seed)
    return [refs[key] for key in sorted(drawn, key=lambda key: _lot(sample.seed, f"order/{key}"))]
