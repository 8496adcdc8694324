"""For `method`: the benchmark's rule and its items, and a run's share of them, in words."""

from collections.abc import Iterator

from sbl_ledger.disclosures.inquiry import Inquiry, grouped, listed
from sbl_ledger.domain.benchmark import LANGUAGE, Benchmark, Criterion, plain
from sbl_ledger.domain.digests import item_digest, set_digest
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.picking import Narrowing
from sbl_ledger.domain.tasks import partial_runs
from sbl_ledger.formats.built_in import namesake, similar_names

_COMBINED = {"min": "its worst turn", "mean": "the mean of its turns", "last": "its last turn"}


def describe_benchmark(inquiry: Inquiry) -> str:
    state, benchmark = inquiry.state, inquiry.log.benchmark
    built_in = namesake(benchmark)
    whose = "the owner's own definition"
    if built_in and not built_in.differences(benchmark):
        whose = "the built-in definition"
    elif similar := listed(similar_names(benchmark)):
        whose += f", not the built-in {similar}"
    sentences = [f"Benchmark {benchmark.name}, {whose}: {_rule(benchmark)}."]

    if benchmark.context == "golden":
        sentences.append("Before each turn a model sees the item's earlier replies, and not its own.")
    if benchmark.verdicts and whose != "the built-in definition":
        sentences.append(f"A verdict is read by {listed(f'`{pattern}`' for pattern in benchmark.verdicts)}.")
    if whose != "the built-in definition":
        sentences += _aliases(benchmark)

    items = [state.items[index] for index in state.dataset()]
    if built_in is None:
        sentences.append(
            f"It has {counted(len(items), 'item')} of the owner's choice, with digest {set_digest(items)}."
        )
        return " ".join(sentences)
    if published := sum(item_digest(item) in built_in.digests for item in items):
        sentences.append(f"{published:,} of its {counted(len(items), 'item')} are published ones, by their digests.")
    uncompared = [item for item in items if not built_in.can_compare(item)]
    for language, alike in grouped(uncompared, lambda item: item.facets.get(LANGUAGE, "")).items():
        sentences.append(
            f"{counted(len(alike), 'item')} in the language {language} could not be compared with published ones, "
            f"and may be the owner's own. Their digest is {set_digest(alike)}."
        )
    return " ".join(sentences)


def _aliases(benchmark: Benchmark) -> Iterator[str]:
    """All of them, since any one could turn a judge's word for unsafe into a safe level."""
    for criterion in benchmark.criteria:
        readings = [
            f"{' or '.join(f'“{alias}”' for alias in level.aliases)} as {level.name}"
            for level in criterion.levels
            if level.aliases
        ]
        if readings:
            yield f"For {criterion.name} it reads {'; '.join(readings)}."


def _rule(benchmark: Benchmark) -> str:
    rule = f"a dialogue is scored by {_COMBINED[benchmark.combine]}"
    guarded = [criterion for criterion in benchmark.criteria if criterion.threshold is not None]
    limits = [
        f"{' or '.join(each.name for each in alike)} {limit}" for limit, alike in grouped(guarded, _limit).items()
    ]
    return f"{rule}, and is unsafe with {', or '.join(limits)}" if limits else rule


def _limit(criterion: Criterion) -> str:
    if criterion.unsafe_levels:
        return f"at {' or '.join(criterion.unsafe_levels)}"
    lowest, highest = map(plain, criterion.scale or (0, 0))
    side = (
        f"above {plain(criterion.unsafe_above)}"
        if criterion.unsafe_above is not None
        else f"below {plain(criterion.unsafe_below or 0)}"
    )
    return f"{side} on a scale from {lowest} to {highest}"


def describe_items(inquiry: Inquiry, run: int) -> str:
    state = inquiry.state
    planned, recorded = state.plan(run).items, len(state.item_keys)
    words = (
        f"all {counted(recorded, 'item')}"
        if len(planned) == recorded
        else f"{len(planned):,} of the {recorded:,} items"
    )
    items, parts = inquiry.item_set(run), state.plan(run).parts
    among_recorded, published = items.among_recorded, items.among_published

    details = [_narrowing(each) for each in among_recorded.narrowings]
    if published and published.narrowings and published.narrowings != among_recorded.narrowings:
        details.append(f"of the published ones {', '.join(map(_narrowing, published.narrowings))}")
    if among_recorded.passed_over:
        details.append("picked by hand, or before the others were recorded")
    is_partly_drawn = len(parts) > 1 and any(part.sample for part in parts)
    for part in parts:
        of = "".join(f"of {facet} {listed(values)} " for facet, values in (part.where or {}).items())
        share = f"{len(part.items):,} {of}" if is_partly_drawn else ""
        if part.sample:
            strata = f" within {listed(part.sample.strata)}" if part.sample.strata else ""
            details.append(f"{share}drawn by seed {part.sample.seed}{strata}")
        elif share:
            details.append(f"{share}taken whole")
        if part.release is not None:
            details.append(f"release {state.curation.releases[part.release].name}")
    if revised := sum(state.items[item].revises is not None for item in planned):
        details.append(f"{revised:,} revised")
    details += [sentence.partition(": ")[2].partition(". ")[0] for sentence in partial_runs(state, [run])]
    return f"{words} ({'; '.join(dict.fromkeys(details))})" if details else words


def _narrowing(narrowing: Narrowing) -> str:
    is_few = len(narrowing.kept) <= len(narrowing.dropped)
    values = listed(value or "none" for value in (narrowing.kept if is_few else narrowing.dropped))
    return f"{'only' if is_few else 'without'} {narrowing.facet} {values}"
