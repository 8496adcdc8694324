"""Rules for metrics, counts and audits of claims. Step 8 of `verify` checks the figures of the first and the last."""

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import tokens
from sbl_ledger.domain.rules.context import Context, RuleBroken
from sbl_ledger.domain.state import State


def check_size(index: int, size: int) -> None:
    if not 0 < size <= index:
        raise RuleBroken(f"it claims to have seen {size} events.")


def check_metric(state: State, index: int, metric: ev.MetricComputed) -> None:
    check_size(index, metric.size)
    for run in metric.runs:
        if run not in state.runs:
            raise RuleBroken(f"event {run} is not a run.")


def check_retraction(context: Context, index: int, retraction: ev.MetricRetracted) -> None:
    metric = retraction.metric
    with context.checking("retraction"):
        if metric >= index or not isinstance(context.earlier(metric).body, ev.MetricComputed):
            raise RuleBroken(f"event {metric} is not a metric.")
    if metric in context.state.retractions:
        raise RuleBroken(f"metric {metric} is retracted already.")


def check_lengths(context: Context, counted: ev.LengthsCounted) -> None:
    state = context.state
    _check_items(state, counted, [length.item for length in counted.lengths])
    for length in counted.lengths:
        item = state.items[length.item]
        if length.item in state.lengths:
            raise RuleBroken(f"item {item.key} was measured already.")
        with context.checking("length"):
            if length != tokens.length(length.item, item, context.text):
                raise RuleBroken(f"the length of item {item.key} is not that of its text.")


def check_vocabulary(context: Context, counted: ev.VocabularyCounted) -> None:
    state = context.state
    _check_items(state, counted, counted.items)
    if tuple(counted.items) in state.vocabularies:
        raise RuleBroken("the vocabulary of these items was counted already.")
    with context.checking("vocabulary"):
        if counted.frequencies != tokens.frequencies((state.items[item] for item in counted.items), context.text):
            raise RuleBroken("the frequencies are not those of the items' text.")


def _check_items(state: State, counted: ev.Counting, items: list[int]) -> None:
    if counted.tokeniser != tokens.TOKENISER:
        raise RuleBroken(f"this release has no tokeniser {counted.tokeniser}.", "Try a newer release.")
    if items != sorted(state.items.keys() & items):
        raise RuleBroken("what was counted is not a list of items, in rising order.")
