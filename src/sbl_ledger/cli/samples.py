"""The `sample` commands: dialogues that people label blind."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from sbl_ledger.cli.asking import ask, ask_scores
from sbl_ledger.cli.common import Group, comma_list, where_option, workspace
from sbl_ledger.cli.live import count_option
from sbl_ledger.cli.output import say
from sbl_ledger.cli.people import key_file_option, private_key, say_signed
from sbl_ledger.cli.sample_plan import plan
from sbl_ledger.cli.sample_sign import sign
from sbl_ledger.live.flags import SAMPLE_RATERS, SAMPLE_SIZE

by_turn_option = click.option("--by-turn", is_flag=True, help="Score each turn, and not the dialogue as a whole.")


@click.group(cls=Group)
def sample() -> None:
    """Draw dialogues for people to label blind (R2)."""


sample.add_command(plan)


@sample.command()
@click.argument("name")
@count_option("--size", f"Dialogues.  [default: {SAMPLE_SIZE.default}]", SAMPLE_SIZE._replace(default=None))
@click.option("--seed", metavar="S", help="A number or a phrase, best from an auditor.  [default: 0]")
@count_option("--raters", "For each one.", SAMPLE_RATERS)
@click.option("--strata", metavar="K,K", callback=comma_list, help="[default: model,dimension,language]")
@where_option("Only this model, or this facet value.")
@click.option("--study", metavar="NAME", help="Draw the sample that this study fixes, from its runs.")
def draw(
    name: str,
    size: int | None,
    seed: str | None,
    raters: int,
    strata: list[str] | None,
    where: dict[str, list[str]],
    study: str | None,
) -> None:
    """Draw and record a sample of the dialogues that are answered in full."""
    from sbl_ledger.people.drawing import Wish, draw_sample

    wish = Wish(name, size, seed, strata, where, raters, study)
    with workspace() as space:
        drawn = space.writer.record(lambda batch: draw_sample(batch, wish))
    size = drawn.sample.size
    short = f" (all that there are, of {size:,} asked for)" if len(drawn.dialogues) < size else ""
    say(f"Drew {drawn.name}: {len(drawn.dialogues):,} dialogues{short}. Next: `sample sheets` or `sample label`.")


@sample.command()
@click.argument("name")
@click.option("--rater", "raters", metavar="NAME", multiple=True, required=True, help="One sheet each. Repeatable.")
@click.option("-o", "--output", "folder", metavar="DIR", type=click.Path(path_type=Path), default=".", help="Where to.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["xlsx", "csv", "html"]),
    default="xlsx",
    help="html is a page that signs its labels.  [default: xlsx]",
)
@by_turn_option
@click.option(
    "--overlap", metavar="PERCENT", type=click.IntRange(0, 100), help="Split the sample: only so much goes to everyone."
)
@click.option("--instructions", metavar="FILE", type=click.Path(path_type=Path), help="Your own words, for the page.")
def sheets(
    name: str,
    raters: Sequence[str],
    folder: Path,
    kind: str,
    by_turn: bool,
    overlap: int | None,
    instructions: Path | None,
) -> None:
    """Write blind sheets, or labelling pages. `import labels` reads what comes back."""
    from sbl_ledger.people.sheets import Order, write_sheets

    order = Order(name, raters, folder, kind, by_turn, overlap, instructions)
    with workspace() as space:
        for path in write_sheets(space.log, order, space.reporter):
            say(str(path))


@sample.command()
@click.argument("name")
@by_turn_option
@key_file_option
def label(name: str, by_turn: bool, key_file: Path | None) -> None:
    """Label a sample in the terminal, blind, as the actor.

    Each label is recorded at once. A blank leaves a score out, and q stops; the same command goes on.
    """
    from sbl_ledger.cli.views import quote
    from sbl_ledger.domain.acts import has_erased_text
    from sbl_ledger.domain.state import seat
    from sbl_ledger.people import rating
    from sbl_ledger.people.sheets import blind_dialogues
    from sbl_ledger.recording.runs import Spellings

    signer = private_key(key_file)
    with workspace() as space:
        state, writer, given = space.log.state(), space.writer, 0
        writer.signing_key()
        drawn, rater = rating.find_sample(state, name), Spellings.of_raters(state)(space.actor)
        try:
            for dialogue in blind_dialogues(state, space.log.shown, drawn):
                if signer and has_erased_text(state, dialogue.ref):
                    say(f"\n{dialogue.code} is passed over: a text of it is erased, so you cannot sign for it.")
                    continue
                known = state.dialogue(dialogue.ref.run, dialogue.ref.item)
                left = [turn for turn, index in known.answers.items() if seat(index, "R2", rater) not in known.labels]
                one_by_one = by_turn or len(left) < len(dialogue.turns)
                if left:
                    say(f"\n{dialogue.code} of {len(drawn.dialogues)}  {' '.join(dialogue.topic.values())}", bold=True)
                for turn, texts in enumerate(dialogue.turns if left else (), start=1):
                    for role, words in texts.items():
                        quote(f"{role.replace('_', ' ')}, turn {turn}", words, None, indent="  ")
                    is_due = turn in left if one_by_one else turn == len(dialogue.turns)
                    if is_due and (scores := ask_scores(state.benchmark.criteria)):
                        about = {
                            "turn": turn if one_by_one else None,
                            "scores": scores,
                            "comment": ask("comment: ", ""),
                        }
                        writer.record(partial(rating.give_label, ref=dialogue.ref, round_="R2", signer=signer, **about))  # type: ignore[arg-type]
                        given += 1
        except EOFError:
            pass
        say_signed(space, signer)
    say(f"\nLabels recorded for {rater}: {given}.")


sample.add_command(sign)
