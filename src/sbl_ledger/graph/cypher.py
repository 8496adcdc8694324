"""The shipped queries of `cypher/`. No other Cypher runs, except what a user types into `query`."""

import re
from functools import cache

from sbl_ledger import resources

_COMMENT = re.compile(r"^\s*//.*\n", re.MULTILINE)
_PART = re.compile(r"<<(\w+)>>")
_NAME = re.compile(r"<([a-z_]+)>")


@cache
def load(name: str, **fill: str) -> str:
    """A query without its comments.

    `<<part>>` stands for `tables/parts/part.cypher`, or for the part that `fill` gives under that name.
    `<name>` stands for `fill[name]`, which must come from the schema: users' values are parameters.
    """
    text = _COMMENT.sub("", (resources.folder("cypher") / f"{name}.cypher").read_text(encoding="utf-8"))
    text = _PART.sub(lambda part: load(f"tables/parts/{fill.get(part[1], part[1])}"), text)
    return _NAME.sub(lambda slot: fill[slot[1]], text).strip()


def schema_statements(engine: str) -> list[str]:
    scripts = resources.migrations("graph", f".{engine}.cypher")
    return [statement for script in scripts for statement in _COMMENT.sub("", script).split(";") if statement.strip()]


def schema_version(engine: str) -> int:
    return len(resources.migrations("graph", f".{engine}.cypher"))
