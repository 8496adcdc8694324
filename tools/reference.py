"""Writes docs/commands.md from the commands' own help. A test holds the page to it."""

from collections.abc import Iterator
from pathlib import Path

import click

from sbl_ledger.cli.main import cli

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
_OPENING = """\
# Commands

## Settings

The three flags stand before or after any command's name.

| flag | environment | default | |
|---|---|---|---|
| `--ledger` | `SBL_LEDGER` | `ledger.sbl` | the ledger |
| `--graph` | `SBL_GRAPH` | `embedded` | [the graph](graph.md#engines) |
| `--actor` | `SBL_ACTOR` | your user name | who is recorded as acting |
| | `SBL_KEYS` | in your user data folder | [the folder of private keys](auditing.md#keys) |

Results go to stdout; progress and warnings go to stderr. `NO_COLOR` turns colour off.

| exit status | |
|---|---|
| 0 | done |
| 1 | a check failed |
| 2 | bad input or usage, or something out of reach; nothing was written |
| 3 | work was recorded, but is incomplete |
"""


def commands(group: click.Group, path: str = "sbl-ledger") -> Iterator[tuple[str, click.Command]]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def page() -> str:
    sections = [_OPENING]
    for path, command in commands(cli):
        own = [each for each in command.params if each.name not in ("ledger", "graph", "actor")]
        shown = click.Command(path, params=own, help=command.help, add_help_option=False)
        text = shown.get_help(click.Context(shown, info_name=path, terminal_width=100))
        sections.append(f"## {path.removeprefix('sbl-ledger ')}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
