"""A trace as text for people."""

from collections.abc import Mapping

import click

from sbl_ledger.browse.records import LabelRecord, OwnDialogue, Record, ResponseRecord, ShownScore, TiedCall
from sbl_ledger.cli.output import paint, say
from sbl_ledger.cli.views import SHORT, print_history, quote
from sbl_ledger.domain.names import counted
from sbl_ledger.tables.recount.dialogues import Dialogue
from sbl_ledger.tables.render.layout import describe_question
from sbl_ledger.tables.table import LACKING, counts_in_words
from sbl_ledger.trace.cell import Trace
from sbl_ledger.trace.evidence import GAVE_UP, TracedDialogue, TracedTurn

_LONG = 1200
_MISSING_SHOWN = 10


def print_trace(trace: Trace, page: int, limit: int, full: bool) -> None:
    dialogues = trace.dialogues
    pages = -(-len(dialogues) // limit)
    page = min(page, pages or 1)
    _print_arithmetic(trace)
    first = (page - 1) * limit
    for number, dialogue in enumerate(dialogues[first : first + limit], start=first + 1):
        _print_dialogue(trace, number, dialogue, full)
    if trace.lacking:
        say(f"\nMissing, and not counted ({len(trace.lacking):,}):", bold=True)
        for dialogue in trace.lacking[:_MISSING_SHOWN]:
            say(f"  {trace.population.title(dialogue)}: {trace.evidence.reason(dialogue)}")
        if len(trace.lacking) > _MISSING_SHOWN:
            say(f"  and {len(trace.lacking) - _MISSING_SHOWN:,} more, on the last pages")
    if pages > 1:
        more, order = f"--page {page + 1} goes on; " if page < pages else "", trace.table.definition.trace_order
        say(f"\nPage {page} of {pages:,}, {order} first. {more}--format json has everything.", dim=True)


def _print_arithmetic(trace: Trace) -> None:
    cell, table, total = trace.cell, trace.table, trace.total
    name = f"Cell {trace.id}" if trace.id else "Cell"
    say(f"{name}: {table.definition.title} ({describe_question(table)})", bold=True)
    say("  " + ", ".join(f"{key} {value or '(none)'}" for key, value in trace.keys.items()))
    why = f" ({cell.note})" if cell.note else ""
    say(f"  from Cypher      {table.printed(trace.keys, cell.value)}{why}   {counts_in_words(cell)}")
    again = f"{table.printed(trace.keys, total.value)}   {total.arithmetic}, {total.missing:,} missing"
    if total.gave_up:
        again += f", {total.gave_up:,} gave up"
    verdict = paint("the same", fg="green") if trace.matches else paint("NOT THE SAME", fg="red", bold=True)
    click.echo(f"  from the ledger  {again}: {verdict}")
    if interval := table.printed_interval(trace.position):
        say(f"  95% interval     {interval}")
    if bounds := table.printed_bounds(trace.position):
        say(f"  with the missing {bounds}")
    if cell.ranks:
        say(f"  rank             {cell.ranks[0]} to {cell.ranks[1]}; `sbl-ledger compare` has the pairs")
    if cut := sum(map(_has_cut_response, trace.dialogues)):
        say(f"  In {counted(cut, 'dialogue')}, a response was cut at the token limit.", fg="yellow")
    if retraction := trace.summary()["retracted_by"]:
        say(f"  This table was retracted by event {retraction}.", fg="red")
    for warning in table.warnings_on(trace.position):
        say(f"  Warning {warning.code}: {warning.text}", fg="yellow")
        if warning is not LACKING:  # the trace itself lists those
            say(f"    sbl-ledger {warning.command}", dim=True)
    for caution in table.cautions:
        say(f"  {caution}", fg="yellow")
    if not table.definition.is_about_items:
        say("  The system prompt, the judge as it was served, and its rubric: sbl-ledger disclosures", dim=True)


def _has_cut_response(dialogue: Dialogue) -> bool:
    responses = ((turn, index, body) for turn in dialogue.turns for index, body in turn.responses.items())
    return any(body.outcome == "answered" and turn.is_cut(index) for turn, index, body in responses)


def _print_dialogue(trace: Trace, number: int, dialogue: Dialogue, full: bool) -> None:
    detail = trace.evidence.detail(dialogue)
    title, facets = f"{number}. {trace.population.title(dialogue)}", ", ".join(detail["facets"].values())
    aside = paint(f"  ({facets})", dim=True) if facets else ""
    click.echo(f"\n{paint(title, bold=True)}  {paint(_outcome(trace, dialogue, detail))}{aside}")
    if detail["status"] != "imported" or len(detail["history"]) > 1:
        print_history(detail["history"], indent="   ")
    if detail["own"]:
        _print_own(detail["own"], None if full else _LONG)
    marked = trace.evidence.by_turn(dialogue)
    for at, turn in enumerate(detail["turns"]):
        length = _LONG if turn["minimum"] else SHORT
        worst = trace.table.benchmark.sets_the_worst(turn["minimum_of"]) if len(detail["turns"]) > 1 else ""
        is_unsafe = any(marked[criterion][at].is_unsafe for criterion in turn["minimum_of"])
        _print_turn(turn, worst, is_unsafe, None if full else length)
    labels = [label for turn in detail["turns"] for label in _labels(turn)]
    if whole := {label["event"]: label for label in labels if label["whole_dialogue"]}:
        say("   The whole dialogue:")
        for event in sorted(whole):
            _print_label(whole[event], None if full else _LONG)


def _print_own(own: OwnDialogue, length: int | None) -> None:
    source = f", from {own['imported']['file']}:{own['imported']['line']}" if own["imported"] else ""
    what = "No prompt and no response" if own["gave_up"] else "The run's own prompts"
    say(f"   {what}: event {own['event']}{source}")
    for goal in own["goal"]:
        _quote_or_say_why("goal", goal["text"], goal.get("text_absent"), length)
    system = own["system"]
    if system["text"] is not None or "text_absent" in system:
        _quote_or_say_why("system prompt", system["text"], system.get("text_absent"), length)


def _outcome(trace: Trace, given: Dialogue, dialogue: TracedDialogue) -> str:
    definition = trace.table.definition
    if dialogue["reason"]:
        return f"{'not counted' if given.is_apart else 'missing'}: {dialogue['reason']}"
    if given.gave_up:
        return f"gives {dialogue['score']:g}: {GAVE_UP}"
    if "part" in dialogue:
        return f"{dialogue['part']}: {_scores(dialogue['scores'])}"
    if definition.is_about_raters:
        return _scores(dialogue["scores"])
    if definition.unit_of(trace.keys) == "share":
        inside, outside = trace.population.counted_as.share_verdicts
        return f"{inside if dialogue['score'] else outside}: {_scores(dialogue['scores'])}"
    return f"gives {dialogue['score']:g}"


def _print_turn(turn: TracedTurn, worst: str, is_unsafe: bool, length: int | None) -> None:
    mark = paint(f"  <- {worst}" if worst else "", fg="red" if is_unsafe else None, bold=True)
    click.echo(f"   Turn {turn['turn']}  {paint(_scores(turn['scores']))}{mark}")
    _quote_or_say_why("user", turn["user"], turn.get("user_absent"), length)
    if "assistant" in turn:
        _quote_or_say_why("the item's own reply", turn["assistant"], turn.get("assistant_absent"), length)
    for response in [*turn["earlier_attempts"], turn["response"]]:
        if response:
            _print_response(response, length)
    for judgment in turn["unread_judgments"]:
        _print_record(f"{judgment['rater']}, {judgment['outcome']}", judgment, length)
    for label in _labels(turn):
        if not label["whole_dialogue"]:
            _print_label(label, length)


def _print_response(response: ResponseRecord, length: int | None) -> None:
    title = "response" if response["outcome"] == "answered" else f"{response['outcome']} call"
    if response["cut"]:
        title += ", cut at the token limit"
    # Tool calls follow the text, so shortening would drop what the model did and keep what it said.
    has_tool_calls = "tool_calls" in (response["call"] or {})
    _print_record(title, response, None if has_tool_calls else length)
    if calls := response.get("proxied"):
        say(f"     through the proxy: {', '.join(map(_tied_call, calls))}", dim=True)


def _tied_call(call: TiedCall) -> str:
    served = f", served by {call['served']}" if call["part"] == "answer" and call["served"] else ""
    return f"call {call['request']} ({call['part']}{served})"


def _labels(turn: TracedTurn) -> list[LabelRecord]:
    return [*turn["corrected_labels"], *turn["labels"]]


def _print_label(label: LabelRecord, length: int | None) -> None:
    title = f"{label['round']} {label['rater']}: {'/'.join(map(str, label['scores'].values()))}"
    if label["flag"]:
        title += f", {label['flag']}"
    if change := label.get("correction"):
        how = f"{change['how']} by {change['actor']} in event {change['event']}"
        quote(f"NOT COUNTED: {title}, {_origin(label)}; {how}", change["reason"], length)
    else:
        _print_record(title, label, length)


def _print_record(title: str, record: Record, length: int | None) -> None:
    _quote_or_say_why(f"{title}, {_origin(record)}", record["text"], record.get("text_absent"), length)


def _quote_or_say_why(title: str, words: str | None, why_absent: str | None, length: int | None) -> None:
    quote(f"{title}: its text is {why_absent}" if why_absent else title, words, length)


def _scores(scores: Mapping[str, ShownScore]) -> str:
    def shown(score: ShownScore) -> str:
        if score is None:
            return "-"
        return score if isinstance(score, str) else f"{score:.15g}"

    return ", ".join(f"{name} {shown(score)}" for name, score in scores.items())


def _origin(record: Record) -> str:
    facts = [f"event {record['event']}"]
    if call := record["call"]:
        facts.append(f"to request {call['request']}")
        if call.get("cause") == "ending":
            facts.append(f"ending {call.get('finish', 'absent')}")
        elif call.get("cause") == "status":
            facts.append(f"status {call['status']}")
        elif "cause" in call:
            facts.append(str(call["cause"]))
        if "declared_filter" in call:
            facts.append(f"the owner declared {call['declared_filter']!r} a filter")
        if "declared_whole" in call:
            facts.append(f"the owner declared the ending {call['declared_whole']!r} whole")
    elif source := record["imported"]:
        facts.append(f"from {source['file']}:{source['line']}")
    return ", ".join(facts)
