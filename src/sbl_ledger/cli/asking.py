"""Asking a person for scores, in the terminal."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from sbl_ledger.cli.output import say
from sbl_ledger.errors import BadInput

if TYPE_CHECKING:
    from sbl_ledger.domain.benchmark import Criterion, Score

NONE = "-"
"""What is typed to turn down what is proposed."""


def ask(prompt: str, at_end: str | None = None) -> str:
    click.echo(prompt, nl=False)
    if not (line := sys.stdin.readline()) and at_end is None:
        raise EOFError
    return line.strip()


def ask_scores(criteria: Sequence["Criterion"], proposed: "Mapping[str, Score] | None" = None) -> "dict[str, Score]":
    """A blank leaves a score out, or takes the one that is proposed. `q` raises EOFError."""
    scores = {}
    for criterion in criteria:
        if (score := _ask_score(criterion, (proposed or {}).get(criterion.name))) is not None:
            scores[criterion.name] = score
    return scores


def _ask_score(criterion: "Criterion", proposed: "Score | None") -> "Score | None":
    from sbl_ledger.domain.benchmark import plain
    from sbl_ledger.formats.scores import typed_score
    from sbl_ledger.formats.text import printable

    hint = " to ".join(str(plain(end)) for end in criterion.scale or ()) or ", ".join(criterion.level_names)
    default = "" if proposed is None else str(plain(proposed))
    while True:
        typed = ask(printable(f"{criterion.name} ({hint}){default and f' [{default}]'}: "))
        if typed.lower() == "q":
            raise EOFError
        if default and typed == NONE:
            return None
        try:
            return typed_score(criterion, typed or default, criterion.name)
        except BadInput as error:
            say(str(error), err=True, fg="yellow")
