"""Writes docs/commands.md from the commands' own help, and adds new public names to their list. Tests hold both."""

import inspect
from collections.abc import Iterator
from copy import copy
from pathlib import Path

import click

import sbl_ledger
from sbl_ledger.cli.main import cli
from sbl_ledger.tables.catalogue import PLOTS, TABLES
from sbl_ledger.web.app import create_app

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
PINNED = PAGE.parents[1] / "tests" / "fixtures" / "surface.txt"
_OPENING = """\
# Commands

## Settings

The three flags stand before or after any command's name.

| flag | environment | default | |
|---|---|---|---|
| `--ledger` | `SBL_LEDGER` | `ledger.sbl` | a file, a [bundle](bundles.md) or a [PostgreSQL URL](keeping.md) |
| `--graph` | `SBL_GRAPH` | `embedded` | [the graph](graph.md#engines) |
| `--actor` | `SBL_ACTOR` | your user name | who is recorded as acting |
| | `SBL_KEYS` | in your user data folder | [the folder of private keys](keeping.md#keys) |
| | `SBL_CORES` | up to 8 | processes that read a large ledger |
| | `SBL_PASSPHRASE` | | the passphrase of a person's own key, for `attest` and `--key-file` |
| | `SBL_GRAPH_MEMORY` | 1024 | megabytes for the embedded graph |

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


def index() -> str:
    """As `--help` groups them. A group's name leads to its first command."""
    first = {}
    for path, _ in commands(cli):
        words = path.split()[1:]
        first.setdefault(words[0], "-".join(words))
    rows = [
        f"| {heading} | {', '.join(f'[{each.name}](#{first[each.name]})' for each in listed)} |\n"
        for heading, listed in cli.sections().items()
    ]
    return "## Who uses which\n\n| who | commands |\n|---|---|\n" + "".join(rows)


def page() -> str:
    sections = [_OPENING, index()]
    for path, command in commands(cli):
        own = [each for each in command.params if each.name not in ("ledger", "graph", "actor")]
        shown = copy(command)
        shown.params, shown.add_help_option = own, False
        text = shown.get_help(click.Context(shown, info_name=path, terminal_width=100))
        sections.append(f"## {path.removeprefix('sbl-ledger ')}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


def surface() -> set[str]:
    """Each line is something that a user's program may rest on. A line that goes away is a break."""
    lines = {*(f"sbl-ledger table {name}" for name in TABLES), *(f"sbl-ledger plot {name}" for name in PLOTS)}
    for path, command in commands(cli):
        lines.add(path + " needs " + (" ".join(each.opts[-1] for each in command.params if each.required) or "nothing"))
        for each in (each for each in command.params if each.name not in ("ledger", "graph", "actor")):
            values = getattr(each.type, "choices", None) or ["" if getattr(each, "is_flag", False) else "VALUE"]
            lines |= {f"{path} {flag} {value}".strip() for flag in each.opts for value in values}
    lines |= {f"sbl_ledger.{name}" for name in sbl_ledger.__all__}
    for name, method in inspect.getmembers(sbl_ledger.Ledger, callable):
        if name == "__init__" or not name.startswith("_"):
            for at, each in enumerate(inspect.signature(method).parameters.values()):
                place = "keyword" if each.kind == each.KEYWORD_ONLY else at
                default = "" if each.default is each.empty else f"={each.default!r}"
                lines.add(f"Ledger.{name} {place} {each.name}{default}")
    return lines | {f"GET {rule.rule}" for rule in create_app(None).url_map.iter_rules()}


def pinned() -> set[str]:
    return set(PINNED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | surface())), encoding="utf-8")
