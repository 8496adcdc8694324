"""What all commands share: the settings, the usual options, and the way errors end."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sbl_ledger.cli.output import Terminal, say
from sbl_ledger.errors import MACHINE_FAILURES, IntegrityFailure, LedgerError, explained

if TYPE_CHECKING:
    from sbl_ledger.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])

CHECK_FAILED, BAD_INPUT, INCOMPLETE = 1, 2, 3
_SETTINGS = {
    "ledger": ("FILE", "A ledger, a bundle or a URL.  [SBL_LEDGER; default: ledger.sbl]"),
    "graph": ("URL", "A Neo4j, as bolt://HOST:PORT, or a folder.  [SBL_GRAPH; default: embedded]"),
    "actor": ("NAME", "Who acts.  [SBL_ACTOR; default: your user name]"),
}


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta[f"sbl.{option.name}"] = value


def _settings() -> list[click.Parameter]:
    return [
        click.Option([f"--{name}"], metavar=metavar, help=text, expose_value=False, callback=_remember)
        for name, (metavar, text) in _SETTINGS.items()
    ]


def setting(name: str) -> str | None:
    value: str | None = click.get_current_context().meta.get(f"sbl.{name}")
    return value


class Command(click.Command):
    """Takes the settings after its name, and turns errors into messages and exit statuses."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += _settings()

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)
        except (LedgerError, *MACHINE_FAILURES) as raised:
            error = explained(raised)
            say(error.message, err=True, fg="red")
            if error.advice:
                say(error.advice, err=True)
            ctx.exit(CHECK_FAILED if isinstance(error, IntegrityFailure) else BAD_INPUT)
        except KeyboardInterrupt:
            say("Interrupted. The ledger holds whole batches only.", err=True)
            ctx.exit(130)


class Group(click.Group):
    command_class = Command

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += _settings()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def sections(self) -> dict[str, list[click.Command]]:
        """Its commands, under the headings of its help."""
        return {"Commands": list(self.commands.values())}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each has its first sentence whole, where click would cut that to one line."""
        room = max(map(len, self.commands))
        for heading, commands in self.sections().items():
            rows = [(str(each.name).ljust(room), each.get_short_help_str(limit=1000)) for each in commands]
            with formatter.section(heading):
                formatter.write_dl(rows)


@contextmanager
def workspace() -> Iterator["Workspace"]:
    from sbl_ledger.workspace import Workspace

    with Workspace(setting("ledger"), setting("graph"), setting("actor"), None, Terminal()) as opened:
        yield opened


def _filters(context: click.Context, option: click.Parameter, pairs: Sequence[str]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
        where.setdefault(key.strip(), []).append(value.strip())
    return where


def comma_list(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",") if word.strip()]


def pairs_option(flag: str, what: str) -> Callable[[F], F]:
    return click.option(flag, metavar="K=V", multiple=True, callback=_filters, help=f"{what} Repeatable.")


def where_option(what: str) -> Callable[[F], F]:
    return pairs_option("--where", what)


def _not_blank(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise click.BadParameter("it is blank.")
    return text


def reason_option(what: str, required: bool = True) -> Callable[[F], F]:
    return click.option("--reason", metavar="TEXT", required=required, callback=_not_blank, help=what)


def format_option(*more: str) -> Callable[[F], F]:
    choice = click.Choice(["text", "csv", "json", *more], case_sensitive=False)
    return click.option("--format", "form", type=choice, default="text", help="The form of the output.")


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply
