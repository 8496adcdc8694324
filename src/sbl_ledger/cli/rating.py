"""Commands about people's labels: `adjudicate` and `correct`."""

from pathlib import Path

import click

from sbl_ledger.cli.common import Command, format_option, pairs_option, reason_option, workspace
from sbl_ledger.cli.importing import run_options
from sbl_ledger.cli.output import print_rows, say
from sbl_ledger.cli.people import key_file_option, private_key, say_signed
from sbl_ledger.errors import BadInput

score_option = pairs_option("--score", "A criterion's score, such as handling=7.")


@click.command(cls=Command)
@click.argument("key", metavar="[ITEM]", required=False)
@click.option("--model", metavar="M", help="Whose dialogue.")
@run_options
@click.option("--turn", metavar="T", type=click.IntRange(1, 999), help="[default: the whole dialogue]")
@score_option
@reason_option("Why this is the right score.", required=False)
@key_file_option
@format_option()
def adjudicate(
    key: str | None,
    model: str | None,
    variant: str | None,
    repeat: int | None,
    turn: int | None,
    score: dict[str, list[str]],
    reason: str | None,
    key_file: Path | None,
    form: str,
) -> None:
    """List the open disagreements or, with ITEM, settle one.

    The queue has the dialogues on which people tie, and those on which a judge is far from them.
    """
    from sbl_ledger.browse.disagreements import QUEUE_COLUMNS, adjudication_queue
    from sbl_ledger.domain.events import DialogueRef
    from sbl_ledger.domain.names import choose
    from sbl_ledger.people.curating import find_item
    from sbl_ledger.people.rating import give_label, typed_scores
    from sbl_ledger.recording.runs import find_run

    with workspace() as space:
        if key is None and not score:
            name = model and choose(model, (run.model for run in space.log.state().runs.values()), "model")
            wanted = {"model": name, "variant": variant, "repeat": repeat}
            queue = adjudication_queue(space.projection)
            rows = [row for row in queue if all(value in (None, row[name]) for name, value in wanted.items())]
            print_rows(QUEUE_COLUMNS, rows, form)
            if rows and form == "text":
                say("To settle one: sbl-ledger adjudicate ITEM --model M --score K=V --reason TEXT", err=True)
            return
        if not (key and model and reason):
            raise BadInput("an adjudication needs an ITEM, --model, --score and --reason.")
        state = space.log.state()
        run = find_run(state, model, variant, repeat)
        ref, scores = (
            DialogueRef(run=run, item=state.version_in(run, find_item(state, key))),
            typed_scores(state, score),
        )
        signer = private_key(key_file)
        index = space.writer.record(lambda batch: give_label(batch, ref, turn, "final", scores, reason, signer))
        say_signed(space, signer)
    say(f"Event {index} is the final label.")


@click.command(cls=Command)
@click.argument("event", metavar="LABEL", type=click.IntRange(min=0))
@score_option
@click.option("--retract", is_flag=True, help="Take the label back, with none in its place.")
@reason_option("Why it is wrong.")
@key_file_option
@format_option()
def correct(
    event: int, score: dict[str, list[str]], retract: bool, reason: str, key_file: Path | None, form: str
) -> None:
    """Supersede or retract a label.

    It lists the recorded cells that are stale now. LABEL is its event, as `trace` shows it.
    It stays in the ledger, and --as-of still counts it.
    """
    from sbl_ledger.domain.names import counted
    from sbl_ledger.people import rating
    from sbl_ledger.tables.stale import STALE_COLUMNS, stale_cells

    if retract == bool(score):
        raise BadInput("give either --score, or --retract.")
    if retract and key_file:
        raise BadInput("a retraction is not signed by a person.", "Leave out --key-file.")
    signer = private_key(key_file)
    with workspace() as space:
        scores = None if retract else rating.typed_scores(space.log.state(), score)
        index = space.writer.record(lambda batch: rating.correct(batch, event, scores, reason, signer))
        say_signed(space, signer)
        say(f"Event {index} {'retracts' if retract else 'supersedes'} label {event}.", err=form != "text")
        stale = stale_cells(space.projection, event, index)
    if form == "text":
        say(f"It makes {counted(len(stale), 'recorded cell')} stale. Tables from before it are --as-of {index}.")
    if stale or form != "text":
        print_rows(STALE_COLUMNS, stale, form)
